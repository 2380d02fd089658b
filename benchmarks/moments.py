"""The Bartlett factor of an independent sample: symasym beside SymPy's `integrate`, in one run.

Each job runs in a new process, so nothing is cached. Times are CPU seconds without imports. SymPy is asked
only for the three expectations that the formula needs, and is stopped after PEER_LIMIT seconds.
"""

import resource
import subprocess
import sys
import time

PEER_LIMIT = 8
# The family's name, the values given to it, and whether SymPy tries it.
JOBS = {
    "expon": ({}, True),
    "gamma": ({}, True),
    "cauchy": ({}, True),
    "logistic": ({}, True),
    "t": ({}, True),
    "weibull_min": ({}, True),
    "poisson": ({}, False),
    "vonmises": ({}, False),
    "rice": ({"b": 2}, False),
    "skewnorm": ({"a": 2, "loc": 0}, False),
    "correlation": ({"n": 10, "rho": 0.5}, False),
    "tilted_logistic": ({"theta": 0.5}, False),
}


def with_symasym(name):
    from symasym.api.moments import moments

    start = time.process_time()
    method = moments(name, at=JOBS[name][0]).method
    print(time.process_time() - start, method.partition(",")[0])


def with_sympy(name):
    import sympy

    from symasym.models.load import load_model

    model = load_model(name)
    real = {
        symbol: sympy.Symbol(symbol.name, **{"positive" if model.bounds(symbol)[0] == 0 else "real": True})
        for symbol in model.names
    }
    log_density, theta = model.log_density.xreplace(real), real[model.parameters[0]]
    limits = real[model.variable], *model.bounds(model.variable)
    start = time.process_time()
    resource.setrlimit(resource.RLIMIT_CPU, (PEER_LIMIT + 1 + int(start),) * 2)
    found = [sympy.integrate(log_density.diff(theta, k) * sympy.exp(log_density), limits) for k in (2, 3, 4)]
    print(time.process_time() - start, "no answer" if sympy.Tuple(*found).has(sympy.Integral) else "")


def timed(tool, name):
    """The seconds taken and a remark, or None for a job that was stopped or that failed."""
    done = subprocess.run([sys.executable, __file__, tool, name], capture_output=True, text=True, check=False)
    seconds, _, remark = done.stdout.strip().partition(" ")
    return None if done.returncode else (float(seconds), remark)


def main():
    print("| family | method | symasym (s) | SymPy (s) | ratio |\n| --- | --- | --- | --- | --- |")
    for name, (at, has_peer) in JOBS.items():
        ours, method = timed("symasym", name)
        peer = ratio = ""
        if has_peer:
            theirs = timed("sympy", name)
            if theirs is None or theirs[1]:
                peer = f"no answer within {PEER_LIMIT}"
            else:
                peer, ratio = f"{theirs[0]:.2f}", f"{theirs[0] / ours:.1f}×"
        label = ", ".join([name, *(f"{key} = {value}" for key, value in at.items())])
        print(f"| {label} | {method} | {ours:.2f} | {peer} | {ratio} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        {"symasym": with_symasym, "sympy": with_sympy}[sys.argv[1]](sys.argv[2])
    else:
        main()
