"""The moments of the likelihood root for an independent sample."""

from collections.abc import Mapping
from typing import Any

from symasym.models.load import load_model
from symasym.theory.sample.moments import SampleMoments, sample_moments


def moments(
    model: Any,
    *,
    variable: Any = None,
    parameter: Any = None,
    parameters: Any = None,
    at: Mapping[Any, Any] | None = None,
    range: Mapping[Any, Any] | None = None,
    start: Mapping[Any, Any] | None = None,
) -> SampleMoments:
    """The mean and variance of r, the Bartlett factor and the bias of θ̂, for a sample of n from `model`.

    The results are closed forms where one is found. Otherwise they are numbers, and `at` must give θ and
    the constants. A model that is not regular is refused.

    >>> moments("poisson").bartlett
    1/(6*mu)
    """
    options = {"variable": variable, "at": at, "range": range, "start": start}
    return sample_moments(load_model(model, parameters=parameters or parameter, **options))
