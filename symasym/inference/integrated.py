"""V = −F_a/f for every row at once, where the distribution function F has no closed form.

F_a is the integral of ℓ_a f below y, and also minus that above y. The smaller tail is used, and comparing the
two shows whether the density integrates to a constant over its range.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from sympy import S, oo, pi

from symasym.errors import ModelError
from symasym.inference.identities import knots
from symasym.inference.progress import progress
from symasym.inference.slots import RowModel

ROWS_AT_ONCE = 512
ROWS_SAMPLED, ROWS_CHECKED = 64, 5
USUAL_SUPPORTS = (S.Zero, oo), (S.One, oo), (S.Zero, S.One), (-S.One, S.One), (-pi, pi), (S.Zero, 2 * pi)
PROBES = 4.0 ** np.arange(-20, 21)[:, None]
CENSORING = "For censored rows, use an indicator column and write their tail probability in terms of y"
TOLERANCE = 1e-7
"""On the change between two levels; the error of the finer is about its square."""


def integrated_directions(row: RowModel, arguments: Sequence[np.ndarray]) -> np.ndarray:
    """Slots by rows. `arguments` are those of the row's kernels, at the estimate."""
    table = np.array(np.broadcast_arrays(*arguments))
    spread = np.median(np.abs(table[0] - np.median(table[0]))) or np.abs(table[0]).max() or 1.0
    row = _with_support(row, table, spread)
    firsts = progress(range(0, table.shape[1], ROWS_AT_ONCE), "V by quadrature")
    result = np.hstack([_directions(row, table[:, first : first + ROWS_AT_ONCE], spread) for first in firsts])
    if not np.isfinite(result).all():
        raise not_normalised(row, table[0])
    return result


def _with_support(row: RowModel, table: np.ndarray, spread: float) -> RowModel:
    """The row with its own support or, failing that, a usual one over which it is a density."""
    y = table[0]
    usual = [ends for ends in USUAL_SUPPORTS if ends[0] <= y.min() and y.max() <= ends[1]]
    for support in row.support, *(usual if row.support == (-oo, oo) else ()):
        if _is_normalised(candidate := replace(row, support=support), table, spread):
            return candidate
    raise not_normalised(row, y)


def is_whole(values: np.ndarray) -> bool:
    return bool((values == np.round(values)).all())


def _directions(row: RowModel, table: np.ndarray, spread: float) -> np.ndarray:
    lower, upper = (_Tail(row, table, side, spread) for side in (-1, 1))
    result = np.empty((len(row.slots), table.shape[1]))
    for tail, rows in (lower, lower.mass <= upper.mass), (upper, ~(lower.mass <= upper.mass)):
        if rows.any():
            result[:, rows] = tail.integral(np.flatnonzero(rows))[0]
    return result


def _is_normalised(row: RowModel, table: np.ndarray, spread: float) -> bool:
    """Whether both tails give the same V. Each level of an indicator may have a density of its own."""
    indicators = [column for column in table[1 + len(row.slots) :] if len(np.unique(column)) <= 3]
    groups = [column == level for column in indicators for level in np.unique(column)]
    for members in map(np.flatnonzero, groups or [np.ones(table.shape[1])]):
        sample = table[:, members[:: 1 + len(members) // ROWS_SAMPLED]]
        lower, upper = (_Tail(row, sample, side, spread) for side in (-1, 1))
        # A row far out can fail by missing the peak.
        central = np.argsort(np.abs(np.log(lower.mass / upper.mass)))[:ROWS_CHECKED]
        (below, size), (above, other_size) = lower.integral(central), upper.integral(central)
        agree = np.isfinite(size + other_size) & (np.abs(below - above) <= 1e-4 * (size + other_size))
        if agree.all(axis=0).mean() < 0.5:
            return False
    return True


def not_normalised(row: RowModel, response: np.ndarray) -> ModelError:
    y = row.variable
    verb = "sum" if row.discrete else "integrate"
    if row.discrete:
        mend = ""
    elif is_whole(response):
        mend = f". If {y} is a count, say so with --discrete (discrete = true)"
    else:
        mend = "; or give a pivot in a model file" + (f". {CENSORING}" if row.covariates else "")
    return ModelError(
        f"V needs a whole density, and this one does not {verb} to a constant over the range of {y}. "
        f"Include every term, those in {y} alone too; give the support with --range {y}=LOW,HIGH{mend}"
    )


class _Tail:
    """The part of the support on one side of each observation, cut at knots, where the density may step."""

    def __init__(self, row: RowModel, table: np.ndarray, side: int, spread: float) -> None:
        self.table, self.side = table, side
        self._value = row.outputs(row.log_density)
        self._scores = row.outputs(*row.derivatives(row.log_density, 1))
        self.observed = self._value(*table)[0]
        y, end = table[0], self._natural_end(row.outputs(row.support[side > 0])(*table)[0], spread)
        cuts = [np.clip(knot, *np.sort([y, end], axis=0)) for knot in knots(row.log_density, row.variable)]
        self.mass, self.stretches = np.zeros(len(y)), []
        for near, far in pairwise([y, *cuts[::side], end]):
            points, slopes = self._map(PROBES * spread, near, far)
            masses = (
                np.nan_to_num(np.exp(self._value(points, *table[1:])[0] - self.observed) * slopes) * PROBES
            )
            self.mass += masses.sum(axis=0)
            self.stretches.append(np.array([near, far, spread * PROBES[masses.argmax(axis=0), 0]]))

    def _natural_end(self, given: np.ndarray, spread: float) -> np.ndarray:
        """The given end or, if it comes first and matters, where the log-density stops being real."""
        y, rest = self.table[0], self.table[1:]
        probes = y + self.side * spread * PROBES
        values = self._value(probes, *rest)[0]
        undefined = np.isnan(values) & (self.side * (given - probes) > 0)
        rows = np.flatnonzero(undefined.any(axis=0))
        first = undefined.argmax(axis=0)[rows]
        matters = (first == 0) | (values[first - 1, rows] > self.observed[rows] - 100)
        rows, first = rows[matters], first[matters]
        end = np.array(given)
        if len(rows):
            inside, outside = np.where(first > 0, probes[first - 1, rows], y[rows]), probes[first, rows]
            for _ in range(64):
                middle = (inside + outside) / 2
                defined = ~np.isnan(self._value(middle, *rest[:, rows])[0])
                inside, outside = np.where(defined, middle, inside), np.where(defined, outside, middle)
            # An end at 0 must be exact, since a density may have a pole there.
            end[rows] = np.where(inside * outside <= 0, 0, inside)
        return end

    def _map(self, x: np.ndarray, near: np.ndarray, far: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The point of a stretch at 0 < x < ∞, found from whichever end is closer, and its derivative."""
        width = np.abs(far - near)
        left = 1 / (1 + x / width)
        return np.where(left > 0.5, near + self.side * x * left, far - self.side * width * left), left**2

    def integral(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """V from this tail by the exp-sinh rule, and the same integral of absolute values."""
        step = 1 / 8
        total, size = self._sums(np.arange(-3.75, 5.75, step), rows) * step
        pending = np.arange(len(rows))
        while step > 1 / 600 and len(pending):
            more, more_size = self._sums(np.arange(-3.75 + step / 2, 5.75, step), rows[pending]) * step
            settled = (np.abs(more - total[:, pending]) <= TOLERANCE * size[:, pending]).all(axis=0)
            total[:, pending] = (total[:, pending] + more) / 2
            size[:, pending] = (size[:, pending] + more_size) / 2
            pending, step = pending[~settled], step / 2
        return self.side * total, size

    def _sums(self, nodes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.sum([self._sums_over(stretch, nodes, rows) for stretch in self.stretches], axis=0)

    def _sums_over(self, stretch: np.ndarray, nodes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        near, far, scale = stretch[:, rows]
        x = scale * np.exp(np.pi / 2 * np.sinh(nodes))[:, None]
        points, slopes = self._map(x, near, far)
        value, *scores = self._scores(points, *self.table[1:, rows])
        weights = np.exp(value - self.observed[rows]) * (slopes * x) * (np.pi / 2 * np.cosh(nodes))[:, None]
        terms = np.array(scores) * weights
        terms[~np.isfinite(terms)] = 0
        return np.array([terms.sum(axis=1), np.abs(terms).sum(axis=1)])
