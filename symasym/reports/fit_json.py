"""A fit as JSON."""

from dataclasses import asdict
from math import isfinite
from typing import Any

from symasym.inference.intervals import Pair
from symasym.inference.summary import Findings, Summary
from symasym.inference.tangent_formulas import Formulas
from symasym.models.printer import write_expression
from symasym.reports.fit_tables import formula_lines


def fit_json(summary: Summary, formulas: Formulas | None = None) -> dict[str, Any]:
    """With no interest, `table` holds the results for each parameter."""
    fitted = summary.fitted
    results = [_findings(findings, summary.prior) for findings in summary.findings]
    document = {
        "interest": None,
        "level": summary.level,
        "observations": len(fitted.problem.response),
        **({"table": results} if summary.is_table else results[0]),
        "parameters": dict(zip(fitted.problem.parameters, fitted.estimate.tolist(), strict=True)),
        "log_likelihood": float(fitted.maximum.log_likelihood),
        "notes": summary.notes,
    }
    if formulas is not None:
        document["formulas"] = {name: write_expression(expr) for name, expr in formula_lines(formulas)}
    return document


def _findings(findings: Findings, prior: str | None) -> dict[str, Any]:
    unwanted = {"note"} if prior else {"note", "posterior"}
    return {
        "interest": findings.name,
        "estimates": {name: found and asdict(found) for name, found in findings.estimates.items()},
        "intervals": {method: limits and _limits(limits) for method, limits in findings.intervals.items()},
        "confidence_set": [_limits(piece) for piece in findings.confidence_set],
        "tests": [
            {key: value for key, value in asdict(test).items() if key not in unwanted}
            for test in findings.tests
        ],
    }


def _limits(limits: Pair) -> list[float | None]:
    return [float(limit) if isfinite(limit) else None for limit in limits]
