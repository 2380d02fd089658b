"""The score equation of a model, and its numerical solution for the coordinate that is not given."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from heapq import nsmallest
from typing import Any

from flint import arb
from sympy import Add, Dummy, Expr, Rational, Symbol

from symasym.algebra.balls import Balls, Values, ball, evaluator, rounded, to_ball, to_float
from symasym.algebra.definitions import node_count
from symasym.algebra.domain import NotSmooth
from symasym.algebra.equations import Solutions, solve
from symasym.algebra.exact import ExactField
from symasym.algebra.fractions import TOO_LONG, Fraction
from symasym.algebra.logarithms import join_vanishing_logarithms, name_logarithms
from symasym.algebra.taylor import derivative_table, taylor
from symasym.algebra.zeros import Ball, crossings, grid, is_pole, refine
from symasym.errors import ModelError
from symasym.models.domain import real_range, switches
from symasym.models.inputs import Bounds
from symasym.models.limits import substitute
from symasym.models.model import Model
from symasym.models.printer import write_expression
from symasym.theory.trials import Witness, range_of, trial_values

_MOST_ZEROS = 12
"""A periodic score has no end of them."""
_LONGEST_SCORE = 1000
"""In terms. Beyond it the score is left as SymPy differentiates it, and solved by search alone."""


class ScoreEquation:
    """ℓ_θ = 0, as an equation in y if only θ is given, and otherwise in θ."""

    def __init__(self, model: Model) -> None:
        self.model, self.y, self.theta = model, model.variable, model.parameters[0]
        positive = [name for name, (low, _) in model.range.items() if low.is_extended_nonnegative]
        named = name_logarithms(model.fixed_log_density, positive)
        self.log_density = join_vanishing_logarithms(named, model.at)
        only_theta = self.theta in model.at and self.y not in model.at
        self.known, self.unknown = (self.theta, self.y) if only_theta else (self.y, self.theta)
        self.given = model.at.get(self.known, self.known)
        """The value of the known coordinate. It is y itself when the point is symbolic."""
        named = model.fixed_log_density.free_symbols.union(
            *(value.free_symbols for value in model.at.values())
        )
        self.free = sorted(named - {self.y, self.theta}, key=str) + ([self.y] if self.given == self.y else [])

    def range_of(self, symbol: Symbol) -> Bounds:
        return range_of(self.model, symbol)

    def tell_ranges(self, field: ExactField, values: Mapping[Symbol, Expr]) -> None:
        """Let a field know the ranges of the names. `values` gives what some of them stand for."""
        for symbol in dict.fromkeys([*self.free, self.y, self.theta]):
            value = field.constant(values.get(symbol, symbol))
            field.assume_between(value, *self.range_of(symbol))
            ends = [self.model.fix(end) for end in self.model.bounds(symbol)]
            if any(end.free_symbols for end in ends):
                field.assume_between(value, *(substitute(end, values) for end in ends))

    @cached_property
    def log_likelihood(self) -> Expr:
        """The terms of the log-density that hold θ."""
        return self.log_density.as_independent(self.theta, as_Add=True)[1]

    @cached_property
    def _tables(self) -> list[Callable[[int, int], Fraction]]:
        field, values = ExactField(longest=_LONGEST_SCORE), {self.known: self.given}
        self.tell_ranges(field, values)
        at = [field.constant(values.get(symbol, symbol)) for symbol in (self.theta, self.y)]
        return [
            derivative_table(term, (self.theta, self.y), at, field)
            for term in Add.make_args(self.log_likelihood)
        ]

    def _by_theta(self, order: int) -> list[Fraction] | None:
        """That derivative of each term. None for a density in pieces, or if it is too long."""
        try:
            terms = [table(order, 0) for table in self._tables]
        except ModelError:
            return None
        return None if any(term is TOO_LONG for term in terms) else terms

    @cached_property
    def _terms(self) -> list[Fraction] | None:
        return self._by_theta(1)

    def is_plainly_concave(self) -> bool:
        """Whether each term of the log-likelihood is seen to be concave in θ, so that it has one maximum."""
        terms = self._by_theta(2)
        return terms is not None and all(term.field.sign(term) == -1 for term in terms if term.reduced())

    @cached_property
    def exact(self) -> Fraction | None:
        """The score as a function of the unknown."""
        total = sum(self._terms[1:], self._terms[0]) if self._terms else None
        return None if total is TOO_LONG else total

    @cached_property
    def expression(self) -> Expr:
        """The score over a common denominator or term by term, whichever is shorter."""
        if self.exact is not None and self._terms is not None:
            by_terms = Add(*(term.expression() for term in self._terms))
            return (
                by_terms if self.exact.size() > 50 else min(self.exact.expression(), by_terms, key=node_count)
            )
        real = {symbol: Dummy(real=True) for symbol in self.log_density.free_symbols}
        score = substitute(self.log_density, real).diff(real[self.theta])
        return substitute(
            score, {dummy: symbol for symbol, dummy in real.items()} | {real[self.known]: self.given}
        )

    @cached_property
    def closed_forms(self) -> Solutions:
        """The solutions that can be written down. Not each is in range, or a maximum."""
        if self.exact is None:
            return Solutions(complete=False)
        if not self.exact.reduced():
            raise ModelError(f"the log-density does not change with {self.theta} at this point")
        return solve(self.exact, self.unknown)

    def witnesses(self) -> Iterator[Witness]:
        return trial_values(self.model, self.free)

    def bounds(self, witness: Witness) -> tuple[float, float]:
        given = substitute(self.given, witness)
        is_unbounded = all(end.is_infinite for end in self.range_of(self.unknown))  # as a location is
        values = {**witness, self.known: given}
        try:
            low, high = real_range(self.model, self.unknown, values, given if is_unbounded else Rational(0))
        except ModelError as error:
            if self.known == self.theta and self.exact is not None:  # a removable singularity
                low, high = self.range_of(self.y)
            elif witness:  # another may do better
                return 0, 0
            else:
                where = f"{self.known} = {write_expression(given)}"
                raise ModelError(f"with {where} in the log-density, {error}") from None
        return to_float(to_ball(low)), to_float(to_ball(high))

    @cached_property
    def _switches(self) -> list[Expr]:
        return switches(self.log_likelihood)

    def shape_at(self, witness: Witness, solution: Ball) -> tuple[Ball, Ball] | None:
        """The log-likelihood and its second derivative at a solution. None if it is not smooth there."""
        known = {symbol: to_ball(value) for symbol, value in witness.items()}
        known |= {self.known: Values(witness).ball(self.given), self.unknown: solution}
        blurred = known | {self.unknown: _blurred(solution)}
        if any(0 in ball(part, dict(blurred)) for part in self._switches):
            return None
        try:
            height, _, half_curvature = taylor(
                self.log_density, self.theta, known[self.theta], 2, Balls(known)
            )
        except NotSmooth:
            return None
        if not height.is_finite():  # the series rounds differences that the plain value keeps
            height = Balls(known).constant(self.log_density)
        return height, 2 * half_curvature

    def is_stuck(self, witness: Witness, solution: Ball) -> bool:
        """Whether a solution for θ stays where it is as y moves, as 0 does for small y in the Rice model."""
        if self.unknown != self.theta or self.y not in witness:
            return False
        moved = {symbol: to_ball(value) for symbol, value in witness.items()}
        moved[self.y] *= 1.001
        moved[self.theta] = _blurred(solution)
        return 0 in ball(self.expression, moved)

    def solutions(self, witness: Witness) -> list[Ball]:
        """The stationary points in range, the best first.

        For θ that is the highest maximum. For y it is one at which θ is a maximum, positive and nearest 0.
        """
        values, given = (
            {symbol: to_ball(value) for symbol, value in witness.items()},
            Values(witness).ball(self.given),
        )
        score = evaluator(self.expression, [self.unknown], values)
        ranked: list[tuple[tuple[Any, ...], Ball]] = []
        found = crossings(score, self._grid(witness))
        for crossing in nsmallest(_MOST_ZEROS, found, lambda one: min(abs(one.left), abs(one.left - given))):
            solution = refine(score, crossing).mid()
            height, curvature = self.shape_at(witness, solution) or (
                arb(0),
                arb(-1 if crossing.falling else 1),
            )
            if not height.is_finite() or is_pole(score, crossing, solution):
                continue
            size, is_apart = rounded(abs(solution)), not abs(solution - given) < 1e-20 * abs(given)
            if self.unknown == self.theta:
                ranked.append(
                    ((not crossing.falling, -rounded(height), is_apart, size, solution < 0), solution)
                )
            else:
                ranked.append(((not curvature < 0, solution < 0, size), solution))
        return [solution for _, solution in sorted(ranked, key=lambda pair: pair[0])]

    def _grid(self, witness: Witness) -> list[float]:
        centres = [self.given, self.model.start.get(self.unknown, self.given)]
        centres += [value for value in self.model.at.values() if value.is_number and abs(value) > 10]
        return grid(*self.bounds(witness), (to_float(Values(witness).ball(centre)) for centre in centres))


def _blurred(solution: Ball) -> Ball:
    """A solution, with the error that the search leaves in it."""
    return arb(solution, abs(solution) * 1e-30)
