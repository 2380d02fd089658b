"""Other forms of a log-density, for where the typed one overflows or its large terms cancel.

Each pass gives the same function as a `Piecewise`, whose last piece is what it was given. Where leading terms
cancel, they are taken out of each function and gathered, so that they cancel here and not in floating point.
"""

from collections import defaultdict

import sympy
from sympy import Add, Dummy, Expr, Mul, Piecewise, Rational, S, Symbol, exp, log, loggamma

from symasym.algebra.special import Phi, hyp1f1, log_Phi
from symasym.codegen import remainders
from symasym.codegen.pieces import EPS, above, either
from symasym.codegen.remainders import gamma_series, gamma_share, log1pmx, normal_rest, stirling_rest

_LARGE_EXPONENT = 4
_STIRLING_START = EPS ** Rational(-1, 2 * remainders.STIRLING_TERMS - 2)
_FRACTION_START = 2 * EPS ** Rational(-1, 2 * remainders.FRACTION_DEPTH)
_LARGE, _ITS_LOG = Dummy("u", positive=True), Dummy("log_u")


def _line(expr: Expr, u: Symbol) -> tuple[Expr, Expr] | None:
    """a and b, if the expression is a·u + b."""
    slope = expr.diff(u)
    return None if slope.has(u) else (slope, expr.xreplace({u: S.Zero}))


def gathered(expr: Expr, u: Symbol) -> dict[Expr, Expr]:
    """{part in u: its coefficient}. Products and whole powers are multiplied out, but not in functions."""
    held: dict[Expr, Expr] = defaultdict(Dummy)

    def masked(part: Expr) -> Expr:
        is_power = part.is_Pow and part.exp.is_Integer and part.exp > 0 and part.has(u)
        if part.is_Add or part.is_Mul or is_power:
            return part.func(*map(masked, part.args))
        is_monomial = part.is_Atom or (part.is_Pow and part.base.is_Atom and part.exp.is_Rational)
        return part if is_monomial else held[part]

    terms = Add.make_args(sympy.expand(masked(expr)))
    back = {slot: part for part, slot in held.items()}
    found: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
    for term in terms:
        coefficient, part = term.xreplace(back).as_independent(u, _ITS_LOG, as_Add=False)
        found[part] += coefficient
    return found


def summed(parts: dict[Expr, Expr]) -> Expr:
    return Add(*(Mul(part, coefficient) for part, coefficient in parts.items()))


def with_stirling_series(expr: Expr, theta: Symbol) -> Expr:
    """Where terms of the size u log u cancel, as in u log u − log Γ(u). u is a power of θ, or exp(kθ)."""
    arguments = [call.args[0] for call in expr.atoms(loggamma) if call.has(theta)]
    shapes = {part for argument in arguments for part in gathered(argument, theta) if part.has(theta)}
    if len(shapes) != 1:
        return expr
    (u,) = shapes
    base, exponent = u.as_base_exp()
    if base == theta and exponent.is_number:
        inverse, log_u, tests = _LARGE ** (1 / exponent), exponent * log(theta), [above(theta, 0)]
    elif base is S.Exp1 and (rate := exponent / theta).is_number:
        inverse, log_u, tests = log(_LARGE) / rate, exponent, []
    else:
        return expr
    far, conditions = _far_out(sympy.expand_log(expr.xreplace({theta: inverse})), u)
    parts = gathered(far, _LARGE)
    if parts[_LARGE * _ITS_LOG] != 0 or any(value.has(sympy.I) for value in parts.values()):
        return expr
    return either(summed(parts).xreplace({_LARGE: u, _ITS_LOG: log_u}), tests + conditions, expr)


def _far_out(expr: Expr, u: Expr) -> tuple[Expr, list[Expr]]:
    """Each log and log Γ of a line in `_LARGE` with its leading terms taken out, and the tests of u."""
    tests = []

    def logarithm(a: Expr, b: Expr) -> Expr:
        """log(a·u + b)."""
        if a == 0 or b == 0:
            tests.append(above(a + b, 0))
            return log(b) if a == 0 else log(a) + _ITS_LOG
        tests.append(above(a * u, 2 * abs(b)))
        return log(a) + _ITS_LOG + b / a / _LARGE + log1pmx(b / a / _LARGE)

    def rewritten(call: Expr) -> Expr:
        x = call.args[0]
        if isinstance(call, log):
            top, bottom = (_line(part, _LARGE) for part in x.as_numer_denom())
            return logarithm(*top) - logarithm(*bottom) if top and bottom else call
        line = _line(x, _LARGE)
        if line is None:
            return call
        tests.append(above(x.xreplace({_LARGE: u}), _STIRLING_START))
        return (x - S.Half) * logarithm(*line) - x + log(2 * sympy.pi) / 2 + stirling_rest(0, x)

    calls = [call for call in sympy.ordered(expr.atoms(log, loggamma)) if call.has(_LARGE)]
    return expr.xreplace({call: rewritten(call) for call in calls}), tests


def with_normal_tails(expr: Expr, theta: Symbol) -> Expr:
    """Where the −z²/2 of log Φ(z) cancels, as in a truncated normal. Φ(a) − Φ(b) uses the nearer tail."""
    for call in sympy.ordered(expr.atoms(log)):
        if call.has(theta) and (limits := _normal_mass(call.args[0])):
            weight, a, b = limits
            lower, upper = (
                _with_normal_tail(expr.xreplace({call: log(weight) + _log_mass(*ends)}), ends[0], theta)
                for ends in ((a, b), (-b, -a))
            )
            return either(upper, [above(a + b, 0)], lower)
    for call in sympy.ordered(expr.atoms(log_Phi)):
        expr = _with_normal_tail(expr, call.args[0], theta)
    return expr


def _normal_mass(expr: Expr) -> tuple[Expr, Expr, Expr] | None:
    """w, a and b, if the expression is w·(Φ(a) − Φ(b))."""
    in_phi = expr.replace(sympy.erf, lambda z: 2 * Phi(sympy.sqrt(2) * z) - 1)
    calls = list(sympy.ordered(in_phi.atoms(Phi)))
    if len(calls) != 2:
        return None
    (a,), (b,), weight = calls[0].args, calls[1].args, sympy.expand_mul(in_phi, deep=False).coeff(calls[0])
    for second, end in (calls[1], b), (1 - calls[1], -b):
        if not weight.has(Phi) and sympy.expand_mul(in_phi - weight * (calls[0] - second)) == 0:
            return (-weight, end, a) if weight.could_extract_minus_sign() else (weight, a, end)
    return None


def _log_mass(a: Expr, b: Expr) -> Expr:
    return log_Phi(a) + log(1 - exp(log_Phi(b) - log_Phi(a)))


def _with_normal_tail(expr: Expr, z: Expr, theta: Symbol) -> Expr:
    if not z.has(theta) or _line(z, theta) is None or isinstance(expr, Piecewise):
        return expr
    parts = gathered(expr.xreplace({log_Phi(z): normal_rest(z) - z**2 / 2}), theta)
    if parts[theta**2] != 0 or normal_rest(z) not in parts:
        return expr
    return either(summed(parts), [above(-z, _FRACTION_START)], expr)


def without_overflow(expr: Expr, theta: Symbol) -> Expr:
    """Under a logarithm, a function gives up its exponential factor before that overflows."""

    def rewritten(call: Expr) -> Expr:
        for factor in Mul.make_args(call.args[0]):
            base, k = factor.as_base_exp()
            rest = call.args[0] / factor
            if k.is_Integer and base.has(theta) and (found := _logarithm(base, k, rest)) is not None:
                return found
        return call

    return expr.replace(lambda node: isinstance(node, log), rewritten)


def _exponent(term: Expr) -> Expr | None:
    """u, if the term is 1, exp(u) or a power that is written as exp(u)."""
    if term.is_Pow and not term.exp.is_number:
        return term.exp * log(term.base)
    return S.Zero if term is S.One else term.args[0] if isinstance(term, exp) else None


def _log_sinh(u: Expr, k: Expr, rest: Expr) -> Expr:
    """log(rest·sinhᵏ u)."""
    found = log(rest * sympy.sinh(u) ** k)
    for side in (1,) if rest.is_number else (1, -1):
        far = log(side**k * rest) + k * (side * u - log(2) + log(1 - exp(-2 * side * u)))
        found = either(far, [above(side * u, _LARGE_EXPONENT)], found)
    return found


def _log_difference(u: Expr, v: Expr, k: Expr, rest: Expr, usual: Expr) -> Expr:
    """log(rest·(exp u − exp v)ᵏ), which was typed as `usual`."""
    if u != 0 and v != 0:  # only their difference need be in range
        usual = k * u + log(rest * (1 - exp(v - u)) ** k)
    for side, high, low in (1, u, v), (-1, v, u):
        if high != 0 and not (side**k * rest).is_negative:
            far = log(side**k * rest) + k * (high + log(1 - exp(low - high)))
            usual = either(far, [above(high - low, _LARGE_EXPONENT)], usual)
    return usual


def _logarithm(base: Expr, k: Expr, rest: Expr) -> Expr | None:
    """log(rest·baseᵏ), if `base` has a form that lasts longer."""
    usual = log(rest * base**k)
    signed = {sign: _exponent(term) for sign, term in (term.as_coeff_Mul() for term in Add.make_args(base))}
    if isinstance(base, sympy.sinh):
        return _log_sinh(base.args[0], k, rest)
    if len(base.args) == 2 and (u := signed.get(1)) is not None and (v := signed.get(-1)) is not None:
        return _log_difference(u, v, k, rest, usual)
    if isinstance(base, hyp1f1):  # Kummer's transformation
        a, b, z = base.args
        return either(k * z + log(rest * hyp1f1(b - a, b, -z) ** k), [above(z, 30 + 4 * abs(b))], usual)
    if isinstance(base, sympy.lowergamma):
        a, z = base.args
        small, large = a * log(z) - z - log(a) + log(gamma_series(a, z)), loggamma(a) + log(gamma_share(a, z))
        return log(rest) + k * either(small, [above(a, z)], large)
    if isinstance(base, sympy.uppergamma):
        a, z = base.args
        return either(log(rest) + k * (loggamma(a) + log(1 - gamma_share(a, z))), [above(a, z + 4)], usual)
    return None
