"""The array after each step: a closed form where one is short, and otherwise a number or the entry's name.

Row 0 is left out, since the steps need none of it and it is found afterwards from the integral.
"""

from collections.abc import Mapping, Sequence

from sympy import Expr, Rational, Symbol

from symasym.algebra.definitions import is_long
from symasym.algebra.polynomials import Polynomial, Ring
from symasym.reports.latex.layout import entry_name
from symasym.reports.latex.measure import width
from symasym.reports.latex.model_sheet import ModelSheet
from symasym.reports.latex.text import Notation
from symasym.theory.records import Index, invariant_names
from symasym.theory.step_formulas import step_formulas
from symasym.theory.symbols import n

Entries = Mapping[Index, Expr | None]
Equations = list[tuple[str, Expr | None]]
LETTERS = "a", r"\tilde{a}", "b", "c"
RAW, STANDARDISED = 0, 1
"""The first two steps. The others change the parameter and the variable."""
WIDEST_NUMBER = 9
"""In ems. A number with a wider closed form is rounded."""
LONGEST_ENTRY = 2.5
"""In lines, with the definitions that it needs."""
MOST_TERMS = 400
MOST_NODES_IN_A_CELL = 120


def expression(polynomial: Polynomial, ring: Ring) -> Expr | None:
    """A polynomial in SymPy, or None if no page could hold it."""
    polynomial = ring.zero + polynomial
    return ring.expression(polynomial) if len(polynomial) <= MOST_TERMS else None


class Arrays:
    """The arrays of the first four steps, and the formulas for them that hold in every model."""

    def __init__(self, sheet: ModelSheet) -> None:
        self.sheet, self.expansion = sheet, sheet.expansion
        degree = self.expansion.degree
        self._steps, self._ring = step_formulas(degree, self.expansion.form)
        self._places = [(i, j) for i in range(1, degree + 1) for j in range(degree + 1 - i)]
        self._standardised = {
            Symbol(f"s_{i}_{j}"): Notation(entry_name(LETTERS[STANDARDISED], (i, j))) for i, j in self._places
        }

    def _formula(self, polynomial: Polynomial) -> Expr | None:
        found = expression(polynomial, self._ring)
        return None if found is None else found.xreplace(self._standardised)

    def _general(self, step: int, place: Index) -> Polynomial:
        return (self._steps.start, self._steps.reparametrised, self._steps.transformed)[step - 1](*place)

    def _entries(self, step: int) -> Entries:
        if self.expansion.model is not None:
            return {(i, j): self.expansion.steps[step].array[i][j] for i, j in self._places}
        if step == RAW:
            return {place: Notation(entry_name("a", place)) for place in self._places} | {(1, 0): Rational(0)}
        return {place: self._formula(self._general(step, place)) for place in self._places}

    def _changes(self, step: int, place: Index) -> bool:
        """Whether a step changes an entry in the generic model."""
        return step <= STANDARDISED or self._general(step, place) != self._general(step - 1, place)

    def marked(self, step: int) -> list[Index]:
        """The entries that a step changes in this model."""
        if step == RAW:
            return []
        before = self._entries(step - 1)
        return [
            place
            for place, entry in self._entries(step).items()
            if self._changes(step, place) and (entry is None or entry != before[place])
        ]

    def after(self, step: int) -> str:
        """The array, with the entries that the step changed marked, and the wide ones after it."""
        sheet, entries, marked = self.sheet, self._entries(step), self.marked(step)
        closed = {place: entry and sheet.closed(entry) for place, entry in entries.items()}
        last_change = {p: max(k for k in range(step + 1) if self._changes(k, p)) for p in entries}
        names = {place: entry_name(LETTERS[last_change[place]], place) for place in entries}
        rounded = {place: None if entry is None else sheet.decimal(entry) for place, entry in entries.items()}
        short = {p: names[p] if rounded[p] is None else sheet.line(rounded[p]) for p in entries}
        full = {p: sheet.line(entry) if self._fits(entry) else short[p] for p, entry in closed.items()}
        full |= {p: short[p] for p in entries if rounded[p] is not None and width(full[p]) > WIDEST_NUMBER}
        first_row = {(0, j): r"\ast" for j in range(self.expansion.degree + 1)}
        cells = sheet.cells(first_row | full, first_row | short)
        named = [p for p in sorted(entries, key=sum) if cells[p] == names[p] and (p in marked or step == RAW)]
        listed = [(names[p], closed[p]) for p in named if closed[p] != Notation(names[p])]
        return sheet.matrix(cells, marked, sheet.within(listed, self._budget(step), LONGEST_ENTRY)[0], ".")

    def _fits(self, entry: Expr | None) -> bool:
        return (
            entry is not None
            and not is_long(entry, MOST_NODES_IN_A_CELL)
            and self.sheet.is_self_contained(entry)
        )

    def _budget(self, step: int) -> int:
        """In lines. The raw entries are the model's own, so they get the most."""
        lines = max(2 * self.expansion.degree - 4, 4)
        if step == RAW or self.expansion.model is None:
            return lines * (3 if step == RAW else 2)
        return lines if self.expansion.form == "exponential" else lines // 2  # its proofs are longer

    def substitution(self, step: int) -> list[Sequence]:
        """The new coordinate in this model, if it is short."""
        ((new, series),) = self.expansion.steps[step].substitution
        (theta, _), (y, _) = self.expansion.steps[STANDARDISED].substitution
        self.sheet.name(theta, f"\\tilde{{{self.sheet.theta}}}")
        self.sheet.name(y, f"\\tilde{{{self.sheet.y}}}")
        is_closed = self.sheet.closed(series) == series and self.sheet.is_self_contained(series)
        return self.sheet.within([(self.sheet.line(new), series)], 2)[0] if is_closed else []

    def coefficients(self, name: str, degree: int) -> Equations:
        """The derivatives t_k or x_k of the new coordinate, in every model."""
        return [(f"{name}_{{{k}}}", self._formula(getattr(self._steps, name)(k))) for k in range(2, degree)]

    def changed(self, step: int, degree: int) -> Equations:
        """The entries through that degree that the step changes and does not set by rule, in every model."""
        places = [(i, j) for i, j in invariant_names(degree) if self._changes(step, (i, j))]
        return [
            (entry_name(LETTERS[step], place), self._formula(self._general(step, place))) for place in places
        ]

    def invariant(self, place: Index) -> Expr | None:
        """An invariant in the standardised entries."""
        found = self._formula(self._steps.invariant(*place))
        return found and found * n ** Rational(sum(place) - 2, 2)
