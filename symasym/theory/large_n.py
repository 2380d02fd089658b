"""A model that names n, as n grows: its invariants in powers of n^(−1/2), and a second route to row 0.

The steps run unchanged, on entries that are series in ε = n^(−1/2).
"""

from collections.abc import Mapping
from functools import cache
from math import factorial
from typing import NoReturn

from sympy import Add, Expr, Pow, Rational, S, log

from symasym.algebra.at_infinity import AtInfinity
from symasym.algebra.balls import Values
from symasym.algebra.definitions import Definitions
from symasym.algebra.domain import NotSmooth
from symasym.algebra.exact import ExactField
from symasym.algebra.polynomials import terms
from symasym.algebra.series import Series
from symasym.algebra.taylor import derivative_table
from symasym.errors import ModelError
from symasym.models.domain import point_inside
from symasym.models.model import ORDER, Model
from symasym.models.printer import write_expression
from symasym.theory.canonical import LOG_NORMAL_CONSTANT, canonical
from symasym.theory.estimate import evident_solution
from symasym.theory.point import Point, closed_point, find_point, name_at_point
from symasym.theory.records import Check, Form, invariant_names
from symasym.theory.score import ScoreEquation
from symasym.theory.steps import Steps, standardised
from symasym.theory.trials import range_of

_LONGEST_COEFFICIENT = 20_000
"""In terms."""


class _TooLong(ModelError):
    """An expansion is given up."""


class _BoundedField(ExactField):
    def too_long(self) -> NoReturn:
        raise _TooLong("the expansion in powers of n is too long")


class _NotNormal(ModelError):
    """An invariant grows with n."""


def _not_normal(growth: str) -> ModelError:
    return _NotNormal(
        f"the model is not asymptotically normal as n grows: {growth}. "
        "n is the order parameter; if it is an ordinary constant here, give it another name"
    )


def as_n_grows(model: Model, degree: int, form: Form) -> tuple[Model, "LargeN | None"]:
    """The model with the coordinate that stays fixed as n grows, and its expansions.

    That is y at a symbolic point, unless y must grow with n, as a binomial count does. Then it is θ.
    """
    theta, y = model.parameters[0], model.variable
    try:
        return model, LargeN(model, degree, form)
    except _NotNormal as error:
        if theta in model.at:
            raise
        growth = error
    theta0 = Definitions(name.name for name in model.names).fresh(name_at_point(theta))
    at = {key: value for key, value in model.at.items() if key != y} | {theta: theta0}
    held = model.replace(at=at, range={**model.range, theta0: range_of(model, theta)})
    try:
        found = LargeN(held, degree, form)
    except _NotNormal:
        raise growth from None
    if not found.expansions():
        raise growth
    if y not in model.at:
        return held, found
    if ORDER not in model.at:
        raise ModelError(
            f"at a fixed {y} the model is not asymptotically normal as n grows; fix {theta} instead, or n too"
        )
    return model, None


class LargeN:
    """The expansions. They are empty where a function in the model has none here, or they grow too long."""

    def __init__(self, model: Model, degree: int, form: Form) -> None:
        self.model = model.replace(at={key: value for key, value in model.at.items() if key != ORDER})
        self.degree, self.form = degree, form
        self._equation = ScoreEquation(self.model)
        self._invariants: dict[str, Series] = {}
        try:
            self._derive()
            poles = self._poles(min(degree, 4))
        except ModelError:
            self._invariants, poles = {}, []
        self._refuse(poles)

    def _derive(self) -> None:
        equation = self._equation
        at = self._point()
        self._raw = cache(
            derivative_table(equation.log_density, (equation.theta, equation.y), at, self._domain)
        )
        unit = self._domain.apply(Pow, [-self._raw(2, 0), self._domain.constant(S.Half)])
        self._steps = Steps(standardised(self._raw, unit), self.degree, self.form)
        for (i, j), name in invariant_names(self.degree).items():
            self._invariants[name] = self._steps.invariant(i, j).shifted(2 - i - j)

    def _point(self) -> list[Series]:
        """(θ⁰, y⁰) as series: a closed form expanded, or the limit's point corrected at each order."""
        equation = self._equation
        theta, y = equation.theta, equation.y
        if solution := evident_solution(equation):
            return self._start(closed_point(equation, solution))
        if equation.given.has(ORDER):
            raise NotSmooth("the point moves with n")
        at, moved = self._start(find_point(self._limit_model())), int(equation.unknown == y)
        table = derivative_table(equation.log_density, (theta, y), at, self._domain)
        per_slope = table(2 - moved, moved).reciprocal()

        def ratio(m: int) -> Series:
            """The score's Taylor coefficient of that order in the unknown, over the first."""
            return ((table(1, m) if moved else table(1 + m, 0)) * per_slope / factorial(m)).starting_at(0)

        shift = Series(self._domain.field, lambda k: correction[k], 1)
        correction = -ratio(0) - self._domain.ascending_sum(lambda m: ratio(m) * shift**m, 2)
        at[moved] = at[moved] + shift
        return at

    def _start(self, point: Point) -> list[Series]:
        field = _BoundedField(point.definitions, _LONGEST_COEFFICIENT)
        self._domain = AtInfinity(field, ORDER)
        self._equation.tell_ranges(field, point.coordinates)
        return [self._domain.constant(value) for value in (point.theta, point.y)]

    def _limit_model(self) -> Model:
        """The model whose log-density is the leading term that holds θ."""
        equation = self._equation
        series = AtInfinity(_BoundedField(longest=_LONGEST_COEFFICIENT), ORDER).constant(equation.log_density)
        leading = (series.coefficient(k).expression() for k in range(series.low, 1))
        limit = next((term for term in leading if term.has(equation.theta)), S.Zero)
        names = limit.free_symbols - {ORDER}
        ranges = {symbol: equation.range_of(symbol) for symbol in names}
        at = {key: value for key, value in self.model.at.items() if key in (equation.theta, equation.y)}
        return Model(
            limit.xreplace({log(ORDER): 0}),
            variable=equation.y,
            parameters=[equation.theta],
            range=ranges,
            at=at,
        )

    def _poles(self, degree: int) -> list[str]:
        return [name for name in invariant_names(degree).values() if self._invariants[name].has_pole()]

    def _refuse(self, poles: list[str]) -> None:
        for name in poles[:1]:
            order = self._invariants[name].valuation() or 0
            size = write_expression(self._term(self._invariants[name], order))
            raise _not_normal(f"{name} grows as {size}")

    def refuse_growth(self, invariants: Mapping[str, Expr], definitions: Definitions) -> None:
        """Where there are no expansions to show it, look for growth in the values of the exact invariants."""
        if self._invariants:
            return
        witness = {
            symbol: value
            for symbol, value in definitions.witness.items()
            if symbol not in definitions.meanings
        }
        at_sizes = [Values(witness | {ORDER: S(10) ** k}, definitions.meanings) for k in (1, 3, 5)]
        for name in invariant_names(min(self.degree, 4)).values():
            small, middle, large = (
                abs(values.evaluate(invariants[name], 5) or S.Zero) for values in at_sizes
            )
            if large > 3 * middle > 9 * small > 0:
                raise _not_normal(f"|{name}| is {small}, {middle} and {large} at n = 10, 10^3 and 10^5")

    def _term(self, series: Series, order: int) -> Expr:
        if series.vanishes_at(order):
            return S.Zero
        meanings = self._domain.field.definitions.meanings
        return series[order].expression().xreplace(meanings) * ORDER ** Rational(-order, 2)

    def expansions(self) -> dict[str, Expr]:
        """Each invariant as far as the degree uses it, and at least through 1/n."""
        try:
            return self._expansions() if self._invariants else {}
        except _TooLong:
            return {}

    def _expansions(self) -> dict[str, Expr]:
        self._refuse(self._poles(self.degree))
        return {
            name: Add(
                *(self._term(self._invariants[name], k) for k in range(max(2, self.degree - i - j) + 1))
            )
            for (i, j), name in invariant_names(self.degree).items()
        }

    def checks(self) -> tuple[Check, ...]:
        if not self._invariants or not self._is_normalised():
            return ()
        gaps = (self._own_row(j) - self._canonical_row(j) for j in range(self.degree + 1))
        try:
            agree = all(gap.vanishes_at(k) for gap in gaps for k in range(gap.low, self.degree - 1))
        except _TooLong:
            return ()
        return (
            Check(
                "the model's own first row, carried through the steps, is the one from the integral", agree
            ),
        )

    def _own_row(self, j: int) -> Series:
        if j:
            return self._steps.transformed(0, j) + self._steps.jacobian(j)
        return self._raw(0, 0) + self._domain.apply(log, [-self._raw(2, 0) / self._raw(1, 1) ** 2]) / 2

    def _canonical_row(self, j: int) -> Series:
        total = self._domain.constant(S.Zero if j else LOG_NORMAL_CONSTANT)
        invariants = {name: series.starting_at(0) for name, series in self._invariants.items()}
        for order, polynomial in enumerate(canonical(self.degree, self.form).entries[0, j].terms):
            for coefficient, monomial in terms(polynomial):
                term = self._domain.fixed(self._domain.field.number(coefficient))
                for name, exponent in monomial:
                    term = term * invariants[name] ** exponent
                total = total + term.shifted(order)
        return total

    def _is_normalised(self) -> bool:
        """Whether the density has mass 1, by quadrature at typical values."""
        from symasym.models.quadrature import Distribution

        equation = self._equation
        witness = {
            symbol: value for symbol, value in next(equation.witnesses()).items() if symbol != equation.y
        }
        witness[equation.theta] = point_inside(*equation.range_of(equation.theta), Rational(61, 101))
        try:
            return bool(abs(Distribution(self.model, witness).mass - 1) < 1e-10)
        except ModelError:
            return False
