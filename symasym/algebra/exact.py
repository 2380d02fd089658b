"""Exact arithmetic on SymPy expressions. Each symbol and each transcendental value is one generator."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import sympy
from flint import arb, fmpq
from sympy import Expr, S, Symbol

from symasym.algebra.balls import precision, settle
from symasym.algebra.definitions import Definitions, is_long
from symasym.algebra.domain import combine
from symasym.algebra.fractions import TOO_LONG, Factors, Fraction, Fractions
from symasym.algebra.function_values import FunctionValues
from symasym.algebra.nesting import plain_sum
from symasym.algebra.polynomials import Polynomial, coefficients, names_in, terms
from symasym.algebra.root import root
from symasym.algebra.writing import Writer
from symasym.algebra.zeros import Ball
from symasym.errors import ModelError


@dataclass(frozen=True)
class Generator:
    expr: Expr
    symbols: frozenset[Symbol]
    free_symbols: frozenset[Symbol]
    """Those that are left when the definitions are written out."""


class ExactField(Fractions):
    """The exact domain. It also knows the signs that follow from what it has been told is positive."""

    def __init__(self, definitions: Definitions | None = None, longest: int | None = None) -> None:
        super().__init__(longest)
        self._variables: set[Symbol] | None = None
        self._longest_call = 0
        self.definitions = definitions or Definitions()
        self.generators: dict[str, Generator] = {}
        self.signs: dict[str, int] = {}
        self._unresolved: list[tuple[int, list[str]]] = []
        self._constants: dict[Expr, Any] = {}
        self.radicands: dict[str, tuple[int, Fraction]] = {}
        """Like `radicals`, and also for roots of fractions."""
        self._writer = Writer(self)
        self._functions = FunctionValues(self)

    def generator(self, expr: Expr, positive: bool = False) -> Fraction:
        """A new generator that stands for `expr`."""
        name = self.new_generator()
        self._show_generator(name, expr)
        if positive:
            self.signs[name] = 1
        return self._constants.setdefault(expr, self.product({name: 1}))

    def _show_generator(self, name: str, expr: Expr) -> None:
        is_radical = (expr.is_Pow and expr.exp.is_Rational) or expr.has(sympy.sign)
        if not is_radical and is_long(expr, self._longest_call):
            expr = self.name(expr, self.product({name: 1}))
        self.generators[name] = Generator(
            expr, self.definitions.symbols_in(expr), self.definitions.free_symbols(expr)
        )

    def name(self, expr: Expr, value: Fraction) -> Expr:
        """A name for the expression of a value. Until `name_function_values` is called, it stays as it is."""
        if self._variables is None or not self._variables.isdisjoint(expr.free_symbols):
            return expr
        symbol = self.definitions.name(None, expr)
        self._constants.setdefault(symbol, value)
        return symbol

    def name_function_values(self, most_nodes: int, variables: set[Symbol]) -> None:
        """Show a function value by a name if it is longer than that, unless it holds one of the variables."""
        self._longest_call, self._variables = most_nodes, variables
        self._writer.sums.clear()
        for name, generator in self.generators.items():
            self._show_generator(name, generator.expr)

    def constant(self, expr: Expr) -> Any:
        found = self._constants.get(expr)
        if found is None:
            if expr.is_Rational:
                found = self.number(fmpq(expr.p, expr.q))
            elif expr is S.Exp1:
                found = self.apply(sympy.exp, [self.one])
            elif expr.is_Atom or isinstance(expr, root):
                found = self.generator(expr)
            else:
                found = combine(expr, self.constant, self)
            self._constants[expr] = found
        return found

    def apply(self, function: Any, args: Sequence[Any]) -> Any:
        return TOO_LONG if any(arg is TOO_LONG for arg in args) else self._functions.value(function, args)

    def choose(self, test: Any, if_positive: Any, otherwise: Any) -> Any:
        sign = 0 if self.is_zero(test) else self.sign(test)
        if sign is None and all(
            one is not TOO_LONG and one.rational() is not None for one in (if_positive, otherwise)
        ):
            return (if_positive + otherwise + self.apply(sympy.sign, [test]) * (if_positive - otherwise)) / 2
        if sign is None:
            raise ModelError(
                f"which piece of the log-density applies depends on the sign of {test.expression()}; "
                "settle it with --at or --range"
            )
        return if_positive if sign > 0 else otherwise

    def is_zero(self, value: Any) -> bool:
        """Relations that the field does not know, such as sin² + cos² = 1, show at the witness."""
        if value is TOO_LONG or len(value.reduced().top) <= 1:
            return not value
        return self.at_witness(value.top).is_zero() and self.has_typical_witness(self.names_in(value.top))

    def has_typical_witness(self, names: Iterable[str]) -> bool:
        """Whether a zero at the witness, in these generators, is one for all values of the symbols.

        It may hold on one side of a sign only, or be a value like exp(−10⁴) that was too small to see.
        """
        if any(self.generators[name].expr.has(sympy.sign) for name in names):
            return False
        moving = (generator.expr for generator in self.generators.values() if generator.free_symbols)
        with precision(128):
            sizes = [abs(self.definitions.at_witness(expr)) for expr in moving]
        return not any(0 < size < 1e-100 or size > 1e100 for size in sizes)

    def at_witness(self, polynomial: Polynomial, good_bits: int | None = 1) -> Ball:
        """The value at the witness. With `good_bits` None, a ball about zero is not narrowed."""
        listed = list(terms(polynomial))
        powers = {power for _, monomial in listed for power in monomial}

        def compute() -> Ball:
            bases = {name: self.definitions.at_witness(self.generators[name].expr) for name in dict(powers)}
            values: dict[Any, Ball] = {(name, exponent): bases[name] ** exponent for name, exponent in powers}
            return sum(
                (prod(map(values.__getitem__, monomial), start=arb(c)) for c, monomial in listed), arb(0)
            )

        with precision(128):
            return compute() if good_bits is None else settle(compute, good_bits)

    def names_in(self, polynomial: Polynomial) -> list[str]:
        """The generators in a polynomial, the oldest first."""
        return names_in(polynomial)[::-1]

    def assume_positive(self, value: Any) -> None:
        """Record that a value is positive. That settles a factor's sign once the others' are known."""
        if value is TOO_LONG or not value.reduced():
            return
        content, factors = value.factored()
        self._unresolved.append((1 if content > 0 else -1, [key for key, e in factors.items() if e % 2]))
        for sign, keys in [*reversed(self._unresolved), *self._unresolved]:
            unknown = [key for key in keys if self.factor_sign(key) is None]
            if len(unknown) == 1:
                self.signs[unknown[0]] = sign * self._product_of_signs(set(keys) - {*unknown})
        self._unresolved = [one for one in self._unresolved if not all(map(self.factor_sign, one[1]))]

    def _product_of_signs(self, keys: Any) -> int:
        return (-1) ** sum(self.factor_sign(key) == -1 for key in keys)

    def factor_sign(self, key: str) -> int | None:
        """The sign of an irreducible polynomial, where it is the same for all values of the symbols."""
        if key not in self.signs:
            polynomial = self.factor(key)
            if not any(self.generators[name].free_symbols for name in self.names_in(polynomial)):
                value = self.at_witness(polynomial)
                signs = {1 if value > 0 else -1 if value < 0 else None}
            elif len(polynomial) == 1:
                return None
            else:
                signs = {self._sign_of_product(c, dict(monomial)) for c, monomial in terms(polynomial)}
            if len(signs) > 1 or (sign := signs.pop()) is None:
                return None
            self.signs[key] = sign
        return self.signs[key]

    def _sign_of_product(self, content: Any, factors: Factors) -> int | None:
        odd = [key for key, exponent in factors.items() if exponent % 2]
        return (
            (1 if content > 0 else -1) * self._product_of_signs(odd)
            if all(map(self.factor_sign, odd))
            else None
        )

    def sign(self, value: Any) -> int | None:
        """1 or −1 where the sign of a value that is not zero is settled; otherwise None."""
        return None if value is TOO_LONG else self._sign_of_product(*value.factored())

    def coefficients(self, polynomial: Polynomial, name: str) -> list[Fraction]:
        """A polynomial's coefficients of the powers of one generator."""
        return [Fraction(self, part, {}) for part in coefficients(polynomial, name)]

    def expression(self, value: Fraction) -> Expr:
        return self._writer.expression(value)

    def sum_of_terms(self, polynomial: Polynomial) -> Expr:
        return plain_sum(polynomial, {name: self.generators[name].expr for name in self.names_in(polynomial)})

    def names_with(self, polynomial: Polynomial, symbol: Symbol) -> list[str]:
        """The generators in a polynomial that are written with that symbol."""
        return [name for name in self.names_in(polynomial) if symbol in self.generators[name].symbols]

    def assume_between(self, value: Fraction, low: Expr, high: Expr) -> None:
        if low.is_finite is not False:
            self.assume_positive(value - self.constant(low))
        if high.is_finite is not False:
            self.assume_positive(self.constant(high) - value)
        if low.is_positive or high.is_negative:
            self.assume_positive(value if low.is_positive else -value)
