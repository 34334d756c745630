"""Intervals for the shares of a group of subjects, which allow for a model's own error.

A game's true shares follow a Dirichlet distribution around the predicted ones. Its
*concentration* is about the number of subjects whose sampling error equals the model's error.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import gammaln
from scipy.stats import betabinom

from gamelearn._utils.typing import Array

MAX_SUBJECTS = 100_000
_CONCENTRATIONS = 0.5, 2000.0
_LEAST_SHARE = 1e-12
_VALUES_PER_PASS = 1_000_000


def share_intervals(
    proba: Array, n_subjects: int, concentration: float, level: float
) -> tuple[Array, Array]:
    """Return the lowest and highest likely share of each action.

    A count is likely if its mid-p value, in which it counts half to either tail, lies within the
    central ``level``. That is right on average, where whole tails would hold too much.
    """
    counts = np.arange(n_subjects + 1)
    tail = (1 - level) / 2
    shares = proba.reshape(-1, 1).clip(_LEAST_SHARE, 1 - _LEAST_SHARE)
    lowest, highest = np.empty(len(shares)), np.empty(len(shares))
    step = max(1, _VALUES_PER_PASS // len(counts))
    for start in range(0, len(shares), step):
        block = slice(start, start + step)
        weights = concentration * shares[block], concentration * (1 - shares[block])
        chances = betabinom.pmf(counts, n_subjects, *weights)
        mid_p = chances.cumsum(axis=1) - chances / 2
        lowest[block] = np.count_nonzero(mid_p < tail, axis=1)
        highest[block] = np.count_nonzero(mid_p <= 1 - tail, axis=1) - 1
    # The bounds cross if no count is central.
    lowest, highest = np.sort([lowest, highest], axis=0).clip(0, n_subjects)
    # A rare action's likely counts may all be 0, and an interval must hold its own prediction.
    low = np.minimum(lowest.reshape(proba.shape) / n_subjects, proba)
    high = np.maximum(highest.reshape(proba.shape) / n_subjects, proba)
    return low, high


def concentration_fit(counts: Sequence[Array], proba: Sequence[Array]) -> Callable[[float], float]:
    """Return the log-likelihood of each game's counts, as a function of the concentration."""
    totals = np.array([of_game.sum() for of_game in counts])
    observed = np.concatenate(counts)
    predicted = np.concatenate(proba).clip(min=_LEAST_SHARE)

    def log_likelihood(concentration: float) -> float:
        weights = concentration * predicted
        of_actions = gammaln(observed + weights) - gammaln(weights)
        of_games = gammaln(concentration) - gammaln(totals + concentration)
        return float(of_actions.sum() + of_games.sum())

    return log_likelihood


def best_concentration(height: Callable[[float], float]) -> float:
    """Return the concentration at which a function is highest."""
    found = minimize_scalar(lambda log: -height(np.exp(log)), bounds=np.log(_CONCENTRATIONS))
    return float(np.exp(found.x))
