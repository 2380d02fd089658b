"""A fit as a LaTeX document."""

from pathlib import Path
from typing import Any

import numpy as np

from symasym.inference.summary import Findings, Summary
from symasym.inference.tangent_formulas import tangent_formulas
from symasym.reports.fit_tables import Cell, Table, fit_tables, percent
from symasym.reports.latex.document import document_format, render, write_document
from symasym.reports.latex.layout import Sheet
from symasym.reports.latex.text import escape
from symasym.reports.latex.typeset import formula, number

MOST_PLOTS = 8


def write_fit_report(summary: Summary, path: Path) -> None:
    document_format(path)
    write_document(fit_latex(summary), path)


def fit_latex(summary: Summary) -> str:
    problem, formulas, sheet = summary.fitted.problem, tangent_formulas(summary.fitted), Sheet()
    for slot, hat in formulas.hats.items():
        sheet.name(hat, rf"\widehat{{{formula(slot)}}}")
    predictors = [(formula(slot), meaning) for slot, meaning in formulas.slots.items()]
    return render(
        "fit.tex.j2",
        name=problem.name,
        count=len(problem.response),
        response=problem.response_name,
        variable=problem.row.variable,
        parameters=problem.parameters,
        log_likelihood=summary.fitted.maximum.log_likelihood,
        level=percent(summary.level),
        prior=summary.prior,
        tables=[_table(table) for table in fit_tables(summary)],
        notes=summary.notes,
        plots=[_plot(findings) for findings in summary.findings[:MOST_PLOTS]],
        density=sheet.display([(r"\ell", formulas.log_density), *predictors]),
        has_predictor=bool(predictors),
        is_discrete=summary.fitted.tangent.row.discrete,
        V=sheet.display((f"v_{{{formula(slot)}}}", expr) for slot, expr in formulas.V.items())
        if formulas.V
        else "",
        phi=sheet.display((rf"\varphi_{{{formula(slot)}}}", expr) for slot, expr in formulas.phi.items()),
        ancillary="" if formulas.ancillary is None else sheet.display([("a", formulas.ancillary)]),
    )


def _table(table: Table) -> dict[str, Any]:
    def tex(cell: Cell) -> str:
        if isinstance(cell, str):
            return _text(cell)
        return "none" if cell is None else f"${number(cell, table.digits_of(cell))}$"

    return {
        "title": _text(table.title),
        "columns": "".join("l" if isinstance(cell, str) else "r" for cell in table.rows[0]),
        "header": " & ".join(map(_text, table.header)),
        "rows": [" & ".join(map(tex, row)) for row in table.rows],
    }


def _text(label: str) -> str:
    return {"r": "$r$", "q": "$q$", "r*": "$r^*$", "Φ(r*)": r"$\Phi(r^*)$"}.get(label) or escape(label)


def _plot(findings: Findings) -> dict[str, Any]:
    """ψ is drawn on [0, 1] with labelled ticks, since TeX's arithmetic has few digits."""
    curves = findings.curves
    first, width = curves.psi[0], curves.psi[-1] - curves.psi[0]

    def points(values: np.ndarray) -> str:
        pairs = zip((curves.psi - first) / width, np.maximum(values, -1000), strict=True)
        return " ".join(f"({x:.4f},{y:.4f})" if np.isfinite(y) else f"({x:.4f},nan)" for x, y in pairs)

    spacing = min(
        step for step in 10 ** np.floor(np.log10(width / 4)) * np.array([1, 2, 5, 10]) if width <= 5 * step
    )
    ticks = np.arange(np.ceil(first / spacing), (first + width) / spacing) * spacing
    limits = [(limit - first) / width for limit in findings.interval("rstar") or ()]
    return {
        "name": findings.name,
        "ticks": ",".join(f"{(tick - first) / width:.4f}" for tick in ticks),
        "labels": ",".join(f"${number(tick, 12)}$" for tick in ticks),
        "limits": [f"{limit:.4f}" for limit in limits if 0 <= limit <= 1],
        "profile": points(curves.profile),
        "modified": points(curves.modified_profile),
        **{method: points(values) for method, values in curves.significance.items()},
    }
