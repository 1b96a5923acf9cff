"""How exact a function claims to be."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

_TF32_BITS = 11


@dataclass(frozen=True, kw_only=True)
class Precision:
    """What a function may do besides all that the profile `default` allows."""

    # The f32 operands of matrix products are cut to TF32.
    tf32: bool = False
    # What f16 and bf16 sums are kept in: f32, or the dtype of their terms.
    accumulator: Literal["f32", "input"] = "f32"
    # How many units in the last place exp, log, tanh and their kin may be off, or some ops by name.
    function_ulps: float | None = None
    op_ulps: Mapping[str, float] = field(default_factory=dict)
    # And by how many epsilons besides, which matters where the true value is near zero.
    absolute_epsilons: float | None = None
    division_ulps: float | None = None

    def __post_init__(self) -> None:
        if self.accumulator not in ("f32", "input"):
            raise ValueError(f"accumulator is 'f32' or 'input', not {self.accumulator!r}")

    def profile(self) -> str:
        """The text of a profile."""
        numbers = {
            "matmul_input_precision": _TF32_BITS if self.tf32 else None,
            "functions.ulps": self.function_ulps,
            "functions.absolute": self.absolute_epsilons,
            "division_ulps": self.division_ulps,
        }
        # `default` has figures of its own for these, which must not undercut the general ones.
        saturating = ("erf", "sigmoid", "elu")
        if self.function_ulps is not None or self.absolute_epsilons is not None:
            absolute = max(self.absolute_epsilons or 0, 2)
            numbers |= {f'ops."{op}".absolute': absolute for op in saturating}
        numbers |= {f"ops.{json.dumps(op)}.ulps": ulps for op, ulps in self.op_ulps.items()}
        lines = [f"{key} = {float(value)}" for key, value in numbers.items() if value is not None]
        narrow = json.dumps(self.accumulator == "input")
        return "\n".join(["format = 1", "[accuracy]", f"may_accumulate_narrow = {narrow}", *lines])
