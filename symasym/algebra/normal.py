"""Integrals of polynomials against a normal density of variance 1."""

from symasym.algebra.graded import Graded, replace
from symasym.algebra.polynomials import Polynomial, generator


def smooth(polynomial: Polynomial, name: str, variance: int = 1) -> Polynomial:
    """E p(v + Z) = exp(variance·D²/2) p, for Z ~ N(0, variance). Variance −1 undoes variance 1."""
    total, term, m = polynomial, polynomial, 0
    while term:
        m += 1
        term = term.derivative(name).derivative(name) * variance / (2 * m)
        total = total + term
    return total


def normal_mean(polynomial: Polynomial, name: str, centre: Polynomial) -> Polynomial:
    """∫ p(v) pdf(v − centre) dv over the whole line."""
    return replace(smooth(polynomial, name), name, centre)


def antiderivative(polynomial: Polynomial, name: str, centre: Polynomial) -> tuple[Polynomial, Polynomial]:
    """(m, Q) such that the integral of p·pdf(· − centre) up to v is m Φ(v − centre) + Q(v) pdf(v − centre).

    With z = v − centre and p = zA + c, integration by parts gives ∫ p pdf = −A pdf + ∫ (A′ + c) pdf.
    """
    z = generator(polynomial, name) - centre
    mean = bounded = 0 * polynomial
    while polynomial:
        quotient, constant = divmod(polynomial, z)
        if constant.derivative(name):
            raise ValueError(f"{name} must come before the generators of the centre in the ring")
        mean, bounded, polynomial = mean + constant, bounded - quotient, quotient.derivative(name)
    return mean, bounded


def normal_quantile(centre: Polynomial, excess: Graded, name: str) -> Graded:
    """Φ⁻¹{Φ(v) + pdf(v)·excess} by Taylor's formula, for v = centre = ± the generator of that name.

    The m-th derivative of Φ⁻¹ at Φ(v) is P_m(v)/pdf(v)^m, with P₁ = 1 and P_(m+1) = P_m′ + m v P_m.
    """
    total, power, factor = Graded.constant(centre, excess.order), excess, 0 * centre + 1
    for m in range(1, excess.order + 1):
        total, power = total + power * factor, power * excess
        factor = (factor.derivative(name) * centre.derivative(name) + m * centre * factor) / (m + 1)
    return total


def normal_excess(argument: Graded, name: str) -> Graded:
    """{Φ(argument) − Φ(v)}/pdf(v), where the argument begins with v = ± the generator of that name."""
    centre = argument[0]
    step = argument - centre
    total, power, factor = step * 0, step, 0 * centre + 1
    for m in range(1, argument.order + 1):
        total, power = total + power * factor, power * step
        factor = (factor.derivative(name) * centre.derivative(name) - centre * factor) / (m + 1)
    return total
