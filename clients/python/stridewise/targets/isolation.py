"""Work in forked children, so that a crash costs no imports and a stray write harms no others."""

from __future__ import annotations

import contextlib
import os
import pickle
import signal
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Generic, NamedTuple, NoReturn, TypeVar

from stridewise.targets.messages import Answer

Q = TypeVar("Q")
T = TypeVar("T")

_PRINTED_BYTES = 2000


class DiedError(Exception):
    """A child ended before its work did."""

    def __init__(self, answer: Answer) -> None:
        super().__init__(answer.message)
        self.answer = answer


class _Child(NamedTuple):
    pid: int
    questions: IO[bytes]
    items: IO[bytes]  # Each is in a tuple, and an empty tuple ends an answer.
    printed: IO[bytes]


class Resident(Generic[Q, T]):
    """A child that answers question after question. It is forked when it is first asked."""

    def __init__(self, answer: Callable[[Q], Iterable[T]]) -> None:
        self._answer = answer
        self._child: _Child | None = None

    def ask(self, question: Q) -> Iterator[T]:
        """What `answer` yields. Raises DiedError if the child dies; the next call gets another."""
        child = self._child = self._child or self._fork()
        child.printed.truncate(child.printed.seek(0))
        try:
            with contextlib.suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):
                _send(question, child.questions)
                while item := pickle.load(child.items):
                    yield item[0]
                return
        except BaseException:
            self.dismiss()
            raise
        self._child = None
        raise DiedError(_bury(child))

    def dismiss(self) -> None:
        if self._child is not None:
            child, self._child = self._child, None
            os.kill(child.pid, signal.SIGKILL)
            _bury(child)

    def _fork(self) -> _Child:
        their_questions, questions = _pipe()
        items, their_items = _pipe()
        printed = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        with their_questions, their_items:
            pid = os.fork()
            if pid == 0:
                questions.close()
                items.close()
                self._be_child(their_questions, their_items, printed)
        return _Child(pid, questions, items, printed)

    def _be_child(self, questions: IO[bytes], items: IO[bytes], printed: IO[bytes]) -> NoReturn:
        try:
            os.dup2(printed.fileno(), 1)
            os.dup2(printed.fileno(), 2)
            while True:
                for item in self._answer(pickle.load(questions)):
                    _send((item,), items)
                _send((), items)
        except BaseException:
            os.write(2, traceback.format_exc().encode())
        finally:
            os._exit(1)


def forked(work: Callable[[], Iterable[T]]) -> Iterator[T]:
    """Gives what `work` yields in a child, item by item, and raises DiedError if the child dies."""
    child = Resident[None, T](lambda _: work())
    yield from child.ask(None)
    child.dismiss()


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


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    read_end, write_end = os.pipe()
    return open(read_end, "rb"), open(write_end, "wb")


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _bury(child: _Child) -> Answer:
    """Waits for the child to end, and says how it did."""
    with contextlib.suppress(BrokenPipeError):
        child.questions.close()
    with child.items, child.printed as printed:
        status = os.waitstatus_to_exitcode(os.waitpid(child.pid, 0)[1])
        printed.seek(max(0, printed.seek(0, os.SEEK_END) - _PRINTED_BYTES))
        return _answer_for_death(status, printed.read().decode(errors="replace"))


def _answer_for_death(status: int, printed: str) -> Answer:
    details = f"\nIt printed:\n{printed.strip()}" if printed.strip() else ""
    if status == -signal.SIGPROF:
        return Answer(outcome="hang", message=f"it ran out of processor time{details}")
    names = {number.value: number.name for number in signal.Signals}
    how = names.get(-status, f"signal {-status}") if status < 0 else f"status {status}"
    return Answer(outcome="crash", message=f"the process ended with {how}{details}")
