"""Finding where a function of one ball crosses zero, with no starting value."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import frexp, inf, isfinite
from typing import Any, TypeAlias

from flint import arb, ctx

Ball: TypeAlias = Any
"""A `flint.arb`."""
Function: TypeAlias = Callable[[Ball], Ball]

# Dense at ordinary sizes and sparse far out. The odd factor keeps the grid off special points.
_DISTANCES = [
    1.0137 * 10.0**power
    for power in (
        -100,
        -30,
        -15,
        -9,
        -6,
        -4,
        -3,
        -2,
        *(k / 4 for k in range(-6, 7)),
        2,
        2.5,
        3,
        4,
        6,
        9,
        15,
        30,
        100,
    )
]
_EDGE_STEPS = 40


@dataclass(frozen=True, eq=False)
class Crossing:
    """An interval over which a function changes sign."""

    left: Ball
    right: Ball
    falling: bool


def grid(low: float, high: float, centres: Iterable[float] = ()) -> list[float]:
    """Points inside an interval, at every scale about its ends, about zero and about the centres."""
    anchors = {0.0, *(anchor for anchor in (low, high, *centres) if isfinite(anchor))}
    points = {anchor + side * distance for anchor in anchors for side in (-1, 1) for distance in _DISTANCES}
    points |= {
        anchor * factor for anchor in anchors for factor in (0.1, 0.31, 0.61, 0.91, 1.09, 1.6, 3.1, 10)
    }
    if high - low < inf:
        points |= {low + (high - low) * (k + 0.5137) / 16 for k in range(16)}
    return sorted(point for point in points - anchors if low < point < high)


def _sign(value: Ball) -> int | None:
    """None where the function is not real, and 0 where its sign cannot be told."""
    return None if not value.is_finite() else 1 if value > 0 else -1 if value < 0 else 0


def crossings(function: Function, points: Iterable[float]) -> Iterator[Crossing]:
    """The changes of sign among the points, and between them and the edge of where the function is real."""

    def sign_at(point: Ball) -> int | None:
        if (sign := _sign(function(point))) is not None:
            return sign
        # Beside a removable singularity, NaN may only be lost digits: the more, the nearer it is to one at 0.
        with ctx.workprec(max(4 * ctx.prec, -6 * frexp(float(point))[1])):
            return _sign(function(point))

    signs = [(point, sign) for point in map(arb, points) if (sign := sign_at(point)) != 0]
    for (left, left_sign), (right, right_sign) in pairwise(signs):
        if left_sign and right_sign:
            if left_sign != right_sign:
                yield Crossing(left, right, left_sign > 0)
        elif left_sign and (pair := _towards_edge(function, left, right, left_sign)):
            yield Crossing(*pair, left_sign > 0)
        elif right_sign and (pair := _towards_edge(function, right, left, right_sign)):
            yield Crossing(pair[1], pair[0], right_sign < 0)


def _towards_edge(function: Function, inside: Ball, outside: Ball, sign: int) -> tuple[Ball, Ball] | None:
    near, far = sorted([abs(inside), abs(outside)])
    if near < 1e-99 or (far > 1e3 and far > 3 * near):
        return None  # out here, NaN marks the end of what can be computed
    for _ in range(_EDGE_STEPS):
        middle = _middle(inside, outside)
        found = _sign(function(middle))
        if found == -sign:
            return inside, middle
        inside, outside = (middle, outside) if found == sign else (inside, middle)
    return None


def _middle(a: Ball, b: Ball) -> Ball:
    """The mean, or the geometric mean where the ends differ by orders of magnitude."""
    if a * b > 0 and not 0.01 < a / b < 100:
        return ((a * b).sqrt() * a.sgn()).mid()
    return ((a + b) / 2).mid()


def refine(function: Function, crossing: Crossing) -> Ball:
    """The point of the crossing, to the working precision: secant steps, kept inside the bracket."""
    low, high = crossing.left, crossing.right
    tolerance, floor = arb(2) ** (8 - ctx.prec), arb(2) ** (-2 * ctx.prec - 400)
    older, newer = (low, function(low).mid()), (high, function(high).mid())
    last_steps = [high - low] * 2
    for _ in range(4 * ctx.prec):
        guess = (newer[0] - newer[1] * (newer[0] - older[0]) / (newer[1] - older[1])).mid()
        if abs(guess - newer[0]) <= tolerance * abs(guess) and abs(newer[0] - older[0]) < 1e-6 * abs(guess):
            return arb(guess, tolerance * abs(guess))
        if low < 0 < high:
            guess = arb(0)
        elif not (low < guess < high and abs(guess - newer[0]) < last_steps[0] / 2):
            guess = _middle(low, high)
        value = function(guess)
        if not value.is_finite():  # a removable singularity, or a pole: look on both sides of it
            gap = (high - low) * arb(2) ** (-ctx.prec // 8)
            before, after = _sign(function((guess - gap).mid())), _sign(function((guess + gap).mid()))
            if before != after or not before:
                return guess
            guess = (guess + (high - guess) / 1024).mid()
            value = function(guess)
        if not _sign(value):
            slope = (newer[1] - value.mid()) / (newer[0] - guess)
            return arb(guess, abs(value.rad() / slope)) if slope != 0 and value.is_finite() else guess
        low, high = (guess, high) if (value > 0) == crossing.falling else (low, guess)
        last_steps = [last_steps[1], abs(guess - newer[0])]
        older, newer = newer, (guess, value.mid())
        if high - low <= tolerance * abs(guess) + floor:
            break
    return low.union(high)


def is_pole(function: Function, crossing: Crossing, point: Ball) -> bool:
    """Whether the function grows towards the point of a crossing, where at a zero it would shrink."""
    gap = min(crossing.right - crossing.left, abs(point.mid()) + 1e-9) * 1e-6
    near, far = (abs(function((point + gap * scale).mid())) for scale in (1e-3, 1))
    return bool(near > 10 * far)
