"""Published data sets, which do not ship with the project."""

import os
from pathlib import Path

import pytest


def published_data(name):
    path = Path(os.environ.get("SYMASYM_DATA", "")) / name
    if not path.exists():
        pytest.skip(f"{name} is not in the folder named by SYMASYM_DATA")
    return path
