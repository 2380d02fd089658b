"""Functions that SymPy lacks, or has in a form that is awkward to differentiate.

Each gives its derivative, which is all that the series engine needs. The logarithms and ratios are the
quantities that a statistician would name, and they stay finite where the functions themselves overflow.
"""

from typing import Any

import mpmath
import sympy
from sympy import Expr, S, exp, pi, sqrt

from symasym.algebra.partials import WithSlope


class Special(WithSlope):
    """A function that also has a plain SymPy form."""

    def plain(self) -> Expr:
        """The same value in SymPy's own functions."""
        raise NotImplementedError

    def _eval_evalf(self, prec: int) -> Expr | None:
        return self.plain().evalf(mpmath.libmp.prec_to_dps(prec) + 1) if self.is_number else None


def normal_density(z: Expr) -> Expr:
    return exp(-(z**2) / 2) / sqrt(2 * pi)


class Phi(Special):
    """The normal distribution function."""

    nargs = 1

    @classmethod
    def eval(cls, z: Expr) -> Expr | None:
        return {S.Zero: S.Half, S.Infinity: S.One, S.NegativeInfinity: S.Zero}.get(z)

    def plain(self) -> Expr:
        # Left to itself SymPy turns erfc(-z) into 2 - erfc(z), which loses the lower tail.
        return sympy.erfc(-self.args[0] / sqrt(2), evaluate=False) / 2

    def slope(self) -> Expr:
        return normal_density(self.args[0])

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        power = f"^{{{exp}}}" if exp else ""
        return rf"\Phi{power}\left({printer._print(self.args[0])}\right)"


class log_Phi(Special):
    """log Φ(z)."""

    nargs = 1

    @classmethod
    def eval(cls, z: Expr) -> Expr | None:
        return -sympy.log(2) if z is S.Zero else None

    def plain(self) -> Expr:
        return sympy.log(Phi(*self.args))

    def slope(self) -> Expr:
        return mills(*self.args)


class mills(Special):
    """The inverse Mills ratio pdf(z)/Φ(z)."""

    nargs = 1

    @classmethod
    def eval(cls, z: Expr) -> Expr | None:
        return sqrt(2 / pi) if z is S.Zero else None

    def plain(self) -> Expr:
        return normal_density(*self.args) / Phi(*self.args)

    def slope(self) -> Expr:
        return -self * (self.args[0] + self)


class log_besseli(Special):
    """log I_v(z)."""

    nargs = 2

    @classmethod
    def eval(cls, v: Expr, z: Expr) -> Expr | None:
        return S.Zero if v is S.Zero and z is S.Zero else None

    def plain(self) -> Expr:
        return sympy.log(sympy.besseli(*self.args))

    def slope(self) -> Expr:
        v, z = self.args
        return besseli_ratio(v, z) + v / z


class besseli_ratio(Special):
    """I_{v+1}(z)/I_v(z)."""

    nargs = 2

    @classmethod
    def eval(cls, v: Expr, z: Expr) -> Expr | None:
        return S.Zero if z is S.Zero else None

    def plain(self) -> Expr:
        v, z = self.args
        return sympy.besseli(v + 1, z) / sympy.besseli(v, z)

    def slope(self) -> Expr:
        v, z = self.args
        return 1 - self**2 - (2 * v + 1) * self / z


class log_besselk(Special):
    """log K_v(z)."""

    nargs = 2

    def plain(self) -> Expr:
        return sympy.log(sympy.besselk(*self.args))

    def slope(self) -> Expr:
        v, z = self.args
        return v / z - besselk_ratio(v, z)


class besselk_ratio(Special):
    """K_{v+1}(z)/K_v(z)."""

    nargs = 2

    def plain(self) -> Expr:
        v, z = self.args
        return sympy.besselk(v + 1, z) / sympy.besselk(v, z)

    def slope(self) -> Expr:
        v, z = self.args
        return self**2 - 1 - (2 * v + 1) * self / z


class softplus(Special):
    """log(1 + exp(z))."""

    nargs = 1

    @classmethod
    def eval(cls, z: Expr) -> Expr | None:
        return sympy.log(2) if z is S.Zero else None

    def plain(self) -> Expr:
        return sympy.log(1 + exp(self.args[0]))

    def slope(self) -> Expr:
        return expit(*self.args)


class expit(Special):
    """The logistic function 1/(1 + exp(−z))."""

    nargs = 1

    @classmethod
    def eval(cls, z: Expr) -> Expr | None:
        return S.Half if z is S.Zero else None

    def plain(self) -> Expr:
        return 1 / (1 + exp(-self.args[0]))

    def slope(self) -> Expr:
        # Not p(1 − p), which cancels in floating point when p is near 1.
        return self * expit(-self.args[0])


class hyp1f1(Special):
    """The confluent hypergeometric function ₁F₁(a; b; z)."""

    nargs = 3

    @classmethod
    def eval(cls, a: Expr, b: Expr, z: Expr) -> Expr | None:
        return S.One if z is S.Zero or a is S.Zero else None

    def plain(self) -> Expr:
        a, b, z = self.args
        return sympy.hyper([a], [b], z)

    def slope(self) -> Expr:
        a, b, z = self.args
        return a / b * hyp1f1(a + 1, b + 1, z)


class hyp2f1(Special):
    """Gauss's hypergeometric function ₂F₁(a, b; c; z)."""

    nargs = 4

    @classmethod
    def eval(cls, a: Expr, b: Expr, c: Expr, z: Expr) -> Expr | None:
        return S.One if S.Zero in (a, b, z) else None

    def plain(self) -> Expr:
        a, b, c, z = self.args
        return sympy.hyper([a, b], [c], z)

    def slope(self) -> Expr:
        a, b, c, z = self.args
        return a * b / c * hyp2f1(a + 1, b + 1, c + 1, z)


def plain(expr: Expr) -> Expr:
    """Write the logarithms and ratios of this module in the functions that they abbreviate."""
    return expr.replace(
        lambda node: isinstance(node, Special) and not isinstance(node, Phi | hyp1f1 | hyp2f1),
        lambda node: node.plain(),
    )
