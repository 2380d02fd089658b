"""Deciding an identity from its values at a few arbitrary points."""

import random
from collections.abc import Sequence
from functools import lru_cache

from sympy import Add, Basic, Expr, Float, S, Symbol, Tuple
from sympy.core.relational import Relational

from symasym.algebra.partials import Partial

DIGITS = 40


def vanishes(terms: Sequence[Expr], y: Symbol) -> bool:
    """Whether the sum is identically zero, judged to 25 digits at arbitrary points."""
    tested = False
    for response in _responses(Tuple(*terms), y):
        try:
            values = [_trial_value(term, y, response) for term in terms]
            total = abs(complex(Add(*values).evalf(DIGITS)))
            size = sum(abs(complex(value)) for value in values)
        except (TypeError, ValueError, ZeroDivisionError):
            continue  # A pole, or a piece chosen by comparing numbers that are not real.
        if total > 1e-25 * max(size, 1):
            return False
        tested |= total == total
    return tested


def knots(expr: Basic, y: Symbol) -> list[float]:
    """The numbers with which y itself is compared, as in y < 20."""
    sides = (side for test in expr.atoms(Relational) if y in test.args for side in test.args)
    return sorted({float(side) for side in sides if side.is_number})


def _responses(terms: Tuple, y: Symbol) -> list[float]:
    beside_knots = [knot * factor for knot in knots(terms, y) if knot for factor in (0.983, 1.019)]
    # A derivative by a shape is very slow on its branch cut.
    return [0.0371, 0.9613, 2.7319, *([] if terms.has(Partial) else [-0.6173]), *beside_knots]


@lru_cache(maxsize=8192)
def _trial_value(expr: Basic, y: Symbol, response: float) -> Basic:
    """The value with each other name at a point of its own. Shared parts are worked out once."""
    if expr.is_Symbol:
        return Float(response if expr == y else random.Random(f"{expr} {response}").uniform(0.2, 0.8), DIGITS)
    if not expr.args:
        return expr
    value = expr.func(*(_trial_value(arg, y, response) for arg in expr.args))
    return value.evalf(DIGITS) if isinstance(value, Expr) else value


def is_free_of(expr: Expr, symbols: Sequence[Symbol], y: Symbol) -> bool:
    moved = expr.xreplace({symbol: symbol * S(7) / (9 + place) for place, symbol in enumerate(symbols)})
    return vanishes([expr, -moved], y)
