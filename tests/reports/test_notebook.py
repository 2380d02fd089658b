import shutil

import pytest

import symasym
from symasym.reports.latex.document import render, run_tex


def test_a_derivation_a_step_and_an_array_display_as_mathematics():
    derivation = symasym.derive("-log(1 + (y - theta)^2)", at={"y": 0})
    assert r"\alpha_{4} = 9" in derivation._repr_latex_()
    assert r"\frac{3}{n}" in derivation.array._repr_latex_()
    step = derivation.steps[2]._repr_latex_()
    assert "Reparametrise" in step
    assert r"t = \tilde{\theta} - \frac{\tilde{\theta}^{3}}{2 n}" in step


def test_a_named_constant_is_defined_with_its_value():
    shown = symasym.derive("gamma", at={"y": 2})._repr_latex_()
    assert r"a_{0} = \operatorname{root}" in shown
    assert r"\approx 2.47969" in shown


def test_a_high_degree_stays_small_enough_for_a_browser():
    assert len(symasym.derive(degree=10)._repr_latex_()) < 60_000


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="needs pdflatex")
def test_what_is_displayed_is_valid_latex():
    derivation = symasym.derive("rice")
    odd = symasym.derive("-my_df*log(1 + (y - theta)^2)", range={"my_df": [1, "inf"]})
    shown = [part._repr_latex_() for part in (derivation, derivation.array, *derivation.steps, odd)]
    assert all(tex.startswith("$$") and tex.count("$") == 4 for tex in shown)
    pdf, _ = run_tex(render("preamble.tex.j2") + "\\begin{document}" + "\n".join(shown) + "\\end{document}")
    assert pdf.startswith(b"%PDF")
