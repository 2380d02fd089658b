"""Exporting a model with several parameters, as functions of one row that broadcast over many."""

import os
from pathlib import Path
from typing import Any

from sympy import Add, Dummy, Expr, Integral, Mul, Piecewise, Rational, S, Symbol, exp, sqrt

from symasym.codegen.export import export_formulas
from symasym.codegen.formulas import Formula
from symasym.codegen.pieces import EPS
from symasym.codegen.removable import bridged
from symasym.errors import UsageError
from symasym.inference.binding import structure
from symasym.inference.formula import read_formula
from symasym.inference.pivots import closed_directions
from symasym.inference.slots import derivative, fresh_symbol
from symasym.models.catalogue import regression_model
from symasym.models.domain import real_range
from symasym.models.limits import substitute
from symasym.models.model import Model


def export(model: Model, target: str, path: str | os.PathLike[str]) -> list[Path]:
    return export_formulas(model, row_formulas(model, is_exact=target == "mpmath"), target, path)


def row_formulas(model: Model, is_exact: bool = False) -> list[Formula]:
    found, y, parameters = structure(model), model.variable, model.parameters
    row, density = found.row, found.row.log_density
    for slot in () if is_exact else row.slots:
        density = bridged(density, slot, 2).xreplace({EPS: Rational(1, 2**52)})
    meanings = {
        slot: Add(*(key * value for key, value in parts.items())) for slot, parts in found.multipliers.items()
    }

    def by_parameters(by_slot: list[Expr]) -> list[Expr]:
        pairs = list(zip(by_slot, found.multipliers.values(), strict=True))
        return [Add(*(expr * parts[key] for expr, parts in pairs if key in parts)) for key in parameters]

    def gradient(expr: Expr) -> list[Expr]:
        return by_parameters([derivative(expr, slot) for slot in row.slots])

    def typed(exprs: list[Expr]) -> list[Expr]:
        return [expr.xreplace(meanings) for expr in exprs]

    arguments, score = (y, *parameters, *found.columns), gradient(density)
    information = [typed(gradient(-part)) for part in score]
    formulas = [
        Formula("loglik", "Each row's log-likelihood. Sum it over the rows.", arguments, typed([density])[0]),
        Formula("score", "Each row's derivatives by the parameters.", arguments, typed(score)),
        Formula("information", "Each row's observed information matrix.", arguments, information),
    ]
    closed = closed_directions(row)
    if row.discrete and None in closed:
        hats = {key: fresh_symbol(f"{key}_hat", set(arguments)) for key in parameters}
        weights = [(part * exp(density)).xreplace(meanings).xreplace(hats) for part in score]
        if row.mean is not None:
            summary = "Each row of V = dE(y)/dtheta. Call it at the estimate."
            formulas.append(Formula("V", summary, arguments, typed(gradient(row.mean))))
        summary = (
            "A term of the canonical parameter, given the estimate. Sum it over every y in the support, and "
            "over the rows. It needs the whole log-probability, with its terms in y alone."
        )
        terms = typed([density * weight for weight in weights])
        return [*formulas, Formula("phi_term", summary, (*arguments, *hats.values()), terms)]
    slopes = [
        direction.slope if direction else _integral(model, density, slot)
        for slot, direction in zip(row.slots, closed, strict=True)
    ]
    columns = [fresh_symbol(f"V_{parameter}", set(arguments)) for parameter in parameters]
    summand = row.split(derivative(density, y))[1]
    phi = typed([summand * column for column in columns])
    return [
        *formulas,
        Formula(
            "V",
            "Each row of V = dy/dtheta. Call it at the estimate.",
            arguments,
            typed(by_parameters(slopes)),
        ),
        Formula("phi", "Each row's term of the canonical parameter, given V.", (*arguments, *columns), phi),
    ]


def _integral(model: Model, density: Expr, slot: Symbol) -> Expr:
    """−F_a/f, as an integral over 0 < s < 1 of the tail in which the density falls."""
    y, s, tails = model.variable, Dummy("s"), []
    slope = derivative(density, y)
    width = 1 / (sqrt(slope**2) + (derivative(slope, y) ** 2) ** Rational(1, 4))
    for side, given, real in zip((-1, 1), structure(model).row.support, real_range(model, y), strict=True):
        end = given if given.free_symbols else real
        point = y + side * width * (1 - s) / s if end.is_infinite else end + (y - end) * s
        tails.append((point, side * width / s**2 if end.is_infinite else end - y))
    point, speed = (Piecewise((below, slope > 0), (above, True)) for below, above in zip(*tails, strict=True))
    fall = density.xreplace({y: point}) - density
    integrand = derivative(density, slot).xreplace({y: point}) * exp(fall) * speed
    return Integral(Piecewise((integrand, fall > -600), (0, True)), (s, 0, 1))


def formula_model(text: str | None, family: Any, at: Any = None) -> Model:
    """A formula of numeric columns as one row's model. The coefficient of x is b_x."""
    if text is None or "~" not in text:
        raise UsageError("--family goes with a formula, such as y ~ x")
    formula, row = read_formula(text), regression_model(family, at)
    if any(factor.is_categorical for factor in formula.factors):
        raise UsageError("an export sees no data, so it cannot code C(); use one column for each level")
    taken = {*formula.columns, *row.constants}
    renamed = {name: fresh_symbol(name.name, taken) for name in row.parameters[1:]}
    response = formula.response.expr
    # In binom(n=wins + losses) the column of wins is also a constant, which must not move with the response.
    is_own = response.is_Symbol and response not in row.constants
    renamed[row.variable] = response if is_own else fresh_symbol("y", taken)
    terms = {}
    for term in formula.terms:
        name = "_".join(["b", *(factor.name for factor in term)]) if term else "Intercept"
        terms[fresh_symbol(name, taken)] = Mul(S.One, *(factor.expr for factor in term))
    values = renamed | {row.parameters[0]: Add(formula.offset, *(key * terms[key] for key in terms))}

    def put(expr: Expr | None) -> Any:
        return None if expr is None else substitute(expr, values)

    return Model(
        put(row.log_density),
        name=f"{text.strip()}, {row.name}",
        variable=renamed[row.variable],
        parameters=[*terms, *map(put, row.parameters[1:])],
        pivot=put(row.pivot),
        discrete=row.discrete,
        mean=put(row.mean),
        range={put(key): tuple(map(put, ends)) for key, ends in row.range.items()},
    )
