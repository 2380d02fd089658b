"""The distribution function of a density pdf(x − t)·(1 + εP₁ + ε²P₂ + …), and the checks on both."""

from symasym.algebra.graded import Graded
from symasym.algebra.normal import antiderivative
from symasym.algebra.polynomials import generator


def integrate_density(density: Graded) -> tuple[Graded, Graded]:
    """(M, Q) such that the integral up to x is M Φ(x − t) + Q pdf(x − t). M is the total mass."""
    t = generator(density[0], "t")
    mass, bounded = zip(*(antiderivative(term, "x", t) for term in density.terms), strict=True)
    return Graded(mass), Graded(bounded)


def integrates_to_one(exponent: Graded) -> bool:
    """Whether pdf(x − t) exp(exponent) has mass 1 for every t, at every order.

    This integrates by parts, so it shares no integral with the solver of the first row.
    """
    mass, _ = integrate_density(exponent.exp())
    return not mass - 1


def differentiates_to(bounded: Graded, density: Graded) -> bool:
    """Whether Φ(x − t) + bounded·pdf(x − t) has the derivative density·pdf(x − t)."""
    z = generator(bounded[0], "x") - generator(bounded[0], "t")
    return bounded.derivative("x") - bounded * z + 1 == density


def is_free_of_gamma(bounded: Graded) -> bool:
    """Whether the distribution function at x = 0 is free of γ through 1/n."""
    return not bounded.truncated(2).at_zero("x").derivative("gamma")
