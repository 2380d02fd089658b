"""The parameter of interest ψ(θ): a parameter, or a smooth function of them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sympy import Expr, Symbol

from symasym.errors import UsageError
from symasym.inference.coordinates import Coordinates
from symasym.inference.problem import Problem
from symasym.inference.slots import derivatives, in_pieces, kernel
from symasym.models.printer import write_expression
from symasym.models.reader import read_expression
from symasym.models.tokens import suggestion


class Interest:
    def __init__(self, given: Any, problem: Problem, coordinates: Coordinates) -> None:
        self.coordinates = coordinates
        self.name = given.strip() if isinstance(given, str) else write_expression(given)
        self.expr = _read(given, problem.parameters, problem.constants)
        present = {symbol.name for symbol in self.expr.free_symbols}
        self.indices = [index for index, name in enumerate(problem.parameters) if name in present]
        self.symbols = tuple(Symbol(problem.parameters[index]) for index in self.indices)
        self._mixing = coordinates.mixing[self.indices]
        self.range = (-np.inf, np.inf)
        self._outputs = None
        self._is_linear = self.expr.is_Symbol and self.indices[0] not in coordinates.limited
        if self.expr.is_Symbol:
            self.range = (problem.low[self.indices[0]], problem.high[self.indices[0]])
        else:
            self._outputs = kernel(derivatives(in_pieces(self.expr), self.symbols, 2), self.symbols)

    def place(self, u: np.ndarray, psi: np.ndarray) -> None:
        """Where ψ is one coordinate in disguise, set that coordinate."""
        if self.expr.is_Symbol and not self._is_linear:
            u[:, self.indices[0]] = self.coordinates.unbounded(psi, self.indices[0])

    def __call__(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """ψ, its gradient and its Hessian by u, at each point."""
        if self._is_linear:
            return u @ self._mixing[0], self._mixing.repeat(len(u), 0), np.zeros((len(u), 1, 1))
        bounded, slope, bend = self.coordinates.bounded(u)
        theta, count = bounded @ self._mixing.T, len(self.indices)
        first, second = np.ones((len(u), count)), np.zeros((len(u), count, count))
        if self._outputs is None:
            value = theta[:, 0]
        else:
            value, *rest = self._outputs(*theta.T)
            rows, columns = np.triu_indices(count)
            first = np.array(rest[:count]).T
            second[:, rows, columns] = second[:, columns, rows] = np.array(rest[count:]).T
        hessian = self._mixing.T @ second @ self._mixing
        return value, *self.coordinates.chain(first @ self._mixing, hessian, slope, bend)


def _read(given: Any, parameters: Sequence[str], constants: Mapping[Symbol, Expr]) -> Expr:
    if isinstance(given, str):
        matches = [name for name in parameters if name == given] or [
            name for name in parameters if _plainly(name) == _plainly(given)
        ]
        expr = Symbol(matches[0]) if matches else read_expression(_quoted(given, parameters))
    elif isinstance(given, Expr):
        expr = given.xreplace({symbol: Symbol(symbol.name) for symbol in given.free_symbols})
    else:
        raise UsageError("the interest must be a parameter's name or an expression in the parameters")
    expr = expr.xreplace({key: value for key, value in constants.items() if key.name not in parameters})
    for name in sorted({symbol.name for symbol in expr.free_symbols} - set(parameters)):
        raise UsageError(
            f"the interest names {name}, which is not a parameter; {suggestion(name, parameters)}"
        )
    if not expr.free_symbols:
        raise UsageError(f"the interest {given} depends on no parameter")
    return expr


def _plainly(name: str) -> str:
    return re.sub(r"\s", "", name).replace("^", "**")


def _quoted(text: str, parameters: Sequence[str]) -> str:
    """Put backticks around names such as dose[T.high]."""
    awkward = sorted((name for name in parameters if not name.isidentifier()), key=len, reverse=True)
    pattern = "|".join(["`[^`]+`", *(rf"(?<!\w){re.escape(name)}(?!\w)" for name in awkward)])
    return re.sub(pattern, lambda match: f"`{match[0].strip('`')}`", text)


def names_in(interest: Any) -> set[Symbol]:
    """The names in an interest, before the parameters are known."""
    if isinstance(interest, Expr):
        return {Symbol(symbol.name) for symbol in interest.free_symbols}
    return read_expression(interest).free_symbols if isinstance(interest, str) else set()
