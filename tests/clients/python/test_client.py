import os
import subprocess
import sys
import time
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import stridewise
import torch

ROOT = Path(__file__).parents[3]
NUMPY_TARGET = f"exec:{sys.executable} {ROOT}/examples/targets/numpy_target.py"
MATRIX = np.arange(12, dtype=np.float32).reshape(3, 4)


@pytest.fixture(scope="module")
def client():
    with stridewise.Client() as client:
        yield client


def unaligned(array):
    records = np.zeros(array.shape, [("pad", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


@pytest.mark.parametrize(
    "array",
    [
        MATRIX,
        MATRIX.T,
        MATRIX[::-1, ::-2],
        MATRIX[1:, 1:],
        MATRIX[:, :1],
        MATRIX[:0],
        MATRIX[1, 2],
        MATRIX.astype(">f4"),
        unaligned(MATRIX),
        np.broadcast_to(MATRIX[0], (5, 4)),
    ],
)
def test_takes_any_layout_of_numpy(client, array):
    [result] = client.run(f"x = input(f32, {list(array.shape)})\nreturn x * 2", {"x": array})
    np.testing.assert_array_equal(result, np.float32(2) * array, strict=True)


def test_streams_a_memory_mapped_file(client, tmp_path):
    np.save(tmp_path / "x.npy", np.arange(1_000_000))
    x = np.load(tmp_path / "x.npy", mmap_mode="r")
    [flipped] = client.run("x = input(i64, [1000000])\nreturn x.flip(0)", {"x": x})
    np.testing.assert_array_equal(flipped, x[::-1])


def test_outputs_keep_their_strides_and_aliasing(client):
    y, transposed = client.run("x = input(f32, [3, 4])\ny = x + 1\nreturn y, y.T", {"x": MATRIX})
    assert transposed.strides == (4, 16)
    assert np.shares_memory(y, transposed)


def test_writes_reach_the_caller_through_aliased_inputs(client):
    base = np.arange(4, dtype=np.int32)
    text = "a = input(i32, [3])\nb = input(i32, [3])\na.fill_(7)\nreturn b.clone()"
    [seen] = client.run(text, {"a": base[:3], "b": base[1:]})
    assert seen.tolist() == [7, 7, 3]
    assert base.tolist() == [7, 7, 7, 3]


def test_bf16_crosses_as_numpy_and_as_dlpack(client):
    text = "x = input(bf16, [4, 3], strides=[1, 4])\nreturn x + 1"
    [from_numpy] = client.run(text, {"x": MATRIX.astype(ml_dtypes.bfloat16).T})
    assert from_numpy.dtype == ml_dtypes.bfloat16
    np.testing.assert_array_equal(from_numpy.astype(np.float32), MATRIX.T + 1)

    x = torch.tensor(MATRIX).bfloat16().T
    result = torch.from_dlpack(client.run(text, {"x": x})[0])
    torch.testing.assert_close(result, x + 1, rtol=0, atol=0, check_stride=True)


def test_quantized_tensors_keep_their_scale(client):
    q = stridewise.Quantized(np.array([3, 9], np.uint8), scale=0.5, zero_point=1)
    text = "q = input(qu8, [2], scale=0.5, zero_point=1)\nreturn q.flip(0), dequantize(q)"
    flipped, reals = client.run(text, {"q": q})
    assert (flipped.values.tolist(), flipped.scale, flipped.zero_point) == ([9, 3], 0.5, 1)
    assert reals.tolist() == [1, 4]


def test_errors_carry_the_cause(client, tmp_path):
    file = tmp_path / "typo.sw"
    file.write_text("x = input(f32, [2])\nreturn sofmax(x)")
    for call in (client.run, client.plan, lambda file: client.check(file, "cpu")):
        with pytest.raises(stridewise.InvalidArgumentError, match=r"typo.sw:2:8.*softmax"):
            call(file)
    with pytest.raises(stridewise.InvalidArgumentError, match="complex64"):
        client.run("return input(f32, [1])", {"x": np.zeros(1, np.complex64)})
    with pytest.raises(stridewise.CommandError, match="--no-such"):
        client.fuzz("cpu", no_such=1)
    with pytest.raises(stridewise.UnavailableError):
        stridewise.Client(f"unix:{tmp_path}/absent").run("return ones(1)")


def test_plans(client):
    plan = client.plan("x = input(f32, [64, 64])\nreturn (x * x).sum()")
    assert [kernel.ops for kernel in plan.kernels] == [("mul", "sum")]
    assert plan.input_bytes == 64 * 64 * 4


def test_judges(client):
    text = "x = input(f32, [3, 4])\nreturn exp(x)"
    assert client.judge(text, np.exp(MATRIX), {"x": MATRIX}).tight_share == 1
    wrong = np.exp(MATRIX)
    wrong[1, 2] *= 1.0001
    judgement = client.judge(text, [wrong], {"x": MATRIX})
    assert not judgement
    assert (judgement.verdict, judgement.first_bad.index) == ("wrong_result", (1, 2))


def test_checks_a_target_on_given_inputs(client):
    text = "x = input(f32, [4, 3])\nreturn exp(x)"
    assert client.check(text, NUMPY_TARGET, {"x": MATRIX.T})
    assert client.check("return ones(1, dtype=i8)", NUMPY_TARGET).verdict == "unsupported"


def test_fuzzes_and_tells_of_each_finding(client, tmp_path):
    profile = ROOT / "examples/targets/small.toml"
    assert client.fuzz(NUMPY_TARGET, profile=profile, programs=100).findings == ()

    told = []
    buggy = f"exec:{ROOT}/build/loop_target --buggy"
    campaign = client.fuzz(
        buggy,
        profile=profile,
        programs=50,
        ops=["abs", "slice"],
        out=tmp_path,
        on_finding=told.append,
    )
    assert campaign.programs == 50
    assert told == list(campaign.findings) != []
    assert not client.check(told[0].folder / "program.sw", buggy)


def test_a_private_server_dies_with_its_owner():
    code = (
        "import os, stridewise\nc = stridewise.Client()\nprint(c.address, flush=True)\nos._exit(0)"
    )
    address = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True).stdout
    folder = os.path.dirname(address.removeprefix("unix:"))
    assert "stridewise-" in folder
    deadline = time.monotonic() + 30
    while os.path.exists(folder) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not os.path.exists(folder)


def test_the_generated_messages_are_current(tmp_path):
    subprocess.run([ROOT / "scripts/python-protos", tmp_path], check=True)
    fresh = sorted((tmp_path / "stridewise/v1").iterdir())
    kept = [ROOT / "clients/python/stridewise/v1" / file.name for file in fresh]
    assert [file.read_text() for file in kept] == [file.read_text() for file in fresh] != []
