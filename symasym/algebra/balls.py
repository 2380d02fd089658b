"""Numerical values with error bounds, on FLINT's real balls. What is not real is NaN."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import groupby
from operator import add, mul
from typing import Any

import mpmath
import sympy
from flint import arb, ctx, fmpq
from sympy import Expr, S, Symbol

from symasym.algebra.ball_functions import FUNCTIONS, NAN, by_differences, power, precision
from symasym.algebra.domain import combine
from symasym.algebra.partials import Partial, unevaluated
from symasym.algebra.root import root
from symasym.algebra.zeros import Ball, Crossing, crossings, grid, is_pole, refine

MOST_BITS = 2048
"""A value that cannot be told from zero at this precision counts as zero."""
_TINY = arb(2) ** -100_000


def to_float(value: Ball) -> float:
    return float(value.mid()) if value.is_finite() or value.rad().is_finite() else math.nan


def to_ball(number: Any) -> Ball:
    """The ball of a closed SymPy expression, or of a Python number."""
    return ball(number, {}) if isinstance(number, sympy.Basic) else arb(number)


_CONSTANTS: dict[Expr, Callable[[], Ball]] = {
    S.Pi: arb.pi,
    S.Exp1: arb.const_e,
    S.EulerGamma: arb.const_euler,
    S.Infinity: arb.pos_inf,
    S.NegativeInfinity: arb.neg_inf,
}


def _by_sympy(expr: Expr) -> Ball:
    """The value of what FLINT lacks. Its error bound is an estimate."""
    try:
        number = expr.evalf(mpmath.libmp.prec_to_dps(ctx.prec) + 3)
    except (ArithmeticError, TypeError, ValueError, mpmath.libmp.NoConvergence):
        return NAN
    if not (number.is_Float or number.is_Rational):
        return NAN
    middle = ball(number, {})
    return arb(middle, abs(middle) * arb(2) ** (4 - ctx.prec))


def _to_sympy(value: Ball, digits: int | None = None) -> Expr:
    mantissa, exponent = map(int, value.mid().man_exp())
    raw = mpmath.libmp.from_man_exp(mantissa, exponent)
    return sympy.Float(raw, precision=mpmath.libmp.dps_to_prec(digits) if digits else ctx.prec)


class Balls:
    """The domain of balls, at the working precision. `values` gives those of any symbols."""

    def __init__(self, values: Mapping[Expr, Ball] | None = None) -> None:
        self._values = values or {}

    def constant(self, expr: Expr) -> Ball:
        return ball(expr, dict(self._values))

    def apply(self, function: Any, args: Sequence[Ball]) -> Ball:
        if function in FUNCTIONS:
            return FUNCTIONS[function](*args)
        if issubclass(function, Partial):
            return by_differences(
                lambda *at: self.apply(function.of, at), args[: len(args) // 2], args[len(args) // 2 :]
            )
        if not all(arg.is_finite() and abs(arg) < 1e12 and not 0 < abs(arg.mid()) < _TINY for arg in args):
            return NAN  # mpmath would work with as many digits as the exponent
        exact = [S(int(arg.unique_fmpz())) if arg.is_integer() else _to_sympy(arg) for arg in args]
        return _by_sympy(unevaluated(function, exact))

    def is_zero(self, value: Ball) -> bool:
        return bool(value.is_zero())

    def choose(self, test: Ball, if_positive: Ball, otherwise: Ball) -> Ball:
        return NAN if test.is_nan() else if_positive if test.mid() > 0 else otherwise


BALLS = Balls()


def ball(expr: Expr, known: dict[Expr, Ball]) -> Ball:
    """The value of an expression. `known` holds those of its symbols, and gathers those of its parts."""

    def value(part: Expr) -> Ball:
        found = known.get(part)
        if found is None:
            found = known[part] = _RULES.get(part.__class__, _other)(part, value)
        return found

    return value(expr)


def _sum(expr: Expr, value: Callable[[Expr], Ball]) -> Ball:
    return reduce(add, map(value, expr.args))


def _product(expr: Expr, value: Callable[[Expr], Ball]) -> Ball:
    if expr.args[0] is S.NegativeOne:  # without rounding, for differences of values near 1
        return reduce(mul, map(value, expr.args[1:])).neg(exact=True)
    return reduce(mul, map(value, expr.args))


def _raised(expr: Expr, value: Callable[[Expr], Ball]) -> Ball:
    base, exponent = value(expr.args[0]), expr.args[1]
    if not exponent.is_Integer:
        return power(base, value(exponent))
    if exponent.p > 0 and base.is_finite() and 0 in base:  # FLINT's power of a ball about zero is NaN
        return arb(0, base.abs_upper() ** exponent.p)
    return base**exponent.p


def _other(expr: Expr, value: Callable[[Expr], Ball]) -> Ball:
    if not expr.is_Atom:
        return combine(expr, value, BALLS)
    if expr.is_Rational:
        return arb(expr.p) if expr.q == 1 else arb(fmpq(expr.p, expr.q))
    if expr.is_Float:
        sign, mantissa, exponent, _ = expr._mpf_
        return arb(((-1) ** sign * int(mantissa), int(exponent)))
    return _CONSTANTS[expr]() if expr in _CONSTANTS else NAN if expr.is_Symbol else _by_sympy(expr)


_RULES: dict[type, Callable[[Any, Callable[[Expr], Ball]], Ball]] = {
    sympy.Add: _sum,
    sympy.Mul: _product,
    sympy.Pow: _raised,
    sympy.log: lambda expr, value: value(expr.args[0]).log(),
    sympy.exp: lambda expr, value: value(expr.args[0]).exp(),
    root: lambda expr, value: _solve(expr, {symbol: value(symbol) for symbol in expr.free_symbols}),
}


def evaluator(
    expr: Expr, symbols: Sequence[Symbol], others: Mapping[Expr, Ball] | None = None
) -> Callable[..., Ball]:
    """A function of the symbols' values. Parts that are free of them are worked out once a precision."""
    fixed_parts = list(_parts_free_of(expr, set(symbols)))
    fixed: dict[int, dict[Expr, Ball]] = {}

    def function(*values: Ball) -> Ball:
        if ctx.prec not in fixed:
            known = dict(others or {})
            fixed[ctx.prec] = {part: ball(part, known) for part in fixed_parts}
        return ball(expr, {**fixed[ctx.prec], **dict(zip(symbols, values, strict=True))})

    return function


def _parts_free_of(expr: sympy.Basic, symbols: set[Symbol]) -> Iterable[Expr]:
    if isinstance(expr, Expr) and symbols.isdisjoint(expr.free_symbols):
        yield expr
    else:
        for arg in expr.args:
            yield from _parts_free_of(arg, symbols)


def _solve(constant: root, values: dict[Expr, Ball]) -> Ball:
    equation, unknown = constant.args[:2]
    function = evaluator(equation, [unknown], values)
    bracket = [ball(end, dict(values)) for end in constant.args[2:4]]
    low, high = map(to_float, bracket)
    if not bracket[0] < bracket[1] or not all(value.is_finite() for value in values.values()):
        return NAN
    # Ends of opposite sign close together are a bracket, and need no search.
    found = (
        list(crossings(function, [end.mid() for end in bracket]))
        if high - low <= min(abs(low), abs(high))
        else []
    )
    if not found:
        with precision(128):
            found = list(crossings(function, grid(low, high, map(to_float, values.values()))))
    found.sort(key=lambda one: (not one.falling, abs(to_float(one.left)), -one.left))
    points = (NAN if is_pole(function, one, point := refine(function, one)) else point for one in found)
    if len(constant.args) == 4 or len(found) == 1:
        return next((point for point in points if point.is_finite()), NAN)
    return _highest(dict(zip(found, points, strict=True)), evaluator(constant.args[4], [unknown], values))


def _highest(zeros: dict[Crossing, Ball], height: Callable[[Ball], Ball]) -> Ball:
    """The highest zero in the stretch, between poles and gaps in the height, that holds the first one."""
    heights = {one: rounded(height(zero.mid())) for one, zero in zeros.items()}
    in_order = sorted(zeros, key=lambda one: to_float(one.left))
    stretches = [
        list(run) for is_real, run in groupby(in_order, lambda one: heights[one] > -math.inf) if is_real
    ]
    first = next((stretch for one in zeros for stretch in stretches if one in stretch), [])
    best = max((one for one in zeros if one in first), key=heights.__getitem__, default=None)
    return NAN if best is None else zeros[best]


def rounded(value: Ball) -> float:
    """For ranking: values that agree to 12 digits are equal, and one that is not real is lowest."""
    return float(f"{to_float(value):.12g}") if value.is_finite() else -math.inf


class Values:
    """Values of expressions in symbols that are defined in order. More definitions may follow later."""

    def __init__(self, *definitions: Mapping[Symbol, Expr]) -> None:
        self._definitions = definitions
        self._known: dict[int, dict[Expr, Ball]] = {}

    def ball(self, expr: Expr) -> Ball:
        known = self._known.setdefault(ctx.prec, {})
        if expr not in known:
            for definitions in self._definitions:
                for symbol, meaning in definitions.items():
                    if symbol not in known:
                        known[symbol] = ball(meaning, known)
        return ball(expr, known)

    def evaluate(self, expr: Expr, digits: int = 17) -> Expr | None:
        """The value as a SymPy float, or None where it is not a real number."""
        value = settle(lambda: self.ball(expr), math.ceil(digits * 3.33) + 4)
        return _to_sympy(value, digits) if value.is_finite() else None


def settle(compute: Callable[[], Ball], good_bits: int) -> Ball:
    """Raise the precision until a value has that many good bits, or is seen to be zero or NaN."""
    bits = 128 * (1 + good_bits // 96)
    for attempt in (bits, 4 * bits, bits + MOST_BITS):
        with precision(attempt):
            value = compute()
        if value.is_finite() and value.rel_accuracy_bits() >= good_bits:
            return value
    return arb(0) if value.is_finite() and 0 in value else value


def evaluate(expr: Expr, digits: int = 17) -> Expr | None:
    """The value of a closed expression, or None where it has symbols or is not real."""
    return None if expr.free_symbols else Values().evaluate(expr, digits)
