"""Confidence limits: where a statistic that falls with ψ reaches a target.

Each search is a generator that yields a value of ψ and is sent the statistic there, so that several searches
share each batch of constrained fits.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from itertools import pairwise
from math import copysign, isfinite, isnan, nan, prod
from typing import Literal

import numpy as np

CLOSE_ENOUGH = 3e-6
"""On the statistic. The step after this one leaves an error near its square."""
LEVEL = 1e-3
"""The statistic has levelled off once the longest steps close less than this share of the gap."""
MOST_STEPS = 400
PRECISION = {"edge": 1e-9, "lost": 1e-3}
"""How closely the point at which the statistic ends is located."""


@dataclass(frozen=True)
class Limit:
    value: float
    kind: Literal["solved", "edge", "lost"] = "solved"
    """Edge: the target is not reached in the range of ψ. Lost: there is no statistic beyond the value."""


Search = Generator[float, tuple[float, bool], Limit]
"""It is sent the statistic, and whether a NaN means that ψ is out of range."""


def run(
    searches: list[Search], statistic: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
) -> list[Limit]:
    asked = {index: next(search) for index, search in enumerate(searches)}
    limits: dict[int, Limit] = {}
    while asked:
        values, outside = statistic(np.array(list(asked.values())))
        for index, answer in zip(
            list(asked), zip(values.tolist(), outside.tolist(), strict=True), strict=True
        ):
            try:
                asked[index] = searches[index].send(answer)
            except StopIteration as stop:
                limits[index] = stop.value
                del asked[index]
    return [limits[index] for index in range(len(searches))]


def outwards(target: float, centre: float, se: float, ends: tuple[float, float]) -> Search:
    """Start from the Wald limit, and go on until the target is bracketed or the statistic levels off."""
    walls = {-1.0: Limit(ends[0], "edge"), 1.0: Limit(ends[1], "edge")}
    met: set[float] = set()
    seen: list[tuple[float, float]] = []
    last, psi, calm = centre, centre - target * se, 0
    for _ in range(MOST_STEPS):
        side = copysign(1, psi - last)
        room = abs(walls[side].value - last)
        if side in met and room <= PRECISION[walls[side].kind] * (se + abs(last - centre)):
            return Limit(last, walls[side].kind)
        most = (0.5 if side in met else 0.9) * room
        is_stride = abs(psi - last) >= min(most, 3 * abs(last - centre)) and side not in met
        psi = last + side * min(most, abs(psi - last))
        if (psi == last and seen) or not isfinite(psi):
            return walls[side]
        value, outside = yield psi
        if not isfinite(value):
            walls[side] = Limit(psi, "edge" if outside else "lost")
            met.add(side)
            continue
        gap = value - target
        if seen and gap * seen[-1][1] < 0:
            return (yield from between(target, [*seen[-2:], (psi, gap)]))
        calm = calm + 1 if seen and is_stride and abs(gap - seen[-1][1]) < LEVEL * abs(gap) else 0
        if calm == 2:
            return walls[side]
        seen.append((psi, gap))
        last = psi
        guess = _zero(seen[-3:]) if len(seen) > 1 else psi + gap * se * _slope_ratio(psi, value, centre, se)
        if abs(gap) < CLOSE_ENOUGH:
            return Limit(guess if abs(guess - psi) < 1e-4 * abs(psi - centre) else psi)
        stride = se + 3 * abs(psi - centre)
        psi = guess if 0 < (guess - psi) * copysign(1, gap) < stride else psi + copysign(stride, gap)
    return Limit(last, "lost")


def between(target: float, seen: list[tuple[float, float]]) -> Search:
    """`seen` holds pairs of ψ and the statistic less its target. The last two differ in sign."""
    bracket = {gap > 0: psi for psi, gap in seen[-2:]}
    for _ in range(MOST_STEPS):
        low, high = sorted(bracket.values())
        psi, sizes = _zero(seen[-3:]), [abs(gap) for _, gap in seen[-3:]]
        if sizes[-1] < CLOSE_ENOUGH or high - low <= 1e-14 * max(abs(low), abs(high)):
            return Limit(psi if low <= psi <= high else seen[-1][0])
        is_slow = len(sizes) == 3 and all(after > before / 2 for before, after in pairwise(sizes))
        if is_slow or not low < psi < high:
            psi = (low + high) / 2
        value, _ = yield psi
        if isnan(value):
            break
        seen.append((psi, value - target))
        bracket[value > target] = psi
    return Limit(seen[-1][0], "lost")


def _slope_ratio(psi: float, value: float, centre: float, se: float) -> float:
    """How much flatter than at the centre the statistic seems to be."""
    return min(4, max(0.5, abs((psi - centre) / (se * value)))) if value else 1


def _zero(seen: list[tuple[float, float]]) -> float:
    """By inverse interpolation."""
    if len({gap for _, gap in seen}) < len(seen):
        return nan
    origin = seen[-1][0]
    return origin + sum(
        (psi - origin) * prod(other / (other - gap) for _, other in seen if other != gap) for psi, gap in seen
    )
