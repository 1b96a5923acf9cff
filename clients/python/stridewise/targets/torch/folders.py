"""What the targets keep on disk, which stays bounded however they end."""

from __future__ import annotations

import atexit
import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path


def cache_folder(name: str) -> Path:
    """A lasting folder in the user's cache, or else one that is removed at exit."""
    try:
        root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        folder = root / "stridewise" / "inductor" / name
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    except (OSError, RuntimeError):
        pass
    folder = Path(tempfile.mkdtemp(prefix="stridewise-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def hold(folder: Path) -> None:
    """Keeps `sweep` away from the folder for as long as this process or a fork of it lives."""
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)


def sweep(parent: Path, keep: int) -> None:
    """Removes the folders in `parent` that nobody holds, but for the newest `keep`."""
    for folder in sorted(parent.iterdir(), key=os.path.getmtime, reverse=True)[keep:]:
        descriptor = os.open(folder, os.O_RDONLY)
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder, ignore_errors=True)
        os.close(descriptor)


def scratch_folder() -> Path:
    """A folder for this process. If that is killed, the next one to start removes it."""
    parent = cache_folder("scratch")

    def remove() -> None:
        with locked(parent):
            shutil.rmtree(folder, ignore_errors=True)

    with locked(parent):
        sweep(parent, keep=0)
        folder = Path(tempfile.mkdtemp(dir=parent))
        hold(folder)
    atexit.register(remove)
    return folder
