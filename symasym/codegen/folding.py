"""Working out the parts of a program that are constant."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from math import isqrt
from typing import Any

import mpmath

from symasym.codegen.primitives import PRIMITIVES

BITS = 200
"""Irrational constants are carried to this precision, and rounded to a double only when printed."""

_FAR_BEYOND_A_DOUBLE = 5000


@cache
def _context() -> Any:
    context = mpmath.mp.clone()
    context.prec = BITS
    return context


def is_short(value: Fraction) -> bool:
    """Whether this is an exact constant, and no approximation of an irrational one."""
    return value.denominator.bit_length() < BITS // 2


def rounded(value: Fraction) -> Fraction:
    """The value, kept from growing without bound in a long chain of products."""
    if min(value.numerator.bit_length(), value.denominator.bit_length()) < 4 * BITS:
        return value
    unit = Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length() - BITS)
    return round(value / unit) * unit


def total(a: Fraction, b: Fraction) -> Fraction:
    """a + b, or zero if only the rounding of irrational constants is left."""
    found = a + b
    return Fraction(0) if not is_short(found) and abs(found) * 2 ** (BITS - 30) < abs(a) else found


@cache
def fold(name: str, args: Sequence[Fraction], exact: bool) -> Fraction | None:
    """A primitive of constants. None if that is not a finite real, or if `exact` and it is not rational."""
    if name in ("abs", "min", "max"):
        return abs(args[0]) if name == "abs" else min(args) if name == "min" else max(args)
    if name == "copysign":
        return abs(args[0]) if args[1] >= 0 else -abs(args[0])
    if name == "sqrt" and args[0] >= 0:
        candidate = Fraction(isqrt(args[0].numerator), isqrt(args[0].denominator))
        if candidate**2 == args[0]:
            return candidate
    if exact and not (args and set(args) <= {0, 1}):
        return None
    if name == "eps":
        return Fraction(1, 2**52)
    mp = _context()
    values = {f"x{place}": mp.mpf(arg.numerator) / arg.denominator for place, arg in enumerate(args)}
    try:
        found = eval(PRIMITIVES[name].mpmath.format(*values), {"mp": mp, **values})
    except (ArithmeticError, ValueError, mp.NoConvergence):
        return None
    if (
        not isinstance(found, mp.mpf)
        or not mp.isfinite(found)
        or (found and abs(mp.mag(found)) > _FAR_BEYOND_A_DOUBLE)
    ):
        return None
    value = Fraction(*map(int, mpmath.libmp.to_rational(found._mpf_)))
    return None if exact and value.denominator > 2 else value
