"""A derivation as lists and dicts, for JSON."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import cache
from typing import Any

from sympy import Expr

from symasym.reports.quantities import quantity
from symasym.theory.expansion import Expansion, Rows
from symasym.theory.results import Results


def derivation_json(expansion: Expansion, results: Results) -> dict[str, Any]:
    used: list[Expr] = []

    @cache
    def one(expr: Expr) -> dict[str, Any]:
        used.append(expr)
        return quantity(expr, expansion.value(expr))

    def named(pairs: Mapping[str, Expr] | Iterable[tuple[Any, Expr]]) -> dict[str, Any]:
        return {str(name): one(expr) for name, expr in dict(pairs).items()}

    def rows(array: Rows) -> list[list[dict[str, Any]]]:
        return [[one(entry) for entry in row] for row in array]

    content = {
        "invariants": named(expansion.invariants),
        "invariant_expansions": named(expansion.invariant_expansions),
        "conditions": [one(condition) for condition in expansion.conditions],
        "direction": one(expansion.direction),
        "array": rows(expansion.array),
        "cdf": one(expansion.cdf),
        "steps": [
            {"name": step.name, "substitution": named(step.substitution), "array": rows(step.array)}
            for step in expansion.steps
        ],
        "results": {title: named(section) for title, section in results.quantities().items()},
        "exactly": results.exactly,
        "checks": [asdict(check) for check in dict.fromkeys((*expansion.checks, *results.checks))],
    }
    return {
        "model": None if expansion.model is None else expansion.model.name,
        "form": expansion.form,
        "degree": expansion.degree,
        "point": named(expansion.point),
        "definitions": named(expansion.field.definitions.needed_by(used).items()),
        **content,
    }
