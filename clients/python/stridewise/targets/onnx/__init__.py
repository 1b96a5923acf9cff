"""The target `onnxruntime`."""

from stridewise.targets.backend import Backend, Options
from stridewise.targets.onnx.runtime import OnnxRuntime
from stridewise.targets.sheltered import Sheltered


def start(options: Options) -> Backend:
    return Sheltered(lambda: OnnxRuntime(options))
