"""Builds the C++ kernels of many compiled programs in one run of the compiler.

Inductor starts the compiler for each kernel, and most of that time goes to its headers. Here each
program is still compiled alone, so that none changes another's code, but its kernels wait until
they are built together, with Inductor's own compiler and flags and a precompiled header.
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import re
import shlex
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch._inductor import cpp_builder
from torch._inductor.async_compile import AsyncCompile
from torch._inductor.codecache import CppPythonBindingsCodeCache
from torch._inductor.cpu_vec_isa import pick_vec_isa

from stridewise.targets.torch import folders

# Where the releases keep the header that every kernel includes.
_PREFIXES = ("include/torch/csrc/inductor/cpp_prefix.h", "_inductor/codegen/cpp_prefix.h")
_INCLUDE = re.compile(r"^\s*#include.*$", re.MULTILINE)
_SCALARS: dict[str, Any] = {"int64_t": ctypes.c_int64, "float": ctypes.c_float}
_KEPT_HEADERS = 3  # Each takes some hundred megabytes.
_KEPT_KERNELS = 2000

_ENTRY = """
#define kernel body_{name}
#line 1 "{name}"
{source}
#undef kernel
extern "C" const char* {name}({parameters}) {{
  try {{ body_{name}({arguments}); }} catch (...) {{ return stridewise_caught(); }}
  return nullptr;
}}
"""

_HEADER = """\
#include "{prefix}"
#include <cstring>
__attribute__((noinline)) inline const char* stridewise_caught() {{
  try {{ throw; }} catch (const std::exception& error) {{ return strdup(error.what()); }}
  catch (...) {{ return "unhandled error"; }}
}}
"""


class CppCompileError(Exception):
    """The compiler refused a kernel. The message starts with its first complaint."""


class Kernel:
    """Stands in for a kernel's Python binding."""

    def __init__(self, builder: KernelBuilder, types: Sequence[str], source: str) -> None:
        self._builder = builder
        self._types = [_ctype(text) for text in types]
        self._function: Callable[..., bytes | None] | None = None
        self.name = f"kernel_{hashlib.sha256(source.encode()).hexdigest()[:24]}"
        self.error: str | None = None
        self.text = _ENTRY.format(
            name=self.name,
            source=source,
            parameters=", ".join(f"{text} a{i}" for i, text in enumerate(types)),
            arguments=", ".join(f"a{i}" for i in range(len(types))),
        )

    def __call__(self, *arguments: Any) -> None:
        if self._function is None:
            self._builder.build()
            if self.error is not None:
                raise CppCompileError(self.error)
            function = ctypes.CDLL(str(self._builder.library_of(self)))[self.name]
            function.argtypes, function.restype = self._types, ctypes.c_char_p
            self._function = function
        values = [
            argument.data_ptr() if kind is ctypes.c_void_p else argument
            for kind, argument in zip(self._types, arguments, strict=True)
        ]
        if complaint := self._function(*values):
            raise RuntimeError(complaint.decode(errors="replace"))


class KernelBuilder:
    """Takes over Inductor's building of C++ kernels in this process."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir()
        self._waiting: dict[str, Kernel] = {}
        self._command, self._libraries = _inductor_command()
        self._header = _precompile(self._command)
        original = AsyncCompile.cpp_pybinding

        def defer(compiler: AsyncCompile, types: list[str], source: str) -> Any:
            body, includes = _INCLUDE.subn("", source)
            if includes != 1 or not all(map(_ctype, types)):
                return original(compiler, types, source)
            kernel = Kernel(self, types, body)
            return self._waiting.setdefault(kernel.name, kernel)

        AsyncCompile.cpp_pybinding = defer

    def library_of(self, kernel: Kernel) -> Path:
        return self._folder / f"{kernel.name}.so"

    def build(self) -> None:
        """Leaves each kernel that was waiting with a library or an error."""
        kernels = [k for k in self._waiting.values() if not self.library_of(k).exists()]
        self._waiting.clear()
        self._build(kernels)

    def forget(self) -> None:
        """Drops the kernels that are waiting, and the oldest libraries."""
        self._waiting.clear()
        for path in sorted(self._folder.iterdir(), key=os.path.getmtime)[:-_KEPT_KERNELS]:
            path.unlink()

    def _build(self, kernels: list[Kernel]) -> None:
        while kernels and (complaints := self._compile(kernels)) is not None:
            blamed = _blame(complaints) if len(kernels) > 1 else {kernels[0].name: complaints}
            if not any(kernel.name in blamed for kernel in kernels):
                self._build(kernels[: len(kernels) // 2])
                kernels = kernels[len(kernels) // 2 :]
            for kernel in kernels:
                if kernel.name in blamed:
                    kernel.error = _explain(blamed[kernel.name])
            kernels = [kernel for kernel in kernels if kernel.error is None]

    def _compile(self, kernels: Sequence[Kernel]) -> str | None:
        """Gives the compiler's complaints if it fails."""
        library = self._folder / f"building-{os.getpid()}.so"
        files = ["-include", str(self._header), "-x", "c++", "-", "-o", str(library)]
        result = _run([*self._command, *files, *self._libraries], "".join(k.text for k in kernels))
        if result.returncode != 0:
            return result.stdout
        for kernel in kernels:
            os.link(library, self.library_of(kernel))
        library.unlink()
        return None


def _ctype(text: str) -> Any:
    return ctypes.c_void_p if text.endswith("*") else _SCALARS.get(text.removeprefix("const "))


def _run(command: Sequence[str], text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        input=text,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        env=os.environ | {"LC_ALL": "C"},
    )


def _inductor_command() -> tuple[list[str], list[str]]:
    """How Inductor would build a kernel: the compiler with its flags, and the linker's flags."""
    flags = {**CppPythonBindingsCodeCache.cpp_compile_command_flags, "vec_isa": pick_vec_isa()}
    if hasattr(cpp_builder, "CppTorchDeviceOptions"):
        options = cpp_builder.CppTorchDeviceOptions(**flags, device_type="cpu")
    else:
        options = cpp_builder.CppTorchCudaOptions(**flags, cuda=False)
    builder = cpp_builder.CppBuilder("kernel", ["kernel.cpp"], options)
    files = ("kernel.cpp", "-o", builder.get_target_file_path())
    words = [word for word in shlex.split(builder.get_command_line()) if word not in files]
    linking = [word for word in words if word.startswith(("-l", "-L", "-Wl,"))]
    # Warnings and line tables change no code, and take time.
    return [*(word for word in words if word not in linking), "-w", "-g0", "-pipe"], linking


def _precompile(command: Sequence[str]) -> Path:
    """Gives a header to `-include`. Its compiled form is kept for later processes."""
    prefixes = (Path(torch.__file__).parent / name for name in _PREFIXES)
    prefix = next(path for path in prefixes if path.exists())
    text = _HEADER.format(prefix=prefix)
    # What -march=native stands for is among the macros.
    macros = _run([*command, "-x", "c++", "-dM", "-E", "-"]).stdout
    identity = (text, command, macros, torch.__version__, prefix.stat().st_mtime_ns)
    parent = folders.cache_folder("headers")
    folder = parent / hashlib.sha256(repr(identity).encode()).hexdigest()[:24]
    header, compiled = folder / "prefix.h", folder / "prefix.h.gch"
    with folders.locked(parent):
        folder.mkdir(exist_ok=True)
        folder.touch()
        folders.hold(folder)
        folders.sweep(parent, keep=_KEPT_HEADERS)
        if not compiled.exists():
            header.write_text(text)
            partial = folder / "partial"
            result = _run([*command, "-c", "-x", "c++-header", str(header), "-o", str(partial)])
            if result.returncode != 0:
                raise CppCompileError(_explain(result.stdout))
            partial.rename(compiled)
    return header


def _blame(complaints: str) -> dict[str, str]:
    """For each kernel that an error names, itself or as what needed a template, that error."""
    blamed: dict[str, str] = {}
    named, context = None, []
    for line in complaints.splitlines():
        context.append(line)
        if place := re.match(r"(kernel_[0-9a-f]+):\d+:\d+: (?!note)", line):
            named = place[1]
        if " error: " in line:
            if named is not None:
                blamed.setdefault(named, "\n".join(context[-6:]))
            named, context = None, []
    return blamed


def _explain(complaints: str) -> str:
    first = re.search(r"(?:internal compiler |fatal )?error: (.*)", complaints)
    return f"{first[1] if first else 'the compiler failed'}\n{complaints[:2000]}"
