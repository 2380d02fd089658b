"""How y moves with each slot when a pivot is held fixed, where that has a closed form.

With F the distribution function, v = −F_a/f solves ℓ_a + v ℓ_y + v_y = 0. Each part of the log-density that
holds y is tried as a pivot against that equation, which finds location, scale and transformation structure.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import sympy
from sympy import Add, Expr, Float, Mul, S, Symbol

from symasym.errors import ModelError
from symasym.inference.slots import RowModel, derivative

DIGITS = 40


@dataclass(frozen=True)
class Direction:
    """∂y/∂slot, and the quantity that it holds fixed."""

    slope: Expr
    pivot: Expr


@lru_cache(maxsize=128)
def closed_directions(row: RowModel) -> tuple[Direction | None, ...]:
    """For each slot; None where quadrature or summation is needed."""
    if row.discrete:
        scores = row.derivatives(row.log_density, 1)[1:]
        bends = [derivative(derivative(score, row.variable), row.variable) for score in scores]
        is_in_pieces = any(piece.has(row.variable) for piece in row.log_density.atoms(sympy.Piecewise))
        if (
            row.mean is None
            or is_in_pieces
            or not all(vanishes(Add.make_args(bend), row.variable) for bend in bends)
        ):
            return (None,) * len(row.slots)
        return tuple(Direction(derivative(row.mean, slot), row.variable - row.mean) for slot in row.slots)
    return tuple(_direction(row, slot) for slot in row.slots)


@lru_cache(maxsize=128)
def scale_slot(row: RowModel) -> tuple[int, bool] | None:
    """If y = location + σ · error: the slot that sets σ, and whether it is a logarithm or a power."""
    slopes, y = [direction.slope for direction in closed_directions(row) if direction], row.variable
    if row.discrete or len(slopes) != 2 or len(row.slots) != 2:
        return None
    for index, (scale, location) in enumerate([row.slots, row.slots[::-1]]):
        shift = slopes[1 - index]
        rate = derivative(slopes[index], y)
        if rate == 0 or not (is_free_of(shift, [y, *row.slots], y) and is_free_of(rate, [y, location], y)):
            continue
        offset = y - shift * location - slopes[index] / rate
        if is_free_of(offset, [y, *row.slots], y):
            if is_free_of(rate, [scale], y):
                return index, True
            if is_free_of(rate * scale, [scale], y):
                return index, False
    return None


def common_pivot(row: RowModel) -> Expr | None:
    """A function of y and the slots that every direction holds fixed, if one was met."""
    directions, y = [direction for direction in closed_directions(row) if direction], row.variable
    if len(directions) < len(row.slots):
        return None
    for pivot in sorted({_monotone_part(direction.pivot, row) for direction in directions}, key=str):
        changes = (
            [derivative(pivot, slot), direction.slope * derivative(pivot, y)]
            for slot, direction in zip(row.slots, directions, strict=True)
        )
        if all(vanishes(change, y) for change in changes):
            return pivot
    return None


def _monotone_part(pivot: Expr, row: RowModel) -> Expr:
    """z for a multiple of z², whose sign the square has lost."""
    factors = pivot.as_independent(row.variable, *row.slots, as_Add=False)[1].as_powers_dict()
    moving = [power for base, power in factors.items() if base.has(row.variable)]
    scale = moving[0] if len(moving) == 1 and moving[0].is_even else 1
    return Mul(*(base ** (S(power) / scale) for base, power in factors.items()))


def _direction(row: RowModel, slot: Symbol) -> Direction | None:
    y, density = row.variable, row.log_density
    parts = [part for part in sympy.postorder_traversal(density) if isinstance(part, Expr)]
    tried: dict[Expr, Direction] = {}
    for pivot in dict.fromkeys([*([] if row.pivot is None else [row.pivot]), *parts]):
        if not (pivot.has(y) and pivot.has(slot)):
            continue
        try:
            slope = _slope(pivot, slot, y)
        except ModelError:
            continue
        if slope not in tried:
            tried[slope] = Direction(slope, pivot)
            if vanishes(_transport(row, slot, slope), y):
                return tried[slope]
    # A term in y alone may have been left out of the log-density. It adds v times a function of y.
    for slope, direction in tried.items():
        if is_free_of(Add(*_transport(row, slot, slope)) / slope, row.slots, y):
            return direction
    return None


def _slope(pivot: Expr, slot: Symbol, y: Symbol) -> Expr:
    """−z_a/z_y. Through log z, factor by factor, the powers in a product cancel by themselves."""

    def rate(symbol: Symbol) -> Expr:
        powers = (factor.as_base_exp() for factor in Mul.make_args(pivot) if factor.has(symbol))
        return Add(
            *(
                power * derivative(base, symbol) / base + derivative(power, symbol) * sympy.log(base)
                for base, power in powers
            )
        )

    return -rate(slot) / rate(y)


def _transport(row: RowModel, slot: Symbol, slope: Expr) -> list[Expr]:
    y, density = row.variable, row.log_density
    return [derivative(density, slot), slope * derivative(density, y), derivative(slope, y)]


def vanishes(terms: Sequence[Expr], y: Symbol) -> bool:
    """Whether the sum is identically zero, judged to 25 digits at arbitrary points."""
    symbols = sorted(set().union(*(term.free_symbols for term in terms)), key=str)
    source, tested = random.Random(0), False
    for response in 0.0371, 0.9613, -0.6173, 2.7319:
        point = {symbol: Float(source.uniform(0.2, 0.8), DIGITS) for symbol in symbols}
        point[y] = Float(response, DIGITS)
        try:
            values = [term.xreplace(point).evalf(DIGITS) for term in terms]
            total, size = (
                abs(complex(Add(*values).evalf(DIGITS))),
                sum(abs(complex(value)) for value in values),
            )
        except (TypeError, ValueError, ZeroDivisionError):
            continue  # A pole, or a piece chosen by comparing numbers that are not real.
        if total > 1e-25 * max(size, 1):
            return False
        tested |= total == total
    return tested


def is_free_of(expr: Expr, symbols: Sequence[Symbol], y: Symbol) -> bool:
    moved = expr.xreplace({symbol: symbol * S(7) / (9 + place) for place, symbol in enumerate(symbols)})
    return vanishes([expr, -moved], y)
