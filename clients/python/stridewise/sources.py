"""Programs and templates, given as text or as files."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

Source = str | os.PathLike[str]


def is_path(source: Source) -> bool:
    return not isinstance(source, str) or (source.endswith(".sw") and "\n" not in source)


def file_of(source: Source, folder: Path) -> Path:
    """Text is saved in `folder`."""
    if is_path(source):
        return Path(source)
    file = folder / "program.sw"
    file.write_text(str(source), encoding="utf-8")
    return file


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="stridewise-") as folder:
        yield Path(folder)
