"""The order and grouping in which a person writes a sum: by powers of n^(−1/2), over common denominators."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm
from typing import Any, NamedTuple

from sympy import Add, Expr, Mul, S, Symbol, default_sort_key

ORDER_PARAMETER = Symbol("n")
VARIABLES = (Symbol("x"), Symbol("t"), Symbol("r"))
INVARIANT = re.compile(r"alpha\d+|gamma(_\d+_\d+)?")
HIGHEST_TIDIED_POWER = 12

Factor = tuple["Expr | Sum", Expr]
"""A base and its exponent."""


class Term(NamedTuple):
    coefficient: Fraction
    factors: tuple[Factor, ...]


Sum = tuple[Term, ...]


def arrange(expr: Expr) -> Sum:
    """The terms of an expression, in the order and the groups in which they are printed."""
    terms = [_term(part) for part in Add.make_args(expr)]
    if len(terms) == 1:
        return tuple(terms)
    orders = _groups(terms, lambda base, power: base == ORDER_PARAMETER and power.is_Rational and power < 0)
    arranged: list[Term] = []
    for order in sorted(orders, key=lambda factors: -factors[0][1] if factors else 0):
        if _mixes_invariants_and_variables(orders[order]):
            groups = _groups(orders[order], lambda base, _: base not in VARIABLES)
            ranked = sorted(groups, key=lambda factors: _term_rank(Term(Fraction(1), factors)))
            arranged += [_over_common_denominator(groups[shared], shared + order) for shared in ranked]
        elif order or (len(orders) == 1 and _wants_common_denominator(terms)):
            arranged.append(_over_common_denominator(orders[order], order))
        else:
            arranged += _ordered(orders[order])
    return tuple(arranged)


def _term(product: Expr) -> Term:
    coefficient, factors = Fraction(1), defaultdict[Expr, Expr](lambda: S.Zero)
    for factor in Mul.make_args(product):
        if factor.is_Rational:
            coefficient *= Fraction(factor.p, factor.q)
        elif factor.is_Number and factor.is_extended_negative:
            coefficient = -coefficient
            factors[-factor] += 1
        else:
            base, power = factor.args if factor.is_Pow else (factor, S.One)
            if base.is_Add and power.is_Integer and abs(power) <= HIGHEST_TIDIED_POWER:
                content, base = _primitive(base)
                coefficient *= content ** int(power)
            factors[base] += power  # tidying can make two brackets the same
    kept = [(base, power) for base, power in factors.items() if power != 0]
    return Term(coefficient, tuple(sorted(kept, key=lambda factor: _base_rank(factor[0]))))


@lru_cache(maxsize=4096)
def _primitive(total: Expr) -> tuple[Fraction, Expr]:
    """A bracket with its common denominator and its leading sign taken out."""
    terms = [_term(part) for part in total.args]
    if any(power.is_negative for term in terms for _, power in term.factors):
        return Fraction(1), total
    content = _content(_ordered(terms))
    return content, total if content == 1 else Add(*(part / S(content) for part in total.args))


def _content(ordered: list[Term]) -> Fraction:
    numerator = gcd(*(term.coefficient.numerator for term in ordered))
    denominator = lcm(*(term.coefficient.denominator for term in ordered))
    return Fraction(numerator if ordered[0].coefficient > 0 else -numerator, denominator)


def _groups(terms: Iterable[Term], is_shared: Callable[..., bool]) -> dict[tuple[Any, ...], list[Term]]:
    """The terms by their shared factors, with those factors taken out."""
    groups = defaultdict(list)
    for coefficient, factors in terms:
        shared = tuple(factor for factor in factors if is_shared(*factor))
        groups[shared].append(Term(coefficient, tuple(f for f in factors if f not in shared)))
    return groups


def _mixes_invariants_and_variables(terms: list[Term]) -> bool:
    bases = {base for term in terms for base, _ in term.factors}
    others = bases.difference(VARIABLES)
    return others != bases and any(isinstance(b, Symbol) and INVARIANT.fullmatch(b.name) for b in others)


def _wants_common_denominator(terms: list[Term]) -> bool:
    """Whether a sum is a polynomial with many fractions in it, or with the same denominator throughout."""
    factors = [factor for term in terms for factor in term.factors]
    if not all(
        isinstance(base, Symbol) and power.is_positive and not _is_coordinate(base) for base, power in factors
    ):
        return False
    denominators = [term.coefficient.denominator for term in terms if term.coefficient.denominator > 1]
    return len(denominators) > 4 or (len(denominators) == len(terms) and len(set(denominators)) == 1)


def _is_coordinate(symbol: Symbol) -> bool:
    return symbol in VARIABLES or "_tilde" in symbol.name


def _over_common_denominator(terms: list[Term], shared: tuple[Factor, ...]) -> Term:
    if len(terms) == 1:
        factors = sorted(shared + terms[0].factors, key=lambda factor: _base_rank(factor[0]))
        return Term(terms[0].coefficient, tuple(factors))
    ordered = _ordered(terms)
    content = _content(ordered)
    inner = tuple(Term(term.coefficient / content, term.factors) for term in ordered)
    return Term(content, (*shared, (inner, S.One)))


def _ordered(terms: list[Term]) -> list[Term]:
    """Highest powers first, but 1 − ρ² and y − θ rather than −ρ² + 1 and −θ + y."""
    ordered = sorted(terms, key=_term_rank)
    is_polynomial = len(terms) > 2 and any(power != 1 for _, power in ordered[0].factors)
    if len(terms) > 1 and not is_polynomial and ordered[0].coefficient < 0 < ordered[1].coefficient:
        ordered[:2] = ordered[1], ordered[0]
    return ordered


def _term_rank(term: Term) -> tuple[Any, ...]:
    powers = [
        (_base_rank(base), -power.p / power.q if power.is_Rational else 0) for base, power in term.factors
    ]
    degree = sum(
        power for (base, _), (_, power) in zip(term.factors, powers, strict=True) if base in VARIABLES
    )
    # A change of coordinates is written in rising powers of the standardised coordinate.
    rising = sum(
        p.p for base, p in term.factors if p.is_Integer and isinstance(base, Symbol) and "_tilde" in base.name
    )
    return rising, degree, [*powers, ((9,), 0)]


@lru_cache(maxsize=4096)
def _base_rank(base: Expr) -> tuple[Any, ...]:
    """Numbers, then symbols, the variables, sums and functions."""
    if base in VARIABLES:
        return 2, VARIABLES.index(base)
    if base == ORDER_PARAMETER:
        return 1, []
    if base.is_Symbol:
        return 1, [part.zfill(4) if part.isdigit() else part for part in re.split(r"(\d+)", base.name)]
    if base.is_Atom:
        return 0, not base.is_Number, str(base)
    return 3 if base.is_Add else 4, default_sort_key(base)
