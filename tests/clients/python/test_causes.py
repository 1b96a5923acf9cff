"""Findings that a target gives one cause are one finding, with variants."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from stridewise.command import find_command

EXAMPLES = Path(__file__).parents[3] / "examples/targets"

# It refuses three ops, each in its own words, and blames one thing for two of them.
BLAMER = """
import json, sys
sys.path.insert(0, sys.argv[1])
from numpy_target import run, send
CAUSES = {"neg": "the sign unit", "abs": "the sign unit", "permute": "the crossbar"}
def culprit(program):
    return next((node["op"] for node in program["nodes"] if node["op"] in CAUSES), None)
send({"protocol": 1, "causes": True})
for request in map(json.loads, sys.stdin):
    if "cause" in request:
        send({"cause": CAUSES[culprit(request["cause"]["program"])]})
    for program in request.get("programs", ()):
        for inputs in program["runs"]:
            refusal = {"outcome": "error", "message": f"no {culprit(program)}".upper()}
            send(refusal if culprit(program) else run(program, inputs))
"""


def stridewise(*words):
    done = subprocess.run([find_command(), *words, "--json"], capture_output=True, text=True)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert lines, done.stderr
    return [line["finding"] for line in lines if "finding" in line], lines[-1]["summary"]


def fuzz(ops, out, *flags, programs=30):
    target = "exec:" + shlex.join([sys.executable, "-B", "-c", BLAMER, str(EXAMPLES)])
    small = ["--profile", EXAMPLES / "small.toml", "--programs", str(programs), "--lengths", "1"]
    return stridewise("fuzz", "--target", target, "--ops", ops, "--out", out, *small, *flags)


def record(finding):
    return json.loads((Path(finding["dir"]) / "finding.json").read_text())


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    out = tmp_path_factory.mktemp("first")
    return out, *fuzz("neg,abs,permute", out)


def test_one_cause_gives_one_folder_that_keeps_the_other_programs(first):
    out, findings, summary = first
    assert sorted(finding["cause"] for finding in findings) == ["the crossbar", "the sign unit"]
    assert len(list(out.glob("*/program.sw"))) == summary["findings"] == 2
    assert sum(int(record(finding)["hits"]) for finding in findings) == summary["failures"]
    (sign,) = (finding for finding in findings if finding["cause"] == "the sign unit")
    (variant,) = Path(sign["dir"]).glob("variant-*.sw")
    both = sign["program"] + variant.read_text()
    assert "neg(" in both
    assert "abs(" in both
    assert variant.name in (Path(sign["dir"]) / "report.md").read_text()


def test_a_resumed_campaign_adds_no_finding_for_a_variant(first):
    out, findings, _ = first
    again, summary = fuzz("neg,abs,permute", out, programs=60)
    assert {finding["id"] for finding in again} == {finding["id"] for finding in findings}
    assert sum(int(record(finding)["hits"]) for finding in again) == summary["failures"]


def test_a_known_cause_excuses_and_shards_merge_by_cause(tmp_path):
    fuzz("neg", tmp_path / "neg")
    fuzz("abs", tmp_path / "abs")
    findings, summary = fuzz("abs", tmp_path / "later", "--known", tmp_path / "neg")
    assert (findings, summary["still_failing"]) == ([], 1)
    folders = [tmp_path / name for name in ("neg", "abs")]
    (merged,), summary = stridewise("merge", *folders, "--out", tmp_path / "all")
    assert len(record(merged)["variants"]) == 1
    assert int(record(merged)["hits"]) == summary["failures"]
