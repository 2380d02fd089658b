"""`infer`: fit a model to data, and draw higher-order inferences from the fit."""

import re
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sympy import Expr

from symasym.errors import DataError, UsageError
from symasym.inference.analysis import METHODS, Analysis, Test
from symasym.inference.binding import bind_formula, bind_model
from symasym.inference.estimates import Estimate
from symasym.inference.fitted import Fitted, quietly
from symasym.inference.interest import names_in
from symasym.inference.intervals import Interval, Pair, confidence_set
from symasym.inference.location import location, location_series
from symasym.inference.priors import prior_density
from symasym.inference.summary import Summary, summarise
from symasym.inference.tangent_formulas import Formulas, tangent_formulas
from symasym.models.catalogue import regression_model
from symasym.models.files import is_path
from symasym.models.load import load_model
from symasym.models.model import Model


def infer(
    model: Any,
    data: Any = None,
    *,
    family: Any = None,
    interest: str | Expr | None = None,
    variable: Any = None,
    parameters: Any = None,
    at: Mapping[Any, Any] | None = None,
    range: Mapping[Any, Any] | None = None,
    start: Mapping[Any, Any] | None = None,
    discrete: bool = False,
    drop_missing: bool = False,
) -> "Fit":
    """Fit a model, or a formula with a family, to a CSV file, a data frame or a dict of arrays.

    >>> fit = infer("gamma", {"y": [0.2, 0.45, 0.78, 1.28, 2.28]}, interest="a")
    >>> round(fit.test(1).rstar, 4)
    0.3516
    """
    options = {"variable": variable, "parameters": parameters, "at": at, "range": range, "start": start}
    if isinstance(model, str) and "~" in model and not is_path(model):
        if family is None or data is None:
            raise UsageError("a formula needs data and a family, such as --family norm")
        if variable or parameters:
            raise UsageError("a formula names its own variable and parameters; fix a family's as in t(df=5)")
        row = _family_row(family) if not at and not is_path(family) else regression_model(family, at)
        if discrete and not row.discrete:
            raise UsageError(f"--discrete goes with a typed density, and {row.name} is continuous")
        if at:
            _refuse_unused(at, family, interest)
        problem = bind_formula(model, row, data, options, drop_missing)
    elif family is not None:
        raise UsageError("--family goes with a formula, such as y ~ x; this model is not one")
    else:
        other_names = names_in(interest) if at else ()
        loaded = load_model(model, **options, other_names=other_names, estimate=True, discrete=discrete)
        problem = bind_model(loaded, data, drop_missing)
    fitted = Fitted(problem)
    for warning in fitted.warnings:
        warnings.warn(warning, FitWarning, stacklevel=2)
    return Fit(fitted, interest)


@lru_cache(maxsize=128)
def _family_row(family: Any) -> Model:
    return regression_model(family)


def _refuse_unused(at: Mapping[Any, Any], family: Any, interest: Any) -> None:
    row = regression_model(family)
    named = {name.name for name in (*row.parameters[1:], *row.constants)}
    for key in map(str, at):
        if key not in named and not re.search(rf"(?<!\w){re.escape(key)}(?!\w)", str(interest)):
            raise UsageError(f"--at names {key}, which is in neither the family nor the interest")


class FitWarning(UserWarning):
    """The likelihood has more than one mode, or is higher towards a boundary."""


class Fit:
    """A fitted model and, if one was named or there is no other, a parameter of interest."""

    def __init__(self, fitted: Fitted, interest: str | Expr | None) -> None:
        self._fitted, names = fitted, fitted.problem.parameters
        if interest is None and len(names) == 1:
            interest = names[0]
        self._chosen = None if interest is None else Analysis(fitted, interest)
        self.interest = None if self._chosen is None else self._chosen.name
        self.observations = len(fitted.problem.response)
        self.parameters = dict(zip(names, fitted.estimate.tolist(), strict=True))
        self.log_likelihood = float(fitted.maximum.log_likelihood)

    def about(self, interest: str | Expr) -> "Fit":
        """The same fit with another parameter of interest."""
        return Fit(self._fitted, interest)

    @property
    def _analysis(self) -> Analysis:
        if self._chosen is None:
            raise UsageError(
                "name a parameter of interest, with infer(..., interest=NAME) or fit.about(NAME)"
            )
        return self._chosen

    @property
    def covariance(self) -> np.ndarray:
        """The inverse of the observed information, in the order of `parameters`."""
        return self._fitted.covariance.copy()

    @property
    def modes(self) -> list[dict[str, float]]:
        """The local maxima that were found, highest first."""
        points = self._fitted.coordinates.parameters(
            np.array([mode.point for mode in self._fitted.maximum.modes])
        )
        return [dict(zip(self.parameters, point, strict=True)) for point in points.tolist()]

    @property
    def estimate(self) -> float:
        return self._analysis.mle.estimate

    @property
    def se(self) -> float:
        return self._analysis.mle.se

    @property
    def estimates(self) -> dict[str, Estimate | None]:
        """`mle`, `modified_profile` and `marginal`."""
        return dict(self._analysis.estimates)

    def interval(self, level: float = 0.95, method: str = "rstar") -> Pair:
        """Confidence limits. Where the likelihood sets no limit, it is the end of the range, such as inf."""
        return _limits(self._analysis.interval(level, method))

    def intervals(self, level: float = 0.95) -> dict[str, Pair | None]:
        """The interval by each method, or None where there is none."""
        return {method: self._analysis.interval(level, method).limits for method in METHODS}

    @quietly
    def confidence_set(self, level: float = 0.95) -> list[Pair]:
        """The set by r, which has more than one piece if the modes are far apart."""
        if len(self._fitted.modes) == 1:
            return [self.interval(level, "r")]
        return confidence_set(self._analysis.significance, level)

    def test(self, value: float, posterior: str | None = None) -> Test:
        """r, q, r* and the p-value for one value of the interest. `posterior` names a prior."""
        return self._analysis.test(value, posterior)

    def posterior_interval(self, level: float = 0.95, prior: str = "matching") -> Pair:
        """Equal-tailed, under the prior `flat`, `matching` or `location`."""
        return _limits(self._analysis.posterior_interval(level, prior))

    @quietly
    def prior(self, value: float, prior: str = "matching") -> float:
        """The prior's density in the parameters at the fit with the interest fixed, 1 at the estimate."""
        density = prior_density(self._analysis.significance, self._analysis.values([value]), prior)
        return float(_defined(density, f"the {prior} prior")[0])

    @property
    def V(self) -> np.ndarray:
        """The directions ∂y/∂θ at the estimate: rows by parameters."""
        return self._fitted.directions.copy()

    @quietly
    def phi(self, theta: Mapping[str, float] | Sequence[float] | float) -> np.ndarray:
        """φ(θ) − φ(θ̂). Parameters that a mapping leaves out are at their estimates."""
        return _defined(self._fitted.phi(self._point(theta))[0], "φ")

    @quietly
    def location(self, theta: Mapping[str, float] | Sequence[float] | float) -> np.ndarray:
        """The location parameter β(θ), which is θ − θ̂ to first order."""
        jacobian = self._fitted.coordinates.jacobian(self._fitted.mode.point[None])[0]
        return _defined(jacobian @ location(self._fitted, self._point(theta))[0], "β")

    @quietly
    def location_series(self, order: int = 2) -> list[Expr]:
        """β(θ) as polynomials in the symbols d_NAME, each a parameter less its estimate."""
        return location_series(self._fitted, order)

    @cached_property
    def formulas(self) -> Formulas:
        """V, φ, q and the local ancillary."""
        return tangent_formulas(self._fitted)

    def summary(
        self, level: float = 0.95, tests: Sequence[float] = (), posterior: str | None = None
    ) -> Summary:
        """All results for the interest or, without one, for every parameter."""
        return summarise(self._fitted, self._chosen, level, tests, posterior)

    def table(self, level: float = 0.95, tests: Sequence[float] = (), posterior: str | None = None) -> str:
        """The summary as text."""
        from symasym.reports.fit_terminal import fit_text

        return fit_text(self.summary(level, tests, posterior))

    def plot(self, path: str | PathLike[str] | None = None, level: float = 0.95) -> Any:
        """The log-likelihoods and significance functions as a Matplotlib figure, saved if a path is given."""
        from symasym.reports.fit_plot import fit_figure, save_figure

        figure = fit_figure(self.summary(level))
        if path is not None:
            save_figure(figure, Path(path))
        return figure

    def report(
        self,
        path: str | PathLike[str],
        level: float = 0.95,
        tests: Sequence[float] = (),
        posterior: str | None = None,
    ) -> None:
        """Write the analysis as .tex or .pdf."""
        from symasym.reports.fit_latex import write_fit_report

        write_fit_report(self.summary(level, tests, posterior), Path(path))

    def __str__(self) -> str:
        return self.table()

    def __repr__(self) -> str:
        return f"<Fit of {self._fitted.problem.name} to {self.observations} observations>"

    def _point(self, theta: Any) -> np.ndarray:
        if isinstance(theta, Mapping):
            theta = list((self.parameters | {str(key): value for key, value in theta.items()}).values())
        values = np.array(theta, dtype=float).reshape(1, -1)
        if values.size != len(self.parameters):
            raise UsageError(f"give values for the parameters {', '.join(self.parameters)}")
        return self._fitted.coordinates.of_parameters(values)


def _limits(interval: Interval) -> Pair:
    if interval.limits is None:
        raise DataError("; ".join(interval.notes) or "a marginal likelihood needs a regression-scale model")
    return interval.limits


def _defined(values: np.ndarray, what: str) -> np.ndarray:
    if not np.isfinite(values).all():
        raise DataError(f"{what} is not defined that far from the estimate")
    return values
