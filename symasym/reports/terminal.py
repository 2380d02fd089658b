"""A derivation as plain text."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sympy import Add, Expr, Mul, Symbol

from symasym.algebra.root import root
from symasym.models.printer import write_expression
from symasym.theory.expansion import Expansion

if TYPE_CHECKING:
    from symasym.theory.results import Results

WIDTH = 110
_MOST_TERMS = 40
"""Longer series of the canonical model are left to --json and to the report."""
_ROOTS = {
    4: "  root(f, z, a, b) is the z between a and b at which f is zero.",
    5: "  root(f, z, a, b, h) is the z between a and b at which f is zero and h is highest.",
}


def derivation_text(expansion: Expansion, steps: bool, results: "Results | None") -> str:
    return _Page(expansion).write(steps, results)


def _line(name: str, text: str) -> list[str]:
    head = f"  {name} = "
    return textwrap.wrap(
        text, WIDTH, initial_indent=head, subsequent_indent=" " * min(len(head), 16), break_long_words=False
    )


def _text(expr: Expr) -> str:
    terms = Add.make_args(expr)
    if len(terms) > 10 * _MOST_TERMS:
        return f"a sum of {len(terms):,} terms, which --json gives"
    return write_expression(expr)


def _collected(term: Expr, *variables: Symbol) -> Expr:
    """A polynomial in the variables, as a sum over the products of invariants in it."""
    outside, polynomial = term.as_independent(*variables, as_Add=False)
    groups = defaultdict(list)
    for part in Add.make_args(polynomial):
        number, rest = part.as_coeff_Mul()
        invariants, powers = rest.as_independent(*variables, as_Add=False)
        groups[invariants].append(number * powers)
    return Add(*(Mul(outside, key, *Add(*parts).primitive()) for key, parts in groups.items()))


def array_lines(rows: Sequence[Sequence[Expr]]) -> list[str]:
    """The array in aligned columns. The widest entries move below it, until it fits."""
    cells = {(i, j): _text(entry) for i, row in enumerate(rows) for j, entry in enumerate(row)}
    below = {}

    def widths() -> list[int]:
        return [max(len(cells[i, j]) for i in range(len(rows) - j)) + 3 for j in range(len(rows))]

    for place in sorted(cells, key=lambda place: -len(cells[place])):
        label = "a[{},{}]".format(*place)
        if sum(widths()) <= WIDTH or len(cells[place]) <= len(label):
            break
        below[place], cells[place] = cells[place], label
    columns = widths()
    grid = [
        "  " + "".join(cells[i, j].ljust(columns[j]) for j in range(len(row))) for i, row in enumerate(rows)
    ]
    return [
        *map(str.rstrip, grid),
        *(line for place in sorted(below) for line in _line(cells[place], below[place])),
    ]


class _Page:
    def __init__(self, expansion: Expansion) -> None:
        self.expansion = expansion
        self.blocks: list[list[str]] = []
        self.defined: set[Any] = set()

    def write(self, steps: bool, results: "Results | None") -> str:
        expansion = self.expansion
        name = "The generic model" if expansion.model is None else " ".join(expansion.model.name.split())
        self.blocks.append(
            textwrap.wrap(f"{name}: local {expansion.form} form, degree {expansion.degree}", WIDTH)
        )
        if expansion.model is not None:
            self.section("Point", expansion.point)
        for meaning in expansion.definitions.values():
            self.blocks[-1] += [_ROOTS[len(meaning.args)]] if isinstance(meaning, root) else []
        self.blocks[-1] += [f"  This is the maximum where {_text(one)} > 0." for one in expansion.conditions]
        for number, step in enumerate(expansion.steps[:4] if steps else ()):
            self.section(f"Step {number}: {step.name}", dict(step.substitution), step.array)
        self.section("Invariants", expansion.invariants)
        if expansion.invariant_expansions:
            self.section("The invariants as n grows", expansion.invariant_expansions)
        x, t = expansion.symbols["x"], expansion.symbols["t"]
        self.defined |= set(expansion.symbols.values())
        self.section(f"Array (rows: derivatives by {t}; columns: by {x})", {}, expansion.array)
        self.distribution_function()
        for title, quantities in results.quantities().items() if results else ():
            self.section(title[0].upper() + title[1:], quantities)
        if results and results.notes:
            self.blocks.append(list(results.notes))
        checks = dict.fromkeys((*expansion.checks, *(results.checks if results else ())))
        self.blocks.append(
            ["Checks", *(f"  {'ok' if one.holds else 'FAILED'}: {one.claim}" for one in checks)]
        )
        return "\n\n".join("\n".join(block) for block in self.blocks)

    def section(
        self, title: str, quantities: Mapping[Any, Expr], rows: Sequence[Sequence[Expr]] = ()
    ) -> None:
        lines = [title, *self.equations(quantities.items()), *(array_lines(rows) if rows else ())]
        needed = self.expansion.field.definitions.needed_by(
            [*quantities.values(), *(e for row in rows for e in row)]
        )
        # What stands in this section under another name is not written out again.
        shown = {expr: Symbol(str(name)) for name, expr in quantities.items() if not expr.is_Atom}
        new = [
            (symbol, shown.get(meaning, meaning))
            for symbol, meaning in needed.items()
            if symbol not in self.defined
        ]
        new = [(symbol, meaning) for symbol, meaning in new if symbol != meaning]
        self.defined |= needed.keys()
        self.blocks.append([*lines, *([" where", *self.equations(new)] if new else ())])

    def equations(self, pairs: Iterable[tuple[Any, Expr]]) -> list[str]:
        lines = []
        for name, expr in pairs:
            value = None if expr.is_Integer else self.expansion.value(expr)
            lines += _line(str(name), _text(expr) + ("" if value is None else f" = {value:.10g}"))
        return lines

    def distribution_function(self) -> None:
        expansion = self.expansion
        x, t, y = expansion.symbols["x"], expansion.symbols["t"], expansion.y
        series = expansion.canonical.cdf_series
        shown = max(k for k in range(series.order + 1) if len(series[k]) <= _MOST_TERMS)
        terms = " + ".join(f"Q{k}" for k in range(1, series.order + 1))
        lines = ["Distribution function", f"  F({x}; {t}) = Phi({x} - {t}) + pdf({x} - {t})*({terms})"]
        lines += self.equations(
            (f"Q{k}", _collected(term, x, t))
            for k, term in enumerate(expansion.orders(series.truncated(shown)))
            if k
        )
        if shown < series.order:
            lines.append(f"  The terms after Q{shown} are long; --json and the report give them.")
        if expansion.model is not None and expansion.direction != 1:
            where = (
                "" if expansion.direction == -1 else f"Where {write_expression(expansion.direction)} is -1, "
            )
            lines.append(f"  {where}{x} falls as {y} rises, so the lower tail of {y} is 1 - F.")
        self.blocks.append(lines)
