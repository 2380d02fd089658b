"""symasym infer"""

import json
import shutil

import numpy as np
import pandas
import pytest
from scipy import stats

from symasym import infer, read_expression
from symasym.cli import main
from symasym.reports.latex.document import run_tex

X = np.linspace(-1, 1, 14)
DATA = {"y": 1 + X + np.random.default_rng(0).standard_t(5, 14), "x_1 $%": X}
FORMULA = "y ~ `x_1 $%`"


@pytest.fixture
def regression(tmp_path):
    pandas.DataFrame(DATA).to_csv(tmp_path / "data.csv", index=False)
    return ["infer", FORMULA, str(tmp_path / "data.csv"), "--family", "t(df=5)"]


def as_json(arguments, capsys):
    assert main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_json_for_one_interest(regression, capsys):
    options = [
        "--interest",
        "x_1 $%",
        "--test",
        "-0.3",
        "--level",
        "0.9",
        "--posterior",
        "flat",
        "--formulas",
    ]
    found, fit = (
        as_json(regression + options, capsys),
        infer(FORMULA, DATA, family="t(df=5)", interest="x_1 $%"),
    )
    assert (found["interest"], found["level"], found["observations"]) == ("x_1 $%", 0.9, 14)
    assert list(found["estimates"]) == ["mle", "modified_profile", "marginal"]
    for method in "wald", "r", "rstar", "lugannani_rice", "modified_profile", "marginal":
        assert found["intervals"][method] == pytest.approx(fit.interval(0.9, method))
    (test,) = found["tests"]
    assert test["rstar"] == pytest.approx(test["r"] + np.log(test["q"] / test["r"]) / test["r"])
    assert test["significance"] == pytest.approx(stats.norm.cdf(test["rstar"]))
    assert test["p_value"] == pytest.approx(2 * stats.norm.sf(abs(test["rstar"])))
    assert test["posterior"] == pytest.approx(fit.test(-0.3, "flat").posterior)
    assert read_expression(found["formulas"]["V[scale]"]) == read_expression("(y - eta_hat)/scale_hat")


def test_table_of_every_parameter(regression, capsys):
    table = as_json(regression, capsys)["table"]
    assert [(one["interest"], len(one["tests"])) for one in table] == [
        ("Intercept", 1),
        ("x_1 $%", 1),
        ("scale", 0),
    ]
    assert main(regression) == 0
    assert f"{table[2]['intervals']['rstar'][1]:.4g}" in capsys.readouterr().out


def test_one_observation(capsys):
    found = as_json(["infer", "-log(1 + (y - theta)^2)", "--at", "y=1.32", "--test", "0"], capsys)
    assert found["tests"][0]["p_value"] == pytest.approx(0.367, abs=5e-4)
    assert found["estimates"]["marginal"] is found["intervals"]["marginal"] is None


def test_no_limit_is_null(capsys):
    found = as_json(["infer", "invgauss(scale=1)", "--at", "y=1"], capsys)
    assert found["intervals"]["r"][0] > 0
    assert found["intervals"]["r"][1] is None


def test_two_modes_and_a_boundary(tmp_path, capsys):
    (tmp_path / "two.csv").write_text("y\n-10\n10\n")
    found = as_json(["infer", "cauchy(scale=1)", str(tmp_path / "two.csv")], capsys)
    assert "two modes" in found["notes"][0]
    assert (len(found["confidence_set"]), found["intervals"]["rstar"]) == (2, None)
    assert main(["infer", "poisson", "--at", "y=0"]) == 1
    assert "boundary" in capsys.readouterr().err


@pytest.mark.parametrize(
    "extra", [["--plot", "a.txt"], ["--report", "a.txt"], ["--level", "2"], ["--interest", "z"]]
)
def test_wrong_usage(regression, extra):
    assert main(regression + extra) == 2


def test_plot_shows_the_significance_function(tmp_path):
    fit = infer(FORMULA, DATA, family="t(df=5)", interest="x_1 $%")
    figure = fit.plot(tmp_path / "fit.png")
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    (curve,) = (line for line in figure.axes[1].lines if line.get_label() == "r*")
    assert np.interp(fit.interval(), *curve.get_data()) == pytest.approx([0.975, 0.025], abs=1e-3)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("extra", [["--posterior", "flat"], ["--interest", "log(scale)", "--test", "0"]])
def test_report_compiles(regression, extra, tmp_path):
    assert main([*regression, *extra, "--report", str(tmp_path / "fit.tex")]) == 0
    pdf, log = run_tex((tmp_path / "fit.tex").read_text())
    assert pdf.startswith(b"%PDF")
    assert "Overfull" not in log
