"""From a model to files, or to loaded functions. `model` None is the generic model."""

import os
from collections.abc import Sequence
from pathlib import Path

from symasym.codegen.files import rendered
from symasym.codegen.formulas import Formula, formula_function
from symasym.codegen.generic import generic_program
from symasym.codegen.interface import describe, model_program
from symasym.codegen.loading import Functions
from symasym.codegen.program import Program
from symasym.errors import UsageError
from symasym.models.model import Model
from symasym.output import write_whole
from symasym.theory.expansion import check_request
from symasym.theory.records import Form

TARGETS = ("numpy", "mpmath", "numba", "c")


def _is_exact(target: str) -> bool:
    if target not in TARGETS:
        raise UsageError(f"there is no target {target!r:.60}; the targets are {', '.join(TARGETS)}")
    return target == "mpmath"


def _program(model: Model | None, degree: int, form: Form, target: str) -> Program:
    exact = _is_exact(target)
    check_request(model, degree, form)
    return (
        generic_program(degree, form, exact) if model is None else model_program(model, degree, form, exact)
    )


def checked_path(path: str | os.PathLike[str], target: str) -> Path:
    _is_exact(target)
    path, suffixes = Path(path), (".c", ".h") if target == "c" else (".py",)
    if path.suffix not in suffixes:
        hint = "; for C, choose the target c" if path.suffix == ".c" else ""
        raise UsageError(f"the {target} target writes a {suffixes[0]} file, not {path.name!r}{hint}")
    if target == "c" and not (path.stem.isprintable() and set(path.stem).isdisjoint("\"'\\?")):
        raise UsageError(f"C cannot include a header named {path.stem + '.h'!r}; choose a plainer name")
    return path


def _write(program: Program, target: str, path: Path) -> list[Path]:
    files = {path.with_suffix(suffix): text for suffix, text in rendered(program, target, path.stem).items()}
    write_whole(files)
    return list(files)


def export(
    model: Model | None, degree: int, form: Form, target: str, path: str | os.PathLike[str]
) -> list[Path]:
    """Write the module, or the C source and its header. Gives the paths written."""
    path = checked_path(path, target)
    return _write(_program(model, degree, form, target), target, path)


def export_formulas(
    model: Model, formulas: Sequence[Formula], target: str, path: str | os.PathLike[str]
) -> list[Path]:
    """Write some formulas of a model as functions that broadcast."""
    path = checked_path(path, target)
    functions = tuple(formula_function(formula, _is_exact(target)) for formula in formulas)
    return _write(Program(model.name, tuple(describe(model)), functions), target, path)


def compile_functions(model: Model | None, degree: int, form: Form, target: str) -> Functions:
    """The exported functions, loaded."""
    return Functions.of(_program(model, degree, form, target), target)
