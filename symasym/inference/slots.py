"""One row's log-density as a function of a few slots, and its derivatives by them.

A slot is a linear predictor or a single parameter. Only slots are differentiated symbolically, so the
symbolic work does not depend on the number of rows or of columns in a linear predictor.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from itertools import combinations_with_replacement

import sympy
from sympy import Add, Derivative, Expr, Mul, Piecewise, S, Symbol
from sympy.core.function import ArgumentIndexError

from symasym.algebra.partials import partial_derivative
from symasym.codegen.kernel import numpy_kernel
from symasym.errors import ModelError
from symasym.inference.interpolation import Bridged, Function, Hole, find_holes

WITH_SHAPES = sympy.lowergamma, sympy.uppergamma, sympy.besseli, sympy.besselk, sympy.zeta


@dataclass(frozen=True)
class RowModel:
    """The model of one row. Its kernels take the variable, then the slots, then the covariates."""

    log_density: Expr
    variable: Symbol
    slots: tuple[Symbol, ...]
    covariates: tuple[Symbol, ...]
    support: tuple[Expr, Expr]
    margins: tuple[Expr, ...] = ()
    """What must not be negative: the distances to those ends of ranges that move with the parameters."""
    pivot: Expr | None = None
    mean: Expr | None = None
    discrete: bool = False

    @property
    def arguments(self) -> tuple[Symbol, ...]:
        return (self.variable, *self.slots, *self.covariates)

    @cached_property
    def holes(self) -> tuple[Hole, ...]:
        return find_holes(kernel((self.log_density,), self.arguments), len(self.arguments), len(self.slots))

    def split(self, expr: Expr) -> tuple[Expr, Expr]:
        """The terms that do not depend on the parameters, and those that do."""
        return _split(expr, self.slots)

    def outputs(self, *exprs: Expr) -> Function:
        return reduce(Bridged, self.holes, kernel(exprs, self.arguments))

    def derivatives(self, expr: Expr, order: int) -> tuple[Expr, ...]:
        return derivatives(expr, self.slots, order)


kernel: Callable[[tuple[Expr, ...], tuple[Symbol, ...]], Function] = lru_cache(maxsize=512)(numpy_kernel)


@lru_cache(maxsize=512)
def _split(expr: Expr, slots: tuple[Symbol, ...]) -> tuple[Expr, Expr]:
    return expr.as_independent(*slots, as_Add=True)


@lru_cache(maxsize=4096)
def derivative(expr: Expr, symbol: Symbol) -> Expr:
    """Shared parts are differentiated once, which makes this several times faster than `diff`."""
    if expr == symbol or symbol not in expr.free_symbols:
        return S(int(expr == symbol))
    if isinstance(expr, Piecewise):
        return Piecewise(*((derivative(value, symbol), test) for value, test in expr.args))
    places = [place for place, arg in enumerate(expr.args) if arg.has(symbol)]
    return Add(*(_by_argument(expr, k, symbol) * derivative(expr.args[k], symbol) for k in places))


def _by_argument(expr: Expr, place: int, symbol: Symbol) -> Expr:
    if expr.is_Add:
        return S.One
    if expr.is_Mul:
        return Mul(*expr.args[:place], *expr.args[place + 1 :])
    if expr.is_Pow:
        return expr * sympy.log(expr.base) if place else expr * expr.exp / expr.base
    # SymPy has no usable derivative by a shape or an order, whereas kernels take differences.
    if isinstance(expr, WITH_SHAPES) and place == 0:
        return partial_derivative(expr, place)
    with suppress(ArgumentIndexError, AttributeError):
        if not (result := expr.fdiff(place + 1)).has(Derivative):
            return result
    raise ModelError(f"no derivative of {expr.func} is known in the argument that holds {symbol}")


@lru_cache(maxsize=512)
def derivatives(expr: Expr, symbols: tuple[Symbol, ...], order: int) -> tuple[Expr, ...]:
    """expr, its first derivatives and so on, each order as in `combinations_with_replacement`."""
    found: dict[tuple[Symbol, ...], Expr] = {(): expr}
    for size in range(1, order + 1):
        for by in combinations_with_replacement(symbols, size):
            found[by] = derivative(found[by[:-1]], by[-1])
    return tuple(found.values())


def in_pieces(expr: Expr) -> Expr:
    """abs and sign as Piecewise, which SymPy differentiates without knowing what is real."""
    z = sympy.Wild("z")
    expr = expr.replace(sympy.Le(abs(z), 0, evaluate=False), lambda z: (z <= 0) & (z >= 0))
    expr = expr.replace(sympy.Abs, lambda z: z * sympy.sign(z, evaluate=False))
    return expr.replace(sympy.sign, lambda z: Piecewise((1, z >= 0), (-1, True)))


def exact_on_data(expr: Expr, *unknown: Symbol) -> Expr:
    """Kernels pass over an equality as a single point, but status == 1 holds in whole rows of the data."""
    equal = {test: (test.lhs <= test.rhs) & (test.lhs >= test.rhs) for test in expr.atoms(sympy.Eq)}
    unequal = {test: (test.lhs < test.rhs) | (test.lhs > test.rhs) for test in expr.atoms(sympy.Ne)}
    return expr.xreplace({test: exact for test, exact in (equal | unequal).items() if not test.has(*unknown)})


def fresh_symbol(name: str, taken: set[Symbol]) -> Symbol:
    while Symbol(name) in taken:
        name += "_"
    return Symbol(name)


def find_slots(
    exprs: Sequence[Expr], variable: Symbol, parameters: Sequence[Symbol]
) -> tuple[list[Expr], dict[Symbol, dict[Symbol, Expr]]]:
    """Name the linear predictors in `exprs`.

    Returns the expressions in terms of slots and, for each slot, the multiplier of each of its parameters.
    """
    unknown = {variable, *parameters}
    taken = unknown.union(*(expr.free_symbols for expr in exprs))
    named: dict[Expr, Symbol] = {}

    def is_linear(term: Expr) -> bool:
        rest = term.as_independent(*unknown, as_Add=False)[1]
        return rest in parameters or (rest.is_Add and all(map(is_linear, rest.args)))

    def rename(node: Expr) -> Expr:
        if not node.args or not node.has(*parameters):
            return node
        linear = [term for term in node.args if is_linear(term)] if node.is_Add else []
        predictor = Add(*linear)
        if len(linear) < 2 or len(predictor.free_symbols.intersection(parameters)) < 2:
            return node.func(*map(rename, node.args))
        # The same predictor may come with either sign or a numerical factor, which SymPy multiplies out.
        factor, predictor = predictor.as_content_primitive()
        lead = next(parameter for parameter in parameters if predictor.has(parameter))
        if predictor.diff(lead).could_extract_minus_sign():
            factor, predictor = -factor, -predictor
        if predictor not in named:
            named[predictor] = fresh_symbol(f"eta{len(named) + 1}", taken)
        return factor * named[predictor] + Add(*(rename(term) for term in node.args if term not in linear))

    renamed = [rename(expr) for expr in exprs]
    left = [parameter for parameter in parameters if any(expr.has(parameter) for expr in renamed)]
    if len(named) + len(left) >= len(parameters):
        return list(exprs), {parameter: {parameter: S.One} for parameter in parameters}
    slots = {
        slot: {parameter: predictor.diff(parameter) for parameter in parameters if predictor.has(parameter)}
        for predictor, slot in named.items()
    }
    return renamed, slots | {parameter: {parameter: S.One} for parameter in left}
