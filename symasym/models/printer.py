"""Writing an expression as text that the reader reads back."""

import re

from sympy import Basic, Symbol
from sympy.printing.str import StrPrinter

from symasym.models.functions import CONSTANTS
from symasym.models.tokens import is_bare_name


def write_expression(expr: Basic) -> str:
    """`expr` in the language of models. Names that would not read as themselves go in backticks."""
    return re.sub(r"(`[^`]*`)|\*\*", lambda match: match.group(1) or "^", _Printer().doprint(expr))


class _Printer(StrPrinter):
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
