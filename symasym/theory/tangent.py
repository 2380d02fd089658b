"""The tangent exponential model, built from columns 0 and 1 of the exponential form.

    p_TEM(x; t) = c·j(t̂)^(−1/2)·exp[ℓ(t) − ℓ(t̂) + (t − t̂)x],   where t̂ maximises ℓ(t) + tx.

Its tail area is Φ(r*), or Lugannani and Rice's Φ(r) + pdf(r)(1/r − 1/q).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property

from sympy import Expr

from symasym.algebra.graded import Graded, replace
from symasym.algebra.normal import normal_excess, normal_mean
from symasym.algebra.polynomials import Ring
from symasym.theory.canonical import LOG_NORMAL_CONSTANT, array_of, entries_of
from symasym.theory.observed import Observed, observed
from symasym.theory.records import Check, Index
from symasym.theory.symbols import THIRD_ORDER_DEGREE, by_order, expanded, through, without_gammas


@dataclass(frozen=True)
class TailProof:
    """The lines that take both tail formulas to F(0; t). Each is {k: the coefficient of n^(−k/2)}."""

    log_likelihood: dict[int, Expr]
    """ℓ(t) at x = 0, from k = 0."""
    root: dict[int, Expr]
    """r, from k = 0. There q = −t."""
    adjustment: dict[int, Expr]
    """log(q/r)/r."""
    rstar: dict[int, Expr]
    """r*, from k = 0."""
    by_rstar: dict[int, Expr]
    """{Φ(r*) − Φ(−t)}/pdf(t)."""
    by_root: dict[int, Expr]
    """{Φ(r) − Φ(−t)}/pdf(t)."""
    density_ratio: dict[int, Expr]
    """pdf(r)/pdf(t), from k = 0."""
    reciprocals: dict[int, Expr]
    """1/r − 1/q."""
    by_lugannani_rice: dict[int, Expr]
    """by_root + density_ratio·reciprocals."""
    exact: dict[int, Expr]
    """{F(0; t) − Φ(−t)}/pdf(t)."""
    checks: tuple[Check, ...]


@dataclass(frozen=True)
class Tangent:
    """The tangent model of the canonical one. SymPy attributes are built when first read."""

    observed: Observed

    @property
    def ring(self) -> Ring:
        return self.observed.model.ring

    @cached_property
    def estimate(self) -> Graded:
        """t̂ in x, the root of ℓ′(t) + x."""
        score = self.observed.log_likelihood.derivative("t")
        return (-score).inverse("t").map(lambda term: replace(term, "t", self.ring["x"]))

    @cached_property
    def maximum(self) -> Graded:
        """ℓ(t̂) + t̂x."""
        return self.observed.log_likelihood.compose("t", self.estimate) + self.estimate * self.ring["x"]

    @cached_property
    def log_information(self) -> Graded:
        """log j(t̂). Differentiating the score equation gives j(t̂)·dt̂/dx = 1."""
        return -self.estimate.derivative("x").log()

    @cached_property
    def _unscaled(self) -> Graded:
        tilted = self.observed.log_likelihood + self.ring["t"] * self.ring["x"]
        return tilted - self.maximum - self.log_information / 2

    @cached_property
    def scale(self) -> Graded:
        """log c + ½ log 2π, which gives mass 1 at t = 0."""
        density = (self._unscaled.at_zero("t") + self.ring["x"] ** 2 / 2).exp()
        return -density.map(lambda term: normal_mean(term, "x", self.ring.zero)).log()

    @cached_property
    def entries(self) -> Mapping[Index, Graded]:
        return entries_of(self._unscaled + self.scale, self.observed.model.degree)

    @cached_property
    def array(self) -> tuple[tuple[Expr, ...], ...]:
        """The array of log p_TEM."""
        return array_of(self.entries, self.observed.model.degree)

    @cached_property
    def estimate_terms(self) -> dict[int, Expr]:
        return by_order(self.estimate, self.ring, first=0)

    @cached_property
    def maximum_terms(self) -> dict[int, Expr]:
        return by_order(self.maximum, self.ring, first=0)

    @cached_property
    def log_information_terms(self) -> dict[int, Expr]:
        return by_order(self.log_information, self.ring)

    @cached_property
    def log_constant(self) -> Expr:
        """log c."""
        return LOG_NORMAL_CONSTANT + expanded(self.scale, self.ring)

    @cached_property
    def tails(self) -> TailProof:
        statistics = observed(min(self.observed.model.degree, THIRD_ORDER_DEGREE))
        return prove_tails(statistics, statistics.model.cdf_series.at_zero("x"))

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        return *compare_arrays(self.entries, self.observed.model.entries), *self.tails.checks


@cache
def tangent(degree: int) -> Tangent:
    """The tangent exponential model of the canonical array of that degree."""
    return Tangent(observed(degree))


def compare_arrays(ours: Mapping[Index, Graded], model: Mapping[Index, Graded]) -> tuple[Check, Check]:
    """Whether the tangent model's array is the model's own with every γ_ij = 0."""
    order = min(model[0, 0].order, THIRD_ORDER_DEGREE - 2)
    gaps = {place: ours[place] - without_gammas(entry) for place, entry in model.items()}
    return (
        Check(
            "columns 0 and 1 give back the rows below row 0, except for the γ_ij",
            not any(gap for (i, _), gap in gaps.items() if i > 0),
        ),
        Check(
            f"columns 0 and 1 give back row 0 {through(order)}, except for γ",
            not any(gap.truncated(order) for (i, _), gap in gaps.items() if i == 0),
        ),
    )


def prove_tails(statistics: Observed, exact: Graded) -> TailProof:
    """Expand both tail formulas about Φ(−t), and set them against F(0; t) = Φ(−t) + exact·pdf(t)."""
    ring = statistics.model.ring
    by_rstar, by_root = normal_excess(statistics.rstar, "t"), normal_excess(statistics.root, "t")
    density_ratio = (statistics.log_likelihood + ring["t"] ** 2 / 2).exp()
    reciprocals = (statistics.ratio.power(-1) - 1) / -ring["t"]
    by_lugannani_rice = by_root + density_ratio * reciprocals
    return TailProof(
        log_likelihood=by_order(statistics.log_likelihood, ring, first=0),
        root=by_order(statistics.root, ring, first=0),
        adjustment=by_order(statistics.adjustment, ring),
        rstar=by_order(statistics.rstar, ring, first=0),
        by_rstar=by_order(by_rstar, ring),
        by_root=by_order(by_root, ring),
        density_ratio=by_order(density_ratio, ring, first=0),
        reciprocals=by_order(reciprocals, ring),
        by_lugannani_rice=by_order(by_lugannani_rice, ring),
        exact=by_order(exact, ring),
        checks=(
            Check(f"Φ(r*) equals F(0; t) {through(exact.order)}", by_rstar == exact),
            Check(
                f"the Lugannani–Rice formula equals F(0; t) {through(exact.order)}",
                by_lugannani_rice == exact,
            ),
        ),
    )
