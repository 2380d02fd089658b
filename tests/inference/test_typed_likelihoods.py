"""Censored likelihoods, groups, counts and angles, typed with no ranges or starts."""

import json

import numpy as np
import pytest
from numerical_rstar import numerical_r_and_q
from scipy import special, stats

from symasym import DataError, Model, ModelError, UsageError, infer
from symasym.cli import main
from symasym.inference.binding import structure

ROWS = 40
X, Z = np.random.default_rng(0).uniform(0, 2, (2, ROWS))
GROUP = np.arange(ROWS) % 2


def check(model, parameters, distribution, data, **options):
    fit = infer(model, {"x": X, "z": Z, "g": GROUP, **data}, parameters=parameters.split(), **options)
    estimate = np.array(list(fit.parameters.values()))
    errors = np.linalg.inv(fit.covariance).diagonal() ** -0.5
    fit = fit.about(parameters.split()[0])
    test = fit.test(fit.estimate + fit.se / 2)
    expected = numerical_r_and_q(distribution, data["y"], estimate, errors, 0, test.value)
    assert (test.r, test.q) == pytest.approx(expected, rel=3e-5)
    return fit


def sample(distribution, truth, size=ROWS, seed=1):
    return distribution(truth).rvs(size, random_state=np.random.default_rng(seed))


class Censored:
    def __init__(self, frozen, observed):
        self.cdf, self.pdf, self.support = frozen.cdf, frozen.pdf, frozen.support
        self.logpdf = lambda y: np.where(observed, frozen.logpdf(y), frozen.logsf(y))


CENSORED = {
    "exponential regression": (
        "d*(a + b*x + c*z) - y*exp(a + b*x + c*z)",
        "a b c",
        lambda t: stats.expon(scale=np.exp(-t[0] - t[1] * X - t[2] * Z)),
        [-3, 0.5, 0.2],
    ),
    "Weibull": (
        "d*(log(k/s) + (k - 1)*log(y/s)) - (y/s)^k",
        "k s",
        lambda t: stats.weibull_min(t[0], scale=t[1]),
        [1.5, 300],
    ),
    "log-normal": (
        "d*(-log(s) - (log(y) - m)^2/(2*s^2)) + (1 - d)*log(1 - Phi((log(y) - m)/s))",
        "s m",
        lambda t: stats.lognorm(t[0], scale=np.exp(t[1])),
        [0.7, 3],
    ),
    "normal, in pieces": (
        "Piecewise((log(Phi((m - y)/s)), d == 0), (-log(s) - (y - m)^2/(2*s^2), True))",
        "m s",
        lambda t: stats.norm(*t),
        [30, 5],
    ),
    "gamma": (
        "d*((a - 1)*log(y) - a*log(s) - y/s) + (1 - d)*log(uppergamma(a, y/s)) - lgamma(a)",
        "a s",
        lambda t: stats.gamma(t[0], scale=t[1]),
        [2, 3],
    ),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name == "gamma")) for name in CENSORED]
)
def test_censored_rows_move_with_the_pivot_of_the_others(name):
    model, parameters, distribution, truth = CENSORED[name]
    life, limit = sample(distribution, truth), 1.2 * sample(distribution, truth, seed=2)
    data = {"y": np.minimum(life, limit), "d": life < limit}
    check(model, parameters, lambda t: Censored(distribution(t), data["d"]), data)


def test_a_level_of_an_indicator_that_is_no_density_is_refused():
    y = sample(lambda t: stats.gamma(t), 2)
    model = "(theta - 1)*log(y) - y - lgamma(theta) + d*sin(theta*y)/9"
    with pytest.raises(ModelError, match="does not integrate to a constant"):
        infer(model, {"y": y, "d": y > 3}, range={"y": (0, "inf")}).interval()


def test_behrens_fisher_in_pieces():
    def distribution(t):
        return stats.norm(t[1] + t[0] * GROUP, np.where(GROUP, t[3], t[2]))

    model = "Piecewise((-log(s) - (y - m)^2/(2*s^2), g == 0), (-log(t) - (y - m - d)^2/(2*t^2), True))"
    check(model, "d m s t", distribution, {"y": sample(distribution, [2, 50, 1, 6])})


COUNTS = {
    "y*log(a + b*x) - (a + b*x)": (lambda t: stats.poisson(t[0] + t[1] * X), [2, 3]),
    "y*log(Phi(a + b*x)) + (1 - y)*log(1 - Phi(a + b*x))": (
        lambda t: stats.bernoulli(special.ndtr(t[0] + t[1] * X)),
        [-1, 1],
    ),
    "y*(a + b*x) - (y + 1)*log(1 + exp(a + b*x))": (
        lambda t: stats.nbinom(1, special.expit(-t[0] - t[1] * X)),
        [0, 0.5],
    ),
}


@pytest.mark.parametrize("model", COUNTS)
def test_a_count_needs_no_flag_and_no_mean(model):
    data = {"y": sample(*COUNTS[model])}
    check(model, "a b", COUNTS[model][0], data)
    check(model, "a b", COUNTS[model][0], data, discrete=True)


@pytest.mark.parametrize(
    ("model", "failure"),
    [
        ("log(Phi(y*(a + b*x)))", -1),
        ("log(Phi((2*y - 1)*(a + b*x)))", 0),
        ("Piecewise((log(Phi(a + b*x)), y == 1), (log(Phi(-a - b*x)), True))", 0),
    ],
)
def test_a_binary_response_however_it_is_typed(model, failure):
    usual = "y*log(Phi(a + b*x)) + (1 - y)*log(1 - Phi(a + b*x))"
    y = sample(*COUNTS[usual])
    expected = infer(usual, {"y": y, "x": X}, parameters=["a", "b"], interest="b", discrete=True)
    fit = infer(model, {"y": np.where(y, 1, failure), "x": X}, parameters=["a", "b"], interest="b")
    assert fit.interval() == pytest.approx(expected.interval())


@pytest.mark.parametrize(
    "mean",
    [
        "a + Piecewise((b, g == 1), (0, True))*x",
        "a + " + " + ".join(f"Piecewise((b, x > {step}/3), (0, True))" for step in range(1, 6)),
    ],
)
def test_a_given_mean_with_tests_of_the_columns(mean):
    multiplier = GROUP * X if "g" in mean else np.floor(3 * X)
    data = {"y": sample(lambda t: stats.poisson(t + multiplier), 3), "x": X, "g": GROUP, "w": multiplier}
    fit, expected = (
        infer(Model(f"y*log({m}) - ({m})", parameters=["a", "b"], discrete=True, mean=m), data, interest="b")
        for m in (mean, "a + b*w")
    )
    assert fit.interval() == pytest.approx(expected.interval())


def test_discrete_on_the_command_line(capsys):
    main(["infer", "y*log(theta) - theta", "--at", "y=7", "--discrete", "--test", "3", "--json"])
    mid_p = stats.poisson.cdf(6, 3) + stats.poisson.pmf(7, 3) / 2
    assert json.loads(capsys.readouterr().out)["tests"][0]["significance"] == pytest.approx(mid_p, abs=3e-3)
    with pytest.raises(UsageError, match="continuous"):
        infer("y ~ 1", {"y": [1, 2, 4]}, family="norm", discrete=True)


def test_an_angle_is_given_in_its_first_turn():
    y = sample(lambda t: stats.vonmises(*t), [4, 0.3])
    fit = infer("k*cos(y - m) - log(besseli(0, k))", {"y": y}, parameters=["m", "k"])
    assert fit.parameters["m"] == pytest.approx(stats.circmean(y, np.pi, -np.pi))


@pytest.mark.filterwarnings("ignore:the estimate is a local maximum")
def test_a_scale_with_no_range_whose_negative_values_give_no_density():
    def distribution(t):
        return stats.exponnorm(1 / (t[1] * t[2]), t[0], t[1])

    model = "log(l) + l*(m - y) + (l*s)^2/2 + log(Phi((y - m)/s - l*s))"
    check(model, "m s l", distribution, {"y": sample(distribution, [400, 40, 0.01])})


def test_the_order_of_a_bessel_function_as_a_parameter():
    def distribution(t):
        return stats.geninvgauss(*t)

    model = "(p - 1)*log(y) - b*(y + 1/y)/2 - log(besselk(p, b))"
    check(model, "p b", distribution, {"y": sample(distribution, [1, 2])})


@pytest.mark.parametrize("condition", ["y == 0", "y <= 0"])
def test_a_point_mass_in_a_continuous_response_is_refused(condition):
    model = f"Piecewise((log(Phi(-m/s)), {condition}), (-log(s) - (y - m)^2/(2*s^2), True))"
    with pytest.raises(ModelError, match=r"jumps at y = 0, in rows 1, 3\. For censored rows"):
        infer(model, {"y": [0, 1.2, 0, 0.4, 2.9]}, parameters=["m", "s"], interest="m").interval()


def test_a_row_on_a_step_of_the_density_is_no_point_mass():
    model = "Piecewise((log(a) - a*y, y <= 20), (log(b) - 20*a - b*(y - 20), True))"
    on, beside = (
        infer(model, {"y": [3, 8, 14, knot, 26, 31, 45]}, parameters=["a", "b"], interest="a").interval()
        for knot in (20, 20 - 1e-8)
    )
    assert on == pytest.approx(beside)


@pytest.mark.parametrize(
    "beyond", ["log(k*a/{c}) - a - k*a*(y/{c} - 1)", "-a*(y/{c})^k"], ids=["spliced", "censored"]
)
def test_a_pivot_is_checked_beyond_a_knot_whatever_the_units(beyond):
    model = f"Piecewise((log(k*a/{{c}}) + (k - 1)*log(y/{{c}}) - a*(y/{{c}})^k, y < {{c}}), ({beyond}, True))"
    y, options = sample(stats.weibull_min, 1.5), {"parameters": ["k", "a"], "range": {"y": (0, "inf")}}
    small, large = (
        infer(model.format(c=c), {"y": c * y}, interest="k", **options).interval() for c in (1, 20)
    )
    assert large == pytest.approx(small)


class SteppedHazard:
    def __init__(self, theta):
        self.early, self.late = np.exp(theta[1] + theta[0] * X), np.exp(theta[2] + theta[0] * X)

    def support(self):
        return 0, np.inf

    def cdf(self, y):
        return -np.expm1(-self.early * np.minimum(y, 20) - self.late * np.maximum(y - 20, 0))

    def pdf(self, y):
        return np.where(y < 20, self.early, self.late) * (1 - self.cdf(y))

    def logpdf(self, y):
        return np.log(self.pdf(y))


def test_regression_with_a_step_in_the_hazard():
    early, late = "a + c*x - exp(a + c*x)*y", "b + c*x - 20*exp(a + c*x) - exp(b + c*x)*(y - 20)"
    data = {"y": 22 * sample(stats.weibull_min, 1.5)}
    check(f"Piecewise(({early}, y < 20), ({late}, True))", "c a b", SteppedHazard, data)


@pytest.mark.parametrize("level", [50, 1e9])
def test_large_counts_with_their_factorial(level):
    data = {"y": sample(lambda t: stats.poisson(t * (1 + X)), level), "x": X}
    model, options = "y*log(a + b*x) - a - b*x - lgamma(y + 1)", {"parameters": ["a", "b"], "interest": "b"}
    fit, declared = (infer(model, data, discrete=discrete, **options) for discrete in (False, True))
    assert fit.interval() == pytest.approx(declared.interval(), abs=1e-3 * fit.se)


@pytest.mark.filterwarnings("ignore:the estimate is a local maximum")
def test_a_mixture_with_no_ranges():
    random = np.random.default_rng(0)
    data = {"y": np.r_[random.normal(50, 1, 40), random.normal(50, 6, 20)]}
    model = "log(p*exp(-(y - m)^2/(2*s^2))/s + (1 - p)*exp(-(y - m)^2/(2*u^2))/u)"
    ranges = {"p": (0, 1), "s": (0, "inf"), "u": (0, "inf")}
    free, ranged = (infer(model, data, parameters=list("pmsu"), range=given) for given in (None, ranges))
    assert free.log_likelihood == pytest.approx(ranged.log_likelihood)
    assert not structure(Model(model, parameters=list("pmsu"))).row.holes


def test_a_usual_support_is_found():
    def distribution(t):
        return stats.genpareto(t[0], scale=t[1])

    check("-log(s) - (1 + 1/c)*log(1 + c*y/s)", "c s", distribution, {"y": sample(distribution, [0.4, 7])})


def test_a_boundary_of_the_other_parameters_is_no_end_of_the_interest():
    y = sample(lambda t: stats.truncexpon(t + t * X, scale=1 / (t + t * X)), 1)
    model = "log(a + b*x) - (a + b*x)*y - log(1 - exp(-a - b*x))"
    with pytest.raises(DataError, match="no interior maximum"):
        infer(model, {"y": y, "x": X}, parameters=["a", "b"], interest="a").interval(0.999)


def test_a_limit_short_of_a_fold_of_the_profile():
    x = np.linspace(0.1, 3, ROWS)
    data = {"y": sample(lambda t: stats.loggamma(t, 1 + x), 0.7, seed=5), "x": x}
    high = infer("y ~ x", data, family="loggamma", interest="Intercept").interval()[1]
    fresh = infer("y ~ x", data, family="loggamma", interest="Intercept")
    assert fresh.test(high).p_value == pytest.approx(0.05)
