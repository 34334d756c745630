"""Rule extraction: a conditional logit of choices on the features of actions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.typing import Array
from gamelearn.games import check_counts
from gamelearn.heuristics._conditional import ConditionalLogit, identified_features

if TYPE_CHECKING:
    from gamelearn.heuristics._logit_model import LogitResults

# The search and its tolerances suit features whose largest difference is in this range.
_ORDINARY_SPREADS = 1e-2, 1e2


def fit_conditional_logit(
    features: ArrayLike,
    choices: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    groups: ArrayLike | None = None,
) -> "LogitResults":
    """Fit McFadden's conditional logit, with standard errors clustered by game.

    A regressor that does not vary within choice sets, or that repeats earlier ones, is dropped
    and named in ``results.dropped``. A standard error is NaN if its estimate rests on one game,
    or if there are no more choice sets than regressors.

    Parameters
    ----------
    features : array-like of shape (n_sets, n_actions, n_features)
    choices : array-like of shape (n_sets,) or (n_sets, n_actions)
        The chosen actions, counts, or probabilities. A row of probabilities is one choice.
    names : sequence of str, optional
    groups : array-like of shape (n_sets,), optional
        The game of each choice set. By default each set is its own game.

    Returns
    -------
    results : statsmodels results
        With ``params``, ``bse``, ``conf_int()`` and ``summary()``, and also ``llr`` and
        ``llr_pvalue`` (the test against uniform choice), ``prsquared`` (McFadden's) and
        ``dropped``.

    Examples
    --------
    >>> features = [[[1, 1], [0, 1]]] * 2
    >>> results = fit_conditional_logit(features, [[70, 30], [80, 20]], names=["cue", "flat"])
    >>> results.params.round(3).to_dict(), results.dropped
    ({'cue': 1.099}, ('flat',))
    """
    from gamelearn.heuristics._logit_model import LogitModel  # statsmodels is slow to load

    design = np.asarray(features, dtype=np.float64)
    if design.ndim != 3 or design.size == 0 or not np.isfinite(design).all():
        raise ValueError(
            "features must be finite numbers of shape (n_sets, n_actions, n_features); "
            f"got shape {design.shape}."
        )
    n_sets, n_actions, n_features = design.shape
    names = [f"x{i}" for i in range(n_features)] if names is None else list(names)
    if len(set(names)) != n_features or len(names) != n_features:
        raise ValueError(f"names must hold {n_features} different names; got {names}.")
    clusters = np.arange(n_sets) if groups is None else np.asarray(groups)
    if clusters.shape != (n_sets,):
        raise ValueError(f"groups must have shape ({n_sets},); got {clusters.shape}.")
    counts = as_counts(choices, n_sets, n_actions)
    used = counts.any(axis=1)
    if not used.any():
        raise ValueError("There are no choices to fit: all counts are zero.")

    design = design[used]
    kept = identified_features([ConditionalLogit(design, names)])
    if not kept:
        raise ValueError("No regressor varies between the actions of any choice set.")
    design = design[:, :, [names.index(name) for name in kept]]
    dropped = tuple(name for name in names if name not in kept)
    _, clusters = np.unique(clusters[used], return_inverse=True)
    model = LogitModel(ConditionalLogit(design, kept), counts[used])
    units = _working_units(design)
    if (units == 1).all():
        return model.fit_clustered(clusters, dropped)
    rescaled = LogitModel(ConditionalLogit(design / units, kept), counts[used])
    results = rescaled.fit_clustered(clusters, dropped)
    results.restate(model, units)
    return results


def _working_units(design: Array) -> Array:
    """Return what to divide each feature by, so that it is of an ordinary size."""
    spreads = np.abs(design - design[:, :1]).max(axis=(0, 1))
    low, high = _ORDINARY_SPREADS
    return np.where((spreads >= low) & (spreads <= high), 1.0, spreads)


def as_counts(choices: ArrayLike, n_sets: int, n_actions: int) -> Array:
    """Return chosen actions, counts or probabilities as weights of shape (n_sets, n_actions)."""
    actions = np.asarray(choices)
    if actions.shape != (n_sets,):
        return check_counts(choices, (n_sets, n_actions), whole=False)
    is_known = np.isin(actions, np.arange(n_actions))
    if not is_known.all():
        raise ValueError(
            f"Chosen actions must be 0 to {n_actions - 1}; got {actions[~is_known].tolist()[0]!r}."
        )
    return np.eye(n_actions)[actions.astype(int)]
