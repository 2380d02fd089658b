"""Models from text, files and SymPy."""

import pickle

import pytest
import sympy
import sympy.stats
from sympy import Rational, Symbol, log, loggamma, oo, pi, symbols

from symasym import Model, ModelError, UsageError, derive
from symasym.models.limits import substitute
from symasym.models.load import load_model

y, theta, mu, n = symbols("y theta mu n")
FILE = """\
name = "Inverse Gaussian mean"
log_density = "log(lambda/(2*pi*y^3))/2 - lambda*d/2"
parameters = ["mu"]

[define]
d = "e^2/(mu^2*y)"
e = "y - mu"

[range]
y = [0, inf]
mu = [0, "10*pi"]

[at]
y = 0.1

[start]
mu = 1
"""


@pytest.fixture
def load_file(tmp_path):
    def load(text, encoding="utf-8", **options):
        (tmp_path / "model.toml").write_bytes(text.encode(encoding))
        return load_model(str(tmp_path / "model.toml"), **options)

    return load


def test_file(load_file):
    model, shape = load_file(FILE), Symbol("lambda")
    assert model.log_density == log(shape / (2 * pi * y**3)) / 2 - shape * (y - mu) ** 2 / (2 * mu**2 * y)
    assert (model.parameters, model.constants) == ((mu,), (shape,))
    assert model.range == {y: (0, oo), mu: (0, 10 * pi)}
    assert (model.at, model.start) == ({y: Rational(1, 10)}, {mu: 1})
    assert {pickle.loads(pickle.dumps(model)), model.replace()} == {model}


def test_files_from_other_editors(load_file):
    clean = load_file(FILE)
    assert load_file(FILE.replace("\n", "\r\n"), "utf-8-sig") == clean
    assert load_file(FILE.replace(" - ", " − ").replace("*", "·")) == clean
    assert load_file(FILE.replace(" = ", "\u00a0= ")) == clean
    with pytest.raises(ModelError, match="UTF-8"):
        load_file(FILE, "utf-16")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("log_density", "log_densty", "did you mean log_density"),
        ("parameters", "parameter", "did you mean parameters"),
        ("[range]", "[ranges]", "did you mean range"),
        ("mu = 1", "um = 1", "did you mean mu"),
        ("y = 0.1", "lamda = 1", "did you mean lambda"),
        ("y = 0.1", "y = -1", "outside its range"),
        ("y = 0.1", "y = nan", "not a number"),
        ("y = 0.1", "y = −1", 'plain "-"'),
        ('"10*pi"', "pi", "in quotes"),
        ('"y - mu"', "“y - mu”", "straight quotes"),
        ('"y - mu"', '"y - d"', "circular"),
        ("[0, inf]", "[inf, 0]", "empty"),
        ("[0, inf]", "0", "pair"),
        ("mu = 1", 'mu = 1\nvariable = "y"', "above the first table"),
    ],
)
def test_slips_in_files(load_file, old, new, message):
    with pytest.raises(ModelError, match=message):
        load_file(FILE.replace(old, new))


def test_options_lie_over_the_file(load_file):
    model = load_file(FILE, at={"mu": "1/3", "lambda": 0.491}, range={"y": (1, "inf")})
    assert model.at == {mu: Rational(1, 3), Symbol("lambda"): Rational(491, 1000)}
    assert model.fixed_log_density.free_symbols == {y, mu}


@pytest.mark.parametrize(("option", "value"), [("at", 1), ("start", 1), ("range", (0, 1))])
def test_unknown_names_in_options(option, value):
    with pytest.raises(UsageError, match="did you mean theta"):
        load_model("-(y - theta)^2", **{option: {"thta": value}})


def test_names_from_outside_the_model():
    assert load_model("-(y - theta)^2", at={"R": 1, "n": 5}, other_names=[Symbol("R")]).at[n] == 5


def test_greek_theta_needs_no_option():
    assert load_model("-(y - θ)^2", at={"theta": 1}).at == {Symbol("θ"): 1}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"log_density": "-(y - mu)^2"}, "not depend on the parameter theta; if the parameter is mu"),
        ({"log_density": "-(x - theta)^2"}, "not depend on the variable y"),
        ({"log_density": "-log(theta)", "range": {"y": [0, "theta"]}}, "support of y moves"),
        ({"log_density": "y*theta + sqrt(-1)"}, "not real"),
        ({"log_density": "y*theta", "density": "y*theta"}, "not both"),
        ({"log_density": "a0", "define": {f"a{k}": f"sin(a{k + 1})*a{k + 1}" for k in range(40)}}, "limit"),
        ({"log_density": "a0", "define": {f"a{k}": f"sin(a{k + 1})" for k in range(2000)}}, "limit"),
        ({"log_density": "y*theta*a^a", "define": {"a": "10^12"}}, "limit"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(ModelError, match=message):
        Model(**keys)


def test_a_density_becomes_a_log_density():
    model = Model(density="exp(-theta)*theta^y/y!", discrete=True)
    assert model.log_density == -theta + y * log(theta) - loggamma(y + 1)


def test_large_n_under_a_logarithm_of_gamma():
    model = load_model("n*log(y/theta) - n*y/theta - log(gamma(n))", at={"n": 10**9})
    assert model.fixed_log_density.has(loggamma(10**9, evaluate=False))


def test_sympy_assumptions_become_ranges():
    positive = Symbol("theta", positive=True)
    model = load_model(-log(positive) - 0.1 * Symbol("y", real=True) / positive)
    assert model.log_density == -log(theta) - y / (10 * theta)
    assert model.range == {theta: (0, oo)}


@pytest.mark.parametrize(
    ("variable", "point", "support", "density"),
    [
        (sympy.stats.Exponential("X", mu), 2, (0, oo), sympy.exp(-Rational(1, 2)) / 4),
        (sympy.stats.Poisson("X", mu), 2, (0, oo), sympy.exp(-Rational(1, 4)) / 32),
        (sympy.stats.Binomial("X", 3, mu), 2, (0, 3), Rational(9, 64)),
        (sympy.stats.Bernoulli("X", mu), 0, (0, 1), Rational(3, 4)),
    ],
)
def test_random_variables(variable, point, support, density):
    model = load_model(variable)
    assert (model.parameters, model.bounds(y)) == ((mu,), support)
    assert float(sympy.exp(model.log_density.subs({y: point, mu: Rational(1, 4)}))) == pytest.approx(
        float(density)
    )


def test_a_case_on_a_constant_holds_in_exported_code():
    model = "Piecewise((-(y - theta)^2/2, c == 0), (-log(1 + (y - theta)^2), True))"
    assert derive(model).compile().cdf(1.0, 2.0, c=0.0) == pytest.approx(0.15865525393145707)


@pytest.mark.parametrize(
    ("text", "is_passed_over"),
    [
        ("Piecewise((log(Phi(-theta)), y == 0), (-(y - theta)^2/2, True))", False),  # a point mass
        ("Piecewise((theta*y + log(theta/sinh(theta)), theta != 0), (0, True))", True),
        ("Piecewise((0, theta == 0), (theta*y - theta^2/2, True))", True),
    ],
)
def test_an_equality_is_passed_over_only_where_it_fills_a_gap(text, is_passed_over):
    assert load_model(text).log_density.has(sympy.Eq, sympy.Ne) == is_passed_over


def test_a_power_of_a_free_e_is_remarked_on(caplog):
    load_model("log(theta*e^(-theta*y))", at={"e": "exp(1)"})
    load_model("-(y - theta*e^2)^2")
    assert not caplog.text
    assert load_model("log(theta*e^(-theta*y))").constants == (sympy.Symbol("e"),)
    assert "write exp(...)" in caplog.text


@pytest.mark.parametrize(
    ("number", "message"),
    [("log(2 - pi)", "not real"), ("min(y, asin(2))", "not real"), ("sinc(erfi(1000))", "limit")],
)
def test_numbers_that_cannot_be_computed_are_refused(number, message):
    with pytest.raises(ModelError, match=message):
        Model(f"y*theta + {number}")


def test_nested_extremes_become_cases():
    model = Model("theta*max(y, 1 - min(y, 2*y, 1/3), 1/2) + max(y, -loggamma(1e14))")
    assert not model.log_density.has(sympy.Max, sympy.Min)
    for value in (-2, 0.1, 0.4, 0.9):
        found = substitute(model.log_density, {y: Rational(str(value)), theta: Rational(3)})
        assert float(found) == pytest.approx(3 * max(value, 1 - min(value, 2 * value, 1 / 3), 0.5) + value)


@pytest.mark.parametrize(
    "number", ["jacobi(expint(2, 1e14), coth(pi), -0.6, 16.7)", "besseli(erf(1), Ci(legendre(0.5, 19)))"]
)
def test_a_number_that_mpmath_would_labour_over_is_refused(number):
    with pytest.raises(ModelError, match="no real value"):
        Model(f"y*theta + {number}")
