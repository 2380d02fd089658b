"""Rewriting an expression, before it is differentiated, so that its derivatives do not overflow."""

import sympy
from sympy import Add, Expr, Mul, log

from symasym.algebra.logarithms import name_logarithms
from symasym.algebra.special import expit, softplus


def careful(expr: Expr) -> Expr:
    """The same value, with sums of exponentials under a logarithm or a fraction bar in stable functions."""
    named = name_logarithms(expr) if expr.has(log) else expr
    if not named.has(sympy.exp, sympy.cosh, sympy.sech, sympy.sinh):
        return named
    return named.replace(lambda node: node.is_Pow or isinstance(node, log), _stable)


def _exponents(total: Expr) -> list[Expr] | None:
    """The u_k, if the expression is a sum of at least two terms exp(u_k)."""
    if isinstance(total, sympy.cosh):
        return [total.args[0] - log(2), -total.args[0] - log(2)]
    found = []
    for term in Add.make_args(total):
        exponentials = [factor for factor in Mul.make_args(term) if isinstance(factor, sympy.exp)]
        weight = Mul(*(factor for factor in Mul.make_args(term) if factor not in exponentials))
        if not (weight.is_number and weight.is_positive):
            return None
        found.append(Add(log(weight), *(factor.args[0] for factor in exponentials)))
    return found if total.is_Add and not total.is_number else None


def _stable(node: Expr) -> Expr:
    inner = node.args[0]
    if node.is_Pow:
        exponents = _exponents(inner) if inner.is_Add and node.exp.is_Integer and node.exp < 0 else None
        if exponents is None or len(exponents) > 2 or not exponents[0].is_number:
            return node
        return (expit(exponents[0] - exponents[1]) * sympy.exp(-exponents[0])) ** -node.exp
    if isinstance(inner, sympy.sech):
        return -_stable(log(sympy.cosh(*inner.args)))
    exponents = _exponents(inner)
    if exponents is None:
        return node
    result, *others = exponents
    for exponent in others:
        result += softplus(exponent - result)
    return result
