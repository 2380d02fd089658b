"""Samples from densities typed as SciPy's documentation gives them."""

import numpy as np
import pytest
from numerical_rstar import numerical_r_and_q
from unseen_families import UNSEEN

from symasym import infer

TRUE_VALUES = {"wrapcauchy": 0.5}


@pytest.mark.slow
@pytest.mark.parametrize("case", UNSEEN, ids=lambda case: case.id)
def test_sample(case):
    y = case.frozen(TRUE_VALUES.get(case.name, 2.5)).rvs(40, random_state=1)
    options = case.options()
    if y.min() < 0:  # Some ranges are one monotone branch, which a sample does not keep to.
        options["range"] = {
            name: ends for name, ends in case.range.items() if ends != (0, "inf") or name != "y"
        }
    fit = infer(case.log_density, {"y": y}, **options)
    value = fit.estimate + fit.se / 2
    expected = numerical_r_and_q(lambda t: case.frozen(t[0]), y, [fit.estimate], np.array([fit.se]), 0, value)
    test, (low, high) = fit.test(value), fit.interval(0.8)
    assert (test.r, test.q) == pytest.approx(expected, rel=3e-5)
    assert low < fit.estimate < high
