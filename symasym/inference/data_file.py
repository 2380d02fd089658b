"""Reading a CSV or TSV file as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import median_high

import numpy as np

from symasym.errors import DataError

DELIMITERS = "\t;,|"
LINES_SAMPLED = 200
MISSING = {"", ".", "na", "n/a", "#n/a", "nan", "null", "<na>"}
TRUTH = {"true": "1", "false": "0"}
DECIMAL_COMMA = re.compile(r"[-+−]?\d*,\d+(e[-+]?\d+)?", re.IGNORECASE)
GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}([., '])\d{3}(\1\d{3})*(?!\1)[.,]\d+")
"""With both a thousands separator and a decimal mark, neither is in doubt."""
THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass
class DataFile:
    """The cells of a file, as text."""

    name: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    """The line of the file on which each row ends."""
    delimiter: str

    def cells(self, column: int) -> list[str | None]:
        """One column, with None for a missing value."""
        stripped = (row[column].strip() for row in self.rows)
        return [None if cell.lower() in MISSING else cell for cell in stripped]

    def numbers(self, column: int) -> np.ndarray | None:
        """One column with NaN for a missing value, or None if it holds labels."""
        cells = [cell or "nan" for cell in self.cells(column)]
        if self.delimiter != ",":
            self._refuse_ambiguous_points(column, cells)
        try:
            return np.array(cells, dtype=float)
        except ValueError:
            values = [self._number(cell) for cell in cells]
        wrong = [row for row, value in enumerate(values) if value is None]
        if not wrong:
            return np.array(values)
        cell = cells[wrong[0]]
        if DECIMAL_COMMA.fullmatch(cell):
            raise self._ambiguous(column, wrong[0], "comma")
        numeric = sum(bool(re.fullmatch(r"\W*\d[\d\W]*", cell)) for cell in cells)
        if 2 * numeric > len(cells) - cells.count("nan"):
            raise DataError(
                f"{self._place(column, wrong[0])} is not a number. "
                f"If the column holds labels, write C({self.header[column]})"
            )
        return None

    def _number(self, cell: str) -> float | None:
        cell = unicodedata.normalize("NFKC", cell)
        if grouped := GROUPED.fullmatch(cell):
            cell = cell.replace(grouped[1], "").replace(",", ".")
        elif DECIMAL_COMMA.fullmatch(cell) and self._has_decimal_commas:
            cell = cell.replace(",", ".")
        try:
            return float(TRUTH.get(cell.lower(), cell).replace("−", "-"))
        except ValueError:
            return None

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """Whether some cell has a comma that cannot separate thousands."""
        cells = (cell.strip() for row in self.rows for cell in row if "," in cell)
        return any(DECIMAL_COMMA.fullmatch(cell) and not THOUSANDS.fullmatch(cell) for cell in cells)

    def _refuse_ambiguous_points(self, column: int, cells: list[str]) -> None:
        pointed = [row for row, cell in enumerate(cells) if "." in cell]
        if pointed and all(THOUSANDS.fullmatch(cells[row]) for row in pointed) and self._has_decimal_commas:
            raise self._ambiguous(column, pointed[0], "point")

    def _ambiguous(self, column: int, row: int, mark: str) -> DataError:
        return DataError(
            f"{self._place(column, row)} is ambiguous: the {mark} may be a decimal mark or separate "
            "thousands. Save the file with decimal points and no thousands separators"
        )

    def _place(self, column: int, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}: {self.rows[row][column]!r} in {self.header[column]}"


def read_data_file(path: Path) -> DataFile:
    """Find the delimiter and the header, and pass over a title and empty rows."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        delimiter = _delimiter(text)
        rows = list(_rows(text, delimiter))
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text; save it as CSV with that encoding") from error
    except csv.Error as error:
        raise DataError(f"cannot read {path}: {error}") from error
    first = _header_row([cells for _, cells in rows[:LINES_SAMPLED]])
    if first is None or first + 1 == len(rows):
        raise DataError(f"{path} needs a header that names the columns, and rows of data below it")
    header = [name.strip() for name in rows[first][1]]
    body = rows[first + 1 :]
    # R writes row names with no heading above them.
    if delimiter != "," and all(len(cells) == len(header) + 1 and cells[-1] for _, cells in body):
        header.insert(0, "")
    width = _filled(header)
    for line, cells in body:
        if len(cells) < width or any(cell.strip() for cell in cells[len(header) :]):
            raise DataError(f"{path}, line {line}: {len(cells)} fields, but the header has {width}")
    return DataFile(
        str(path), header[:width], [row for _, row in body], [line for line, _ in body], delimiter
    )


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with its line number."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))


def _delimiter(text: str) -> str:
    """The delimiter that splits the header and the most rows into the same number of fields."""

    def agreement(delimiter: str) -> int:
        rows = [cells for _, cells in islice(_rows(text, delimiter), LINES_SAMPLED)]
        first = _header_row(rows)
        if first is None or len(rows[first]) < 2:
            return 0
        return sum(len(cells) >= _filled(rows[first]) for cells in rows[first:])

    # With a single column all score 0, and the tab leaves its decimal commas whole.
    return max(DELIMITERS, key=agreement)


def _header_row(rows: list[list[str]]) -> int | None:
    """The first row that is about as wide as the table: a title above it fills fewer cells."""
    counts = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    width = median_high(counts) if counts else 0
    if width == 1:
        # A title is as wide as a single column, so take the last line above the values.
        values = [row for row, cells in enumerate(rows) if _is_value(cells[0])]
        return values[0] - 1 if values and values[0] else None
    for row, cells in enumerate(rows):
        # The column of row names may have no heading.
        if counts[row] >= width or (counts[row] == width - 1 and (width > 2 or not cells[0].strip())):
            below = rows[row + 1] if row + 1 < len(rows) else []
            if counts[row] < width <= len(below) and cells[0].strip() and not any(map(_is_value, below)):
                continue
            return None if all(map(_is_value, cells)) else row
    return None


def _is_value(cell: str) -> bool:
    cell = cell.strip().lower()
    return cell in MISSING or cell in TRUTH or bool(re.fullmatch(r"[-+−]?[\d.,]*\d\.?(e[-+]?\d+)?", cell))


def _filled(cells: list[str]) -> int:
    """The number of fields up to the last that is not empty."""
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)
