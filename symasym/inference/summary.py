"""Everything that the reports show about a fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from symasym.inference.analysis import METHODS, Analysis, Test
from symasym.inference.estimates import Estimate
from symasym.inference.fitted import Fitted, quietly
from symasym.inference.intervals import Interval, Pair, confidence_set, normal_quantile
from symasym.inference.progress import counting, progress

CURVE_POINTS = 81


@dataclass(frozen=True)
class Curves:
    """Functions of ψ on a grid, NaN where they do not exist. Each log-likelihood peaks at 0."""

    psi: np.ndarray
    profile: np.ndarray
    modified_profile: np.ndarray
    significance: dict[str, np.ndarray]
    """Φ of the Wald statistic, of r and of r*."""


class Findings:
    """The results for one interest. Each is worked out when it is first shown."""

    def __init__(self, analysis: Analysis, level: float, values: Sequence[float], prior: str | None) -> None:
        self._analysis, self._level, self._prior = analysis, level, prior
        self._intervals: dict[str, Interval] = {}
        self.name, self.mle = analysis.name, analysis.mle
        self.tests: list[Test] = [analysis.test(value, prior) for value in values]
        self.interval("rstar")

    @property
    def estimates(self) -> dict[str, Estimate | None]:
        return self._analysis.estimates

    def interval(self, method: str) -> Pair | None:
        if method not in self._intervals:
            is_posterior = method == "posterior" and self._prior
            self._intervals[method] = (
                self._analysis.posterior_interval(self._level, str(self._prior))
                if is_posterior
                else self._analysis.interval(self._level, method)
            )
        return self._intervals[method].limits

    @property
    def intervals(self) -> dict[str, Pair | None]:
        return {
            method: self.interval(method) for method in [*METHODS, *(["posterior"] if self._prior else [])]
        }

    @cached_property
    @quietly
    def confidence_set(self) -> list[Pair]:
        significance, limits = self._analysis.significance, self.interval("r")
        if len(significance.fitted.modes) > 1:
            return confidence_set(significance, self._level)
        return [limits] if limits else []

    @property
    def notes(self) -> list[str]:
        """About the results worked out so far."""
        of_intervals = [note for interval in self._intervals.values() for note in interval.notes]
        return list(dict.fromkeys(of_intervals + [test.note for test in self.tests if test.note]))

    @cached_property
    @quietly
    @counting("curves")
    def curves(self) -> Curves:
        from scipy.special import ndtr

        significance, (estimate, se) = self._analysis.significance, vars(self.mle).values()
        limits = np.array([estimate, *(self.interval("r") or ()), *(self.interval("rstar") or ())])
        low, high = limits.min(), limits.max()
        low = low - (estimate - low) / 2 if -np.inf < low < estimate else estimate - 4 * se
        high = high + (high - estimate) / 2 if estimate < high < np.inf else estimate + 4 * se
        ends = significance.interest.range
        psi = np.linspace(max(low, ends[0]), min(high, ends[1]), CURVE_POINTS + 2)[1:-1]
        roots = significance.roots(psi, significance.departure)
        adjustment = -roots.r * significance.roots(psi, significance.nuisance_departure).correction
        modified = adjustment - roots.r**2 / 2
        statistics = {"wald": (estimate - psi) / se, "r": roots.r, "rstar": roots.rstar}
        tails = {name: ndtr(values) for name, values in statistics.items()}
        return Curves(psi, -(roots.r**2) / 2, modified - np.fmax.reduce(modified), tails)


@dataclass(frozen=True)
class Summary:
    fitted: Fitted
    level: float
    prior: str | None
    findings: list[Findings]
    is_table: bool
    """Whether the findings are for every parameter, no interest having been named."""

    @property
    def notes(self) -> list[str]:
        dropped = self.fitted.problem.row_names.dropped
        notes = [f"rows left out for missing values: {dropped}"] if dropped else []
        return notes + self.fitted.warnings + [note for findings in self.findings for note in findings.notes]


def summarise(
    fitted: Fitted, analysis: Analysis | None, level: float, values: Sequence[float], prior: str | None
) -> Summary:
    """With no interest, each parameter is tested at the values in its range, by default 0."""
    normal_quantile(level)
    if analysis is not None:
        return Summary(fitted, level, prior, [Findings(analysis, level, values, prior)], False)
    problem, findings = fitted.problem, []
    for name, low, high in progress(
        list(zip(problem.parameters, problem.low, problem.high, strict=True)), "r*"
    ):
        analysis = Analysis(fitted, name)
        possible = [value for value in list(values) or [0.0] if low < value < high and analysis.can_be(value)]
        findings.append(Findings(analysis, level, possible, prior))
    return Summary(fitted, level, prior, findings, True)
