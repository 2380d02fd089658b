"""The raw array: the derivatives of the log-density at the point, reduced by the score equation."""

from collections.abc import Callable
from functools import cache, cached_property
from math import factorial
from typing import Any

from sympy import Dummy, Expr, S, Symbol

from symasym.algebra.balls import settle, to_float
from symasym.algebra.definitions import Definitions
from symasym.algebra.domain import NotSmooth, interpret
from symasym.algebra.exact import ExactField, NamingField
from symasym.algebra.fractions import TOO_LONG, Fraction
from symasym.algebra.polynomials import Polynomial
from symasym.algebra.taylor import SeriesDomain, derivative_table, regular
from symasym.errors import ModelError
from symasym.models.printer import write_expression
from symasym.theory.point import Point

LONGEST_KEPT = 400
"""Closed forms are given up beyond this many terms."""
_LONGEST_WRITTEN = 40
_LONGEST_UNNAMED = 8


class GenericArray:
    """The array of the generic model, whose entries are the symbols a_i_j."""

    def __init__(self) -> None:
        self.definitions = Definitions(witness={Symbol("a_2_0"): -S.One})
        self.field = ExactField(self.definitions, LONGEST_KEPT)
        self.field.assume_positive(-self.entry(2, 0))

    def entry(self, i: int, j: int) -> Any:
        return self.field.constant(self.written(i, j))

    def written(self, i: int, j: int) -> Expr:
        return S.Zero if (i, j) == (1, 0) else Symbol(f"a_{i}_{j}")

    def reduce(self, value: Any) -> Any:
        return value


class RawArray:
    """The entries of a typed model, each derived when first read."""

    def __init__(self, point: Point) -> None:
        self.point, self.definitions = point, point.definitions
        self.field = ExactField(self.definitions, LONGEST_KEPT)
        self._symbols = point.equation.theta, point.equation.y
        self._at = self._coordinates(self.field)
        self._direction = self.field.generator(Dummy("u"))
        self.field.variables = {*self._symbols, self._direction.expression()}
        over = SeriesDomain(self.field)
        # Along the line (θ, y) = (θ⁰ + uε, y⁰ + ε), the coefficient of ε^k holds every entry of degree k.
        line = over.variable(self._at[0], self._direction), over.variable(self._at[1])
        self._along_line = self._smoothly(
            lambda: regular(
                interpret(point.equation.log_density, dict(zip(self._symbols, line, strict=True)), over)
            )
        )
        self._diagonal, self.entry, self.written = map(
            cache, (self._derive_diagonal, self._entry, self._written)
        )
        self._relation = self._score_relation() if point.solved else None
        self._check_conditions()

    def _coordinates(self, field: ExactField) -> list[Fraction]:
        values = dict(zip(self._symbols, (self.point.theta, self.point.y), strict=True))
        self.point.equation.tell_ranges(field, values)
        return [field.constant(value) for value in values.values()]

    def _where(self) -> str:
        values = (self.point.theta, self.point.y)
        shown = (self.definitions.value(value) if value.has(self.point.solved) else None for value in values)
        return ", ".join(
            f"{symbol} = {write_expression(value) if number is None else f'{number:.6g}'}"
            for symbol, value, number in zip(self._symbols, values, shown, strict=True)
        )

    def _smoothly(self, compute: Callable[[], Any]) -> Any:
        try:
            return compute()
        except NotSmooth as error:
            raise ModelError(f"the log-density is not smooth at {self._where()}: {error}") from None

    def _derive_diagonal(self, degree: int) -> list[Any]:
        term = self._smoothly(lambda: self._along_line.coefficient(degree)).reduced()
        if term is TOO_LONG:
            return [TOO_LONG] * (degree + 1)
        field, u = self.field, self._direction.expression()
        parts = field.coefficients(term.top, str(self._direction.top))
        polynomials = [*(part.top for part in parts), *map(field.factor, term.bottom)]
        if len(parts) > degree + 1 or any(field.names_with(polynomial, u) for polynomial in polynomials):
            # The value depends on the direction, or seems to. One derivative at a time tells which.
            return [self._smoothly(lambda: self._one_by_one(i, degree - i)) for i in range(degree + 1)]  # noqa: B023
        parts += [field.zero] * (degree + 1 - len(parts))
        return [
            Fraction(field, part.top * (factorial(i) * factorial(degree - i)), term.bottom)
            for i, part in enumerate(parts)
        ]

    @cached_property
    def _one_by_one(self) -> Callable[[int, int], Any]:
        return derivative_table(self.point.equation.log_density, self._symbols, self._at, self.field)

    @cached_property
    def _in_named_parts(self) -> Callable[[int, int], Any]:
        field = NamingField(self.definitions, _LONGEST_UNNAMED)
        return derivative_table(
            self.point.equation.log_density, self._symbols, self._coordinates(field), field
        )

    def _entry(self, i: int, j: int) -> Any:
        return self.field.zero if (i, j) == (1, 0) else self.reduce(self._diagonal(i + j)[i])

    def _written(self, i: int, j: int) -> Expr:
        """The entry as an expression: in closed form, or where that is long, in named parts."""
        value = self.entry(i, j)
        if value is not TOO_LONG and self.field.is_zero(value):
            return S.Zero
        if value is TOO_LONG or value.size() > _LONGEST_WRITTEN:
            value = self._smoothly(lambda: self._in_named_parts(i, j))
        return value.expression()

    def _score_relation(self) -> tuple[str, list[Fraction]] | None:
        """A generator, and the polynomial in it that the score equation makes zero.

        The lowest degree is best. Among equals the newest goes, which is the most deeply nested function.
        """
        field, score = self.field, self._diagonal(1)[1]
        if score is TOO_LONG or not score.reduced():
            return None
        factors = [key for key, power in score.factored()[1].items() if power > 0]
        vanishing = [key for key in factors if 0 in field.at_witness(field.factor(key), good_bits=None)]
        for key in vanishing:
            if len(vanishing) == 1 or field.at_witness(field.factor(key)).is_zero():
                equations = [
                    (name, field.coefficients(field.factor(key), name))
                    for name in field.names_in(field.factor(key))
                ]
                usable = [
                    (name, parts)
                    for name, parts in equations
                    if name not in field.radicals and not field.is_zero(parts[-1])
                ]
                return min(reversed(usable), key=lambda pair: len(pair[1]), default=None)
        return None

    def reduce(self, value: Any) -> Any:
        """The value with the score equation used. One of higher degree is used only where it shortens."""
        if self._relation is None or value is TOO_LONG:
            return value.reduced()
        name, equation = self._relation
        field = self.field
        monic = [-part / equation[-1] for part in equation[:-1]]

        def remainder(polynomial: Polynomial) -> Any:
            parts = field.coefficients(polynomial, name)
            while len(parts) > len(monic):
                leading = parts.pop()
                for k, part in enumerate(monic, len(parts) - len(monic)):
                    parts[k] = parts[k] + leading * part
            return sum((part * field.product({name: k}) for k, part in enumerate(parts)), field.zero)

        if len(monic) == 1:
            return value.map(remainder).reduced()
        shorter = (remainder(value.reduced().top) * Fraction(field, field.one.top, value.bottom)).reduced()
        return shorter if shorter is not TOO_LONG and shorter.size() < value.size() else value

    def _check_conditions(self) -> None:
        def at_witness(expr: Expr) -> Any:
            self.definitions.free_symbols(expr)
            return settle(lambda: self.definitions.at_witness(expr), 20)

        def shown(expr: Expr) -> str:
            number = self.definitions.value(expr)
            return write_expression(expr) if expr.is_Rational or number is None else f"{number:.6g}"

        theta, y = self._symbols
        if not at_witness(self.written(0, 0)).is_finite():
            raise ModelError(f"the log-density is not a real number at {self._where()}")
        for degree in (1, 2):  # a kink is the first thing to report
            self._diagonal(degree)
        score = self._diagonal(1)[1]
        if self.point.solved is None and score is not TOO_LONG and not self.field.is_zero(score):
            raise ModelError(
                f"{theta} is not the estimate at {self._where()}: "
                f"the score a10 = {shown(score.expression())} is not zero. "
                f"Give only one of {theta} and {y}, and the other is found"
            )
        if not to_float(at_witness(self.written(2, 0))) < 0:
            raise ModelError(
                f"the likelihood has no regular maximum at {self._where()}: "
                f"a20 = {shown(self.written(2, 0))} is not negative"
            )
        if at_witness(self.written(1, 1)).is_zero():
            raise ModelError(f"a11 = 0 at {self._where()}: the estimate does not move with {y} there")
        self.field.assume_positive(-self.entry(2, 0))
