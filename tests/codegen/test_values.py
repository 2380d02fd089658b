"""The exported functions against exact distributions, plain formulas and the symbolic derivation."""

import mpmath
import numpy as np
import pytest
import sympy
from scipy import special, stats

import symasym
from symasym.algebra.special import plain
from symasym.theory.expansion import expand

GAMMA_MEAN = "-log(theta) - y/theta"


@pytest.mark.parametrize(
    ("family", "y", "theta"),
    [
        ("gamma", "2.5", "1.25"),
        ("tilted_logistic", "0.3", "1e-5"),
        ("rice", "3", "0.5"),
        ("cauchy", "1e30", "0"),
    ],
)
def test_mpmath_agrees_with_the_plain_formula_to_45_digits(family, y, theta):
    derivation = symasym.derive(family)
    f, model = derivation.compile("mpmath"), derivation.model
    ell = sympy.lambdify((*model.parameters, model.variable), plain(model.fixed_log_density), "mpmath")
    with mpmath.workdps(50):
        y, theta = mpmath.mpf(y), mpmath.mpf(theta)
        start = f.mle(y)
        found = [start, f.r(y, theta), f.q(y, theta), f.rstar(y, theta), f.sf(y, theta)]
        assert mpmath.mp.dps == 50
    with mpmath.workdps(130):

        def at(point, i, j):
            return mpmath.diff(ell, (point, y), (i, j))

        estimate = start - at(start, 1, 0) / at(start, 2, 0)
        r = mpmath.sign(estimate - theta) * mpmath.sqrt(2 * (ell(estimate, y) - ell(theta, y)))
        q = (at(estimate, 0, 1) - at(theta, 0, 1)) * mpmath.sqrt(-at(estimate, 2, 0)) / at(estimate, 1, 1)
        rstar = r + mpmath.log(q / r) / r
        expected = [estimate, r, q, rstar, mpmath.ncdf(-rstar)]
        assert max(abs(a / b - 1) for a, b in zip(found, expected, strict=True)) < 1e-45


def test_mpmath_is_exact_through_the_estimate_and_for_the_normal():
    f, normal = (symasym.derive(model).compile("mpmath") for model in (GAMMA_MEAN, "norm"))
    with mpmath.workdps(60):
        gap = mpmath.mpf(10) ** -35
        assert abs(f.rstar(1 + gap, 1) - (mpmath.mpf(1) / 3 + 35 * gap / 36)) < 1e-58
        assert abs(normal.cdf(-21, 0) / mpmath.ncdf(-21) - 1) < 1e-58
        assert abs(mpmath.ncdf(normal.interval(0)[1]) - mpmath.mpf("0.975")) < 1e-58


def test_each_degree_brings_cdf_closer_to_the_gamma_distribution():
    y = np.array([0.35, 0.6, 1.0, 1.5, 2.2])
    errors = [
        np.abs(
            symasym.derive(GAMMA_MEAN, degree=degree).compile().cdf(y, 1, n=10) / special.gammainc(10, 10 * y)
            - 1
        ).max()
        for degree in (4, 6, 8)
    ]
    assert errors[0] < 1e-3
    assert errors[1] < errors[0]
    assert errors[2] < errors[0] / 10


@pytest.mark.parametrize("target", ["numpy", "c"])
def test_the_interval_inverts_cdf(target):
    f, y = symasym.derive("gamma", degree=6).compile(target), np.geomspace(1e-8, 1e4, 13)
    low, high = f.interval(y, 0.9, n=3)
    assert f.sf(y, low, n=3) == pytest.approx(0.05, rel=1e-9)
    assert f.cdf(y, high, n=3) == pytest.approx(0.05, rel=1e-9)


@pytest.mark.parametrize("form", ["exponential", "location"])
@pytest.mark.parametrize(("family", "at"), [("correlation", {"n": 10}), ("genlogistic", {"n": 3, "c": 2})])
def test_invariants_and_array_are_those_of_the_derivation(family, at, form):
    derivation = symasym.derive(family, degree=5, form=form, at={"y": -0.25, **at})
    f = derivation.compile()

    expansion = expand(derivation.model, 5, form)

    def value(expr):
        return expansion.value(expr.subs(derivation.invariants).subs("n", at["n"]))

    assert f.invariants(-0.25) == pytest.approx(
        {k: value(v) for k, v in derivation.invariants.items()}, abs=1e-10
    )
    for found, row in zip(f.array(-0.25), derivation.array, strict=True):
        assert found == pytest.approx([value(entry) for entry in row], abs=1e-10)


@pytest.mark.parametrize("form", ["exponential", "location"])
def test_the_series_approach_the_exact_distribution(form):
    f, y, exact = (
        symasym.derive(GAMMA_MEAN, degree=6, form=form).compile(),
        np.array([1.85, 2.0, 2.1]),
        stats.gamma(400, scale=1.95 / 400),
    )
    assert f.series_pdf(y, 1.95, 2.0, n=400) == pytest.approx(exact.pdf(y), rel=1e-5)
    assert f.series_cdf(y, 1.95, 2.0, n=400) == pytest.approx(exact.cdf(y), abs=1e-6)


@pytest.mark.parametrize("target", ["numpy", "c"])
def test_location_and_prior_of_the_inverse_gaussian_mean(target):
    f, y = symasym.derive("1/theta - y/(2*theta^2)", range={"theta": (0, "inf")}).compile(target), 1.5
    theta = np.array([1e-30, 0.2, y - 1e-9, y, 1.51, 4, 1e30])
    assert f.prior(y, theta) == pytest.approx(2 * y**2 / (theta * (theta + y)) * y**-1.5, rel=1e-11, abs=0)
    assert f.location(y, theta) == pytest.approx(2 * y**-0.5 * np.log(2 * theta / (theta + y)), abs=1e-11)


@pytest.mark.parametrize("form", ["exponential", "location"])
def test_the_generic_model(form):
    derivation = symasym.derive(form=form)
    f, given = derivation.compile(), {"alpha3": 0.5, "alpha4": 1.25, "gamma": -0.75, "n": 400}
    point = {sympy.Symbol(name): value for name, value in {**given, "x": 0.3, "t": -0.6}.items()}
    series = float(derivation.cdf.subs(point))
    assert f.series_cdf(0.3, -0.6, **given) == pytest.approx(series, rel=1e-13)
    assert f.cdf(0.3, -0.6, **given) == pytest.approx(series, abs=1e-4)
    assert f.array(**given)[0] == pytest.approx([float(entry.subs(point)) for entry in derivation.array[0]])


def test_a_derivative_by_a_bessel_order_comes_from_differences():
    derivation = symasym.derive("theta*log(y) - log(besselk(theta, 2))", at={"y": 2})
    f, exact = derivation.compile(), derivation.compile("mpmath")
    assert f.rstar(2.0, [0.5, 3.0]) == pytest.approx([float(exact.rstar(2, at)) for at in (0.5, 3)], abs=1e-8)
    assert mpmath.diff(lambda v: mpmath.log(mpmath.besselk(v, 2)), f.mle(2.0)) == pytest.approx(
        np.log(2), abs=1e-11
    )
