"""The routines for r, q and r*, which stay accurate through θ = θ̂.

The plain r* = r + log(q/r)/r has a rounding error of about eps/r³. Close to θ̂, Taylor's theorem with its
remainder as an integral takes over. With δ = θ − θ̂ and means over the segment from θ̂ to θ,

    r² = ĵδ²(1 + δA),   A = −mean{(1 − s)² ℓ‴}/ĵ,
    q = −ĵ^(1/2) δ(1 + δB),   B = mean{(1 − s) φ″}/φ̂′,

and δ cancels from log(q/r)/r by hand. All of this is for n = 1; r and q grow as √n.
"""

from fractions import Fraction
from functools import cached_property

from symasym.codegen.control import precision
from symasym.codegen.functions import copysign, direction, log, log1p_over, select, sqrt
from symasym.codegen.graph import Graph, Node, Routine
from symasym.codegen.likelihood import Likelihood, Scope, Table

_BAND = Fraction(8, 25)
"""The plain formula serves where r³ exceeds eps to this power: 1e-5 in double precision, so 2e-11 is lost."""


def gauss_points(graph: Graph) -> list[tuple[Node, Node]]:
    """The five-point Gauss–Legendre rule on (0, 1): the zeros of 63x⁵ − 70x³ + 15x, and their weights."""
    rule = []
    squares = [(35 + side * 2 * graph.apply("sqrt", 70)) / 63 for side in (-1, 1)]
    for x in [graph.zero, *(side * sqrt(square) for square in squares for side in (-1, 1))]:
        slope = (315 * x**4 - 210 * x**2 + 15) / 8
        rule.append(((1 + x) / 2, 1 / ((1 - x) * (1 + x) * slope**2)))
    return rule


class Fit:
    """The expansion about θ̂(y), and where θ lies from there."""

    def __init__(self, scope: Scope, y: Node, solved: tuple[Node, ...], order: int = 2) -> None:
        self.scope, self.y = scope, y
        scope.note_sign(scope.likelihood.variable, y)
        self.origin, self.rest = scope.origin(y), solved[0] if solved else scope.estimate(y)
        self.estimate = (self.origin + self.rest).named("estimate")
        scope.note_sign(scope.likelihood.parameter, self.estimate)
        self.unit = scope.unit(scope.likelihood.parameter, self.estimate)
        self.at: Table = scope.derivatives(self.estimate, y, order)
        self.information, self.slope = -self.at(2, 0), self.at(1, 1)
        self.root_information = sqrt(self.information)

    def is_regular(self, *others: tuple[Node, Node]) -> Node:
        """The test that θ̂ is an interior maximum, and that some other points (θ, y) are in range."""
        points = [(self.estimate, self.y), *others]
        tests = [test for point in points for test in self.scope.in_range(*point)]
        graph, likelihood = self.scope.graph, self.scope.likelihood
        # Where the likelihood levels off, rounding can give the score a zero that is not there.
        may_be_noise = likelihood.is_solved and self.scope.is_relative(likelihood.parameter)
        least = 256 * graph.apply("eps") * self.rounding() if may_be_noise else 0
        return graph.every([*tests, self.information > least])

    @property
    def direction(self) -> Node:
        return direction(self.slope)

    def away(self, theta: Node) -> Node:
        return (theta - self.origin) - self.rest

    def offset(self, theta: Node) -> Node:
        return self.away(theta) / self.unit

    def rounding(self) -> Node:
        """The rounding error of ℓ(θ̂) − ℓ(θ), in units of eps. A solved θ̂ brings an error of its own."""
        size = self.scope.magnitude(self.estimate, self.y) + Fraction(1, 100)
        if self.scope.likelihood.closed_form is None:
            size += abs(self.rest / self.unit) * self.root_information / 16
        return size


class Statistics:
    """Each routine takes y, θ, then θ̂ if each y needs a solve for it, then the constants."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        self.solved_names = ("estimate",) if likelihood.is_solved else ()
        self.leading = (likelihood.y_name, likelihood.theta_name, *self.solved_names)

    def solved(self, scope: Scope, y: Node) -> tuple[Node, ...]:
        return tuple(scope.estimate(y) for _ in self.solved_names)

    @cached_property
    def _curvatures(self) -> Routine:
        def body(scope: Scope, y: Node, theta: Node, unit: Node) -> list[Node]:
            at = scope.derivatives(
                theta, y, 3, unit if scope.is_relative(self.likelihood.parameter) else None
            )
            return [at(3, 0), at(2, 1)]

        summary = "The third derivative of the log-likelihood and the second of phi."
        return self.likelihood.routine("curvatures", (*self.leading[:2], "unit"), body, summary)

    def remainders(self, fit: Fit, theta: Node) -> tuple[Node, Node, Node]:
        """A, B, and the C for which −ℓ′(θ) = ĵδ(1 + δC)."""
        graph = theta.graph
        a = b = c = graph.zero
        for s, weight in gauss_points(graph):
            place = fit.rest + s * fit.away(theta)
            third, bend = graph.call(
                self._curvatures, fit.y - fit.origin, place, fit.unit, *fit.scope.constants
            )
            a, b, c = (
                a + weight * (1 - s) ** 2 * third,
                b + weight * (1 - s) * bend,
                c + weight * (1 - s) * third,
            )
        return (
            (-a / fit.information).named("A"),
            (b / fit.slope).named("B"),
            (-c / fit.information).named("C"),
        )

    def is_close(self, deviance: Node, rounding: Node) -> Node:
        limit = rounding * precision(deviance.graph, _BAND)
        if limit.op == "number":
            return deviance < deviance.graph.apply("pow", limit, Fraction(2, 3))
        return deviance**3 < limit * limit

    def is_trusted(self, fit: Fit, offset: Node, a: Node, deviance: Node) -> Node:
        """Whether the quadrature gives back the plain r², within its rounding. Past a kink it does not."""
        graph, rounding = offset.graph, fit.rounding()
        square = fit.information * offset * offset
        agrees = abs(square * (1 + offset * a) - deviance) < 64 * graph.apply("eps") * rounding
        return agrees | self.is_close(square * 400, rounding)

    @cached_property
    def _close(self) -> Routine:
        def body(scope: Scope, y: Node, theta: Node, *rest: Node) -> list[Node]:
            *solved, deviance, r, q, adjustment = rest
            fit = Fit(scope, y, tuple(solved))
            offset = fit.offset(theta).named("offset")
            a, b, _ = self.remainders(fit, theta)
            stretch, wald = sqrt(1 + offset * a), -offset * fit.root_information
            change = (a * log1p_over(offset * a) / 2 - b * log1p_over(offset * b)) / (
                fit.root_information * stretch
            )
            adjustment = select(deviance < scope.graph.inf, adjustment, 0)  # r has overflowed, and decides
            is_trusted = self.is_trusted(fit, offset, a, deviance).named("trusted")
            pairs = (wald * stretch, r), (wald * (1 + offset * b), q), (change, adjustment)
            return [select(is_trusted, better, plain) for better, plain in pairs]

        summary = "r, q and log(q/r)/r where the plain formula fails, as it does near the estimate."
        return self.likelihood.routine(
            "close", (*self.leading, "deviance", "r", "q", "adjustment"), body, summary
        )

    @cached_property
    def roots(self) -> Routine:
        """r (NaN out of range), q, log(q/r)/r, and the sign of a₁₁."""

        def body(scope: Scope, y: Node, theta: Node, *solved: Node) -> list[Node]:
            graph, fit, at = scope.graph, Fit(scope, y, solved), scope.derivatives(theta, y, 2)
            deviance = (2 * (fit.at(0, 0) - at(0, 0))).named("deviance")
            r = copysign(sqrt(deviance), -fit.away(theta)).named("r")
            q = ((fit.at(0, 1) - at(0, 1)) * (fit.root_information / fit.slope)).named("q")
            plain = r, q, (log(q / r) / r).named("adjustment")
            is_close = self.is_close(deviance, fit.rounding()).named("close") | (deviance >= graph.inf)
            r, q, adjustment = graph.patch(
                is_close, self._close, (y, theta, *solved, deviance, *plain, *scope.constants), plain
            )
            is_valid = fit.is_regular((theta, y)).named("valid")
            return [select(is_valid, r, graph.nan), q, adjustment, fit.direction]

        summary = "For n = 1: r, q, log(q/r)/r, and whether the estimate rises (1) or falls (-1) with y."
        return self.likelihood.routine("roots", self.leading, body, summary)
