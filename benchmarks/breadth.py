"""Every feature through Python, the command line and exported code, at a usual size and a large one.

Each figure is from a new process: wall seconds for a command, and seconds after imports for Python.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

WEIBULL = "log(theta) + (theta - 1)*log(y) - y^theta - log(1 + a*y^theta)"
IMPORTS = "import json, time, numpy, pandas, scipy.special, sympy.tensor.tensor; from symasym import *\n"


def run(command, folder):
    """(wall seconds, peak MB, standard output)."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, output


def python(folder, statement, setup=""):
    script = f"{IMPORTS}{setup}\nstart = time.perf_counter()\n{statement}\nprint(time.perf_counter() - start)"
    _, memory, output = run([sys.executable, "-c", script], folder)
    return float(output), memory


def command(folder, *words):
    return min(run([sys.executable, "-m", "symasym", *map(str, words)], folder)[:2] for _ in range(2))


def write_data(path, rows):
    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, 4))
    y = random.gamma(3, np.exp(x @ [0.3, -0.2, 0.1, 0]) / 3)
    np.savetxt(path, np.column_stack([y, x]), delimiter=",", header="y,a,b,c,d", comments="")


def jobs(folder):
    """(feature, size, a Python statement, the same as a command)."""
    for degree in (4, 10):
        model = [WEIBULL, "--at", "a=1/2", "--degree", degree]
        derivation = f"derive({WEIBULL!r}, at={{'a': '1/2'}}, degree={degree})"
        size = f"degree {degree}"
        yield "derive", size, f"str({derivation})", ["derive", *model]
        yield "derive, JSON", size, f"json.dumps({derivation}.as_json())", ["derive", *model, "--json"]
        yield "report, .tex", size, f"{derivation}.report('a.tex')", ["report", *model, "--out", "a.tex"]
    for degree in (4, 10):
        model = ["gamma", "--degree", degree]
        yield (
            "export",
            f"degree {degree}",
            f"derive('gamma', degree={degree}).export('a.py')",
            ["export", *model, "--out", "a.py"],
        )
    yield "moments", "closed form", "moments('invgauss')", ["moments", "invgauss"]
    at = ["--at", "loc=0", "--at", "a=2"]
    yield "moments", "quadrature", "moments('skewnorm', at={'loc': 0, 'a': 2})", ["moments", "skewnorm", *at]
    for rows in (50, 500, 50_000):
        write_data(Path(folder, "data.csv"), rows)
        formula = "y ~ a + b + c + d"
        statement = f"str(infer({formula!r}, 'data.csv', family='gamma'))"
        yield (
            "infer, all 6 parameters",
            f"{rows:,} rows",
            statement,
            ["infer", formula, "data.csv", "--family", "gamma"],
        )


def main():
    print("| feature | size | Python, s | command, s | command's peak MB |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, words in (
            ("--help", ["--help"]),
            ("families", ["families"]),
            ("derive cauchy", ["derive", "cauchy"]),
        ):
            seconds, memory = command(folder, *words)
            print(f"| `{name}` | | | {seconds:.2f} | {memory:.0f} |")
        for feature, size, statement, words in jobs(folder):
            inside, (outside, memory) = python(folder, statement)[0], command(folder, *words)
            print(f"| {feature} | {size} | {inside:.2f} | {outside:.2f} | {memory:.0f} |", flush=True)

        print("\n| exported gamma shape | points | cdf, s | interval, s | peak MB |\n" + "| --- " * 5 + "|")
        for target in ("numpy", "numba", "c"):
            for points in (10**4, 10**5):
                setup = f"f = derive('gamma').compile({target!r}); y = numpy.linspace(0.5, 9, {points})\n"
                cdf, _ = python(folder, "f.cdf(y, 2.0)", setup + "f.cdf(y[:1000], 2.0)")
                interval, memory = python(folder, "f.interval(y)", setup + "f.interval(y[:2])")
                print(f"| {target} | {points:,} | {cdf:.4f} | {interval:.3f} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
