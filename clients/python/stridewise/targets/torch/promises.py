"""What torch.compile promises about layouts and aliasing.

A view of an input stays that very view, and tensors that eager PyTorch keeps apart stay apart. It
may lay out a new tensor as it likes, and may give views of one a storage each.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import torch

from stridewise.targets.messages import Answer, Output
from stridewise.targets.program import Program, Tensor
from stridewise.targets.torch.tensors import storage_bytes


def unpromised(program: Program) -> str | None:
    """Why torch.compile need not run the program as eager PyTorch does, if that is so."""
    for node in program.nodes:
        if node.op == "as_strided":
            (operand,) = node.operands
            # It keeps a tensor's elements, but not what lies around them in its storage.
            if not _covers_storage(program, operand):
                return "as_strided of a tensor that is only a part of its storage"
    return None


def as_promised(answer: Answer, eager: Answer, input_storages: int) -> Answer:
    """The answer without its layouts, so that they are not judged, unless they break a promise."""
    if answer.storages is None or _breaks_promise(answer.outputs, eager.outputs, input_storages):
        return answer
    outputs = [
        Output(output.dtype, output.shape, _elements(output, answer.storages[output.storage]))
        for output in answer.outputs
    ]
    return Answer(outputs, answer.storages[:input_storages])


def _covers_storage(program: Program, tensor: Tensor) -> bool:
    extent = 1
    for stride, size in sorted(zip(tensor.strides, tensor.shape, strict=True)):
        if size > 1 and stride != extent:
            return False
        extent *= size
    return extent * tensor.dtype.size == program.storage_bytes[tensor.storage]


def _breaks_promise(outputs: Sequence[Output], due: Sequence[Output], input_storages: int) -> bool:
    pairs = [pair for pair in zip(outputs, due, strict=False) if 0 not in pair[1].shape]
    for output, eager in pairs:
        if min(output.storage, eager.storage) < input_storages and _place(output) != _place(eager):
            return True
    return any(
        a.storage == b.storage and eager_a.storage != eager_b.storage
        for (a, eager_a), (b, eager_b) in itertools.combinations(pairs, 2)
    )


def _place(output: Output) -> tuple[int, ...]:
    strides = (
        stride for stride, size in zip(output.strides, output.shape, strict=True) if size > 1
    )
    return (output.storage, output.offset, *strides)


def _elements(output: Output, storage: bytes) -> bytes:
    if 0 in output.shape:
        return b""
    size = output.dtype.size
    elements = torch.frombuffer(bytearray(storage), dtype=torch.uint8).as_strided(
        [*output.shape, size],
        [*(stride * size for stride in output.strides), 1],
        output.offset * size,
    )
    return storage_bytes(elements.clone(memory_format=torch.contiguous_format).untyped_storage())
