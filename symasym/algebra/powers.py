"""Exact values of exponentials, logarithms, radicals and signs, in as few generators as will do."""

from typing import TYPE_CHECKING, Any

import sympy
from flint import fmpq, fmpz
from sympy import Expr, Pow, Rational

from symasym.algebra.balls import evaluate
from symasym.algebra.domain import LARGEST_EXPANDED_POWER, NotSmooth
from symasym.algebra.fractions import Fraction
from symasym.algebra.polynomials import terms, to_rational

if TYPE_CHECKING:
    from symasym.algebra.exact import ExactField

Vector = dict[Any, Any]


class Span:
    """Vectors over the rationals, each with a value. Finds a new vector as a combination of them."""

    def __init__(self) -> None:
        self._rows: list[tuple[Vector, Vector]] = []
        self._values: list[Fraction] = []

    def _eliminate(self, vector: Vector) -> tuple[Vector, Vector]:
        weights: Vector = {}
        for row, row_weights in self._rows:
            pivot = next(iter(row))
            if multiple := vector.get(pivot, 0) / row[pivot]:
                vector, weights = _plus(vector, row, -multiple), _plus(weights, row_weights, multiple)
        return vector, weights

    def combination(self, vector: Vector) -> list[tuple[Fraction, Any]] | None:
        rest, weights = self._eliminate(vector)
        return None if rest else [(self._values[place], weight) for place, weight in weights.items()]

    def add(self, vector: Vector, value: Fraction) -> None:
        rest, weights = self._eliminate(vector)
        if rest:
            self._rows.append((rest, _plus({len(self._values): fmpq(1)}, weights, -1)))
            self._values.append(value)


def _plus(a: Vector, b: Vector, multiple: Any) -> Vector:
    return {key: total for key in {**a, **b} if (total := a.get(key, 0) + multiple * b.get(key, 0))}


def _primes(number: Any) -> dict[int, int]:
    """The small prime factors of a rational number's size; what is left counts as one more."""
    parts = ((abs(number.p), 1), (number.q, -1))
    return {
        int(p): side * int(e) for part, side in parts if part != 1 for p, e in fmpz(part).factor_smooth(12, 0)
    }


def _logarithm(argument: Expr) -> Expr:
    # SymPy rounds the logarithm of a number just below 1 to zero, and may then take it to be complex.
    is_just_below_one = argument.is_number and 0 < (evaluate(1 - argument) or 0) < 1e-3
    return -sympy.log(1 / argument) if is_just_below_one else sympy.log(argument)


class Powers:
    """The exponentials, logarithms and radicals that a field has met."""

    def __init__(self, field: "ExactField") -> None:
        self.field = field
        self._exponentials, self._logarithms = Span(), Span()
        self._exponent_of: dict[str, Fraction] = {}
        self._argument_of: dict[str, Fraction] = {}
        self._radicals: dict[Any, Fraction] = {}

    def _new(self, expr: Expr, positive: bool = True) -> tuple[str, Fraction]:
        """The name of a new generator, and the value of `expr`, which may be one that the field had."""
        value = self.field.generator(expr, positive)
        return self.field.names[-1], value

    def exp(self, exponent: Fraction, shown: Expr | None = None) -> Any:
        field, result = self.field, self.field.one
        for coefficient, monomial in () if exponent.reduced().bottom else terms(exponent.top):
            if len(monomial) == 1 and monomial[0][1] == 1 and monomial[0][0] in self._argument_of:
                result *= self.rational_power(self._argument_of[monomial[0][0]], coefficient)
                exponent, shown = exponent - field.product(dict(monomial)) * coefficient, None
        bottom = exponent.key()[1]
        vector = {(monomial, bottom): coefficient for coefficient, monomial in terms(exponent.top)}
        found = self._exponentials.combination(vector)
        if found is not None and all(weight.height_bits() <= 4 for _, weight in found):
            for value, weight in found:
                result *= self.rational_power(value, weight)
            return result
        name, value = self._new(sympy.exp(exponent.expression()) if shown is None else shown)
        self._exponent_of[name] = exponent
        self._exponentials.add(vector, value)
        return result * value

    def log(self, argument: Fraction) -> Any:
        """Logarithms are related through log|ab| = log|a| + log|b|, which needs no signs."""
        field, result = self.field, self.field.zero
        if field.is_zero(argument):
            raise NotSmooth("it takes the logarithm of zero")
        if field.sign(argument) == -1:
            raise NotSmooth("it takes the logarithm of a negative number")
        field.assume_positive(argument)
        for key, power in argument.factored()[1].items():
            if key in self._exponent_of:
                result, argument = (
                    result + self._exponent_of[key] * power,
                    argument * field.product({key: -power}),
                )
        vector = self._multiplicities(argument)
        found = self._logarithms.combination(vector)
        if found is not None:
            return sum((value * weight for value, weight in found), result)
        if all(power < 0 for power in vector.values()):
            return result - self.log(1 / argument)
        name, value = self._new(_logarithm(argument.expression()), positive=field.sign(argument - 1) == 1)
        self._argument_of[name] = argument
        self._logarithms.add(vector, value)
        return result + value

    def _multiplicities(self, value: Fraction) -> Vector:
        content, factors = value.factored()
        vector: Vector = {prime: fmpq(power) for prime, power in _primes(content).items()}
        for key, power in factors.items():
            if key in self.field.radicals:
                index, radicand = self.field.radicals[key]
                vector = _plus(vector, self._multiplicities(radicand), fmpq(power, index))
            else:
                vector = _plus(vector, {key: fmpq(1)}, power)
        return vector

    def power(self, base: Fraction, exponent: Fraction) -> Any:
        if (number := exponent.rational()) is not None:
            return self.rational_power(base, number)
        if not base.reduced():
            raise NotSmooth("it raises zero to a power that is not a number")
        constant = sum(
            (c for c, monomial in terms(exponent.top) if not monomial and not exponent.bottom), fmpq(0)
        )
        rest = exponent - constant
        shown = Pow(base.expression(), rest.expression())
        return self.rational_power(base, constant) * self.exp(rest * self.log(base), shown)

    def rational_power(self, base: Fraction, exponent: Any) -> Any:
        """Factors of known sign come out of the radical. The others stay in it together."""
        field = self.field
        if not base.reduced() and exponent > 0:
            return base
        if abs(exponent) > LARGEST_EXPANDED_POWER or exponent.q > 12:
            shown = Pow(base.expression(), to_rational(exponent), evaluate=False)
            return (
                base
                if base.rational() == 1
                else field._constants.get(shown) or self._new(shown, exponent.q > 1)[1]
            )
        if exponent.q == 1 or not base:
            return base ** int(exponent.floor())
        if field.sign(base) == -1:
            raise NotSmooth("it takes a root of a negative number")
        field.assume_positive(base)
        content, factors = base.factored()
        result, inside = field.one, field.number(1 if content > 0 else -1)
        for prime, power in _primes(content).items():
            result *= self._radical(field.number(prime), exponent * power)
        for key, power in factors.items():
            factor, sign = field.product({key: 1}), field.factor_sign(key)
            if sign is None and power % 2:
                inside *= factor**power
            else:
                inside *= (sign or 1) ** abs(power)
                size = factor * (sign or self.sign(factor))
                result *= self._radical(size.reduced(), exponent * power)
        return result * self._radical(inside.reduced(), exponent)

    def _radical(self, radicand: Fraction, exponent: Any) -> Any:
        whole, index = int(exponent.floor()), int(exponent.q)
        if index == 1 or radicand.rational() == 1:
            return radicand**whole
        key = (radicand.key(), index)
        if key not in self._radicals:
            shown = radicand.expression()
            if shown.is_Rational and radicand.rational() is None:  # roots of one prime may cancel in SymPy
                return self.rational_power(self.field.constant(shown), exponent)
            name, self._radicals[key] = self._new(Pow(shown, Rational(1, index)))
            self.field.radicands[name] = index, radicand
            if not radicand.bottom:
                self.field.radicals[name] = index, radicand
        return radicand**whole * self._radicals[key] ** int(exponent.p - whole * index)

    def sign(self, value: Fraction) -> Any:
        field = self.field
        if field.is_zero(value):
            return field.zero
        content, factors = value.factored()
        result = field.number(1 if content > 0 else -1)
        for key in (key for key, power in factors.items() if power % 2):
            if field.radicals.get(key) == (2, field.one):  # it is a sign already
                self._radicals[key] = field.product({key: 1})
            if (known := field.factor_sign(key)) is None and key not in self._radicals:
                shown = sympy.sign(field.product({key: 1}).expression(), evaluate=False)
                name, self._radicals[key] = self._new(shown, positive=False)
                field.radicals[name] = 2, field.one
            result *= known or self._radicals[key]
        return result
