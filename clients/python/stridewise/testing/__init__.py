"""Fuzzes a function of yours against a template, in one call from a test."""

from stridewise.testing.checking import Passed, check
from stridewise.testing.precision import Precision

__all__ = ["Passed", "Precision", "check"]
