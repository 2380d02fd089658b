"""Newton's method for a maximum, from many starts at once.

Working on a batch costs little more than one start when the rows are few. Each step is invariant to the
units of the parameters.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

CONVERGED = 1e-20
"""The Newton decrement: the squared distance from the maximum, in standard errors."""
NEAR = 1e-6
"""Below this decrement the value has all but stopped rising."""
ROUNDING = 1e-4
"""A smaller gain than this may be lost in the rounding of the value, so it is not asked for."""
HUGE = 1e10
"""For a value this far below 0, the three thresholds above are relative to it."""
SMALLEST_EIGENVALUE = 1e-13
LONGEST_LOG_STEP = 4


class Batch:
    """A dataclass of arrays whose first axis is the batch."""

    def take(self, which: np.ndarray) -> Self:
        return type(self)(*(part[which] for part in vars(self).values()))

    def put(self, which: np.ndarray, other: Self) -> None:
        for own, new in zip(vars(self).values(), vars(other).values(), strict=True):
            own[which] = new


@dataclass
class Surface(Batch):
    """A function at a batch of points."""

    point: np.ndarray
    value: np.ndarray
    gradient: np.ndarray
    information: np.ndarray
    """Minus the Hessian."""

    def usable(self) -> np.ndarray:
        return np.isfinite(self.value + self.gradient.sum(1) + self.information.sum((1, 2)))

    def displacement(self, step: np.ndarray) -> np.ndarray:
        """The change of the points for a step in the coordinates of the gradient."""
        return step


@dataclass(frozen=True)
class Mode:
    point: np.ndarray
    value: float
    information: np.ndarray

    @cached_property
    def covariance(self) -> np.ndarray:
        return np.linalg.inv(self.information)

    def distances(self, points: np.ndarray) -> np.ndarray:
        """Squared, in standard errors."""
        gaps = points - self.point
        return ((gaps @ self.information) * gaps).sum(axis=1)


@dataclass
class Ascent:
    """Where each start ended."""

    surface: Surface
    converged: np.ndarray
    levelled: np.ndarray
    """Whether the value has stopped rising, as it also does on the way to a supremum."""
    step: np.ndarray
    """The step not taken. It stays long where the function creeps up to a supremum."""

    def only(self, index: int) -> "Ascent":
        one = np.array([index])
        return Ascent(self.surface.take(one), self.converged[one], self.levelled[one], self.step[one])


def maximise(
    objective: Callable[[np.ndarray, np.ndarray], Surface],
    starts: np.ndarray,
    iterations: int = 200,
    tolerance: float = CONVERGED,
    logarithms: np.ndarray | None = None,
    abandon: Callable[[Surface], np.ndarray] | None = None,
    shorten: Callable[[Surface, np.ndarray], np.ndarray] | None = None,
) -> Ascent:
    """`objective(points, members)` may move the points, as a constraint does; members index the starts.

    The coordinates listed in `logarithms` move by at most LONGEST_LOG_STEP at a time.
    `shorten(surface, step)` may cut a step further.
    """
    count = len(starts)
    best = objective(starts, np.arange(count))
    step, decrement = np.zeros_like(starts), np.full(count, np.inf)
    length = np.ones(count)
    converged = np.zeros(count, bool)
    active = best.usable()
    moved = active.nonzero()[0]
    here = best if len(moved) == count else best.take(moved)
    for _ in range(iterations):
        if len(moved):
            direction, latest, concave = _newton_step(here)
            latest /= 1 + np.maximum(-here.value / HUGE, 0)
            change = here.displacement(direction)
            if logarithms is not None and len(logarithms):
                longest = np.abs(change[:, logarithms]).max(axis=1, keepdims=True, initial=LONGEST_LOG_STEP)
                change *= LONGEST_LOG_STEP / longest
            step[moved] = shorten(here, change) if shorten else change
            # Near a maximum the decrement squares each time. Otherwise this is rounding, or a supremum.
            stalled = (latest < NEAR) & (latest > 0.1 * decrement[moved]) & (length[moved] == 1)
            done = (latest < tolerance) | stalled
            decrement[moved], converged[moved] = latest, done & concave
            active[moved] = ~(done | abandon(here)) if abandon else ~done
        members = active.nonzero()[0]
        if not len(members):
            break
        trial = objective(best.point[members] + length[members, None] * step[members], members)
        gain = (trial.value - best.value[members]) / (1 + np.maximum(-trial.value / HUGE, 0))
        better = trial.usable() & ((gain > 0) | ((decrement[members] < ROUNDING) & (gain > -ROUNDING)))
        moved = members[better]
        here = trial if len(moved) == len(members) else trial.take(better)
        if len(moved) == count:
            best = here
        else:
            best.put(moved, here)
        length[members] = np.where(better, np.minimum(1, 4 * length[members]), length[members] / 4)
        active &= length > 1e-14
    return Ascent(best, converged, decrement < NEAR, step)


def _newton_step(surface: Surface) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The step with each curvature taken as positive, its decrement, and whether they all were."""
    scale = np.sqrt(np.abs(surface.information.diagonal(axis1=1, axis2=2)))
    scale = np.where(scale > 1e-150, scale, 1.0)
    gradient = surface.gradient / scale
    information = surface.information / (scale[:, :, None] * scale[:, None, :])
    with suppress(np.linalg.LinAlgError):  # Usually they all are, and no eigenvalues are needed.
        if np.linalg.cholesky(information).diagonal(axis1=1, axis2=2).min() > 1e-3:
            moves = np.linalg.solve(information, gradient[:, :, None])[:, :, 0]
            return moves / scale, np.vecdot(gradient, moves), np.ones(len(moves), bool)
    curvatures, axes = np.linalg.eigh(information)
    slopes = (gradient[:, None, :] @ axes)[:, 0]
    moves = slopes / np.maximum(np.abs(curvatures), np.maximum(-curvatures[:, :1], SMALLEST_EIGENVALUE))
    concave = curvatures[:, 0] > -1e-8
    if not concave.all():
        # At a saddle the gradient shows no way out, so move some way along the worst direction.
        worst = ~concave & (np.abs(moves[:, 0]) < 0.1)
        moves[worst, 0] = np.copysign(0.1, slopes[worst, 0])
    decrement = (np.abs(slopes * moves)).sum(1) + ~concave * 1e-2
    return (axes @ moves[:, :, None])[:, :, 0] / scale, decrement, concave
