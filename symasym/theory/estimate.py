"""Which solution of the score equation is the estimate, and whether it has a closed form.

Closed forms come from algebra, and the highest maximum from a search at trial values of the free names.
A closed form is the estimate if the two agree.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from sympy import Abs, Expr, Rational

from symasym.algebra.balls import Values, evaluator, precision, settle, to_ball, to_float
from symasym.algebra.exact import ExactField
from symasym.algebra.zeros import Ball
from symasym.errors import ModelError
from symasym.models.domain import recognise
from symasym.models.model import Model
from symasym.models.printer import write_expression
from symasym.theory.score import ScoreEquation
from symasym.theory.trials import Witness

_MOST_CONFIRMATIONS, _FEWEST_FOR_A_NUMBER = 5, 2
"""Further witnesses at which a closed form must be the estimate."""
_LONGEST_NUMBER = 20
"""In characters."""


@dataclass(frozen=True)
class Solution:
    """The coordinate that was not given."""

    closed_form: Expr | None
    witness: Witness
    value: Ball
    """At the witness."""


def closed_form_mle(model: Model) -> Expr | None:
    """θ̂ in y and the constants, where one closed form holds over the whole range."""
    coordinates = (model.variable, *model.parameters)
    equation = ScoreEquation(model.replace(at={k: v for k, v in model.at.items() if k not in coordinates}))
    return solve_score(equation).closed_form


@precision(128)
def solve_score(equation: ScoreEquation) -> Solution:
    return evident_solution(equation) or _searched_solution(equation)


@precision(128)
def evident_solution(equation: ScoreEquation) -> Solution | None:
    """One that needs no search: it is given too, or it is the score's only zero and a maximum."""
    if equation.unknown in equation.model.at:
        form = equation.model.at[equation.unknown]
        witness = _witness_for(equation, form) or next(equation.witnesses())
        return Solution(form, witness, Values(witness).ball(form))
    found = equation.closed_forms
    if found.complete and len(found.candidates) == 1:
        (form,) = found.candidates
        if (at_maximum := _witness_for(equation, form)) is not None:
            return Solution(_tidy(form, equation), at_maximum, Values(at_maximum).ball(form))
    return None


def _searched_solution(equation: ScoreEquation) -> Solution:
    maxima = _maxima(equation)
    witness, value = next(maxima)
    numbers = _short_numbers(value, with_pi=not equation.free)
    forms = [form for form in (*numbers, *_candidates(equation)) if _solves(equation, form, witness, value)]
    confirmations = 0
    while forms and confirmations < _MOST_CONFIRMATIONS and (other := next(maxima, None)):
        # Any y at which θ is the estimate will do, so a form for y need only solve the equation.
        near = other[1] if equation.unknown == equation.theta else None
        forms = [form for form in forms if _solves(equation, form, other[0], near)]
        confirmations += 1
    if equation.free and confirmations < _FEWEST_FOR_A_NUMBER:  # it was read off the first witness
        forms = [form for form in forms if form not in numbers]
    return Solution(_tidy(forms[0], equation) if forms else None, witness, value)


def _maxima(equation: ScoreEquation) -> Iterator[tuple[Witness, Ball]]:
    """Each witness that has a regular maximum, with the highest one. It is an error if none has."""
    is_found = is_stuck = False
    minima = []
    for witness in equation.witnesses():
        for value in equation.solutions(witness)[:1]:
            shape = equation.shape_at(witness, value)
            if shape is not None and shape[1] > 0:
                minima.append((witness, value, to_float(shape[1])))
            elif equation.is_stuck(witness, value):
                is_stuck = True
            else:
                is_found = True
                yield witness, value
    if is_found:
        return
    if is_stuck:
        raise ModelError(f"a11 = 0: the estimate of {equation.theta} does not move with {equation.y}")
    raise ModelError(_why_a_minimum(equation, *minima[0]) if minima else _why_no_zero(equation))


def _short_numbers(value: Ball, with_pi: bool) -> list[Expr]:
    numbers = [Rational(to_float(value)).limit_denominator(1000), *([recognise(value)] if with_pi else [])]
    return [number for number in numbers if len(str(number)) < _LONGEST_NUMBER]


def _candidates(equation: ScoreEquation) -> list[Expr]:
    roots = equation.closed_forms.candidates
    # Of two roots the estimate is often always the larger, as |y| is of y and −y.
    pairs = combinations(roots[:3], 2)
    extremes = [(a + b + side * Abs(a - b, evaluate=False)) / 2 for a, b in pairs for side in (1, -1)]
    return [equation.given, *roots, *extremes]


def _solves(equation: ScoreEquation, form: Expr, witness: Witness, near: Ball | None) -> bool:
    values = Values(witness)
    if near is not None and not abs(values.ball(form) - near) <= 1e-12 * abs(near) + 1e-60:
        return False
    score = evaluator(equation.expression, [equation.unknown, *witness])
    residual = settle(lambda: score(values.ball(form), *map(values.ball, witness)), 1)
    return not (residual > 0 or residual < 0)  # it is NaN at a removable singularity


def _tidy(form: Expr, equation: ScoreEquation) -> Expr:
    field = ExactField()
    equation.tell_ranges(field, {equation.known: equation.given})
    return field.constant(form).expression()


def _witness_for(equation: ScoreEquation, form: Expr) -> Witness | None:
    """A witness at which a solution is in range and the likelihood has a maximum."""
    low, high = (to_ball(end) for end in equation.range_of(equation.unknown))
    for witness in equation.witnesses():
        value = Values(witness).ball(form)
        if value.is_finite() and low < value < high:
            shape = equation.shape_at(witness, value)
            if shape is None or (shape[0].is_finite() and shape[1] < 0):
                return witness
    return None


def _where(equation: ScoreEquation) -> str:
    return (
        "" if equation.given == equation.y else f" at {equation.known} = {write_expression(equation.given)}"
    )


def _why_a_minimum(equation: ScoreEquation, witness: Witness, value: Ball, curvature: float) -> str:
    values = {equation.unknown: value} | {key: to_ball(number) for key, number in witness.items()}
    point = ", ".join(f"{key} = {to_float(number):.6g}" for key, number in values.items())
    return (
        f"the likelihood{_where(equation)} has no maximum: where the score is zero "
        f"({'for example at ' if witness else ''}{point}), a20 = {curvature:.6g} is not negative"
    )


def _why_no_zero(equation: ScoreEquation) -> str:
    theta, y, where = equation.theta, equation.y, _where(equation)
    low, high = map(write_expression, equation.range_of(equation.unknown))
    if constants := ", ".join(symbol.name for symbol in equation.free if symbol != y):
        where += f", for each value of {constants} that was tried (narrow them with --range or --at),"
    if equation.unknown == y:
        return f"there is no {y} in ({low}, {high}) that has its estimate{where.rstrip(',')}"
    moves = any(end.has(theta) for end in equation.model.bounds(y))
    return (
        f"the likelihood{where} has no maximum inside the range ({low}, {high}) of {theta}: "
        + (f"the support of {y} moves with {theta}, and " if moves else "")
        + "no zero of the score was found where the log-density is real, so the estimate is on the boundary"
    )
