"""Inputs on which the plain formulas fail, in every target."""

import ast
import math
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from scipy import stats

import symasym

EXPONENTIAL_MEAN = "-log(theta) - y/theta"
every_target = pytest.mark.parametrize(
    "target", ["numpy", "mpmath", "c", pytest.param("numba", marks=pytest.mark.slow)]
)


@cache
def compiled(model, target="numpy", **options):
    return symasym.derive(model, **options).compile(target)


@every_target
def test_rstar_is_smooth_through_the_estimate(target):
    f = compiled(EXPONENTIAL_MEAN, target)
    assert float(f.rstar(1.0, 1.0)) == pytest.approx(1 / 3, abs=1e-15)
    assert float(f.rstar(1 + 1e-6, 1.0)) == pytest.approx(1 / 3 + 35e-6 / 36, abs=1e-12)
    f = compiled("cauchy", target)
    assert [float(f.cdf(gap, 0.0)) for gap in (1e-6, 1e-7)] == pytest.approx([0.5, 0.5], abs=1e-6)


@every_target
def test_tails_neither_vanish_nor_overflow(target):
    assert float(compiled("norm", target).cdf(-9.0, 0.0)) == pytest.approx(
        stats.norm.cdf(-9), rel=1e-13, abs=0
    )
    assert float(compiled("gumbel_r", target).sf(-800.0, 0.0)) == 1
    logistic = compiled("logistic", target)
    assert float(logistic.logsf(800.0, 0.0)) == pytest.approx(-800, abs=0.2)
    assert float(logistic.rstar(-800.0, 0.0)) == pytest.approx(-39.88, abs=0.01)


def test_a_large_concentration():
    f = compiled("vonmises", parameters="loc")
    assert f.rstar(0.1, 0.0, kappa=800) == pytest.approx(0.1 * math.sqrt(800), rel=1e-3)
    assert f.logsf(2.0, 0.0, kappa=800) == pytest.approx(800 * (math.cos(2) - 1), rel=1e-2)


def test_a_large_estimate_of_the_concentration():
    derivation = symasym.derive("vonmises", range={"y": (0, "pi")})
    f, exact = derivation.compile(), derivation.compile("mpmath")
    assert f.rstar(0.03, 1100.0) == pytest.approx(float(exact.rstar(0.03, 1100)), abs=1e-9)
    assert f.logsf(1.0, 800.0) == pytest.approx(float(exact.logsf(1, 800)), rel=1e-9)


def test_a_removable_singularity_in_the_log_density():
    f = compiled("theta*y - log(pi*theta/sin(pi*theta))")
    y = math.pi**2 / 3 * 1e-5 * (1 + math.pi**2 / 15 * 1e-10)
    assert f.mle(y) == pytest.approx(1e-5, rel=1e-12)
    fourth_derivative = f.invariants(y)["alpha4"] * (math.pi**2 / 3) ** 2
    assert fourth_derivative == pytest.approx(2 * math.pi**4 / 15, rel=1e-8)
    assert f.cdf(0, 0) == 0.5


def test_a_removable_singularity_in_a_constant():
    gumbel = compiled("gumbel_r").cdf(1.5, 0.25)
    assert compiled("genextreme").cdf(1.5, 0.25, c=[0, 1e-13, -1e-10]) == pytest.approx(
        [gumbel] * 3, rel=1e-9
    )


def test_a_large_location_costs_no_accuracy():
    f, gaps = compiled("loggamma", parameters="loc"), np.array([0.6875, 0.703125, 3.0])
    assert f.rstar(2.0**40, 2.0**40 - gaps, c=2) == pytest.approx(f.rstar(0, -gaps, c=2), abs=1e-11)


@every_target
def test_constant_results_have_the_broadcast_shape(target):
    f = compiled("cauchy", target)
    assert np.asarray(f.invariants(np.zeros((2, 3)))["gamma"], float).tolist() == [[3.0] * 3] * 2
    assert np.shape(f.prior([[0.0], [1.0]], [0.5, 1, 2], n=[[[1]], [[2]]])) == (2, 2, 3)
    assert np.shape(f.cdf([], 0)) == (0,)


@every_target
def test_arguments_out_of_range_give_nan(target):
    f = compiled(EXPONENTIAL_MEAN, target)
    for y, theta, n in [
        (-1, 1, 1),
        (1, 0, 1),
        (1, -2, 1),
        (math.nan, 1, 1),
        (1, math.inf, 1),
        (1, 2, -1),
        (1, 2, 0),
    ]:
        assert all(math.isnan(function(y, theta, n=n)) for function in (f.r, f.q, f.cdf, f.location, f.prior))
    assert all(
        map(math.isnan, [*f.interval(-1.0), *f.interval(1.0, 1.5), f.mle(0.0), f.invariants(-1.0)["alpha3"]])
    )


def test_no_interior_estimate_gives_nan_and_no_limit_gives_the_end():
    f = compiled("rice")
    assert np.isnan([f.mle(1.0), f.cdf(1.0, 1.0), *f.interval(1.0)]).all()
    low, high = f.interval(2.0)
    assert low == 0
    assert f.cdf(2.0, high) == pytest.approx(0.025, rel=1e-9)


def test_a_likelihood_that_levels_off_has_no_upper_limit():
    snedecor = (
        "loggamma((theta + 5)/2) - loggamma(theta/2) + theta/2*log(theta*y) - (theta + 5)/2*log(5 + theta*y)"
    )
    assert symasym.derive(snedecor, at={"y": "1/2"}).compile().interval(0.5)[1] == math.inf
    degrees = compiled("t", parameters="df")
    assert np.isnan(degrees.mle(0.037))
    assert degrees.r(3.0, 1e100) == pytest.approx(degrees.r(3.0, 1e12), abs=1e-9)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        ("log(theta) + theta*log(y)", 1 - 1e-12),
        ("log(theta) + theta*log(y) - theta/3*log(1 + y^3)", 1e6),
        ("theta*log(y) + loggamma(theta + 11/4) - loggamma(theta)", 1 - 1e-12),
        ("log(sqrt(theta/y^3)) - theta/(2*y)", 1e107),
    ],
)
def test_a_huge_estimate(model, y):
    f, exact = compiled(model), compiled(model, "mpmath")
    theta = float(exact.mle(y)) * np.array([1e-12, 0.2, 0.9, 1.001, 3])
    assert f.rstar(y, theta) == pytest.approx(exact.rstar(y, theta).astype(float), abs=1e-10)


def test_a_huge_coefficient_in_c():
    f = compiled("-10^25*(y - theta)^2/2", "c")
    assert f.r(1e-12, 0.0) == pytest.approx(math.sqrt(10), rel=1e-14)


@every_target
def test_cdf_increases_with_y_when_the_estimate_falls(target):
    f, y = compiled("log(theta) - theta*y", target), np.array([0.1, 0.5, 2.0])
    assert np.asarray(f.cdf(y, 2.0), float) == pytest.approx(stats.expon.cdf(2 * y), rel=0.02)
    assert float(f.series_cdf(0.55, 2.0, 0.5, n=50)) == pytest.approx(stats.gamma.cdf(55, 50), abs=1e-4)


def test_a_constant_may_decide_the_direction():
    f = compiled("-(y - k*theta)^2/2")
    assert f.cdf(1.0, 0.25, k=[2, -2]) == pytest.approx(stats.norm.cdf([0.5, 1.5]))


@pytest.mark.parametrize("target", ["numpy", "mpmath", "c", "numba"])
def test_probabilities_name_the_branches(target):
    f = compiled("-log(theta) - (y - mu)^2/(2*theta^2)", target)
    for function in (f.cdf, f.sf, f.logcdf, f.logsf):
        with pytest.raises(ValueError, match="-inf < y < mu and mu < y < inf"):
            function(0.1, 1.0, mu=0)


def test_one_branch_gives_the_conditional_probability():
    with pytest.raises(ValueError, match="0 < y < 1 and 1 < y < inf"):
        compiled("weibull_min").cdf(1.05, 1.0)
    assert np.isfinite(compiled("weibull_min").interval(1.05)).all()
    half = symasym.derive("-log(theta) - y^2/(2*theta^2)", range={"y": (0, "inf")}).compile()
    assert half.sf(2.0, 1.0) == pytest.approx(2 * stats.norm.sf(2), rel=0.06)


NASTY = 'a """b\' \n */ #include "x" /* %s _ \\input{x} ??/ {{ x }} \u2028 \\'
AWKWARD = "-(y - theta*lambda)^2/(2*np) + theta*(double + out + level + I + NAN + t1 + r + σ + `a b`)"


@pytest.mark.parametrize("target", ["numpy", "mpmath", "numba", "c"])
def test_names_and_text_stay_text(target, tmp_path):
    derivation = symasym.derive(symasym.Model(AWKWARD, name=NASTY, range={"np": (0, "inf")}))
    derivation.export(tmp_path / ("model.c" if target == "c" else "model.py"), target)
    if target == "c":
        command = ["cc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", "model.c"]
    else:
        assert '"""b\'' in ast.get_docstring(ast.parse((tmp_path / "model.py").read_text("utf-8")))
        command = [sys.executable, "-m", "ruff", "check", "--isolated", "model.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    zeros = dict.fromkeys(["double", "out_", "level_", "I", "NAN", "t1", "r", "σ", "a_b"], 0.0)
    assert float(derivation.compile(target).r(3.0, 1.0, lambda_=1.0, np_=4.0, **zeros)) == pytest.approx(1)


def test_a_function_that_a_target_lacks_is_refused_before_writing(tmp_path):
    derivation = symasym.derive("-(y - Si(theta))^2/2", range={"theta": (0, 3)}, at={"theta": 1})
    with pytest.raises(symasym.ModelError, match="numba target has no function Si"):
        derivation.export(tmp_path / "model.py", "numba")
    assert not list(tmp_path.iterdir())


def test_the_source_is_the_same_in_another_process(tmp_path):
    script = "import symasym; symasym.derive('genpareto', degree=5).export('model.c', 'c')"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    other = (tmp_path / "model.c").read_bytes()
    symasym.derive("genpareto", degree=5).export(tmp_path / "model.c", "c")
    assert (tmp_path / "model.c").read_bytes() == other


@pytest.mark.parametrize("target", ["numpy", "c"])
def test_a_scalar_call_agrees_with_an_array_call(target):
    f, y = compiled("gamma", target), [-1, 0, 1e-300, 0.3, 2, 1e9, math.inf, math.nan]
    for theta in 0, 0.7, f.mle(2), 1e300:
        for function in f.cdf, f.q, f.prior:
            np.testing.assert_allclose([function(one, theta) for one in y], function(y, theta), rtol=1e-10)
    with pytest.raises(OverflowError):
        f.cdf(10**400, 1)
