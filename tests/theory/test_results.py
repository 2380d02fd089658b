import json
import math
import pickle
from pathlib import Path

import mpmath
import pytest
import sympy
from scipy import integrate, special, stats
from sympy import Rational, Symbol
from unseen_families import UNSEEN

from symasym.algebra.balls import Values
from symasym.models.catalogue import families
from symasym.models.load import load_model
from symasym.models.printer import write_expression
from symasym.models.reader import read_expression
from symasym.theory.expansion import expand
from symasym.theory.results import Results

CASES = json.loads((Path(__file__).parents[1] / "reference" / "invariants.json").read_text())
GAMMA_MEAN = "-n*log(theta) - n*y/theta + (n - 1)*log(y)"
HUBER = "Piecewise((-(y - theta)^2/2, abs(y - theta) < 1), (1/2 - abs(y - theta), True))"


def results(source, degree=4, form="exponential", **options):
    return Results(expand(load_model(source, **options), degree, form))


def value(found, expr, **values):
    """By the printed formulas and definitions alone."""
    known = {Symbol(name): Rational(str(number)) for name, number in values.items()}
    definitions = {Symbol(name): meaning for name, meaning in found.expansion.definitions.items()}
    return float(Values(known, definitions).evaluate(expr))


@pytest.mark.parametrize("form", ["exponential", "location"])
@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_the_other_forms_invariants(case, form):
    other = "location" if form == "exponential" else "exponential"
    found = results(case["log_density"], 6, form, at=case["at"] | case["constants"], range=case["range"])
    for name, expected in case[other].items():
        ours = found.expansion.value(found.invariants(other)[name])
        assert ours == pytest.approx(float(expected), rel=1e-12, abs=1e-20)
    gammas = {f: [abs(float(v)) for k, v in case[f].items() if "gamma" in k] for f in (form, other)}
    assert set(found.exactly) == {f for f in gammas if max(gammas[f]) < 1e-20}
    assert len(found.notes) == len(found.exactly)


def test_degree_3_shows_nothing_exact_and_has_no_bartlett_factor():
    found = results("norm", 3)
    assert (found.exactly, list(found.moments), found.rstar_error) == ((), ["a"], None)
    assert "beyond r*" not in found.quantities()


MODELS = {
    "cauchy": ("-log(1 + (y - theta)^2)", lambda t, y: -mpmath.log(1 + (y - t) ** 2)),
    "rate": ("log(theta) - theta*y", lambda t, y: mpmath.log(t) - t * y),
    "gamma shape": ("theta*log(y) - lgamma(theta)", lambda t, y: t * mpmath.log(y) - mpmath.loggamma(t)),
    "rice": (
        "log(besseli(0, y*theta)) - theta^2/2",
        lambda t, y: mpmath.log(mpmath.besseli(0, y * t)) - t**2 / 2,
    ),
    "weibull": ("log(theta) + theta*log(y) - y^theta", lambda t, y: mpmath.log(t * y**t) - y**t),
    "huber": (HUBER, lambda t, y: -((y - t) ** 2) / 2 if abs(y - t) < 1 else 0.5 - abs(y - t)),
    "abs": ("-abs(y - theta + 1)/5 - (y - theta)^2", lambda t, y: -abs(y - t + 1) / 5 - (y - t) ** 2),
}


@pytest.mark.parametrize(
    ("name", "symbolic"), [(name, False) for name in MODELS] + [(name, True) for name in list(MODELS)[:-1]]
)
def test_statistics_and_location_against_numerical_derivatives(name, symbolic):
    text, ell = MODELS[name]
    ranges = {"y": [1.5, 9], "theta": [0, "inf"]} if name == "rice" else None
    found = results(text, 4, at=None if symbolic else {"y": 2}, range=ranges)
    y, size, at = 2, 3, {"y0": 2, "n": 3}
    estimate = value(found, found.expansion.point["theta"], **at)
    with mpmath.workdps(30):
        information, slope = (size * mpmath.diff(ell, (estimate, y), place) for place in ((2, 0), (1, 1)))
        unit = slope / mpmath.sqrt(-information)

        def change(t):
            return size * (mpmath.diff(ell, (estimate, y), (0, 1)) - mpmath.diff(ell, (t, y), (0, 1))) / unit

        def prior(t):
            return float(size * mpmath.diff(ell, (t, y), (1, 0)) / change(t))

        for theta in (0.7 * estimate, 1.8 * estimate):
            r = math.copysign(math.sqrt(2 * size * (ell(estimate, y) - ell(theta, y))), estimate - theta)
            q = float(change(theta))
            expected = {"r": r, "q": q, "rstar": r + math.log(q / r) / r}
            expected["lugannani_rice"] = special.ndtr(r) + stats.norm.pdf(r) * (1 / r - 1 / q)
            for key, number in expected.items():
                assert value(found, getattr(found.statistics, key), theta=theta, **at) == pytest.approx(
                    number
                )
            assert value(found, found.location.prior, theta=theta, **at) == pytest.approx(prior(theta))
        near = 1.01 * estimate
        beta = integrate.fixed_quad(lambda ts: [prior(t) for t in ts], estimate, near)[0]
    assert value(found, found.location.beta_series, theta=near, **at) == pytest.approx(beta, rel=1e-6)
    if name in ("cauchy", "rate", "weibull"):
        assert value(found, found.location.beta, theta=near, **at) == pytest.approx(beta, rel=1e-9)
    assert all(check.holds for check in found.checks)


def test_inverse_gaussian_location_parameter():
    found = results("-(y - theta)^2/(2*theta^2*y)", at={"n": 1}, range={"y": [0, "inf"]})
    theta, y0 = sympy.symbols("theta y0")
    assert (
        sympy.simplify(found.location.prior * y0 ** Rational(3, 2) - 2 * y0**2 / (theta * (theta + y0))) == 0
    )
    assert value(found, found.location.beta, theta=3, y0=1) == pytest.approx(2 * math.log(3 / 2))


def test_a_location_model_in_another_parameter_gets_its_own_back():
    found = results("-log(cosh(y - atan(theta)))", at={"y": 0, "n": 1})
    assert found.location.beta == sympy.atan(Symbol("theta"))


def test_tangent_density_of_the_gamma_mean_is_the_density():
    found = results(GAMMA_MEAN, at={"y": 2, "n": 20})
    at = {found.statistics.estimate.name: 2.3, "theta": 1.9}
    y = 2 + value(found, found.statistics.score, **at)
    exact = stats.gamma.pdf(y, 20, scale=1.9 / 20)
    assert value(found, found.statistics.tangent_density, **at) == pytest.approx(exact, rel=1e-6)


def test_tangent_density_has_mass_one_for_a_curved_model():
    found = results("-2*log(cosh((y - theta)/2))", at={"y": 0, "n": 200})
    estimate, theta = found.statistics.estimate, Symbol("theta")
    density = found.statistics.tangent_density * found.statistics.score.diff(estimate)
    for name, meaning in reversed(found.expansion.definitions.items()):
        density = density.subs(Symbol(name), meaning)
    mass = integrate.quad(sympy.lambdify(estimate, density.subs(theta, 0.05)), -1, 1)[0]
    assert mass == pytest.approx(1, abs=5e-5)


@pytest.mark.parametrize(
    ("source", "parameter", "cdf"),
    [
        ("gumbel_r", "loc", lambda y, t: stats.gumbel_r.cdf(y, t)),
        ("log(theta) - theta*y", "theta", lambda y, t: stats.expon.cdf(y * t)),
        ("weibull_min", "c", stats.weibull_min.cdf),
        ("invgauss", "mu", stats.invgauss.cdf),
    ],
)
def test_location_variable_against_the_distribution_function(source, parameter, cdf):
    found = results(source, parameters=[parameter], at={"y": 2})
    theta, h = found.expansion.value(found.expansion.point[parameter]), 1e-5

    def slope(y):
        return -(cdf(y + h, theta) - cdf(y - h, theta)) / (cdf(y, theta + h) - cdf(y, theta - h))

    assert value(found, found.location.variable_slope, y=2.4) == pytest.approx(slope(2.4))
    if source != "invgauss":
        assert value(found, found.location.variable, y=2.4) == pytest.approx(integrate.quad(slope, 2, 2.4)[0])


def test_no_location_variable_is_claimed_where_row_0_is_missing():
    assert results("-n*log(theta) - n*y/theta").location.variable is None
    assert results("theta*y - theta^2/2", at={"y": 1}).location.variable is None


@pytest.mark.parametrize("form", ["exponential", "location"])
def test_error_of_rstar_on_the_gamma_mean(form):
    found = results(GAMMA_MEAN, 9, form, at={"y": 1, "n": 10})
    r, rstar = (value(found, one, theta=1.5) for one in (found.statistics.r, found.statistics.rstar))
    lacking = special.ndtri(special.gammainc(10, 10 / 1.5)) - rstar
    assert value(found, found.rstar_error, r=r) == pytest.approx(lacking, rel=2e-3)
    assert found.moments == {"a": -Rational(1, 3), "b": Rational(1, 18), "bartlett": Rational(1, 6)}


def test_closed_forms_are_short():
    df, r = sympy.symbols("df r")
    found = results("t", 6)
    assert found.polynomials == {3: 0, 4: -7 * r / (32 * (df + 1) ** 2)}
    assert results("logistic").moments["bartlett"] == Rational(1, 4)


def test_constants_named_like_results_stay_apart():
    found = results("-(r + x)*log(1 + (y - theta)^2/alpha3)", 6, range={"r": [0, "inf"], "x": [0, "inf"]})
    at = {"r": 0.25, "x": 0.75, "alpha3": 2, found.expansion.symbols["r"].name: 2}
    assert value(found, found.polynomials[4], **at) == pytest.approx(-7 / 64)


@pytest.mark.parametrize("degree", [3, 6])
@pytest.mark.parametrize("form", ["exponential", "location"])
@pytest.mark.parametrize("source", [None, "rice"])
def test_quantities_read_back_and_pickle(source, form, degree):
    found = Results(expand(source and load_model(source, at={"y": 3}), degree, form))
    quantities = found.quantities()
    for section in quantities.values():
        for expr in section.values():
            assert read_expression(write_expression(expr)).free_symbols == expr.free_symbols
    count = len(found.expansion.definitions)
    assert found.quantities() == quantities and len(found.expansion.definitions) == count
    assert pickle.loads(pickle.dumps(found)).quantities() == quantities
    assert all(check.holds for check in found.checks)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, family in families().items() if not family.general.discrete])
@pytest.mark.parametrize("form", ["exponential", "location"])
def test_every_family(name, form):
    found = results(name, 6, form)
    assert "prior" in found.quantities()["matching prior"]
    assert all(check.holds for check in found.checks)


@pytest.mark.slow
@pytest.mark.parametrize("symbolic", [False, True])
@pytest.mark.parametrize("typed", UNSEEN, ids=[typed.id for typed in UNSEEN])
def test_typed_densities_against_scipy(typed, symbolic):
    options, y = typed.options(), typed.y
    options["at"] |= {"n": 1} if symbolic else {"n": 1, "y": y}
    if typed.name == "loglaplace":  # a symbolic point must be told its side of the kink
        options["range"] = options["range"] | {"y": (1, "inf") if y > 1 else (0, 1)}
    found = results(typed.log_density, 5, **options)
    assert found.quantities() and all(check.holds for check in found.checks)
    estimate, information, slope = (
        value(found, part, y0=y)
        for part in (found.expansion.point["theta"], found.expansion.information, found.expansion.slope)
    )
    theta, h = estimate + 0.02 * min(information**-0.5, abs(estimate) or 1), 1e-5

    def ell(t, at=y):
        return typed.frozen(t).logpdf(at)

    change = (ell(estimate, y + h) - ell(estimate, y - h) - ell(theta, y + h) + ell(theta, y - h)) / (2 * h)
    q = change * math.sqrt(information) / slope
    prior = (ell(theta + h) - ell(theta - h)) / (2 * h) / q
    location = found.location
    expected = [
        (found.statistics.r, -math.sqrt(2 * (ell(estimate) - ell(theta)))),
        (found.statistics.q, q),
        (location.prior, prior),
        (location.beta_series.diff(Symbol("theta")), prior),
        (location.beta, value(found, location.beta_series, theta=theta, y0=y)),
    ]
    for expr, number in expected:
        assert expr is None or value(found, expr, theta=theta, y0=y) == pytest.approx(number, rel=1e-4)
    if location.variable is not None:
        drift = (typed.frozen(estimate - h).cdf(1.01 * y) - typed.frozen(estimate + h).cdf(1.01 * y)) / (
            2 * h
        )
        ours = value(found, location.variable.diff(Symbol("y")), y=1.01 * y, y0=y)
        assert ours == pytest.approx(typed.frozen(estimate).pdf(1.01 * y) / drift, rel=1e-4)
