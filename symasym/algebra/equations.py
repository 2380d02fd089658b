"""Closed-form solutions of an equation, within a small and fixed effort."""

from collections.abc import Callable
from dataclasses import dataclass, field

import sympy
from sympy import Expr, Rational, Symbol

from symasym.algebra.domain import NotSmooth
from symasym.algebra.exact import ExactField
from symasym.algebra.fractions import Fraction
from symasym.algebra.special import expit

# One-to-one functions with their inverses.
_INVERSES: dict[type, Callable[[Expr], Expr]] = {
    sympy.exp: sympy.log,
    sympy.log: sympy.exp,
    sympy.tanh: sympy.atanh,
    sympy.atanh: sympy.tanh,
    sympy.sinh: sympy.asinh,
    sympy.asinh: sympy.sinh,
    sympy.atan: sympy.tan,
    sympy.asin: sympy.sin,
    sympy.acos: sympy.cos,
    expit: lambda p: sympy.log(p / (1 - p)),
}
_PRINCIPAL_INVERSES: dict[type, Callable[[Expr], Expr]] = {
    sympy.sin: sympy.asin,
    sympy.cos: sympy.acos,
    sympy.tan: sympy.atan,
    sympy.cosh: sympy.acosh,
}


@dataclass
class Solutions:
    """Candidates, which may be complex or out of range. With `complete`, there is no other real solution."""

    candidates: list[Expr] = field(default_factory=list)
    complete: bool = True


def vanishing_factors(value: Fraction, unknown: Symbol) -> list[str]:
    """The factors of the numerator that hold the unknown and may be zero."""
    exact: ExactField = value.field
    return [
        key
        for key, power in value.factored()[1].items()
        if power > 0 and exact.names_with(exact.factor(key), unknown) and exact.factor_sign(key) is None
    ]


def solve(value: Fraction, unknown: Symbol) -> Solutions:
    """Solve value = 0 where a factor holds the unknown in one generator, as a quadratic or a power."""
    exact: ExactField = value.field
    found = Solutions()
    for key in vanishing_factors(value, unknown):
        name, *others = exact.names_with(exact.factor(key), unknown)
        if others and exact.radicals.get(others[-1], (0,))[0] == 2:
            # a + b·√p = 0 gives a² − b²p = 0, which may have more solutions.
            a, b = exact.coefficients(exact.factor(key), others[-1])
            found.candidates += solve(a * a - b * b * exact.radicals[others[-1]][1], unknown).candidates
        levels = None if others else _polynomial_roots(exact.coefficients(exact.factor(key), name))
        found.complete &= levels is not None
        for level in levels or ():
            _invert(exact.generators[name].expr, level, unknown, exact, found)
    return found


def _polynomial_roots(coefficients: list[Fraction]) -> list[Expr] | None:
    degree = len(coefficients) - 1
    if not any(coefficients[1:-1]):
        level = (-coefficients[0] / coefficients[-1]).expression() ** Rational(1, degree)
        return [level] if degree % 2 else [level, -level]
    if degree % 2 or any(coefficient for k, coefficient in enumerate(coefficients) if k % (degree // 2)):
        return None
    c, b, a = coefficients[:: degree // 2]
    radical = sympy.sqrt((b * b - a * c * 4).expression())
    levels = [
        ((side * radical - b.expression()) / (a * 2).expression()) ** Rational(2, degree) for side in (1, -1)
    ]
    return levels if degree == 2 else [*levels, *(-level for level in levels)]


def _invert(call: Expr, level: Expr, unknown: Symbol, exact: ExactField, found: Solutions) -> None:
    """Add the solutions of call = level."""
    if call == unknown:
        found.candidates.append(level)
        return
    if call.is_Pow and not call.exp.has(unknown):
        inner, target = call.base, level ** (1 / call.exp)
    elif call.is_Pow and not call.base.has(unknown):
        inner, target = call.exp, sympy.log(level) / sympy.log(call.base)
    elif call.func in _INVERSES or call.func in _PRINCIPAL_INVERSES:
        inner, target = call.args[0], (_INVERSES | _PRINCIPAL_INVERSES)[call.func](level)
        found.complete &= call.func in _INVERSES
    else:
        found.complete = False
        return
    if target.has(sympy.I, sympy.zoo, sympy.nan, sympy.oo, -sympy.oo):
        return
    try:
        # A field of its own, since taking a logarithm or a root assumes a sign.
        deeper = solve(ExactField(exact.definitions).constant(inner - target), unknown)
    except NotSmooth:
        return
    found.candidates += deeper.candidates
    found.complete &= deeper.complete
