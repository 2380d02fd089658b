"""The results on symbols beside plain SymPy, whole derivations of the catalogue, and the gain beyond r*.

Times are CPU seconds without imports, each in a new process, so nothing is cached.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from math import factorial
from multiprocessing import get_context
from pathlib import Path

import sympy

import symasym
from symasym.models.catalogue import families
from symasym.theory.beyond_rstar import beyond_rstar
from symasym.theory.canonical import canonical
from symasym.theory.records import invariant_names
from symasym.theory.results import Results  # noqa: F401  (imported here, so that no job times it)

PEER_DEGREES = (4, 6)
QUANTILES = (-3.09, -2.9, -2.33, -1.64, -0.8, 0.05, 0.8, 1.64, 2.33, 3.09)


def distribution_by_sympy(degree):
    """The same recurrences on SymPy's expanded expressions, which is far quicker than its series()."""
    x, t, z = sympy.symbols("x t z")
    exponent = [0] * (degree - 1)
    for (i, j), name in invariant_names(degree).items():
        exponent[i + j - 2] += (
            sympy.Symbol(name) * (1 if j else -1) * t**i * x**j / (factorial(i) * factorial(j))
        )

    def smooth(polynomial, v, variance):
        total, m = polynomial, 0
        while polynomial != 0:
            m += 1
            polynomial = sympy.expand(polynomial.diff(v, 2) * variance / (2 * m))
            total += polynomial
        return total

    density, cdf = [sympy.S.One], {}
    for k in range(1, degree - 1):
        known = sympy.expand(sum(m * exponent[m] * density[k - m] for m in range(1, k + 1)) / k)
        row = -smooth(smooth(known, x, 1).subs(x, t), t, -1).subs(t, x)
        exponent[k] += row
        density.append(known + row)
        rest, bounded = sympy.expand(density[k].subs(x, z + t)), 0
        while rest != 0:
            quotient = sympy.expand((rest - rest.subs(z, 0)) / z)
            bounded, rest = bounded - quotient, quotient.diff(z)
        cdf[k] = sympy.expand(bounded.subs(z, x - t))
    return cdf


def distribution(degree):
    return canonical(degree, "exponential").cdf_terms


def polynomials(degree):
    return beyond_rstar(degree).polynomials


def whole_derivation(name):
    derivation = symasym.derive(name)
    derivation.require_checks(results=True)
    return derivation.array, derivation.cdf, derivation.results.quantities()


def _timed(job, argument):
    sympy.Symbol("a") + sympy.Symbol("b")  # SymPy imports more of itself at its first sum
    start = time.process_time()
    job(argument)
    return time.process_time() - start


def seconds(job, argument):
    with ProcessPoolExecutor(1, mp_context=get_context("fork")) as pool:
        return pool.submit(_timed, job, argument).result()


def on_symbols():
    print("| degree | F(x; t) | plain SymPy | ratio | the R_k |\n| --- | --- | --- | --- | --- |")
    for degree in (4, 6, 8, 10, 12):
        ours, peer = seconds(distribution, degree), "not run | "
        if degree in PEER_DEGREES:
            theirs = seconds(distribution_by_sympy, degree)
            peer = f"{theirs:.2f} s | {theirs / ours:.0f}×"
        print(f"| {degree} | {ours:.3f} s | {peer} | {seconds(polynomials, degree):.3f} s |")


def catalogue():
    names = [name for name, family in families().items() if not family.general.discrete]
    times = sorted((seconds(whole_derivation, name), name) for name in names)
    print(f"\n| degree 4 with every result and check, {len(names)} families | time |\n| --- | --- |")
    print(f"| median | {times[len(times) // 2][0]:.2f} s |")
    for spent, name in times[-5:]:
        print(f"| {name} | {spent:.2f} s |")


def accuracy():
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from exact_tails import case

    print("\nThe worst relative error of the smaller tail, for tail areas from 0.001 to 0.5:\n")
    print("| model | n | r* | degree 6 | degree 8 | degree 10 | degree 12 |\n" + "| --- " * 7 + "|")
    tenfold = [(name, 10) for name in ("gamma mean", "inverse Gaussian mean", "correlation", "Student t")]
    for name, size in [*tenfold, ("gamma mean", 1), ("logistic", 1), ("Student t", 1), ("skew normal", 5)]:
        one = case(name, size)
        points = [value for value in map(one.at_quantile, QUANTILES) if value is not None]
        errors = " | ".join(f"{one.worst_error(points, degree):.1e}" for degree in (4, 6, 8, 10, 12))
        print(f"| {name} | {size} | {errors} |")


def main():
    on_symbols()
    catalogue()
    if distribution_by_sympy(6) != distribution(6):
        raise SystemExit("the peer's result differs")
    accuracy()


if __name__ == "__main__":
    main()
