"""Inference about one parameter of interest: estimates, intervals and tests."""

from dataclasses import dataclass
from functools import cached_property
from math import erfc, isfinite, sqrt
from operator import attrgetter
from typing import Any

import numpy as np

from symasym.errors import DataError, UsageError
from symasym.inference.estimates import Estimate, marginal, modified_profile
from symasym.inference.fitted import Fitted, quietly
from symasym.inference.intervals import (
    Interval,
    confidence_set,
    normal_quantile,
    solve_interval,
    why_undefined,
)
from symasym.inference.priors import posterior_departure
from symasym.inference.progress import counting
from symasym.inference.significance import Significance

METHODS = ("wald", "r", "rstar", "lugannani_rice", "modified_profile", "marginal")


@dataclass(frozen=True)
class Test:
    """A test of one value. Where r* does not exist its fields are None, and `note` says why."""

    __test__ = False  # pytest would take the class for one of its own

    value: float
    wald: float
    r: float | None = None
    q: float | None = None
    rstar: float | None = None
    significance: float | None = None
    """Φ(r*)."""
    p_value: float | None = None
    """Two-sided."""
    nuisance: float | None = None
    """The part of r* − r that is due to the nuisance parameters."""
    information: float | None = None
    """The rest of r* − r."""
    posterior: float | None = None
    """Pr(ψ ≥ value | y), if a prior was named."""
    note: str | None = None

    @property
    def wald_p_value(self) -> float:
        return 2 * normal_cdf(-abs(self.wald))


def normal_cdf(z: float) -> float:
    return erfc(-z / sqrt(2)) / 2


class Analysis:
    @quietly
    def __init__(self, fitted: Fitted, interest: Any) -> None:
        self.significance = Significance(fitted, interest)
        self.name = self.significance.interest.name
        self.mle = Estimate(self.significance.estimate, self.significance.se)

    @cached_property
    @quietly
    @counting("estimates")
    def estimates(self) -> dict[str, Estimate | None]:
        return {
            "mle": self.mle,
            "modified_profile": modified_profile(self.significance),
            "marginal": marginal(self.significance),
        }

    @quietly
    @counting("interval")
    def interval(self, level: float, method: str) -> Interval:
        significance = self.significance
        if method == "r":
            return solve_interval(significance, level, "r", None)
        if method == "rstar":
            return solve_interval(significance, level, "r*", significance.departure)
        if method == "lugannani_rice":
            return solve_interval(
                significance, level, "Lugannani–Rice", significance.departure, attrgetter(method)
            )
        if method not in METHODS:
            raise UsageError(f"the method must be one of {', '.join(METHODS)}, not {method!r}")
        z, found = normal_quantile(level), self.mle if method == "wald" else self.estimates[method]
        if found is not None:
            return Interval((found.estimate - z * found.se, found.estimate + z * found.se))
        if method == "marginal":
            return Interval(None)
        return Interval(None, (f"the modified profile log-likelihood for {self.name} has no maximum",))

    @quietly
    @counting("posterior interval")
    def posterior_interval(self, level: float, prior: str) -> Interval:
        departure = posterior_departure(self.significance, prior)
        return solve_interval(self.significance, level, f"{prior}-prior posterior", departure)

    @quietly
    @counting("test")
    def test(self, value: float, prior: str | None = None) -> Test:
        significance, psi = self.significance, self.values([value])
        value, wald = float(psi[0]), (self.mle.estimate - float(psi[0])) / self.mle.se
        roots = significance.roots(psi, significance.departure)
        if roots.outside[0]:
            raise DataError(f"{self.name} cannot be {value:g} in this model with these data")
        r, rstar = float(roots.r[0]), float(roots.rstar[0])
        if self._is_split or not isfinite(rstar):
            q = float(significance.q(significance.profile.fit(psi))[0])
            reason = (
                "it would describe one mode only" if self._is_split else why_undefined(significance, value)
            )
            return Test(value, wald, _finite(r), _finite(q), note=f"no r* for {self.name}: {reason}")
        nuisance = float(significance.roots(psi, significance.nuisance_departure).correction[0])
        posterior, note = None, None
        if prior is not None:
            posterior = _finite(
                normal_cdf(significance.roots(psi, posterior_departure(significance, prior)).rstar[0])
            )
            if posterior is None:
                note = f"no posterior tail at {self.name} = {value:g}: Laplace's formula breaks down there"
        q = r * float(np.exp(r * roots.correction[0]))
        tails = normal_cdf(rstar), 2 * normal_cdf(-abs(rstar))
        return Test(value, wald, r, q, rstar, *tails, nuisance, rstar - r - nuisance, posterior, note)

    @cached_property
    def _is_split(self) -> bool:
        """Whether separate modes share the usual confidence set."""
        return len(self.significance.fitted.modes) > 1 and len(confidence_set(self.significance, 0.95)) > 1

    @quietly
    @counting("test")
    def can_be(self, value: float) -> bool:
        """Whether the model is defined with ψ at this value."""
        return not self.significance.roots(np.array([value]), None).outside[0]

    def values(self, given: Any) -> np.ndarray:
        """Values of ψ from the user, which must lie inside its range."""
        try:
            psi = np.array(given, dtype=float).ravel()
        except (TypeError, ValueError):
            raise UsageError(f"a value of {self.name} must be a number, not {given!r:.60}") from None
        low, high = self.significance.interest.range
        for value in psi[~((low < psi) & (psi < high))]:
            raise UsageError(f"{self.name} = {value:g} is not inside its range ({low:g}, {high:g})")
        return psi


def _finite(value: float) -> float | None:
    return value if isfinite(value) else None
