"""Data and likelihoods that break other tools."""

import warnings

import mpmath
import numpy as np
import pandas
import pytest
from published import published_data
from scipy import stats

from symasym import DataError, ModelError, UsageError, infer
from symasym.api.fit import FitWarning

HOUSES = "price ~ bdroom + floor + rooms + front"
X = [1, 2, 3, 4, 5, 6]


def houses(data=None, interest="front"):
    data = published_data("houses.csv") if data is None else data
    return infer(HOUSES, data, family="t(df=5)", interest=interest)


@pytest.mark.parametrize("unit", [1e-9, 1e-3, 1e9])
def test_units_of_a_column_do_not_matter(unit):
    data = pandas.read_csv(published_data("houses.csv"))
    scaled = data.assign(floor=data.floor * unit, rooms=data.rooms + 1e6)
    assert houses(scaled).interval() == pytest.approx(houses().interval(), abs=1e-8)
    assert np.multiply(houses(scaled, "floor").interval(), unit) == pytest.approx(
        houses(data, "floor").interval()
    )


@pytest.mark.parametrize("unit", [1e-7, 1e7])
def test_units_do_not_matter_in_a_nonlinear_regression(unit):
    x = np.linspace(0, 12, 25)
    y = 4 * (1 - np.exp(-0.3 * x)) + np.random.default_rng(0).normal(0, 0.3, 25)
    model = {"log_density": "-log(s) - (y - a*(1 - exp(-b*x)))^2/(2*s^2)", "parameters": ["a", "b", "s"]}
    plain, scaled = (infer(model, {"x": x * k, "y": y * k}, interest="b").interval() for k in (1, unit))
    assert np.multiply(scaled, unit) == pytest.approx(plain, rel=1e-7)


def test_runs_are_identical():
    assert houses().interval() == houses().interval()


def test_rstar_next_to_the_estimate():
    fit = houses()
    assert fit.test(fit.estimate + 1e-6 * fit.se).rstar == pytest.approx(-0.0545, abs=1e-4)


@pytest.mark.parametrize(
    "distance", [0, 1e-12, -1e-6, 1e-3, -0.01, 0.0124, 0.0126, -0.05, 0.3, 6, 1e3, -0.999]
)
def test_rstar_is_accurate_at_any_distance(distance):
    """One exponential observation at 1, where r and q have closed forms."""
    with mpmath.workdps(120):
        theta = 1 + mpmath.mpf(distance or 1e-25)
        q = 1 / theta - 1
        r = mpmath.sign(q) * mpmath.sqrt(2 * (q + mpmath.log(theta)))
        expected = float(r + mpmath.log(q / r) / r)
    assert infer("expon", at={"y": 1}).test(1 + distance).rstar == pytest.approx(expected, abs=2e-8)


def test_two_modes():
    with pytest.warns(FitWarning, match="two modes"):
        fit = infer("-log(1 + (y - theta)^2)", {"y": [-10, 10]})
    assert np.ravel(fit.confidence_set()) == pytest.approx([-12.136, -7.122, 7.122, 12.136], abs=5e-4)
    assert sorted(mode["theta"] for mode in fit.modes) == pytest.approx([-(99**0.5), 99**0.5])
    assert fit.test(9).rstar is None
    with pytest.raises(DataError, match="more than one mode"):
        fit.interval()


def test_the_higher_of_two_modes_is_the_estimate():
    y = np.array([-30, -30.1, -29.9, 0, 4, 30, 33])
    grid = np.linspace(-40, 40, 80001)
    with pytest.warns(FitWarning):
        fit = infer("cauchy(scale=1)", {"y": y})
    assert fit.estimate == pytest.approx(
        grid[stats.cauchy.logpdf(y[:, None], grid).sum(0).argmax()], abs=1e-3
    )


def test_the_same_distribution_twice_is_one_mode():
    y = stats.vonmises.rvs(2, size=20, random_state=0)
    fit = infer("vonmises", {"y": y})
    assert len(fit.modes) == 1
    assert fit.parameters["loc"] == pytest.approx(np.angle(np.exp(1j * y).sum()))


@pytest.mark.parametrize(
    ("model", "family", "data", "message"),
    [
        ("poisson", None, {"y": [0, 0, 0]}, "boundary.*mu → 0.*no r\\*"),
        ("y ~ 1", "poisson", {"y": [0, 0, 0]}, "boundary.*Intercept → -inf"),
        ("y ~ x", "bernoulli", {"y": [0, 0, 0, 1, 1, 1], "x": X}, "boundary.*x → inf"),
        ("y ~ x", "bernoulli", {"y": [0, 0, 0, 1, 1, 1], "x": [1, 2, 3, 3, 5, 6]}, "boundary.*x → inf"),
        ("y ~ g", "poisson", {"y": [1, 3, 2, 0, 0, 0], "g": list("aaabbb")}, r"rising as g\[T.b\] → -inf\."),
        ("y ~ x", "norm", {"y": X, "x": X}, "boundary.*scale → 0"),
        ("t", None, {"y": np.linspace(0, 1, 20)}, "boundary.*df → inf"),
        ("y ~ x + I(2*x - 1)", "norm", {"y": X[::-1], "x": X}, "collinear: I.2 . x - 1. .* Intercept, x;"),
        ("y ~ x", "norm", {"y": [1, 2], "x": [3, 5]}, r"fewer rows \(2\) than parameters \(3: Intercept"),
        ("gamma", None, {"y": [1, 2, -3, 4]}, "y = -3 at row 3 is outside the support"),
        ("log(theta) + (theta - 1)*log(y)", None, {"y": [0.1, -2]}, "y = -2 at row 2 is outside the support"),
        ("y ~ 1", "binom(n=x)", {"y": [1, 3, 0, 1, 1, 1], "x": X}, "y = 3 at row 2 .* at most x"),
        ("poisson", None, {"y": [1, 2.5]}, "row 2 is not a whole number"),
        ("y ~ log(x - 1)", "norm", {"y": X, "x": X}, "is not finite at row 1"),
        ("cauchy(scale=1)", None, {"y": [-1, 1]}, "information is singular"),
        ("-(y - theta*z)^2/2", None, {"y": X}, "z is neither a parameter nor a column"),
    ],
)
def test_data_that_cannot_be_fitted(model, family, data, message):
    with pytest.raises(DataError, match=message):
        infer(model, data, family=family)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"log_density": "-(y - a*b*x)^2/2", "parameters": ["a", "b"]}, "cannot tell apart a, b"),
        ({"log_density": "-abs(y - theta)"}, "not smooth"),
        (
            {"log_density": "-log(1 + (y - theta)^2) - (y - theta)^2/exp(theta)"},
            "does not integrate to a constant",
        ),
    ],
)
def test_models_that_the_method_cannot_take(model, message):
    with pytest.raises(ModelError, match=message):
        infer(model, {"y": [1, 2, 3.5, 4, 7], "x": X[:5]}).interval()


def test_a_support_that_ends_at_the_parameter():
    with pytest.raises(DataError, match=r"boundary.*theta = 4\b"):
        infer("log(2*y) - 2*log(theta)", {"y": [1, 2, 4]}, range={"y": [0, "theta"]})


def test_a_likelihood_that_levels_off():
    """Fieller's ratio of two normal means, where r = r* = (3 − 1.2ψ)/√(1 + ψ²)."""
    model = {"log_density": "-(y - f*a - (1 - f)*b)^2/2", "parameters": ["a", "b"]}
    fit = infer(model, {"y": [3, 1.2], "f": [1, 0]}, interest="a/b")
    for method in "r", "rstar":
        low, high = fit.interval(0.95, method)
        assert (3 - 1.2 * low) / np.hypot(1, low) == pytest.approx(stats.norm.ppf(0.975))
        assert high == np.inf
    high = fit.interval(2 * stats.norm.cdf(1.19) - 1)[1]
    assert (3 - 1.2 * high) / np.hypot(1, high) == pytest.approx(-1.19)


def test_degrees_of_freedom_with_no_upper_limit():
    fit = infer("t", {"y": np.random.default_rng(5).standard_t(6, 60)}, interest="df")
    assert fit.interval(0.999, "r")[1] == np.inf


def test_a_limit_at_the_end_of_an_expression_s_range():
    model = {"log_density": "-(y - f*a - (1 - f)*b)^2/2", "parameters": ["a", "b"]}
    fit = infer(model, {"y": [0.6, 0.8], "f": [1, 0]}, interest="sqrt(a^2 + b^2)")
    assert fit.interval(0.95, "r") == pytest.approx((0, 1 + stats.norm.ppf(0.975)))
    with pytest.raises(DataError, match="cannot be -1"):
        fit.test(-1)


def test_a_test_at_a_removable_singularity():
    y = stats.genpareto.rvs(0.3, size=40, random_state=1)
    fit = infer("genpareto", {"y": y}, interest="c")
    at_zero = stats.expon.logpdf(y, scale=y.mean()).sum()
    assert fit.test(0).r ** 2 == pytest.approx(2 * (fit.log_likelihood - at_zero))
    beside = (fit.test(-0.005).rstar + fit.test(0.005).rstar) / 2
    assert [fit.test(0).rstar, fit.test(1e-9).rstar] == pytest.approx([beside, beside], abs=1e-3)


def test_counts_so_large_that_the_log_likelihood_is_mostly_rounding():
    x = np.linspace(0, 1, 40)
    y = np.random.default_rng(0).poisson(1e8 * np.exp(x))
    fit = infer("y ~ x", {"x": x, "y": y}, family="poisson", interest="x")
    for distance in 0, 0.07, 2:
        assert fit.test(fit.estimate - distance * fit.se).rstar == pytest.approx(distance, abs=1e-3)


def test_observations_of_very_different_magnitudes():
    """The mean is a function of the canonical parameters, so any directions V must give the same r*."""
    y = np.random.default_rng(2).gamma(0.03, 1, 30)
    typed = {"log_density": "a*log(a/m) + a*y - a*exp(y)/m - loggamma(a)", "parameters": ["a", "m"]}
    expected = infer(typed, np.log(y), interest="m").interval()
    assert infer("gamma", y, interest="a*scale").interval() == pytest.approx(expected)


def test_zero_inflated_counts():
    """An exponential family, whose canonical parameter log m has a likelihood free of w given the zeros."""
    random = np.random.default_rng(0)
    y = random.poisson(3, 60) * (random.random(60) < 0.7)
    keys = {"discrete": True, "mean": "m", "range": {"y": [0, "inf"], "w": [0, 1]}}
    density = "Piecewise((w + (1 - w)*exp(-m), y < 1/2), ((1 - w)*exp(-m)*m^y/factorial(y), True))"
    inflated = infer({"density": density, "parameters": ["w", "m"], **keys}, y, interest="m")
    truncated = infer("y*log(m) - log(exp(m) - 1)", y[y > 0], parameters=["m"])
    assert inflated.interval() == pytest.approx(truncated.interval())


def test_a_parameter_whose_square_is_under_a_logarithm():
    y = np.array([-1.0, -2, -4, -3])
    with pytest.warns(FitWarning):
        curved = infer("-log(theta^2)/2 - (y - theta)^2/(2*theta^2)", y)
    assert curved.estimate == pytest.approx(min(np.roots([1, y.mean(), -(y**2).mean()])))
    assert infer("-log(theta^2)/2 - y^2/(2*theta^2)", y[:1]).interval()[0] > 0


def test_rounding_at_a_huge_shape_is_not_a_mode():
    y = stats.f.rvs(2.5, 9, size=40, random_state=1)
    density = "theta^(theta/2)*y^(theta/2 - 1)/((9 + theta*y)^((theta + 9)/2)*beta(theta/2, 9/2))"
    expected = stats.f.fit(y, fdfd=9, floc=0, fscale=1)[0]
    assert infer({"density": density}, y).estimate == pytest.approx(expected, abs=1e-3)


def test_a_misspelt_constant_of_a_formula():
    with pytest.raises(UsageError, match="dff"):
        infer("y ~ 1", {"y": X}, family="t", at={"dff": 4})


def test_a_dose_of_zero_under_a_power():
    x = np.repeat([0, 0.5, 1, 2, 4], 3)
    y = 1 + 2 * x**0.7 + np.random.default_rng(0).normal(0, 0.1, 15)
    model = {"log_density": "-(y - a - b*x^p)^2/(2/100)", "parameters": ["a", "b", "p"]}
    exact, nearly = (infer(model, {"x": dose, "y": y}, interest="p").interval() for dose in (x, x + 1e-30))
    assert exact == pytest.approx(nearly)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.interval(), "name a parameter of interest"),
        (lambda fit: fit.about("sclae"), "did you mean scale"),
        (lambda fit: fit.about("scale").interval(95), "between 0 and 1"),
        (lambda fit: fit.about("scale").interval(method="bca"), "must be one of"),
        (lambda fit: fit.about("scale").test(-1), "not inside its range"),
        (lambda fit: fit.about("loc").test(np.nan), "not inside its range"),
    ],
)
def test_wrong_usage(call, message):
    with pytest.raises(UsageError, match=message):
        call(infer("norm", {"y": X}))


@pytest.mark.parametrize("seed", range(12))
def test_modes_of_a_cauchy_regression(seed):
    random = np.random.default_rng(seed)
    design = np.c_[np.ones(6), random.normal(size=(6, 2))]
    y, points = 3 * random.standard_cauchy(6), 10 * random.standard_cauchy((1500, 3))
    for _ in range(300):  # Reweighted least squares, which always climbs.
        weighted = design.T / (1 + (y - points @ design.T) ** 2)[:, None, :]
        points = np.linalg.solve(weighted @ design, (weighted @ y)[:, :, None])[:, :, 0]
    heights = stats.cauchy.logpdf(y - points @ design.T).sum(axis=1)
    with warnings.catch_warnings(action="ignore", category=FitWarning):
        fit = infer("y ~ a + b", {"y": y, "a": design[:, 1], "b": design[:, 2]}, family="cauchy(scale=1)")
    found = np.array([stats.cauchy.logpdf(y - design @ list(mode.values())).sum() for mode in fit.modes])
    assert fit.log_likelihood == pytest.approx(heights.max(), abs=1e-4)
    assert np.abs(heights[heights > heights.max() - 2, None] - found).min(axis=1).max() < 1e-2
