"""One-shot choices in a set of games."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from gamelearn._utils.stats import TINY
from gamelearn._utils.typing import Array
from gamelearn.datasets._batches import as_views, by_shape, stacked
from gamelearn.datasets._columns import CONDITIONS
from gamelearn.datasets._copies import game_groups
from gamelearn.datasets._grouping import (
    count_within,
    first_members,
    largest_within,
    number_groups,
    tally,
)
from gamelearn.datasets._lookup import MISSING, actions_of, seen_by
from gamelearn.datasets._records import Data, is_column_player
from gamelearn.games import (
    AnyBatch,
    AnyGame,
    Batch,
    GroupGame,
    as_matrices,
    check_pair,
    holds_groups,
    payoffs_of,
    shape_name,
    size_name,
    split_any,
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Experiment(Data):
    """Choices in games. A *view* is one role in one game and treatment, seen as the row player.

    Attributes
    ----------
    records, n_missing
        See :class:`Data`.
    games : ndarray of shape (n_views, 2, n_rows, n_cols)
        With mixed shapes, an array that holds an array for each view. Of group games, one that
        holds each view's :class:`~gamelearn.games.GroupGame`.
    counts : ndarray of shape (n_views, n_rows)
        Likewise. They add up the records.
    views : DataFrame
        Each view's ``study``, ``game``, ``player``, ``shape``, ``n_choices`` and ``actions``, and
        its ``treatment`` and ``match`` if the records have them.
    description : str
        The source, citation and corrections of a public data set.
    """

    games: Array
    views: pd.DataFrame
    description: str = ""
    known_copies: Array | None = None  # handed down to parts of the experiment

    @property
    def places(self) -> pd.DataFrame:
        """The same as ``views``."""
        return self.views

    @property
    def shape(self) -> tuple[int]:
        """The number of views, so that scikit-learn's searches can split an experiment."""
        return (len(self),)

    @cached_property
    def copies(self) -> Array:
        """The :func:`~gamelearn.choice.game_groups` of the views."""
        return game_groups(self.games) if self.known_copies is None else self.known_copies

    @cached_property
    def any_batches(self) -> list[AnyBatch]:
        """The views' games, sorted by shape. Each view of a group game is a batch of its own."""
        if holds_groups(self.games):
            return split_any(self.games)
        if self.games.dtype == object:
            return [AnyBatch(*batch) for batch in by_shape(list(self.games))]
        return [AnyBatch(np.arange(len(self)), self.games)]

    @cached_property
    def batches(self) -> list[Batch]:
        """The same as matrices, which a group of more than two players does not have."""
        return [Batch(places, as_matrices(games)) for places, games in self.any_batches]

    @cached_property
    def record_cells(self) -> Array:
        """Each record's place among the actions of all views, batch after batch."""
        starts = np.empty(len(self), dtype=np.int64)
        start = 0
        for places, games in self.any_batches:
            n_views, _, n_rows, _ = payoffs_of(games).shape
            starts[places] = start + n_rows * np.arange(n_views)
            start += n_views * n_rows
        return starts[self.record_places] + self.record_actions

    @cached_property
    def counts(self) -> Array:
        """How often each action was chosen in each view."""
        if self.games.dtype != object:
            n_views, _, n_rows, _ = self.games.shape
            return tally(self.record_cells, self.weights, n_views * n_rows).reshape(-1, n_rows)
        ends = np.cumsum([len(actions) for actions in self.views["actions"]])
        starts = np.r_[0, ends[:-1]]
        cells = starts[self.record_places] + self.record_actions
        by_view = np.split(tally(cells, self.weights, ends[-1]), ends[:-1])
        return stacked(by_view) if holds_groups(self.games) else np.fromiter(by_view, dtype=object)

    @property
    def payoffs(self) -> list[Array]:
        """The games of each batch."""
        return [payoffs_of(batch.games) for batch in self.any_batches]

    def with_payoffs_times(self, rate: float) -> Self:
        """Return the same choices, with the payoffs in another unit."""
        if not holds_groups(self.games):
            return replace(self, games=self.games * rate)
        return replace(self, games=as_views([game.scaled(rate) for game in self.games]))

    def with_matrices(self, what: str) -> Self:
        """Return the same choices with any group games as matrices, which ``what`` needs."""
        if not holds_groups(self.games):
            return self
        check_pair(self.group_sizes.max(), what)
        return replace(self, games=stacked(game.payoffs for game in self.games))

    def counts_of(self, batch: Batch) -> Array:
        """Return the counts of one of ``batches``, of shape (n_games, n_rows)."""
        counts = self.counts[batch.places]
        return stacked(counts) if counts.dtype == object else counts

    def log_likelihoods(self, proba: Array) -> Array:
        """Return each record's log-likelihood, given the predicted shares in each view."""
        sizes = np.array([len(shares) for shares in proba])
        starts = np.cumsum(sizes) - sizes
        chances = np.concatenate(proba)[starts[self.record_places] + self.record_actions]
        return self.weights * np.log(np.maximum(chances, TINY))

    def by_action(self, columns: Mapping[str, Array]) -> pd.DataFrame:
        """Return a row for each action of each view, with its ``count`` and ``observed`` share.

        Each of ``columns`` holds further values in the form of ``counts``.
        """
        labels = [name for name in (*CONDITIONS, "game", "player") if name in self.views]
        rows = self.views[labels].assign(action=self.views["actions"]).explode("action")
        rows["count"] = np.concatenate(self.counts)
        rows["observed"] = rows["count"] / rows.groupby(level=0)["count"].transform("sum")
        values = {name: np.concatenate(column) for name, column in columns.items()}
        return rows.assign(**values).reset_index(drop=True)

    def describe_play(self, treatments: Array) -> tuple[dict[str, object], list[list[str]]]:
        """Count the periods in which a subject met one game. More than one were pooled."""
        records = self.records
        subjects = [self.units.number(records, "subject")] if "subject" in records else []
        plays = number_groups([self.record_places, *subjects])
        n_periods = count_within(plays, records.get("period", plays))[plays]
        columns: dict[str, object] = {
            "matching": "one-shot",
            "matches": count_within(treatments, records.get("match", treatments)),
            "periods": largest_within(treatments, n_periods),
            "mean_periods": np.bincount(treatments) / np.bincount(treatments, 1 / n_periods),
        }
        return columns, [[] for _ in range(treatments.max() + 1)]

    def take(self, keep: Array) -> Self:
        """Keep the records that a mask, or ascending indices, pick. Views with no choice go."""
        kept = np.arange(len(self.records))[keep]
        is_played = np.bincount(self.record_places[kept], self.weights[kept], len(self)) > 0
        kept = kept[is_played[self.record_places[kept]]]
        new_places = np.cumsum(is_played) - 1
        return self._part(np.flatnonzero(is_played), kept, new_places[self.record_places[kept]])

    def __getitem__(self, keep: Array) -> Self:
        """Keep the views that a mask or an array of indices picks."""
        views = np.arange(len(self))[keep]
        if views.ndim != 1:
            raise TypeError(f"An Experiment takes a mask or a list of indices; got {keep!r}.")
        records = pd.DataFrame({"view": self.record_places}).reset_index(names="record")
        picked = pd.DataFrame({"view": views}).reset_index(names="place")
        pairs = records.merge(picked)  # a view that is picked twice has its records twice
        return self._part(views, pairs["record"].to_numpy(), pairs["place"].to_numpy())

    def __repr__(self) -> str:
        shapes = ", ".join(self.views["shape"].unique())
        return f"<Experiment: {len(self):,} views ({shapes}), {self.weights.sum():,.0f} choices>"

    def _part(self, views: Array, records: Array, record_places: Array) -> Self:
        """Keep some views and records, given each record's place among those views."""
        if not len(views):
            raise ValueError("There are no choices in this part of the data.")
        games = self.games[views]
        copies = vars(self).get("copies", self.known_copies)  # without computing them
        n_choices = tally(record_places, self.weights[records], len(views))
        return replace(
            self,
            records=self.records.take(records).reset_index(drop=True),
            record_places=record_places,
            record_actions=self.record_actions[records],
            record_opponent_actions=self.record_opponent_actions[records],
            games=as_views(list(games)) if games.dtype == object else games,
            views=self.views.take(views).reset_index(drop=True).assign(n_choices=n_choices),
            known_copies=None if copies is None else pd.factorize(copies[views])[0],
        )


def sort_into_views(
    records: pd.DataFrame, games: Sequence[AnyGame], game_of: Array, action_of: Array, met: Array
) -> Experiment:
    """Sort records into views, given each one's place among ``games`` and among its actions."""
    conditions = [name for name in CONDITIONS if name in records]
    is_column = is_column_player(records)
    condition_of = number_groups([game_of, *(records[name] for name in conditions)])
    groups = number_groups([condition_of, is_column])
    firsts = first_members(groups)
    # Views are sorted by game, then by condition, with the row player first.
    order = np.lexsort([is_column[firsts], condition_of[firsts], game_of[firsts]])
    firsts = firsts[order]

    seats = [(games[game_of[first]], int(is_column[first])) for first in firsts]
    seen = [
        game if isinstance(game, GroupGame) else seen_by(game.payoffs, role) for game, role in seats
    ]
    labels = {name: records[name].take(firsts).to_numpy() for name in conditions}
    views = {
        "study": "",
        **labels,
        "game": [game.title for game, _ in seats],
        "player": np.where(is_column[firsts], "col", "row"),
        "shape": [size_name(game) for game in seen],
        "n_choices": 0,  # counted below
        "actions": [actions_of(game, role) for game, role in seats],
    }
    everything = Experiment(
        records=records,
        record_places=np.argsort(order)[groups],
        record_actions=action_of,
        record_opponent_actions=met,
        games=as_views(seen),
        views=pd.DataFrame(views),
    )
    n_choices = tally(everything.record_places, everything.weights, len(firsts))
    if not n_choices.all():
        return everything.take(np.arange(len(records)))
    return replace(everything, views=everything.views.assign(n_choices=n_choices))


class View(NamedTuple):
    """One role's counts in a published game. ``payoffs`` are as printed, whoever chooses."""

    study: str
    game: str
    player: str
    actions: tuple[str, ...]
    payoffs: Array
    counts: Sequence[float] | Array


def join_views(views: Sequence[View], description: str = "") -> Experiment:
    """Turn each view to the row player's side, and give it a record for each action."""
    games = [seen_by(view.payoffs, ("row", "col").index(view.player)) for view in views]
    table = pd.DataFrame(views).assign(shape=[shape_name(game.shape[-2:]) for game in games])
    table["n_choices"] = [int(np.sum(view.counts)) for view in views]
    rows = table[["study", "game", "player", "actions", "counts"]].explode(["actions", "counts"])
    records = rows.rename(columns={"actions": "action", "counts": "count"})
    return Experiment(
        records=records.astype({"count": np.int64}).reset_index(drop=True),
        record_places=rows.index.to_numpy(),
        record_actions=rows.groupby(level=0).cumcount().to_numpy(),
        record_opponent_actions=np.full(len(rows), MISSING),
        games=stacked(np.asarray(game, dtype=np.float64) for game in games),
        views=table[["study", "game", "player", "shape", "n_choices", "actions"]].copy(),
        description=description,
    )
