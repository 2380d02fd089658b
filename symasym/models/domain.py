"""Where a log-density is real, which is the default range of each of its names."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any

import sympy
from sympy import Expr, Mul, Rational, S, Symbol
from sympy.core.relational import Relational

from symasym.algebra.balls import evaluate, evaluator, precision, to_ball, to_float
from symasym.algebra.logarithms import name_logarithms
from symasym.algebra.special import hyp2f1, log_besselk
from symasym.algebra.zeros import Ball, crossings, grid, refine
from symasym.errors import ModelError
from symasym.models.inputs import Bounds, as_expression, logarithm_of
from symasym.models.limits import substitute
from symasym.models.model import Model

_TAKEN_POSITIVE = (sympy.exp, sympy.besseli, sympy.besselk, hyp2f1)
_POSITIVE_LAST_ARGUMENT = (sympy.log, sympy.loggamma, sympy.besselk, sympy.bessely, log_besselk)


def real_range(
    model: Model, symbol: Symbol, values: Mapping[Symbol, Any] | None = None, near: Expr = S.Zero
) -> Bounds:
    """The given range of `symbol`, cut down to an interval on which the log-density is real.

    The ends are numbers. A condition that also involves other names, such as y > θ, counts only if
    `values` or the model's fixed constants give those names. In log(y/θ) both are taken to be positive.
    """
    given = {key: as_expression(value, str(key)) for key, value in (values or {}).items()}
    given |= {key: value for key, value in model.at.items() if key in model.constants and key not in given}
    given.pop(symbol, None)
    low, high = (substitute(end, given) for end in model.bounds(symbol))
    low, high = low if low.is_number else -S.Infinity, high if high.is_number else S.Infinity
    conditions = {
        found
        for condition in _factored_conditions(model.log_density, symbol)
        if (found := _in_one_name(substitute(condition, given), symbol, model)) is not None
    }
    if not conditions:
        return low, high
    # Only in log(σ²), with σ a parameter that has no range, is one side of the zero meant.
    is_bare_parameter = symbol in model.parameters and symbol not in model.range
    join = not is_bare_parameter or any(condition.has(sympy.Abs) for condition in conditions)
    with precision(128):
        pieces = _real_pieces(frozenset(conditions), symbol, low, high, join)
        anchor = model.at.get(symbol, model.start.get(symbol, near))
        centre = _float(anchor) if anchor.is_number else 0.0
    if not pieces:
        raise ModelError(f"the log-density is not real for any {symbol} in its range")
    # The piece that holds the given value; otherwise the nearest, and the positive one of two.
    return min(pieces, key=lambda p: (max(_float(p[0]) - centre, centre - _float(p[1]), 0), -_float(p[0])))


def switches(expr: Expr) -> list[Expr]:
    """The parts of `expr` at whose zeros it changes from one formula to another."""
    nodes = expr.atoms(sympy.Abs, sympy.sign, sympy.Heaviside, Relational)
    return sorted({node.lhs - node.rhs if node.is_Relational else node.args[0] for node in nodes}, key=str)


def kinks(model: Model, values: Mapping[Symbol, Expr]) -> list[Expr]:
    """The values of the variable at which the log-density changes formula, given every other name."""
    y = model.variable
    parts = [substitute(part, values) for part in switches(model.log_density) if part.has(y)]
    with precision(128):
        return [edge for part in parts for edge in _edges(part, y, -math.inf, math.inf)]


def point_inside(low: Expr, high: Expr, size: Rational = S.One) -> Expr:
    """A point of the interval, about `size` from a finite end or from zero."""
    if low.is_infinite:
        return size if high.is_infinite else high - size * (1 + abs(high))
    if high.is_infinite:
        return low + size * (1 + abs(low))
    return low + (high - low) * size / (1 + size)


def positive_parts(expr: Expr) -> Iterator[Expr]:
    """Expressions that must be positive for `expr` to be real."""
    if isinstance(expr, sympy.Piecewise):
        yield from _live_piece(expr)
        return
    if isinstance(expr, _POSITIVE_LAST_ARGUMENT):
        yield expr.args[-1]
    elif expr.is_Pow and not expr.exp.is_Integer:
        yield expr.base
    elif isinstance(expr, sympy.asin | sympy.acos | sympy.atanh | sympy.erfinv):
        yield from (1 - expr.args[0], 1 + expr.args[0])
    elif isinstance(expr, sympy.acosh):
        yield expr.args[0] - 1
    for arg in expr.args:
        yield from positive_parts(arg)


def _live_piece(expr: sympy.Piecewise) -> Iterator[Expr]:
    """The conditions of a density that is written as one formula where it is not zero."""
    live = [place for place, piece in enumerate(expr.args) if piece.expr is not S.NegativeInfinity]
    if len(live) == 1:
        value, where = expr.args[live[0]]
        where = sympy.And(where, *(~piece.cond for piece in expr.args[: live[0]])).to_nnf()
        yield from (part.gts - part.lts for part in sympy.And.make_args(where) if hasattr(part, "gts"))
        yield from positive_parts(value)


@lru_cache(maxsize=256)
def _factored_conditions(log_density: Expr, symbol: Symbol) -> set[Expr]:
    in_cases = [call for call in log_density.atoms(sympy.log) if call.has(sympy.Piecewise)]
    log_density = substitute(log_density, {call: logarithm_of(call.args[0]) for call in in_cases})
    parts = positive_parts(name_logarithms(log_density))
    return {sympy.factor_terms(part) for part in parts if part.has(symbol)}


def _has_no_say(factor: Expr) -> bool:
    """Whether a factor is positive. A square in one name is kept, since its zeros may end the range."""
    is_square = factor.is_Pow and factor.exp.is_even and len(factor.free_symbols) > 1
    return bool(is_square) or isinstance(factor, _TAKEN_POSITIVE)


def _in_one_name(condition: Expr, symbol: Symbol, model: Model) -> Expr | None:
    """The condition as one on `symbol` alone, where the rest of it is a factor whose sign can be told."""
    rest, own = condition.as_independent(symbol, as_Add=False)
    own = Mul(*(factor for factor in Mul.make_args(own) if not _has_no_say(factor)))
    if own.free_symbols != {symbol}:
        return None
    typical = {
        key: point_inside(*ends) for key, ends in model.range.items() if all(end.is_number for end in ends)
    } | dict(model.at)
    known, unknown = rest.as_independent(*(rest.free_symbols - typical.keys()), as_Add=False)
    if rest.free_symbols <= typical.keys():
        known, unknown = rest, S.One
    sign = evaluate(substitute(known, typical))
    if not sign or (sign < 0 and unknown != 1):
        return None
    return own if sign > 0 else -own


@lru_cache(maxsize=256)
def _real_pieces(
    conditions: frozenset[Expr], symbol: Symbol, low: Expr, high: Expr, join: bool
) -> list[Bounds]:
    """The intervals on which every condition is positive. `join` bridges single points, as in log|y|."""
    ends = _float(low), _float(high)
    edges = {_float(edge): edge for condition in conditions for edge in _edges(condition, symbol, *ends)}
    inner = [edges[place] for place in sorted(edges) if ends[0] < place < ends[1]]
    tests = [evaluator(condition, [symbol]) for condition in conditions]
    pieces: list[Bounds] = []
    for left, right in pairwise([low, *inner, high]):
        inside = to_ball(point_inside(left, right, Rational(73, 71)))
        if all(test(inside) > 0 for test in tests):
            bridged = pieces and pieces[-1][1] == left and (join or _is_removable(tests, left))
            pieces.append((pieces.pop()[0] if bridged else left, right))
    return pieces


def _is_removable(tests: list[Callable[[Ball], Ball]], point: Expr) -> bool:
    """Whether the conditions pass through the point without reaching zero, as θ/sin θ does."""
    with precision(1024):  # a numerator such as 1 − exp(−θ²) cancels there
        near, nearer = (to_ball(point) + (1 + abs(to_ball(point))) * gap for gap in (1e-10, 1e-20))
        return all(0.9 < test(nearer) / test(near) < 1.1 for test in tests)


def _edges(condition: Expr, symbol: Symbol, low: float, high: float) -> Iterator[Expr]:
    """The points at which a factor of the condition is zero or changes sign."""
    for factor in Mul.make_args(condition):
        base = factor.base if factor.is_Pow and not factor.exp.has(symbol) else factor
        base = base.args[0] if isinstance(base, sympy.Abs) else base
        if base != factor:
            yield from _edges(base, symbol, low, high)
        elif (slope := base.diff(symbol)).is_number:
            yield from [-base.xreplace({symbol: S.Zero}) / slope] if slope != 0 else []
        else:
            function = evaluator(base, [symbol])
            found = sorted(crossings(function, grid(low, high)), key=lambda one: abs(to_float(one.left)))
            # A periodic factor has no end of them; the piece that is chosen is near zero.
            yield from (recognise(refine(function, crossing)) for crossing in found[:8])


def recognise(point: Ball) -> Expr:
    """A short fraction, or multiple of π, that the point equals to 30 digits; or else those digits."""
    mantissa, exponent = map(int, point.mid().man_exp())
    value = mantissa * S(2) ** exponent
    for unit in (S.One, S.Pi):
        guess = Rational(str(to_float(point / to_ball(unit)))).limit_denominator(10**6) * unit
        if abs(to_ball(guess) - point.mid()) <= 1e-30 * abs(point.mid()) + 1e-200:
            return guess
    return value


def _float(number: Expr) -> float:
    return math.copysign(math.inf, number) if number.is_infinite else to_float(to_ball(number))
