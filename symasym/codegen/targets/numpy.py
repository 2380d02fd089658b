"""NumPy: every value is an array, so a branch or a loop works on the elements that need it."""

from collections.abc import Sequence
from typing import ClassVar

from symasym.codegen.graph import Node
from symasym.codegen.printer import ATOM, Printer, Text


class NumpyPrinter(Printer):
    target = "numpy"
    words: ClassVar[dict[str, str]] = {"and": "{0} & {1}", "or": "{0} | {1}", "not": "np.logical_not({0})"}
    selection: ClassVar[Text] = ("_where({0}, {1}, {2})", ATOM)

    def control(self, node: Node, names: Sequence[str | None]) -> list[str]:
        args, size = [self.text(arg) for arg in node.args], len(names)
        if node.op == "call":
            # A plain float would raise where NumPy gives inf or NaN.
            args = [
                text if arg.op != "number" else f"np.float64({text})"
                for arg, text in zip(node.args, args, strict=True)
            ]
            return [self.invoke(node.data, args, names)]
        lead = [args.pop(0)] if node.op == "patch" else []
        parts = [self.names[node.data], *lead, f"[{', '.join(args[:size])}]", f"[{', '.join(args[size:])}]"]
        return [self.unpack(names, f"_{node.op}({', '.join(parts)})")]
