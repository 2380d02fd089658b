"""The moments of the likelihood root for an independent sample."""

import json
import pickle
from pathlib import Path

import mpmath
import numpy as np
import pytest
import scipy.stats
from sympy import Rational, Symbol, simplify, sqrt

import symasym
from symasym import Model, ModelError, read_expression
from symasym.cli import main
from symasym.theory import sample_moments, sample_moments_exact

CASES = json.loads((Path(__file__).parents[1] / "reference" / "sample_moments.json").read_text())
NAMES = ("a", "b", "bartlett", "bias")


def values(result):
    return [result.quantities()[name][1] for name in NAMES]


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reference_values_by_both_routes(case, closed, monkeypatch):
    if not closed:
        monkeypatch.setattr(sample_moments, "closed_forms", lambda *_: iter(()))
    result = symasym.moments(case["log_density"], at=case["at"], range=case["range"])
    assert result.method.startswith("closed") == closed
    assert values(result) == pytest.approx([case[name] for name in NAMES], rel=1e-10, abs=1e-14)


@pytest.mark.parametrize(
    ("source", "name", "expected"),
    [
        ("poisson", "bartlett", "1/(6*mu)"),
        ("y*log(theta) - theta - loggamma(y + 1)", "bartlett", "1/(6*theta)"),
        ("bernoulli", "bartlett", "(1 - p*(1 - p))/(6*p*(1 - p))"),
        ("log(theta) - theta*y", "bias", "theta"),
        ("invgauss", "bartlett", "0"),
        ("-log(theta) - abs(y/theta)^3", "bartlett", "1/2"),
        ("cauchy", "bartlett", "3/4"),
        ("-log(theta) - (y - theta)^2/(2*theta^2)", "information", "3/theta^2"),
        ("t", "information", "(df + 1)/(df + 3)"),
        ("weibull_min", "information", "((1 - EulerGamma)^2 + pi^2/6)/c^2"),
    ],
)
def test_closed_forms(source, name, expected):
    assert simplify(getattr(symasym.moments(source), name) - read_expression(expected)) == 0


def test_the_scores_of_constants_give_a_closed_form():
    result = symasym.moments("vonmises", parameter="loc")
    assert result.information == read_expression("kappa*besseli_ratio(0, kappa)")


def test_a_short_sum_gives_a_closed_form():
    cells = "Piecewise(((2 + theta)/4, y == 0), ((1 - theta)/2, y == 1), (theta/4, True))"
    result = symasym.moments(Model(density=cells, discrete=True, range={"y": [0, 2], "theta": [0, 1]}))
    assert simplify(result.information - read_expression("(1/(2 + theta) + 2/(1 - theta) + 1/theta)/4")) == 0


def test_a_closed_form_states_its_conditions():
    assert symasym.moments("genpareto").conditions == (1 / Symbol("c"),)
    assert symasym.moments("t").conditions == ()


def test_the_formulas_describe_r_in_a_large_exact_sample():
    n, p = 4000, 0.3
    counts = np.arange(900, 1500)
    weights, estimate = scipy.stats.binom.pmf(counts, n, p), counts / n
    deviance = 2 * n * (estimate * np.log(estimate / p) + (1 - estimate) * np.log((1 - estimate) / (1 - p)))
    r = np.sign(estimate - p) * np.sqrt(np.abs(deviance))
    mean, square = weights @ r, weights @ r**2
    logit_bias = weights @ np.log(estimate / (1 - estimate)) - np.log(p / (1 - p))
    exact = [mean * n**0.5, (square - mean**2 - 1) * n, (square - 1) * n, logit_bias * n]
    result = symasym.moments("y*theta - log(1 + exp(theta))", at={"theta": "log(3/7)"})
    assert values(result) == pytest.approx(exact, rel=2e-3)


def test_quadrature_agrees_with_mpmath():
    def log_density(theta, y):
        return mpmath.log((1 + theta * y) / 2)

    def kappa(order):
        def at(theta):
            return mpmath.quad(
                lambda y: (1 + theta * y) / 2 * mpmath.diff(lambda t: log_density(t, y), theta, order),
                [-1, 1],
                method="gauss-legendre",
            )

        return at

    (k2, dk2, ddk2), (k3, dk3), (k4,) = (list(mpmath.diffs(kappa(k), 0.5, 4 - k)) for k in (2, 3, 4))
    bartlett = (k4 / 4 - dk3 + ddk2) / k2**2 - (5 * k3**2 / 12 - 2 * k3 * dk2 + 2 * dk2**2) / k2**3
    result = symasym.moments(Model(density="(1 + theta*y)/2", range={"y": [-1, 1]}), at={"theta": 0.5})
    assert result.method == "quadrature"
    assert float(result.bartlett) == pytest.approx(float(bartlett), rel=1e-11)


@pytest.mark.parametrize(("family", "value"), [("rice(b={})", 2), ("nbinom(n={}, p=0.4)", 3)])
def test_a_and_b_survive_a_change_of_parameter(family, value):
    first = symasym.moments(family.format("theta"), at={"theta": value})
    second = symasym.moments(family.format("exp(theta)"), at={"theta": f"log({value})"})
    assert values(first)[:3] == pytest.approx(values(second)[:3], rel=1e-11)


def test_a_lower_tail_typed_with_erfc():
    first = symasym.moments("theta - y + log(erfc((theta - y + 1)/sqrt(2)))", at={"theta": 0})
    second = symasym.moments("-y + theta + log(erfc(-(y - theta - 1)/sqrt(2)))", at={"theta": 1.3})
    third = symasym.moments("theta - y + log(1 + erf((y - theta - 1)/sqrt(2)))", at={"theta": -2})
    assert values(first) == pytest.approx(values(second)) == values(third)


def test_a_removable_singularity_at_theta():
    at_zero, beside = (symasym.moments("tilted_logistic", at={"theta": value}) for value in (0, 1e-3))
    assert values(at_zero) == pytest.approx(values(beside), abs=1e-3)


def test_a_wrong_closed_form_is_not_believed(monkeypatch):
    def spoilt(model, point):
        form = next(sample_moments_exact.closed_forms(model, point))
        yield sample_moments_exact.ClosedForm((*form.kappas[:2], form.kappas[2] + 1), form.method, form.field)

    monkeypatch.setattr(sample_moments, "closed_forms", spoilt)
    result = symasym.moments("cauchy(loc=0)")
    assert (result.method, float(result.bartlett)) == ("quadrature", 0.75)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("-abs(y - theta)", {}, "kink"),
        ("expon", {"parameter": "loc"}, "support of y moves"),
        ("genpareto(c=-0.1)", {}, "support of y moves"),
        ("-theta*y", {}, "information is not positive"),
        ("-(y - theta^3)^2/2", {"at": {"theta": 0}}, "information about theta is zero"),
        ("-log(theta) - y/theta", {"range": {"y": (1, "inf")}}, "score has mean zero fails"),
        ("-log(theta) - y/theta", {"at": {"theta": -1}}, "outside the range"),
        ("log(exp(-y^2/2) + theta^2/(1 + y^2) + theta*y*exp(-y^2))", {"at": {"theta": 0}}, "finite moments"),
        ("rice", {}, "--at b=VALUE"),
        ("log(1 + sin(y - theta)/2)", {"at": {"theta": 0}}, "--range y="),
    ],
)
def test_refusals(source, options, message):
    with pytest.raises(ModelError, match=message):
        symasym.moments(source, **options)


def test_command(capsys):
    assert main(["moments", "poisson", "--at", "mu=2", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["bartlett"] == {"expr": "1/12", "value": pytest.approx(1 / 12)}
    assert read_expression(found["a"]["expr"]) == -sqrt(2) / 12
    assert main(["moments", "poisson"]) == 0
    assert "1/(6*mu)" in capsys.readouterr().out


def test_results_pickle():
    assert pickle.loads(pickle.dumps(symasym.moments("logistic"))).b == Rational(3, 20)


def test_a_difference_of_counts_is_summed_over_all_whole_numbers():
    skellam = Model("-theta + y/2*log(theta) + log(besseli(y, 2*sqrt(theta)))", discrete=True)
    counts, step = np.arange(-40, 41), 1e-5
    score = (
        scipy.stats.skellam.logpmf(counts, 2 + step, 1) - scipy.stats.skellam.logpmf(counts, 2 - step, 1)
    ) / (2 * step)
    expected = scipy.stats.skellam.pmf(counts, 2, 1) @ score**2
    assert float(symasym.moments(skellam, at={"theta": 2}).information) == pytest.approx(expected, rel=1e-8)
