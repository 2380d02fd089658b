"""The cases of a log-density that the columns choose between, such as groups, or censored and observed."""

from functools import lru_cache
from itertools import product

from sympy import Expr, Piecewise, S
from sympy.logic.boolalg import Boolean

from symasym.inference.slots import RowModel

MOST_SWITCHES = 4
"""The cases double with each indicator column, and with each test of the columns."""


def _switched(row: RowModel, expr: Expr) -> list[Piecewise]:
    """The parts of `expr` whose first case is chosen by the columns alone."""
    pieces = sorted(expr.atoms(Piecewise), key=str)
    return [piece for piece in pieces if not piece.args[0].cond.has(row.variable, *row.slots)]


def has_few_branches(row: RowModel) -> bool:
    return len({piece.args[0].cond for piece in _switched(row, row.log_density)}) <= MOST_SWITCHES


def branches(row: RowModel, expr: Expr) -> list[tuple[Expr, Boolean]]:
    """The arguments of one Piecewise equal to `expr`, whose pieces hold no further test of the columns."""
    pieces = _switched(row, expr)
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
    """The log-density with each column in which it is linear, as it is in an indicator, set to 1 or 0.

    If instead one test of y picks the case, as a limit of censoring does, its cases.
    """
    by_response = [piece for piece in density.atoms(Piecewise) if piece.args[0].cond.has(row.variable)]
    if len(by_response) == 1 and not by_response[0].args[0].cond.has(*row.slots):
        return [density.xreplace({by_response[0]: case}) for case, _ in by_response[0].args]
    linear = [name for name in row.covariates if density.has(name) and density.diff(name, 2) == 0]
    settings = product((S.One, S.Zero), repeat=len(linear[:MOST_SWITCHES]))
    return [density.xreplace(dict(zip(linear, setting, strict=False))) for setting in settings]
