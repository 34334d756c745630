"""How well predicted shares match choices."""

import warnings

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import make_scorer

from gamelearn._utils.stats import log_likelihood, spearman
from gamelearn._utils.typing import Array, RowsLike
from gamelearn.games import check_counts


def log_likelihood_score(counts: RowsLike, proba: RowsLike) -> float:
    """Return the mean log-likelihood per choice.

    Parameters
    ----------
    counts, proba : array-like of shape (n_games, n_actions), or lists of mixed lengths

    Returns
    -------
    float

    Examples
    --------
    >>> round(log_likelihood_score([[3, 1]], [[0.5, 0.5]]), 3)
    -0.693
    """
    observed, _, predicted = flatten(counts, proba)
    return float(log_likelihood(observed, predicted) / observed.sum())


def spearman_score(counts: RowsLike, proba: RowsLike) -> float:
    """Return one Spearman correlation over the shares of all games and actions.

    Games without choices are left out. Constant shares rank nothing: they score 0, with a warning.

    Parameters
    ----------
    counts, proba : array-like of shape (n_games, n_actions), or lists of mixed lengths

    Returns
    -------
    float

    Examples
    --------
    >>> spearman_score([[9, 1], [4, 6]], [[0.7, 0.3], [0.45, 0.55]])
    1.0
    """
    _, observed, predicted = flatten(counts, proba)
    correlation = spearman(observed, predicted)
    if np.isnan(correlation):
        message = "The predicted or observed shares are constant, so Spearman's score is set to 0."
        warnings.warn(message, UndefinedMetricWarning, stacklevel=2)
        return 0.0
    return correlation


def flatten(counts: RowsLike, proba: RowsLike) -> tuple[Array, Array, Array]:
    """Return the counts, observed shares and predicted shares of each action of a played game."""
    counts, proba = (x.to_numpy() if hasattr(x, "columns") else x for x in (counts, proba))
    is_one_game = len(proba) > 0 and np.ndim(proba[0]) == 0
    if is_one_game:
        counts, proba = [counts], [proba]
    sizes = [np.size(line) for line in proba]
    if not sizes or [np.size(line) for line in counts] != sizes:
        raise ValueError("counts must hold one count for each action of each game.")
    observed = check_counts(np.concatenate(counts), (sum(sizes),), whole=False)
    starts = np.cumsum(sizes) - sizes
    totals = np.repeat(np.add.reduceat(observed, starts), sizes)  # of each action's game
    used = totals > 0
    if not used.any():
        raise ValueError("There are no choices to score: all counts are zero.")
    return observed[used], observed[used] / totals[used], np.concatenate(proba)[used]


#: For ``scoring=`` in scikit-learn's searches.
likelihood_scorer = make_scorer(log_likelihood_score)
spearman_scorer = make_scorer(spearman_score)
