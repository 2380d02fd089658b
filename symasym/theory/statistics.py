"""The tangent exponential model of a typed log-density: φ(θ), r, q, the tail formulas and p_TEM."""

from dataclasses import dataclass

from sympy import Expr, Symbol, exp, log, sign, sqrt

from symasym.algebra.special import Phi, normal_density
from symasym.theory.along import Likelihood


@dataclass(frozen=True)
class Statistics:
    """Functions of θ at y = y⁰. Tail areas are Pr(Y ≤ y⁰) where a₁₁ > 0, and Pr(Y ≥ y⁰) where a₁₁ < 0."""

    log_likelihood: Expr
    """ℓ(θ; y⁰) − ℓ(θ̂; y⁰)."""
    phi: Expr
    """φ(θ) = ∂ℓ/∂y at y⁰."""
    r: Expr
    q: Expr
    rstar: Expr
    """The tail area is Φ(r*). Like the next, this has a removable singularity at θ̂."""
    lugannani_rice: Expr
    estimate: Symbol
    """The maximiser of ℓ(θ; y⁰) + φ(θ)·score. The next two are functions of it."""
    score: Expr
    """The variable of p_TEM: the score at θ⁰ in the φ scale, which is about y − y⁰."""
    tangent_density: Expr
    """p_TEM, the density of that score."""


def statistics(likelihood: Likelihood, constant: Expr) -> Statistics:
    """`constant` is the c of p_TEM."""
    expansion, tidy, a, size = likelihood.expansion, likelihood.tidy, likelihood.derivative, likelihood.size
    theta, named = expansion.theta, expansion.name_if_long
    drop = -likelihood.change(0, 0)
    r = sign(likelihood.start - theta, evaluate=False) * sqrt(2 * size * drop)
    q = sqrt(size) * tidy(-likelihood.phi_change / likelihood.phi_unit)
    short_r, short_q = named(f"r_{theta}", r, 1), named(f"q_{theta}", q, 1)

    estimate = expansion.field.definitions.fresh(f"{theta}_x")
    score = tidy(-a(1, 0) / a(1, 1))
    information = tidy(-(a(2, 0) + score * a(2, 1)) / a(1, 1) ** 2) / size

    def at_estimate(name: str, expr: Expr) -> Expr:
        return named(name, expr.xreplace({theta: estimate}))

    score, phi = at_estimate("score_x", score), likelihood.phi_change.as_independent(theta, as_Add=True)[1]
    exponent = at_estimate("drop_x", drop) - drop + (phi - at_estimate("phi_x", phi)) * score
    return Statistics(
        log_likelihood=-size * drop,
        phi=size * a(0, 1),
        r=r,
        q=q,
        rstar=short_r + log(short_q / short_r) / short_r,
        lugannani_rice=Phi(short_r) + normal_density(short_r) * (1 / short_r - 1 / short_q),
        estimate=estimate,
        score=score,
        tangent_density=constant * exp(size * exponent) / sqrt(at_estimate("j_x", information)),
    )
