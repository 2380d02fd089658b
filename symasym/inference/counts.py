"""Nodes and weights for expectations over a discrete response, for every row at once."""

from collections.abc import Sequence

import numpy as np

from symasym.errors import DataError
from symasym.inference.quadrature import not_normalised
from symasym.inference.slots import RowModel

NEGLIGIBLE = 40
"""The sum stops where the log-probability is this far below that of the observed count."""
COUNTED, SPACED = 80, 200
MOST_TERMS = 3e7


def expectation_weights(row: RowModel, arguments: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Nodes y (nodes by rows), and for each slot the weights that give E{g(y) ℓ_a(y)} from g at the nodes."""
    table = np.array(np.broadcast_arrays(*arguments))
    floor, ceiling = row.outputs(*row.support)(*table)
    floor = np.where(np.isinf(floor) & (table[0].min() >= 0), 0, floor)
    low, high = _reach(row, table, floor, -1), _reach(row, table, ceiling, 1)
    if (high - low).max() > COUNTED + SPACED and (high < ceiling).all() and np.isfinite(floor).all():
        nodes, widths = _blended(floor, low, high)
    elif (high - low).max() * len(low) < MOST_TERMS:
        nodes = low + np.arange((high - low).max() + 1)[:, None]
        widths = nodes <= high
    else:
        raise DataError(f"the expectations over {row.variable} would need more than {MOST_TERMS:g} terms")
    value, *scores = row.outputs(*row.derivatives(row.log_density, 1))(nodes, *table[1:])
    used = (widths > 0) & np.isfinite(value)
    probabilities = np.where(used, np.exp(value - np.where(used, value, -np.inf).max(axis=0)) * widths, 0)
    weights = np.where(used, scores, 0) * probabilities / probabilities.sum(axis=0)
    if not (np.abs(weights.sum(axis=1)) <= 1e-5 * np.abs(weights).sum(axis=1) + 1e-12).all():
        raise not_normalised(row)
    return np.where(used, nodes, table[0]), weights


def _reach(row: RowModel, table: np.ndarray, end: np.ndarray, side: int) -> np.ndarray:
    """The count on one side of each observation beyond which nothing matters."""
    value = row.outputs(row.log_density)
    distances = np.unique(np.ceil(1.3 ** np.arange(140)))
    reach, best = table[0].copy(), value(*table)[0]
    going = np.ones(len(reach), bool)
    for distance in distances:
        count = table[0] + side * np.minimum(distance, np.abs(end - table[0]))
        here = value(count, *table[1:])[0]
        reach, best = np.where(going, count, reach), np.fmax(best, here)
        going &= (here > best - NEGLIGIBLE) & (count != end)
        if not going.any():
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
