"""Small statistical functions."""

import numpy as np
from scipy.stats import rankdata

from gamelearn._utils.typing import Array

#: Probabilities are kept above this inside logarithms.
TINY = 1e-300
_RANKED_DECIMALS = 12  # later ones are taken for rounding


def rank_correlations(series: Array) -> Array:
    """Return the Spearman correlations between rows: NaN for one that is constant or empty.

    Values that differ only by rounding are ties.
    """
    ranks = _centred_ranks(series)
    products = ranks @ ranks.T
    with np.errstate(invalid="ignore"):
        return products / np.sqrt(np.outer(np.diag(products), np.diag(products)))


def spearman_of_each(rows: Array, other: Array) -> Array:
    """Return the Spearman correlation of each row with one other series, or NaN as above."""
    ranks = _centred_ranks(rows)
    other_ranks = _centred_ranks(other)
    with np.errstate(invalid="ignore"):
        return ranks @ other_ranks / np.sqrt((ranks**2).sum(axis=1) * (other_ranks @ other_ranks))


def spearman(a: Array, b: Array) -> float:
    """Return the Spearman correlation of two arrays, or NaN if one is constant or empty."""
    return float(spearman_of_each(np.ravel(a)[None], np.ravel(b))[0])


def _centred_ranks(series: Array) -> Array:
    mean_rank = (series.shape[-1] + 1) / 2
    return rankdata(np.round(series, _RANKED_DECIMALS), axis=-1) - mean_rank


def share(weights: Array) -> Array:
    """Scale counts or weights to sum to 1 along the last axis. Marked actions share evenly."""
    return weights / weights.sum(axis=-1, keepdims=True)


def softmax(values: Array) -> Array:
    """Return the softmax along the last axis.

    numpy reduces a short last axis slowly, so this works with that axis outermost in memory.
    """
    weights = np.array(values, dtype=np.result_type(values, np.float32), order="F")
    weights -= weights.max(axis=-1, keepdims=True)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def log_sum_exp(values: Array, axis: int) -> Array:
    """Return scipy's ``logsumexp`` of finite values, in a tenth of its time on small arrays."""
    largest = values.max(axis=axis, keepdims=True)
    return np.log(np.exp(values - largest).sum(axis=axis)) + largest.squeeze(axis)


def log_likelihood(counts: Array, proba: Array) -> Array:
    """Return the log-likelihood of counts along the last axis, with no multinomial coefficient."""
    return (counts * np.log(np.maximum(proba, TINY))).sum(axis=-1)
