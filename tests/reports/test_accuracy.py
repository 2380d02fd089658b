import math

import pytest
from scipy import special, stats

from symasym.errors import ModelError
from symasym.models.load import load_model
from symasym.theory.accuracy.comparison import accuracy, rates

POSITIVE = {"y": [0, "inf"]}
GAMMA_MEAN = "n*log(n/theta) + (n - 1)*log(y) - n*y/theta - loggamma(n)"


def assert_exact_areas(found, cdf):
    assert len(found.tails) == 8
    for tail in found.tails:
        expected = cdf(tail.theta) if tail.is_lower else 1 - cdf(tail.theta)
        assert tail.exact == pytest.approx(expected, rel=1e-9)


def test_the_errors_are_those_of_the_plain_formulas():
    found = accuracy(load_model(GAMMA_MEAN, at={"y": 1, "n": 5}), 4, 1.1, 1)
    assert found.branch is None
    assert_exact_areas(found, lambda theta: special.gammainc(5, 5 / theta))
    for tail in found.tails:
        ratio, side = 1 / tail.theta, 1 if tail.is_lower else -1
        r = math.copysign(math.sqrt(10 * (ratio - 1 - math.log(ratio))), ratio - 1)
        q = math.sqrt(5) * (ratio - 1)
        areas = {
            "r": special.ndtr(side * r),
            "adjusted": special.ndtr(side * (r + 1 / (3 * math.sqrt(5))) / math.sqrt(1 + 1 / 90)),
            "rstar": special.ndtr(side * (r + math.log(q / r) / r)),
            "lugannani_rice": special.ndtr(side * r) + side * stats.norm.pdf(r) * (1 / r - 1 / q),
        }
        for name, area in areas.items():
            assert tail.errors[name] == pytest.approx(area / tail.exact - 1, abs=1e-10)


def test_a_falling_estimate_swaps_the_tails_and_keeps_the_errors():
    by_rate = accuracy(load_model("log(theta) - theta*y", at={"y": 1}, range=POSITIVE), 4, 1, 1)
    by_mean = accuracy(load_model("-log(theta) - y/theta", at={"theta": 1}, range=POSITIVE), 4, 1, 1.2)
    assert_exact_areas(by_rate, lambda theta: -math.expm1(-theta))
    for one, other in zip(by_rate.tails, reversed(by_mean.tails), strict=True):
        assert one.is_lower == other.is_lower
        assert one.errors["rstar"] == pytest.approx(other.errors["rstar"], abs=1e-3)


@pytest.mark.parametrize(
    ("source", "ranges", "y", "branch", "cdf"),
    [
        ("-log(theta) - y^2/(2*theta^2)", {}, -1, (-math.inf, 0), lambda s: 2 * special.ndtr(-1 / s)),
        ("-log(theta) - y^2/(2*theta^2)", POSITIVE, 1, None, lambda s: 2 * special.ndtr(1 / s) - 1),
        ("weibull_min", {}, 2, (1, math.inf), lambda c: -math.expm1(1 - 2**c)),
    ],
)
def test_areas_are_conditional_on_the_monotone_branch(source, ranges, y, branch, cdf):
    found = accuracy(load_model(source, at={"y": y}, range=ranges), 4, 1.5, y)
    assert found.branch == (branch and pytest.approx(branch, abs=1e-9))
    assert_exact_areas(found, cdf)


def test_a_redescending_score_is_one_branch():
    assert accuracy(load_model("cauchy", at={"y": 0}), 3, 0, 0, roots=(-1, 1)).branch is None


def test_the_far_side_of_a_circle_is_no_turn_of_the_estimate():
    found = accuracy(
        load_model("log(1 + 0.8*cos(y - theta))", at={"y": 0}, range={"y": ["-pi", "pi"]}), 3, 0, 0
    )
    assert found.branch is None
    for tail in found.tails:
        assert tail.exact == pytest.approx(0.5 - 0.8 * abs(math.sin(tail.theta)) / math.pi, rel=1e-9)


def test_a_turn_at_which_the_estimate_is_infinite():
    f = "log(theta^(theta/2)*y^(theta/2 - 1)/((9 + theta*y)^((theta + 9)/2)*beta(theta/2, 9/2)))"
    found = accuracy(load_model(f, at={"y": 0.3}, range=POSITIVE), 3, 2, 0.3, roots=(-1, 1))
    assert found.branch == pytest.approx((0, 1), abs=1e-9)


def test_the_adjusted_root_at_a_removable_singularity():
    slash = load_model("log((1 - exp(-(y - theta)^2/2))/(y - theta)^2)", at={"y": 0})
    for tail in accuracy(slash, 4, 0, 0, roots=(-2, 2)).tails:
        # alpha3 = 0, alpha4 = 3 and gamma = 1 at every point, so that a = 0 and b = 1/4.
        expected = special.ndtr(-abs(tail.root) / math.sqrt(1.25))
        assert (1 + tail.errors["adjusted"]) * tail.exact == pytest.approx(expected, rel=1e-8)


def test_the_measured_rates_are_the_proved_ones():
    model = load_model(GAMMA_MEAN, at={"y": 1, "n": 20})
    slopes = rates(model, 6, 1, 1, accuracy(model, 6, 1, 1, roots=(-2, 2))).slopes
    proved = {
        "r": -0.5,
        "adjusted": -1.5,
        "rstar": -1.5,
        "lugannani_rice": -1.5,
        "series": -2.5,
        "beyond": -2.5,
    }
    assert slopes == pytest.approx(proved, abs=0.2)


def test_the_adjusted_root_takes_its_moments_at_the_value_tested():
    # Unlike the gamma mean's, this model's invariants change with θ.
    density = "log(n/(2*pi*y^3))/2 - n*(y - theta)^2/(2*theta^2*y)"
    model = load_model(density, at={"y": 1, "n": 50}, range={**POSITIVE, "theta": [0, "inf"]})
    found = accuracy(model, 4, 1, 1)
    assert_exact_areas(found, lambda theta: stats.invgauss.cdf(1, theta / 50, scale=50))
    assert rates(model, 4, 1, 1, found).slopes["adjusted"] == pytest.approx(-1.5, abs=0.15)


def test_a_mass_of_one_at_a_round_value_is_not_taken_for_a_density():
    model = load_model("-(y - theta)^2/2 - log(2*pi)/2 + theta^2/4", at={"y": 0.5})
    with pytest.raises(ModelError, match="integral changes with the parameter"):
        accuracy(model, 4, 1, 0.5, roots=(-math.sqrt(0.5), math.sqrt(0.5)))


def test_a_log_likelihood_that_is_no_density_has_no_exact_areas():
    model = load_model("-5*log(theta) - 5*y/theta", at={"y": 1}, range=POSITIVE)
    with pytest.raises(ModelError, match="integral changes with the parameter"):
        accuracy(model, 4, 1, 1)


def test_a_support_that_moves_with_the_parameter():
    model = load_model("log(sqrt(1 - (y/theta)^2)/theta)", at={"y": 0.5}, range={"theta": [0, "inf"]})
    found = accuracy(model, 4, math.sqrt(0.5), 0.5, roots=(-3, -1))
    assert found.branch == pytest.approx((0, math.inf), abs=1e-9)
    for tail in found.tails:
        assert tail.exact == pytest.approx(2 * stats.semicircular.cdf(0.5 / tail.theta) - 1, rel=1e-9)
