"""The tables of a fit, as the terminal and the LaTeX report both show them."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import log10

from sympy import Expr

from symasym.inference.analysis import Test
from symasym.inference.summary import Findings, Summary
from symasym.inference.tangent_formulas import Formulas


class OnScale(float):
    """A value of the interest. Far from 0 in standard errors, it needs more digits to tell limits apart."""

    extra_digits = 0


Cell = str | float | None
LABELS = {
    "mle": "maximum likelihood",
    "wald": "Wald",
    "r": "r",
    "rstar": "r*",
    "lugannani_rice": "Lugannani–Rice",
    "modified_profile": "modified profile",
    "marginal": "marginal",
}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[Cell]]
    """None marks a result that does not exist."""
    digits: int = 6

    def digits_of(self, cell: float) -> int:
        return min(16, self.digits + (cell.extra_digits if isinstance(cell, OnScale) else 0))


def _on_scale(findings: Findings, values: Iterable[float | None]) -> list[Cell]:
    cells = [None if value is None else OnScale(value) for value in values]
    for cell in filter(None, cells):
        cell.extra_digits = int(log10(max(1, abs(findings.mle.estimate) / findings.mle.se / 10)))
    return list(cells)


def fit_tables(summary: Summary) -> list[Table]:
    tables = _every_parameter(summary) if summary.is_table else _one_interest(summary, summary.findings[0])
    return [table for table in tables if table.rows]


def percent(level: float) -> str:
    return f"{100 * level:g}%"


def _one_interest(summary: Summary, findings: Findings) -> list[Table]:
    estimates = {name: found for name, found in findings.estimates.items() if found}
    labels = LABELS | {"posterior": f"posterior, {summary.prior} prior"}
    intervals = {name: limits for name, limits in findings.intervals.items() if limits or name != "marginal"}
    fields = [
        "r",
        "q",
        "rstar",
        "nuisance",
        "significance",
        "p_value",
        *(["posterior"] if summary.prior else []),
    ]
    names = {"rstar": "r*", "significance": "Φ(r*)", "p_value": "p-value"}
    return [
        Table(
            f"Estimates of {findings.name}",
            ["", "estimate", "se"],
            [
                [labels[name], *_on_scale(findings, [found.estimate]), found.se]
                for name, found in estimates.items()
            ],
        ),
        Table(
            f"{percent(summary.level)} intervals",
            ["", "low", "high"],
            [
                [labels[name], *_on_scale(findings, limits or (None, None))]
                for name, limits in intervals.items()
            ],
        ),
        Table(
            "Tests (two-sided p-value; nuisance: the part of r* − r due to the other parameters)",
            ["value", *(names.get(field, field) for field in fields)],
            [
                [*_on_scale(findings, [test.value]), *(getattr(test, field) for field in fields)]
                for test in findings.tests
            ],
            digits=5,
        ),
    ]


def _every_parameter(summary: Summary) -> list[Table]:
    methods = {"wald": "Wald", "rstar": "r*"} | ({"posterior": "posterior"} if summary.prior else {})
    posterior = ["posterior"] if summary.prior else []

    def limits(findings: Findings) -> list[Cell]:
        return _on_scale(
            findings, (end for method in methods for end in findings.interval(method) or (None, None))
        )

    def tested(test: Test) -> list[Cell]:
        cells: list[Cell] = [test.value, test.wald, test.wald_p_value, test.rstar, test.p_value]
        return cells + [test.posterior] * len(posterior)

    return [
        Table(
            f"Estimates and {percent(summary.level)} intervals",
            [
                "",
                "estimate",
                "se",
                *(f"{label} {end}" for label in methods.values() for end in ("low", "high")),
            ],
            [
                [one.name, *_on_scale(one, [one.mle.estimate]), one.mle.se, *limits(one)]
                for one in summary.findings
            ],
            digits=4,
        ),
        Table(
            "Tests (two-sided p-values)",
            ["", "value", "Wald z", "Wald p", "r*", "r* p", *posterior],
            [[one.name, *tested(test)] for one in summary.findings for test in one.tests],
            digits=4,
        ),
    ]


def formula_lines(formulas: Formulas) -> list[tuple[str, Expr]]:
    return [
        ("log_density", formulas.log_density),
        *((slot.name, meaning) for slot, meaning in formulas.slots.items()),
        *((f"V[{slot}]", expr) for slot, expr in formulas.V.items()),
        *((f"phi[{slot}]", expr) for slot, expr in formulas.phi.items()),
        ("q", formulas.q),
        *([] if formulas.ancillary is None else [("ancillary", formulas.ancillary)]),
    ]
