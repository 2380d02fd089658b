import random
import re
import shutil
import subprocess

import pytest
import sympy
from latex_reader import equations, read
from sympy import Rational, Symbol, exp, log, polygamma, sqrt, symbols

from symasym.algebra import special
from symasym.algebra.root import root
from symasym.errors import SymasymError, UsageError
from symasym.reports.latex.document import render, run_tex, write_document
from symasym.reports.latex.layout import PAPER_WIDTH, Sheet
from symasym.reports.latex.measure import width
from symasym.reports.latex.text import escape
from symasym.reports.latex.typeset import formula, number
from symasym.theory.canonical import canonical

needs_tex = pytest.mark.skipif(shutil.which("pdflatex") is None, reason="needs pdflatex")
x, t, n, y, theta, nu, alpha3, alpha4, gamma = SYMBOLS = symbols("x t n y theta nu alpha3 alpha4 gamma")


def document(body):
    return f"{render('preamble.tex.j2')}\\begin{{document}}\n{body}\n\\end{{document}}\n"


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice([*SYMBOLS, 1 / sqrt(n), Rational(rng.randint(1, 30), rng.randint(1, 6))])
    parts = [random_expression(rng, depth - 1) for _ in range(rng.randint(2, 4))]
    kind = rng.randrange(7)
    if kind < 3:
        return sympy.Add(*(Rational(rng.choice([-3, -1, 1, 2]), rng.randint(1, 4)) * part for part in parts))
    if kind < 5:
        return parts[0] * parts[1] / (1 + parts[-1] ** 2)
    if kind == 5:
        return (2 + parts[0] ** 2) ** rng.choice([-1, Rational(1, 2), Rational(-3, 2), 3, -nu / (2 * y)])
    return rng.choice([log, sympy.tanh, lambda z: exp(-z)])(1 + parts[0] ** 2) ** rng.choice([1, 2])


def assert_same_value(found, expected):
    point = {symbol: sympy.Float(0.3 + 0.11 * k, 40) for k, symbol in enumerate(SYMBOLS)}
    printed = {Symbol(formula(symbol)): value for symbol, value in point.items()}
    assert float(found.xreplace(printed)) == pytest.approx(float(expected.xreplace(point)), rel=1e-12)


@pytest.mark.parametrize(
    ("expr", "tex"),
    [
        (gamma / n + alpha3 / sqrt(n) - 1, r"- 1 + \frac{\alpha_{3}}{\sqrt{n}} + \frac{\gamma}{n}"),
        (alpha4 / (8 * n) - gamma / (2 * n), r"\frac{\alpha_{4} - 4 \gamma}{8 n}"),
        (gamma * x**3 / 4 - gamma * x / 2, r"\frac{\gamma}{4} (x^{3} - 2 x)"),
        (polygamma(2, nu) / polygamma(1, nu) ** Rational(3, 2), r"\frac{\psi_{2}(\nu)}{\psi_{1}(\nu)^{3/2}}"),
        (1 - theta**2, r"1 - \theta^{2}"),
        (Symbol("gamma_2_3") * Symbol("theta_hat"), r"\gamma_{23} \hat{\theta}"),
        (Symbol("θ1") + Symbol("floor_area"), r"\textup{floor\_area} + \theta_{1}"),
        (special.log_besseli(0, y), r"\log I_{0}(y)"),
        (special.hyp2f1(1, 2, nu, y), r"{}_2F_1(1, 2; \nu; y)"),
    ],
)
def test_formulas_are_written_as_a_person_would(expr, tex):
    assert formula(expr) == tex


def test_numbers():
    assert [number(v, 3) for v in (0.5, -0.0, 1.234e-9, float("-inf"))] == [
        "0.5",
        "0",
        r"1.23 \times 10^{-9}",
        r"-\infty",
    ]


@pytest.mark.parametrize("seed", range(40))
def test_a_printed_formula_reads_back_to_its_value(seed):
    expr = random_expression(random.Random(seed), 3)
    assert_same_value(read(formula(expr)), expr)


@pytest.mark.parametrize("seed", range(15))
def test_breaking_and_naming_keep_the_value(seed):
    expr = random_expression(random.Random(seed), 4)
    printed = {
        Symbol(left): read(right) for left, right in equations(Sheet(25).display([("f", expr)])).items()
    }
    found = printed[Symbol("f")]
    while not found.free_symbols.isdisjoint(printed):
        found = found.xreplace(printed)
    assert_same_value(found, expr)


def test_a_long_piece_is_defined_once():
    piece = sympy.expand((1 + y + theta) ** 6)
    sheet = Sheet()
    first, second = sheet.display([("f", log(piece))]), sheet.display([("g", y / sqrt(piece))])
    assert equations(first)["f"] == r"\log(U_{1})"
    assert equations(second) == {"g": r"\frac{y}{\sqrt{U_{1}}}"}


@needs_tex
def test_the_measured_width_is_close_to_that_of_tex_and_not_below_it():
    formulas = [formula(random_expression(random.Random(seed), 3)) for seed in range(60)]
    formulas += [formula(entry) for entry in canonical(6, "exponential").array[0]]
    boxes = "".join(f"\\sbox0{{$\\displaystyle {tex}$}}\\typeout{{width \\the\\wd0}}\n" for tex in formulas)
    true = [
        float(points) / 10 for points in re.findall(r"width ([\d.]+)pt", run_tex(document(boxes + "."))[1])
    ]
    ratios = [width(tex) / ems for tex, ems in zip(formulas, true, strict=True) if ems > 8]
    assert 0.98 < min(ratios) <= max(ratios) < 1.3


@needs_tex
def test_long_and_odd_formulas_fit_the_page():
    functions = [kind for kind in special.Special.__subclasses__() if not kind.__name__.startswith("_")]
    calls = [kind(*SYMBOLS[: min(kind.nargs)]) ** 2 for kind in functions if kind.nargs.is_finite_set]
    odd = [
        sympy.Add(*calls, root(y - exp(-y), y, 0, sympy.oo) ** 2, sympy.Abs(y) ** 3, sympy.zeta(3) ** 2),
        sympy.Piecewise((sympy.expand((1 + y + nu) ** 5), y > 0), (theta, True)),
        Symbol("a" * 200) * y + Symbol(r"%$_{\input}^") ** 2 + Symbol("中") + sympy.factorial(150),
        sympy.expand((1 + x + y + theta + nu) ** 10),
        *(random_expression(random.Random(seed), 4) for seed in range(8)),
    ]
    sheet = Sheet(PAPER_WIDTH)
    body = "\n".join(
        [*(sheet.display([("f", expr)]) for expr in odd), sheet.array(canonical(7, "location").array)]
    )
    log_text = run_tex(document(body).replace("480pt", f"{10 * PAPER_WIDTH + 10}pt"))[1]
    assert "Overfull" not in log_text
    assert "Missing character" not in log_text


@needs_tex
def test_special_characters_print_as_text(tmp_path):
    name = "50% of $x_1 & #2 {a} \\input{missing} <b> [c] a--b\nFréchet 中"
    write_document(document(escape(name) + escape("".join(map(chr, range(0x500))))), tmp_path / "a.pdf")
    shown = subprocess.run(["pdftotext", tmp_path / "a.pdf", "-"], capture_output=True, text=True).stdout
    shown = "".join(shown.split())
    for part in ("50%of$x", "&#2{a}\\input{missing}<b>[c]a--b", "[U+4E2D]"):
        assert part in shown


@needs_tex
def test_a_failure_of_tex_is_named_and_leaves_the_old_file(tmp_path):
    (tmp_path / "a.pdf").write_text("old")
    with pytest.raises(SymasymError, match="Undefined control sequence"):
        write_document(document(r"\nothing"), tmp_path / "a.pdf")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@needs_tex
def test_tex_runs_without_shell_escape():
    assert "escape 0" in run_tex(document(r"\typeout{escape \the\pdfshellescape}."))[1]


def test_without_tex_a_pdf_says_what_to_install_and_tex_still_works(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SymasymError, match="texlive-latex-recommended"):
        write_document("text", tmp_path / "a.pdf")
    with pytest.raises(UsageError, match=r"\.tex or a \.pdf"):
        write_document("text", tmp_path / "a.docx")
    write_document("text", tmp_path / "a.tex")
    assert [path.name for path in tmp_path.iterdir()] == ["a.tex"]


def test_brackets_that_differ_by_a_factor_are_joined():
    u, v = symbols("u v")
    assert formula((u - v) ** 2 * (2 * u - 2 * v)) == "2 (u - v)^{3}"
    assert formula((2 * u - 2 * v) / (u - v)) == "2"
