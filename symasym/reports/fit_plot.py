"""Plots of a fit: the profile log-likelihoods, and the significance functions with their limits."""

import io
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING

from symasym.errors import UsageError
from symasym.inference.summary import Summary
from symasym.output import write_whole
from symasym.reports.fit_tables import LABELS, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "pdf", "svg")
MOST_PLOTS = 30
STYLES = {"wald": (":", "0.4"), "r": ("--", "C0"), "rstar": ("-", "C3")}


def plot_format(path: Path) -> str:
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise UsageError(f"a plot is a .png, .pdf or .svg file, and {path} is none of these")
    return suffix


def fit_figure(summary: Summary) -> "Figure":
    """One row of two panels for each interest. It is made without pyplot, so no global state changes."""
    from matplotlib.figure import Figure

    count = len(summary.findings)
    if count > MOST_PLOTS:
        raise UsageError(f"at most {MOST_PLOTS} parameters can be plotted at once; name one with --interest")
    figure = Figure(figsize=(9, 3.4 * count), layout="constrained")
    for findings, (left, right) in zip(
        summary.findings, figure.subplots(count, 2, squeeze=False), strict=True
    ):
        curves = findings.curves
        left.plot(curves.psi, curves.profile, "--", color="C0", label="profile")
        left.plot(curves.psi, curves.modified_profile, color="C3", label="modified profile")
        left.set_ylabel("log-likelihood")
        for method, values in curves.significance.items():
            line, colour = STYLES[method]
            right.plot(curves.psi, values, line, color=colour, label=LABELS[method])
            for limit in findings.interval(method) or ():
                if isfinite(limit) and curves.psi[0] <= limit <= curves.psi[-1]:
                    right.axvline(limit, linestyle=line, color=colour, linewidth=0.7)
        for tail in (1 - summary.level) / 2, (1 + summary.level) / 2:
            right.axhline(tail, color="0.8", linewidth=0.7, zorder=0)
        right.set_ylabel(f"significance, with {percent(summary.level)} limits")
        for axes in left, right:
            axes.set_xlabel(findings.name, parse_math=False)
            axes.legend(frameon=False)
    return figure


def save_figure(figure: "Figure", path: Path) -> None:
    image = io.BytesIO()
    figure.savefig(image, format=plot_format(path), dpi=150)
    write_whole({path: image.getvalue()})
