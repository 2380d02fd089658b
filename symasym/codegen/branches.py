"""Whether θ̂(y) is monotone, without which Φ(r*) is not Pr(Y ≤ y), and whether it has rivals.

Both are followed along a grid of y, for a spread of values of the free constants.
"""

from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np
import sympy
from sympy import Expr, S, Symbol

from symasym.algebra.balls import evaluate
from symasym.codegen.estimate import STARTS, rival
from symasym.codegen.functions import select
from symasym.codegen.graph import Node
from symasym.codegen.kernel import numpy_kernel, routine_kernel
from symasym.codegen.likelihood import Likelihood, Scope
from symasym.codegen.statistics import Fit
from symasym.models.limits import substitute
from symasym.models.printer import write_expression
from symasym.theory.trials import trial_values

_SAMPLES, _PROBES = 8, 64
_STEPS = np.geomspace(1e-3, 1e3, 97)
_SHORTEST_RUN = 3
"""Fewer points of one sign than this are put down to rounding."""

Values = dict[Symbol, Expr]


def _samples(likelihood: Likelihood, positive: Sequence[Symbol]) -> list[Values]:
    trials = islice(trial_values(likelihood.model, likelihood.constants), _SAMPLES)
    return [{c: abs(value) if c in positive else value for c, value in values.items()} for values in trials]


def _grid(ends: tuple[float, ...], centres: list[float]) -> np.ndarray:
    low, high = map(float, ends)
    around = np.concatenate([-_STEPS, _STEPS])
    parts = [centre + around for centre in (0.0, 1.0, low, high, *centres) if np.isfinite(centre)]
    if np.isfinite(high - low):
        parts.append(low + (high - low) * _STEPS / (1 + _STEPS))
    points = np.unique(np.concatenate(parts))
    return points[(low < points) & (points < high)]


def _ends(likelihood: Likelihood) -> list[Expr]:
    """The range of y, for any θ."""
    pairs = zip(likelihood.ranges[likelihood.variable], (-1, 1), strict=True)
    return [side * S.Infinity if end.has(likelihood.parameter) else end for end, side in pairs]


def _grids(likelihood: Likelihood, samples: list[Values]) -> tuple[list[list[float]], list[np.ndarray]]:
    """For each sample, its constants in order and its values of y."""
    bounds = numpy_kernel(_ends(likelihood), likelihood.constants)
    numbers = [[float(values[constant]) for constant in likelihood.constants] for values in samples]
    return numbers, [_grid(bounds(*row), row) for row in numbers]


def _is_exponential_family(likelihood: Likelihood) -> bool:
    """Whether y meets θ only in terms that are linear in θ. Then −ℓ″ is a variance, so ℓ is concave."""
    y, theta = likelihood.variable, likelihood.parameter
    return not any(term.diff(theta, 2).has(y) for term in likelihood.terms if term.has(y))


def misses_a_maximum(likelihood: Likelihood) -> bool:
    """Whether a climb from elsewhere ever ends higher than that from the usual start."""
    if likelihood.closed_form is not None or _is_exponential_family(likelihood):
        return False

    def is_beaten(scope: Scope, place: Node, y: Node) -> list[Node]:
        return [rival(scope, place, scope.estimate(y), y)[1]]

    numbers, grids = _grids(likelihood, _samples(likelihood, []))
    grids = [
        np.zeros(1) if likelihood.is_location else grid[:: grid.size * len(grids) // _PROBES + 1]
        for grid in grids
    ]
    probe = routine_kernel(likelihood.routine("is_beaten", ("place", "y"), is_beaten, ""))
    constants = np.repeat(numbers, [grid.size for grid in grids], axis=0).T
    return bool(probe(np.array(STARTS[::2])[:, None], np.concatenate(grids), *constants)[0].any())


def _turns(points: np.ndarray, signs: np.ndarray) -> list[tuple[float, float]]:
    """The gaps between runs of opposite sign."""
    points, signs = points[np.abs(signs) == 1], signs[np.abs(signs) == 1]
    runs = np.split(np.arange(points.size), np.flatnonzero(np.diff(signs)) + 1)
    runs = [run for run in runs if run.size >= _SHORTEST_RUN]
    return [(points[a[-1]], points[b[0]]) for a, b in pairwise(runs) if signs[a[0]] != signs[b[0]]]


def _landmarks(likelihood: Likelihood) -> list[Expr]:
    """The y at which a part of the log-density is 0 or 1, where that part is linear in y or in log y."""
    y, found = likelihood.variable, [S.Zero, S.One, S.Pi, -S.Pi]
    slot = sympy.Dummy()
    for part in sympy.preorder_traversal(sympy.Add(*likelihood.terms)):
        if (part.is_Add or part.is_Mul) and part.has(y) and not part.has(likelihood.parameter):
            for inner, back in ((y, lambda z: z), (sympy.log(y), sympy.exp)):
                line = part.xreplace({inner: slot})
                if not line.has(y) and (slope := line.diff(slot)) != 0 and not slope.has(slot):
                    found += [back((level - line.xreplace({slot: S.Zero})) / slope) for level in (0, 1)]
    return sorted(dict.fromkeys(found), key=lambda expr: (expr.is_number, sympy.count_ops(expr)))


def verdict(likelihood: Likelihood) -> tuple[str, list[Symbol]]:
    """The message that names the branches of θ̂(y), or "" and the constants that must be positive for that.

    A shape typed with no range may turn θ̂ only at negative values, which the user never meant. The program
    must not be exact.
    """
    message, values = _first_turn(likelihood, [])
    negative = [constant for constant, value in values.items() if value < 0]
    choices = [[constant] for constant in negative] + [list(likelihood.constants)] * bool(negative)
    for choice in choices:
        positive = [c for c in choice if all(end.is_infinite for end in likelihood.ranges[c])]
        if positive and not _first_turn(likelihood, positive)[0]:
            return "", positive
    return message, []


def _first_turn(likelihood: Likelihood, positive: Sequence[Symbol]) -> tuple[str, Values]:
    """The message for the first trial set of the constants that has a turn, and that set."""

    def direction(scope: Scope, y: Node) -> list[Node]:
        fit = Fit(scope, y, ())
        return [select(fit.is_regular() & (abs(fit.slope) > 0), fit.direction, scope.graph.nan)]

    probe = likelihood.routine("direction", ("y",), direction, "")
    if probe.outputs[0].op == "select" and probe.outputs[0].args[1].op == "number":
        return "", {}
    signs = routine_kernel(probe)
    samples = _samples(likelihood, positive)
    numbers, grids = _grids(likelihood, samples)
    sizes = [grid.size for grid in grids]
    (found,) = signs(np.concatenate(grids), *np.repeat(numbers, sizes, axis=0).T)
    for values, row, grid, part in zip(
        samples, numbers, grids, np.split(found, np.cumsum(sizes)), strict=False
    ):
        gaps = _turns(grid, part)[:4]
        for _ in range(3):
            finer = [
                np.linspace(left - (right - left) / 32, right + (right - left) / 32, 200)
                for left, right in gaps
            ]
            gaps = [
                (_turns(points, signs(points, *row)[0]) or [gap])[0]
                for points, gap in zip(finer, gaps, strict=True)
            ]
        if gaps:
            return _message(likelihood, gaps, values), values
    return "", {}


def _message(likelihood: Likelihood, gaps: list[tuple[float, float]], values: Values) -> str:
    places = {mark: evaluate(substitute(mark, values)) for mark in _landmarks(likelihood)}
    named = [
        next((mark for mark, at in places.items() if at is not None and left <= float(at) <= right), None)
        for left, right in gaps
    ]
    turns = [
        f"{sum(gap) / 2:.6g}" if mark is None else write_expression(mark)
        for mark, gap in zip(named, gaps, strict=True)
    ]
    low, high = (
        write_expression(end) if end.is_finite is not False else "-inf" if end < 0 else "inf"
        for end in _ends(likelihood)
    )
    y, edges = likelihood.variable, [low, *turns, high]
    branches = " and ".join(f"{left} < {y} < {right}" for left, right in pairwise(edges))
    example = ", ".join(f"{key} = {float(value):.3g}" for key, value in values.items())
    when = f" (for example at {example})" if values and None in named else ""
    return (
        f"the estimate of {likelihood.parameter} is not monotone in {y}, so r* does not give Pr(Y <= {y}). "
        f"Its branches are {branches}{when}. Restrict the range, as in --range {y}={edges[-2]},{high}, "
        "for the probability conditional on that branch"
    )
