"""Serves a built-in target: `python -m stridewise.targets NAME`."""

import argparse
import importlib
import importlib.util
import shlex
import sys
from typing import NamedTuple

from stridewise.targets.backend import Backend, Options
from stridewise.targets.worker import StartError, serve


class _Target(NamedTuple):
    module: str  # Has `start(options: Options) -> Backend`.
    needs: tuple[str, ...]  # Each is the name of both a module and what pip installs.
    flags: tuple[str, ...]


_TARGETS = {
    "torch-eager": _Target("torch.eager", ("torch",), ("device",)),
    "torch-inductor": _Target("torch.compiled", ("torch",), ("device", "backend", "shapes")),
    "onnxruntime": _Target("onnx", ("onnxruntime", "onnx", "ml_dtypes"), ("provider", "shapes")),
    "jax": _Target("jax", ("jax",), ("device",)),
}


def _start(flags: argparse.Namespace) -> Backend:
    target = _TARGETS[flags.name]
    for flag in ("device", "backend", "provider", "shapes"):
        if getattr(flags, flag) not in (None, "static") and flag not in target.flags:
            raise StartError(f"--{flag} does not apply to {flags.name}")
    if missing := [name for name in target.needs if importlib.util.find_spec(name) is None]:
        command = shlex.join([sys.executable, "-m", "pip", "install", *missing])
        raise StartError(f"{flags.name} needs {' and '.join(missing)}; run: {command}")
    module = importlib.import_module(f"stridewise.targets.{target.module}")
    backend: Backend = module.start(
        Options(flags.device, flags.backend, flags.provider, dynamic=flags.shapes == "dynamic")
    )
    return backend


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m stridewise.targets", description=__doc__)
    parser.add_argument("name", choices=_TARGETS)
    parser.add_argument("--device", help="the framework's name for a device, such as cuda")
    parser.add_argument("--backend", help="a backend of torch.compile")
    parser.add_argument("--provider", help="an execution provider of ONNX Runtime")
    parser.add_argument("--shapes", choices=("static", "dynamic"))
    flags = parser.parse_args()
    return serve(lambda: _start(flags))


if __name__ == "__main__":
    sys.exit(main())
