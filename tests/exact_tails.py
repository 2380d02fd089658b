"""Families whose distribution function is known, with r* from its plain formula."""

from dataclasses import dataclass
from functools import cache

import mpmath
import numpy as np
import sympy
from scipy import integrate, optimize, special, stats
from sympy import Rational, S, cosh, exp, log, oo

from symasym.algebra.balls import BALLS, precision, to_ball
from symasym.algebra.special import Phi, hyp2f1, log_besseli, log_Phi, plain
from symasym.algebra.taylor import derivatives
from symasym.theory import steps
from symasym.theory.bounded import bounded_correction

y, theta, n = sympy.symbols("y theta n")
u = y - theta
HALF = S.Half


@dataclass(frozen=True)
class Family:
    """θ runs over the whole line, and the estimate increases with y. `cdf` None means by quadrature."""

    log_density: sympy.Expr
    y0: sympy.Expr
    cdf: object = None
    support: tuple = (-oo, oo)


rho = sympy.tanh(theta)
FAMILIES = {
    "gamma mean": Family(
        -n * theta - n * y * exp(-theta), S.One, lambda y, t, n: special.gammainc(n, n * y * np.exp(-t))
    ),
    "inverse Gaussian mean": Family(
        n * exp(-theta) - n * y * exp(-2 * theta) / 2,
        S.One,
        lambda y, t, n: stats.invgauss.cdf(y, np.exp(t) / n, scale=n),
    ),
    "correlation": Family(
        -(n - 1) * log(cosh(theta))
        + (n - 4) * log(1 - y**2) / 2
        - (n - 3 * HALF) * log(1 - rho * y)
        + log(hyp2f1(HALF, HALF, n - HALF, (1 + rho * y) / 2)),
        HALF,
        support=(-1, 1),
    ),
    "Student t": Family(-(n + 1) * log(1 + u**2 / n) / 2, S.Zero, lambda y, t, n: special.stdtr(n, y - t)),
    "logistic": Family(
        -2 * n * log(cosh(u / 2)), S.Zero, lambda y, t, n: special.betainc(n, n, special.expit(y - t))
    ),
    "log F": Family(
        n * u - 4 * n * log(1 + exp(u)),
        S.Zero,
        lambda y, t, n: special.betainc(n, 3 * n, special.expit(y - t)),
    ),
    "hyperbolic secant": Family(-n * log(cosh(u)), S.Zero),
    "hyperbolic": Family(-n * sympy.sqrt(1 + u**2), S.Zero),
    "quartic": Family(-n * (u**2 / 2 + u**4 / 4), S.Zero),
    "skew normal": Family(n * (log_Phi(3 * u) - u**2 / 2), S.Zero),
    "Rice": Family(
        log(y) - (y**2 + exp(2 * theta)) / 2 + log_besseli(0, y * exp(theta)),
        sympy.sqrt(8 * n),
        lambda y, t, n: stats.rice.cdf(y, np.exp(t)),
    ),
    "Lomax scale": Family(
        n * theta - (n + 1) * log(exp(theta) + y),
        S.One,
        lambda y, t, n: stats.lomax.cdf(y, n, scale=np.exp(t)),
    ),
    "normal, variance tied to mean": Family(
        -theta / 2 - n * (y - exp(theta)) ** 2 / (2 * exp(theta)),
        S(2),
        lambda y, t, n: special.ndtr((y - np.exp(t)) * np.sqrt(n / np.exp(t))),
    ),
}


class Case:
    """One family at one n."""

    def __init__(self, name, size):
        family = self.family = FAMILIES[name]
        self.size, self.ell = size, family.log_density.subs(n, Rational(str(size)))
        self.y0 = family.y0.subs(n, Rational(str(size)))
        self.cdf = cache(self._cdf)
        self.log_density = _function(self.ell, [y, theta])
        self.likelihood, self.phi, score = (
            _function(part.subs(y, self.y0), [theta])
            for part in (self.ell, self.ell.diff(y), self.ell.diff(theta))
        )
        with mpmath.workdps(40):
            self.estimate = mpmath.findroot(score, optimize.brentq(lambda t: float(score(t)), -4, 4.1))
        with precision(200):
            at = to_ball(sympy.Float(self.estimate, 40)), to_ball(self.y0)
            self.raw = derivatives(self.ell, (theta, y), at, 12, BALLS)
            self.root_information = (-self.raw[2, 0]).sqrt()
            found = steps.invariants(self.raw, 12, "exponential", self.root_information)
        self.invariants = {name: float(value) for name, value in found.items()}

    def statistics(self, value):
        """r and r*."""
        with mpmath.workdps(40):
            value = mpmath.mpf(value)
            side = mpmath.sign(self.estimate - value)
            r = side * mpmath.sqrt(2 * (self.likelihood(self.estimate) - self.likelihood(value)))
            q = (self.phi(self.estimate) - self.phi(value)) * float(self.root_information / self.raw[1, 1])
            return float(r), float(r + mpmath.log(q / r) / r)

    def _cdf(self, value):
        if self.family.cdf:
            return self.family.cdf(float(self.y0), value, self.size)
        low, high = map(float, self.family.support)
        parts = [
            integrate.quad(
                lambda v: float(mpmath.exp(self.log_density(v, value))), *ends, epsabs=0, epsrel=1e-10
            )[0]
            for ends in ((max(low, value - 60), float(self.y0)), (float(self.y0), min(high, value + 60)))
        ]
        return parts[0] / sum(parts)

    def at_quantile(self, z):
        """The θ at which Pr(Y ≤ y⁰) = Φ(z), or None if it never is."""
        start, step = float(self.estimate), 1 / float(self.root_information)
        side = np.sign(self.cdf(start) - special.ndtr(z))
        for reach in 2.0 ** np.arange(-2, 12):
            end = start + side * reach * step
            if abs(end) < 300 and side * (self.cdf(end) - special.ndtr(z)) < 0:
                return optimize.brentq(lambda t: self.cdf(t) - special.ndtr(z), start, end, xtol=1e-13)
        return None

    def corrected(self, value, degree):
        r, rstar = self.statistics(value)
        return rstar + correction(r, self.invariants, degree)

    def worst_error(self, values, degree):
        """The largest relative error of the smaller tail at these θ. Degree 4 is r* itself."""
        exact = special.ndtri([self.cdf(value) for value in values])
        ours = np.array([self.corrected(value, degree) for value in values])
        return np.max(np.abs(special.ndtr(-np.sign(exact) * ours) / special.ndtr(-np.abs(exact)) - 1))


def _function(expr, symbols):
    expr = plain(expr).replace(Phi, lambda z: sympy.Function("ncdf")(z))
    return sympy.lambdify(symbols, expr, "mpmath")


case = cache(Case)


@cache
def _assignments(degree):
    formula = bounded_correction(degree)
    lines = [*formula.assignments, (sympy.Symbol("correction"), formula.correction)]
    found = []
    for symbol, expr in lines:
        arguments = sorted(expr.free_symbols, key=str)
        found.append((symbol.name, [a.name for a in arguments], sympy.lambdify(arguments, expr, "numpy")))
    return found


def correction(r, invariants, degree, size=1):
    values = {**invariants, "n": size, "r": r}
    for name, arguments, function in _assignments(degree):
        values[name] = function(*(values[argument] for argument in arguments))
    return values["correction"]
