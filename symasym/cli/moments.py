"""symasym moments"""

import json
from argparse import Namespace
from dataclasses import asdict

from sympy import Expr, sqrt, symbols

from symasym.api.moments import moments
from symasym.cli.options import model_options
from symasym.models.printer import write_expression
from symasym.reports.quantities import quantity
from symasym.theory.sample.moments import Kappas, SampleMoments

_MEANINGS = "E r = a/sqrt(n), var r = 1 + b/n, E r^2 = 1 + bartlett/n, and the estimate is off by bias/n."
_KAPPAS = "kappa_k is the mean of derivative k of the log-density, and a prime differentiates it:"
_LONGEST = 600


def run(args: Namespace) -> None:
    result = moments(args.model, **model_options(args))
    print(_as_json(result) if args.json else _as_text(result))


def _as_json(result: SampleMoments) -> str:
    content = {name: quantity(expr, value) for name, (expr, value) in result.quantities().items()}
    about = {
        "method": result.method,
        "conditions": [write_expression(condition) for condition in result.conditions],
        "checks": [asdict(check) for check in result.checks],
    }
    return json.dumps(content | about, indent=2)


def _results(result: SampleMoments) -> list[str]:
    """The closed forms. A long one gives way to its value or, if it has none, to its formula in the κ's."""
    rows = {name: _shown(*both) for name, both in result.quantities().items()}
    if result.kappas is None or max(map(len, rows.values())) <= _LONGEST:
        return _aligned(rows)
    names = Kappas(*symbols("kappa2 kappa3 kappa4 kappa2' kappa2'' kappa3'"))
    formulas = zip(rows, names.moments(sqrt(-names.k2)), strict=True)
    rows = {name: write_expression(formula).replace("`", "") for name, formula in formulas}
    kappas = {str(name): write_expression(kappa) for name, kappa in zip(names, result.kappas, strict=True)}
    return [*_aligned(rows | {"b": "bartlett - a^2"}), "", _KAPPAS, "", *_aligned(kappas)]


def _shown(expr: Expr, value: float | None) -> str:
    text = write_expression(expr)
    if value is None or expr.is_Integer or expr.is_Float:
        return text
    return f"{text} = {value:.10g}" if len(text) <= _LONGEST else f"{value:.13g}"


def _aligned(rows: dict[str, str]) -> list[str]:
    return [f"  {name:<11} = {text}" for name, text in rows.items()]


def _as_text(result: SampleMoments) -> str:
    model = result.model
    given = "".join(
        f", {name} = {write_expression(value)}" for name, value in model.at.items() if name != model.variable
    )
    lines = [f"{model.name}: an independent sample of n, with parameter {model.parameters[0]}{given}", ""]
    lines += [*_results(result), "", _MEANINGS, f"Method: {result.method}."]
    if result.conditions:
        lines.append(
            "It holds where " + " and ".join(f"{write_expression(c)} > 0" for c in result.conditions) + "."
        )
    return "\n".join([*lines, *(f"Checked: {check.claim}." for check in result.checks)])
