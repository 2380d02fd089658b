"""Hiding the inside of an expression from SymPy's automatic evaluation.

To build f(z), SymPy asks questions of z: its sign, its imaginary part, its numerical value. The answers have
no bound on their cost, as for y^(10^14) or a tower of exponentials. So SymPy is shown only the top level of
each argument, which is all that its rules for like terms, powers and parity need. A symbol stands in for each
part below, and the parts are put back afterwards with no evaluation.
"""

from collections.abc import Callable, Sequence
from functools import cache, cmp_to_key, lru_cache
from typing import Any

import sympy
from sympy import Add, Basic, Dummy, Expr, Mul, Pow, S
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanFunction

from symasym.algebra.ball_functions import FUNCTIONS, NAN
from symasym.algebra.balls import ball, precision
from symasym.algebra.partials import unevaluated
from symasym.algebra.zeros import Ball

_HIGHEST_SHOWN_ROOT = 4
"""SymPy merges roots of numbers into one, whose cost grows with the product of their orders."""
_COMPARING = (sympy.Abs, sympy.sign, sympy.Heaviside, sympy.DiracDelta, sympy.Max, sympy.Min, Relational)
_QUICK = {
    Add,
    Mul,
    *(f for f in FUNCTIONS if f.__module__.startswith(("sympy.core", "sympy.functions.elem"))),
}
_QUICK |= {sympy.gamma, sympy.loggamma, sympy.factorial, sympy.beta, sympy.erf, sympy.erfc}


class Disguise:
    """The arguments of one call as SymPy is shown them, and the parts that they stand for."""

    def __init__(self, function: Any, args: Sequence[Basic]) -> None:
        self.originals: dict[Basic, Basic] = {}
        self._stand_ins: dict[Basic, Dummy] = {}
        if function is Pow:
            self.args = [self._base(args[0]), self._multiple(args[1])]
        elif function is Add:
            self.args = [self._multiple(term) for term in args]
        elif function in (Mul, sympy.log) or (function is sympy.Abs and args[0].is_Mul):
            self.args = [self._each(Mul, self._power, arg) for arg in args]
        elif function is sympy.exp:
            self.args = [self._each(Add, self._exponent, *args)]
        elif issubclass(function, _COMPARING):
            self.args = [self._signed(arg) for arg in args]
        else:
            self.args = [self._argument(arg) for arg in args]

    def _hidden(self, part: Expr) -> Expr:
        return part if part.is_Atom else self._stand_in(part)

    def _stand_in(self, part: Expr) -> Dummy:
        if part not in self._stand_ins:
            value = rough_value(part)
            sign = "positive" if value > 0 else "negative" if value < 0 else None
            self._stand_ins[part] = self._showing(part, _symbol(len(self._stand_ins), sign))
        return self._stand_ins[part]

    def _showing(self, part: Basic, shown: Any) -> Any:
        self.originals[shown] = part
        return shown

    def _node(self, part: Basic, args: Sequence[Basic]) -> Any:
        return part if tuple(args) == part.args else self._showing(part, as_written(part.func, args))

    def _each(self, kind: Any, rule: Callable[[Expr], Expr], part: Expr) -> Expr:
        return self._node(part, list(map(rule, part.args))) if part.func is kind else rule(part)

    def _multiple(self, part: Expr) -> Expr:
        """A number times one symbol."""
        number, rest = part.as_coeff_Mul()
        if number is S.One or rest is S.One:
            return self._hidden(part)
        return self._showing(part, number * self._hidden(rest))

    def _signed(self, part: Expr) -> Expr:
        """The same, with a minus sign taken out of a sum, as SymPy would for an odd or an even function."""
        if part.is_Add and leading_sign(part) < 0:
            return self._showing(part, -self._hidden(_negated(part)))
        return self._multiple(part)

    def _power(self, part: Expr) -> Expr:
        """A power of one symbol or number, or an exponential."""
        if isinstance(part, sympy.exp):
            return self._node(part, [self._multiple(part.exp)])
        if not part.is_Pow:
            return self._hidden(part)
        if part.base.is_Rational and part.exp.is_Rational and part.exp.q > _HIGHEST_SHOWN_ROOT:
            return self._hidden(part)
        return self._node(part, [self._hidden(part.base), self._multiple(part.exp)])

    def _base(self, base: Expr) -> Expr:
        """A product of powers, with its numbers hidden, so that each is raised within the limits."""

        def factor(part: Expr) -> Expr:
            if part.is_Rational and abs(part) != 1:
                return self._stand_in(part) if part > 0 else -self._stand_in(-part)
            if part.is_Pow and part.base.is_Rational:
                return self._node(part, [self._stand_in(part.base), self._multiple(part.exp)])
            return self._power(part)

        if base.is_Atom:
            return base
        return self._showing(base, Mul(*map(factor, Mul.make_args(base))))

    def _exponent(self, term: Expr) -> Expr:
        """Only a multiple of a logarithm leaves an exponential."""
        number, rest = term.as_coeff_Mul()
        if isinstance(rest, sympy.log):
            return self._showing(term, number * self._node(rest, [self._stand_in(rest.args[0])]))
        return self._multiple(term)

    def _argument(self, part: Basic) -> Any:
        """For any other function: enough for its values at multiples of π, its parity and its inverse."""
        if part.is_Relational:
            return self._node(part, [self._hidden(side) for side in part.args])
        if not isinstance(part, Expr):
            return self._node(part, [self._argument(arg) for arg in part.args])
        if part.is_Add and (turn := next((t for t in part.args if t.as_coeff_Mul()[1] is S.Pi), None)):
            rest = as_written(Add, [term for term in part.args if term != turn])
            return self._showing(part, turn + self._signed(rest))
        if part.is_Function and hasattr(part, "inverse") and len(part.args) == 1:
            return self._node(part, [self._stand_in(part.args[0])])
        return self._signed(part)


def as_written(function: Any, args: Sequence[Basic]) -> Any:
    """`function(*args)` in SymPy's order, with no evaluation."""
    if function in (Add, Mul):
        return function(*sorted(args, key=_order), evaluate=False)
    if issubclass(function, Pow | Relational | sympy.Max | sympy.Min):
        return function(*args, evaluate=False)
    if issubclass(function, sympy.Function):
        return unevaluated(function, args)
    return function(*args) if issubclass(function, BooleanFunction) else Basic.__new__(function, *args)


def leading_sign(part: Expr) -> int:
    """−1 if SymPy would take a minus sign out of the expression, 1 if not, and 0 if only sorting can tell."""
    terms = [term.as_coeff_Mul() for term in Add.make_args(part)]
    balance = sum(-1 if number.is_extended_negative else 1 for number, _ in terms)
    if balance == 0 and all(rest.is_Atom for _, rest in terms):
        return -1 if part.could_extract_minus_sign() else 1
    return (balance > 0) - (balance < 0)


@cmp_to_key
def _order(first: Basic, second: Basic) -> int:
    return (second.is_Number - first.is_Number) or first.compare(second)


def _negated(total: Expr) -> Expr:
    def negative(term: Expr) -> Expr:
        number, rest = term.as_coeff_Mul()
        factors = [factor for factor in (-number, *Mul.make_args(rest)) if factor is not S.One]
        return as_written(Mul, factors)

    return as_written(Add, [negative(term) for term in total.args])


@cache
def _symbol(place: int, sign: str | None) -> Dummy:
    """The same few serve every call, so SymPy's cache answers most of them."""
    return Dummy(f"part{place}", **({sign: True} if sign else {}))


@lru_cache(maxsize=4096)
def rough_value(part: Expr) -> Ball:
    """The value of a number that FLINT finds in no time. NaN for anything else."""
    if not (part.func in _QUICK or part.is_Number or part.is_NumberSymbol):
        return NAN
    known = {}
    for arg in part.args:
        known[arg] = rough_value(arg)
        if known[arg].is_nan():
            return NAN
    with precision(128):
        return ball(part, known)
