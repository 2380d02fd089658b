"""The array loops of the compiled targets.

A first pass has no call and no branch, so the compiler can vectorise it. It gives NaN at the few points that
need a patch, and a second pass gives those to the scalar function. What depends on the constants alone is
worked out before the loop.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from symasym.codegen.graph import Graph, Node, Routine, in_order
from symasym.codegen.program import Function


@dataclass(frozen=True)
class Loop:
    prepare: Routine
    """From the keywords to the values that are the same at every point."""
    point: Routine
    """From the arguments and those values to the result, or NaN."""


def _inlined(routine: Routine, args: Sequence[Node], varying: set[Node]) -> list[Node]:
    """The outputs in the graph of `args`. Each node that depends on one of `varying` joins that set."""
    graph = args[0].graph
    copies: dict[Node, Node] = dict(zip(routine.parameters, args, strict=True))
    items: dict[Node, list[Node]] = {}
    for node in in_order(routine.outputs):
        if node.op == "item" and node.args[0] in items:
            copies[node] = items[node.args[0]][node.data]
        elif node not in copies:
            parts = [copies[arg] for arg in node.args]
            moves = not varying.isdisjoint(parts)
            if node.op == "call" and moves:
                items[node] = _inlined(node.data, parts, varying)
            elif node.op == "patch" and moves:
                usual = parts[1 : 1 + len(node.data.outputs)]
                items[node] = [graph.select(parts[0], graph.nan, value) for value in usual]
                varying.update(items[node])
            else:
                copies[node] = graph.node(node.op, tuple(parts), node.data)
                copies[node].label = copies[node].label or node.label
                varying.update([copies[node]] if moves else [])
    return [copies[output] for output in routine.outputs]


def loop_of(function: Function) -> Loop:
    assert function.routine is not None
    graph, count = Graph(), len(function.arguments)
    parameters = [graph.name(parameter.data) for parameter in function.routine.parameters]
    varying = set(parameters[:count])
    (result,) = _inlined(function.routine, parameters, varying)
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
