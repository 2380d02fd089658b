"""One function in two forms, each for the arguments at which it is accurate."""

from collections.abc import Iterable
from typing import Any

import sympy
from sympy import Dummy, Expr

EPS = Dummy("eps")
"""The working precision, on which the choice of a form may depend."""


class Pieces(sympy.Piecewise):
    """Stays as it is written. SymPy's own simplifies its conditions at each substitution, slowly."""

    def __new__(cls, *pieces: Any, **options: Any) -> "Pieces":
        return super().__new__(cls, *pieces, evaluate=False)


def above(a: Expr, b: Expr | int) -> Expr:
    return sympy.Gt(a, b, evaluate=False)


def either(special: Expr, tests: Iterable[Expr], usual: Expr) -> Expr:
    """The special form where all the tests hold."""
    return Pieces((special, sympy.And(*tests)), (usual, True))
