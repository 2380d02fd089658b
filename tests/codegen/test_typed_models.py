"""Models as users type them, against the plain formula for r* at high precision."""

import ast
import math

import mpmath
import numpy as np
import pytest
import sympy

import symasym
from symasym.codegen.files import _python_statement
from symasym.models.load import load_model

POSITIVE, UNIT = {"y": (0, "inf")}, {"y": (0, 1)}


def plain_rstar(model, y, theta, near, constants):
    variable, (parameter,) = model.variable, model.parameters
    ell = model.log_density.subs(constants)
    value, score, bend, phi, slope = (
        sympy.lambdify((parameter, variable), ell.diff(parameter, i, variable, j), "mpmath")
        for i, j in [(0, 0), (1, 0), (2, 0), (0, 1), (1, 1)]
    )
    with mpmath.workdps(100):
        y, theta, estimate = map(mpmath.mpf, (y, theta, near))
        for _ in range(8):
            estimate -= score(estimate, y) / bend(estimate, y)
        r = mpmath.sign(estimate - theta) * mpmath.sqrt(2 * (value(estimate, y) - value(theta, y)))
        q = (phi(estimate, y) - phi(theta, y)) * mpmath.sqrt(-bend(estimate, y)) / slope(estimate, y)
        return float(r + mpmath.log(q / r) / r)


@pytest.mark.parametrize(
    ("text", "ranges", "constants", "y", "near"),
    [
        pytest.param("-(y - theta)^2/(2*theta) - log(theta)/2", POSITIVE, {}, 1e-6, 1e-12, id="quadratic"),
        pytest.param("log(theta) + (theta - 1)*log(1 - y^a)", UNIT, {"a": 3}, 1e-6, 1e18, id="kumaraswamy"),
        pytest.param("-k*log(theta) - y^k/theta^k", POSITIVE, {"k": 100}, 1e4, 1e4, id="powers"),
        pytest.param("theta*y + log(theta/(exp(theta) - 1))", UNIT, {}, 0.999, 1000, id="exp"),
        pytest.param("theta*y - log(sinh(theta)/theta)", {"y": (-1, 1)}, {}, 0.999, 1000, id="sinh"),
        pytest.param("theta*y - log(sinh(theta)/theta)", {"y": (-1, 1)}, {}, -0.999, -1000, id="-sinh"),
    ],
)
def test_rstar_where_the_typed_form_cancels_or_overflows(text, ranges, constants, y, near):
    f, model = symasym.derive(text, range=ranges).compile(), load_model(text, range=ranges)
    thetas = near * np.array([0.5, 0.999, 1.01, 1.3, 41])
    expected = [plain_rstar(model, y, theta, near, constants) for theta in thetas]
    assert f.rstar(y, thetas, **constants) == pytest.approx(expected, rel=1e-9, abs=1e-9)


def test_a_turn_at_negative_shapes_alone_leaves_the_cdf_for_positive_ones():
    text, ranges = "log(theta + b*(1 - exp(-c*y))) - theta*y", POSITIVE | {"theta": (0, "inf")}
    f = symasym.derive(text, range=ranges).compile()
    fixed = symasym.derive(text, range=ranges, at={"b": 1, "c": 2}).compile()
    assert f.cdf(0.1, 1, b=1, c=2) == pytest.approx(fixed.cdf(0.1, 1), rel=1e-12)
    assert math.isnan(f.cdf(0.1, 1, b=1, c=-2))
    assert "c > 0" in " ".join(f.cdf.__doc__.split())


def test_the_unrolled_newton_iteration_of_c_leaves_hard_points_to_the_scalar_one():
    derivation = symasym.derive("2*log(theta) - log(1 + theta) - theta*y - theta^(5/2)*y", range=POSITIVE)
    compiled, y = derivation.compile("c"), np.append(np.geomspace(1e-30, 1e30, 300), [np.nan, -1])
    assert "_estimate(" not in compiled.files[".c"].partition("rt_rstar_point(")[2].partition("\n}")[0]
    np.testing.assert_allclose(compiled.rstar(y, 0.7), derivation.compile().rstar(y, 0.7), rtol=1e-9)
    assert np.isfinite(compiled.rstar(y, 0.7)).sum() == 300


def test_a_long_assignment_is_valid_python_wherever_it_breaks():
    for length in range(1, 100):
        line = f"{'a' * length}, {', '.join(['name'] * 20)} = call()"
        assert ast.dump(ast.parse(_python_statement(line, 0))) == ast.dump(ast.parse(line))


def test_mpmath_remembers_nothing_across_precisions():
    f = symasym.derive("gamma").compile("mpmath")
    f.mle(range(2, 4))
    with mpmath.workdps(120):
        assert abs(mpmath.digamma(f.mle(2)) - mpmath.log(2)) < 1e-115
