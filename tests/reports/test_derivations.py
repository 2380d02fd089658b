import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[2] / "derivations"
REGENERATE = runpy.run_path(str(FOLDER / "regenerate.py"))


@pytest.mark.parametrize("example", REGENERATE["EXAMPLES"])
def test_the_generated_files_are_not_stale(example, tmp_path):
    REGENERATE["generate"](example, tmp_path)
    for name in REGENERATE["GENERATED"]:
        is_current = (FOLDER / example / name).read_bytes() == (tmp_path / name).read_bytes()
        assert is_current, f"{example}/{name} is stale: run python derivations/regenerate.py"
