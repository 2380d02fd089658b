"""What is left of a function when its leading terms are taken out.

Each has a derivative that is written with no cancellation, and a value on nodes. asymptotic.py and bessel.py
put each into a log-density with the condition under which that value is accurate.
"""

from fractions import Fraction
from math import prod

import sympy
from sympy import Expr, exp, loggamma

from symasym.algebra.partials import WithSlope
from symasym.algebra.special import hyp1f1
from symasym.codegen import functions
from symasym.codegen.control import precision
from symasym.codegen.extremes import EVERYWHERE, debye_sum
from symasym.codegen.functions import select
from symasym.codegen.graph import Node

STIRLING_TERMS = 8
FRACTION_DEPTH = 40
_LOG_TERMS = 7


class Remainder(WithSlope):
    @staticmethod
    def on_nodes(*args: Node) -> Node:
        raise NotImplementedError


class log1pmx(Remainder):
    """log(1 + x) − x."""

    def slope(self) -> Expr:
        (x,) = self.args
        return -x / (1 + x)

    @staticmethod
    def on_nodes(*args: Node) -> Node:
        (x,) = args
        s = x / (2 + x)  # log(1 + x) = 2 atanh s
        series = x.graph.zero
        for k in range(_LOG_TERMS, 0, -1):
            series = (series + Fraction(2, 2 * k + 1)) * (s * s)
        is_small = abs(s) < precision(x.graph, Fraction(1, 2 * _LOG_TERMS + 1))
        return select(is_small, s * (series - x), functions.log1p(x) - x)


class stirling_rest(Remainder):
    """Derivative k of log Γ(x) − (x − ½) log x + x − ½ log 2π, for large x."""

    def slope(self) -> Expr:
        k, x = self.args
        return stirling_rest(k + 1, x)

    @staticmethod
    def on_nodes(*args: Node) -> Node:
        k, w = int(args[0].data), 1 / args[1]
        total = w.graph.zero
        for j in range(2 * STIRLING_TERMS, 0, -2):
            weight = sympy.bernoulli(j) / (j * (j - 1)) * prod(range(1 - j, 1 - j - k, -1))
            total = total * (w * w) + Fraction(int(weight.p), int(weight.q))
        return total * w ** (k + 1)


class normal_rest(Remainder):
    """log Φ(z) + z²/2."""

    def slope(self) -> Expr:
        return moment_ratio(0, *self.args)

    @staticmethod
    def on_nodes(*args: Node) -> Node:
        (z,) = args
        return functions.log(z.graph.apply("erfcx", -z / z.graph.apply("sqrt", 2)) / 2)


class moment_ratio(Remainder):
    """E Xᵏ⁺¹/E Xᵏ for a normal X of mean z, truncated to X > 0. The value is for z far below 0."""

    def slope(self) -> Expr:
        k, z = self.args
        return self * (moment_ratio(k + 1, z) - self)

    @staticmethod
    def on_nodes(*args: Node) -> Node:
        k, z = int(args[0].data), args[1]
        ratio = 2 * (FRACTION_DEPTH + 1) / (functions.sqrt(z * z + (4 * FRACTION_DEPTH + 6)) - z)
        for j in range(FRACTION_DEPTH, k, -1):
            ratio = j / (ratio - z)
        return ratio


class besseli_rest(Remainder):
    """log I_v(z) − v log |z|."""

    def slope(self) -> Expr:
        return self.args[1] * besseli_quotient(*self.args)

    @staticmethod
    def on_nodes(*args: Node) -> Node:
        v, z = args
        return EVERYWHERE["log_besseli"](v, z) - v * functions.log(abs(z))


class besseli_quotient(Remainder):
    """I_{v+1}(z)/(z I_v(z))."""

    def slope(self) -> Expr:
        v, z = self.args
        return z * self * (besseli_quotient(v + 1, z) - self)

    @staticmethod
    def on_nodes(*args: Node) -> Node:
        v, z = args
        is_tiny = abs(z) < precision(z.graph, Fraction(1, 2))
        return select(is_tiny, 1 / (2 * v + 2), EVERYWHERE["besseli_ratio"](v, z) / z)


class debye_series(Remainder):
    """Derivative k by t of Debye's series in w."""

    def slope(self) -> Expr:
        k, w, t = self.args
        return debye_series(k + 1, w, t)

    @staticmethod
    def on_nodes(*args: Node) -> Node:
        return debye_sum(int(args[0].data), args[1], args[2])


class gamma_series(Remainder):
    """γ(a, z)·a·exp(z)/zᵃ, which is close to 1 where z is far below a."""

    def slope(self) -> Expr:
        a, z = self.args
        return hyp1f1(2, a + 2, z) / (a + 1)

    @staticmethod
    def on_nodes(*args: Node) -> Node:
        a, z = args
        return functions.hyp1f1(a.graph.one, a + 1, z)


class gamma_share(Remainder):
    """The regularised lower incomplete gamma function P(a, z)."""

    def slope(self) -> Expr:
        a, z = self.args
        return exp((a - 1) * sympy.log(z) - z - loggamma(a))

    @staticmethod
    def on_nodes(*args: Node) -> Node:
        return args[0].graph.apply("gammainc", *args)
