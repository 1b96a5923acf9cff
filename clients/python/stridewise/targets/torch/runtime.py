"""Where programs run: the device, its threads, and the processes that keep them apart."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import torch

from stridewise.targets.backend import Runner
from stridewise.targets.isolation import (
    DiedError,
    cpu_limit,
    forked,
    spare_children_the_heap_checks,
)
from stridewise.targets.messages import Answer
from stridewise.targets.program import Program, Run
from stridewise.targets.worker import StartError

T = TypeVar("T")

# Results and generated code depend on the count, so it is the same on every machine.
THREADS = 2


class Runtime:
    def __init__(self, device: str | None) -> None:
        self.device = device or "cpu"
        # A driver's state does not survive a fork. There the command restarts a target that dies.
        self.forks = self.device == "cpu"
        spare_children_the_heap_checks()
        warnings.simplefilter("ignore")
        torch.set_num_threads(THREADS)
        if self.forks:
            _allow_threads(False)
        try:
            torch.ones(1).to(self.device).cpu()
        except Exception as error:
            raise StartError(f"PyTorch cannot use the device '{self.device}': {error}") from None

    @property
    def description(self) -> str:
        return f"PyTorch {torch.__version__} on {self.device}"

    def apart(self, work: Callable[[], Iterable[T]]) -> Iterator[T]:
        """What `work` yields, in a child if there can be one. Raises DiedError if that dies."""
        return forked(work) if self.forks else iter(work())

    def running_apart(self, work: Callable[[], Iterable[T]]) -> Iterator[T]:
        """As `apart`, for work that runs programs. It must fork no further."""

        def with_threads() -> Iterable[T]:
            _allow_threads(True)
            return work()

        return self.apart(with_threads)

    def answer_apart(self, runs: Sequence[Run], runner: Runner) -> list[Answer]:
        """One program's answers. The run that kills a child is blamed, and the rest get another."""
        answers: list[Answer] = []
        while len(answers) < len(runs):
            try:
                rest = functools.partial(map, runner, runs[len(answers) :])
                for answer in self.running_apart(rest):
                    answers.append(answer)
            except DiedError as death:
                hangs = death.answer.outcome == "hang"  # Too dear to try again.
                answers += [death.answer] * (len(runs) - len(answers) if hangs else 1)
        return answers

    def patience(self, program: Program) -> contextlib.AbstractContextManager[None]:
        """Limits one compile or one run of `program`, within a child."""
        return cpu_limit(30 + len(program.nodes)) if self.forks else contextlib.nullcontext()


def _allow_threads(allowed: bool) -> None:
    """A process that has started OpenMP's threads has children that wait for them forever."""
    with contextlib.suppress(AttributeError):  # A build without OpenMP.
        ctypes.CDLL(torch._C.__file__).omp_set_max_active_levels(int(allowed))
