"""Beyond r*: Φ⁻¹{F(0; t)} − r* = Σ_{k≥3} n^(−k/2) R_k(r), where R_k is a polynomial of degree k − 3."""

from dataclasses import dataclass
from functools import cache, cached_property

from sympy import Expr

from symasym.algebra.graded import Graded
from symasym.algebra.normal import normal_quantile
from symasym.algebra.polynomials import coefficients
from symasym.theory.observed import Observed, observed
from symasym.theory.records import Check
from symasym.theory.symbols import by_order, in_powers_of_n

FIRST_ORDER = 3
"""r* leaves an error of order n^(−3/2)."""


@dataclass(frozen=True)
class BeyondRstar:
    """The terms that r* leaves out, in the invariants of the exponential form."""

    observed: Observed

    @cached_property
    def quantile(self) -> Graded:
        """Φ⁻¹{F(0; t)}, in t."""
        model = self.observed.model
        return normal_quantile(-model.ring["t"], model.cdf_series.at_zero("x"), "t")

    @cached_property
    def remainder(self) -> Graded:
        """Φ⁻¹{F(0; t)} − r*, in r."""
        return self.observed.in_root(self.quantile - self.observed.rstar)

    @cached_property
    def polynomials(self) -> dict[int, Expr]:
        """{k: R_k(r)}. Degree d gives k = 3, …, d − 2."""
        return by_order(self.remainder, self.observed.model.ring, FIRST_ORDER)

    @cached_property
    def error(self) -> Expr:
        """The estimate of what r* lacks, on the normal scale."""
        return in_powers_of_n(self.polynomials)

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        if self.remainder.order < FIRST_ORDER:
            return ()
        return (
            Check("each R_k is a polynomial in r of degree at most k − 3", has_low_degrees(self.remainder)),
        )


@cache
def beyond_rstar(degree: int) -> BeyondRstar:
    """The terms beyond r* that the array of that degree determines."""
    return BeyondRstar(observed(degree))


def has_low_degrees(remainder: Graded) -> bool:
    """Whether order k has degree k − 3 at most in r. The orders of F itself have degree 3k − 1."""
    return all(len(coefficients(term, "r")) <= max(k - 2, 0) for k, term in enumerate(remainder.terms))
