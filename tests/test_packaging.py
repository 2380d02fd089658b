"""A wheel, an sdist and a git URL each install into a new environment, and work from another folder."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
COMMANDS = [
    ["derive", "gamma", "--at", "y=2"],
    ["report", "cauchy", "--at", "y=0", "--out", "cauchy.tex"],
    ["export", "cauchy", "--out", "cauchy.py"],
    ["infer", "rent ~ area", str(ROOT / "derivations/simulated/rents.csv"), "--family", "norm"],
]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_install(kind, tmp_path):
    source = f"git+{ROOT.as_uri()}"
    if kind != "git":
        subprocess.run(
            [sys.executable, "-m", "build", f"--{kind}", "--outdir", tmp_path / "dist", ROOT], check=True
        )
        (source,) = (tmp_path / "dist").iterdir()
    venv.create(tmp_path / "env", with_pip=True)
    programs = tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    subprocess.run(
        [programs / "python", "-m", "pip", "install", "--quiet", "--no-compile", source], check=True
    )
    for command in COMMANDS:
        subprocess.run([programs / "symasym", *command], cwd=tmp_path, check=True)
    assert r"\begin{document}" in (tmp_path / "cauchy.tex").read_text("utf-8")
    assert "def cdf(" in (tmp_path / "cauchy.py").read_text("utf-8")
    assert list((tmp_path / "env").glob("**/symasym/py.typed"))
