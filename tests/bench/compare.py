"""Checks each program against the oracle, and times it beside PyTorch eager, Inductor and XLA."""

import argparse
import json
import os
import pathlib
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

HERE = pathlib.Path(__file__).resolve().parent
PEERS = ("eager", "inductor", "xla")
SINGLE_PASS_KINDS = ("cell_", "layout_", "reduce_")
ROUNDS = 3
SECONDS_PER_ROUND = 0.25
LEAST_CALLS_PER_ROUND = 3


def ask(command: str, *arguments: str) -> dict[str, Any]:
    """Returns the command's one line of JSON. It runs as users run it, without tcmalloc."""
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    call = [command, *arguments, "--json"]
    done = subprocess.run(call, capture_output=True, text=True, env=environment, check=False)
    if not done.stdout or "error" in (answer := json.loads(done.stdout)):
        sys.exit(f"{' '.join(call)} failed: {done.stdout}{done.stderr}")
    return answer


def median_ms(call: Callable[[], Any]) -> float:
    call()
    times: list[float] = []
    while len(times) < LEAST_CALLS_PER_ROUND or sum(times) < SECONDS_PER_ROUND:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def measure(path: pathlib.Path, command: str, threads: int) -> dict[str, float]:
    """Each engine's median over rounds in which they take turns, so that drift hits all alike."""
    import peers

    program = peers.Program(path.read_text())
    calls = {peer: getattr(program, peer)() for peer in PEERS}
    rounds = []
    for _ in range(ROUNDS):
        times = {peer: median_ms(call) for peer, call in calls.items()}
        ours = ask(command, "bench", str(path), "--device", "cpu", "--threads", str(threads))
        rounds.append({**times, "first": ours["first_ms"], "ours": ours["median_ms"]})
    return {key: statistics.median(times[key] for times in rounds) for key in rounds[0]}


def prepare_peers(threads: int) -> str:
    """Confines this process and its children to `threads` cores, and describes the peers."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    import jax
    import torch
    from torch._inductor import cpu_vec_isa

    torch.set_num_threads(threads)
    vectors = cpu_vec_isa.pick_vec_isa()
    if not vectors:
        sys.exit("Inductor does not vectorize here, so the comparison would flatter us")
    return f"torch {torch.__version__} ({vectors}), JAX {jax.__version__}, {threads} threads"


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("programs", nargs="*", type=pathlib.Path, help="default: all of them")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--command", default=str(HERE.parents[1] / "build" / "stridewise"))
    args = parser.parse_args()

    print(prepare_peers(args.threads), end="\n\n")
    print("| program | oracle | eager | Inductor | XLA | ours | speed-up | our first call |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    speedups = {}
    verdicts = []
    for path in args.programs or sorted((HERE / "programs").glob("*.sw")):
        checked = ask(args.command, "check", str(path), "--target", "cpu")
        verdicts.append(checked["verdict"])
        ms = measure(path, args.command, args.threads)
        speedups[path.stem] = min(ms[peer] for peer in PEERS) / ms["ours"]
        times = " | ".join(f"{ms[key]:.3g}" for key in (*PEERS, "ours"))
        oracle = f"{checked['verdict']}, {checked.get('tight_share', 0):.0%} tight"
        row = f"{path.stem} | {oracle} | {times} | {speedups[path.stem]:.2f}"
        print(f"| {row} | {ms['first']:.0f} |", flush=True)

    print("\nTimes are in ms. Geometric mean of the speed-up over each program's fastest peer:")
    single_pass = [ratio for name, ratio in speedups.items() if name.startswith(SINGLE_PASS_KINDS)]
    for label, ratios in (("cell_, layout_, reduce_", single_pass), ("all", [*speedups.values()])):
        if ratios:
            print(f"  {label} ({len(ratios)} programs): {statistics.geometric_mean(ratios):.2f}")
    return 0 if set(verdicts) == {"pass"} else 1


if __name__ == "__main__":
    sys.exit(main())
