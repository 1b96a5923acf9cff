"""The target `torch-inductor`: torch.compile, with Inductor or any other backend.

The worker warms the compiler up once. For each pack of programs it forks a child that compiles
them, and that child forks again to run each one. So no program's code runs in a process that
another's answers come from.
"""

from __future__ import annotations

import dataclasses
import functools
import gc
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
import torch._dynamo

from stridewise.targets.backend import Backend, Options, Runner
from stridewise.targets.errors import UnsupportedError
from stridewise.targets.isolation import DiedError
from stridewise.targets.messages import Answer, Finding
from stridewise.targets.program import Program, Run
from stridewise.targets.torch.compiler import Compiler
from stridewise.targets.torch.eager import Eager
from stridewise.targets.torch.failures import explain_compiled
from stridewise.targets.torch.kernels import CppCompileError
from stridewise.targets.torch.promises import as_promised, unpromised
from stridewise.targets.torch.repro import write_repro
from stridewise.targets.torch.runtime import Runtime
from stridewise.targets.torch.tensors import Subject
from stridewise.targets.worker import StartError

_PACK = 32


class _Job(NamedTuple):
    program: Program  # With the runs that eager PyTorch accepts,
    eager: dict[Run, Answer]  # and its answers to those.


class Compiled(Backend):
    timeout_seconds = 600  # For a whole pack. Children have tighter limits of their own.

    def __init__(self, options: Options) -> None:
        self._runtime = Runtime(options.device)
        self._eager = Eager(self._runtime)
        self._backend = options.backend or "inductor"
        self.other_shapes = options.dynamic
        self.stages = _stages_up_to(self._backend)
        shapes = "dynamic" if options.dynamic else "static"
        self.description = f"{self._runtime.description}, {self._backend}, {shapes} shapes"
        try:
            self._compiler = Compiler(
                builds_cpp=self._runtime.forks and self._backend == "inductor"
            )
        except CppCompileError as error:
            raise StartError(f"Inductor needs a working C++ compiler: {error}") from None
        self._warm_up()

    def compile(self, program: Program, stage: str | None) -> Runner:
        subject = Subject(program, self._runtime.device)
        function = subject.function
        if program.nodes:
            calls = [subject.other_arguments()] if program.other_shapes else []
            calls.append(subject.arguments(program.runs[0])[1])
            with self._runtime.patience(program):
                function = self._compiler.compile(
                    function, calls, stage or self._backend, dynamic=self.other_shapes
                )
        return functools.partial(subject.answer, function)

    def run(self, programs: Sequence[Program], stage: str | None) -> Iterator[Answer]:
        if stage == "eager":
            yield from self._eager.run(programs, None)
            return
        for first in range(0, len(programs), _PACK):
            yield from self._run_pack(programs[first : first + _PACK], stage)
            self._compiler.clean_up()
            if not self._runtime.forks:
                torch._dynamo.reset()

    def explain(self, error: Exception) -> Answer:
        return explain_compiled(error)

    def repro(self, finding: Finding) -> str:
        (program,) = self._with_usable_shapes([finding.program])
        flags = ["fullgraph=True"] + ["dynamic=True"] * self.other_shapes
        flags += [f"backend={self._backend!r}"] * (self._backend != "inductor")
        compiler = f"torch.compile(f, {', '.join(flags)})"
        finding = dataclasses.replace(finding, program=program)
        return write_repro(finding, self._runtime, self.description, compiler)

    def _run_pack(self, programs: Sequence[Program], stage: str | None) -> Iterator[Answer]:
        programs = self._with_usable_shapes(programs)
        eager = self._eager.run(programs, None)
        screened = [[_screen(program, next(eager)) for _ in program.runs] for program in programs]
        jobs = []
        for program, answers in zip(programs, screened, strict=True):
            pairs = zip(program.runs, answers, strict=True)
            accepted = [(run, answer) for run, answer in pairs if answer.outcome == "finished"]
            if accepted:
                runs = tuple(run for run, _ in accepted)
                jobs.append(_Job(dataclasses.replace(program, runs=runs), dict(accepted)))
        compiled = iter(self._run_jobs(jobs, stage))
        for answers in screened:
            yield from (next(compiled) if a.outcome == "finished" else a for a in answers)

    def _with_usable_shapes(self, programs: Sequence[Program]) -> list[Program]:
        """Drops `other_shapes` where it is not wanted, or eager PyTorch refuses it."""
        others = [p.other_shapes for p in programs if p.other_shapes and self.other_shapes]
        answers = self._eager.run(others, None)
        usable = {id(other) for other in others if next(answers).outcome == "finished"}
        return [
            p if id(p.other_shapes) in usable else dataclasses.replace(p, other_shapes=None)
            for p in programs
        ]

    def _run_jobs(self, jobs: Sequence[_Job], stage: str | None) -> list[Answer]:
        if not jobs:
            return []
        compiled, answers = 0, []
        try:
            for answer in self._runtime.apart(lambda: self._compile_and_run(jobs, stage)):
                if answer is None:
                    compiled += 1
                else:
                    answers.append(answer)
        except DiedError as death:
            if compiled < len(jobs):
                blamed = compiled
            elif len(jobs) == 1:
                blamed = 0
            else:
                half = len(jobs) // 2
                return self._run_jobs(jobs[:half], stage) + self._run_jobs(jobs[half:], stage)
            before = self._run_jobs(jobs[:blamed], stage)
            after = self._run_jobs(jobs[blamed + 1 :], stage)
            return before + [death.answer] * len(jobs[blamed].program.runs) + after
        return answers

    def _compile_and_run(self, jobs: Sequence[_Job], stage: str | None) -> Iterator[Answer | None]:
        """Yields None as each program has been compiled, and then the answers."""
        if self._runtime.forks:
            gc.disable()  # The child does not live long enough to gain by it.
        # Many of the minimizer's candidates differ only in their inputs' values.
        keys = [repr(dataclasses.replace(job.program, runs=())) for job in jobs]
        runners: dict[str, Runner | Answer] = {}
        for key, job in zip(keys, jobs, strict=True):
            try:
                if key not in runners:
                    runners[key] = self.compile(job.program, stage)
            except Exception as error:
                runners[key] = self.explain(error)
            yield None
        self._compiler.build_kernels()
        for key, job in zip(keys, jobs, strict=True):
            runner = runners[key]
            if isinstance(runner, Answer):
                yield from [runner] * len(job.program.runs)
            else:
                answer = functools.partial(self._answer, job, runner)
                yield from self._runtime.answer_apart(job.program.runs, answer)

    def _answer(self, job: _Job, runner: Runner, run: Run) -> Answer:
        try:
            with self._runtime.patience(job.program):
                return as_promised(runner(run), job.eager[run], len(run))
        except Exception as error:
            return self.explain(error)

    def _warm_up(self) -> None:
        """Much of the compiler loads on first use, which children should not each pay for."""

        def sample(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
            x[1:].add_(1)
            return torch.cat([x.t() * 2, y]).softmax(1) @ x

        arguments = [torch.ones(size, device=self._runtime.device) for size in ((9, 5), (3, 9))]
        try:
            self._compiler.compile(sample, [arguments], self._backend, dynamic=self.other_shapes)
        except UnsupportedError as error:
            raise StartError(f"{error}; is it turned off in the environment?") from None
        except Exception:
            pass  # A backend that fails here fails on programs too, and is reported for those.
        self._compiler.clean_up()
        gc.freeze()


def _stages_up_to(backend: str) -> list[str]:
    try:
        torch._dynamo.lookup_backend(backend)
    except Exception:
        names = ", ".join(torch._dynamo.list_backends(exclude_tags=("debug",)))
        raise StartError(f"torch.compile has no backend '{backend}'; it has {names}") from None
    return list(dict.fromkeys(["eager", "aot_eager", backend]))


def _screen(program: Program, eager: Answer) -> Answer:
    """Eager's answer if it agrees with the program, or else why the compiler is not held to it."""
    if eager.outcome != "finished":
        refusal = eager.message.partition("\n")[0]
        return Answer(outcome="unsupported", message=f"eager PyTorch refuses it: {refusal}")
    if reason := unpromised(program):
        return Answer(outcome="unsupported", message=reason)
    if [(o.dtype, o.shape) for o in eager.outputs] != [(t.dtype, t.shape) for t in program.outputs]:
        return Answer(outcome="unsupported", message="eager PyTorch gives other dtypes or shapes")
    return eager


def start(options: Options) -> Backend:
    return Compiled(options)
