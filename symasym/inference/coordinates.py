"""The coordinates in which fits are made.

A parameter with a range becomes a logarithm or a logit, and the columns of a linear predictor are made
orthonormal, so that neither units nor near-collinearity cost accuracy. θ = mixing · bounded(u).
"""

from contextlib import suppress

import numpy as np

from symasym.errors import DataError
from symasym.inference.problem import Design, Problem
from symasym.inference.table import listing

COLLINEAR = 1e-11
ROWS_AT_ONCE = 2048


class Coordinates:
    def __init__(self, problem: Problem) -> None:
        self.low, self.high = problem.low, problem.high
        free = np.isinf(self.low) & np.isinf(self.high)
        self.limited = np.flatnonzero(~free)
        self._ranges = [(int(index), self.low[index], self.high[index]) for index in self.limited]
        self.mixing = np.eye(len(free))
        self.designs: list[Design] = []
        uses = np.bincount(np.concatenate([design.parameters for design in problem.designs]))
        for design in problem.designs:
            own = design.parameters
            if len(own) > 1 and (uses[own] == 1).all():
                triangle = _triangle(design.columns, [problem.parameters[index] for index in own])
                if free[own].all():
                    self.mixing[np.ix_(own, own)] = inverse = np.linalg.inv(triangle)
                    design = Design(own, inverse.T @ design.columns)
            self.designs.append(design)

    def bounded(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each coordinate mapped into its range, with the first two derivatives of that map."""
        value, slope, bend = u.copy(), np.ones(u.shape), np.zeros(u.shape)
        for index, low, high in self._ranges:
            growth = np.exp(u[:, index])
            if high == np.inf:
                value[:, index], slope[:, index], bend[:, index] = low + growth, growth, growth
            elif low == -np.inf:
                value[:, index], slope[:, index], bend[:, index] = high - 1 / growth, 1 / growth, -1 / growth
            else:
                below, above = 1 / (1 + 1 / growth), 1 / (1 + growth)
                value[:, index], slope[:, index] = low + (high - low) * below, (high - low) * below * above
                bend[:, index] = slope[:, index] * (above - below)
        return value, slope, bend

    def unbounded(self, values: np.ndarray, index: int) -> np.ndarray:
        """The inverse of `bounded` for one coordinate; not finite outside its range."""
        low, high = self.low[index], self.high[index]
        if np.isinf(low) and np.isinf(high):
            return values
        if np.isinf(low):
            return -np.log(high - values)
        return np.log((values - low) / (high - values if high < np.inf else 1))

    def parameters(self, u: np.ndarray) -> np.ndarray:
        return self.bounded(u)[0] @ self.mixing.T

    def of_parameters(self, theta: np.ndarray) -> np.ndarray:
        values = np.linalg.solve(self.mixing, theta.T)
        return np.stack([self.unbounded(column, index) for index, column in enumerate(values)], axis=1)

    def jacobian(self, u: np.ndarray) -> np.ndarray:
        """∂θ/∂u at each point."""
        return self.mixing * self.bounded(u)[1][:, None, :]

    def chain(
        self, gradient: np.ndarray, hessian: np.ndarray, slope: np.ndarray, bend: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Derivatives by u from those by bounded(u)."""
        if not len(self.limited):
            return gradient, hessian
        hessian = hessian * (slope[:, :, None] * slope[:, None, :])
        hessian.reshape(len(hessian), -1)[:, :: hessian.shape[1] + 1] += gradient * bend
        return gradient * slope, hessian


def _triangle(columns: np.ndarray, names: list[str]) -> np.ndarray:
    """R of the QR decomposition, scaled to columns of mean square 1. Refuses collinear columns."""
    # Cholesky's factor is the same R at a fraction of the cost, but loses twice the digits.
    with suppress(np.linalg.LinAlgError):
        products = columns @ columns.T / columns.shape[1]
        triangle = np.linalg.cholesky(products, upper=True)
        if (triangle.diagonal() > 1e-3 * np.sqrt(products.diagonal()) + 1e-100).all():
            return triangle
    sizes = np.abs(columns).max(axis=1)
    for index in np.flatnonzero(sizes == 0):
        raise DataError(f"the column of {names[index]} is zero in every row")
    triangle, run = np.empty((0, len(names))), max(ROWS_AT_ONCE, 4 * len(names))
    for first in range(0, columns.shape[1], run):
        rows = columns[:, first : first + run].T / sizes
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, rows]), mode="r"))
    lengths = np.linalg.norm(triangle, axis=0)
    for index in np.flatnonzero(np.abs(triangle.diagonal()) < COLLINEAR * lengths):
        weights = np.linalg.solve(triangle[:index, :index], triangle[:index, index]) * lengths[:index]
        others = listing(names[other] for other in np.flatnonzero(np.abs(weights) > 1e-8 * lengths[index]))
        raise DataError(
            f"the columns are collinear: {names[index]} is a combination of {others}; leave one out"
        )
    return triangle * sizes / np.sqrt(columns.shape[1])
