"""The formulas of one model, in the report's notation."""

import re
from collections.abc import Iterable, Sequence

from sympy import Expr, Float, S, Symbol

from symasym.reports.latex.layout import Sheet, entry_name
from symasym.reports.latex.text import Notation, escape, symbol_name
from symasym.reports.latex.typeset import number
from symasym.theory.expansion import Expansion
from symasym.theory.symbols import n

RAW_ENTRY = re.compile(r"a_(\d+)_(\d+)_*")
ENTRY = re.compile(r"([asbc]_\d+_\d+|[tx]_\d+|j_hat)_*")
"""The derivation's names for the entries of its arrays and of its substitutions."""
RESERVED = re.compile(
    r"([abceijknqrtuxBFU]|\\(beta|gamma|phi|varphi|pi|Phi|ell))(_.*)?|\\alpha_.*|(y|\\theta)_\{0\}"
)
"""What the report's own symbols look like."""


class ModelSheet(Sheet):
    """A sheet that knows a derivation's named quantities, and defines each where it is first used."""

    def __init__(self, expansion: Expansion, room: float) -> None:
        super().__init__(room)
        self.expansion, self._book = expansion, expansion.field.definitions
        self._size = S.One if expansion.names_n else expansion.n
        self.renamed: dict[str, str] = {}
        """{a coordinate as typed: the letter that stands for it}, where its own would not do."""
        self.has_sans_serif = False
        """Whether a constant is set apart from a symbol of the report."""
        model = expansion.model
        constants = (
            [] if model is None else [s for s in model.names if s not in (expansion.theta, expansion.y)]
        )
        taken = {symbol_name(symbol.name) for symbol in constants}
        self.theta = self._coordinate(expansion.theta, r"\theta", taken | {symbol_name(expansion.y.name)})
        self.y = self._coordinate(expansion.y, "y", taken | {self.theta})
        self.theta0, self.y0 = f"{self.theta}_{{0}}", f"{self.y}_{{0}}"
        for symbol in constants:
            tex = symbol_name(symbol.name)
            if symbol != n and (RESERVED.fullmatch(tex) or tex in (self.theta, self.y, self.theta0, self.y0)):
                self.name(symbol, f"\\textsf{{\\upshape {escape(symbol.name)}}}")
                self.has_sans_serif = True
        for value, tex in zip(reversed(expansion.point.values()), (self.y0, self.theta0), strict=True):
            if value.is_Symbol and value not in constants and value not in self._names:
                self.name(value, tex)
        self._name_rest_of_point(constants)
        for name, symbol in (*expansion.symbols.items(), ("n", expansion.n)):
            if symbol.is_Symbol and symbol not in constants:
                self.name(symbol, symbol_name(name))

    def _coordinate(self, symbol: Symbol, usual: str, taken: set[str]) -> str:
        """A coordinate keeps its own letter if that is plain enough to take a subscript and a tilde."""
        tex = symbol_name(symbol.name)
        if not re.fullmatch(r"\\?[A-Za-z]+", tex) or RESERVED.fullmatch(tex):
            tex = next(letter for letter in (usual, r"\vartheta", "v", "w", usual) if letter not in taken)
            self.name(symbol, tex)
            self.renamed[symbol.name] = tex
        return tex

    def _name_rest_of_point(self, constants: list[Symbol]) -> None:
        """The constant z₀ of a point such as θ₀ = y₀ + z₀."""
        for value in self.expansion.point.values():
            for symbol in value.free_symbols - {*constants, *self._names}:
                self.name(symbol, symbol_name(symbol.name))

    def translate(self, expr: Expr) -> Expr:
        """Write the derivation's names for raw entries, which leave out the factor n, as the report's."""
        return expr.xreplace(
            {
                symbol: Notation(entry_name("a", (int(found[1]), int(found[2])))) / self._size
                for symbol in expr.free_symbols
                if symbol in self._book.meanings and (found := RAW_ENTRY.fullmatch(symbol.name))
            }
        )

    def closed(self, expr: Expr) -> Expr | None:
        """The expression in the model's own terms. None if it is known only through other entries."""
        entries = [symbol for symbol in expr.free_symbols if self._is_entry(symbol)]
        if len(entries) == 1:
            expr = expr.xreplace({entries[0]: self._book.meanings[entries[0]]})
        return None if any(map(self._is_entry, self._book.needed_by([expr]))) else expr

    def _is_entry(self, symbol: Symbol) -> bool:
        return symbol in self._book.meanings and bool(ENTRY.fullmatch(symbol.name))

    def decimal(self, expr: Expr, digits: int = 4) -> Expr | None:
        """The expression as a rounded number times its power of n, if it is one."""
        size = self._size
        coefficient, power = expr.as_independent(size, as_Add=False) if size.is_Symbol else (expr, S.One)
        value = self.expansion.value(coefficient) if power == 1 or power.as_base_exp()[0] == size else None
        return None if value is None else Float(value, digits) * power

    def valued(self, left: str, expr: Expr, shown: Expr | None = None) -> tuple[str, Expr, str]:
        """An equation, followed by the value of `expr` unless that is plain or depends on a symbol."""
        value = None if expr.is_Rational and expr.q < 100 else self.expansion.value(expr)
        return left, expr if shown is None else shown, "" if value is None else f"\\approx {number(value)}"

    def display(self, equations: Iterable[Sequence], end: str = ".") -> str:
        return super().display(
            [(left, self.translate(S(right)), *rest) for left, right, *rest in equations], end
        )

    def is_self_contained(self, expr: Expr) -> bool:
        """Whether the expression uses no name that has yet to be defined."""
        return not self._new_symbols(expr)

    def _new_symbols(self, expr: Expr) -> list[Symbol]:
        needed, found = set(expr.free_symbols), []
        for symbol, meaning in reversed(self._book.meanings.items()):
            if symbol in needed and symbol not in self._names and not RAW_ENTRY.fullmatch(symbol.name):
                needed |= meaning.free_symbols
                found.append(symbol)
        return found[::-1]

    def _pending(self, expr: Expr) -> list[Expr]:
        return [self._book.meanings[symbol] for symbol in self._new_symbols(expr)]

    def _meaning(self, piece: Expr) -> Expr:
        return self.translate(self._book.meanings.get(piece, piece))

    def _introduce(self, exprs: list[Expr]) -> None:
        meanings = []
        for expr in exprs:
            meanings += self._pending(expr)
            for symbol in self._new_symbols(expr):
                self._give_name(symbol)
        super()._introduce([*exprs, *meanings])
