"""Exact arithmetic: it keeps values, and knows the relations that keep results short."""

import pickle
import random

import mpmath
import pytest
from sympy import Rational, S, Symbol, exp, log, oo, prod, sqrt

from symasym import read_expression
from symasym.algebra.balls import evaluate
from symasym.algebra.exact import ExactField
from symasym.algebra.root import root

a, b = Symbol("a"), Symbol("b")


def normal_form(text):
    return ExactField().constant(read_expression(text)).expression()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("exp(a)*exp(b - a) - exp(b)", "0"),
        ("log(a/b) - log(a) + log(b) + log(4) - 2*log(2)", "0"),
        ("a^(b - 1)*a - a^b", "0"),
        ("(a^2 - 1)/(a - 1)", "a + 1"),
        ("sqrt(8*a^2)/sqrt(2*a)", "2*sqrt(a)"),
        ("sqrt(4*a^2)", "2*abs(a)"),
        ("((1/a)^(1/b))^b", "1/a"),
        ("(besseli(0, a) - besseli(2, a))/besseli(1, a)", "2/a"),
    ],
)
def test_known_relations(text, expected):
    assert normal_form(text) == read_expression(expected)


def test_hidden_zeros_show_and_tiny_values_do_not():
    field = ExactField()
    assert field.is_zero(field.constant(read_expression("sin(a)^2 + cos(a)^2 - 1")))
    assert not field.is_zero(field.constant(read_expression("1 - tanh(200)^2")))
    assert not field.is_zero(field.constant(read_expression("abs(a) - a")))


def random_text(generator, depth):
    if depth == 0:
        return generator.choice(["a", "b", "2", "(1/3)", "pi", "(a - b)"])
    left, right = (random_text(generator, depth - 1) for _ in "lr")
    forms = ["({} + {})", "({} - 2*{})", "({}*{})", "({}/(3 + {}^2))", "exp({}/9)*{}", "log(1 + {}^2)*{}"]
    return generator.choice([*forms, "sqrt(({})^2)*{}", "(2 + {}^2)^sin({})"]).format(left, right)


@pytest.mark.parametrize("seed", range(40))
def test_the_normal_form_keeps_the_value_for_either_sign(seed):
    text = random_text(random.Random(seed), 3)
    found = normal_form(text)
    for point in ({a: Rational(7, 5), b: Rational(-2, 7)}, {a: Rational(-3, 4), b: Rational(5, 3)}):
        expected = float(read_expression(text).xreplace(point).evalf(30))
        assert float(evaluate(found.xreplace(point))) == pytest.approx(expected, rel=1e-13, abs=1e-25)


@pytest.mark.parametrize("seed", range(30))
def test_collecting_and_naming_products_keep_the_value(seed):
    chance, field = random.Random(seed), ExactField()
    c = field.definitions.name("c", a + 3)
    field.name_function_values(6, set())
    parts = [c * log(b), c * log(b) * a, a, b, exp(a) * b, sqrt((a + b) / c), S.One]

    def total(size):
        return sum(
            chance.randint(1, 5) * prod(chance.choices(parts[seed % 3 :: 1 + seed % 4], k=3))
            for _ in range(size)
        )

    expr = total(6) * total(3) / total(2) + total(2)
    found = field.definitions.at_witness(field.constant(expr).expression())
    assert float(found) == pytest.approx(float(field.definitions.at_witness(expr)), rel=1e-10)


def test_a_logarithm_just_below_zero_is_known_to_be_negative():
    assert normal_form("log(1 - exp(-30))").is_negative


def test_a_root_has_any_precision():
    constant = read_expression("root(polygamma(0, a) - log(2), a, 0, inf)")
    with mpmath.workdps(70):
        expected = mpmath.findroot(lambda v: mpmath.digamma(v) - mpmath.log(2), 2.5)
        assert abs(mpmath.mpf(str(constant.evalf(60))) - expected) < 1e-58


def test_a_root_binds_its_unknown():
    constant = root(b - a**3, a, S.Zero, oo)
    assert constant.free_symbols == {b}
    assert float(constant.subs({a: 5, b: 8}).evalf()) == pytest.approx(2)
    assert float(constant.diff(b).subs(b, 8).evalf()) == pytest.approx(1 / 12)


def test_a_derivative_by_an_order_pickles():
    call = read_expression("d_besselk(1, 0, a, 2)")
    assert pickle.loads(pickle.dumps(call)) == call
