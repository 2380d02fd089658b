import random

import pytest
import sympy
from flint import fmpq
from sympy import Rational, exp, oo, pi, sqrt, symbols

from symasym.algebra.graded import Graded
from symasym.algebra.normal import antiderivative, normal_mean, smooth
from symasym.algebra.polynomials import Ring, coefficients, substitute

x, t, a, n, e = symbols("x t alpha3 n e")
RING = Ring({"x": x, "t": t, "alpha3": a, "epsilon": n ** Rational(-1, 2)})
X, T = RING["x"], RING["t"]


@pytest.mark.parametrize("seed", range(40))
def test_expression_is_the_tree_that_sympy_builds(seed):
    rng = random.Random(seed)
    polynomial, expected = RING.zero, sympy.S.Zero
    for _ in range(seed):
        p, q = rng.choice([1, 1, -1, 2, -3, 10**25]), rng.choice([1, 1, 2, 3, 7])
        term, plain = RING.one * fmpq(p, q), Rational(p, q)
        for name, value in RING.generators.items():
            power = rng.choice([0, 0, 0, 1, 1, 2, 3, 11])
            term, plain = term * RING[name] ** power, plain * value**power
        polynomial, expected = polynomial + term, expected + plain
    assert RING.expression(polynomial) == expected


def test_coefficients_and_substitution():
    polynomial = 3 * T**2 * X + RING["alpha3"] * X**3 + 1
    assert coefficients(polynomial, "t") == [RING["alpha3"] * X**3 + 1, 0, 3 * X]
    assert substitute(polynomial, {"x": Rational(1, 2), "alpha3": pi}, RING) == 3 * t**2 / 2 + pi / 8 + 1


SERIES = Graded((RING.zero, X**2 + T, X * T - 2, X**3, RING.one))


def plain(series):
    return sum(RING.expression(term) * e**k for k, term in enumerate(series.terms))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (lambda s: s.exp(), exp),
        (lambda s: (s + 1).log(), lambda s: sympy.log(1 + s)),
        (lambda s: (s + 1).power(-1, 2), lambda s: 1 / sqrt(1 + s)),
        (lambda s: s.compose("x", s + T), lambda s: s.subs(x, s + t)),
    ],
)
def test_series_agree_with_differentiation(ours, theirs):
    expected = theirs(plain(SERIES))
    for k, term in enumerate(ours(SERIES).terms):
        assert RING.expression(term) == sympy.expand(expected.subs(e, 0) / sympy.factorial(k))
        expected = expected.diff(e)


def test_inverse_undoes_the_series():
    forward = SERIES + X
    assert forward.compose("x", forward.inverse("x")) == Graded.constant(X, 4)


def test_normal_integrals():
    polynomial = X**4 + T * X**3 - 2
    assert normal_mean(X**4, "x", T) == T**4 + 6 * T**2 + 3
    assert smooth(smooth(polynomial, "x"), "x", -1) == polynomial
    mean, bounded = (RING.expression(p).subs(t, 1) for p in antiderivative(polynomial, "x", T))
    pdf = exp(-((x - 1) ** 2) / 2) / sqrt(2 * pi)
    exact = sympy.Integral((x**4 + x**3 - 2) * pdf, (x, -oo, 1)).evalf()
    assert float((mean / 2 + bounded * pdf).subs(x, 1)) == pytest.approx(float(exact), rel=1e-12)
