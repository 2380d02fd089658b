"""Formulas, conditions and results as people write and use them."""

import pickle

import numpy as np
import pytest

from symasym import infer
from symasym.errors import DataError, ModelError

X = [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("a - b", lambda a, b: a - b),
        ("(a - b)", lambda a, b: a - b),
        ("log(a + 1) - `b`", lambda a, b: np.log(a + 1) - b),
        ("a/(b + 1)", lambda a, b: a / (b + 1)),
        ("-a", lambda a, b: -a),
        ("a^2", lambda a, b: a**2),
    ],
)
def test_the_response_is_arithmetic(response, expected):
    data = {"a": np.square(X), "b": np.array(X)}
    fit = infer(f"{response} ~ 1", data, family="norm")
    assert fit.parameters["Intercept"] == pytest.approx(expected(**data).mean())


def test_binomial_counts_are_explained():
    with pytest.raises(ModelError, match=r"binom\(n=successes"):
        infer("cbind(a, b) ~ 1", {"a": X, "b": X}, family="binom")
    with pytest.raises(DataError, match="the family needs n"):
        infer("a ~ 1", {"a": X, "b": X}, family="binom")


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_fit_shows_progress_on_a_terminal(is_terminal, monkeypatch, capsys):
    monkeypatch.setattr("symasym.inference.progress.DELAY", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    infer("gamma", {"y": X}, interest="a").interval()
    shown = capsys.readouterr().err
    assert ("fitting: pass" in shown and "interval: pass" in shown) if is_terminal else not shown


@pytest.mark.parametrize("terms", ["x + x^2", "x**2", "log(x)^2", "poly(x, 2)"])
def test_a_power_is_never_dropped_from_a_formula(terms):
    with pytest.raises(ModelError, match=r"I\(x\^2\)"):
        infer(f"y ~ {terms}", {"y": X, "x": X}, family="norm")


@pytest.mark.parametrize(
    "formula",
    ["y ~ I(x > 3)", "y ~ factor(x >= 4)", "w ~ I(log(x) > 1.2)", "y == 1 ~ I(g == 2)", "y ~ factor(g)"],
)
def test_conditions_and_labels_in_a_formula(formula):
    data = {"y": [0, 0, 1, 1, 0, 1], "x": X, "g": [1, 1, 1, 2, 2, 2]}
    data["w"] = np.where(data["y"], "yes", "no")
    fit = infer(formula, data, family="bernoulli")
    assert list(fit.parameters.values()) == pytest.approx(np.log([1 / 2, 4]))


def test_a_table_has_the_digits_to_tell_the_limits_apart():
    fit = infer("norm", {"y": 299792458 + np.array(X)})
    row = next(line for line in fit.table().splitlines() if line.startswith("  loc")).split()
    assert list(map(float, row[-2:])) == pytest.approx(fit.about("loc").interval(), abs=0.05)


@pytest.mark.parametrize("condition", ["dead == 1", "dead != 0"])
def test_an_equality_on_a_column_holds_in_its_rows(condition):
    model = f"Piecewise((log(theta) - theta*y, {condition}), (-theta*y, True))"
    data = {"y": X, "dead": [1, 1, 0, 1, 0, 1]}
    fit = infer(model, data)
    assert fit.estimate == pytest.approx(4 / sum(X))
    assert fit.interval() == pytest.approx(infer("dead*log(theta) - theta*y", data).interval())


def test_an_offset_keeps_the_marginal_estimate():
    data = {"y": [2, 1, 5, 3, 9, 6], "x": X, "t": [1, 0, 2, 2, 5, 0]}
    formulas = "y ~ x + offset(t)", "y - t ~ x"
    first, second = (infer(text, data, family="logistic", interest="x").intervals() for text in formulas)
    assert second["marginal"] is not None
    assert first["marginal"] == pytest.approx(second["marginal"])


@pytest.mark.parametrize("name", ["n", "y", "eta"])
def test_an_offset_may_share_a_name_with_the_family(name):
    data = {"count": [0, 9, 1, 30, 2, 14], "t": X, name: X}
    plain, named = (infer(f"count ~ offset(log({t}))", data, family="nbinom") for t in ("t", name))
    assert named.about("n").interval() == pytest.approx(plain.about("n").interval())


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("gamma", {"interest": "a*scale"}),
        ("genpareto(c=0.5)", {}),
        ("log(k*theta) - k*theta*y", {"at": {"k": 2}}),
        ("y ~ 1", {"family": "gumbel_r", "interest": "scale"}),
    ],
)
def test_any_fit_pickles(model, options):
    fit = infer(model, {"y": X}, **options)
    text, formulas = fit.table(), fit.formulas
    copy = pickle.loads(pickle.dumps(fit))
    assert (copy.table(), copy.formulas) == (text, formulas)
