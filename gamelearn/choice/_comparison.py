"""Ranking choice models on games that they did not see."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gamelearn._utils.random import resolve_seed
from gamelearn._utils.stats import log_likelihood, spearman
from gamelearn._utils.typing import Array, GamesLike, Seed
from gamelearn.choice._base import ChoiceModel
from gamelearn.choice._held_out import held_out_shares
from gamelearn.choice._metrics import flatten
from gamelearn.choice._stacking import StackedModel
from gamelearn.datasets import Experiment, as_experiment
from gamelearn.estimation import Splits, in_sample_note, make_folds, rank_models
from gamelearn.heuristics import share

#: A model that tunes itself needs two distinct games, and a third is held out.
MIN_GAMES = 3
_ROUNDING = 1e-10


@dataclass(frozen=True, eq=False)
class Comparison:
    """Models ranked by held-out likelihood.

    Attributes
    ----------
    table : DataFrame
        A line per ``model``, best first. ``nll`` is the negative log-likelihood per choice, and
        ``gap`` its excess over the best model's, with the :ref:`95% interval <gap-intervals>`
        ``low`` to ``high``. ``spearman`` is 0 for constant shares. ``completeness`` is the share of
        the way from uniform to each game's own shares, and 0 if those are uniform. ``note`` says
        where a score is in-sample after all, because the model came trained on these games.
    data : Experiment
    counts : ndarray
        The counts of the games that have choices.
    predictions : dict of ndarray
        Each model's held-out shares for those games.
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


def compare_models(
    models: Mapping[str, ChoiceModel],
    games: Experiment | GamesLike,
    counts: ArrayLike | None = None,
    *,
    hold_out: str = "game",
    cv: Splits = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Comparison:
    """Fit each model without each fold of games or subjects, and rank the models on those folds.

    Parameters
    ----------
    models : mapping of str to choice model
        For example, :func:`make_models`.
    games, counts : Experiment, or games and their counts
    hold_out : str, default="game"
        "game", which goes with its copies, "subject", "session", or any other column.
    cv : int or splitter, optional
        By default 10 folds, or one for each unit.
    random_state : int or numpy generator, default=0
        Decides the folds.
    n_jobs : int, optional
        The number of workers, as in joblib.
    progress : bool, default=False

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from gamelearn.choice import CognitiveHierarchy, Uniform
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> models = {"uniform": Uniform(), "hierarchy": CognitiveHierarchy()}
    >>> compare_models(models, load_haruvy_stahl()).table["model"].tolist()
    ['hierarchy', 'uniform']
    """
    data = as_experiment(games, counts)
    if hold_out == "game":
        _check_enough_games(data)
    folds = make_folds(data, hold_out, cv, random_state=resolve_seed(random_state))
    fits, predictions = held_out_shares(
        models, data, folds, means=_plain_means(models), n_jobs=n_jobs, progress=progress
    )
    table = rank_models(fits, data, hold_out)
    table["spearman"] = [_correlation(data, proba) for proba in predictions.values()]
    table["completeness"] = _completeness(table["nll"].to_numpy(), data)
    table["note"] = [in_sample_note(model, data) for model in models.values()]
    return Comparison(table.sort_values("nll", kind="stable", ignore_index=True), data, predictions)


def _plain_means(models: Mapping[str, ChoiceModel]) -> dict[str, list[str]]:
    """Find the ensembles that just average others of the models, and name their members."""
    # An ensemble sees only games, so a member that reads the treatments predicts otherwise in it.
    name_of = {
        id(model): name
        for name, model in models.items()
        if isinstance(model, ChoiceModel)
        and not isinstance(model, StackedModel)
        and getattr(model, "by", None) is None
    }
    means = {}
    for name, model in models.items():
        if type(model) is not StackedModel or not np.array_equal(model.weights, "equal"):
            continue
        members = [id(member) for member in model.models]
        are_distinct = len(set(members)) == len(members)  # each copy has a random fit of its own
        if members and are_distinct and all(member in name_of for member in members):
            means[name] = [name_of[member] for member in members]
    return means


def _check_enough_games(data: Experiment) -> None:
    n_games = data.copies.max() + 1
    if n_games < MIN_GAMES:
        raise ValueError(
            f"Too few games to cross-validate: at least {MIN_GAMES} distinct games with choices "
            f"are needed, and there are {n_games} once copies and roles are joined."
        )


def _correlation(data: Experiment, proba: Array) -> float:
    _, observed, predicted = flatten(data.counts, proba)
    return float(np.nan_to_num(spearman(observed, predicted)))


def _completeness(nll: Array, data: Experiment) -> Array:
    n_choices = data.weights.sum()
    floor = -sum(log_likelihood(counts, share(counts)) for counts in data.counts) / n_choices
    guessing = sum(counts.sum() * np.log(len(counts)) for counts in data.counts) / n_choices
    if guessing - floor <= _ROUNDING:
        return np.zeros_like(nll)
    gains = np.where(np.abs(guessing - nll) > _ROUNDING, guessing - nll, 0)
    return gains / (guessing - floor)
