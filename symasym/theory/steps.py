"""The changes of parameter and of variable that bring an array to its canonical form.

Write t_k and x_k for the derivatives of the new parameter and the new variable at the point. By Faà di
Bruno's formula an old entry is a sum of new ones, weighted by Bell polynomials in the t_k or the x_k. That
triangular system gives the new entries, and no series has to be reverted.

The entries may be of any type that has arithmetic. The formulas are homogeneous, so they hold whether or
not the array has been standardised.
"""

from collections.abc import Callable, Mapping
from functools import cache
from math import comb
from typing import Any

from symasym.algebra.domain import Value
from symasym.theory.records import Form, Index, invariant_names

Entries = Callable[[int, int], Value]
Keeper = Callable[[str, tuple[int, ...], Callable[[], Value]], Value]
"""Given the name of a table, a place in it and a way to compute the entry: the value to go on with."""

STANDARD = {(1, 0): 0, (2, 0): -1, (1, 1): 1}
"""The entries that every standardised array has."""


class Steps:
    """Each table of the derivation, as a function of the place. An entry is computed when first read."""

    def __init__(self, start: Entries, degree: int, form: Form, keep: Keeper | None = None) -> None:
        def table(rule: Callable[..., Value]) -> Callable[..., Value]:
            name = rule.__name__.lstrip("_")
            return cache(rule if keep is None else lambda *place: keep(name, place, lambda: rule(*place)))

        self.start, self.degree, self.form = start, degree, form
        self.zero = start(1, 0)
        self.per_slope = 1 / start(1, 1)
        self.t, self.x = table(self._t), table(self._x)
        self.reparametrised = table(self._reparametrised)
        self.transformed = table(self._transformed)
        self.jacobian = table(self._jacobian)
        self.log_slope_of_x = table(self._log_slope_of_x)
        self._bell_t, self._bell_x = bell_polynomials(self.t), bell_polynomials(self.x)
        self._shift = cache(lambda j: (start(1, 1) / start(2, 0)) ** j)

    def _t(self, k: int) -> Value:
        """t is φ(θ) in the exponential form, and in the location form β(θ), where β′·(φ − φ̂) = −ℓ_θ."""
        a = self.start
        if self.form == "exponential":
            return a(k, 1) * self.per_slope
        known = total(self.t(m + 1) * a(k - m, 1) * comb(k, m) for m in range(1, k - 1))
        return (self._shift(1) * a(k + 1, 0) - a(k, 1) - known) * self.per_slope / k

    def _reparametrised(self, i: int, j: int) -> Value:
        if i <= 1:
            return self.start(i, j)
        if j == 1:
            return self.rule(i, j)
        first = 2 if j == 0 else 1  # the score is zero
        return self.start(i, j) - total(
            self._bell_t(i, k) * self.reparametrised(k, j) for k in range(first, i)
        )

    def rule(self, i: int, j: int) -> Value:
        """What entry (i, j) is in an exact exponential or location model, for j ≥ 1 and i + j ≥ 3."""
        return self.zero if self.form == "exponential" else self._shift(j) * self.reparametrised(i + j, 0)

    def _x(self, k: int) -> Value:
        if k >= self.degree:  # beyond the array
            return self.zero
        higher = range(2, k + 1) if self.form == "location" else ()
        known = total(self._bell_x(k, m) * self.rule(1, m) if m < k else self.rule(1, m) for m in higher)
        return (self.start(1, k) - known) * self.per_slope

    def _transformed(self, i: int, j: int) -> Value:
        """The entry in t and x. Row 0 leaves out the Jacobian."""
        if j <= 1:
            return self.reparametrised(i, j)
        if i == 1:
            return self.rule(i, j)
        return self.reparametrised(i, j) - total(
            self._bell_x(j, k) * self.transformed(i, k) for k in range(1, j)
        )

    def _log_slope_of_x(self, j: int) -> Value:
        """Derivative j of log x′(y), as a cumulant is found from moments."""
        return self.x(j + 1) - total(
            self.log_slope_of_x(k) * self.x(j - k + 1) * comb(j - 1, k - 1) for k in range(1, j)
        )

    def _jacobian(self, j: int) -> Value:
        """Derivative j of log(dy/dx) by x, for j ≥ 1."""
        return -self.log_slope_of_x(j) - total(self._bell_x(j, k) * self.jacobian(k) for k in range(1, j))

    def invariant(self, i: int, j: int) -> Value:
        """α_i for j = 0, and otherwise γ_ij, in the units of the starting array."""
        return -self.reparametrised(i, 0) if j == 0 else self.transformed(i, j) - self.rule(i, j)


def total(terms: Any) -> Value:
    """The sum, which is the integer 0 when there are no terms."""
    terms = iter(terms)
    return sum(terms, next(terms, 0))


def bell_polynomials(derivative: Callable[[int], Value]) -> Entries:
    """B(n, k) for k < n, in the derivatives of a function whose first derivative is 1."""

    @cache
    def bell(n: int, k: int) -> Value:
        if k == 1:
            return derivative(n)
        inner = total(derivative(m) * bell(n - m, k - 1) * comb(n - 1, m - 1) for m in range(2, n - k + 1))
        return bell(n - 1, k - 1) + inner + derivative(n - k + 1) * comb(n - 1, n - k)

    return bell


def standardised(raw: Entries, root_information: Value) -> Entries:
    """The array in the units where a₂₀ = −1 and a₁₁ = 1."""
    per_theta = cache(lambda i: root_information**-i)
    per_y = cache(lambda j: (root_information / raw(1, 1)) ** j)
    zero = root_information * 0

    @cache
    def entry(i: int, j: int) -> Value:
        if (i, j) in STANDARD:
            return zero + STANDARD[i, j]
        value = raw(i, j) * per_theta(i) if i else raw(i, j)
        return value * per_y(j) if j else value

    return entry


def invariants(
    raw: Mapping[Index, Value], degree: int, form: Form, root_information: Value
) -> dict[str, Value]:
    """The invariants of a raw array, for n = 1. `root_information` is the square root of −a₂₀."""
    steps = Steps(standardised(lambda i, j: raw[i, j], root_information), degree, form)
    return {name: steps.invariant(*place) for place, name in invariant_names(degree).items()}
