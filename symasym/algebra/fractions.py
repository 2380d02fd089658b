"""Fractions of FLINT polynomials, with the denominator kept as a product of irreducible factors.

Sums and products then need no greatest common divisor. Common factors go only when `reduced` is called.
"""

from collections.abc import Iterable
from math import inf
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from symasym.algebra.domain import NotSmooth
from symasym.algebra.polynomials import Polynomial, is_quick_to_factor, without_content

Factors = dict[str, int]
"""Powers of irreducible polynomials, each known by its text."""


class Fractions:
    """A field of fractions that gains generators as they are needed."""

    def __init__(self, longest: int | None = None) -> None:
        self.longest = longest
        """A result with more terms than this is `TOO_LONG`."""
        self.most_work = inf if longest is None else max(30 * longest, 5000)
        """Nor is a product tried with more pairs of terms than this."""
        self.names: list[str] = []
        self.radicals: dict[str, tuple[int, Fraction]] = {}
        """A generator with the power of it that is a polynomial in the earlier ones."""
        self.factorisations: dict[str, tuple[Any, Factors]] = {}
        self._factors: dict[str, Polynomial] = {}
        self._widen(8)
        self.zero, self.one = self.number(0), self.number(1)

    def _widen(self, size: int) -> None:
        # The newest generator comes first in the order, so that division by a relation removes it.
        self.context = fmpq_mpoly_ctx.get(tuple(f"g{k}" for k in reversed(range(size))), "lex")
        self._powers: dict[tuple[str, int], Polynomial] = {}

    def new_generator(self) -> str:
        if len(self.names) == self.context.nvars():
            self._widen(2 * len(self.names))
        name = f"g{len(self.names)}"
        self.names.append(name)
        self._factors[name] = self.context.gen(self.context.variable_to_index(name))
        return name

    def number(self, value: Any) -> "Fraction":
        return Fraction(self, self.context.constant(value), {})

    def factor(self, key: str, exponent: int = 1) -> Polynomial:
        """A power of the irreducible polynomial with that text, or of the generator with that name."""
        found = self._powers.get((key, exponent))
        if found is None:
            found = self._powers[key, exponent] = (
                self._factors[key].project_to_context(self.context) ** exponent
            )
        return found

    def product(self, factors: Factors) -> "Fraction":
        top = self.context.constant(1)
        for key, exponent in factors.items():
            top = top * self.factor(key, exponent) if exponent > 0 else top
        return Fraction(self, top, {key: -exponent for key, exponent in factors.items() if exponent < 0})

    def keyed(self, pairs: Iterable[tuple[Polynomial, int]]) -> Factors:
        factors = {}
        for polynomial, exponent in pairs:
            key = str(polynomial)
            self._factors.setdefault(key, polynomial)
            factors[key] = int(exponent)
        return factors

    def make(self, top: Polynomial, bottom: Factors) -> Any:
        if not top:
            return self.zero
        result = Fraction(self, top, bottom)
        if self.longest is None or len(top) <= self.longest:
            return result
        result = result.reduced() if len(top) <= 3 * self.longest else result
        return result if len(result.top) <= self.longest else self.too_long()

    def too_long(self) -> Any:
        """What stands for a result past the limits."""
        return TOO_LONG

    def invert(self, key: str) -> "Fraction":
        """One over an irreducible polynomial."""
        if key not in self.radicals:
            return self.product({key: -1})
        index, radicand = self.radicals[key]
        return self.product({key: index - 1}) / radicand


class Fraction:
    """top / Π factor^power."""

    __slots__ = ("_top", "bottom", "field", "is_reduced")

    def __init__(self, field: Any, top: Polynomial, bottom: Factors) -> None:
        self.field, self._top, self.bottom, self.is_reduced = field, top, bottom, False

    @property
    def top(self) -> Polynomial:
        if self._top.context() is not self.field.context:
            self._top = self._top.project_to_context(self.field.context)
        return self._top

    def __bool__(self) -> bool:
        return bool(self._top)

    def __repr__(self) -> str:
        return f"Fraction({self._top}, {self.bottom})"

    def __add__(self, other: Any) -> Any:
        if other.__class__ is not Fraction:
            return other if other is TOO_LONG else self + self.field.number(other) if other else self
        if not self._top or not other._top:
            return self if self._top else other
        if self.bottom == other.bottom:
            return self.field.make(self.top + other.top, self.bottom)
        bottom = dict(self.bottom)
        for key, exponent in other.bottom.items():
            if exponent > bottom.get(key, 0):
                bottom[key] = exponent
        return self.field.make(self._over(bottom) + other._over(bottom), bottom)

    __radd__ = __add__

    def _over(self, bottom: Factors) -> Polynomial:
        top = self.top
        for key, exponent in bottom.items():
            if missing := exponent - self.bottom.get(key, 0):
                top = top * self.field.factor(key, missing)
        return top

    def __neg__(self) -> "Fraction":
        return Fraction(self.field, -self._top, self.bottom)

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __mul__(self, other: Any) -> Any:
        if not self._top or not other:
            return self.field.zero
        if other.__class__ is not Fraction:
            return other if other is TOO_LONG else Fraction(self.field, self._top * other, self.bottom)
        if len(self._top) * len(other._top) > self.field.most_work:
            return self.field.too_long()
        bottom = self.bottom or other.bottom
        if self.bottom and other.bottom:
            bottom = dict(bottom)
            for key, exponent in other.bottom.items():
                bottom[key] = bottom.get(key, 0) + exponent
        return self.field.make(self.top * other.top, bottom)

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Any:
        return self * (other**-1 if isinstance(other, Fraction | TooLong) else 1 / fmpq(other))

    def __rtruediv__(self, other: Any) -> Any:
        return self**-1 * other

    def __pow__(self, exponent: int) -> Any:
        if exponent >= 0:
            if exponent < 2:
                return self if exponent else self.field.one
            half = self ** (exponent // 2)
            return half * half * self if exponent % 2 else half * half
        if not self.reduced():
            raise NotSmooth("it divides by zero")
        if 5 * len(self.top) ** 2 > self.field.most_work:
            return self.field.too_long()
        content, factors = self.factored()
        result = self.field.number(content**exponent)
        for key, power in factors.items():
            base = self.field.invert(key) if power > 0 else self.field.product({key: 1})
            result = result * base ** abs(power * exponent)
        return result

    def reduced(self) -> "Fraction":
        """The same value in lowest terms, with radicals below their index."""
        if self.is_reduced:
            return self
        field, top, bottom = self.field, self.top, {}
        for name, (index, radicand) in reversed(field.radicals.items()):
            top = top % (field.factor(name, index) - radicand.top)
        for key, exponent in self.bottom.items() if top else ():
            factor = field.factor(key)
            while exponent and not (division := divmod(top, factor))[1]:
                top, exponent = division[0], exponent - 1
            if exponent:
                bottom[key] = exponent
        self._top, self.bottom, self.is_reduced = top, bottom, True
        return self

    def factored(self) -> tuple[Any, Factors]:
        """A rational number and powers of irreducible polynomials, whose product is the value."""
        top, known = self.reduced().top, self.field.factorisations
        if (text := str(top)) not in known:
            content, pairs = top.factor()
            known[text] = content, self.field.keyed(pairs)
        return known[text][0], known[text][1] | {key: -power for key, power in self.bottom.items()}

    def shortly_factored(self) -> tuple[Any, Factors]:
        """The same where that is quick and no longer. Otherwise the numerator is a monomial and one sum."""
        field, top = self.field, self.reduced().top
        if is_quick_to_factor(top):
            content, factors = self.factored()
            if sum(len(field.factor(key)) - 1 for key in factors if factors[key] > 0) <= len(top):
                return content, factors
        content, pairs = without_content(top)
        return content, field.keyed(pairs) | {key: -power for key, power in self.bottom.items()}

    def rational(self) -> Any:
        """The value as a `flint.fmpq`, or None if it is not one."""
        if not self.reduced():
            return fmpq(0)
        return self.top.leading_coefficient() if self.top.is_constant() and not self.bottom else None

    def key(self) -> tuple[str, tuple[tuple[str, int], ...]]:
        return str(self.reduced().top), tuple(sorted(self.bottom.items()))

    def size(self) -> int:
        return len(self.reduced().top) + sum(len(self.field.factor(key)) - 1 for key in self.bottom)

    def expression(self) -> Any:
        """The value as a SymPy expression."""
        return self.field.expression(self)


class TooLong:
    """Stands for a result that outgrew the field's limit, and for all that is computed from it."""

    def _absorb(self, *_: Any) -> "TooLong":
        return self

    def __mul__(self, other: Any) -> Any:
        return other if isinstance(other, Fraction) and not other else self

    __rmul__ = __mul__
    __add__ = __radd__ = __sub__ = __rsub__ = __truediv__ = __rtruediv__ = __pow__ = __neg__ = reduced = (
        _absorb
    )


TOO_LONG = TooLong()
