"""Runs of repeated play."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets._copies import game_groups
from gamelearn.datasets._grouping import first_members, number_groups, tally
from gamelearn.datasets._pairing import Pairing
from gamelearn.datasets._records import CONDITIONS, Data, is_column_player
from gamelearn.games import Game


class Run(NamedTuple):
    """A game's payoffs, and each population's counts, of shape (n_periods, n_actions)."""

    game: Array
    counts: tuple[Array, ...]


class Surroundings(NamedTuple):
    """Some runs with all their records, and the positions among those of a part's records."""

    play: "RepeatedPlay"
    positions: Array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RepeatedPlay(Data):
    """Runs of repeated play, ready for ``Dynamic.fit``.

    Attributes
    ----------
    records, n_missing
        See :class:`Data`.
    games : list of Game
        The game of each run.
    counts : list
        Each run's counts, of shape (n_periods, n_actions), or a tuple of the row and the column
        population's. They add up the records.
    runs : DataFrame
        Each run's ``game``, ``run`` and ``n_periods``, and its ``study``, ``treatment`` and
        ``match`` if the records have them.
    record_periods : ndarray of int of shape (n_records,)
        Each record's period within its run, from 0.
    n_populations : ndarray of int of shape (n_runs,)
    n_earlier : ndarray of int of shape (n_runs,)
        How many periods came before each run's first, if later ones were selected.
    """

    games: list[Game]
    runs: pd.DataFrame
    record_periods: Array
    n_populations: Array
    n_earlier: Array
    pairing: Pairing
    origin: Surroundings | None = None  # the play that this is a part of

    @property
    def places(self) -> pd.DataFrame:
        """The same as ``runs``."""
        return self.runs

    @cached_property
    def copies(self) -> Array:
        """The :func:`~gamelearn.choice.game_groups` of the runs."""
        return game_groups([game.payoffs for game in self.games])

    @cached_property
    def observed(self) -> list[Run]:
        """Each run's payoffs and counts, with a tuple of one for a lone population."""
        starts, n_cells = self.lay_out_cells()
        counts = self.split_cells(tally(starts + self.record_actions, self.weights, n_cells))
        return [Run(game.payoffs, sides) for game, sides in zip(self.games, counts)]

    @cached_property
    def n_actions(self) -> Array:
        """The number of actions of each role in each run, of shape (n_runs, 2)."""
        return np.array([game.payoffs.shape[1:] for game in self.games])

    @cached_property
    def record_sides(self) -> Array:
        """Each record's role: 0 for a row player, and 1 for a column player."""
        return is_column_player(self.records).astype(int)

    @cached_property
    def game_numbers(self) -> Array:
        """Each run's game, numbered from 0. Runs of one game share the object."""
        return number_groups([np.array([id(game) for game in self.games])])

    def lay_out_cells(self) -> tuple[Array, int]:
        """Line up a cell for each run, role, period and action.

        Returns the cell of the first action in each record's period, and the number of cells.
        """
        sizes = self._cells_per_role()
        starts = np.cumsum(sizes).reshape(sizes.shape) - sizes
        side_of = self.record_places, self.record_sides
        return starts[side_of] + self.record_periods * self.n_actions[side_of], int(sizes.sum())

    def split_cells(self, cells: Array) -> list[tuple[Array, ...]]:
        """Cut those cells into a table for each population of each run, by period and action."""
        sides = np.split(cells, np.cumsum(self._cells_per_role())[:-1])
        runs = []
        for run, n_periods in enumerate(self.runs["n_periods"]):
            present = sides[2 * run : 2 * run + self.n_populations[run]]
            runs.append(tuple(side.reshape(n_periods, -1) for side in present))
        return runs

    def _cells_per_role(self) -> Array:
        return self.n_actions * self.runs[["n_periods"]].to_numpy()

    @cached_property
    def surroundings(self) -> Surroundings:
        """The same runs as they were played, with the subjects and periods that were not kept."""
        if self.origin is None:
            return Surroundings(self, np.arange(len(self.records)))
        whole, positions = self.origin
        in_our_runs = np.flatnonzero(np.isin(whole.record_places, whole.record_places[positions]))
        return Surroundings(whole.take(in_our_runs), np.searchsorted(in_our_runs, positions))

    @cached_property
    def counts(self) -> list[Array | tuple[Array, ...]]:
        """How often each action was chosen in each period of each run."""
        return [counts if len(counts) == 2 else counts[0] for _, counts in self.observed]

    def take(self, keep: Array) -> Self:
        """Keep the records that a mask, or ascending indices, pick.

        A run then lasts from the first to the last of its periods that is left. A dynamic is
        fitted and scored on the kept choices alone, but its players still see all that happened.
        """
        kept = np.arange(len(self.records))[keep]
        if not self.weights[kept].any():
            raise ValueError("There are no choices in this part of the data.")
        runs, places = np.unique(self.record_places[kept], return_inverse=True)
        periods = pd.Series(self.record_periods[kept]).groupby(places)
        first, last = periods.min().to_numpy(), periods.max().to_numpy()
        whole, positions = self.origin or self.surroundings
        return replace(
            self,
            records=self.records.take(kept).reset_index(drop=True),
            record_places=places,
            record_actions=self.record_actions[kept],
            record_periods=self.record_periods[kept] - first[places],
            games=[self.games[run] for run in runs],
            runs=self.runs.take(runs).reset_index(drop=True).assign(n_periods=last - first + 1),
            n_populations=self.n_populations[runs],
            n_earlier=self.n_earlier[runs] + first,
            origin=Surroundings(whole, positions[kept]),
        )

    def __repr__(self) -> str:
        longest = self.runs["n_periods"].max()
        return f"<RepeatedPlay: {len(self):,} runs of up to {longest:,} periods>"


def make_play(
    records: pd.DataFrame,
    games: Sequence[Game],
    game_of: Array,
    action_of: Array,
    run_of: Array,
    period_of: Array,
    run_names: Sequence[str | int],
    *,
    n_missing: int = 0,
    pairing: Pairing | None = None,
) -> RepeatedPlay:
    """Collect records, given each one's game, action, run and period as numbers from 0.

    A run that has no record is left out.
    """
    present, places = np.unique(run_of, return_inverse=True)
    firsts = first_members(places)
    runs = {
        **{name: records[name].to_numpy()[firsts] for name in CONDITIONS if name in records},
        "game": [games[game].title for game in game_of[firsts]],
        "run": [run_names[run] for run in present],
        "n_periods": pd.Series(period_of).groupby(places).max().to_numpy() + 1,
    }
    has_column_players = np.bincount(places, is_column_player(records)) > 0
    return RepeatedPlay(
        records=records,
        record_places=places,
        record_actions=action_of,
        record_periods=period_of,
        n_missing=n_missing,
        pairing=pairing or Pairing(),
        games=[games[game] for game in game_of[firsts]],
        runs=pd.DataFrame(runs),
        n_populations=np.where(has_column_players, 2, 1),
        n_earlier=np.zeros(len(present), dtype=int),
    )
