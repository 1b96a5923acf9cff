"""DLPack for bf16, which NumPy neither takes nor gives: such tensors cross as 16-bit integers."""

from __future__ import annotations

import ctypes
from typing import Any, Protocol

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

# DLDeviceType and DLDataTypeCode, from dlpack.h.
_CPU = 1
_UINT = 1
_BFLOAT = 4

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class SupportsDLPack(Protocol):
    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...

    def __dlpack_device__(self) -> Any: ...


class _TensorStart(ctypes.Structure):
    """DLTensor, as far as its dtype's code."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
    )


class _VersionedStart(ctypes.Structure):
    """DLManagedTensorVersioned. The older DLManagedTensor starts with its tensor."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _TensorStart),
    )


def _tensor_in(capsule: object) -> _TensorStart:
    name = _capsule_name(capsule)
    skipped = _VersionedStart.tensor.offset if name == b"dltensor_versioned" else 0
    return _TensorStart.from_address(_capsule_pointer(capsule, name) + skipped)


class _Bf16AsIntegers:
    def __init__(self, source: SupportsDLPack) -> None:
        self._source = source
        self.is_bf16 = False

    def __dlpack_device__(self) -> Any:
        return self._source.__dlpack_device__()

    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any:
        capsule = self._source.__dlpack__(*args, **kwargs)
        tensor = _tensor_in(capsule)
        if tensor.code == _BFLOAT:
            tensor.code, self.is_bf16 = _UINT, True
        return capsule


def from_dlpack(source: SupportsDLPack) -> NDArray[Any]:
    """A view of `source`, with its strides. One on another device is copied."""
    if getattr(source, "requires_grad", False):
        source = source.detach()  # type: ignore[attr-defined]
    relabelled = _Bf16AsIntegers(source)
    on_host = source.__dlpack_device__()[0] == _CPU
    array = np.from_dlpack(relabelled) if on_host else np.from_dlpack(relabelled, device="cpu")
    return array.view(ml_dtypes.bfloat16) if relabelled.is_bf16 else array


class Bf16Array(np.ndarray[Any, np.dtype[Any]]):
    """An array of `ml_dtypes.bfloat16` that `torch.from_dlpack` and its kin accept."""

    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any:
        if self.dtype != ml_dtypes.bfloat16:
            return super().__dlpack__(*args, **kwargs)
        capsule = np.asarray(self).view(np.uint16).__dlpack__(*args, **kwargs)
        _tensor_in(capsule).code = _BFLOAT
        return capsule
