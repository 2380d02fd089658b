import re
import shutil
import subprocess

import pytest
import sympy
from latex_reader import equations, read
from sympy import Rational, Symbol
from unseen_families import UNSEEN

import symasym
from symasym.errors import ModelError, UsageError
from symasym.models.catalogue import families
from symasym.reports.latex.derivation import report_source
from symasym.reports.latex.document import run_tex
from symasym.theory.records import Check

needs_tex = pytest.mark.skipif(shutil.which("pdflatex") is None, reason="needs pdflatex")
CONTINUOUS = [name for name, family in families().items() if not family.general.discrete]
GAMMA_MEAN = "n*log(n/theta) + (n - 1)*log(y) - n*y/theta - loggamma(n)"
x, t, n = sympy.symbols("x t n")


def source(model=None, body_only=False, **options):
    return report_source(symasym.derive(model, **options).results, body_only)


def pages(tex):
    """The number of pages, of a document that TeX has no complaint about."""
    log = run_tex(tex)[1]
    assert not re.findall(r"Overfull.*|.*Warning.*|Missing character.*", log)
    return int(re.search(r"\((\d+)\s+pages?", log)[1])


def printed(tex, *names):
    found = equations(tex)
    return [read(found[name].partition(r"\approx")[0]) for name in names]


def normal_mean(polynomial):
    z = Symbol("z")
    terms = sympy.Poly(polynomial.subs(x, t + z), z).terms()
    return sympy.expand(sum(c * sympy.factorial2(k - 1) for (k,), c in terms if k % 2 == 0))


@pytest.mark.parametrize("form", ["exponential", "location"])
def test_the_printed_lines_follow_from_one_another(form):
    tex = source(form=form)
    k1, k2, g2, mean, p1, p2, q1, q2 = printed(
        tex, "K_{1}", "K_{2}", "G_2", r"\mathrm{E}_t G_2", "P_{1}", "P_{2}", "Q_{1}", "Q_{2}"
    )
    c0, c1, c2, c3, c4 = printed(tex, *(f"c_{{{j}}}" for j in range(5)))
    gaps = [
        p1 - (k1 + c1 * x + c3 * x**3 / 6),
        g2 - (k2 + p1**2 / 2),
        mean - normal_mean(g2),
        p2 - (g2 + c0 + c2 * x**2 / 2 + c4 * x**4 / 24),
        *map(normal_mean, (p1, p2)),
        *(q.diff(x) - (x - t) * q - p for q, p in ((q1, p1), (q2, p2))),
    ]
    assert p2 != 0
    assert [sympy.expand(gap) for gap in gaps] == [0] * len(gaps)


def test_the_printed_results_are_the_known_ones():
    tex = source("-(nu + 1)/2*log(1 + (y - theta)^2/nu)")
    nu = Symbol(r"\nu")
    assert printed(tex, r"\alpha_{3}", r"\alpha_{4}", r"\gamma") == [0, 18 / (nu + 1), 6 / (nu + 1)]
    assert "exactly a location model" in tex


def test_the_printed_entries_are_the_derivatives():
    tex = source("invweibull", parameter="scale", at={"c": 2}, degree=6)
    y, theta = sympy.symbols("y theta", positive=True)
    ell = 2 * sympy.log(theta) - (theta / y) ** 2
    block = re.search(r"\\begin\{array\}\{c+\}\n(.*?)\\end\{array\}", tex, re.DOTALL)[1]
    for i, row in enumerate(block.strip().splitlines()[1:], 1):
        for j, cell in enumerate(row.split("&")):
            expected = n * ell.diff((theta, i), (y, j)).subs({theta: 3, y: 3})
            assert read(cell).subs(Symbol("y_{0}"), 3) == expected
    assert i == 6


def test_only_the_entries_that_a_step_changes_are_marked():
    arrays = re.findall(r"\\begin\{array\}.*?\\end\{array\}", source("gamma"), re.DOTALL)
    # The shape is already the canonical parameter, and log y is the canonical variable.
    assert [array.count(r"\symasymchanged") for array in (arrays[0], arrays[2])] == [0, 2]
    assert source("gamma").count("the step changes no entry") == 1


def test_the_conditions_on_the_free_symbols_are_stated():
    assert r"\textsf{\upshape k} &> 0." in source("k*cos(y - theta)")
    assert r"y_{0} &\neq 0." in source("-log(theta) - abs(y)/theta")
    assert source("-log(theta) - abs(y - m)/theta").count(r"\neq 0") == 2  # with a₁₁ ≠ 0
    assert "we assume that" not in source("cauchy")


def test_a_falling_estimate_gives_the_upper_tail():
    assert r"\Pr(y \geq y_{0}; \theta)$," in source("log(theta) - theta*y", range={"y": [0, "inf"]})
    assert r"\Pr(y \leq y_{0}; \theta)$," in source("-log(theta) - y/theta", range={"y": [0, "inf"]})


def test_a_constant_named_like_a_result_is_kept_apart():
    tex = source("-(gamma + 1)/2*log(1 + (x - t)^2/gamma)", variable="x", parameter="t")
    assert equations(tex)[r"\gamma"] == r"\frac{6}{\textsf{\upshape gamma} + 1}"
    assert r"$\theta$ for the model's \texttt{t}" in tex
    assert r"\gamma x^{2} t^{2}" in equations(tex)["K_{2}"]


def test_every_check_is_listed_and_a_failed_one_stops_the_report(tmp_path):
    derivation = symasym.derive("cauchy")
    checks = (*derivation.checks, *derivation.results.checks)
    assert report_source(derivation.results).count("& holds") == len(checks)
    derivation.results.checks = (Check("two is three", False),)
    with pytest.raises(ModelError, match="two is three"):
        derivation.report(tmp_path / "a.tex")
    assert not list(tmp_path.iterdir())


def test_numbers_bring_a_table_a_plot_and_with_n_the_rate():
    assert "Numerical accuracy" not in source("cauchy")
    tex = source("cauchy", at={"y": 0})
    theta, exact = map(float, re.search(r"\$([\d.]+)\$ & \$-2.0\$ & lower & \$([\d.]+)\$", tex).groups())
    assert exact == pytest.approx(float(Rational(1, 2) - sympy.atan(theta) / sympy.pi), rel=1e-3)
    assert tex.count(r"\addplot") == 5
    assert "measured rate" not in tex
    slopes = re.search(r"measured rate &(.*)", source(GAMMA_MEAN, at={"y": 1}))[1]
    assert [float(s) for s in re.findall(r"-[\d.]+", slopes)] == pytest.approx([-0.5, *[-1.5] * 4], abs=0.2)


def test_the_report_says_why_there_are_no_exact_areas():
    tex = source("-5*log(theta) - 5*y/theta", at={"y": 1}, range={"y": [0, "inf"]})
    assert "its integral changes with the parameter" in tex
    assert r"\addplot" not in tex


@needs_tex
@pytest.mark.parametrize(
    ("model", "options", "most"),
    [
        (None, {"degree": 3, "form": "location"}, 7),
        ("rice", {}, 8),
        (GAMMA_MEAN, {"at": {"y": 1}, "form": "location"}, 8),
        (GAMMA_MEAN, {"at": {"y": 1}, "degree": 6}, 11),
    ],
)
def test_reports_compile_cleanly(model, options, most):
    assert pages(source(model, **options)) <= most


@needs_tex
def test_a_name_with_special_characters_prints_as_text(tmp_path):
    name = '100% "odd" \\input{x} $_& */\nsecond line ' + "long" * 40
    model = symasym.Model("-`a%b_$`*log(1 + (y - θ)^2)", name=name, range={"a%b_$": [1, "inf"]})
    symasym.derive(model).report(tmp_path / "a.pdf")
    text = "".join(subprocess.check_output(["pdftotext", tmp_path / "a.pdf", "-"], text=True).split())
    assert '100%"odd"\\input{x}$' in text
    assert "long" * 40 in text
    assert "a%b" in text


@needs_tex
def test_two_bodies_go_into_one_paper(tmp_path):
    symasym.derive("gamma", at={"y": 2}, degree=5).report(tmp_path / "one.tex", body_only=True)
    bodies = (tmp_path / "one.tex").read_text() + source("rice", body_only=True, form="location")
    packages = re.search(r"% (\\usepackage.*)", bodies)[1]
    preamble = f"\\documentclass{{article}}{packages}\\usepackage{{amsthm, hyperref}}"
    assert pages(f"{preamble}\\begin{{document}}\\appendix\n{bodies}\\end{{document}}") > 10
    assert r"{Theorem}[section]" in bodies  # so that it does not repeat the number of the paper's own
    with pytest.raises(UsageError, match="body alone"):
        symasym.derive().report(tmp_path / "a.pdf", body_only=True)


@needs_tex
@pytest.mark.slow
@pytest.mark.parametrize("form", ["exponential", "location"])
@pytest.mark.parametrize("family", CONTINUOUS)
def test_every_family_compiles_cleanly(family, form):
    assert pages(source(family, form=form)) <= 8


@needs_tex
@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "degree"), [*((m, d) for m in (None, "rice", "correlation") for d in (6, 8)), (None, 12)]
)
def test_high_degrees_compile_cleanly_to_a_sensible_length(model, degree):
    assert pages(source(model, degree=degree)) <= 16


@needs_tex
@pytest.mark.slow
@pytest.mark.parametrize("typed", UNSEEN, ids=lambda typed: typed.id)
def test_typed_densities_compile_cleanly_with_their_plots(typed):
    options = typed.options()
    tex = source(typed.log_density, at={**options["at"], "y": typed.y}, range=options["range"])
    assert "Numerical accuracy" in tex
    assert pages(tex) <= 9
