"""Ops on quantized tensors: moves of the stored integers, or arithmetic on the reals between."""

from __future__ import annotations

import math

from stridewise.targets.functional.lowering import lower
from stridewise.targets.functional.steps import Arg, Builder, Step, Value, limits, stored
from stridewise.targets.program import DType, Node, Tensor

_ON_REALS = frozenset({"add", "mul", "mean", "relu", "cat", "stack"})


def lower_quantized(b: Builder, node: Node, call: Step) -> list[Value]:
    result, operands = node.results[0], node.operands
    joins_alike = node.op in ("cat", "stack") and all(
        _quantization(operand) == _quantization(result) for operand in operands
    )
    if node.op in _ON_REALS and not joins_alike:
        reals = [_dequantize(b, v, t) for v, t in zip(call.operands, operands, strict=True)]
        names = [name for name, arg in call.args.items() if isinstance(arg, Value)]
        args: dict[str, Arg] = dict(zip(names, reals, strict=True)) if names else {"tensors": reals}
        (real,) = lower(b, Step(call.op, {**call.args, **args}, call.results), DType.F32)
        return [_quantize(b, real, result)]
    match node.op:
        case "quantize_per_tensor":
            return [_quantize(b, call.input, result)]
        case "dequantize":
            return [_dequantize(b, call.input, operands[0])]
        case "int_repr":
            return [call.input]
        case "zero":
            return [b.full(result.shape, result.zero_point or 0, call.result.dtype)]
        case "tril" | "triu":
            ones = b.full(result.shape[-2:], True, DType.BOOL)
            mask = b.call(node.op, ones.dtype, ones.shape, **{**call.args, "input": ones})
            args = {"condition": mask, "input": call.input, "other": result.zero_point}
            return [b.call("where", call.result.dtype, result.shape, **args)]
    fills = {k: _stored(b, call.args[k], result) for k in ("src", "value") if k in call.args}
    return lower(b, Step(call.op, {**call.args, **fills}, call.results), stored(node.operand_dtype))


def _quantization(tensor: Tensor) -> dict[str, Arg]:
    return {"scale": tensor.scale, "zero_point": tensor.zero_point}


def _quantize(b: Builder, real: Value, like: Tensor) -> Value:
    return b.call("quantize", stored(like.dtype), real.shape, input=real, **_quantization(like))


def _dequantize(b: Builder, value: Value, tensor: Tensor) -> Value:
    return b.call("dequantize", DType.F32, value.shape, input=value, **_quantization(tensor))


def _stored(b: Builder, fill: Arg, like: Tensor) -> Arg:
    """What fills a quantized tensor is real, unless it is quantized itself."""
    if isinstance(fill, Value):
        return _quantize(b, fill, like) if fill.dtype.is_float else fill
    if not isinstance(fill, int | float):
        return fill
    least, greatest = limits(stored(like.dtype))
    steps = fill / (like.scale or 1) + (like.zero_point or 0)
    return greatest if math.isnan(steps) else round(min(max(steps, least), greatest))
