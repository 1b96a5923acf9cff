"""A target in Python, which runs a few ops on NumPy. docs/exec.md describes the protocol.

stridewise fuzz --target 'exec:python3 examples/targets/numpy_target.py' \\
    --profile examples/targets/small.toml
"""

import base64
import json
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]

OPS: dict[str, np.ufunc] = {
    "abs": np.abs,
    "neg": np.negative,
    "exp": np.exp,
    "mul": np.multiply,
    "maximum": np.maximum,
}


def run(program: Json, inputs: list[str]) -> Json:
    """One run of `program`, from the bytes of its inputs' storages."""
    tensors = program["tensors"]
    if any(tensor["dtype"] != "f32" for tensor in tensors.values()):
        return {"outcome": "unsupported", "message": "only f32"}
    storages = [bytearray(base64.b64decode(text)) for text in inputs]
    storages += [bytearray(size) for size in program["storage_bytes"][len(inputs) :]]

    def view(name: str) -> NDArray[np.float32]:
        tensor = tensors[name]
        elements = np.frombuffer(storages[tensor["storage"]], np.float32)[tensor["offset"] :]
        strides = [4 * stride for stride in tensor["strides"]]
        return np.lib.stride_tricks.as_strided(elements, tensor["shape"], strides)

    def operand(arg: Json) -> NDArray[np.float32] | np.float32:
        [(kind, value)] = arg.items()
        return view(value) if kind == "tensor" else np.float32(value)

    for node in program["nodes"]:
        if node["aliases"]:  # `tensors` already says where a view lies.
            continue
        if node["op"] not in OPS:
            return {"outcome": "unsupported", "message": node["op"]}
        operands = [operand(arg) for arg in node["args"].values() if arg is not None]
        view(node["results"][0])[...] = OPS[node["op"]](*operands)

    outputs = [
        {"dtype": "f32", "shape": x.shape, "data": base64.b64encode(x.tobytes()).decode()}
        for x in map(view, program["outputs"])
    ]
    return {"outputs": outputs}


def send(message: Json) -> None:
    print("@stridewise", json.dumps(message), flush=True)


if __name__ == "__main__":
    np.seterr(all="ignore")
    send({"protocol": 1, "description": f"NumPy {np.__version__}"})
    for line in sys.stdin:
        for program in json.loads(line)["programs"]:
            for inputs in program["runs"]:
                send(run(program, inputs))
