"""Displayed formulas that fit the page: long sums are broken, and long pieces are named and defined once."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count
from math import inf
from typing import NamedTuple

from sympy import Basic, Expr, S

from symasym.algebra.definitions import is_long
from symasym.reports.latex.measure import width
from symasym.reports.latex.terms import Factor, Sum, Term, arrange
from symasym.reports.latex.typeset import Printer, split_fraction
from symasym.theory.records import Index

PAGE_WIDTH = 47.5
"""The text width that the preamble sets, in ems."""
PAPER_WIDTH = 33.0
"""A width that fits the text of LaTeX's standard classes."""
INDENT = 3.0
COLUMN_GAP = 1.4
WIDEST_REPEATED = 5.0
CHARACTERS_AN_EM = 6
"""LaTeX that is denser than this is fractions within fractions, which count as more than their width."""
MOST_NODES = 5000
MOST_NAMED_OMISSIONS = 4
LINES_IN_ONE_DISPLAY = 200  # amsmath holds a whole display in memory


class Equation(NamedTuple):
    left: str
    """LaTeX."""
    right: Expr
    after: str = ""
    """LaTeX that follows the right side, such as a remainder."""
    relation: str = "="


class Sheet:
    """The formulas of one document, in the order in which they are read."""

    def __init__(self, room: float = PAGE_WIDTH, letter: str = "U") -> None:
        self.room = room
        self._names: dict[Expr, str] = {}
        self._printer = Printer(self._names)
        self._fresh_names = (f"{letter}_{{{k}}}" for k in count(1))
        self._undefined: list[Expr] = []

    def line(self, expr: Expr) -> str:
        """The expression on one line, with the names given so far."""
        return self._printer.doprint(expr)

    def name(self, expr: Expr, tex: str) -> None:
        """From here on, write `tex` for the expression."""
        self._names[expr] = tex

    def display(self, equations: Iterable[Sequence], end: str = ".") -> str:
        """Displayed equations (left, right[, after[, relation]]), then the definitions of new names."""
        rows = [Equation(left, S(right), *rest) for left, right, *rest in equations]
        self._introduce([row.right for row in rows])
        broken = [self._broken(row) for row in rows]
        return self._aligned(rows, broken, "," if self._undefined else end) + self._definitions(end)

    def listing(
        self, equations: Iterable[Sequence], budget: float = 20, rest: str = "too long to print"
    ) -> str:
        """Like `display`, for the equations that fit in that many lines. `rest` is said of the others."""
        shown, omitted = self.within(equations, budget)
        if not omitted:
            return self.display(shown)
        *others, last = [f"${left}$" for left in omitted[:MOST_NAMED_OMISSIONS]]
        if len(omitted) > MOST_NAMED_OMISSIONS:
            others, last = [*others, last], "the others"
        remark = f"{', '.join(others)} and {last} are {rest}." if others else f"{last} is {rest}."
        return f"{self.display(shown, ';')}\n{remark}" if shown else remark

    def within(
        self, equations: Iterable[Sequence], budget: float, longest: float = inf
    ) -> tuple[list[Sequence], list[str]]:
        """The equations that fit in that many lines, and the left sides of the others.

        A right side of None is known to be too long.
        """
        shown: list[Sequence] = []
        omitted, counted = [], set()
        for equation in equations:
            left, right = equation[:2]
            parts = (
                [] if right is None else [S(right), *(p for p in self._pending(S(right)) if p not in counted)]
            )
            needed = sum(map(self._lines_needed, parts)) if parts else inf
            if needed <= min(budget, longest):
                shown.append(equation)
                counted.update(parts[1:])
                budget -= needed
            else:
                omitted.append(left)
        return shown, omitted

    def array(
        self,
        rows: Sequence[Sequence[Expr]],
        letter: str = "a",
        marked: Collection[Index] = (),
        end: str = ".",
    ) -> str:
        """A triangular array with the marked entries shaded. Entries too wide for it follow it, by name."""
        entries = {(i, j): entry for i, row in enumerate(rows) for j, entry in enumerate(row)}
        names = {place: entry_name(letter, place) for place in entries}
        cells = self.cells({place: self.line(entry) for place, entry in entries.items()}, names)
        listed = [
            (cell, entries[place]) for place, cell in cells.items() if cell != self.line(entries[place])
        ]
        return self.matrix(cells, marked, listed, end)

    def cells(self, full: Mapping[Index, str], short: Mapping[Index, str]) -> dict[Index, str]:
        """The full cells, with the widest replaced by their short forms until the array fits."""
        cells = dict(full)
        for place in sorted(cells, key=lambda place: -width(cells[place])):
            if _matrix_width(cells) > self.room and width(short[place]) < width(cells[place]):
                cells[place] = short[place]
        return cells

    def matrix(
        self, cells: Mapping[Index, str], marked: Collection[Index], listed: Sequence[Sequence], end: str
    ) -> str:
        shaded = {
            place: f"\\symasymchanged{{{tex}}}" if place in marked else tex for place, tex in cells.items()
        }
        fitted = self._scaled(bracketed(shaded), _matrix_width(cells), self.room)
        shown = f"\\[\n{fitted}{',' if listed else end}\n\\]"
        return f"{shown}\nwith\n{self.display(listed, end)}" if listed else shown

    def _lines_needed(self, expr: Expr) -> float:
        if is_long(expr, MOST_NODES):
            return inf
        tex = self.line(expr)
        return max(4 + width(tex), len(tex) / CHARACTERS_AN_EM) / (0.75 * self.room)

    def _pending(self, expr: Expr) -> list[Expr]:
        """The meanings of the symbols in `expr` that have yet to be defined. A plain sheet has none."""
        return []

    def _meaning(self, piece: Expr) -> Expr:
        return piece

    def _introduce(self, exprs: list[Expr]) -> None:
        """Name each long function value that comes several times."""
        found = Counter(part for expr in exprs for part in self._calls(expr))
        for call, times in found.items():
            if times >= 3 and width(self.line(call)) > WIDEST_REPEATED:
                self._give_name(call)

    def _calls(self, expr: Basic) -> Iterator[Expr]:
        if expr not in self._names:
            for argument in expr.args:
                yield from self._calls(argument)
            if expr.is_Function and isinstance(expr, Expr):
                yield expr

    def _give_name(self, piece: Expr) -> None:
        self._names[piece] = next(self._fresh_names)
        self._undefined.append(piece)

    def _definitions(self, end: str) -> str:
        rows, broken = [], []
        while self._undefined:
            piece = self._undefined.pop(0)
            name = self._names.pop(piece)
            rows.append(Equation(name, self._meaning(piece)))
            broken.append(self._broken(rows[-1]))
            self._names[piece] = name
        return f"\nwhere\n{self._aligned(rows, broken, end)}" if rows else ""

    def _broken(self, row: Equation) -> list[str]:
        """The right side in fragments, between which a line may break."""
        room = self.room - min(width(row.left), self.room / 4) - INDENT - 2
        fragments = (
            [self.line(row.right)] if row.right in self._names else self._sum(arrange(row.right), room)
        )
        if row.right == 0 and row.after.startswith("+ O"):
            return [row.after.removeprefix("+ ")]
        return [*fragments, row.after] if row.after else fragments

    def _sum(self, terms: Sum, room: float) -> list[str]:
        fragments = []
        for term in terms:
            first, *rest = self._term(term, room)
            fragments += [f"{'-' if term.coefficient < 0 else '+'} {first}", *rest]
        return [fragments[0].removeprefix("+ "), *fragments[1:]]

    def _term(self, term: Term, room: float) -> list[str]:
        whole = self._printer.magnitude(term)
        if width(whole) <= room:
            return [whole]
        above, below = split_fraction(term)
        sums = [f for f in above if _is_sum(f) and f[0] not in self._names and self._width(f) > room / 3]
        others = [factor for factor in above if factor not in sums]
        for side in (others, below):
            self._shorten(side, 0.8 * room)
        head = self._printer.product(others, is_alone=bool(below))
        if below:
            head = f"\\frac{{{head}}}{{{self._printer.product(below)}}}"
        fragments = [] if sums and head == "1" else [self._scaled(head, width(head), room)]
        for base, _ in sums:
            inner = self._sum(base if isinstance(base, tuple) else arrange(base), room - 2)
            size = "Big" if any(r"\frac" in fragment for fragment in inner) else "big"
            inner[0] = f"\\{size}l({inner[0]}"
            inner[-1] += f"\\{size}r)"
            if len(fragments) == 1 and width(fragments[0] + inner[0]) <= room:
                inner[0] = f"{fragments.pop()} {inner[0]}"
            elif fragments:
                inner[0] = f"\\times {inner[0]}"
            fragments += inner
        return fragments

    def _width(self, factor: Factor) -> float:
        return width(self._printer.power(*factor))

    def _shorten(self, factors: list[Factor], room: float) -> None:
        """Name the widest parts of a product until it fits."""
        while width(self._printer.product(factors)) > room:
            parts = [part for factor in factors for side in factor for part in self._nameable(side, room)]
            if not parts:
                return
            self._give_name(max(parts, key=lambda part: width(self.line(part))))

    def _nameable(self, expr: Basic | Sum, room: float) -> list[Expr]:
        """The outermost sums and products in an expression that a name would shorten."""
        if isinstance(expr, tuple) or expr in self._names or expr.is_Atom:
            return []
        if expr.is_Add or expr.is_Mul:
            return [expr] if width(self.line(expr)) > room / 8 else []
        return [part for argument in expr.args for part in self._nameable(argument, room)]

    def _scaled(self, tex: str, needed: float, room: float) -> str:
        """The last resort for what cannot be broken, such as a very long name or number."""
        return tex if needed <= room else f"\\resizebox{{{room - 2:.0f}em}}{{!}}{{$\\displaystyle {tex}$}}"

    def _aligned(self, rows: list[Equation], broken: list[list[str]], end: str) -> str:
        for fragments in broken[:-1]:
            fragments[-1] += ","
        broken[-1][-1] += end
        whole = [
            f"{row.left} &{row.relation} {' '.join(parts)}" for row, parts in zip(rows, broken, strict=True)
        ]
        lines = self._side_by_side(whole) or self._stacked(rows, broken)
        blocks = [lines[k : k + LINES_IN_ONE_DISPLAY] for k in range(0, len(lines), LINES_IN_ONE_DISPLAY)]
        return "\n".join("\\begin{align*}\n" + " \\\\\n".join(block) + "\n\\end{align*}" for block in blocks)

    def _side_by_side(self, whole: list[str]) -> list[str]:
        """Short equations in as many columns as fit; nothing if they need a line each."""
        sides = [[_measured(side) for side in equation.split("&", 1)] for equation in whole]
        if sum(map(sum, sides)) + 2 * len(whole) - 2 <= self.room:
            return [r" \qquad ".join([whole[0], *(equation.replace("&", "", 1) for equation in whole[1:])])]
        most = min(len(whole), 5) if len(whole) > 3 else 1
        for columns in range(most, 0, -1):
            needed = sum(max(pair[k] for pair in sides[c::columns]) for c in range(columns) for k in (0, 1))
            if needed + 2 * columns <= self.room:
                return [" & ".join(whole[k : k + columns]) for k in range(0, len(whole), columns)]
        return []

    def _stacked(self, rows: list[Equation], broken: list[list[str]]) -> list[str]:
        widest_left = max(width(row.left) for row in rows)
        is_flush = widest_left > self.room / 4
        lines = []
        for row, fragments in zip(rows, broken, strict=True):
            left = self._scaled(row.left, width(row.left), self.room - 2)
            lines.append(f"&{left} {row.relation}" if is_flush else f"{left} &{row.relation}")
            margin = 0 if is_flush else widest_left
            used = (width(row.left) if is_flush else margin) + 1.4
            for fragment in fragments:
                if used + _measured(fragment) > self.room and (is_flush or fragment is not fragments[0]):
                    lines.append(r"&\qquad {}")
                    used = margin + 2
                lines[-1] += f" {fragment}"
                used += _measured(fragment)
        return lines


def _measured(tex: str) -> float:
    """The width of a fragment, which may have been scaled down."""
    before, is_scaled, after = tex.partition(r"\resizebox{")
    if not is_scaled:
        return width(tex)
    return width(before) + float(after.partition("em")[0]) + _measured(after.partition("$}")[2])


def _is_sum(factor: Factor) -> bool:
    base, power = factor
    return power is S.One and (isinstance(base, tuple) or base.is_Add)


def entry_name(letter: str, place: Index) -> str:
    return f"{letter}_{{{place[0]}{',' * (max(place) > 9)}{place[1]}}}"


def bracketed(cells: Mapping[Index, str]) -> str:
    """A triangular array of math-mode cells, in brackets."""
    rows, columns = (1 + max(place[k] for place in cells) for k in (0, 1))
    lines = [
        " & ".join(f"\\displaystyle {cells[i, j]}" for j in range(columns) if (i, j) in cells)
        for i in range(rows)
    ]
    body = "".join(f"{line} \\\\[{2.2 if 'frac' in line else 0.4}ex]\n" for line in lines[:-1])
    return f"\\left(\\begin{{array}}{{{'c' * columns}}}\n{body}{lines[-1]}\n\\end{{array}}\\right)"


def _matrix_width(cells: Mapping[Index, str]) -> float:
    columns = {j for _, j in cells}
    widths = (max(width(tex) for (_, j), tex in cells.items() if j == column) for column in columns)
    return sum(widths) + COLUMN_GAP * len(columns) + 2.8
