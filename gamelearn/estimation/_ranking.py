"""Ranking models on choices that they were not fitted on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import t as student
from sklearn.base import BaseEstimator

from gamelearn._utils.random import resolve_seed
from gamelearn._utils.stats import log_likelihood, share, spearman
from gamelearn._utils.typing import Array, Seed
from gamelearn._utils.wrappers import last_step
from gamelearn.datasets import Data, Experiment, RepeatedPlay, number_groups
from gamelearn.estimation._covariance import ClusteredMean
from gamelearn.estimation._folds import Splits, held_out_units, make_folds
from gamelearn.estimation._held_out import HeldOut, mean_of, predict_folds
from gamelearn.estimation._profile import TAIL

# With few units, each moves the fits that are scored on the others, and their losses are skewed.
# In simulations with three games, this widening brought t intervals from 88-96% to 94-98%.
_FEW_UNITS = 4
_ROUNDING = 1e-10  # in a loss per choice


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Models ranked by held-out likelihood.

    Attributes
    ----------
    table : DataFrame
        See :func:`~gamelearn.estimation.cross_validate`.
    data : Experiment
    predictions : dict of ndarray
        Each model's held-out shares, in the form of ``counts``.
    """

    table: pd.DataFrame
    data: Experiment
    predictions: dict[str, Array]

    @property
    def counts(self) -> Array:
        """The counts of the games that have choices."""
        return self.data.counts

    def by_action(self) -> pd.DataFrame:
        """Return each action of each view by name, with each model's held-out share."""
        return self.data.by_action(self.predictions)

    def __repr__(self) -> str:
        return self.table.round(3).to_string(index=False)


def cross_validate(
    models: Mapping[str, BaseEstimator],
    data: Data,
    *,
    hold_out: str = "game",
    cv: Splits = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Fit each model without each fold, and rank the models on those folds.

    If a dynamic starts from the actual first period, all are scored from period 2 on.

    Parameters
    ----------
    models : mapping of str to choice model, dynamic or mixture
    data : Experiment or RepeatedPlay
    hold_out : str, default="game"
        "game", which goes with its copies, "subject", "session", "run", or any other column.
    cv : int or splitter, optional
        By default 10 folds, or one for each unit.
    random_state : int or numpy generator, default=0
        Decides the folds.
    n_jobs : int, optional
        The number of workers, as in joblib.
    progress : bool, optional
        Whether to show a bar. By default a screen gets one after a second.

    Returns
    -------
    DataFrame
        A row per ``model``, best first. ``nll`` is the negative log-likelihood per choice, and
        ``gap`` its excess over the best model's, with the :ref:`95% interval <gap-intervals>`
        ``low`` to ``high``. One-shot shares get their ``spearman`` correlation, and those of
        repeated play their ``rmse`` and the ``chi_square`` per period. Then come the
        :ref:`completeness <completeness>`, where there is a benchmark, and a ``note`` on a model
        that came trained on these games, so that its score is in-sample after all.

    Examples
    --------
    >>> from gamelearn.choice import LevelK, Uniform
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> models = {"uniform": Uniform(), "level 1": LevelK(1)}
    >>> cross_validate(models, load_haruvy_stahl())["model"].tolist()
    ['level 1', 'uniform']
    """
    return compare(models, data, hold_out, cv, random_state, n_jobs=n_jobs, progress=progress)[0]


def compare(
    models: Mapping[str, BaseEstimator],
    data: Data,
    hold_out: str,
    cv: Splits,
    random_state: Seed,
    *,
    n_jobs: int | None,
    progress: bool | None,
    means: Mapping[str, Sequence[str]] | None = None,
) -> tuple[pd.DataFrame, dict[str, HeldOut]]:
    """Return the ranking and the predictions. ``means`` names models that just average others."""
    means = means or {}
    for name, model in models.items():
        searched = getattr(model, "estimator", model)  # a search that is not yet fitted
        if getattr(last_step(searched), "ignores_choices", False):
            raise TypeError(
                f"{name} is a learner, which would be grown anew on these games and ignore the "
                "choices. Rank HumanDataScorer(learner, scoring='likelihood') instead."
            )
    folds = make_folds(data, hold_out, cv, random_state=resolve_seed(random_state))
    to_fit = {name: model for name, model in models.items() if name not in means}
    found = predict_folds(to_fit, data, folds, n_jobs=n_jobs, progress=progress)
    found |= {name: mean_of([found[member] for member in means[name]], data) for name in means}
    found = {name: found[name] for name in models}

    fits = {name: held_out.log_likelihoods for name, held_out in found.items()}
    table = rank_models(fits, data, hold_out)
    is_scored = _is_scored(fits, data)
    table = table.join(pd.DataFrame([_measures(each, data, is_scored) for each in found.values()]))
    is_benchmark = [getattr(model, "is_benchmark", False) for model in models.values()]
    if any(is_benchmark) or isinstance(data, Experiment):
        best = table["nll"][is_benchmark].min() if any(is_benchmark) else _loss_of_own_shares(data)
        table["completeness"] = _completeness(table["nll"], best, data, is_scored)
    table["note"] = [_in_sample_note(model, data) for model in models.values()]
    return table.sort_values("nll", kind="stable", ignore_index=True), found


def rank_models(log_likelihoods: Mapping[str, Array], data: Data, hold_out: str) -> pd.DataFrame:
    """Return each model's loss and its gap to the best, from held-out fits of the records."""
    is_scored = _is_scored(log_likelihoods, data)
    losses = -np.array(list(log_likelihoods.values()))[:, is_scored]
    weights = data.weights[is_scored]
    nll = losses.sum(axis=1) / weights.sum()
    gaps = nll - nll.min()
    residuals = losses - losses[nll.argmin()] - np.outer(gaps, weights)

    def variances_by(*labels: Array) -> tuple[Array, float]:
        mean = ClusteredMean(weights, number_groups([label[is_scored] for label in labels]))
        return np.array([mean.variance(of_model) for of_model in residuals]), mean.df

    units = held_out_units(data, hold_out)
    variances, df = variances_by(units)
    variances *= 1 + _FEW_UNITS / df
    if hold_out == "game" and "subject" in data.records:  # the same people play many games
        subjects = data.units.number(data.records, "subject")
        variances += np.maximum(variances_by(subjects)[0] - variances_by(subjects, units)[0], 0)
    reach = student.isf(TAIL, df) * np.sqrt(variances)
    table = {"nll": nll, "gap": gaps, "low": gaps - reach, "high": gaps + reach}
    return pd.DataFrame({"model": list(log_likelihoods), **table})


def _is_scored(log_likelihoods: Mapping[str, Array], data: Data) -> Array:
    """Mark the choices that every model predicts."""
    is_scored = ~np.isnan(list(log_likelihoods.values())).any(axis=0) & (data.weights > 0)
    if not is_scored.any():
        raise ValueError("With initial='actual', runs need at least 2 periods to be scored.")
    return is_scored


def _measures(held_out: HeldOut, data: Data, is_scored: Array) -> dict[str, float]:
    """Return how well a model's shares match, beside its likelihood."""
    if isinstance(data, RepeatedPlay):
        if held_out.periods is None:
            return {"rmse": np.nan, "chi_square": np.nan}
        periods = data.n_earlier[data.record_places] + data.record_periods + 1
        scored = held_out.periods[held_out.periods["period"] >= periods[is_scored].min()]
        return {"rmse": np.sqrt(scored["mse"].mean()), "chi_square": scored["chi_square"].mean()}
    if held_out.shares is None:
        return {"spearman": np.nan}
    observed = np.concatenate([share(counts) for counts in data.counts])
    return {"spearman": np.nan_to_num(spearman(observed, np.concatenate(held_out.shares)))}


def _completeness(nll: pd.Series, best: float, data: Data, is_scored: Array) -> Array | float:
    """Return how much of the way from guessing to the ``best`` loss each loss goes."""
    weights = np.where(is_scored, data.weights, 0)
    guessing = np.average(np.log(_n_actions(data)), weights=weights)
    if not guessing - best > _ROUNDING:
        return np.nan
    gains = guessing - nll
    return np.where(gains.abs() > _ROUNDING, gains, 0) / (guessing - best)


def _n_actions(data: Data) -> Array:
    if isinstance(data, RepeatedPlay):
        return data.n_actions[data.record_places, data.record_sides]
    return np.array([len(counts) for counts in data.counts])[data.record_places]


def _loss_of_own_shares(data: Data) -> float:
    fits = (log_likelihood(counts, share(counts)) for counts in data.counts)
    return -sum(fits) / data.weights.sum()


def _in_sample_note(model: BaseEstimator, data: Data) -> str:
    model = getattr(model, "estimator", model)  # of a search
    n_seen = model.has_seen(data).sum() if hasattr(model, "has_seen") else 0
    return f"in-sample in {n_seen:,} of {len(data):,} views" if n_seen else ""
