"""Bridging the removable singularities of a log-density with their own series.

Near θ = 0, derivative k of log(πθ/sin πθ) loses a factor θ^(−k) of its accuracy to cancellation. So the
smallest part that is regular there is replaced, close to the point, by its Taylor polynomial.
"""

from collections.abc import Iterator

import sympy
from sympy import Expr, Rational, S, Symbol

from symasym.algebra.domain import NotSmooth
from symasym.algebra.exact import ExactField
from symasym.algebra.taylor import taylor
from symasym.codegen.pieces import EPS, above, either
from symasym.errors import ModelError
from symasym.models.limits import substitute


def bridged(expr: Expr, symbol: Symbol, order: int) -> Expr:
    """The same function, in a form whose derivatives by `symbol` are accurate through that order."""
    for point in sorted(set(_suspects(expr, symbol)), key=sympy.default_sort_key):
        found, is_singular = _Bridge(symbol, point, order).visit(expr)
        expr = found if found.has(EPS) or not is_singular else expr
    return expr


def _divisors(expr: Expr) -> Iterator[Expr]:
    if expr.is_Pow and expr.exp.is_Integer and expr.exp < 0:
        yield expr.base
    elif isinstance(expr, sympy.cot | sympy.coth | sympy.csc | sympy.csch | sympy.sinc):
        yield expr.args[0]


def vanishes(expr: Expr, symbol: Symbol, point: Expr) -> bool:
    try:
        return expr.has(symbol) and substitute(expr, {symbol: point}) == 0
    except ModelError:  # it is infinite there
        return False


def _suspects(expr: Expr, symbol: Symbol) -> Iterator[Expr]:
    """The points at which the expression divides by zero: 0, 1, or the zero of a linear divisor."""
    for part in sympy.preorder_traversal(expr):
        for divisor in _divisors(part):
            if (
                divisor.free_symbols == {symbol}
                and divisor.is_Add
                and (slope := divisor.diff(symbol)).is_number
            ):
                yield symbol - sympy.expand(divisor / slope)
            else:
                yield from (point for point in (S.Zero, S.One) if vanishes(divisor, symbol, point))


class _Bridge:
    def __init__(self, symbol: Symbol, point: Expr, order: int) -> None:
        self.symbol, self.point, self.order = symbol, point, order
        self.terms = 10 + 3 * order if order else 3

    def visit(self, expr: Expr) -> tuple[Expr, bool]:
        """The expression with its bridges, and whether a singularity at the point is left in it."""
        if (
            not expr.has(self.symbol)
            or not expr.args
            or not (expr.is_Function or expr.is_Add or expr.is_Mul or expr.is_Pow)
        ):
            return expr, False
        if isinstance(expr, sympy.Piecewise):
            return expr.func(*((self.visit(value)[0], test) for value, test in expr.args)), False
        args, singular = zip(*map(self.visit, expr.args), strict=True)
        if expr.is_Pow and singular[1]:
            exponent, is_left = self.visit(expr.exp * sympy.log(expr.base))
            return (expr, True) if is_left else (sympy.exp(exponent), False)
        rebuilt = expr if args == expr.args else expr.func(*args)
        if not any(singular) and not any(vanishes(d, self.symbol, self.point) for d in _divisors(expr)):
            return rebuilt, False
        if expr.is_Add or expr.is_Mul:
            chosen = singular if expr.is_Add else [arg.has(self.symbol) for arg in args]
            part = expr.func(*(arg for arg, is_in in zip(expr.args, chosen, strict=True) if is_in))
            others = [arg for arg, is_in in zip(args, chosen, strict=True) if not is_in]
            found = self._span(part)
            return (rebuilt, True) if found is None else (expr.func(found, *others), False)
        found = self._span(expr)
        return (rebuilt, True) if found is None else (found, False)

    def _span(self, expr: Expr) -> Expr | None:
        """`expr` with its series close to the point, or None if it has none."""
        field = ExactField()
        try:
            series = taylor(expr, self.symbol, field.constant(self.point), self.terms, field)
        except (NotSmooth, ZeroDivisionError):
            return None
        present = [k for k, coefficient in enumerate(series) if coefficient]
        offset = self.symbol - self.point
        polynomial = S.Zero
        for coefficient in reversed(series):
            polynomial = polynomial * offset + coefficient.expression()
        if len(present) < 2:
            return either(polynomial, [above(EPS**2, offset**2)], expr)
        # The ratio test gives the radius of convergence. The bridge spans the share of it at which the terms
        # left out are as small as the rounding of the plain formula.
        middle, last = present[(len(present) - 1) // 2], present[-1]
        ratio = (series[last] / series[middle]).expression()
        share = EPS ** Rational(last - middle, self.terms - self.order - 2 if self.order else 4)
        return either(polynomial, [above(share**2, ratio**2 * offset ** (2 * (last - middle)))], expr)
