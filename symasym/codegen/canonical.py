"""The results common to all families, evaluated on nodes. Polynomials take Horner's form."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction

from sympy import Symbol

from symasym.algebra.graded import Graded
from symasym.algebra.polynomials import terms
from symasym.codegen.functions import exp, log, ndtr, sqrt
from symasym.codegen.graph import Graph, Node
from symasym.codegen.lowering import Nodes
from symasym.theory import symbols
from symasym.theory.bounded import bounded_correction
from symasym.theory.canonical import canonical
from symasym.theory.records import Form, invariant_names

Values = Mapping[str, Node]
"""By name. Each invariant includes its power of n."""
Term = tuple[Fraction, dict[str, int]]


def with_powers_of(root_n: Node, invariants: Values, degree: int) -> dict[str, Node]:
    """Each invariant of order k, times root_n^k."""
    return {
        name: invariants[name] * root_n ** (i + j - 2) for (i, j), name in invariant_names(degree).items()
    }


def _horner(graph: Graph, parts: Iterable[Term], values: list[tuple[str, Node]]) -> Node:
    parts = list(parts)
    place = next((k for k, (name, _) in enumerate(values) if any(name in part[1] for part in parts)), None)
    if place is None:
        return graph.number(sum(coefficient for coefficient, _ in parts))
    name, value = values[place]
    by_power: dict[int, list[Term]] = defaultdict(list)
    for part in parts:
        by_power[part[1].get(name, 0)].append(part)
    total, above = graph.zero, max(by_power)
    for power in sorted(by_power, reverse=True):
        total, above = (
            total * value ** (above - power) + _horner(graph, by_power[power], values[place + 1 :]),
            power,
        )
    return total * value**above


def summed(graph: Graph, series: Graded, values: Values) -> Node:
    zeros = {name for name, value in values.items() if value is graph.zero}
    parts = [
        (Fraction(int(coefficient.p), int(coefficient.q)), dict(powers))
        for polynomial in series.terms
        for coefficient, powers in terms(polynomial)
        if not any(name in zeros for name, _ in powers)
    ]
    return _horner(graph, parts, list(values.items()))


def array(graph: Graph, invariants: Values, degree: int, form: Form) -> list[list[Node]]:
    entries = canonical(degree, form).entries
    rows = [
        [summed(graph, entries[i, j], invariants) for j in range(degree + 1 - i)] for i in range(degree + 1)
    ]
    rows[0][0] -= log(2 * graph.apply("pi")) / 2
    return rows


def _normal_density(z: Node) -> Node:
    return exp(-z * z / 2) / sqrt(2 * z.graph.apply("pi"))


def _damped(z: Node, polynomial: Node) -> Node:
    """pdf(z) times a polynomial, which is 0 even where the polynomial overflows."""
    density = _normal_density(z)
    return z.graph.select(density > 0, density * polynomial, density)


def density(x: Node, t: Node, invariants: Values, degree: int, form: Form) -> Node:
    series = canonical(degree, form).first_row.density
    return _damped(x - t, summed(x.graph, series, {"x": x, "t": t, **invariants}))


def distribution(x: Node, t: Node, invariants: Values, degree: int, form: Form, direction: Node) -> Node:
    """F(x; t) where the direction is 1, and 1 − F where it is −1."""
    series = canonical(degree, form).cdf_series
    return ndtr(direction * (x - t)) + direction * _damped(
        x - t, summed(x.graph, series, {"x": x, "t": t, **invariants})
    )


def beyond_rstar(r: Node, invariants: Values, degree: int) -> Node:
    """What the terms above degree 4 add to r*. The invariants are those of the exponential form."""
    formula = bounded_correction(degree)
    known = {Symbol(name): value for name, value in invariants.items()} | {
        symbols.r: r,
        symbols.n: r.graph.one,
    }
    for symbol, expr in formula.assignments:
        known[symbol] = Nodes(r.graph, known).constant(expr).named(symbol.name)
    return Nodes(r.graph, known).constant(formula.correction)
