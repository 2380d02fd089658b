"""Loading generated code into this process. For C, that means building it first."""

import ctypes
import hashlib
import linecache
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from symasym.codegen.files import render, rendered
from symasym.codegen.program import Program
from symasym.errors import SymasymError

C_FLAGS = ("-std=c99", "-O3", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast")
# The compiler of an ARM Mac spells "this processor" differently, and does well without. A second, narrower
# vector loop for the last few points is not worth the time that it takes to compile.
_LINUX_FLAGS = ("-march=native", "--param=vect-epilogues-nomask=0")
_STEM = "model"


class Functions(ModuleType):
    """A generated module. It pickles as its source, so it can be sent to another process."""

    def __init__(self, files: Mapping[str, str]) -> None:
        digest = hashlib.sha256("".join(files.values()).encode()).hexdigest()[:16]
        super().__init__(f"symasym_generated_{digest}")
        self.files = dict(files)
        """The generated text, by suffix."""
        if ".c" in files:
            self._library = _built(files)
        text, name = files[".py"], f"<{self.__name__}>"
        linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)  # for tracebacks
        exec(compile(text, name, "exec"), vars(self))

    @classmethod
    def of(cls, program: Program, target: str) -> "Functions":
        files = rendered(program, target, _STEM)
        if target == "c":
            files[".c"] += render("c_builtins.jinja", functions=program.functions, stem=_STEM)
            files[".py"] = render("c_loader.jinja", functions=program.functions, stem=_STEM)
        return _loaded(tuple(files.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return _loaded, (tuple(self.files.items()),)


@lru_cache(maxsize=16)
def _loaded(files: tuple[tuple[str, str], ...]) -> Functions:
    return Functions(dict(files))


def _built(files: Mapping[str, str]) -> ctypes.CDLL:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    if shutil.which(compiler[0]) is None:
        raise SymasymError(
            f"the c target needs a C compiler, and there is no {compiler[0]}; the numba target needs none"
        )
    needs_gsl = "#include <gsl/" in files[".c"]
    flags = [*C_FLAGS, *_LINUX_FLAGS * (sys.platform == "linux"), "-shared", "-fPIC"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for suffix in (".c", ".h"):
            Path(folder, _STEM + suffix).write_text(files[suffix], encoding="utf-8")
        command = [
            *compiler,
            *flags,
            f"{_STEM}.c",
            "-o",
            f"{_STEM}.so",
            *["-lgsl", "-lgslcblas"] * needs_gsl,
            "-lm",
        ]
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, errors="replace", check=False
        )
        if done.returncode:
            hint = "This model needs GSL (Debian's libgsl-dev); the numba target does not.\n" * needs_gsl
            raise SymasymError(f"the C compiler failed. {hint}" + "\n".join(done.stderr.splitlines()[:6]))
        library = ctypes.CDLL(str(Path(folder, f"{_STEM}.so")))
    if needs_gsl:
        library.gsl_set_error_handler_off()  # once and for all, as threads would race to put it back
    return library
