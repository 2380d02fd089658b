"""Models whose typed form cancels or overflows, against differences of that form at high precision."""

from functools import cache
from itertools import product
from math import comb

import mpmath
import numpy as np
import pytest
import sympy
from scipy import special

import symasym
from symasym.algebra.special import plain
from symasym.codegen.export import compile_functions
from symasym.codegen.kernel import numpy_kernel
from symasym.models.load import load_model

POSITIVE, UNIT, ABOVE_ONE = {"y": (0, "inf")}, {"y": (0, 1)}, {"y": (1, "inf")}
SHAPE = {"theta": (0, "inf")}

# The log-density, its ranges, and y.
CASES = {
    "truncated normal": ("-(y - theta)^2/2 - log(Phi(theta))", POSITIVE, 0.001),
    "normal on an interval": ("-(y - theta)^2/2 - log(Phi(1 - theta) - Phi(-theta))", UNIT, 0.1),
    "the same by erf": ("-(y - theta)^2 - log(erf(1 - theta) + erf(theta))", UNIT, 0.75),
    "gamma of mean 1": ("theta*log(theta*y) - theta*y - loggamma(theta)", ABOVE_ONE | SHAPE, 1.001),
    "its log shape": ("exp(theta)*(theta + log(y) - y) - loggamma(exp(theta))", ABOVE_ONE, 1.001),
    "beta precision": ("theta*log(y*(1 - y)) - log(beta(theta, theta))", UNIT | SHAPE, 0.499),
    "F": ("log((theta*y)^(theta/2)/(9 + theta*y)^((theta + 9)/2)/beta(theta/2, 9/2))", POSITIVE, 0.65),
    "dispersion": (
        "loggamma(y + 1/theta) - loggamma(1/theta) - (y + 1/theta)*log(1 + 3*theta) + y*log(theta)",
        POSITIVE | SHAPE,
        6,
    ),
    "truncated exponential": ("log(theta) - theta*y - log(1 - exp(-theta))", UNIT | SHAPE, 0.4999),
    "its negative rate": ("log(theta*exp(-theta*y)/(1 - exp(-theta)))", UNIT, 0.999),
    "truncated Pareto": ("log(theta/y^theta) - log(1 - 10^(-theta))", {"y": (1, 10)} | SHAPE, 3.15),
    "768 dimensions": ("theta*y + 383*log(theta) - log(besseli(383, theta))", UNIT | SHAPE, 0.02),
    "82 dimensions": ("theta*y + 40*log(theta) - log(besseli(40, theta))", UNIT | SHAPE, 1 - 2.0**-22),
    "7 dimensions": ("theta*y + 5/2*log(theta) - log(besseli(5/2, theta))", UNIT | SHAPE, 0.0001),
    "Watson": ("theta*y - log(hyp1f1(1/2, 3/2, theta))", UNIT, 0.999),
    "large shape": ("theta*log(y) - log(uppergamma(theta, 1))", ABOVE_ONE | SHAPE, 300),
    "shape below 3": ("theta*log(y) - log(lowergamma(theta, 3))", {"y": (0, 3)} | SHAPE, 2.99),
    "large order": ("theta*log(y) + log(besseli(theta, 60))", POSITIVE | SHAPE, 30),
}
QUICK = (
    "truncated normal",
    "normal on an interval",
    "gamma of mean 1",
    "truncated exponential",
    "768 dimensions",
    "7 dimensions",
)


def by_differences(model, y, near, shares):
    """θ̂ by Newton's method from near it, some θ, r* at each, and α₃ and α₄."""
    ell = sympy.lambdify(
        (*model.parameters, model.variable), plain(model.log_density), ["mpmath", {"Phi": mpmath.ncdf}]
    )
    with mpmath.workdps(160):
        h, value = mpmath.mpf(10) ** -15, cache(ell)

        def at(theta, i, j=0):
            places = product(range(i + 1), range(j + 1))
            return sum(
                (-1) ** (k + m)
                * comb(i, k)
                * comb(j, m)
                * value(theta + (i - 2 * k) * h, y + (j - 2 * m) * h)
                for k, m in places
            ) / (2 * h) ** (i + j)

        estimate = mpmath.mpf(near)
        for _ in range(2):
            estimate -= at(estimate, 1) / at(estimate, 2)
        root, slope = mpmath.sqrt(-at(estimate, 2)), at(estimate, 1, 1)
        thetas, rstars = [float(estimate + share * min(1 / root, abs(estimate))) for share in shares], []
        for theta in map(mpmath.mpf, thetas):
            r = mpmath.sign(estimate - theta) * mpmath.sqrt(2 * (at(estimate, 0) - at(theta, 0)))
            q = (at(estimate, 0, 1) - at(theta, 0, 1)) * root / slope
            rstars.append(float(r + mpmath.log(q / r) / r))
        a30, a40 = (at(estimate, i) / root**i for i in (3, 4))
        a21, a31 = (at(estimate, i, 1) / slope / root ** (i - 1) for i in (2, 3))
        alphas = -(a30 + 3 * a21), -(a40 + 4 * a31 - 6 * a21 * a30 - 15 * a21**2)
        return float(estimate), thetas, rstars, list(map(float, alphas))


@pytest.mark.parametrize(
    ("name", "target"),
    [
        pytest.param(name, target, marks=[] if name in QUICK and target == "numpy" else pytest.mark.slow)
        for name in CASES
        for target in ("numpy", "mpmath", "numba", "c")
    ],
)
def test_nine_digits_remain(name, target):
    text, ranges, y = CASES[name]
    model = load_model(text, range=ranges)
    f = compile_functions(model, 4, "exponential", target)
    near = float(f.mle(y))
    estimate, thetas, rstars, alphas = by_differences(model, y, near, [-0.9, -0.05, 1e-3, 0.2, 1, 6])
    assert float(f.mle(y)) == pytest.approx(estimate, rel=1e-9)
    assert f.rstar(y, thetas).astype(float) == pytest.approx(rstars, rel=1e-9, abs=1e-9)
    assert [float(f.rstar(y, theta)) for theta in thetas] == pytest.approx(rstars, rel=1e-9, abs=1e-9)
    assert [float(f.invariants(y)[key]) for key in ("alpha3", "alpha4")] == pytest.approx(
        alphas, rel=1e-9, abs=1e-9
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "ranges", "constants", "y"),
    [
        (
            "-(y - theta)^2/2 - log(Phi(b - theta) - Phi(a - theta))",
            {"y": ("a", "b")},
            {"a": 1, "b": 7},
            1.01,
        ),
        ("theta*y + v*log(theta) - log(besseli(v, theta))", UNIT | SHAPE, {"v": 383}, 0.99),
    ],
)
def test_free_constants_cost_no_digits(text, ranges, constants, y):
    free, fixed = (
        compile_functions(load_model(text, range=ranges, at=at), 4, "exponential", "numpy")
        for at in ({}, constants)
    )
    thetas = fixed.mle(y) * np.array([0.5, 0.99, 1, 1.2])
    assert free.rstar(y, thetas, **constants) == pytest.approx(fixed.rstar(y, thetas), rel=1e-9, abs=1e-9)
    assert free.invariants(y, **constants) == pytest.approx(fixed.invariants(y), abs=1e-9)


def test_a_start_of_zero_is_no_pole_of_the_series_for_large_arguments():
    model = load_model("theta*cos(y) - log(besseli(0, theta))", range={"y": (0, "pi")})
    estimate = float(compile_functions(model, 4, "exponential", "mpmath").mle(1))
    assert special.i1(estimate) / special.i0(estimate) == pytest.approx(np.cos(1))


def test_a_huge_shape_has_both_limits():
    text, ranges, _ = CASES["gamma of mean 1"]
    f = symasym.derive(text, range=ranges).compile()
    assert f.rstar(1.0001, f.interval(1.0001)) == pytest.approx([1.959963985, -1.959963985])


@pytest.mark.parametrize(
    ("text", "ranges", "y"),
    [
        ("-theta*log(y) - log(zeta(theta))", ABOVE_ONE | {"theta": (1, "inf")}, 2),
        pytest.param("-theta*log(y) - log(expint(theta, 1/100))", ABOVE_ONE, 3, marks=pytest.mark.slow),
    ],
)
def test_derivatives_by_differences_keep_eight_digits(text, ranges, y):
    model = load_model(text, range=ranges)
    f = compile_functions(model, 4, "exponential", "numpy")
    _, thetas, rstars, _ = by_differences(model, y, f.mle(y), [-0.5, 0.01, 2])
    assert f.rstar(y, thetas) == pytest.approx(rstars, abs=1e-8)


@pytest.mark.parametrize(
    ("name", "first", "z"),
    [
        ("besseli", 500, 3),
        ("besselk", 500, 3),
        ("besselk", 30, 1e-20),
        ("uppergamma", -2, 0.01),
        ("expint", 2.5, 0.3),
    ],
)
def test_values_that_the_libraries_lack(name, first, z):
    symbols = sympy.symbols("a z")
    logarithm = sympy.log(getattr(sympy, name)(*symbols))
    expected = float(logarithm.subs(dict(zip(symbols, (first, z), strict=True))).evalf(30))
    assert numpy_kernel([logarithm], symbols)(first, z)[0] == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("target", ["numpy", "c"])
@pytest.mark.parametrize(("mean", "y", "estimate"), [("theta + 9", 1, -8), ("-2*theta", 8, -4)])
def test_the_estimate_is_the_higher_of_two_maxima(mean, y, estimate, target):
    model = load_model(f"log(exp(-(y - theta)^2/2) + 2*exp(-(y - ({mean}))^2/2))")
    f = compile_functions(model, 4, "exponential", target)
    assert f.mle(y) == pytest.approx(estimate)
    assert np.abs(f.r([y], y)) == pytest.approx(np.sqrt(2 * np.log(2)))
