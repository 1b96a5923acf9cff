"""Checks that PyTorch accepts generated programs, and agrees with us on dtypes and shapes.

Run it with an interpreter that has PyTorch. The last line of its output is the figure, as JSON.
"""

import argparse
import json
import pathlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

FILES_PER_CALL = 2500
MOST_SHOWN = 20

Answer = dict[str, Any]


def answers(runner: Sequence[str], files: Sequence[str]) -> Iterator[Answer]:
    """Yields the outputs' types, or an error, for each file. A crash is the error of one file."""
    done = 0
    while done < len(files):
        batch = files[done : done + FILES_PER_CALL]
        end = done + len(batch)
        call = [*runner, "--json", *batch]
        with subprocess.Popen(call, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
            for line in child.stdout or ():
                if not line.endswith(b"\n"):
                    break
                answer = json.loads(line)
                done += 1
                if "error" in answer:
                    yield {"error": answer["error"]["message"]}
                else:
                    yield {"types": [(x["dtype"], x["shape"]) for x in answer["outputs"]]}
        if done == end:
            continue
        if done == 0 and child.returncode > 0:
            sys.exit(f"{' '.join(runner)} does not start: it exits with {child.returncode}")
        done += 1
        yield {"error": f"the process ended with status {child.returncode}"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", required=True, help="the stridewise binary")
    parser.add_argument("--torch-run", required=True, help="the path of torch_run.py")
    parser.add_argument("--programs", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    accepted = agreeing = 0
    with tempfile.TemporaryDirectory() as folder:
        generate = [options.command, "gen", "--target", "torch-eager", "--out", folder]
        generate += ["--programs", str(options.programs), "--seed", str(options.seed)]
        if subprocess.run(generate, stdout=subprocess.DEVNULL, check=False).returncode != 0:
            sys.exit(f"{' '.join(generate)} failed")
        files = sorted(str(path) for path in pathlib.Path(folder).glob("*.sw"))
        ours = list(answers([options.command, "run", "--device", "reference"], files))
        theirs = answers([sys.executable, "-u", options.torch_run, "run"], files)
        for position, (file, own, other) in enumerate(zip(files, ours, theirs, strict=True)):
            accepted += "types" in other
            if "types" in other and own == other:
                agreeing += 1
            elif position - agreeing < MOST_SHOWN:
                name = pathlib.Path(file).name
                print(f"{name}: we give {own}, and PyTorch {other}", file=sys.stderr)
    print(json.dumps({"programs": len(files), "accepted": accepted, "agreeing": agreeing}))
    return 0 if agreeing == options.programs else 1


if __name__ == "__main__":
    sys.exit(main())
