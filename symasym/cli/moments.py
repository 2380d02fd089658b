"""symasym moments"""

import json
from argparse import Namespace
from dataclasses import asdict

from symasym.api.moments import moments
from symasym.cli.options import model_options
from symasym.models.printer import write_expression
from symasym.reports.quantities import quantity
from symasym.theory.sample_moments import SampleMoments

_MEANINGS = "E r = a/sqrt(n), var r = 1 + b/n, E r^2 = 1 + bartlett/n, and the estimate is off by bias/n."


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


def _as_text(result: SampleMoments) -> str:
    model = result.model
    given = "".join(
        f", {name} = {write_expression(value)}" for name, value in model.at.items() if name != model.variable
    )
    lines = [f"{model.name}: an independent sample of n, with parameter {model.parameters[0]}{given}", ""]
    for name, (expr, value) in result.quantities().items():
        decimal = "" if value is None or expr.is_Integer or expr.is_Float else f" = {value:.10g}"
        lines.append(f"  {name:<11} = {write_expression(expr)}{decimal}")
    lines += ["", _MEANINGS, f"Method: {result.method}."]
    if result.conditions:
        lines.append(
            "It holds where " + " and ".join(f"{write_expression(c)} > 0" for c in result.conditions) + "."
        )
    return "\n".join([*lines, *(f"Checked: {check.claim}." for check in result.checks)])
