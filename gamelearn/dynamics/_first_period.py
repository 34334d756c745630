"""The first period of a fit, as estimated from the records."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gamelearn._utils.typing import Array
from gamelearn.choice import HaruvyStahl, Uniform, best_concentration, concentration_fit
from gamelearn.datasets import RepeatedPlay, first_members, number_groups
from gamelearn.estimation import KnockOn
from gamelearn.games import swap_players

_CONDITIONS = "study", "treatment", "game"
_SLIGHT = 1e-6  # a weight, for a finite difference


class FirstChoices(NamedTuple):
    """How those who had one role began, under one condition."""

    condition: dict[str, str]
    game: Array  # as they saw it
    actions: tuple[str, ...]
    counts: Array


@dataclass(frozen=True, eq=False, repr=False)
class FirstPeriod:
    """The first choices in each game, role and treatment, shrunk toward uniform play.

    Each action gets an equal part of ``concentration`` imagined choices. A game that the fit did
    not see starts as ``elsewhere`` says: "hs99" or "uniform".
    """

    observed: tuple[FirstChoices, ...]
    concentration: float
    elsewhere: str
    condition: dict[str, str] = field(default_factory=dict)  # to prefer, among a game's

    @classmethod
    def of(cls, play: RepeatedPlay, elsewhere: str) -> Self:
        """Count the first choices, and find the concentration under which they are likeliest."""
        cells, is_first = _cells(play)
        if not is_first.any():  # later periods were selected
            return cls.of(play.surroundings.play, elsewhere)
        counts = np.zeros((cells.max() + 1, play.n_actions.max()))
        np.add.at(counts, (cells, play.record_actions), np.where(is_first, play.weights, 0))
        conditions = _conditions(play.runs)
        observed = []
        for first, of_cell in zip(first_members(cells), counts):
            run, is_col = play.record_places[first], play.record_sides[first]
            game = play.games[run]
            seen = swap_players(game.payoffs) if is_col else game.payoffs
            actions = game.col_labels if is_col else game.row_labels
            condition = conditions.iloc[run].to_dict()
            observed.append(FirstChoices(condition, seen, actions, of_cell[: len(actions)]))
        uniform = [np.full(len(cell.actions), 1 / len(cell.actions)) for cell in observed]
        fit = concentration_fit([cell.counts for cell in observed], uniform)
        return cls(tuple(observed), best_concentration(fit), elsewhere)

    @property
    def n_parameters(self) -> int:
        """The number of free shares, each counted as far as it follows its own choices."""
        cells = [(len(cell.counts) - 1, cell.counts.sum()) for cell in self.observed]
        return round(sum(n_free * n / (n + self.concentration) for n_free, n in cells))

    def at(self, labels: Mapping[str, object]) -> Self:
        """Return the first period of one treatment."""
        return replace(self, condition={name: str(label) for name, label in labels.items()})

    def in_runs(self, game: Array, runs: pd.DataFrame) -> Array:
        """Return the row player's shares in some runs of one game, each under its condition."""
        conditions = _conditions(runs)
        numbers = number_groups([labels for _, labels in conditions.items()])
        distinct = conditions.take(first_members(numbers)).to_dict("records")
        return np.array([self._shares(game, condition) for condition in distinct])[numbers]

    def knock_on(self, play: RepeatedPlay, changes: Callable[[int, float], Array]) -> KnockOn:
        """Return how much each first choice moves a fit, through the start that it helps to set.

        ``changes`` gives the change in each record's log-likelihood, if every start leans toward
        an action by some weight. This is the correction of Murphy and Topel (1985).
        """
        cells, is_first = _cells(play)
        sizes = np.bincount(cells, np.where(is_first, play.weights, 0)) + self.concentration
        members = csr_array((play.weights.astype(float), (cells, np.arange(len(cells)))))
        actions = np.unique(play.record_actions[is_first])
        responses = [changes(action, _SLIGHT) / _SLIGHT for action in actions]

        def added_slopes(slopes: Array) -> Array:
            added = np.zeros_like(slopes)
            for action, response in zip(actions, responses):
                by_cell = members @ (response[:, None] * slopes) / sizes[:, None]
                chose = is_first & (play.record_actions == action)
                added[chose] = -by_cell[cells[chose]]
            return added

        return added_slopes

    def predict_proba(self, games: Array) -> Array:
        """Return the row player's shares in a batch of games."""
        return np.array([self._shares(game, self.condition) for game in games])

    def to_frame(self) -> pd.DataFrame:
        """Return each action's ``count``, and the ``share`` that the fit starts from."""
        tables = []
        for condition, game, actions, counts in self.observed:
            columns = {"action": actions, "count": counts, "share": self._shares(game, condition)}
            tables.append(pd.DataFrame({**condition, **columns}))
        return pd.concat(tables, ignore_index=True)

    def __repr__(self) -> str:
        return repr(self.to_frame().round(3))

    @cached_property
    def _by_game(self) -> dict[object, list[FirstChoices]]:
        by_game = defaultdict(list)
        for cell in self.observed:
            by_game[_key(cell.game)].append(cell)
        return dict(by_game)

    def _shares(self, game: Array, condition: Mapping[str, str]) -> Array:
        cells = self._by_game.get(_key(game))
        if cells is None:
            return (HaruvyStahl() if self.elsewhere == "hs99" else Uniform()).predict_proba(game)
        for name, label in condition.items():
            cells = [cell for cell in cells if cell.condition.get(name) == label] or cells
        counts = sum(cell.counts for cell in cells) + self.concentration / game.shape[1]
        return counts / counts.sum()


def _cells(play: RepeatedPlay) -> tuple[Array, Array]:
    """Number each record's game, role and condition, and mark those of a first period."""
    runs = play.record_places
    conditions = [labels for _, labels in _conditions(play.runs).items()]
    alike = number_groups([play.game_numbers, *conditions])
    cells = number_groups([alike[runs], play.record_sides])
    return cells, play.n_earlier[runs] + play.record_periods == 0


def _conditions(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the labels under which runs may begin differently."""
    return runs[[name for name in _CONDITIONS if name in runs]].map(str)


def _key(game: Array) -> object:
    """Name a game by its payoffs, whatever the rounding of an exchange rate has done to them."""
    return game.shape, (game.astype(np.float32) + 0).tobytes()  # adding 0 turns -0 into 0
