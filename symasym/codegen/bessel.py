"""Other forms of a log-density that holds log I or log K, as asymptotic.py has for other functions.

The differential equations of log I and log K lose a factor z or 1/z with each derivative. So Hankel's series
serves for a large argument, Debye's below that for a large order, and otherwise log I gives up its v log z.
"""

import sympy
from sympy import Expr, Rational, S, Symbol, log

from symasym.algebra.special import log_besseli, log_besselk
from symasym.codegen.asymptotic import gathered, summed
from symasym.codegen.extremes import DEBYE_TERMS, LARGE_ORDER, debye
from symasym.codegen.pieces import EPS, above, either
from symasym.codegen.remainders import besseli_rest, debye_series


def with_bessel_series(expr: Expr, theta: Symbol, order: int) -> Expr:
    """The same function, in a form whose derivatives are accurate through that order."""
    calls = [
        call for call in sympy.ordered(expr.atoms(log_besseli, log_besselk)) if not call.args[1].is_number
    ]
    if not order or not calls:
        return expr
    usual = _for_small_orders(expr, calls, theta, order)
    uniform, tests = {}, []
    for call in calls:
        v, z = call.args
        if (v > LARGE_ORDER) if v.is_number else not v.has(theta):
            uniform[call] = debye(v, z, _sign(call), sympy.sqrt, log, sympy.pi, debye_series)
            tests.append(above(v + 1, EPS ** Rational(-1, DEBYE_TERMS + 2)))
            if len(calls) == 1:
                tests.append(above(_hankel_start(v, order), z))
    return either(expr.xreplace(uniform), tests, usual) if uniform else usual


def _for_small_orders(expr: Expr, calls: list[Expr], theta: Symbol, order: int) -> Expr:
    """Where z is θ, as in θ cos y − log I₀(θ), the terms in θ are gathered, since even the score cancels."""
    (v, z), first = calls[0].args, calls[0]
    if len(calls) == 1 and z == theta:
        far = summed(gathered(expr.xreplace({first: _hankel(first, order)}), theta))
        near = _near_zero(expr, first, theta) if v != 0 or order > 3 else expr
        return either(far, [above(z, _hankel_start(v, order))], near)
    forms = {}
    for call in calls if order > 1 else ():
        v, z = call.args
        near = _near_zero(call, call, theta) if order > 3 else call
        forms[call] = either(_hankel(call, order), [above(z, _hankel_start(v, order))], near)
    return expr.xreplace(forms)


def _sign(call: Expr) -> int:
    return 1 if isinstance(call, log_besseli) else -1


def _hankel_start(v: Expr, order: int) -> Expr:
    """The argument above which Hankel's series serves. High derivatives need it sooner, with more terms."""
    return (1 + v**2 / 18) * EPS ** Rational(-1, 10 if order <= 4 else 12)


def _hankel(call: Expr, order: int) -> Expr:
    (v, z), sign = call.args, _sign(call)
    tail = S.Zero
    for k in range(14 if order <= 4 else 24, 0, -1):
        tail = -sign * (4 * v**2 - (2 * k - 1) ** 2) / (8 * k) / z * (1 + tail)
    return sign * z - log(2 * z * sympy.pi**sign) / 2 + log(1 + tail)


def _near_zero(expr: Expr, call: Expr, theta: Symbol) -> Expr:
    """The expression with v log z taken out of log I, so that it may cancel."""
    v, z = call.args
    if isinstance(call, log_besselk) or v.has(theta):
        return expr
    return either(expr.xreplace({call: v * log(z) + besseli_rest(v, z)}), [above(z, 0)], expr)
