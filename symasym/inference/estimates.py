"""Estimates of ψ that maximise an adjusted profile log-likelihood."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial

from symasym.inference.newton import Surface, maximise
from symasym.inference.pivots import scale_slot
from symasym.inference.profile import Constrained
from symasym.inference.significance import Significance
from symasym.inference.slots import derivative

STENCIL = np.arange(-4.0, 5)


@dataclass(frozen=True)
class Estimate:
    estimate: float
    se: float


def modified_profile(significance: Significance) -> Estimate | None:
    if significance.fitted.likelihood.size == 1:
        return Estimate(significance.estimate, significance.se)
    return _maximum(significance, significance.adjustment)


def marginal(significance: Significance) -> Estimate | None:
    """From ℓ_p − ½ log det j̃_λλ with λ among (β, log σ). None outside regression-scale models."""
    if not _is_regression_scale(significance):
        return None

    def adjustment(fits: Constrained) -> np.ndarray:
        # The bordered determinant holds the squared length of the gradient of ψ, whose direction is fixed.
        return np.log(np.linalg.norm(fits.normal, axis=1)) - significance.log_det_nuisance(fits) / 2

    return _maximum(significance, adjustment)


def _is_regression_scale(significance: Significance) -> bool:
    """Whether the working coordinates are β and log σ, and fixing ψ fixes σ or a linear function of β."""
    problem, interest = significance.fitted.problem, significance.interest
    found = scale_slot(problem.row)
    if found is None:
        return False
    slot, is_logarithm = found
    scale, *others = problem.designs[slot].parameters
    limited = list(significance.fitted.coordinates.limited)
    in_logs = (
        not limited
        if is_logarithm
        else limited == [scale] and problem.low[scale] == 0 == 1 / problem.high[scale]
    )
    if others or not in_logs or scale in problem.designs[1 - slot].parameters:
        return False
    is_linear = not any(derivative(interest.expr, symbol).free_symbols for symbol in interest.symbols)
    return len(interest.indices) == 1 or (is_linear and scale not in interest.indices)


def _maximum(significance: Significance, adjustment: Callable[[Constrained], np.ndarray]) -> Estimate | None:
    step, branch = significance.step, significance.profile.branches[0]

    def objective(psi: np.ndarray, members: np.ndarray) -> Surface:
        fits = branch.fit(psi[0] + step * STENCIL)
        values = fits.value + adjustment(fits)
        series = np.linalg.solve(polynomial.polyvander(STENCIL / 4, 8), values)
        slope, bend = series[1] / (4 * step), 2 * series[2] / (4 * step) ** 2
        return Surface(psi.copy(), values[[4]], np.array([[slope]]), np.array([[[-bend]]]))

    ascent = maximise(objective, np.array([[significance.estimate]]), iterations=30, tolerance=1e-16)
    estimate, information = ascent.surface.point.item(), ascent.surface.information.item()
    if not (ascent.levelled[0] and 0 < information**-1 < (1e3 * significance.se) ** 2):
        return None
    return Estimate(estimate + ascent.step.item(), information**-0.5)
