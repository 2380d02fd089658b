"""The tables of the steps as expressions: a closed form where it is short, a chain of names where not."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from sympy import Expr, Pow, Rational, S, sqrt

from symasym.algebra.balls import settle
from symasym.algebra.definitions import is_long
from symasym.algebra.exact import ExactField
from symasym.algebra.fractions import TOO_LONG
from symasym.theory.raw_array import LONGEST_KEPT, GenericArray, RawArray
from symasym.theory.records import Form
from symasym.theory.steps import STANDARD, Steps

Place = tuple[int, ...]

_LETTERS = {
    "start": "s",
    "t": "t",
    "x": "x",
    "reparametrised": "b",
    "transformed": "c",
    "jacobian": "J",
    "log_slope_of_x": "L",
}
_LONGEST_ENTRY, _LONGEST_INVARIANT = 8, 36
"""In terms."""
_NODES_BY_DEGREE_SQUARED = 12
"""An invariant with few terms can still be long, through its function values."""


class Tables:
    """Standardised entries for n = 1. The closed forms come from the array as it is, which has no radical."""

    def __init__(self, raw: RawArray | GenericArray, degree: int, form: Form) -> None:
        self.raw, self.degree, self.form = raw, degree, form
        self.field, self.definitions = raw.field, raw.definitions
        self.is_generic = isinstance(raw, GenericArray)
        self._closed = Steps(raw.entry, degree, form)
        self._per_slope = cache(lambda j: self._closed.per_slope**j)
        self._per_unit = cache(self._unit_power)
        self._closed_entry, self.raw_entry = cache(self._closed_entry), cache(self._raw_entry)  # type: ignore[method-assign]

    def _standardise(self, value: Any, i: int, j: int) -> Any:
        return value * self._per_slope(j) * self._per_unit(j - i) if value else value

    def _unit_power(self, k: int) -> Any:
        """ĵ^(k/2), with at most one square root."""
        information = -self.raw.entry(2, 0)
        if k == 1:
            return self.field.apply(Pow, [information, self.field.constant(S.Half)])
        return self._per_unit(1) * self._per_unit(k - 1) if k % 2 else information ** (k // 2)

    def _raw_entry(self, i: int, j: int) -> Expr:
        written = self.raw.written(i, j)
        return self.definitions.name(f"a_{i}_{j}", written) if is_long(written, 40) else written

    @cached_property
    def information(self) -> Expr:
        return -self.raw_entry(2, 0)

    def _if_short(self, value: Any, longest: int) -> Expr | None:
        value = self.raw.reduce(value)
        if value is TOO_LONG or value.size() > (LONGEST_KEPT if self.is_generic else longest):
            return None
        return S.Zero if self.field.is_zero(value) else value.expression()

    def _closed_entry(self, table: str, place: Place) -> Expr | None:
        value = getattr(self._closed, table)(*place)
        if table in ("t", "x"):
            value, place = value * self.raw.entry(1, 1), (*place, 1) if table == "t" else (1, *place)
        return self._if_short(self._standardise(value, *(0, *place)[-2:]), _LONGEST_ENTRY)

    @cached_property
    def _chain(self) -> Steps:
        """The same steps on names. Each is defined by its closed form, or by its formula in earlier names."""
        names = ExactField(self.definitions)

        def keep(table: str, place: Place, compute: Callable[[], Any]) -> Any:
            meaning = self._closed_entry(table, place)
            if meaning is None:
                value = compute()
                meaning = value if isinstance(value, Expr) else names.sum_of_terms(value.top)
            label = "_".join([_LETTERS[table], *map(str, place)])
            return names.constant(meaning if meaning.is_Atom else self.definitions.name(label, meaning))

        def standardised(i: int, j: int) -> Expr:
            if (i, j) in STANDARD:
                return S(STANDARD[i, j])
            return self.raw_entry(i, j) * self._unit ** (j - i) / self._slope**j

        start = cache(lambda i, j: keep("start", (i, j), lambda: standardised(i, j)))
        return Steps(start, self.degree, self.form, keep)

    @cached_property
    def _unit(self) -> Expr:
        information = self.information
        return sqrt(self.definitions.name("j_hat", information) if is_long(information, 5) else information)

    @cached_property
    def _slope(self) -> Expr:
        slope = self.raw_entry(1, 1)
        return self.definitions.name("a_1_1", slope) if is_long(slope, 5) else slope

    def entry(self, table: str, *place: int) -> Expr:
        """An entry of one of the tables of `Steps`."""
        closed = self._closed_entry(table, place)
        return getattr(self._chain, table)(*place).expression() if closed is None else closed

    def invariant(self, i: int, j: int, n: Expr) -> Expr:
        """The invariant at (i, j), of a log-density that already holds its n."""
        power = n ** Rational(i + j - 2, 2)
        value = self._standardise(self._closed.invariant(i, j), i, j) * self.field.constant(power)
        raw = self.raw.entry(i, j)  # a chain of names would hold this entry, and more
        closed = self._if_short(
            value, max(_LONGEST_INVARIANT, 0 if raw is TOO_LONG else min(raw.size() + 8, 80))
        )
        if closed is not None and (
            self.is_generic or not is_long(closed, _NODES_BY_DEGREE_SQUARED * (i + j) ** 2)
        ):
            return closed
        chained = self._chain.invariant(i, j)
        expr = chained.field.sum_of_terms(chained.top)
        if len(chained.top) == 1:  # its formula says more than its name
            expr = expr.xreplace(self.definitions.meanings)
        vanishes = settle(lambda: self.definitions.at_witness(expr), 1).is_zero()
        return S.Zero if vanishes and self.field.has_typical_witness(()) else expr * power
