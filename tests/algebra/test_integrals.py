import mpmath
import pytest
import sympy
from sympy import Rational, cos, exp, log, sin, sqrt

from symasym.algebra.exact import ExactField
from symasym.algebra.integrals import closed_integral, is_antiderivative

v, a, start = sympy.symbols("v a start")


@pytest.mark.parametrize(
    "integrand",
    [
        a,
        a / v,
        v**a,
        1 / sqrt(2 * v + a),
        2 * a**2 / (v * (v + a)),
        (v**4 + 1) / (v**2 * (a - 3 * v)),
        (v + 2) / (v**2 + a**2),
        1 / (v * (v**2 + v + 1)),
        1 / (1 - v**2),
        exp(-2 * v),
        1 / (1 + exp(v)),
        1 / (v * log(v)),
        cos(v) / (2 + sin(v)),
        1 / (sqrt(v) + a),
    ],
    ids=str,
)
def test_against_quadrature(integrand):
    found = closed_integral(integrand, v, start, ExactField())
    values = {a: Rational(7, 2), start: Rational(1, 5)}
    expected = mpmath.quad(sympy.lambdify(v, integrand.subs(values), "mpmath"), [0.2, 0.9])
    assert float(found.subs(values).subs(v, Rational(9, 10))) == pytest.approx(float(expected), rel=1e-12)


def test_a_hint_serves_as_the_substitution():
    assert closed_integral(cos(v), v, sympy.S.Zero, ExactField(), [sin(v)]) == sin(v)


@pytest.mark.parametrize(
    "integrand",
    [exp(v**2), 1 / (v**5 + v + 3), 1 / (v**2 + a), (v + 1) ** 50 / v, sympy.digamma(v) / v],
    ids=str,
)
def test_gives_up(integrand):
    assert closed_integral(integrand, v, start, ExactField()) is None


def test_a_wrong_integral_is_caught():
    assert not is_antiderivative(log(v + 1), 1 / v, v, ExactField())
