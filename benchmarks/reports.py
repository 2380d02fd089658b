"""The time to write a report, and its length. Each .tex is timed in a new process, after its imports."""

import re
import shutil
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from symasym.api.derivation import derive
from symasym.models.catalogue import families
from symasym.reports.latex.derivation import report_source
from symasym.reports.latex.document import run_tex

CASES = {
    "generic": (None, {}),
    "Cauchy, y = 0, with its plot": ("cauchy", {"at": {"y": 0}}),
    "Weibull shape, y = 2, with its plot on a branch": ("weibull_min", {"at": {"y": 2}}),
    "Rice, y = 3, with its plot": ("rice", {"at": {"y": 3}}),
    "correlation, y = 1/2, with its plot and rates": ("correlation", {"at": {"y": "1/2", "n": 10}}),
    "generic, degree 8": (None, {"degree": 8}),
    "Rice, degree 8": ("rice", {"degree": 8}),
    "generic, degree 12": (None, {"degree": 12}),
}


def timed(model, options):
    start = time.process_time()
    tex = report_source(derive(model, **options).results)
    return time.process_time() - start, tex


def pages(tex):
    return re.search(r"\((\d+)\s+pages?", run_tex(tex)[1])[1] if shutil.which("pdflatex") else "no TeX"


def main():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        print("| report | CPU seconds for the .tex | kB | pages |\n| --- | --- | --- | --- |")
        for title, case in CASES.items():
            seconds, tex = pool.submit(timed, *case).result()
            print(f"| {title} | {seconds:.2f} | {len(tex) / 1000:.0f} | {pages(tex)} |")
        continuous = [name for name, family in families().items() if not family.general.discrete]
        times = {name: pool.submit(timed, name, {}).result()[0] for name in continuous}
    slowest = max(times, key=times.get)
    print("\n| catalogue, degree 4, symbolic point | CPU seconds for the .tex |\n| --- | --- |")
    print(f"| median of {len(times)} families | {statistics.median(times.values()):.2f} |")
    print(f"| slowest, {slowest} | {times[slowest]:.2f} |")


if __name__ == "__main__":
    main()
