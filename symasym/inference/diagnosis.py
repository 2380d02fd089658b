"""Whether a climb ended at a regular maximum and, if none did, why."""

import numpy as np
from sympy import Piecewise
from sympy.core.relational import Relational

from symasym.errors import DataError, ModelError, SymasymError
from symasym.inference.likelihood import Likelihood
from symasym.inference.newton import Ascent
from symasym.inference.start import StartSearch
from symasym.inference.table import listing

PROBE = 3e-3
"""In standard errors. So near a regular maximum, the likelihood is quadratic."""
SINGULAR = 1e-12
NO_RSTAR = "There is no interior maximum, so no standard error and no r*"


def is_regular(likelihood: Likelihood, ascent: Ascent, rounding: float) -> bool:
    """Whether the information is positive, and nearly the same a little way along its weakest axes."""
    if not ascent.converged[0]:
        return False
    curvatures, axes = _axes(ascent.surface.information[0])
    if curvatures[0] < SINGULAR:
        return False
    errors = axes / np.sqrt(curvatures)
    chosen = errors.T[list({0, int(np.linalg.norm(errors, axis=0).argmax())})]
    moves = np.vstack([chosen, -chosen])
    if rounding > 1e-8:
        # Where huge terms cancel, the information may be an artefact. The value must fall as it says.
        reach = min(1, np.sqrt(1e3 * rounding))
        by_parameter = errors @ errors.T / np.linalg.norm(errors, axis=1, keepdims=True)
        falls = ascent.surface.value - likelihood.values(ascent.surface.point + reach * by_parameter)
        if (falls < reach**2 / 8).any():
            return False
    beside = likelihood.surface(ascent.surface.point + PROBE * moves)
    ratios = np.einsum("bi,bij,bj->b", moves, beside.information, moves)
    return bool(np.all(beside.usable() & (ratios > 2 / 3) & (ratios < 3 / 2)))


def no_maximum(likelihood: Likelihood, ascent: Ascent, search: StartSearch) -> SymasymError:
    start = search.first
    problem, point = likelihood.problem, ascent.surface.point
    where = listing(problem.describe(likelihood.coordinates.parameters(point)[0]))
    if tangled := _unidentified(likelihood, [start, start, search.positive(1)[0]]):
        return ModelError(
            f"the likelihood is flat: the data say nothing about {tangled[0]}"
            if len(tangled) == 1
            else f"the likelihood has a flat ridge: the data cannot tell apart {listing(tangled)}"
        )
    if not ascent.surface.usable()[0]:
        return DataError(f"the derivatives of the log-likelihood are not finite at {where}; give --start")
    if _has_kink(likelihood, point):
        return ModelError(
            f"the log-likelihood is not smooth at its highest point, {where}, so r* does not apply"
        )
    if escapes := _escapes(likelihood, ascent, start):
        may_lack_range = not problem.meanings and any(escape.endswith("-inf") for escape in escapes)
        hint = ". If a parameter has a narrower range, give it with --range" if may_lack_range else ""
        rising = f"the likelihood keeps rising as {listing(escapes)}"
        return DataError(f"the estimate is on the boundary: {rising}. {NO_RSTAR}{hint}")
    nudges = np.vstack([1e-3 * ascent.step, 1e-6 * np.diag(point[0]), -1e-6 * np.diag(point[0])])
    beyond = likelihood.values(point + nudges)
    if not ascent.converged[0] and not np.isfinite(beyond).all():
        return DataError(
            f"the estimate is on the boundary of the region where the log-density is defined, at {where}. "
            + NO_RSTAR
        )
    if ascent.converged[0]:
        return DataError(
            f"the information is singular at the highest point found, {where}, so r* does not apply. "
            "If there may be a higher one, give --start"
        )
    return DataError(
        f"the fit did not converge; it stopped at {where}. Give --start; "
        "but if those values are extreme, the likelihood is probably highest on a boundary"
    )


def _axes(information: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues on a unit diagonal, and their axes in the original units."""
    scale = np.sqrt(np.abs(information.diagonal()))
    scale = np.where(scale > 1e-150, scale, 1.0)
    curvatures, axes = np.linalg.eigh(information / np.outer(scale, scale))
    return curvatures, axes / scale[:, None]


def _involved(likelihood: Likelihood, direction: np.ndarray) -> np.ndarray:
    """A direction as changes of the parameters, each in the units of its slot, with the small ones 0."""
    sizes = np.ones(likelihood.size)
    for design in likelihood.problem.designs:
        sizes[design.parameters] = np.abs(design.columns).max(axis=1)
    sizes[likelihood.coordinates.limited] = 1
    changes = likelihood.coordinates.mixing @ direction * sizes
    return np.where(np.abs(changes) > 0.02 * np.abs(changes).max(), changes, 0)


def _unidentified(likelihood: Likelihood, starts: list[np.ndarray]) -> list[str]:
    """The parameters in a direction along which no row's density changes, wherever one looks."""
    row, random = likelihood.row, np.random.default_rng(0)
    scores, names = row.outputs(*row.derivatives(row.log_density, 1)[1:]), []
    # A response of its own for each row, so that ties in the data are not blamed on the model.
    y = likelihood.problem.response
    y = y + 1e-2 * (y.std() or np.abs(y).max() or 1) * random.random(len(y))
    for start, jitter in zip(starts, (0.01, 0.3, 0.01), strict=True):
        point = start * (1 + jitter * random.random(len(start))) + jitter * (start == 0)
        slots = likelihood.slots(likelihood.coordinates.bounded(point[None])[0])
        matrix = likelihood.by_rows([part[0] for part in scores(y, *slots, *likelihood.problem.covariates)])
        matrix = matrix[np.isfinite(matrix).all(axis=1)]
        if len(matrix) < likelihood.size:
            continue
        lengths = np.linalg.norm(matrix, axis=0)
        lengths[lengths == 0] = 1
        _, singular, axes = np.linalg.svd(matrix / lengths, full_matrices=False)
        null = axes[singular <= 1e-13 * singular[0]]
        if not len(null):
            return []
        involved = np.abs(null).max(axis=0) > 1e-6
        involved = np.abs(likelihood.coordinates.mixing) @ involved > 0
        names = [likelihood.problem.parameters[index] for index in np.flatnonzero(involved)]
    return names


def _has_kink(likelihood: Likelihood, point: np.ndarray) -> bool:
    """Whether some row sits where the log-density changes from one piece to another."""
    row = likelihood.row
    pieces = row.log_density.atoms(Piecewise)
    tests = {test for piece in pieces for test in piece.atoms(Relational) if test.has(*row.slots)}
    if not tests:
        return False
    gaps = row.outputs(*sorted((test.lhs - test.rhs for test in tests), key=str))
    values = np.abs(likelihood.evaluate(gaps, likelihood.coordinates.bounded(point)[0]))
    is_flat = not likelihood.surface(point).information.diagonal(axis1=1, axis2=2).all()
    return bool(is_flat or (values.min(axis=2) <= 1e-4 * values.max(axis=2)).any())


def _escapes(likelihood: Likelihood, ascent: Ascent, start: np.ndarray) -> list[str]:
    """Where the parameters are heading, if the likelihood does not fall on going further that way."""
    problem, point, value = (
        likelihood.problem,
        ascent.surface.point[0],
        likelihood.values(ascent.surface.point)[0],
    )
    limited = likelihood.coordinates.limited
    extreme = np.zeros(likelihood.size)
    extreme[limited] = np.where(np.abs(point - start)[limited] > 12, (point - start)[limited], 0)
    weakest = _axes(ascent.surface.information[0])[1][:, 0]
    for direction in ascent.step[0], weakest, -weakest, point - start, point, extreme:
        if not direction.any():
            continue
        reach = direction / np.abs(direction).max() * max(1, np.abs(point[direction != 0]).max())
        further, back = likelihood.values(point + np.array([[0.3], [-1]]) * reach)
        if direction is extreme or (further > value - 1e-6 * (1 + abs(value)) and not back > value - 1e-9):
            changes = _involved(likelihood, direction)
            ends = np.where(changes > 0, problem.high, problem.low)
            return [f"{problem.parameters[index]} → {ends[index]:g}" for index in np.flatnonzero(changes)]
    return []
