"""The report of a derivation: its results and their proofs."""

import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sympy import Add, Eq, Expr, Rational, Symbol

from symasym.errors import ModelError, UsageError
from symasym.reports.latex import general, particular
from symasym.reports.latex.arrays import Arrays
from symasym.reports.latex.document import document_format, render, write_document
from symasym.reports.latex.layout import PAGE_WIDTH, PAPER_WIDTH, Sheet
from symasym.reports.latex.model_sheet import ModelSheet
from symasym.reports.latex.text import claim, symbol_name
from symasym.reports.latex.typeset import formula, rounded
from symasym.theory.location import OTHER_FORM
from symasym.theory.records import invariant_names
from symasym.theory.results import Results
from symasym.theory.symbols import THIRD_ORDER_DEGREE, n


def write_report(results: Results, path: str | Path, body_only: bool = False) -> None:
    """Write the report as .tex or .pdf. With `body_only`, the .tex is for \\input into a paper."""
    if body_only and Path(path).suffix.lower() == ".pdf":
        raise UsageError("the body alone cannot be made into a PDF; write a .tex file")
    document_format(path)
    write_document(report_source(results, body_only), path)


def report_source(results: Results, body_only: bool = False) -> str:
    """The LaTeX of the report. A check that fails stops it."""
    expansion = results.expansion
    checks = (*expansion.checks, *results.checks)
    if failed := [check.claim for check in checks if not check.holds]:
        raise ModelError(f"no report was written, because a check failed: {failed[0]}")
    model, degree, form = expansion.model, expansion.degree, expansion.form
    room = PAPER_WIDTH if body_only else PAGE_WIDTH
    own, sheet, other = ModelSheet(expansion, room), Sheet(room, "V"), Sheet(room, "W")
    for name in ("t", "x", *invariant_names(degree).values()):
        other.name(Symbol(name), general.barred(name))
    arrays = Arrays(own)
    identity = repr((model and model.keywords(), degree, form))
    return render(
        "report_body.tex.j2" if body_only else "report.tex.j2",
        key=f"symasym{zlib.crc32(identity.encode()):08x}",  # so that a paper can hold several reports
        body_only=body_only,
        model=model,
        degree=degree,
        low=min(degree, THIRD_ORDER_DEGREE),
        form=form,
        other_form=OTHER_FORM[form],
        checks=checks,
        own=own,
        general=sheet,
        other=other,
        sheets={form: sheet, OTHER_FORM[form]: other},
        arrays=arrays,
        symbols={name: Symbol(name) for name in ("t", "x", "gamma")},
        **{name: getattr(own, name) for name in ("theta", "y", "theta0", "y0")},
        **general.proofs(results),
        **particular.facts(results, own, arrays),
        **TEMPLATE_FUNCTIONS,
    )


def _series(terms: Mapping[int, Expr]) -> Expr:
    """Σ terms[k] n^(−k/2), term by term, for the printer to group."""
    return Add(*(part * n ** Rational(-k, 2) for k, term in terms.items() for part in Add.make_args(term)))


def _power_of_n(order: int) -> str:
    return "n^{-" + (f"{order}/2" if order % 2 else f"{order // 2}") + "}"


def _remainder(degree: int, sign: str = "+ ") -> str:
    return f"{sign}O({_power_of_n(degree - 1)})"


def _numbered(letter: str, exprs: Iterable[Expr]) -> list[tuple[str, Expr]]:
    return [(symbol_name(f"{letter}_{k}"), expr) for k, expr in enumerate(exprs, 1)]


def _sides(equations: Iterable[Eq] | Mapping[Symbol, Expr]) -> list[tuple[str, Expr]]:
    pairs = equations.items() if isinstance(equations, Mapping) else (equation.args for equation in equations)
    return [(formula(left), right) for left, right in pairs]


TEMPLATE_FUNCTIONS: dict[str, Any] = {
    "series": _series,
    "power_of_n": _power_of_n,
    "remainder": _remainder,
    "numbered": _numbered,
    "sides": _sides,
    "claim": claim,
    "digits": rounded,
    "per_cent": particular.per_cent,
}
