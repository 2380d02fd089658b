"""SymPy expressions as LaTeX, written as a person would write them."""

import re
from collections.abc import Mapping
from math import isfinite, isnan
from typing import Any

from mpmath.libmp import prec_to_dps
from sympy import Abs, Basic, Expr, Function, Gt, Integer, Le, Mul, S, Symbol, exp
from sympy.printing.latex import LatexPrinter

from symasym.algebra.partials import Partial
from symasym.reports.latex.measure import width
from symasym.reports.latex.terms import Factor, Sum, Term, arrange
from symasym.reports.latex.text import Notation, symbol_name

ELEMENTARY = ("log", "sin", "cos", "tan", "cot", "sinh", "cosh", "tanh", "coth")
FUNCTIONS = {
    **{name: f"\\{name}" for name in ELEMENTARY},
    **{f"a{name}": f"\\operatorname{{arc{name}}}" for name in ("sin", "cos", "tan", "cot")},
    **{f"a{name}": f"\\operatorname{{ar{name}}}" for name in ("sinh", "cosh", "tanh")},
    **{name: f"\\operatorname{{{name}}}" for name in ("erf", "erfc", "sign", "expit", "softplus")},
    "gamma": r"\Gamma",
    "lowergamma": r"\Gamma_{\mathrm{low}}",
    "uppergamma": r"\Gamma",
    "beta": r"\mathrm{B}",
    "Phi": r"\Phi",
    "mills": r"\mathrm{M}",
}
"""Functions that are written as a name before all their arguments."""
INDEXED = {
    "polygamma": r"\psi",
    "besseli": "I",
    "besselk": "K",
    "besselj": "J",
    "besseli_ratio": r"\mathrm{A}",
    "besselk_ratio": r"\mathrm{C}",
}
"""Functions whose first argument is a subscript."""
LOGARITHMS = {"loggamma": "gamma", "log_Phi": "Phi", "log_besseli": "besseli", "log_besselk": "besselk"}
WIDEST_EXPONENT = 7


def formula(expr: Any) -> str:
    """An expression as one line of math-mode LaTeX. `layout.Sheet` breaks long ones into lines."""
    return Printer().doprint(expr)


def number(value: float, digits: int = 6) -> str:
    """A float in math mode, to that many significant digits."""
    if not isfinite(value):
        return r"\text{--}" if isnan(value) else "-" * (value < 0) + r"\infty"
    mantissa, _, power = f"{value + 0.0:.{digits}g}".partition("e")
    return f"{mantissa} \\times 10^{{{int(power)}}}" if power else mantissa


def rounded(value: float, digits: int) -> str:
    """The same for a table: trailing zeros are kept, and there is no needless exponent."""
    if not isfinite(value):
        return number(value)
    mantissa, power = f"{value:.{digits - 1}e}".split("e")
    if -4 <= int(power) <= 4:
        return f"{float(f'{mantissa}e{power}'):.{max(digits - 1 - int(power), 0)}f}"
    return f"{mantissa} {{\\times}} 10^{{{int(power)}}}"


def bracket(tex: str) -> str:
    return f"\\left({tex}\\right)" if r"\frac" in tex or r"\begin" in tex else f"({tex})"


def join_signed(parts: list[tuple[bool, str]]) -> str:
    """Join (is negative, magnitude) pairs into a sum."""
    return " ".join(f"{'-' if negative else '+'} {tex}" for negative, tex in parts).removeprefix("+ ")


def split_fraction(term: Term) -> tuple[list[Factor], list[Factor]]:
    """The factors above and below the bar, without the term's sign."""
    above: list[Factor] = []
    below: list[Factor] = []
    for side, whole in ((above, abs(term.coefficient.numerator)), (below, term.coefficient.denominator)):
        if whole != 1:
            side.append((S(whole), S.One))
    for base, power in term.factors:
        if power.is_Rational and power.p < 0:
            below.append((base, -power))
        else:
            above.append((base, power))
    return above, below


class Printer(LatexPrinter):
    """Prints sums, products, powers, names and the common functions itself, and leaves the rest to SymPy."""

    def __init__(self, names: Mapping[Expr, str] | None = None) -> None:
        super().__init__()
        self.names = {} if names is None else names
        """The LaTeX that stands for each named piece."""
        self._is_in_exponent = False

    def _print(self, expr: Any, **options: Any) -> str:
        if not isinstance(expr, Basic) or options:
            return super()._print(expr, **options)
        if expr in self.names:
            return self.names[expr]
        if isinstance(expr, Symbol):
            return expr.name if isinstance(expr, Notation) else symbol_name(expr.name)
        if expr.is_Integer:
            return str(expr)
        if expr.is_Float:
            return number(float(expr)) if expr._prec >= 53 else rounded(float(expr), prec_to_dps(expr._prec))
        if isinstance(expr, Le | Gt) and isinstance(expr.lhs, Abs) and expr.rhs == 0:  # a model's == and !=
            return self._print(expr.lhs.args[0]) + (" = 0" if isinstance(expr, Le) else r" \neq 0")
        if expr.is_Add or expr.is_Mul or expr.is_Pow or expr.is_Rational:
            return self.sum(arrange(expr))
        return self._function(expr) if isinstance(expr, Function) else super()._print(expr)

    def sum(self, terms: Sum) -> str:
        return join_signed([(term.coefficient < 0, self.magnitude(term)) for term in terms])

    def magnitude(self, term: Term) -> str:
        """A term without its sign."""
        above, below = split_fraction(term)
        if not below:
            return self.product(above, is_alone=False)
        if self._is_in_exponent:
            divisor = self.product(below, is_alone=False)
            return f"{self.product(above, is_alone=False)}/{bracket(divisor) if below[1:] else divisor}"
        if above and self._stands_beside_bar(above, below):
            outside = Term(term.coefficient, tuple(f for f in term.factors if f != above[-1]))
            return f"{self.magnitude(outside)} {self.power(*above[-1])}"
        return f"\\frac{{{self.product(above)}}}{{{self.product(below)}}}"

    def _stands_beside_bar(self, above: list[Factor], below: list[Factor]) -> bool:
        """Whether the last factor follows the fraction, as in (α/6)(1 − x²) and ½ log(…)."""
        base = above[-1][0]
        if isinstance(base, tuple):
            return any(not factor.is_Integer for factor, _ in above[:-1] if not isinstance(factor, tuple))
        is_logarithm = type(base).__name__ in ("log", *LOGARITHMS) and base not in self.names
        return is_logarithm and len(below) == 1 and isinstance(below[0][0], Integer)

    def product(self, factors: list[Factor], is_alone: bool = True) -> str:
        """Factors side by side. A lone sum needs no brackets if it `is_alone` on its side of a bar."""
        if is_alone and len(factors) == 1 and factors[0][1] is S.One:
            return self.bare(factors[0][0])
        tex = ""
        for factor in _joined_roots(factors):
            following = self.power(*factor)
            if tex:
                is_word = following.startswith((r"\text", "{}")) or r"\text" in tex
                tex += r" \cdot " if following[0].isdigit() else r"\," if is_word else " "
            tex += following
        return tex or "1"

    def bare(self, base: Expr | Sum) -> str:
        return self.sum(base) if isinstance(base, tuple) else self._print(base)

    def power(self, base: Expr | Sum, power: Expr) -> str:
        tex = self.bare(base)
        if power is S.Half:
            return f"\\sqrt{{{tex}}}"
        if power.is_Integer and power > 1 and type(base).__name__ in ELEMENTARY and tex.startswith("\\"):
            return re.sub(r"^\\[a-z]+", lambda name: f"{name[0]}^{{{power}}}", tex)
        if isinstance(base, tuple) or (base not in self.names and _needs_brackets(base, power, tex)):
            tex = bracket(tex)
        return tex if power is S.One else f"{tex}^{{{self.exponent(power)}}}"

    def exponent(self, power: Expr) -> str:
        before, self._is_in_exponent = self._is_in_exponent, True
        tex = self._print(power)
        self._is_in_exponent = before
        return tex

    def _function(self, call: Function) -> str:
        name, args = type(call).__name__, call.args
        prefix = r"\log " if name in LOGARITHMS else ""
        name = LOGARITHMS.get(name, name)
        if name == "exp":
            power = self.exponent(args[0])
            is_short = width(power) < WIDEST_EXPONENT and "e^" not in power
            return f"e^{{{power}}}" if is_short else r"\exp" + bracket(self._print(args[0]))
        if isinstance(call, Partial):
            orders, args = args[: len(args) // 2], args[len(args) // 2 :]
            by = (f"\\partial_{{{k}}}" + f"^{{{m}}}" * (m != 1) for k, m in enumerate(orders, 1) if m != 0)
            return f"{' '.join(by)} {self._function(call.of(*args, evaluate=False))}"
        if name == "root":
            equation, unknown, low, high = map(self._print, args[:4])
            return f"\\operatorname{{root}}_{{{low} < {unknown} < {high}}}{bracket(equation)}"
        if name in ("hyp1f1", "hyp2f1"):
            *upper, lower, z = map(self._argument, args)
            return f"{{}}_{len(upper)}F_1" + bracket(f"{', '.join(upper)}; {lower}; {z}")
        if name in INDEXED:
            head, args = f"{INDEXED[name]}_{{{self.exponent(args[0])}}}", args[1:]
        elif name in FUNCTIONS:
            head = FUNCTIONS[name]
        elif hasattr(self, f"_print_{name}"):
            return super()._print(call)
        else:
            head = f"\\operatorname{{{symbol_name(name)}}}"
        return prefix + head + bracket(", ".join(map(self._argument, args)))

    def _argument(self, value: Expr) -> str:
        return self.exponent(value) if value.is_Rational else self._print(value)


def _joined_roots(factors: list[Factor]) -> list[Factor]:
    """√(2n) in place of √2 √n."""
    roots = [f for f in factors if f[1] is S.Half and isinstance(f[0], Integer | Symbol)]
    if len(roots) < 2:
        return factors
    joined = (Mul(*(base for base, _ in roots)), S.Half)
    return [joined if factor == roots[0] else factor for factor in factors if factor not in roots[1:]]


def _needs_brackets(base: Expr, power: Expr, tex: str) -> bool:
    if base.is_Add or base.is_Mul or tex.startswith("-"):
        return True
    if power is S.One:
        return False
    if base.is_Atom:
        return "^" in tex or "'" in tex or (base.is_Rational and not base.is_Integer)
    is_call = tex.endswith((")", "|")) and not tex.startswith(
        (r"\log", r"\sin", r"\cos", r"\tan", r"\cot", "\\partial")
    )
    return base.is_Pow or isinstance(base, exp) or not is_call
