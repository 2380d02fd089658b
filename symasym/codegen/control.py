"""Solving an equation and integrating, written once as routines that every target prints."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache

from symasym.codegen.functions import asinh, exp, is_finite, log, maximum, minimum, power, select, sinh, sqrt
from symasym.codegen.graph import Graph, Node, Operand, Routine
from symasym.codegen.naming import unused_name

Body = Callable[..., Sequence[Operand]]

_MOST_STEPS = 200
_MOST_HALVINGS = 9


def routine(name: str, parameters: Sequence[str], exact: bool, body: Body, summary: str = "") -> Routine:
    """The routine whose outputs `body` makes from its parameters."""
    graph = Graph(exact)
    taken: set[str] = set()
    names = tuple(graph.name(unused_name(parameter, taken)) for parameter in parameters)
    return Routine(name, names, tuple(map(graph.lift, body(*names))), summary)


def precision(graph: Graph, exponent: Fraction) -> Node:
    """The working precision, to a power."""
    return power(graph.apply("eps"), graph.number(exponent))


def inside(low: Node, high: Node) -> Node:
    """An unremarkable point of an interval."""
    has_low, has_high = low > -low.graph.inf, high < high.graph.inf
    if low is -low.graph.inf:
        return low.graph.zero if high is high.graph.inf else select(has_high, high - 1, 0)
    if high is high.graph.inf:
        return select(has_low, low + 1, 0)
    return select(has_low, select(has_high, (low + high) / 2, low + 1), select(has_high, high - 1, 0))


@cache
def _search(exact: bool) -> Routine:
    def body(low: Node, high: Node, reach: Node) -> list[Node]:
        graph = low.graph
        small, large = minimum(abs(low), abs(high)), maximum(abs(low), abs(high))
        side = select(high > 0, 1, -1)
        uneven = select(small > 0, side * sqrt(small) * sqrt(large), side * large / (reach + 1))
        uneven = select((low < 0) & (high > 0), sinh((asinh(low) + asinh(high)) / 2), uneven)
        between = select(large > 8 * small, uneven, low / 2 + high / 2)
        stride = reach * maximum(small, 1)
        found = select(high < graph.inf, select(low > -graph.inf, between, high - stride), low + stride)
        return [found, minimum(reach * (reach + 1), 2**100)]

    summary = "A point of the bracket that halves it, in magnitude if it is wide; and a longer reach."
    return routine("search", ("low", "high", "reach"), exact, body, summary)


def solve(
    equation: Routine, start: Node, low: Node, high: Node, args: Sequence[Node]
) -> tuple[Node, Node, Node]:
    """Where a falling function crosses zero, by Newton's method inside a shrinking bracket.

    `equation(x, *args)` gives the function, its slope, and a length of x over which the slope is about
    constant. The results are the zero, a test that it was found, and the last value.
    """
    graph = start.graph

    def step(
        x: Node, below: Node, above: Node, real: Node, moved: Node, reach: Node, left: Node, *rest: Node
    ) -> list[Node]:
        value_before, low_end, high_end, *fixed = rest
        inner = x.graph
        value, slope, length = inner.call(equation, x, *fixed)
        move = (-value / slope).named("move")
        is_real = (abs(value) > 0) | (slope < 0)
        # Where the function is not real, the zero is on the side of the last point at which it was.
        rises = ((value > 0) | (~is_real & (x < real))).named("rises")
        below, above = select(rises, x, below), select(rises, above, x)
        ahead, size = x + move, abs(move)
        room = minimum(minimum(length, 1 + abs(x)), minimum(x - low_end, high_end - x)).named("room")
        rounding = 4 * inner.apply("eps") * abs(x)
        is_stuck = above - below <= rounding
        tolerance = select(is_stuck, precision(inner, Fraction(1, 4)), precision(inner, Fraction(1, 2)))
        is_found = ((slope < 0) & (size < maximum(tolerance * room, minimum(rounding, room / 4)))).named(
            "found"
        )
        is_usable = (slope < 0) & (below < ahead) & (ahead < above) & (size < moved * Fraction(3, 4))
        after, reach = inner.patch(
            ~(is_found | is_usable), _search(inner.exact), (below, above, reach), (ahead, reach)
        )
        is_over = is_found | is_stuck | (left < 1) | ~(abs(after) < 2**1023)
        state = [after, below, above, select(is_real, x, real), abs(after - x), reach]
        return [
            is_over,
            *state,
            select(is_found, -1, left - 1 + select(left < 1, 1, 0)),
            select(is_real, value, value_before),
        ]

    state = ("x", "below", "above", "last_real", "moved", "reach", "steps_left", "last_value")
    fixed = [parameter.data for parameter in equation.parameters[1:]]
    summary = "One step of Newton's method, or of a search where that would leave the bracket or crawl."
    stepper = routine(
        f"{equation.name}_step", (*state, "low_end", "high_end", *fixed), graph.exact, step, summary
    )
    most = _MOST_STEPS - graph.apply("floor", log(graph.apply("eps")))
    most = select(is_finite(start), most, 0)
    last = graph.iterate(
        stepper, (start, low, high, inside(low, high), graph.inf, 1, most, graph.nan), (low, high, *args)
    )
    return last[0], last[6] < 0, last[7]


def integrate(integrand: Routine, args: Sequence[Node]) -> Node:
    """∫ integrand(s, *args) ds over (0, 1), by the tanh-sinh rule. NaN if it does not settle."""
    graph = args[0].graph
    fixed = [parameter.data for parameter in integrand.parameters[1:]]

    def add_pair(t: Node, total: Node, stride: Node, *values: Node) -> list[Node]:
        inner, pi = t.graph, t.graph.apply("pi")
        s = 1 / (1 + exp(pi * sinh(t)))
        weight = pi * inner.apply("cosh", t) * s * (1 - s)
        pair = inner.call(integrand, s, *values)[0] + inner.call(integrand, 1 - s, *values)[0]
        return [s < inner.apply("eps"), t + stride, total + weight * pair]

    summary = "Add the next pair of points of the tanh-sinh rule."
    adder = routine(
        f"{integrand.name}_pair", ("t", "total", "stride", *fixed), graph.exact, add_pair, summary
    )

    def halve(stride: Node, estimate: Node, *values: Node) -> list[Node]:
        inner = stride.graph
        better = (estimate + stride * inner.iterate(adder, (stride / 2, 0), (stride, *values))[1]) / 2
        is_moving = abs(better - estimate) > precision(inner, Fraction(9, 20)) * abs(better)
        is_late = stride < Fraction(1, 2**_MOST_HALVINGS)
        is_over = is_late | (~is_moving & (stride < Fraction(1, 4)))
        return [is_over, stride / 2, select(is_late & is_moving, inner.nan, better)]

    summary = "Halve the spacing of the tanh-sinh rule."
    halver = routine(f"{integrand.name}_halve", ("stride", "estimate", *fixed), graph.exact, halve, summary)
    centre = graph.apply("pi") / 4 * graph.call(integrand, Fraction(1, 2), *args)[0]
    coarse = graph.iterate(adder, (1, centre), (1, *args))[1]
    return graph.iterate(halver, (1, coarse), args)[1]
