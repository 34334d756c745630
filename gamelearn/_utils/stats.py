"""Statistics that need care with empty or constant input."""

import numpy as np
from scipy.stats import rankdata

from gamelearn._utils.typing import Array


def rank_correlations(series: Array) -> Array:
    """Return the Spearman correlations between rows: NaN for one that is constant or empty.

    Values that differ only by rounding are ties.
    """
    ranks = rankdata(np.round(series, 12), axis=1) - (series.shape[1] + 1) / 2
    products = ranks @ ranks.T
    with np.errstate(invalid="ignore"):
        return products / np.sqrt(np.outer(np.diag(products), np.diag(products)))


def spearman(a: Array, b: Array) -> float:
    """Return the Spearman correlation of two arrays, or NaN if one is constant or empty."""
    return float(rank_correlations(np.stack([np.ravel(a), np.ravel(b)]))[0, 1])
