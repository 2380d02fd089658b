"""The moments of the likelihood root, and the bias of the estimate, for an independent sample of n.

With κ_k = E ℓ^(k) for one observation and primes for d/dθ,

    E r = a/√n,        a = −E(ℓ_θ³)/(6(−κ₂)^(3/2)), where E ℓ_θ³ = 2κ₃ − 3κ₂′
    E r² = 1 + B/n,    B = (κ₄/4 − κ₃′ + κ₂″)/κ₂² − (5κ₃²/12 − 2κ₃κ₂′ + 2κ₂′²)/κ₂³
    var r = 1 + b/n,   b = B − a²
    E θ̂ − θ = bias/n,  bias = (κ₂′ − κ₃/2)/κ₂²

The κ's come in closed form where one is found, and quadrature then checks them. Otherwise it supplies them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import sympy
from sympy import Expr, Mul, S, Symbol

from symasym.algebra.balls import evaluate, precision, to_ball, to_float
from symasym.algebra.taylor import taylor
from symasym.errors import ModelError, UsageError
from symasym.models.domain import real_range, switches
from symasym.models.limits import substitute
from symasym.models.model import Model
from symasym.models.printer import write_expression
from symasym.models.quadrature import Distribution, InfiniteExpectation, NotIntegrable
from symasym.theory.records import Check
from symasym.theory.sample.closed_forms import ClosedForm, closed_forms, field_for, theta_derivatives
from symasym.theory.trials import range_of, trial_values

_TOLERANCE = 1e-9
_DIGITS = 13
_MOST_OPERATIONS = 400
"""κ's longer than this give results of many pages, which say less than numbers do."""
_TRIALS = 4
# Each Bartlett identity is a sum of multiples of E ℓ^(i) ℓ^(j) …, which must vanish.
_IDENTITIES: dict[str, dict[tuple[int, ...], int]] = {
    "the score has mean zero": {(1,): 1},
    "the variance of the score is the information": {(2,): 1, (1, 1): 1},
    "the third Bartlett identity holds": {(3,): 1, (1, 2): 3, (1, 1, 1): 1},
    "the fourth Bartlett identity holds": {(4,): 1, (1, 3): 4, (2, 2): 3, (1, 1, 2): 6, (1, 1, 1, 1): 1},
}
Point = dict[Symbol, Expr]


class Kappas(NamedTuple):
    """κ₂, κ₃, κ₄, κ₂′, κ₂″ and κ₃′, in any arithmetic."""

    k2: Any
    k3: Any
    k4: Any
    dk2: Any
    ddk2: Any
    dk3: Any

    def moments(self, root_information: Any) -> tuple[Any, ...]:
        """a, b, B, the bias and the information."""
        k2, k3, k4, dk2, ddk2, dk3 = self
        a = (dk2 * 3 - k3 * 2) / (root_information**3 * 6)
        bartlett = (k4 / 4 - dk3 + ddk2) / k2**2 - (k3 * k3 * 5 / 12 - k3 * dk2 * 2 + dk2 * dk2 * 2) / k2**3
        return a, bartlett - a * a, bartlett, (dk2 - k3 / 2) / k2**2, -k2

    def standardised(self) -> list[float]:
        """Balls as numbers that do not depend on the unit of θ."""
        unit = (-self.k2).sqrt()
        return [to_float(value / unit**order) for value, order in zip(self, (2, 3, 4, 3, 4, 4), strict=True)]


@dataclass(frozen=True)
class SampleMoments:
    """E r = a/√n, var r = 1 + b/n, E r² = 1 + bartlett/n and E θ̂ = θ + bias/n, each to its first term."""

    model: Model
    a: Expr
    b: Expr
    bartlett: Expr
    bias: Expr
    information: Expr
    """The expected information in one observation."""
    method: str
    conditions: tuple[Expr, ...]
    """Expressions in the free names that must be positive for a closed form to hold."""
    checks: tuple[Check, ...]
    kappas: Kappas | None = None
    """The expectations behind a closed form."""

    def quantities(self) -> dict[str, tuple[Expr, float | None]]:
        """Each result by name, with its value where no name in it is free."""
        exprs = {name: getattr(self, name) for name in ("a", "b", "bartlett", "bias", "information")}
        values = {name: evaluate(expr) for name, expr in exprs.items()}
        return {name: (exprs[name], None if v is None else float(v)) for name, v in values.items()}


class NotADensity(ModelError):
    """The log-density fails an identity that every regular density satisfies."""


class _NeedsValues(ModelError):
    """The model is regular, but only quadrature can give its moments."""


def sample_moments(model: Model) -> SampleMoments:
    if len(model.parameters) > 1:
        names = ", ".join(map(str, model.parameters))
        raise UsageError(f"moments are for one parameter; choose one of {names} with --parameter")
    _refuse_kinks(model)
    try:
        return _at_some_trial_point(model)
    except NotADensity as error:
        # A typed Poisson or binomial has no way to say that y is a count, and is a density only as one.
        if model.discrete or not _factorials(model):
            raise
        try:
            return _at_some_trial_point(model.replace(discrete=True))
        except ModelError:
            raise error from None


def _at_some_trial_point(model: Model) -> SampleMoments:
    """A closed form is checked at the given values, and at trial values of the names that are free."""
    errors = []
    for point in islice(_trial_points(model), _TRIALS):
        try:
            return _checked_at(model, point)
        except _NeedsValues:
            raise
        except ModelError as error:
            errors.append(error)
    raise errors[0]


def _checked_at(model: Model, point: Point) -> SampleMoments:
    theta, y = model.parameters[0], model.variable
    _refuse_moving_support(model, point)
    try:
        numeric, checks = _by_quadrature(model, point)
    except NotIntegrable:
        # An exponential family needs no support: the identities alone give its expectations.
        form = next(closed_forms(model, point), None) if y not in model.range else None
        if form is None or not form.by_identities:
            raise
        return _from_closed_form(model, point, form, [])
    free = [name for name in point if not model.at.get(name, name).is_number]
    for form in closed_forms(model, point):
        if sympy.count_ops(form.kappas) > _MOST_OPERATIONS * (3 if free and form.by_identities else 1):
            break
        if _agrees(form, numeric, theta, point):
            checks.append(Check(f"the closed forms agree with quadrature at {_shown(point)}", True))
            return _from_closed_form(model, point, form, checks)
    if free:
        options = " ".join(f"--at {name}=VALUE" for name in free)
        raise _NeedsValues(
            f"no short closed form was found for the expectations; for quadrature, give {options}"
        )
    return _from_numbers(model, numeric, checks)


def _from_numbers(model: Model, numeric: Kappas, checks: list[Check]) -> SampleMoments:
    with precision(128):
        unit = (-numeric.k2).sqrt()
        noise = 10.0**-_DIGITS * max(map(abs, numeric.standardised()))
        a, b, bartlett, bias, information = (
            S.Zero if abs(value) < floor else sympy.Float(value.mid().str(_DIGITS, radius=False), _DIGITS)
            for value, floor in zip(
                numeric.moments(unit), (noise, noise, noise, noise / unit, 0), strict=True
            )
        )
    method = "summation" if model.discrete else "quadrature"
    return SampleMoments(model, a, b, bartlett, bias, information, method, (), tuple(checks))


def _by_quadrature(model: Model, point: Point) -> tuple[Kappas, list[Check]]:
    theta = model.parameters[0]
    slopes = theta_derivatives(model, point, point[theta])
    keys = [key for identity in _IDENTITIES.values() for key in identity]
    try:
        found = Distribution(model, point).expect(
            [Mul(*(slopes[k] for k in key), evaluate=False) for key in keys]
        )
    except InfiniteExpectation:
        raise ModelError(
            f"the model is not regular at {_shown(point)}: the first four derivatives of the log-density "
            f"in {theta} do not all have the finite moments that the theory needs"
        ) from None
    mean = dict(zip(keys, found, strict=True))
    if not mean[1, 1] > 0:
        raise ModelError(
            f"the model is not regular at {_shown(point)}: the information about {theta} is zero"
        )
    with precision(128):
        checks = []
        for order, (claim, identity) in enumerate(_IDENTITIES.items(), start=1):
            terms = [mean[key] * weight / mean[1, 1].sqrt() ** order for key, weight in identity.items()]
            checks.append(Check(claim, bool(abs(sum(terms)) < _TOLERANCE * (1 + sum(map(abs, terms))))))
            if not checks[-1].holds:
                raise NotADensity(
                    f"this is not a regular density at {_shown(point)}: the check that {claim} fails. "
                    f"Keep every term in {theta} or {model.variable}, and give the support with --range. "
                    f"If {model.variable} is a count, say discrete = true in a model file"
                )
        # Differentiating under the integral sign adds a factor of the score.
        return Kappas(
            k2=mean[2,],
            k3=mean[3,],
            k4=mean[4,],
            dk2=mean[3,] + mean[1, 2],
            ddk2=mean[4,] + 2 * mean[1, 3] + mean[2, 2] + mean[1, 1, 2],
            dk3=mean[4,] + mean[1, 3],
        ), checks


def _exact_kappas(form: ClosedForm, theta: Symbol, at: Expr, field: Any) -> Kappas:
    k2, k3, k4 = (taylor(k, theta, field.constant(at), 2 - n, field) for n, k in enumerate(form.kappas))
    return Kappas(k2[0], k3[0], k4[0], k2[1], k2[2] * 2, k3[1])


def _agrees(form: ClosedForm, numeric: Kappas, theta: Symbol, point: Point) -> bool:
    field = form.field
    values = [
        field.definitions.evaluate(substitute(k.expression(), point), 25)
        for k in _exact_kappas(form, theta, point[theta], field)
    ]
    if None in values:
        return False
    with precision(128):
        exact = Kappas(*map(to_ball, values))
        pairs = [
            (to_float(exact.k2 / numeric.k2), 1.0),
            *zip(exact.standardised(), numeric.standardised(), strict=True),
        ]
    return all(abs(a - b) < _TOLERANCE * max(1, *(abs(b) for _, b in pairs)) for a, b in pairs)


def _from_closed_form(model: Model, point: Point, form: ClosedForm, checks: list[Check]) -> SampleMoments:
    theta, field = model.parameters[0], field_for(model, point)
    at = model.at.get(theta, theta)
    kappas = _exact_kappas(form, theta, at, field)
    curvature = evaluate(substitute(kappas.k2.expression(), point))
    checks = [Check("the information is positive", curvature is not None and bool(curvature < 0)), *checks]
    if not checks[0].holds:
        raise NotADensity(
            f"this is not a regular density: its information is not positive at {_shown(point)}. "
            f"Keep every term that has {theta} in it"
        )
    root_information = field.apply(sympy.Pow, [-kappas.k2, field.constant(S.Half)])
    a, b, bartlett, bias, information = (value.expression() for value in kappas.moments(root_information))
    conditions = tuple(
        c for condition in form.conditions if not (c := substitute(condition, {theta: at})).is_number
    )
    parts = Kappas(*(kappa.expression() for kappa in kappas))
    return SampleMoments(
        model, a, b, bartlett, bias, information, form.method, conditions, tuple(checks), parts
    )


def _trial_points(model: Model) -> Iterator[Point]:
    """Values for θ and the constants: those that are given, and several choices for the rest."""
    theta, y = model.parameters[0], model.variable
    ends = sympy.Tuple(*model.bounds(y))
    names = sorted(model.log_density.free_symbols.union(ends.free_symbols) - {y}, key=str)
    given = {name: model.at[name] for name in names if name in model.at}
    free = sorted({name for key in names for name in given.get(key, key).free_symbols}, key=str)
    in_factorials = sympy.Tuple(*_factorials(model), *(ends if model.discrete else ())).free_symbols
    counts = {name for name in free if name in in_factorials and range_of(model, name)[1].is_infinite} - {
        theta
    }
    is_found = False
    for trial in trial_values(model, free, {name: value for name, value in given.items() if value.is_number}):
        point = trial | {name: trial[name].ceiling() + 2 for name in counts}
        point |= {name: substitute(value, point) for name, value in given.items()}
        low, high = real_range(model, theta, point)
        if low < point[theta] < high:
            is_found = True
            yield point
    if not is_found:
        raise ModelError(
            f"{_shown({theta: point[theta]})} is outside the range where the log-density is real"
        )


def _factorials(model: Model) -> list[Expr]:
    return [part for part in model.log_density.atoms(sympy.loggamma) if part.has(model.variable)]


def _refuse_moving_support(model: Model, point: Point) -> None:
    theta, y = model.parameters[0], model.variable
    step = (abs(point[theta]) or 1) / S(10**9)
    supports = [real_range(model, y, point | {theta: point[theta] + side * step}) for side in (0, -1, 1)]
    if len(set(supports)) > 1:
        raise ModelError(f"the model is not regular: the support of {y} moves with {theta}")


def _refuse_kinks(model: Model) -> None:
    theta, y = model.parameters[0], model.variable
    for place in switches(model.log_density):
        factors = Mul.make_args(sympy.factor_terms(sympy.together(place)))
        if any(factor.is_Add and factor.has(theta) and factor.has(y) for factor in factors):
            raise ModelError(
                f"the model is not regular: it has a kink or an edge at {write_expression(place)} = 0, "
                f"which moves with {theta}"
            )


def _shown(point: Point) -> str:
    return ", ".join(f"{name} = {write_expression(value)}" for name, value in point.items())
