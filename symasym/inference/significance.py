"""r, q and r* as functions of ψ, smooth through the estimate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from symasym.inference.fitted import Fitted
from symasym.inference.interest import Interest
from symasym.inference.interpolation import NODES, interpolate
from symasym.inference.profile import Constrained, Profile, bordered

LONGEST_STEP = 0.5
"""Results within one step of the estimate are interpolated. This bounds the step, in standard errors."""

Departure = Callable[[Constrained, np.ndarray], np.ndarray]
"""log(Q/r) for some statistic Q, from the constrained fits and r."""


@dataclass(frozen=True)
class Roots:
    r: np.ndarray
    correction: np.ndarray
    """log(Q/r)/r, which makes r into r*. NaN where Q/r is not positive."""
    outside: np.ndarray

    @property
    def rstar(self) -> np.ndarray:
        return self.r + self.correction

    @property
    def lugannani_rice(self) -> np.ndarray:
        """The normal quantile of Φ(r) + pdf(r)(1/r − 1/q), found from the smaller tail."""
        from scipy import special

        r, side = self.r, np.where(self.r > 0, -1, 1)
        difference = self.correction * special.exprel(-self.correction * r)
        mills = np.sqrt(np.pi / 2) * special.erfcx(np.abs(r) / np.sqrt(2))
        return side * special.ndtri_exp(np.log((mills + side * difference) / np.sqrt(2 * np.pi)) - r**2 / 2)


class Significance:
    def __init__(self, fitted: Fitted, interest: Any) -> None:
        self.fitted = fitted
        self.interest = Interest(interest, fitted.problem, fitted.coordinates)
        self.profile = Profile(fitted.likelihood, self.interest, fitted.modes)
        self.estimate, self.se = self.profile.estimate, self.profile.se
        self.confidence_sets: dict[float, list[tuple[float, float]]] = {}
        self.log_det_information = np.linalg.slogdet(fitted.mode.information)[1]

    def roots(self, psi: np.ndarray, departure: Departure | None) -> Roots:
        """r at each value and, given a departure, its correction."""
        distance = np.abs(psi - self.estimate)
        near = distance < LONGEST_STEP * self.se
        if near.any():
            near &= distance < self.step
        r, correction, outside = np.zeros(len(psi)), np.zeros(len(psi)), np.zeros(len(psi), bool)
        if not near.all():
            fits = self.profile.fit(psi[~near])
            r[~near], outside[~near] = self.root(fits), fits.outside
            if departure is not None:
                correction[~near] = departure(fits, r[~near]) / r[~near]
        if near.any():
            # r/(ψ̂ − ψ) and the correction are smooth, but their formulas cancel to nothing here.
            fits, steps = self._neighbours[1], (psi[near] - self.estimate) / self.step
            roots = self.root(fits)
            r[near] = steps * interpolate(NODES, (roots / NODES)[:, None], steps)
            if departure is not None:
                correction[near] = interpolate(NODES, (departure(fits, roots) / roots)[:, None], steps)
        return Roots(r, correction, outside)

    def root(self, fits: Constrained) -> np.ndarray:
        deviance = -2 * np.where((fits.value > 0) & (fits.value < 1e-8), 0, fits.value)
        return np.sign(self.estimate - fits.psi) * np.sqrt(deviance)

    @property
    def step(self) -> float:
        """A distance in ψ over which the profile is nearly quadratic."""
        return self._neighbours[0]

    @cached_property
    def _neighbours(self) -> tuple[float, Constrained]:
        # The error of r* is the rounding of the log-likelihood over r³, so more of it needs more room.
        mode = self.fitted.mode
        rounding = self.fitted.likelihood.rounding(mode.point[None])[0] / self.fitted.likelihood.count**0.5
        rounding += 1e-16 * np.sqrt(mode.distances(np.zeros((1, len(mode.point))))[0])
        step = float(np.clip(np.cbrt(1e7 * rounding), 0.05, LONGEST_STEP)) * self.se
        while True:
            fits = self.profile.branches[0].fit(self.estimate + step * NODES)
            bend = np.abs(self.root(fits) * self.se / (step * NODES) + 1)
            if (bend < 0.04).all() or step < 1e-4 * self.se:
                return step, fits
            step /= 2

    def q(self, fits: Constrained) -> np.ndarray:
        """det[φ̂ − φ̃, φ̃_λ] / det φ̂_θ · (det ĵ / det j̃_λλ)^(1/2)."""
        tangent = self.fitted.tangent
        phi, slope = tangent.phi(fits.point)
        sign, log_det = np.linalg.slogdet(bordered(slope, phi, fits.normal))
        size = log_det - tangent.log_det + (self.log_det_information - self.log_det_nuisance(fits)) / 2
        return sign * tangent.sign * np.exp(size)

    def departure(self, fits: Constrained, r: np.ndarray) -> np.ndarray:
        return np.log(self.q(fits) / r)

    def log_det_nuisance(self, fits: Constrained) -> np.ndarray:
        """log det j̃_λλ, with λ such that (ψ, λ) keeps volumes. NaN without an interior maximum."""
        sign, log_det = np.linalg.slogdet(bordered(fits.information, fits.normal, fits.normal))
        return np.where(fits.interior & (sign < 0), log_det, np.nan)

    def adjustment(self, fits: Constrained) -> np.ndarray:
        """ℓ_mp − ℓ_p = ½ log det j̃_λλ − log det(φ̃_λᵀ M_λ), less its value at the estimate."""
        tangent, information = self.fitted.tangent, self.fitted.mode.information
        normal = self.profile.branches[0].normal
        mixed = tangent.phi(fits.point)[1].transpose(0, 2, 1) @ np.linalg.solve(tangent.slope.T, information)
        log_det_mixed = np.linalg.slogdet(bordered(mixed, fits.normal, normal))[1]
        at_estimate = self.log_det_information + 2 * np.log(self.se)
        return (self.log_det_nuisance(fits) + at_estimate) / 2 - log_det_mixed

    def nuisance_departure(self, fits: Constrained, r: np.ndarray) -> np.ndarray:
        """The part of log(q/r) that is due to the nuisance parameters."""
        return -self.adjustment(fits) if self.fitted.likelihood.size > 1 else np.zeros(len(r))
