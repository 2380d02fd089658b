"""How y moves with each slot when a pivot is held fixed, where that has a closed form.

With F the distribution function, v = −F_a/f solves ℓ_a + v ℓ_y + v_y = 0. Each part of the log-density that
holds y is tried as a pivot against that equation, which finds location, scale and transformation structure.
A censored row adds the logarithm of a tail probability, which the same pivot holds fixed: ℓ_a + v ℓ_y = 0.
"""

from dataclasses import dataclass
from functools import lru_cache

import sympy
from sympy import Add, Expr, Mul, Piecewise, S, Symbol

from symasym.errors import ModelError
from symasym.inference.cases import branches, corners, has_few_branches
from symasym.inference.identities import is_free_of, vanishes
from symasym.inference.slots import RowModel, derivative


@dataclass(frozen=True)
class Direction:
    """∂y/∂slot, and the quantity that it holds fixed."""

    slope: Expr
    pivot: Expr


@lru_cache(maxsize=128)
def closed_directions(row: RowModel) -> tuple[Direction | None, ...]:
    """For each slot; None where quadrature or summation is needed."""
    y, unknown = row.variable, (None,) * len(row.slots)
    if not row.discrete:
        return tuple(_direction(row, slot) for slot in row.slots) if has_few_branches(row) else unknown
    if not _has_linear_scores(row) or (row.mean is None and not has_few_branches(row)):
        return unknown
    mean = row.mean
    if mean is None:
        mean = Piecewise(*((_mean(row, density), test) for density, test in branches(row, row.log_density)))
    return tuple(Direction(derivative(mean, slot), y - mean) for slot in row.slots)


def _has_linear_scores(row: RowModel) -> bool:
    y, density = row.variable, row.log_density
    if any(test.has(y) for piece in density.atoms(Piecewise) for _, test in piece.args):
        return False
    bends = (derivative(derivative(score, y), y) for score in row.derivatives(density, 1)[1:])
    return all(vanishes(Add.make_args(part), y) for bend in bends for part, _ in branches(row, bend))


def _mean(row: RowModel, density: Expr) -> Expr:
    """The y at which a linear score vanishes. Where no score holds y, the mean does not move."""
    for score in row.derivatives(density, 1)[1:]:
        if (rate := derivative(score, row.variable)) != 0:
            return (-score / rate).xreplace({row.variable: S.Zero})
    return S.Zero


@lru_cache(maxsize=128)
def scale_slot(row: RowModel) -> tuple[int, bool] | None:
    """If y = location + σ · error: the slot that sets σ, and whether it is a logarithm or a power."""
    slopes, y = [direction.slope for direction in closed_directions(row) if direction], row.variable
    if row.discrete or len(slopes) != 2 or len(row.slots) != 2:
        return None
    densities = [density for density, _ in branches(row, row.log_density)]
    is_censored = not all(_search(row, density, slot) for density in densities for slot in row.slots)
    if is_censored or any(len(branches(row, slope)) > 1 for slope in slopes):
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
    if len(directions) < len(row.slots) or len(branches(row, row.log_density)) > 1:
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
    """The direction in each branch. A branch with censored rows takes that of the rows observed in full."""
    pieces = branches(row, row.log_density)
    found = []
    for density, test in pieces:
        direction = _search(row, density, slot)
        if direction is None:
            cases = (case for other, _ in pieces for case in corners(row, other) if case != density)
            candidates = filter(None, (_search(row, case, slot) for case in cases if case.has(slot)))
            direction = next((one for one in candidates if _suits(row, density, slot, one.slope)), None)
        if direction is None:
            return None
        found.append((direction, test))
    return Direction(Piecewise(*((direction.slope, test) for direction, test in found)), found[0][0].pivot)


@lru_cache(maxsize=512)
def _search(row: RowModel, density: Expr, slot: Symbol) -> Direction | None:
    y = row.variable
    if not density.has(slot):
        return Direction(S.Zero, y)
    parts = [part for part in sympy.postorder_traversal(row.log_density) if isinstance(part, Expr)]
    parts += corners(row, row.log_density)
    tried: dict[Expr, Direction] = {}
    for pivot in dict.fromkeys([*([] if row.pivot is None else [row.pivot]), *parts]):
        if not (pivot.has(y) and pivot.has(slot)) or len(branches(row, pivot)) > 1:
            continue
        try:
            slope = _slope(pivot, slot, y)
        except ModelError:
            continue
        if slope not in tried:
            tried[slope] = Direction(slope, pivot)
            if vanishes(_transport(density, slot, y, slope), y):
                return tried[slope]
    # A term in y alone may have been left out of the log-density. It adds v times a function of y.
    for slope, direction in tried.items():
        if is_free_of(Add(*_transport(density, slot, y, slope)) / slope, row.slots, y):
            return direction
    return None


def _suits(row: RowModel, density: Expr, slot: Symbol, slope: Expr) -> bool:
    """Whether each setting of the indicators gives a density or a tail probability that moves by `slope`."""
    y = row.variable
    return all(
        any(is_free_of(Add(*part) / slope, row.slots, y) for part in (terms, terms[:2]))
        for terms in (_transport(corner, slot, y, slope) for corner in corners(row, density))
    )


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


def _transport(density: Expr, slot: Symbol, y: Symbol, slope: Expr) -> list[Expr]:
    return [derivative(density, slot), slope * derivative(density, y), derivative(slope, y)]
