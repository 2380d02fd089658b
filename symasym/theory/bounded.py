"""The terms beyond r*, held bounded: the corrected probability is Φ(r* + correction).

Where the series is good, the correction is exactly Σ n^(−k/2) R_k(r). The series is only asymptotic, and it
fails in two ways.

- Far out in r the polynomials overwhelm r*. So their argument follows r up to ±3.5 and then levels off,
  and from there the sum fades as 1/r. That keeps the ratio of the two tail areas bounded, however small.
- With large invariants the terms grow with k, at every r. So each order has a weight, which is 1 until the
  order is too large and then falls to 0. Weights are free of θ, so they put no jump in a significance curve.

For any invariants, |correction| < min(1, 4/|r|) and |d correction/dr| < 1/4.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from sympy import Abs, Add, Expr, Max, Min, Rational, S, Symbol

from symasym.algebra.polynomials import coefficients
from symasym.theory.beyond_rstar import FIRST_ORDER, beyond_rstar
from symasym.theory.records import invariant_names
from symasym.theory.symbols import n, r

REACH = Rational(7, 2)
"""The polynomials are used as they are for |r| up to this."""
FURTHEST = REACH + Rational(8, 15)
"""Their argument levels off at this."""
LEADING_SIZE = Rational(1, 20)
"""Orders 3 and 4 are trusted up to this size, on the normal scale, …"""
CONFIRMED_SIZE = Rational(1, 4)
"""… and up to this one where orders 5 and 6 are at most half as large."""
LATER_SHARE = Rational(7, 10)
"""A later order is trusted up to this share of the size of orders 3 and 4, …"""
HARMLESS_SIZE = Rational(1, 500)
"""… and up to this size in any case, since the leading orders may vanish by chance."""
STEEPEST = Rational(1, 8)
"""The later orders together are trusted up to this slope in r. That of r* is about 1."""
LARGEST = 1000
"""An invariant of order k is cut off at this to the power k: far past all trust, and short of overflow."""


@dataclass(frozen=True)
class BoundedCorrection:
    """A straight-line formula in r, n and the invariants of the exponential form."""

    assignments: tuple[tuple[Symbol, Expr], ...]
    """Each uses only earlier ones. Those that are free of r come first."""
    correction: Expr


@cache
def bounded_correction(degree: int) -> BoundedCorrection:
    """What to add to r* at that degree. Below degree 5 it is 0."""
    if degree - 2 < FIRST_ORDER:
        return BoundedCorrection((), S.Zero)
    lines = _Lines()
    orders = _coefficients(degree, lines)
    weights = _weights(orders, lines)
    powers = range(max(map(max, orders.values())) + 1)

    def weighted(j: int, kept: Iterable[int]) -> Expr:
        return Add(*(weights[k] * orders[k][j] for k in kept if j in orders.get(k, ())))

    summed = [weighted(j, (3, 4)) for j in powers]
    if 5 in orders:
        later = [lines.name(f"later_{j}", weighted(j, range(5, degree - 1))) for j in powers]
        slope = Add(*(max(j, 1) * FURTHEST ** (j - 1) * Abs(later[j]) for j in powers))
        damping = lines.name("damping", _trust(slope**2, STEEPEST**2))
        summed = [summed[j] + damping * later[j] for j in powers]
    *lower, polynomial = (lines.name(f"term_{j}", summed[j]) for j in powers)
    held = _held_root(lines)
    for coefficient in reversed(lower):
        polynomial = polynomial * held + coefficient
    fading = Max(Abs(held), REACH, evaluate=False) / Max(Abs(r), REACH, evaluate=False)
    return BoundedCorrection(tuple(lines), polynomial * fading)


class _Lines(list[tuple[Symbol, Expr]]):
    def name(self, name: str, value: Expr) -> Symbol:
        self.append((Symbol(name), value))
        return Symbol(name)


def _coefficients(degree: int, lines: _Lines) -> dict[int, dict[int, Expr]]:
    """{k: {j: the coefficient of r^j in n^(−k/2) R_k}}."""
    found = beyond_rstar(degree)
    ring = found.observed.model.ring
    orders = {
        k: {j: ring.expression(c) for j, c in enumerate(coefficients(found.remainder[k], "r")) if c}
        for k in range(FIRST_ORDER, degree - 1)
    }
    used = set().union(*(c.free_symbols for order in orders.values() for c in order.values()))
    scaled = {}
    for (i, j), name in invariant_names(degree).items():
        if Symbol(name) in used:
            k = i + j - 2
            value = _clip(Symbol(name) * n ** Rational(-k, 2), S(LARGEST) ** k)
            scaled[Symbol(name)] = lines.name(f"scaled_{name}", value)
    return {
        k: {j: lines.name(f"order_{k}_{j}", c.xreplace(scaled)) for j, c in order.items()}
        for k, order in orders.items()
    }


def _weights(orders: dict[int, dict[int, Expr]], lines: _Lines) -> dict[int, Expr]:
    """Sizes are sums of squares at |r| = REACH. An order that loses trust takes all later ones with it."""
    sizes = {
        k: lines.name(f"size_{k}", Add(*(c**2 * REACH ** (2 * j) for j, c in order.items())))
        for k, order in orders.items()
    }
    leading = sizes[3] + sizes.get(4, S.Zero)
    allowed = LEADING_SIZE**2
    if 6 in sizes:
        allowed += CONFIRMED_SIZE**2 * _trust(sizes[5] + sizes[6], leading / 4 + HARMLESS_SIZE**2)
    weight = lines.name("weight_3", _trust(leading, allowed))
    weights = {3: weight, 4: weight}
    for k in range(5, max(sizes) + 1):
        trust = _trust(sizes[k], LATER_SHARE**2 * leading + HARMLESS_SIZE**2)
        weights[k] = lines.name(f"weight_{k}", weights[k - 1] * trust)
    return weights


def _trust(size: Expr, allowed: Expr) -> Expr:
    """1 up to the allowed size, and then falling smoothly as its inverse square."""
    return 1 / (1 + Max(size / allowed - 1, 0, evaluate=False) ** 2)


def _held_root(lines: _Lines) -> Expr:
    """r up to ±REACH, and constant one unit further out, with two continuous derivatives."""
    inside = lines.name("r_inside", _clip(r, REACH))
    beyond = lines.name("r_beyond", _clip(r - inside, S.One))
    return lines.name("r_held", inside + beyond - 2 * beyond**3 / 3 + beyond**5 / 5)


def _clip(value: Expr, limit: Expr) -> Expr:
    return Max(Min(value, limit, evaluate=False), -limit, evaluate=False)
