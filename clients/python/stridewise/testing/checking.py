"""Drives the command, and answers its requests from this process."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stridewise.command import Command, Option, flags_for
from stridewise.errors import CommandError
from stridewise.reports import Finding, Json, finding_from
from stridewise.sources import Source, file_of, scratch_folder
from stridewise.targets.backend import Backend
from stridewise.targets.worker import converse
from stridewise.testing.frameworks import Framework, can_fork, guess_framework
from stridewise.testing.function_target import FunctionTarget
from stridewise.testing.precision import Precision

_LONGEST_QUOTED = 6000


@dataclass(frozen=True)
class Passed:
    """`tight_share` is the share of output elements that were pinned exactly or to a few ulp."""

    programs: int
    unsupported: int
    tight_share: float

    def __str__(self) -> str:
        declined = f" ({self.unsupported} unsupported)" if self.unsupported else ""
        tightness = f"{self.tight_share:.1%} of elements tightly bounded"
        return f"passed on {self.programs} cases{declined}, with {tightness}"


def check(
    function: Callable[..., Any],
    template: Source,
    *,
    programs: int = 300,
    seed: int = 0,
    precision: Precision | None = None,
    framework: Framework | None = None,
    device: str | None = None,
    isolate: bool | None = None,
    timeout: float = 30,
    **options: Option,
) -> Passed:
    """Raises AssertionError, with the smallest failing case, unless `function` means `template`.

    The function gets the template's inputs in their order, as tensors of `framework` (by default,
    the one that it seems to use) on `device`, and returns what the template returns. It may raise
    NotImplementedError to decline a case. With `isolate`, the default on a CPU, it runs in forks of
    this process, so that a crash, or a call longer than `timeout` seconds, is a failure like any
    other. `options` are flags of `stridewise fuzz`, such as `profile` or `out`.
    """
    __tracebackhide__ = True  # For pytest.
    if precision is not None and "profile" in options:
        raise ValueError("give a precision or a profile, not both")
    framework = framework or guess_framework(function)
    if isolate is None:
        isolate = can_fork(framework, device)
    target = FunctionTarget(function, framework, device, isolate, timeout)
    with scratch_folder() as folder:
        if precision is not None:
            options["profile"] = folder / "precision.toml"
            (folder / "precision.toml").write_text(precision.profile(), encoding="utf-8")
        flags: dict[str, Option] = {"programs": programs, "seed": seed, "out": folder / "out"}
        outcome = _fuzz(
            target, file_of(template, folder), {**flags, **options, "keep_template": True}, folder
        )
    if isinstance(outcome, Finding):
        raise AssertionError(_explain(outcome, target.description, framework))
    if outcome["unsupported"] == outcome["programs"]:
        raise AssertionError(f"{target.description} was checked on no case: it declined them all")
    passed = Passed(outcome["programs"], outcome["unsupported"], outcome["tight_share"])
    print(f"stridewise: {target.description} {passed}")
    return passed


def _fuzz(
    target: Backend, template: Path, options: dict[str, Option], folder: Path
) -> Finding | Json:
    """The first finding, or else the summary. The function runs on the caller's thread."""
    requests, answers = folder / "requests", folder / "answers"
    os.mkfifo(requests)
    os.mkfifo(answers)
    relay = f"exec:cat <{shlex.quote(str(answers))} & exec cat >{shlex.quote(str(requests))}"
    flags = flags_for({**options, "target": relay})
    # Opened so, neither waits for a relay that a refused template never starts.
    request_reader = os.open(requests, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(request_reader, True)
    with (
        open(request_reader, "rb") as incoming,
        open(requests, "wb") as keeps_requests_open,
        open(answers, "rb", opener=lambda path, _: os.open(path, os.O_RDWR)) as unread,
        open(answers, "w") as outgoing,
        ThreadPoolExecutor(1) as watcher,
        Command("fuzz", flags, [template]) as command,
    ):

        def watch() -> Finding | Json:
            try:
                return _first_outcome(command)
            finally:
                command.interrupt()
                keeps_requests_open.close()
                unread.close()

        outcome = watcher.submit(watch)
        try:
            converse(target, incoming, outgoing)
        except (BrokenPipeError, ValueError):  # The command ended in the middle of a message.
            if not keeps_requests_open.closed:
                raise
        return outcome.result()


def _first_outcome(command: Command) -> Finding | Json:
    for line in command.lines():
        if "finding" in line:
            return finding_from(line["finding"])
        if "summary" in line:
            summary: Json = line["summary"]
            return summary
    raise CommandError("the campaign ended without a summary")


def _explain(finding: Finding, name: str, framework: Framework) -> str:
    program = finding.program
    if len(program) > _LONGEST_QUOTED:
        lines = (line if len(line) <= 200 else f"{line[:200]} ...)" for line in program.split("\n"))
        program = "\n".join(lines) + "\n(Pass out=FOLDER to keep all of the data.)"
    judgement = finding.judgement
    return (
        f"{name}, given {framework} tensors, fails on this case with {judgement.verdict}:\n"
        f"{judgement.message}\n\n{program}"
    )
