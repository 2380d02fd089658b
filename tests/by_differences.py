"""The invariants by numerical differentiation and series reversion, with none of the product's code."""

from math import factorial

import mpmath
import sympy

_MPMATH = {
    "Phi": mpmath.ncdf,
    "hyp2f1": mpmath.hyp2f1,
    "hyp1f1": mpmath.hyp1f1,
    "loggamma": mpmath.loggamma,
}


def _product(a, b, order):
    return [mpmath.fsum(a[m] * b[k - m] for m in range(k + 1)) for k in range(order + 1)]


def _powers(series, order):
    found = [[1] + [0] * order]
    for _ in range(order):
        found.append(_product(found[-1], series, order))
    return found


def _inverse(series, order):
    """The inverse function of z + O(z²), by fixed-point iteration."""
    inverse = [0, 1] + [0] * (order - 1)
    for _ in range(order):
        powers = _powers(inverse, order)
        higher = [
            mpmath.fsum(series[m] * powers[m][k] for m in range(2, len(series))) for k in range(order + 1)
        ]
        inverse = [(k == 1) - higher[k] for k in range(order + 1)]
    return inverse


def exponential_invariants(model, y, near, degree):
    """(θ̂, {name: value}) for n = 1, at y. `near` is a rough θ̂."""
    with mpmath.workdps(30):
        arguments = (model.parameters[0], model.variable)
        log_density = sympy.lambdify(arguments, model.fixed_log_density, [_MPMATH, "mpmath"])
        y = mpmath.mpf(str(y))
        theta = mpmath.findroot(lambda value: mpmath.diff(log_density, (value, y), (1, 0)), mpmath.mpf(near))
        places = [(i, j) for i in range(1, degree + 1) for j in range(degree + 1 - i)]
        a = {place: mpmath.diff(log_density, (theta, y), place) for place in places}
        unit = mpmath.sqrt(-a[2, 0])
        c = {
            (i, j): a[i, j] * unit ** (j - i) / a[1, 1] ** j / factorial(i) / factorial(j) for i, j in places
        }
        of_t = _powers(_inverse([0, *(c[i, 1] for i in range(1, degree))], degree), degree)
        of_x = _powers(_inverse([0, *(c[1, j] for j in range(1, degree))], degree), degree)

        def entry(i, j):
            return float(
                mpmath.fsum(c[p, q] * of_t[p][i] * of_x[q][j] for p, q in places)
                * factorial(i)
                * factorial(j)
            )

        found = {f"alpha{i}": -entry(i, 0) for i in range(3, degree + 1)}
        found |= {
            "gamma" if i + j == 4 else f"gamma_{i}_{j}": entry(i, j) for i, j in places if min(i, j) >= 2
        }
        return float(theta), found
