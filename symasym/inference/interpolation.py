"""Evaluating a row's kernels across a removable singularity, such as a shape of 0 in log(1 + c·y)/c."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Function = Callable[..., Sequence[np.ndarray]]
Hole = tuple[int, float]
"""An argument's place, and the value at which the formula is 0/0."""

NODES = np.array([-4.0, -3, -2, -1, 1, 2, 3, 4])
WIDEST_STEP = 4e-3


def interpolate(nodes: np.ndarray, values: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Lagrange's polynomial. The last two axes of `values` run over the nodes and over `at`."""
    others = ~np.eye(len(nodes), dtype=bool)
    weights = [
        np.prod((at - nodes[rest, None]) / (node - nodes[rest, None]), 0)
        for node, rest in zip(nodes, others, strict=True)
    ]
    return (values * np.array(weights)).sum(axis=-2)


@np.errstate(all="ignore")
def find_holes(log_density: Function, arguments: int, slots: int) -> tuple[Hole, ...]:
    """Where the log-density is undefined, yet tends to the same value from both sides."""
    others = np.random.default_rng(0).uniform(0.2, 0.8, (arguments, 1, 4))
    others[0] = 0.37, -0.61, 1.0, 2.0
    holes = []
    for place in range(1, slots + 1):
        for centre in 0.0, 1.0, -1.0:
            moved = centre + np.array([[0], [-1e-4], [1e-4], [1e-6]])
            there, *beside = log_density(*others[:place], moved, *others[place + 1 :])[0]
            # With no change at all nothing cancels: a term has vanished, as in a mixture with a scale near 0.
            change = np.ptp(beside, axis=0)
            if (~np.isfinite(there) & (change > 0) & (change < 0.1)).any():
                holes.append((place, centre))
    return tuple(holes)


@dataclass(frozen=True)
class Bridged:
    """The function, interpolated from either side where an argument is so near the hole that it cancels."""

    function: Function
    hole: Hole

    def __call__(self, *arguments: np.ndarray) -> Sequence[np.ndarray]:
        (place, centre), plain = self.hole, self.function(*arguments)
        if not (np.abs(arguments[place] - centre) < WIDEST_STEP).any():
            return plain
        results, step = np.array(plain), WIDEST_STEP
        full = np.broadcast_arrays(*arguments)
        gap = full[place] - centre
        pending = np.ones(gap.shape, bool)
        # The argument's units are unknown, so the step shrinks until two interpolations agree.
        while (pending := pending & (np.abs(gap) < step)).any() and step > 1e-14:
            chosen = [argument[pending] for argument in full]
            chosen[place] = centre + step * NODES[:, None]
            values, at = np.array(self.function(*chosen)), gap[pending] / step
            fine, coarse = interpolate(NODES, values, at), interpolate(NODES[1:-1], values[0, 1:-1], at)
            agree = np.abs(fine[0] - coarse) <= 1e-10 * np.abs(values[0]).max(axis=0)
            results[:, pending] = np.where(agree, fine, results[:, pending])
            pending[pending], step = ~agree, step / 4
        return list(results)
