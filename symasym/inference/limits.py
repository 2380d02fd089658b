"""Confidence limits: where a statistic that falls with ψ reaches a target.

Each search is a generator that yields a value of ψ and is sent the statistic there, so that several searches
share each batch of constrained fits.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import copysign, isfinite, isnan, nan, prod
from typing import Any, Literal

import numpy as np

CLOSE_ENOUGH = 3e-6
"""On the statistic. The step after this one leaves an error near its square."""
LEVEL = 1e-3
"""The statistic has levelled off once the longest steps close less than this share of the gap."""
MOST_STEPS = 400
POINTS = 5
SCOUTS = np.array([0.6, 0.85, 1.1, 1.32])
"""Multiples of the way to a Wald limit. Where the rows are few, several fits cost little more than one."""
PRECISION = {"edge": 1e-9, "lost": 1e-3}
"""How closely the point at which the statistic ends is located."""


@dataclass(frozen=True)
class Limit:
    value: float
    kind: Literal["solved", "edge", "lost"] = "solved"
    """Edge: the target is not reached in the range of ψ. Lost: there is no statistic beyond the value."""


Pair = tuple[float, float]
Statistic = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
Search = Generator[float, tuple[float, bool], Limit]
"""It is sent the statistic, and whether a NaN means that ψ is out of range."""


def run(searches: list[Search], statistic: Statistic) -> list[Limit]:
    limits: dict[int, Limit] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(searches)))
    while True:
        asked = {}
        for index, answer in answers.items():
            try:
                asked[index] = searches[index].send(answer)
            except StopIteration as stop:
                limits[index] = stop.value
        if not asked:
            return [limits[index] for index in range(len(searches))]
        values, outside = statistic(np.array(list(asked.values())))
        answers = dict(zip(asked, zip(values.tolist(), outside.tolist(), strict=True), strict=True))


def both_limits(
    z: float, centre: float, se: float, ends: Pair, statistic: Statistic, scout: bool
) -> list[Limit]:
    """Where the statistic is z and −z."""
    seen: list[list[Pair]] = [[], []]
    psi = centre + z * se * np.array([-SCOUTS, SCOUTS])
    sides = [side for side in (0, 1) if scout and ends[0] < psi[side, -1] < ends[1]]
    found = statistic(psi[sides].ravel())[0] if sides else np.empty(0)
    for side, values in zip(sides, found.reshape(-1, len(SCOUTS)), strict=True):
        target = -z if side else z
        if (np.diff(values) * target > 0).all():
            seen[side] = list(zip(psi[side].tolist(), (values - target).tolist(), strict=True))
    return run([outwards(z, centre, se, ends, seen[0]), outwards(-z, centre, se, ends, seen[1])], statistic)


def outwards(target: float, centre: float, se: float, ends: Pair, scouted: Sequence[Pair] = ()) -> Search:
    """Start from the Wald limit, and go on until the target is bracketed or the statistic levels off.

    `scouted` holds pairs of ψ and the statistic less its target, from the centre outwards.
    """
    for near, far in pairwise(scouted):
        if near[1] * far[1] <= 0:
            others = [one for one in scouted if one not in (near, far)]
            return (yield from between(target, [*others, near, far]))
    walls = {-1.0: Limit(ends[0], "edge"), 1.0: Limit(ends[1], "edge")}
    met: set[float] = set()
    seen = list(scouted) if scouted and scouted[-1][1] * target < 0 else []
    last, psi, calm = centre, centre - target * se, 0
    if seen:
        last = seen[-1][0]
        psi = _next(seen, _zero(seen), centre, se)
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
            return (yield from between(target, [*seen[-4:], (psi, gap)]))
        calm = calm + 1 if seen and is_stride and abs(gap - seen[-1][1]) < LEVEL * abs(gap) else 0
        if calm == 2:
            return walls[side]
        seen.append((psi, gap))
        last = psi
        guess = _zero(seen) if len(seen) > 1 else psi + gap * se * _slope_ratio(psi, value, centre, se)
        if abs(gap) < CLOSE_ENOUGH:
            return Limit(guess if abs(guess - psi) < 1e-4 * abs(psi - centre) else psi)
        if _is_settled(seen):
            return Limit(guess)
        psi = _next(seen, guess, centre, se)
    return Limit(last, "lost")


def _next(seen: list[Pair], guess: float, centre: float, se: float) -> float:
    """The guess, unless it goes the wrong way or too far."""
    psi, gap = seen[-1]
    stride = se + 3 * abs(psi - centre)
    return guess if 0 < (guess - psi) * copysign(1, gap) < stride else psi + copysign(stride, gap)


def between(target: float, seen: list[Pair]) -> Search:
    """`seen` holds pairs of ψ and the statistic less its target. The last two differ in sign."""
    bracket = {gap > 0: psi for psi, gap in seen[-2:]}
    for step in range(MOST_STEPS):
        low, high = sorted(bracket.values())
        psi, sizes = _zero(seen), [abs(gap) for _, gap in seen[-3:]]
        if sizes[-1] < CLOSE_ENOUGH or _is_settled(seen) or high - low <= 1e-14 * max(abs(low), abs(high)):
            return Limit(psi if low <= psi <= high else seen[-1][0])
        is_slow = step > 1 and all(after > before / 2 for before, after in pairwise(sizes))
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


def _is_settled(seen: list[Pair]) -> bool:
    """Whether the latest value is so near the target that one point fewer would give the same limit."""
    if len(seen) < 4 or abs(seen[-1][1]) > 1e-3:
        return False
    fine, coarse = _zero(seen), _zero(seen, min(len(seen), POINTS) - 1)
    return abs((fine - coarse) * seen[-1][1]) < 3e-8 * abs(fine - seen[-1][0])


def _zero(seen: list[Pair], points: int = POINTS) -> float:
    """By inverse interpolation through the latest points."""
    seen = seen[-points:]
    if len({gap for _, gap in seen}) < len(seen):
        return nan
    origin = seen[-1][0]
    return origin + sum(
        (psi - origin) * prod(other / (other - gap) for _, other in seen if other != gap) for psi, gap in seen
    )
