"""Progress of long work, shown only on a terminal and only once it has taken a while."""

import sys
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

Item = TypeVar("Item")
DELAY = 1
"""In seconds."""


def _is_watched() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())


def progress(items: Collection[Item], what: str) -> Iterable[Item]:
    if len(items) < 2 or not _is_watched():
        return items
    from tqdm import tqdm

    return tqdm(items, desc=what, delay=DELAY, leave=False)


@dataclass
class _Work:
    what: str
    start: float
    passes: int = 0
    counter: Any = None


_current: ContextVar[_Work | None] = ContextVar("work", default=None)


@contextmanager
def counting(what: str) -> Iterator[None]:
    """For work whose length is not known: show how many passes over the data it has made."""
    work = _Work(what, time.monotonic())
    token = _current.set(work if _is_watched() else None)
    try:
        yield
    finally:
        _current.reset(token)
        if work.counter is not None:
            work.counter.close()


def count_pass() -> None:
    work = _current.get()
    if work is None:
        return
    work.passes += 1
    if work.counter is not None:
        work.counter.update()
    elif time.monotonic() - work.start >= DELAY:
        from tqdm import tqdm

        layout = "{desc}: pass {n} over the data"
        work.counter = tqdm(desc=work.what, initial=work.passes, bar_format=layout, leave=False)
