"""The exported functions of a model with one parameter. Each method named as a function gives its result."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, cached_property
from math import factorial
from typing import Any

from symasym.codegen import canonical, control
from symasym.codegen.functions import is_finite, log_ndtr, minimum, ndtr, select, sqrt
from symasym.codegen.graph import Node, Routine
from symasym.codegen.likelihood import Likelihood, Scope
from symasym.codegen.location import location_routine, prior_routine
from symasym.codegen.statistics import Fit, Statistics
from symasym.theory import steps
from symasym.theory.records import Form, invariant_names


class Scalar:
    """Each function takes a scope, √n (1 where the log-density names n itself), and its arguments."""

    def __init__(self, likelihood: Likelihood, degree: int, form: Form) -> None:
        self.likelihood, self.degree, self.form = likelihood, degree, form
        self.statistics = Statistics(likelihood)
        self._invariants_routine = cache(self._invariants_in)

    def _invariants_in(self, form: Form) -> Routine:
        def body(scope: Scope, y: Node, *solved: Node) -> list[Node]:
            fit = Fit(scope, y, solved, self.degree)
            places = [(i, j) for i in range(1, self.degree + 1) for j in range(self.degree + 1 - i)]
            raw = {place: fit.at(*place) for place in places}
            return list(steps.invariants(raw, self.degree, form, fit.root_information).values())

        leading = (self.likelihood.y_name, *self.statistics.solved_names)
        return self.likelihood.routine(f"{form}_invariants", leading, body, "The invariants, for n = 1.")

    def _entries(
        self, scope: Scope, root_n: Node, y: Node, solved: Sequence[Node], form: Form
    ) -> dict[str, Node]:
        """The invariants, each with its power of n, as they stand in the array."""
        found = scope.graph.call(self._invariants_routine(form), y, *solved, *scope.constants)
        named = dict(zip(invariant_names(self.degree).values(), found, strict=True))
        return canonical.with_powers_of(1 / root_n, named, self.degree)

    def _guard(self, scope: Scope, root_n: Node, y: Node) -> Callable[[Node], Node]:
        is_valid = Fit(scope, y, self.statistics.solved(scope, y)).is_regular() & (root_n > 0)
        return lambda value: select(is_valid, value, scope.graph.nan)

    def _roots(self, scope: Scope, y: Node, theta: Node, solved: Sequence[Node] | None = None) -> list[Node]:
        solved = self.statistics.solved(scope, y) if solved is None else solved
        found = scope.graph.call(self.statistics.roots, y, theta, *solved, *scope.constants)
        return [
            node.named(name) for node, name in zip(found, ("r", "q", "adjustment", "direction"), strict=True)
        ]

    @cached_property
    def _corrected(self) -> Routine:
        def body(scope: Scope, y: Node, theta: Node, *rest: Node) -> list[Node]:
            *solved, root_n = rest
            r, _, adjustment, direction = self._roots(scope, y, theta, solved)
            r = r * root_n
            found = r + adjustment / root_n
            if self.degree > 4:
                entries = self._entries(scope, root_n, y, solved, "exponential")
                found += canonical.beyond_rstar(r, entries, self.degree)
            return [found, direction]

        summary = "r*, with the further terms above degree 4, and the direction."
        return self.likelihood.routine("corrected", (*self.statistics.leading, "root_n"), body, summary)

    def _deviate(self, scope: Scope, root_n: Node, y: Node, theta: Node) -> Node:
        """The z for which Pr(Y ≤ y; θ) = Φ(z)."""
        solved = self.statistics.solved(scope, y)
        found, direction = scope.graph.call(self._corrected, y, theta, *solved, root_n, *scope.constants)
        return found * direction

    def mle(self, scope: Scope, root_n: Node, y: Node) -> Node:
        return self._guard(scope, root_n, y)(scope.origin(y) + scope.estimate(y))

    def invariants(self, scope: Scope, root_n: Node, y: Node) -> dict[str, Node]:
        entries = self._entries(scope, scope.graph.one, y, self.statistics.solved(scope, y), self.form)
        if self.likelihood.names_n:
            entries = canonical.with_powers_of(sqrt(scope.order()), entries, self.degree)
        guard = self._guard(scope, root_n, y)
        return {name: guard(value) for name, value in entries.items()}

    def array(self, scope: Scope, root_n: Node, y: Node) -> list[list[Node]]:
        entries = self._entries(scope, root_n, y, self.statistics.solved(scope, y), self.form)
        guard = self._guard(scope, root_n, y)
        return [
            list(map(guard, row)) for row in canonical.array(scope.graph, entries, self.degree, self.form)
        ]

    def r(self, scope: Scope, root_n: Node, y: Node, theta: Node) -> Node:
        return self._roots(scope, y, theta)[0] * root_n

    def q(self, scope: Scope, root_n: Node, y: Node, theta: Node) -> Node:
        r, q, *_ = self._roots(scope, y, theta)
        return select(abs(r) >= 0, q * root_n, scope.graph.nan)

    def rstar(self, scope: Scope, root_n: Node, y: Node, theta: Node) -> Node:
        r, _, adjustment, _ = self._roots(scope, y, theta)
        return r * root_n + adjustment / root_n

    def cdf(self, *args: Any) -> Node:
        return ndtr(self._deviate(*args))

    def sf(self, *args: Any) -> Node:
        return ndtr(-self._deviate(*args))

    def logcdf(self, *args: Any) -> Node:
        return log_ndtr(self._deviate(*args))

    def logsf(self, *args: Any) -> Node:
        return log_ndtr(-self._deviate(*args))

    @cached_property
    def _limit(self) -> Routine:
        """The θ at which the corrected r* is z."""
        y_name, theta_name, *solved_names = self.statistics.leading
        fixed = (y_name, "z", "root_n", *solved_names)

        def excess(scope: Scope, theta: Node, y: Node, z: Node, root_n: Node, *solved: Node) -> list[Node]:
            graph, fit = scope.graph, Fit(scope, y, solved)
            error = fit.unit / (fit.root_information * root_n)
            low, high = scope.bounds(self.likelihood.parameter, y)
            away = theta - fit.estimate
            length = minimum(abs(away) + error, minimum(theta - low, high - theta)).named("length")
            # The slope is a difference taken towards θ̂, where r* is sure to exist.
            gap = graph.apply(
                "max", length * control.precision(graph, Fraction(1, 3)), abs(theta) * graph.apply("eps") * 2
            )
            other = select(away > 0, theta - gap, theta + gap)
            here, there = (
                graph.call(self._corrected, y, at, *solved, root_n, *scope.constants)[0]
                for at in (theta, other)
            )
            # Far out on a likelihood that levels off, rounding could make a limit where there is none.
            size = scope.magnitude(theta, y)
            is_noise = (size > 1000 * fit.rounding()) & (size * control.precision(graph, Fraction(2, 3)) > 1)
            value, slope = here - z, (there - here) / (other - theta)
            return [select(is_noise, graph.nan, value), select(is_noise, graph.nan, slope), length]

        equation = self.likelihood.routine(
            "excess", (theta_name, *fixed), excess, "r* - z, its slope, and a scale of theta."
        )

        def body(scope: Scope, y: Node, z: Node, root_n: Node, *solved: Node) -> list[Node]:
            graph, fit = scope.graph, Fit(scope, y, solved)
            low, high = scope.bounds(self.likelihood.parameter, y)
            start = select(fit.is_regular() & is_finite(z), fit.estimate, graph.nan)
            found, is_found, last = control.solve(
                equation, start, low, high, [y, z, root_n, *solved, *scope.constants]
            )
            return [select(is_found, found, select(last > 0, high, select(last < 0, low, graph.nan)))]

        return self.likelihood.routine(
            "limit", fixed, body, "The theta at which r* is z, or the end of the range if there is none."
        )

    def interval(self, scope: Scope, root_n: Node, y: Node, level: Node) -> list[Node]:
        graph, solved = scope.graph, self.statistics.solved(scope, y)
        z = select((level > 0) & (level < 1), -graph.apply("ndtri", (1 - level) / 2), graph.nan).named("z")
        return [graph.call(self._limit, y, side, root_n, *solved, *scope.constants)[0] for side in (z, -z)]

    @cached_property
    def _coordinates(self) -> Routine:
        """For n = 1: x(y), t(θ) and dx/dy about y0, and the direction there."""

        def body(scope: Scope, y: Node, theta: Node, y0: Node, *solved: Node) -> list[Node]:
            fit, variable = Fit(scope, y0, solved, self.degree), self.likelihood.variable
            per_y = fit.slope / fit.root_information
            if self.form == "exponential":  # here the series for t and x sum to φ(θ) and the score
                t = (scope.derivatives(theta, y0, 2)(0, 1) - fit.at(0, 1)) / per_y
                score = scope.derivatives(fit.estimate, y, 2)
                x, speed = (
                    score(1, 0) / fit.root_information,
                    score(1, 1) / fit.root_information / scope.unit(variable, y),
                )
            else:
                found = steps.Steps(
                    lambda i, j: fit.at(i, j) if (i, j) != (1, 0) else scope.graph.zero,
                    self.degree,
                    self.form,
                )
                h, k = fit.offset(theta), (y - y0) / scope.unit(variable, y0)
                by_t, by_x = ([1, *map(table, range(2, self.degree))] for table in (found.t, found.x))
                t = fit.root_information * h * _taylor_sum(by_t, h, 1)
                x, speed = (
                    per_y * k * _taylor_sum(by_x, k, 1),
                    per_y * _taylor_sum(by_x, k, 0) / scope.unit(variable, y0),
                )
            is_valid = fit.is_regular((theta, y))
            return [select(is_valid, x, scope.graph.nan), t, abs(speed), fit.direction]

        y_name, theta_name, *solved_names = self.statistics.leading
        summary = "For n = 1: the canonical x and t about y0, |dx/dy|, and the direction."
        return self.likelihood.routine(
            "coordinates", (y_name, theta_name, "y0", *solved_names), body, summary
        )

    def _local(
        self, scope: Scope, root_n: Node, y: Node, theta: Node, y0: Node
    ) -> tuple[tuple[Any, ...], Node, Node]:
        solved = self.statistics.solved(scope, y0)
        x, t, speed, direction = scope.graph.call(self._coordinates, y, theta, y0, *solved, *scope.constants)
        entries = self._entries(scope, root_n, y0, solved, self.form)
        return (x * root_n, t * root_n, entries, self.degree, self.form), speed * root_n, direction

    def series_pdf(self, *args: Any) -> Node:
        point, speed, _ = self._local(*args)
        return canonical.density(*point) * speed

    def series_cdf(self, *args: Any) -> Node:
        point, _, direction = self._local(*args)
        x, t, entries, degree, form = point
        return canonical.distribution(x, t, entries, degree, form, direction)

    @cached_property
    def _prior(self) -> Routine:
        return prior_routine(self.statistics)

    def location(self, scope: Scope, root_n: Node, y: Node, theta: Node) -> Node:
        routine = location_routine(self.statistics, self._prior)
        return (
            scope.graph.call(routine, y, theta, *self.statistics.solved(scope, y), *scope.constants)[0]
            * root_n
        )

    def prior(self, scope: Scope, root_n: Node, y: Node, theta: Node) -> Node:
        return (
            scope.graph.call(self._prior, y, theta, *self.statistics.solved(scope, y), *scope.constants)[0]
            * root_n
        )


def _taylor_sum(derivatives: Sequence[Node | int], z: Node, first: int) -> Node:
    """Σ derivatives[m] z^m/(m + first)!."""
    total = z.graph.zero
    for m in reversed(range(len(derivatives))):
        total = total * z + z.graph.lift(derivatives[m]) / factorial(m + first)
    return total
