"""What links the location form to the exponential form, and its first-derivative location variable."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from math import factorial

from flint import fmpq
from sympy import Expr

from symasym.algebra.graded import Graded
from symasym.algebra.polynomials import Polynomial, Ring
from symasym.theory.canonical import Canonical, canonical, entry_below
from symasym.theory.records import Check, Form, invariant_names
from symasym.theory.steps import STANDARD, Steps
from symasym.theory.symbols import by_order, ring_of, without_gammas

OTHER_FORM: Mapping[Form, Form] = {"exponential": "location", "location": "exponential"}


@dataclass(frozen=True)
class Conversion:
    """The other form, in the invariants of `form`: the steps of any derivation, run on this array."""

    degree: int
    form: Form

    @property
    def ring(self) -> Ring:
        return ring_of(self.degree)

    @cached_property
    def _steps(self) -> Steps:
        names = invariant_names(self.degree).values()
        return _to_other_form({name: self.ring[name] for name in names}, self.degree, self.form)

    @cached_property
    def polynomials(self) -> dict[str, Polynomial]:
        return _invariants(self._steps)

    @cached_property
    def invariants(self) -> dict[str, Expr]:
        """{the name of an invariant of the other form: its value in those of this form}."""
        return {name: self.ring.expression(value) for name, value in self.polynomials.items()}

    @cached_property
    def parameter_terms(self) -> dict[int, Expr]:
        """{k: the coefficient of n^(−k/2)} in the other form's parameter, from k = 0. It is in t."""
        return self._terms("t", self._steps.t)

    @cached_property
    def variable_terms(self) -> dict[int, Expr]:
        """The same for the other form's variable, in x."""
        return self._terms("x", self._steps.x)

    def _terms(self, name: str, derivative: Callable[[int], Polynomial]) -> dict[int, Expr]:
        higher = (derivative(k) * self.ring[name] ** k / factorial(k) for k in range(2, self.degree))
        return by_order(Graded((self.ring[name], *higher)), self.ring, first=0)

    def convert(self, polynomial: Polynomial) -> Polynomial:
        """A polynomial in the other form's invariants, written in those of this form."""
        return polynomial.compose(
            *(self.polynomials.get(name, self.ring[name]) for name in self.ring.generators)
        )

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        claim = "the maps between the exponential and the location invariants undo each other"
        return (Check(claim, leads_back(self.polynomials, self.degree, self.form)),)


@cache
def conversion(degree: int, form: Form) -> Conversion:
    """The map from the invariants of `form` to those of the other form."""
    return Conversion(degree, form)


def leads_back(converted: Mapping[str, Polynomial], degree: int, form: Form) -> bool:
    """Whether the other form's array with these invariants has the plain ones in `form`."""
    back = _invariants(_to_other_form(converted, degree, OTHER_FORM[form]))
    return all(value == ring_of(degree)[name] for name, value in back.items())


def _to_other_form(invariants: Mapping[str, Polynomial], degree: int, form: Form) -> Steps:
    # Every step is homogeneous in the order, so n may be taken as 1.
    @cache
    def entry(i: int, j: int) -> Polynomial:
        return fmpq(STANDARD[i, j]) if i + j < 3 else entry_below(i, j, form, invariants)

    return Steps(entry, degree, OTHER_FORM[form])


def _invariants(steps: Steps) -> dict[str, Polynomial]:
    return {name: steps.invariant(*place) for place, name in invariant_names(steps.degree).items()}


@dataclass(frozen=True)
class LocationVariable:
    """u(x) = ∫₀ˣ −F_x/F_t at t = 0, in which a small change of t is a shift."""

    model: Canonical

    @cached_property
    def density(self) -> Graded:
        """F_x/pdf(x) at t = 0."""
        return self.model.first_row.density.at_zero("t")

    @cached_property
    def drift(self) -> Graded:
        """−F_t/pdf(x) at t = 0."""
        cdf = self.model.cdf_series
        return -(cdf.derivative("t").at_zero("t") + cdf.at_zero("t") * self.model.ring["x"]) + 1

    @cached_property
    def variable(self) -> Graded:
        return (self.density * self.drift.power(-1)).map(lambda term: term.integral("x"))

    def terms(self, series: Graded) -> dict[int, Expr]:
        """One of the series above as {k: the coefficient of n^(−k/2)}, from k = 0."""
        return by_order(series, self.model.ring, first=0)

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        return location_variable_checks(self.variable, self.model)


@cache
def location_variable(degree: int, form: Form) -> LocationVariable:
    """The first-derivative location variable of the canonical model."""
    return LocationVariable(canonical(degree, form))


def location_variable_checks(variable: Graded, model: Canonical) -> tuple[Check, ...]:
    x, slope = model.ring["x"], variable.derivative("x")
    log_density = model.first_row.row - x**2 / 2 - slope.log()
    score = model.log_likelihood.derivative("t").at_zero("t")
    shifts = not score * slope + log_density.derivative("x")
    checks = [Check("in the first-derivative location variable u, ℓ_t = −ℓ_u at t = 0", shifts)]
    if model.form == "location":
        checks.append(
            Check("u is the array's variable when every γ_ij = 0", not without_gammas(variable) - x)
        )
    return tuple(checks)
