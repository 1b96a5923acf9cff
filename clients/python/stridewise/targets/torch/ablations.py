"""Parts of Inductor that can be turned off, to learn which one a wrong result is due to."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple
from unittest import mock

import torch._inductor.config
from torch._inductor.fx_passes import post_grad


class Ablation(NamedTuple):
    apply: Callable[[], contextlib.AbstractContextManager[Any]]
    is_narrow: bool  # Whether the faults that it mends are likely to be one, whatever the ops.


def _without_pass(name: str) -> Ablation:
    return Ablation(lambda: mock.patch.object(post_grad, name, lambda *_: None), is_narrow=True)


def _with_setting(name: str, value: object) -> Ablation:
    return Ablation(lambda: torch._inductor.config.patch({name: value}), is_narrow=False)


_PASSES = ("remove_noop_ops", "reinplace_inplaceable_ops")
_SETTINGS = {
    "joint_graph_constant_folding": False,
    "pattern_matcher": False,
    "unroll_reductions_threshold": 1,
    "cpp.simdlen": 1,
}

ABLATIONS = {f"without {name}": _without_pass(name) for name in _PASSES if hasattr(post_grad, name)}
ABLATIONS |= {f"with {name}={to}": _with_setting(name, to) for name, to in _SETTINGS.items()}
