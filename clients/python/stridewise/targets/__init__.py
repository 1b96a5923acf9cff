"""The target's side of the `exec:` protocol, and the built-in targets for frameworks.

To test your own Python code, subclass `Backend`, pass it to `serve`, and give the script to
`stridewise fuzz --target exec:...`. Only the subpackages need more than the standard library.
"""

from stridewise.targets.backend import Backend, Options, Runner
from stridewise.targets.errors import UnsupportedError
from stridewise.targets.messages import Answer, Element, Finding, Output
from stridewise.targets.program import DType, Node, Program, Run, Tensor, Word
from stridewise.targets.worker import serve

__all__ = [
    "Answer",
    "Backend",
    "DType",
    "Element",
    "Finding",
    "Node",
    "Options",
    "Output",
    "Program",
    "Run",
    "Runner",
    "Tensor",
    "UnsupportedError",
    "Word",
    "serve",
]
