"""A program becomes files: a printer gives the statements, and templates/code/ their shape."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from symasym import __version__
from symasym.codegen.loops import loop_of
from symasym.codegen.naming import in_ascii, in_c_comment, in_docstring, on_one_line
from symasym.codegen.printer import Printed, Printer
from symasym.codegen.program import Function, Program, leaves
from symasym.codegen.targets.c import CPrinter
from symasym.codegen.targets.mpmath import MpmathPrinter
from symasym.codegen.targets.numba import NumbaPrinter
from symasym.codegen.targets.numpy import NumpyPrinter
from symasym.templating import environment

if TYPE_CHECKING:
    from jinja2 import Environment

_PYTHON_PRINTERS = {"numpy": NumpyPrinter, "mpmath": MpmathPrinter, "numba": NumbaPrinter}
_WIDTH = 100


@dataclass(frozen=True)
class Entry:
    """A public function, with the names that the printer gave to its parts."""

    function: Function
    body: Printed | None
    prepare: Printed | None = None
    point: Printed | None = None


def _folded(line: str, indent: int, more: int = 4) -> str:
    """A line broken at spaces, which must all be inside brackets or in C."""
    lead = " " * (indent + len(line) - len(line.lstrip()))
    options: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
    if len(line) + indent <= _WIDTH:
        return " " * indent + line
    return textwrap.fill(
        line.strip(), _WIDTH, initial_indent=lead, subsequent_indent=lead + " " * more, **options
    )


def _python_statement(line: str, indent: int = 4) -> str:
    """A statement, with brackets added where it is too long for one line."""
    match = re.fullmatch(r"( *)(return |if |.*? = )(.*?)(:?)", line)
    if len(line) + indent <= _WIDTH or match is None:
        return _folded(line, indent)
    spaces, head, value, colon = match.groups()
    indent += len(spaces)
    # The "=" is outside the brackets, so no line may break beside it.
    head = f"({head[:-3]})\0=\0" if len(head) > _WIDTH // 2 else head
    opening = _folded(f"{head}(", indent).replace("\0", " ")
    return "\n".join([opening, _folded(value, indent + 4, 0), " " * indent + ")" + colon])


def _paragraphs(text: str, indent: int = 0) -> list[str]:
    return [
        line for part in text.split("\n") for line in textwrap.wrap(on_one_line(part), 90 - indent) or [""]
    ]


def _docstring(text: str, indent: int = 4) -> str:
    first, *others = map(in_docstring, _paragraphs(text, indent) or [""])
    lines = [f'"""{first}', *others, '"""'] if others else [f'"""{first}"""']
    return textwrap.indent("\n".join(lines), " " * indent)


def _comment(text: str) -> str:
    first, *others = map(in_c_comment, _paragraphs(text))
    return (
        "\n".join([f"/* {first}", *(f" * {line}".rstrip() for line in others), " */"])
        if others
        else f"/* {first} */"
    )


def _string_lines(text: str) -> list[str]:
    return [repr(line) for line in textwrap.wrap(on_one_line(text), 80, drop_whitespace=False)]


def _arranged(layout: Any, name: str) -> str:
    """Python for the result, made from the flat outputs."""
    if isinstance(layout, Mapping):
        return (
            "{"
            + ", ".join(f'"{in_ascii(key)}": {_arranged(part, name)}' for key, part in layout.items())
            + "}"
        )
    if isinstance(layout, tuple):
        return f"({', '.join(_arranged(part, name) for part in layout)}{',' * (len(layout) == 1)})"
    return f"{name}[{layout}]"


def _order_of(layout: Any) -> str:
    """In words, what the flat outputs are."""
    if isinstance(layout, Mapping) and all(isinstance(part, int) for part in layout.values()):
        return ", ".join(layout)
    is_table = isinstance(layout, tuple) and isinstance(layout[0], tuple)
    return f"{len(list(leaves(layout)))} values" + ", row by row" * is_table


@cache
def _templates() -> "Environment":
    found = environment()
    found.filters |= {
        "folded": _folded,
        "statement": _python_statement,
        "docstring": _docstring,
        "comment": _comment,
        "string_lines": _string_lines,
        "arranged": _arranged,
        "order_of": _order_of,
        "as_keyword": "{0}={0}".format,
        "as_element": "{0}[i]".format,
    }
    return found


def _printed(program: Program, printer: Printer, has_loops: bool) -> tuple[list[Printed], list[Entry]]:
    routines: list[Printed] = []
    entries = []
    for function in program.functions:
        parts = []
        if function.routine is not None:
            routines += printer.print([function.routine])
            parts.append(routines[-1])
        if has_loops and function.is_hot:
            loop = loop_of(function, printer.unrolled)
            routines += printer.print([loop.prepare]) if loop.prepare.outputs else []
            prepare = routines[-1] if loop.prepare.outputs else None
            routines += printer.point(loop.point)
            entries.append(Entry(function, parts[0], prepare, routines[-1]))
        else:
            entries.append(Entry(function, parts[0] if parts else None))
    return routines, entries


def rendered(program: Program, target: str, stem: str) -> dict[str, str]:
    """{suffix: text}. For C, `stem` is the name of the header and the start of each function's."""
    prefix = in_ascii(stem) if in_ascii(stem)[:1].isalpha() else f"model_{in_ascii(stem)}"
    printer = CPrinter(prefix) if target == "c" else _PYTHON_PRINTERS[target](reserved=_helpers(target))
    routines, entries = _printed(program, printer, target in ("numba", "c"))
    facts = "\n".join(map(on_one_line, program.facts))
    made = (
        f"Generated by symasym {__version__} for the {target} target. Export it again instead of editing it."
    )
    context = {
        "about": f"{on_one_line(program.title)}\n\n{made}\n\n{facts}",
        "routines": routines,
        "entries": entries,
        "printer": printer,
        "uses": printer.uses,
        "code": "\n".join(line for routine in routines for line in (*routine.statements, *routine.results)),
        "has_ambiguous_name": any(
            name in ("l", "I", "O") for routine in routines for name in routine.parameters
        ),
        "stem": stem,
        "prefix": prefix,
    }
    names = {".c": "c_source", ".h": "c_header"} if target == "c" else {".py": target}
    return {
        suffix: _templates().get_template(f"code/{name}.jinja").render(context)
        for suffix, name in names.items()
    }


def _helpers(target: str) -> list[str]:
    """The private names that a Python template defines for itself."""
    loader = _templates().loader
    assert loader is not None
    names = (f"{target}.jinja", "numpy_control.txt", "numpy_floats.txt", "blocks.txt", "numba_vector.jinja")
    texts = [loader.get_source(_templates(), f"code/{name}")[0] for name in names]
    return re.findall(r"^(?:def |class )?(_\w+)", "\n".join(texts), flags=re.MULTILINE)


def render(template: str, **context: Any) -> str:
    return _templates().get_template(f"code/{template}").render(context)
