"""A typed model away from its expansion point: derivatives as functions of θ at y⁰, or of y at θ⁰."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from sympy import Derivative, DiracDelta, Dummy, Expr, Rational, S, Symbol, sqrt

from symasym.algebra.fractions import TOO_LONG
from symasym.algebra.logarithms import name_logarithms
from symasym.algebra.taylor import derivative_table
from symasym.errors import ModelError
from symasym.models.limits import substitute
from symasym.models.model import Model
from symasym.theory.expansion import Expansion
from symasym.theory.tables import is_long

_SHORT, _LONGEST_TIDIED = 16, 600
"""In nodes."""
_LONGEST_NORMAL_FORM = 50
"""In terms."""


class Along:
    """One coordinate moves, and the other stays at the point."""

    def __init__(self, expansion: Expansion, model: Model, symbol: Symbol) -> None:
        self.expansion, self.model, self.field, self.symbol = expansion, model, expansion.field, symbol
        self.start = expansion.point[symbol.name]
        self._coordinates = expansion.theta, expansion.y
        self._at = {one: one if one == symbol else expansion.point[one.name] for one in self._coordinates}
        self._place_witness()

    def _place_witness(self) -> None:
        """Identities are tested at the witness, so it must lie where the log-density is real: near the point."""
        expansion, definitions = self.expansion, self.field.definitions
        parts = self.start, expansion.information, expansion.slope
        start, information, slope = (definitions.at_witness(part) for part in parts)
        unit = 1 / information.sqrt() if self.symbol == expansion.theta else information.sqrt() / slope
        definitions.witness.setdefault(self.symbol, Rational(float(start)) + Rational(float(unit / 73)))

    def derivatives(self, expr: Expr) -> Callable[[int, int], Expr]:
        """A function of (i, j) that gives i derivatives of `expr` by θ and j by y."""
        expr = name_logarithms(expr)
        at = [self.field.constant(self._at[one]) for one in self._coordinates]
        table = cache(lambda: derivative_table(expr, self._coordinates, at, self.field))

        @cache
        def derivative(i: int, j: int) -> Expr:
            normal = self._normal_form(lambda: table()(i, j))
            if normal is None:
                return self._as_typed(expr, i, j)
            if i + j <= 1 and is_long(normal, _SHORT):
                with suppress(ModelError):  # only the series engine passes a removable singularity
                    typed = self._as_typed(expr, i, j)
                    return normal if typed.has(Derivative) else min(normal, typed, key=_nodes)
            return normal

        return derivative

    def _as_typed(self, expr: Expr, i: int, j: int) -> Expr:
        """The derivative with the model's own brackets, such as (y − θ)², kept."""
        real = {symbol: Dummy(real=True) for symbol in expr.free_symbols | set(self._coordinates)}
        theta, y = (real[one] for one in self._coordinates)
        found = substitute(expr, real).diff((theta, i), (y, j)).replace(DiracDelta, lambda *_: S.Zero)
        return substitute(found, {dummy: self._at.get(symbol, symbol) for symbol, dummy in real.items()})

    def _normal_form(self, compute: Callable[[], Any]) -> Expr | None:
        """A value of the field, reduced by the score equation. None if it is long, or in pieces."""
        try:
            value = self.expansion.raw_array.reduce(compute())
        except ModelError:
            return None
        if value is TOO_LONG or value.size() > _LONGEST_NORMAL_FORM:
            return None
        return S.Zero if self.field.is_zero(value) else value.expression()

    def normal_form(self, expr: Expr) -> Expr | None:
        return (
            None if is_long(expr, _LONGEST_TIDIED) else self._normal_form(lambda: self.field.constant(expr))
        )

    def tidy(self, expr: Expr) -> Expr:
        """The shorter of an expression and its normal form."""
        normal = self.normal_form(expr)
        return expr if normal is None else min(normal, expr, key=_nodes)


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
        return self.tidy(min(found, key=_nodes))


def _nodes(expr: Expr) -> int:
    return 1 + sum(map(_nodes, expr.args))
