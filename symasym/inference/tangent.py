"""The tangent exponential model: the directions V and the canonical parameter φ(θ).

φ(θ) = Σ_i ℓ_{;y}(θ; y_i) V_i. Where y is discrete and ℓ is not linear in it,
φ(θ) = Σ_i E{ℓ_i(θ) ℓ_{i,θ}(θ̂)}.
Both are a weighted sum of one expression over rows and nodes; the first has a single node, y_i.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sympy import Piecewise, S

from symasym.errors import ModelError, SymasymError
from symasym.inference.counts import expectation_blocks
from symasym.inference.integrated import CENSORING, integrated_directions, is_whole
from symasym.inference.interpolation import Function
from symasym.inference.likelihood import Likelihood
from symasym.inference.newton import Mode
from symasym.inference.pivots import closed_directions
from symasym.inference.slots import RowModel, derivative


def tangent_model(likelihood: Likelihood, mode: Mode) -> "Tangent":
    """A response of whole numbers is a count if the model has no V as a continuous one."""
    row, problem = likelihood.row, likelihood.problem
    slots = likelihood.slots(likelihood.coordinates.bounded(mode.point[None])[0])
    arguments = [problem.response, *(slot[0] for slot in slots), *problem.covariates]
    try:
        return Tangent(likelihood, mode, _as_binary(row, arguments) or row, arguments)
    except ModelError:
        if not row.discrete and is_whole(problem.response):
            with suppress(SymasymError):
                return Tangent(likelihood, mode, replace(row, discrete=True), arguments)
        raise


def _as_binary(row: RowModel, arguments: list[np.ndarray]) -> RowModel | None:
    """If two values of y hold all the probability, the same model with ℓ linear in y.

    As typed, log Φ(yη) for y = ±1 would pass for a continuous model with the pivot yη.
    """
    response, *rest = arguments
    ends = np.array([[response.min()], [response.max()]])
    if not (is_whole(ends) and np.isin(response, ends).all()) or ends[0] == ends[1]:
        return None
    row, y = replace(row, discrete=True), row.variable
    total = np.exp(row.outputs(row.log_density)(ends, *rest)[0]).sum(axis=0)
    if not np.allclose(total, 1, rtol=1e-9, atol=0) or None not in closed_directions(row):
        return None
    low, high = S(int(response.min())), S(int(response.max()))
    at_low, at_high = (row.log_density.xreplace({y: end}) for end in (low, high))
    return replace(row, log_density=((high - y) * at_low + (y - low) * at_high) / (high - low))


class Block(NamedTuple):
    rows: np.ndarray | slice
    nodes: np.ndarray
    """Nodes by rows."""
    weights: np.ndarray
    """Slots by nodes by rows."""


class Tangent:
    def __init__(
        self, likelihood: Likelihood, mode: Mode, row: RowModel, arguments: list[np.ndarray]
    ) -> None:
        """`arguments` are those of the row's kernels, at the estimate."""
        self.likelihood, self.mode, self.row, self._arguments = likelihood, mode, row, arguments
        self.closed = closed_directions(row)
        self.is_expectation = row.discrete and None in self.closed
        summand = row.log_density if self.is_expectation else derivative(row.log_density, row.variable)
        self.summand = row.split(summand)[1]
        self._outputs = row.outputs(*row.derivatives(self.summand, 1))
        self.at_estimate = likelihood.coordinates.bounded(mode.point[None])[0]
        if self.is_expectation:
            self._blocks = [Block(*block) for block in expectation_blocks(row, self._arguments)]
        else:
            self._refuse_point_masses()
            canonical = self._canonical_directions() if None in self.closed else None
            weights = self.directions if canonical is None else canonical
            self._blocks = [Block(slice(None), arguments[0][None], weights[:, None, :])]
        sums = self.weighted(self._outputs, self.at_estimate)
        self._baseline, self._rates = sums[0], self._matrix(sums)[0]
        self._is_linear = not any(rate.has(*row.slots) for rate in row.derivatives(self.summand, 1)[1:])
        self.slope = self._rates * likelihood.coordinates.bounded(mode.point[None])[1]
        """∂φ/∂u at the estimate."""
        self.sign, self.log_det = np.linalg.slogdet(self.slope)
        if not np.isfinite(self.log_det):
            raise ModelError("∂φ/∂θ is singular at the estimate, so there is no tangent exponential model")

    @cached_property
    def directions(self) -> np.ndarray:
        """∂y_i/∂slot at the estimate: slots by rows."""
        row = self.row
        if self.is_expectation:
            return self.weighted(row.outputs(row.variable), self.at_estimate)[0, :, 0]
        known = [index for index, direction in enumerate(self.closed) if direction]
        result = np.full((len(self.closed), self.likelihood.count), np.nan)
        if known:
            slopes = (direction.slope for direction in self.closed if direction)
            result[known] = row.outputs(*slopes)(*self._arguments)
        if np.isfinite(result).all():
            return result
        return np.where(np.isfinite(result), result, integrated_directions(row, self._arguments))

    def _refuse_point_masses(self) -> None:
        """A value of y with a probability of its own, as 0 has in a Tobit model, has no ℓ_{;y}."""
        problem, density, (y, *rest) = self.likelihood.problem, self.row.log_density, self._arguments
        if not any(piece.has(self.row.variable) for piece in density.atoms(Piecewise)):
            return
        beside = y + np.array([[0], [-1], [1]]) * (1e-14 * np.abs(y) + 1e-100)
        values, slopes = self.row.outputs(density, self.summand)(beside, *rest)
        jumps = np.abs(values[1:] - values[0])
        # A mere step of the density, as at a knot of a hazard, has a slope on the row's own side.
        if len(rows := np.flatnonzero(((jumps > 1e-3) & (jumps < np.inf)).any(axis=0) & (slopes[0] == 0))):
            raise ModelError(
                f"the log-density jumps at {problem.response_name} = {y[rows[0]]:g}, in "
                f"{problem.row_names.place(rows)}. {CENSORING}"
            )

    def _canonical_directions(self) -> np.ndarray | None:
        """In a full exponential family every V gives the same φ up to an affine map, so any will do."""
        likelihood, size = self.likelihood, self.likelihood.size
        root = np.linalg.inv(np.linalg.cholesky(self.mode.information))
        moves = np.vstack([np.zeros(size), 0.3 * np.random.default_rng(0).standard_normal((2, size)) @ root])
        bounded = likelihood.coordinates.bounded(self.mode.point + moves)[0]
        values, *slopes = likelihood.evaluate(self._outputs, bounded)
        directions, changes = np.array(slopes)[:, 0], (values[1:] - values[0]).T
        span = likelihood.by_rows(list(directions))
        sizes = np.linalg.norm(span, axis=1, keepdims=True)  # No row may swamp the rest, as 1/y can.
        span, changes = span / sizes, changes / sizes
        if not (np.isfinite(span).all() and np.isfinite(changes).all()):
            return None
        basis = np.linalg.qr(span)[0]
        outside = np.linalg.norm(changes - basis @ (basis.T @ changes))
        return directions / sizes.T**2 if outside <= 1e-11 * np.linalg.norm(changes) else None

    def weighted(self, outputs: Function, bounded: np.ndarray) -> np.ndarray:
        """Each output summed over the nodes with each slot's weights: outputs by slots by points by rows."""
        likelihood, result = self.likelihood, None
        for rows, nodes, weights in self._blocks:
            slots = (slot[:, None, :] for slot in likelihood.slots(bounded, rows))
            values = np.array(
                outputs(nodes, *slots, *(column[rows] for column in likelihood.problem.covariates))
            )
            if result is None:
                result = np.empty((len(values), len(weights), len(bounded), likelihood.count))
            result[..., rows] = np.einsum("opki,aki->oapi", values, weights)
        assert result is not None
        return result

    def phi(self, u: np.ndarray) -> Sequence[np.ndarray]:
        """φ − φ̂ and ∂φ/∂u at each point."""
        return self.likelihood.in_batches(self._phi, u, 4 * max(len(block.nodes) for block in self._blocks))

    def _phi(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bounded, slope, _ = self.likelihood.coordinates.bounded(u)
        if self._is_linear:  # as with a canonical link
            return (bounded - self.at_estimate) @ self._rates.T, self._rates * slope[:, None, :]
        sums = self.weighted(self._outputs, bounded)
        return self.likelihood.vector(sums[0] - self._baseline), self._matrix(sums) * slope[:, None, :]

    def _matrix(self, sums: np.ndarray) -> np.ndarray:
        slots = range(len(self.closed))
        return self.likelihood.matrix({(a, b): sums[1 + b, a] for a in slots for b in slots})
