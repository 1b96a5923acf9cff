"""Tells PyTorch's refusals from its faults, and digs out the cause of a fault."""

from __future__ import annotations

import re
import traceback
from pathlib import Path

import torch

from stridewise.targets.errors import UnsupportedError, answer_for, headline
from stridewise.targets.messages import Answer
from stridewise.targets.torch.source import IS_OLDER

_NO_KERNEL = re.compile(r"not implemented for|is not (currently )?(supported|implemented)", re.I)

# Dynamo raises these where, without fullgraph=True, it would leave the code to eager PyTorch.
_GRAPH_BREAKS = {"Unsupported", "UserError"}
_STATED_LIMITS = re.compile(r"aot_autograd(\(\))? does not yet handle")

_GENERATED_NAME = re.compile(
    r"\b(?:(buf|op|tmp|tmp_acc|in_ptr|out_ptr|in_out_ptr|ks|[isuxdqt])\d+(?:_\w+)?"
    r"|(arg)\d+_\d+|(cpp_fused|triton|body_kernel|kernel)_\w+|([a-z_]+)_\d+)\b"
)


def explain_eager(error: Exception) -> Answer:
    message = str(error)
    if _NO_KERNEL.search(message) or (IS_OLDER and "INTERNAL ASSERT" not in message):
        return Answer(outcome="unsupported", message=headline(message))
    return answer_for(error)


def explain_compiled(error: Exception) -> Answer:
    if isinstance(error, UnsupportedError):
        return answer_for(error)
    cause = _root_cause(error)
    text = str(cause).strip()
    if _GRAPH_BREAKS & {kind.__name__ for kind in type(error).__mro__}:
        return Answer(outcome="unsupported", message=f"graph break: {headline(str(error))}")
    if _STATED_LIMITS.search(text):
        return Answer(outcome="unsupported", message=headline(text))
    first = _GENERATED_NAME.sub(lambda name: f"{name[name.lastindex or 0]}N", headline(text)[:200])
    return answer_for(cause, f"{type(cause).__name__}{_place(cause)}: {first}".rstrip(": "))


def _root_cause(error: BaseException) -> BaseException:
    """Each layer of the compiler wraps what the one below it raised."""
    for _ in range(16):
        wraps = type(error).__name__ in ("LoweringException", "TorchRuntimeError")
        wraps |= type(error).__name__.startswith("Internal")
        inner = getattr(error, "inner_exception", None) or error.__cause__
        inner = inner or (error.__context__ if wraps else None)
        if inner is None:
            break
        error = inner
    return error


def _place(error: BaseException) -> str:
    """The function of PyTorch's that raised it, as many assertions have no text."""
    package = Path(torch.__file__).parent
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_relative_to(package):
            return f" in {path.stem}.{frame.name}"
        if path.parent == Path(__file__).parent or frame.name == "call":
            break  # It came from generated code.
    return ""
