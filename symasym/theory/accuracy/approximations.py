"""Each approximation to a tail area at one expansion point, on balls, and its error."""

from collections.abc import Mapping
from dataclasses import dataclass

from flint import arb
from sympy import Expr, Rational, Symbol

from symasym.algebra.balls import BALLS, NAN, ball, to_ball, to_float
from symasym.algebra.special import Phi
from symasym.algebra.zeros import Ball
from symasym.models.quadrature import Distribution
from symasym.theory import steps
from symasym.theory.accuracy.likelihood import Interval, Likelihood, zero_towards
from symasym.theory.bounded import bounded_correction
from symasym.theory.canonical import canonical
from symasym.theory.likelihood_root import likelihood_root
from symasym.theory.records import Index
from symasym.theory.symbols import THIRD_ORDER_DEGREE, expanded, n, r, t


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


def _invariants(raw: Mapping[Index, Ball], degree: int) -> dict[Expr, Ball]:
    """They take in the model's own n, so the order parameter is 1."""
    found = steps.invariants(raw, degree, "exponential", (-raw[2, 0]).sqrt())
    return {n: arb(1), **{Symbol(name): value.mid() for name, value in found.items()}}


class Approximations:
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
        known = _invariants(self.likelihood.array(theta.mid(), y, degree), degree)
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
