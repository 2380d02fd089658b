"""A whole program: the functions that a user calls, and what the file says of itself."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from symasym.codegen.graph import Routine


@dataclass(frozen=True)
class Function:
    """The routine's parameters are the arguments and then the keywords."""

    name: str
    summary: str
    arguments: tuple[str, ...]
    keywords: tuple[str, ...]
    routine: Routine | None
    """None if the function only raises `refusal`."""
    layout: Any = 0
    """Where each output goes: its number, or a tuple or dict of layouts."""
    defaults: Mapping[str, str] = field(default_factory=dict)
    """As decimal numbers."""
    refusal: str = ""
    is_hot: bool = False
    """Worth a vectorised loop of its own."""


@dataclass(frozen=True)
class Program:
    title: str
    facts: tuple[str, ...]
    """Lines that say what the file was made from."""
    functions: tuple[Function, ...]


def leaves(nested: Any) -> Iterator[Any]:
    if isinstance(nested, Mapping | list | tuple):
        for part in nested.values() if isinstance(nested, Mapping) else nested:
            yield from leaves(part)
    else:
        yield nested


def mapped(function: Callable[[Any], Any], nested: Any) -> Any:
    if isinstance(nested, Mapping):
        return {key: mapped(function, part) for key, part in nested.items()}
    return (
        tuple(mapped(function, part) for part in nested)
        if isinstance(nested, list | tuple)
        else function(nested)
    )


def layout_of(nested: Any) -> Any:
    numbers = iter(range(len(list(leaves(nested)))))
    return mapped(lambda _: next(numbers), nested)
