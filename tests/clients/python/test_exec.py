"""The command's side of the exec protocol, against targets that misbehave."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from stridewise.command import find_command

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "examples/targets"
SMALL = ["--profile", EXAMPLES / "small.toml", "--ops", "abs,neg,permute", "--programs", "40"]

# The NumPy example, which runs `misdeed` before it answers a program with `neg`.
WAYWARD = """
import json, os, sys, time
sys.path.insert(0, {folder!r})
from numpy_target import run, send
send({{"protocol": 1}})
for line in sys.stdin:
    programs = json.loads(line)["programs"]
    has_neg = [any(node["op"] == "neg" for node in p["nodes"]) for p in programs]
    if {packs} and any(has_neg):
        {misdeed}
    for program, is_hit in zip(programs, has_neg):
        for inputs in program["runs"]:
            if is_hit:
                {misdeed}
            send(run(program, inputs))
"""


def wayward(tmp_path, misdeed, packs=False):
    script = tmp_path / "target.py"
    script.write_text(WAYWARD.format(folder=str(EXAMPLES), misdeed=misdeed, packs=packs))
    return "exec:" + shlex.join([sys.executable, "-B", str(script)])


def stridewise(*words, **options):
    return subprocess.run([find_command(), *words], capture_output=True, text=True, **options)


def fuzz(target, tmp_path, *flags):
    done = stridewise(
        "fuzz", "--json", "--target", target, "--out", tmp_path / "out", *SMALL, *flags
    )
    *findings, summary = map(json.loads, done.stdout.splitlines())
    return [line["finding"] for line in findings], summary["summary"]


def test_prints_change_nothing(tmp_path):
    noise = 'print("x" * 200_000, file=sys.stderr); print("{\\"a\\": 1}\\nno end", end="")'
    findings, summary = fuzz(wayward(tmp_path, noise), tmp_path)
    assert (findings, summary["programs"], summary["unsupported"]) == ([], 40, 0)


@pytest.mark.parametrize("packs", [False, True])
def test_a_crash_is_blamed_on_its_program_alone(tmp_path, packs):
    few = ["--lengths", "1", "--shard", "0/4", "--no-minimize"]
    findings, summary = fuzz(wayward(tmp_path, "os.abort()", packs), tmp_path, *few)
    assert [(f["verdict"], "neg(" in f["program"]) for f in findings] == [("crash", True)]
    assert "signal 6" in findings[0]["message"]
    assert 0 < summary["failures"] < summary["programs"] == 10


@pytest.mark.parametrize(
    ("misdeed", "verdict", "cause"),
    [
        ("time.sleep(600)", "hang", "no answer in 1 s"),
        ("print('@stridewise {oops', flush=True)", "error", "not valid JSON"),
        ("send({'outputs': 3})", "error", "'outputs' must be a list"),
        ("send({'outputs': [{'dtype': 'f32', 'shape': [2], 'data': ''}]})", "error", "takes 8"),
        (
            "send({'storages': ['AAAAAAAAAAA='], 'outputs': "
            "[{'dtype': 'f32', 'shape': [2], 'strides': [9], 'storage': 0}]})",
            "error",
            "output 0",
        ),
    ],
)
def test_the_next_program_is_unharmed(tmp_path, misdeed, verdict, cause):
    for op in ("neg", "abs"):
        (tmp_path / f"{op}.sw").write_text(f"return {op}(input(f32, [2]))")
    flags = ["--json", "--timeout", "1s", "--target", wayward(tmp_path, misdeed)]
    done = stridewise("check", "neg.sw", "abs.sw", *flags, cwd=tmp_path)
    bad, good = map(json.loads, done.stdout.splitlines())
    assert (bad["verdict"], good["verdict"], done.returncode) == (verdict, "pass", 1)
    assert cause in bad["message"]


def test_a_finding_holds_the_request_that_shows_it(tmp_path):
    assert fuzz(f"exec:{ROOT}/build/loop_target", tmp_path / "right")[0] == []
    [finding, *_], _ = fuzz(f"exec:{ROOT}/build/loop_target --buggy", tmp_path)
    request = (Path(finding["dir"]) / "request.jsonl").read_text()
    right, wrong = (
        subprocess.run(
            [ROOT / "build/loop_target", *flags], input=request.encode(), stdout=-1
        ).stdout
        for flags in ([], ["--buggy"])
    )
    assert right != wrong


def test_a_target_that_cannot_start_says_what_to_do(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    bare = tmp_path / "bare/bin/python"
    for flags, advice in [
        (["exec:echo no licence >&2; exit 3"], "exit status 3\nIt printed:\nno licence"),
        (["""exec:echo '@stridewise {"protocol": 2}'"""], "speaks protocol 2"),
        (["jax", "--python", bare], f"{bare} -m pip install"),
        (["jax", "--python", tmp_path / "absent"], "cannot run"),
        (["cpu", "--provider", "x"], "--provider is for the target onnxruntime"),
    ]:
        done = stridewise("fuzz", "--target", *flags, cwd=tmp_path, env={"PATH": "/usr/bin:/bin"})
        assert done.returncode == 2
        assert advice in done.stderr
