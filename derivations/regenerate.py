"""Write report.tex and functions.py of each worked derivation: python derivations/regenerate.py"""

from pathlib import Path

import symasym

HERE = Path(__file__).resolve().parent
EXAMPLES = ("generic", "student_t", "gamma_shape", "tilted_logistic", "correlation")
GENERATED = ("report.tex", "functions.py")


def generate(example: str, folder: Path) -> None:
    """Write the generated files of one example into the folder."""
    derivation = symasym.derive(None if example == "generic" else HERE / example / "model.toml")
    report, functions = (folder / name for name in GENERATED)
    derivation.report(report)
    derivation.export(functions)


if __name__ == "__main__":
    for example in EXAMPLES:
        generate(example, HERE / example)
