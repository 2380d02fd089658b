"""Turning what a user hands over (text, a number, a SymPy expression) into a plain exact expression."""

import math
import numbers
from collections.abc import Mapping
from decimal import Decimal
from graphlib import CycleError, TopologicalSorter
from typing import Any

import sympy
from sympy import Expr, Mul, Rational, S, Symbol
from sympy.core.function import AppliedUndef

from symasym.algebra.logarithms import name_logarithms
from symasym.errors import ModelError
from symasym.models.functions import CONSTANTS, FUNCTIONS
from symasym.models.limits import build, check_size, substitute
from symasym.models.reader import read_expression
from symasym.models.tokens import is_bare_name, plain_name

Bounds = tuple[Expr, Expr]


def as_expression(value: Any, what: str) -> Expr:
    """`value` with exact numbers and plain symbols. `what` names it in errors."""
    if isinstance(value, Expr):
        return _plain(value, what)
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real | Decimal):
        raise ModelError(f"{what} must be a number or an expression in quotes, not {value!r:.60}")
    if isinstance(value, numbers.Rational):
        return build(Rational, [int(value.numerator), int(value.denominator)])
    if not isinstance(value, str):
        if math.isnan(value):
            raise ModelError(f"{what} is not a number")
        value = str(value).replace("Infinity", "inf")
    try:
        return read_expression(value)
    except ModelError as error:
        raise ModelError(f"in {what}: {error}") from None


def as_symbol(name: Any, what: str) -> Symbol:
    if isinstance(name, Symbol):
        return Symbol(name.name)
    if not isinstance(name, str) or not name.strip(" `"):
        raise ModelError(f"{what} must be a name, not {name!r:.60}")
    name = name.strip()
    if name in CONSTANTS:
        raise ModelError(f"{what} cannot be {name}, which has a fixed meaning; choose another name")
    return Symbol(plain_name(name) if is_bare_name(plain_name(name)) else name.strip("`"))


def as_table(table: Any, what: str) -> dict[Symbol, Any]:
    if table is not None and not isinstance(table, Mapping):
        raise ModelError(f"{what} must be a table of names and values, not {table!r:.60}")
    return {as_symbol(name, f"a key of {what}"): value for name, value in (table or {}).items()}


def as_bounds(pair: Any, what: str) -> Bounds:
    if isinstance(pair, sympy.Interval):
        pair = pair.start, pair.end
    if not isinstance(pair, list | tuple | sympy.Tuple) or len(pair) != 2:
        raise ModelError(f"{what} must be a pair [low, high], not {pair!r:.60}")
    return as_expression(pair[0], what), as_expression(pair[1], what)


def written_out(define: Any) -> dict[Symbol, Expr]:
    """Each named part with the other parts substituted into it."""
    parts = {
        name: as_expression(text, f"[define] {name}") for name, text in as_table(define, "define").items()
    }
    uses = {name: sorted(part.free_symbols & parts.keys(), key=str) for name, part in parts.items()}
    try:
        order = list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        raise ModelError(f"[define] is circular: {' uses '.join(map(str, error.args[1][::-1]))}") from None
    for name in order:
        parts[name] = substitute(parts[name], {used: parts[used] for used in uses[name]})
        check_size(parts[name], f"[define] {name}, written out,")
    return parts


def assumed_ranges(*values: Any) -> dict[Symbol, Bounds]:
    """The ranges that the assumptions on SymPy symbols stand for."""
    symbols = {symbol for value in values if isinstance(value, Expr) for symbol in value.free_symbols}
    return {
        Symbol(symbol.name): (S.Zero, S.Infinity) if symbol.is_nonnegative else (-S.Infinity, S.Zero)
        for symbol in symbols
        if symbol.is_nonnegative or symbol.is_nonpositive
    }


def logarithm_of(density: Expr) -> Expr:
    """log(density), as a sum over its factors."""
    if density is S.Zero:
        return S.NegativeInfinity
    if isinstance(density, sympy.Piecewise):
        return sympy.Piecewise(*((logarithm_of(value), where) for value, where in density.args))
    terms, rest = [], []
    for factor in Mul.make_args(density):
        base, exponent = factor.as_base_exp()
        if base.func in _LOG_GAMMAS:  # here, because these must be built within the limits
            terms.append(exponent * _LOG_GAMMAS[base.func](*base.args))
        elif isinstance(factor, sympy.Piecewise):
            terms.append(logarithm_of(factor))
        else:
            rest.append(factor)
    return sympy.Add(*terms, name_logarithms(sympy.log(Mul(*rest), evaluate=False)))


def with_log_gammas(expr: Expr) -> Expr:
    """Write log(gamma(n)) and its relatives with loggamma, so that n may be large."""
    logarithms = [node for node in expr.atoms(sympy.log) if node.has(*_LOG_GAMMAS)]
    return substitute(expr, {node: logarithm_of(node.args[0]) for node in logarithms})


_LOG_GAMMAS = {
    sympy.gamma: FUNCTIONS["loggamma"].make,
    sympy.factorial: lambda z: FUNCTIONS["loggamma"].make(z + 1),
    sympy.beta: FUNCTIONS["lbeta"].make,
    sympy.binomial: FUNCTIONS["lchoose"].make,
}


def _plain(expr: Expr, what: str) -> Expr:
    check_size(expr, what)
    if undefined := expr.atoms(AppliedUndef):
        raise ModelError(f"{what} calls {min(map(str, undefined))}, which is not a known function")
    if expr.has(S.NaN, S.ComplexInfinity):
        raise ModelError(f"{what} is not a number")
    if not all(isinstance(symbol, Symbol) for symbol in expr.free_symbols) or expr.has(sympy.Indexed):
        raise ModelError(f"{what} may hold only ordinary symbols")
    changes = {symbol: Symbol(symbol.name) for symbol in expr.free_symbols}
    for number in expr.atoms(sympy.Float):
        changes[number] = as_expression(repr(float(number)) if number._prec == 53 else str(number), what)
    expr = substitute(expr, changes)
    return substitute(expr, {node: FUNCTIONS["hyper"].make(*node.args) for node in expr.atoms(sympy.hyper)})
