"""A log-density whose constants are all numbers: its maximum, and the branch on which that is monotone."""

import math
from collections.abc import Callable, Iterable, Iterator

from flint import arb
from sympy import Expr

from symasym.algebra.balls import BALLS, NAN, evaluator, precision, to_ball, to_float
from symasym.algebra.domain import NotSmooth
from symasym.algebra.logarithms import name_logarithms
from symasym.algebra.taylor import derivative_table, derivatives
from symasym.algebra.zeros import Ball, Crossing, crossings, grid, is_pole, refine
from symasym.errors import ModelError
from symasym.models.domain import real_range
from symasym.models.model import Model
from symasym.theory.records import Index

Interval = tuple[float, float]
BITS, SPARE_BITS = 128, 1024
DOUBLINGS = 60
BISECTIONS = 50


class Likelihood:
    """ℓ(θ; y) on balls, at the working precision."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.symbols = model.parameters[0], model.variable
        self.expression = name_logarithms(model.fixed_log_density)
        self._value = evaluator(self.expression, self.symbols)
        self.parameter_range, self.variable_range = (
            (_as_float(low), _as_float(high)) for low, high in (real_range(model, s) for s in self.symbols)
        )

    def derivative(self, i: int, j: int, theta: Ball, y: Ball) -> Ball:
        """i derivatives by θ and j by y, with spare precision where the usual is not enough."""
        for bits in (BITS, SPARE_BITS):
            with precision(bits):
                value = self._value(theta, y) if i == j == 0 else NAN
                if value.is_nan():  # only a series passes a removable singularity
                    value = self._by_series(i, j, theta, y)
            if value.rad() < 1e-25 * (1 + abs(value.mid())):
                break
        return value

    def array(self, theta: Ball, y: Ball, degree: int) -> dict[Index, Ball]:
        """The derivatives through that degree, good to 24 places once they are standardised."""
        for bits in (BITS, 2 * BITS, SPARE_BITS):
            with precision(bits):
                found = derivatives(self.expression, self.symbols, (theta, y), degree, BALLS)
                unit = abs(found[2, 0]).rsqrt()
                y_unit = 1 / abs(unit * found[1, 1])
            if all(value.rad() * unit**i * y_unit**j < 1e-24 for (i, j), value in found.items()):
                break
        return found

    def _by_series(self, i: int, j: int, theta: Ball, y: Ball) -> Ball:
        try:
            table = derivative_table(self.expression, self.symbols, (theta, y), BALLS)
            return table(i, j) if table(0, 0).is_finite() else NAN  # log z has a real slope at z < 0 too
        except NotSmooth:
            return NAN

    def point(self, theta: Ball, y: Ball) -> tuple[Ball, Ball]:
        """The expansion point near (θ, y): the coordinate that the model fixes, and the other from it."""
        (parameter, variable), at = self.symbols, self.model.at
        step = abs(self.derivative(2, 0, theta, y)).rsqrt()
        if variable in at:
            y = to_ball(at[variable])
            found = self.estimate(y, theta, step.mid()), y
        else:
            theta, step = to_ball(at[parameter]), 1 / (step * self.derivative(1, 1, theta, y))
            found = theta, self.observation(theta, y, step.mid(), self.variable_range)
        if found[0] is None or found[1] is None:
            raise ModelError("the score equation has no root inside the range")
        return found

    def estimate(self, y: Ball, near: Ball, step: Ball) -> Ball | None:
        """θ̂(y), found by climbing from a value near it. None if the climb does not end."""
        h = step * 2.0**-45

        def rise(theta: Ball) -> Ball:
            """A small multiple of the score. A difference is much quicker than a series."""
            return self.derivative(0, 0, theta + h, y) - self.derivative(0, 0, theta - h, y)

        return zero_towards(rise, near, step if rise(near) > 0 else -step, self.parameter_range)

    def observation(self, theta: Ball, near: Ball, step: Ball, within: Interval) -> Ball | None:
        """A y at which the score for θ is zero. `step` has the sign of a₁₁."""
        score = self._score_in_y(theta)
        return zero_towards(score, near, -step if score(near) > 0 else step, within)

    def branch(self, theta: Ball, y: Ball, others: Iterable[Ball]) -> Interval:
        """The interval about y on which θ̂ is monotone, as far as θ = θ̂(y) and the other values show."""
        centre, slope = to_float(y), self.derivative(1, 1, theta, y)
        at_estimate = {self.symbols[0]: to_float(theta)}
        first, last = map(_as_float, real_range(self.model, self.symbols[1], at_estimate))
        points = [p for p in grid(first, last, [centre]) if 1e-7 < abs(p - centre) < 1e7 * (1 + abs(centre))]
        returns = [p for value in (theta, *others) for p in self._returns(value, points, slope)]
        below, above = [p for p in returns if p < y], [p for p in returns if p > y]
        low, high = self.variable_range
        return (
            self._turning_point(theta, y, max(below), slope) if below else low,
            self._turning_point(theta, y, min(above), slope) if above else high,
        )

    def _returns(self, theta: Ball, points: list[float], slope: Ball) -> Iterator[Ball]:
        """The y at which θ̂ has turned round and come back to θ. The score crosses zero the wrong way there.

        It also does so at a pole, and where θ is a minimum of the likelihood, as on the far side of a circle.
        """
        score = self._score_in_y(theta)
        for crossing in crossings(score, points):
            if crossing.falling == (slope > 0):
                y = refine(score, crossing).mid()
                if not (is_pole(score, crossing, y) or self.derivative(2, 0, theta, y) > 0):
                    yield y

    def _score_in_y(self, theta: Ball) -> Callable[[Ball], Ball]:
        """A small multiple of the score, as a function of y."""
        parameter, variable = self.symbols
        step = 1e-12 * min(
            1 + abs(to_float(theta)), *(abs(to_float(theta) - end) for end in self.parameter_range)
        )
        after, before = (
            evaluator(self.expression, [variable], {parameter: theta + h}) for h in (step, -step)
        )
        return lambda y: after(y) - before(y)

    def _turning_point(self, theta: Ball, inside: Ball, outside: Ball, slope: Ball) -> float:
        """Where a₁₁ at θ̂(y) changes sign. Where y has no θ̂, the last one inside stands in."""
        span = abs(to_float(outside - inside))
        for _ in range(BISECTIONS):
            middle = ((inside + outside) / 2).mid()
            found = self.estimate(middle, theta, abs(self.derivative(2, 0, theta, inside)).rsqrt().mid())
            found = theta if found is None else found
            if self.derivative(1, 1, found, middle) * slope > 0:
                inside, theta = middle, found
            else:
                outside = middle
        return round(to_float(inside), 13 - math.ceil(math.log10(span))) + 0.0


def zero_towards(function: Callable[[Ball], Ball], start: Ball, step: Ball, within: Interval) -> Ball | None:
    """The first zero from `start` in the direction of `step`, by steps that double. None if there is none."""
    first = function(start)
    if not (first > 0 or first < 0):
        return start if first.is_finite() else None
    end = arb(within[1] if step > 0 else within[0])
    inside = start
    for _ in range(DOUBLINGS):
        trial = (
            inside + step if abs(step) < abs(end - inside) or not end.is_finite() else (inside + 3 * end) / 4
        ).mid()
        value = function(trial)
        if not value.is_finite():
            end = trial
        elif value * first > 0:
            inside, step = trial, 2 * step
        else:
            crossing = Crossing(min(inside, trial), max(inside, trial), falling=(first > 0) == (step > 0))
            return (
                refine(function, crossing).mid() if 0 not in value else trial if value.rad() < 1e-20 else None
            )
    return None


def _as_float(end: Expr) -> float:
    return float(to_ball(end).mid())
