"""Starting values, by trying each slot in turn over many magnitudes and over values that the data suggest."""

from functools import cached_property, lru_cache, partial

import numpy as np
import sympy

from symasym.errors import DataError
from symasym.inference.likelihood import Likelihood
from symasym.inference.slots import RowModel
from symasym.inference.table import listing

MAGNITUDES = 10 ** np.arange(-8, 8.5, 0.5)
GRID = np.concatenate([[0], MAGNITUDES, -MAGNITUDES, [0.6, -0.6, 1.6, -1.6]])
ROWS_SAMPLED = 2000
SWEEPS = 4
GUESSES = 64

Move = tuple[list[int], np.ndarray]
"""Some coordinates, and the values to try for them together."""


class StartSearch:
    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        problem, coordinates = likelihood.problem, likelihood.coordinates
        self.given = ~np.isnan(problem.start)
        plain = np.zeros((1, likelihood.size))
        for design in likelihood.designs:
            if len(design.parameters) == 1 and design.parameters[0] not in coordinates.limited:
                plain[0, design.parameters] = 1
        if self.given.any():
            plain = coordinates.of_parameters(
                np.where(self.given, problem.start, coordinates.parameters(plain))
            )
        self.plain = plain[0]
        columns = [*targets(problem.response), *problem.covariates[:8]]
        self.moves = _moves(likelihood, np.concatenate([GRID, *map(_suggested, columns)]))

    @cached_property
    def first(self) -> np.ndarray:
        """The best start that keeps to the values given, if any does."""
        point = self._sweep(self.plain, [move for move in self.moves if not self.given[move[0]].any()])
        if not self._undefined_rows(point).size:
            return point
        point = self._sweep(point, self.moves, every_row=True)
        if self._undefined_rows(point).size:
            point = min([point, *self.others(8)], key=lambda start: self._undefined_rows(start).size)
        if (rows := self._undefined_rows(point)).size:
            problem = self.likelihood.problem
            raise DataError(
                f"{problem.response_name} = {listing(f'{y:g}' for y in problem.response[rows])} at "
                f"{problem.row_names.place(rows)} is outside the support: the log-density is not finite "
                "there for any parameter values tried. If the data are right, give --start"
            )
        return point

    def others(self, count: int) -> np.ndarray:
        """Starts for models in which one sweep can be trapped, or run to a spike of the likelihood.

        Each is the best of some guesses that the data suggest, swept more or less greedily.
        """
        random, points = np.random.default_rng(0), []
        for attempt in range(count):
            guesses = self._guesses(random, 3 if attempt % 4 == 2 else GUESSES)
            order = random.permutation(len(self.moves))[: (1, None, 0, None)[attempt % 4]]
            points.append(self._sweep(guesses[self._best(guesses)], [self.moves[index] for index in order]))
        return np.array(points)

    def positive(self, count: int) -> np.ndarray:
        """Starts with every single parameter above 0.

        A scale or a weight that was given no range may make a formula that is no density, and has no bound.
        A weight does so above 1 as well, so in further starts each parameter in turn is held at ½.
        """
        random, is_single = np.random.default_rng(0), self.plain == 1
        moves = [(own, np.where(is_single[own], np.abs(values), values)) for own, values in self.moves]

        def start(moves: list[Move], held: list[int]) -> np.ndarray:
            guesses = self._guesses(random, GUESSES)
            guesses[:, is_single] = np.abs(guesses[:, is_single])
            guesses[:, held] = 0.5
            return self._sweep(guesses[self._best(guesses)], [move for move in moves if move[0] != held])

        points = [start(moves if attempt % 2 else [], []) for attempt in range(count)]
        return np.array(points + [start(moves, [int(index)]) for index in np.flatnonzero(is_single)])

    def _guesses(self, random: np.random.Generator, count: int) -> np.ndarray:
        guesses = np.tile(self.plain, (count, 1))
        for indices, values in self._likely:
            guesses[:, indices] = values[random.integers(len(values), size=count)]
        return guesses

    @cached_property
    def _likely(self) -> list[Move]:
        problem = self.likelihood.problem
        levels = np.concatenate(
            [[1, -1, 0.5, 2] * 4, *map(_suggested, [problem.response, *problem.covariates[:8]])]
        )
        return _moves(self.likelihood, np.outer(levels, [1, 1, 1, 0.4, 1.7, 3, 5]).ravel())

    def _undefined_rows(self, point: np.ndarray) -> np.ndarray:
        return np.flatnonzero(~np.isfinite(self.likelihood.rows(point[None])[0]))

    def _sweep(self, point: np.ndarray, moves: list[Move], every_row: bool = False) -> np.ndarray:
        unchanged = 0
        for indices, values in moves * SWEEPS:
            trials = point[None].repeat(len(values) + 1, axis=0)
            trials[1:, indices] = values
            best = self._best(trials, every_row)
            point, unchanged = trials[best], 1 if best else unchanged + 1
            if unchanged == len(moves):
                break
        return point

    def _best(self, trials: np.ndarray, every_row: bool = False) -> int:
        """The trial with the fewest undefined rows, and then the highest likelihood."""
        rows = slice(None, None, 1 if every_row else 1 + self.likelihood.count // ROWS_SAMPLED)
        scores = partial(self._scores, rows=rows)
        undefined, totals = self.likelihood.in_batches(scores, trials) if every_row else scores(trials)
        return np.lexsort((-totals, undefined))[0]

    def _scores(self, trials: np.ndarray, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        values = self.likelihood.rows(trials, rows)
        finite = np.isfinite(values)
        return (~finite).sum(axis=1), values.sum(axis=1, where=finite)


def targets(y: np.ndarray) -> list[np.ndarray]:
    """What a linear predictor may be meant to match."""
    return [y, np.log(np.maximum(y, y[y > 0].min() / 2))] if y.min() >= 0 < y.max() else [y]


def _moves(likelihood: Likelihood, levels: np.ndarray) -> list[Move]:
    coordinates, y = likelihood.coordinates, likelihood.problem.response
    rows = slice(None, None, 1 + len(y) // (ROWS_SAMPLED + 200 * likelihood.size))
    wanted = np.array([np.ones(len(y)), *targets(y)])[:, rows]
    moves: list[Move] = []
    for design, period in zip(likelihood.designs, _periods(likelihood.row), strict=True):
        own, columns = design.parameters, design.columns[:, rows]
        tried = levels if period is None else (levels + period / 2) % period - period / 2
        # A linear predictor is tried as a constant, and as the regression of y or log y on its columns.
        constant, *fitted = np.linalg.lstsq(columns @ columns.T, columns @ wanted.T, rcond=None)[0].T
        values = np.vstack([tried[:, None] * constant, fitted, np.negative(fitted)])
        for place, index in enumerate(own):
            values[:, place] = coordinates.unbounded(values[:, place], index)
        if np.isfinite([coordinates.low[own], coordinates.high[own]]).any():
            values = np.vstack([values, np.arange(-6.0, 7)[:, None] * np.ones(len(own))])
        moves.append((own, values[np.isfinite(values).all(axis=1)]))
    return moves


@lru_cache(maxsize=128)
def _periods(row: RowModel) -> list[float | None]:
    """For each slot that is an angle, the length of a turn. Any other turn would do as well, but look odd."""
    waves = row.log_density.atoms(sympy.sin, sympy.cos, sympy.tan)
    rest = sympy.Tuple(row.log_density.xreplace({wave: sympy.Dummy() for wave in waves}), *row.support)
    periods: list[float | None] = []
    for slot in row.slots:
        rates = {abs(wave.args[0].diff(slot)) for wave in waves} - {0}
        is_angle = bool(rates) and not rest.has(slot) and all(rate.is_number for rate in rates)
        if is_angle and all((rate / min(rates)).is_integer for rate in rates):
            periods.append(float(2 * sympy.pi / min(rates)))
        else:
            periods.append(None)
    return periods


def _suggested(column: np.ndarray) -> np.ndarray:
    """Values that a location, a scale, a rate or an end of the support might take."""
    ordered = np.sort(column)
    centre, spread = ordered.mean(), ordered.std()
    quantiles = ordered[[round(k * (len(ordered) - 1) / 6) for k in range(1, 6)]]
    sizes = np.array([centre, spread, spread**2])
    ends = [ordered[0] - spread, ordered[-1] + spread]
    values = np.concatenate(
        [quantiles + spread / 97, ends, sizes, sizes / 10, 1 / sizes, np.log(sizes), -np.log(sizes)]
    )
    return values[np.isfinite(values)]
