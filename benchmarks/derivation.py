"""The invariants at a symbolic point: symasym beside Maxima and plain SymPy, in one run.

Each job runs in a new process, so nothing is cached. Times are CPU seconds without imports.
"""

import json
import re
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

DEGREE = 8
PEER_LIMIT = 10
FAMILIES = {
    "Weibull shape": "log(theta) + (theta - 1)*log(y) - y^theta",
    "Fréchet shape": "log(theta) - (theta + 1)*log(y) - y^(-theta)",
    "von Mises concentration": "theta*cos(y) - log(besseli(0, theta))",
    "Lomax shape": "log(theta) - (theta + 1)*log(1 + y)",
    "Rice": "log(y) - (y^2 + theta^2)/2 + log(besseli(0, y*theta))",
}

# No peer has to solve the score equation, reduce by it or simplify a square root, as symasym does.
# The direct route applies d/dt = (1/φ′)·d/dθ, and its like in y, again and again.
MAXIMA_DIRECT = """
ratprint: false$ d: {degree}$ l: {log_density}$ start: elapsed_run_time()$
a11: diff(l, theta, 1, y, 1)$ j: -diff(l, theta, 2)$
by_t(e) := ratsimp(diff(e, theta)/subst(y = y0, a11))$
by_x(e) := ratsimp(diff(e, y)/subst(theta = theta0, a11))$
here(e) := ratsimp(subst([theta0 = theta, y0 = y], e))$
row: by_t(l)$
for i: 2 thru d do (row: by_t(row), alpha[i]: -here(row)*a11^i/j^(i/2), e: row,
    for k: 1 thru d - i do (e: by_x(e), if k > 1 then g[i, k]: here(e)*a11^i*j^((k - i)/2)))$
print("seconds", elapsed_run_time() - start)$
"""
# The cheapest route that we know is symasym's own triangular recurrence. SymPy gets this one too.
MAXIMA_RECURRENCE = """
ratprint: false$ d: {degree}$ l: {log_density}$ start: elapsed_run_time()$
row: l$
for i: 1 thru d do (row: diff(row, theta), e: row, for j: 0 thru d - i do (
    a[i, j]: rat(e), if j < d - i then e: diff(e, y)))$
a[1, 0]: 0$
bell(n, k, v) := if k = 1 then v[n] else if k = n then 1 else
    sum(binomial(n - 1, m - 1)*v[m]*B[n - m, k - 1, v], m, 1, n - k + 1)$
B[n, k, v] := bell(n, k, v)$
for k: 1 thru d - 1 do (t[k]: a[k, 1]/a[1, 1], x[k]: a[1, k]/a[1, 1])$ t[d]: 0$
b[i, j] := a[i, j] - sum(B[i, k, t]*b[k, j], k, 1, i - 1)$
c[i, j] := b[i, j] - sum(B[j, k, x]*c[i, k], k, 2, j - 1)$
for i: 3 thru d do alpha[i]: -ratdisrep(b[i, 0])/ratdisrep(-a[2, 0])^(i/2)$
for i: 2 thru d - 2 do for j: 2 thru d - i do
    g[i, j]: ratdisrep(c[i, j])*ratdisrep(-a[2, 0])^((j - i)/2)/ratdisrep(a[1, 1])^j$
print("seconds", elapsed_run_time() - start)$
"""


def with_sympy(log_density, degree):
    from functools import cache
    from math import comb

    import sympy

    start = time.process_time()
    theta, y = sympy.symbols("theta y")
    expr = sympy.sympify(log_density)
    raw = cache(lambda i, j: raw(i, j - 1).diff(y) if j else raw(i - 1, 0).diff(theta) if i else expr)
    a = cache(lambda i, j: 0 if (i, j) == (1, 0) else sympy.cancel(raw(i, j)))
    slope = cache(
        lambda v, k: 0 if k == degree else sympy.cancel((a(k, 1) if v == "t" else a(1, k)) / a(1, 1))
    )

    @cache
    def bell(n, k, v):
        if k in (1, n):
            return slope(v, n) if k == 1 else 1
        return sympy.cancel(
            sum(comb(n - 1, m - 1) * slope(v, m) * bell(n - m, k - 1, v) for m in range(1, n - k + 2))
        )

    b = cache(lambda i, j: sympy.cancel(a(i, j) - sum(bell(i, k, "t") * b(k, j) for k in range(1, i))))
    c = cache(lambda i, j: sympy.cancel(b(i, j) - sum(bell(j, k, "x") * c(i, k) for k in range(2, j))))
    unit = sympy.sqrt(-a(2, 0))
    found = [-b(i, 0) / unit**i for i in range(3, degree + 1)]
    found += [
        c(i, j) * unit ** (j - i) / a(1, 1) ** j
        for i in range(2, degree - 1)
        for j in range(2, degree - i + 1)
    ]
    return time.process_time() - start


def with_symasym(model, options, everything=False):
    from symasym import derive

    start = time.process_time()
    derivation = derive(model, **options)
    if everything:
        _ = derivation.array, derivation.cdf, derivation.steps, derivation.checks
    return time.process_time() - start


def in_new_process(function, *args, limit=120):
    """(seconds, peak MB), or None after the limit."""
    command = [sys.executable, __file__, json.dumps([function.__name__, args])]
    try:
        return json.loads(subprocess.run(command, capture_output=True, timeout=limit, check=True).stdout)
    except subprocess.TimeoutExpired:
        return None


def best_of_three(*args):
    return min(in_new_process(with_symasym, *args) for _ in range(3))


def with_maxima(program, log_density):
    script = program.format(degree=DEGREE, log_density=log_density.replace("besseli", "bessel_i"))
    command = ["timeout", "-s", "KILL", str(PEER_LIMIT), "maxima", "--very-quiet"]
    output = subprocess.run(command, input=script, capture_output=True, text=True, check=False)
    found = re.search(r"seconds ([\d.e-]+)", output.stdout)
    if not found and output.returncode == 0:
        raise RuntimeError(output.stdout)
    return float(found[1]) if found else None


def print_row(name, ours, *peers):
    cells = (
        f"over {PEER_LIMIT} s" if peer is None else f"{peer:.2f} s, {peer / ours:.1f}×" for peer in peers
    )
    print(f"| {name} | {ours:.3f} s | {' | '.join(cells)} |", flush=True)


def main():
    if not shutil.which("maxima"):
        sys.exit("This benchmark needs Maxima: apt-get install maxima")
    peers = "Maxima, direct", "Maxima, our recurrence", "SymPy, our recurrence"
    print(f"| invariants at degree {DEGREE} | symasym | {' | '.join(peers)} |\n" + "| --- " * 5 + "|")
    totals = [0.0] * 4
    for name, log_density in FAMILIES.items():
        times = [best_of_three(log_density, {"degree": DEGREE})[0]]
        times += [with_maxima(program, log_density) for program in (MAXIMA_DIRECT, MAXIMA_RECURRENCE)]
        times += (in_new_process(with_sympy, log_density, DEGREE, limit=PEER_LIMIT + 1) or [None])[:1]
        totals = [
            total + (PEER_LIMIT if one is None else one) for total, one in zip(totals, times, strict=True)
        ]
        print_row(name, *times)
    print_row(f"total, with {PEER_LIMIT} s for no answer", *totals)

    print("\n| job | invariants, s | with steps, array, cdf and checks, s | peak MB |")
    print("| --- | --- | --- | --- |")
    cases = json.loads((Path(__file__).parents[1] / "tests/reference/invariants.json").read_text())
    jobs = {
        case["name"]: (case["log_density"], {"at": case["at"] | case["constants"], "range": case["range"]})
        for case in cases
    }
    slowest = max(jobs, key=lambda name: in_new_process(with_symasym, *jobs[name]))
    for name, job in {
        f"slowest of {len(jobs)} test cases at degree 4 ({slowest})": jobs[slowest],
        "Rice, degree 8": (FAMILIES["Rice"], {"degree": 8}),
        "generic, degree 10": (None, {"degree": 10}),
        "Rice, degree 12": (FAMILIES["Rice"], {"degree": 12}),
        "generic, degree 12": (None, {"degree": 12}),
    }.items():
        whole, memory = in_new_process(with_symasym, *job, True)
        print(f"| {name} | {best_of_three(*job)[0]:.3f} | {whole:.3f} | {memory:.0f} |")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        import sympy.tensor.tensor  # noqa: F401  SymPy imports this in its first sum

        job, arguments = json.loads(sys.argv[1])
        seconds = globals()[job](*arguments)
        print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))
