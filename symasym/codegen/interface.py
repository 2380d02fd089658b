"""The program that a derivation exports: which functions it has, and what their docstrings say."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from sympy import S, Symbol

from symasym.codegen import branches
from symasym.codegen.formulas import function_of
from symasym.codegen.functions import select, sqrt
from symasym.codegen.graph import Node
from symasym.codegen.likelihood import Likelihood, Scope
from symasym.codegen.program import Function, Program
from symasym.codegen.scalar import Scalar
from symasym.models.model import ORDER, Model
from symasym.models.printer import write_expression
from symasym.theory.estimate import closed_form_mle
from symasym.theory.records import Form

_NO_ESTIMATE = "NaN outside the range, and where {y} has no interior estimate."
_NO_RSTAR = "NaN outside the range, where {y} has no interior estimate, and where q/r <= 0."
_ABOUT_Y0 = "NaN outside the range, and where y0 has no interior estimate."
_BY_RSTAR = "by r*, with the further terms above degree 4"

FUNCTIONS = {
    "mle": ("y", "The maximum likelihood estimate of {theta}.", _NO_ESTIMATE),
    "invariants": ("y", "The invariants of the {form} form at {y}, by name.", _NO_ESTIMATE),
    "array": ("y", "The canonical array at {y}. Row i has degree + 1 - i entries.", _NO_ESTIMATE),
    "r": ("y theta", "The likelihood root, which has the sign of mle({y}) - {theta}.", _NO_ESTIMATE),
    "q": ("y theta", "The Wald statistic in the canonical parameter of the tangent model.", _NO_ESTIMATE),
    "rstar": ("y theta", "r* = r + log(q/r)/r, which is smooth through r = 0.", _NO_RSTAR),
    "cdf": ("y theta", f"Pr(Y <= {{y}}; {{theta}}) {_BY_RSTAR}.", _NO_RSTAR),
    "sf": ("y theta", f"Pr(Y > {{y}}; {{theta}}) {_BY_RSTAR}.", _NO_RSTAR),
    "logcdf": ("y theta", "The logarithm of cdf, finite where cdf underflows.", _NO_RSTAR),
    "logsf": ("y theta", "The logarithm of sf, finite where sf underflows.", _NO_RSTAR),
    "interval": (
        "y level",
        f"The lower and upper confidence limits for {{theta}} {_BY_RSTAR}.",
        f"A limit that r* never reaches is the end of the range. {_NO_ESTIMATE}",
    ),
    "series_pdf": (
        "y theta y0",
        "The series for the density about y0. Far out it can be negative.",
        _ABOUT_Y0,
    ),
    "series_cdf": (
        "y theta y0",
        "The series for Pr(Y <= {y}) about y0. Far out it can leave [0, 1].",
        _ABOUT_Y0,
    ),
    "location": (
        "y theta",
        "The location parameter: 0 at the estimate, where its slope is the root of the information.",
        f"{_NO_ESTIMATE} Also NaN beyond a pole of its slope.",
    ),
    "prior": ("y theta", "The prior that is flat in the location parameter, as its slope.", _NO_ESTIMATE),
}
_PROBABILITIES = ("cdf", "sf", "logcdf", "logsf", "series_cdf")
_HOT = ("rstar", "cdf", "sf")


def describe(model: Model) -> list[str]:
    """What a generated file says of its model."""
    ranges = [
        f"{write_expression(low)} < {key} < {write_expression(high)}"
        for key, (low, high) in model.range.items()
    ]
    fixed = [
        f"{key} = {write_expression(value)}" for key, value in model.at.items() if key in model.constants
    ]
    lines = {
        "Log-density": write_expression(model.log_density),
        "Range": ", ".join(ranges),
        "Fixed": ", ".join(fixed),
    }
    return [f"{label}: {text}" for label, text in lines.items() if text]


class Builder:
    def __init__(self, scalar: Scalar, refusal: str, positive: Sequence[Symbol] = ()) -> None:
        """With a refusal there are no probabilities. They are NaN unless the `positive` constants are so."""
        self.positive = positive
        self.scalar, self.likelihood, self.refusal = scalar, scalar.likelihood, refusal
        likelihood = self.likelihood
        self.words = {"y": likelihood.y_name, "theta": likelihood.theta_name, "form": scalar.form}
        self.has_multiplier = not likelihood.names_n and ORDER not in likelihood.constants
        self.keywords = (*likelihood.constant_names, *["n"] * self.has_multiplier)
        self.defaults = {"level": "0.95"}
        if self.has_multiplier:
            n = likelihood.model.at.get(ORDER, S.One)
            self.defaults["n"] = str(n if n.is_Integer else float(n))

    def function(
        self, name: str, arguments: Sequence[str], summary: str, result: Callable[..., Any]
    ) -> Function:
        """`result` takes a scope, √n and the arguments."""
        arguments, constants = tuple(arguments), self.likelihood.constants
        defaults = {key: value for key, value in self.defaults.items() if key in (*arguments, *self.keywords)}
        if self.refusal and name in _PROBABILITIES:
            return Function(
                name,
                f"Not available: {self.refusal}.",
                arguments,
                self.keywords,
                None,
                0,
                defaults,
                self.refusal,
            )

        positive = [constants.index(constant) for constant in self.positive if name in _PROBABILITIES]
        if positive:
            tests = " and ".join(f"{self.keywords[place]} > 0" for place in positive)
            summary += f" Also NaN unless {tests}, since the estimate may otherwise not be monotone."

        def body(*values: Node) -> Any:
            graph, fixed = values[0].graph, values[len(arguments) :]
            scope = Scope(self.likelihood, graph, fixed[: len(constants)])
            n = fixed[-1] if self.has_multiplier else graph.one if self.likelihood.names_n else scope.order()
            root_n = select(graph.every([n > 0, *(fixed[k] > 0 for k in positive)]), sqrt(n), graph.nan)
            return result(scope, root_n.named("root_n"), *values[: len(arguments)])

        function = function_of(name, summary, arguments, self.keywords, self.likelihood.exact, body)
        return replace(function, defaults=defaults, is_hot=name in _HOT)

    def standard(self, name: str) -> Function:
        arguments, *sentences = FUNCTIONS[name]
        names = [self.words.get(argument, argument) for argument in arguments.split()]
        return self.function(
            name, names, "\n\n".join(sentences).format(**self.words), getattr(self.scalar, name)
        )


def model_program(model: Model, degree: int, form: Form, exact: bool) -> Program:
    estimate = closed_form_mle(model)
    likelihood = Likelihood(model, estimate, False)
    if branches.misses_a_maximum(likelihood):
        likelihood = Likelihood(model, estimate, False, is_multimodal=True)
    refusal, positive = branches.verdict(likelihood)
    if exact:
        likelihood = Likelihood(model, estimate, True, is_multimodal=likelihood.is_multimodal)
    builder = Builder(Scalar(likelihood, degree, form), refusal, positive)
    facts = [
        *describe(model),
        f"Here y is the variable {model.variable}, and theta is the parameter {likelihood.parameter}.",
        f"Degree {degree}, {form} form."
        + ("" if likelihood.names_n else " The log-likelihood is n times that of the log-density."),
    ]
    return Program(model.name, tuple(facts), tuple(map(builder.standard, FUNCTIONS)))
