"""The prior that is flat in the location parameter, and how well its posterior matches the p-value.

In the location form t is β, so the posterior is exp ℓ(t; x), normalised over t. Its survivor function
is F(x; t) + pdf(x − t)·γx/(2n) + O(n^(−3/2)).
"""

from dataclasses import dataclass
from functools import cache, cached_property

from sympy import Expr

from symasym.algebra.graded import Graded
from symasym.algebra.polynomials import exchange
from symasym.algebra.special import normal_density
from symasym.theory.canonical import Canonical, canonical
from symasym.theory.distribution import integrate_density
from symasym.theory.records import Check
from symasym.theory.symbols import THIRD_ORDER_DEGREE, by_order, in_powers_of_n, t, through, without_gammas, x


@dataclass(frozen=True)
class MatchingPrior:
    """The posterior of the location form under the prior flat in t."""

    model: Canonical

    @cached_property
    def likelihood(self) -> Graded:
        """exp ℓ(t; x)/pdf(x − t), up to a function of x."""
        return self.model.lower_rows.exp()

    @cached_property
    def _integral(self) -> tuple[Graded, Graded]:
        # pdf(x − t) is symmetric, so the integral over t is that over x with the two exchanged.
        mass, bounded = integrate_density(_exchanged(self.likelihood))
        return _exchanged(mass), -_exchanged(bounded)

    @property
    def mass(self) -> Graded:
        """M(x), where the likelihood's integral from t to ∞ is M Φ(x − t) + T pdf(x − t)."""
        return self._integral[0]

    @property
    def tail(self) -> Graded:
        """T(t, x) in that integral."""
        return self._integral[1]

    @cached_property
    def survivor(self) -> Graded:
        """T/M: the posterior survivor function is Φ(x − t) + survivor·pdf(x − t)."""
        return self.tail * self.mass.power(-1)

    @cached_property
    def difference(self) -> Graded:
        """{survivor function − F(x; t)}/pdf(x − t)."""
        return self.survivor - self.model.cdf_series

    def terms(self, series: Graded) -> dict[int, Expr]:
        """One of the series above as {k: the coefficient of n^(−k/2)}, from k = 0."""
        return by_order(series, self.model.ring, first=0)

    @cached_property
    def mismatch(self) -> Expr:
        """The posterior survivor function less F(x; t)."""
        return normal_density(x - t) * in_powers_of_n(self.terms(self.difference))

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        return matching_checks(self.difference)


@cache
def matching_prior(degree: int) -> MatchingPrior:
    """The posterior under the prior flat in β, in the invariants of the location form."""
    return MatchingPrior(canonical(degree, "location"))


def matching_checks(difference: Graded) -> tuple[Check, ...]:
    early = difference.truncated(THIRD_ORDER_DEGREE - 2)
    matches = "the posterior under the prior flat in β matches F"
    return (
        Check(f"{matches} {through(1)}, for every x", not difference.truncated(1)),
        Check(f"{matches} {through(early.order)} at x = 0", not early.at_zero("x")),
        Check(f"{matches} {through(difference.order)} when every γ_ij = 0", not without_gammas(difference)),
    )


def _exchanged(series: Graded) -> Graded:
    return series.map(lambda term: exchange(term, "x", "t"))
