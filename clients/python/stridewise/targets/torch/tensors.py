"""Between bytes and tensors: a program as a callable, with its inputs and its answer."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from stridewise.targets.errors import UnsupportedError
from stridewise.targets.messages import Answer, Output
from stridewise.targets.program import Program, Run
from stridewise.targets.torch.source import DTYPES, storage_dtypes, write_function, write_inputs

_NAMES = {dtype: name for name, dtype in DTYPES.items()}
_SCOPE = {"torch": torch, "F": torch.nn.functional, "inf": math.inf, "nan": math.nan}


class Subject:
    """A program, ready to be called. Each has its own code object, which Dynamo caches by."""

    def __init__(self, program: Program, device: str, traceable: bool = False) -> None:
        self.program = program
        self.device = device
        self.source = write_function(program, device, traceable)
        self.function = _define(self.source.text)
        self._make_inputs = self._define_inputs(program)

    def arguments(self, run: Run) -> tuple[list[torch.Tensor], list[Any]]:
        """The inputs' storages as 1-d tensors, and the arguments for `function`."""
        storages = self._storages(self.program, run)
        return storages, [*self._make_inputs(storages), *self.source.integers]

    def other_arguments(self) -> list[Any]:
        other = self.program.other_shapes
        assert other is not None
        inputs = self._define_inputs(other)(self._storages(other, other.runs[0]))
        return [*inputs, *self.source.other_integers]

    def answer(self, function: Callable[..., Any], run: Run) -> Answer:
        """Calls `function`, which is this one's own or a compiled form of it."""
        storages, arguments = self.arguments(run)
        results = function(*arguments)
        return _read(storages, [results] if isinstance(results, torch.Tensor) else results)

    def _define_inputs(self, program: Program) -> Callable[..., Any]:
        names = self.source.inputs
        lines = write_inputs(program, names, lambda storage, _: f"storages[{storage}]")
        return _define("\n    ".join(["def f(storages):", *lines, f"return [{', '.join(names)}]"]))

    def _storages(self, program: Program, run: Run) -> list[torch.Tensor]:
        storages = []
        for dtype, data in zip(storage_dtypes(program).values(), run, strict=True):
            storage = torch.empty(-(-len(data) // dtype.size), dtype=DTYPES[dtype])
            ctypes.memmove(storage.data_ptr(), data, len(data))
            storages.append(storage.to(self.device))
        return storages


def _define(text: str) -> Callable[..., Any]:
    scope: dict[str, Any] = {"__name__": "__main__", **_SCOPE}
    exec(compile(text, "<program>", "exec"), scope)
    function: Callable[..., Any] = scope["f"]
    return function


def _read(inputs: Sequence[torch.Tensor], results: Sequence[torch.Tensor]) -> Answer:
    storages = [tensor.untyped_storage() for tensor in inputs]
    places = {storage._cdata: place for place, storage in enumerate(storages)}
    outputs = []
    for result in results:
        if result.dtype not in _NAMES:
            raise UnsupportedError(f"the protocol has no {result.dtype}")
        storage = result.untyped_storage()
        place = places.setdefault(storage._cdata, len(storages))
        if place == len(storages):
            storages.append(storage)
        shape, offset = tuple(result.shape), int(result.storage_offset())
        outputs.append(Output(_NAMES[result.dtype], shape, None, result.stride(), offset, place))
    return Answer(outputs, [storage_bytes(storage) for storage in storages])


def storage_bytes(storage: torch.UntypedStorage) -> bytes:
    on_host = storage.cpu()
    return ctypes.string_at(on_host.data_ptr(), on_host.nbytes())
