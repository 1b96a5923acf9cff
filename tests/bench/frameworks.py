"""Measures the frameworks' targets. Paths are taken from the root of the checkout."""

import argparse
import collections
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = "build/stridewise"
# What scripts/frameworks installs by default.
USUAL = {"torch==2.14.1", "jax==0.10.2", "onnxruntime==1.26.0"}

# A target that writes down each request, and declines it.
RECORDER = """
import json, sys
print('@stridewise {"protocol": 1}', flush=True)
with open(sys.argv[1], "w", buffering=1) as log:
    for line in sys.stdin:
        log.write(line)
        runs = sum(len(program["runs"]) for program in json.loads(line)["programs"])
        print('@stridewise {"outcome": "unsupported"}\\n' * runs, flush=True)
"""


def python_for(target, release):
    package = "torch" if target.startswith("torch") else target
    wanted = [f"{package}=={release}"] + ["onnx", "ml_dtypes"] * (package == "onnxruntime")
    call = ["scripts/frameworks", *([] if wanted[0] in USUAL else wanted)]
    return subprocess.check_output(call, text=True).strip()


def known(options):
    """Each program must fail on the releases in its `# target:` line, or pass if in `allowed/`."""
    files = collections.defaultdict(list)
    for path in sorted(path for folder in options.folders for path in folder.rglob("*.sw")):
        if (heading := re.search(r"^# target: (\S+ .+)", path.read_text(), re.M)) is None:
            sys.exit(f"{path} lacks a line such as `# target: jax 0.10.2`")
        target, *releases = heading[1].split()
        for release in releases:
            files[target, release].append(path)
    amiss = 0
    for (target, release), paths in files.items():
        call = [COMMAND, "check", *paths, "--json", "--target", target]
        done = subprocess.run([*call, "--python", python_for(target, release)], capture_output=True)
        lines = {line["file"]: line for line in map(json.loads, done.stdout.splitlines())}
        for path in paths:
            verdict = lines.get(str(path), {}).get("verdict", "not run")
            is_flagged = verdict not in ("pass", "unsupported", "not run")
            is_right = verdict == "pass" if path.parent.name == "allowed" else is_flagged
            amiss += not is_right
            print(f"{'ok' if is_right else 'AMISS':6}{target} {release} {path.name}: {verdict}")
    print(f"{amiss} of {sum(map(len, files.values()))} checks are amiss")
    return amiss > 0 or not files


def speed(options):
    """Ten-op programs that Inductor runs in a minute of one core, and that are judged."""
    python = options.python or python_for("torch", options.release)
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "requests"
        fuzz = [COMMAND, "fuzz", "--profile", "torch-inductor", "--lengths", "10", "--seed", "1"]
        fuzz += ["--programs", str(options.programs), "--target"]
        recorder = "exec:" + shlex.join([sys.executable, "-c", RECORDER, str(log)])
        subprocess.run([*fuzz, recorder], check=True, capture_output=True)
        requests = log.read_text().splitlines()
        # A campaign would go on to minimize Inductor's failures, so the judge is timed by itself.
        start = time.monotonic()
        subprocess.run([*fuzz, "reference"], check=True, capture_output=True)
        judging = time.monotonic() - start

    checked, running = run_on_inductor(python, requests)
    print(f"{checked} of {options.programs} programs ran, in {running:.1f} s")
    print(f"generating and judging took {judging:.1f} s")
    print(f"{60 * checked / (running + judging):.0f} programs a CPU-minute")
    return False


def run_on_inductor(python, requests):
    """How many programs it does not decline, and in how many seconds after it has started."""
    checks = {"MALLOC_PERTURB_": "165", "MALLOC_CHECK_": "3"}
    with subprocess.Popen(
        [python, "-m", "stridewise.targets", "torch-inductor"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | checks | {"LD_PRELOAD": "libc_malloc_debug.so.0"},
        text=True,
    ) as target:
        answers = (json.loads(line.partition(" ")[2]) for line in target.stdout if line.strip())
        next(answers)
        checked, start = 0, time.monotonic()
        for request in requests:
            print(request, file=target.stdin, flush=True)
            for program in json.loads(request)["programs"]:
                outcomes = [next(answers).get("outcome") for _ in program["runs"]]
                checked += "unsupported" not in outcomes
        return checked, time.monotonic() - start


def repros(options):
    """Each repro.py under the folder must fail, with an interpreter that cannot see our package."""
    scripts = sorted(options.folder.glob("*/repro.py"))
    passing = 0
    for script in scripts:
        done = subprocess.run([options.python, "-I", script], capture_output=True, text=True)
        errors = [line for line in done.stderr.splitlines() if re.match(r"[\w.]+(:|$)", line)]
        passing += done.returncode == 0
        print(script.parent.name, done.returncode, "".join(errors[-1:])[:150], flush=True)
    print(f"{len(scripts) - passing} of {len(scripts)} fail")
    return passing > 0 or not scripts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    sections = parser.add_subparsers(required=True)

    def section(function):
        sub = sections.add_parser(function.__name__, help=function.__doc__)
        sub.set_defaults(run=function)
        return sub

    section(known).add_argument("folders", nargs="+", type=Path)
    timing = section(speed)
    timing.add_argument("--programs", type=int, default=192)
    timing.add_argument("--release", default="2.14.1")
    timing.add_argument("--python", help="an interpreter with PyTorch, in place of --release")
    scripts = section(repros)
    scripts.add_argument("folder", type=Path, help="the --out of a campaign")
    scripts.add_argument("--python", required=True)
    options = parser.parse_args()
    return int(options.run(options))


if __name__ == "__main__":
    sys.exit(main())
