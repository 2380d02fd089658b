"""Expectations under a density that a change of variable turns into a gamma or a beta density.

That covers the normal, t, Cauchy, logistic, Gumbel, Weibull and Pareto families and their relatives. In the
new variable u, the derivatives of the log-density are sums of terms

    c · u^p · (1 ± u)^q · log(u)^j · log(1 ± u)^k · s^m,

where s = ±1 is the branch when u is an even function of y. The mean of each term is a derivative of a
product of gamma functions.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import sympy
from sympy import Add, Expr, S, Symbol

from symasym.algebra import special
from symasym.algebra.domain import interpret
from symasym.algebra.exact import ExactField
from symasym.algebra.fractions import TOO_LONG
from symasym.algebra.logarithms import name_logarithms
from symasym.errors import ModelError

_MOST_TERMS = 300
_MOST_CANDIDATES = 6
_MOST_STEPS = 20


class NoClosedForm(ModelError):
    """This method does not apply."""


class Powers(NamedTuple):
    p: Expr = S.Zero
    q: Expr = S.Zero
    j: int = 0
    k: int = 0
    m: int = 0


_CONSTANT, _U, _LOG_U, _LOG_REST = Powers(), Powers(p=S.One), Powers(j=1), Powers(k=1)


class Terms:
    """A sum of such terms: the coefficient of each, by its powers."""

    def __init__(self, kernel: "Kernel", pairs: Any) -> None:
        totals: dict[Powers, Any] = {}
        for powers, c in pairs:
            totals[powers] = totals[powers] + c if powers in totals else c
        if len(totals) > _MOST_TERMS or any(c is TOO_LONG for c in totals.values()):
            raise NoClosedForm
        self.kernel, self.terms = kernel, {powers: c for powers, c in totals.items() if c.reduced()}

    def __add__(self, other: "Terms") -> "Terms":
        return Terms(self.kernel, [*self.terms.items(), *other.terms.items()])

    def __neg__(self) -> "Terms":
        return Terms(self.kernel, ((powers, -c) for powers, c in self.terms.items()))

    def __mul__(self, other: "Terms") -> "Terms":
        tidy = self.kernel.tidy
        products = (
            (Powers(tidy(a.p + b.p), tidy(a.q + b.q), a.j + b.j, a.k + b.k, a.m ^ b.m), c * d)
            for a, c in self.terms.items()
            for b, d in other.terms.items()
        )
        return Terms(self.kernel, products)

    def __pow__(self, exponent: Any) -> "Terms":
        exponent, kernel = S(exponent), self.kernel
        if exponent.is_Integer and 0 < exponent <= 12:
            return math.prod([self] * (exponent - 1), start=self)
        (p, q, _, _, m), c = self.single()
        if m and not exponent.is_Integer:
            raise NoClosedForm
        powers = Powers(kernel.tidy(p * exponent), kernel.tidy(q * exponent), m=m and int(exponent) % 2)
        return Terms(kernel, [(powers, kernel.field.apply(sympy.Pow, [c, kernel.field.constant(exponent)]))])

    def single(self) -> tuple[Powers, Any]:
        """The sum as one term with no logarithm, which may take factors of 1 ± u out of it."""
        terms, field = self.terms, self.kernel.field
        for powers, c in terms.items():
            extra = len(terms) - 1
            binomial = {
                powers._replace(p=self.kernel.tidy(powers.p + i)): c
                * math.comb(extra, i)
                * self.kernel.side**i
                for i in range(extra + 1)
            }
            fits = binomial.keys() == terms.keys() and not (powers.j or powers.k)
            if fits and all(field.is_zero(terms[key] - binomial[key]) for key in terms):
                return powers._replace(q=powers.q + extra), c
        raise NoClosedForm

    def log(self) -> "Terms":
        (p, q, _, _, m), c = self.single()
        if m:
            raise NoClosedForm
        field = self.kernel.field
        parts = field.apply(sympy.log, [c]), field.constant(p), field.constant(q)
        return Terms(self.kernel, zip((_CONSTANT, _LOG_U, _LOG_REST), parts, strict=True))

    def exp(self) -> "Terms":
        c, p, q = self.linear_in(_CONSTANT, _LOG_U, _LOG_REST)
        powers = Powers(p.expression(), q.expression())
        return Terms(self.kernel, [(powers, self.kernel.field.apply(sympy.exp, [c]))])

    def linear_in(self, *basis: Powers) -> list[Any]:
        if not self.terms.keys() <= set(basis):
            raise NoClosedForm
        return [self.terms.get(powers, self.kernel.field.zero) for powers in basis]


class Kernel:
    """The density in the variable u, and the arithmetic of `Terms` for `interpret`.

    `side` is 0 for u^(a−1) exp(−u), and ±1 for u^(a−1) (1 ± u)^c.
    """

    def __init__(
        self, log_density: Expr, y: Symbol, u: Expr, side: int, even: bool, field: ExactField
    ) -> None:
        self.field, self.side, self.even, self.y = field, side, even, y
        self.name = "beta" if side else "gamma"
        self.conditions: set[Expr] = set()
        self.inverse = self._solve(u, Terms(self, [(_U, field.one)]))
        moving = [powers for powers in self.inverse.terms if powers != _CONSTANT]
        if len(moving) != 1 or not (moving == [_LOG_U] or moving[0][1:4] == (0, 0, 0)):
            raise NoClosedForm
        _, power, c = self._read(log_density).linear_in(_CONSTANT, _LOG_U, _LOG_REST if side else _U)
        a, c = (power + field.constant(moving[0].p)).expression(), c.expression()  # with the Jacobian
        # E u^p (1 ± u)^q is proportional to a product of Γ(z + αp + βq)^e. These are its (z, α, β, e).
        self.gammas = {
            0: [(a, 1, 0, 1)],
            1: [(a, 1, 0, 1), (-a - c, -1, -1, 1), (-c, 0, -1, -1)],
            -1: [(a, 1, 0, 1), (c + 1, 0, 1, 1), (a + c + 1, 1, 1, -1)],
        }[side]

    def expectation(self, expr: Expr) -> Any:
        even = [(powers, c) for powers, c in self._read(expr).terms.items() if not powers.m]
        return sum((c * self._mean(powers) for powers, c in even), self.field.zero)

    def tidy(self, expr: Expr) -> Expr:
        return expr if expr.is_Rational else self.field.constant(expr).expression()

    def constant(self, expr: Expr) -> Terms:
        return Terms(self, [(_CONSTANT, self.field.constant(expr))])

    def apply(self, function: Any, args: Sequence[Terms]) -> Terms:
        first = args[0]
        if function is sympy.Pow and args[1].terms.keys() <= {_CONSTANT}:
            return first ** args[1].linear_in(_CONSTANT)[0].expression()
        if function is sympy.Pow:
            return (args[1] * first.log()).exp()
        if function in (sympy.exp, sympy.log):
            return first.exp() if function is sympy.exp else first.log()
        if function in (sympy.Abs, sympy.sign):
            powers, c = first.single()
            powers = powers._replace(m=0) if function is sympy.Abs else Powers(m=powers.m)
            return Terms(self, [(powers, self.field.apply(function, [c]))])
        raise NoClosedForm

    def is_zero(self, value: Terms) -> bool:
        return not value.terms

    def choose(self, test: Terms, if_positive: Terms, otherwise: Terms) -> Terms:
        raise NoClosedForm

    def _read(self, expr: Expr) -> Terms:
        return interpret(_elementary(expr), {self.y: self.inverse}, self)

    def _solve(self, expr: Expr, value: Terms) -> Terms:
        """The y at which `expr` has that value, by undoing one operation at a time."""
        y = self.y
        if expr == y:
            return value
        inner = [arg for arg in expr.args if arg.has(y)]
        if len(inner) != 1:
            raise NoClosedForm
        if expr.is_Add or expr.is_Mul:
            rest = expr.as_independent(y, as_Add=expr.is_Add)[0]
            value = value + self.constant(-rest) if expr.is_Add else value * self.constant(1 / rest)
        elif expr.is_Pow:
            in_base = expr.base.has(y)
            value = (
                value ** (1 / expr.exp) if in_base else value.log() * self.constant(1 / sympy.log(expr.base))
            )
        elif isinstance(expr, sympy.exp | sympy.log):
            value = value.log() if isinstance(expr, sympy.exp) else value.exp()
        elif not isinstance(expr, sympy.Abs):
            raise NoClosedForm
        if self.even and (isinstance(expr, sympy.Abs) or (expr.is_Pow and expr.exp.is_even)):
            value *= Terms(self, [(Powers(m=1), self.field.one)])
        return self._solve(inner[0], value)

    def _mean(self, powers: Powers) -> Any:
        field, result, places = self.field, self.field.one, []
        for z, alpha, beta, e in self.gammas:
            z, shift = self.tidy(z), self.tidy(alpha * powers.p + beta * powers.q)
            if e > 0:
                self._require(z, self.tidy(z + shift))
            places.append(z + shift)
            result *= field.constant(_gamma_ratio(z, shift)) ** e
        slopes = _log_moment(tuple(gamma[1:] for gamma in self.gammas), powers.j, powers.k)
        values = {
            psi: _polygamma(psi.args[0], places[_PLACES.index(psi.args[1])])
            for psi in slopes.atoms(sympy.polygamma)
        }
        return result * field.constant(slopes.xreplace(values))

    def _require(self, *positive: Expr) -> None:
        if not all(self.field.definitions.at_witness(expr) > 0 for expr in positive):
            raise NoClosedForm
        self.conditions.update(expr.as_content_primitive()[1] for expr in positive)


def kernels(log_density: Expr, y: Symbol, field: ExactField, even: bool) -> Iterator[Kernel]:
    """The ways to write the density as a gamma or a beta one. `even` says that it may have two branches."""
    log_density = _elementary(name_logarithms(log_density))
    for weight, part in list(_summands(log_density, y))[:_MOST_CANDIDATES]:
        u, side = -weight * part, 0
        if isinstance(part, sympy.log):
            constant, moving = part.args[0].as_independent(y, as_Add=True)
            if constant == 0:
                continue
            field.definitions.free_symbols(log_density)
            side = 1 if field.definitions.at_witness(moving / constant) > 0 else -1
            u = side * moving / constant
        with suppress(ModelError):
            yield Kernel(log_density, y, u, side, even, field)


def _summands(expr: Expr, y: Symbol) -> Iterator[tuple[Expr, Expr]]:
    """The terms that hold y, each as (constant factor, the rest), with brackets multiplied out."""
    for term in Add.make_args(expr):
        weight, part = term.as_independent(y, as_Add=False)
        if part.is_Add:
            yield from ((weight * inner, rest) for inner, rest in _summands(part, y))
        elif part.has(y):
            yield weight, part


def _elementary(expr: Expr) -> Expr:
    expr = special.plain(expr).rewrite([sympy.cosh, sympy.sinh, sympy.tanh], sympy.exp)
    # log(exp(z) + exp(-z)) is a beta kernel once one of its terms is taken out.
    for node in expr.atoms(sympy.log):
        terms = Add.make_args(node.args[0])
        if len(terms) == 2 and all(term.has(sympy.exp) for term in terms):
            expr = expr.xreplace(
                {
                    node: name_logarithms(sympy.log(terms[0]))
                    + sympy.log(1 + sympy.powsimp(terms[1] / terms[0]))
                }
            )
    return expr


_PLACES = [sympy.Dummy() for _ in range(3)]


@cache
def _log_moment(gammas: tuple[tuple[int, int, int], ...], j: int, k: int) -> Expr:
    """∂_p^j ∂_q^k M / M, for M = Π Γ(z + αp + βq)^e, in the polygamma functions of `_PLACES`."""
    if j == k == 0:
        return S.One
    lower = _log_moment(gammas, j - 1, k) if j else _log_moment(gammas, j, k - 1)
    return Add(
        *(
            (alpha if j else beta) * (lower.diff(z) + lower * e * sympy.polygamma(0, z))
            for z, (alpha, beta, e) in zip(_PLACES, gammas, strict=False)
        )
    )


def _steps(z: Expr, shift: Expr) -> tuple[int, list[Expr]]:
    """The direction from z to z + shift, and the lower end of each unit step on the way."""
    return (1, [z + i for i in range(shift)]) if shift >= 0 else (-1, [z + i for i in range(shift, 0)])


def _gamma_ratio(z: Expr, shift: Expr) -> Expr:
    """Γ(z + shift)/Γ(z)."""
    if not shift.is_Integer:
        return sympy.gamma(z + shift, evaluate=False) / sympy.gamma(z, evaluate=False)
    way, steps = _steps(z, shift)
    return sympy.Mul(*steps) ** way


def _polygamma(order: Expr, z: Expr) -> Expr:
    """ψ_order(z), with whole numbers taken out of the argument so that like terms cancel."""
    total = sympy.expand(z)
    number = total.as_coeff_Add()[0]
    shift = number.ceiling() - 1 if total.is_Rational else number.floor()
    shift = shift if abs(shift) <= _MOST_STEPS else S.Zero
    z = total - shift
    way, steps = _steps(z, shift)
    jump = way * (-1) ** order * sympy.factorial(order) * Add(*(step ** (-order - 1) for step in steps))
    return sympy.polygamma(order, z, evaluate=False) + jump
