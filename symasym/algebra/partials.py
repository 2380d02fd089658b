"""Derivatives that have no closed form, such as that of a Bessel function by its order.

d_besselk(i, j, v, z) is besselk(v, z) differentiated i times by v and j times by z. Each function has such
a companion, whose values come from differences at high precision.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import mpmath
import sympy
from sympy import Expr, Function, FunctionClass

PREFIX = "d_"


class Partial(Function):
    """A derivative of `of`. The first half of the arguments are the orders."""

    of: Any

    def fdiff(self, argindex: int = 1) -> Expr:
        place = argindex - 1 - len(self.args) // 2
        return self.func(*(arg + 1 if k == place else arg for k, arg in enumerate(self.args)))

    def _eval_evalf(self, prec: int) -> Expr | None:
        from symasym.algebra.balls import evaluate

        return evaluate(self, mpmath.libmp.prec_to_dps(prec) + 2)


@cache
def partials_of(function: Any) -> type[Partial]:
    return FunctionClass(PREFIX + function.__name__, (Partial,), {"of": function, "__module__": __name__})


def unevaluated(function: Any, args: Sequence[Expr]) -> Expr:
    """A call that stays as it is written. Some of SymPy's own constructors have no `evaluate` option."""
    return Function.__new__(function, *args, evaluate=False)


def partial_derivative(call: Expr, place: int) -> Expr:
    """The derivative of a function by the argument in that place."""
    return partials_of(call.func)(*(int(k == place) for k in range(len(call.args))), *call.args)


class WithSlope(Function):
    """A function with a closed-form derivative by its last argument. Those by the others have none."""

    def slope(self) -> Expr:
        """The derivative by the last argument."""
        raise NotImplementedError

    def fdiff(self, argindex: int = 1) -> Expr:
        return self.slope() if argindex == len(self.args) else partial_derivative(self, argindex - 1)


def __getattr__(name: str) -> type[Partial]:
    """Lets pickle find the classes that `partials_of` makes."""
    from symasym.algebra import special

    base = name.removeprefix(PREFIX)
    if base == name or not (function := getattr(special, base, None) or getattr(sympy, base, None)):
        raise AttributeError(name)
    return partials_of(function)
