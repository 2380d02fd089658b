"""SymPy expressions become nodes. `Nodes` is a domain of the series engine, so their derivatives do too."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import factorial
from typing import Any

import sympy
from sympy import Expr, S, Symbol

from symasym.algebra.balls import evaluate
from symasym.algebra.domain import combine
from symasym.algebra.partials import Partial
from symasym.algebra.root import root
from symasym.algebra.taylor import taylor
from symasym.codegen import control, differences
from symasym.codegen.extremes import EVERYWHERE
from symasym.codegen.folding import BITS
from symasym.codegen.functions import exp, maximum, minimum, select, sign
from symasym.codegen.graph import Graph, Node
from symasym.codegen.remainders import Remainder
from symasym.errors import ModelError

_SLOTS = [sympy.Dummy(f"z{place}") for place in range(8)]


class Nodes:
    """The nodes of one graph, with some symbols bound to them."""

    def __init__(self, graph: Graph, bindings: Mapping[Symbol, Node]) -> None:
        self.graph = graph
        self._known: dict[Expr, Node] = dict(bindings.items())

    def constant(self, expr: Expr) -> Node:
        if expr not in self._known:
            self._known[expr] = self._lower(expr)
        return self._known[expr]

    def is_zero(self, value: Node) -> bool:
        return value is self.graph.zero

    def choose(self, test: Node, if_positive: Node, otherwise: Node) -> Node:
        return select(test > 0, if_positive, otherwise)

    def apply(self, function: Any, args: Sequence[Node]) -> Node:
        if issubclass(function, Partial):
            half = len(args) // 2
            return self._partial(function.of, [int(order.data) for order in args[:half]], list(args[half:]))
        if issubclass(function, Remainder):
            return function.on_nodes(*args)
        if function.__name__ not in EVERYWHERE:
            raise ModelError(f"cannot generate code for the function {function.__name__}")
        try:
            return EVERYWHERE[function.__name__](*args)
        except TypeError:
            raise ModelError(
                f"cannot generate code for {function.__name__} of {len(args)} arguments"
            ) from None

    def _partial(self, function: Any, orders: list[int], args: list[Node]) -> Node:
        """Derivatives by the last argument are exact, and those by the others are differences of them."""
        shapes = orders if function is sympy.zeta and len(args) == 1 else orders[:-1]
        place = next((k for k, order in enumerate(shapes) if order), None)
        if place is not None:

            def moved(value: Node) -> Node:
                fewer = [*orders[:place], 0, *orders[place + 1 :]]
                return self._partial(function, fewer, [*args[:place], value, *args[place + 1 :]])

            length = differences.smooth_length(function.__name__, args[place], args[-1])
            return differences.derivative(moved, args[place], orders[place], length)
        slots = _SLOTS[: len(args)]
        nodes = Nodes(self.graph, dict(zip(slots[:-1], args, strict=False)))
        return taylor(function(*slots), slots[-1], args[-1], orders[-1], nodes)[-1] * factorial(orders[-1])

    def _integral(self, expr: sympy.Integral) -> Node:
        ((variable, low, high),) = expr.limits
        symbols = sorted(expr.free_symbols, key=sympy.default_sort_key)

        def body(s: Node, *values: Node) -> list[Node]:
            given = dict(zip(symbols, values, strict=True))
            start, stop = map(Nodes(s.graph, given).constant, (low, high))
            along = Nodes(s.graph, given | {variable: start + s * (stop - start)})
            return [along.constant(expr.function) * (stop - start)]

        names = ("s", *(f"given{place}" for place in range(len(symbols))))
        integrand = control.routine(
            "integrand", names, self.graph.exact, body, "To integrate over 0 < s < 1."
        )
        return control.integrate(integrand, [self.constant(symbol) for symbol in symbols])

    def _lower(self, expr: Expr) -> Node:
        graph = self.graph
        if expr.is_Rational or expr.is_Float:
            exact = sympy.Rational(expr)
            return graph.number(Fraction(int(exact.p), int(exact.q)))
        if expr.is_Atom:
            return self._atom(expr)
        if isinstance(expr, sympy.Integral):
            return self._integral(expr)
        if isinstance(expr, root):
            return self._root(expr)
        if isinstance(expr, sympy.Max | sympy.Min):
            result, *others = map(self.constant, expr.args)
            for other in others:
                result = (maximum if isinstance(expr, sympy.Max) else minimum)(other, result)
            return result
        if isinstance(expr, sympy.DiracDelta):
            return graph.zero
        if expr.is_Add:  # the number goes last, where log1p and expm1 look for it
            number, rest = expr.as_coeff_Add()
            if number:
                return self.constant(rest) + self.constant(number)
        return combine(expr, self.constant, self)

    def _atom(self, expr: Expr) -> Node:
        graph = self.graph
        if expr is S.Pi or expr is S.EulerGamma:
            return graph.apply("pi" if expr is S.Pi else "euler")
        if expr is S.Exp1:
            return exp(graph.one)
        if expr.is_Symbol:
            raise ModelError(f"{expr} has no value")
        return {S.Infinity: graph.inf, S.NegativeInfinity: -graph.inf}.get(expr, graph.nan)

    def _root(self, expr: root) -> Node:
        graph, (equation, unknown, *ends) = self.graph, expr.args
        if len(ends) > 2:
            raise ModelError("a root with a fifth argument cannot be exported; narrow its interval instead")
        symbols = sorted(expr.free_symbols, key=sympy.default_sort_key)
        known = None if symbols else evaluate(expr, BITS // 3)
        if known is not None and not graph.exact:
            return self.constant(known)

        def body(x: Node, direction: Node, *values: Node) -> list[Node]:
            value, slope = taylor(
                equation, unknown, x, 1, Nodes(x.graph, dict(zip(symbols, values, strict=True)))
            )
            return [value * direction, slope * direction, x.graph.inf]

        names = ("x", "direction", *(f"given{place}" for place in range(len(symbols))))
        falling = control.routine(
            "equation", names, graph.exact, body, "An equation that defines a constant."
        )
        low, high = map(self.constant, ends)
        values = [self.constant(symbol) for symbol in symbols]
        start = control.inside(low, high) if known is None else self.constant(sympy.Float(known, 17))
        direction = graph.one if known is None else -sign(graph.call(falling, start, 1, *values)[1])
        found, is_found, _ = control.solve(falling, start, low, high, [direction, *values])
        if known is not None:
            return found
        # A zero where the equation falls comes first; one where it rises is sought only if there is none.
        rising, is_rising, _ = control.solve(
            falling, select(is_found, graph.nan, start), low, high, [-graph.one, *values]
        )
        return select(is_found, found, select(is_rising, rising, graph.nan))
