"""The error of each approximation to a tail area, against the exact area by quadrature."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from flint import arb
from sympy import Expr, Rational, S

from symasym.algebra.balls import precision, to_ball, to_float
from symasym.algebra.zeros import Ball
from symasym.errors import ModelError
from symasym.models.domain import point_inside
from symasym.models.limits import substitute
from symasym.models.model import Model
from symasym.models.quadrature import Distribution, NotIntegrable
from symasym.theory.accuracy.approximations import Approximations, Tail
from symasym.theory.accuracy.likelihood import BITS, Interval, Likelihood
from symasym.theory.expansion import Expansion
from symasym.theory.symbols import n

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
        local = Approximations(likelihood, degree, *likelihood.point(arb(theta), arb(y)))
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
