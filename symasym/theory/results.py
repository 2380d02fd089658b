"""Every result of the scalar theory for one derivation. Each is built when it is first read."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from flint import arb
from sympy import Add, Expr, Rational, S, Symbol, exp, pi, sqrt

from symasym.algebra import polynomials
from symasym.algebra.balls import settle
from symasym.algebra.definitions import is_long
from symasym.algebra.fractions import TOO_LONG
from symasym.algebra.graded import Graded
from symasym.algebra.polynomials import Polynomial
from symasym.algebra.special import normal_density
from symasym.errors import UsageError
from symasym.theory.along import Likelihood
from symasym.theory.beyond_rstar import FIRST_ORDER, beyond_rstar
from symasym.theory.expansion import Expansion
from symasym.theory.likelihood_root import adjusted_root, likelihood_root
from symasym.theory.location import OTHER_FORM, conversion, location_variable
from symasym.theory.location_parameter import Location, location
from symasym.theory.matching_prior import matching_prior
from symasym.theory.records import Check, Form
from symasym.theory.statistics import Statistics, statistics
from symasym.theory.symbols import THIRD_ORDER_DEGREE, in_powers_of_n
from symasym.theory.tangent import tangent

_LONGEST_CLOSED_FORM = 24
"""In terms."""


class Results:
    """The attributes named after a module are on symbols, and the same for every model.

    The others have this model's values put in. Reading them can add to `expansion.definitions`.
    """

    def __init__(self, expansion: Expansion) -> None:
        self.expansion, self.canonical = expansion, expansion.canonical
        degree, form = expansion.degree, expansion.form
        self.tangent, self.beyond_rstar = tangent(degree), beyond_rstar(degree)
        self.likelihood_root, self.matching_prior = likelihood_root(degree, form), matching_prior(degree)
        self.conversion, self.location_variable = conversion(degree, form), location_variable(degree, form)
        self._early = min(degree, THIRD_ORDER_DEGREE)

    def __reduce__(self) -> tuple[Any, ...]:
        return Results, (self.expansion,)

    def invariants(self, form: Form) -> Mapping[str, Expr]:
        """The invariants of either form. The generic model has the other form's in the names of its own."""
        if form not in OTHER_FORM:
            raise UsageError(f"the form must be exponential or location, not {form!r}")
        return self.expansion.invariants if form == self.expansion.form else self._other_invariants

    @cached_property
    def _other_invariants(self) -> dict[str, Expr]:
        return {name: self._value(polynomial) for name, polynomial in self.conversion.polynomials.items()}

    @cached_property
    def exactly(self) -> tuple[Form, ...]:
        """The forms in which every γ_ij is 0. Degree 3 has no γ_ij, and so shows nothing."""
        found = []
        for form in OTHER_FORM:
            gammas = [value for name, value in self.invariants(form).items() if name.startswith("gamma")]
            if gammas and all(value == 0 for value in gammas):
                found.append(form)
        return tuple(found)

    @property
    def notes(self) -> tuple[str, ...]:
        """`exactly`, in words."""
        kinds = {"exponential": "an exponential family", "location": "a location model"}
        return tuple(
            f"As far as degree {self.expansion.degree} shows, this is exactly {kinds[form]}: "
            f"every γ_ij of the {form} form is 0."
            for form in self.exactly
        )

    @cached_property
    def _likelihood(self) -> Likelihood | None:
        model = self.expansion.model
        return None if model is None else Likelihood(self.expansion, model)

    @cached_property
    def statistics(self) -> Statistics | None:
        """φ(θ), r, q, the tail formulas and p_TEM of a typed model."""
        if self._likelihood is None:
            return None
        scale = self._series(tangent(self._early).scale, "exponential")
        return statistics(self._likelihood, exp(self.expansion.name_if_long("c_1", scale)) / sqrt(2 * pi))

    @cached_property
    def location(self) -> Location | None:
        """β(θ), the prior flat in it, and x(y), of a typed model."""
        return None if self._likelihood is None else location(self._likelihood)

    @cached_property
    def polynomials(self) -> dict[int, Expr]:
        """{k: R_k(r)}, the terms beyond r*. Degree d gives k = 3, …, d − 2."""
        orders = range(FIRST_ORDER, self.canonical.order + 1)
        return {k: self._in_powers(self.beyond_rstar.remainder[k], "r", "exponential") for k in orders}

    @cached_property
    def rstar_error(self) -> Expr | None:
        """Σ n^(−k/2) R_k(r), the estimate of what r* lacks. None below degree 5."""
        named = {k: self.expansion.name_if_long(f"R_{k}", term) for k, term in self.polynomials.items()}
        return self._over_orders(named) if named else None

    @cached_property
    def moments(self) -> dict[str, Expr]:
        """a, and from degree 4 also b and the Bartlett factor."""
        root = likelihood_root(self._early, self.expansion.form)
        places = {"a": (root.mean, 1), "b": (root.variance, 2), "bartlett": (root.mean_square, 2)}
        return {name: self._value(series[k]) for name, (series, k) in places.items() if k <= series.order}

    @cached_property
    def adjusted_root(self) -> Expr:
        a, b = (self.expansion.name_if_long(f"root_{name}", self.moments.get(name, S.Zero)) for name in "ab")
        return adjusted_root(self.expansion.symbols["r"], a, b, self.expansion.n)

    @cached_property
    def mismatch(self) -> Expr:
        """The posterior survivor function under the prior flat in β, less F(x; t), through 1/n."""
        x, t = (self.expansion.symbols[name] for name in "xt")
        return normal_density(x - t) * self._series(matching_prior(self._early).difference, "location")

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        """Those of the results here; `expansion.checks` has those of the array."""
        form = self.expansion.form
        early = (
            likelihood_root(self._early, form),
            location_variable(self._early, form),
            matching_prior(self._early),
        )
        found = [self.tangent, self.beyond_rstar, self.conversion, *early, self.location]
        return tuple(check for result in found if result is not None for check in result.checks)

    def quantities(self) -> dict[str, dict[str, Expr]]:
        """{section title: {name: value}}, without what the degree does not reach or has no closed form."""
        other = OTHER_FORM[self.expansion.form]
        sections: dict[str, Mapping[str, Expr | None]] = {
            "tangent exponential model": self._tangent_quantities(),
            "beyond r*": {f"R_{k}": term for k, term in self.polynomials.items()}
            | {"rstar_error": self.rstar_error},
            "likelihood root": self.moments | {"adjusted_root": self.adjusted_root},
            f"invariants of the {other} form": {f"{k}_{other}": v for k, v in self.invariants(other).items()},
            "location parameter and variable": self._location_quantities,
            "matching prior": {"prior": self.location and self.location.prior, "mismatch": self.mismatch},
        }
        kept = {
            title: {k: v for k, v in section.items() if v is not None} for title, section in sections.items()
        }
        return {title: section for title, section in kept.items() if section}

    def _tangent_quantities(self) -> dict[str, Expr]:
        if self.statistics is None:
            t = self.expansion.symbols["t"]
            series = tangent(self._early).observed
            r, rstar = (self._series(one, "exponential", "t") for one in (series.root, series.rstar))
            return {"phi": t, "r": r, "q": -t, "rstar": rstar}
        names = "phi", "r", "q", "rstar", "lugannani_rice", "score", "tangent_density"
        return {name: getattr(self.statistics, name) for name in names}

    @cached_property
    def _location_quantities(self) -> dict[str, Expr | None]:
        form = self.expansion.form
        series = {"variable_series": self._series(location_variable(self._early, form).variable, form)}
        if self.location is None:
            terms = self.conversion.parameter_terms if form == "exponential" else {0: Symbol("t")}
            return {"beta_series": self.expansion.substitute(in_powers_of_n(terms)), **series}
        names = "beta", "beta_series", "variable"
        return {name: getattr(self.location, name) for name in names} | series

    def _over_orders(self, terms: Mapping[int, Expr]) -> Expr:
        return Add(*(term * self.expansion.n ** Rational(-k, 2) for k, term in terms.items()))

    def _series(self, series: Graded, form: Form, name: str = "x") -> Expr:
        return self._over_orders(
            {k: self._in_powers(term, name, form) for k, term in enumerate(series.terms)}
        )

    def _in_powers(self, polynomial: Polynomial, name: str, form: Form) -> Expr:
        """A polynomial in one variable and the invariants of either form, for this model."""
        polynomial = polynomial.project_to_context(self.canonical.ring.context)
        if form != self.expansion.form:
            polynomial = self.conversion.convert(polynomial)
        parts = enumerate(polynomials.coefficients(polynomial, name))
        return Add(*(self._value(part) * self.expansion.symbols[name] ** j for j, part in parts))

    def _value(self, polynomial: Polynomial) -> Expr:
        """A polynomial in this form's invariants: in closed form where that is short, else in their names."""
        expansion, field, ring = self.expansion, self.expansion.field, self.canonical.ring
        polynomial = polynomial.project_to_context(ring.context)
        if expansion.model is None:
            return ring.expression(polynomial)
        exact = expansion.raw_array.reduce(polynomials.evaluate(polynomial, self._exact, field.number))
        if exact is not TOO_LONG and exact.size() <= _LONGEST_CLOSED_FORM:
            return S.Zero if field.is_zero(exact) else exact.expression()
        if settle(lambda: polynomials.evaluate(polynomial, self._at_witness, arb), 1).is_zero():
            return S.Zero
        return polynomials.substitute(polynomial, self._names, ring)

    def _exact(self, name: str) -> Any:
        value = self.expansion.invariants[name]
        return self.expansion.field.constant(self._names[name] if is_long(value, 150) else value)

    def _at_witness(self, name: str) -> Any:
        return self.expansion.field.definitions.at_witness(self.expansion.invariants[name])

    @cached_property
    def _names(self) -> dict[str, Expr]:
        return {name: self.expansion.substitute(Symbol(name)) for name in self.expansion.invariants}
