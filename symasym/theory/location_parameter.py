"""The location parameter β(θ) of a typed model, and its first-derivative location variable x(y)."""

from dataclasses import dataclass
from math import factorial
from typing import Any

from sympy import Add, Expr, Function, Mul, Pow, Rational, S, factor_terms, sqrt

from symasym.algebra.integrals import closed_integral, is_antiderivative
from symasym.algebra.logarithms import name_logarithms
from symasym.algebra.taylor import derivative_table
from symasym.theory.along import Along, Likelihood
from symasym.theory.records import Check
from symasym.theory.tables import Tables


@dataclass(frozen=True)
class Location:
    """None stands for a closed form that was not found."""

    prior: Expr
    """β′(θ) ∝ −ℓ_θ/{φ(θ) − φ(θ̂)}, with β′(θ̂) = ĵ^(1/2). Unless it cancels, it is 0/0 at θ̂."""
    beta: Expr | None
    """Its integral from θ̂."""
    beta_series: Expr
    """The same in powers of θ − θ̂, as far as the degree shows."""
    variable_slope: Expr | None
    """−F_y/F_θ at θ⁰, for the density as it is typed."""
    variable: Expr | None
    """x(y), its integral from y⁰."""
    checks: tuple[Check, ...]


def location(likelihood: Likelihood) -> Location:
    expansion, root_size = likelihood.expansion, sqrt(likelihood.size)
    prior = likelihood.tidy(-likelihood.derivative(1, 0) * likelihood.phi_unit / likelihood.phi_change)
    beta = _integral(prior, likelihood)
    along_y = Along(expansion, likelihood.model, expansion.y)
    slope = _variable_slope(along_y)
    variable = None if slope is None else _integral(slope, along_y)
    claims = (
        ("β(θ) differentiates back to −ℓ_θ/{φ(θ) − φ(θ̂)}", beta, prior, expansion.theta),
        ("x(y) differentiates back to −F_y/F_θ", variable, slope, expansion.y),
    )
    return Location(
        prior=root_size * prior,
        beta=None if beta is None else root_size * beta,
        beta_series=root_size * _beta_series(likelihood),
        variable_slope=slope,
        variable=variable,
        checks=tuple(
            Check(claim, is_antiderivative(integral, integrand, symbol, expansion.field))
            for claim, integral, integrand, symbol in claims
            if integral is not None
        ),
    )


def _integral(integrand: Expr, along: Along) -> Expr | None:
    normal = along.normal_form(integrand)
    if normal is None:
        return None
    # A model in g(θ) often has a simple β in g, so the log-density's own parts are the hints.
    (other,) = {along.expansion.theta, along.expansion.y} - {along.symbol}
    parts = along.model.fixed_log_density.atoms(Function, Pow)
    hints = [part for part in parts if part.has(along.symbol) and not part.has(other)]
    found = closed_integral(normal, along.symbol, along.start, along.field, hints)
    return None if found is None else factor_terms(found)


def _beta_series(likelihood: Likelihood) -> Expr:
    """β is the new parameter of the location form."""
    expansion = likelihood.expansion
    tables, step = (
        Tables(expansion.raw_array, expansion.degree, "location"),
        expansion.theta - likelihood.start,
    )
    information = expansion.name_if_long("information", expansion.information)
    terms = []
    for k in range(1, expansion.degree):
        entry = tables.entry("t", k) if k > 1 else S.One
        terms.append(Mul(likelihood.tidy(entry * information ** Rational(k, 2) / factorial(k)), step**k))
    return Add(*terms)


def _variable_slope(along: Along) -> Expr | None:
    """1/V, for V = −F_θ/F_y: from location or scale structure, or from the model's pivot."""
    model, line = along.model, _line(along)
    if line is not None:
        return along.tidy(1 / line)
    if model.pivot is None:
        return None
    z = along.derivatives(model.fix(model.pivot))
    return along.tidy(-z(0, 1) / z(1, 0)) if z(1, 0) != 0 else None


def _line(along: Along) -> Expr | None:
    """V for a location or scale model in some function of θ, and otherwise None.

    There ℓ_θ = −k(θ)·(wℓ_y + w′) for one line w(y), and V = k(θ⁰)·w. The array gives both at the point.
    """
    expansion, field = along.expansion, along.field
    a = expansion.raw_array.entry
    if not field.is_zero(a(1, 1) ** 2 + a(2, 0) * (a(0, 1) ** 2 - a(0, 2))):  # a quick way to rule it out
        return None
    w = 1 - a(0, 1) * field.constant(along.symbol - along.start)
    coordinates = expansion.theta, expansion.y

    def change_of_k_with_y() -> Any:
        log_density = name_logarithms(along.model.fixed_log_density)
        ell = derivative_table(log_density, coordinates, list(map(field.constant, coordinates)), field)
        return ell(1, 1) * (w * ell(0, 1) - a(0, 1)) - ell(1, 0) * (w * ell(0, 2) - a(0, 1) * ell(0, 1))

    if along.written(change_of_k_with_y) != 0:
        return None
    return along.written(lambda: -a(2, 0) / a(1, 1) * w)
