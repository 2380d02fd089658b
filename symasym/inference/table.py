"""The user's data, from a file, a data frame or a dict of arrays, as named columns."""

import difflib
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from symasym.errors import DataError, UsageError
from symasym.inference.data_file import DataFile, read_data_file


def listing(items: Iterable[object], limit: int = 8) -> str:
    """Items for a message, cut short when there are many."""
    texts = [str(item) for item in items]
    return ", ".join(texts[:limit]) + (f" and {len(texts) - limit} more" if len(texts) > limit else "")


@dataclass(frozen=True)
class RowNames:
    """Where the rows in use stood in the source."""

    numbers: np.ndarray
    lines: np.ndarray | None
    dropped: int = 0

    def place(self, rows: Sequence[int] | np.ndarray) -> str:
        plural = "s" if len(rows) > 1 else ""
        place = f"row{plural} {listing(self.numbers[rows])}"
        return (
            place if self.lines is None else f"{place} (line{plural} {listing(self.lines[rows])} of the file)"
        )


class Table:
    """Columns are converted when asked for, so a fault in one that the model does not use is harmless."""

    def __init__(self, source: Any) -> None:
        self._file: DataFile | None = None
        if isinstance(source, str | os.PathLike):
            self._file = read_data_file(Path(source))
            self._keys: list[Any] = list(self._file.header)
        elif isinstance(source, list | tuple) or getattr(source, "ndim", None) == 1:
            source, self._keys = {"y": source}, ["y"]
        elif isinstance(source, Mapping) or hasattr(source, "columns"):
            self._keys = list(source if isinstance(source, Mapping) else source.columns)
        else:
            raise UsageError("data must be the path of a CSV or TSV file, a data frame or a dict of arrays")
        self._source = source
        self._fetched: dict[int, Any] = {}
        self.names = [str(key).strip() for key in self._keys]

    def find(self, name: str) -> int | None:
        """The column of that name or, failing that, the one that differs only in capitals and spaces."""
        matches = [index for index, own in enumerate(self.names) if own == name] or [
            index for index, own in enumerate(self.names) if _loosely(own) == _loosely(name)
        ]
        if len(matches) > 1:
            raise DataError(f"more than one column is named {name}")
        return matches[0] if matches else None

    def read(
        self, names: Sequence[str], labels: Iterable[str] = (), drop_missing: bool = False
    ) -> tuple[dict[str, np.ndarray], RowNames]:
        """The named columns: floats, or objects where they hold labels. Those in `labels` may hold either."""
        columns = {name: self._column(name, name in labels) for name in names}
        if len({len(column) for column in columns.values()}) > 1:
            lengths = listing(f"{name} has {len(column)}" for name, column in columns.items())
            raise DataError(f"the columns differ in length: {lengths}")
        gaps = {name: _missing(column) for name, column in columns.items()}
        incomplete = np.logical_or.reduce(list(gaps.values()))
        rows = RowNames(np.arange(1, len(incomplete) + 1), np.array(self._file.lines) if self._file else None)
        if incomplete.all():
            empty = listing(name for name in gaps if gaps[name].all())
            raise DataError(
                "the data have no complete rows" + (f": there is nothing in {empty}" if empty else "")
            )
        if not incomplete.any():
            return columns, rows
        if not drop_missing:
            raise DataError(
                f"missing values in {listing(name for name in gaps if gaps[name].any())}, at "
                f"{rows.place(np.flatnonzero(incomplete))}. Fill them in, or leave those rows out with "
                "--drop-missing (drop_missing=True)"
            )
        kept = ~incomplete
        rows = RowNames(
            rows.numbers[kept], None if rows.lines is None else rows.lines[kept], incomplete.sum()
        )
        return {name: column[kept] for name, column in columns.items()}, rows

    def category_order(self, name: str) -> list[Any] | None:
        """The order of the levels, where a data frame's categorical column fixes one."""
        column = None if self._file else self._given(self._index(name))
        categories = getattr(getattr(column, "dtype", None), "categories", None)
        return None if categories is None else list(categories)

    def _index(self, name: str) -> int:
        index = self.find(name)
        if index is None:
            close = difflib.get_close_matches(name, self.names, n=1)
            hint = f"; did you mean {close[0]}?" if close else f"; they have {listing(self.names, 20)}"
            raise DataError(f"the data have no column {name}{hint}")
        return index

    def _given(self, index: int) -> Any:
        """Fetched once, since a data frame is slow to give a column."""
        if index not in self._fetched:
            self._fetched[index] = self._source[self._keys[index]]
        return self._fetched[index]

    def _column(self, name: str, may_be_labels: bool) -> np.ndarray:
        index = self._index(name)
        if self._file is not None:
            try:
                numbers = self._file.numbers(index)
            except DataError:
                if not may_be_labels:
                    raise
                numbers = None
            return np.array(self._file.cells(index), dtype=object) if numbers is None else numbers
        column = self._given(index)
        try:
            values = np.atleast_1d(np.asarray(column))
        except ValueError:
            raise DataError(f"the column {name} holds lists of different lengths") from None
        if values.ndim != 1 or values.dtype.kind in "cmM":
            raise DataError(f"the column {name} must be one series of real numbers or labels")
        masked = np.ma.getmaskarray(column) if isinstance(column, np.ma.MaskedArray) else False
        if values.dtype.kind in "biuf":
            return values.astype(float) if masked is False else np.where(masked, np.nan, values)
        return _from_objects(np.where(masked, None, values.astype(object)))  # type: ignore[call-overload]


def _from_objects(values: np.ndarray) -> np.ndarray:
    import pandas

    values = np.where(pandas.isna(values), None, values)  # type: ignore[call-overload]
    if any(isinstance(value, str) for value in values):
        return np.array([None if value is None else str(value) for value in values], dtype=object)
    try:
        return values.astype(float)
    except (TypeError, ValueError) as error:
        raise DataError(f"a column holds something other than numbers or labels: {error}") from error


def _missing(column: np.ndarray) -> np.ndarray:
    return np.array([value is None for value in column], bool) if column.dtype == object else np.isnan(column)


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.casefold())
