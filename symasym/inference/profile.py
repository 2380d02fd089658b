"""The fit with ψ held fixed, followed outwards from the maximum.

ψ is held by a constraint, so no nuisance parameter is ever chosen. Determinants over the nuisance directions
come from matrices bordered by the gradient of ψ.
"""

from dataclasses import dataclass

import numpy as np

from symasym.errors import ModelError
from symasym.inference.interest import Interest
from symasym.inference.likelihood import Likelihood
from symasym.inference.newton import CONVERGED, Batch, Mode, Surface, maximise

MOST_STAGES = 600
SHORTEST_STAGE = 2e-4
"""A stage that fails although it is this small a share of the longest has met the end of the curve."""


@dataclass
class Constrained(Batch):
    """Fits at a batch of values of ψ. The value is NaN where there is none."""

    psi: np.ndarray
    point: np.ndarray
    value: np.ndarray
    slope: np.ndarray
    """The derivative of the profile log-likelihood."""
    normal: np.ndarray
    """The gradient of ψ."""
    information: np.ndarray
    """Minus the Hessian of the Lagrangian, which is j_λλ along the constraint."""
    interior: np.ndarray
    """Whether the nuisance parameters have a regular maximum."""
    outside: np.ndarray
    """Whether the fit failed because ψ is beyond the model's range."""

    @classmethod
    def missing(cls, psi: np.ndarray, size: int) -> "Constrained":
        scalar, vector = np.full(len(psi), np.nan), np.full((len(psi), size), np.nan)
        matrix, no = np.full((len(psi), size, size), np.nan), np.zeros(len(psi), bool)
        return cls(psi.copy(), vector, scalar, scalar.copy(), vector.copy(), matrix, no, no.copy())


def bordered(matrix: np.ndarray, column: np.ndarray, row: np.ndarray) -> np.ndarray:
    size = matrix.shape[-1]
    result = np.zeros((len(matrix), size + 1, size + 1))
    result[:, :size, :size], result[:, :size, size], result[:, size, :size] = matrix, column, row
    return result


class Branch:
    """The curve of constrained maxima through one mode."""

    def __init__(self, likelihood: Likelihood, interest: Interest, mode: Mode) -> None:
        self.likelihood, self.interest, self.height = likelihood, interest, mode.value
        (self.estimate,), (normal,), _ = interest(mode.point[None])
        variance = normal @ mode.covariance @ normal
        if not (np.isfinite(self.estimate + variance) and variance > 0):
            raise ModelError(f"the interest {interest.name} has no finite, non-zero gradient at the estimate")
        self.se, self.normal = float(np.sqrt(variance)), normal
        self._errors = np.sqrt(mode.covariance.diagonal())
        self._walls: dict[float, tuple[float, bool]] = {}
        """On each side: where the curve was found to end, and whether the model ends there."""
        self._identity = np.eye(len(normal))[None]
        self._known = np.array([self.estimate])
        self._points, self._tangents = mode.point[None], (mode.covariance @ normal / variance)[None]

    def fit(self, psi: np.ndarray, tolerance: float = CONVERGED) -> Constrained:
        """Each fit starts from the nearest one known, in stages if that is far or if it fails."""
        count, result = len(psi), Constrained.missing(psi, len(self.normal))
        pending, caution = np.arange(count), np.ones(count)
        for _ in range(MOST_STAGES):
            for side, (wall, outside) in self._walls.items():
                beyond = side * (psi[pending] - wall) >= 0
                result.outside[pending[beyond]], pending = outside, pending[~beyond]
            if not len(pending):
                break
            wanted, nearest = psi[pending], self._nearest(psi[pending])
            origin = self._known[nearest]
            reach = 2.6 * self.se + 3 * np.abs(origin - self.estimate)
            move = np.clip(wanted - origin, -reach, reach) * caution[pending]
            arrived = move == wanted - origin
            starts = self._predicted(nearest, move)
            stage = self._solve(
                np.where(arrived, wanted, origin + move), starts, self._points[nearest], tolerance
            )
            found = np.isfinite(stage.value)
            self._remember(stage if found.all() else stage.take(found))
            if len(pending) == count and (found & arrived).all():
                return stage
            result.put(pending[found & arrived], stage.take(found & arrived))
            stuck = ~found & (np.abs(move) < SHORTEST_STAGE * reach)
            for index in np.flatnonzero(stuck):
                end = stage.psi[index]
                outside = stage.outside[index] and not self._has_room(end, self._points[nearest[index]])
                result.outside[pending[index]] = outside
                if not self._known.min() <= end <= self._known.max():
                    self._walls[np.sign(move[index])] = end, outside
            caution[pending] = np.where(found, np.minimum(1, 2 * caution[pending]), caution[pending] / 4)
            pending = pending[~(found & arrived) & ~stuck]
        return result

    def _has_room(self, psi: float, point: np.ndarray) -> bool:
        """Whether the model goes on at other values of the nuisance parameters, which have met a boundary."""
        around = point + self._errors * np.random.default_rng(0).standard_normal((16, len(point))) / 4
        values = np.full(len(around), psi)
        self.interest.place(around, values)
        return bool(self._on_constraint(around, values).usable().any())

    def _nearest(self, psi: np.ndarray) -> np.ndarray:
        """A fit further out that has left for a boundary is no guide. It has no tangent."""
        is_further = (self._known - psi[:, None]) * (psi[:, None] - self.estimate) > 0
        distances = np.abs(psi[:, None] - self._known)
        return np.where(is_further & ~self._tangents.any(axis=1), np.inf, distances).argmin(axis=1)

    def _predicted(self, nearest: np.ndarray, move: np.ndarray) -> np.ndarray:
        """Along the tangent from the nearest fit or, if there is a fit beyond, along Hermite's cubic."""
        points, tangents = self._points[nearest], self._tangents[nearest]
        shares = move[:, None] / (self._known - self._known[nearest, None])
        shares[~((shares <= 1) & self._tangents.any(axis=1))] = 0
        beyond, share = shares.argmax(axis=1), np.maximum(shares.max(axis=1, keepdims=True), 0)
        step, other_step = move[:, None] * tangents, move[:, None] * self._tangents[beyond]
        bend = (3 - 2 * share) * (share * (self._points[beyond] - points) - step)
        return points + step + share * (bend + (share - 1) * (other_step - step))

    def _remember(self, fits: Constrained) -> None:
        """Keep each fit, with the direction in which the curve leaves it."""
        systems = bordered(fits.information, fits.normal, fits.normal)
        solvable = fits.interior & (np.linalg.slogdet(systems)[0] != 0)
        tangents = np.zeros(fits.point.shape)
        tangents[solvable] = np.linalg.inv(systems[solvable])[:, :-1, -1]
        self._known = np.concatenate([self._known, fits.psi])
        self._points = np.concatenate([self._points, fits.point])
        self._tangents = np.concatenate([self._tangents, tangents])

    def _solve(
        self, psi: np.ndarray, starts: np.ndarray, fallbacks: np.ndarray, tolerance: float
    ) -> Constrained:
        def objective(u: np.ndarray, members: np.ndarray) -> _OnConstraint:
            return self._on_constraint(u, psi[members])

        # A tangent can point far off where the curve bends; no logarithm should move that far at once.
        limited = self.likelihood.coordinates.limited
        starts[:, limited] = np.clip(starts[:, limited], fallbacks[:, limited] - 3, fallbacks[:, limited] + 3)
        self.interest.place(starts, psi)
        ascent = maximise(objective, starts, 50, tolerance, limited)
        end = ascent.surface
        assert isinstance(end, _OnConstraint)
        interior = ascent.converged & (
            np.abs(ascent.step) < 1e-3 * (self._errors + np.abs(end.point - starts))
        ).all(1)
        value = np.where(ascent.converged | ascent.levelled, end.value, np.nan)
        return Constrained(
            psi, end.point, value, end.slope, end.normal, end.lagrangian, interior, ~end.usable()
        )

    def _on_constraint(self, u: np.ndarray, psi: np.ndarray) -> "_OnConstraint":
        """Move one coordinate of each point until ψ is right, and eliminate that coordinate."""
        u, members = u.copy(), np.arange(len(u))
        for _ in range(40):
            value, normal, bend = self.interest(u)
            moved = np.abs(normal * self._errors).argmax(axis=1)
            rate = normal[members, moved]
            error = value - psi
            rounding = 2e-15 * (np.abs(psi) + np.abs(normal * u).sum(axis=1))
            off = np.abs(error) > rounding + 1e-13 * np.abs(rate) * self._errors[moved]
            if not off.any():
                break
            u[members, moved] -= np.where(off, error / rate, 0)
        u[~(np.abs(error) <= rounding + 1e-8 * np.abs(rate) * self._errors[moved])] = np.nan
        free = self.likelihood.surface(u)
        slope = free.gradient[members, moved] / rate
        lagrangian = free.information + slope[:, None, None] * bend
        along = self._identity.repeat(len(u), 0)
        along[members, moved] -= normal / rate[:, None]
        reduced = along.transpose(0, 2, 1) @ lagrangian @ along
        reduced[members, moved, moved] = 1
        gradient = (free.gradient[:, None, :] @ along)[:, 0]
        return _OnConstraint(u, free.value, gradient, reduced, along, slope, normal, lagrangian)


@dataclass
class _OnConstraint(Surface):
    along: np.ndarray
    slope: np.ndarray
    normal: np.ndarray
    lagrangian: np.ndarray

    def displacement(self, step: np.ndarray) -> np.ndarray:
        return (self.along @ step[:, :, None])[:, :, 0]


class Profile:
    """The highest of the branches through the modes."""

    def __init__(self, likelihood: Likelihood, interest: Interest, modes: list[Mode]) -> None:
        self.branches = [Branch(likelihood, interest, mode) for mode in modes]
        self.estimate, self.se = float(self.branches[0].estimate), self.branches[0].se
        # The error of a fit changes q by about that error over the root of the number of rows.
        self._tolerance = 1e-15 * min(likelihood.count, 100)
        self._latest: Constrained | None = None

    def fit(self, psi: np.ndarray) -> Constrained:
        """The latest fits are kept, since a test asks for them once for each statistic."""
        if self._latest is None or self._latest.psi.tolist() != psi.tolist():
            self._latest = self._highest(psi.copy())
        return self._latest

    def _highest(self, psi: np.ndarray) -> Constrained:
        # Near the estimate r* divides the error of a fit by r², so more digits are needed there.
        tolerance = self._tolerance if np.abs(psi - self.estimate).min() > self.se else CONVERGED
        best = self.branches[0].fit(psi, tolerance)
        for branch in self.branches[1:]:
            contested = np.flatnonzero(~(best.value >= branch.height))
            if len(contested):
                other = branch.fit(psi[contested], tolerance)
                higher = np.isfinite(other.value) & ~(best.value[contested] >= other.value - 1e-9)
                best.put(contested[higher], other.take(higher))
        return best
