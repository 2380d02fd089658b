"""The normal circle: a flat prior misleads about a curved interest, and the prior ρ/ψ mends it.

ψ and ρ are the distances of θ and of y from the point (−R, 0).

    python derivations/circle/analysis.py [curves.pdf]
"""

import sys
from pathlib import Path

import numpy as np
import sympy
from scipy import integrate, special, stats
from sympy import Expr, Matrix, Poly, cos, factorial, pi, sin

import symasym

FOLDER = Path(__file__).parent
rho, psi = sympy.symbols("rho psi", positive=True)
angle = sympy.Symbol("lambda", real=True)


def matching_prior() -> Expr:
    """ℓ_p′ j̃_λλ / det[φ̂ − φ̃, φ̃_λ] in polar coordinates, as a density in (θ₁, θ₂). Here φ = θ."""
    phi, observed = psi * Matrix([cos(angle), sin(angle)]), Matrix([rho, 0])
    likelihood = -(observed - phi).dot(observed - phi) / 2
    (best,) = (
        a for a in sympy.solve(likelihood.diff(angle), angle) if likelihood.diff(angle, 2).subs(angle, a) < 0
    )
    directions = Matrix.hstack(observed - phi, phi.diff(angle))
    polar = likelihood.diff(psi) * -likelihood.diff(angle, 2) / directions.det()
    return sympy.simplify((polar / phi.jacobian([psi, angle]).det()).subs(angle, best))


def poisson_identity(degree: int = 12) -> tuple[Poly, Poly]:
    """Flat-prior minus frequentist p-value, and Pr(X₁ = X₂) for Poisson means ρ²/2 and ψ²/2, as series.

    The density of the distance ρ is ρ·k, and the flat-prior posterior of ψ is ψ·k, where k is the bivariate
    normal density integrated over the angle.
    """

    def truncated(expr: Expr) -> Poly:
        terms = Poly(expr, rho, psi).as_dict()
        return Poly({power: value for power, value in terms.items() if sum(power) <= degree}, rho, psi)

    orders = range(degree // 2 + 1)
    decay = sum((-(rho**2 + psi**2) / 2) ** k / factorial(k) for k in orders)
    cosines = [sympy.integrate(cos(angle) ** k, (angle, 0, 2 * pi)) / (2 * pi) for k in orders]
    kernel = truncated(decay * sum(cosines[k] * (rho * psi) ** k / factorial(k) for k in orders))
    frequentist, bayesian = (kernel * rho).integrate(rho), 1 - (kernel * psi).integrate(psi)
    equal = decay * sum((rho**2 / 2) ** k * (psi**2 / 2) ** k / factorial(k) ** 2 for k in orders)
    return truncated(bayesian - frequentist), truncated(equal)


def exact(distance: float, value: float) -> dict[str, float]:
    """Pr(ρ ≤ distance; ψ = value), and Pr(ψ ≥ value | y) under each prior."""

    def posterior(t: float) -> float:  # Under the prior ρ/ψ, up to a constant.
        return np.exp(-((distance - t) ** 2) / 2) * special.i0e(distance * t)

    above, below = integrate.quad(posterior, value, np.inf)[0], integrate.quad(posterior, 0, value)[0]
    return {
        "frequentist": stats.ncx2.cdf(distance**2, 2, value**2),
        "posterior_flat": stats.ncx2.sf(value**2, 2, distance**2),
        "difference": stats.skellam.pmf(0, distance**2 / 2, value**2 / 2),
        "posterior_prior_r_over_psi": above / (above + below),
    }


def curves(values: np.ndarray) -> dict[str, list[float]]:
    fit = symasym.infer(
        FOLDER / "model.toml", FOLDER / "data.csv", interest="sqrt((R + theta1)^2 + theta2^2)"
    )
    known, tests = (
        [exact(fit.estimate, value) for value in values],
        [fit.test(value, "flat") for value in values],
    )
    return {
        "frequentist": [row["frequentist"] for row in known],
        "Phi(r*)": [test.significance for test in tests],
        "prior rho/psi": [row["posterior_prior_r_over_psi"] for row in known],
        "flat prior": [row["posterior_flat"] for row in known],
        "flat, Laplace": [test.posterior for test in tests],
        "Pr(X1 = X2)": [row["difference"] for row in known],
    }


def main(plot: str | None = None) -> None:
    print(f"The matching prior is {matching_prior()}.")
    difference, equal = poisson_identity()
    print(
        f"Flat-prior minus frequentist p-value equals Pr(X1 = X2) through degree 12: {difference == equal}\n"
    )
    values = np.arange(1, 5.5, 0.5)
    table = curves(values)
    print("psi", *(f"{name:>14}" for name in table))
    for value, row in zip(values, zip(*table.values(), strict=True), strict=True):
        print(value, *(f"{cell:14.5f}" for cell in row))
    if plot:
        from matplotlib.figure import Figure

        axes, values = Figure().subplots(), np.linspace(0.3, 6, 58)
        for name, curve in curves(values).items():
            axes.plot(values, curve, label=name)
        axes.set_xlabel("ψ")
        axes.legend()
        axes.figure.savefig(plot)


if __name__ == "__main__":
    main(*sys.argv[1:2])
