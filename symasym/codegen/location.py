"""The routines for the location parameter β(θ) and the prior β′(θ), for n = 1."""

from symasym.codegen import control
from symasym.codegen.functions import asinh, exp, log, log1p, select, sinh
from symasym.codegen.graph import Node, Routine
from symasym.codegen.likelihood import Scope
from symasym.codegen.statistics import Fit, Statistics


def prior_routine(statistics: Statistics) -> Routine:
    """β′ = −ℓ′(θ)/{φ(θ) − φ̂}, scaled to be ĵ^(1/2) at θ̂."""
    likelihood = statistics.likelihood

    def close(scope: Scope, y: Node, theta: Node, *rest: Node) -> list[Node]:
        *solved, deviance, plain = rest
        fit = Fit(scope, y, tuple(solved))
        offset, (a, b, c) = fit.offset(theta).named("offset"), statistics.remainders(fit, theta)
        better = fit.root_information / fit.unit * ((1 + offset * c) / (1 + offset * b))
        return [select(statistics.is_trusted(fit, offset, a, deviance), better, plain)]

    summary = "The prior close to the estimate, where its plain formula is 0/0."
    bridge = likelihood.routine(
        "flat_prior_close", (*statistics.leading, "deviance", "plain"), close, summary
    )

    def body(scope: Scope, y: Node, theta: Node, *solved: Node) -> list[Node]:
        graph, fit, at = scope.graph, Fit(scope, y, solved), scope.derivatives(theta, y, 2)
        deviance = (2 * (fit.at(0, 0) - at(0, 0))).named("deviance")
        plain = at(1, 0) / (fit.at(0, 1) - at(0, 1)) * (fit.slope / fit.root_information)
        plain /= scope.unit(likelihood.parameter, theta)
        is_close = statistics.is_close(deviance, fit.rounding())
        (found,) = graph.patch(
            is_close, bridge, (y, theta, *solved, deviance, plain, *scope.constants), [plain]
        )
        return [select(fit.is_regular((theta, y)), found, graph.nan)]

    return likelihood.routine(
        "flat_prior", statistics.leading, body, "The slope of the location parameter, for n = 1."
    )


def location_routine(statistics: Statistics, prior: Routine) -> Routine:
    """The integral of the prior from θ̂. The path is logarithmic far out, since θ may be 1e100 away."""
    likelihood = statistics.likelihood
    y_name, _, *solved_names = statistics.leading

    def integrand(scope: Scope, s: Node, y: Node, length: Node, *solved: Node) -> list[Node]:
        fit = Fit(scope, y, solved)
        if scope.is_relative(likelihood.parameter):
            theta = speed = fit.estimate * exp(s * length)
        else:
            theta = fit.estimate + sinh(s * length) / fit.root_information
            speed = scope.graph.apply("cosh", s * length) / fit.root_information
        return [scope.graph.call(prior, y, theta, *solved, *scope.constants)[0] * speed]

    summary = "The prior along the path from the estimate (s = 0) to theta (s = 1)."
    along = likelihood.routine("path", ("s", y_name, "length", *solved_names), integrand, summary)

    def body(scope: Scope, y: Node, theta: Node, *solved: Node) -> list[Node]:
        fit = Fit(scope, y, solved)
        offset = fit.offset(theta)
        if scope.is_relative(likelihood.parameter):
            length = select(abs(offset) * 2 < 1, log1p(offset), log(theta / fit.estimate))
        else:
            length = asinh(offset * fit.root_information)
        length = select(fit.is_regular((theta, y)), length, scope.graph.nan).named("length")
        return [length * control.integrate(along, [y, length, *solved, *scope.constants])]

    return likelihood.routine("beta", statistics.leading, body, "The location parameter, for n = 1.")
