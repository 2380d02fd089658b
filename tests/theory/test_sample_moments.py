"""The moments of the likelihood root for an independent sample."""

import json
import pickle
from pathlib import Path

import mpmath
import numpy as np
import pytest
import scipy.stats
import sympy
from sympy import Rational, Symbol, simplify, sqrt
from unseen_families import UNSEEN

import symasym
from symasym import Model, ModelError, read_expression
from symasym.cli import main
from symasym.theory.sample import closed_forms, moments

CASES = json.loads((Path(__file__).parents[1] / "reference" / "sample_moments.json").read_text())
IN_MPMATH = {
    "Phi": mpmath.ncdf,
    "hyp2f1": mpmath.hyp2f1,
    "besselk": lambda v, z: mpmath.besselk(v + mpmath.mpf(10) ** -25, z),  # a whole order takes minutes
}
NAMES = ("a", "b", "bartlett", "bias")


def values(result):
    return [result.quantities()[name][1] for name in NAMES]


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reference_values_by_both_routes(case, closed, monkeypatch):
    if not closed:
        monkeypatch.setattr(moments, "closed_forms", lambda *_: iter(()))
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
        form = next(closed_forms.closed_forms(model, point))
        yield closed_forms.ClosedForm((*form.kappas[:2], form.kappas[2] + 1), form.method, form.field)

    monkeypatch.setattr(moments, "closed_forms", spoilt)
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


def test_long_results_are_shown_through_the_kappas(capsys):
    assert main(["moments", "log(theta/gamma(1/theta)) - y^theta", "--range", "y=0,inf"]) == 0
    lines = capsys.readouterr().out.replace("'", "_").splitlines()
    assert max(map(len, lines)) < 700
    rows = [line.split(" = ") for line in lines if line.startswith("  ")]
    shown = {Symbol(name.strip()): read_expression(text) for name, text in rows}
    b = shown[Symbol("b")].xreplace(shown).xreplace(shown).xreplace({Symbol("theta"): 1})
    at_one = symasym.moments("log(theta/gamma(1/theta)) - y^theta", range={"y": (0, "inf")}, at={"theta": 1})
    assert float(b) == pytest.approx(float(at_one.b))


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


def by_mpmath(log_density, theta, points):
    """The results from mpmath's differences and functions, on points with their weights."""
    function = sympy.lambdify(sympy.symbols("theta y"), log_density, [IN_MPMATH, "mpmath"])
    rows = [(w, list(mpmath.diffs(lambda t, y=y: function(t, y), mpmath.mpf(theta), 4))) for y, w in points]

    def mean(*orders):
        return mpmath.fsum(w * mpmath.exp(row[0]) * mpmath.fprod(row[k] for k in orders) for w, row in rows)

    k2, k3, k4 = mean(2), mean(3), mean(4)
    dk2, dk3, ddk2 = k3 + mean(1, 2), k4 + mean(1, 3), k4 + 2 * mean(1, 3) + mean(2, 2) + mean(1, 1, 2)
    bartlett = (k4 / 4 - dk3 + ddk2) / k2**2 - (5 * k3**2 / 12 - 2 * k3 * dk2 + 2 * dk2**2) / k2**3
    a = -mean(1, 1, 1) / 6 / mean(1, 1) ** 1.5
    return [float(mpmath.re(value)) for value in (a, bartlett - a * a, bartlett, (dk2 - k3 / 2) / k2**2)]


@pytest.mark.parametrize(
    ("text", "counts", "theta"),
    [
        ("log(0.7^(y^theta) - 0.7^((y + 1)^theta))", (0, 60), "1.4"),  # y^θ log y at y = 0
        ("(y - 1)*log(2 + theta*y) - theta*y - lgamma(y + 1) + log(2) - 2", (0, 120), "0.3"),
        (
            "log(Piecewise((0.3 + 0.7*exp(-theta), y == 0), (0.7*exp(-theta)*theta^y/y!, True)))",
            (0, 50),
            "2.5",
        ),
    ],
)
def test_typed_counts(text, counts, theta):
    found = symasym.moments(Model(text, discrete=True, range={"y": (0, "inf")}), at={"theta": theta})
    with mpmath.workdps(25):
        expected = by_mpmath(read_expression(text), theta, [(mpmath.mpf(k), 1) for k in range(*counts)])
    assert values(found) == pytest.approx(expected, rel=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize("typed", UNSEEN, ids=lambda typed: typed.id)
def test_unseen_families(typed):
    theta = "0.4" if typed.name == "wrapcauchy" else "1.7"
    low, high = map(float, typed.frozen(float(theta)).support())
    at = typed.options()["at"]
    if (low, high) != typed.frozen(float(theta) + 0.01).support():
        ends = {"cosine": ("theta - pi", "theta + pi"), "truncexpon": (0, "4*theta")}.get(typed.name)
        with pytest.raises(ModelError, match="support of y moves"):
            symasym.moments(typed.log_density, at=at, range=typed.range | ({"y": ends} if ends else {}))
        return
    ranges = typed.range | ({"y": (low, high)} if low == -high else {})
    found = symasym.moments(typed.log_density, at=at | {"theta": theta}, range=ranges)
    log_density = read_expression(typed.log_density).subs({key: str(value) for key, value in at.items()})
    with mpmath.workdps(30):
        points = list(rule(low, high, typed.frozen(float(theta))))
        expected = by_mpmath(log_density, theta, points)
    assert values(found) == pytest.approx(expected, rel=1e-9, abs=1e-10)


def rule(low, high, distribution):
    """Double-exponential points and weights, out from each side of a middle that holds any kink."""
    middle = mpmath.mpf(0 if low == -high else -1 if high == 0 else low + min(1, (high - low) / 2))
    for end in (low, high):
        for t in mpmath.arange(-4.3, 4.3, 1 / mpmath.mpf(32)):
            x = mpmath.exp(mpmath.pi / 2 * mpmath.sinh(t))
            weight = x * mpmath.pi / 2 * mpmath.cosh(t) / 32
            if mpmath.isinf(end):
                y = middle + mpmath.sign(end) * x
            else:
                y, weight = end + (middle - end) / (1 + x), weight * abs(middle - end) / (1 + x) ** 2
            with np.errstate(all="ignore"):
                if distribution.logpdf(float(y)) + mpmath.log(weight) > -70:
                    yield y, weight
