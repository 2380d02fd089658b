"""Exact derivatives by two symbols, from a series in one.

Along the line (θ, y) = (θ⁰ + uε, y⁰ + ε), the coefficient of ε^k is a polynomial in u that holds every
derivative of degree k. So FLINT does the work on the second symbol.
"""

from collections.abc import Sequence
from functools import cache
from math import factorial
from typing import Any

from sympy import Dummy, Expr, Symbol

from symasym.algebra.domain import interpreter
from symasym.algebra.exact import ExactField
from symasym.algebra.fractions import TOO_LONG, Fraction
from symasym.algebra.taylor import SeriesDomain, derivative_table, regular

DIRECTION = Dummy("u")


class ExactDerivatives:
    """Call it with an expression and (i, j). The result may be `TOO_LONG`."""

    def __init__(self, symbols: Sequence[Symbol], at: Sequence[Fraction], field: ExactField) -> None:
        self.symbols, self.at, self.field = symbols, at, field
        over = SeriesDomain(field)
        line = over.variable(at[0], field.constant(DIRECTION)), over.variable(at[1])
        self._along_line = interpreter(dict(zip(symbols, line, strict=True)), over)
        self._one_by_one = cache(lambda expr: derivative_table(expr, symbols, at, field))
        self._diagonal = cache(self._derive_diagonal)

    def __call__(self, expr: Expr, i: int, j: int) -> Any:
        return self._diagonal(expr, i + j)[i]

    def _derive_diagonal(self, expr: Expr, degree: int) -> list[Any]:
        field, term = self.field, regular(self._along_line(expr)).coefficient(degree).reduced()
        if term is TOO_LONG:
            return [TOO_LONG] * (degree + 1)
        parts = field.coefficients(term.top, str(field.constant(DIRECTION).top))
        polynomials = [*(part.top for part in parts), *map(field.factor, term.bottom)]
        if len(parts) > degree + 1 or any(
            field.names_with(polynomial, DIRECTION) for polynomial in polynomials
        ):
            # The value depends on the direction, or seems to. One derivative at a time tells which.
            return [self._one_by_one(expr)(i, degree - i) for i in range(degree + 1)]
        parts += [field.zero] * (degree + 1 - len(parts))
        return [
            Fraction(field, part.top * (factorial(i) * factorial(degree - i)), term.bottom)
            for i, part in enumerate(parts)
        ]
