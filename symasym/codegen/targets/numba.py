"""Numba: scalar functions, which the compiler inlines into loops."""

from collections.abc import Sequence
from functools import cache
from math import factorial
from typing import Any, ClassVar

import mpmath

from symasym.codegen.primitives import PRIMITIVES
from symasym.codegen.printer import Printer

_VECTORISED = ("exp", "expm1", "log", "log1p", "ndtr")
"""Numba has no vector library, so the template has forms of these with no call and no branch."""
_TAIL_TERMS, _TAIL_CENTRE = 22, 5


class NumbaPrinter(Printer):
    target = "numba"
    words: ClassVar[dict[str, str]] = {"and": "{0} & {1}", "or": "{0} | {1}", "not": "not {0}"}

    def spelling(self, name: str) -> str:
        if self._is_vector and name in _VECTORISED:
            return f"_vector_{name}({{0}})"
        return super().spelling(name)

    def vector_forms(self) -> dict[str, Any]:
        """The constants and polynomials of the template's vectorised functions."""
        return _vector_forms()

    def from_scipy(self) -> dict[str, int]:
        """The functions of scipy.special that have been printed, with their numbers of arguments."""
        spelt = {name: PRIMITIVES[name].numba or "" for name in sorted(self.uses) if name in PRIMITIVES}
        return {name: text.count("{") for name, text in spelt.items() if text.startswith("_scipy_")}


def _polynomial(coefficients: Sequence[float], z: str) -> str:
    """Horner's form in z², for the even and the odd powers apart, so that the two chains run side by side."""

    def chain(part: Sequence[float]) -> str:
        return repr(part[0]) if len(part) == 1 else f"({part[0]!r} + {z}2 * {chain(part[1:])})"

    return f"{chain(coefficients[::2])} + {z} * {chain(coefficients[1::2])}"


@cache
def _vector_forms() -> dict[str, Any]:
    mp = mpmath.mp.clone()
    mp.dps = 40

    @cache
    def scaled_tail(t: float) -> float:
        """(z + c) Φ(−z) exp(z²/2), as a function of t = (z − c)/(z + c)."""
        z = _TAIL_CENTRE * (1 + t) / (1 - t)
        return (z + _TAIL_CENTRE) * mp.ncdf(-z) * mp.exp(z * z / 2)

    log_two = mp.floor(mp.ln2 * 2**32) / 2**32  # short, so that its multiples are exact
    tail = [float(coefficient) for coefficient in reversed(mp.chebyfit(scaled_tail, (-1, 0.8), _TAIL_TERMS))]
    return {
        "log_two": (float(log_two), float(mp.ln2 - log_two)),
        "exp": _polynomial([1 / factorial(k) for k in range(2, 14)], "z"),
        "log": _polynomial([2 / k for k in range(3, 22, 2)], "z"),
        "tail": _polynomial(tail, "t"),
        "centre": _TAIL_CENTRE,
    }
