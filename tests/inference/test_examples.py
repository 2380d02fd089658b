"""The worked analyses in derivations/."""

import json
import runpy
from pathlib import Path

import pytest
from published import published_data

ROOT = Path(__file__).parents[2]
REFERENCE = {case["name"]: case for case in json.loads((ROOT / "tests/reference/inference.json").read_text())}


def script(path):
    return runpy.run_path(str(ROOT / "derivations" / path))


def test_circle(capsys):
    circle = script("circle/analysis.py")
    assert circle["matching_prior"]() == circle["rho"] / circle["psi"]
    difference, equal = circle["poisson_identity"](8)
    assert difference == equal
    assert equal.total_degree() == 8
    assert circle["exact"](3, 2) == pytest.approx(REFERENCE["normal circle"]["exact_at_2"], abs=1e-9)
    circle["main"]()
    assert "0.78564" in capsys.readouterr().out


def test_two_logistic(capsys):
    script("two_logistic/analysis.py")["main"]()
    assert (
        "V = ({:.6f}, {:.6f})".format(*REFERENCE["two tilted logistic observations"]["V"])
        in capsys.readouterr().out
    )


def test_houses(capsys, tmp_path):
    script("houses/analysis.py")["main"]([str(published_data("houses.csv")), str(tmp_path / "houses.tex")])
    assert "-0.149898" in capsys.readouterr().out
    assert "-0.149898" in (tmp_path / "houses.tex").read_text()


def test_simulated_data_come_from_their_script():
    assert (
        script("simulated/simulate.py")["rents"]() == (ROOT / "derivations/simulated/rents.csv").read_text()
    )
