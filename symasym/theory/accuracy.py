"""The error of each approximation to a tail area, against the exact area by quadrature."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from flint import arb
from sympy import Expr, Rational, S, Symbol

from symasym.algebra.balls import BALLS, NAN, ball, precision, to_ball, to_float
from symasym.algebra.special import Phi
from symasym.algebra.zeros import Ball
from symasym.errors import ModelError
from symasym.models.domain import point_inside
from symasym.models.limits import substitute
from symasym.models.model import Model
from symasym.models.quadrature import Distribution, NotIntegrable
from symasym.theory import steps
from symasym.theory.accuracy_likelihood import BITS, Interval, Likelihood, zero_towards
from symasym.theory.bounded import bounded_correction
from symasym.theory.canonical import canonical
from symasym.theory.expansion import Expansion
from symasym.theory.likelihood_root import likelihood_root
from symasym.theory.records import Index
from symasym.theory.symbols import THIRD_ORDER_DEGREE, expanded, n, r, t

ROOTS = (-3, -2, -1, -0.5, 0.5, 1, 2, 3)
"""The values of r at which tail areas are compared."""
RATE_ROOTS = (-2, 2)
USUAL_SIZE = 10
"""The n of the comparison, where the model leaves it free."""
GROWTH = 4
"""The rate is measured at n, and at n times this and its square."""
RESOLUTION = 1e-11
"""A relative error below this is lost in that of the quadrature."""
SAME_MASS, UNIT_MASS = 1e-9, 1e-13


@dataclass(frozen=True)
class Tail:
    """The tail beyond y⁰, on the side away from the centre of the distribution at θ."""

    theta: float
    root: float
    is_lower: bool
    exact: float
    errors: Mapping[str, float]
    """Approximation/exact − 1 for r, adjusted, series, lugannani_rice, rstar and, from degree 5, beyond.

    That of the adjusted root is NaN where no y on the branch has this θ as its estimate.
    """


@dataclass(frozen=True)
class Accuracy:
    y: float
    branch: Interval | None
    """None where θ̂(y) is monotone over the whole range; otherwise the areas are conditional on this."""
    tails: tuple[Tail, ...]


@dataclass(frozen=True)
class Rates:
    worst: Mapping[Expr, Mapping[str, float]]
    """{n: {approximation: its larger absolute relative error at `RATE_ROOTS`}}."""
    slopes: Mapping[str, float]
    """Of log error against log n, over the last two n. NaN where the error is too small to measure."""


@dataclass(frozen=True)
class Comparison:
    """What a report shows. `obstacle` says why there are no exact areas, where there are none."""

    n: Expr
    accuracy: Accuracy | None = None
    rates: Rates | None = None
    obstacle: str = ""


def compare(expansion: Expansion) -> Comparison | None:
    """The errors at a derivation's point, if that and every constant but n are numbers."""
    model, book = expansion.model, expansion.field.definitions
    if model is None:
        return None
    free = model.fixed_log_density.free_symbols - {expansion.theta, expansion.y}
    if free.union(*map(book.free_symbols, expansion.point.values())) - ({n} if expansion.names_n else set()):
        return None
    size = S.One  # for any other n, a log-density that does not name it is known only up to a function of y
    if expansion.names_n:
        low, high = model.bounds(n)
        is_inside = low.is_number and high.is_number and low < USUAL_SIZE < high
        size = model.at.get(n, S(USUAL_SIZE) if is_inside else point_inside(low, high))
    with precision(BITS):
        theta, y = (to_float(book.at_witness(value)) for value in expansion.point.values())
    try:
        model = _with_size(model, size) if expansion.names_n else model
        found = accuracy(model, expansion.degree, theta, y)
    except ModelError as error:
        return Comparison(size, obstacle=str(error))
    with suppress(ModelError):  # the range of n may end, or the point leave its own range
        if expansion.names_n:
            return Comparison(size, found, rates(model, expansion.degree, theta, y, found))
    return Comparison(size, found)


def _with_size(model: Model, size: Expr) -> Model:
    return model.replace(
        at={key: substitute(value, {n: size}) for key, value in model.at.items()} | {n: size}
    )


def accuracy(model: Model, degree: int, theta: float, y: float, roots: Sequence[float] = ROOTS) -> Accuracy:
    """The errors for a model whose constants are fixed. (θ, y) is near its expansion point."""
    with precision(BITS):
        likelihood = Likelihood(model)
        local = _Local(likelihood, degree, *_point(likelihood, arb(theta), arb(y)))
        values = [value for root in roots if (value := local.parameter_at(root)) is not None]
        if not values:
            raise ModelError("the likelihood is too flat to have a tail")
        extremes = [to_ball(values[0]), to_ball(values[-1])]
        branch = likelihood.branch(local.theta, local.y, extremes)
        is_whole = branch == likelihood.variable_range
        distributions = _distributions(model, values, None if is_whole else branch)
        tails = []
        for value, exact in zip(values, distributions, strict=True):
            with suppress(NotIntegrable):  # quadrature can fail at an extreme θ, and the others still stand
                tails.append(local.tail(value, exact, branch))
        if not tails:
            raise ModelError("the quadrature of the tails does not converge")
        return Accuracy(to_float(local.y), None if is_whole else branch, tuple(tails))


def rates(model: Model, degree: int, theta: float, y: float, first: Accuracy) -> Rates:
    """How the errors fall as n grows from its value in the model, whose errors are `first`."""
    worst = {model.at[n]: _worst(first)}
    for size in (model.at[n] * GROWTH, model.at[n] * GROWTH**2):
        larger = _with_size(model, size)
        worst[size] = _worst(accuracy(larger, degree, theta, y, RATE_ROOTS))
    *_, before, last = worst.values()
    slopes = {
        name: math.log(error / before[name], GROWTH) if min(error, before[name]) > RESOLUTION else math.nan
        for name, error in last.items()
    }
    return Rates(worst, slopes)


def _worst(found: Accuracy) -> dict[str, float]:
    tails = [tail for tail in found.tails if round(tail.root, 1) in RATE_ROOTS]
    if not tails:
        raise ModelError(f"the likelihood root does not reach ±{RATE_ROOTS[1]}")
    sizes = {name: [abs(tail.errors[name]) for tail in tails] for name in tails[0].errors}
    return {name: math.nan if any(map(math.isnan, both)) else max(both) for name, both in sizes.items()}


def _point(likelihood: Likelihood, theta: Ball, y: Ball) -> tuple[Ball, Ball]:
    """The expansion point: the coordinate that the model fixes, and the other from the score equation."""
    parameter, variable = likelihood.symbols
    at = likelihood.model.at
    score, curvature, slope = (likelihood.derivative(*place, theta, y) for place in ((1, 0), (2, 0), (1, 1)))
    if variable in at:
        y = to_ball(at[variable])
        found = likelihood.estimate(y, theta, abs(curvature).rsqrt().mid()), y
    else:
        theta = to_ball(at[parameter])
        step = (abs(curvature).sqrt() / slope * (-1 if score > 0 else 1)).mid()
        in_y = zero_towards(
            lambda v: likelihood.derivative(1, 0, theta, v), y, step, likelihood.variable_range
        )
        found = theta, in_y
    if found[0] is None or found[1] is None:
        raise ModelError("the score equation has no root inside the range")
    return found


def _distributions(model: Model, values: list[Expr], branch: Interval | None) -> list[Distribution]:
    """The distribution at each θ, on the branch. Where the mass is free of θ, all share it."""
    theta, y = model.parameters[0], model.variable
    model = model.replace(at={key: value for key, value in model.at.items() if key not in (theta, y)})

    def at_each(of: Model) -> list[Distribution]:
        return [Distribution(of, {theta: value}) for value in values]

    found = at_each(model)
    if _shared_mass(found) is None:
        # A range may have been cut to one branch, and the density be whole only without it.
        uncut = model.replace(range={key: ends for key, ends in model.range.items() if key != y})
        if uncut == model or not _is_density(at_each(uncut)):
            raise ModelError(
                "its integral changes with the parameter, so a term of the log-density is missing"
            )
    if branch is not None:
        ends = [Rational(repr(end)) if math.isfinite(end) else S(end) for end in branch]
        found = at_each(model.replace(range={**model.range, y: ends}))
    if (mass := _shared_mass(found)) is not None:
        for distribution in found:
            distribution.mass = mass
    return found


def _shared_mass(distributions: list[Distribution]) -> Ball | None:
    """The mass, if three θ agree on it or it is 1 at a θ that is no round number."""
    chosen = [distributions[k] for k in {len(distributions) * m // 4 for m in (1, 2, 3)}]
    (theta,) = chosen[0].model.parameters
    first, *others = sorted(chosen, key=lambda one: -one.values[theta].q)
    if 100 <= first.values[theta].q <= 10**9 and abs(first.mass - 1) < UNIT_MASS:
        return first.mass
    return first.mass if all(abs(one.mass / first.mass - 1) < SAME_MASS for one in others) else None


def _is_density(distributions: list[Distribution]) -> bool:
    try:
        return _shared_mass(distributions) is not None
    except ModelError:
        return False


def _invariants(raw: Mapping[Index, Ball], degree: int) -> dict[Expr, Ball]:
    """They take in the model's own n, so the order parameter is 1."""
    found = steps.invariants(raw, degree, "exponential", (-raw[2, 0]).sqrt())
    return {n: arb(1), **{Symbol(name): value.mid() for name, value in found.items()}}


class _Local:
    """The approximations at the expansion point, as functions of θ."""

    def __init__(self, likelihood: Likelihood, degree: int, theta: Ball, y: Ball) -> None:
        self.likelihood, self.degree, self.theta, self.y = likelihood, degree, theta, y
        self.raw = likelihood.array(theta, y, degree)
        self.root_information = (-self.raw[2, 0]).sqrt()
        self.known = _invariants(self.raw, degree)
        model = canonical(degree, "exponential")
        self.series = expanded(model.cdf_series.at_zero("x"), model.ring)

    def adjusted_root(self, theta: Ball, root: Ball, branch: Interval) -> Ball:
        """With the moments of r under the θ that is tested: those at θ⁰ would leave an error of order 1/n."""
        degree = min(self.degree, THIRD_ORDER_DEGREE)
        step = (self.root_information / self.raw[1, 1]).mid()
        y = self.likelihood.observation(theta, self.y, step, branch)
        if y is None:
            return NAN
        known = _invariants(self.likelihood.array(theta, y, degree), degree)
        return ball(likelihood_root(degree, "exponential").adjusted, {**known, r: root.mid()})

    def deviance(self, theta: Ball) -> Ball:
        return 2 * (self.raw[0, 0] - self.likelihood.derivative(0, 0, theta, self.y))

    def parameter_at(self, root: float) -> Expr | None:
        """A short decimal θ at which r is about `root`. None if the likelihood does not fall that far."""
        step = (-root / self.root_information).mid()
        within = self.likelihood.parameter_range
        found = zero_towards(lambda theta: self.deviance(theta) - root**2, self.theta, step, within)
        if found is None:
            return None
        for digits in range(4, 18):
            short = Rational(f"{to_float(found):.{digits}g}")
            if abs(self.deviance(to_ball(short)).sqrt() - abs(root)) < 0.004:
                return short
        return None

    def tail(self, value: Expr, distribution: Distribution, branch: Interval) -> Tail:
        theta = to_ball(value)
        side = 1 if theta > self.theta else -1  # 1 where the tail is F(0; t), and −1 where it is 1 − F(0; t)
        root = -side * self.deviance(theta).sqrt()
        phi = self.likelihood.derivative(0, 1, theta, self.y)
        q = (self.raw[0, 1] - phi) * self.root_information / self.raw[1, 1]
        rstar = root + (q / root).log() / root
        known = {**self.known, r: root.mid(), t: -q.mid()}

        def normal(z: Ball) -> Ball:
            return BALLS.apply(Phi, [side * z])

        def density(z: Ball) -> Ball:
            return side * (-z * z / 2).exp() / (2 * arb.pi()).sqrt()

        areas = {
            "r": normal(root),
            "adjusted": normal(self.adjusted_root(theta, root, branch)),
            "series": normal(q) + density(q) * ball(self.series, known),
            "lugannani_rice": normal(root) + density(root) * (1 / root - 1 / q),
            "rstar": normal(rstar),
        }
        if self.degree > THIRD_ORDER_DEGREE:
            formula = bounded_correction(self.degree)
            for symbol, meaning in formula.assignments:
                known[symbol] = ball(meaning, known).mid()
            areas["beyond"] = normal(rstar + ball(formula.correction, known))
        is_lower = (side > 0) == (self.raw[1, 1] > 0)
        y = Rational(self.y.mid().str(30, radius=False))
        exact = distribution.probability(high=y) if is_lower else distribution.probability(low=y)
        errors = {name: to_float(area / exact - 1) for name, area in areas.items()}
        return Tail(float(value), to_float(root), is_lower, exact, errors)
