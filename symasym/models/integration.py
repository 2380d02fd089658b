"""Adaptive Gauss–Legendre integration of several functions at once, with a bound on the effort."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from flint import arb, arb_mat

from symasym.algebra.balls import precision
from symasym.algebra.zeros import Ball

BITS = 128
TOLERANCE = 1e-14
"""The error sought, relative to the integral of each function's absolute value."""
_NODES = 16
_DEGREES = 10, 11, 14, 15
"""In pairs, since an even or an odd integrand lacks every second coefficient."""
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
        for panel in [panel for panel in panels if panel.low < point < panel.high]:
            _cut(function, panels, panel, point)
    for _ in range(_MOST_HALVINGS):
        sizes = [abs(base) + sum(panel.sizes[k] for panel in panels) for k, base in enumerate(extra)]
        errors = {
            (panel, k): float(panel.errors[k] / size) if size > 0 else 0.0
            for panel in panels
            for k, size in enumerate(sizes)
        }
        worst, index = max(errors, key=errors.__getitem__)
        if errors[worst, index] < TOLERANCE:
            return [base + sum(panel.values[k] for panel in panels) for k, base in enumerate(extra)]
        _cut(function, panels, worst, ((worst.low + worst.high) / 2).mid())
    raise Divergence(index)


def _cut(function: Integrand, panels: list[_Panel], panel: _Panel, point: Ball) -> None:
    panels.remove(panel)
    panels += _panel(function, panel.low, point), _panel(function, point, panel.high)


def _panel(function: Integrand, low: Ball, high: Ball) -> _Panel:
    middle, half = (low + high) / 2, (high - low) / 2
    nodes, weights = _rule()
    samples = arb_mat([[value.mid() for value in function((middle + half * x).mid())] for x in nodes])
    values, *coefficients = (weights * samples * half).tolist()
    sizes = [
        (half * sum(weights[0, k] * abs(value) for k, value in enumerate(column))).mid()
        for column in samples.transpose().tolist()
    ]
    errors = [_error(*map(abs, column)) for column in zip(*coefficients, strict=True)]
    return _Panel(low, high, [value.mid() for value in values], sizes, errors)


def _error(*coefficients: Ball) -> Ball:
    """The rule's error is the Legendre coefficient of degree 32, four steps on from those of `_DEGREES`.

    They are taken to go on falling for only two of those steps.
    """
    before, last = (coefficients[0] + coefficients[1]).mid(), (coefficients[2] + coefficients[3]).mid()
    return (last * (last / before) ** 2).mid() if last < before else last


@cache
def _rule() -> tuple[list[Ball], Any]:
    """The nodes, and rows of weights: for the integral, and for the Legendre coefficients of `_DEGREES`."""
    with precision(BITS):
        roots = [arb.legendre_p_root(_NODES, k, weight=True) for k in range(_NODES)]
        rows = [[weight * x.legendre_p(k) * (2 * k + 1) for x, weight in roots] for k in (0, *_DEGREES)]
        return [x for x, _ in roots], arb_mat(rows)
