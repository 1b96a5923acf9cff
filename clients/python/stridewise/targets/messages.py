"""What a target answers, and the findings that it is asked to reproduce."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from stridewise.targets.program import (
    DType,
    Json,
    Program,
    identifier,
    integer,
    integers,
    parse_program,
)

Outcome = Literal["finished", "unsupported", "error", "crash", "hang"]


@dataclass(frozen=True)
class Output:
    """Has either `data`, the elements in row-major order, or a place in `Answer.storages`."""

    dtype: DType
    shape: Sequence[int]
    data: bytes | None = None
    strides: Sequence[int] = ()
    offset: int = 0
    storage: int = 0
    scale: float | None = None
    zero_point: int | None = None

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"dtype": self.dtype.value, "shape": list(self.shape)}
        if self.dtype.is_quantized:
            fields |= {"scale": self.scale, "zero_point": self.zero_point}
        if self.data is not None:
            return fields | {"data": _base64(self.data)}
        place = {"strides": list(self.strides), "offset": self.offset, "storage": self.storage}
        return fields | place


@dataclass(frozen=True)
class Answer:
    """What came of one run. `storages` are the inputs' after it, and then the outputs' own."""

    outputs: Sequence[Output] = ()
    storages: Sequence[bytes] | None = None
    outcome: Outcome = "finished"
    message: str = ""

    def to_json(self) -> dict[str, Any]:
        if self.outcome != "finished":
            return {"outcome": self.outcome, "message": self.message}
        fields: dict[str, Any] = {"outputs": [output.to_json() for output in self.outputs]}
        if self.storages is not None:
            fields["storages"] = [_base64(storage) for storage in self.storages]
        return fields


@dataclass(frozen=True)
class Element:
    """An element that shows a fault, and the values that would be right.

    It lies at `index` in `output`, or else `index[0]` elements of `dtype` into the storage of
    `input`. Both count among the program's. Without `low` and `high`, only NaN is right.
    -0.0 counts as less than 0.0.
    """

    output: int | None
    input: int | None
    index: tuple[int, ...]
    dtype: DType
    low: float | None
    high: float | None
    nan: bool


@dataclass(frozen=True)
class Finding:
    program: Program  # With one run.
    verdict: str  # wrong_result, wrong_metadata, error, crash or hang
    message: str  # Any text at all.
    element: Element | None = None
    reads_unset_memory: bool = False


def parse_finding(message: Json) -> Finding:
    program = parse_program(message["program"])
    element = message.get("element")
    return Finding(
        program=program,
        verdict=identifier(message["verdict"]),
        message=str(message.get("message", "")),
        element=_element(element, program) if element else None,
    )


def _element(fields: Json, program: Program) -> Element:
    if "output" in fields:
        output, input_ = integer(fields["output"]), None
        dtype = program.outputs[output].dtype
    else:
        output, input_ = None, integer(fields["input"])
        dtype = DType(fields["dtype"])
    return Element(
        output=output,
        input=input_,
        index=integers(fields["index"]),
        dtype=dtype,
        low=_bound(fields["low"]),
        high=_bound(fields["high"]),
        nan=bool(fields.get("nan")),
    )


def _bound(value: int | float | str | None) -> float | None:
    """Integers stay integers, since a float cannot hold every i64."""
    return value if value is None or isinstance(value, int) else float(value)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode("ascii")
