"""The maximum of the likelihood, and any other modes."""

from dataclasses import dataclass

import numpy as np

from symasym.inference.diagnosis import is_regular, no_maximum
from symasym.inference.likelihood import Likelihood
from symasym.inference.newton import Ascent, Mode, Surface, maximise
from symasym.inference.rivals import SEARCH_CELLS, along_rays, is_concave, through_rows
from symasym.inference.start import StartSearch

MOST_ROUNDING = 0.1
"""Where the log-likelihood has a larger rounding error, an apparent mode is noise."""


@dataclass(frozen=True)
class Maximum:
    modes: list[Mode]
    """The highest first. Values are relative to the highest."""
    log_likelihood: float
    higher_edge: np.ndarray | None
    """A point on the way to a boundary at which the likelihood exceeds every mode, if one was met."""


def find_maximum(likelihood: Likelihood) -> Maximum:
    """Also sets the likelihood's baseline, so that it is 0 at the maximum."""
    search, found = StartSearch(likelihood), _Found(likelihood)
    found.climb(search.first[None])
    row = likelihood.row
    is_nonlinear = len(row.slots) > 2 or (len(row.slots) == 2 and row.covariates and not row.discrete)
    count = 24 if likelihood.count * likelihood.size < SEARCH_CELLS else 2
    if not found.modes or (is_nonlinear and not search.given.all()):
        found.climb(search.others(count))
    if not found.modes:
        found.climb(search.positive(count // 2))
    if not found.modes:
        raise no_maximum(likelihood, found.best_failure(), search)
    # With one slot, and each row concave in it, no other mode exists.
    searched = int(len(row.slots) == 1 and not row.margins and is_concave(likelihood, found.modes[0], 0))
    while searched < min(len(found.modes), 4):
        mode = found.modes[searched]
        found.climb(np.vstack([along_rays(likelihood, mode), through_rows(likelihood, mode)]), is_rival=True)
        searched += 1
    # Rounding must not decide between modes of equal height.
    top = max(mode.value for mode in found.modes)
    modes = sorted(found.modes, key=lambda mode: round(top - mode.value, 8))
    top = modes[0].value
    # A spike of the likelihood is passed over, as is usual, but a higher plateau is the estimate.
    for failure in found.failures:
        if failure.converged[0] and failure.surface.value[0] > top + 1e-4:
            raise no_maximum(likelihood, failure, search)
    likelihood.baseline = likelihood.rows(modes[0].point[None])[0]
    edge = found.best_failure().surface if found.failures else None
    return Maximum(
        [Mode(mode.point, min(0.0, mode.value - top), mode.information) for mode in modes],
        top,
        edge.point[0] if edge is not None and edge.value[0] > top + 1e-6 else None,
    )


class _Found:
    """The distinct modes reached so far, and the climbs that reached none, less their rounding error."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        self.modes: list[Mode] = []
        self.failures: list[Ascent] = []

    def climb(self, starts: np.ndarray, is_rival: bool = False) -> None:
        iterations = 40 if is_rival else 300
        limited = self.likelihood.coordinates.limited
        ascent = maximise(
            self.likelihood.surface,
            starts,
            iterations,
            logarithms=limited,
            abandon=self._is_known,
            shorten=self._shorten if is_rival else None,
        )
        for index in np.flatnonzero(~self._is_known(ascent.surface)):
            one = ascent.only(int(index))
            if self._is_known(one.surface)[0]:
                continue
            rounding = self.likelihood.rounding(one.surface.point)
            one.converged &= rounding < MOST_ROUNDING
            if not is_regular(self.likelihood, one, rounding[0]):
                one.surface.value -= 100 * rounding
                self.failures.append(one)
                continue
            mode = Mode(one.surface.point[0], one.surface.value[0], one.surface.information[0])
            if not any(self._is_same_distribution(mode, other) for other in self.modes):
                self.modes.append(mode)

    def best_failure(self) -> Ascent:
        return max(self.failures, key=lambda ascent: np.nan_to_num(ascent.surface.value[0], nan=-np.inf))

    def _shorten(self, surface: Surface, step: np.ndarray) -> np.ndarray:
        """Between modes the curvature is slight, and Newton's step would overshoot them all."""
        mode = self.modes[0]
        allowed = 0.5 * mode.distances(surface.point) / mode.distances(mode.point + step)
        return step * np.sqrt(np.fmin(1, allowed))[:, None]

    def _is_known(self, surface: Surface) -> np.ndarray:
        """Whether each point is on the slope of a known mode, with a gradient that points to it."""
        known = np.zeros(len(surface.point), bool)
        for mode in self.modes:
            distances = mode.distances(surface.point)
            missed = mode.distances(surface.point + surface.gradient @ mode.covariance)
            known |= (distances < 9) & (missed < distances / 6 + 1e-6) & (surface.value < mode.value + 1e-6)
        return known

    def _is_same_distribution(self, mode: Mode, other: Mode) -> bool:
        """As with σ and −σ, an angle and its next turn, or the labels of a mixture."""
        if abs(mode.value - other.value) > 1e-6:
            return False
        first, second = self.likelihood.rows(np.array([mode.point, other.point]))
        return np.allclose(first, second, rtol=1e-7, atol=1e-7)
