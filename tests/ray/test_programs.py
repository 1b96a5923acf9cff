import os
import signal

import ml_dtypes
import numpy as np
import processes
import pytest
import ray
import stridewise
import stridewise.ray
from conftest import NODE
from stridewise.errors import error_for
from stridewise.ray import Partitioned, TensorFile
from stridewise.ray.servers import Server, client_of
from stridewise.tensor_file import save_tensors

BUDGET = 32 << 20
X = "X = input(f32, [2**17, 256])\nv = input(f32, [256])\n"  # Four times the budget.
PROGRAMS = {
    "gram": X + "return X.T @ (X @ v)",
    "var_mean": X + "return var_mean(X, 0)",
    "softmax": X + "return softmax(X, 1)",
}
SMALL = "x = input(f32, [3001, 100])\ny = input(f32, [3001])\n"
SMALL_BUDGET = "1MiB"


def gathered(outputs):
    return [part.gather() if isinstance(part, Partitioned) else part for part in outputs]


def assert_agrees(client, text, outputs, inputs=None, seed=0):
    judgement = client.judge(text, gathered(outputs), inputs, seed=seed)
    assert judgement, judgement.message


@pytest.fixture(scope="module")
def expected(client):
    """In f64, since the oracle's intervals are wide for sums of so many terms."""
    x, v = (a.astype(np.float64) for a in client.run(X + "return X, v", seed=3))
    return {"gram": [x.T @ (x @ v)], "var_mean": [x.var(0, ddof=1), x.mean(0)], "softmax": []}


@pytest.fixture(scope="module")
def undisturbed():
    return {
        name: gathered(stridewise.ray.run(text, seed=3, memory=BUDGET))
        for name, text in PROGRAMS.items()
    }


@pytest.mark.parametrize("name", PROGRAMS)
def test_four_times_the_budget_agrees_with_the_oracle(client, undisturbed, expected, name):
    with stridewise.Client(serve={"memory": BUDGET}) as one:
        assert one.plan(PROGRAMS[name]).placement == "distributed"
        with pytest.raises(stridewise.ResourceExhaustedError):
            one.run(PROGRAMS[name])
    assert_agrees(client, PROGRAMS[name], undisturbed[name], seed=3)
    for output, exact in zip(undisturbed[name], expected[name], strict=False):
        np.testing.assert_allclose(output, exact, rtol=0, atol=1e-5 * np.abs(exact).max())


def kill_a_worker(_):
    workers = processes.running("_stage") or processes.running("_merge")
    if workers:
        os.kill(workers[0], signal.SIGKILL)
    return workers


def kill_the_servers(_):
    servers = processes.commands("serve")
    for pid in servers:
        os.kill(pid, signal.SIGKILL)
    return servers


def replace_a_node(cluster):
    [node] = cluster.worker_nodes
    cluster.remove_node(node, allow_graceful=False)
    return cluster.add_node(**NODE)


@pytest.mark.parametrize(
    ("name", "harm"),
    [
        *((name, kill_a_worker) for name in PROGRAMS),
        ("gram", kill_the_servers),
        ("softmax", replace_a_node),
    ],
)
def test_a_death_midway_changes_no_bit(cluster, undisturbed, name, harm):
    harmed = []

    def on_progress(done, total):
        if not harmed and total // 3 <= done < total - 4 and harm(cluster):
            harmed.append(done)

    outputs = stridewise.ray.run(PROGRAMS[name], seed=3, memory=BUDGET, on_progress=on_progress)
    assert harmed
    for output, same in zip(gathered(outputs), undisturbed[name], strict=True):
        np.testing.assert_array_equal(output, same)


def test_no_process_holds_a_whole_input(tmp_path):
    shape, size = (2**19, 256), 512 << 20
    x = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float32, shape)
    x[-1, 5] = 100
    del x
    stridewise.ray.run(PROGRAMS["gram"], memory=BUDGET)  # Starts the workers and their servers.
    groups = {
        "driver": [os.getpid()],
        "worker": processes.running(""),
        "server": processes.commands("serve"),
    }
    before = {pid: processes.forget_peak(pid) for pids in groups.values() for pid in pids}
    text = f"x = input(f32, {list(shape)})\nreturn softmax(x, 1), x.argmax()"
    inputs = {"x": tmp_path / "x.npy"}
    _, place = stridewise.ray.run(text, inputs, out={0: tmp_path / "y.npy"}, memory=BUDGET)
    for name, pids in groups.items():
        growth = max(processes.peak_bytes(pid) - before[pid] for pid in pids)
        print(f"the {name} grew by {growth >> 20} MiB")
        assert growth < size // 2  # A worker's count includes the object store that it maps.
    assert place == (shape[0] - 1) * 256 + 5
    y = np.load(tmp_path / "y.npy", mmap_mode="r")
    assert (y[:-1:1000] == 1 / 256).all()
    assert y[-1, 5] == 1


@pytest.mark.parametrize("form", ["array", "fortran", "shared", "safetensors", "parts"])
def test_takes_inputs_in_every_form(client, tmp_path, form):
    random = np.random.default_rng(0)
    x, y = random.random((3001, 100), np.float32), random.random(3001, np.float32)
    inputs = {"x": x, "y": y}
    if form == "fortran":
        np.save(tmp_path / "x.npy", np.asfortranarray(x.astype(">f4")))
        inputs["x"] = str(tmp_path / "x.npy")
    elif form == "shared":
        for name, array in (("x", x), ("y", y)):
            np.save(tmp_path / f"{name}.npy", array)
            inputs[name] = TensorFile(tmp_path / f"{name}.npy", shared=True)
    elif form == "safetensors":
        save_tensors(inputs, tmp_path / "all.safetensors")
        inputs = dict.fromkeys(inputs, tmp_path / "all.safetensors")
    elif form == "parts":
        inputs = {
            "x": Partitioned([ray.put(part) for part in np.split(x, [1, 1, 2000])]),
            "y": Partitioned([ray.put(part) for part in np.split(y, [7])]),
        }
    text = SMALL + "t = x - x.mean(0)\nreturn t.T @ y, (t * y[:, None]).T, x.argmax(0)"
    outputs = stridewise.ray.run(text, inputs, memory=SMALL_BUDGET)
    assert outputs[1].dim == 1
    assert_agrees(client, text, outputs, {"x": x, "y": y})


def test_one_runs_outputs_are_the_next_ones_inputs(client, tmp_path):
    text = SMALL + "return x.to(bf16), quantize_per_tensor(x, 0.1, 3, qi8)"
    halves, quantized = stridewise.ray.run(text, memory=SMALL_BUDGET)
    assert_agrees(client, text, [halves, quantized])
    files = {0: tmp_path / "t.safetensors", 1: tmp_path / "t.npy", 2: tmp_path / "sum.npy"}
    text = "h = input(bf16, [3001, 100])\nreturn h.T, -h, h.double().sum()"
    outputs = stridewise.ray.run(text, {"h": halves}, out=files, memory=SMALL_BUDGET)
    assert outputs == list(files.values())
    whole = halves.gather()
    assert np.load(files[2]) == pytest.approx(whole.astype(np.float64).sum())
    np.testing.assert_array_equal(np.load(files[1]).view(ml_dtypes.bfloat16), -whole)
    [again] = stridewise.ray.run("h = input(bf16, [100, 3001])\nreturn h.T", {"h": files[0]})
    np.testing.assert_array_equal(again, whole)


def test_tasks_can_share_a_service(client):
    text = SMALL + "return y @ x"
    with stridewise.Client(serve={"memory": SMALL_BUDGET}) as service:
        assert_agrees(client, text, stridewise.ray.run(text, server=service.address))


def test_a_busy_service_makes_ray_run_the_task_again():
    busy = error_for("RESOURCE_EXHAUSTED", "the queue is full", retry_seconds=1)
    server = Server("127.0.0.1:1", SMALL_BUDGET, 1)  # It is never called.
    with pytest.raises(stridewise.UnavailableError, match="queue is full"), client_of(server):
        raise busy


def test_refusals_name_the_cause(tmp_path):
    def run(body, inputs=None, **options):
        return stridewise.ray.run(SMALL + body, inputs, memory=SMALL_BUDGET, **options)

    with pytest.raises(stridewise.ResourceExhaustedError, match="cumsum mixes different rows"):
        run("return x.cumsum(0)")
    ragged = Partitioned([ray.put(np.ones((1, 2))), ray.put(np.ones((1, 3)))])
    for body, inputs, out, cause in [
        ("return x.summ()", {}, {}, "summ"),
        ("return -x", {"z": np.ones(1)}, {}, "no input 'z'"),
        ("return -x", {"x": np.ones((3001, 100))}, {}, r"'x' is declared as f32\[3001, 100\]"),
        ("return -x", {"x": ragged}, {}, "do not join"),
        ("return -x", {"x": tmp_path / "absent.npy"}, {}, "No such file"),
        ("return -x", {}, {1: tmp_path / "y.npy"}, "output 1"),
        ("return y[(x * 9999).long()]", {}, {0: tmp_path / "y.npy"}, "out of"),
    ]:
        with pytest.raises(stridewise.InvalidArgumentError, match=cause):
            run(body, inputs, out=out)
    assert list(tmp_path.iterdir()) == []
