"""The array loops of the compiled targets.

A first pass has no call and no branch, so the compiler can vectorise it. It gives NaN at the few points that
need a patch, and a second pass gives those to the scalar function. What depends on the constants alone is
worked out before the loop. Where the target can vectorise a step of Newton's method, the first pass takes a
fixed number of them, and leaves the points that need more to the second.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from symasym.codegen.graph import Graph, Node, Routine, in_order
from symasym.codegen.printer import with_callees
from symasym.codegen.program import Function

_UNROLLED_STEPS = 6


@dataclass(frozen=True)
class Loop:
    prepare: Routine
    """From the keywords to the values that are the same at every point."""
    point: Routine
    """From the arguments and those values to the result, or NaN."""


class _Inliner:
    """Copies routines into one graph, and keeps the set of nodes that vary from point to point."""

    def __init__(self, graph: Graph, arguments: Sequence[Node], vectorised: Collection[str]) -> None:
        self.graph, self.varying, self.vectorised = graph, set(arguments), vectorised
        self.settled: list[Node] = []
        """The tests that the unrolled iterations came to their end."""

    def note(self, made: Sequence[Node]) -> None:
        for node in in_order(made):
            if not self.varying.isdisjoint(node.args):
                self.varying.add(node)

    def inlined(self, routine: Routine, args: Sequence[Node]) -> list[Node]:
        graph = self.graph
        copies: dict[Node, Node] = dict(zip(routine.parameters, args, strict=True))
        items: dict[Node, list[Node]] = {}
        for node in in_order(routine.outputs):
            if node.op == "item" and node.args[0] in items:
                copies[node] = items[node.args[0]][node.data]
            elif node not in copies:
                parts = [copies[arg] for arg in node.args]
                moves = not self.varying.isdisjoint(parts)
                if node.op == "call" and moves:
                    items[node] = self.inlined(node.data, parts)
                elif node.op == "patch" and moves:
                    usual = parts[1 : 1 + len(node.data.outputs)]
                    items[node] = [graph.select(parts[0], graph.nan, value) for value in usual]
                    self.note(items[node])
                elif node.op == "iterate" and moves and self._can_unroll(node.data):
                    items[node] = self._unrolled(node.data, parts)
                else:
                    copies[node] = graph.node(node.op, tuple(parts), node.data)
                    copies[node].label = copies[node].label or node.label
                    self.varying.update([copies[node]] if moves else [])
        return [copies[output] for output in routine.outputs]

    def _can_unroll(self, step: Routine) -> bool:
        return not any(
            node.op == "iterate" or (node.op == "apply" and node.data not in self.vectorised)
            for routine in with_callees([step])
            for node in in_order(routine.outputs)
        )

    def _unrolled(self, step: Routine, parts: Sequence[Node]) -> list[Node]:
        graph, size = self.graph, len(step.outputs) - 1
        state, done = list(parts[:size]), graph.truth(False)
        for _ in range(_UNROLLED_STEPS):
            finished, *after = self.inlined(step, [*state, *parts[size:]])
            state = [graph.select(done, old, new) for old, new in zip(state, after, strict=True)]
            done |= finished
            self.note([done, *state])
        self.settled += [done, *(value <= graph.inf for value in state)]  # a patch in a step leaves NaN
        return state


def loop_of(function: Function, vectorised: Collection[str]) -> Loop:
    """An iteration is unrolled if it applies only the `vectorised` primitives."""
    assert function.routine is not None
    graph, count = Graph(), len(function.arguments)
    parameters = [graph.name(parameter.data) for parameter in function.routine.parameters]
    inliner = _Inliner(graph, parameters[:count], vectorised)
    (result,) = inliner.inlined(function.routine, parameters)
    result, varying = graph.select(graph.every(inliner.settled), result, graph.nan), inliner.varying
    inliner.note([result])
    nodes = in_order([result])
    is_free: set[Node] = set()
    for node in nodes:
        if (
            node.op != "name"
            and all(arg in is_free for arg in node.args)
            and node.op not in ("call", "patch", "iterate")
        ):
            is_free.add(node)
    edge = [
        arg
        for node in nodes
        if node in varying
        for arg in node.args
        if arg not in varying and arg not in is_free
    ]
    fixed = list(dict.fromkeys(edge))

    inner = Graph()
    slots = [inner.name(parameter.data) for parameter in parameters[:count]]
    slots += [inner.name(f"fixed{place}") for place in range(len(fixed))]
    copies = dict(zip([*parameters[:count], *fixed], slots, strict=True))
    copies |= {node: copies[node] > 0 for node in fixed if node.is_test}
    for node in nodes:
        if node not in copies and (node in varying or node in is_free):
            copies[node] = inner.node(node.op, tuple(copies[arg] for arg in node.args), node.data)
            copies[node].label = node.label
    values = tuple(graph.select(node, 1, 0) if node.is_test else node for node in fixed)
    summary = f"{function.name} for a vectorised loop. It gives NaN where the scalar function is needed."
    return Loop(
        Routine(
            f"{function.name}_fixed", tuple(parameters[count:]), values, "What the constants alone decide."
        ),
        Routine(f"{function.name}_point", tuple(slots), (copies[result],), summary),
    )
