"""A program of plain formulas, such as the log-likelihood and score of a model with several parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sympy import Symbol, sympify

from symasym.codegen import control
from symasym.codegen.care import careful
from symasym.codegen.graph import Node
from symasym.codegen.lowering import Nodes
from symasym.codegen.naming import identifiers
from symasym.codegen.program import Function, layout_of, leaves, mapped


@dataclass(frozen=True)
class Formula:
    name: str
    summary: str
    arguments: tuple[Symbol, ...]
    result: Any
    """An expression, or lists and dicts of them."""


def function_of(
    name: str,
    summary: str,
    arguments: Sequence[str],
    keywords: Sequence[str],
    exact: bool,
    result: Callable[..., Any],
) -> Function:
    """`result` takes all the parameters, and gives a node, or lists and dicts of nodes."""
    layouts = []

    def body(*values: Node) -> list[Node]:
        found = result(*values)
        layouts.append(layout_of(found))
        return list(leaves(found))

    routine = control.routine(name, (*arguments, *keywords), exact, body)
    return Function(name, summary, tuple(arguments), tuple(keywords), routine, layouts[0])


def formula_function(formula: Formula, exact: bool) -> Function:
    def result(*values: Node) -> Any:
        nodes = Nodes(values[0].graph, dict(zip(formula.arguments, values, strict=True)))
        return mapped(lambda expr: nodes.constant(careful(sympify(expr, strict=True))), formula.result)

    names = identifiers([argument.name for argument in formula.arguments])
    return function_of(formula.name, formula.summary, names, (), exact, result)
