"""Central differences, for derivatives with no closed form, such as a Bessel function's by its order."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache

from sympy import finite_diff_weights

from symasym.codegen.control import precision
from symasym.codegen.functions import log, maximum, minimum, sqrt
from symasym.codegen.graph import Node

_ACCURACY = 10
"""The order of the rule. Derivative k keeps a share 10/(10 + k) of the digits."""


@cache
def _weights(order: int) -> dict[int, Fraction]:
    reach = (order - 1) // 2 + _ACCURACY // 2
    places = list(range(-reach, reach + 1))
    weights = finite_diff_weights(order, places, 0)[order][-1]
    return {place: Fraction(int(w.p), int(w.q)) for place, w in zip(places, weights, strict=True) if w}


def smooth_length(name: str, shape: Node, last: Node) -> Node:
    """A length over which a function is smooth in a shape or an order. `last` is its last argument."""
    if name in ("log_besseli", "besseli_ratio"):
        return abs(shape + 1) / 2
    if name in ("log_besselk", "besselk_ratio"):
        return maximum(maximum(abs(shape), last) / 2, 2 / (2 + maximum(-log(last), 0)))
    if name == "uppergamma":
        return 2 / (2 + abs(log(last)))
    if "bessel" in name:
        return shape.graph.one
    if name == "gamma_share":
        return minimum(shape, maximum(sqrt(shape), 2)) / 2
    if name == "gamma_series":
        return maximum(sqrt(shape + 1), shape - last) / 2
    return minimum(abs(shape - 1 if name == "zeta" else shape) / 2, 1)  # half way to the singularity


def derivative(function: Callable[[Node], Node], at: Node, order: int, length: Node) -> Node:
    step = length * precision(at.graph, Fraction(1, order + _ACCURACY))
    terms = (weight * function(at + place * step) for place, weight in _weights(order).items())
    return sum(terms, at.graph.zero) / step**order
