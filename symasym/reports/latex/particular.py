"""What a report says of its own model: the point, the conditions, the results and their accuracy."""

from collections.abc import Iterable
from itertools import chain
from math import isfinite
from typing import Any

from sympy import Abs, Expr, Function, S, Symbol, Tuple, sign

from symasym.algebra.partials import Partial
from symasym.algebra.root import root
from symasym.models.limits import substitute
from symasym.models.model import Model
from symasym.models.printer import write_expression
from symasym.reports.latex.arrays import Arrays
from symasym.reports.latex.general import barred
from symasym.reports.latex.measure import width
from symasym.reports.latex.model_sheet import ModelSheet
from symasym.reports.latex.text import Notation, symbol_name
from symasym.reports.latex.typeset import rounded
from symasym.theory.accuracy.comparison import RESOLUTION, Comparison, compare
from symasym.theory.likelihood_root import likelihood_root
from symasym.theory.location import OTHER_FORM
from symasym.theory.records import invariant_names
from symasym.theory.results import Results
from symasym.theory.symbols import THIRD_ORDER_DEGREE

METHODS = {
    "r": "$r$",
    "adjusted": "adjusted $r$",
    "series": "series",
    "lugannani_rice": "L--R",
    "rstar": "$r^*$",
    "beyond": "$r^* + R$",
}
MOMENTS = {"a": "a", "b": "b", "bartlett": "B"}
FUNCTIONS = {
    "polygamma": r"$\psi_k$ is derivative $k + 1$ of $\log\Gamma$",
    "mills": r"$\mathrm{M} = \phi/\Phi$",
    "besseli log_besseli besseli_ratio": "$I_v$ is the modified Bessel function of the first kind",
    "besseli_ratio": r"$\mathrm{A}_v = I_{v + 1}/I_v$",
    "besselk log_besselk besselk_ratio": "$K_v$ is the modified Bessel function of the second kind",
    "besselk_ratio": r"$\mathrm{C}_v = K_{v + 1}/K_v$",
    "hyp1f1 hyp2f1": "${}_pF_1$ is the hypergeometric function",
    "lowergamma": r"$\Gamma_{\mathrm{low}}$ is the lower incomplete gamma function",
    "expit": r"$\operatorname{expit}(z) = 1/(1 + e^{-z})$",
    "softplus": r"$\operatorname{softplus}(z) = \log(1 + e^z)$",
    "Partial": r"$\partial_k$ differentiates a function by its $k$th argument",
}
LONGEST_INVARIANT, LONGEST_NUMBER, LONGEST_Q = 4, 0.7, 0.8
"""In lines. A longer q is easier to read from φ and its definition."""


def facts(results: Results, sheet: ModelSheet, arrays: Arrays) -> dict[str, Any]:
    expansion = results.expansion
    model, degree = expansion.model, expansion.degree
    places = invariant_names(degree)
    in_entries = [(symbol_name(name), arrays.invariant(place)) for place, name in places.items()]
    early = likelihood_root(min(degree, THIRD_ORDER_DEGREE), expansion.form)
    moments = [(left, value) for name, left in MOMENTS.items() if (value := getattr(early, name)) is not None]
    if model is None:
        return {"in_entries": in_entries, "moments": moments, "this": None, "accuracy": None}
    statistics, location = results.statistics, results.location
    assert statistics is not None and location is not None
    other = results.invariants(OTHER_FORM[expansion.form])
    size = S.One if expansion.names_n else expansion.n
    this: dict[str, Any] = {
        "is_named": model.name != write_expression(model.log_density),
        "names_n": expansion.names_n,
        "ranges": _ranges(model, sheet),
        "fixed": [
            (sheet.line(key), value) for key, value in model.at.items() if key.name not in expansion.point
        ],
        "point": _point(sheet),
        "conditions": [
            _result(sheet, r"\hat{\jmath}", size * expansion.information, 2),
            _result(sheet, "a_{11}", size * expansion.slope, 2),
        ],
        "requirements": _requirements(sheet),
        "is_numeric": not expansion.field.definitions.free_symbols(expansion.information + expansion.slope),
        "direction": expansion.direction if expansion.direction.is_Integer else 0,
        "invariants": [
            _result(
                sheet,
                left,
                expansion.invariants[name],
                LONGEST_INVARIANT,
                general if sum(place) < 6 else None,
            )
            for (place, name), (left, general) in zip(places.items(), in_entries, strict=True)
        ],
        "checks_orders": bool(expansion.invariant_expansions),
        "expansions": [
            (symbol_name(name), value, r"+ \cdots")
            for name, value in expansion.invariant_expansions.items()
            if value != expansion.invariants[name]
        ],
        "functions": _functions(
            [
                model.log_density,
                statistics.phi,
                statistics.q,
                statistics.r,
                location.prior,
                *chain(*expansion.steps[0].array),
                *expansion.definitions.values(),
            ]
        ),
        "exactly": results.exactly,
        "checks_integrals": bool(location.checks),
        "moments": [
            _result(sheet, left, value, 0.6, _in_notation(general))
            for (left, general), value in zip(moments, results.moments.values(), strict=True)
        ],
        "statistics": [
            (f"\\varphi({sheet.theta})", statistics.phi),
            ("r^2", -2 * statistics.log_likelihood),
            *sheet.within([("q", statistics.q)], LONGEST_Q)[0],
        ],
        "other": [_result(sheet, barred(name), value, 1.5) for name, value in other.items()],
        "location": [
            (f"\\beta'({sheet.theta})", location.prior),
            (f"\\beta({sheet.theta})", location.beta),
        ],
    }
    this["uses_entries"] = any(
        right is not None and right.has(Notation) for _, right, *_ in this["invariants"]
    )
    return {"in_entries": in_entries, "this": this, "accuracy": _accuracy(compare(expansion), degree)}


def _result(
    sheet: ModelSheet, left: str, expr: Expr, lines: float, otherwise: Expr | None = None
) -> tuple[Any, ...]:
    """An equation for a closed form that is short; failing that, for its value, or for `otherwise`."""
    closed = sheet.closed(expr)
    is_in_invariants = any(symbol in expr.free_symbols for symbol in sheet.expansion.symbols.values())
    value = sheet.decimal(expr, digits=6)
    budget = lines if value is None else min(lines, LONGEST_NUMBER)
    if not is_in_invariants and sheet.within([(left, closed)], budget)[0]:
        return sheet.valued(left, expr, closed)
    return (left, otherwise) if value is None else (left, value, "", r"\approx")


def _requirements(sheet: ModelSheet) -> list[tuple[str, Expr | None, str, str]]:
    """What the free symbols must satisfy: for the point to be a maximum, and to lie off a corner."""
    expansion = sheet.expansion
    corners = Tuple(*expansion.point.values(), expansion.slope).atoms(Abs, sign)
    positive = [expr.as_content_primitive()[1] for expr in expansion.conditions]
    either_sign = {frozenset((c.args[0], -c.args[0])) for c in corners if expansion.value(c) is None}
    not_zero = [max(pair, key=str) for pair in either_sign if pair.isdisjoint(positive)]

    def stated(expr: Expr, relation: str, mirrored: str) -> tuple[str, Expr | None, str, str]:
        """Only a right side can be broken into lines, so a long expression goes there."""
        if sheet.is_self_contained(expr) and sheet.closed(expr) == expr and width(sheet.line(expr)) < 10:
            return sheet.line(expr), S.Zero, "", relation
        return "0", sheet.closed(expr), "", mirrored

    return [
        *(stated(expr, ">", "<") for expr in dict.fromkeys(positive)),
        *(stated(expr, r"\neq", r"\neq") for expr in sorted(not_zero, key=str)),
    ]


def _in_notation(expr: Expr) -> Expr:
    """A formula in the invariants, safe from a constant of the model that has one of their names."""
    return expr.xreplace({symbol: Notation(symbol_name(symbol.name)) for symbol in expr.free_symbols})


def _functions(exprs: Iterable[Expr]) -> list[str]:
    """The meaning of each less familiar function in some expressions."""
    kinds = {type(call) for call in Tuple(*exprs).atoms(Function)}
    names = {"Partial" if issubclass(kind, Partial) else kind.__name__ for kind in kinds}
    return [meaning for sources, meaning in FUNCTIONS.items() if not names.isdisjoint(sources.split())]


def _ranges(model: Model, sheet: ModelSheet) -> list[str]:
    found = []
    for symbol, ends in model.range.items():
        low, high = ends
        is_fixed = symbol in model.at and symbol.name not in sheet.expansion.point
        if not is_fixed and not (low.is_infinite and high.is_infinite):
            parts = [sheet.line(part) for part in (low, symbol, high) if not part.is_infinite]
            found.append(" > ".join(parts[::-1]) if high.is_infinite else " < ".join(parts))
    return found


def _point(sheet: ModelSheet) -> dict[str, Any]:
    """The coordinates that are given by formulas, and the constant that the score equation defines."""
    expansion, book = sheet.expansion, sheet.expansion.field.definitions
    coordinates = dict(zip((sheet.theta0, sheet.y0), expansion.point.values(), strict=True))
    equations = [
        sheet.valued(left, value) for left, value in coordinates.items() if sheet.line(value) != left
    ]
    solved = None
    for symbol, meaning in book.needed_by(coordinates.values()).items():
        if isinstance(meaning, root):
            solved = _solved(sheet, symbol, meaning)
        else:
            equations.append(sheet.valued(sheet.line(symbol), symbol, meaning))
    is_free = not (expansion.model and expansion.model.at.keys() & {expansion.theta, expansion.y})
    return {"equations": equations, "solved": solved, "is_free": is_free}


def _solved(sheet: ModelSheet, symbol: Symbol, meaning: root) -> dict[str, Any]:
    score, unknown = meaning.args[:2]
    name = sheet.line(symbol)
    equation = ("0", substitute(score, {unknown: symbol}))
    return {"name": name, "equation": sheet.within([equation], 2)[0], "value": sheet.expansion.value(symbol)}


def _accuracy(comparison: Comparison | None, degree: int) -> dict[str, Any] | None:
    if comparison is None:
        return None
    if comparison.accuracy is None:
        return {"obstacle": comparison.obstacle}
    found = comparison.accuracy
    methods = {name: label for name, label in METHODS.items() if name in found.tails[0].errors}
    third = -1.5 if degree > 3 else -1
    return {
        **vars(found),
        "obstacle": "",
        "n": comparison.n,
        "methods": methods,
        "resolution": RESOLUTION,
        "is_floored": any(abs(error) < RESOLUTION for tail in found.tails for error in tail.errors.values()),
        "has_gaps": not all(isfinite(error) for tail in found.tails for error in tail.errors.values()),
        "curves": {
            name: [
                (tail.root, max(abs(tail.errors[name]), RESOLUTION))
                for tail in found.tails
                if isfinite(tail.errors[name])
            ]
            for name in methods
        },
        "rates": comparison.rates,
        "predicted": {"r": -0.5, "adjusted": third, "lugannani_rice": third, "rstar": third}
        | dict.fromkeys(("series", "beyond"), (1 - degree) / 2),
    }


def per_cent(error: float) -> str:
    return "0" if abs(error) < RESOLUTION else rounded(100 * error, 2)
