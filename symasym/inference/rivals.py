"""Starts from which a climb may reach another mode."""

from functools import lru_cache
from itertools import combinations
from math import comb

import numpy as np

from symasym.inference.likelihood import Likelihood
from symasym.inference.newton import Mode
from symasym.inference.slots import derivative
from symasym.inference.start import GRID, targets

RADII = 1.5 * 1.25 ** np.arange(36)
"""Where each ray from the maximum is examined, in standard errors."""
SEARCH_CELLS = 200_000
"""The search for other modes has fewer starts once rows × parameters × starts would pass this."""
MOST_SUBSETS, SUBSETS_CLIMBED = 160, 32
SHIFTS = np.array([0.5, -0.5, -1.5])
"""Tried on the logarithms of the other parameters: a fit through some rows may want a smaller scale."""


def is_concave(likelihood: Likelihood, mode: Mode, index: int) -> bool:
    """Whether each row is concave in this slot, as in most GLMs."""
    problem, row = likelihood.problem, likelihood.row
    rows = slice(None, None, 1 + likelihood.count // 200)
    slots = likelihood.slots(likelihood.coordinates.bounded(mode.point[None])[0], rows)
    bend = row.outputs(derivative(derivative(row.log_density, row.slots[index]), row.slots[index]))
    covariates = (column[rows] for column in problem.covariates)
    trials = slots[index] + GRID[:, None]
    if likelihood.size == 1:
        trials = np.where((problem.low < trials) & (trials < problem.high), trials, slots[index])
    slots[index] = trials
    return not (bend(problem.response[rows], *slots, *covariates)[0] > 0).any()


def along_rays(likelihood: Likelihood, mode: Mode) -> np.ndarray:
    """Points around a mode, and points on rays from it at which the likelihood rises again."""
    count = int(np.clip(SEARCH_CELLS // (likelihood.count * likelihood.size), 2, 12))
    rays = _directions(likelihood.size, count) @ np.linalg.inv(np.linalg.cholesky(mode.information))
    around = mode.point + rays * np.linspace(3, 6, len(rays))[:, None]
    if count == 2:
        return around
    points = mode.point + rays[:, None, :] * RADII[:, None]
    values = likelihood.values(points.reshape(-1, likelihood.size)).reshape(len(rays), -1)
    peaks = (values[:, 1:-1] > values[:, :-2] + 1e-6) & (values[:, 1:-1] >= values[:, 2:])
    peaks &= values[:, 1:-1] > mode.value - 20 - 2 * likelihood.size
    highest = np.argsort(-values[:, 1:-1][peaks], kind="stable")[:count]
    return np.vstack([around, points[:, 1:-1][peaks][highest]])


def through_rows(likelihood: Likelihood, mode: Mode) -> np.ndarray:
    """The best of the fits that pass exactly through a few rows.

    With long tails each mode treats different rows as outliers, and lies near such a fit to the rest.
    """
    index = int(np.argmax([len(design.parameters) for design in likelihood.designs]))
    own, columns = likelihood.designs[index].parameters, likelihood.designs[index].columns
    limited, cells = likelihood.coordinates.limited, likelihood.count * likelihood.size
    count = min(MOST_SUBSETS, 4 * SEARCH_CELLS // cells)
    if len(own) == 1 or count < 8 or set(own) & set(limited) or is_concave(likelihood, mode, index):
        return np.empty((0, likelihood.size))
    fitted = mode.point[own] @ columns
    residuals = min((target - fitted for target in targets(likelihood.problem.response)), key=_typical_size)
    subsets = _subsets(likelihood.count, len(own), count)
    rows = columns.T[subsets]
    # The ridge leaves what a subset cannot determine, such as an absent level, as it is at the mode.
    gram = rows.transpose(0, 2, 1) @ rows + 1e-7 * np.eye(len(own))
    moves = np.linalg.solve(gram, rows.transpose(0, 2, 1) @ residuals[subsets][:, :, None])[:, :, 0]
    shifts = SHIFTS if len(limited) else SHIFTS[:1]
    points = np.tile(mode.point, (len(shifts), len(subsets), 1))
    points[:, :, own] += moves
    points[:, :, limited] += shifts[:, None, None]
    values = likelihood.values(points.reshape(-1, likelihood.size)).reshape(len(shifts), -1)
    values[np.isnan(values)] = -np.inf
    points, drops = points[values.argmax(axis=0), np.arange(len(subsets))], mode.value - values.max(axis=0)
    # Only a point that is far higher than the mode's own slope would make it suggests another mode.
    # A deep one must be more so: it may be a rough fit to many rows.
    shares = np.where(drops < 10, 1 / 6, 1 / 25)
    hopeful = np.flatnonzero((drops < 10 + likelihood.count) & (drops < shares * mode.distances(points)))
    return points[hopeful[np.argsort(drops[hopeful], kind="stable")[: min(SUBSETS_CLIMBED, count // 4)]]]


def _typical_size(residuals: np.ndarray) -> float:
    return np.sort(np.abs(residuals))[len(residuals) // 2]


@lru_cache(maxsize=32)
def _subsets(rows: int, size: int, count: int) -> np.ndarray:
    """All the subsets if they are few, and otherwise a seeded sample."""
    if comb(rows, size) <= count:
        return np.array(list(combinations(range(rows), size)))
    random = np.random.default_rng(0)
    return np.unique(np.sort([random.choice(rows, size, replace=False) for _ in range(count)]), axis=0)


@lru_cache(maxsize=32)
def _directions(size: int, count: int) -> np.ndarray:
    half = np.random.default_rng(0).standard_normal((1 if size == 1 else count // 2, size))
    half /= np.linalg.norm(half, axis=1, keepdims=True)
    return np.stack([half, -half], axis=1).reshape(-1, size)
