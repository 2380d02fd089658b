"""Writing an expression as text that the reader reads back."""

import re
from collections.abc import Callable
from functools import cache, cached_property

from sympy import Add, Basic, Expr, Pow, Symbol
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from symasym.algebra.definitions import is_long
from symasym.models.functions import CONSTANTS
from symasym.models.tokens import is_bare_name

_MOST_SORTED = 250
"""In nodes. SymPy takes a millisecond a term to sort, so longer expressions are written as stored."""


def write_expression(expr: Basic) -> str:
    """`expr` in the language of models. Names that would not read as themselves go in backticks."""
    text = _Printer({"order": "none" if is_long(expr, _MOST_SORTED) else None}).doprint(expr)
    return re.sub(r"(`[^`]*`)|\*\*", lambda match: match.group(1) or "^", text)


class _Printer(StrPrinter):
    def _print_Add(self, expr: Add, order: str | None = None) -> str:
        if self.order != "none":
            return super()._print_Add(expr, order)
        pieces = []
        for term in expr.args:
            number, factors = term.as_coeff_mul()
            texts = sorted(map(self._factor, factors), key=lambda text: text[0])  # * sorts before /
            product = "".join([str(abs(number.p)), *texts]).removeprefix("1*")
            pieces += [" - " if number.p < 0 else " + ", product, f"/{number.q}" if number.q > 1 else ""]
        return ("-" if pieces[0] == " - " else "") + "".join(pieces[1:])

    def _print_factor(self, factor: Expr) -> str:
        """The factor with the operator before it."""
        divides = factor.is_Pow and factor.exp.is_Rational and factor.exp < 0
        shown = Pow(factor.base, -factor.exp, evaluate=factor.exp == -1) if divides else factor
        return ("/" if divides else "*") + self.parenthesize(shown, PRECEDENCE["Mul"])

    @cached_property
    def _factor(self) -> Callable[[Expr], str]:
        return cache(self._print_factor)

    def _print_Symbol(self, symbol: Symbol) -> str:
        return symbol.name if is_bare_name(symbol.name) and symbol.name not in CONSTANTS else f"`{symbol}`"

    def _print_Exp1(self, _: Basic) -> str:
        return "exp(1)"

    def _print_ImaginaryUnit(self, _: Basic) -> str:
        return "sqrt(-1)"

    def _print_Infinity(self, _: Basic) -> str:
        return "inf"

    def _print_NegativeInfinity(self, _: Basic) -> str:
        return "-inf"

    def _print_Abs(self, expr: Basic) -> str:
        return f"abs({self._print(expr.args[0])})"

    def _print_ITE(self, expr: Basic) -> str:
        return self._print(expr.to_nnf())
