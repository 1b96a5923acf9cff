"""The target `jax`."""

from stridewise.targets.backend import Backend, Options
from stridewise.targets.jax.runtime import Jax


def start(options: Options) -> Backend:
    return Jax(options)
