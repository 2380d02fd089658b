"""Taylor expansion of an expression, by pushing series through its tree.

A function needs only its derivative: f(g) = f(g₀) + ∫ f′(g) dg, where f′ may refer to f itself.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from math import factorial
from typing import Any

import sympy
from sympy import Dummy, Expr, Pow, S, Symbol
from sympy.core.function import ArgumentIndexError

from symasym.algebra.domain import Domain, NotSmooth, Value, interpret
from symasym.algebra.partials import partial_derivative, unevaluated
from symasym.algebra.series import Series, is_absent
from symasym.algebra.special import besseli_ratio, log_besseli

_SLOTS = tuple(Dummy(f"z{place}", real=True) for place in range(16))
# These have a pole at zero, or a derivative that is written with one.
_AT_ZERO: dict[Any, Callable[..., Expr]] = {
    sympy.cot: lambda z: sympy.cos(z) / sympy.sin(z),
    sympy.coth: lambda z: 1 / sympy.tanh(z),
    sympy.csc: lambda z: 1 / sympy.sin(z),
    sympy.csch: lambda z: 1 / sympy.sinh(z),
    sympy.sinc: lambda z: sympy.sin(z) / z,
    sympy.gamma: lambda z: sympy.gamma(z + 1) / z,
    log_besseli: lambda v, z: log_besseli(v, z).plain(),
    besseli_ratio: lambda v, z: besseli_ratio(v, z).plain(),
}


class SeriesDomain:
    """The series over a domain, which are a domain in their turn."""

    def __init__(self, base: Domain) -> None:
        self.base = base
        self._applied: dict[Any, Series] = {}

    def variable(self, at: Value, slope: Value = None) -> Series:
        """at + slope·z."""
        return Series.polynomial(self.base, [at, self.base.constant(S.One) if slope is None else slope])

    def fixed(self, value: Value) -> Series:
        return Series.polynomial(self.base, [value])

    def constant(self, expr: Expr) -> Series:
        series = Series(self.base, lambda _: 0 if expr is S.Zero else self.base.constant(expr), 0, 0)
        series.source = expr
        return series

    def is_zero(self, value: Series) -> bool:
        return value.valuation() is None

    def choose(self, test: Series, if_positive: Series, otherwise: Series) -> Series:
        base = self.base

        def rule(k: int) -> Value:
            if k > 0 and test.high > 0 and test.vanishes_at(0):
                raise NotSmooth("it has a kink or a jump there")
            # A branch that is ruled out is never expanded, since it may be singular.
            outcome = base.choose(test.coefficient(0), base.constant(S.One), base.constant(S.Zero))
            if base.is_zero(outcome):
                return otherwise[k]
            if base.is_zero(outcome - 1):
                return if_positive[k]
            return base.choose(test.coefficient(0), if_positive.coefficient(k), otherwise.coefficient(k))

        high = max(if_positive.high, otherwise.high, min(test.high, 1))
        return Series(base, rule, min(if_positive.low, otherwise.low), high)

    def apply(self, function: Any, args: Sequence[Series]) -> Series:
        key = (function, *(arg if arg.source is None else arg.source for arg in args))
        if key not in self._applied:
            self._applied[key] = self.expand(function, args)
        return self._applied[key]

    def expand(self, function: Any, args: Sequence[Series]) -> Series:
        """The series of a function about the values of its arguments."""
        if function in (sympy.floor, sympy.ceiling, sympy.DiracDelta) and args[0].high > 0:
            raise NotSmooth(f"{function.__name__} has jumps")
        if function is sympy.sign:
            return self.choose(args[0], self.constant(S.One), self.constant(S.NegativeOne))
        if function is Pow and args[1].has_pole():  # as in (1 + θy)^(1/θ) at θ = 0
            return self.apply(sympy.exp, [args[1] * self.apply(sympy.log, args[:1])])
        if function is Pow and isinstance(args[1].source, sympy.Integer) and args[0].vanishes_at(0):
            return args[0] ** args[1].source.p  # the rule below would divide by the base
        pattern = tuple(
            slot if arg.source is None else arg.source for slot, arg in zip(_SLOTS, args, strict=False)
        )
        bindings = {slot: arg for slot, arg in zip(_SLOTS, args, strict=False) if arg.source is None}
        moving = [place for place, arg in enumerate(args) if arg.high > 0]
        if moving and function in _AT_ZERO and args[-1].vanishes_at(0):
            return interpret(_AT_ZERO[function](*pattern), bindings, self)

        def slope(place: int) -> Series:
            if function is Pow:
                base, exponent = args
                found = result * (self.apply(sympy.log, [base]) if place else exponent / base)
            else:
                found = interpret(_slope(function, pattern, place), bindings, self)
            if found.has_pole() or (function is Pow and args[0].vanishes_at(0)):
                raise NotSmooth(f"{_describe(function)} has no derivative there")
            return found.starting_at(0) * args[place].starting_at(0).derivative()

        def rule(k: int) -> Value:
            if k == 0:
                if any(arg.has_pole() for arg in args):
                    raise NotSmooth(f"the argument of {_describe(function)} is infinite there")
                return self.base.apply(function, [arg.coefficient(0) for arg in args])
            if not rate:
                first, *others = map(slope, moving)
                rate.append(sum(others, first))
            term = rate[0][k - 1]
            return term if k == 1 or is_absent(term) else term / k

        rate: list[Series] = []
        result = Series(self.base, rule) if moving else Series(self.base, rule, 0, 0)
        return result


def _describe(function: Any) -> str:
    return "a fractional power" if function is Pow else function.__name__


@lru_cache(maxsize=4096)
def _slope(function: Any, pattern: tuple[Expr, ...], place: int) -> Expr:
    """The derivative of a function by one of its arguments."""
    call = unevaluated(function, pattern)
    if function is sympy.LambertW:
        return sympy.exp(-call) / (1 + call)  # SymPy's form divides by the argument
    try:
        found = call.fdiff(place + 1)
    except ArgumentIndexError:
        found = None
    if found is None or found.has(sympy.Derivative, sympy.meijerg):
        return partial_derivative(call, place)
    return found


def taylor(expr: Expr, symbol: Symbol, at: Value, order: int, domain: Domain) -> list[Value]:
    """The coefficients of (symbol − at)^k, for k from 0 to `order`."""
    over = SeriesDomain(domain)
    series = regular(interpret(expr, {symbol: over.variable(at)}, over))
    return [series.coefficient(k) for k in range(order + 1)]


def derivative_table(
    expr: Expr, symbols: Sequence[Symbol], at: Sequence[Value], domain: Domain
) -> Callable[[int, int], Value]:
    """The derivatives by two symbols, on demand."""
    bindings, outer = in_two_symbols(symbols, at, domain)
    return partial(derivative_of, regular(interpret(expr, bindings, outer)))


def in_two_symbols(
    symbols: Sequence[Symbol], at: Sequence[Value], domain: Domain
) -> tuple[dict[Symbol, Series], SeriesDomain]:
    """The symbols as series in the first, of series in the second; and the domain of such series."""
    inner = SeriesDomain(domain)
    outer = SeriesDomain(inner)
    moving = outer.variable(inner.fixed(at[0])), outer.fixed(inner.variable(at[1]))
    return dict(zip(symbols, moving, strict=True)), outer


def derivative_of(series: Series, i: int, j: int) -> Value:
    for row in range(i):  # in order, so that the recursion stays shallow
        series.coefficient(row).coefficient(j)
    return regular(series.coefficient(i)).coefficient(j) * (factorial(i) * factorial(j))


def derivatives(
    expr: Expr, symbols: Sequence[Symbol], at: Sequence[Value], degree: int, domain: Domain
) -> dict[tuple[int, int], Value]:
    """{(i, j): i derivatives by the first symbol and j by the second}, for i + j ≤ degree."""
    derivative = derivative_table(expr, symbols, at, domain)
    return {(i, j): derivative(i, j) for i in range(degree + 1) for j in range(degree + 1 - i)}


def regular(series: Series) -> Series:
    if series.has_pole():
        raise NotSmooth("it is infinite there")
    return series
