"""The log-likelihood and its derivatives, assembled from one row's kernels, at a batch of points."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import combinations_with_replacement, pairwise

import numpy as np
from sympy import Add

from symasym.inference.coordinates import ROWS_AT_ONCE, Coordinates
from symasym.inference.interpolation import Function
from symasym.inference.newton import Surface
from symasym.inference.problem import Problem
from symasym.inference.progress import count_pass
from symasym.inference.slots import kernel

CELLS_AT_ONCE = 2**21
"""Batches are split so that no temporary array is much larger than this."""


class Likelihood:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.row = problem, problem.row
        self.coordinates = Coordinates(problem)
        self.designs = self.coordinates.designs
        self.size, self.count = len(problem.parameters), len(problem.response)
        self.baseline: np.ndarray | float = 0.0
        """Taken from each row before summing, so that differences near the maximum keep their digits."""
        (fixed, varying), margins = self.row.split(self.row.log_density), self.row.margins
        self._values = self.row.outputs(varying, *margins)
        self._derivatives = self.row.outputs(*self.row.derivatives(varying, 2), *margins)
        data = (self.row.variable, *self.row.covariates)
        (self._fixed,) = kernel((fixed,), data)(problem.response, *problem.covariates)
        """The terms of each row that no parameter changes."""
        self._pairs = list(combinations_with_replacement(range(len(self.designs)), 2))
        edges = np.cumsum([0, *(len(design.parameters) for design in self.designs)])
        self._blocks = [slice(*ends) for ends in pairwise(edges)]
        self._order = np.concatenate([design.parameters for design in self.designs])
        self._spread = np.eye(self.size)[self._order]
        self._is_in_order = np.array_equal(self._order, range(self.size))
        self._is_bare = [len(design.columns) == 1 and (design.columns == 1).all() for design in self.designs]

    def in_batches(
        self, function: Callable[[np.ndarray], Sequence[np.ndarray]], u: np.ndarray, depth: int = 1
    ) -> Sequence[np.ndarray]:
        """The function's results at all the points. It makes `depth` numbers for each point and row."""
        most = max(1, CELLS_AT_ONCE // (self.count * max(self.size, depth, 8)))
        if len(u) <= most:
            return function(u)
        parts = [function(u[first : first + most]) for first in range(0, len(u), most)]
        return [np.concatenate(results) for results in zip(*parts, strict=True)]

    def slots(self, bounded: np.ndarray, rows: np.ndarray | slice = slice(None)) -> list[np.ndarray]:
        """Each slot, as points by rows. A single parameter stays one column wide."""
        terms = bounded.take(self._order, axis=1)
        return [
            terms[:, block] if bare else terms[:, block] @ design.columns[:, rows]
            for design, block, bare in zip(self.designs, self._blocks, self._is_bare, strict=True)
        ]

    def evaluate(
        self, outputs: Function, bounded: np.ndarray, rows: slice = slice(None)
    ) -> Sequence[np.ndarray]:
        count_pass()
        covariates = (column[rows] for column in self.problem.covariates)
        return outputs(self.problem.response[rows], *self.slots(bounded, rows), *covariates)

    def rows(self, u: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """The log-density of each row; NaN where it is not defined."""
        values, *margins = self.evaluate(self._values, self.coordinates.bounded(u)[0], rows)
        return _within(values + self._fixed[rows], margins)

    def values(self, u: np.ndarray) -> np.ndarray:
        return self.in_batches(lambda part: [(self.rows(part) - self.baseline).sum(axis=1)], u)[0]

    def rounding(self, u: np.ndarray) -> np.ndarray:
        """The rounding error of the value, which is large where huge terms cancel, as for a shape near ∞."""
        terms = self.row.outputs(*Add.make_args(self.row.log_density))
        return 1e-16 * np.abs(self.evaluate(terms, self.coordinates.bounded(u)[0])).sum(axis=(0, 2))

    def surface(self, u: np.ndarray, members: object = None) -> Surface:
        return Surface(u.copy(), *self.in_batches(self._surface, u))

    def _surface(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        bounded, slope, bend = self.coordinates.bounded(u)
        values, *rest = self.evaluate(self._derivatives, bounded)
        first, rest = rest[: len(self.designs)], rest[len(self.designs) :]
        second, margins = dict(zip(self._pairs, rest, strict=False)), rest[len(self._pairs) :]
        gradient, hessian = self.coordinates.chain(self.vector(first), self.matrix(second), slope, bend)
        return (_within(values + self._fixed, margins) - self.baseline).sum(axis=1), gradient, -hessian

    def vector(self, by_slot: Iterable[np.ndarray]) -> np.ndarray:
        """Σ_i Σ_a w_ia x_ia, where x_ia is the derivative of slot a in row i."""
        parts = [weights @ design.columns.T for weights, design in zip(by_slot, self.designs, strict=True)]
        total = np.concatenate(parts, axis=1)
        return total if self._is_in_order else total @ self._spread

    def matrix(self, by_slots: Mapping[tuple[int, int], np.ndarray]) -> np.ndarray:
        """Σ_i Σ_ab w_iab x_ia x_ibᵀ. A pair that is not given equals its mirror image."""
        total = np.empty((len(by_slots[0, 0]), len(self._spread), len(self._spread)))
        for (a, b), weights in by_slots.items():
            block = _product(self.designs[a].columns, weights, self.designs[b].columns)
            total[:, self._blocks[a], self._blocks[b]] = block
            if (b, a) not in by_slots:
                total[:, self._blocks[b], self._blocks[a]] = block.transpose(0, 2, 1)
        return total if self._is_in_order else self._spread.T @ total @ self._spread

    def by_rows(self, by_slot: Iterable[np.ndarray]) -> np.ndarray:
        """Σ_a w_ia x_ia for each row i: rows by parameters."""
        parts = [weights * design.columns for weights, design in zip(by_slot, self.designs, strict=True)]
        return np.concatenate(parts).T @ self._spread


def _product(left: np.ndarray, weights: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left · diag(weights) · rightᵀ for each point, in runs of rows that stay in the processor's cache."""
    if left.shape[1] > ROWS_AT_ONCE:
        runs = (slice(first, first + ROWS_AT_ONCE) for first in range(0, left.shape[1], ROWS_AT_ONCE))
        return reduce(np.add, (_product(left[:, run], weights[:, run], right[:, run]) for run in runs))
    if len(left) == 1:
        return ((left * weights) @ right.T)[:, None, :]
    if len(left) <= len(right):
        return (left * weights[:, None, :]) @ right.T
    return left @ (right * weights[:, None, :]).transpose(0, 2, 1)


def _within(values: np.ndarray, margins: Sequence[np.ndarray]) -> np.ndarray:
    for margin in margins:
        values = np.where(margin >= 0, values, np.nan)
    return values
