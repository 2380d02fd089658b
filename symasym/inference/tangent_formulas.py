"""V, φ, q and the local ancillary as formulas, for people to read."""

from collections.abc import Mapping
from dataclasses import dataclass

import sympy
from sympy import Expr, Integral, Sum, Symbol, exp

from symasym.inference.fitted import Fitted
from symasym.inference.pivots import common_pivot
from symasym.inference.slots import derivative, fresh_symbol


@dataclass(frozen=True)
class Formulas:
    """In terms of one row. A name that ends in _hat is at the estimate.

    A parameter's column of V, and its entry of φ, take the factor by which the parameter enters its slot.
    """

    log_density: Expr
    slots: Mapping[Symbol, Expr]
    """The linear predictors, and what they stand for."""
    V: Mapping[Symbol, Expr]
    """∂y/∂slot with the pivot fixed. Empty where φ is an expectation."""
    phi: Mapping[Symbol, Expr]
    """The term that each row adds to φ."""
    q: Expr
    hats: Mapping[Symbol, Symbol]
    """The name of each slot at the estimate."""
    ancillary: Expr | None
    """The pivot at the estimate, which V holds fixed in each row. None for a discrete response."""


def tangent_formulas(fitted: Fitted) -> Formulas:
    row, tangent = fitted.tangent.row, fitted.tangent
    y, density, taken = row.variable, row.log_density, set(row.arguments)
    hats = {slot: fresh_symbol(f"{slot}_hat", taken) for slot in row.slots}
    dummy, (low, high) = fresh_symbol("u", taken), row.support
    directions, phi = {}, {}
    for slot, closed in zip(row.slots, tangent.closed, strict=True):
        score = derivative(density, slot)
        if tangent.is_expectation:
            term = density * (score * exp(density)).xreplace(hats)
            phi[slot] = Sum(term.xreplace({y: dummy}), (dummy, low, high))
            continue
        integral = Integral((score * exp(density)).xreplace({y: dummy}), (dummy, low, y))
        slope = _short(closed.slope) if closed else -integral * exp(-density)
        directions[slot] = slope.xreplace(hats)
        phi[slot] = directions[slot] * _short(tangent.summand)
    ancillary = None
    if not row.discrete:
        cdf = Integral(exp(density).xreplace({y: dummy}), (dummy, low, y))
        ancillary = (common_pivot(row) or cdf).xreplace(hats)
    return Formulas(
        density, fitted.problem.meanings, directions, phi, _q(fitted.likelihood.size), hats, ancillary
    )


def _short(expr: Expr) -> Expr:
    return min(expr, sympy.factor_terms(expr), sympy.factor_terms(sympy.together(expr)), key=sympy.count_ops)


def _q(size: int) -> Expr:
    """With a tilde for the fit at fixed ψ. The determinants are over θ, or over its nuisance part λ."""
    phi_hat, phi_tilde, slope, j_hat = sympy.symbols("phi_hat phi_tilde phi_theta_hat j_hat")
    if size == 1:
        return (phi_hat - phi_tilde) * sympy.sqrt(j_hat) / slope
    det = sympy.Function("det")
    phi_lambda, j_lambda = sympy.symbols("phi_lambda_tilde j_lambda_tilde")
    return det(phi_hat - phi_tilde, phi_lambda) / det(slope) * sympy.sqrt(det(j_hat) / det(j_lambda))
