"""The invariants of typed models, against reference values, numerical differentiation and invariance."""

import json
import random
from pathlib import Path

import pytest
from by_differences import exponential_invariants
from sympy import Rational, Symbol, exp, polygamma, sqrt
from unseen_families import UNSEEN

from symasym import derive, read_expression
from symasym.algebra.balls import Values

CASES = json.loads((Path(__file__).parents[1] / "reference/invariants.json").read_text())
TILTED = next(case["log_density"] for case in CASES if case["name"] == "tilted logistic")
theta, y = Symbol("theta"), Symbol("y")


def values(derivation):
    return {name: float(derivation.value(name)) for name in derivation.invariants}


def values_at(derivation, point):
    """The invariants of a symbolic derivation, with numbers put in afterwards."""
    given = {Symbol(name): Rational(str(value)) for name, value in point.items()}
    known = Values(given, {Symbol(name): meaning for name, meaning in derivation.definitions.items()})
    return {name: float(known.evaluate(expr)) for name, expr in derivation.invariants.items()}


def close(expected):
    return pytest.approx({name: float(value) for name, value in expected.items()}, rel=1e-12, abs=1e-13)


@pytest.mark.parametrize("form", ["exponential", "location"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reference_values(case, form):
    found = derive(
        case["log_density"], at=case["at"] | case["constants"], range=case["range"], degree=6, form=form
    )
    assert values(found) == close(case[form])
    assert {name: float(found.value(name)) for name in ("theta", "y")} == close(
        {"theta": case["theta0"], "y": case["y0"]}
    )
    assert found.direction == case["sign_a11"]


# mpmath is slow on Bessel functions of whole order, and on every function at degree 6.
QUICK = [case for place, case in enumerate(UNSEEN) if place % 4 == 0 and "bessel" not in case.density]


@pytest.mark.parametrize(
    "case",
    [case if case in QUICK else pytest.param(case, marks=pytest.mark.slow) for case in UNSEEN],
    ids=lambda case: case.id,
)
def test_other_families_against_numerical_differentiation(case):
    options = case.options()
    degree = 4 if "besselk(1," in case.density else 6
    found = derive(case.log_density, at=options["at"] | {"y": case.y}, range=case.range, degree=degree)
    estimate, expected = exponential_invariants(found.model, case.y, float(found.value("theta")), degree)
    assert float(found.value("theta")) == pytest.approx(estimate, rel=1e-13)
    assert values(found) == close(expected)


@pytest.mark.parametrize(
    "case", [c for c in UNSEEN if "Piecewise" not in c.density], ids=lambda case: case.id
)
def test_a_symbolic_point_and_constants_give_the_same_values(case):
    at = case.options()["at"]
    numeric = derive(case.log_density, at=at | {"y": case.y}, range=case.range)
    symbolic = derive(case.log_density, range=case.range)
    assert values_at(symbolic, at | {"y0": case.y}) == close(values(numeric))
    assert max(len(str(expr)) for expr in (symbolic.invariants | symbolic.definitions).values()) < 700


LONG = {
    "noncentral F": (
        "-theta/2 - (a + b)/2*log(b + a*y) + log(hyp1f1((a + b)/2, a/2, theta*a*y/(2*(b + a*y))))",
        {"a": 3, "b": 5, "y": 2.5},
    ),
    "mixture": (
        "log(p*exp(-y/theta)/theta + (1 - p)*exp(-y^2/(2*theta^2))/theta)",
        {"p": 0.3, "y": 1.5},
    ),
    "extreme value shape": ("-(1 + 1/theta)*log(1 + theta*y) - (1 + theta*y)^(-1/theta)", {"y": 2}),
    "exponentiated Weibull": (
        "log(a*theta*(1 - exp(-y^theta))^(a - 1)*exp(-y^theta)*y^(theta - 1))",
        {"a": 2, "y": 2},
    ),
    "Gauss hypergeometric": (
        "-c*log(1 + theta*y) - log(hyp2f1(c, a, a + b, -theta))",
        {"a": 2, "b": 3, "c": 2.5, "y": 0.3},
    ),
}


@pytest.mark.parametrize("name", LONG)
def test_results_with_no_short_closed_form_are_right_and_fit_a_page(name):
    text, at = LONG[name]
    numeric = derive(text, at=at)
    _, expected = exponential_invariants(numeric.model, at["y"], float(numeric.value("theta")), 5)
    assert values_at(derive(text, degree=5), at | {"y0": at["y"]}) == close(expected)
    found = derive(text)
    lengths = [len(str(expr)) for expr in (found.invariants | found.definitions).values()]
    assert max(lengths) < 600
    assert sum(lengths) < 4000


def test_named_parts_pass_a_removable_singularity():
    text = "-(1 + 1/theta)*log(1 + theta*(y - m)/s) - (1 + theta*(y - m)/s)^(-1/theta)"
    numeric = derive(text, at={"theta": 0, "m": 0, "s": 1}, degree=6)
    assert values_at(derive(text, at={"theta": 0}, degree=6), {"m": 0, "s": 1}) == close(values(numeric))


def test_closed_forms_are_short():
    nu, theta0 = Symbol("nu"), Symbol("theta0")
    student = derive("-(nu + 1)/2*log(1 + (y - theta)^2/nu)")
    assert student.invariants == {"alpha3": 0, "alpha4": 18 / (nu + 1), "gamma": 6 / (nu + 1)}
    shape = derive("(theta - 1)*log(y) - y - loggamma(theta)")
    assert shape.invariants["alpha3"] == polygamma(2, theta0) / polygamma(1, theta0) ** Rational(3, 2)
    assert shape.invariants["gamma"] == 0
    assert derive(TILTED, at={"y": 0}).invariants["gamma"] == Rational(1, 4)
    assert len(str(derive("rice").invariants)) < 600
    assert len(str(derive("log(y) - (y^2 + theta^2)/2 + log(besseli(0, y*theta))").invariants)) < 900


def test_the_generic_invariants_at_degree_4():
    a = {(i, j): Symbol(f"a_{i}_{j}") for i in range(5) for j in range(5)}
    s = {(i, j): entry * sqrt(-a[2, 0]) ** (j - i) / a[1, 1] ** j for (i, j), entry in a.items()}
    expected = {
        "alpha3": -(s[3, 0] + 3 * s[2, 1]),
        "alpha4": -(s[4, 0] + 4 * s[3, 1] - 6 * s[2, 1] * s[3, 0] - 15 * s[2, 1] ** 2),
        "gamma": s[2, 2] - s[2, 1] * s[1, 2],
    }
    assert {
        name: (value - expected[name]).simplify() for name, value in derive().invariants.items()
    } == dict.fromkeys(expected, 0)


@pytest.mark.parametrize("form", ["exponential", "location"])
def test_the_generic_model_agrees_with_a_typed_one_at_degree_9(form):
    typed = derive("-log(1 + (y - theta)^2) + theta*y^2/3 + theta^2*y^3/5", at={"y": 0}, degree=9, form=form)
    raw = {
        f"a_{i}_{j}": entry.subs("n", 1)
        for i, row in enumerate(typed.steps[0].array)
        for j, entry in enumerate(row)
    }
    assert values_at(derive(degree=9, form=form), raw) == close(values(typed))


@pytest.mark.parametrize("seed", range(12))
def test_invariants_survive_smooth_changes_of_theta_and_y(seed):
    generator = random.Random(seed)
    text, at_y = generator.choice(
        [("-log(1 + (y - theta)^2)", 0), (TILTED, 0), ("-(y - theta)^2/2 + theta^2*y^2/7 - theta^3*y/5", 0)]
    )
    form, side = generator.choice(["exponential", "location"]), generator.choice([1, -1])

    def change(symbol, slope):
        a, b, c = (Rational(generator.randint(1, 9), 7) for _ in "abc")
        return slope * (a * symbol + b * symbol**2 - c * symbol**3 + exp(b * symbol) - 1)

    model = read_expression(text)
    changed = model.xreplace({theta: change(theta, side), y: change(y, generator.choice([1, -1]))})
    before = derive(model, at={"y": at_y, "theta": 0}, degree=6, form=form).invariants
    after = derive(changed, at={"y": at_y, "theta": 0}, degree=6, form=form)
    orders = {
        name: int(name[5:]) if name[0] == "a" else sum(map(int, name.split("_")[1:])) for name in before
    }
    assert values(after) == close({name: value * side ** orders[name] for name, value in before.items()})
