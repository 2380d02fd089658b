"""A model fitted to data: all that does not depend on the parameter of interest."""

from functools import cached_property

import numpy as np

from symasym.inference.likelihood import Likelihood
from symasym.inference.maximum import find_maximum
from symasym.inference.problem import Problem
from symasym.inference.progress import counting
from symasym.inference.table import listing
from symasym.inference.tangent import Tangent, tangent_model

NEGLIGIBLE_MODE = 10
"""A mode this far below the highest in log-likelihood is outside any usual confidence set."""

quietly = np.errstate(all="ignore")
"""Overflow and NaN mark points outside the model, and are dealt with as such."""


class Fitted:
    @quietly
    @counting("fitting")
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.likelihood = Likelihood(problem)
        self.coordinates = self.likelihood.coordinates
        self.maximum = find_maximum(self.likelihood)
        self.mode = self.maximum.modes[0]
        self.modes = [mode for mode in self.maximum.modes if mode.value > -NEGLIGIBLE_MODE]
        self.estimate = self.coordinates.parameters(self.mode.point[None])[0]

    @cached_property
    @quietly
    def tangent(self) -> Tangent:
        return tangent_model(self.likelihood, self.mode)

    @cached_property
    def covariance(self) -> np.ndarray:
        """The inverse of the observed information for the parameters as typed."""
        jacobian = self.coordinates.jacobian(self.mode.point[None])[0]
        return jacobian @ self.mode.covariance @ jacobian.T

    @cached_property
    @quietly
    def directions(self) -> np.ndarray:
        """V: rows by parameters."""
        return self.likelihood.by_rows(list(self.tangent.directions)) @ np.linalg.inv(self.coordinates.mixing)

    def phi(self, points: np.ndarray) -> np.ndarray:
        """φ − φ̂ for that V. The tangent's own may differ from it by a linear map."""
        tangent, likelihood = self.tangent, self.likelihood
        if tangent.is_expectation:
            return tangent.phi(points)[0] @ np.linalg.inv(self.coordinates.mixing)
        bounded = self.coordinates.bounded(np.vstack([self.mode.point, points]))[0]
        (slopes,) = likelihood.evaluate(likelihood.row.outputs(tangent.summand), bounded)
        return (slopes[1:] - slopes[0]) @ self.directions

    @cached_property
    def warnings(self) -> list[str]:
        notes = []
        if len(self.modes) > 1:
            count = "two" if len(self.modes) == 2 else len(self.modes)
            others = [
                f"at {self._where(mode.point)} it is "
                + (f"lower by {-mode.value:.3g}" if mode.value < -1e-8 else "as high")
                for mode in self.modes[1:4]
            ]
            notes.append(
                f"the log-likelihood has {count} modes: the estimate is {self._where(self.mode.point)}; "
                f"{'; '.join(others)}. r* describes the neighbourhood of one mode only"
            )
        if self.maximum.higher_edge is not None:
            notes.append(
                "the estimate is a local maximum: the likelihood is higher towards a boundary, "
                f"as at {self._where(self.maximum.higher_edge)}"
            )
        return notes

    def _where(self, point: np.ndarray) -> str:
        return listing(self.problem.describe(self.coordinates.parameters(point[None])[0]))
