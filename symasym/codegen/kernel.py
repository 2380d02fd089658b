"""SymPy expressions as one NumPy function, for use inside the library."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from sympy import Expr, Symbol, sympify

from symasym.codegen.care import careful
from symasym.codegen.graph import Graph, Routine
from symasym.codegen.lowering import Nodes
from symasym.codegen.targets.numpy import NumpyPrinter


@cache
def _control() -> dict[str, Any]:
    """The functions for branches and loops that printed code calls."""
    namespace: dict[str, Any] = {"np": np}
    exec((files("symasym") / "templates/code/numpy_control.txt").read_text(encoding="utf-8"), namespace)
    return namespace


class Kernel:
    """Gives a tuple with one array for each output. It pickles, as its source."""

    def __init__(self, source: str, name: str, size: int, broadcast: bool) -> None:
        self.source, self._name, self._size, self._broadcast = source, name, size, broadcast
        namespace = dict(_control())
        if "special." in source:
            from scipy import special

            namespace["special"] = special
        exec(source, namespace)
        self._function: Callable[..., Any] = namespace[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self.source, self._name, self._size, self._broadcast)

    @np.errstate(all="ignore")
    def __call__(self, *arguments: Any) -> tuple[Any, ...]:
        arrays = [np.asarray(argument, dtype=float) for argument in arguments]
        found = self._function(*arrays)
        results = (found,) if self._size == 1 else found
        if not self._broadcast:
            return results
        shape = np.broadcast(*{array.shape: array for array in arrays}.values()).shape
        return tuple(
            [value if getattr(value, "shape", None) == shape else np.full(shape, value) for value in results]
        )


def routine_kernel(routine: Routine, *, broadcast: bool = True) -> Kernel:
    printed = NumpyPrinter(reserved=_control()).print([routine])
    lines = []
    for function in printed:
        body = [*function.statements, f"return ({', '.join(function.results)})"]
        lines += [
            f"def {function.name}({', '.join(function.parameters)}):",
            *(f"    {line}" for line in body),
        ]
    return Kernel("\n".join(lines), printed[-1].name, len(routine.outputs), broadcast)


def numpy_kernel(outputs: Sequence[Expr], arguments: Sequence[Symbol], *, broadcast: bool = True) -> Kernel:
    """A function of the arguments that gives the outputs, with shared parts computed once and no warnings.

    Each result has the broadcast shape of all the arguments, or without `broadcast` that of the arguments on
    which it depends. A result may be one of the arguments, or another result, so do not change it in place.
    """
    graph = Graph()
    parameters = tuple(graph.name(f"x{place}") for place in range(len(arguments)))
    nodes = Nodes(graph, dict(zip(arguments, parameters, strict=True)))
    results = tuple(nodes.constant(careful(sympify(output, strict=True))) for output in outputs)
    return routine_kernel(Routine("kernel", parameters, results), broadcast=broadcast)
