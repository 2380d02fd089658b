"""Derivatives with no short closed form, by the chain rule: as formulas in those of an expression's parts."""

from contextlib import suppress
from functools import cache
from math import factorial

from sympy import Add, Expr

from symasym.algebra.chain import Chain, Sum
from symasym.algebra.domain import NotSmooth, combine
from symasym.algebra.exact_derivatives import ExactDerivatives
from symasym.algebra.fractions import TOO_LONG, Fraction
from symasym.algebra.series import Series
from symasym.algebra.taylor import derivative_of, in_two_symbols, regular


class NamedDerivatives:
    """Call it with an expression and (i, j)."""

    def __init__(self, exact: ExactDerivatives) -> None:
        self.exact, self.chain = exact, Chain(exact.field)
        at = list(map(self.chain.lift, exact.at))
        self._variables, self._series = in_two_symbols(exact.symbols, at, self.chain)
        self._formula = cache(lambda expr: combine(expr, self._part, self._series))
        self._part = cache(self._shortest)

    def __call__(self, expr: Expr, i: int, j: int) -> Expr:
        with suppress(NotSmooth):  # the terms may have singularities that cancel
            return Add(*(self._written(term, i, j) for term in Add.make_args(expr)))
        return self._written(expr, i, j)

    def _written(self, expr: Expr, i: int, j: int) -> Expr:
        value = self.exact(expr, i, j)
        return value.expression() if is_short(value, i + j) else self._by_formula(expr, i, j).expression()

    def _by_formula(self, expr: Expr, i: int, j: int) -> Sum:
        return derivative_of(regular(self._formula(expr)), i, j)

    def _shortest(self, expr: Expr) -> Series:
        """The series of a part, in which each coefficient is a short closed form or else one name."""
        if expr in self._variables:
            return self._variables[expr]
        if self._variables.keys().isdisjoint(expr.free_symbols):
            return self._series.constant(expr)
        formula = self._formula(expr)

        def coefficient(i: int, j: int) -> Sum:
            with suppress(NotSmooth):
                if min(i, j) >= 0:
                    value, scale = self.exact(expr, i, j), factorial(i) * factorial(j)
                    found = (
                        self.chain.lift(value)
                        if is_short(value, i + j)
                        else self._by_formula(expr, i, j).named
                    )
                    return found / scale
            return formula.coefficient(i).coefficient(j)

        def row(i: int) -> Series:
            plain = formula.coefficient(i)
            return Series(self.chain, lambda j: coefficient(i, j), plain.low, plain.high)

        return Series(self._series.base, row, formula.low, formula.high)


def is_short(value: Fraction, degree: int) -> bool:
    return value is not TOO_LONG and value.size() <= 6 + degree + degree**2
