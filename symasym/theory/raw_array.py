"""The raw array: the derivatives of the log-density at the point, reduced by the score equation."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from sympy import Expr, S, Symbol, sign

from symasym.algebra.balls import settle, to_float
from symasym.algebra.definitions import Definitions
from symasym.algebra.domain import NotSmooth
from symasym.algebra.exact import ExactField
from symasym.algebra.exact_derivatives import DIRECTION, ExactDerivatives
from symasym.algebra.fractions import TOO_LONG
from symasym.algebra.named_derivatives import NamedDerivatives, is_short
from symasym.errors import ModelError
from symasym.models.printer import write_expression
from symasym.theory.point import Point
from symasym.theory.score_relation import score_relation

LONGEST_KEPT = 400
"""Closed forms are given up beyond this many terms."""


class GenericArray:
    """The array of the generic model, whose entries are the symbols a_i_j."""

    def __init__(self) -> None:
        self.definitions = Definitions(witness={Symbol("a_2_0"): -S.One})
        self.field = ExactField(self.definitions, LONGEST_KEPT)
        self.field.assume_positive(-self.entry(2, 0))
        self.conditions: tuple[Expr, ...] = ()

    def entry(self, i: int, j: int) -> Any:
        return self.field.constant(self.written(i, j))

    def written(self, i: int, j: int) -> Expr:
        return S.Zero if (i, j) == (1, 0) else Symbol(f"a_{i}_{j}")

    def reduce(self, value: Any) -> Any:
        return value


class _OneSided(Exception):
    """The closed form of the estimate holds only where the arguments are positive."""


def raw_array(point: Point) -> "RawArray":
    try:
        return RawArray(point)
    except _OneSided as sides:
        return RawArray(point, sides.args)


class RawArray:
    """The entries of a typed model, each derived when first read."""

    def __init__(self, point: Point, assumed: tuple[Expr, ...] = ()) -> None:
        """`assumed` holds expressions that are taken to be positive."""
        self.point, self.definitions = point, point.definitions
        self.field = ExactField(self.definitions, LONGEST_KEPT)
        self._symbols = tuple(point.coordinates)
        point.equation.tell_ranges(self.field, point.coordinates)
        for expr in assumed:
            self.field.assume_positive(self.field.constant(expr))
        at = [self.field.constant(value) for value in point.coordinates.values()]
        self._exact = ExactDerivatives(self._symbols, at, self.field)
        self._named = NamedDerivatives(self._exact)
        self.entry, self.written = cache(self._entry), cache(self._written)
        self._relation = point.solved and score_relation(self._derivative(1, 0), point.solved)
        # Where even the information is long, every function value gets a name.
        is_plain = all(is_short(self.entry(i, j), 1) for i, j in ((2, 0), (1, 1)))
        self.field.name_function_values(6 if is_plain else 1, {*self._symbols, DIRECTION})
        self._check_conditions()
        # A root is a maximum by its definition. A closed form is one only where the information is positive.
        information = -self.entry(2, 0)
        is_open = (
            point.solved is None and information is not TOO_LONG and self.field.sign(information) is None
        )
        self.conditions: tuple[Expr, ...] = (*assumed, information.expression()) if is_open else assumed
        self.field.assume_positive(information)

    def _where(self) -> str:
        values = (self.point.theta, self.point.y)
        shown = (self.definitions.value(value) if value.has(self.point.solved) else None for value in values)
        return ", ".join(
            f"{symbol} = {write_expression(value) if number is None else f'{number:.6g}'}"
            for symbol, value, number in zip(self._symbols, values, shown, strict=True)
        )

    @contextmanager
    def _expecting_smoothness(self) -> Iterator[None]:
        try:
            yield
        except NotSmooth as error:
            raise ModelError(f"the log-density is not smooth at {self._where()}: {error}") from None

    def _derivative(self, i: int, j: int) -> Any:
        with self._expecting_smoothness():
            return self._exact(self.point.equation.log_density, i, j)

    def _entry(self, i: int, j: int) -> Any:
        return self.field.zero if (i, j) == (1, 0) else self.reduce(self._derivative(i, j))

    def _written(self, i: int, j: int) -> Expr:
        """The entry as an expression: one closed form if that is short, and otherwise term by term."""
        value = self.entry(i, j)
        if self.field.is_zero(value):
            return S.Zero
        if is_short(value, i + j):
            return value.expression()
        with self._expecting_smoothness():
            return self._named(self.point.equation.log_density, i, j)

    def reduce(self, value: Any) -> Any:
        """The value with the score equation used."""
        return self._relation.reduce(value) if self._relation else value.reduced()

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
        self._derivative(2, 0)  # a kink is the first thing to report
        score = self._derivative(1, 0)
        if self.point.solved is None and score is not TOO_LONG and not self.field.is_zero(score):
            signs = sorted(score.expression().atoms(sign), key=str)
            if signs and self.field.at_witness(score.top).is_zero():
                raise _OneSided(*(one.args[0] * (1 if at_witness(one) > 0 else -1) for one in signs))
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
