"""Members of an exact field as SymPy expressions, written about as a person would write them."""

from collections import Counter
from itertools import combinations
from typing import TYPE_CHECKING, Any

import sympy
from sympy import Expr, Mul

from symasym.algebra.fractions import Factors, Fraction
from symasym.algebra.nesting import MOST_GENERATORS, nested
from symasym.algebra.polynomials import Polynomial, to_rational

if TYPE_CHECKING:
    from symasym.algebra.exact import ExactField

_LOWEST_NAMED_POWER = 2
"""A product of two generators gets a name where a sum holds this power of it."""


class Writer:
    def __init__(self, field: "ExactField") -> None:
        self.field = field
        self._sides: dict[str, int] = {}
        self._products: set[tuple[str, str]] = set()
        self.sums: dict[tuple[str, int], Expr] = {}
        """Each irreducible polynomial with a sign, as it was written."""

    def expression(self, value: Fraction) -> Expr:
        if (number := value.rational()) is not None:
            return to_rational(number)
        content, factors = self._under_radicals(*value.shortly_factored())
        content, sides = self._with_sides(content, factors)
        content, parts = _with_absolute_values(content, self._parts(factors, sides))
        return Mul(to_rational(content), *(part**exponent for part, exponent in parts.items()))

    def _with_sides(self, content: Any, factors: Factors) -> tuple[Any, dict[str, int]]:
        """The sign with which to write each factor. A difference takes in a minus sign that is left over."""
        sides = {key: self._side(key, in_numerator=exponent == 1) for key, exponent in factors.items()}
        content *= (-1) ** sum(abs(factors[key]) for key, side in sides.items() if side < 0)
        mixed = (key for key, exponent in factors.items() if exponent == 1 and self._is_mixed(key))
        if content < 0 and (key := next(mixed, "")):
            content, sides[key] = -content, -sides[key]
        return content, sides

    def _parts(self, factors: Factors, sides: dict[str, int]) -> Counter[Expr]:
        """Each factor as it is written, with its power. Two factors may be written alike."""
        for key in factors:  # first, since a sum may name a product
            if (key, sides[key]) not in self.sums:
                self.sums[key, sides[key]] = self._sum(self.field.factor(key) * sides[key])
        parts: Counter[Expr] = Counter()
        factors = dict(factors)
        for first, second in sorted(self._products):
            if first in factors and factors[first] == factors.get(second):
                parts[self._name(first, second)] += factors.pop(first)
                del factors[second]
        for key, power in factors.items():
            parts[self.sums[key, sides[key]]] += power
        return parts

    def _under_radicals(self, content: Any, factors: Factors) -> tuple[Any, Factors]:
        """Write √(p/q)/p² as (p/q)^(−3/2)/q², so that a sum p stands once."""
        for name in sorted(factors.keys() & self.field.radicands.keys()):
            index, radicand = self.field.radicands[name]
            scale, inside = radicand.factored()
            longest = max(inside, key=lambda key: len(self.field.factor(key)), default=None)
            if longest in factors and len(self.field.factor(longest)) > 1:
                times = factors[longest] // inside[longest]
                moved = {key: factors.get(key, 0) - times * power for key, power in inside.items()}
                factors = factors | moved | {name: factors[name] + times * index}
                content /= scale**times
        return content, {key: power for key, power in factors.items() if power}

    def _is_mixed(self, key: str) -> bool:
        return key not in self.field.signs and len({c > 0 for c in self.field.factor(key).coeffs()}) > 1

    def _side(self, key: str, in_numerator: bool) -> int:
        """The sign with which to write a sum: so that it is positive, or failing that most of its terms."""
        field = self.field
        if key in field.generators:
            return 1
        if key in field.signs:
            return field.signs[key]
        balance = sum(1 if c > 0 else -1 for c in field.factor(key).coeffs())
        if in_numerator and balance:
            return 1 if balance > 0 else -1
        if key not in self._sides:
            self._sides[key] = -1 if field.at_witness(field.factor(key)) < 0 else 1
        return self._sides[key]

    def _sum(self, polynomial: Polynomial) -> Expr:
        shown = {name: self.field.generators[name].expr for name in self.field.names_in(polynomial)}
        if len(polynomial) == 1:
            return next(iter(shown.values()))
        single = set(shown)
        for first, second in combinations(list(shown), 2) if len(shown) <= MOST_GENERATORS else ():
            if {first, second} <= single and (name := self._product(polynomial, first, second)):
                polynomial, shown[first] = polynomial.subs({second: 1}), name
                single -= {first, second}
        return nested(polynomial, shown)

    def _product(self, polynomial: Polynomial, first: str, second: str) -> Expr | None:
        """The name for the product of two generators that stand only together, as θ and log y often do."""
        field = self.field
        one, other = (field.context.variable_to_index(name) for name in (first, second))
        degrees = polynomial.degrees()
        is_worthwhile = (first, second) in self._products or degrees[one] >= _LOWEST_NAMED_POWER
        if degrees[one] != degrees[other] or not is_worthwhile:
            return None
        if any(powers[one] != powers[other] for powers in polynomial.monoms()):
            return None
        self._products.add((first, second))
        return self._name(first, second)

    def _name(self, first: str, second: str) -> Expr:
        field = self.field
        product = field.generators[first].expr * field.generators[second].expr
        if not field.definitions.has_names(product):  # a result that needs no definitions is left so
            return product
        return field.name(product, field.product({first: 1, second: 1}))


def _with_absolute_values(content: Any, parts: Counter[Expr]) -> tuple[Any, Counter[Expr]]:
    """Write sign(z)·z^k as |z|^k, for odd k."""
    for sign in [part for part in parts if isinstance(part, sympy.sign)]:
        (z,) = sign.args
        for side in (1, -1):
            if parts[sign] % 2 and parts[side * z] % 2:
                parts[sympy.Abs(z, evaluate=False)] += parts.pop(side * z)
                content, parts[sign] = content * side, 0
    return content, parts
