"""The series engine against mpmath's numerical differentiation, in exact arithmetic and on balls."""

import mpmath
import pytest
import sympy
from sympy import Rational, Symbol, pi

from symasym import read_expression
from symasym.algebra.balls import BALLS, evaluate, precision, to_ball, to_float
from symasym.algebra.domain import NotSmooth
from symasym.algebra.exact import ExactField
from symasym.algebra.taylor import derivatives, taylor

z, y = Symbol("z"), Symbol("y")
POINT, ORDER = Rational(3, 10), 5
MPMATH = {
    "Phi": mpmath.ncdf,
    "hyp1f1": mpmath.hyp1f1,
    "hyp2f1": mpmath.hyp2f1,
    "polygamma": mpmath.psi,
    "betainc_regularized": lambda *args: mpmath.betainc(*args, regularized=True),
}
FUNCTIONS = [
    "exp(z^2)",
    "log(1+z)",
    "sin(z)*cos(2*z)",
    "tan(z)",
    "cot(z)",
    "sec(z)",
    "sinh(z)/cosh(3*z)",
    "tanh(z)",
    "sech(z)",
    "asin(z)",
    "acos(z)",
    "atan(z)",
    "asinh(z)",
    "acosh(1+z)",
    "atanh(z)",
    "z^z",
    "2^z",
    "(1+z)^(1/3)",
    "z^pi",
    "z^100",
    "sqrt(z)*sqrt(2*z+1)",
    "gamma(z)",
    "loggamma(z)",
    "polygamma(1,z)",
    "beta(z,2*z)",
    "erf(z)",
    "erfc(-z)",
    "Phi(z)",
    "besseli(1/3,z)",
    "besseli(2,z)",
    "besselk(1/3,z)",
    "besselj(2,z)",
    "besseli(z,2)",
    "hyp1f1(1/2,3,z)",
    "hyp2f1(1/2,2/3,3,z)",
    "hyp2f1(z,2/3,3,z)",
    "lowergamma(7/3,z)",
    "uppergamma(z,2)",
    "betainc(2/3,7/3,0,z)",
    "betainc_regularized(2/3,7/3,0,z)",
    "abs(z-1)^3",
    "Piecewise((z^3,z<1),(log(z-1),True))",
    "LambertW(z)",
    "Ei(z)",
    "airyai(z)",
    "erfinv(z)",
    "elliptic_k(z)",
    "polylog(3,z)",
    "zeta(2+z)",
    "atan2(z,2-z)",
    "Max(z,z^2)",
]


def exact_coefficients(expr, at, order):
    field = ExactField()
    return [term.expression() for term in taylor(expr, z, field.constant(at), order, field)]


@pytest.mark.parametrize("text", FUNCTIONS)
def test_coefficients_agree_with_numerical_differentiation(text):
    expr = read_expression(text)
    with mpmath.workdps(25):
        function = sympy.lambdify(z, expr, [MPMATH, "mpmath"])
        expected = [float(term) for term in mpmath.taylor(function, mpmath.mpf(3) / 10, ORDER, chop=False)]
    exact = [float(evaluate(term)) for term in exact_coefficients(expr, POINT, ORDER)]
    with precision(128):
        on_balls = [to_float(term) for term in taylor(expr, z, to_ball(POINT), ORDER, BALLS)]
    assert exact == pytest.approx(expected, rel=1e-12, abs=1e-80)
    assert on_balls == pytest.approx(expected, rel=1e-12, abs=1e-80)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("log(pi*z/sin(pi*z))", [0, 0, pi**2 / 6, 0, pi**4 / 180]),
        ("z/(exp(z) - 1)", [1, Rational(-1, 2), Rational(1, 12), 0, Rational(-1, 720)]),
        ("1/z - cot(z)", [0, Rational(1, 3), 0, Rational(1, 45), 0]),
        ("log_besseli(0, z)", [0, 0, Rational(1, 4), 0, Rational(-1, 64)]),
        ("besselj(1, z)/z", [Rational(1, 2), 0, Rational(-1, 16), 0, Rational(1, 384)]),
        ("LambertW(z)", [0, 1, -1, Rational(3, 2), Rational(-8, 3)]),
        ("abs(z)^2", [0, 0, 1, 0, 0]),
    ],
)
def test_removable_singularities_are_resolved(text, expected):
    assert exact_coefficients(read_expression(text), sympy.S.Zero, 4) == expected


@pytest.mark.parametrize(
    "text", ["abs(z)", "1/z", "log(z)", "sqrt(z)", "exp(1/z)", "asin(1 - z)", "log(z - 1)"]
)
def test_true_singularities_are_refused(text):
    with pytest.raises(NotSmooth):
        exact_coefficients(read_expression(text), sympy.S.Zero, 3)


def test_mixed_derivatives_agree_with_sympy_at_a_symbolic_point():
    expr, field = read_expression("y^z*log(1 + y*z) + besseli(0, y*z)/z"), ExactField()
    found = derivatives(expr, (z, y), (field.constant(z), field.constant(y)), 4, field)
    point = {z: POINT, y: Rational(7, 5)}
    for (i, j), value in found.items():
        expected = expr.diff(z, i, y, j).xreplace(point).evalf(20)
        assert float(evaluate(value.expression().xreplace(point))) == pytest.approx(
            float(expected), rel=1e-14
        )
