"""Programs as graphs of nodes, in which each distinct value is computed once.

Every node carries two marks: its values, modulo a large prime, at two random points, with each
transcendental function as a further unknown. Nodes with proportional marks are the same rational function up
to a constant. So y/y, or a γ that vanishes, is found with no algebra, and the shallowest form is kept.
"""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from symasym.codegen import folding

_PRIME = 2**127 - 1
_SMALL = 2**40

Operand: TypeAlias = "Node | int | Fraction"
Marks = tuple[int, int]


class Node:
    """One value. `op` says how it comes from `args`, and `data` holds a constant, a name or a routine."""

    __slots__ = ("args", "data", "depth", "graph", "index", "is_unsigned", "label", "marks", "op")

    def __init__(self, graph: "Graph", op: str, args: tuple["Node", ...], data: Any, marks: Marks) -> None:
        self.graph, self.op, self.args, self.data, self.marks = graph, op, args, data, marks
        self.index = len(graph.nodes)
        self.depth: int = max((arg.depth + (op != "scale") for arg in args), default=0)
        self.label: str | None = None
        self.is_unsigned = _is_unsigned(op, args, data)
        """Known not to be negative, at least where the arguments are in range. Tests never rely on it."""

    def named(self, label: str) -> "Node":
        """Suggest what the printed program calls this value."""
        self.label = self.label or (label if self.args else None)
        return self

    @property
    def is_test(self) -> bool:
        return self.op in ("compare", "and", "or", "not", "truth")

    def equals(self, value: int | Fraction) -> bool:
        return self.op == "number" and self.data == value

    def is_call_of(self, name: str) -> bool:
        return self.op == "apply" and self.data == name

    def split(self) -> tuple[Fraction, "Node"]:
        """The constant factor, and the rest."""
        if self.op == "number":
            return self.data, self.graph.one
        return (self.data, self.args[0]) if self.op == "scale" else (Fraction(1), self)

    def __add__(self, other: Operand) -> "Node":
        return self.graph.add(self, self.graph.lift(other))

    def __mul__(self, other: Operand) -> "Node":
        return self.graph.multiply(self, self.graph.lift(other))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Node":
        return self.graph.scale(Fraction(-1), self)

    def __sub__(self, other: Operand) -> "Node":
        return self + -other

    def __rsub__(self, other: Operand) -> "Node":
        return -self + other

    def __truediv__(self, other: Operand) -> "Node":
        return self.graph.divide(self, self.graph.lift(other))

    def __rtruediv__(self, other: Operand) -> "Node":
        return self.graph.divide(self.graph.lift(other), self)

    def __pow__(self, exponent: int) -> "Node":
        if exponent <= 1:
            return self if exponent == 1 else 1 / self**-exponent if exponent else self.graph.one
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def __abs__(self) -> "Node":
        factor, rest = self.split()
        return (rest if rest.is_unsigned else self.graph.apply("abs", rest)) * abs(factor)

    # Comparisons give tests, which are false where a side is NaN.
    def __lt__(self, other: Operand) -> "Node":
        return self.graph.compare("<", self, other)

    def __gt__(self, other: Operand) -> "Node":
        return self.graph.compare("<", other, self)

    def __le__(self, other: Operand) -> "Node":
        return self.graph.compare("<=", self, other)

    def __ge__(self, other: Operand) -> "Node":
        return self.graph.compare("<=", other, self)

    def __and__(self, other: "Node") -> "Node":
        return self.graph.connect("and", self, other)

    def __or__(self, other: "Node") -> "Node":
        return self.graph.connect("or", self, other)

    def __invert__(self) -> "Node":
        if self.op == "truth":
            return self.graph.truth(not self.data)
        return self.args[0] if self.op == "not" else self.graph.node("not", (self,))


@dataclass(frozen=True, eq=False)
class Routine:
    """A function of the program. Its parameters and outputs belong to a graph of its own."""

    name: str
    parameters: tuple[Node, ...]
    outputs: tuple[Node, ...]
    summary: str = ""


class Graph:
    """Makes nodes. If `exact`, no irrational constant is rounded, so the program serves any precision."""

    def __init__(self, exact: bool = False) -> None:
        self.exact = exact
        self.nodes: dict[Any, Node] = {}
        self._by_ratio: dict[int, Node] = {}
        self._random = random.Random(0)
        self.one, self.zero = self.number(1), self.number(0)
        self._by_ratio[1] = self.one
        self.inf, self.nan = self.node("apply", (), "inf"), self.node("apply", (), "nan")

    def node(self, op: str, args: tuple[Node, ...], data: Any = None, marks: Marks | None = None) -> Node:
        """The node as given, with no simplification. Without marks it is a new unknown."""
        key = (op, args, data)
        if key not in self.nodes:
            marks = marks or (self._random.randrange(1, _PRIME), self._random.randrange(1, _PRIME))
            self.nodes[key] = made = Node(self, op, args, data, marks)
            if op not in ("number", "scale", "add", "mul", "div"):
                self._by_ratio.setdefault(_quotient(*marks), made)
        return self.nodes[key]

    def name(self, name: str) -> Node:
        return self.node("name", (), name)

    def number(self, value: int | Fraction) -> Node:
        value = Fraction(value) if self.exact else folding.rounded(Fraction(value))
        return self.nodes.get(("number", (), value)) or self.node("number", (), value, (_mark(value),) * 2)

    def lift(self, value: Operand) -> Node:
        return value if isinstance(value, Node) else self.number(value)

    def truth(self, value: bool) -> Node:
        return self.node("truth", (), value)

    def scale(self, factor: Fraction, node: Node) -> Node:
        if factor == 1 or node is self.nan:
            return node
        inner, rest = node.split()
        factor = factor * inner if self.exact else folding.rounded(factor * inner)
        if factor == 0 or rest is self.one:
            return self.number(factor)
        if factor == 1:
            return rest
        mark = _mark(factor)
        return self.node(
            "scale", (rest,), factor, (mark * rest.marks[0] % _PRIME, mark * rest.marks[1] % _PRIME)
        )

    def add(self, a: Node, b: Node) -> Node:
        if a is self.zero or b is self.zero:
            return b if a is self.zero else a
        (p, u), (q, v) = a.split(), b.split()
        if u is v:
            return self.scale(p + q if self.exact else folding.total(p, q), u)
        if u is self.one or (v is not self.one and v.index < u.index):
            (a, p, u), (b, q, v) = (b, q, v), (a, p, u)
        if v is self.one and p == -q and (found := self._minus_one(u)):
            return self.scale(p, found)
        if v is not self.one and abs(p) == abs(q) != 1:
            return self.scale(abs(p), self.add(self.scale(p / abs(p), u), self.scale(q / abs(p), v)))
        return self._shallowest("add", (a, b), lambda x, y: x + y)

    def _minus_one(self, u: Node) -> Node | None:
        """u − 1 in a form that does not cancel, if there is one."""
        marks = (u.marks[0] - 1, u.marks[1] - 1)
        if u.is_call_of("exp"):
            return self.node("apply", u.args, "expm1", marks)
        if u.is_call_of("erf") or u.is_call_of("ndtr"):
            tail = self.apply("erfc", u.args[0]) if u.data == "erf" else self.apply("ndtr", -u.args[0])
            return -tail
        if u.is_call_of("cos") or u.is_call_of("cosh"):
            half = self.apply("sin" if u.data == "cos" else "sinh", u.args[0] / 2)
            return half * half * (-2 if u.data == "cos" else 2)
        if u.op == "mul" and u.args[0] is u.args[1]:
            base = u.args[0]
            return (
                -(self.apply("cosh", *base.args) ** -2)
                if base.is_call_of("tanh")
                else (base - 1) * (base + 1)
            )
        return None

    def multiply(self, a: Node, b: Node) -> Node:
        (p, u), (q, v) = a.split(), b.split()
        if v.index < u.index:
            u, v = v, u
        if u is self.one:
            found = v
        elif u is v and u.is_call_of("sqrt"):
            found = u.args[0]
        elif u is not v and v.op == "div" and v.args[0] is self.one:
            found = self.divide(u, v.args[1])
        elif u is not v and u.op == "div" and u.args[0] is self.one:
            found = self.divide(v, u.args[1])
        else:
            found = self._shallowest("mul", (u, v), lambda x, y: x * y)
        return self.scale(p * q, found)

    def divide(self, a: Node, b: Node) -> Node:
        (p, u), (q, v) = a.split(), b.split()
        if q == 0:
            return a * self.inf if p else self.nan
        return self.scale(p / q, u if v is self.one else self._shallowest("div", (u, v), _quotient))

    def _shallowest(self, op: str, args: tuple[Node, Node], combine: Callable[[int, int], int]) -> Node:
        """A new node, unless a multiple of one that is no deeper has the same value."""
        a, b = args
        marks = (combine(a.marks[0], b.marks[0]) % _PRIME, combine(a.marks[1], b.marks[1]) % _PRIME)
        if marks == (0, 0):
            return self.zero
        ratio = _quotient(*marks)
        known = self._by_ratio.get(ratio)
        # 1 + u/v must not become an equal quotient, in which log1p would no longer find its argument.
        keeps_form = op == "add" and b.op == "number" and known is not None and known.op == "div"
        if known is not None and known.depth <= max(a.depth, b.depth) + (-1 if keeps_form else 1):
            factor = _small_fraction(_quotient(marks[0], known.marks[0]))
            if factor is not None:
                return self.scale(factor, known)
        made = self.node(op, args, None, marks)
        if known is None or made.depth < known.depth:
            self._by_ratio[ratio] = made
        return made

    def apply(self, name: str, *operands: Operand) -> Node:
        """A function of primitives.py."""
        args = tuple(map(self.lift, operands))
        if all(arg.op == "number" for arg in args):
            value = folding.fold(name, tuple(arg.data for arg in args), self.exact)
            if value is not None:
                return self.number(value)
        return self.node("apply", args, name)

    def compare(self, relation: str, left: Operand, right: Operand) -> Node:
        a, b = self.lift(left), self.lift(right)
        if a.op == b.op == "number":
            return self.truth(a.data < b.data if relation == "<" else a.data <= b.data)
        if (a.op == "number" and b is self.inf) or (b.op == "number" and a is -self.inf):
            return self.truth(True)
        return self.node("compare", (a, b), relation)

    def connect(self, word: str, a: Node, b: Node) -> Node:
        if b.op == "truth":
            a, b = b, a
        if a.op == "truth":
            return b if a.data == (word == "and") else a
        return a if a is b else self.node(word, (a, b))

    def every(self, tests: Iterable[Node]) -> Node:
        result = self.truth(True)
        for test in dict.fromkeys(tests):
            result &= test
        return result

    def select(self, test: Node, yes: Operand, no: Operand) -> Node:
        """One of two values, both of which may be computed."""
        a, b = self.lift(yes), self.lift(no)
        if test.op == "truth" or a is b:
            return a if test.data else b
        return self.node("select", (test.args[0], b, a) if test.op == "not" else (test, a, b))

    def call(self, routine: Routine, *args: Operand) -> list[Node]:
        items = self._items(self.node("call", tuple(map(self.lift, args)), routine), len(routine.outputs))
        pairs = zip(items, routine.outputs, strict=True)
        return [self.number(output.data) if output.op == "number" else item for item, output in pairs]

    def patch(
        self, test: Node, routine: Routine, args: Sequence[Operand], usual: Sequence[Operand]
    ) -> list[Node]:
        """The routine's outputs where the test holds, and `usual` elsewhere. The routine runs only there."""
        if test.op == "truth":
            return self.call(routine, *args) if test.data else list(map(self.lift, usual))
        return self._items(self.node("patch", (test, *map(self.lift, (*usual, *args))), routine), len(usual))

    def iterate(self, step: Routine, state: Sequence[Operand], args: Sequence[Operand]) -> list[Node]:
        """The last state, where `step(*state, *args)` gives the test "finished" and then the next state."""
        return self._items(self.node("iterate", tuple(map(self.lift, (*state, *args))), step), len(state))

    def _items(self, source: Node, count: int) -> list[Node]:
        return [self.node("item", (source,), place) for place in range(count)]


def in_order(outputs: Iterable[Node]) -> list[Node]:
    """The nodes that the outputs need, each after its arguments."""
    needed: set[Node] = set()
    waiting = list(outputs)
    while waiting:
        node = waiting.pop()
        if node not in needed:
            needed.add(node)
            waiting.extend(node.args)
    return sorted(needed, key=lambda node: node.index)


def _is_unsigned(op: str, args: tuple[Node, ...], data: Any) -> bool:
    if op in ("number", "scale"):
        return data >= 0 and all(arg.is_unsigned for arg in args)
    if op in ("add", "mul", "div"):
        return all(arg.is_unsigned for arg in args) or (op == "mul" and args[0] is args[1])
    return op == "apply" and data in ("abs", "sqrt", "exp", "cosh", "pow")


def _quotient(a: int, b: int) -> int:
    return a * pow(b or 1, -1, _PRIME) % _PRIME


def _mark(value: Fraction) -> int:
    return _quotient(value.numerator, value.denominator % _PRIME)


def _small_fraction(mark: int) -> Fraction | None:
    """The fraction with this mark, if its terms are so small that it is no accident."""
    above, rest, before, weight = _PRIME, mark, 0, 1
    while rest >= _SMALL:
        times = above // rest
        above, rest, before, weight = rest, above - times * rest, weight, before - times * weight
    return Fraction(rest, weight) if abs(weight) < _SMALL else None
