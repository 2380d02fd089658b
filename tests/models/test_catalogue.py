"""The catalogue against scipy.stats, and the ways in which a family is used."""

import math

import numpy as np
import pytest
import scipy.stats
from sympy import Rational, Symbol, symbols

import symasym
from symasym.algebra.balls import evaluate
from symasym.cli import main
from symasym.models.catalogue import families, regression_model
from symasym.models.load import load_model
from symasym.models.quadrature import Distribution

FAMILIES = symasym.families()
IN_SCIPY = [name for name in FAMILIES if hasattr(scipy.stats, name)]
VALUES = {"loc": 0.2, "scale": 1.7, "p": 0.3, "n": 9, "rho": 0.4, "c": 0.35, "a": 2.5}
y, eta = symbols("y eta")


def values_of(family):
    return {name: VALUES.get(name.name, 1.6) for name in family.arguments}


def number(expr, values):
    return float(evaluate(expr.xreplace({name: Rational(str(value)) for name, value in values.items()})))


def frozen(name, values):
    return getattr(scipy.stats, name)(**{str(key): value for key, value in values.items()})


def test_only_two_families_are_not_in_scipy():
    assert len(FAMILIES) >= 30
    assert set(FAMILIES) - set(IN_SCIPY) == {"correlation", "tilted_logistic"}


@pytest.mark.parametrize("name", IN_SCIPY)
def test_density_support_and_mean_agree_with_scipy(name):
    model, values = FAMILIES[name].general, values_of(FAMILIES[name])
    theirs = frozen(name, values)
    for point in theirs.ppf([0.05, 0.4, 0.9]):
        expected = theirs.logpmf(point) if model.discrete else theirs.logpdf(point)
        assert number(model.log_density, values | {y: point}) == pytest.approx(expected, rel=1e-11)
    if name != "vonmises":  # SciPy's is on the whole line
        assert [float(end) for end in Distribution(model, values).support] == pytest.approx(theirs.support())
    if model.discrete:
        assert number(model.mean, values) == pytest.approx(theirs.mean())


@pytest.mark.parametrize("name", [name for name in IN_SCIPY if FAMILIES[name].general.pivot is not None])
def test_a_pivot_has_the_same_quantiles_for_all_arguments(name):
    family = FAMILIES[name]
    one = values_of(family)
    other = {key: value * (1.3 + place / 7) for place, (key, value) in enumerate(one.items())}
    for level in (0.1, 0.8):
        first, second = (
            number(family.general.pivot, v | {y: frozen(name, v).ppf(level)}) for v in (one, other)
        )
        assert first == pytest.approx(second, rel=1e-7)


@pytest.mark.parametrize("name", ["correlation", "tilted_logistic"])
def test_the_others_integrate_to_one(name):
    family = FAMILIES[name]
    assert float(Distribution(family.general, values_of(family)).mass) == pytest.approx(1, abs=1e-13)


def test_correlation_agrees_with_simulation():
    pairs = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], (40_000, 6))
    share = np.mean(scipy.stats.pearsonr(pairs[..., 0], pairs[..., 1], axis=1).statistic < 0.2)
    assert Distribution(load_model("correlation(0.5, n=6)")).probability(high=0.2) == pytest.approx(
        share, abs=0.007
    )


def test_arguments_and_the_choice_of_theta():
    loc, scale, df, n, theta = symbols("loc scale df n theta")
    assert load_model("t").log_density.free_symbols == {y, loc, df}
    assert load_model("t(5)").log_density == load_model("t", at={"df": 5}).log_density
    assert load_model("t(df=5)", parameters=["scale"]).log_density.free_symbols == {y, scale}
    assert load_model("gamma(a=n, scale=theta/n)").parameters == (theta,)
    assert load_model("correlation(n=10)", at={"theta": 0.5}).at == {n: 10, Symbol("rho"): Rational(1, 2)}
    assert load_model("normal", variable="x").log_density.free_symbols == {Symbol("x"), loc}
    assert load_model("gamma(theta + y)").name == "gamma(theta + y)"


@pytest.mark.parametrize(
    ("source", "estimated"),
    [
        ("t", "df loc scale"),
        ("t(df=3)", "loc scale"),
        ("gamma", "a scale"),
        ("beta", "a b"),
        ("binom(n=4)", "p"),
    ],
)
def test_what_data_estimate(source, estimated):
    assert [name.name for name in load_model(source, estimate=True).parameters] == estimated.split()


def test_a_standardised_variable_is_a_pivot_only_while_the_shape_is_fixed():
    assert load_model("t(df=3)", estimate=True).pivot is not None
    assert load_model("t", estimate=True).pivot is None


@pytest.mark.parametrize(
    "name", ["norm", "gamma", "chi2", "expon", "invgauss", "beta", "poisson", "bernoulli", "nbinom"]
)
def test_a_formula_drives_the_mean_through_the_link(name):
    regression = regression_model(name)
    values = dict.fromkeys(regression.parameters, 2.5) | {eta: 0.7}
    mean = {"identity": 0.7, "log": math.exp(0.7), "logit": 1 / (1 + math.exp(-0.7))}[families()[name].link]
    distribution = Distribution(regression, values)
    assert float(distribution.expect([y])[0]) == pytest.approx(mean, rel=1e-12)
    assert float(distribution.mass) == pytest.approx(1, rel=1e-12)


@pytest.mark.parametrize(("source", "limit"), [("genpareto(c=0)", "expon"), ("genextreme(c=0)", "gumbel_r")])
def test_a_shape_of_zero_gives_the_limit(source, limit):
    first, second = (load_model(name, estimate=True) for name in (source, limit))
    values = {y: 0.8, Symbol("loc"): 0.2, Symbol("scale"): 1.7}
    assert number(first.log_density, values) == pytest.approx(number(second.log_density, values))


def test_a_column_named_y_is_not_the_response():
    model = regression_model("binom(n=y + failures)")
    assert set(model.constants) == {y, Symbol("failures")}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("cauchi", "did you mean cauchy"),
        ("t(dff=5)", "did you mean df"),
        ("t(df=-1)", "outside its range"),
        ("t(5, df=5)", "twice"),
        ("t(df=5", "never closed"),
        ("norm(1, 2, 3)", "at most 2"),
    ],
)
def test_slips(source, message):
    with pytest.raises(symasym.ModelError, match=message):
        load_model(source)


def test_a_new_family_takes_one_file(tmp_path):
    path = tmp_path / "lindley.toml"
    path.write_text(
        'density = "k^2/(1 + k)*(1 + y)*exp(-k*y)"\nparameters = ["k"]\n[range]\ny = [0, inf]\n'
        '[family]\narguments = ["k"]\nlink = "log"\ndrives = { k = "exp(-eta)" }\n'
    )
    assert load_model(path).parameters == (Symbol("k"),)
    assert float(Distribution(regression_model(path), {eta: 1}).mass) == pytest.approx(1)


def test_the_command_lists_every_family(capsys):
    assert main(["families"]) == 0
    assert [line.partition("(")[0] for line in capsys.readouterr().out.splitlines()[1:]] == list(FAMILIES)
