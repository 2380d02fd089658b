"""The expansion point: (θ⁰, y⁰) with θ⁰ the maximum likelihood estimate at y⁰.

The coordinate that is not given gets a closed form where one is found, and otherwise a name that the score
equation defines.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from math import ceil, floor, log10

from sympy import Abs, Add, Expr, Mul, Pow, Rational, S, Symbol

from symasym.algebra.balls import Values, evaluator, precision, settle, to_ball, to_float
from symasym.algebra.definitions import Definitions, node_count
from symasym.algebra.domain import NotSmooth
from symasym.algebra.exact import ExactField
from symasym.algebra.root import root
from symasym.algebra.zeros import Ball
from symasym.errors import ModelError
from symasym.models.domain import recognise
from symasym.models.limits import substitute
from symasym.models.model import Model
from symasym.models.printer import write_expression
from symasym.theory.score import ScoreEquation, Witness

_CONFIRMATIONS = 6
"""A closed form that is one of several must be the estimate at this many witnesses."""


@dataclass(frozen=True)
class Point:
    """The coordinates, with the definitions and the witness that they come with."""

    theta: Expr
    y: Expr
    definitions: Definitions
    equation: ScoreEquation
    solved: Symbol | None = None
    """The named constant, if there is one, that satisfies the score equation."""


def find_point(model: Model) -> Point:
    equation = ScoreEquation(model)
    y, theta, unknown = equation.y, equation.theta, equation.unknown
    definitions = Definitions(symbol.name for symbol in model.names)
    with precision(128):
        if y in model.at and theta in model.at:
            definitions.witness.update(_witness_for(equation, model.at[theta]) or next(equation.witnesses()))
            return Point(model.at[theta], model.at[y], definitions, equation)
        solution, witness, value = _solve(equation)
        rename = {y: definitions.fresh(symbol_at_point(y))} if equation.given == y else {}
        definitions.witness.update({rename.get(symbol, symbol): number for symbol, number in witness.items()})
        solved = None
        if solution is None:
            solution, solved = _named_root(equation, witness, value, definitions, rename)
        elif any(
            power.exp.is_Rational and power.exp.q > 1
            for add in solution.atoms(Add)
            for power in add.atoms(Pow)
        ):
            # A sum with a radical in it would make every result long.
            solution = solved = definitions.name(symbol_at_point(unknown), solution.xreplace(rename))
    coordinates = {equation.known: equation.given.xreplace(rename), unknown: solution.xreplace(rename)}
    return Point(coordinates[theta], coordinates[y], definitions, equation, solved)


def closed_form_mle(model: Model) -> Expr | None:
    """θ̂ in y and the constants, where one closed form holds over the whole range."""
    coordinates = (model.variable, *model.parameters)
    equation = ScoreEquation(model.replace(at={k: v for k, v in model.at.items() if k not in coordinates}))
    with precision(128):
        return _solve(equation)[0]


def only_solution(equation: ScoreEquation) -> tuple[Expr, Witness] | None:
    """The closed form where the score has one zero and it is a maximum. This needs no search."""
    found = equation.closed_forms
    if found.complete and len(found.candidates) == 1:
        witness = _witness_for(equation, found.candidates[0])
        return None if witness is None else (_tidy(found.candidates[0], equation), witness)
    return None


def symbol_at_point(symbol: Symbol) -> str:
    return symbol.name + ("_0" if symbol.name[-1].isdigit() else "0")


def _tidy(solution: Expr, equation: ScoreEquation) -> Expr:
    field = ExactField()
    equation.tell_ranges(field, {equation.known: equation.given})
    return field.constant(solution).expression()


def _witness_for(equation: ScoreEquation, solution: Expr) -> Witness | None:
    """A witness at which the solution is in range and the likelihood has a maximum."""
    for witness in equation.witnesses():
        value = Values(witness).ball(solution)
        low, high = (to_ball(end) for end in equation.range_of(equation.unknown))
        if value.is_finite() and low < value < high:
            shape = equation.shape_at(witness, value)
            if shape is None or (shape[0].is_finite() and shape[1] < 0):
                return witness
    return None


def _solve(equation: ScoreEquation) -> tuple[Expr | None, Witness, Ball]:
    """The closed form if there is one, a witness, and the solution's value there."""
    if only := only_solution(equation):
        return *only, Values(only[1]).ball(only[0])
    found = equation.closed_forms.candidates
    # Of two roots the estimate is often always the larger, as |y| is of y and −y.
    extremes = [
        (a + b + side * Abs(a - b, evaluate=False)) / 2
        for a, b in combinations(found[:3], 2)
        for side in (1, -1)
    ]
    candidates = [equation.given, *found, *extremes]
    maxima: list[tuple[Witness, Ball]] = []
    is_stuck = False
    others: list[tuple[Witness, Ball, float]] = []
    for witness in equation.witnesses():
        for value in equation.solutions(witness)[:1]:
            shape = equation.shape_at(witness, value)
            if shape is not None and shape[1] > 0:
                others.append((witness, value, to_float(shape[1])))
                continue
            if equation.is_stuck(witness, value):
                is_stuck = True
                continue
            if not maxima:
                guesses = [Rational(to_float(value)).limit_denominator(1000)]
                guesses += [] if equation.free else [recognise(value)]
                candidates[:0] = guesses = [guess for guess in guesses if len(str(guess)) < 20]
            # Any y at which θ is the estimate will do, so a form that held once need only solve the equation.
            near = None if maxima and equation.unknown == equation.y else value
            maxima.append((witness, value))
            candidates = [one for one in candidates if _is_solution(equation, one, witness, near)]
        if len(maxima) == _CONFIRMATIONS or (maxima and not candidates):
            break
    if is_stuck and not maxima:
        raise ModelError(f"a11 = 0: the estimate of {equation.theta} does not move with {equation.y}")
    if not maxima:
        raise ModelError(_why_no_maximum(equation, others))
    if equation.free and len(maxima) < 3:  # a number was read off the first witness, and proves nothing there
        candidates = [one for one in candidates if one not in guesses]
    return _tidy(candidates[0], equation) if candidates else None, *maxima[0]


def _is_solution(equation: ScoreEquation, candidate: Expr, witness: Witness, near: Ball | None) -> bool:
    values = Values(witness)
    if near is not None and not abs(values.ball(candidate) - near) <= 1e-12 * abs(near) + 1e-60:
        return False
    score = evaluator(equation.expression, [equation.unknown, *witness])
    residual = settle(lambda: score(values.ball(candidate), *map(values.ball, witness)), 1)
    return not (residual > 0 or residual < 0)  # it is NaN at a removable singularity


def _why_no_maximum(equation: ScoreEquation, others: list[tuple[Witness, Ball, float]]) -> str:
    theta, y, unknown = equation.theta, equation.y, equation.unknown
    where = "" if equation.given == y else f" at {equation.known} = {write_expression(equation.given)}"
    for witness, value, curvature in others[:1]:
        point = ", ".join(f"{key} = {to_float(to_ball(number)):.6g}" for key, number in witness.items())
        return (
            f"the likelihood{where} has no maximum: where the score is zero "
            f"({point and 'for example at '}{unknown} = {to_float(value):.6g}{point and ', '}{point}), "
            f"a20 = {curvature:.6g} is not negative"
        )
    low, high = map(write_expression, equation.range_of(unknown))
    if constants := ", ".join(symbol.name for symbol in equation.free if symbol != y):
        where += f", for each value of {constants} that was tried (narrow them with --range or --at),"
    if unknown == y:
        return f"there is no {y} in ({low}, {high}) that has its estimate{where.rstrip(',')}"
    moves = any(end.has(theta) for end in equation.model.bounds(y))
    return (
        f"the likelihood{where} has no maximum inside the range ({low}, {high}) of {theta}: "
        + (f"the support of {y} moves with {theta}, and " if moves else "")
        + "the score is nowhere zero where the log-density is real, so the estimate is on the boundary"
    )


def _named_root(
    equation: ScoreEquation,
    witness: Witness,
    value: Ball,
    definitions: Definitions,
    rename: dict[Symbol, Symbol],
) -> tuple[Expr, Symbol | None]:
    """The solution in terms of a new constant. In a location or scale model that constant is free of y."""
    unknown, y = equation.unknown, equation.y
    name, solution, score = symbol_at_point(unknown), unknown, _without_fixed_signs(equation)
    low, high = equation.range_of(unknown)
    if rename and equation.exact is not None:
        at_y = to_ball(witness[y])
        shapes = [(y + unknown, value - at_y, -S.Infinity)] if low == -high == -S.Infinity else []
        shapes += (
            [(y * unknown, value / at_y, S.Zero)]
            if equation.range_of(y) == (low, high) == (0, S.Infinity)
            else []
        )
        for shape, standard_value, standard_low in shapes:
            if (standard := _free_of(y, substitute(score, {unknown: shape}), unknown)) is not None:
                name, solution, score, value, low = "z0", shape, standard, standard_value, standard_low
                break
    if solution == y + unknown and abs(value) < 1e-30:
        return y, None
    if unknown == y and low.is_extended_negative and value > 0:
        low = S.Zero
    symbol, score = definitions.fresh(name), score.xreplace(rename)
    bracketed = root(score, unknown, *_bracket(score, unknown, value, definitions.witness))
    if score.free_symbols - {unknown}:
        definitions.witness[symbol] = bracketed
        bracketed = root(score, unknown, low, high)
    definitions.define(symbol, bracketed)
    return solution.xreplace({unknown: symbol}), symbol


def _without_fixed_signs(equation: ScoreEquation) -> Expr:
    """The score without its factors of fixed sign, and with the same sign."""
    if equation.exact is None:
        return equation.expression
    field, (content, factors) = equation.exact.field, equation.exact.factored()
    signs = {key: field.factor_sign(key) for key in factors}
    kept = field.product({key: power for key, power in factors.items() if signs[key] is None})
    for key, power in factors.items():
        content *= (signs[key] or 1) ** abs(power)
    return min((kept * (1 if content > 0 else -1)).expression(), equation.expression, key=node_count)


def _free_of(symbol: Symbol, score: Expr, unknown: Symbol) -> Expr | None:
    """The score without factors that are positive, if what is left is free of the symbol."""
    field = ExactField()
    try:
        value = field.constant(score)
    except NotSmooth:
        return None
    parts = Mul.make_args(value.expression())
    kept = Mul(*(part for part in parts if part.has(unknown) or not part.has(symbol)))
    return None if kept.has(symbol) else kept if score.has(symbol) else score


def _bracket(score: Expr, unknown: Symbol, value: Ball, witness: Witness) -> Iterable[Expr]:
    """Two short decimals close about a zero, between which the score changes sign."""
    function = evaluator(score, [unknown], {symbol: to_ball(number) for symbol, number in witness.items()})
    middle = Rational(value.mid().str(36, radius=False))
    for digits in range(2, 32, 3):
        unit = Rational(10) ** (floor(log10(abs(to_float(value)) or 1)) - digits)
        ends = unit * floor(middle / unit - 0.05), unit * ceil(middle / unit + 0.05)
        if function(to_ball(ends[0])) * function(to_ball(ends[1])) < 0:
            return ends
    raise ModelError(f"the score is flat near {unknown} = {to_float(value):.6g}, so a20 is zero")
