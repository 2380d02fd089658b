"""An expression with its value, as JSON has it."""

from typing import Any

from sympy import Expr

from symasym.models.printer import write_expression


def quantity(expr: Expr, value: float | None) -> dict[str, Any]:
    return {"expr": write_expression(expr), "value": value}
