"""The options that describe a model, as the keyword arguments of the Python functions."""

from argparse import Namespace
from typing import Any

from symasym.errors import UsageError


def model_options(args: Namespace) -> dict[str, Any]:
    ranges = _pairs(args.range, "--range", "NAME=LOW,HIGH")
    return {
        "variable": args.variable,
        "parameters": args.parameter,
        "at": _pairs(args.at, "--at", "NAME=VALUE") or None,
        "range": {name: _ends(name, text) for name, text in ranges.items()} or None,
        "start": _pairs(args.start, "--start", "NAME=VALUE") or None,
    }


def _pairs(words: list[str] | None, option: str, form: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for word in words or ():
        name, _, value = (part.strip() for part in word.partition("="))
        if not name or not value:
            raise UsageError(f"{option} takes {form}, not {word!r}")
        if pairs.setdefault(name, value) != value:
            raise UsageError(f"{option} gives {name} twice, as {pairs[name]} and as {value}")
    return pairs


def _ends(name: str, text: str) -> tuple[str, str]:
    """Split at the comma that is outside all brackets."""
    commas = [
        k
        for k, character in enumerate(text)
        if character == "," and text.count("(", 0, k) == text.count(")", 0, k)
    ]
    if len(commas) != 1:
        raise UsageError(f"--range takes NAME=LOW,HIGH, such as {name}=0,inf, not {name}={text}")
    return text[: commas[0]], text[commas[0] + 1 :]
