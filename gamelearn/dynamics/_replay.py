"""Observed play beside simulations of the same design, period by period."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets import RepeatedPlay, as_players, first_members, number_groups
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._design import each_population
from gamelearn.dynamics._matching import BOTH, matching_to_follow
from gamelearn.estimation import at_means
from gamelearn.games import GroupGame

_BAND = 10, 90  # percentiles
_MOST_REPLICAS = 200
_FEWEST_REPLICAS = 20
_CHOICES_PER_MODEL = 3_000_000  # in all replicas together, which take about a second


class Replay(NamedTuple):
    """One population's shares under one condition, pooled over its runs.

    Attributes
    ----------
    labels : dict
        The ``game`` and ``player`` and, where the records have them, ``study`` and ``treatment``.
    actions : tuple of str
    counts : ndarray of shape (n_periods, n_actions)
        What was observed. Periods count from the start of each run.
    simulated : dict of str to ndarray of shape (n_replicas, n_periods, n_actions)
        Each model's shares in replicas of the whole condition, which see none of the real play.
    numbers : ndarray of shape (n_actions,), or None
        The actions of a group game.
    """

    labels: dict[str, object]
    actions: tuple[str, ...]
    counts: Array
    simulated: dict[str, Array]
    numbers: Array | None = None

    @property
    def observed(self) -> Array:
        """The observed shares; NaN in a period without choices."""
        totals = self.counts.sum(axis=1, keepdims=True)
        return np.divide(
            self.counts, totals, out=np.full(self.counts.shape, np.nan), where=totals > 0
        )

    def simulated_means(self, model: str) -> Array:
        """Return a group game's mean action by period, and the band that holds 80% of replicas."""
        means = self.simulated[model] @ self.numbers
        return np.array([means.mean(axis=0), *np.percentile(means, _BAND, axis=0)])

    def __repr__(self) -> str:
        return repr(self.to_frame().round(3))

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each model, period and action."""
        period, action = np.indices(self.counts.shape).reshape(2, -1)
        shared = {
            **self.labels,
            "period": period + 1,
            "action": np.array(self.actions, dtype=object)[action],
            "n_choices": self.counts.sum(axis=1)[period],
            "observed": self.observed.ravel(),
        }
        tables = []
        for name, replicas in self.simulated.items():
            low, high = np.percentile(replicas, _BAND, axis=0).reshape(2, -1)
            figures = {"simulated": replicas.mean(axis=0).ravel(), "low": low, "high": high}
            tables.append(pd.DataFrame({"model": name, **shared, **figures}))
        return pd.concat(tables, ignore_index=True)


def replay(models: Mapping[str, Dynamic], play: RepeatedPlay, seed: int) -> Iterator[Replay]:
    """Simulate each game of each treatment under some fitted models, at its own mean covariates."""
    names = [name for name in ("study", "treatment", "game") if name in play.runs]
    for model in models.values():
        names += model.by_
    columns = {name: play.column(name) for name in names}
    conditions = number_groups([*columns.values(), play.n_populations[play.record_places]])
    for number, first in enumerate(first_members(conditions)):
        condition = play.take(conditions == number)
        labels = {name: column.iloc[first] for name, column in columns.items()}
        share_of_work = condition.weights.sum() / play.weights.sum()
        yield from _replay_condition(models, condition, labels, share_of_work, seed)


def _replay_condition(
    models: Mapping[str, Dynamic],
    play: RepeatedPlay,
    labels: dict[str, object],
    share_of_work: float,
    seed: int,
) -> Iterator[Replay]:
    """Yield the replay of each population that chose under one condition."""
    first_model = next(iter(models.values()))
    matching = matching_to_follow(play.surroundings.play, first_model.matching)
    if matching == BOTH:
        matching = "random"
    n_players = _usual_players(play, matching)
    simulated = {}
    for name, model in models.items():
        fitted = at_means(model.at(**{column: labels[column] for column in model.by_}), play)
        fitted.set_params(matching=matching)
        fitted.initial_ = model.initial_ and model.initial_.at(labels)
        simulated[name] = _replicas(fitted, play, n_players, share_of_work, seed)

    game = play.games[0]
    players = ("row", game.row_labels), ("col", game.col_labels)
    for side, counts in enumerate(_pooled_counts(play)):
        if counts.any():
            player, actions = players[side]
            shares = {name: sides[side] for name, sides in simulated.items()}
            numbers = game.actions if isinstance(game, GroupGame) else None
            yield Replay({**labels, "player": player}, actions, counts, shares, numbers)


def _ends(play: RepeatedPlay) -> Array:
    """Return the last period of each run, counted from 1 and from the run's real start."""
    return play.n_earlier + play.runs["n_periods"].to_numpy()


def _pooled_counts(play: RepeatedPlay) -> list[Array]:
    ends = _ends(play)
    pooled = [np.zeros((ends.max(), side.shape[1]), dtype=int) for side in play.observed[0].counts]
    for run, start, end in zip(play.observed, play.n_earlier, ends):
        for total, counts in zip(pooled, run.counts):
            total[start:end] += counts.astype(int)
    return pooled


def _usual_players(play: RepeatedPlay, matching: str) -> int | tuple[int, int]:
    """Return the median size of the runs' populations, made fit for pairs if need be."""
    runs = play.surroundings.play.observed
    fullest_periods = [[side.sum(axis=1).max() for side in run.counts] for run in runs]
    return as_players(np.median(fullest_periods, axis=0).tolist(), matching, play.games[0])


def _replicas(
    model: Dynamic,
    play: RepeatedPlay,
    n_players: int | tuple[int, int],
    share_of_work: float,
    seed: int,
) -> list[Array]:
    """Return each population's pooled shares, in replicas whose runs are as long as the real."""
    ends = _ends(play)
    n_choices = len(ends) * ends.max() * np.sum(n_players)
    if play.games[0].n_players > 2:  # a choice among many actions costs more
        n_choices *= play.n_actions[0, 0] / 2
    affordable = share_of_work * _CHOICES_PER_MODEL / n_choices
    n_replicas = int(np.clip(affordable, _FEWEST_REPLICAS, _MOST_REPLICAS))
    runs = model.simulate(
        play.games[0],
        n_replicas * len(ends),
        n_players=n_players,
        n_periods=int(ends.max()),
        random_state=seed,
    )
    is_running = np.arange(ends.max()) < ends[:, None]
    shares = []
    for side in each_population(runs):
        by_replica = side.reshape(n_replicas, len(ends), *side.shape[1:])
        counts = by_replica.sum(axis=1, where=is_running[..., None])
        shares.append(counts / counts.sum(axis=2, keepdims=True))
    return shares
