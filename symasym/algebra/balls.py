"""Numerical values with error bounds, on FLINT's real balls. What is not real is NaN."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from threading import RLock
from typing import Any

import mpmath
import sympy
from flint import acb, arb, ctx, fmpq
from sympy import Expr, S, Symbol

from symasym.algebra import special
from symasym.algebra.domain import combine
from symasym.algebra.partials import Partial, unevaluated
from symasym.algebra.root import root
from symasym.algebra.zeros import Ball, crossings, grid, is_pole, refine

_PRECISION_LOCK = RLock()
NAN = arb.nan()
MOST_BITS = 2048
"""A value that cannot be told from zero at this precision counts as zero."""


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """FLINT has one working precision for the whole process, so threads take turns with it."""
    with _PRECISION_LOCK, ctx.workprec(bits):
        yield


def to_float(value: Ball) -> float:
    return float(value.mid()) if value.is_finite() or value.rad().is_finite() else math.nan


def to_ball(number: Any) -> Ball:
    """The ball of a closed SymPy expression, or of a Python number."""
    return ball(number, {}) if isinstance(number, sympy.Basic) else arb(number)


def _real(value: Any) -> Ball:
    return value.real if 0 in value.imag else NAN


def _power(base: Ball, exponent: Ball) -> Ball:
    return base.sqrt() if exponent == 0.5 else base**exponent


def _polygamma(order: Ball, z: Ball) -> Ball:
    if z < -1e4:  # FLINT would step up from there, one at a time
        return NAN
    return z.digamma() if order == 0 else _real(acb(z).polygamma(acb(order)))


def _hyp2f1(a: Ball, b: Ball, c: Ball, z: Ball) -> Ball:
    if z > 1:
        return NAN
    # With a large c, FLINT's transformations cancel, while each term is at most |z| times the last.
    term = total = arb(1)
    for k in range(ctx.prec) if c > 100 + (abs(a) + 1) * (abs(b) + 1) and abs(z) < 1 else ():
        term *= z * (a + k) * (b + k) / ((c + k) * (k + 1))
        total += term
        if (rest := abs(term) / (1 - abs(z))) < total.rad():
            return total + arb(0, rest)
    return z.hypgeom_2f1(a, b, c)


def _normal_tail(z: Ball) -> Ball:
    if not z > 3:
        return (-z / arb(2).sqrt()).erfc() / 2
    tail = _normal_tail(-z)
    # Near 1 the value keeps every digit of its tail, so that Φ(a) − Φ(b) does not cancel.
    with precision(ctx.prec + int(min(to_float(z), 1000) ** 2)):
        return 1 - tail


def _incomplete_beta(a: Ball, b: Ball, low: Ball, high: Ball, *, regularized: int = 0) -> Ball:
    return high.beta_lower(a, b, regularized) - (0 if low == 0 else low.beta_lower(a, b, regularized))


_SAME_NAME = "exp log sin cos tan cot sec csc sinh cosh tanh coth sech csch asin acos atan asinh acosh atanh"
_SAME_NAME += " erf erfc erfi erfinv erfcinv gamma floor sinc"
_FUNCTIONS: dict[Any, Callable[..., Ball]] = {
    **{getattr(sympy, name): getattr(arb, name) for name in _SAME_NAME.split()},
    sympy.Pow: _power,
    sympy.Abs: abs,
    sympy.sign: arb.sgn,
    sympy.atan2: arb.atan2,
    sympy.loggamma: arb.lgamma,
    sympy.factorial: lambda z: (z + 1).gamma(),
    sympy.binomial: lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma(),
    sympy.polygamma: _polygamma,
    sympy.zeta: arb.zeta,
    sympy.beta: lambda a, b: a.gamma() * b.gamma() * (a + b).rgamma(),
    sympy.betainc: _incomplete_beta,
    sympy.betainc_regularized: lambda *args: _incomplete_beta(*args, regularized=1),
    sympy.lowergamma: lambda a, z: z.gamma_lower(a),
    sympy.uppergamma: lambda a, z: z.gamma_upper(a),
    sympy.expint: lambda v, z: z.expint(v),
    sympy.Ei: arb.ei,
    sympy.besseli: lambda v, z: z.bessel_i(v),
    sympy.besselj: lambda v, z: z.bessel_j(v),
    sympy.besselk: lambda v, z: z.bessel_k(v),
    sympy.bessely: lambda v, z: z.bessel_y(v),
    special.Phi: _normal_tail,
    special.log_Phi: lambda z: (-_normal_tail(-z)).log1p() if z > 0 else _normal_tail(z).log(),
    special.mills: lambda z: (-z * z / 2).exp() / (2 * arb.pi()).sqrt() / _normal_tail(z),
    special.log_besseli: lambda v, z: z.bessel_i(v).log(),
    special.besseli_ratio: lambda v, z: z.bessel_i(v + 1) / z.bessel_i(v),
    special.log_besselk: lambda v, z: z.bessel_k(v).log(),
    special.besselk_ratio: lambda v, z: z.bessel_k(v + 1) / z.bessel_k(v),
    special.softplus: lambda z: z.exp().log1p(),
    special.expit: lambda z: 1 / (1 + (-z).exp()),
    special.hyp1f1: lambda a, b, z: z.hypgeom_1f1(a, b),
    special.hyp2f1: _hyp2f1,
}
_CANCELLING = {sympy.besseli, sympy.besselk, sympy.lowergamma, sympy.uppergamma, sympy.expint, sympy.betainc}
_CANCELLING |= {
    sympy.betainc_regularized,
    special.hyp1f1,
    special.hyp2f1,
    special.log_besseli,
    special.log_besselk,
}
_CANCELLING |= {special.besseli_ratio, special.besselk_ratio}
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
    except (ArithmeticError, ValueError, mpmath.libmp.NoConvergence):
        return NAN
    if not (number.is_Float or number.is_Rational):
        return NAN
    middle = ball(number, {})
    return arb(middle, abs(middle) * arb(2) ** (4 - ctx.prec))


def _with_guard_bits(function: Callable[..., Ball], args: Sequence[Ball]) -> Ball:
    """FLINT sums these functions' series as they come, and with large arguments may lose every digit."""
    if function is not _hyp2f1 and any(abs(parameter) > 1e7 for parameter in args[:-1]):
        return NAN  # FLINT would take minutes
    value = function(*args)
    wanted = min(ctx.prec, *(arg.rel_accuracy_bits() for arg in args)) - 24
    if wanted < 24 or (value.is_finite() and value.rel_accuracy_bits() >= wanted - 24):
        return value
    if not all(abs(arg) < 1e5 for arg in args):  # no precision within reach would help
        return value
    for factor in (2, 6, 24):
        with precision(min(ctx.prec * factor, ctx.prec + 4096)):
            sharper = function(*(arg.mid() for arg in args))
        if sharper.is_finite() and sharper.rel_accuracy_bits() >= wanted:
            return sharper * arb(1, arb(2) ** -wanted)
    return value


def _by_differences(function: Any, orders: Sequence[Ball], at: Sequence[Ball]) -> Ball:
    """A derivative by central differences, with a step so small that its error is below the precision."""
    counts, bits = [int(to_float(order)) for order in orders], ctx.prec
    with precision(bits + sum(counts) * (bits // 2 + 16) + 32):
        steps = [(abs(z.mid()) if z != 0 else arb(1)) * arb(2) ** -(bits // 2 + 16) for z in at]
        total = arb(0)
        for moves in product(*(range(count + 1) for count in counts)):
            places = list(zip(at, steps, counts, moves, strict=True))
            weight = math.prod(
                (-1) ** move * math.comb(count, move) / step**count for _, step, count, move in places
            )
            total += weight * BALLS.apply(
                function, [z.mid() + (count / 2 - move) * step for z, step, count, move in places]
            )
    return total + arb(0, abs(total) * (sum(z.rad() for z in at) + arb(2) ** -bits) * 256)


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
        if function in _CANCELLING:
            return _with_guard_bits(_FUNCTIONS[function], args)
        if function in _FUNCTIONS:
            return _FUNCTIONS[function](*args)
        if issubclass(function, Partial):
            return _by_differences(function.of, args[: len(args) // 2], args[len(args) // 2 :])
        if not all(arg.is_finite() and abs(arg) < 1e12 for arg in args):
            return NAN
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
            if part.is_Rational:
                found = arb(part.p) if part.q == 1 else arb(fmpq(part.p, part.q))
            elif part.is_Float:
                sign, mantissa, exponent, _ = part._mpf_
                found = arb(((-1) ** sign * int(mantissa), int(exponent)))
            elif part.is_Atom:
                found = (
                    _CONSTANTS[part]() if part in _CONSTANTS else NAN if part.is_Symbol else _by_sympy(part)
                )
            elif part.__class__ is root:
                found = _solve(part, {symbol: value(symbol) for symbol in part.free_symbols})
            elif part.is_Pow and part.exp.is_Integer and 0 < part.exp.p < 100 and 0 in value(part.base):
                found = math.prod([value(part.base)] * part.exp.p)  # FLINT's power of such a ball is NaN
            elif part.is_Mul and len(part.args) == 2 and part.args[0] is S.NegativeOne:
                found = value(part.args[1]).neg(exact=True)
            else:
                found = combine(part, value, BALLS)
            known[part] = found
        return found

    return value(expr)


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
    equation, unknown, *ends = constant.args
    function = evaluator(equation, [unknown], values)
    bracket = [ball(end, dict(values)) for end in ends]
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
    for crossing in sorted(found, key=lambda one: (not one.falling, abs(to_float(one.left)), -one.left)):
        point = refine(function, crossing)
        if not is_pole(function, crossing, point):
            return point
    return NAN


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
