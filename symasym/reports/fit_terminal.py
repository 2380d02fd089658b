"""A fit as text."""

import textwrap

from symasym.inference.summary import Summary
from symasym.inference.tangent_formulas import Formulas
from symasym.models.printer import write_expression
from symasym.reports.fit_tables import Cell, Table, fit_tables, formula_lines


def fit_text(summary: Summary, formulas: Formulas | None = None) -> str:
    problem, count = summary.fitted.problem, len(summary.fitted.problem.response)
    size = (
        f"{count} observation{'s' * (count > 1)}, log-likelihood {summary.fitted.maximum.log_likelihood:.6g}"
    )
    blocks = [f"{problem.name}\n{size}", *map(_table, fit_tables(summary))]
    if formulas is not None:
        lines = [f"  {name} = {write_expression(expr)}" for name, expr in formula_lines(formulas)]
        blocks.append(
            "\n".join(["Formulas for one row (phi sums over the rows; _hat is at the estimate)", *lines])
        )
    blocks += [textwrap.fill(f"Note: {note}.", 100, subsequent_indent="  ") for note in summary.notes]
    return "\n\n".join(blocks)


def _table(table: Table) -> str:
    def text(cell: Cell) -> str:
        if isinstance(cell, str):
            return cell
        return "none" if cell is None else f"{cell + 0.0:.{table.digits_of(cell)}g}"

    rows = [table.header, *([text(cell) for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = ["<" if isinstance(cell, str) else ">" for cell in table.rows[0]]
    lines = (
        "".join(f"  {cell:{align}{width}}" for cell, align, width in zip(row, aligns, widths, strict=True))
        for row in rows
    )
    return "\n".join([table.title, *lines])
