"""r, q and r* at the observed point x = 0 of the exponential form, as series.

There φ = t, the estimate is 0 and the information is 1, so q = −t, and r comes from column 0 alone.
"""

from dataclasses import dataclass
from functools import cache, cached_property

from symasym.algebra.graded import Graded, replace
from symasym.theory.canonical import Canonical, canonical


@dataclass(frozen=True)
class Observed:
    """The statistics at x = 0. `Graded` attributes are polynomials in t unless they say otherwise."""

    model: Canonical

    @cached_property
    def log_likelihood(self) -> Graded:
        return self.model.log_likelihood.at_zero("x")

    @cached_property
    def ratio(self) -> Graded:
        """r/q = (−2ℓ/t²)^(1/2)."""
        return (self.log_likelihood * -2 / self.model.ring["t"] ** 2).power(1, 2)

    @cached_property
    def root(self) -> Graded:
        return self.ratio * -self.model.ring["t"]

    @cached_property
    def adjustment(self) -> Graded:
        """r* − r = log(q/r)/r. The logarithm vanishes at t = 0, which removes the singularity."""
        return self.ratio.log() / self.model.ring["t"] * self.ratio.power(-1)

    @cached_property
    def rstar(self) -> Graded:
        return self.root + self.adjustment

    @cached_property
    def _parameter(self) -> Graded:
        """t as a series in r."""
        return (-self.root).inverse("t").map(lambda term: replace(term, "t", -self.model.ring["r"]))

    def in_root(self, series: Graded) -> Graded:
        """A series in t, written in r."""
        return series.compose("t", self._parameter)


@cache
def observed(degree: int) -> Observed:
    """The statistics of the canonical exponential model of that degree."""
    return Observed(canonical(degree, "exponential"))
