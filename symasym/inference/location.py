"""The vector location parameter: β(φ) = −∫₀¹ ∇ℓ(sφ) ds/s, with φ centred at the estimate.

β is fixed up to a linear map, chosen here so that β = θ − θ̂ to first order.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from math import comb, factorial, prod
from typing import Any

import numpy as np
from sympy import RR, Expr, Symbol, ring

from symasym.errors import ModelError, UsageError
from symasym.inference.fitted import Fitted

NODES, WEIGHTS = np.polynomial.legendre.leggauss(32)
NODES, WEIGHTS = (NODES + 1) / 2, WEIGHTS / 2
MOST_TERMS = 500


def location(fitted: Fitted, points: np.ndarray) -> np.ndarray:
    """β at each point, in the working coordinates. NaN where the ray in φ does not lead there."""
    tangent, mode = fitted.tangent, fitted.mode
    if len(mode.point) == 1:
        # The same integral over θ, which holds also where φ turns back.
        total = np.zeros(points.shape)
        for node, weight in zip(NODES, WEIGHTS, strict=True):
            total += weight * _scalar_slope(fitted, mode.point + node * (points - mode.point))
        return total * (points - mode.point)
    target, total = tangent.phi(points)[0], np.zeros(points.shape)
    u = np.tile(mode.point, (len(points), 1))
    for node, weight in zip(NODES, WEIGHTS, strict=True):
        u, slope = _invert(fitted, node * target, u)
        gradient = fitted.likelihood.surface(u).gradient
        total -= weight / node * solve_each(slope.transpose(0, 2, 1), gradient)
    arrived = mode.distances(_invert(fitted, target, u)[0] - points + mode.point) < 1e-8
    return np.where(arrived[:, None], total @ tangent.slope @ mode.covariance, np.nan)


def location_jacobian(fitted: Fitted, points: np.ndarray) -> np.ndarray:
    """∂β/∂u at each point."""
    count, size = points.shape
    if size == 1:
        return _scalar_slope(fitted, points)[:, :, None]
    axes = 1e-3 * np.linalg.inv(np.linalg.cholesky(fitted.mode.information))
    moved = points[:, None, None, :] + np.array([-2, -1, 1, 2])[:, None, None] * axes
    values = location(fitted, moved.reshape(-1, size)).reshape(count, 4, size, size)
    return np.einsum("k,nkab->nba", np.array([1, -8, 8, -1]) / 12, values) @ np.linalg.inv(axes).T


def _scalar_slope(fitted: Fitted, points: np.ndarray) -> np.ndarray:
    """−ℓ_θ/(φ − φ̂), scaled to 1 at the estimate."""
    tangent, mode = fitted.tangent, fitted.mode
    ratio = (
        -fitted.likelihood.surface(points).gradient / tangent.phi(points)[0] * tangent.slope * mode.covariance
    )
    return np.where(mode.distances(points)[:, None] < 1e-15, 1, ratio)


def solve_each(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """NaN where a matrix is singular."""
    singular = np.linalg.slogdet(matrices)[0] == 0
    return np.linalg.solve(np.where(singular[:, None, None], np.nan, matrices), vectors[:, :, None])[:, :, 0]


def _invert(fitted: Fitted, target: np.ndarray, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where φ takes the target values, by Newton's method from u; and ∂φ/∂u there."""
    for _ in range(30):
        phi, slope = fitted.tangent.phi(u)
        step = solve_each(slope, target - phi)
        lengths = fitted.mode.distances(fitted.mode.point + step)
        u = u + step / np.sqrt(np.maximum(lengths, 1))[:, None]
        if not (lengths > 1e-24).any():
            break
    return np.where(lengths[:, None] < 1e-16, u, np.nan), slope


def location_series(fitted: Fitted, order: int) -> list[Expr]:
    """β through that order, in the symbols d_NAME = NAME − its estimate.

    As a function of φ, the part of ℓ of degree k contributes −∇ℓ_k/(k − 1).
    """
    problem, tangent = fitted.problem, fitted.tangent
    size = len(problem.parameters)
    if not 1 <= order <= 8:
        raise UsageError("the order of the series must be from 1 to 8")
    if comb(size + order + 1, size) > MOST_TERMS:
        raise ModelError(
            f"with {size} parameters, a series of order {order} has more than {MOST_TERMS} terms"
        )
    _, *steps = ring([Symbol(f"d_{name}") for name in problem.parameters], RR)
    row, columns = problem.row, _columns(fitted)
    outputs = row.outputs(*row.derivatives(row.log_density, order + 1))
    (likelihood,) = _taylor(
        fitted, np.array(fitted.likelihood.evaluate(outputs, tangent.at_estimate)), steps, order + 1
    )
    sums = tangent.weighted(row.outputs(*row.derivatives(tangent.summand, order)), tangent.at_estimate)
    phi = _taylor(fitted, np.einsum("oai,pai->opi", sums[:, :, 0], columns), steps, order)
    # Scaled to θ − θ̂ + higher terms, φ is reverted by iteration, which gains an order each time.
    linear = np.array([[float(part.coeff(step)) for step in steps] for part in phi])
    phi = _combine(np.linalg.inv(linear), phi)
    inverse = steps
    for _ in range(order - 1):
        inverse = [
            old + step - _compose(part, inverse, order)
            for old, step, part in zip(inverse, steps, phi, strict=True)
        ]
    in_phi = _compose(likelihood, inverse, order + 1)
    potential = in_phi.ring(
        {power: -value / (sum(power) - 1) for power, value in in_phi.items() if sum(power) > 1}
    )
    beta = _combine(fitted.covariance, [potential.diff(step) for step in steps])
    errors = np.sqrt(fitted.covariance.diagonal())
    return [
        _without_rounding(_compose(part, phi, order), errors, error).as_expr()
        for part, error in zip(beta, errors, strict=True)
    ]


def _columns(fitted: Fitted) -> np.ndarray:
    """∂slot/∂θ: parameters by slots by rows."""
    problem = fitted.problem
    columns = np.zeros((len(problem.parameters), len(problem.designs), len(problem.response)))
    for slot, design in enumerate(problem.designs):
        columns[design.parameters, slot] = design.columns
    return columns


def _taylor(fitted: Fitted, values: np.ndarray, steps: Sequence[Any], order: int) -> list[Any]:
    """Series in θ − θ̂, without their constants, of sums over the rows.

    `values` are the terms' derivatives by the slots: derivatives by sums by rows.
    """
    problem, columns = fitted.problem, _columns(fitted)
    by_slots = dict(zip(_tuples(len(problem.designs), order), values[1:], strict=True))
    places = [
        (parameter, slot) for slot, design in enumerate(problem.designs) for parameter in design.parameters
    ]
    sums = [steps[0].ring.zero] * values.shape[1]
    for chosen in _tuples(len(places), order):
        term = by_slots[tuple(places[index][1] for index in chosen)] * prod(
            columns[places[index]] for index in chosen
        )
        totals = term.sum(axis=1) / prod(map(factorial, Counter(chosen).values()))
        monomial = prod(steps[places[index][0]] for index in chosen)
        sums = [old + monomial * float(total) for old, total in zip(sums, totals, strict=True)]
    return sums


def _tuples(count: int, order: int) -> Iterator[tuple[int, ...]]:
    for size in range(1, order + 1):
        yield from combinations_with_replacement(range(count), size)


def _combine(matrix: np.ndarray, parts: Sequence[Any]) -> list[Any]:
    return [
        sum(part * weight for part, weight in zip(parts, weights, strict=True)) for weights in matrix.tolist()
    ]


def _compose(outer: Any, inner: Sequence[Any], order: int) -> Any:
    """outer(inner), truncated."""
    powers = {(0,) * len(inner): outer.ring.one}

    def power(exponents: tuple[int, ...]) -> Any:
        if exponents not in powers:
            index = next(index for index, exponent in enumerate(exponents) if exponent)
            lower = (*exponents[:index], exponents[index] - 1, *exponents[index + 1 :])
            full = power(lower) * inner[index]
            powers[exponents] = outer.ring({key: value for key, value in full.items() if sum(key) <= order})
        return powers[exponents]

    return sum((power(exponents) * value for exponents, value in outer.items()), outer.ring.zero)


def _without_rounding(series: Any, errors: np.ndarray, error: float) -> Any:
    """Drop the terms that are negligible one standard error from the estimate."""
    return series.ring(
        {
            power: value
            for power, value in series.items()
            if abs(value) * np.prod(errors**power) > 1e-10 * error
        }
    )
