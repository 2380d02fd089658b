"""symasym families"""

from argparse import Namespace

from symasym.models.catalogue import families
from symasym.models.family import Family
from symasym.models.printer import write_expression

_HEADINGS = ("family", "name", "support", "theta", "a formula drives")


def run(args: Namespace) -> None:
    rows = [_HEADINGS, *map(_row, families().values())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def _row(family: Family) -> tuple[str, ...]:
    model = family.general
    low, high = map(write_expression, model.bounds(model.variable))
    support = f"{low}, ..., {high}" if model.discrete else f"({low}, {high})"
    driven = ", ".join(str(name) for name, _ in family.drives)
    return repr(family), model.name, support, str(model.parameters[0]), f"{driven} ({family.link} link)"
