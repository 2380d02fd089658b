"""The distribution of the likelihood root r in the canonical model, at t = 0.

E r = a/√n + O(n^(−3/2)) and var r = 1 + b/n + O(n^(−2)). The Bartlett factor is a² + b.
"""

from dataclasses import dataclass
from functools import cache, cached_property

from sympy import Expr, S, sqrt

from symasym.algebra.graded import Graded
from symasym.algebra.normal import normal_excess, normal_mean
from symasym.theory.canonical import Canonical, canonical
from symasym.theory.records import Check, Form
from symasym.theory.symbols import THIRD_ORDER_DEGREE, by_order, n, r, through


@dataclass(frozen=True)
class LikelihoodRoot:
    """r as a function of x, and its moments."""

    model: Canonical

    @cached_property
    def estimate(self) -> Graded:
        """t̂ in x. The score equation is t = x + (small terms), and each pass gains an order."""
        pull, ring = self.model.lower_rows.derivative("t"), self.model.ring
        found = Graded((ring["x"],))
        for order in range(1, self.model.order + 1):
            found = pull.truncated(order).compose("t", Graded((*found.terms, ring.zero))) + ring["x"]
        return found

    @cached_property
    def deviance(self) -> Graded:
        """r² = 2{ℓ(t̂; x) − ℓ(0; x)}."""
        return self.model.log_likelihood.compose("t", self.estimate) * 2

    @cached_property
    def root(self) -> Graded:
        x = self.model.ring["x"]
        return (self.deviance / x**2).power(1, 2) * x

    @cached_property
    def density(self) -> Graded:
        """The density at t = 0, divided by pdf(x)."""
        return self.model.first_row.density.at_zero("t")

    def expectation(self, series: Graded) -> Graded:
        return (series * self.density).map(lambda term: normal_mean(term, "x", self.model.ring.zero))

    @cached_property
    def mean(self) -> Graded:
        return self.expectation(self.root)

    @cached_property
    def mean_square(self) -> Graded:
        return self.expectation(self.deviance)

    @cached_property
    def variance(self) -> Graded:
        return self.mean_square - self.mean * self.mean

    def terms(self, series: Graded) -> dict[int, Expr]:
        """One of the series above as {k: the coefficient of n^(−k/2)}, from k = 0."""
        return by_order(series, self.model.ring, first=0)

    @cached_property
    def a(self) -> Expr:
        return self.model.ring.expression(self.mean[1])

    @cached_property
    def b(self) -> Expr | None:
        """None at degree 3, which does not reach 1/n."""
        return self.terms(self.variance.truncated(2)).get(2)

    @cached_property
    def bartlett(self) -> Expr | None:
        return self.terms(self.mean_square.truncated(2)).get(2)

    @cached_property
    def adjusted(self) -> Expr:
        """The adjusted root, in r."""
        return adjusted_root(r, self.a, self.b or S.Zero, n)

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        order = min(self.model.order, THIRD_ORDER_DEGREE - 2)
        cdf = self.model.cdf_series.truncated(order).at_zero("t")
        return (
            Check(
                "E r has only odd powers of n^(−1/2), and var r only even",
                has_parity(self.mean, self.variance),
            ),
            Check(
                f"the adjusted root is standard normal {through(order)}",
                is_standard_normal(self.root, self.mean, self.variance, cdf),
            ),
        )


@cache
def likelihood_root(degree: int, form: Form) -> LikelihoodRoot:
    """The likelihood root of the canonical model, in the invariants of that form."""
    return LikelihoodRoot(canonical(degree, form))


def adjusted_root(root: Expr, a: Expr, b: Expr, size: Expr) -> Expr:
    return (root - a / sqrt(size)) / sqrt(1 + b / size)


def has_parity(mean: Graded, variance: Graded) -> bool:
    return not any(mean.terms[::2]) and not any(variance.terms[1::2])


def is_standard_normal(root: Graded, mean: Graded, variance: Graded, cdf: Graded) -> bool:
    """Whether Φ{(root − mean)/√variance} is the distribution function Φ(x) + cdf·pdf(x), to its order."""
    adjusted = (root - mean).truncated(cdf.order) * variance.truncated(cdf.order).power(-1, 2)
    return normal_excess(adjusted, "x") == cdf
