"""Every example in the README and the manual runs."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from symasym.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def needs_absent_tex(example):
    return ".pdf" in example and not shutil.which("pdflatex")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "derivations", tmp_path / "derivations")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {}
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python" and not needs_absent_tex(block):
            exec(compile(block, page.name, "exec"), namespace)
        for command in re.findall(r"^\$ symasym (.*)", block.replace("\\\n", ""), re.MULTILINE):
            assert needs_absent_tex(command) or main(shlex.split(command, comments=True)) == 0, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r'(?:\]\(|src=")([\w./-]+)[)"#]', text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
