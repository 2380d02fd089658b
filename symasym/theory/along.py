"""A typed model away from its expansion point: derivatives as functions of θ at y⁰, or of y at θ⁰."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from sympy import Expr, Piecewise, Rational, S, Symbol, sqrt

from symasym.algebra.definitions import is_long, node_count
from symasym.algebra.domain import Domain
from symasym.algebra.fractions import TOO_LONG
from symasym.algebra.logarithms import name_logarithms
from symasym.algebra.taylor import derivative_table
from symasym.errors import ModelError
from symasym.models.limits import build, substitute
from symasym.models.model import Model
from symasym.theory.expansion import Expansion

_SHORT, _LONGEST_TIDIED = 16, 600
"""In nodes."""
_LONGEST_NORMAL_FORM = 50
"""In terms."""


class _AsTyped:
    """The domain of plain expressions. It keeps the model's pieces, and its brackets such as (y − θ)²."""

    def constant(self, expr: Expr) -> Expr:
        return expr

    def apply(self, function: Any, args: Sequence[Expr]) -> Expr:
        return build(function, args)

    def is_zero(self, value: Expr) -> bool:
        return value == 0

    def choose(self, test: Expr, if_positive: Expr, otherwise: Expr) -> Expr:
        return Piecewise((if_positive, test > 0), (otherwise, True))


_AS_TYPED = _AsTyped()


class Along:
    """One coordinate moves, and the other stays at the point."""

    def __init__(self, expansion: Expansion, model: Model, symbol: Symbol) -> None:
        self.expansion, self.model, self.field, self.symbol = expansion, model, expansion.field, symbol
        self.start = expansion.point[symbol.name]
        self._coordinates = expansion.theta, expansion.y
        self._at = [one if one == symbol else expansion.point[one.name] for one in self._coordinates]
        self._place_witness()

    def _place_witness(self) -> None:
        """Identities are tested at the witness, which must be near the point for the density to be real."""
        expansion, definitions = self.expansion, self.field.definitions
        parts = self.start, expansion.information, expansion.slope
        start, information, slope = (definitions.at_witness(part) for part in parts)
        unit = 1 / information.sqrt() if self.symbol == expansion.theta else information.sqrt() / slope
        definitions.witness.setdefault(self.symbol, Rational(float(start)) + Rational(float(unit / 73)))

    def derivatives(self, expr: Expr) -> Callable[[int, int], Expr]:
        """A function of (i, j) that gives i derivatives of `expr` by θ and j by y."""
        expr = name_logarithms(expr)

        @cache
        def table(domain: Domain) -> Callable[[int, int], Any]:
            return derivative_table(expr, self._coordinates, list(map(domain.constant, self._at)), domain)

        @cache
        def derivative(i: int, j: int) -> Expr:
            normal = self.written(lambda: table(self.field)(i, j))
            if normal is None:
                return table(_AS_TYPED)(i, j)
            if i + j <= 1 and is_long(normal, _SHORT):
                with suppress(ModelError):
                    return min(normal, table(_AS_TYPED)(i, j), key=node_count)
            return normal

        return derivative

    def written(self, compute: Callable[[], Any]) -> Expr | None:
        """A value of the field, reduced by the score equation. None if it is long, or in pieces."""
        try:
            value = self.expansion.raw_array.reduce(compute())
        except ModelError:
            return None
        if self.field.is_zero(value):
            return S.Zero
        return None if value is TOO_LONG or value.size() > _LONGEST_NORMAL_FORM else value.expression()

    def normal_form(self, expr: Expr) -> Expr | None:
        return None if is_long(expr, _LONGEST_TIDIED) else self.written(lambda: self.field.constant(expr))

    def tidy(self, expr: Expr) -> Expr:
        """The shorter of an expression and its normal form."""
        normal = self.normal_form(expr)
        return expr if normal is None else min(normal, expr, key=node_count)


class Likelihood(Along):
    """Columns 0 and 1 as functions of θ. They leave out the factor `size`."""

    def __init__(self, expansion: Expansion, model: Model) -> None:
        super().__init__(expansion, model, expansion.theta)
        self.size = S.One if expansion.names_n else expansion.n
        """The n that the log-density stands without."""
        self.derivative = self.derivatives(model.fixed_log_density)
        self.phi_change = self.change(0, 1)
        self.phi_unit = expansion.slope / sqrt(expansion.information)
        """The change of φ over one standard error."""

    def change(self, i: int, j: int) -> Expr:
        """A derivative at θ, less its value at θ̂."""
        moving = self.derivative(i, j)
        found = [moving - self.expansion.raw_array.written(i, j)]
        if is_long(found[0], _SHORT):
            # Written alike at both ends, the terms that are free of θ cancel.
            with suppress(ModelError):
                part = moving.as_independent(self.symbol, as_Add=True)[1]
                found.append(part - substitute(part, {self.symbol: self.start}))
        return self.tidy(min(found, key=node_count))
