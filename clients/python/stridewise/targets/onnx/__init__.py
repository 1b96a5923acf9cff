"""The target `onnxruntime`."""

from stridewise.targets.backend import Backend, Options
from stridewise.targets.onnx.runtime import OnnxRuntime


def start(options: Options) -> Backend:
    return OnnxRuntime(options)
