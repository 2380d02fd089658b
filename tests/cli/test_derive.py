"""`symasym derive` as a user runs it."""

import json
import subprocess
import sys

import pytest
from sympy import Symbol

from symasym import read_expression
from symasym.algebra.balls import Values
from symasym.cli import main


def run(capsys, *words):
    try:
        status = main(words)
    except SystemExit as stop:
        status = stop.code
    return status, *capsys.readouterr()


def quantities(part):
    if isinstance(part, dict) and "expr" in part:
        yield part
    elif isinstance(part, dict | list):
        for inner in part.values() if isinstance(part, dict) else part:
            yield from quantities(inner)


def test_a_model_may_begin_with_a_minus_sign(capsys):
    status, out, _ = run(capsys, "derive", "-log(1+(y-theta)^2)", "--at", "y=-1", "--steps", "--results")
    assert status == 0
    assert "alpha4 = 9\n" in out
    assert max(map(len, out.splitlines())) <= 110


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--degree", "6", "--form", "location"],
        ["rice"],
        ["gamma", "--at", "y=2", "--at", "n=10", "--degree", "5"],
        ["tilted_logistic", "--at", "theta=1/2"],
        ["correlation(n=10)", "--at", "y=0.5"],
        ["-log(θ) - lambda*x/θ", "--variable", "x", "--range", "lambda=0,inf"],
    ],
    ids=" ".join,
)
def test_json_reads_back_and_its_values_follow_from_its_expressions(capsys, words):
    status, out, _ = run(capsys, "derive", *words, "--json")
    content = json.loads(out)
    assert status == 0
    assert [len(row) for row in content["array"]] == list(range(content["degree"] + 1, 0, -1))
    assert all(check["holds"] for check in content["checks"])
    meanings = {Symbol(name): read_expression(one["expr"]) for name, one in content["definitions"].items()}
    for place, meaning in enumerate(meanings.values()):
        assert meaning.free_symbols.isdisjoint(list(meanings)[place:])
    values = Values(meanings)
    for one in quantities(content):
        found = values.evaluate(read_expression(one["expr"]))
        if one["value"] is not None:
            assert float(found) == pytest.approx(one["value"], rel=1e-14)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["derive", "-abs(y-theta)"], 1, "not smooth"),
        (["derive", "--degree", "500"], 2, "limit of 12"),
        (["derive", "--degree", "-3"], 2, "limit of 12"),
        (["derive", "cauchy", "--at", "y"], 2, "NAME=VALUE"),
        (["derive", "cauchy", "--at", "y=1", "--at", "y=2"], 2, "twice"),
        (["derive", "cauchy", "--range", "y=0"], 2, "LOW,HIGH"),
        (["derive", "cauchy", "--form", "flat"], 2, "invalid choice"),
        (["derive", "--at", "y=1"], 2, "needs a model"),
        (["report", "cauchy"], 2, "--out"),
        ([], 2, "COMMAND"),
    ],
)
def test_errors_are_short_and_have_their_status(capsys, words, status, message):
    found, out, error = run(capsys, *words)
    assert (found, out) == (status, "")
    assert message in error
    assert len(error.splitlines()) <= 4


@pytest.mark.parametrize(
    ("words", "unused"),
    [
        (["--help"], {"sympy", "numpy"}),
        (["derive", "cauchy"], {"numpy", "scipy", "pandas", "numba", "jinja2"}),
    ],
)
def test_heavy_libraries_load_only_when_used(words, unused):
    command = [sys.executable, "-X", "importtime", "-m", "symasym", *words]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.split("|")[-1].strip() for line in lines}
    assert "symasym.cli" in loaded
    assert not loaded & unused
