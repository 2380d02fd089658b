"""Densities typed as SciPy's documentation gives them, against differences of SciPy's own logpdf."""

import re

import numpy as np
import pytest
from flint import arb
from numerical_rstar import jacobian, numerical_r_and_q
from scipy import stats
from unseen_families import UNSEEN

import symasym
from symasym.algebra.balls import precision
from symasym.theory.accuracy.likelihood import BITS, Likelihood

QUICK = ("burr-c", "nakagami-nu", "powernorm-loc", "weibull_max-scale")
DISAGREE = {
    "halfgennorm-beta": "the balls follow a maximum after it has ceased to be the highest",
}


def every_case(failing=()):
    def marks(name):
        if name in failing:
            return [
                pytest.mark.slow,
                pytest.mark.xfail(strict=True, raises=AssertionError, reason=failing[name]),
            ]
        return [] if name in QUICK else [pytest.mark.slow]

    return pytest.mark.parametrize("case", [pytest.param(c, id=c.id, marks=marks(c.id)) for c in UNSEEN])


def derived(case):
    options = case.options()
    return symasym.derive(case.log_density, range=options["range"], at=options["at"] | {"y": case.y})


def refusal(f):
    try:
        f.cdf(1.0, 1.0)
    except ValueError as error:
        return str(error)
    return ""


@every_case()
def test_numpy_agrees_with_scipy(case):
    f, y = derived(case).compile(), case.y
    estimate = f.mle(y)
    error = 1 / f.prior(y, estimate)
    ends = [float(end) for end in case.range.get("theta", ("-inf", "inf"))]
    scale = np.array([min(error, estimate - ends[0], ends[1] - estimate)])

    def score(at):
        return jacobian(lambda theta: case.frozen(theta[0]).logpdf(at), [estimate], 4e-3 * scale)[0]

    def rstar(theta):
        r, q = numerical_r_and_q(lambda t: case.frozen(t[0]), [y], [estimate], scale, 0, theta)
        return r + np.log(q / r) / r

    assert abs(score(y)) * error < 1e-7
    thetas = estimate + scale * [-0.2, 0.6]
    expected = np.array([rstar(theta) for theta in thetas])
    assert f.rstar(y, thetas) == pytest.approx(expected, abs=3e-5)
    if not refusal(f):
        direction = np.sign(score(y + 1e-3))
        assert f.cdf(y, thetas) == pytest.approx(stats.norm.cdf(direction * expected), abs=1e-5)
    # r* falls as θ rises, so the limit at the level of each point is that point.
    for theta, z in zip(thetas, expected, strict=True):
        low, high = f.interval(y, 2 * stats.norm.cdf(abs(z)) - 1)
        assert (low if z > 0 else high) == pytest.approx(theta, abs=2e-4 * error)


@pytest.mark.slow
@pytest.mark.parametrize("case", UNSEEN, ids=lambda case: case.id)
def test_c_and_mpmath_agree_with_numpy(case):
    derivation = derived(case)
    f = derivation.compile()
    thetas = f.mle(case.y) + np.array([-0.2, 0, 1e-3, 0.05, 0.6]) / f.prior(case.y, f.mle(case.y))
    for target in "c", "mpmath":
        found = derivation.compile(target).rstar(case.y, thetas).astype(float)
        assert found == pytest.approx(f.rstar(case.y, thetas), abs=1e-9, nan_ok=True)


@every_case(DISAGREE)
def test_the_export_and_the_accuracy_tables_find_the_same_turns(case):
    derivation = derived(case)
    f = derivation.compile()
    estimate = f.mle(case.y)
    with precision(BITS):
        likelihood = Likelihood(derivation.model)
        branch = likelihood.branch(arb(estimate), arb(case.y), [arb(estimate * 2.5), arb(estimate * 7)])
    low, high = case.frozen(estimate).support()
    turns = [end for end in set(branch) - set(likelihood.variable_range) if low + 1e-9 < end < high - 1e-9]
    named = [float(edge.replace("pi", repr(np.pi))) for edge in re.findall(r"(\S+) and \S+ < y", refusal(f))]
    assert bool(turns) == bool(named)
    for turn in turns:  # where no y nearby has an estimate, any of them serves as the edge
        assert any(edge == pytest.approx(turn) or np.isnan(f.mle((edge + turn) / 2)) for edge in named)
