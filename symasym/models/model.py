"""The model: a log-density, the roles of its names, and what is known about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any

import sympy
from sympy import Expr, S, Symbol

from symasym.errors import ModelError
from symasym.models.inputs import (
    Bounds,
    as_bounds,
    as_expression,
    as_symbol,
    as_table,
    assumed_ranges,
    logarithm_of,
    with_log_gammas,
    written_out,
)
from symasym.models.limits import build, check_numbers, check_size, substitute
from symasym.models.printer import write_expression
from symasym.models.tokens import closest, suggestion

ORDER = Symbol("n")
WHOLE_LINE = (S.NegativeInfinity, S.Infinity)
THETAS = Symbol("theta"), Symbol("θ")


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Model:
    """A statistical model. The keyword arguments are the keys of a model file.

    >>> Model(density="exp(-y/mu)/mu", parameters=["mu"], range={"y": [0, "inf"]}).log_density
    -log(mu) - y/mu
    """

    name: str
    log_density: Expr
    variable: Symbol
    parameters: tuple[Symbol, ...]
    pivot: Expr | None
    discrete: bool
    mean: Expr | None
    range: Mapping[Symbol, Bounds]
    """Open intervals, except that a discrete variable takes the whole numbers from end to end."""
    at: Mapping[Symbol, Expr]
    start: Mapping[Symbol, Expr]

    def __init__(
        self,
        log_density: Any = None,
        *,
        density: Any = None,
        name: str | None = None,
        variable: str | Symbol | None = None,
        parameters: str | Symbol | Sequence[str | Symbol] | None = None,
        pivot: Any = None,
        discrete: bool = False,
        mean: Any = None,
        define: Mapping[Any, Any] | None = None,
        range: Mapping[Any, Any] | None = None,
        at: Mapping[Any, Any] | None = None,
        start: Mapping[Any, Any] | None = None,
    ) -> None:
        if (log_density is None) == (density is None):
            raise ModelError("a model needs either log_density or density, and not both")
        if not isinstance(discrete, bool):
            raise ModelError(f"discrete must be true or false, not {discrete!r:.60}")
        if not isinstance(name, str | None):
            raise ModelError(f"name must be text in quotes, not {name!r:.60}")
        parts = written_out(define)

        def read(value: Any, what: str) -> Expr:
            return _real(substitute(as_expression(value, what), parts), what)

        def values(table: Any, what: str) -> dict[Symbol, Expr]:
            return {key: read(value, f"{what} {key}") for key, value in as_table(table, what).items()}

        if density is None:
            expr = with_log_gammas(read(log_density, "the log-density"))
        else:
            expr = with_log_gammas(logarithm_of(read(density, "the density")))
        y, thetas = (
            as_symbol("y" if variable is None else variable, "variable"),
            _parameters(parameters, expr),
        )
        expr = _with_exact_equalities(expr, thetas if discrete else (y, *thetas))
        if discrete:
            expr = _with_whole_orders(expr, y)
        ranges = assumed_ranges(log_density, density)
        for key, pair in as_table(range, "range").items():
            low, high = as_bounds(pair, f"the range of {key}")
            ranges[key] = read(low, f"the range of {key}"), read(high, f"the range of {key}")
        given = values(at, "the value of")
        numbers = {key: value for key, value in given.items() if value.is_number}
        vars(self).update(
            name=write_expression(expr) if name is None else name,
            log_density=expr,
            variable=y,
            parameters=thetas,
            pivot=None if pivot is None else read(pivot, "the pivot"),
            discrete=discrete,
            mean=None if mean is None else read(mean, "the mean"),
            range=_frozen(ranges),
            at=_frozen({key: substitute(value, numbers) for key, value in given.items()}),
            start=_frozen(values(start, "the start of")),
        )
        if both := sorted(map(str, parts.keys() & {self.variable, *self.parameters, *self.at, *self.start})):
            raise ModelError(f"{both[0]} is a part under [define], so it can have no other role or value")
        self._check_roles()
        self._check_values()

    @cached_property
    def constants(self) -> tuple[Symbol, ...]:
        """Every other name in the log-density, n included."""
        return tuple(sorted(self.log_density.free_symbols - {self.variable, *self.parameters}, key=str))

    @cached_property
    def fixed_log_density(self) -> Expr:
        """The log-density with the constants in `at` put in."""
        return self.fix(self.log_density)

    def fix(self, expr: Expr) -> Expr:
        """Put the constants in `at` into `expr`, leaving the variable and the parameters."""
        fixed = {key: value for key, value in self.at.items() if key not in (self.variable, *self.parameters)}
        try:
            return substitute(expr, fixed)
        except ModelError as error:
            given = ", ".join(f"{key} = {write_expression(value):.30}" for key, value in fixed.items())
            raise ModelError(f"with {given} in the model, {error}") from None

    def bounds(self, symbol: Symbol) -> Bounds:
        """The given range of a name, or the whole line."""
        return self.range.get(symbol, WHOLE_LINE)

    @property
    def names(self) -> list[Symbol]:
        """Every name that the model uses."""
        ends = [end for pair in self.range.values() for end in pair]
        exprs = [self.log_density, self.pivot, self.mean, *ends, *self.at.values()]
        return sorted({name for expr in exprs if expr is not None for name in expr.free_symbols}, key=str)

    def keywords(self) -> dict[str, Any]:
        """The arguments that make this model again."""
        fields = {key: getattr(self, key) for key in self.__dataclass_fields__}
        return {key: dict(value) if isinstance(value, Mapping) else value for key, value in fields.items()}

    def replace(self, **changes: Any) -> "Model":
        return Model(**self.keywords() | changes)

    @cached_property
    def _identity(self) -> tuple[Any, ...]:
        return tuple(tuple(v.items()) if isinstance(v, dict) else v for v in self.keywords().values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Model, **self.keywords()), ()

    def __repr__(self) -> str:
        parameters = [parameter.name for parameter in self.parameters]
        text = write_expression(self.log_density)
        return f"Model({text!r}, variable={self.variable.name!r}, parameters={parameters})"

    def _check_roles(self) -> None:
        y, present = self.variable, self.log_density.free_symbols
        if y in self.parameters or len(set(self.parameters)) < len(self.parameters):
            raise ModelError("the variable and the parameters must all have different names")
        others = sorted(map(str, present - {y, *self.parameters}))
        if y not in present and any(end.has(*self.parameters) for end in self.bounds(y)):
            raise ModelError(
                f"the model is not regular: the support of {y} moves with the parameter, "
                f"and the log-density does not depend on {y}"
            )
        for role, symbol in [("variable", y), *(("parameter", parameter) for parameter in self.parameters)]:
            if symbol not in present:
                likely = closest(symbol.name, others) or " or ".join(others[:6])
                mend = f"; if the {role} is {likely}, say so with --{role}" if others else ""
                raise ModelError(f"the log-density does not depend on the {role} {symbol}{mend}")
        known = [symbol.name for symbol in self.names]
        for what, table in ("range", self.range), ("start", self.start):
            for key in table:
                if key.name not in known and key != ORDER:
                    hint = suggestion(key.name, known)
                    raise ModelError(f"{what} names {key}, which is not in the model; {hint}")

    def _check_values(self) -> None:
        for key, value in self.at.items():
            if value.has(*self.at, self.variable, *self.parameters):
                raise ModelError(f"the value of {key} may not use the variable, a parameter or a fixed name")
        for key, ends in self.range.items():
            low, high = (self.fix(end) for end in ends)
            shown = f"({write_expression(low)}, {write_expression(high)})"
            if low.has(key) or high.has(key):
                raise ModelError(f"the range of {key}, {shown}, uses {key} itself")
            if low == high or (high - low).is_extended_negative:
                raise ModelError(f"the range of {key}, {shown}, is empty: its low end must come first")
            closed = self.discrete and key == self.variable
            for value in (table[key] for table in (self.at, self.start) if key in table):
                gaps = value - low, high - value
                if any(gap.is_extended_negative or (gap.is_zero and not closed) for gap in gaps):
                    raise ModelError(f"{key} = {write_expression(value)} is outside its range {shown}")
        for key, value in (*self.at.items(), *self.start.items()):
            if value.has(*WHOLE_LINE):
                raise ModelError(f"the value of {key} must be finite")


def _parameters(given: Any, log_density: Expr) -> tuple[Symbol, ...]:
    if given is None:
        thetas = [theta for theta in THETAS if theta in log_density.free_symbols]
        if len(thetas) > 1:
            raise ModelError("the log-density has both theta and θ; use one spelling, or give --parameter")
        return tuple(thetas) or THETAS[:1]
    names = [given] if isinstance(given, str) or not isinstance(given, Sequence) else given
    if not names:
        raise ModelError("a model needs at least one parameter")
    return tuple(as_symbol(name, "a parameter") for name in names)


def _with_whole_orders(expr: Expr, count: Symbol) -> Expr:
    """I₋ₖ = Iₖ at whole k. Only the second is a smooth density between the whole numbers, as sums need."""
    calls = [call for call in expr.atoms(sympy.besseli) if call.order in (count, -count)]
    return expr.xreplace({call: sympy.besseli(sympy.Abs(count), call.argument) for call in calls})


def _real(expr: Expr, what: str) -> Expr:
    check_size(expr, what)
    if expr.has(sympy.Integral, sympy.Sum, sympy.Product, sympy.Derivative):
        raise ModelError(f"{what} must be in closed form, with no integral, sum or derivative left in it")
    check_numbers(expr, what)
    while extremes := expr.atoms(sympy.Max, sympy.Min):
        expr = substitute(expr, {extreme: _as_cases(extreme) for extreme in extremes})
        check_size(expr, what)
    return expr


def _as_cases(extreme: Expr) -> Expr:
    beats, values = sympy.Ge if isinstance(extreme, sympy.Max) else sympy.Le, extreme.args
    cases = [
        sympy.Tuple(value, sympy.And(*(build(beats, [value, later]) for later in values[place + 1 :])))
        for place, value in enumerate(values)
    ]
    return build(sympy.Piecewise, cases)


def _with_exact_equalities(expr: Expr, smooth_in: Sequence[Symbol]) -> Expr:
    """Write a == b as |a − b| ≤ 0, since the arithmetics take an equality to be false.

    That suits only a case that fills a gap in a smooth formula, such as θ == 0 beside θ/sin θ.
    """
    tests = {sympy.Eq: sympy.Le, sympy.Ne: sympy.Gt}
    exact = {
        case: build(tests[case.func], [build(sympy.Abs, [case.lhs - case.rhs]), S.Zero])
        for case in expr.atoms(*tests)
        if not any(_fills_gap(case, name, expr) for name in smooth_in)
    }
    return substitute(expr, exact)


def _fills_gap(case: Expr, name: Symbol, expr: Expr) -> bool:
    """Whether, at the value that the case gives the name, the other cases have no value or the same one."""
    offset, moving = (case.lhs - case.rhs).as_independent(name, as_Add=True)
    slope, rest = moving.as_independent(name, as_Add=False)
    if rest != name:
        return False
    point = {name: -offset / slope}
    try:
        otherwise = substitute(substitute(expr, {case: S(isinstance(case, sympy.Ne))}), point)
    except ModelError:
        return True
    return otherwise == substitute(substitute(expr, {case: S(isinstance(case, sympy.Eq))}), point)


def _frozen(table: Mapping[Symbol, Any]) -> Mapping[Symbol, Any]:
    return MappingProxyType(dict(sorted(table.items(), key=lambda item: item[0].name)))
