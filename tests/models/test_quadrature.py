"""Default ranges, and integrals and sums over the support."""

import math

import pytest
import scipy.stats
from sympy import Rational, Symbol, oo, pi

from symasym import Model
from symasym.models.domain import real_range
from symasym.models.load import load_model
from symasym.models.quadrature import Distribution, InfiniteExpectation, NotIntegrable

y, theta = Symbol("y"), Symbol("theta")


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("-log(theta) - y/theta", theta, (0, oo)),
        ("-log(theta) - y/theta", y, (-oo, oo)),
        ("y*log(theta/(1 - theta))", theta, (0, 1)),
        ("theta*log(1 - y^2)", y, (-1, 1)),
        ("theta*log(cos(y))", y, (-pi / 2, pi / 2)),
        ("y + log(pi*theta/sin(pi*theta))", theta, (-1, 1)),
        ("log(theta^2) + log(abs(y))", theta, (0, oo)),
        ("log(theta^2) + log(abs(y))", y, (-oo, oo)),
        ("log(a*theta*(1 - exp(-y^theta))^(a - 1)*exp(-y^theta)*y^(theta - 1))", theta, (0, oo)),
        ("log(theta*y^(theta - 1)/(1 + y^theta)^2)", theta, (0, oo)),
        ("log(theta*Phi(theta*y))", theta, (0, oo)),
        ("y + log((1 - exp(-theta^2/2))/theta^2)", theta, (-oo, oo)),
        ("log(y/theta)", y, (0, oo)),
        ("sqrt(3 - 2*y)*theta", y, (-oo, Rational(3, 2))),
        ("log(y - theta)", y, (-oo, oo)),
        ("Piecewise((-theta*y, y > 2), (-inf, True))", y, (2, oo)),
    ],
)
def test_default_range(text, name, expected):
    assert real_range(load_model(text), name) == expected


def test_a_range_that_depends_on_other_names():
    assert real_range(load_model("log(y - theta)"), y, {theta: 3}) == (3, oo)
    triangle = load_model("log(max(1 - abs(y)/theta, 0)/theta)")
    assert real_range(triangle, theta, {y: 2}) == (2, oo)
    assert real_range(triangle, y, {theta: 2}) == (-2, 2)


@pytest.mark.parametrize(
    ("name", "arguments", "point"),
    [
        ("norm", {"loc": 1e6, "scale": 1e-3}, 1e6 + 0.0078125),
        ("norm", {"loc": 0, "scale": 0.28}, 8),
        ("t", {"df": 0.2, "loc": 0}, 9),
        ("gamma", {"a": 0.001}, 0.5),
        ("gamma", {"a": 1e4}, 1.1e4),
        ("beta", {"a": 0.1, "b": 0.1}, 0.9),
        ("genpareto", {"c": -0.7, "scale": 2}, 2.5),
        ("gumbel_l", {"loc": 0}, 5),
        ("poisson", {"mu": 3}, 40),
        ("poisson", {"mu": 1e6}, 1_002_000),
        ("geom", {"p": 1e-6}, 50),
        ("binom", {"n": 100_000, "p": 0.999}, 99_950),
        ("nbinom", {"n": 0.3, "p": 0.01}, 70),
    ],
)
def test_mass_and_tails_agree_with_scipy(name, arguments, point):
    ours, theirs = Distribution(load_model(name, at=arguments)), getattr(scipy.stats, name)(**arguments)
    assert float(ours.mass) == pytest.approx(1, abs=1e-13)
    assert ours.probability(high=point) == pytest.approx(theirs.cdf(point), rel=1e-10, abs=0)
    assert ours.probability(low=point + ours.model.discrete) == pytest.approx(
        theirs.sf(point), rel=1e-10, abs=0
    )


@pytest.mark.parametrize(
    ("density", "value", "mass"),
    [
        ("exp(-abs(y - theta))", 0.3, 2),
        ("exp(-y^2/(2*theta^2))/theta", 0.28, math.sqrt(2 * math.pi)),
        ("exp(-y^2) + exp(-(y - theta)^2)", 1000, 2 * math.sqrt(math.pi)),
        ("Piecewise((exp(y), y < theta), (exp(-y)/2, True))", 0.01, math.exp(0.01) + math.exp(-0.01) / 2),
        ("theta*y^(theta - 1)*exp(1 + y^theta - exp(y^theta))", 10.95, 1),
        ("(1 - y^2)^(theta/2 - 1)/beta(1/2, theta/2)", 0.01247, 1),
        ("exp(-y^2)*theta/sin(theta)", 0, math.sqrt(math.pi)),
    ],
)
def test_kinks_jumps_and_far_modes(density, value, mass):
    assert float(Distribution(Model(density=density), {theta: value}).mass) == pytest.approx(mass, rel=1e-13)


def test_a_sum_with_a_heavy_tail():
    model = Model(density="y^(-theta)", discrete=True, range={"y": [1, "inf"]})
    assert float(Distribution(model, {theta: 2}).mass) == pytest.approx(math.pi**2 / 6, rel=1e-13)


def test_an_equality_has_mass_for_a_count():
    model = Model(density="Piecewise((theta, y == 0), (2^-y, True))", discrete=True, range={"y": [0, "inf"]})
    assert float(Distribution(model, {theta: 5}).mass) == pytest.approx(6, rel=1e-13)


@pytest.mark.parametrize("text", ["-log(theta) - y/theta", "theta*cos(y)", "-theta*log(1 + y^2)/2"])
def test_a_density_that_does_not_integrate_asks_for_a_range(text):
    with pytest.raises(NotIntegrable, match="--range y="):
        Distribution(load_model(text), {theta: 1}).probability(high=1)


def test_an_infinite_expectation():
    with pytest.raises(InfiniteExpectation):
        Distribution(load_model("cauchy(loc=0)")).expect([y])
