"""Priors along the profile curve, and the Laplace tail formula for the posterior.

Pr(ψ ≥ value | y) = Φ(r + log(Q/r)/r), with Q = ℓ_p′ (det j̃_λλ / det ĵ)^(1/2) π̂/π̃.
"""

from functools import partial

import numpy as np

from symasym.errors import UsageError
from symasym.inference.location import location_jacobian, solve_each
from symasym.inference.profile import Constrained, bordered
from symasym.inference.significance import Departure, Significance

PRIORS = ("flat", "matching", "location")


def posterior_departure(significance: Significance, prior: str) -> Departure:
    if prior not in PRIORS:
        raise UsageError(f"the prior must be one of {', '.join(PRIORS)}, not {prior!r}")
    return partial(_departure, significance, prior)


def prior_density(significance: Significance, psi: np.ndarray, prior: str) -> np.ndarray:
    """As a density in the parameters as typed, at each constrained fit, relative to that at the estimate."""
    flat, other = (
        significance.roots(psi, posterior_departure(significance, name)) for name in ("flat", prior)
    )
    return np.exp(flat.r * (flat.correction - other.correction))


def _departure(significance: Significance, prior: str, fits: Constrained, r: np.ndarray) -> np.ndarray:
    log_ratio = (significance.log_det_nuisance(fits) - significance.log_det_information) / 2
    log_prior = {"flat": _flat, "matching": _matching, "location": _location}[prior](significance, fits)
    return np.log(fits.slope / r) + log_ratio - log_prior


def _flat(significance: Significance, fits: Constrained) -> np.ndarray:
    """Each of these is log π̃/π̂, for a density in the working coordinates."""
    slopes = significance.fitted.coordinates.bounded(np.vstack([significance.fitted.mode.point, fits.point]))[
        1
    ]
    return np.log(slopes[1:] / slopes[0]).sum(axis=1)


def _matching(significance: Significance, fits: Constrained) -> np.ndarray:
    """ℓ_p′ det j̃_λλ / det[φ̂ − φ̃, φ̃_λ], under which the posterior tail is Φ(r*)."""
    tangent = significance.fitted.tangent
    phi, slope = tangent.phi(fits.point)
    sign, log_det = np.linalg.slogdet(bordered(slope, phi, fits.normal))
    log_ratio = significance.log_det_nuisance(fits) - significance.log_det_information
    return np.log(fits.slope * sign * tangent.sign) + log_ratio - log_det + tangent.log_det


def _location(significance: Significance, fits: Constrained) -> np.ndarray:
    """|∂ψ/∂β|⁻¹ det j̃_λλ / det(φ̃_λᵀφ̃_λ)^(1/2), with φ scaled so that its information at the estimate is 1."""
    fitted = significance.fitted
    standardise = np.linalg.cholesky(fitted.mode.information).T @ np.linalg.inv(fitted.tangent.slope)
    slope = standardise @ fitted.tangent.phi(fits.point)[1]
    beta = np.linalg.cholesky(fitted.mode.information).T @ location_jacobian(fitted, fits.point)
    by_beta = solve_each(beta.transpose(0, 2, 1), fits.normal)
    log_det_phi = np.linalg.slogdet(bordered(slope.transpose(0, 2, 1) @ slope, fits.normal, fits.normal))[1]
    value = significance.log_det_nuisance(fits) - log_det_phi / 2 - np.log(np.linalg.norm(by_beta, axis=1))
    return value - significance.log_det_information / 2
