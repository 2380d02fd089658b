import pickle

import mpmath
import numpy as np
import pytest
import sympy
from sympy import Rational, exp, log, oo, symbols

from symasym.algebra import special
from symasym.algebra.root import root
from symasym.codegen.functions import FUNCTIONS
from symasym.codegen.graph import Graph
from symasym.codegen.kernel import numpy_kernel
from symasym.errors import ModelError

a, b, z = symbols("a b z")


def exact(expr, values):
    point = {symbol: sympy.Float(value, 120) for symbol, value in values.items()}
    return float(sympy.N(special.plain(expr).subs(point), 40, maxn=2000))


@pytest.mark.parametrize(
    ("expr", "value"),
    [
        (log(1 + z**2), 1e-12),
        (exp(z) - 1, 1e-14),
        (log(1 + exp(z)), 800.0),
        (log(1 + exp(z)), -100.0),
        (log(1 + exp(z - 1)), 800.0),
        (log(exp(z) + 3 * exp(2 * z)), -900.0),
        (log(1 - exp(-z)), 1e-20),
        (log(1 - exp(-z)), 50.0),
        (log(exp(z) - 1), 900.0),
        (log(sympy.cosh(z)), -900.0),
        (1 - sympy.cos(z), 1e-9),
        (1 - z**2, 1 - 1e-12),
        (1 - sympy.tanh(z) ** 2, 30.0),
        (1 - special.Phi(z), 9.0),
        (1 - sympy.erf(z), 9.0),
        (log(special.Phi(z)), -50.0),
        (special.mills(z), -50.0),
        (log(sympy.besseli(0, z)), 800.0),
        (log(sympy.besselk(Rational(1, 3), z)), 800.0),
        (log(sympy.gamma(z)), 500.0),
        ((1 + z) ** (1 / z), 1e-15),
    ],
)
def test_hard_values_keep_their_digits(expr, value):
    assert numpy_kernel([expr], [z])(value)[0] == pytest.approx(exact(expr, {z: value}), rel=1e-12, abs=0)


ARGUMENTS = {1: (z,), 2: (a, z), 3: (a, b, z), 4: (a, b, Rational(1, 5), z)}
OWN_ARGUMENTS = {"polygamma": (2, z), "expint": (2, z), "zeta": (a + 1, z), "elliptic_e": (z,), "Pow": (a, z)}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_agrees_with_sympy(name):
    function = getattr(special, name, None) or getattr(sympy, name)
    call = function(*(OWN_ARGUMENTS.get(name) or ARGUMENTS[2 if name == "beta" else min(function.nargs)]))
    values = {a: 1.75, b: 2.5, z: 1.375 if name in ("acosh", "asec", "acsc", "acoth") else 0.375}
    expected = float(mpmath.erfinv(0.625)) if name == "erfcinv" else exact(call, values)
    assert numpy_kernel([call], list(values))(*values.values())[0] == pytest.approx(expected, rel=1e-12)


def test_results_have_the_broadcast_shape_and_the_kernel_pickles():
    kernel = pickle.loads(pickle.dumps(numpy_kernel([sympy.S(2), a, a / b], [a, b])))
    constant, first, ratio = kernel([[1], [2]], [4, 0, 1])
    assert constant.shape == first.shape == (2, 3)
    assert ratio.tolist() == [[0.25, np.inf, 1], [0.5, np.inf, 2]]


def test_roots_are_solved_over_many_magnitudes():
    values = np.array([-200.0, -3, 0, 0.5, 40, 500])
    falling, rising = numpy_kernel([root(a - log(z), z, 0, oo), root(z**3 + z - a, z, -oo, oo)], [a])(values)
    assert falling == pytest.approx(np.exp(values), rel=1e-12, abs=0)
    assert rising**3 + rising == pytest.approx(values, rel=1e-14)
    assert np.isnan(numpy_kernel([root(a + exp(-z), z, -oo, oo)], [a])([0, 1])[0]).all()


def test_the_graph_sees_identities_and_nothing_more():
    graph = Graph()
    x, y = graph.name("x"), graph.name("y")
    assert (x + y) ** 2 - x * x - 2 * x * y - y * y is graph.zero
    assert (x * y + 3 * x) / (2 * y + 6) is x / 2
    assert (x + y) ** 2 - x * x - y * y is not graph.zero


def test_an_unknown_function_is_refused_by_name():
    with pytest.raises(ModelError, match="mathieuc"):
        numpy_kernel([sympy.mathieuc(a, b, z)], [a, b, z])
