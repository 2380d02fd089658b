"""The elementary and special functions on FLINT's real balls. What is not real is NaN."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import product
from threading import RLock
from typing import Any

import sympy
from flint import acb, arb, ctx

from symasym.algebra import special
from symasym.algebra.zeros import Ball

_PRECISION_LOCK = RLock()
NAN = arb.nan()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """FLINT has one working precision for the whole process, so threads take turns with it."""
    with _PRECISION_LOCK, ctx.workprec(bits):
        yield


def _with_guard_bits(function: Callable[..., Ball], *args: Ball) -> Ball:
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


def by_differences(function: Callable[..., Ball], orders: Sequence[Ball], at: Sequence[Ball]) -> Ball:
    """A derivative by central differences, with a step so small that its error is below the precision."""
    counts, bits = [int(float(order)) for order in orders], ctx.prec
    with precision(bits + sum(counts) * (bits // 2 + 16) + 32):
        steps = [(abs(z.mid()) if z != 0 else arb(1)) * arb(2) ** -(bits // 2 + 16) for z in at]
        total = arb(0)
        for moves in product(*(range(count + 1) for count in counts)):
            places = list(zip(at, steps, counts, moves, strict=True))
            weight = math.prod(
                (-1) ** move * math.comb(count, move) / step**count for _, step, count, move in places
            )
            total += weight * function(
                *[z.mid() + (count / 2 - move) * step for z, step, count, move in places]
            )
    return total + arb(0, abs(total) * (sum(z.rad() for z in at) + arb(2) ** -bits) * 256)


def _real(value: Any) -> Ball:
    return value.real if 0 in value.imag else NAN


def power(base: Ball, exponent: Ball) -> Ball:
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
    with precision(ctx.prec + int(min(float(z), 1000) ** 2)):
        return 1 - tail


def _incomplete_beta(a: Ball, b: Ball, low: Ball, high: Ball, *, regularized: int = 0) -> Ball:
    return high.beta_lower(a, b, regularized) - (0 if low == 0 else low.beta_lower(a, b, regularized))


_SAME_NAME = "exp log sin cos tan cot sec csc sinh cosh tanh coth sech csch asin acos atan asinh acosh atanh"
_SAME_NAME += " erf erfc erfi erfinv erfcinv gamma floor sinc"
FUNCTIONS: dict[Any, Callable[..., Ball]] = {
    **{getattr(sympy, name): getattr(arb, name) for name in _SAME_NAME.split()},
    sympy.Pow: power,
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
FUNCTIONS |= {function: partial(_with_guard_bits, FUNCTIONS[function]) for function in _CANCELLING}
