"""Integrals in closed form, within a bounded effort.

The method is one substitution, and then the power rule or partial fractions. SymPy's `integrate` finds more,
but has no time bound. Each answer is verified by differentiating it.
"""

import math
from collections.abc import Iterable
from contextlib import suppress

import sympy
from sympy import Add, Dummy, Expr, Mul, S, Symbol, atan, log

from symasym.algebra.definitions import is_long
from symasym.algebra.domain import Value
from symasym.algebra.exact import ExactField
from symasym.algebra.fractions import TOO_LONG
from symasym.algebra.taylor import taylor
from symasym.errors import ModelError

LONGEST = 120
"""Nodes in the part of an integrand that holds the variable."""
HIGHEST_DEGREE = 8
MOST_SUBSTITUTIONS = 6


def closed_integral(
    integrand: Expr, variable: Symbol, start: Expr, field: ExactField, hints: Iterable[Expr] = ()
) -> Expr | None:
    """The integral from `start` up to `variable`, with no pole between; None where none is found.

    `hints` are functions of the variable that may serve as the substitution.
    """
    constant, moving = integrand.as_independent(variable, as_Add=False)
    if is_long(moving, LONGEST):
        return None
    inner = {part for part in moving.atoms(sympy.Function, sympy.Pow) if _is_transcendental(part, variable)}
    substitutions = sorted({*inner, *hints} - {variable}, key=sympy.default_sort_key)
    for u in [variable, *substitutions[:MOST_SUBSTITUTIONS]]:
        # Rules fail at a pole that did not cancel, and the field cannot take a function in pieces.
        with suppress(ModelError):
            new, ratio = Dummy("u"), field.constant(moving) / _slope(u, variable, field)
            if ratio is TOO_LONG:
                continue
            changed = ratio.expression().subs(u, new)
            found = None if changed.has(variable) else _by_rules(changed, new, u.subs(variable, start), field)
            if found is not None and is_antiderivative(found.xreplace({new: u}), moving, variable, field):
                return constant * found.xreplace({new: u})
    return None


def is_antiderivative(integral: Expr, integrand: Expr, variable: Symbol, field: ExactField) -> bool:
    return field.is_zero(_slope(integral, variable, field) - field.constant(integrand))


def _slope(expr: Expr, variable: Symbol, field: ExactField) -> Value:
    return taylor(expr, variable, field.constant(variable), 1, field)[1]


def _is_transcendental(part: Expr, variable: Symbol) -> bool:
    return part.has(variable) and not (part.is_Pow and part.exp.is_Integer)


def _by_rules(integrand: Expr, u: Symbol, start: Expr, field: ExactField) -> Expr | None:
    constant, moving = integrand.as_independent(u, as_Add=False)
    base, exponent = (u, S.Zero) if moving == 1 else moving.as_base_exp()
    if not exponent.has(u) and _degree(base, u) == 1:
        return constant * _power_rule(base, exponent, u, start, field)
    top, bottom = sympy.fraction(moving)
    if not all(_degree(part, u) <= HIGHEST_DEGREE for part in (top, bottom)):
        return None
    parts, rest = [], field.constant(moving)
    for base, power in (factor.as_base_exp() for factor in Mul.make_args(bottom)):
        if _degree(base, u) == 1:
            slope = base.diff(u)
            pole = field.constant(-base.subs(u, 0) / slope)
            for k, value in enumerate(taylor(moving * base**power, u, pole, int(power) - 1, field)):
                weight = (value / field.constant(slope) ** k).expression()
                parts.append(weight * _power_rule(base, k - power, u, start, field))
                rest -= field.constant(weight * base ** (k - power))
    last = _without_linear_poles(rest.expression(), u, start, field)
    return None if last is None else constant * Add(*parts, last)


def _without_linear_poles(integrand: Expr, u: Symbol, start: Expr, field: ExactField) -> Expr | None:
    """A polynomial, or a linear function over a quadratic that has no real zero."""
    top, bottom = sympy.fraction(integrand)
    if not bottom.has(u):
        values = taylor(integrand, u, field.zero, int(_degree(top, u)), field)
        return Add(*(c.expression() * _power_rule(u, S(k), u, start, field) for k, c in enumerate(values)))
    if _degree(bottom, u) != 2 or _degree(top, u) > 1:
        return None
    (q, p), (c, b, a) = (taylor(part, u, field.zero, order, field) for part, order in ((top, 1), (bottom, 2)))
    gap = a * c * 4 - b * b
    if field.is_zero(gap) or field.sign(gap) != 1:
        return None
    width = field.apply(sympy.Pow, [gap, field.constant(S.Half)])
    angle = atan(((a * field.constant(u) * 2 + b) / width).expression())
    ratio = (field.constant(bottom) / field.constant(bottom.subs(u, start))).expression()
    turned = ((q * 2 - p * b / a) / width).expression() * (angle - angle.subs(u, start))
    return (p / a / 2).expression() * log(ratio) + turned


def _power_rule(base: Expr, exponent: Expr, u: Symbol, start: Expr, field: ExactField) -> Expr:
    first = base.subs(u, start)
    if exponent == -1:
        return log((field.constant(base) / field.constant(first)).expression()) / base.diff(u)
    return (base ** (exponent + 1) - first ** (exponent + 1)) / ((exponent + 1) * base.diff(u))


def _degree(expr: Expr, u: Symbol) -> float:
    """The degree of a polynomial as it is written, without expanding it; infinite for anything else."""
    if not expr.has(u) or expr == u:
        return int(expr == u)
    if expr.is_Add or expr.is_Mul:
        degrees = [_degree(arg, u) for arg in expr.args]
        return max(degrees) if expr.is_Add else sum(degrees)
    return (
        _degree(expr.base, u) * int(expr.exp)
        if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0
        else math.inf
    )
