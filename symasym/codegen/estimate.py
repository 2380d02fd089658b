"""The routines that find θ̂ where it has no closed form."""

from fractions import Fraction
from typing import TYPE_CHECKING

from symasym.codegen import control
from symasym.codegen.functions import exp, is_finite, select, sinh, sqrt
from symasym.codegen.graph import Node, Routine

if TYPE_CHECKING:
    from symasym.codegen.likelihood import Likelihood, Scope

STARTS = range(-8, 9)
"""The logarithms of the distances from which a likelihood with several maxima is climbed."""
_WIDEST_SEARCH = 2**40


def _is_real(scope: "Scope", theta: Node, y: Node) -> Node:
    """The test that the log-likelihood exists at θ."""
    low, high = scope.search_range(y)
    return scope.graph.every([low < theta, theta < high, *scope.support(theta, y)])


def _likeliest(scope: "Scope", y: Node) -> Node:
    """The better of a point inside the range and the model's start, or else y itself."""
    model = scope.likelihood
    guesses = [control.inside(*scope.search_range(y))]
    if model.start is not None:
        guesses.append(scope.value(model.start, None, y))
        if model.start.has(model.variable):
            return guesses[1]
        guesses.append(y)
    elif model.ranges[model.variable] == model.ranges[model.parameter] and not scope.support(y, y):
        return y
    else:
        guesses.append(y)
    best, *others = dict.fromkeys(guesses)
    log_likelihood = model.log_likelihood(1)
    height = select(_is_real(scope, best, y), scope.value(log_likelihood, best, y), scope.graph.nan)
    for guess in others:
        found = scope.value(log_likelihood, guess, y)
        is_better = _is_real(scope, guess, y) & is_finite(found) & ~(found <= height)
        best, height = select(is_better, guess, best), select(is_better, found, height)
    return best


def _first_real(likelihood: "Likelihood") -> Routine:
    """For a support that moves with θ, where none of the usual guesses may have y inside it."""

    def step(scope: "Scope", _: Node, size: Node, y: Node) -> list[Node]:
        found = scope.graph.nan
        for gap in (1 / size, size):
            for guess in (gap, -gap, y * gap, y + gap, y - gap):
                found = select(_is_real(scope, guess, y), guess, found)
        return [is_finite(found) | (size > _WIDEST_SEARCH), found, 2 * size]

    summary = "Try some values of theta, further out each time, for one at which the log-likelihood exists."
    stepper = likelihood.routine("try_starts", ("found", "size", likelihood.y_name), step, summary)

    def body(scope: "Scope", y: Node) -> list[Node]:
        return scope.graph.iterate(stepper, (scope.graph.nan, 2), (y, *scope.constants))[:1]

    return likelihood.routine("any_start", (likelihood.y_name,), body, "")


def climb_routine(likelihood: "Likelihood") -> Routine:
    def score(scope: "Scope", theta: Node, y: Node) -> list[Node]:
        at, unit = scope.derivatives(theta, y, 1), scope.unit(likelihood.parameter, theta)
        value = select(scope.graph.every(scope.support(theta, y)), at(1, 0), scope.graph.nan)
        return [value, at(2, 0) / unit, abs(unit) / sqrt(abs(at(2, 0)))]

    summary = "The score, its slope, and the standard error."
    equation = likelihood.routine("score", (likelihood.theta_name, likelihood.y_name), score, summary)

    def body(scope: "Scope", start: Node, y: Node) -> list[Node]:
        graph = scope.graph
        if not likelihood.is_location:  # whose y here is 0, in range or not
            start = select(graph.every(scope.in_range(None, y)), start, graph.nan)
        found, is_found, _ = control.solve(equation, start, *scope.search_range(y), [y, *scope.constants])
        return [select(is_found, found, graph.nan)]

    return likelihood.routine(
        "climb", ("start", likelihood.y_name), body, "The maximum uphill from a start, or NaN."
    )


def rival(scope: "Scope", place: Node, best: Node, y: Node) -> tuple[Node, Node]:
    """The maximum uphill from one of the `STARTS`, and the test that it is clearly higher than `best`."""
    graph, (low, high), gap = scope.graph, scope.search_range(y), exp(place)
    has_low, has_high = low > -graph.inf, high < graph.inf
    between = select(has_high, low + (high - low) / (1 + gap), low + gap)
    start = select(has_low, between, select(has_high, high - gap, sinh(place)))
    start = select(_is_real(scope, start, y), start, graph.nan)
    (found,) = graph.call(scope.likelihood.climber, start, y, *scope.constants)
    there, before = scope.derivatives(found, y, 2), scope.derivatives(best, y, 2)(0, 0)
    noise = control.precision(graph, Fraction(2, 3)) * (scope.magnitude(found, y) + 1)
    return found, (there(2, 0) < -noise) & ~(there(0, 0) < before + noise)


def estimate_routine(likelihood: "Likelihood") -> Routine:
    def step(scope: "Scope", place: Node, best: Node, y: Node) -> list[Node]:
        found, is_higher = rival(scope, place, best, y)
        return [place >= STARTS[-1], place + 1, select(is_higher, found, best)]

    def body(scope: "Scope", y: Node) -> list[Node]:
        graph, start, fixed = scope.graph, _likeliest(scope, y), (y, *scope.constants)
        if scope.support(start, y):
            (start,) = graph.patch(~_is_real(scope, start, y), _first_real(likelihood), fixed, (start,))
        (found,) = graph.call(likelihood.climber, start, *fixed)
        if not likelihood.is_multimodal:
            return [found]
        summary = "Climb from the next start, and keep the higher maximum."
        stepper = likelihood.routine("try_mode", ("place", "best", likelihood.y_name), step, summary)
        return graph.iterate(stepper, (STARTS[0], found), fixed)[1:]

    return likelihood.routine("estimate", (likelihood.y_name,), body, "The estimate, or NaN.")
