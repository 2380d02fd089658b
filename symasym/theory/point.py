"""The expansion point: (θ⁰, y⁰) with θ⁰ the maximum likelihood estimate at y⁰.

The coordinate that is not given gets a closed form where one is found, and otherwise a name that the score
equation defines.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor, log10

from sympy import Add, Expr, Mul, Pow, Rational, S, Symbol

from symasym.algebra.balls import evaluator, precision, to_ball, to_float
from symasym.algebra.definitions import Definitions, node_count
from symasym.algebra.domain import NotSmooth
from symasym.algebra.exact import ExactField
from symasym.algebra.root import root
from symasym.algebra.zeros import Ball
from symasym.errors import ModelError
from symasym.models.limits import substitute
from symasym.models.model import Model
from symasym.theory.estimate import Solution, solve_score
from symasym.theory.score import ScoreEquation
from symasym.theory.trials import Witness

Renaming = dict[Symbol, Symbol]


@dataclass(frozen=True)
class Point:
    """The coordinates, with the definitions and the witness that they come with."""

    theta: Expr
    y: Expr
    definitions: Definitions
    equation: ScoreEquation
    solved: Symbol | None = None
    """The named constant, if there is one, that satisfies the score equation."""

    @property
    def coordinates(self) -> dict[Symbol, Expr]:
        return {self.equation.theta: self.theta, self.equation.y: self.y}


def find_point(model: Model) -> Point:
    equation = ScoreEquation(model)
    solution = solve_score(equation)
    if solution.closed_form is None:
        return _at_named_root(equation, solution)
    if equation.unknown in model.at or not _has_radical_in_a_sum(solution.closed_form):
        return closed_point(equation, solution)
    definitions, rename = _names(equation, solution.witness)
    name = definitions.name(name_at_point(equation.unknown), solution.closed_form.xreplace(rename))
    return _point(equation, name, definitions, rename, solved=name)


def closed_point(equation: ScoreEquation, solution: Solution) -> Point:
    """The point with its closed form written out."""
    return _point(equation, solution.closed_form, *_names(equation, solution.witness))


def _has_radical_in_a_sum(expr: Expr) -> bool:
    """Written out, that would make every result long."""
    return any(
        power.exp.is_Rational and power.exp.q > 1 for add in expr.atoms(Add) for power in add.atoms(Pow)
    )


def name_at_point(symbol: Symbol) -> str:
    return symbol.name + ("_0" if symbol.name[-1].isdigit() else "0")


def _names(equation: ScoreEquation, witness: Witness) -> tuple[Definitions, Renaming]:
    """Empty definitions, and y0 for y where the point is symbolic."""
    y, definitions = equation.y, Definitions(symbol.name for symbol in equation.model.names)
    rename = {y: definitions.fresh(name_at_point(y))} if equation.given == y else {}
    definitions.witness.update({rename.get(symbol, symbol): number for symbol, number in witness.items()})
    return definitions, rename


def _point(
    equation: ScoreEquation,
    found: Expr,
    definitions: Definitions,
    rename: Renaming,
    solved: Symbol | None = None,
) -> Point:
    coordinates = {equation.known: equation.given, equation.unknown: found}
    theta, y = (coordinates[symbol].xreplace(rename) for symbol in (equation.theta, equation.y))
    return Point(theta, y, definitions, equation, solved)


@precision(128)
def _at_named_root(equation: ScoreEquation, solution: Solution) -> Point:
    unknown, y = equation.unknown, equation.y
    definitions, rename = _names(equation, solution.witness)
    shape, score, value, low = _standard_equation(equation, solution)
    if shape == y + unknown and abs(value) < 1e-30:
        return _point(equation, y, definitions, rename)
    if unknown == y and low.is_extended_negative and value > 0:
        low = S.Zero
    symbol, score = (
        definitions.fresh(name_at_point(unknown) if shape == unknown else "z0"),
        score.xreplace(rename),
    )
    meaning = root(score, unknown, *_bracket(score, unknown, value, definitions.witness))
    if score.free_symbols - {unknown}:  # the bracket holds at the witness only
        definitions.witness[symbol] = meaning
        height = [one.xreplace(rename) for one in _height(equation, shape)]
        meaning = root(score, unknown, low, equation.range_of(unknown)[1], *height)
    definitions.define(symbol, meaning)
    return _point(equation, shape.xreplace({unknown: symbol}), definitions, rename, solved=symbol)


def _height(equation: ScoreEquation, shape: Expr) -> list[Expr]:
    """The log-likelihood as a function of the root, where it may have to choose among several maxima."""
    if equation.unknown == equation.y or equation.is_plainly_concave():
        return []
    return [substitute(equation.log_likelihood, {equation.theta: shape, equation.y: equation.given})]


def _standard_equation(equation: ScoreEquation, solution: Solution) -> tuple[Expr, Expr, Ball, Expr]:
    """The solution as a function of a root z; z's equation, its value at the witness, and its lower bound.

    In a location model θ̂ = y + z, and in a scale model θ̂ = y·z, with z free of y. Otherwise θ̂ = z.
    """
    z, y, score = equation.unknown, equation.y, _without_fixed_signs(equation)
    ends, shapes = equation.range_of(z), {}
    if equation.given == y and equation.exact is not None:
        at_y = to_ball(solution.witness[y])
        if ends == (-S.Infinity, S.Infinity):
            shapes[y + z] = solution.value - at_y
        if ends == equation.range_of(y) == (0, S.Infinity):
            shapes[y * z] = solution.value / at_y
    for shape, value in shapes.items():
        if (standard := _free_of(y, substitute(score, {z: shape}), z)) is not None:
            return shape, standard, value, ends[0]
    return z, score, solution.value, ends[0]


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
