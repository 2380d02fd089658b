"""The exact value of a function: a known value, a combination of earlier generators, or a new generator.

A function of order v or v + 1 is new. Other orders follow from its differential equation.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import sympy
from sympy import Expr, Pow, S, besseli, besselj, besselk, bessely

from symasym.algebra import special
from symasym.algebra.domain import NotSmooth
from symasym.algebra.fractions import Fraction
from symasym.algebra.partials import unevaluated
from symasym.algebra.powers import Powers

if TYPE_CHECKING:
    from symasym.algebra.exact import ExactField

# (p, q) in f_{v+1} = p f_{v−1} + q (2v/z) f_v.
_BESSEL_RECURRENCES = {besseli: (1, -1), besselk: (1, 1), besselj: (-1, 1), bessely: (-1, 1)}
_BESSEL_RATIOS = {besseli: special.besseli_ratio, besselk: special.besselk_ratio}
_POSITIVE = {sympy.cosh, sympy.erfc, besselk, special.Phi, special.mills, special.expit, special.softplus}
_POSITIVE |= {special.besselk_ratio}
# SymPy writes these out at whole numbers, as factorials or harmonic sums. Beyond these sizes they stay.
_LARGEST_WRITTEN_OUT = {sympy.polygamma: 2, sympy.lowergamma: 0, sympy.uppergamma: 0, sympy.beta: 0}
_LARGEST_WRITTEN_OUT |= dict.fromkeys(
    (sympy.gamma, sympy.loggamma, sympy.factorial, sympy.binomial, sympy.zeta), 20
)


class FunctionValues:
    """The function values that a field has met."""

    def __init__(self, field: "ExactField") -> None:
        self.field, self._powers = field, Powers(field)
        self._known: dict[Any, Any] = {}
        self._first_orders: dict[Any, list[Fraction]] = {}

    def _key(self, function: Any, args: Sequence[Fraction]) -> Any:
        return (function, *(arg.key() for arg in args))

    def value(self, function: Any, args: Sequence[Fraction]) -> Any:
        key = self._key(function, args)
        if key not in self._known:
            self._known[key] = self._derive(
                function, [self.field.zero if self.field.is_zero(a) else a for a in args]
            )
        return self._known[key]

    def _derive(self, function: Any, args: Sequence[Fraction]) -> Any:
        powers = self._powers
        elementary: dict[Any, Any] = {
            Pow: powers.power,
            sympy.exp: powers.exp,
            sympy.log: powers.log,
            sympy.sign: powers.sign,
        }
        if function in elementary:
            return elementary[function](*args)
        if function is sympy.Abs:
            return args[0] * powers.sign(args[0])
        if function in (special.Phi, sympy.erf) and self._is_large(args[0]):
            # The generator is the small tail, or powers of a value near 1 would cancel beyond any precision.
            return 1 - (
                self.value(function, [-args[0]]) if function is special.Phi else self.value(sympy.erfc, args)
            )
        if function in _BESSEL_RECURRENCES and args[1]:
            return self._bessel(function, *args)
        if function in (special.hyp1f1, special.hyp2f1) and all(args):
            return self._hypergeometric(function, args)
        return self._by_sympy(function, args)

    def _is_large(self, value: Fraction) -> bool:
        expr, definitions = value.expression(), self.field.definitions
        return not definitions.free_symbols(expr) and (definitions.value(expr) or 0) > 5

    def _by_sympy(self, function: Any, args: Sequence[Fraction]) -> Any:
        shown = [arg.expression() for arg in args]
        sized = shown[-1:] if function is sympy.polygamma else shown
        stays = any(a.is_Rational and abs(a) > _LARGEST_WRITTEN_OUT.get(function, S.Infinity) for a in sized)
        call = unevaluated(function, shown) if stays else function(*shown)
        if call.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity):
            raise NotSmooth(f"{unevaluated(function, shown)} is infinite")
        if (call.func, call.args) != (function, tuple(shown)) and not call.has(sympy.I, sympy.re, sympy.im):
            return self.field.constant(call)
        return self._new(function, shown, args)

    def _new(self, function: Any, shown: Sequence[Expr], args: Sequence[Fraction]) -> Fraction:
        positive = function in _POSITIVE or (function is sympy.polygamma and shown[0].is_odd)
        if function in (sympy.gamma, besseli, special.besseli_ratio):
            positive = self.field.sign(args[-1]) == 1
        return self.field.generator(unevaluated(function, shown), bool(positive))

    def _bessel(self, function: Any, order: Fraction, z: Fraction) -> Any:
        firsts = self._first_orders.setdefault((function, z.key()), [])
        steps = ((order - first).rational() for first in firsts)
        step = next((s for s in steps if s is not None and s.q == 1 and abs(s) <= 40), None)
        if step is None:
            firsts.append(order)
        if step == 1 and function in _BESSEL_RATIOS:
            return self.value(function, [order - 1, z]) * self.value(_BESSEL_RATIOS[function], [order - 1, z])
        if step is None or step == 1:
            return self._new(function, [order.expression(), z.expression()], [order, z])
        p, q = _BESSEL_RECURRENCES[function]
        way = -1 if step > 0 else 1
        near, far = (self.value(function, [order + k * way, z]) for k in (1, 2))
        return far * p + near * (order + way) / z * (2 * q if step > 0 else -2 * q * p)

    def _hypergeometric(self, function: Any, args: Sequence[Fraction]) -> Any:
        *parameters, z = args
        below = [[parameter - k for parameter in parameters] for k in (1, 2)]
        once, twice = (self._known.get(self._key(function, [*lowered, z])) for lowered in below)
        if once is None or self.field.is_zero(once) or not all(p.reduced() for p in below[0]):
            return self._new(function, [arg.expression() for arg in args], args)
        # With several free parameters, the differential equation is longer than the values that it saves.
        is_general = len({name for p in parameters for name in self.field.names_in(p.top)}) > 1
        if twice is None or is_general or not all(p.reduced() for p in below[1]):
            shown = unevaluated(function, [arg.expression() for arg in args])
            return once * self.field.generator(shown / once.expression())
        if function is special.hyp1f1:
            a, b = below[1]
            return (b * twice - (b - z) * once) * (b + 1) / (a + 1) / z
        a, b, c = below[1]
        return (c * twice - (c - (a + b + 1) * z) * once) * (c + 1) / (a + 1) / (b + 1) / z / (1 - z)
