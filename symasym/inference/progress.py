"""Progress of long work, shown only on a terminal and only once it has taken a while."""

import sys
from collections.abc import Collection, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def progress(items: Collection[Item], what: str) -> Iterable[Item]:
    if len(items) < 2 or not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, desc=what, delay=1, leave=False)
