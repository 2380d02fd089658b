"""The results on symbols: their values, against numerics, and each check on a spoiled input."""

import math

import numpy as np
import pytest
import sympy
from exact_tails import case
from scipy import integrate, special
from sympy import Rational

from symasym.algebra.graded import Graded
from symasym.theory.canonical import canonical
from symasym.theory.likelihood_root import has_parity, is_standard_normal, likelihood_root
from symasym.theory.location import conversion, leads_back, location_variable, location_variable_checks
from symasym.theory.matching_prior import matching_checks, matching_prior
from symasym.theory.observed import observed
from symasym.theory.symbols import in_powers_of_n, n, ring_of, t, x
from symasym.theory.tangent import compare_arrays, prove_tails, tangent

a3, a4, gamma = sympy.symbols("alpha3 alpha4 gamma")
RING = ring_of(4)


def at_order(k, polynomial):
    return Graded(tuple(polynomial if order == k else RING.zero for order in range(3)))


def outcomes(checks):
    return [check.holds for check in checks]


@pytest.mark.parametrize("degree", [3, 4, 5, 9])
def test_every_check_holds(degree):
    results = [tangent(degree), matching_prior(degree)]
    for form in ("exponential", "location"):
        results += [make(degree, form) for make in (likelihood_root, conversion, location_variable)]
    assert all(outcomes(check for result in results for check in result.checks))


def test_tangent_model_lacks_only_gamma():
    for ours, theirs in zip(tangent(4).array, canonical(4, "exponential").array, strict=True):
        assert ours == tuple(entry.subs(gamma, 0) for entry in theirs)


def test_tangent_constant_is_stirlings_series_for_the_gamma_mean():
    values = {sympy.Symbol(f"alpha{k}"): math.factorial(k - 1) for k in range(3, 9)}
    exact = 19.5 * math.log(20) - 20 - math.lgamma(20)
    assert float(tangent(8).log_constant.subs(values).subs(n, 20)) == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize(("place", "expected"), [((2, 2), [False, True]), ((0, 2), [True, False])])
def test_array_checks_fail_on_a_spoiled_entry(place, expected):
    entries = tangent(4).entries
    spoiled = {**entries, place: entries[place] + at_order(2, RING["alpha4"])}
    assert outcomes(compare_arrays(spoiled, canonical(4, "exponential").entries)) == expected


def test_tail_checks_fail_on_a_spoiled_distribution_and_beyond_their_order():
    exact = canonical(4, "exponential").cdf_series.at_zero("x")
    assert outcomes(prove_tails(observed(4), exact + at_order(2, RING["t"])).checks) == [False, False]
    further = canonical(5, "exponential").cdf_series.at_zero("x")
    assert outcomes(prove_tails(observed(5), further).checks) == [False, False]


def test_moments_of_the_root():
    found = likelihood_root(4, "exponential")
    assert (found.a, found.b) == (-a3 / 6, 7 * a3**2 / 18 - a4 / 4 + gamma)
    assert found.bartlett == sympy.expand(found.a**2 + found.b)
    assert likelihood_root(3, "exponential").b is None


def test_moments_of_the_root_agree_between_the_forms():
    to_location = conversion(8, "location")
    for moment in ("mean", "variance"):
        exponential, location = (
            getattr(likelihood_root(8, form), moment) for form in ("exponential", "location")
        )
        assert exponential.map(to_location.convert) == location


def test_higher_moments_of_the_root_on_the_gamma_mean():
    size, found = 30, likelihood_root(8, "exponential")
    mean_square = in_powers_of_n(found.terms(found.mean_square)).subs(case("gamma mean", 1).invariants)
    exact = 2 * size * (math.log(size) - special.digamma(size))
    assert float(mean_square.subs(n, size)) == pytest.approx(exact, abs=1e-9)


def test_root_checks_fail_on_spoiled_moments():
    found, cdf = likelihood_root(4, "exponential"), canonical(4, "exponential").cdf_series.at_zero("t")
    assert not has_parity(found.mean + at_order(2, RING.one), found.variance)
    assert not is_standard_normal(found.root, found.mean, found.variance.at_zero("gamma"), cdf)


def test_map_between_the_invariants():
    expected = {"alpha3": -2 * a3, "alpha4": 9 * a3**2 - 3 * a4, "gamma": gamma - a4 + a3**2}
    assert conversion(4, "location").invariants == expected
    spoiled = {**conversion(4, "location").polynomials, "gamma": RING["gamma"]}
    assert not leads_back(spoiled, 4, "location")


@pytest.mark.parametrize("form", ["exponential", "location"])
def test_both_forms_have_one_distribution_function(form):
    change = conversion(6, form)
    other = canonical(6, "location" if form == "exponential" else "exponential")
    rng = np.random.default_rng(1)
    values = {sympy.Symbol(name): Rational(int(rng.integers(-9, 9)), 7) for name in change.invariants}
    values |= {x: Rational(2, 3), t: Rational(-1, 2), n: sympy.S(10) ** 8}
    moved = {sympy.Symbol(name): value.xreplace(values) for name, value in change.invariants.items()}
    moved |= {x: in_powers_of_n(change.variable_terms).xreplace(values), n: values[n]}
    moved[t] = in_powers_of_n(change.parameter_terms).xreplace(values)
    gap = canonical(6, form).cdf.xreplace(values).evalf(40) - other.cdf.xreplace(moved).evalf(40)
    assert abs(gap) < 1e-18  # the last term kept is of order 1e-16


def test_location_variable_differs_from_the_arrays_by_gamma():
    found = location_variable(4, "location")
    assert found.terms(found.variable) == {0: x, 1: 0, 2: gamma * x**3 / 3 - gamma * x / 2}
    spoiled = found.variable + at_order(2, RING["x"] ** 3)
    assert outcomes(location_variable_checks(spoiled, found.model)) == [False, False]


def test_matching_order():
    found = matching_prior(4)
    assert found.terms(found.difference) == {0: 0, 1: 0, 2: gamma * x / 2}


def test_posterior_against_quadrature():
    found = matching_prior(4)
    values = {a3: 1, a4: 3, gamma: 2, x: Rational(1, 2), n: 10**4}
    ell = sympy.lambdify(t, in_powers_of_n(found.terms(found.model.log_likelihood)).subs(values))
    tail, mass = (integrate.quad(lambda v: math.exp(ell(v)), low, 12, epsabs=1e-12)[0] for low in (1, -12))
    cdf, mismatch = (float(part.subs(values).subs(t, 1)) for part in (found.model.cdf, found.mismatch))
    assert tail / mass - cdf == pytest.approx(mismatch, rel=0.05)


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        (at_order(1, RING["gamma"] * RING["x"]), [False, True, True]),
        (at_order(2, RING["gamma"]), [True, False, True]),
        (at_order(2, RING["x"]), [True, True, False]),
    ],
)
def test_matching_checks_fail_on_a_spoiled_posterior(extra, expected):
    assert outcomes(matching_checks(matching_prior(4).difference + extra)) == expected
