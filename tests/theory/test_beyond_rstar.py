import math

import numpy as np
import pytest
import sympy
from exact_tails import FAMILIES, case, correction
from scipy import special, stats

from symasym.theory.beyond_rstar import beyond_rstar, has_low_degrees
from symasym.theory.bounded import bounded_correction
from symasym.theory.observed import observed
from symasym.theory.records import invariant_names
from symasym.theory.symbols import n, r

QUANTILES = [-3.09, -2.9, -2.33, -1.64, -0.8, 0.05, 0.8, 1.64, 2.33, 3.09]  # tails from 0.001 to 0.5


def tail_points(one):
    return [value for value in map(one.at_quantile, QUANTILES) if value is not None]


def test_first_polynomial():
    a3, a4, a5, g32 = sympy.symbols("alpha3 alpha4 alpha5 gamma_3_2")
    assert beyond_rstar(5).polynomials == {3: -13 * a3**3 / 162 + 5 * a3 * a4 / 48 - a5 / 40 + g32 / 6}
    assert beyond_rstar(4).polynomials == {}


def test_degrees_through_12_and_a_spoiled_remainder():
    found = beyond_rstar(12)
    assert [check.holds for check in found.checks] == [True]
    assert [sympy.Poly(found.polynomials[k], r).degree() for k in range(3, 9)] == list(range(6))
    statistics = observed(6)
    assert not has_low_degrees(statistics.in_root(beyond_rstar(6).quantile - statistics.root))


def test_series_of_rstar_about_zero():
    one = case("gamma mean", 10)
    root, rstar = one.statistics(0.05)
    statistics = observed(12)

    def value(series, **at):
        return float(statistics.model.ring.expression(sum(series.terms)).subs(one.invariants).subs(at))

    assert value(statistics.in_root(statistics.adjustment), r=root) == pytest.approx(rstar - root, rel=1e-11)
    assert value(statistics.root, t=-math.expm1(-0.05) * math.sqrt(10)) == pytest.approx(root, rel=1e-12)


@pytest.mark.parametrize("name", ["gamma mean", "inverse Gaussian mean", "correlation"])
def test_degree_8_gains_a_digit_at_n_10(name):
    one = case(name, 10)
    points = tail_points(one)
    assert len(points) >= 9
    assert one.worst_error(points, 8) < one.worst_error(points, 4) / 10


@pytest.mark.parametrize("name", ["gamma mean", "log F"])
@pytest.mark.parametrize("degree", [4, 5, 6, 7, 8, 9])
def test_each_degree_gains_an_order(name, degree):
    errors = [case(name, size).worst_error(tail_points(case(name, size))[2:-2], degree) for size in (40, 160)]
    assert math.log(errors[0] / errors[1], 4) == pytest.approx((degree - 1) / 2, abs=0.25)


def test_correction_is_the_plain_sum_where_the_series_is_good():
    invariants = case("log F", 1).invariants
    error = beyond_rstar(8).error.subs(invariants).subs(n, 10)
    for root in (-3.5, -1, 0, 2, 3.5):
        assert correction(root, invariants, 8, size=10) == pytest.approx(
            float(error.subs(r, root)), rel=1e-10
        )


def test_cauchy_gains_although_its_invariants_are_large():
    one = case("Student t", 1)
    points = [-30, -10, -3, -1, 0.1, 2, 20]  # tails down to 0.01
    for degree in (8, 10, 12):
        assert one.worst_error(points, degree) < one.worst_error(points, 4) / 2


@pytest.mark.parametrize("degree", [5, 6, 7, 8, 12])
def test_bounds_hold_for_any_invariants(degree):
    rng = np.random.default_rng(degree)
    scale = 10 ** np.concatenate([rng.uniform(-1.5, 0.7, 3000), rng.uniform(0, 29, 200)])
    invariants = {
        name: rng.normal(size=scale.size) * rng.integers(0, 2, scale.size) * scale ** (i + j - 2)
        for (i, j), name in invariant_names(degree).items()
    }
    roots = np.concatenate([[-1e300], np.linspace(-6, 6, 241), [np.inf]])[:, None]
    with np.errstate(over="raise", invalid="raise"):
        values = correction(roots, invariants, degree) + np.zeros(roots.shape)
    assert 0.01 < np.abs(values).max() < 1
    assert np.abs(np.diff(values[1:-1], axis=0)).max() < 0.25 * 0.05
    assert np.abs(values[:-1] * roots[:-1]).max() < 4
    assert not values[-1].any()


def test_correction_is_smooth_in_r_and_continuous_in_the_invariants():
    invariants = case("gamma mean", 1).invariants
    third = np.diff(correction(np.linspace(-5, 5, 2001), invariants, 8, size=2), 3) / 0.005**3
    assert np.abs(third).max() < 0.2
    along_n = correction(3.0, invariants, 8, size=np.geomspace(0.01, 10, 5000))
    assert np.abs(np.diff(along_n)).max() < 1e-3


@pytest.mark.parametrize(
    "size", [1, *(pytest.param(size, marks=pytest.mark.slow) for size in (0.3, 0.5, 2, 3, 5))]
)
@pytest.mark.parametrize("name", FAMILIES)
def test_monotone_and_close_to_rstar_far_out(name, size):
    one = case(name, size + 3 if name == "correlation" else size)
    far = np.geomspace(5, 1e110 if name == "Student t" else 300, 40)
    values = float(one.estimate) + np.concatenate([-far[::-1], np.linspace(-4.9, 4.9, 120), far])
    roots, rstars = np.array([one.statistics(value) for value in values]).T
    # r* itself can level off, or at n < 1 turn back. Tails of 1e-100 are at 21.3.
    falling = (np.diff(rstars) < -1e-9) & (np.abs(rstars[1:]) < 25)
    assert falling.sum() > 30
    for degree in (6, 8, 12):
        corrected = rstars + correction(roots, one.invariants, degree)
        assert np.all(np.diff(corrected)[falling] < 0)
        assert np.abs(corrected - rstars)[1:][falling].max() < 0.4


def test_logistic_does_not_run_away():
    tail = special.ndtr(-case("logistic", 1).corrected(-100, 8))
    assert tail == pytest.approx(stats.logistic.sf(100), rel=0.3, abs=0)


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("size", [1, 2, 5, 10, 20])
def test_never_much_worse_than_rstar(name, size):
    one = case(name, max(size, 5) if name == "correlation" else size)
    points = tail_points(one)
    for degree in (6, 8, 10, 12):
        assert one.worst_error(points, degree) < 2 * one.worst_error(points, 4)


def test_nothing_to_add_below_degree_5():
    assert bounded_correction(4).correction == 0
    assert not beyond_rstar(4).remainder
