"""Drawing single payoffs, independently or with a correlation between the players."""

from typing import Any

import numpy as np
from scipy.special import erf, ndtr

from gamelearn._utils.typing import Array


def draw_payoffs(
    rng: np.random.Generator, size: tuple[int, ...], distribution: Any, correlation: float
) -> Array:
    """Draw an array whose second axis holds the players; by default uniform on [-1, 1]."""
    if distribution is None:
        if correlation == 0:
            return rng.uniform(-1, 1, size)
        return erf(_correlated_normals(rng, size, correlation) / np.sqrt(2))
    if correlation == 0:
        drawn = distribution.rvs(size=size, random_state=rng)
    elif hasattr(distribution, "ppf"):
        drawn = distribution.ppf(ndtr(_correlated_normals(rng, size, correlation)))
    else:
        raise ValueError("With a correlation, distribution needs a quantile function, ppf.")
    payoffs = np.asarray(drawn, dtype=np.float64)
    if payoffs.shape != size or not np.isfinite(payoffs).all():
        raise ValueError("distribution must draw single finite numbers.")
    return payoffs


def _correlated_normals(
    rng: np.random.Generator, size: tuple[int, ...], rank_correlation: float
) -> Array:
    """Draw standard normals whose ranks have this correlation between the two players."""
    is_perfect = abs(rank_correlation) == 1  # where the sine would be rounded to a little less
    pearson = rank_correlation if is_perfect else 2 * np.sin(np.pi * rank_correlation / 6)
    normals = rng.standard_normal(size)
    normals[:, 1] = pearson * normals[:, 0] + np.sqrt(1 - pearson**2) * normals[:, 1]
    return normals
