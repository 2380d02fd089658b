"""One way in for every kind of model: text, a file, a family, SymPy, or a Model."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sympy import Expr, Pow, Symbol

from symasym.errors import ModelError, UsageError
from symasym.models.catalogue import family_call
from symasym.models.files import MODEL_KEYS, check_keys, is_path, read_model_file
from symasym.models.inputs import as_expression, as_symbol, as_table
from symasym.models.model import ORDER, Model
from symasym.models.random_variables import is_random_variable, random_variable_keywords
from symasym.models.tokens import closest, suggestion


def load_model(
    source: Any,
    *,
    variable: Any = None,
    parameters: Any = None,
    at: Mapping[Any, Any] | None = None,
    range: Mapping[Any, Any] | None = None,
    start: Mapping[Any, Any] | None = None,
    other_names: Iterable[Symbol] = (),
    estimate: bool = False,
    discrete: bool = False,
) -> Model:
    """The model that `source` stands for, with the options laid over it.

    `at` may also fix `other_names`, which are used outside the model, as in an interest.
    With `estimate`, a family's parameters are all those that data can estimate, and not its default θ.
    """
    if isinstance(source, Model) and not (variable or parameters or at or range or start or discrete):
        return source
    if call := family_call(source):
        family, arguments = call
        at = as_table(at, "at")
        arguments |= {key: as_expression(at.pop(key), f"at {key}") for key in family.arguments if key in at}
        source = family.model(arguments, variable, parameters, estimate)
    keywords = _keywords(source, variable)
    if variable:
        keywords["variable"] = variable
    if parameters:
        keywords["parameters"] = parameters
    if discrete:
        keywords["discrete"] = True
    given = {"at": as_table(at, "at"), "range": as_table(range, "range"), "start": as_table(start, "start")}
    # Values stay out at first: an option may replace a value that the new range would refuse.
    no_values: dict[str, Any] = {"at": None, "start": None} if any(given.values()) else {}
    bare = Model(**keywords | no_values)
    known = [*bare.names, *other_names]
    tables = {what: as_table(keywords.get(what), what) for what in given}
    for what, table in given.items():
        given[what] = {_known(key, f"--{what}", known, bare): value for key, value in table.items()}
    point = {bare.variable, *bare.parameters}
    if point & given["at"].keys() and not call:
        # A point given as an option takes the place of the file's, whichever coordinate each names.
        tables["at"] = {key: value for key, value in tables["at"].items() if key not in point}
    for key in tables["at"].keys() - {*known, ORDER}:
        if likely := closest(key.name, map(str, set(known) - tables["at"].keys())):
            raise ModelError(f"[at] names {key}, which is not in the model; did you mean {likely}?")
    keywords |= {what: tables[what] | given[what] for what in given}
    model = Model(**keywords) if any(given.values()) else bare
    if not estimate and not isinstance(source, Model):  # in a fit, e is a column or else an error
        _remark_on_e(model)
    return model


def _remark_on_e(model: Model) -> None:
    e = Symbol("e")
    is_free = e in model.constants and e not in model.at and e not in model.range
    if is_free and any(p.base == e and not p.exp.is_number for p in model.fixed_log_density.atoms(Pow)):
        logging.getLogger("symasym").warning(
            "Note: e is a free constant in this model. For the exponential function write exp(...)."
        )


def _keywords(source: Any, variable: Any) -> dict[str, Any]:
    if isinstance(source, Model):
        return source.keywords()
    if isinstance(source, Mapping):
        check_keys(source, MODEL_KEYS, "the model")
        return dict(source)
    if is_path(source):
        path = Path(source)
        return {"name": path.stem} | read_model_file(path)
    if is_random_variable(source):
        return random_variable_keywords(source, as_symbol(variable or "y", "variable"))
    if isinstance(source, str | Expr):
        return {"log_density": source}
    raise UsageError(
        "a model is a log-density as text, a .toml file, a family's name, a SymPy expression, "
        f"a sympy.stats variable or a Model, not {type(source).__name__}"
    )


def _known(key: Symbol, option: str, known: list[Symbol], model: Model) -> Symbol:
    if key in known or key == ORDER:
        return key
    if key.name in ("theta", "θ") and len(model.parameters) == 1:
        return model.parameters[0]
    hint = suggestion(key.name, map(str, known))
    raise UsageError(f"{option} names {key}, which is not in the model; {hint}")
