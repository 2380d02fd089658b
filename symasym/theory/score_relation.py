"""Shortening results by the score equation, where the estimate is a named constant."""

from functools import cache
from math import prod
from typing import Any

from sympy import Symbol

from symasym.algebra.equations import vanishing_factors
from symasym.algebra.fractions import TOO_LONG, Fraction
from symasym.algebra.polynomials import Polynomial


class Relation:
    """Σ coefficients[k]·g^k = 0, for the generator g of that name."""

    def __init__(self, name: str, coefficients: list[Fraction]) -> None:
        self.name, self.field = name, coefficients[0].field
        self._lower = [-part / coefficients[-1] for part in coefficients[:-1]]
        self._divisor = cache(lambda key, power: self._remainder(self.field.factor(key)) ** -power)

    def reduce(self, value: Any) -> Any:
        """A linear relation removes the generator. One of higher degree is used only where it shortens."""
        if value is TOO_LONG:
            return value
        top = self._remainder(value.reduced().top)
        if len(self._lower) == 1:
            return prod((self._divisor(*factor) for factor in value.bottom.items()), start=top).reduced()
        shorter = (top * Fraction(self.field, self.field.one.top, value.bottom)).reduced()
        return shorter if shorter is not TOO_LONG and shorter.size() < value.size() else value

    def _remainder(self, polynomial: Polynomial) -> Any:
        field, parts = self.field, self.field.coefficients(polynomial, self.name)
        while len(parts) > len(self._lower):
            leading = parts.pop()
            for k, part in enumerate(self._lower, len(parts) - len(self._lower)):
                parts[k] = parts[k] + leading * part
        return sum((part * field.product({self.name: k}) for k, part in enumerate(parts)), field.zero)


def score_relation(score: Any, estimate: Symbol) -> Relation | None:
    """The score equation as a polynomial in one generator.

    The lowest degree is best. Among equals the newest goes, which is the most deeply nested function.
    """
    if score is TOO_LONG or not score.reduced():
        return None
    field = score.field
    if field.definitions.free_symbols(estimate):
        # Which factor vanishes may change with the symbols, so the equation is their product.
        factors = vanishing_factors(score, estimate)
    else:
        above = (key for key, power in score.factored()[1].items() if power > 0)
        factors = [key for key in above if 0 in field.at_witness(field.factor(key), good_bits=None)]
    product = field.product(dict.fromkeys(factors, 1)).top
    equations = {
        name: field.coefficients(product, name)
        for name in reversed(field.names_in(product))
        if name not in field.radicals and all(name in field.names_in(field.factor(key)) for key in factors)
    }
    usable = [name for name, parts in equations.items() if not field.is_zero(parts[-1])]
    name = min(usable, key=lambda name: len(equations[name]), default=None)
    return None if name is None else Relation(name, equations[name])
