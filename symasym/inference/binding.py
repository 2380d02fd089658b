"""Binding a typed model, or a formula and a family, to the data."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy
from sympy import Add, Expr, S, Symbol

from symasym.algebra import balls
from symasym.codegen.care import careful
from symasym.errors import DataError, UsageError
from symasym.inference.formula import design_columns, evaluate, read_formula, response_column
from symasym.inference.problem import Design, Problem
from symasym.inference.slots import RowModel, exact_on_data, find_slots, fresh_symbol, in_pieces
from symasym.inference.table import RowNames, Table, listing
from symasym.models.domain import real_range
from symasym.models.inputs import Bounds, as_bounds, as_expression, as_table
from symasym.models.limits import substitute
from symasym.models.model import Model
from symasym.models.tokens import suggestion


@dataclass(frozen=True)
class Structure:
    """All that can be worked out from a model before the data are seen."""

    row: RowModel
    multipliers: Mapping[Symbol, Mapping[Symbol, Expr]]
    """For each slot, what each of its parameters is multiplied by."""
    ranges: Mapping[Symbol, tuple[float, float]]
    columns: tuple[Symbol, ...]
    bases: frozenset[Symbol]
    """The names that are raised to a power that depends on the parameters."""


@lru_cache(maxsize=128)
def structure(model: Model) -> Structure:
    y, parameters = model.variable, model.parameters
    ranges, margins = {}, []
    for symbol in y, *parameters:
        low, high = map(model.fix, model.bounds(symbol))
        ends = _default_range(model, symbol) if symbol != y and symbol not in model.range else (low, high)
        ranges[symbol] = _end(ends[0], -np.inf), _end(ends[1], np.inf)
        for end, margin in (low, symbol - low), (high, high - symbol):
            if end.has(*parameters) or (symbol != y and not end.is_number):
                margins.append(margin)
    optional = [S.Zero if expr is None else model.fix(expr) for expr in (model.pivot, model.mean)]
    exprs = [model.fixed_log_density, *optional, *map(model.fix, model.bounds(y)), *margins]
    exprs = [exact_on_data(expr, y, *parameters) for expr in exprs]
    exprs[0] = careful(exprs[0])
    exprs, multipliers = find_slots([in_pieces(expr) for expr in exprs], y, parameters)
    density, pivot, mean, low, high, *margins = exprs

    def columns_in(parts: list[Expr]) -> tuple[Symbol, ...]:
        return tuple(sorted(sympy.Tuple(*parts).free_symbols - {y, *multipliers, *parameters}, key=str))

    row = RowModel(
        density,
        y,
        tuple(multipliers),
        columns_in(exprs),
        (low, high),
        tuple(margins),
        None if model.pivot is None else pivot,
        None if model.mean is None else mean,
        model.discrete,
    )
    factors = [factor for slot in multipliers.values() for factor in slot.values()]
    powers = [power for power in density.atoms(sympy.Pow) if power.exp.has(*multipliers)]
    bases = frozenset(name for power in powers for name in power.base.free_symbols)
    return Structure(row, multipliers, ranges, columns_in([*exprs, *factors]), bases)


def _default_range(model: Model, parameter: Symbol) -> Bounds:
    """Where the log-density is real. Both sides of 0 count, unless they mirror each other."""
    ends, density = real_range(model, parameter), model.fixed_log_density
    if 0 not in ends:
        return ends
    others = sorted(density.free_symbols - {parameter}, key=str)
    point = {name: sympy.Rational(7, 17 + place) for place, name in enumerate(others)}
    above, below = (balls.evaluate(substitute(density, point | {parameter: S(side) / 3})) for side in (1, -1))
    if above is None or below is None or abs(above - below) < 1e-12:
        return ends
    return model.bounds(parameter)


def bind_model(model: Model, data: Any, drop_missing: bool = False) -> Problem:
    found, y = structure(model), model.variable
    for parameter in set(model.parameters) & model.at.keys():
        raise UsageError(f"--at cannot fix the parameter {parameter} in a fit; use --test, or --start")
    if (data is None) == (y not in model.at):
        raise UsageError(f"give either the data, or one observation with --at {y}=VALUE")
    table = Table({y.name: [_number(model.at[y], y)]} if data is None else data)
    for column in found.columns:
        if table.find(column.name) is None:
            hint = "" if data is None else f"; among the columns, {suggestion(column.name, table.names)}"
            if column.name == "e":
                hint = "; for the exponential function write exp(...)"
            raise DataError(
                f"{column} is neither a parameter nor a column of the data. "
                f"Estimate it with --parameter {column}, or fix it with --at {column}=VALUE{hint}"
            )
    response = y.name
    if table.find(response) is None:
        if len(table.names) > 1:
            raise DataError(
                f"the data have no column {y}; with --variable, {suggestion(y.name, table.names)}"
            )
        response = table.names[0]
    columns, rows = table.read([response, *(column.name for column in found.columns)], (), drop_missing)
    designs = [
        Design(
            [model.parameters.index(parameter) for parameter in slot],
            np.array(
                [evaluate(f"the multiplier of {key}", value, columns, rows) for key, value in slot.items()]
            ),
        )
        for slot in found.multipliers.values()
    ]
    low, high = np.array([found.ranges[parameter] for parameter in model.parameters]).T
    start = [_number(model.fix(model.start[p]), p) if p in model.start else np.nan for p in model.parameters]
    problem = Problem(
        model.name,
        found.row,
        [parameter.name for parameter in model.parameters],
        low,
        high,
        np.array(start),
        response,
        evaluate(response, Symbol(response), columns, rows),
        _covariates(found, columns, rows),
        designs,
        rows,
        dict(model.at),
        {
            slot: Add(*(key * value for key, value in parts.items()))
            for slot, parts in found.multipliers.items()
            if slot not in model.parameters
        },
    )
    return _checked(problem, model, columns)


def bind_formula(
    text: str, family: Model, data: Any, options: Mapping[str, Any], drop_missing: bool = False
) -> Problem:
    """`family` is one row's model, with the linear predictor first. `options` has at, range and start."""
    table, constants = Table(data), as_table(options["at"], "at")
    formula = read_formula(text, tuple(table.names) if "." in text else ())
    constants = {key: as_expression(value, f"at {key}") for key, value in constants.items()}
    # A column of the offset may share a name with a parameter of the family, as n does with nbinom.
    own = {family.variable, *family.parameters}
    taken = {*own, *family.constants, *formula.columns}
    aliases = {name: fresh_symbol(name.name, taken) for name in formula.offset.free_symbols & own}
    model = _with_offset(family, formula.offset.xreplace(aliases), tuple(constants.items()))
    found, (predictor, *others) = structure(model), model.parameters
    of_family = set(found.columns) - formula.columns - set(aliases.values())
    for constant in sorted(of_family, key=str):
        if table.find(constant.name) is None:
            raise DataError(
                f"the family needs {constant}, and the data have no column {constant}. Give it as in "
                f"FAMILY({constant}=10), or in terms of the columns {listing(table.names, 20)}"
            )
    needed = sorted(symbol.name for symbol in formula.columns | of_family)
    labels = [
        factor.expr.name for factor in formula.factors if factor.is_categorical and factor.expr.is_Symbol
    ]
    columns, rows = table.read(needed, labels, drop_missing)
    columns |= {alias.name: columns[name.name] for name, alias in aliases.items()}
    coefficients, matrix = design_columns(formula, table, columns, rows)
    # A coefficient keeps its column's name, so a family's parameter of the same name gives way.
    names = coefficients + [fresh_symbol(other.name, set(map(Symbol, coefficients))).name for other in others]
    ranges = dict(zip(names[len(coefficients) :], (found.ranges[other] for other in others), strict=True))
    start = {
        name: float(model.start[other])
        for name, other in zip(ranges, others, strict=True)
        if other in model.start
    }
    for key, value in _named(options["range"], "range", names).items():
        low, high = as_bounds(value, f"the range of {key}")
        ranges[key] = _number(low, key), _number(high, key)
        start.pop(key, None)
    for key, value in _named(options["start"], "start", names).items():
        start[key] = _number(as_expression(value, f"start {key}"), key)
    low, high = np.array([ranges.get(name, (-np.inf, np.inf)) for name in names]).T
    ones = np.ones((1, len(rows.numbers)))
    is_binary = model.discrete and found.row.support == (0, 1)
    response, coding = response_column(formula, table, columns, rows, is_binary)
    problem = Problem(
        f"{text.strip()}, {family.name}{coding}",
        found.row,
        names,
        low,
        high,
        np.array([start.get(name, np.nan) for name in names]),
        formula.response.name,
        response,
        _covariates(found, columns, rows),
        [
            Design(list(range(len(coefficients))), matrix),
            *(Design([index], ones) for index in range(len(coefficients), len(names))),
        ],
        rows,
        constants,
        {predictor: _predictor(len(coefficients))},
    )
    return _checked(problem, model, columns)


@lru_cache(maxsize=128)
def _predictor(coefficients: int) -> Expr:
    return sympy.Sum(Symbol("beta_j") * Symbol("x_j"), (Symbol("j"), 1, coefficients))


@lru_cache(maxsize=128)
def _with_offset(family: Model, offset: Expr, constants: tuple[tuple[Symbol, Expr], ...]) -> Model:
    """The family with the offset added to its predictor, and with the constants that it names."""
    predictor = family.parameters[0]
    changes = {
        key: substitute(expr, {predictor: predictor + offset})
        for key in ("log_density", "pivot", "mean")
        if (expr := getattr(family, key)) is not None
    }
    at = {key: value for key, value in constants if key in family.constants}
    return family.replace(**changes, at={**family.at, **at}) if offset != 0 or at else family


def _named(given: Any, what: str, names: list[str]) -> dict[str, Any]:
    table = {str(key): value for key, value in dict(given or {}).items()}
    for key in sorted(table.keys() - set(names)):
        raise UsageError(f"--{what} names {key}, which is not a parameter; {suggestion(key, names)}")
    return table


def _covariates(found: Structure, columns: Mapping[str, np.ndarray], rows: RowNames) -> list[np.ndarray]:
    values = {name: evaluate(name.name, name, columns, rows) for name in found.row.covariates}
    # At a dose of 0, the derivative of dose^b by b is 0 · log 0. Its limit is the value at a tiny dose.
    return [
        np.where(value == 0, 1e-300, value) if name in found.bases else value
        for name, value in values.items()
    ]


def _end(end: Expr, otherwise: float) -> float:
    return float(end) if end.is_number else otherwise


def _number(value: Expr, name: object) -> float:
    if not value.is_number:
        raise UsageError(f"the value for {name} must be a number, not {value}")
    return float(value)


def _checked(problem: Problem, model: Model, columns: Mapping[str, np.ndarray]) -> Problem:
    """Refuse too few rows, and rows outside the ranges that do not depend on the parameters."""
    count, names, rows = len(problem.response), problem.parameters, problem.row_names
    if count < len(names):
        raise DataError(f"there are fewer rows ({count}) than parameters ({len(names)}: {listing(names)})")
    for index in np.flatnonzero((problem.start <= problem.low) | (problem.start >= problem.high)):
        raise UsageError(f"the start for {names[index]} is outside its range")
    y, label = problem.response, problem.response_name
    if model.discrete:
        _refuse(y != np.round(y), y, label, rows, "is not a whole number, as a discrete response must be")
    known = {model.variable: (y, label)} | {c: (columns[c.name], c.name) for c in structure(model).columns}
    for symbol, (values, name) in known.items():
        for side, end in zip((1, -1), model.bounds(symbol), strict=True):
            end = model.fix(end) if end.free_symbols else end
            if not (end.is_infinite or end.has(*model.parameters, model.variable)):
                limit = float(end) if end.is_number else evaluate(f"the range of {name}", end, columns, rows)
                what = "support" if symbol == model.variable else "range"
                reason = f"is outside the {what}: it must be at {'least' if side > 0 else 'most'} {end}"
                _refuse(side * (values - limit) < 0, values, name, rows, reason)
    return problem


def _refuse(wrong: np.ndarray, values: np.ndarray, name: str, rows: RowNames, reason: str) -> None:
    if wrong.any():
        shown = listing(f"{value:g}" for value in values[wrong])
        raise DataError(f"{name} = {shown} at {rows.place(np.flatnonzero(wrong))} {reason}")
