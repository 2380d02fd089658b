"""The routine that finds θ̂ where it has no closed form."""

from typing import TYPE_CHECKING

from symasym.codegen import control
from symasym.codegen.functions import is_finite, select, sqrt
from symasym.codegen.graph import Node, Routine

if TYPE_CHECKING:
    from symasym.codegen.likelihood import Likelihood, Scope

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
    height = select(_is_real(scope, best, y), scope.derivatives(best, y, 1)(0, 0), scope.graph.nan)
    for guess in others:
        found = scope.derivatives(guess, y, 1)(0, 0)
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


def estimate_routine(likelihood: "Likelihood") -> Routine:
    def score(scope: "Scope", theta: Node, y: Node) -> list[Node]:
        at, unit = scope.derivatives(theta, y, 1), scope.unit(likelihood.parameter, theta)
        value = select(scope.graph.every(scope.support(theta, y)), at(1, 0), scope.graph.nan)
        return [value, at(2, 0) / unit, abs(unit) / sqrt(abs(at(2, 0)))]

    summary = "The score, its slope, and the standard error."
    equation = likelihood.routine("score", (likelihood.theta_name, likelihood.y_name), score, summary)

    def solve(scope: "Scope", y: Node) -> list[Node]:
        graph, start = scope.graph, _likeliest(scope, y)
        if scope.support(start, y):
            is_lost = ~_is_real(scope, start, y)
            (start,) = graph.patch(is_lost, _first_real(likelihood), (y, *scope.constants), (start,))
        if not likelihood.is_location:  # whose y here is 0, in range or not
            start = select(graph.every(scope.in_range(None, y)), start, graph.nan)
        low, high = scope.search_range(y)
        found, is_found, _ = control.solve(equation, start, low, high, [y, *scope.constants])
        return [select(is_found, found, graph.nan)]

    summary = "The zero of the score at a maximum, or NaN."
    return likelihood.routine("estimate", (likelihood.y_name,), solve, summary)
