"""Comparing a double-precision target with the mpmath target at 50 digits, at hard points."""

import mpmath
import numpy as np

from symasym.codegen.export import compile_functions
from symasym.codegen.naming import identifiers
from symasym.models.domain import point_inside, real_range

PROBABILITIES = ("cdf", "sf")
OTHERS = ("r", "q", "rstar", "logcdf", "logsf", "prior")
ERRORS_AWAY = [0, 1e-12, 1e-7, 1e-4, 3e-3, 0.015, 0.03, 0.06, 0.12, 0.3, 1, 3, 10]


def constants_of(model):
    """A plain value for each constant, and the keywords that pass them."""
    free = [c for c in model.constants if c not in model.at]
    values = {
        c: 10 if c.name == "n" else model.start.get(c) or point_inside(*real_range(model, c)) for c in free
    }
    values = {
        c: float(value) * (1 if c.name == "n" else 0.625 if real_range(model, c)[0].is_infinite else 2.75)
        for c, value in values.items()
    }
    return values, dict(
        zip(identifiers([c.name for c in free], ("y", "theta")), values.values(), strict=True)
    )


def spread(low, high, centre, sizes):
    """Points of an interval at many distances from its ends and from a centre."""
    with np.errstate(all="ignore"):
        points = np.concatenate([low + sizes, high - sizes, centre + sizes, centre - sizes])
    return np.unique(points[(low < points) & (points < high)])


def hard_points(model, functions):
    """(y, θ) from θ̂ out to ten standard errors, and along both tails in y and in θ down to 1e-100."""
    values, keywords = constants_of(model)
    y_range, theta_range = (
        [float(end) for end in real_range(model, s, values)] for s in (model.variable, *model.parameters)
    )
    ys = spread(*y_range, 0, np.array([0.037, 0.31, 0.83, 1.7, 4.3]))
    ys = ys[np.isfinite(functions.mle(ys, **keywords))]
    ys = ys[np.unique(np.linspace(0, ys.size - 1, 3).astype(int))] if ys.size else ys
    points = []
    for y in ys:
        estimate = functions.mle(y, **keywords)
        error = 1 / functions.prior(y, estimate, **keywords)
        points += [(y, estimate + side * away * error) for away in ERRORS_AWAY for side in (-1, 1)]
    if ys.size:
        y = ys[ys.size // 2]
        theta, sizes = (
            functions.mle(y, **keywords),
            np.concatenate([np.geomspace(1e-120, 1e120, 400), np.geomspace(0.1, 300, 100)]),
        )
        lines = (spread(*y_range, y, sizes), theta), (y, spread(*theta_range, theta, sizes))
        for line in lines:
            along = np.broadcast_arrays(*line)
            r = functions.r(*along, **keywords)
            r = np.where(np.abs(r) < 21.2, r, np.nan)
            places = {
                np.nanargmin(np.abs(r - goal)) for goal in (-21, -12, -5, 5, 12, 21) if np.isfinite(r).any()
            }
            points += [(along[0][k], along[1][k]) for k in sorted(places)]
    return np.array(points).reshape(-1, 2).T, ys, keywords


def allowance(model, estimates):
    """The manual's limit: 1, or 1e-6/d for an estimate within d < 1e-6 of an end other than 0."""
    ends = map(float, real_range(model, *model.parameters, constants_of(model)[0]))
    gaps = [np.abs(estimates - end) for end in ends if end] or [np.inf]
    return np.fmax(1, 1e-6 / np.min(gaps, axis=0))


def errors(model, targets, degree=4, form="exponential", names=(*PROBABILITIES, *OTHERS)):
    """{(target, function): (the worst error, where)}. A NaN on one side alone counts as inf."""
    exact = compile_functions(model, degree, form, "mpmath")
    doubles = compile_functions(model, degree, form, "numpy")
    (y, theta), ys, keywords = hard_points(model, doubles)
    assert ys.size, "no y has an estimate"
    is_monotone = "Not available" not in exact.cdf.__doc__
    calls = {name: (y, theta) for name in names if is_monotone or not name.endswith(("cdf", "sf"))}
    calls |= {"mle": (np.unique(y),), "invariants": (np.unique(y),), "interval": (ys[:1],)}
    calls["series_pdf"] = (ys, exact_float(exact.mle(ys * (1 + 1e-2), **keywords)), ys * (1 - 1e-2))
    if "prior" in names:  # the full set
        calls |= {"array": (ys,), "location": tuple(arg[:1] for arg in calls["series_pdf"][:2])}
        calls |= {"series_cdf": calls["series_pdf"]} if is_monotone else {}
    found, compiled = {}, {target: compile_functions(model, degree, form, target) for target in targets}
    for name, args in calls.items():
        with mpmath.workdps(50):
            expected = exact_float(getattr(exact, name)(*args, **keywords))
        allowed = allowance(model, doubles.mle(args[0], **keywords))
        for target in targets:
            value = exact_float(getattr(compiled[target], name)(*args, **keywords))
            with np.errstate(all="ignore"):
                error = np.abs(value - expected) / np.maximum(
                    np.abs(expected), 1e-100 if name in PROBABILITIES else 1
                )
            error[(value == expected) | (np.isnan(value) & np.isnan(expected))] = 0
            error = np.nan_to_num(error, nan=np.inf).reshape(-1, args[0].size).max(axis=0) / allowed
            found[target, name] = error.max(), [float(arg[error.argmax()]) for arg in args]
    return found


def exact_float(result):
    if isinstance(result, tuple) and isinstance(result[0], tuple):
        result = [entry for row in result for entry in row]
    return np.array(list(result.values()) if isinstance(result, dict) else result, dtype=float)
