"""The first period of a fit, as estimated from the records."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gamelearn._utils.stats import share
from gamelearn._utils.typing import Array
from gamelearn.choice import HaruvyStahl, Uniform, best_concentration, concentration_fit
from gamelearn.datasets import RepeatedPlay, first_members, lie_within, number_groups
from gamelearn.games import AnyGame, Games, GroupGame, payoffs_of, swap_players, unit_payoffs

_SIZE = "group_size"
_CONDITIONS = "study", "treatment", "game", "match", _SIZE
SLIGHT = 1e-6  # a weight, for a finite difference


class FirstChoices(NamedTuple):
    """How those who had one role began, under one condition."""

    condition: dict[str, str]
    game: Array  # as they saw it
    actions: tuple[str, ...]
    counts: Array


@dataclass(frozen=True, eq=False, repr=False)
class FirstPeriod:
    """The first choices in each game and role, under each condition, such as a treatment or match.

    A game's are joined by ``toward_uniform`` imagined choices that are uniform, and a condition's
    by ``toward_game`` that follow the game's. A new game starts from "hs99" or "uniform" play;
    that of a larger group, from the first choices in all games with the same actions.
    """

    observed: tuple[FirstChoices, ...]
    elsewhere: str
    toward_uniform: float
    toward_game: float
    condition: dict[str, str] = field(default_factory=dict)  # to prefer, among a game's

    @classmethod
    def of(cls, play: RepeatedPlay, by: Sequence[str], elsewhere: str) -> Self:
        """Count the first choices, and find the shrinkage under which they are likeliest.

        Those columns of ``by`` that describe whole runs are conditions too.
        """
        is_first = _is_first(play)
        if not is_first.any():  # later periods were selected
            return cls.of(play.surroundings.play, by, elsewhere)
        of_runs = [
            c for c in by if c in play.records and lie_within(play.record_places, play.records[c])
        ]
        conditions = _conditions(play, [*_CONDITIONS, *of_runs])
        cells = _cells(play, conditions)
        counts = np.zeros((cells.max() + 1, play.n_actions.max()))
        np.add.at(counts, (cells, play.record_actions), np.where(is_first, play.weights, 0))
        labels = conditions.to_dict("records")
        observed = []
        for first, of_cell in zip(first_members(cells), counts):
            run, is_col = play.record_places[first], play.record_sides[first]
            game = play.games[run]
            seen = swap_players(game.payoffs) if is_col else game.payoffs
            actions = game.col_labels if is_col else game.row_labels
            observed.append(FirstChoices(labels[run], seen, actions, of_cell[: len(actions)]))

        games = _group_by_game(observed).values()
        totals = [_total(of_game) for of_game in games]
        uniform = [np.full(len(total), 1 / len(total)) for total in totals]
        toward_uniform = best_concentration(concentration_fit(totals, uniform))

        own_counts = [cell.counts for of_game in games for cell in of_game]
        pooled = [p for of_game in games for p in [_pool(of_game, toward_uniform)] * len(of_game)]
        toward_game = best_concentration(concentration_fit(own_counts, pooled))
        return cls(tuple(observed), elsewhere, toward_uniform, toward_game)

    @property
    def n_parameters(self) -> int:
        """The number of free shares, each counted as far as it follows its own choices."""
        total = 0.0
        for cells in self._by_game.values():
            sizes = np.array([cell.counts.sum() for cell in cells])
            of_game = sizes.sum() / (sizes.sum() + self.toward_uniform)
            of_conditions = (len(cells) - 1) * np.mean(sizes / (sizes + self.toward_game))
            total += (len(cells[0].actions) - 1) * (of_game + of_conditions)
        return round(total)

    def at(self, labels: Mapping[str, object]) -> Self:
        """Return the first period of one treatment."""
        return replace(self, condition={name: str(label) for name, label in labels.items()})

    def in_runs(self, game: Array, play: RepeatedPlay, runs: Array) -> Array:
        """Return the row player's shares in some runs of one game, each under its condition."""
        conditions = _conditions(play, list(self.observed[0].condition), runs)
        numbers = number_groups(
            [np.zeros_like(runs), *(labels for _, labels in conditions.items())]
        )
        distinct = conditions.take(first_members(numbers)).to_dict("records")
        return self._shares(game, distinct, _actions_in_group(play.games[runs[0]]))[numbers]

    def knock_on(self, play: RepeatedPlay, falls: Sequence[Array]) -> Array:
        """Return how much each first choice moves a fit, through the start that it helps to set.

        ``play`` is that of the fit. ``falls`` holds how far each record's slopes fall if every
        start leans by ``SLIGHT`` toward each of the ``first_actions``. This is Murphy and
        Topel's correction.
        """
        is_first = _is_first(play)
        cells = _cells(play, _conditions(play, list(self.observed[0].condition)))
        sizes = np.array([cell.counts.sum() for cell in self.observed])
        games = pd.factorize(pd.Series([_key(cell.game) for cell in self.observed]))[0]
        # A choice moves its own condition's shares, and through its game's those of the others.
        in_cell = csr_array(
            (play.weights / (sizes + self.toward_game)[cells], (cells, range(len(cells))))
        )
        pulls = self.toward_game / (np.bincount(games, sizes) + self.toward_uniform)[games]
        in_game = csr_array((pulls, (games, range(len(games)))))
        added = np.zeros_like(falls[0])
        for action, fall in zip(first_actions(play), falls):
            by_cell = in_cell @ fall / SLIGHT
            by_cell += (in_game @ by_cell)[games]
            chose = is_first & (play.record_actions == action)
            added[chose] = -by_cell[cells[chose]]
        return added

    def predict_proba(self, games: Games) -> Array:
        """Return the row player's shares in a batch of games."""
        condition = dict(self.condition)
        if isinstance(games, GroupGame):  # groups of two sizes may have one table of payoffs
            condition.setdefault(_SIZE, str(games.n_players))
        actions = _actions_in_group(games)
        return np.vstack([self._shares(game, [condition], actions) for game in payoffs_of(games)])

    def to_frame(self) -> pd.DataFrame:
        """Return each action's ``count``, and the ``share`` that the fit starts from."""
        tables = []
        for condition, game, actions, counts in self.observed:
            (shares,) = self._shares(game, [condition])
            columns = {"action": actions, "count": counts, "share": shares}
            tables.append(pd.DataFrame({**condition, **columns}))
        return pd.concat(tables, ignore_index=True)

    def __repr__(self) -> str:
        return repr(self.to_frame().round(3))

    @cached_property
    def _by_game(self) -> dict[object, list[FirstChoices]]:
        return _group_by_game(self.observed)

    def _in_new_game(self, game: Array, actions: tuple[str, ...] | None) -> Array:
        """Start a larger group as those with the same actions did, and a pair by ``elsewhere``."""
        if actions is None:
            return (HaruvyStahl() if self.elsewhere == "hs99" else Uniform()).predict_proba(game)
        alike = [cell for cell in self.observed if cell.actions == actions]
        return _pool(alike, self.toward_uniform) if alike else share(np.ones(len(actions)))

    def _shares(
        self,
        game: Array,
        conditions: Sequence[Mapping[str, str]],
        actions: tuple[str, ...] | None = None,
    ) -> Array:
        """Return a row of shares for each condition. Only a larger group has ``actions``."""
        of_game = self._by_game.get(_key(game))
        if of_game is None:
            return np.tile(self._in_new_game(game, actions), (len(conditions), 1))
        is_close = np.isclose([cell.game for cell in of_game], game, atol=0)
        same_stakes = set(np.flatnonzero(is_close.all(axis=(1, 2, 3))).tolist())
        counts = np.array([cell.counts for cell in of_game])
        totals = []
        for condition in conditions:
            cells = list(range(len(of_game)))
            for name, label in condition.items():
                alike = [cell for cell in cells if of_game[cell].condition.get(name) == label]
                cells = alike or cells
            cells = [cell for cell in cells if cell in same_stakes] or cells
            totals.append(counts[cells].sum(axis=0))
        return share(np.array(totals) + self.toward_game * _pool(of_game, self.toward_uniform))


def first_actions(play: RepeatedPlay) -> Array:
    """Return the actions that were chosen in a first period."""
    return np.unique(play.record_actions[_is_first(play)])


def _actions_in_group(game: Games | AnyGame) -> tuple[str, ...] | None:
    return game.row_labels if isinstance(game, GroupGame) and game.n_players > 2 else None


def _group_by_game(cells: Sequence[FirstChoices]) -> dict[object, list[FirstChoices]]:
    by_game = defaultdict(list)
    for cell in cells:
        by_game[_key(cell.game)].append(cell)
    return dict(by_game)


def _pool(cells: Sequence[FirstChoices], toward_uniform: float) -> Array:
    return share(_total(cells) + toward_uniform / len(cells[0].actions))


def _total(cells: Sequence[FirstChoices]) -> Array:
    return np.sum([cell.counts for cell in cells], axis=0)


def _is_first(play: RepeatedPlay) -> Array:
    return play.n_earlier[play.record_places] + play.record_periods == 0


def _conditions(
    play: RepeatedPlay, names: Sequence[str], runs: Array | slice = slice(None)
) -> pd.DataFrame:
    """Return the labels of some runs, in those of the named columns that the play has."""
    labels = {name: play.runs[name].iloc[runs] for name in names if name in play.runs}
    if _SIZE in names and play.is_of_groups:
        labels[_SIZE] = play.group_sizes[runs]
    for name in names:
        if name != _SIZE and name not in labels and name in play.records:
            labels[name] = play.records[name].iloc[first_members(play.record_places)[runs]]
    return pd.DataFrame({name: list(map(str, column)) for name, column in labels.items()})


def _cells(play: RepeatedPlay, conditions: pd.DataFrame) -> Array:
    """Number each record's game, role and condition."""
    alike = number_groups([play.game_numbers, *(labels for _, labels in conditions.items())])
    return number_groups([alike[play.record_places], play.record_sides])


def _key(game: Array) -> object:
    """Name a game by its payoffs in any unit, whatever rounding has done to them."""
    return game.shape, unit_payoffs(game[None]).round(6).tobytes()
