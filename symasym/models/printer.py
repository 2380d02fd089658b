"""Writing an expression as text that the reader reads back."""

from functools import lru_cache
from typing import Any, NamedTuple

from sympy import Add, Basic, Expr, Mul, Pow, S, Symbol
from sympy.printing.precedence import PRECEDENCE, precedence
from sympy.printing.str import StrPrinter

from symasym.models.functions import CONSTANTS
from symasym.models.tokens import is_bare_name


def write_expression(expr: Basic) -> str:
    """`expr` in the language of models. Names that would not read as themselves go in backticks."""
    return _Printer().doprint(expr)


class _Factor(NamedTuple):
    order: tuple[Any, ...]
    """Factors that divide come last; then by kind, by name and by falling power."""
    text: str
    divides: bool


class _Term(NamedTuple):
    order: tuple[Any, ...]
    """By rising denominator, and then by falling numerator."""
    text: str
    is_negative: bool
    is_whole: bool


_NO_MORE_FACTORS = (True,)
"""In a sum, x*y comes before x."""


def _term(expr: Expr) -> _Term:
    number, rest = expr.as_coeff_mul()
    factors = sorted(map(_factor, rest))
    above = [str(abs(number.p))] * (abs(number.p) != 1) + [one.text for one in factors if not one.divides]
    below = [str(number.q)] * (number.q != 1) + [one.text for one in factors if one.divides]
    text = "*".join(above) or "1"
    if below:
        text += f"/{below[0]}" if len(below) == 1 else f"/({'*'.join(below)})"
    divisors = [one.order for one in factors if one.divides]
    order = divisors, [*(one.order for one in factors if not one.divides), _NO_MORE_FACTORS]
    return _Term(order, text, number.p < 0, not below)


@lru_cache(maxsize=4096)
def _factor(expr: Expr) -> _Factor:
    base, exponent = expr.args if expr.is_Pow else (expr, S.One)
    divides = exponent.as_coeff_Mul()[0].is_negative
    exponent = -exponent if divides else exponent
    name = write_expression(base)
    if exponent is S.One:
        text = _bracketed(base, name)
    elif exponent is S.Half:
        text = f"sqrt({name})"
    else:
        text = f"{_bracketed(base, name)}^{_bracketed(exponent, write_expression(exponent))}"
    kind = 0 if base.is_number else 1 if base.is_Symbol else 2 if base.is_Add else 3
    size = float(exponent) if exponent.is_Rational else 1
    return _Factor((divides, kind, name, size if divides else -size), text, divides)


def _bracketed(expr: Expr, text: str) -> str:
    return f"({text})" if precedence(expr) <= PRECEDENCE["Pow"] else text


class _Printer(StrPrinter):
    """SymPy takes a millisecond to sort each term, so sums and products are put in order here."""

    def _print_Add(self, expr: Add | Mul | Pow, order: str | None = None) -> str:
        terms = sorted(map(_term, Add.make_args(expr)))
        if len(terms) == 2 and terms[0].is_negative and terms[1].is_whole and not terms[1].is_negative:
            terms.reverse()  # y − θ, not −θ + y
        text = "".join((" - " if term.is_negative else " + ") + term.text for term in terms)
        return "-" * terms[0].is_negative + text[3:]

    _print_Mul = _print_Pow = _print_Add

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
