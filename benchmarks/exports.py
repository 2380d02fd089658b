"""The exported `cdf` beside `sympy.lambdify(cse=True)` of the plain formula for Φ(r*).

Run it as `python benchmarks/exports.py [FAMILY]...`. A ratio above 1 means that symasym is faster.
Where lambdify would take more than a few seconds, it is timed on a tenth of the points, and marked with a *.
"""

import os
import sys
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy
from scipy import optimize, special

from symasym.algebra.special import plain
from symasym.codegen.export import compile_functions
from symasym.models.load import load_model
from symasym.theory.estimate import closed_form_mle

# The model, the intervals from which y and θ are drawn, and where the peer's Newton iteration starts.
CASES: dict[str, tuple[str, tuple[float, float], tuple[float, float], Callable[[Any], Any] | None]] = {
    "Cauchy location": ("cauchy", (-4, 4), (-1, 1), None),
    "exponential mean": ("-log(theta) - y/theta", (0.05, 5), (0.5, 2), None),
    "logistic location": ("logistic", (-5, 5), (-1, 1), None),
    "Gumbel location": ("gumbel_r", (-1, 5), (-1, 1), None),
    "gamma shape": ("gamma", (0.2, 8), (1, 4), lambda y: y + 0.5),
    "tilted logistic": ("tilted_logistic", (-3, 3), (-1, 1), lambda y: y),
    "Rice": ("rice", (1.8, 6), (1, 4), lambda y: y),
}
SIZES = (1, 1000, 10**6)
LONGEST_PEER_SECONDS = 4
TARGETS = ("numpy", "numba", "c")


def plain_cdf(model: Any, start: Callable[[Any], Any] | None) -> Callable[..., Any]:
    """What a SymPy user would write, with SciPy's vectorised Newton where θ̂ has no closed form."""
    y, (theta,), ell = model.variable, model.parameters, plain(model.fixed_log_density)
    estimate = sympy.Dummy() if start else closed_form_mle(model)
    modules = [{"ndtr": special.ndtr}, "scipy", "numpy"]

    def fitted(expr: sympy.Expr) -> sympy.Expr:
        return expr.subs(theta, estimate)

    phi, score = ell.diff(y), ell.diff(theta)
    r = sympy.sign(estimate - theta) * sympy.sqrt(2 * (fitted(ell) - ell))
    q = (fitted(phi) - phi) * sympy.sqrt(-fitted(score.diff(theta))) / fitted(phi.diff(theta))
    formula = sympy.Function("ndtr")(r + sympy.log(q / r) / r)
    if start is None:
        return sympy.lambdify((y, theta), formula, modules, cse=True)
    at_estimate = sympy.lambdify((y, theta, estimate), formula, modules, cse=True)
    value, slope = (
        sympy.lambdify((theta, y), expr, modules, cse=True) for expr in (score, score.diff(theta))
    )
    return lambda y, theta: at_estimate(y, theta, optimize.newton(value, start(y), slope, args=(y,)))


def seconds(function: Callable[..., Any], *args: Any, threads: int | None = None) -> float:
    """The best wall time of a call, over about a fifth of a second."""
    before = dict(os.environ)
    os.environ["NUMBA_NUM_THREADS"] = str(threads or os.cpu_count())
    best, calls, spent = np.inf, 1, 0.0
    try:
        while spent < 0.2:
            start = time.perf_counter()
            for _ in range(calls):
                function(*args)
            took = time.perf_counter() - start
            best, spent, calls = min(best, took / calls), spent + took, calls * (4 if took < 0.005 else 1)
    finally:
        os.environ.clear()
        os.environ.update(before)
    return best


def peak_over_output(function: Callable[..., Any], *args: Any) -> float:
    tracemalloc.start()
    size = function(*args).nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / size


def row(*cells: Any) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main() -> None:
    chosen = {name: case for name, case in CASES.items() if name in sys.argv[1:]} or CASES
    random, builds = np.random.default_rng(0), []
    header = ("family", "points", "lambdify, ns a point", *TARGETS, "numba, one core", "c, one core")
    row(*header)
    row(*["---"] * len(header))
    for name, (text, y_range, theta_range, start) in chosen.items():
        model = load_model(text)
        peer, ours, costs = plain_cdf(model, start), {}, []
        y, theta = (random.uniform(*ends, max(SIZES)) for ends in (y_range, theta_range))
        for target in TARGETS:
            began = time.perf_counter()
            ours[target] = compile_functions(model, 4, "exponential", target).cdf
            found = ours[target](y[:1000], theta[:1000])
            costs.append(f"{time.perf_counter() - began:.1f}")
            assert np.median(np.abs(found - peer(y[:1000], theta[:1000]))) < 1e-9, "the two jobs differ"
        a_point = 0.0
        for size in SIZES:
            args = (float(y[0]), float(theta[0])) if size == 1 else (y[:size], theta[:size])
            for function in (peer, *ours.values()):
                function(*(args if size == 1 else (y[:100], theta[:100])))  # compiles on first use
            is_cut = size == max(SIZES) and a_point * size > LONGEST_PEER_SECONDS
            count = size // 10 if is_cut else size
            with np.errstate(all="ignore"):
                a_point = seconds(peer, *((y[:count], theta[:count]) if is_cut else args)) / count
            times = [seconds(ours[target], *args) for target in TARGETS]
            times += [
                seconds(ours[t], *args, threads=1) if size > 1000 else times[TARGETS.index(t)]
                for t in TARGETS[1:]
            ]
            ratios = [f"{a_point * size / took:.2f}×" for took in times]
            row(name, size, f"{a_point * 1e9:.0f}" + "*" * is_cut, *ratios)
        large = np.broadcast_to(y, (10, y.size)), theta
        peaks = [
            f"{peak_over_output(ours[target], *large):.2f}" if start is None else "" for target in TARGETS
        ]
        builds.append((name, *costs, *peaks))
    print()
    row(
        "family",
        *(f"{target}: seconds to a first result" for target in TARGETS),
        *(f"{target}: peak/output at 10⁷" for target in TARGETS),
    )
    row(*["---"] * (1 + 2 * len(TARGETS)))
    for cells in builds:
        row(*cells)


if __name__ == "__main__":
    main()
