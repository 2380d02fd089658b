"""The steps of every derivation, as polynomials in the standardised entries s_i_j."""

from functools import cache

from flint import fmpq
from sympy import Symbol

from symasym.algebra.polynomials import Polynomial, Ring
from symasym.theory.records import Form
from symasym.theory.steps import STANDARD, Steps


@cache
def step_formulas(degree: int, form: Form) -> tuple[Steps, Ring]:
    """The steps on the rows below row 0, and the ring that their entries lie in."""
    names = [f"s_{i}_{j}" for i in range(1, degree + 1) for j in range(degree + 1 - i) if i + j > 2]
    ring = Ring({name: Symbol(name) for name in names})

    def entry(i: int, j: int) -> Polynomial:
        return fmpq(STANDARD[i, j]) if i + j < 3 else ring[f"s_{i}_{j}"]

    return Steps(entry, degree, form), ring
