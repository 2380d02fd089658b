"""r and q by finite differences of a scipy.stats distribution, sharing nothing with symasym."""

import numpy as np

STENCIL = {-2: 1 / 12, -1: -8 / 12, 1: 8 / 12, 2: -1 / 12}


def jacobian(function, point, steps):
    columns = [
        sum(weight * function(point + k * move) for k, weight in STENCIL.items()) / step
        for step, move in zip(steps, np.diag(steps), strict=True)
    ]
    return np.stack(columns, axis=-1)


def numerical_r_and_q(distribution, y, guess, errors, index, value):
    """`distribution(theta)` is frozen, with one entry for each y. Parameter `index` is tested at `value`."""
    y, steps, rest = np.asarray(y, float), 4e-3 * errors, np.delete(np.arange(len(guess)), index)
    is_discrete = hasattr(distribution(guess), "pmf")

    def rows(theta, at=y):
        return distribution(theta).logpmf(at) if is_discrete else distribution(theta).logpdf(at)

    def score(theta):
        return jacobian(lambda point: rows(point).sum(), theta, steps)

    def fit(theta, free):
        for _ in range(30):
            information = -jacobian(score, theta, steps)[np.ix_(free, free)]
            move = np.linalg.solve(information, score(theta)[free])
            theta[free] += move
            if (np.abs(move) < 1e-8 * errors[free]).all():
                return theta, information
        raise AssertionError("the numerical fit did not converge")

    hat, j_hat = fit(np.array(guess), np.arange(len(guess)))
    covariance = np.linalg.inv(j_hat)
    tilde = hat + covariance[index] / covariance[index, index] * (value - hat[index])
    tilde, j_tilde = fit(tilde, rest)
    if is_discrete:
        counts = np.arange(40 * y.max())[:, None]
        masses = distribution(hat).pmf(counts)
        weights = jacobian(lambda theta: distribution(theta).pmf(counts), hat, steps)

        def phi(theta):
            return np.einsum("ki,kip->p", np.where(masses > 0, rows(theta, counts), 0), weights)
    else:
        V = (
            -jacobian(lambda theta: distribution(theta).cdf(y), hat, steps)
            / distribution(hat).pdf(y)[:, None]
        )
        low, high = distribution(hat).support()
        h = 2e-3 * np.minimum(np.minimum(y - low, high - y), y.std() or 1)

        def phi(theta):
            return sum(weight * rows(theta, y + k * h) for k, weight in STENCIL.items()) / h @ V

    mixed = jacobian(phi, tilde, steps)
    mixed[:, index] = phi(hat) - phi(tilde)
    q = np.linalg.det(mixed) / np.linalg.det(jacobian(phi, hat, steps))
    r = np.sign(hat[index] - value) * np.sqrt(2 * (rows(hat) - rows(tilde)).sum())
    return r, q * np.sqrt(np.linalg.det(j_hat) / np.linalg.det(j_tilde))
