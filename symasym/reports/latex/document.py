"""Filling the LaTeX templates, and writing the result as .tex or .pdf."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symasym.errors import SymasymError, UsageError
from symasym.output import write_whole
from symasym.reports.latex.text import escape
from symasym.reports.latex.typeset import formula, number
from symasym.templating import environment

if TYPE_CHECKING:
    from jinja2 import Environment

HOW_TO_INSTALL = (
    "Install TeX Live, MacTeX or MiKTeX (on Debian or Ubuntu: apt install texlive-latex-recommended "
    "texlive-pictures), or write a .tex file, which needs no TeX."
)
MOST_PASSES = 4
SECONDS_A_PASS = 300


@cache
def _latex_environment() -> "Environment":
    """Jinja's own delimiters are LaTeX's braces, so templates use << value >>, <% tag %> and <# note #>."""
    latex = environment(
        variable_start_string="<<",
        variable_end_string=">>",
        block_start_string="<%",
        block_end_string="%>",
        comment_start_string="<#",
        comment_end_string="#>",
    )
    latex.filters.update(formula=formula, text=escape, number=number)
    return latex


def render(template: str, **context: Any) -> str:
    """Fill a template of templates/latex/, which may use the filters `formula`, `text` and `number`."""
    return _latex_environment().get_template(f"latex/{template}").render(**context)


def document_format(path: str | Path) -> str:
    """The suffix of a report's file, which is .tex or .pdf. Call it first, to refuse before any long work."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".tex", ".pdf"):
        raise UsageError(f"a report is a .tex or a .pdf file, and {path} is neither")
    if suffix == ".pdf" and shutil.which("pdflatex") is None:
        raise SymasymError(f"a PDF needs pdflatex, which was not found. {HOW_TO_INSTALL}")
    return suffix


def write_document(tex: str, path: str | Path) -> None:
    """Write the LaTeX itself, or the PDF made from it, as the suffix says."""
    write_whole({Path(path): run_tex(tex)[0] if document_format(path) == ".pdf" else tex})


def run_tex(tex: str) -> tuple[bytes, str]:
    """The PDF and TeX's log, after as many passes as the references need."""
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
    with tempfile.TemporaryDirectory(prefix="symasym-") as name:
        folder = Path(name)
        (folder / "report.tex").write_text(tex, encoding="utf-8")
        for _ in range(MOST_PASSES):
            try:
                run = subprocess.run(
                    command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS_A_PASS
                )
            except subprocess.TimeoutExpired:
                raise SymasymError(f"pdflatex did not finish in {SECONDS_A_PASS} s") from None
            except OSError as error:
                raise SymasymError(f"cannot run pdflatex: {error.strerror}. {HOW_TO_INSTALL}") from error
            log = (run.stdout + run.stderr).decode(errors="replace")
            if run.returncode:
                raise SymasymError(_failure(log))
            if "Rerun" not in log:
                break
        return (folder / "report.pdf").read_bytes(), log


def _failure(log: str) -> str:
    lines = log.strip().splitlines() or ["it gave no reason"]
    reason = next((line for line in lines if line.startswith("!")), lines[-1]).lstrip("! ")
    advice = HOW_TO_INSTALL if "not found" in reason else "Write a .tex file to see the source."
    return f"pdflatex failed: {reason}\n{advice}"
