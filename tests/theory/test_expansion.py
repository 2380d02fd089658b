"""The point, the steps, the order parameter and the inputs that must be refused."""

import math
import pickle

import mpmath
import pytest
import sympy
from flint import ctx
from sympy import Rational, Symbol, pi, sign

from symasym import ModelError, UsageError, derive, read_expression
from symasym.algebra.balls import Values
from symasym.algebra.special import Phi

GAMMA_MEAN = "n*log(n/theta) + (n - 1)*log(y) - n*y/theta - loggamma(n)"
TWO_ROOTS = "-log(theta) - (y - theta)^2/(2*theta^2)"
TWO_ROUTES = "own first row"
n, x, t = Symbol("n"), Symbol("x"), Symbol("t")


def test_a_count_that_grows_with_n_is_expanded_at_a_fixed_theta():
    binomial = "y*log(theta) + (n - y)*log(1 - theta)"
    found = derive(binomial)
    assert found.point["y"] == n * found.point["theta"]
    kurtosis = 1 / (Rational(3, 10) * Rational(7, 10)) - 6
    assert found.invariants["alpha4"].subs("theta0", Rational(3, 10)) == kurtosis
    assert derive(binomial, at={"y": 3, "n": 10}).invariants["alpha4"] == kurtosis
    with pytest.raises(ModelError, match="fix theta instead"):
        derive(binomial, at={"y": 3})


@pytest.mark.parametrize("shape", [Rational(3, 2), Rational(5, 2)])
def test_roots_of_one_prime_that_cancel(shape):
    found = derive(f"-log(theta) - (y/theta)^({shape})", at={"theta": 2})
    assert float(found.value("alpha4")) == pytest.approx(6 * shape)  # shape·(y/θ)^shape is exponential


@pytest.mark.parametrize("at", [{}, {"y": 1}, {"theta": 1}])
def test_a_high_power_of_zero_is_smooth(at):
    assert derive("-log(1 + (y - theta)^2) - (y - theta)^200", at=at).invariants["alpha4"] == 9


def test_a_score_that_is_too_long_to_multiply_out():
    found = derive("-log(1 + (y - theta)^2) - ((y - theta)^64 + y - theta)^64")
    assert found.invariants == {"alpha3": 0, "alpha4": 9, "gamma": 3}


def test_expansions_in_n_that_are_too_long_are_left_out():
    term = "log(1 + (y - theta)^2/a) + log(1 + (y - b*theta)^2/c)"
    found = derive(f"-n*({term})")
    assert found.invariant_expansions == {}
    assert found.invariants["gamma"] != 0
    found.require_checks()


def test_the_prior_of_a_scale_beside_an_odd_power():
    prior = derive("-log(theta) - y^0.12345/theta").results.quantities()["matching prior"]["prior"]
    assert prior == sympy.sqrt(n) / Symbol("theta")


def test_reading_values_first_does_not_move_the_trial_point_out_of_the_range():
    found = derive("log(theta - 5) - (theta - 5)*y")
    found.as_json()
    assert found.results.expansion.field.definitions.witness[Symbol("theta")] > 5


def test_decimals_are_exact():
    found = derive("y*log(theta/(1 - theta)) + log(1 - theta)", at={"theta": 0.491})
    assert found.point == {"theta": Rational(491, 1000), "y": Rational(491, 1000)}
    assert found.invariants["alpha4"] == 1 / (Rational(491, 1000) * Rational(509, 1000)) - 6


@pytest.mark.parametrize("cumulant", ["log(pi*theta/sin(pi*theta))", "(log(pi*theta) - log(sin(pi*theta)))"])
def test_a_removable_singularity_at_the_point(cumulant):
    assert derive(f"theta*y - {cumulant}", at={"theta": 0, "n": 1}).steps[0].array[2, 0] == -(pi**2) / 3


def test_an_estimate_on_a_removable_singularity_is_found():
    found = derive("log(log(theta)/(theta - 1)) + y*log(theta)", at={"y": 0.5})
    assert (found.point["theta"], found.invariants["alpha4"]) == (1, Rational(-6, 5))


def test_a_power_with_a_removable_singularity_in_its_exponent():
    typed = derive("-(1 + 1/theta)*log(1 + theta*y) - (1 + theta*y)^(-1/theta)", at={"theta": 0})
    by_exp = derive("-(1 + 1/theta)*log(1 + theta*y) - exp(-log(1 + theta*y)/theta)", at={"theta": 0})
    assert float(typed.value("alpha4")) == pytest.approx(float(by_exp.value("alpha4")), rel=1e-13)
    half_logistic = "log(2*(1 - theta*y)^(1/theta - 1)/(1 + (1 - theta*y)^(1/theta))^2)"
    at_zero, beside = (derive(half_logistic, at={"theta": value}).value("gamma") for value in (0, 1e-9))
    assert float(at_zero) == pytest.approx(float(beside), rel=1e-6)


def test_a_maximum_at_a_kink_between_convex_pieces_is_called_a_kink():
    with pytest.raises(ModelError, match="kink"):
        derive("log(Piecewise((2*y/theta, y < theta), (2*(1 - y)/(1 - theta), True)))", at={"y": 0.3})


def test_a_maximum_where_the_density_is_zero_over_zero():
    slash = derive("log((1 - exp(-(y - theta)^2/2))/(y - theta)^2)", at={"y": 0}, range={"theta": (-5, 5)})
    assert slash.invariants == {"alpha3": 0, "alpha4": 3, "gamma": 1}


@pytest.mark.parametrize("y0", [1, -1, 3])
def test_the_maximum_inside_the_range_is_taken(y0):
    expected = (math.sqrt(5) * abs(y0) - y0) / 2
    assert float(derive(TWO_ROOTS, at={"y": y0}).value("theta")) == pytest.approx(expected)
    assert float(derive(TWO_ROOTS).definitions["theta0"].subs("y0", y0)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "at"),
    [
        ("-log(theta) - (y/theta)^2/2", {}),
        ("log(theta) - 3*log(1 + (y*theta)^2/5)", {}),
        ("-log(theta) - (y - m)^2/(2*theta^2)", {"y": "1/5"}),
        ("-log(theta) - (y - m)^2/(2*theta^2)", {"theta": 1}),
        ("log(1/(1 + (y - theta)^2) + 1/(1 + (y + theta)^2)) + log(theta)", {}),
    ],
)
@pytest.mark.parametrize("value", [Rational(-7, 10), Rational(3)])
def test_a_symbolic_result_holds_on_both_sides(model, at, value):
    found = derive(model, at=at)
    known = Values({Symbol("m" if at else "y0"): value}, {Symbol(k): v for k, v in found.definitions.items()})
    y0 = Rational(str(known.evaluate(found.point["y"], 30)))
    expected = derive(model, at={"y": y0} | ({"m": value} if at else {}))
    assert float(known.evaluate(found.direction)) == int(expected.direction)
    assert float(known.evaluate(found.invariants["alpha3"])) == pytest.approx(float(expected.value("alpha3")))


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        ("y*log(theta) + (m - y)*log(1 - theta)", {"at": {"y": 50}}, "50/m"),
        ("log(theta) + theta*log(k) - theta*log(y)", {"at": {"y": 0.1}}, "1/(-log(k) - log(10))"),
        ("theta*log((y - a)/(b - a)) + log(theta)", {"range": {"y": ("a", "b")}}, "-1/log((y0 - a)/(b - a))"),
        ("theta*y + sqrt(-2*theta)", {}, "-1/(2*y0^2)"),
    ],
)
def test_closed_forms_that_need_unusual_constants(model, options, expected):
    gap = derive(model, **options).point["theta"] - read_expression(expected)
    assert abs(gap.subs({"m": 70, "k": 0.01, "a": 1, "b": 4, "y0": 2}).evalf()) < 1e-12


def test_an_estimate_far_in_the_tail_of_a_truncated_normal():
    low, high = (
        derive("-(y - theta)^2/2 - log(Phi(1 - theta) - Phi(-theta))", at={"y": y}) for y in (0.02, 0.98)
    )
    assert float(low.value("theta") + high.value("theta")) == pytest.approx(1)
    assert float(low.value("alpha4")) == pytest.approx(float(high.value("alpha4")), rel=1e-12)
    assert 5.9 < low.value("alpha4") < 6  # nearly an exponential distribution


def test_a_condition_on_a_constant_is_stated():
    assert derive("theta*y + sqrt(-2*theta)").conditions == (Symbol("y0"),)
    assert derive("k*cos(y - theta)").conditions == (Symbol("k"),)
    assert derive("k*cos(y - theta)", range={"k": (0, "inf")}).conditions == ()


def test_the_highest_of_two_maxima_is_taken():
    mixture = "log(exp(-(y - theta)^2) + 2*exp(-(y - theta + 9)^2))"
    assert float(derive(mixture, at={"y": 0}).value("theta")) == pytest.approx(9)


@pytest.mark.parametrize(("weight", "expected"), [(2, 9), (Rational(1, 2), 0)])
def test_a_symbolic_estimate_is_the_highest_maximum_too(weight, expected):
    found = derive("log(exp(-(y - theta)^2) + w*exp(-(y - theta + m)^2))")
    shift = read_expression(found.as_json()["definitions"]["z0"]["expr"]).subs({"w": weight, "m": 9})
    assert float(shift) == pytest.approx(expected, abs=1e-12)


def test_an_estimate_that_moves_with_y_is_preferred_to_one_that_is_stuck():
    assert derive("-(y - sin(theta))^2/2").point["theta"] == sympy.asin(Symbol("y0"))


@pytest.mark.parametrize("y0", ["1e-30", "2", "1e30"])
def test_the_estimate_is_found_at_any_scale_and_precision(y0):
    estimate = derive("gamma", at={"y": y0}).value("a", 40)
    with mpmath.workdps(60):
        assert abs(mpmath.digamma(mpmath.mpf(str(estimate))) - mpmath.log(mpmath.mpf(y0))) < 1e-36


def test_a_constant_may_decide_the_direction():
    found, c = derive("-(y - c*theta) - exp(-(y - c*theta))"), Symbol("c")
    assert (found.direction, found.invariants["alpha3"]) == (sign(c), -2 * sign(c))
    assert derive("-(y - c*theta) - exp(-(y - c*theta))", range={"c": ("-inf", 0)}).direction == -1


def test_abs_leaves_both_signs_open():
    assert derive("log(abs(c)) + c*y - theta - exp(c*y - theta)").direction == sign(Symbol("c"))
    assert derive("-log(abs(theta)) - y/theta", at={"y": -1}).point["theta"] == -1


def test_a_value_too_small_to_see_at_the_witness_is_not_zero():
    assert derive("-(y - theta)^2/2 - log(Phi(theta - c))", at={"y": -50}).invariants["alpha3"] != 0


def test_a_models_names_do_not_mix_with_the_products():
    found = derive(
        "-(x + 1)/2*log(1 + (y - theta)^2/(t*alpha3))", range=dict.fromkeys(["x", "t", "alpha3"], (0, "inf"))
    )
    student = derive("-(nu + 1)/2*log(1 + (y - theta)^2/nu)")
    assert found.cdf.xreplace({x: Symbol("nu"), Symbol("x_"): x, Symbol("t_"): t}) == student.cdf


def test_abs_away_from_its_kink():
    assert derive("-log(theta) - abs(y)/theta", at={"y": -2}).invariants["alpha3"] == 2
    laplace = derive("-log(theta) - abs(y)/theta")
    assert (laplace.point["theta"], laplace.direction) == (abs(Symbol("y0")), sign(Symbol("y0")))
    assert derive("-abs(y - theta + 1)/5 - (y - theta)^2").invariants["alpha4"] == 0


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("-abs(y - theta)", {}, "not smooth.*kink"),
        ("-abs(y - theta)^3", {"at": {"y": 1}}, "not smooth"),
        ("-log(theta)", {"range": {"y": (0, "theta")}}, "does not depend on"),
        ("log(2*y/theta^2)", {"range": {"y": (0, "theta")}}, "support of y moves"),
        ("(y - theta)^2", {"at": {"y": 0}}, "a20 = 2 is not negative"),
        ("-(y - theta)^4", {}, "a20 = 0 is not negative"),
        ("-(y^2 - theta)^2", {"at": {"y": 0}}, "a11 = 0"),
        ("-(y - theta)^2", {"at": {"y": 0, "theta": 1}}, "a10 = -2 is not zero"),
        ("-log(theta) - y/theta", {"at": {"y": -1, "theta": -1}}, "negative number"),
        ("rice", {"at": {"y": 1}}, "boundary"),
        ("sqrt(n)*(y - theta - exp(y - theta))", {}, "not asymptotically normal"),
        ("gamma(a=3)", {"at": {"y": 2}}, "not the estimate"),
        ("c*theta*y", {}, "each value of c that was tried"),
        ("poisson", {}, "discrete"),
        ("-log(s) - (y - m)^2/s", {"parameters": ["m", "s"]}, "one parameter"),
        ("-log(1 + (y - theta)^2/n^2)", {}, r"not asymptotically normal.*9\*n"),
        ("Piecewise((theta*y, y < 1), (theta, True)) - theta^2", {}, "which piece"),
        ("cauchy", {"at": {"n": -1}}, "must be positive"),
    ],
)
def test_refusals_name_the_cause(model, options, message):
    with pytest.raises(ModelError, match=message):
        derive(model, **options)


@pytest.mark.parametrize("degree", [2, 500, 4.5, "4", True])
def test_the_degree_has_a_limit(degree):
    with pytest.raises(UsageError, match="limit of 12"):
        derive("cauchy", degree=degree)


@pytest.mark.parametrize("form", ["exponential", "location"])
def test_each_step_gives_the_array_that_it_records(form):
    """Substitute the recorded changes into the array after each step, and get back the one before."""
    found = derive(
        "-log(1 + (y - theta)^2) + theta*y^2/3 + theta^2*y/5 + y^3", at={"y": 0, "n": 1}, degree=5, form=form
    )
    theta, y = sympy.symbols("theta y")
    variables, before = [theta, y], None
    for step in found.steps[:4]:
        changes = dict(step.substitution)
        old = list(variables)
        variables = [next((new for new, value in changes.items() if value.has(one)), one) for one in old]
        after = sum(
            entry * variables[0] ** i * variables[1] ** j / math.factorial(i) / math.factorial(j)
            for i, row in enumerate(step.array)
            for j, entry in enumerate(row)
        )
        if before is not None:
            jacobian = (
                sympy.log(changes.get(variables[1], old[1]).diff(old[1])).series(old[1], 0, 6).removeO()
            )
            gap = sympy.Poly(sympy.expand(after.xreplace(changes) + jacobian - before), *old)
            assert all(abs(value) < 1e-12 for powers, value in gap.terms() if sum(powers) <= 5), step.name
        before = after


@pytest.mark.parametrize("degree", [4, 6, 8])
def test_the_error_of_the_distribution_function_falls_at_its_order(degree):
    found = derive("-log(theta) - y/theta", at={"y": 1}, degree=degree)
    cdf = sympy.lambdify((x, t, n), found.cdf, [{Phi.__name__: mpmath.ncdf}, "mpmath"])

    def error(size):
        # x = √n (y − 1) and t = √n (1 − 1/θ), exactly, in this exponential family.
        at_x, at_t, root = mpmath.mpf("0.3"), mpmath.mpf("-0.8"), mpmath.sqrt(size)
        exact = mpmath.gammainc(size, 0, size * (1 + at_x / root) * (1 - at_t / root), regularized=True)
        return abs(cdf(at_x, at_t, mpmath.mpf(size)) - exact)

    with mpmath.workdps(40):
        assert float(mpmath.log(error(16000) / error(4000)) / mpmath.log(4)) == pytest.approx(
            -(degree - 1) / 2, abs=0.05
        )


@pytest.mark.parametrize("form", ["exponential", "location"])
@pytest.mark.parametrize(
    ("model", "options"),
    [
        (GAMMA_MEAN, {"degree": 6}),
        ("t(df=n)", {"degree": 6}),
        ("correlation", {}),
        ("correlation(n=10)", {"at": {"theta": "1/3"}}),
        ("n*cos(y - theta) - log(2*pi*besseli(0, n))", {"range": {"y": ("-pi", "pi")}, "degree": 6}),
        ("(n*theta - 1)*log(y) - y - loggamma(n*theta)", {"at": {"theta": 1}}),
    ],
)
def test_the_two_routes_to_the_first_row_agree(model, options, form):
    holds = [check.holds for check in derive(model, form=form, **options).checks if TWO_ROUTES in check.claim]
    assert holds == [True]


def test_the_two_routes_check_can_fail(monkeypatch):
    monkeypatch.setattr("symasym.theory.large_n.LargeN._is_normalised", lambda self: True)
    spoiled = derive(GAMMA_MEAN + " + y^2/n")
    assert [check.holds for check in spoiled.checks if TWO_ROUTES in check.claim] == [False]
    with pytest.raises(ModelError, match="a check failed"):
        spoiled.require_checks()


def test_a_model_that_is_not_normalised_has_one_route():
    assert not any(TWO_ROUTES in check.claim for check in derive("-n*(log(theta) + y/theta)").checks)


def test_expansions_in_n_approach_the_exact_invariants():
    assert derive("t(df=n)").invariant_expansions["gamma"] == 6 - 6 / n
    exact = derive("correlation(n=1000)", at={"y": "1/2"})
    for name, expansion in exact.invariant_expansions.items():
        assert (
            abs(exact.value(name) - expansion.subs(n, 1000))
            < 20 / 1000**2
            < abs(expansion.coeff(n, -1)) / 1000
        )


def test_a_derivation_pickles_and_leaves_no_global_state():
    before = ctx.prec, mpmath.mp.prec
    found = derive("gamma", at={"y": 2}, degree=5)
    assert pickle.loads(pickle.dumps(found)).array == found.array
    assert pickle.loads(pickle.dumps(found.steps)) == found.steps
    assert (ctx.prec, mpmath.mp.prec) == before


def test_sympy_input():
    theta, y = Symbol("theta", positive=True), Symbol("y", positive=True)
    assert derive(sympy.log(theta) - theta * y).invariants["alpha3"] == read_expression("-2")
