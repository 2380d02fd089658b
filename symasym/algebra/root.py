"""A constant that is defined by an equation."""

from typing import Any

import mpmath
from sympy import Expr, Function, Symbol


class root(Function):
    """root(f, z, low, high): the z between low and high at which f crosses zero.

    Among several it is one where f falls, as a score does at a maximum. Of those it is the one at which a
    fifth argument is highest, if there is one, and then the one nearest 0.
    """

    nargs = (4, 5)

    @property
    def bound_symbols(self) -> list[Symbol]:
        return [self.args[1]]

    @property
    def free_symbols(self) -> set[Symbol]:
        equation, unknown, low, high, *height = self.args
        inside = equation.free_symbols.union(*(one.free_symbols for one in height))
        return (inside - {unknown}) | low.free_symbols | high.free_symbols

    @property
    def is_number(self) -> bool:
        return not self.free_symbols

    @classmethod
    def _should_evalf(cls, arg: Expr) -> int:
        return -1

    def _eval_subs(self, old: Expr, new: Expr) -> Expr | None:
        return self if old == self.args[1] else None

    def _xreplace(self, rule: Any) -> tuple[Expr, bool]:
        unknown = self.args[1]
        return super()._xreplace({k: v for k, v in rule.items() if k != unknown} if unknown in rule else rule)

    def _eval_derivative(self, symbol: Symbol) -> Expr:
        equation, unknown = self.args[:2]
        return (-equation.diff(symbol) / equation.diff(unknown)).xreplace({unknown: self})

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        call = rf"\operatorname{{root}}\left({', '.join(map(printer._print, self.args))}\right)"
        return f"{call}^{{{exp}}}" if exp else call

    def _eval_evalf(self, prec: int) -> Expr | None:
        from symasym.algebra.balls import evaluate

        return evaluate(self, mpmath.libmp.prec_to_dps(prec) + 2)
