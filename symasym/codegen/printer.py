"""Printing routines as statements. This is the part that all targets share, in Python's syntax."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import ClassVar

from symasym.codegen.graph import Node, Routine, in_order
from symasym.codegen.naming import unused_name
from symasym.codegen.primitives import PRIMITIVES
from symasym.errors import ModelError

CONTROL = ("call", "patch", "iterate")
LOGIC, COMPARISON, SUM, PRODUCT, ATOM = range(5)
"""How tightly a piece of text binds."""

Text = tuple[str, int]
_LONGEST_INLINE = 44


@dataclass(frozen=True)
class Printed:
    """A routine as text, for a template to lay out."""

    name: str
    parameters: tuple[str, ...]
    statements: tuple[str, ...]
    results: tuple[str, ...]
    summary: str


def with_callees(routines: Iterable[Routine]) -> list[Routine]:
    """The routines and all that they use, each after those that it uses."""
    found: dict[Routine, None] = {}

    def visit(routine: Routine) -> None:
        if routine not in found:
            for node in in_order(routine.outputs):
                if node.op in CONTROL:
                    visit(node.data)
            found[routine] = None

    for routine in routines:
        visit(routine)
    return list(found)


class Printer:
    """Prints the routines of one file."""

    target: ClassVar[str]
    words: ClassVar[dict[str, str]] = {"and": "{0} and {1}", "or": "{0} or {1}", "not": "not {0}"}
    selection: ClassVar[Text] = ("{1} if {0} else {2}", LOGIC)
    unrolled: ClassVar[frozenset[str]] = frozenset()
    """The primitives that an iteration may apply, if it is to be unrolled in a vectorised loop."""

    def __init__(self, prefix: str = "_", reserved: Iterable[str] = ()) -> None:
        self.prefix = prefix
        self._is_vector = False
        self.names: dict[Routine, str] = {}
        self._routine_names = set(reserved)
        self._text: dict[Node, Text] = {}
        self._taken: set[str] = set()
        self.uses: set[str] = set()
        """The primitives and the kinds of control that have been printed."""

    def print(self, routines: Iterable[Routine]) -> list[Printed]:
        """The routines, with all that they use."""
        return [self.routine(routine) for routine in with_callees(routines) if routine not in self.names]

    def point(self, routine: Routine) -> list[Printed]:
        """The same for the body of a vectorised loop."""
        callees = self.print(with_callees([routine])[:-1])
        self._is_vector = True
        printed = self.routine(routine)
        self._is_vector = False
        return [*callees, printed]

    def routine(self, routine: Routine) -> Printed:
        self.names[routine] = unused_name(self.prefix + routine.name, self._routine_names)
        self._taken = set()
        parameters = tuple(self.fresh(parameter.data) for parameter in routine.parameters)
        self._text = {node: (name, ATOM) for node, name in zip(routine.parameters, parameters, strict=True)}
        statements = self._statements(routine.outputs)
        results = tuple(self._text[node][0] for node in routine.outputs)
        if len(results) == 1 and statements and statements[-1].startswith(f"{results[0]} = "):
            results = (statements.pop().partition(" = ")[2],)
        return Printed(self.names[routine], parameters, tuple(statements), results, routine.summary)

    def fresh(self, wanted: str) -> str:
        return unused_name(wanted, self._taken)

    def _statements(self, outputs: Sequence[Node]) -> list[str]:
        nodes = in_order(outputs)
        uses = Counter(arg for node in nodes for arg in node.args) + Counter(outputs)
        items = {(node.args[0], node.data): node for node in nodes if node.op == "item"}
        numbers = count(1)
        statements: list[str] = []

        def name_for(node: Node) -> str:
            self._text[node] = (self.fresh(node.label or f"t{next(numbers)}"), ATOM)
            return self._text[node][0]

        for node in nodes:
            if node.op in CONTROL:
                places = range(len(node.data.outputs) - (node.op == "iterate"))
                names = [name_for(items[node, k]) if (node, k) in items else None for k in places]
                statements += self.control(node, names)
                self.uses.add(node.op)
            elif node not in self._text and node.op != "item":
                self._text[node] = text, _ = self.expression(node)
                is_negation = node.op == "scale" and node.data == -1 and len(text) < 16
                wants_name = (
                    node.label or len(text) > _LONGEST_INLINE or (len(outputs) > 3 and node in outputs)
                )
                if node.args and not is_negation and (uses[node] > 1 or wants_name):
                    statements.append(self.assignment(name_for(node), text, node.is_test))
        return statements

    def text(self, node: Node, at_least: int = LOGIC) -> str:
        text, strength = self._text[node]
        return text if strength >= at_least else f"({text})"

    def expression(self, node: Node) -> Text:
        op, args = node.op, node.args
        if op == "number":
            return self.number(node.data), SUM if node.data < 0 else ATOM
        if op == "truth":
            return self.truth(node.data), ATOM
        if op == "scale":
            return self._scaled(node.data, args[0])
        if op == "add":
            return self._sum(*args)
        if op in ("mul", "div"):
            return (
                f"{self.text(args[0], PRODUCT)} {'*' if op == 'mul' else '/'} {self.text(args[1], ATOM)}",
                PRODUCT,
            )
        if op == "compare":
            left, right = (self.text(arg, SUM) for arg in args)
            is_reversed = not args[0].split()[1].args and args[0].split()[1].op != "name"
            return (
                f"{right} {node.data.replace('<', '>')} {left}"
                if is_reversed
                else f"{left} {node.data} {right}"
            ), COMPARISON
        if op == "select":
            pattern, strength = self.selection
            return pattern.format(
                *(self.text(arg, COMPARISON if strength == LOGIC else LOGIC) for arg in args)
            ), strength
        if op == "apply":
            return self.spelling(node.data).format(*map(self.text, args)), ATOM
        if op == "not" and self.words[op].endswith(")"):
            return self.words[op].format(self.text(args[0])), ATOM
        parts = (self.text(arg, LOGIC if arg.op == op != "not" else ATOM) for arg in args)
        return self.words[op].format(*parts), LOGIC

    def _scaled(self, factor: Fraction, node: Node) -> Text:
        if factor == -1:
            return f"-{self.text(node, PRODUCT)}", SUM
        return f"{self.number(factor)} * {self.text(node, ATOM)}", SUM if factor < 0 else PRODUCT

    def _sum(self, a: Node, b: Node) -> Text:
        if self.text(a).startswith("-") and not self.text(b).startswith("-"):
            a, b = b, a
        if b.op in ("scale", "number") and self.text(b).startswith("-"):
            return f"{self.text(a, SUM)} - {self.text(b)[1:]}", SUM
        return f"{self.text(a, SUM)} + {self.text(b, PRODUCT)}", SUM

    def spelling(self, name: str) -> str:
        found = getattr(PRIMITIVES[name], self.target)
        self.uses.add(name)
        if found is None:
            others = ", ".join(target for target, text in PRIMITIVES[name]._asdict().items() if text)
            raise ModelError(
                f"the {self.target} target has no function {name}; these targets have it: {others}"
            )
        return found

    def number(self, value: Fraction) -> str:
        try:
            return re.sub(r"e\+", "e", repr(float(value)))
        except OverflowError:
            return "-" * (value < 0) + self.spelling("inf")

    def truth(self, value: bool) -> str:
        return str(value)

    def assignment(self, name: str, text: str, is_test: bool = False) -> str:
        return f"{name} = {text}"

    def unpack(self, names: Sequence[str | None], text: str) -> str:
        return f"{', '.join(name or '_' for name in names)} = {text}"

    def invoke(self, routine: Routine, args: Iterable[str], names: Sequence[str | None]) -> str:
        return self.unpack(names, f"{self.names[routine]}({', '.join(args)})")

    def control(self, node: Node, names: Sequence[str | None]) -> list[str]:
        """The statements of a call, patch or iteration. Outputs that are not needed have no name."""
        args, size = [self.text(arg) for arg in node.args], len(names)
        if node.op == "call":
            return [self.invoke(node.data, args, names)]
        if node.op == "patch":
            usual = [self.assignment(name, text) for name, text in zip(names, args[1:], strict=False) if name]
            return [*usual, *self.when(args[0], self.invoke(node.data, args[size + 1 :], names))]
        state = [
            name or self.fresh(slot.data) for name, slot in zip(names, node.data.parameters, strict=False)
        ]
        done = self.fresh("done")
        first = [self.assignment(name, text) for name, text in zip(state, args, strict=False)]
        return [*first, *self.until(done, self.invoke(node.data, [*state, *args[size:]], [done, *state]))]

    def when(self, test: str, statement: str) -> list[str]:
        return [f"if {test}:", f"    {statement}"]

    def until(self, done: str, statement: str) -> list[str]:
        return [f"{done} = False", f"while not {done}:", f"    {statement}"]
