"""The canonical model of each form: its array, density and distribution function, on symbols."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from math import factorial
from typing import Any

from sympy import Add, Eq, Expr, Symbol, log, pi

from symasym.algebra.graded import Graded
from symasym.algebra.normal import normal_mean
from symasym.algebra.polynomials import Polynomial, Ring, coefficients
from symasym.algebra.special import Phi, normal_density
from symasym.theory import distribution
from symasym.theory.first_row import FirstRow, solve_first_row
from symasym.theory.records import Check, Form, Index, invariant_names
from symasym.theory.symbols import by_order, expanded, in_powers_of_n, ring_of, t, x

LOG_NORMAL_CONSTANT = -log(2 * pi) / 2


@dataclass(frozen=True)
class OrderSolved:
    """The condition "the density integrates to 1" at order n^(−k/2), and its solution."""

    order: int
    exponent: Expr
    """K_k(t, x): what rows 1 and below put in the exponent."""
    known: Expr
    """The density's term without row 0's part: K_k and the products of lower orders."""
    known_mean: Expr
    """Its mean over x ~ N(t, 1)."""
    unknown: Expr
    """Row 0's part, h_k(x) = Σ c_j x^j/j!."""
    equations: tuple[Eq, ...]
    """The mean of known + unknown vanishes: one equation for each power of t, the highest first."""
    solution: Mapping[Symbol, Expr]
    """The c_j. Each is the coefficient of n^(−k/2) in a_0j."""


@dataclass(frozen=True)
class Canonical:
    """The canonical model. `Graded` attributes are on FLINT; SymPy ones are built when first read."""

    degree: int
    form: Form

    def __reduce__(self) -> tuple[Any, ...]:
        return canonical, (self.degree, self.form)

    @property
    def ring(self) -> Ring:
        return ring_of(self.degree)

    @property
    def order(self) -> int:
        """The last power of n^(−1/2) that is kept."""
        return self.degree - 2

    @cached_property
    def lower_rows(self) -> Graded:
        """What rows 1 and below add to log pdf(x − t)."""
        ring = self.ring

        def diagonal(total: int) -> Polynomial:
            places = [(i, total - i) for i in range(1, total + 1)]
            return sum(
                entry_below(i, j, self.form, ring)
                * ring["t"] ** i
                * ring["x"] ** j
                / (factorial(i) * factorial(j))
                for i, j in places
            )

        return Graded((ring.zero, *(diagonal(total) for total in range(3, self.degree + 1))))

    @cached_property
    def first_row(self) -> FirstRow:
        return solve_first_row(self.lower_rows)

    @cached_property
    def log_likelihood(self) -> Graded:
        """ℓ(t; x), up to a function of x alone."""
        return self.lower_rows + (self.ring["t"] * self.ring["x"] - self.ring["t"] ** 2 / 2)

    @cached_property
    def entries(self) -> Mapping[Index, Graded]:
        """The array on FLINT. Entry (0, 0) leaves out −½ log 2π."""
        log_density = self.log_likelihood + self.first_row.row - self.ring["x"] ** 2 / 2
        return entries_of(log_density, self.degree)

    @cached_property
    def cdf_series(self) -> Graded:
        """{F(x; t) − Φ(x − t)}/pdf(x − t)."""
        return distribution.integrate_density(self.first_row.density)[1]

    @cached_property
    def array(self) -> tuple[tuple[Expr, ...], ...]:
        return array_of(self.entries, self.degree)

    @cached_property
    def density_terms(self) -> dict[int, Expr]:
        """{k: P_k}, where the density is pdf(x − t)(1 + Σ n^(−k/2) P_k)."""
        return by_order(self.first_row.density, self.ring)

    @cached_property
    def cdf_terms(self) -> dict[int, Expr]:
        """{k: Q_k}, where F(x; t) = Φ(x − t) + pdf(x − t) Σ n^(−k/2) Q_k."""
        return by_order(self.cdf_series, self.ring)

    @cached_property
    def density(self) -> Expr:
        return normal_density(x - t) * (1 + in_powers_of_n(self.density_terms))

    @cached_property
    def cdf(self) -> Expr:
        return Phi(x - t) + normal_density(x - t) * in_powers_of_n(self.cdf_terms)

    def normal_moments(self, highest: int) -> dict[int, Expr]:
        """{j: E x^j} for x ~ N(t, 1). Order k of the first row uses j ≤ 3k."""
        ring = self.ring
        return {j: ring.expression(normal_mean(ring["x"] ** j, "x", ring["t"])) for j in range(highest + 1)}

    def solved(self, k: int) -> OrderSolved:
        """The equations that fixed row 0 at order n^(−k/2)."""
        ring, found = self.ring, self.first_row
        unknowns = {j: Symbol(f"c_{j}") for j in range(k % 2, k + 3, 2)}  # the others vanish by symmetry
        basis = {j: ring["x"] ** j / factorial(j) for j in unknowns}
        means = {j: coefficients(normal_mean(basis[j], "x", ring["t"]), "t") for j in unknowns}
        known_mean = dict(enumerate(coefficients(found.known_means[k], "t")))
        equations = tuple(
            Eq(
                Add(*(c * ring.expression(means[j][m]) for j, c in unknowns.items() if j >= m)),
                ring.expression(-known_mean.get(m, ring.zero)),
                evaluate=False,
            )
            for m in reversed(unknowns)
        )
        return OrderSolved(
            order=k,
            exponent=ring.expression(self.lower_rows[k]),
            known=ring.expression(found.density[k] - found.row[k]),
            known_mean=ring.expression(found.known_means[k]),
            unknown=Add(*(c * ring.expression(basis[j]) for j, c in unknowns.items())),
            equations=equations,
            solution={c: ring.expression(self.entries[0, j][k]) for j, c in unknowns.items()},
        )

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        checks = [
            Check(
                "the density integrates to 1 for every t", array_integrates_to_one(self.entries, self.ring)
            ),
            Check(
                "the distribution function differentiates back to the density",
                distribution.differentiates_to(self.cdf_series, self.first_row.density),
            ),
        ]
        if self.degree >= 4:
            free = distribution.is_free_of_gamma(self.cdf_series)
            checks.append(Check("the p-value at x = 0 is free of γ through 1/n", free))
        return tuple(checks)


@cache
def canonical(degree: int, form: Form) -> Canonical:
    """The canonical model of that degree and form. Each part is derived once, when it is first read."""
    return Canonical(degree, form)


def entry_below(i: int, j: int, form: Form, invariants: Ring | Mapping[str, Polynomial]) -> Polynomial:
    """The coefficient of n^(−(i + j − 2)/2) in a_ij, for i ≥ 1 and i + j ≥ 3."""
    names = invariant_names(i + j)
    column = -invariants[names[i + j, 0]]
    if j == 0:
        return column
    departure = invariants[names[i, j]] if (i, j) in names else 0 * column
    return departure + (-1) ** j * column if form == "location" else departure


def entries_of(log_density: Graded, degree: int) -> dict[Index, Graded]:
    """The derivatives of a log-density in t and x at the origin."""
    entries = {}
    by_t = log_density
    for i in range(degree + 1):
        by_x = by_t.at_zero("t")
        for j in range(degree + 1 - i):
            entries[i, j], by_x = by_x.at_zero("x"), by_x.derivative("x")
        by_t = by_t.derivative("t")
    return entries


def array_of(entries: Mapping[Index, Graded], degree: int) -> tuple[tuple[Expr, ...], ...]:
    """The entries as rows of SymPy expressions, with the normal constant put back in the corner."""
    ring = ring_of(degree)
    rows = [[expanded(entries[i, j], ring) for j in range(degree + 1 - i)] for i in range(degree + 1)]
    rows[0][0] += LOG_NORMAL_CONSTANT
    return tuple(map(tuple, rows))


def array_integrates_to_one(entries: Mapping[Index, Graded], ring: Ring) -> bool:
    """Whether the density with this array has mass 1 for every t, through the order of its entries."""
    exponent = Graded.constant((ring["x"] - ring["t"]) ** 2 / 2, entries[0, 0].order)
    for (i, j), entry in entries.items():
        exponent += entry * (ring["t"] ** i * ring["x"] ** j / (factorial(i) * factorial(j)))
    return not exponent[0] and distribution.integrates_to_one(exponent)
