"""The tangent exponential model: the directions V and the canonical parameter φ(θ).

φ(θ) = Σ_i ℓ_{;y}(θ; y_i) V_i. For a discrete response that is not linear in y, φ(θ) = Σ_i E{ℓ_i(θ) ℓ_{i,θ}(θ̂)}.
Both are a weighted sum over rows and nodes of one expression, with a single node, y_i, in the first.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from sympy import Add

from symasym.errors import ModelError
from symasym.inference.counts import expectation_weights
from symasym.inference.likelihood import Likelihood
from symasym.inference.maximum import Mode
from symasym.inference.pivots import closed_directions
from symasym.inference.quadrature import integrated_directions
from symasym.inference.slots import Outputs, derivative


class Tangent:
    def __init__(self, likelihood: Likelihood, mode: Mode) -> None:
        self.likelihood, self.mode = likelihood, mode
        row = likelihood.row
        self.closed = closed_directions(row)
        self.is_expectation = row.discrete and None in self.closed
        self._at_estimate = likelihood.coordinates.bounded(mode.point[None])[0]
        summand = row.log_density if self.is_expectation else derivative(row.log_density, row.variable)
        self.summand = Add(*(term for term in Add.make_args(summand) if term.has(*row.slots)))
        self._outputs = row.outputs(*row.derivatives(self.summand, 1))
        self.nodes = likelihood.problem.response[None]
        if self.is_expectation:
            self.nodes, self.weights = expectation_weights(row, self._arguments)
        else:
            canonical = self._canonical_directions() if None in self.closed else None
            self.weights = (self.directions if canonical is None else canonical)[:, None, :]
        self._baseline = self._evaluate(self._outputs, self._at_estimate)[0]
        self.slope = self.phi(mode.point[None])[1][0]
        """∂φ/∂u at the estimate."""
        if not (np.isfinite(self.slope).all() and np.linalg.slogdet(self.slope)[0]):
            raise ModelError("∂φ/∂θ is singular at the estimate, so there is no tangent exponential model")

    @cached_property
    def _arguments(self) -> list[np.ndarray]:
        problem = self.likelihood.problem
        return [
            problem.response,
            *(slot[0] for slot in self.likelihood.slots(self._at_estimate)),
            *problem.covariates,
        ]

    @cached_property
    def directions(self) -> np.ndarray:
        """∂y_i/∂slot at the estimate: slots by rows."""
        row = self.likelihood.row
        if self.is_expectation:
            return (self.weights * self.nodes).sum(axis=1)
        known = [index for index, direction in enumerate(self.closed) if direction]
        result = np.full((len(self.closed), self.likelihood.count), np.nan)
        if known:
            slopes = (direction.slope for direction in self.closed if direction)
            result[known] = row.outputs(*slopes)(*self._arguments)
        if np.isfinite(result).all():
            return result
        return np.where(np.isfinite(result), result, integrated_directions(row, self._arguments))

    def _canonical_directions(self) -> np.ndarray | None:
        """In a full exponential family every V gives the same φ up to an affine map, so none is integrated."""
        likelihood, size = self.likelihood, self.likelihood.size
        root = np.linalg.inv(np.linalg.cholesky(self.mode.information))
        moves = np.vstack([np.zeros(size), 0.3 * np.random.default_rng(0).standard_normal((2, size)) @ root])
        values, *slopes = likelihood.evaluate(
            self._outputs, likelihood.coordinates.bounded(self.mode.point + moves)[0]
        )
        directions, changes = np.array(slopes)[:, 0], (values[1:] - values[0]).T
        span = likelihood.by_rows(list(directions))
        if not (np.isfinite(span).all() and np.isfinite(changes).all()):
            return None
        basis = np.linalg.qr(span)[0]
        outside = np.linalg.norm(changes - basis @ (basis.T @ changes))
        return directions if outside <= 1e-11 * np.linalg.norm(changes) else None

    def _evaluate(self, outputs: Outputs, bounded: np.ndarray) -> Sequence[np.ndarray]:
        """Points by nodes by rows."""
        slots = (slot[:, None, :] for slot in self.likelihood.slots(bounded))
        return outputs(self.nodes, *slots, *self.likelihood.problem.covariates)

    def phi(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """φ − φ̂ and ∂φ/∂u at each point."""
        parts = [self._phi(part) for part in self.likelihood.batches(u, depth=4 * len(self.nodes))]
        return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])

    def _phi(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bounded, chain, _ = self.likelihood.coordinates.bounded(u)
        values, *slopes = self._evaluate(self._outputs, bounded)
        change = values - self._baseline
        phi = self.likelihood.vector([(weights * change).sum(axis=1) for weights in self.weights])
        pairs = {
            (a, b): (weights * slope).sum(axis=1)
            for a, weights in enumerate(self.weights)
            for b, slope in enumerate(slopes)
        }
        return phi, self.likelihood.matrix(pairs) * chain[:, None, :]
