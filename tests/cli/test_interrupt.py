"""Ctrl-C, and failures while writing, leave no partial file."""

import signal
import subprocess
import sys

import pytest

from symasym import SymasymError
from symasym.output import write_whole

# The program says when the work has begun, so that the signal does not land in Python's own start.
ANNOUNCED = """
import sys, symasym.cli, symasym.theory.expansion as module
expand = module.Expansion.__init__
module.Expansion.__init__ = lambda *args: (print(flush=True), expand(*args))[1]
symasym.cli.program()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_an_interrupt_ends_a_command_and_keeps_the_old_file(tmp_path):
    target = tmp_path / "proof.tex"
    target.write_text("old")
    command = [sys.executable, "-c", ANNOUNCED, "report", "correlation", "--degree", "12", "--out", target]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, error = process.communicate(timeout=60)
    assert (process.returncode, error) == (130, "symasym report: interrupted\n")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("proof.tex", "old")]


def test_files_are_written_together_or_not_at_all(tmp_path):
    first = tmp_path / "first.c"
    first.write_text("old")
    with pytest.raises(SymasymError, match=r"cannot write .*second\.h"):
        write_whole({first: "new", tmp_path / "absent" / "second.h": "new"})
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("first.c", "old")]
