"""Derivations, steps and arrays as the mathematics that Jupyter displays.

Each is one display of plain LaTeX, which both MathJax and KaTeX take.
"""

from collections.abc import Iterable, Sequence

from sympy import Expr, Symbol

from symasym.algebra.definitions import is_long
from symasym.reports.latex.layout import bracketed, entry_name
from symasym.reports.latex.measure import width
from symasym.reports.latex.text import symbol_name
from symasym.reports.latex.typeset import formula, number
from symasym.theory.expansion import Expansion
from symasym.theory.records import Step
from symasym.theory.symbols import n

Rows = Sequence[Sequence[Expr]]
WIDEST_ENTRY = 20
"""In ems. A wider entry is given after the array."""
MOST_NODES, MOST_LINES = 600, 40
"""A browser is slow to lay out more than this; the rest is there to be read from Python."""


def array_latex(rows: Rows) -> str:
    return _display(_array(rows))


def step_latex(step: Step) -> str:
    changes = _equations((formula(new), _short(value)) for new, value in step.substitution)
    return _display([f"\\textbf{{{step.name.capitalize()}}}", *changes, *_array(step.array)])


def derivation_latex(expansion: Expansion) -> str:
    """The point, the invariants with the definitions that they need, and the canonical array in them."""

    def valued(expr: Expr) -> str:
        value = None if expr.is_Rational else expansion.value(expr)
        return _short(expr) + ("" if value is None else f" \\approx {number(value)}")

    results = [*expansion.point.values(), *expansion.invariants.values()]
    point = [(symbol_name(name), valued(value)) for name, value in expansion.point.items()]
    invariants = [(formula(expansion.symbols[name]), valued(v)) for name, v in expansion.invariants.items()]
    definitions = expansion.field.definitions.needed_by(results)
    lines = [f"\\textbf{{Local {expansion.form} form, degree {expansion.degree}}}"]
    lines += _equations([*point, *invariants])
    if definitions:
        lines += [r"\text{where}", *_equations((formula(name), _short(v)) for name, v in definitions.items())]
    renamed = {Symbol(name): symbol for name, symbol in expansion.symbols.items()} | {n: expansion.n}
    return _display(
        [*lines, *_array([[e.xreplace(renamed) for e in row] for row in expansion.canonical.array])]
    )


def _short(expr: Expr) -> str:
    return r"\cdots" if is_long(expr, MOST_NODES) else formula(expr)


def _array(rows: Rows) -> list[str]:
    cells = {(i, j): _short(entry) for i, row in enumerate(rows) for j, entry in enumerate(row)}
    wide = {place: entry_name("e", place) for place, tex in cells.items() if width(tex) > WIDEST_ENTRY}
    return [bracketed(cells | wide), *_equations((name, cells[place]) for place, name in wide.items())]


def _equations(pairs: Iterable[tuple[str, str]]) -> list[str]:
    lines = [f"{left} = {right}" for left, right in pairs]
    return lines if len(lines) <= MOST_LINES else [*lines[:MOST_LINES], r"\vdots"]


def _display(lines: list[str]) -> str:
    body = " \\\\[1ex] ".join(f"& {line}" for line in lines).replace("\n", " ")
    return f"$$\\begin{{aligned}} {_for_browser(body)} \\end{{aligned}}$$"


def _for_browser(tex: str) -> str:
    """Browsers set text as it is, without LaTeX's commands, so a name's underscores go outside the text."""
    plain = tex.replace(r"\allowbreak{}", "").replace(r"\textup{", r"\text{")
    return plain.replace(r"\_", r"}\_\text{")
