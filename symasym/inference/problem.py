"""A model bound to its data."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from sympy import Expr, Symbol

from symasym.inference.slots import RowModel
from symasym.inference.table import RowNames


@dataclass(frozen=True)
class Design:
    """One slot: the sum of these parameters, each times its column."""

    parameters: list[int]
    columns: np.ndarray
    """Parameters by rows."""


@dataclass(frozen=True)
class Problem:
    name: str
    row: RowModel
    parameters: list[str]
    low: np.ndarray
    high: np.ndarray
    start: np.ndarray
    """NaN where the user gave none."""
    response_name: str
    response: np.ndarray
    covariates: list[np.ndarray]
    designs: list[Design]
    row_names: RowNames
    constants: Mapping[Symbol, Expr] = field(default_factory=dict)
    meanings: Mapping[Symbol, Expr] = field(default_factory=dict)
    """What each slot that is not a single parameter stands for."""

    def describe(self, theta: np.ndarray) -> list[str]:
        return [f"{name} = {value:.6g}" for name, value in zip(self.parameters, theta, strict=True)]
