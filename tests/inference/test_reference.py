"""Published analyses, against values from high-precision numerics and R packages."""

import json
from pathlib import Path

import numpy as np
import pytest
from published import published_data

from symasym.api.fit import infer

CASES = json.loads((Path(__file__).parents[1] / "reference/inference.json").read_text())


def close(expected):
    return pytest.approx(expected, rel=1e-7, abs=1e-7)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reference_case(case):
    data = case.get("columns") or published_data(case["data"])
    fit = infer(case["model"], data, family=case.get("family"), interest=case["interest"])
    assert (fit.estimate, fit.se) == close((case["estimate"], case["se"]))
    for method, limits in case.get("intervals", {}).items():
        assert fit.interval(0.95, method) == close(limits)
    for expected in case["tests"]:
        test = fit.test(expected["value"])
        assert {key: getattr(test, key) for key in expected} == close(expected)
    for name in {"modified_profile", "marginal"} & case.keys():
        assert vars(fit.estimates[name]) == close(case[name])
    if "V" in case:
        assert np.ravel(fit.V) == close(case["V"])


def test_house_price_table_as_printed():
    formula = "price ~ bdroom + floor + rooms + front"
    fit = infer(formula, published_data("houses.csv"), family="t(df=5)", interest="front")
    estimates = {name: (found.estimate, found.se) for name, found in fit.estimates.items()}
    assert estimates["mle"] == pytest.approx((0.269959, 0.177693), abs=5e-6)
    assert estimates["modified_profile"] == pytest.approx((0.248288, 0.204779), abs=3e-4)
    assert estimates["marginal"] == pytest.approx((0.250306, 0.193580), abs=3e-4)
    lower = {method: limits[0] for method, limits in fit.intervals().items()}
    assert [lower["wald"], lower["r"], lower["rstar"]] == pytest.approx(
        [-0.0783128, -0.0857505, -0.149896], abs=5e-6
    )
    assert [lower["modified_profile"], lower["marginal"]] == pytest.approx([-0.153072, -0.129104], abs=3e-4)
