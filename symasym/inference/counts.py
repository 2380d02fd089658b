"""Nodes and weights for expectations over a discrete response."""

from collections.abc import Iterator, Sequence

import numpy as np

from symasym.errors import DataError
from symasym.inference.integrated import not_normalised
from symasym.inference.slots import RowModel

NEGLIGIBLE = 28
"""The sum stops where the log-probability is this far below its largest."""
COUNTED, SPACED = 80, 200
TERMS_AT_ONCE = 2**17
MOST_TERMS = 5e7


def expectation_blocks(
    row: RowModel, arguments: Sequence[np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Rows that need about as many terms; their nodes y; and the weights that give E{g(y) ℓ_a(y)} from g(y).

    The nodes are nodes by rows, and the weights are slots by nodes by rows.
    """
    table = np.array(np.broadcast_arrays(*arguments))
    floor, ceiling = row.outputs(*row.support)(*table)
    floor = np.where(np.isinf(floor) & (table[0].min() >= 0), 0, floor)
    low, high = _reach(row, table, floor, -1), _reach(row, table, ceiling, 1)
    can_blend = (high < ceiling).all() and np.isfinite(floor).all()
    terms = np.minimum(high - low + 1, COUNTED + SPACED if can_blend else np.inf)
    if terms.sum() > MOST_TERMS:
        raise DataError(f"the expectations over {row.variable} would need more than {MOST_TERMS:g} terms")
    order = np.argsort(terms, kind="stable")
    for rows in np.split(order, 1 + np.flatnonzero(np.diff(np.cumsum(terms[order]) // TERMS_AT_ONCE))):
        if can_blend and terms[rows].max() == COUNTED + SPACED:
            nodes, widths = _blended(floor[rows], low[rows], high[rows])
        else:
            nodes = low[rows] + np.arange(terms[rows].max())[:, None]
            widths = nodes <= high[rows]
        yield rows, *_weights(row, table[:, rows], nodes, widths)


def _weights(
    row: RowModel, table: np.ndarray, nodes: np.ndarray, widths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    value, *scores = row.outputs(*row.derivatives(row.log_density, 1))(nodes, *table[1:])
    used = (widths > 0) & np.isfinite(value)
    probabilities = np.where(used, np.exp(value - np.where(used, value, -np.inf).max(axis=0)) * widths, 0)
    weights = np.where(used, scores, 0) * probabilities / probabilities.sum(axis=0)
    if not (np.abs(weights.sum(axis=1)) <= 1e-5 * np.abs(weights).sum(axis=1) + 1e-10).all():
        raise not_normalised(row, table[0])
    return np.where(used, nodes, table[0]), weights


def _reach(row: RowModel, table: np.ndarray, end: np.ndarray, side: int) -> np.ndarray:
    """The count on one side of each observation beyond which nothing matters."""
    value = row.outputs(row.log_density)
    reach, best, going = table[0].copy(), np.array(value(*table)[0]), np.arange(table.shape[1])
    for distance in np.unique(np.ceil(1.3 ** np.arange(140))):
        y, *rest = table[:, going]
        reach[going] = y + side * np.minimum(distance, np.abs(end[going] - y))
        here = value(reach[going], *rest)[0]
        best[going] = np.fmax(best[going], here)
        going = going[(here > best[going] - NEGLIGIBLE) & (reach[going] != end[going])]
        if not len(going):
            break
    return reach


def _blended(floor: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Small counts one by one and large ones as an integral, joined so smoothly that the sum is unchanged."""
    from scipy.special import ndtr

    def share_of_integral(count: np.ndarray) -> np.ndarray:
        return ndtr((count - COUNTED / 2) / 4)

    small = np.arange(float(COUNTED))[:, None] * np.ones(len(low))
    first = np.maximum(low - floor, 8)
    logs, step = np.linspace(np.log(first), np.log(np.maximum(high - floor, 2 * first)), SPACED, retstep=True)
    large = np.exp(logs)
    widths = np.vstack([1 - share_of_integral(small), share_of_integral(large) * large * step])
    return floor + np.vstack([small, large]), widths
