"""Finding where a density has its mass, with no starting value."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from flint import arb, ctx
from sympy import Expr, S

from symasym.algebra.balls import to_ball, to_float
from symasym.algebra.zeros import Ball, grid

_MOST_MODES = 4
_NEAREST_END = 80
"""In bits. No mode is looked for nearer than this to an end that is not 0."""


class Mode(NamedTuple):
    centre: Ball
    width: Ball
    """The length of an interval about the centre over which the density stays near its peak."""


class _Spot(NamedTuple):
    height: Ball
    place: Ball


class Line:
    """A smooth map from the whole line onto an interval."""

    def __init__(self, low: Expr, high: Expr) -> None:
        self._ends = [end for end in (low, high) if end.is_finite]
        self._inwards = 1 if low.is_finite else -1
        self._balls: dict[int, list[Ball]] = {}
        self.is_whole = not self._ends

    @property
    def ends(self) -> list[Ball]:
        """Those that are finite, at the working precision."""
        if ctx.prec not in self._balls:
            self._balls[ctx.prec] = [to_ball(end) for end in self._ends]
        return self._balls[ctx.prec]

    def point(self, u: Ball) -> Ball:
        if len(self._ends) == 2:
            near, far = self.ends if u < 0 else self.ends[::-1]
            return near + (far - near) / (1 + abs(u).exp())
        return u if self.is_whole else self.ends[0] + self._inwards * u.exp()

    def slope(self, u: Ball) -> Ball:
        if len(self._ends) == 2:
            return (self.ends[1] - self.ends[0]) / (2 + 2 * u.cosh())
        return arb(1) if self.is_whole else u.exp()

    def place(self, y: Ball) -> Ball:
        """The inverse of `point`."""
        distances = [abs(y - end).log() for end in self.ends]
        return y if self.is_whole else distances[0] - sum(distances[1:])

    def lost_bits(self, u: Ball) -> int:
        """How many leading bits the point shares with the end that it is near."""
        near = self._ends[:1] if u < 0 else self._ends[1:]
        return int(1.5 * abs(float(u))) if near and near[0] is not S.Zero else 0


def modes(log_density: Callable[[Ball], Ball], line: Line, hints: Iterable[Ball]) -> list[Mode]:
    """The modes of a density on the line, the highest first. The search is finer about the `hints`."""

    def spot(u: Ball) -> _Spot:
        value = log_density(u)
        return _Spot(value.mid() if value.is_finite() else arb.neg_inf(), u.mid())

    centres = [to_float(line.place(hint)) for hint in hints]
    if line.is_whole:
        places = grid(-math.inf, math.inf, centres)
    else:
        places = [0.0137 + side * 1.4**k for k in range(-2, 20) for side in (-1, 1)]
        places += [centre + step for centre in centres if abs(centre) < 500 for step in (-0.1, 1e-3, 0.1)]
    spots = [spot(arb(place)) for place in sorted(set(places)) if line.lost_bits(arb(place)) < _NEAREST_END]
    peaks = [
        b for a, b, c in zip(spots, spots[1:], spots[2:], strict=False) if a.height <= b.height > c.height
    ]
    found: list[tuple[Ball, Mode]] = []
    searched: list[tuple[Ball, Ball]] = []
    for peak in sorted(peaks, key=lambda one: -one.height):
        if len(found) < _MOST_MODES and not any(low < peak.place < high for low, high in searched):
            lower = [spots[0], *(one for one in spots if one.height < peak.height - 1), spots[-1]]
            left = [one for one in lower if one.place < peak.place][-1]
            right = next(one for one in lower if one.place > peak.place)
            searched.append((left.place, right.place))
            found.append(_narrowed(spot, left, peak, right))
    return [mode for _, mode in sorted(found, key=lambda one: -one[0])] or [Mode(arb(0), arb(1))]


def _narrowed(spot: Callable[[Ball], _Spot], left: _Spot, peak: _Spot, right: _Spot) -> tuple[Ball, Mode]:
    for _ in range(100):
        five = [left, spot((left.place + peak.place) / 2), peak, spot((peak.place + right.place) / 2), right]
        best = max((2, 1, 3), key=lambda k: five[k].height)
        peak = five[best]
        if all(one.height > peak.height - 3 for one in five):
            break
        left, right = five[best - 1], five[best + 1]
    return peak.height, Mode(peak.place, (right.place - left.place).mid())
