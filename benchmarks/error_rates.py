"""One-sided error rates at n = 10 of the Wald statistic, r and r*, by seeded simulation.

python benchmarks/error_rates.py [REPLICATES]
"""

import sys
import warnings
from statistics import NormalDist

import numpy as np

import symasym

SIZE = 10
X = np.linspace(-1, 1, SIZE)


def gamma_shape(random: np.random.Generator):
    return symasym.infer("gamma", {"y": random.gamma(2, 3, SIZE)}, interest="a").test(2)


def t_regression(random: np.random.Generator):
    data = {"x": X, "y": 1 + 2 * X + random.standard_t(5, SIZE)}
    return symasym.infer("y ~ x", data, family="t(df=5)", interest="x").test(2)


CASES = {"gamma shape, scale unknown": gamma_shape, "t₅ regression slope": t_regression}


def main(replicates: int = 20_000) -> None:
    z = NormalDist().inv_cdf(0.975)
    error = 100 * (0.025 * 0.975 / replicates) ** 0.5
    print(f"Percent of {replicates} samples of {SIZE} in which a 95% limit misses the true value.")
    print(f"Nominal 2.5 on each side, with simulation standard error {error:.2f}.\n")
    print("| model | statistic | lower limit too high | upper limit too low | samples without it |")
    print("| --- | --- | ---: | ---: | ---: |")
    for name, replicate in CASES.items():
        random = np.random.default_rng(2024)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # A few have a second mode.
            tests = [replicate(random) for _ in range(replicates)]
        for label, field in ("Wald", "wald"), ("r", "r"), ("r*", "rstar"):
            values = np.array([getattr(test, field) for test in tests], dtype=float)
            high, low = 100 * np.mean(values > z), 100 * np.mean(values < -z)
            print(f"| {name} | {label} | {high:.2f} | {low:.2f} | {np.isnan(values).sum()} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
