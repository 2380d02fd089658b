"""The program of the generic model: functions of the canonical x and t, the invariants and n."""

from dataclasses import replace
from typing import Any

from symasym.codegen import canonical
from symasym.codegen.formulas import function_of
from symasym.codegen.functions import sqrt
from symasym.codegen.graph import Node
from symasym.codegen.interface import FUNCTIONS, Builder
from symasym.codegen.likelihood import Likelihood
from symasym.codegen.program import Function, Program
from symasym.codegen.scalar import Scalar
from symasym.models.model import Model
from symasym.theory import steps, symbols
from symasym.theory.canonical import canonical as canonical_model
from symasym.theory.records import Form

_OF_SERIES = {
    "array": ((), "The canonical array. Row i has degree + 1 - i entries."),
    "series_pdf": (("x", "t"), "The series for the density of x. Far out it can be negative."),
    "series_cdf": (
        ("x", "t"),
        "The series for the distribution function F(x; t). Far out it can leave [0, 1].",
    ),
}


def generic_program(degree: int, form: Form, exact: bool) -> Program:
    """The series come from the canonical polynomials, and r* from the canonical log-likelihood."""
    found = canonical_model(degree, form)
    log_likelihood = symbols.expanded(found.log_likelihood, found.ring)
    model = Model(
        log_likelihood,
        variable=symbols.x,
        parameters=symbols.t,
        start={symbols.t: symbols.x},
        range={symbols.n: (0, "inf")},
    )
    builder = Builder(Scalar(Likelihood(model, None, exact, ("x", "t")), degree, form), "")
    builder.defaults["n"] = "1"
    functions = {
        name: builder.standard(name) for name in FUNCTIONS if name not in (*_OF_SERIES, "invariants")
    }
    functions |= {name: _of_series(name, builder.keywords, degree, form, exact) for name in _OF_SERIES}
    functions["invariants"] = _of_raw_array(degree, form, exact)
    facts = (f"Degree {degree}, {form} form.", "x and t are the canonical variable and parameter.")
    return Program("The generic model", facts, tuple(functions[name] for name in FUNCTIONS))


def _of_series(name: str, keywords: tuple[str, ...], degree: int, form: Form, exact: bool) -> Function:
    arguments, summary = _OF_SERIES[name]

    def result(*parameters: Node) -> Any:
        values = dict(zip((*arguments, *keywords), parameters, strict=True))
        graph, entries = values["n"].graph, canonical.with_powers_of(1 / sqrt(values["n"]), values, degree)
        if name == "array":
            return canonical.array(graph, entries, degree, form)
        point = values["x"], values["t"], entries, degree, form
        return (
            canonical.density(*point) if name == "series_pdf" else canonical.distribution(*point, graph.one)
        )

    return replace(function_of(name, summary, arguments, keywords, exact, result), defaults={"n": "1"})


def _of_raw_array(degree: int, form: Form, exact: bool) -> Function:
    places = {
        f"a_{i}_{j}": (i, j) for i in range(1, degree + 1) for j in range(degree + 1 - i) if (i, j) != (1, 0)
    }

    def result(*entries: Node) -> dict[str, Node]:
        raw = dict(zip(places.values(), entries, strict=True))
        return steps.invariants(raw, degree, form, sqrt(-raw[2, 0]))

    summary = f"The invariants of the {form} form, from the raw entries a_i_j of one observation."
    return function_of("invariants", summary, (), tuple(places), exact, result)
