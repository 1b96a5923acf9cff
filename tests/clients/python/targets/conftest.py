"""Fixtures that drive the real command, which is $STRIDEWISE or else build/stridewise."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

_ROOT = Path(__file__).parents[4]
_COMMAND = Path(os.environ.get("STRIDEWISE_BINARY", _ROOT / "build" / "stridewise")).absolute()

_RECORDER = """
import json, sys
print('@stridewise {"protocol": 1}', flush=True)
for line in sys.stdin:
    for program in json.loads(line)["programs"]:
        with open(sys.argv[1], "a") as log:
            print(json.dumps(program), file=log)
        print('@stridewise {"outcome": "unsupported"}\\n' * len(program["runs"]), flush=True)
"""


@pytest.fixture(scope="session")
def stridewise():
    """stridewise(*arguments) runs the command, and gives the finished process."""

    def run(*arguments):
        command = [_COMMAND, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=1200)

    return run


@pytest.fixture(scope="session")
def check(stridewise, tmp_path_factory):
    """check(target, {name: text}, *flags) gives {name: its line of `check --json`}."""

    def run(target, programs, *flags):
        folder = tmp_path_factory.mktemp("programs")
        files = [folder / f"{name}.sw" for name in programs]
        for file, text in zip(files, programs.values(), strict=True):
            file.write_text(text)
        python = [] if target.startswith("exec:") else ["--python", sys.executable]
        result = stridewise("check", *files, "--json", "--target", target, *python, *flags)
        lines = [json.loads(line) for line in result.stdout.splitlines()]
        verdicts = {Path(line["file"]).stem: line for line in lines if "verdict" in line}
        assert verdicts.keys() == programs.keys(), result.stdout + result.stderr
        return verdicts

    return run


@pytest.fixture(scope="session")
def encode(check, tmp_path_factory):
    """encode(text) gives a program as the command sends it, with one run."""

    def run(text):
        log = tmp_path_factory.mktemp("requests") / "log"
        check("exec:" + shlex.join([sys.executable, "-c", _RECORDER, str(log)]), {"program": text})
        program = json.loads(log.read_text().splitlines()[0])
        return program | {"runs": program["runs"][:1]}

    return run


@pytest.fixture(scope="session")
def talk():
    """talk(arguments for Python, requests) gives a target's greeting and answers, in one list."""

    def run(arguments, requests, **environment):
        result = subprocess.run(
            [sys.executable, *map(str, arguments)],
            input="".join(json.dumps(request) + "\n" for request in requests),
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=1200,
        )
        lines = [line for line in result.stdout.splitlines() if line]
        assert lines, result.stderr
        return [json.loads(line.removeprefix("@stridewise ")) for line in lines]

    return run
