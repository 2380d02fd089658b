"""Special functions at arguments for which the libraries have no value. Each routine runs only there."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from math import perm
from typing import Any

from sympy import Poly, Rational, Symbol

from symasym.codegen import control
from symasym.codegen.functions import FUNCTIONS, exp, expm1, is_finite, log, log1p, power, sqrt
from symasym.codegen.graph import Node, Routine

DEBYE_TERMS = 10
LARGE_ORDER = 20


@cache
def _debye_polynomials() -> list[Poly]:
    t = Poly(Symbol("t"))
    found = [t**0]
    for _ in range(DEBYE_TERMS):
        slope, area = found[-1].diff(), ((1 - 5 * t**2) * found[-1]).integrate()
        found.append((4 * t**2 * (1 - t**2) * slope + area) * Rational(1, 8))
    return found


def debye_sum(order: int, w: Node, t: Node) -> Node:
    """A derivative by t of Σ U_k(t) wᵏ, where the U_k are Debye's polynomials."""
    total, powers = t.graph.zero, [w**k for k in range(DEBYE_TERMS + 1)]
    for j in range(3 * DEBYE_TERMS, order - 1, -1):
        weights = zip(powers, (polynomial.nth(j) for polynomial in _debye_polynomials()), strict=True)
        coefficient = sum(part * Fraction(int(c.p), int(c.q)) for part, c in weights if c)
        total = total * t + coefficient * perm(j, order)
    return total


def debye(v: Any, z: Any, sign: Any, sqrt: Any, log: Any, pi: Any, series: Any) -> Any:
    """log I (sign 1) or log K (sign −1) for a large order and any z, as an expression or on nodes."""
    size = sqrt(v * v + z * z)
    leading = sign * (size - v * log(v + size) - log(pi) / 2) + sign * v * log(z) - log(2 * size) / 2
    return leading + log(series(0, sign / v, v / size))


@cache
def _debye() -> Routine:
    def body(v: Node, z: Node, sign: Node) -> list[Node]:
        return [debye(v, z, sign, sqrt, log, v.graph.apply("pi"), debye_sum)]

    summary = "log I (sign 1) or log K (sign -1) of a large order, by Debye's series."
    return control.routine("debye", ("v", "z", "sign"), False, body, summary)


def _log_bessel(name: str, sign: int) -> Callable[[Node, Node], Node]:
    """Even the scaled functions leave the range of a double when the order is far above the argument."""

    def logarithm(v: Node, z: Node) -> Node:
        usual, order = FUNCTIONS[name](v, z), v if sign > 0 else abs(v)
        is_lost = (order > LARGE_ORDER) & ~(abs(usual - sign * z) < 600)
        return usual if v.graph.exact else v.graph.patch(is_lost, _debye(), (order, z, sign), [usual])[0]

    return logarithm


def _bessel_ratio(name: str, sign: int) -> Callable[[Node, Node], Node]:
    def body(v: Node, z: Node) -> list[Node]:
        above, below = (v.graph.call(_debye(), order, z, sign)[0] for order in (v + 1, v))
        return [exp(above - below)]

    routine = cache(lambda: control.routine(name, ("v", "z"), False, body, "The ratio, for a large order."))

    def ratio(v: Node, z: Node) -> Node:
        usual, scaled = FUNCTIONS[name](v, z), v.graph.apply("ive" if sign > 0 else "kve", v + 1, z)
        is_lost = (v > LARGE_ORDER) & ~((scaled > Fraction(1, 10**280)) & (scaled < 10**280))
        return usual if v.graph.exact else v.graph.patch(is_lost, routine(), (v, z), [usual])[0]

    return ratio


@cache
def _upper_gamma_integral(exact: bool) -> Routine:
    def along(s: Node, a: Node, z: Node, length: Node) -> list[Node]:
        return [exp(a * s * length - z * expm1(s * length))]

    integrand = control.routine(
        "gamma_tail", ("s", "a", "z", "length"), exact, along, "At t = z exp(s length)."
    )

    def body(a: Node, z: Node) -> list[Node]:
        length = log1p(-log(a.graph.apply("eps")) / z)
        return [exp(a * log(z) - z) * length * control.integrate(integrand, [a, z, length])]

    return control.routine("upper_gamma", ("a", "z"), exact, body, "The upper incomplete gamma, for a <= 0.")


def _upper_gamma(a: Node, z: Node) -> Node:
    usual = FUNCTIONS["uppergamma"](a, z)
    is_lost = (a <= 0) & ~is_finite(usual)
    return a.graph.patch(is_lost, _upper_gamma_integral(a.graph.exact), (a, z), [usual])[0]


def _exponential_integral(v: Node, z: Node) -> Node:
    """The libraries take a whole order only."""
    if v.op == "number" and v.data.denominator == 1 and v.data >= 0:
        return FUNCTIONS["expint"](v, z)
    return power(z, v - 1) * _upper_gamma(1 - v, z)


EVERYWHERE: dict[str, Callable[..., Node]] = FUNCTIONS | {
    "log_besseli": _log_bessel("log_besseli", 1),
    "log_besselk": _log_bessel("log_besselk", -1),
    "besseli_ratio": _bessel_ratio("besseli_ratio", 1),
    "besselk_ratio": _bessel_ratio("besselk_ratio", -1),
    "uppergamma": _upper_gamma,
    "expint": _exponential_integral,
}
"""The table of functions.py, with these in place of the plain ones."""
