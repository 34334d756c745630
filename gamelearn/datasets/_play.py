"""Runs of repeated play."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets._copies import game_groups
from gamelearn.datasets._description import listed
from gamelearn.datasets._design import Design
from gamelearn.datasets._experiment import Experiment, sort_into_views
from gamelearn.datasets._grouping import (
    count_within,
    first_members,
    largest_within,
    number_groups,
    tally,
)
from gamelearn.datasets._omissions import tally_omissions
from gamelearn.datasets._recorded_design import (
    Conditions,
    Stated,
    check_stated,
    find_conditions,
    number_players,
)
from gamelearn.datasets._records import Data, is_column_player
from gamelearn.games import AnyGame, holds_groups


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
    games : list of Game or GroupGame
        The game of each run.
    counts : list
        Each run's counts, of shape (n_periods, n_actions), or a tuple of the row and the column
        population's. They add up the records.
    runs : DataFrame
        Each run's ``game``, ``run`` and ``n_periods``, and its ``study``, ``treatment`` and
        ``match`` if the records have them.
    record_periods : ndarray of int of shape (n_records,)
        Each record's period within its run, from 0.
    record_executed : ndarray of int of shape (n_records,)
        Like ``record_actions``, for the move that was carried out.
    record_histories : ndarray of int of shape (n_records,), or None
        Equal for the records of one subject in one run and role. Counts of groups have none.
    matchings : ndarray of str of shape (n_runs,)
        See :ref:`matching`.
    names_partners : ndarray of bool of shape (n_runs,)
        Whether it is known who met whom.
    n_populations : ndarray of int of shape (n_runs,)
    n_earlier : ndarray of int of shape (n_runs,)
        How many periods came before each run's first, if later ones were selected.
    """

    games: list[AnyGame]
    runs: pd.DataFrame
    record_periods: Array
    record_executed: Array
    record_histories: Array | None
    matchings: Array
    names_partners: Array
    n_populations: Array
    n_earlier: Array
    origin: Surroundings | None = None  # the play that this is a part of
    stated: Stated = field(default_factory=dict)

    @property
    def places(self) -> pd.DataFrame:
        """The same as ``runs``."""
        return self.runs

    @cached_property
    def copies(self) -> Array:
        """The :func:`~gamelearn.choice.game_groups` of the runs."""
        games = self._distinct_games if holds_groups(self._distinct_games) else self.payoffs
        return game_groups(games)[self.game_numbers]

    @cached_property
    def conditions(self) -> Conditions:
        """The games of the treatments: which one each run belongs to, their names and designs."""
        return find_conditions(self)

    @property
    def designs(self) -> dict[Any, Design]:
        """Each treatment's design, :ref:`as far as the records show it <recorded-design>`.

        The keys are the treatments or, where those do not tell them apart, the games or both.
        """
        return dict(zip(self.conditions.names, self.conditions.designs))

    @property
    def design(self) -> Design:
        """The one of the :attr:`designs`, if all treatments share it."""
        first, *others = self.conditions.designs
        if any(other != first for other in others):
            raise ValueError(
                f"The treatments {self.conditions.names} differ in their design. Take one from "
                "play.designs, or select a treatment first."
            )
        return first

    def with_design(self, design: Design | Mapping[Any, Design]) -> Self:
        """Return the play with what its subjects were told, which records cannot show.

        That is the matching, the horizon and any noise; the sizes stay as recorded. Pass one
        design for all treatments, or a mapping like :attr:`designs`.
        """
        stated = {**self.stated, **check_stated(self, design)}
        origin = self.origin
        if origin is not None:
            origin = Surroundings(replace(origin.play, stated=stated), origin.positions)
        return replace(self, stated=stated, origin=origin)

    @cached_property
    def observed(self) -> list[Run]:
        """Each run's payoffs and counts, with a tuple of one for a lone population."""
        starts, n_cells = self.lay_out_cells()
        counts = self.split_cells(tally(starts + self.record_actions, self.weights, n_cells))
        return [Run(game.payoffs, sides) for game, sides in zip(self.games, counts)]

    @cached_property
    def n_actions(self) -> Array:
        """The number of actions of each role in each run, of shape (n_runs, 2)."""
        if holds_groups(self.games):  # whose columns are outcomes, and not actions
            return np.array([[len(game.row_labels)] * 2 for game in self.games])
        return np.array([game.payoffs.shape[1:] for game in self.games])

    @cached_property
    def record_sides(self) -> Array:
        """Each record's role: 0 for a row player, and 1 for a column player."""
        return is_column_player(self.records).astype(int)

    @cached_property
    def game_numbers(self) -> Array:
        """Each run's game, numbered from 0. Runs of one game share the object."""
        return number_groups([np.array([id(game) for game in self.games])])

    @cached_property
    def _distinct_games(self) -> list[AnyGame]:
        return [self.games[run] for run in first_members(self.game_numbers)]

    @property
    def payoffs(self) -> list[Array]:
        """The payoffs of each game once, however many runs play it."""
        return [game.payoffs for game in self._distinct_games]

    def with_payoffs_times(self, rate: float) -> Self:
        """Return the same choices, with the payoffs in another unit."""
        scaled = [game.scaled(rate) for game in self._distinct_games]
        origin = self.origin
        if origin is not None:
            origin = Surroundings(origin.play.with_payoffs_times(rate), origin.positions)
        return replace(self, games=[scaled[number] for number in self.game_numbers], origin=origin)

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
        histories = self.record_histories
        return replace(
            self,
            records=self.records.take(kept).reset_index(drop=True),
            record_places=places,
            record_actions=self.record_actions[kept],
            record_periods=self.record_periods[kept] - first[places],
            record_executed=self.record_executed[kept],
            record_opponent_actions=self.record_opponent_actions[kept],
            record_histories=None if histories is None else number_groups([histories[kept]]),
            matchings=self.matchings[runs],
            names_partners=self.names_partners[runs],
            games=[self.games[run] for run in runs],
            runs=self.runs.take(runs).reset_index(drop=True).assign(n_periods=last - first + 1),
            n_populations=self.n_populations[runs],
            n_earlier=self.n_earlier[runs] + first,
            origin=Surroundings(whole, positions[kept]),
        )

    def first_period(self) -> Experiment:
        """Return the choices that nobody had learned anything for: each game's first period.

        Of several matches, only a subject's first is taken.
        """
        records = self.records
        is_first = self.record_periods == 0
        if "match" in records:
            plays = number_players(self)
            is_numbered = records["match"].dtype.kind == "i"
            matches = pd.factorize(records["match"], sort=is_numbered)[0]
            for order in records["period"].to_numpy(), matches:  # the periods may run on
                earliest = pd.Series(order).where(is_first).groupby(plays).transform("min")
                is_first &= order == earliest.to_numpy()
        experiment = sort_into_views(
            records[is_first].drop(columns="match", errors="ignore").reset_index(drop=True),
            self._distinct_games,
            self.game_numbers[self.record_places[is_first]],
            self.record_actions[is_first],
            self.record_opponent_actions[is_first],
        )
        later = records.assign(reason="after the first period", count=1)[~is_first]
        left_out = pd.concat([self.left_out, tally_omissions(later, records)], ignore_index=True)
        return replace(experiment, units=self.units, left_out=left_out)

    def describe_play(self, treatments: Array) -> tuple[dict[str, object], list[list[str]]]:
        """Describe the runs of each treatment."""
        records, runs = self.records, self.record_places
        treatment_of = treatments[first_members(runs)]
        # A player is a subject in one game or, where no subjects are named, a session in one.
        who = [
            self.units.number(records, unit) for unit in ("session", "subject") if unit in records
        ]
        players = number_groups([treatments, self.game_numbers[runs], *who])
        n_matches = count_within(
            players, runs if "subject" in records else records.get("match", players)
        )
        stints = number_groups([players, runs])
        is_unnamed = ~self.names_partners & (self.matchings != "mean")
        lacks_partners = np.bincount(treatment_of, is_unnamed) > 0
        mean_matches = _means(treatments[first_members(players)], n_matches).round()
        columns = {
            "matching": listed(treatment_of, self.matchings, sorted(set(self.matchings))),
            "matches": pd.Series(mean_matches, dtype="Int64").mask(
                lacks_partners & ("match" not in records)
            ),
            "periods": largest_within(treatment_of, self.runs["n_periods"].to_numpy()),
            "mean_periods": _means(
                treatments[first_members(stints)], count_within(stints, self.record_periods)
            ),
        }
        unknown = [["who met whom"] if lacks else [] for lacks in lacks_partners]
        if "match" in records and records["match"].dtype.kind == "i":
            for facts, first in zip(unknown, records["match"].groupby(treatments).min()):
                if first > 1:
                    facts.append(f"any match before {first}")
        return columns, unknown

    def __repr__(self) -> str:
        longest = self.runs["n_periods"].max()
        return f"<RepeatedPlay: {len(self):,} runs of up to {longest:,} periods>"


def _means(groups: Array, values: Array) -> Array:
    return np.bincount(groups, values) / np.bincount(groups)
