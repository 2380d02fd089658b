"""Adaptive Gauss–Legendre integration of several functions at once, with a bound on the effort."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from flint import arb

from symasym.algebra.balls import precision
from symasym.algebra.zeros import Ball

BITS = 128
TOLERANCE = 1e-14
"""The error sought, relative to the integral of each function's absolute value."""
_NODES = 16
_MOST_HALVINGS = 400
_SEARCHED = 5
"""Panels on each side that are always looked at, since a second mode may lie beyond a gap."""
Integrand = Callable[[Ball], Sequence[Ball]]


class Divergence(ArithmeticError):
    """An integral is infinite, or could not be found with the effort allowed."""

    def __init__(self, index: int) -> None:
        super().__init__(index)
        self.index = index


@dataclass(eq=False)
class _Panel:
    low: Ball
    high: Ball
    values: list[Ball]
    sizes: list[Ball]
    errors: list[Ball]


def integrate(
    function: Integrand, sides: Iterable[Sequence[Ball]], breaks: Sequence[Ball], extra: Sequence[Ball]
) -> list[Ball]:
    """The integrals of the function's components, each added to its entry in `extra`.

    Each side lists the edges of panels, from the bulk outwards. The integrand must die out before the last.
    Panels are also cut at the `breaks`, where it may change quickly.
    """
    panels: list[_Panel] = []
    sizes = [abs(value) for value in extra]
    for edges in sides:
        for place in range(1, len(edges)):
            panels.append(_panel(function, *sorted(edges[place - 1 : place + 1])))
            sizes = [size + part for size, part in zip(sizes, panels[-1].sizes, strict=True)]
            alive = [k for k, size in enumerate(sizes) if panels[-1].sizes[k] > 1e-3 * TOLERANCE * size]
            passed = place >= _SEARCHED and all(point / edges[place] <= 1 for point in breaks)
            if passed and not alive and panels[-1].sizes[0] <= panels[-2].sizes[0]:
                break
        else:
            if alive:
                raise Divergence(alive[0])
    for point in breaks:
        for cut in [panel for panel in panels if panel.low < point < panel.high]:
            panels.remove(cut)
            panels += _panel(function, cut.low, point), _panel(function, point, cut.high)
    for _ in range(_MOST_HALVINGS):
        sizes = [abs(base) + sum(panel.sizes[k] for panel in panels) for k, base in enumerate(extra)]
        error, place, index = (
            max(
                (float(panel.errors[k] / size), place, k)
                for k, size in enumerate(sizes)
                for place, panel in enumerate(panels)
                if size > 0
            )
            if any(size > 0 for size in sizes)
            else (0.0, 0, 0)
        )
        if error < TOLERANCE:
            return [base + sum(panel.values[k] for panel in panels) for k, base in enumerate(extra)]
        panels += _halves(function, panels.pop(place))
    raise Divergence(index)


def _halves(function: Integrand, whole: _Panel) -> list[_Panel]:
    middle = ((whole.low + whole.high) / 2).mid()
    left, right = _panel(function, whole.low, middle), _panel(function, middle, whole.high)
    left.errors = right.errors = [
        abs(both - a - b).mid() for both, a, b in zip(whole.values, left.values, right.values, strict=True)
    ]
    return [left, right]


def _panel(function: Integrand, low: Ball, high: Ball) -> _Panel:
    """One rule over the panel. Until it is compared with its halves, all of it counts as error."""
    middle, half = (low + high) / 2, (high - low) / 2
    rows = [[value * weight * half for value in function((middle + half * x).mid())] for x, weight in _rule()]
    columns = list(zip(*rows, strict=True))
    sizes = [sum((abs(value.mid()) for value in column), arb(0)).mid() for column in columns]
    return _Panel(low, high, [sum(column, arb(0)).mid() for column in columns], sizes, sizes)


@cache
def _rule() -> list[tuple[Ball, Ball]]:
    with precision(BITS):
        return [arb.legendre_p_root(_NODES, k, weight=True) for k in range(_NODES)]
