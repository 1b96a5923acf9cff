"""The target `jax`."""

from stridewise.targets.backend import Backend, Options
from stridewise.targets.jax.runtime import Jax
from stridewise.targets.sheltered import Sheltered


def start(options: Options) -> Backend:
    return Sheltered(lambda: Jax(options))
