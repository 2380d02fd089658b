"""The symbols in which the results common to all families are written.

Series are graded by ε = n^(−1/2). Their coefficients are polynomials in x, t, r and the invariants.
"""

from functools import cache

from sympy import Add, Expr, Rational, Symbol

from symasym.algebra.graded import Graded
from symasym.algebra.polynomials import Ring
from symasym.theory.records import invariant_names

x, t, r, n = Symbol("x"), Symbol("t"), Symbol("r"), Symbol("n")
THIRD_ORDER_DEGREE = 4
"""The degree that reaches 1/n, which is as far as the classical theorems go."""


@cache
def ring_of(degree: int) -> Ring:
    """The polynomials in ε, x, t, r and the invariants up to `degree`."""
    names = ["x", "t", "r", *invariant_names(degree).values()]
    return Ring({**{name: Symbol(name) for name in names}, "epsilon": n ** Rational(-1, 2)})


def expanded(series: Graded, ring: Ring) -> Expr:
    """The series as a plain sum of monomials, each with its power of n."""
    return ring.expression(sum(term * ring["epsilon"] ** k for k, term in enumerate(series.terms)))


def by_order(series: Graded, ring: Ring, first: int = 1) -> dict[int, Expr]:
    """{k: the coefficient of n^(−k/2)}, from order `first`."""
    return {k: ring.expression(series[k]) for k in range(first, series.order + 1)}


def in_powers_of_n(terms: dict[int, Expr]) -> Expr:
    """Σ terms[k] n^(−k/2), with each order kept together."""
    return Add(*(term * n ** Rational(-k, 2) for k, term in terms.items()))


def through(order: int) -> str:
    """Words for the last order that a claim covers."""
    return "through 1/n" if order == 2 else f"through n^(−{Rational(order, 2)})"


def without_gammas(series: Graded) -> Graded:
    """The series with every γ_ij set to 0."""
    gammas = {name: 0 for name in series[0].context().names() if name.startswith("gamma")}
    return series.map(lambda term: term.subs(gammas)) if gammas else series
