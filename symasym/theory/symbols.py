"""The symbols in which the results common to all families are written.

Series are graded by ε = n^(−1/2). Their coefficients are polynomials in x, t, r and the invariants.
"""

from functools import cache

from sympy import Add, Expr, Rational, Symbol

from symasym.algebra.graded import Graded
from symasym.algebra.polynomials import Ring
from symasym.theory.records import invariant_names

x, t, r, n = Symbol("x"), Symbol("t"), Symbol("r"), Symbol("n")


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
