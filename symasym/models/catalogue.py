"""The catalogue: one file in families/ for each family."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from sympy import Expr, Symbol

from symasym.errors import ModelError, UsageError
from symasym.models.family import Family
from symasym.models.files import is_path, read_model_file
from symasym.models.functions import FUNCTIONS
from symasym.models.inputs import as_expression, as_table
from symasym.models.model import Model
from symasym.models.reader import read_call
from symasym.models.tokens import closest

_FOLDER = Path(__file__).parent / "families"
_CALL = re.compile(r"\s*([A-Za-z]\w*)\s*(\(.*)?", re.DOTALL)
_NAMED_ARGUMENT = re.compile(r"[(,]\s*\w+\s*=(?!=)")
Call = tuple[Family, dict[Symbol, Expr]]


def families() -> dict[str, Family]:
    """Every family in the catalogue, by name.

    >>> families()["t"]
    t(df, loc, scale)
    """
    return {name: _family(name) for name in _names()}


def family_call(source: Any) -> Call | None:
    """The family and the arguments that `source` names, or None if it is some other kind of model."""
    if isinstance(source, Family):
        return source, {}
    if is_path(source):
        content = read_model_file(Path(source))
        return (Family.from_file(Path(source).stem, content), {}) if "family" in content else None
    match = _CALL.fullmatch(source) if isinstance(source, str) else None
    if match is None:
        return None
    name, rest = match.group(1), match.group(2) or ""
    # gamma(3) and t(5) are families; gamma(theta)*y and t(y - 1) are attempts at a log-density.
    if (
        rest
        and not _NAMED_ARGUMENT.search(rest)
        and (_find(name) is None or re.search(r"\by\b|\).", rest.strip()))
    ):
        return None
    if (family := _find(name)) is not None:
        return family, family.bind(*read_call(source))
    if name in FUNCTIONS or name in ("y", "theta"):
        return None
    raise _unknown(name)


def regression_model(family: Any, at: Any = None) -> Model:
    """One row of a regression with a family such as "t(df=5)". `at` may fix more of its arguments."""
    call = family_call(family)
    if call is None:
        raise UsageError(f"{str(family)!r:.60} is not a family; `symasym families` lists them")
    found, given = call
    fixed = {key: value for key, value in as_table(at, "at").items() if key in found.arguments}
    return found.regression(given | {key: as_expression(value, f"at {key}") for key, value in fixed.items()})


@cache
def _names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


@cache
def _content(name: str) -> dict[str, Any]:
    return read_model_file(_FOLDER / f"{name}.toml")


@cache
def _family(name: str) -> Family:
    return Family.from_file(name, _content(name))


def _aliases() -> dict[str, str]:
    return {alias: name for name in _names() for alias in _content(name)["family"].get("aliases", ())}


def _find(name: str) -> Family | None:
    if name in _names():
        return _family(name)
    if name in FUNCTIONS and name != "binomial":  # the usual start of a typed model: no need to read files
        return None
    name = _aliases().get(name.lower(), name.lower())
    return _family(name) if name in _names() else None


def _unknown(name: str) -> ModelError:
    likely = closest(name, [*_names(), *_aliases()])
    hint = f"did you mean {_aliases().get(likely, likely)}? " if likely else ""
    return ModelError(f"{name} is not a family; {hint}`symasym families` lists them")
