"""Every command's arguments. Nothing heavy is imported here, so that --help answers at once."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from typing import Any, NoReturn

from symasym import __version__

_EXAMPLES = """examples:
  symasym derive "-log(1 + (y - theta)^2)" --at y=0
  symasym report "t(df=5)" --out t.pdf
  symasym export gamma --target numpy --out gamma_shape.py
  symasym moments poisson
  symasym infer "price ~ floor + front" houses.csv --family "t(df=5)" --interest front
"""
_MODEL = 'a log-density such as "-log(theta) - y/theta", a .toml file, or a family such as "t(df=5)"'
_SHIELD = "\0"
"""Goes before a word that begins with a minus sign, which argparse would take for an option."""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        cause = message.replace(_SHIELD, "").replace("\\x00", "")
        self.exit(2, f"{self.prog}: {cause}\nSee {self.prog} --help.\n")


def parse(arguments: Sequence[str]) -> Namespace:
    is_value = [word.startswith("-") and not word.startswith("--") and word != "-h" for word in arguments]
    return _parser().parse_args(
        [_SHIELD * shield + word for word, shield in zip(arguments, is_value, strict=True)]
    )


def text(word: str) -> str:
    return word.removeprefix(_SHIELD)


def number(word: str) -> float:
    return float(text(word).replace("−", "-"))


def integer(word: str) -> int:
    return int(text(word))


def _parser() -> ArgumentParser:
    parser = _Parser(
        prog="symasym",
        description="Higher-order likelihood asymptotics from a typed log-density.",
        epilog=_EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"symasym {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> Any:
        return commands.add_parser(
            name, help=summary, description=summary.capitalize() + ".", allow_abbrev=False
        )

    derive = _expansion_options(
        command("derive", "derive a model's invariants, array and distribution function")
    )
    derive.add_argument("--steps", action="store_true", help="also show each step and the array after it")
    derive.add_argument(
        "--results", action="store_true", help="also show r*, the Bartlett factor, the prior, ..."
    )
    _json_option(derive)

    report = _expansion_options(command("report", "write the derivation as a proof in LaTeX"))
    report.add_argument("--out", required=True, type=text, metavar="FILE", help="a .tex or .pdf file")
    report.add_argument(
        "--body-only", action="store_true", help="leave out the preamble, for \\input in a paper"
    )

    export = _expansion_options(command("export", "write numeric functions: tail areas, intervals and more"))
    export.add_argument("--target", choices=["numpy", "mpmath", "numba", "c"], default="numpy")
    export.add_argument(
        "--out", required=True, type=text, metavar="FILE", help="a .py file, or for c a .c file"
    )
    export.add_argument("--family", type=text, help="the family of the response, where MODEL is a formula")

    moments = command("moments", "give the mean and variance of r for an independent sample")
    moments.add_argument("model", type=text, metavar="MODEL", help=_MODEL)
    _json_option(_model_options(moments))

    _json_option(_infer_options(command("infer", "estimate, test and find intervals from data")))
    command("families", "list the catalogue of families")
    return parser


def _model_options(parser: Any) -> Any:
    group = parser.add_argument_group("the model (all but --variable may be repeated)")
    group.add_argument("--variable", type=text, metavar="NAME", help="the name of the variable (default y)")
    for option, form, meaning in (
        ("--parameter", "NAME", "the name of a parameter (default theta)"),
        ("--at", "NAME=VALUE", "fix the variable, the parameter, a constant or n"),
        ("--range", "NAME=LOW,HIGH", "the open interval that a name lies in, such as y=0,inf"),
        ("--start", "NAME=VALUE", "a starting value for a fit"),
    ):
        group.add_argument(option, action="append", type=text, metavar=form, help=meaning)
    return parser


def _expansion_options(parser: Any) -> Any:
    parser.add_argument(
        "model", nargs="?", type=text, metavar="MODEL", help=f"{_MODEL}; without it, the generic model"
    )
    parser.add_argument(
        "--degree", type=integer, default=4, help="keep derivatives up to this order (default 4)"
    )
    parser.add_argument("--form", choices=["exponential", "location"], default="exponential")
    return _model_options(parser)


def _infer_options(parser: Any) -> Any:
    parser.add_argument(
        "model", type=text, metavar="MODEL", help=f'{_MODEL}; or a formula "y ~ x" with --family'
    )
    parser.add_argument(
        "data", nargs="?", type=text, metavar="DATA", help="a CSV or TSV file; or give --at y=VALUE"
    )
    parser.add_argument("--family", type=text, help="the family of the response in a formula")
    parser.add_argument(
        "--interest", type=text, metavar="NAME_OR_EXPRESSION", help="default: every parameter"
    )
    parser.add_argument(
        "--test", action="append", type=number, metavar="VALUE", help="test this value; repeatable"
    )
    parser.add_argument("--level", type=number, default=0.95, help="the confidence level (default 0.95)")
    parser.add_argument(
        "--posterior", choices=["flat", "matching"], help="add posterior results under this prior"
    )
    parser.add_argument(
        "--plot", type=text, metavar="FILE", help="plot the likelihoods and significance functions"
    )
    parser.add_argument("--report", type=text, metavar="FILE", help="write the analysis as .tex or .pdf")
    parser.add_argument("--discrete", action="store_true", help="the typed density is that of a count")
    parser.add_argument("--drop-missing", action="store_true", help="leave out rows with missing values")
    parser.add_argument(
        "--formulas", action="store_true", help="show V, phi, q and the ancillary as formulas"
    )
    return _model_options(parser)


def _json_option(parser: Any) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON alone")
