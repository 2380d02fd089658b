"""C99. A routine with several outputs writes them through pointers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import ClassVar

from symasym.codegen.graph import Node, Routine, in_order
from symasym.codegen.naming import in_ascii
from symasym.codegen.primitives import PRIMITIVES
from symasym.codegen.printer import ATOM, LOGIC, Printed, Printer, Text

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept const
    constexpr continue decltype default delete do double else enum errno explicit export extern false float
    for friend goto i386 if inline int linux long mutable namespace new noexcept not not_eq nullptr operator
    or or_eq private protected public register requires restrict return short signed size_t sizeof static
    struct switch template this throw true try typedef typeid typename typeof union unix unsigned using
    virtual void volatile while xor xor_eq math_errhandling
"""
_VECTORISED = """
    inf nan abs min max copysign sqrt pow exp expm1 log log1p erf erfc ndtr
    sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh
"""
_IN_TEMPLATE = "count out i start stop fixed handler arrays steps values"
_RESERVED = {
    *_KEYWORDS.split(),
    *_IN_TEMPLATE.split(),
    *((text.c or "").partition("(")[0] for text in PRIMITIVES.values()),
}
_MAY_BE_TAKEN = re.compile(r"(sf|gsl|rt)_.*|[A-Z][A-Z0-9_]{2,}|M_.*|result\d+")


class CPrinter(Printer):
    target = "c"
    # Bitwise, since a branch would stop the compiler from vectorising.
    words: ClassVar[dict[str, str]] = {"and": "{0} & {1}", "or": "{0} | {1}", "not": "!{0}"}
    selection: ClassVar[Text] = ("{0} ? {1} : {2}", LOGIC)
    unrolled = frozenset(_VECTORISED.split())

    def __init__(self, stem: str) -> None:
        super().__init__(prefix="rt_" if stem != "rt" else "rt__")
        self.stem = stem

    def expression(self, node: Node) -> Text:
        if self._is_vector and node.op == "select":
            return f"sf_select({', '.join(map(self.text, node.args))})", ATOM
        if self._is_vector and node.is_call_of("cos"):
            return f"sf_cos({self.text(node.args[0])})", ATOM
        return super().expression(node)

    @property
    def needs_gsl(self) -> bool:
        spelt = [PRIMITIVES[name].c or "" for name in self.uses if name in PRIMITIVES]
        return any(text.startswith("gsl_") for text in spelt) or not self.uses.isdisjoint(
            ("ive", "jv", "kve", "hyp1f1", "hyp2f1")
        )

    def fresh(self, wanted: str) -> str:
        name = in_ascii(wanted)
        is_taken = name in _RESERVED or _MAY_BE_TAKEN.fullmatch(name) or name.startswith(f"{self.stem}_")
        return super().fresh(f"{name}_arg" if is_taken else name)

    def routine(self, routine: Routine) -> Printed:
        printed, used = super().routine(routine), set(in_order(routine.outputs))
        idle = [
            f"(void){name};"
            for name, node in zip(printed.parameters, routine.parameters, strict=True)
            if node not in used
        ]
        return replace(printed, statements=(*idle, *printed.statements))

    def truth(self, value: bool) -> str:
        return str(int(value))

    def assignment(self, name: str, text: str, is_test: bool = False) -> str:
        return f"{'int' if is_test else 'double'} {name} = {text};"

    def invoke(self, routine: Routine, args: Iterable[str], names: Sequence[str | None]) -> str:
        if len(names) == 1:
            return f"{names[0]} = {self.names[routine]}({', '.join(args)});"
        places = [f"&{name}" if name else "&(double){0}" for name in names]
        return f"{self.names[routine]}({', '.join([*args, *places])});"

    def control(self, node: Node, names: Sequence[str | None]) -> list[str]:
        statements = super().control(node, names)
        if node.op != "call":
            return statements
        return (
            [f"double {statements[0]}"]
            if len(names) == 1
            else [f"double {', '.join(filter(None, names))};", *statements]
        )

    def when(self, test: str, statement: str) -> list[str]:
        return [f"if ({test})", f"    {statement}"]

    def until(self, done: str, statement: str) -> list[str]:
        return [f"double {done} = 0;", f"while ({done} == 0)", f"    {statement}"]
