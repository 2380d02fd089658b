"""Reading a model file."""

import os
import tomllib
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from symasym.errors import ModelError
from symasym.models.limits import MAX_CHARACTERS
from symasym.models.tokens import suggestion

_TABLES = ("define", "range", "at", "start")
_TOP_KEYS = ("name", "log_density", "density", "variable", "parameters", "pivot", "discrete", "mean")
MODEL_KEYS = (*_TOP_KEYS, *_TABLES)


def is_path(source: Any) -> bool:
    return isinstance(source, os.PathLike) or (isinstance(source, str) and source.lower().endswith(".toml"))


def check_keys(table: Iterable[Any], keys: Sequence[str], where: str) -> None:
    for key in table:
        if key not in keys:
            raise ModelError(f"{where} has an unknown key {key!r}; {suggestion(str(key), keys)}")


def read_model_file(path: Path) -> dict[str, Any]:
    """The keys and values in a model file, with decimals kept exact."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1).replace("\N{NO-BREAK SPACE}", " ")
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ModelError(f"{path} is not UTF-8 text; save it again with the encoding UTF-8") from None
    if len(text) > MAX_CHARACTERS:
        raise ModelError(f"{path} is past the limit of {MAX_CHARACTERS} characters")
    try:
        content = tomllib.loads(text, parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{path} is not valid TOML: {error}{_line_and_mend(text, str(error))}") from None
    check_keys(content, (*MODEL_KEYS, "family"), str(path))
    for table in _TABLES:
        for key in ("log_density", "density", "variable", "parameters", "pivot", "discrete"):
            if isinstance(content.get(table), dict) and key in content[table]:
                raise ModelError(f"in {path}, {key} is under [{table}]; move it above the first table")
    return content


def _line_and_mend(text: str, message: str) -> str:
    _, found, rest = message.rpartition("(at line ")
    lines = text.split("\n")
    line = lines[int(rest.partition(",")[0]) - 1] if found else lines[-1]
    if any(quote in line for quote in "“”‘’„"):
        mend = 'use straight quotes, "like these"'
    elif not line.partition("=")[0].isascii():
        mend = 'put a name with letters outside ASCII in quotes, as in "θ" = 1'
    elif "Invalid value" in message or "Unclosed array" in message or "Expected newline" in message:
        mend = 'put names and expressions in quotes, as in "-pi/2"; a bare number takes "." and a plain "-"'
    else:
        return f"\n  {line:.100}"
    return f"\n  {line:.100}\n{mend}"
