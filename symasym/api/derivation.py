"""`derive`, and the derivation that it returns."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sympy import Expr, Symbol

from symasym.errors import ModelError, UsageError
from symasym.models.load import load_model
from symasym.models.model import ORDER, Model
from symasym.models.reader import read_expression
from symasym.theory.expansion import Expansion, expand
from symasym.theory.records import Check, Form, Step

if TYPE_CHECKING:
    from symasym.theory.results import Results

MOST_DIGITS = 10_000


def derive(
    model: Any = None,
    *,
    degree: int = 4,
    form: Form = "exponential",
    variable: Any = None,
    parameter: Any = None,
    parameters: Any = None,
    at: Mapping[Any, Any] | None = None,
    range: Mapping[Any, Any] | None = None,
    start: Mapping[Any, Any] | None = None,
) -> "Derivation":
    """Expand a model about a point, and bring its array to the canonical form.

    `model` is a log-density as text or SymPy, a model file, a family, a `sympy.stats` variable or a `Model`.
    Without it, the model is the generic one. `at` may give y or θ, and the other is found.

    >>> derive("-log(1 + (y - theta)^2)", at={"y": 0}).invariants
    {'alpha3': 0, 'alpha4': 9, 'gamma': 3}
    """
    options = {
        "variable": variable,
        "parameters": parameters or parameter,
        "at": at,
        "range": range,
        "start": start,
    }
    if model is None and (given := [name for name, value in options.items() if value]):
        raise UsageError(f"the option {given[0]} needs a model; the generic model has no names to set")
    loaded = None if model is None else load_model(model, other_names=[ORDER], **options)
    return Derivation(expand(loaded, degree, form))


class Array(tuple[tuple[Expr, ...], ...]):
    """Rows of derivatives. `array[i][j]` or `array[i, j]` has i by the parameter and j by the variable."""

    def __getitem__(self, place: Any) -> Any:
        return self[place[0]][place[1]] if isinstance(place, tuple) else super().__getitem__(place)

    def __str__(self) -> str:
        from symasym.reports.terminal import array_lines

        return "\n".join(array_lines(self))

    def _repr_latex_(self) -> str:
        from symasym.reports.notebook import array_latex

        return array_latex(self)


class ShownStep(Step):
    """A step that a notebook shows as mathematics."""

    def _repr_latex_(self) -> str:
        from symasym.reports.notebook import step_latex

        return step_latex(self)


class Derivation:
    """A model's derivation. The invariants are ready, and the rest is derived when first read."""

    def __init__(self, expansion: Expansion) -> None:
        self._expansion = expansion
        self.model: Model | None = expansion.model
        self.degree: int = expansion.degree
        self.form: Form = expansion.form
        self.point: dict[str, Expr] = expansion.point
        self.invariants: dict[str, Expr] = expansion.invariants

    def __reduce__(self) -> tuple[Any, ...]:
        return Derivation, (self._expansion,)

    @property
    def definitions(self) -> dict[str, Expr]:
        """The named quantities in all that has been read so far, each in terms of earlier ones."""
        return self._expansion.definitions

    @cached_property
    def array(self) -> Array:
        return Array(self._expansion.array)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return tuple(
            ShownStep(step.name, step.substitution, Array(step.array)) for step in self._expansion.steps
        )

    @property
    def density(self) -> Expr:
        """The density of x, for the parameter t."""
        return self._expansion.density

    @property
    def cdf(self) -> Expr:
        """F(x; t), as a series in n^(−1/2). It is Pr(Y ≤ y) if `direction` is 1, and Pr(Y ≥ y) if −1."""
        return self._expansion.cdf

    @property
    def direction(self) -> Expr:
        """The sign of a₁₁."""
        return self._expansion.direction

    @property
    def conditions(self) -> tuple[Expr, ...]:
        """What must be positive for the point to be a maximum, where the ranges do not settle it."""
        return self._expansion.conditions

    @property
    def invariant_expansions(self) -> dict[str, Expr]:
        """For a model that names n, the invariants in powers of n^(−1/2)."""
        return self._expansion.invariant_expansions

    @property
    def checks(self) -> tuple[Check, ...]:
        return self._expansion.checks

    @cached_property
    def results(self) -> "Results":
        """The rest of the scalar theory: r* and beyond, the moments of r, the location form, the prior."""
        from symasym.theory.results import Results

        return Results(self._expansion)

    def require_checks(self, results: bool = False) -> None:
        """Raise an error if a check of the derivation fails, or with `results`, one of theirs."""
        checks = (*self.checks, *(self.results.checks if results else ()))
        if failed := [check.claim for check in checks if not check.holds]:
            raise ModelError(f"a check failed: {failed[0]}")

    def value(self, quantity: Expr | str, digits: int = 15) -> Expr | None:
        """An expression's value to that many digits, or None while a symbol in it is free.

        Text is an expression in the names of the invariants, the point's coordinates and the definitions.
        """
        if not 1 <= digits <= MOST_DIGITS:
            raise UsageError(f"digits must be from 1 to the limit of {MOST_DIGITS}, not {digits}")
        if isinstance(quantity, str):
            named = {Symbol(name): value for name, value in (self.point | self.invariants).items()}
            quantity = read_expression(quantity).xreplace(named)
        return self._expansion.field.definitions.evaluate(quantity, digits)

    def summary(self, steps: bool = False, results: bool = False) -> str:
        """The text that `symasym derive` prints."""
        from symasym.reports.terminal import derivation_text

        return derivation_text(self._expansion, steps, self.results if results else None)

    def as_json(self) -> dict[str, Any]:
        """What `symasym derive --json` prints, as lists and dicts."""
        from symasym.reports.derivation_json import derivation_json

        return derivation_json(self._expansion, self.results)

    def report(self, path: str | Path, body_only: bool = False) -> None:
        """Write the proof, as a .tex or .pdf file."""
        from symasym.reports.latex.derivation import write_report

        write_report(self.results, path, body_only=body_only)

    def export(self, path: str | Path, target: str = "numpy") -> None:
        """Write the numeric functions, for the target numpy, mpmath, numba or c."""
        from symasym.codegen.export import export

        export(self.model, self.degree, self.form, target, Path(path))

    def compile(self, target: str = "numpy") -> Any:
        """The exported functions, loaded."""
        from symasym.codegen.export import compile_functions

        return compile_functions(self.model, self.degree, self.form, target)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        name = "the generic model" if self.model is None else repr(self.model.name)
        return f"<Derivation of {name}: {self.form} form, degree {self.degree}>"

    def _repr_latex_(self) -> str:
        from symasym.reports.notebook import derivation_latex

        return derivation_latex(self._expansion)
