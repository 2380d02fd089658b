"""r and q for many kinds of model, against finite differences of SciPy's distributions."""

import numpy as np
import pytest
from numerical_rstar import numerical_r_and_q
from scipy import special, stats

from symasym import infer

pytestmark = pytest.mark.filterwarnings("error:the log-likelihood has . modes")

ROWS = 60
X = np.linspace(0.1, 3, ROWS)


def check(model, distribution, truth, **options):
    y = distribution(np.array(truth, float)).rvs(size=ROWS, random_state=np.random.default_rng(3))
    fit = infer(model, {"y": y, "x": X}, **options)
    estimate, errors = np.array(list(fit.parameters.values())), np.sqrt(fit.covariance.diagonal())
    for index in {0, len(truth) - 1}:
        value = estimate[index] + 0.8 * errors[index]
        test = fit.about(list(fit.parameters)[index]).test(value)
        expected = numerical_r_and_q(distribution, y, estimate, errors, index, value)
        assert (test.r, test.q) == pytest.approx(expected, rel=3e-5)


def line(t):
    return t[0] + t[1] * X


REGRESSIONS = {
    "logistic": (lambda t: stats.logistic(line(t), t[2]), [1, 2, 3]),
    "gumbel_r": (lambda t: stats.gumbel_r(line(t), t[2]), [1e4, 2, 0.5]),
    "genextreme": (lambda t: stats.genextreme(t[2], line(t), t[3]), [1, 2, 0.1, 2]),
    "gamma": (lambda t: stats.gamma(t[2], scale=np.exp(line(t)) / t[2]), [1, 1, 0.7]),
    "weibull_min": (lambda t: stats.weibull_min(t[2], scale=np.exp(line(t))), [1, -1, 2]),
    "beta": (lambda t: stats.beta(t[2] * special.expit(line(t)), t[2] * special.expit(-line(t))), [-1, 1, 8]),
    "t": (lambda t: stats.t(t[2], line(t), t[3]), [1, 2, 1.5, 1]),
    "poisson": (lambda t: stats.poisson(np.exp(line(t))), [0, 1]),
    "binom(n=7)": (lambda t: stats.binom(7, special.expit(line(t))), [-1, 1]),
    "nbinom": (lambda t: stats.nbinom(t[2], t[2] / (t[2] + np.exp(line(t)))), [0, 1, 2]),
}


@pytest.mark.parametrize(
    "family",
    [pytest.param(name, marks=[pytest.mark.slow] * (name in ("genextreme", "t"))) for name in REGRESSIONS],
)
def test_regression(family):
    check("y ~ x", *REGRESSIONS[family], family=family)


@pytest.mark.slow
def test_negative_binomial_with_large_counts():
    check("y ~ x", REGRESSIONS["nbinom"][0], [3, 0.6, 2], family="nbinom")


def typed(name, text, parameters, distribution, truth, marks=(), **keys):
    model = {"log_density": text, "parameters": parameters.split(), **keys}
    return pytest.param(model, distribution, truth, id=name, marks=marks)


POSITIVE = {"y": [0, "inf"]}
TYPED = [
    typed(
        "Michaelis-Menten",
        "-log(s) - (y - v*x/(k + x))^2/(2*s^2)",
        "v s k",
        lambda t: stats.norm(t[0] * X / (t[2] + X), t[1]),
        [2000, 90, 0.5],
    ),
    typed(
        "logistic growth with a variance function",
        "-log(s*m) - ((y - m)/(s*m))^2/2",
        "a b c s",
        lambda t: stats.norm(m := t[0] * special.expit((X - t[1]) / t[2]), t[3] * m),
        [50, 1.5, 0.4, 0.1],
        marks=pytest.mark.slow,
        define={"m": "a/(1 + exp((b - x)/c))"},
    ),
    typed(
        "two linear predictors",
        "-(c + d*x) - 3*log(1 + ((y - a - b*x)/exp(c + d*x))^2/5)",
        "a b c d",
        lambda t: stats.t(5, line(t), np.exp(t[2] + t[3] * X)),
        [1, 2, -1, 0.7],
    ),
    typed(
        "Box-Cox",
        "(p - 1)*log(y) - log(s) - ((y^p - 1)/p - a - b*x)^2/(2*s^2)",
        "a b s p",
        lambda t: BoxCox(*t),
        [3, 3, 0.3, 0.5],
        marks=pytest.mark.slow,
    ),
    typed(
        "probit",
        "y*log(Phi(a + b*x)) + (1 - y)*log(1 - Phi(a + b*x))",
        "a b",
        lambda t: stats.bernoulli(special.ndtr(line(t))),
        [-1, 0.7],
        discrete=True,
        mean="Phi(a + b*x)",
    ),
    typed(
        "beta-binomial",
        "log(binomial(12, y)) + log(beta(y + a, 12 - y + b)) - log(beta(a, b))",
        "a b",
        lambda t: stats.betabinom(12, *t),
        [2, 3],
        discrete=True,
        mean="12*a/(a + b)",
        range={"y": [0, 12]},
    ),
    typed(
        "Birnbaum-Saunders",
        "log(y + b) - log(c) - log(b)/2 - 3*log(y)/2 - (y - b)^2/(2*c^2*y*b)",
        "c b",
        lambda t: stats.fatiguelife(t[0], scale=t[1]),
        [0.8, 300],
    ),
    typed(
        "exponentially modified normal",
        "-log(K*s) + 1/(2*K^2) - (y - m)/(K*s) + log(erfc((1/K - (y - m)/s)/sqrt(2)))",
        "K m s",
        lambda t: stats.exponnorm(*t),
        [2, 10, 1],
        marks=pytest.mark.slow,
    ),
    typed(
        "normal cut at 0",
        "-log(s) - (y - m)^2/(2*s^2) - log(Phi(m/s))",
        "m s",
        lambda t: stats.truncnorm(-t[0] / t[1], np.inf, *t),
        [1.5, 1],
        range=POSITIVE,
    ),
    typed(
        "three-parameter lognormal",
        "-log(s) - log(y - c) - (log(y - c) - m)^2/(2*s^2)",
        "s m c",
        lambda t: stats.lognorm(t[0], t[2], np.exp(t[1])),
        [0.5, 1, 100],
        marks=pytest.mark.slow,
    ),
    typed(
        "F",
        "a/2*log(a/b) + (a/2 - 1)*log(y) - (a + b)/2*log(1 + a*y/b) - log(beta(a/2, b/2))",
        "a b",
        lambda t: stats.f(*t),
        [3, 3],
    ),
    typed(
        "exponentiated Weibull",
        "log(a*c) + (a - 1)*log(1 - exp(-y^c)) - y^c + (c - 1)*log(y)",
        "a c",
        lambda t: stats.exponweib(*t),
        [2, 1.5],
    ),
    typed(
        "Johnson SB",
        "log(b) - log(y*(1 - y)) - (a + b*log(y/(1 - y)))^2/2",
        "a b",
        lambda t: stats.johnsonsb(*t),
        [0.5, 1.2],
        marks=pytest.mark.slow,
    ),
    typed(
        "normal inverse Gaussian",
        "log(a*besselk(1, a*sqrt(1 + y^2))) - log(1 + y^2)/2 + sqrt(a^2 - b^2) + b*y",
        "a b",
        lambda t: stats.norminvgauss(*t),
        [1.2, 0.3],
        marks=pytest.mark.slow,
    ),
    typed(
        "generalised normal",
        "log(p/s) - loggamma(1/p) - abs(y/s)^p",
        "s p",
        lambda t: stats.gennorm(t[1], scale=t[0]),
        [2, 1.5],
    ),
    typed(
        "mixture of two exponentials",
        "log(w*exp(-y) + (1 - w)*exp(-y/m)/m)",
        "w m",
        lambda t: Mixture(*t),
        [0.5, 20],
        range=POSITIVE | {"w": [0, 1]},
    ),
]


class ByDistributionFunction:
    def pdf(self, y):
        return np.exp(self.logpdf(y))

    def support(self):
        return 0, np.inf


class BoxCox(ByDistributionFunction):
    def __init__(self, a, b, s, power):
        self.normal, self.power = stats.norm(a + b * X, s), power

    def logpdf(self, y):
        return self.normal.logpdf(special.boxcox(y, self.power)) + (self.power - 1) * np.log(y)

    def cdf(self, y):
        return self.normal.cdf(special.boxcox(y, self.power))

    def rvs(self, **options):
        return special.inv_boxcox(self.normal.rvs(**options), self.power)


class Mixture(ByDistributionFunction):
    def __init__(self, weight, mean):
        self.weight, self.mean = weight, mean

    def logpdf(self, y):
        return np.log(self.weight * np.exp(-y) + (1 - self.weight) * stats.expon.pdf(y, scale=self.mean))

    def cdf(self, y):
        return 1 - self.weight * np.exp(-y) - (1 - self.weight) * np.exp(-y / self.mean)

    def rvs(self, size, random_state):
        return random_state.exponential(np.where(random_state.random(size) < self.weight, 1, self.mean))


@pytest.mark.parametrize(("model", "distribution", "truth"), TYPED)
def test_typed_model(model, distribution, truth):
    check(model, distribution, truth)


SHAPES = {
    "beta": [0.7, 3],
    "betaprime": [2, 3],
    "burr12": [2, 1],
    "cauchy": [],
    "chi2": [3],
    "expon": [],
    "fisk": [3],
    "genlogistic": [0.5],
    "genpareto": [-0.2],
    "geom": [0.3],
    "gompertz": [0.3],
    "gumbel_l": [],
    "halfnorm": [],
    "hypsecant": [],
    "invgamma": [3],
    "invgauss": [0.5],
    "invweibull": [3],
    "johnsonsu": [0.5, 0.8],
    "levy": [],
    "loggamma": [0.5],
    "lognorm": [0.5],
    "lomax": [1.2],
    "maxwell": [],
    "moyal": [],
    "nakagami": [2],
    "nbinom": [2, 0.3],
    "pareto": [3],
    "powerlaw": [2],
    "rayleigh": [],
    "rice": [3],
    "skewnorm": [3],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SHAPES)
def test_sample_from_a_family(name):
    family = getattr(stats, name)
    names = list(infer(name, {"y": family.rvs(*SHAPES[name], size=2000, random_state=0)}).parameters)
    truth = SHAPES[name] + [{"loc": 5, "scale": 2}[key] for key in names[len(SHAPES[name]) :]]
    check(name, lambda t: family(**dict(zip(names, t, strict=True))), truth)
