"""The lines of the proofs that are the same for every model, gathered for the templates.

A proof is written out through order 1/n. Later orders come from the same recursions, and only their results
are given.
"""

from typing import Any

from sympy import Add, Symbol

from symasym.algebra.graded import Graded
from symasym.algebra.polynomials import Ring
from symasym.reports.latex.arrays import Equations, expression
from symasym.reports.latex.text import Notation, symbol_name
from symasym.theory.canonical import Canonical, canonical
from symasym.theory.likelihood_root import likelihood_root
from symasym.theory.location import OTHER_FORM, conversion, location_variable
from symasym.theory.matching_prior import matching_prior
from symasym.theory.records import invariant_names
from symasym.theory.results import Results
from symasym.theory.symbols import THIRD_ORDER_DEGREE, expanded
from symasym.theory.tangent import tangent


def barred(name: str) -> str:
    """The name of a quantity of the other form."""
    letter, mark, index = symbol_name(name).partition("_")
    return f"\\bar{{{letter}}}{mark}{index}"


def proofs(results: Results) -> dict[str, Any]:
    model, form = results.canonical, results.canonical.form
    low = min(model.degree, THIRD_ORDER_DEGREE)
    early, to_other = canonical(low, form), conversion(low, form)
    prior, variable = matching_prior(low), location_variable(low, form)
    mark = symbol_name if form == "location" else barred
    return {
        "early": early,
        "solved": [early.solved(k) for k in range(1, early.order + 1)],
        "normal_moments": list(early.normal_moments(3 * early.order).values())[1:],
        "first_row": _first_row(model, early),
        "distribution": {
            "terms": _orders("Q", model.cdf_series, model.ring),
            "observed": expanded(early.cdf_series.at_zero("x"), early.ring),
            "gamma_part": Add(
                *(t for t in Add.make_args(early.cdf_terms[early.order]) if t.has(Symbol("gamma")))
            ),
        },
        "tangent": tangent(low),
        "beyond": model.degree > low
        and {
            "polynomials": _orders("R", results.beyond_rstar.remainder, model.ring)[2:],
            "quantiles": _orders("z", results.beyond_rstar.quantile, model.ring),
        },
        "conversion": {
            "parameter": to_other.parameter_terms,
            "variable": to_other.variable_terms,
            "array": canonical(low, OTHER_FORM[form]).array,
            "invariants": [
                (barred(name), expression(value, model.ring))
                for name, value in results.conversion.polynomials.items()
            ],
        },
        "location": {
            "t": mark("t"),
            "x": mark("x"),
            "variable": {n: variable.terms(getattr(variable, n)) for n in ("density", "drift", "variable")},
        },
        "prior": {
            "exponent": prior.terms(prior.model.lower_rows),
            "cdf": prior.model.cdf_terms,
            **{name: prior.terms(getattr(prior, name)) for name in ("mass", "survivor", "difference")},
        },
        "root": likelihood_root(low, form),
    }


def _orders(letter: str, series: Graded, ring: Ring) -> Equations:
    return [(f"{letter}_{{{k}}}", expression(series[k], ring)) for k in range(1, series.order + 1)]


def _first_row(model: Canonical, early: Canonical) -> dict[str, Any]:
    """The canonical array before and after row 0 is found, and the later orders of that row."""
    columns = range(model.degree + 1)
    lower = [
        [expanded(model.entries[i, j], model.ring) for j in columns[: len(columns) - i]] for i in columns[1:]
    ]
    later = [
        (f"c_{{0{',' * (j > 9)}{j}}}^{{({k})}}", expression(model.entries[0, j][k], model.ring))
        for k in range(early.order + 1, model.order + 1)
        for j in columns
        if model.entries[0, j][k]
    ]
    return {
        "unknown": [[Notation(r"\ast") for _ in columns], *lower],
        "invariants": list(invariant_names(model.degree)),
        "array": early.array,
        "marked": [(0, j) for j in columns],
        "later": later,
    }
