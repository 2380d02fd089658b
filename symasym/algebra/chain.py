"""Arithmetic that names each sum before it multiplies it, so that neither time nor formulas can blow up."""

from collections.abc import Sequence
from functools import cache, cached_property
from math import prod
from typing import Any

from flint import fmpq
from sympy import Add, Expr, Mul

from symasym.algebra.exact import ExactField
from symasym.algebra.fractions import TOO_LONG, Fraction
from symasym.algebra.polynomials import to_rational


class Part:
    """A quantity that is treated as one symbol: an exact value, or a sum that has been named."""

    def __init__(self, chain: "Chain", meaning: Any) -> None:
        self.chain, self.meaning = chain, meaning

    @cached_property
    def exact(self) -> Any:
        return self.meaning.exact() if isinstance(self.meaning, Sum) else self.meaning

    @cached_property
    def symbol(self) -> Expr:
        expr = self.meaning.expression()
        return expr if expr.is_Atom else self.chain.field.definitions.name(None, expr)


class Sum:
    """Σ coefficient·Π part^power. A product is a sorted tuple of pairs (the part's number, power)."""

    def __init__(self, chain: "Chain", terms: dict[tuple[tuple[int, int], ...], Any]) -> None:
        self.chain, self.terms = chain, terms

    @cached_property
    def named(self) -> "Sum":
        return self if len(self.terms) <= 1 else self.chain.part(self)

    def __add__(self, other: Any) -> "Sum":
        terms = dict(self.terms)
        for product, coefficient in self.chain.lift(other).terms.items():
            if total := terms.pop(product, 0) + coefficient:
                terms[product] = total
        return Sum(self.chain, terms)

    __radd__ = __add__

    def __neg__(self) -> "Sum":
        return self * -1

    def __sub__(self, other: Any) -> "Sum":
        return self + -other

    def __rsub__(self, other: Any) -> "Sum":
        return -self + other

    def __mul__(self, other: Any) -> "Sum":
        if not isinstance(other, Sum):
            return Sum(self.chain, {product: c * other for product, c in self.terms.items() if other})
        left, right = self.named.terms.items(), other.named.terms.items()
        return Sum(self.chain, {_times(a, b): c * d for a, c in left for b, d in right})

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> "Sum":
        return self * (other**-1 if isinstance(other, Sum) else 1 / fmpq(other))

    def __rtruediv__(self, other: Any) -> "Sum":
        return self**-1 * other

    def __pow__(self, exponent: int) -> "Sum":
        powers = self.named.terms.items()
        return Sum(
            self.chain, {tuple((k, e * exponent) for k, e in product): c**exponent for product, c in powers}
        )

    def exact(self) -> Any:
        field, total = self.chain.field, self.chain.field.zero
        for product, coefficient in self.terms.items():
            term = field.number(coefficient)
            for k, exponent in product:
                term *= self.chain.parts[k].exact ** exponent
            total += term
        return total

    def expression(self) -> Expr:
        """The factor that all terms share, times the rest."""
        first, *others = map(dict, self.terms or [()])
        shared = {k: e for k, e in first.items() if all(k in other for other in others)}
        common = [(k, min((e, *(other[k] for other in others)), key=abs)) for k, e in shared.items()]
        divisor = [(k, -e) for k, e in common]
        rest = (self._written(_times(product, divisor), c) for product, c in self.terms.items())
        return self._written(common, fmpq(1)) * Add(*rest)

    def _written(self, product: Sequence[tuple[int, int]], coefficient: Any) -> Expr:
        return Mul(to_rational(coefficient), *(self.chain.parts[k].symbol ** e for k, e in product))


def _times(left: Sequence[tuple[int, int]], right: Sequence[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    powers = dict(left)
    for k, exponent in right:
        powers[k] = powers.get(k, 0) + exponent
    return tuple(sorted(pair for pair in powers.items() if pair[1]))


class Chain:
    """The domain of sums of parts. Function values, signs and zeros are settled in an exact field."""

    def __init__(self, field: ExactField) -> None:
        self.field = field
        self.parts: list[Part] = []
        self._factor = cache(lambda key: self.part(field.product({key: 1})))

    def part(self, meaning: Any) -> Sum:
        self.parts.append(Part(self, meaning))
        return Sum(self, {((len(self.parts) - 1, 1),): fmpq(1)})

    def lift(self, value: Any) -> Sum:
        """A sum from a sum, a rational number or a member of the field."""
        if isinstance(value, Sum):
            return value
        number = value.rational() if isinstance(value, Fraction) else fmpq(value)
        if number is not None:
            return Sum(self, {(): number} if number else {})
        content, factors = value.shortly_factored()
        return prod((self._factor(key) ** power for key, power in factors.items()), start=self.lift(content))

    def constant(self, expr: Expr) -> Sum:
        return self.lift(self.field.constant(expr))

    def apply(self, function: Any, args: Sequence[Sum]) -> Sum:
        value = self.field.apply(function, [arg.exact() for arg in args])
        if value is not TOO_LONG:
            return self.lift(value)
        call = function(*(arg.named.expression() for arg in args))
        return self.lift(self.field.generator(call))

    def is_zero(self, value: Sum) -> bool:
        return self.field.is_zero(value.exact())

    def choose(self, test: Sum, if_positive: Sum, otherwise: Sum) -> Sum:
        weight = self.lift(self.field.choose(test.exact(), self.field.one, self.field.zero))
        return otherwise + weight * (if_positive - otherwise)
