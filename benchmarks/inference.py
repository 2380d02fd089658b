"""The time of a fit with its r* interval, beside statsmodels' first-order fit and Wald interval.

It uses houses.csv in the folder named by SYMASYM_DATA if that is there, and otherwise data of the same shape.
"""

import contextlib
import os
import subprocess
import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas

import symasym

HOUSES = Path(os.environ.get("SYMASYM_DATA", "")) / "houses.csv"


def simulated(rows: int, coefficients: int, family: str = "t(df=5)") -> pandas.DataFrame:
    random = np.random.default_rng(0)
    frame = pandas.DataFrame(random.normal(size=(rows, coefficients - 1))).add_prefix("x")
    eta = 0.1 * frame.sum(axis=1)
    frame.insert(
        0, "y", random.poisson(np.exp(eta)) if family == "poisson" else eta + random.standard_t(5, rows)
    )
    return frame


def houses() -> pandas.DataFrame:
    return pandas.read_csv(HOUSES) if HOUSES.exists() else simulated(26, 5)


def formula_of(frame: pandas.DataFrame) -> str:
    return f"{frame.columns[0]} ~ {' + '.join(frame.columns[1:])}"


def ours(frame: pandas.DataFrame, family: str = "t(df=5)") -> tuple[float, float]:
    """The last coefficient and its lower limit."""
    fit = symasym.infer(formula_of(frame), frame, family=family, interest=frame.columns[-1])
    return fit.estimate, fit.interval()[0]


def peer(frame: pandas.DataFrame, family: str = "t(df=5)") -> tuple[float, float]:
    from statsmodels.formula.api import poisson
    from statsmodels.miscmodels.tmodel import TLinearModel

    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(None):
        if family == "poisson":
            result = poisson(formula_of(frame), frame).fit(disp=0)
        else:
            result = TLinearModel.from_formula(formula_of(frame), frame, fix_df=5).fit(method="bfgs", disp=0)
    place = len(frame.columns) - 1
    return np.asarray(result.params)[place], np.asarray(result.conf_int())[place, 0]


def seconds(job: Callable[..., object], *arguments: object, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def first_call() -> None:
    """Run in a fresh process. The libraries that load on first use count as import."""
    imports = seconds(lambda: (symasym.infer, __import__("formulaic")))
    print(imports, seconds(ours, houses()))


def main() -> None:
    fresh = subprocess.run([sys.executable, __file__, "first"], capture_output=True, text=True, check=True)
    imports, first = map(float, fresh.stdout.split())
    print(f"First call on the houses: {first:.2f} s, after {imports:.2f} s of imports.\n")
    print("| data | rows | coefficients | r* (ms) | statsmodels' Wald (ms) | ratio | our peak (MB) |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    cases = [("houses, t₅" if HOUSES.exists() else "t₅", houses(), "t(df=5)", 30)]
    for name, family in ("t₅", "t(df=5)"), ("Poisson", "poisson"):
        cases += [(name, simulated(rows, 20, family), family, 1) for rows in (10**3, 10**4, 10**5)]
    for name, frame, family, repeats in cases:
        warm = frame.head(300)
        (estimate, limit), (their_estimate, _) = ours(warm, family), peer(warm, family)
        assert abs(estimate - their_estimate) < 0.01 * abs(estimate - limit), "the two fits differ"
        own, theirs = (1000 * seconds(job, frame, family, repeats=repeats) for job in (ours, peer))
        tracemalloc.start()
        ours(frame, family)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        sizes = f"{len(frame)} | {len(frame.columns)}"
        print(f"| {name} | {sizes} | {own:.1f} | {theirs:.1f} | {theirs / own:.1f} | {peak:.0f} |")


if __name__ == "__main__":
    first_call() if sys.argv[1:] == ["first"] else main()
