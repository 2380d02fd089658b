"""Confidence and posterior intervals, and the confidence set by r where the likelihood has several modes."""

from collections.abc import Callable
from dataclasses import dataclass
from math import floor, log10
from statistics import NormalDist

import numpy as np

from symasym.errors import UsageError
from symasym.inference.limits import Limit, Pair, between, both_limits, outwards, run
from symasym.inference.significance import Departure, Roots, Significance

FEW_CELLS = 2000


@dataclass(frozen=True)
class Interval:
    limits: Pair | None
    """None if there is no such interval."""
    notes: tuple[str, ...] = ()
    """Why there is none, or why a limit is the end of the range."""


def normal_quantile(level: float) -> float:
    if not 0 < level < 1:
        raise UsageError(f"the level must lie between 0 and 1, as 0.95 does, not {level}")
    return -NormalDist().inv_cdf((1 - level) / 2)


def solve_interval(
    significance: Significance,
    level: float,
    label: str,
    departure: Departure | None,
    statistic: Callable[[Roots], np.ndarray] = lambda roots: roots.rstar,
) -> Interval:
    """The values of ψ at which the statistic is ±z. With no departure the statistic is r."""
    z, name = normal_quantile(level), significance.interest.name
    pieces = confidence_set(significance, level) if len(significance.profile.branches) > 1 else []
    if len(pieces) > 1:
        shown = " and ".join(f"[{low:.6g}, {high:.6g}]" for low, high in pieces)
        note = f"with more than one mode, the {100 * level:g}% set for {name} by r is {shown}"
        if departure is None:
            return Interval((pieces[0][0], pieces[-1][1]), (note,))
        return Interval(None, (note, f"no {label} interval for {name}: it would describe one mode only"))
    if pieces and departure is None:
        return Interval(pieces[0])

    def evaluate(psi: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        roots = significance.roots(psi, departure)
        return statistic(roots), roots.outside

    centre, se, ends = significance.estimate, significance.se, significance.interest.range
    likelihood = significance.fitted.likelihood
    found = both_limits(z, centre, se, ends, evaluate, scout=likelihood.count * likelihood.size < FEW_CELLS)
    low, high = (_true_edge(significance, limit) for limit in found)
    for limit in low, high:
        if limit.kind == "lost":
            reason = f"the profile log-likelihood cannot be followed beyond {limit.value:.6g}"
            if departure is not None:
                reason = why_undefined(significance, limit.value)
            return Interval(None, (f"no {label} interval for {name}: {reason}",))
    notes = [
        f"{label} sets no {side} limit on {name}: the interval runs to the end, {limit.value:.6g}"
        for side, limit in (("lower", low), ("upper", high))
        if limit.kind == "edge"
    ]
    return Interval((float(low.value), float(high.value)), tuple(notes))


def _true_edge(significance: Significance, limit: Limit) -> Limit:
    """A search that stopped where the likelihood is level met an overflow, not the end of the range."""
    centre, ends = significance.estimate, significance.interest.range
    if limit.kind == "solved" or limit.value in ends:
        return limit
    there, halfway = significance.roots(np.array([limit.value, (limit.value + centre) / 2]), None).r
    if abs(there - halfway) < 0.01 and abs(limit.value - centre) > 10 * significance.se:
        return Limit(ends[bool(limit.value > centre)], "edge")
    return Limit(round(limit.value, 6 - floor(log10(significance.se))) + 0.0, limit.kind)


def why_undefined(significance: Significance, psi: float) -> str:
    """Why r* does not exist at, or just beyond, this value."""
    fits = significance.profile.fit(np.array([psi + 1e-2 * (psi - significance.estimate)]))
    where = f"near {significance.interest.name} = {psi:.6g}"
    if not fits.value[0] <= 0 and significance.fitted.maximum.higher_edge is not None:
        return f"{where} the fit heads for the boundary at which the likelihood is higher"
    if fits.value[0] > 0:
        return f"{where} the likelihood rises above its value at the estimate"
    if np.isnan(fits.value[0]) or not fits.interior[0]:
        return f"{where} no interior maximum over the other parameters was found"
    return f"{where} the tail formula breaks down, as it does where q and r differ in sign"


def confidence_set(significance: Significance, level: float) -> list[Pair]:
    """The intervals on which |r| < z, in order."""
    if level not in significance.confidence_sets:
        significance.confidence_sets[level] = _confidence_set(significance, level)
    return list(significance.confidence_sets[level])


def _confidence_set(significance: Significance, level: float) -> list[Pair]:
    z, profile, ends = normal_quantile(level), significance.profile, significance.interest.range
    modes = zip(profile.branches, significance.fitted.modes, strict=True)
    inside = sorted((branch for branch, mode in modes if -2 * mode.value < z**2), key=lambda b: b.estimate)

    def size(psi: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fits = profile.fit(psi)
        return np.abs(significance.root(fits)), fits.outside

    def signed_size(psi: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, outside = size(psi)
        return np.where(psi < inside[0].estimate, 1, -1) * values, outside

    first, last = inside[0], inside[-1]
    outer = [outwards(z, first.estimate, first.se, ends), outwards(-z, last.estimate, last.se, ends)]
    low, high = run(outer, signed_size)
    inner: list[Limit] = []
    if len(inside) > 1:
        grid = np.union1d(np.linspace(first.estimate, last.estimate, 65), [b.estimate for b in inside])
        gaps = np.nan_to_num(size(grid)[0] - z, nan=z)
        changes = np.flatnonzero(np.diff(gaps > 0))
        inner = run([between(z, [(grid[i], gaps[i]), (grid[i + 1], gaps[i + 1])]) for i in changes], size)
    values = [float(_true_edge(significance, limit).value) for limit in (low, *inner, high)]
    return list(zip(values[::2], values[1::2], strict=True))
