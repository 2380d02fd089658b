"""Invariances, exact cases, priors and the location parameter."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import sympy
from numerical_rstar import jacobian
from scipy import integrate, special, stats

from symasym import infer
from symasym.inference import slots
from symasym.inference.integrated import integrated_directions

RANDOM = np.random.default_rng(7)
X = np.linspace(-1, 1, 12)
DATA = {"x": X, "y": 1 + 2 * X + RANDOM.standard_t(5, 12), "w": RANDOM.gamma(3, np.exp(X))}
CIRCLE = {"log_density": "-(y - f*a - (1 - f)*b)^2/2", "parameters": ["a", "b"]}


def results(fit, value):
    test, modified = fit.test(value), fit.estimates["modified_profile"]
    return [test.r, test.q, test.nuisance, *fit.interval(), modified.estimate, modified.se]


@pytest.mark.parametrize("seed", range(3))
def test_nuisance_parametrisation_does_not_matter(seed):
    p, q, r = np.random.default_rng(seed).uniform(0.2, 1, 3).round(2)
    model = {
        "log_density": "-log(s) - 3*log(1 + (y - a - b*x)^2/(5*s^2))",
        "define": {"a": f"sinh(u) + {p}*b^2 + {q}*v", "s": f"exp({r}*v + b/3)"},
        "parameters": ["u", "b", "v"],
    }
    plain = infer("y ~ x", DATA, family="t(df=5)", interest="x")
    assert results(infer(model, DATA, interest="b"), 1) == pytest.approx(results(plain, 1), abs=1e-6)


def test_limits_follow_a_change_of_the_interest():
    fit = infer("w ~ x", DATA, family="gamma")
    low, high = fit.about("Intercept + 2*x").interval()
    assert fit.about("exp(-Intercept - 2*x)").interval() == pytest.approx(np.exp([-high, -low]))


def test_a_change_of_the_response_does_not_matter():
    weibull = infer("w ~ x", DATA, family="weibull_min", interest="x")
    gumbel = infer("log(w) ~ x", DATA, family="gumbel_l", interest="x")
    assert results(weibull, 0) == pytest.approx(results(gumbel, 0), abs=1e-6)


def test_normal_regression_is_close_to_the_exact_t_and_chi_squared():
    fit, exact = infer("y ~ x", DATA, family="norm"), stats.linregress(X, DATA["y"])
    for limit, tail in zip(fit.about("x").interval(), (0.975, 0.025), strict=True):
        assert stats.t.cdf((exact.slope - limit) / exact.stderr, 10) == pytest.approx(tail, abs=1.5e-3)
    squares = 12 * fit.parameters["scale"] ** 2
    tails = stats.chi2.cdf(squares / np.square(fit.about("scale").interval()), 10)
    assert tails == pytest.approx([0.975, 0.025], abs=2e-3)
    for name in "modified_profile", "marginal":
        assert fit.about("scale").estimates[name].estimate ** 2 == pytest.approx(squares / 10)


def test_nuisance_part_in_an_exponential_family():
    """For a canonical parameter the rest of the correction comes from the Wald statistic."""
    test = infer("gamma", {"y": DATA["w"]}, interest="a").test(1)
    assert test.information == pytest.approx(np.log(test.wald / test.r) / test.r)
    assert test.r + test.nuisance + test.information == pytest.approx(test.rstar)


def test_marginal_is_for_regression_scale_models():
    typed = {"log_density": "-v/2 - (y - a - b*x)^2/(2*exp(v))", "parameters": ["a", "b", "v"]}
    expected = infer("y ~ x", DATA, family="norm", interest="Intercept + x").estimates["marginal"]
    assert vars(infer(typed, DATA, interest="a + b").estimates["marginal"]) == pytest.approx(vars(expected))
    assert infer(typed, DATA, interest="a/b").estimates["marginal"] is None
    assert infer("w ~ x", DATA, family="gamma", interest="x").estimates["marginal"] is None


def test_terms_in_y_alone_may_be_left_out():
    model = {"log_density": "-log(s) - 3*log(1 + (log(w) - m)^2/(5*s^2))", "parameters": ["m", "s"]}
    expected = infer("t(df=5)", {"y": np.log(DATA["w"])}, interest="loc").interval()
    assert infer(model, DATA, variable="w", interest="m").interval() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("family", "distribution"),
    [
        ("gamma", lambda t: stats.gamma(t[0], scale=t[1])),
        ("beta", lambda t: stats.beta(*t)),
        ("t", lambda t: stats.t(t[0], t[1], t[2])),
        ("genpareto", lambda t: stats.genpareto(t[0] - 0.5, scale=t[1])),
    ],
)
@np.errstate(all="ignore")
def test_quadrature_in_both_tails(family, distribution):
    size = 3 if family == "t" else 2
    theta = np.array([0.3, 4, 1e-3][:size])
    row = infer(
        family, {"y": distribution(np.array([0.8, 2, 1][:size])).rvs(200, random_state=0)}
    )._fitted.problem.row
    y = distribution(theta).ppf([1e-4, 0.1, 0.4, 0.9, 0.9999])
    expected = -jacobian(lambda t: distribution(t).cdf(y), theta, np.array([1e-4, 1e-5, 1e-6][:size])).T
    arguments = [y, theta[0] - 0.5 * (family == "genpareto"), *theta[1:]]
    found = integrated_directions(replace(row, pivot=None), arguments) * distribution(theta).pdf(y)
    assert found == pytest.approx(expected, rel=1e-5, abs=1e-9)


def test_flat_posterior_against_integration():
    y = DATA["w"]
    fit = infer("expon", {"y": y})
    exact = stats.invgamma(len(y) - 1, scale=y.sum())
    assert fit.test(3, "flat").posterior == pytest.approx(exact.sf(3), abs=2e-3)
    assert exact.cdf(fit.posterior_interval(0.9, "flat")) == pytest.approx([0.05, 0.95], abs=2e-3)


def test_flat_posterior_with_a_nuisance_parameter():
    y = np.random.default_rng(1).normal(size=40)
    exact = stats.t(38, y.mean(), y.std() / 38**0.5)
    fit = infer("norm", {"y": y}, interest="loc")
    assert fit.test(0.25, "flat").posterior == pytest.approx(exact.sf(0.25), rel=5e-3)


def test_matching_posterior_is_the_significance():
    fit = infer("w ~ x", DATA, family="gamma", interest="x")
    for value in 0.3, fit.estimate:
        test = fit.test(value, "matching")
        assert test.posterior == pytest.approx(test.significance, abs=1e-8)


@pytest.mark.parametrize("prior", ["matching", "location"])
def test_matching_priors_on_the_circle(prior):
    fit = infer(CIRCLE, {"y": [2.4, 1.8], "f": [1, 0]}, interest="sqrt(a^2 + b^2)")
    assert [fit.prior(psi, prior) for psi in (1, 3, 4.5)] == pytest.approx([3, 1, 3 / 4.5], rel=1e-6)


@pytest.mark.parametrize("prior", ["matching", "location"])
def test_matching_priors_for_a_scale(prior):
    fit = infer("weibull_min(c=2)", {"y": DATA["w"]})
    assert fit.prior(2, prior) == pytest.approx(fit.estimate / 2)


def test_a_location_model_gets_its_own_parameter_back():
    """The location of each group is a curved function of θ."""
    model = {
        "log_density": "z - exp(z)",
        "define": {"z": "y - f*log(a) - (1 - f)*(b + a^2)"},
        "parameters": ["a", "b"],
    }
    fit = infer(model, {"y": [0.2, 1.0, -0.5, 2, 2.5], "f": [1, 1, 1, 0, 0]})
    a, b = fit.parameters.values()
    centres = np.array([np.log(a + 0.4) - np.log(a), (b - 0.3 + (a + 0.4) ** 2) - (b + a**2)])
    assert fit.location([a + 0.4, b - 0.3]) == pytest.approx(
        np.linalg.solve([[1 / a, 0], [2 * a, 1]], centres)
    )


def test_scalar_location_parameter_of_the_inverse_gaussian_mean():
    fit = infer("-(y - theta)^2/(2*theta^2*y) - 3*log(y)/2", at={"y": 1}, range={"theta": [0, "inf"]})
    expected = integrate.quad(lambda theta: 2 / (theta * (theta + 1)), 1, 3)[0]
    assert fit.location(3) == pytest.approx([expected])


def test_location_series_has_its_order():
    fit = infer("w ~ x", DATA, family="gamma")
    hat, symbols = np.array(list(fit.parameters.values())), sympy.symbols("d_Intercept d_x d_a")
    series = sympy.lambdify(symbols, fit.location_series(3))
    moves = [size * np.array([1, -0.5, 2]) for size in (0.08, 0.04)]
    errors = [np.linalg.norm(fit.location(hat + move) - series(*move)) for move in moves]
    assert np.log2(errors[0] / errors[1]) == pytest.approx(4, abs=0.15)


def test_formulas():
    formulas = infer("y ~ x", DATA, family="t(df=5)").formulas
    y, eta, scale = sympy.symbols("y eta_hat scale_hat")
    assert list(formulas.V.values()) == [1, (y - eta) / scale]
    assert formulas.ancillary == (y - eta) / scale


def test_formula_for_a_direction_without_closed_form():
    fit = infer("gamma", {"y": DATA["w"]})
    values = {f"{name}_hat": value for name, value in fit.parameters.items()} | {"y": DATA["w"][0]}
    assert float(fit.formulas.V[sympy.Symbol("a")].subs(values).evalf(8)) == pytest.approx(fit.V[0, 0])


def test_symbolic_work_does_not_grow_with_rows_or_columns():
    infer("y ~ x", DATA, family="logistic", interest="x").interval()
    before = slots.derivative.cache_info().misses, slots.kernel.cache_info().misses
    data = {name: np.random.default_rng(seed).logistic(size=500) for seed, name in enumerate("yabcdefg")}
    infer("y ~ a*b + c + d + e + f + g", data, family="logistic", interest="g").interval()
    assert (slots.derivative.cache_info().misses, slots.kernel.cache_info().misses) == before


def test_a_typed_linear_predictor_is_one_slot():
    model = {
        "log_density": "y*e - log(1 + exp(e))",
        "define": {"e": "a + b*x + c*x^2"},
        "parameters": list("abc"),
    }
    x = np.linspace(-2, 2, 40)
    data = {"x": x, "y": np.random.default_rng(0).random(40) < special.expit(x)}
    typed = infer(model | {"discrete": True, "mean": "1/(1 + exp(-e))"}, data, interest="c")
    assert len(typed.formulas.V) == 1
    formula = infer("y ~ x + I(x^2)", data, family="bernoulli", interest="I(x^2)")
    assert typed.interval() == pytest.approx(formula.interval())


def test_a_fit_pickles():
    fit = infer("w ~ x", DATA, family="gamma", interest="exp(x)")
    limits = fit.interval()
    assert pickle.loads(pickle.dumps(fit)).interval() == pytest.approx(limits)
