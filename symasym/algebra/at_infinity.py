"""Series in ε = n^(−1/2), with the asymptotic expansions of functions whose arguments grow with n."""

from collections.abc import Callable, Sequence
from functools import cache
from math import factorial
from typing import Any

import sympy
from sympy import Expr, Pow, Rational, Symbol, bernoulli, log, pi

from symasym.algebra import special
from symasym.algebra.domain import NotSmooth, interpret
from symasym.algebra.exact import ExactField
from symasym.algebra.series import Series, is_absent
from symasym.algebra.taylor import SeriesDomain


class AtInfinity(SeriesDomain):
    """Coefficients are exact. They may hold log n, and no other function of n."""

    def __init__(self, field: ExactField, n: Symbol) -> None:
        super().__init__(field)
        self.field, self.n = field, n
        self._constants: dict[Expr, Series] = {}

    def constant(self, expr: Expr) -> Series:
        if expr not in self._constants:
            bindings = {self.n: Series.polynomial(self.field, [self.field.one], -2)}
            grows = self.n in expr.free_symbols
            self._constants[expr] = interpret(expr, bindings, self) if grows else super().constant(expr)
        return self._constants[expr]

    def ascending_sum(self, term: Callable[[int], Series], first: int = 0) -> Series:
        """Σ term(k) over k ≥ first, where term(k) is O(ε^k)."""
        term = cache(term)

        def rule(power: int) -> Any:
            parts = [part for k in range(first, power + 1) if not is_absent(part := term(k)[power])]
            return sum(parts[1:], parts[0]) if parts else 0

        return Series(self.field, rule, first)

    def expand(self, function: Any, args: Sequence[Series]) -> Series:
        if function in (log, Pow, sympy.sign, sympy.Abs) and (order := args[0].valuation()):
            return self._of_power(function, args[0].shifted(-order).starting_at(0), order, args[1:])
        if function is Pow and args[1].has_pole():
            return super().expand(function, args)
        grows = tuple(arg.has_pole() for arg in args)
        if not any(grows):
            starts = [arg.coefficient(0).expression() for arg in args]
            if not any(start.has(self.n) for start in starts):
                return super().expand(function, args)
            if (
                function is sympy.exp
                and (order := -2 * starts[0].expand().coeff(log(self.n))).is_Integer
                and order
            ):
                rest = args[0] + self.fixed(self.field.constant(order * log(self.n) / 2))
                return self.apply(function, [rest]).shifted(int(order))
        *others, last = args
        if function in (special.hyp1f1, special.hyp2f1) and sum(grows) == grows[-2] == 1:
            return self._hypergeometric(others[:-1], others[-1], last)
        if sum(grows) == grows[-1] == 1 and self.field.sign(last[last.valuation() or 0]) != -1:
            if function in (sympy.loggamma, sympy.polygamma):
                return self._stirling(int(others[0].coefficient(0).expression()) + 1 if others else 0, last)
            if function in (special.log_besseli, special.log_besselk):
                side = 1 if function is special.log_besseli else -1
                constant = self.constant(-log(2 * pi) / 2 if side > 0 else log(pi / 2) / 2)
                hankel = self._hankel(others[0], last, side)
                return last * side + constant - self.apply(log, [last]) / 2 + self.apply(log, [hankel])
            if function in (special.besseli_ratio, special.besselk_ratio):
                side = 1 if function is special.besseli_ratio else -1
                return self._hankel(others[0] + 1, last, side) / self._hankel(others[0], last, side)
        raise NotSmooth(f"{function.__name__} has no expansion in powers of n here")

    def _of_power(self, function: Any, rest: Series, order: int, others: Sequence[Series]) -> Series:
        """A function of ε^order·rest."""
        if function is log:
            return self.apply(log, [rest]) + self.fixed(self.field.constant(-order * log(self.n) / 2))
        power = order * others[0].source if function is Pow and others[0].source else None
        if function is Pow and not (power and power.is_Integer):
            raise NotSmooth("a power of n is not a multiple of 1/2")
        return self.apply(function, [rest, *others]).shifted(int(power or order * (function is sympy.Abs)))

    def _stirling(self, order: int, z: Series) -> Series:
        """That derivative of log Γ(z)."""
        inverse, log_z = z.reciprocal(), self.apply(log, [z])
        if order == 0:
            leading = (z - self.constant(Rational(1, 2))) * log_z - z + self.constant(log(2 * pi) / 2)
        else:
            first = log_z if order == 1 else inverse ** (order - 1) * ((-1) ** order * factorial(order - 2))
            leading = first + inverse**order * ((-1) ** order * factorial(order - 1)) / 2

        def term(k: int) -> Series:
            weight = (-1) ** order * bernoulli(2 * k) * factorial(2 * k + order - 2) / factorial(2 * k)
            return inverse ** (2 * k + order - 1) * self.constant(weight)

        return leading + self.ascending_sum(term, 1)

    def _by_ratios(self, ratio: Callable[[int], Series]) -> Series:
        """1 + ratio(0) + ratio(0)·ratio(1) + …"""
        term: Callable[[int], Series] = cache(
            lambda k: term(k - 1) * ratio(k - 1) if k else self.fixed(self.field.one)
        )
        return self.ascending_sum(term)

    def _hypergeometric(self, upper: Sequence[Series], lower: Series, z: Series) -> Series:
        def ratio(k: int) -> Series:
            found = z / (lower + k) / (k + 1)
            for parameter in upper:
                found = found * (parameter + k)
            return found

        return self._by_ratios(ratio)

    def _hankel(self, order: Series, z: Series, side: int) -> Series:
        """The factor by which a modified Bessel function departs from its leading term."""
        inverse = z.reciprocal()
        return self._by_ratios(
            lambda k: (order * order * 4 - (2 * k + 1) ** 2) * inverse * -side / (8 * k + 8)
        )
