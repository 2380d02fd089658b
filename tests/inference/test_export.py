"""Exported functions of a model with several parameters."""

import runpy

import numpy as np
import pytest
from numerical_rstar import jacobian
from scipy import stats

from symasym import infer
from symasym.inference.export import export, formula_model
from symasym.models.load import load_model

X = np.linspace(0, 2, 12)


def exported(model, folder):
    export(model, "numpy", folder / "rows.py")
    return runpy.run_path(str(folder / "rows.py"))


@pytest.mark.parametrize(
    ("family", "distribution"),
    [
        ("t(df=4)", lambda t: stats.t(4, t[0] + t[1] * X, t[2])),
        ("gamma", lambda t: stats.gamma(t[2], scale=np.exp(t[0] + t[1] * X) / t[2])),
    ],
)
def test_exported_regression(family, distribution, tmp_path):
    module, theta, steps = (
        exported(formula_model("y ~ x", family), tmp_path),
        np.array([1, 0.5, 2]),
        [1e-3] * 3,
    )
    y = distribution(theta).rvs(random_state=0)
    assert module["loglik"](y, *theta, X) == pytest.approx(distribution(theta).logpdf(y))
    score = jacobian(lambda t: distribution(t).logpdf(y), theta, steps)
    assert np.transpose(module["score"](y, *theta, X)) == pytest.approx(score, abs=1e-8)
    hessian = jacobian(lambda t: np.sum(module["score"](y, *t, X), axis=1), theta, steps)
    assert np.sum(module["information"](y, *theta, X), axis=2) == pytest.approx(-hessian, abs=1e-7)
    V = -jacobian(lambda t: distribution(t).cdf(y), theta, steps).T / distribution(theta).pdf(y)
    assert np.array(module["V"](y, *theta, X)) == pytest.approx(V, abs=1e-7)

    fit = infer("y ~ x", {"y": y, "x": X}, family=family)
    hat = list(fit.parameters.values())
    V = module["V"](y, *hat, X)
    change = np.sum(module["phi"](y, *theta, X, *V), axis=1) - np.sum(module["phi"](y, *hat, X, *V), axis=1)
    assert fit.phi(theta) == pytest.approx(change)


def test_export_is_finite_at_a_removable_singularity(tmp_path):
    module = exported(load_model("genpareto", estimate=True), tmp_path)
    assert module["loglik"](3.0, 0.0, 2.0) == pytest.approx(stats.expon.logpdf(3, scale=2))
    assert module["score"](3.0, 0.0, 2.0)[0] == pytest.approx(1.5**2 / 2 - 1.5)


def test_export_of_an_expectation_over_counts(tmp_path):
    module, theta = exported(formula_model("y ~ x", "nbinom"), tmp_path), [1, 0.5, 2]
    fit = infer("y ~ x", {"y": [0, 7, 1, 2, 12, 0, 4, 15, 3, 9, 1, 22], "x": X}, family="nbinom")
    hat, support = list(fit.parameters.values()), np.arange(600)[:, None]
    there, here = (np.sum(module["phi_term"](support, *t, X, *hat), axis=(1, 2)) for t in (theta, hat))
    assert fit.phi(theta) == pytest.approx(there - here)
    assert np.transpose(module["V"](0, *hat, X)) == pytest.approx(fit.V, abs=1e-7)


def test_export_with_trials_that_name_the_response(tmp_path):
    module = exported(formula_model("wins ~ 1", "binom(n=wins + losses)"), tmp_path)
    assert module["V"](y=3, Intercept=0, wins=3, losses=5)[0] == pytest.approx(8 / 4)
