"""mpmath: constants stay exact, and division by zero gives what it does in floating point."""

from fractions import Fraction

from symasym.codegen.graph import Node
from symasym.codegen.printer import ATOM, Printer, Text

_IN_TEMPLATE = {"power_sum": "_power_sum({0}, {1})", "log_ndtr": "_log_ndtr({0})"}


class MpmathPrinter(Printer):
    target = "mpmath"

    def number(self, value: Fraction) -> str:
        size = abs(value)
        text = str(size) if size.denominator == 1 else f"_divide({size.numerator}, {size.denominator})"
        return "-" * (value < 0) + text

    def spelling(self, name: str) -> str:
        found = super().spelling(name)
        return _IN_TEMPLATE.get(name, found)

    def expression(self, node: Node) -> Text:
        if node.op == "div":
            return f"_divide({', '.join(map(self.text, node.args))})", ATOM
        return super().expression(node)
