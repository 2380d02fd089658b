"""A polynomial as a short expression: collected in one generator, with each coefficient factored."""

from collections.abc import Mapping

from sympy import Add, Expr, Mul, exp

from symasym.algebra.polynomials import (
    Factored,
    Polynomial,
    coefficients,
    is_quick_to_factor,
    names_in,
    terms,
    to_rational,
    without_content,
    written_out,
)

_FEWEST_TERMS, _MOST_TERMS = 6, 400
MOST_GENERATORS = 8
"""With more, as in the generic model, the search is slow and finds little."""
_LEAST_GAIN = 0.8
"""Brackets are harder to read than a plain sum, so they must cut its length to this share."""


def nested(polynomial: Polynomial, generators: Mapping[str, Expr]) -> Expr:
    names = names_in(polynomial)
    if 1 < len(names) <= MOST_GENERATORS and _FEWEST_TERMS <= len(polynomial) <= _MOST_TERMS:
        ways = {
            name: [
                part.factor() if is_quick_to_factor(part) else without_content(part)
                for part in coefficients(polynomial, name)
            ]
            for name in names
        }
        name = min(ways, key=lambda name: _length(ways[name]))
        if _length(ways[name]) < _LEAST_GAIN * len(str(polynomial)):
            return Add(
                *(
                    Mul(
                        to_rational(content),
                        generators[name] ** k,
                        *(nested(f, generators) ** int(e) for f, e in factors),
                    )
                    for k, (content, factors) in enumerate(ways[name])
                    if content
                )
            )
    return plain_sum(polynomial, {name: generators[name] for name in names})


def plain_sum(polynomial: Polynomial, generators: Mapping[str, Expr]) -> Expr:
    if len(polynomial) > 1 and not any(
        one.is_Pow or one.is_Mul or one.is_Add or isinstance(one, exp) for one in generators.values()
    ):
        return written_out(polynomial, generators)
    return Add(
        *(Mul(to_rational(c), *(generators[name] ** e for name, e in m)) for c, m in terms(polynomial))
    )


def _length(parts: list[Factored]) -> int:
    """About the characters that FLINT would print."""
    return sum(
        8 + sum(len(str(factor)) + 2 for factor, _ in factors) for content, factors in parts if content
    )
