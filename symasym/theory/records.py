"""The records that every result is made of."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from sympy import Expr

Form = Literal["exponential", "location"]
Index = tuple[int, int]
"""(i, j): i derivatives by the parameter and j by the variable."""


@dataclass(frozen=True)
class Check:
    """A claim that was tested by machine, and its outcome."""

    claim: str
    holds: bool


@dataclass(frozen=True)
class Step:
    """One step of a derivation: what it substitutes, and the array after it."""

    name: str
    substitution: tuple[tuple[Expr, Expr], ...]
    """Pairs (new quantity, what it equals)."""
    array: tuple[tuple[Expr, ...], ...]


def invariant_names(degree: int) -> Mapping[Index, str]:
    """The invariants up to `degree`, by their place in the array."""
    names: dict[Index, str] = {}
    for total in range(3, degree + 1):
        names[total, 0] = f"alpha{total}"
        for i in range(2, total - 1):
            names[i, total - i] = "gamma" if total == 4 else f"gamma_{i}_{total - i}"
    return names
