"""The T-period-ahead measure: regions of equal size on the simplex."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from math import comb
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.checks import check_integer
from gamelearn._utils.tidy import unused_name
from gamelearn._utils.typing import Array
from gamelearn.games import check_counts

_N_BISECTIONS = 48  # which find a threshold to within 4e-15
_ROUNDING = 1e-12  # so that a share at the threshold is central


@cache
def region_threshold(n_actions: int) -> float:
    """Return the share above which the most played action has a region of its own.

    At this share, each action's region and the central one have the same volume.

    Examples
    --------
    >>> [round(region_threshold(n), 4) for n in (2, 3, 4, 5)]
    [0.6667, 0.5, 0.4055, 0.3433]
    """
    n_actions = check_integer(n_actions, "n_actions", 2, 1000)
    low, high = Fraction(0), Fraction(1)
    for _ in range(_N_BISECTIONS):
        middle = (low + high) / 2
        if _central_volume(middle, n_actions) < Fraction(1, n_actions + 1):
            low = middle
        else:
            high = middle
    return float(high)


def _central_volume(threshold: Fraction, n_actions: int) -> Fraction:
    """Return the part of the simplex where no share passes ``threshold``.

    This is inclusion and exclusion, in fractions, since the sum cancels badly in floats.
    """
    volume = Fraction(0)
    for n_above in range(n_actions + 1):
        all_above = max(1 - n_above * threshold, Fraction(0)) ** (n_actions - 1)
        volume += (-1) ** n_above * comb(n_actions, n_above) * all_above
    return volume


def region_names(labels: Sequence[str]) -> list[str]:
    """Name each action's region, and then the central one, by a name that no action has."""
    return [*labels, unused_name("central", labels)]


def region_weights(play: ArrayLike) -> Array:
    """Return each point's membership of each region, of shape (n_points, n_actions + 1)."""
    if np.ndim(play) != 2 or np.size(play) == 0:
        raise ValueError(
            "Pass one period of each run, of shape (n_runs, n_actions), such as runs[:, -1]; "
            f"got shape {np.shape(play)}."
        )
    counts = np.asfortranarray(check_counts(play, np.shape(play), whole=False))
    totals = counts.sum(axis=1, keepdims=True)
    if not totals.all():
        raise ValueError(f"Nobody chose in run {totals.argmin()}.")
    top = counts.max(axis=1, keepdims=True)
    leads = counts == top
    is_central = top <= (region_threshold(counts.shape[1]) + _ROUNDING) * totals
    in_action_regions = (leads & ~is_central) / leads.sum(axis=1, keepdims=True)
    return np.hstack([in_action_regions, is_central])


def region_probabilities(play: ArrayLike, *, return_std: bool = False) -> Any:
    """Return the share of runs in each action's region, and then in the central one.

    A run is in an action's region if that action is played most, by more than
    :func:`region_threshold`. A share at the threshold is central, and tied actions split a run.

    Parameters
    ----------
    play : array-like of shape (n_runs, n_actions)
        Counts or shares in one period.
    return_std : bool, default=False
        Also return the Monte Carlo standard errors.

    Returns
    -------
    proba : ndarray of shape (n_actions + 1,)
    std_err : ndarray of shape (n_actions + 1,), optional

    Examples
    --------
    >>> region_probabilities([[20, 3, 2], [13, 12, 0], [9, 8, 8], [0, 1, 24]])
    array([0.5 , 0.  , 0.25, 0.25])
    """
    weights = region_weights(play)
    proba = weights.mean(axis=0)
    if not return_std:
        return proba
    return proba, weights.std(axis=0) / np.sqrt(len(weights))


def outcome_log_likelihood(
    play: ArrayLike, outcomes: ArrayLike, *, count_central: bool = True
) -> tuple[float, float]:
    """Score a forecast by where observed runs ended (Haruvy and Stahl 2000, Table 4).

    Parameters
    ----------
    play : array-like of shape (n_paths, n_actions)
        The last period of simulated paths.
    outcomes : array-like of shape (n_actions + 1,)
        The number of observed runs that ended in each region.
    count_central : bool, default=True
        If false, runs in the central region add nothing but still count as runs, as in the paper.

    Returns
    -------
    log_likelihood : float
        Per run, in base 10. It is minus infinity if no path reached an observed region.
    std_err : float
        Its Monte Carlo error; infinite in that case too.

    Examples
    --------
    >>> round(outcome_log_likelihood([[20, 5], [5, 20]], [3, 1, 0])[0], 3)
    -0.301
    """
    weights = region_weights(play)
    hits = check_counts(outcomes, weights.shape[1:], whole=False)
    if not hits.any():
        raise ValueError("outcomes must count at least one run.")
    shares = hits / hits.sum()
    if not count_central:
        shares[-1] = 0
    is_observed = shares > 0
    weights = weights[:, is_observed]
    shares = shares[is_observed]
    proba = weights.mean(axis=0)
    if not proba.all():
        return -np.inf, np.inf
    spread = (weights @ (shares / proba)).std() / np.log(10)  # by the delta method
    return float(shares @ np.log10(proba)), float(spread / np.sqrt(len(weights)))
