"""Keeps a backend in a fork, so that a crash costs a fork and not the framework's imports."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import methodcaller
from typing import Any

from stridewise.targets.backend import Backend, Runner
from stridewise.targets.isolation import DiedError, Resident
from stridewise.targets.messages import Answer, Finding
from stridewise.targets.program import Program
from stridewise.targets.worker import StartError

# A framework keeps what it has compiled, and few later programs can use any of it.
_PROGRAMS_PER_CHILD = 500

Errand = Callable[[Backend], Iterable[Any]]


class Sheltered(Backend):
    """`start` is called in each child, so no thread or device has to survive a fork.

    Its backend must take programs one by one, since a death is blamed on the next answer.
    """

    def __init__(self, start: Callable[[], Backend]) -> None:
        started = functools.cache(start)

        def do(errand: Errand | None) -> Iterable[Any]:
            if errand is not None:
                return errand(started())
            try:
                return [(started().description, started().stages)]
            except StartError as error:
                return [error]

        self._child = Resident(do)
        self._programs = 0
        try:
            (greeting,) = self._child.ask(None)
        except DiedError as death:
            raise StartError(f"the framework did not start: {death}") from None
        if isinstance(greeting, StartError):
            raise greeting
        self.description, self.stages = greeting

    def compile(self, program: Program, stage: str | None) -> Runner:
        return lambda run: [*self.run([program.with_runs([run])], stage)].pop()

    def run(self, programs: Sequence[Program], stage: str | None) -> Iterator[Answer]:
        for program in programs:
            self._programs += 1
            if self._programs % _PROGRAMS_PER_CHILD == 0:
                self._child.dismiss()
            answers: list[Answer] = []
            try:
                for answer in self._child.ask(methodcaller("run", [program], stage)):
                    answers.append(answer)
            except DiedError as death:
                # A damaged heap may show only after the last run, as the compiled code is freed.
                del answers[len(program.runs) - 1 :]
                # Its other runs would most likely cost a child each too.
                answers += [death.answer] * (len(program.runs) - len(answers))
            yield from answers

    def repro(self, finding: Finding) -> str:
        return self._tell(methodcaller("repro", finding))

    def cause(self, finding: Finding) -> str:
        return self._tell(methodcaller("cause", finding))

    def _tell(self, method: Callable[[Backend], str]) -> str:
        (text,) = self._child.ask(functools.partial(_in_a_list, method))
        return str(text)


def _in_a_list(method: Callable[[Backend], str], backend: Backend) -> list[str]:
    return [method(backend)]
