"""Reading a SymPy expression in another arithmetic: exact fractions, balls, series or program nodes."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import sympy
from sympy import Expr, S, Symbol

from symasym.algebra.special import hyp1f1, hyp2f1
from symasym.errors import ModelError

Value: TypeAlias = Any
"""A member of a domain. It has + − × ÷ with its kind and with integers, and integer powers."""

LARGEST_EXPANDED_POWER = 64


class NotSmooth(ModelError):
    """An expression has no Taylor series at the point."""


class Domain(Protocol):
    """What an arithmetic supplies besides its operators."""

    def constant(self, expr: Expr) -> Value:
        """The value of an expression that is free of the bound symbols."""

    def apply(self, function: Any, args: Sequence[Value]) -> Value:
        """A SymPy function, or `Pow`, of some values."""

    def is_zero(self, value: Value) -> bool:
        """True only for a value that is known to be zero."""

    def choose(self, test: Value, if_positive: Value, otherwise: Value) -> Value:
        """One of two values, by the sign of a third."""


def interpret(expr: Expr, bindings: Mapping[Symbol, Value], domain: Domain) -> Value:
    """The value of `expr` with the symbols bound."""
    return interpreter(bindings, domain)(expr)


def interpreter(bindings: Mapping[Symbol, Value], domain: Domain) -> Callable[[Expr], Value]:
    """The same for many expressions. Each distinct part is worked out once."""
    known: dict[Expr, Value] = dict(bindings.items())

    def value(part: Expr) -> Value:
        if part not in known:
            is_constant = bindings.keys().isdisjoint(part.free_symbols)
            known[part] = domain.constant(part) if is_constant else combine(part, value, domain)
        return known[part]

    return value


def combine(expr: Expr, value: Callable[[Expr], Value], domain: Domain) -> Value:
    """The value of `expr` from those of its arguments."""
    args = expr.args
    if expr.is_Add:
        return _fold(operator.add, [value(term) for term in args])
    if expr.is_Mul:
        if args[0] is S.NegativeOne:
            return -_fold(operator.mul, [value(factor) for factor in args[1:]])
        return _fold(operator.mul, [value(factor) for factor in args])
    if expr.is_Pow and expr.exp.is_Integer and abs(expr.exp.p) <= LARGEST_EXPANDED_POWER:
        is_even_abs = isinstance(expr.base, sympy.Abs) and expr.exp.p % 2 == 0
        return value(expr.base.args[0] if is_even_abs else expr.base) ** expr.exp.p
    if isinstance(expr, sympy.Piecewise):
        result = value(S.NaN) if args[-1].cond is not S.true else None
        for branch, condition in reversed(args):
            result = _select(condition, value(branch), result, value, domain)
        return result
    if isinstance(expr, sympy.Max | sympy.Min):
        sign = 1 if isinstance(expr, sympy.Max) else -1
        return _fold(lambda a, b: domain.choose((a - b) * sign, a, b), [value(arg) for arg in args])
    if isinstance(expr, sympy.Heaviside):
        return domain.choose(value(args[0]), value(S.One), value(S.Zero))
    if isinstance(expr, sympy.hyper) and len(expr.bq) == 1 and len(expr.ap) in (1, 2):
        function = hyp1f1 if len(expr.ap) == 1 else hyp2f1
        return domain.apply(function, [value(arg) for arg in (*expr.ap, *expr.bq, expr.argument)])
    if not (expr.is_Pow or expr.is_Function) or not all(isinstance(arg, Expr) for arg in args):
        raise ModelError(f"cannot compute with {expr.func.__name__}, in {expr}")
    return domain.apply(expr.func, [value(arg) for arg in args])


def _fold(operation: Callable[[Value, Value], Value], values: list[Value]) -> Value:
    """Combine in halves, so that a long sum of lazy values does not nest deeply."""
    if len(values) <= 2:
        return operation(*values) if len(values) == 2 else values[0]
    half = len(values) // 2
    return operation(_fold(operation, values[:half]), _fold(operation, values[half:]))


def _select(condition: Any, yes: Value, no: Value, value: Callable[[Expr], Value], domain: Domain) -> Value:
    # An equality holds at single points only, where users patch a removable singularity.
    if condition is S.true or isinstance(condition, sympy.Ne):
        return yes
    if condition is S.false or isinstance(condition, sympy.Eq):
        return no
    if isinstance(condition, sympy.And):
        for part in condition.args:
            yes = _select(part, yes, no, value, domain)
        return yes
    if isinstance(condition, sympy.Or):
        for part in condition.args:
            no = _select(part, yes, no, value, domain)
        return no
    if not condition.is_Relational:
        return _select(condition.to_nnf(), yes, no, value, domain)
    excess = value(condition.gts) - value(condition.lts)
    if isinstance(condition, sympy.Gt | sympy.Lt):
        return domain.choose(excess, yes, no)
    return domain.choose(-excess, no, yes)
