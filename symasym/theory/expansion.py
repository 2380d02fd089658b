"""A model's derivation, from raw array to distribution function. Each part is built when first read."""

from collections.abc import Callable, Mapping
from functools import cached_property
from math import factorial
from typing import Any, get_args

from sympy import Add, Expr, Mul, Rational, S, Symbol, log, sign, sqrt

from symasym.algebra import polynomials
from symasym.algebra.definitions import is_long, node_count
from symasym.algebra.fractions import TOO_LONG
from symasym.algebra.graded import Graded
from symasym.algebra.polynomials import Polynomial
from symasym.algebra.special import Phi, normal_density
from symasym.errors import ModelError, UsageError
from symasym.models.model import ORDER, Model
from symasym.theory import symbols
from symasym.theory.canonical import LOG_NORMAL_CONSTANT, canonical
from symasym.theory.large_n import as_n_grows
from symasym.theory.point import find_point
from symasym.theory.raw_array import GenericArray, RawArray, raw_array
from symasym.theory.records import Check, Form, Index, Step, invariant_names
from symasym.theory.tables import Tables

LOWEST_DEGREE, HIGHEST_DEGREE = 3, 12
_MOST_TERMS = 10_000
"""In a longer polynomial, the coefficient of each power of x gets a name."""

Rows = tuple[tuple[Expr, ...], ...]


def check_request(model: Model | None, degree: int, form: Form) -> None:
    """Refuse what the scalar theory cannot take, before any work is done."""
    if (
        isinstance(degree, bool)
        or not hasattr(degree, "__index__")
        or not LOWEST_DEGREE <= degree <= HIGHEST_DEGREE
    ):
        raise UsageError(
            f"the degree must be a whole number from {LOWEST_DEGREE} to the limit of {HIGHEST_DEGREE}, "
            f"not {degree!r}"
        )
    if form not in get_args(Form):
        raise UsageError(f"the form must be exponential or location, not {form!r}")
    if model is None:
        return
    is_order = ORDER not in (model.variable, *model.parameters)
    if is_order and model.at.get(ORDER, ORDER).is_extended_nonpositive:
        raise ModelError(f"n is the order parameter and must be positive, not {model.at[ORDER]}")
    if model.discrete:
        raise ModelError(
            f"the array needs derivatives by {model.variable}, which is discrete here; "
            "moments and infer take discrete models"
        )
    if len(model.parameters) > 1:
        names = ", ".join(map(str, model.parameters))
        raise ModelError(
            f"the array is for one parameter, and the model has {names}; choose one with --parameter"
        )


def expand(model: Model | None, degree: int, form: Form) -> "Expansion":
    check_request(model, degree, form)
    return Expansion(model, int(degree), form)


class Expansion:
    """The derivation of one model, or with `model` None, of the generic one."""

    def __init__(self, model: Model | None, degree: int, form: Form) -> None:
        self.model, self.degree, self.form = model, degree, form
        self.canonical = canonical(degree, form)
        self.names_n = model is not None and ORDER in model.constants
        self._large_n = None
        if model is None:
            self.theta, self.y = Symbol("theta"), Symbol("y")
            self.point = {"theta": Symbol("theta0"), "y": Symbol("y0")}
            self.raw_array: RawArray | GenericArray = GenericArray()
        else:
            located, self._large_n = as_n_grows(model, degree, form) if self.names_n else (model, None)
            self.theta, self.y, point = model.parameters[0], model.variable, find_point(located)
            self.point = {self.theta.name: point.theta, self.y.name: point.y}
            self.raw_array = raw_array(point)
        self.field, self._book = self.raw_array.field, self.raw_array.definitions
        # A model's own names come first: the product's symbols give way to them.
        self.symbols = {
            name: self._book.fresh(name) for name in ("x", "t", "r", *invariant_names(degree).values())
        }
        is_coordinate = ORDER in (self.theta, self.y)
        self.n: Expr = (
            self._book.fresh("n") if is_coordinate else model.at.get(ORDER, ORDER) if model else ORDER
        )
        self._tables = Tables(self.raw_array, degree, form)
        self.invariants = {
            name: self._tables.invariant(i, j, self.n if self.names_n else S.One)
            for (i, j), name in invariant_names(degree).items()
        }
        self.conditions = self.raw_array.conditions
        if self._large_n is not None and self.n == ORDER:
            self._large_n.refuse_growth(self.invariants, self._book)

    def __reduce__(self) -> tuple[Any, ...]:
        return expand, (self.model, self.degree, self.form)

    @property
    def definitions(self) -> dict[str, Expr]:
        """The named quantities in what has been read so far, each in terms of earlier ones."""
        return {symbol.name: meaning for symbol, meaning in self._book.meanings.items()}

    def value(self, expr: Expr) -> float | None:
        return self._book.value(expr)

    def name_if_long(self, name: str | None, expr: Expr, most_nodes: int = 40) -> Expr:
        return self._book.name(name, expr) if is_long(expr, most_nodes) else expr

    @cached_property
    def raw(self) -> Mapping[Index, Any]:
        """The raw entries in `field`. One that has no short closed form is a named quantity."""
        entries = {
            (i, j): self.raw_array.entry(i, j)
            for i in range(self.degree + 1)
            for j in range(self.degree + 1 - i)
        }
        named = (place for place, value in entries.items() if value is TOO_LONG)
        return entries | {place: self.field.constant(self._tables.raw_entry(*place)) for place in named}

    @property
    def information(self) -> Expr:
        return self._tables.information

    @property
    def slope(self) -> Expr:
        return self._tables.raw_entry(1, 1)

    @cached_property
    def direction(self) -> Expr:
        """The sign of a₁₁: 1 where x increases with y, and −1 where Pr(Y ≤ y) is 1 − F."""
        slope = self.field.constant(self.slope)
        ways = slope, slope / self.field.constant(self.information)
        signs = (self.field.apply(sign, [way]) for way in ways)
        return min((found.expression() for found in signs if found is not TOO_LONG), key=node_count)

    @cached_property
    def _values(self) -> dict[str, Expr]:
        """What each canonical symbol stands for here. A long invariant stays a name, with a definition."""
        values: dict[str, Expr] = dict(self.symbols)
        for name, value in self.invariants.items() if self.model else ():
            stays = is_long(value, 12) or (is_long(value, 4) and self._book.has_names(value))
            values[name] = self._book.define(self.symbols[name], value) if stays else value
        return values

    def substitute(self, expr: Expr) -> Expr:
        """A result in the canonical symbols, for this model."""
        changes = {Symbol(name): value for name, value in self._values.items()} | {symbols.n: self.n}
        return expr.xreplace({old: new for old, new in changes.items() if old != new})

    def orders(self, series: Graded) -> list[Expr]:
        """The terms of a canonical series for this model, each with its power of n."""
        changes = {name: value for name, value in self._values.items() if value != Symbol(name)}

        def written(term: Polynomial) -> Expr:
            if len(term) <= _MOST_TERMS:
                return polynomials.substitute(term, changes, self.canonical.ring) if term else S.Zero
            parts = enumerate(map(written, polynomials.coefficients(term, "x")))
            return Add(*(self.name_if_long(None, part) * self.symbols["x"] ** j for j, part in parts))

        signs = {one for value in changes.values() for one in value.atoms(sign)}
        squares = {one**k: one ** (k % 2) for one in signs for k in range(2, self.degree)}
        found = (written(term).xreplace(squares) for term in series.terms)
        over_one_denominator = (term.primitive() if len(term.args) <= 100 else (term,) for term in found)
        return [Mul(*factors, self.n ** Rational(-k, 2)) for k, factors in enumerate(over_one_denominator)]

    def _rows(self, entry: Callable[[int, int], Expr]) -> Rows:
        return tuple(tuple(entry(i, j) for j in range(self.degree + 1 - i)) for i in range(self.degree + 1))

    @cached_property
    def array(self) -> Rows:
        entries = self.canonical.entries
        return self._rows(lambda i, j: Add(*self.orders(entries[i, j]), 0 if i or j else LOG_NORMAL_CONSTANT))

    @cached_property
    def density(self) -> Expr:
        z = self.symbols["x"] - self.symbols["t"]
        return normal_density(z) * Add(*self.orders(self.canonical.first_row.density))

    @cached_property
    def cdf(self) -> Expr:
        z = self.symbols["x"] - self.symbols["t"]
        return Phi(z) + normal_density(z) * Add(*self.orders(self.canonical.cdf_series))

    @cached_property
    def invariant_expansions(self) -> dict[str, Expr]:
        """For a model that names n, its invariants in powers of n^(−1/2), where they can be found."""
        return self._large_n.expansions() if self._large_n else {}

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        return self.canonical.checks + (self._large_n.checks() if self._large_n else ())

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        tables, degree = self._tables, self.degree
        n = S.One if self.names_n else self.n  # the factor that the log-density stands without
        theta, y = self._book.fresh("theta_tilde"), self._book.fresh("y_tilde")
        theta0, y0 = self.point[self.theta.name], self.point[self.y.name]
        root_information = sqrt(n) * sqrt(self.information)
        per_y = n * self.slope / root_information

        def scaled(table: str, *place: int, degree: int) -> Expr:
            return tables.entry(table, *place) * n ** Rational(2 - degree, 2)

        def after(table: str) -> Rows:
            def entry(i: int, j: int) -> Expr:
                if i == j == 0:
                    return (
                        n * tables.raw_entry(0, 0)
                        - log(n * self.slope**2 / self.information, evaluate=False) / 2
                    )
                has_jacobian = i == 0 and table == "transformed"
                jacobian = scaled("jacobian", j, degree=j + 2) if has_jacobian else S.Zero
                return scaled(table, i, j, degree=i + j) + jacobian

            return self._rows(entry)

        def change(table: str, old: Symbol) -> Expr:
            return old + Add(
                *(Mul(scaled(table, k, degree=k + 1), old**k, S.One / factorial(k)) for k in range(2, degree))
            )

        standardise = (theta, (self.theta - theta0) * root_information), (y, (self.y - y0) * per_y)
        named = tuple((self.symbols[name], value) for name, value in self.invariants.items())
        unknown_row = tuple(self._book.fresh(f"h_{j}") for j in range(degree + 1))
        return (
            Step("raw array", (), self._rows(lambda i, j: n * tables.raw_entry(i, j))),
            Step("standardise", standardise, after("start")),
            Step("reparametrise", ((self.symbols["t"], change("t", theta)),), after("reparametrised")),
            Step("new variable", ((self.symbols["x"], change("x", y)),), after("transformed")),
            Step("invariants", named, (unknown_row, *self.array[1:])),
            Step("first row", tuple(zip(unknown_row, self.array[0], strict=True)), self.array),
        )
