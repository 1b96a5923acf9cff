"""Work in forked children, so that a crash costs no imports and a stray write harms no others."""

from __future__ import annotations

import contextlib
import os
import pickle
import signal
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import IO, NoReturn, TypeVar

from stridewise.targets.messages import Answer

T = TypeVar("T")

_PRINTED_BYTES = 2000


class DiedError(Exception):
    """A child ended before its work did."""

    def __init__(self, answer: Answer) -> None:
        super().__init__(answer.message)
        self.answer = answer


def forked(work: Callable[[], Iterable[T]]) -> Iterator[T]:
    """Gives what `work` yields in a child, item by item, and raises DiedError if the child dies."""
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as items, tempfile.TemporaryFile() as printed:
        with open(write_end, "wb") as sink:
            child = os.fork()
            if child == 0:
                items.close()
                _be_child(work, sink, printed)
        try:
            with contextlib.suppress(EOFError, pickle.UnpicklingError):
                while True:
                    yield pickle.load(items)
        except BaseException:
            os.kill(child, signal.SIGKILL)
            raise
        finally:
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status != 0:
            printed.seek(max(0, printed.seek(0, os.SEEK_END) - _PRINTED_BYTES))
            raise DiedError(_answer_for_death(status, printed.read().decode(errors="replace")))


@contextlib.contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """Ends the process, as one that hangs, once it has computed for this long.

    Unlike a limit on the wall's time, this raises no false alarm on a busy machine.
    """
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def spare_children_the_heap_checks() -> None:
    """glibc has read its variables by now, and they would only slow down a compiler."""
    for name in ("MALLOC_CHECK_", "MALLOC_PERTURB_"):
        os.environ.pop(name, None)
    preloaded = os.environ.pop("LD_PRELOAD", "").replace(":", " ").split()
    if others := [library for library in preloaded if "libc_malloc_debug" not in library]:
        os.environ["LD_PRELOAD"] = ":".join(others)


def _be_child(work: Callable[[], Iterable[T]], sink: IO[bytes], printed: IO[bytes]) -> NoReturn:
    status = 1
    try:
        os.dup2(printed.fileno(), 1)
        os.dup2(printed.fileno(), 2)
        for item in work():
            pickle.dump(item, sink)
            sink.flush()
        status = 0
    except BaseException:
        os.write(2, traceback.format_exc().encode())
    finally:
        os._exit(status)


def _answer_for_death(status: int, printed: str) -> Answer:
    details = f"\nIt printed:\n{printed.strip()}" if printed.strip() else ""
    if status == -signal.SIGPROF:
        return Answer(outcome="hang", message=f"it ran out of processor time{details}")
    names = {number.value: number.name for number in signal.Signals}
    how = names.get(-status, f"signal {-status}") if status < 0 else f"status {status}"
    return Answer(outcome="crash", message=f"the process ended with {how}{details}")
