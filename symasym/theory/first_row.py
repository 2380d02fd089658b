"""Row 0 of the array, from "the density integrates to 1 for every t".

The density is pdf(x − t) exp(Σ ε^k L_k), with L_k = K_k(t, x) + h_k(x). Rows 1 and below give K_k, and
row 0 gives h_k. At order k the density's term is h_k plus a polynomial that is already known, and its mean
over x ~ N(t, 1) must vanish. So h_k is minus that polynomial's mean, with the normal smoothing undone.
"""

from dataclasses import dataclass

from symasym.algebra.graded import Graded, next_of_exponential, replace
from symasym.algebra.normal import normal_mean, smooth
from symasym.algebra.polynomials import generator


@dataclass(frozen=True)
class FirstRow:
    """The solution, with what was found on the way."""

    row: Graded
    """Σ ε^k h_k(x)."""
    known_means: Graded
    """At each order, the mean of the density's term without h_k: a polynomial in t."""
    density: Graded
    """The density divided by pdf(x − t)."""


def solve_first_row(lower_rows: Graded) -> FirstRow:
    """Normalise pdf(x − t) exp(lower_rows) by a function of x alone."""
    zero = lower_rows[0]
    x, t = generator(zero, "x"), generator(zero, "t")
    exponent, density, row, means = list(lower_rows.terms), [zero + 1], [zero], [zero]
    for k in range(1, lower_rows.order + 1):
        known = next_of_exponential(exponent, density)
        means.append(normal_mean(known, "x", t))
        row.append(-replace(smooth(means[k], "t", variance=-1), "t", x))
        exponent[k] += row[k]
        density.append(known + row[k])
    return FirstRow(Graded(tuple(row)), Graded(tuple(means)), Graded(tuple(density)))
