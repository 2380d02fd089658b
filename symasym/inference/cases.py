"""The cases of a log-density that the columns choose between, such as groups, or censored and observed."""

from functools import lru_cache
from itertools import product

from sympy import Expr, Piecewise, S
from sympy.logic.boolalg import Boolean

from symasym.inference.slots import RowModel

MOST_SWITCHES = 4
"""The cases double with each indicator column, and with each test of the columns."""


def is_on_columns(row: RowModel, piece: Piecewise) -> bool:
    return not piece.args[0].cond.has(row.variable, *row.slots)


def branches(row: RowModel, expr: Expr) -> list[tuple[Expr, Boolean]]:
    """The arguments of one Piecewise equal to `expr`, whose pieces hold no further test of the columns."""
    pieces = sorted((piece for piece in expr.atoms(Piecewise) if is_on_columns(row, piece)), key=str)
    if not pieces:
        return [(expr, S.true)]
    test = pieces[0].args[0].cond
    alike = [piece for piece in pieces if piece.args[0].cond == test]
    chosen = branches(row, expr.xreplace({piece: piece.args[0].expr for piece in alike}))
    if any(len(piece.args) == 1 for piece in alike):
        return chosen
    rest = branches(row, expr.xreplace({piece: Piecewise(*piece.args[1:]) for piece in alike}))
    return [(part, test & inner) for part, inner in chosen] + rest


@lru_cache(maxsize=512)
def corners(row: RowModel, density: Expr) -> list[Expr]:
    """The log-density with each column in which it is linear, as it is in an indicator, set to 1 or 0."""
    linear = [name for name in row.covariates if density.has(name) and density.diff(name, 2) == 0]
    settings = product((S.One, S.Zero), repeat=len(linear[:MOST_SWITCHES]))
    return [density.xreplace(dict(zip(linear, setting, strict=False))) for setting in settings]
