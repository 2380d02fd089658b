"""Bridging a log-density to its asymptotic series, where the exact functions or their derivatives cancel."""

from itertools import combinations

import sympy
from sympy import Add, Expr, Mul, Piecewise, Rational, S, Symbol, exp, log, loggamma

from symasym.algebra.special import log_besseli, log_besselk
from symasym.codegen.removable import EPS

_HANKEL_TERMS = 14
_STIRLING_TERMS = 4
_LARGE_EXPONENT = 4


def with_large_exponents(expr: Expr) -> Expr:
    """Under a logarithm, eᵘ − 1 and sinh u give up their factor eᵘ before it overflows."""

    def far_out(call: Expr) -> Expr:
        for factor in Mul.make_args(call.args[0]):
            base, k = factor.as_base_exp()
            rest = call.args[0] / factor
            if isinstance(base, sympy.sinh) and k.is_Integer:
                u = base.args[0]
                forms = [
                    (side * u, log(side**k * rest) + k * (side * u - log(2) + log(1 - exp(-2 * side * u))))
                    for side in ((1,) if rest.is_number else (1, -1))
                ]
            elif base.is_Add and isinstance(base + 1, exp) and k.is_Integer:
                u = (base + 1).args[0]
                forms = [(u, log(rest) + k * (u + log(1 - exp(-u))))]
            else:
                continue
            if not u.is_number:
                pieces = [(form, sympy.Gt(size, _LARGE_EXPONENT, evaluate=False)) for size, form in forms]
                return Piecewise(*pieces, (call, True), evaluate=False)
        return call

    return expr.replace(lambda node: isinstance(node, log), far_out)


def with_hankel_series(expr: Expr, theta: Symbol, order: int) -> Expr:
    """The differential equations of log I and log K lose a factor z with each derivative.

    Where z is θ, as in θ cos y − log I₀(θ), the terms in θ are gathered, since even the score cancels.
    """

    def far_out(call: Expr) -> Expr:
        v, z = call.args
        sign = 1 if isinstance(call, log_besseli) else -1
        tail = S.Zero
        for k in range(_HANKEL_TERMS, 0, -1):
            tail = -sign * (4 * v**2 - (2 * k - 1) ** 2) / (8 * k) / z * (1 + tail)
        hankel = sign * z - log(2 * z * sympy.pi**sign) / 2 + log(1 + tail)
        is_far = sympy.Gt(z, (1 + v**2) * EPS ** Rational(-1, 10), evaluate=False)
        return Piecewise((hankel, is_far), (call, True), evaluate=False)

    calls = [call for call in expr.atoms(log_besseli, log_besselk) if not call.args[1].is_number]
    if order and len(calls) == 1 and calls[0].args[1] == theta:
        hankel, is_far = far_out(calls[0]).args[0].args
        terms = Add.make_args(expr.xreplace({calls[0]: hankel}))
        linear = [term for term in terms if not (term / theta).has(theta)]
        gathered = theta * Add(*(term / theta for term in linear)) + (Add(*terms) - Add(*linear))
        return Piecewise((gathered, is_far), (expr, True), evaluate=False)
    return expr.replace(lambda node: node in calls, far_out) if order > 1 and calls else expr


def _stirling_remainder(x: Expr) -> Expr:
    total = S.Zero
    for k in range(2 * _STIRLING_TERMS, 0, -2):
        total = total / x**2 + sympy.bernoulli(k) / (k * (k - 1))
    return total / x


def with_stirling_series(expr: Expr, theta: Symbol) -> Expr:
    """log Γ(u + d) − log Γ(u) is about d log u, and each of the two is about u log u."""
    terms = list(Add.make_args(expr))
    parts = {term: term.as_independent(theta, as_Add=False) for term in terms}
    for first, second in combinations([term for term in terms if isinstance(parts[term][1], loggamma)], 2):
        (weight, upper), (other_weight, lower) = parts[first], parts[second]
        u, d = lower.args[0], sympy.expand(upper.args[0] - lower.args[0])
        if first in terms and second in terms and weight == -other_weight and not d.has(theta):
            series = d * log(u) + (u + d - S.Half) * log(1 + d / u) - d
            series += _stirling_remainder(u + d) - _stirling_remainder(u)
            is_far = sympy.Gt(u, EPS ** Rational(-1, 2 * _STIRLING_TERMS) + abs(d), evaluate=False)
            terms = [term for term in terms if term not in (first, second)]
            terms.append(weight * Piecewise((series, is_far), (upper - lower, True), evaluate=False))
    return Add(*terms)
