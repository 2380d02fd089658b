"""Named quantities, each defined by earlier ones, and their numerical values."""

import math
from collections.abc import Iterable, Mapping

from sympy import Expr, Rational, Symbol

from symasym.algebra.balls import Values
from symasym.algebra.zeros import Ball


def is_long(expr: Expr, most_nodes: int) -> bool:
    nodes = [expr]
    for node in nodes:
        nodes += node.args
        if len(nodes) > most_nodes:
            return True
    return False


def node_count(expr: Expr) -> int:
    return 1 + sum(map(node_count, expr.args))


class Definitions:
    """A growing list of definitions, and a witness: typical values for the symbols that stay free."""

    def __init__(self, taken: Iterable[str] = (), witness: Mapping[Symbol, Expr] | None = None) -> None:
        self.meanings: dict[Symbol, Expr] = {}
        self.witness = dict(witness or {})
        self._taken = set(taken)
        self._free: dict[Symbol, frozenset[Symbol]] = {}
        self._symbols: dict[Expr, frozenset[Symbol]] = {}
        self._parts: dict[Expr, Symbol] = {}
        self._values = Values(self.witness, self.meanings)

    def fresh(self, name: str) -> Symbol:
        """A symbol of that name, with underscores added until it is not one of the model's."""
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return Symbol(name)

    def define(self, symbol: Symbol, meaning: Expr) -> Symbol:
        self._free[symbol] = self.free_symbols(meaning)
        self.meanings[symbol] = meaning
        return symbol

    def name(self, name: str | None, meaning: Expr) -> Symbol:
        """Define a new symbol. With no name given, it is the next of w1, w2, …"""
        if name is not None:
            return self.define(self.fresh(name), meaning)
        if meaning not in self._parts:
            self._parts[meaning] = self.name(f"w{len(self._parts) + 1}", meaning)
        return self._parts[meaning]

    def free_symbols(self, expr: Expr) -> frozenset[Symbol]:
        """The symbols that are left when every definition is written out. The witness gains them."""
        free = self._left_free(expr)
        for symbol in sorted(free - self.witness.keys(), key=str):
            self.witness[symbol] = Rational(389 + 97 * len(self.witness) % 463, 1009)
        return free

    def _left_free(self, expr: Expr) -> frozenset[Symbol]:
        return frozenset().union(*(self._free.get(symbol, {symbol}) for symbol in self.symbols_in(expr)))

    def has_names(self, expr: Expr) -> bool:
        return not self.meanings.keys().isdisjoint(self.symbols_in(expr))

    def symbols_in(self, expr: Expr) -> frozenset[Symbol]:
        """`free_symbols`, remembered: results share most of their parts, and are asked more than once."""
        if not (expr.is_Add or expr.is_Mul or expr.is_Pow):
            return frozenset(expr.free_symbols)
        if expr not in self._symbols:
            self._symbols[expr] = frozenset().union(*map(self.symbols_in, expr.args))
        return self._symbols[expr]

    def at_witness(self, expr: Expr) -> Ball:
        return self._values.ball(expr)

    def evaluate(self, expr: Expr, digits: int = 17) -> Expr | None:
        """The value as a SymPy float, or None while a symbol in it is free."""
        return None if self._left_free(expr) else self._values.evaluate(expr, digits)

    def value(self, expr: Expr) -> float | None:
        found = self.evaluate(expr)
        return float(found) if found is not None and math.isfinite(found) else None

    def needed_by(self, expressions: Iterable[Expr]) -> dict[Symbol, Expr]:
        """The definitions that some expressions rest on, in order."""
        needed = set().union(*map(self.symbols_in, expressions))
        for symbol, meaning in reversed(self.meanings.items()):
            if symbol in needed:
                needed |= self.symbols_in(meaning)
        return {symbol: meaning for symbol, meaning in self.meanings.items() if symbol in needed}
