"""The files of each target: they lint, compile and run, and agree with mpmath."""

import importlib.util
import pickle
import runpy
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from codegen.agreement import errors
from scipy import stats

import symasym
from symasym.cli import main
from symasym.models.catalogue import families
from symasym.models.load import load_model

DOUBLES = ["numpy", "numba", "c"]
CONTINUOUS = [name for name, family in families().items() if not family.general.discrete]
RUFF_SETTINGS = Path(__file__).parents[2] / "pyproject.toml"


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def worst(found):
    return {key: error for key, error in found.items() if error[0] > 1e-9}


@pytest.mark.parametrize("family", ["expon", "genpareto", "skewnorm"])
def test_doubles_agree_with_mpmath(family):
    assert not worst(errors(load_model(family), ["numpy", "c"], names=("rstar", "sf")))


@pytest.mark.slow
@pytest.mark.parametrize("family", CONTINUOUS)
def test_doubles_agree_with_mpmath_on_the_catalogue(family):
    assert not worst(errors(load_model(family), DOUBLES))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "branch"), [("invweibull", (0, 1)), ("vonmises", (0, "pi")), ("weibull_min", (1, "inf"))]
)
def test_probabilities_agree_with_mpmath_on_one_branch(family, branch):
    found = errors(load_model(family, range={"y": branch}), DOUBLES, names=("cdf", "sf", "logcdf", "logsf"))
    assert ("numba", "logsf") in found
    assert not worst(found)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["invgauss", "logistic", "rice"])
def test_doubles_agree_with_mpmath_at_degree_8(family):
    missed = worst(errors(load_model(family), ["numpy", "c"], degree=8, names=("cdf", "sf")))
    if family == "rice" and {name for _, name in missed} == {"invariants"}:
        assert all(error < 1e-6 and y < 1.45 for error, (y,) in missed.values())
        pytest.xfail("the information is close to 0 at y = 1.44, as the manual says")
    assert not missed


@pytest.mark.parametrize("target", ["numpy", "mpmath", "numba"])
@pytest.mark.parametrize("model", [["gamma", "--degree", "6"], ["weibull_min"], []])
def test_python_passes_ruff(model, target, tmp_path):
    assert main(["export", *model, "--target", target, "--out", str(tmp_path / "model.py")]) == 0
    for settings in ("--isolated", f"--config={RUFF_SETTINGS}"):
        run(sys.executable, "-m", "ruff", "check", "--output-format=concise", settings, ".", cwd=tmp_path)


def exported_by_the_command(tmp_path, *model):
    assert main(["export", *model, "--out", str(tmp_path / "model.py")]) == 0
    return runpy.run_path(str(tmp_path / "model.py"))


def test_the_command_exports_a_density_in_pieces(tmp_path):
    text = "log(theta/2*Piecewise((y^(theta - 1), y < 1), (y^(-theta - 1), True)))"
    f, y = exported_by_the_command(tmp_path, text, "--range", "y=0,inf"), np.array([0.2, 0.9, 1.5, 7])
    assert f["mle"](y) == pytest.approx(1 / np.abs(np.log(y)))
    # On either side, |log y| is exponential with rate θ.
    assert f["rstar"](y, 2) == pytest.approx(stats.norm.ppf(np.exp(-2 * np.abs(np.log(y)))), abs=0.02)


def test_a_free_constant_may_bound_a_piece(tmp_path):
    huber = "-Piecewise(((y - theta)^2/2, abs(y - theta) < k), (k*abs(y - theta) - k^2/2, True))"
    f = exported_by_the_command(tmp_path, huber)
    assert f["r"]([0.5, 1.5, 6], 1, k=2) == pytest.approx([-0.5, 0.5, 4])
    assert f["q"]([0.5, 1.5, 6], 1, k=2) == pytest.approx([-0.5, 0.5, 2])


@pytest.mark.parametrize(
    ("text", "cause"), [("-abs(y - theta)", "kink"), ("-abs(y) - (theta - 1)^2", "a11 = 0")]
)
def test_the_command_refuses_pieces_that_have_no_expansion(text, cause, tmp_path, capsys):
    assert main(["export", text, "--out", str(tmp_path / "model.py")]) == 1
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_numpy_module_stands_alone(tmp_path):
    symasym.derive("cauchy").export(tmp_path / "cauchy.py")
    script = "import sys, cauchy; print(cauchy.cdf(1.32, 0), {'sympy', 'symasym'} & set(sys.modules))"
    value, imported = run(sys.executable, "-c", script, cwd=tmp_path).split()
    assert float(value) == pytest.approx(0.5 + np.arctan(1.32) / np.pi, abs=0.06)
    assert imported == "set()"


@pytest.mark.parametrize(("family", "libraries"), [("invweibull", []), ("gamma", ["-lgsl", "-lgslcblas"])])
def test_c_compiles_cleanly_and_links_into_a_program(family, libraries, tmp_path):
    derivation = symasym.derive(family)
    derivation.export(tmp_path / "my-model.c", "c")
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "my-model.h"\n'
        "int main(void) { double y[] = {2, 3}, theta[] = {1, 2}, out[2], limits[2];\n"
        "my_model_rstar_array(2, y, theta, 1, out); my_model_interval(2, 0.9, 1, limits);\n"
        'printf("%.17g %.17g", out[1], limits[1]); return 0; }\n'
    )
    flags = ["-std=c99", "-O2", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    run("cc", *flags, "main.c", "my-model.c", "-o", "main", *libraries, "-lm", cwd=tmp_path)
    f = derivation.compile()
    assert list(map(float, run("./main", cwd=tmp_path).split())) == pytest.approx(
        [f.rstar(3, 2), f.interval(2, 0.9)[1]], rel=1e-10
    )


def test_c_returns_where_the_library_would_not(tmp_path):
    derivation = symasym.derive("theta*y - log(hyp1f1(2, 5, theta))", range={"y": (0, 1)})
    derivation.export(tmp_path / "model.c", "c")
    (tmp_path / "main.c").write_text(
        '#include <math.h>\n#include <unistd.h>\n#include "model.h"\n'
        "int main(void) { alarm(20); return !isnan(model_r(2, 1, 1)) || isnan(model_r(0.7, 1, 1)); }\n"
    )
    run("cc", "main.c", "model.c", "-o", "main", "-lgsl", "-lgslcblas", "-lm", cwd=tmp_path)
    run("./main", cwd=tmp_path)


def test_numpy_returns_where_the_library_would_not(tmp_path):
    symasym.derive("theta*y - log(hyp1f1(2, 5, theta))", range={"y": (0, 1)}).export(tmp_path / "model.py")
    script = "import signal, model; signal.alarm(20); print(model.r(0.5, 1e18), model.mle(float('inf')))"
    r, estimate = map(float, run(sys.executable, "-c", script, cwd=tmp_path).split())
    assert r == pytest.approx(-1e9)
    assert np.isnan(estimate)


def test_numba_functions_work_inside_a_jitted_loop(tmp_path):
    import numba

    derivation = symasym.derive("-log(gamma(theta)) + theta*log(lambda*y)")
    derivation.export(tmp_path / "shape.py", "numba")
    spec = importlib.util.spec_from_file_location("shape", tmp_path / "shape.py")
    shape = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(shape)

    @numba.njit
    def total(count):
        return sum([shape.r(y, 2, lambda_=0.5) for y in range(1, count)])

    assert total(4) == pytest.approx(derivation.compile().r([1, 2, 3], 2, lambda_=0.5).sum(), rel=1e-12)


@pytest.mark.parametrize("target", ["numba", "c"])
def test_vectorised_threaded_loops_agree_with_numpy(target, monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    derivation, random = symasym.derive("logistic"), np.random.default_rng(0)
    y = random.standard_normal((2, 100_000)) * np.geomspace(1e-6, 300, 100_000)
    y[0, :3] = np.nan, np.inf, -np.inf
    expected = derivation.compile().cdf(y.T, [0, 1], n=2)
    np.testing.assert_allclose(
        derivation.compile(target).cdf(y.T, [0, 1], n=2), expected, rtol=2e-10, atol=1e-300
    )


@pytest.mark.parametrize("target", ["numpy", "c"])
def test_memory_stays_close_to_the_output(target):
    f, y = symasym.derive("cauchy").compile(target), np.linspace(-3, 3, 2000)
    tracemalloc.start()
    size = f.cdf(y, y[:, None]).nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * size


def test_compiled_functions_pickle():
    f = symasym.derive("cauchy").compile("c")
    assert pickle.loads(pickle.dumps(f)).cdf(1.0, 0.0) == f.cdf(1.0, 0.0)


@pytest.mark.parametrize(("target", "name"), [("numpy", "model.c"), ("c", "model.py"), ("c", 'a"b.c')])
def test_a_wrong_file_name_is_wrong_usage(target, name, tmp_path):
    assert main(["export", "cauchy", "--target", target, "--out", str(tmp_path / name)]) == 2
    assert not list(tmp_path.iterdir())
