"""κ₂, κ₃ and κ₄, the expected derivatives of a log-density, in closed form and within a bounded effort."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sympy
from flint import arb_mat
from sympy import Expr, Rational, Symbol

from symasym.algebra.balls import Balls, precision, to_ball
from symasym.algebra.definitions import Definitions
from symasym.algebra.exact import ExactField
from symasym.algebra.fractions import TOO_LONG
from symasym.algebra.logarithms import name_logarithms
from symasym.algebra.taylor import derivative_table, derivatives, taylor
from symasym.errors import ModelError
from symasym.models.domain import point_inside, real_range, switches
from symasym.models.limits import build, substitute
from symasym.models.model import Model
from symasym.theory.sample.kernels import NoClosedForm, kernels

_MOST_TERMS = 1500
_LONGEST_SUM = 12
_MOST_SCORES = 3
Point = Mapping[Symbol, Expr]


@dataclass(frozen=True)
class ClosedForm:
    kappas: tuple[Expr, ...]
    """κ₂, κ₃ and κ₄, as functions of θ."""
    method: str
    field: ExactField
    by_identities: bool = False
    """Whether it holds whatever the support is."""
    conditions: tuple[Expr, ...] = ()


def closed_forms(model: Model, point: Point) -> Iterator[ClosedForm]:
    """What each method finds, the surest first. `point` holds typical values, which decide signs."""
    for method in (_exponential_family, _finite_sum, _by_kernels, _curved_family):
        with suppress(ModelError):  # a piece or a function that exact arithmetic cannot take
            yield from method(model, point)


def field_for(model: Model, point: Point, longest: int | None = None) -> ExactField:
    """A field that knows the range of each name."""
    y = model.variable
    field = ExactField(Definitions(witness={**point, y: _typical_variable(model, point)}), longest)
    for name in sorted({*point, y} - {name for name in model.constants if name in model.at}, key=str):
        low, high = real_range(model, name)
        for gap in (name - low, high - name):
            if not gap.has(sympy.oo, -sympy.oo):
                field.assume_positive(field.constant(gap))
    return field


def _typical_variable(model: Model, point: Point) -> Expr:
    return point_inside(*real_range(model, model.variable, point), Rational(41, 59))


def theta_derivatives(model: Model, point: Point, at: Expr) -> list[Expr]:
    """ℓ and its first four derivatives at θ = `at`, as functions of y."""
    theta, log_density = model.parameters[0], name_logarithms(model.fixed_log_density)
    log_density = log_density.replace(sympy.Abs, _abs_by_factors)
    if not log_density.has(sympy.Piecewise):
        field = field_for(model, point, _MOST_TERMS)
        series = taylor(log_density, theta, field.constant(at), 4, field)
        if all(value is not TOO_LONG for value in series):
            return [(value * math.factorial(k)).expression() for k, value in enumerate(series)]
    found = [log_density]
    for _ in range(4):
        found.append(found[-1].diff(theta))
    return [substitute(expr, {theta: at}) for expr in found]


def _exponential_family(model: Model, point: Point) -> Iterator[ClosedForm]:
    """In an exponential family ℓ^(k) = A_k ℓ′ + κ_k, with A_k free of y, and the score has mean zero."""
    theta, y = model.parameters[0], model.variable
    field = field_for(model, point, _MOST_TERMS)
    pieces = switches(model.fixed_log_density)
    for place in pieces:  # work on one piece; quadrature tests whether the others agree
        field.assume_positive(field.constant(place if field.definitions.at_witness(place) > 0 else -place))
    at = field.constant(theta), field.constant(y)
    raw = derivatives(name_logarithms(model.fixed_log_density), (theta, y), at, 4, field)
    if field.is_zero(raw[1, 1]) or not field.is_zero(raw[2, 2] * raw[1, 1] - raw[2, 1] * raw[1, 2]):
        return
    slope = raw[2, 1] / raw[1, 1]
    second = raw[2, 0] - slope * raw[1, 0]
    # Where y is left, by an identity that the field does not know, any value of it will do.
    slope, second = (substitute(_shown(v), {y: field.definitions.witness[y]}) for v in (slope, second))
    a, kappas = slope, [second]
    for _ in range(2):
        kappas.append(_shown(field.constant(a * second + kappas[-1].diff(theta))))
        a = a.diff(theta) + a * slope
    yield ClosedForm(tuple(kappas), "closed form, for an exponential family", field, by_identities=not pieces)


def _curved_family(model: Model, point: Point) -> Iterator[ClosedForm]:
    """The scores for the constants have mean zero too, and may span the rest of ℓ^(k) as functions of y."""
    y, names = model.variable, [model.parameters[0], *model.constants]
    if not 1 < len(names) <= _MOST_SCORES or model.log_density.has(sympy.Piecewise):
        return
    log_density = name_logarithms(model.log_density)
    if _is_plainly_unspanned(log_density, names, {**point, y: _typical_variable(model, point)}, y):
        return
    general = model.replace(at=None)
    field = field_for(general, point, _MOST_TERMS)
    scores = [_shown(taylor(log_density, name, field.constant(name), 1, field)[1]) for name in names]
    parts = [*scores, *theta_derivatives(general, point, names[0])[2:]]
    rows = [taylor(part, y, field.constant(y), len(names) + 1, field) for part in parts]
    for place in range(len(names)):
        row = rows[place]
        pivot = next((k for k in range(1, len(row)) if not field.is_zero(row[k])), 0)
        for later in rows[place + 1 :] if pivot else ():
            multiple = later[pivot] / row[pivot]
            later[:] = [a - multiple * b for a, b in zip(later, row, strict=True)]
    rows = rows[len(names) :]
    if all(field.is_zero(value) for row in rows for value in row[1:]):
        kappas = tuple(model.fix(_shown(row[0])) for row in rows)
        if not any(kappa.has(y) for kappa in kappas):
            yield ClosedForm(kappas, "closed form, for a curve in an exponential family", field)


def _is_plainly_unspanned(log_density: Expr, names: list[Symbol], point: Point, y: Symbol) -> bool:
    """Whether ℓ″ and the scores have a Wronskian in y that is not zero, which balls show far more quickly."""
    with precision(256):
        at = {name: to_ball(value) for name, value in point.items()}
        tables = [derivative_table(log_density, (name, y), (at[name], at[y]), Balls(at)) for name in names]
        orders = range(1, len(names) + 2)
        rows = [[table(1, j) for j in orders] for table in tables] + [[tables[0](2, j) for j in orders]]
        return bool(arb_mat(rows).det() != 0)


def _finite_sum(model: Model, point: Point) -> Iterator[ClosedForm]:
    theta, y = model.parameters[0], model.variable
    low, high = (model.fix(end) for end in model.bounds(y))
    if not (model.discrete and low.is_Integer and high.is_Integer and high - low < _LONGEST_SUM):
        return
    field = field_for(model, point, _MOST_TERMS)
    totals: list[Any] = [field.zero] * 5
    for value in range(low, high + 1):
        log_mass = name_logarithms(substitute(model.fixed_log_density, {y: sympy.S(value)}))
        series = taylor(log_mass, theta, field.constant(theta), 4, field)
        mass = field.apply(sympy.exp, series[:1])
        terms = [mass, *(mass * series[k] * math.factorial(k) for k in range(1, 5))]
        totals = [total + term for total, term in zip(totals, terms, strict=True)]
    yield ClosedForm(tuple(_shown(total / totals[0]) for total in totals[2:]), "closed form, as a sum", field)


def _by_kernels(model: Model, point: Point) -> Iterator[ClosedForm]:
    if model.discrete or model.log_density.has(sympy.Piecewise):
        return
    theta, y = model.parameters[0], model.variable
    field = field_for(model, point, _MOST_TERMS)
    low, high = real_range(model, y, point)
    for kernel in kernels(model.fixed_log_density, y, field, bool(low.is_infinite == high.is_infinite)):
        with suppress(NoClosedForm):
            slopes = theta_derivatives(model, point, theta)
            kappas = tuple(_shown(kernel.expectation(slope)) for slope in slopes[2:])
            method = f"closed form, by a change of variable to a {kernel.name} density"
            yield ClosedForm(
                kappas, method, field, conditions=_needed(kernel.conditions, field_for(model, point))
            )


def _abs_by_factors(argument: Expr) -> Expr:
    """|y/θ| as |y|·|1/θ|, so that a series in θ does not ask for the sign of y."""
    factors = sympy.Mul.make_args(sympy.factor_terms(sympy.together(argument)))
    return sympy.Mul(*(build(sympy.Abs, [factor]) for factor in factors))


def _needed(conditions: set[Expr], field: ExactField) -> tuple[Expr, ...]:
    """The conditions that follow neither from the ranges nor from simpler ones."""
    needed = []
    for condition in sorted(
        conditions, key=lambda c: (sympy.count_ops(c), float(field.definitions.at_witness(c)), str(c))
    ):
        if field.sign(field.constant(condition)) != 1:
            needed.append(condition)
            field.assume_positive(field.constant(condition))
    return tuple(needed)


def _shown(value: Any) -> Expr:
    if value is TOO_LONG:
        raise NoClosedForm
    return value.expression()
