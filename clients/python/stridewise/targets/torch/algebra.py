"""Spares SymPy work whose result is known."""

from __future__ import annotations

from typing import Any

import sympy


def is_affine(expression: Any) -> bool:
    """Whether it is a sum of integers and of integer multiples of symbols, as most indices are."""
    if not isinstance(expression, sympy.Expr):
        return False
    terms = (term.as_coeff_Mul() for term in sympy.Add.make_args(expression))
    return all(factor.is_Integer and (rest.is_Symbol or rest == 1) for factor, rest in terms)


def skip_idle_simplifying() -> None:
    """`simplify` tries a dozen methods on an affine expression, and gives it back as it was."""
    simplify = sympy.simplify

    def unless_affine(expression: Any, *arguments: Any, **options: Any) -> Any:
        if not arguments and not options and is_affine(expression):
            return expression
        return simplify(expression, *arguments, **options)

    sympy.simplify = unless_affine
