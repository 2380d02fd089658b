"""A family: a model with named arguments, any of which may be fixed, be θ, or be estimated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Expr, S, Symbol

from symasym.algebra.exact import ExactField
from symasym.algebra.logarithms import name_logarithms
from symasym.algebra.special import expit, softplus
from symasym.algebra.taylor import taylor
from symasym.errors import ModelError, UsageError
from symasym.models.files import check_keys
from symasym.models.inputs import Bounds, as_bounds, as_expression, as_symbol, as_table
from symasym.models.limits import substitute
from symasym.models.model import ORDER, THETAS, Model
from symasym.models.printer import write_expression
from symasym.models.tokens import suggestion

LOC, SCALE, ETA = sympy.symbols("loc scale eta")
_DEFAULTS = {LOC: S.Zero, SCALE: S.One}
_KEYS = ("arguments", "aliases", "known", "link", "drives", "adds")
_LINKS = ("identity", "log", "logit", "atanh")
Arguments = Mapping[Symbol, Expr]


@dataclass(frozen=True)
class Family:
    """A family of distributions, as its file gives it."""

    name: str
    general: Model
    """The model with every argument symbolic, and the default θ as its parameter."""
    arguments: tuple[Symbol, ...]
    aliases: tuple[str, ...]
    known: tuple[Symbol, ...]
    """Arguments that are never estimated, such as a sample size."""
    link: str
    drives: tuple[tuple[Symbol, Expr], ...]
    """The arguments that a formula drives, each in terms of the linear predictor eta."""
    adds: tuple[tuple[Symbol, Bounds], ...]
    """Parameters that only `drives` names, with their ranges."""

    @classmethod
    def from_file(cls, name: str, content: Mapping[str, Any]) -> "Family":
        table = content["family"]
        if not isinstance(table, Mapping) or not {"arguments", "link", "drives"} <= table.keys():
            raise ModelError(f"[family] in {name} needs arguments, link and drives")
        check_keys(table, _KEYS, f"[family] in {name}")
        if not all(isinstance(table.get(key, []), list) for key in ("arguments", "aliases", "known")):
            raise ModelError(f"arguments, aliases and known in {name} must be lists of names")
        general = Model(**{key: value for key, value in {"name": name, **content}.items() if key != "family"})
        link = str(table["link"])
        if link not in _LINKS:
            raise ModelError(f"{name} has an unknown link {link!r}; {suggestion(link, _LINKS)}")
        return cls(
            name,
            general,
            tuple(as_symbol(key, "an argument") for key in table["arguments"]),
            tuple(table.get("aliases", ())),
            tuple(as_symbol(key, "known") for key in table.get("known", ())),
            link,
            tuple((k, as_expression(v, "drives")) for k, v in as_table(table["drives"], "drives").items()),
            tuple((k, as_bounds(v, "adds")) for k, v in as_table(table.get("adds"), "adds").items()),
        )

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.arguments))})"

    def bind(self, unnamed: Sequence[Expr], named: Mapping[str, Expr]) -> dict[Symbol, Expr]:
        """The values in a call such as t(5, scale=2), by argument."""
        if len(unnamed) > len(self.arguments):
            raise ModelError(f"{self!r} takes at most {len(self.arguments)} arguments")
        given = dict(zip(self.arguments, unnamed, strict=False))
        for key, value in named.items():
            if Symbol(key) not in self.arguments:
                raise ModelError(
                    f"{self!r} has no argument {key}; {suggestion(key, map(str, self.arguments))}"
                )
            if Symbol(key) in given:
                raise ModelError(f"{key} is given twice to {self!r}")
            given[Symbol(key)] = value
        return given

    def model(
        self, given: Arguments, variable: Any = None, parameters: Any = None, estimate: bool = False
    ) -> Model:
        """The model with the given arguments put in. A value given for a parameter is the point."""
        if parameters:
            names = [parameters] if isinstance(parameters, str | Symbol) else parameters
            chosen = [as_symbol(name, "a parameter") for name in names]
        elif estimate:
            chosen = self._estimable(given) + _thetas_in(given)
        else:
            chosen = _thetas_in(given) or self._default_parameters(given)
        if not chosen:
            raise ModelError(f"{self._title(given)} has no parameter left to estimate")
        known = {*self.arguments, *(name for value in given.values() for name in value.free_symbols)}
        for name in chosen:
            if name not in known:
                hint = suggestion(name.name, sorted(map(str, known)))
                raise UsageError(f"{self!r} has no parameter {name}; {hint}")
        # n stays a name, so that a derivation can tell that the model has its own order parameter.
        at = {key: value for key, value in given.items() if value.is_number and key in (*chosen, ORDER)}
        values = {
            key: value for key, value in (self._defaults(chosen) | dict(given)).items() if key not in at
        }
        values[self.general.variable] = as_symbol(variable or self.general.variable, "variable")
        return Model(**self._keywords(given, values, chosen), at=at)

    def regression(self, given: Arguments) -> Model:
        """The model of one row, for a formula to drive. Its first parameter is the linear predictor."""
        for key, _ in self.drives:
            if key in given:
                raise ModelError(f"the formula drives {key} in {self!r}, so it cannot also be given a value")
        columns = {name for value in given.values() for name in value.free_symbols}
        eta, y = _unused(ETA, columns), _unused(self.general.variable, columns)
        free = [key for key in self._estimable(given) if key not in dict(self.drives)]
        values = self._defaults(free) | dict(given) | {self.general.variable: y}
        values |= {key: substitute(value, values | {ETA: eta}) for key, value in self.drives}
        keywords = self._keywords(given, values, [eta, *free, *dict(self.adds)])
        keywords["range"] |= dict(self.adds)
        keywords["log_density"] = _on_the_link_scale(keywords["log_density"])
        return Model(**keywords)

    def _default_parameters(self, given: Arguments) -> list[Symbol]:
        """The file's θ, or the name that the call puts in its place."""
        replaced = [given.get(key, key).free_symbols - {ORDER} or {key} for key in self.general.parameters]
        return sorted(set().union(*replaced), key=str)

    def _estimable(self, given: Arguments) -> list[Symbol]:
        """The arguments that are not given and do not move the support."""
        ends = sympy.Tuple(*self.general.bounds(self.general.variable))
        free = [key for key in self.arguments if key not in given and key not in self.known]
        return [key for key in free if not ends.has(key)]

    def _defaults(self, parameters: Sequence[Symbol]) -> dict[Symbol, Expr]:
        return {
            key: value for key, value in _DEFAULTS.items() if key in self.arguments and key not in parameters
        }

    def _keywords(self, given: Arguments, values: Arguments, parameters: Sequence[Symbol]) -> dict[str, Any]:
        general = self.general
        if numbers := {key: value for key, value in given.items() if value.is_number}:
            general.replace(at=numbers)  # refuses a value outside its range

        def put(expr: Expr | None) -> Any:
            return None if expr is None else _with_limits(expr, values)

        def renamed(table: Mapping[Symbol, Any]) -> dict[Symbol, Any]:
            return {put(key): value for key, value in table.items() if put(key).is_Symbol}

        pivot = general.pivot
        shapes = [put(key) for key in self.arguments if key not in _DEFAULTS]
        if pivot is None and SCALE in self.arguments and not any(shape.has(*parameters) for shape in shapes):
            pivot = (general.variable - LOC) / SCALE
        return {
            "name": self._title({key: value for key, value in given.items() if key in values}),
            "log_density": put(general.log_density),
            "variable": put(general.variable),
            "parameters": parameters,
            "pivot": put(pivot),
            "discrete": general.discrete,
            "mean": put(general.mean),
            "range": {key: tuple(map(put, ends)) for key, ends in renamed(general.range).items()},
            "start": {key: value for key, value in renamed(general.start).items() if key in parameters},
        }

    def _title(self, given: Arguments) -> str:
        values = ", ".join(f"{key} = {write_expression(value)}" for key, value in given.items())
        return f"{self.general.name} ({values})" if values else self.general.name


def _with_limits(expr: Expr, values: Arguments) -> Expr:
    """Substitute, taking the limit where a shape of 0 is a removable singularity, as in genpareto(c=0)."""
    try:
        return substitute(expr, values)
    except ModelError:
        for key in (key for key, value in values.items() if value == 0 and key != LOC):
            field = ExactField()
            expr = taylor(expr, key, field.zero, 0, field)[0].expression()
        return substitute(expr, values)


def _thetas_in(given: Arguments) -> list[Symbol]:
    return [theta for theta in THETAS if any(value.has(theta) for value in given.values())]


def _unused(name: Symbol, taken: set[Symbol]) -> Symbol:
    return _unused(Symbol(f"{name}_"), taken) if name in taken else name


def _on_the_link_scale(log_density: Expr) -> Expr:
    """Cancel each logarithm against the inverse link, so that a large predictor loses no digits."""
    logarithms: dict[Expr, Expr] = {}
    for p in log_density.atoms(expit):
        logarithms |= {sympy.log(p): -softplus(-p.args[0]), sympy.log(1 - p): -softplus(p.args[0])}
    return name_logarithms(substitute(log_density, logarithms))
