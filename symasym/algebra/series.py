"""Laurent series in one variable, with coefficients from any domain, each worked out when first read.

Nothing fixes an order in advance. So a quotient such as θ/sin θ takes as many terms as it needs, and a
function can be defined by a differential equation that refers to the function itself.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from sympy import Expr, S

from symasym.algebra.domain import Domain, NotSmooth, Value

ENDLESS = sys.maxsize
DEEPEST_ZERO = 24
"""A series that begins with this many zeros counts as zero."""


def is_absent(coefficient: Value) -> bool:
    """Coefficients that are zero by construction are the integer 0, and cost no arithmetic."""
    return coefficient.__class__ is int


class Series:
    """Σ rule(k) z^k over low ≤ k ≤ high. The other operand is a series of the same kind, or an integer."""

    __slots__ = ("_rule", "_terms", "domain", "high", "low", "source")

    def __init__(
        self, domain: Domain, rule: Callable[[int], Value], low: int = 0, high: int = ENDLESS
    ) -> None:
        self.domain, self._rule, self.low, self.high = domain, rule, low, min(high, ENDLESS)
        self._terms: list[Value] = []
        self.source: Expr | None = None
        """For a constant, the expression that it stands for."""

    @classmethod
    def polynomial(cls, domain: Domain, coefficients: Sequence[Value], low: int = 0) -> "Series":
        return cls(domain, lambda k: coefficients[k - low], low, low + len(coefficients) - 1)

    def __getitem__(self, k: int) -> Value:
        if k < self.low or k > self.high:
            return 0
        terms, place = self._terms, k - self.low
        while len(terms) <= place:
            terms.append(self._rule(self.low + len(terms)))
        return terms[place]

    def coefficient(self, k: int) -> Value:
        """The coefficient of z^k as a member of the domain, even where it is absent."""
        found = self[k]
        return self.domain.constant(S.Zero) if is_absent(found) else found

    def vanishes_at(self, k: int) -> bool:
        return is_absent(self[k]) or self.domain.is_zero(self[k])

    def valuation(self) -> int | None:
        """The first power that is there, or None for the zero series."""
        powers = range(self.low, min(self.high, max(self.low, 0) + DEEPEST_ZERO) + 1)
        return next((k for k in powers if not self.vanishes_at(k)), None)

    def has_pole(self) -> bool:
        return not all(self.vanishes_at(k) for k in range(self.low, 0))

    def starting_at(self, low: int) -> "Series":
        """The series without its terms below that power."""
        return self if low <= self.low else Series(self.domain, self.__getitem__, low, max(self.high, low))

    def shifted(self, by: int) -> "Series":
        """The series times z^by."""
        high = self.high if self.high == ENDLESS else self.high + by
        return Series(self.domain, lambda k: self[k - by], self.low + by, high)

    def map(self, function: Callable[[Value], Value]) -> "Series":
        """Apply a function that sends zero to zero to each coefficient."""
        return Series(
            self.domain, lambda k: 0 if is_absent(self[k]) else function(self[k]), self.low, self.high
        )

    def _lift(self, other: Any) -> "Series":
        if isinstance(other, Series):
            return other
        return Series.polynomial(self.domain, [self.domain.constant(S(other)) if other else 0])

    def __add__(self, other: Any) -> "Series":
        other = self._lift(other)

        def rule(k: int) -> Value:
            a, b = self[k], other[k]
            return b if is_absent(a) else a if is_absent(b) else a + b

        return Series(self.domain, rule, min(self.low, other.low), max(self.high, other.high))

    __radd__ = __add__

    def __neg__(self) -> "Series":
        return self.map(lambda term: -term)

    def __sub__(self, other: Any) -> "Series":
        return self + -other

    def __rsub__(self, other: int) -> "Series":
        return -self + other

    def __mul__(self, other: Any) -> "Series":
        if not isinstance(other, Series):
            return self if other == 1 else self.map(lambda term: term * other)
        high = ENDLESS if ENDLESS in (self.high, other.high) else self.high + other.high
        return Series(self.domain, lambda k: convolve(self, other, k, self.low), self.low + other.low, high)

    __rmul__ = __mul__

    def reciprocal(self) -> "Series":
        first = self.valuation()
        if first is None:
            raise NotSmooth("it divides by zero")
        leading = 1 / self[first]

        def rule(k: int) -> Value:
            if k == -first:
                return leading
            rest = convolve(self, result, k + first, first + 1)
            return 0 if is_absent(rest) else -(rest * leading)

        result = Series(self.domain, rule, -first, -first if self.high == first else ENDLESS)
        return result

    def __truediv__(self, other: Any) -> "Series":
        if isinstance(other, Series):
            return self * other.reciprocal()
        return self if other == 1 else self.map(lambda term: term / other)

    def __rtruediv__(self, other: int) -> "Series":
        return self.reciprocal() * other

    def __pow__(self, exponent: int) -> "Series":
        if exponent < 0:
            return self.reciprocal() ** -exponent
        if exponent <= 1:
            return self if exponent else self._lift(1)
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def derivative(self) -> "Series":
        def rule(k: int) -> Value:
            term = self[k + 1] if k != -1 else 0
            return term if k == 0 or is_absent(term) else term * (k + 1)

        return Series(self.domain, rule, self.low - 1 if self.low else 0, self.high - (self.high != ENDLESS))


def convolve(a: Series, b: Series, k: int, first: int) -> Value:
    """Σ a[m] b[k − m] over m ≥ first."""
    total: Value = 0
    for m in range(max(first, k - b.high), min(a.high, k - b.low) + 1):
        left = a[m]
        if not is_absent(left) and not is_absent(right := b[k - m]):
            total = left * right if is_absent(total) else total + left * right
    return total
