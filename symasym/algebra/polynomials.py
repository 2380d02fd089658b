"""Polynomials on FLINT in named generators, and the ways out of FLINT."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cmp_to_key, lru_cache, reduce
from math import prod
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly_ctx
from sympy import Add, Basic, Expr, Mul, Rational, S

Polynomial: TypeAlias = Any
"""A `flint.fmpq_mpoly`."""
Monomial = tuple[tuple[str, int], ...]
"""Pairs (generator, exponent), for the exponents that are not zero."""

Factored = tuple[Any, list[tuple[Polynomial, int]]]
"""A rational number, and pairs (factor, power)."""


class Ring:
    """The polynomials over the rationals in some generators, each a power of a symbol of its own."""

    def __init__(self, generators: Mapping[str, Expr]) -> None:
        self.generators = dict(generators)
        self.context = fmpq_mpoly_ctx.get(tuple(generators), "lex")
        self.zero = self.context.constant(0)
        self.one = self.context.constant(1)

    def __getitem__(self, name: str) -> Polynomial:
        return generator(self.zero, name)

    def expression(self, polynomial: Polynomial) -> Expr:
        return written_out(polynomial, self.generators)


def to_rational(number: Any) -> Rational:
    """A `flint.fmpq` as a SymPy number."""
    return Rational(int(number.p), int(number.q))


def written_out(polynomial: Polynomial, generators: Mapping[str, Expr]) -> Expr:
    """The expanded SymPy expression, in generators whose powers SymPy would not merge with each other.

    `Add` and `Mul` would spend seconds sorting ten thousand terms with `Basic.compare`. Only the
    distinct factors are sorted that way here, and their ranks give the same order, five times
    sooner. A test holds the result equal to SymPy's own.
    """
    listed = list(terms(polynomial))
    powers = {(name, e): generators[name] ** e for name, e in {f for _, m in listed for f in m}}
    by_sympy = cmp_to_key(Basic.compare)
    factors = sorted(powers, key=lambda factor: by_sympy(powers[factor]))
    rank = {factor: place for place, factor in enumerate(factors)}
    constant, single = [], []
    products: list[tuple[tuple[Any, ...], Expr]] = []
    for coefficient, monomial in listed:
        number = to_rational(coefficient)
        ranks = sorted(rank[factor] for factor in monomial)
        args = [powers[factors[place]] for place in ranks]
        if not args:
            constant.append(number)
        elif number is S.One and len(args) == 1:
            single.append(args[0])
        elif number is S.One:
            products.append(((len(args), 1, ranks), Mul._from_args(args, True)))
        else:
            key = (len(args) + 1, 0, _NUMBER_RANK[type(number)], number.p, number.q, ranks)
            products.append((key, Mul._from_args([number, *args], True)))
    products.sort(key=lambda pair: pair[0])
    single.sort(key=by_sympy)
    return Add._from_args([*constant, *single, *(product for _, product in products)], True)


_NUMBER_RANK = {
    type(number): place
    for place, number in enumerate(
        sorted([S.Half, S.NegativeOne, S(2), Rational(1, 3)], key=cmp_to_key(Basic.compare))
    )
}


def generator(polynomial: Polynomial, name: str) -> Polynomial:
    """The generator of that name in the ring of `polynomial`."""
    context = polynomial.context()
    return context.gen(context.variable_to_index(name))


@lru_cache(maxsize=4096)
def _monomial(text: str) -> Monomial:
    factors = (factor.partition("^") for factor in text.split("*") if factor)
    return tuple((name, int(exponent or 1)) for name, _, exponent in factors)


def terms(polynomial: Polynomial) -> Iterator[tuple[Any, Monomial]]:
    """Pairs (`flint.fmpq` coefficient, monomial).

    They are read from FLINT's text, which unlike `monoms()` does not list every absent generator.
    """
    texts = str(polynomial).replace(" - ", " + ").split(" + ")
    return zip(polynomial.coeffs(), (_monomial(text.lstrip("-/*0123456789")) for text in texts), strict=False)


def coefficients(polynomial: Polynomial, name: str) -> list[Polynomial]:
    """The coefficients of 1, v, v², … for the generator v of that name."""
    variable = generator(polynomial, name)
    found = []
    while polynomial:
        polynomial, constant = divmod(polynomial, variable)
        found.append(constant)
    return found


def names_in(polynomial: Polynomial) -> list[str]:
    return [
        name
        for name, power in zip(polynomial.context().names(), polynomial.degrees(), strict=True)
        if power > 0
    ]


def is_quick_to_factor(polynomial: Polynomial) -> bool:
    """FLINT takes a millisecond or so within these sizes, and can take minutes far beyond them."""
    return len(polynomial) <= 12 or (len(polynomial) <= 40 and len(names_in(polynomial)) <= 6)


def without_content(polynomial: Polynomial) -> Factored:
    """The number and the powers of generators that all terms share, and the rest."""
    common, content = polynomial.term_content(), reduce(fmpq.gcd, polynomial.coeffs())
    pairs = [(generator(polynomial, name), e) for _, monomial in terms(common) for name, e in monomial]
    return content, [*pairs, (polynomial / common / content, 1)]


def exchange(polynomial: Polynomial, one: str, other: str) -> Polynomial:
    """`polynomial` with two generators exchanged."""
    context, swap = polynomial.context(), {one: other, other: one}
    return polynomial.compose(*(generator(polynomial, swap.get(name, name)) for name in context.names()))


def evaluate(polynomial: Polynomial, value: Callable[[str], Any], number: Callable[[Any], Any]) -> Any:
    """`polynomial` in another arithmetic, given the value there of a generator and of a rational number."""
    base = cache(value)
    power = cache(
        lambda name, exponent: base(name) * power(name, exponent - 1) if exponent > 1 else base(name)
    )
    products = (
        prod((power(*factor) for factor in monomial), start=number(c)) for c, monomial in terms(polynomial)
    )
    return sum(products, number(0))


def substitute(polynomial: Polynomial, values: Mapping[str, Expr], ring: Ring) -> Expr:
    """`polynomial` with SymPy values for some generators. Rational values go in on FLINT, and quickly."""
    rational = {
        name: fmpq(value.p, value.q)
        for name, value in values.items()
        if value.is_Rational and name in ring.generators
    }
    rest = {
        ring.generators[name]: values[name]
        for name in ring.generators.keys() & values.keys() - rational.keys()
    }
    return ring.expression(polynomial.subs(rational) if rational else polynomial).xreplace(rest)
