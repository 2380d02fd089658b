"""Writing the logarithms in a log-density as a statistician would."""

from collections.abc import Container, Mapping

import sympy
from sympy import Add, Expr, Mul, S, Symbol, log, loggamma, sqrt

from symasym.algebra.balls import ball, to_ball
from symasym.algebra.special import Phi, log_besseli, log_besselk, log_Phi

_NAMED_LOGARITHMS = {
    sympy.exp: lambda z: z,
    sympy.gamma: loggamma,
    sympy.factorial: lambda k: loggamma(k + 1),
    sympy.beta: lambda a, b: loggamma(a) + loggamma(b) - loggamma(a + b),
    sympy.binomial: lambda n, k: loggamma(n + 1) - loggamma(k + 1) - loggamma(n - k + 1),
    sympy.besseli: log_besseli,
    sympy.besselk: log_besselk,
    sympy.erfc: lambda z: log(2) + log_Phi(-sqrt(2) * z),
    Phi: log_Phi,
}


def name_logarithms(expr: Expr, positive: Container[Expr] = ()) -> Expr:
    """Split the positive factors off each logarithm, and use `loggamma`, `log_Phi` and the like.

    `positive` holds symbols that are known to be. Factors of unknown sign stay together,
    so that θ/sin θ keeps its removable singularity.
    """
    return expr.replace(lambda node: isinstance(node, log), lambda node: _logarithm(node.args[0], positive))


def join_vanishing_logarithms(expr: Expr, point: Mapping[Symbol, Expr]) -> Expr:
    """Write log θ − log sin θ as one logarithm at θ = 0, where only their sum has a value."""
    joined, others = [], []
    for term in Add.make_args(expr):
        weight, call = term.as_coeff_Mul()
        vanishes = isinstance(call, log) and weight.is_Integer and point.keys() >= call.free_symbols
        if vanishes and ball(call.args[0], {symbol: to_ball(value) for symbol, value in point.items()}) == 0:
            joined.append(call.args[0] ** weight)
        else:
            others.append(term)
    return Add(*others, log(Mul(*joined))) if len(joined) > 1 else expr


def _logarithm(argument: Expr, positive: Container[Expr]) -> Expr:
    found = {factor: _of_positive(factor, positive) for factor in Mul.make_args(argument)}
    parts = [part for part in found.values() if part is not None]
    rest = [factor for factor, part in found.items() if part is None]
    if len(rest) == 1 and rest[0].is_Pow and rest[0].exp.is_odd:
        return Add(*parts, rest[0].exp * log(rest[0].base))
    return Add(*parts, log(Mul(*rest)))


def _of_positive(factor: Expr, positive: Container[Expr]) -> Expr | None:
    """The logarithm of a factor that is positive wherever a density has it; otherwise None."""
    if factor.is_Number or factor.is_NumberSymbol:
        return log(factor) if factor.is_positive else None
    if factor.func in _NAMED_LOGARITHMS:
        return _NAMED_LOGARITHMS[factor.func](*factor.args)
    if factor.is_Pow:
        of_base = _of_positive(factor.base, positive)
        if of_base is None and not factor.exp.is_Integer:
            of_base = _logarithm(factor.base, positive)
        return None if of_base is None else factor.exp * of_base
    if factor.is_Add:
        constant, rest = factor.as_coeff_Add()
        weight, function = rest.as_coeff_Mul()
        if constant > 0 and abs(weight) == constant and isinstance(function, sympy.erf):
            return log(2 * constant) + log_Phi(sympy.sign(weight) * sqrt(2) * function.args[0])
        if constant > 0 and weight == -constant and isinstance(function, Phi):
            return log(constant) + log_Phi(-function.args[0])
        if all(_is_plainly_positive(term) for term in factor.args):
            return log(factor)
    return log(factor) if isinstance(factor, sympy.cosh) or factor in positive else None


def _is_plainly_positive(term: Expr) -> bool:
    weight, rest = term.as_coeff_Mul()
    return bool(weight > 0) and all(
        part is S.One or isinstance(part, sympy.exp | sympy.cosh) or (part.is_Pow and not part.exp.is_odd)
        for part in Mul.make_args(rest)
    )
