"""Truncated series in a small quantity ε, with FLINT polynomials as coefficients."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from symasym.algebra.polynomials import Polynomial, coefficients, generator


@dataclass(frozen=True)
class Graded:
    """Σ terms[k] ε^k + O(ε^(order + 1)). An operand that is not `Graded` counts as of order 0."""

    terms: tuple[Polynomial, ...]

    @classmethod
    def constant(cls, polynomial: Polynomial, order: int) -> "Graded":
        return cls((polynomial, *[0 * polynomial] * order))

    @property
    def order(self) -> int:
        return len(self.terms) - 1

    def __getitem__(self, k: int) -> Polynomial:
        return self.terms[k]

    def __bool__(self) -> bool:
        return any(self.terms)

    def map(self, function: Callable[[Polynomial], Polynomial]) -> "Graded":
        return Graded(tuple(function(term) for term in self.terms))

    def truncated(self, order: int) -> "Graded":
        return Graded(self.terms[: order + 1])

    def __add__(self, other: Any) -> "Graded":
        if isinstance(other, Graded):
            return Graded(tuple(a + b for a, b in zip(self.terms, other.terms, strict=False)))
        return Graded((self[0] + other, *self.terms[1:]))

    def __neg__(self) -> "Graded":
        return self * -1

    def __sub__(self, other: Any) -> "Graded":
        return self + -other

    def __mul__(self, other: Any) -> "Graded":
        if not isinstance(other, Graded):
            return self.map(lambda term: term * other)
        orders = range(min(self.order, other.order) + 1)
        return Graded(tuple(_total(self[m] * other[k - m] for m in range(k + 1)) for k in orders))

    def __truediv__(self, divisor: Any) -> "Graded":
        """Exact division of each term by a number or a polynomial."""
        return self.map(lambda term: term / divisor)

    def derivative(self, name: str) -> "Graded":
        return self.map(lambda term: term.derivative(name))

    def at_zero(self, name: str) -> "Graded":
        return self.map(lambda term: term.subs({name: 0}))

    def exp(self) -> "Graded":
        """The exponential of a series that begins at order 1."""
        found = [self[0] + 1]
        for _ in range(self.order):
            found.append(next_of_exponential(self.terms, found))
        return Graded(tuple(found))

    def log(self) -> "Graded":
        """The logarithm of a series that begins with 1."""
        found = [self[0] - 1]
        for k in range(1, self.order + 1):
            found.append(self[k] - next_of_exponential([*found, found[0]], self.terms[:k]))
        return Graded(tuple(found))

    def power(self, numerator: int, denominator: int = 1) -> "Graded":
        """A rational power of a series that begins with 1."""
        return (self.log() * fmpq(numerator, denominator)).exp()

    def compose(self, name: str, value: "Graded") -> "Graded":
        """The series with `value` in place of a generator, by Taylor's formula about value[0]."""
        step = value - value[0]
        derivatives = [self]
        for m in range(1, self.order + 1):
            derivatives.append(derivatives[-1].derivative(name) / m)
        total = self * 0
        for m, derivative in reversed(list(enumerate(derivatives))):
            # The m-th derivative is multiplied by step^m, so its last m orders are never seen.
            kept = [replace(term, name, value[0]) for term in derivative.terms[: self.order + 1 - m]]
            padded = Graded((*total.terms[: len(kept) - 1], 0 * value[0]))
            total = padded * step + Graded(tuple(kept))
        return total

    def inverse(self, name: str) -> "Graded":
        """The inverse function of v → v + O(ε), for the generator v, by Lagrange's formula."""
        variable = generator(self[0], name)
        step = -(self - variable)
        total, power = Graded.constant(variable, self.order), step
        for m in range(1, self.order + 1):
            term = power
            for _ in range(m - 1):
                term = term.derivative(name)
            total, power = total + term, power * step / (m + 1)
        return total


def next_of_exponential(exponent: Any, known: Any) -> Polynomial:
    """The next term of exp(Σ exponent[k] ε^k), after the `known` ones."""
    k = len(known)
    return _total(m * exponent[m] * known[k - m] for m in range(1, k + 1)) / k


def replace(polynomial: Polynomial, name: str, value: Polynomial) -> Polynomial:
    """`polynomial` with another in place of one generator."""
    variable = generator(polynomial, name)
    if value == variable:
        return polynomial
    total = 0 * polynomial
    for coefficient in reversed(coefficients(polynomial, name)):
        total = total * value + coefficient
    return total


def _total(polynomials: Iterable[Polynomial]) -> Polynomial:
    first, *rest = polynomials
    return sum(rest, first)
