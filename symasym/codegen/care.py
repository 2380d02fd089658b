"""Rewriting an expression, before it is differentiated, so that its derivatives do not overflow."""

from collections import defaultdict
from itertools import permutations

import sympy
from sympy import Add, Expr, Mul, S, Symbol, log

from symasym.algebra.logarithms import name_logarithms
from symasym.algebra.special import expit, softplus
from symasym.codegen.pieces import above, either
from symasym.codegen.removable import vanishes

_LONGEST_ROOT = 100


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


def with_paired_logarithms(terms: list[Expr], theta: Symbol) -> list[Expr]:
    """θ log(yᵏ + d) − θk log y cancels for large y, and becomes θ log(1 + d/yᵏ), less terms free of θ."""
    weights: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
    others = []
    for term in terms:
        logarithms = [part for part in Mul.make_args(term) if isinstance(part, log) and not part.has(theta)]
        if len(logarithms) == 1:
            weights[logarithms[0]] += term / logarithms[0]
        else:
            others.append(term)
    for small, large in permutations(weights, 2):
        d, u = large.args[0].as_coeff_Add()
        base, exponent = (u, S.One) if u == small.args[0] else u.as_base_exp()
        if d > 0 and base == small.args[0]:
            weight = weights[large]
            if not sympy.expand(weights[small] + exponent * weight).has(theta):
                others.append(weight * log(1 + d / u))
                weights[small] = weights[large] = S.Zero
    return [term for term in (*others, *(key * weight for key, weight in weights.items())) if term != 0]


def with_joined_zeros(terms: list[Expr], theta: Symbol) -> Expr:
    """The sum, with log θ − log(1 − e^(−θ)) as one logarithm, whose singularity at θ = 0 is removable."""
    weights, others = {}, []
    for term in terms:
        weight, call = term.as_independent(theta, as_Add=False)
        if isinstance(call, log) and call not in weights and vanishes(call.args[0], theta, S.Zero):
            weights[call] = weight
        else:
            others.append(term)
    if log(theta) not in weights or sympy.expand(Add(*weights.values())) != 0:
        return Add(*terms)
    return Add(*others, *(weight * log(call.args[0] / theta) for call, weight in weights.items()))


def without_high_powers(expr: Expr, positive: Symbol) -> Expr:
    """log(u/y³) becomes log u − 3 log y, since the power may leave the range of a double."""

    def split(call: Expr) -> Expr:
        rest, own = call.args[0].as_independent(positive, as_Add=False)
        base, exponent = own.as_base_exp()
        return log(rest) + exponent * log(base) if base == positive and abs(exponent) not in (0, 1) else call

    return expr.replace(lambda node: isinstance(node, log), split)


def with_joined_powers(expr: Expr, y: Symbol, theta: Symbol) -> Expr:
    """yᵏ/θᵏ becomes (y/θ)ᵏ, which overflows far later. Both must be positive."""

    def join(product: Expr) -> Expr:
        powers = product.as_powers_dict()
        k = powers.get(y, S.Zero)
        if k.is_Integer or powers.get(theta) not in (k, -k):
            return product
        rest = Mul(*(factor for factor in product.args if factor.as_base_exp()[0] not in (y, theta)))
        return rest * (y * theta ** (powers[theta] / k)) ** k

    return expr.replace(lambda node: node.is_Mul and node.has(y) and node.has(theta), join)


def with_stable_roots(expr: Expr) -> Expr:
    """Where a + √b cancels, as in one root of a quadratic, it becomes (a² − b)/(a − √b)."""

    def is_root(factor: Expr) -> bool:
        return factor.is_Pow and factor.exp == S.Half and factor.base.is_Add

    def conjugated(total: Expr) -> Expr:
        roots = [term for term in total.args if any(map(is_root, Mul.make_args(term)))]
        if len(roots) != 1 or total.is_number or sympy.count_ops(total) > _LONGEST_ROOT:
            return total
        root, rest = roots[0], total - roots[0]
        square = sympy.expand(root**2)
        product = sympy.expand(rest**2) - square
        if len(Add.make_args(product)) >= len(Add.make_args(square)):
            return total
        return either(product / (rest - root), [above(-root * rest, 0)], total)

    return expr.replace(lambda node: node.is_Add, conjugated)
