"""Runs libFuzzer targets one at a time, each for a length of processor time."""

import argparse
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

# Each target's program, and its longest input.
TARGETS = {
    "text": ("text_fuzzer", 2048),
    "template": ("template_fuzzer", 1024),
    "wire": ("wire_fuzzer", 4096),
    "npy": ("files_fuzzer", 512),
    "npz": ("files_fuzzer", 2048),
    "safetensors": ("files_fuzzer", 1024),
    "mtx": ("files_fuzzer", 512),
    "profile": ("profile_fuzzer", 4096),
    "folder": ("folder_fuzzer", 2048),
}


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fuzz(folder: Path, target: str, seconds: float) -> bool:
    """Prints a row of figures, and returns whether the target got through without a fault."""
    program, longest = TARGETS[target]
    for kept in ["corpus", "faults"]:
        (folder / kept / target).mkdir(parents=True, exist_ok=True)
    command = [f"./{program}", f"corpus/{target}", f"seeds/{target}", f"-dict={target}.dict"]
    command += [f"-artifact_prefix=faults/{target}/", f"-max_len={longest}", "-timeout=120"]
    command += ["-print_final_stats=1", "-print_funcs=0", "-close_fd_mask=2"]  # Protobuf is noisy.
    environment = {"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ}
    log = folder / f"{target}.log"
    spent = 0.0
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        ) as process,
    ):
        while process.poll() is None:
            spent = processor_seconds(process.pid)
            if spent >= seconds:
                process.send_signal(signal.SIGUSR1)  # libFuzzer ends after the input in hand.
            time.sleep(1)

    text = log.read_text(errors="replace")
    runs, edges = (
        int(["0", *re.findall(pattern, text)][-1])
        for pattern in [r"number_of_executed_units: (\d+)", r" cov: (\d+)"]
    )
    result = "no fault" if process.returncode == 0 else f"FAULT: see {log}"
    print(f"{target:12} {spent:5.0f} s {runs:12,} inputs {edges:7,} edges  {result}", flush=True)
    return process.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/libfuzzer/run", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)}; by default all")
    parser.add_argument("--seconds", type=float, default=600, help="for each target (600)")
    parser.add_argument("--folder", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}; they are {', '.join(TARGETS)}")
    results = [fuzz(options.folder, name, options.seconds) for name in options.targets or TARGETS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
