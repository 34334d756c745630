"""One player's side of some games: what the models of reasoning ask of either kind of game."""

import warnings
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from gamelearn._utils.stats import share
from gamelearn._utils.typing import Array
from gamelearn.games import Games, GroupGame, swap_players, unit_payoffs
from gamelearn.heuristics import iterate_replies, mean_equilibrium
from gamelearn.solvers import (
    BestReplies,
    action_values,
    dominated_actions,
    find_symmetric,
    is_best,
)

_ROUNDING = 1e-12  # of the payoff range


class Seat(ABC):
    """The row player of a batch of games, or any member of a group. Results have a row per game."""

    #: The player's own, by game, action, and the opponent's action or the others' outcome.
    payoffs: Array

    @abstractmethod
    def opposite(self) -> "Seat":
        """Return the seat of the opponent. In a group, that is the same one."""

    @abstractmethod
    def values(self, others: Array) -> Array:
        """Return each action's expected payoff against the others' mix."""

    @abstractmethod
    def best_replies(self, others: Array) -> Array:
        """Mark the best actions against the others' mix."""

    @abstractmethod
    def dominated(self) -> Array:
        """Mark the actions that another strictly dominates."""

    @abstractmethod
    def equilibrium(self, *, symmetric: bool) -> tuple[Array, Array]:
        """Return the player's and the others' mean mix over the equilibria."""

    @abstractmethod
    def joint_payoffs(self) -> Array:
        """Return the sum of all players' payoffs, by game, action and the others' one action."""

    def levels(self, max_level: int, own: Array, others: Array) -> list[Array]:
        """Return the error-free play of levels 0 to ``max_level``, given that of level 0."""
        replies = self.best_replies, self.opposite().best_replies
        return iterate_replies(replies, (own, others), max_level)


class _MatrixSeat(Seat):
    def __init__(self, games: Array) -> None:
        self._games = games
        self.payoffs = games[:, 0]

    @cached_property
    def _replies(self) -> BestReplies:
        return BestReplies(self.payoffs)

    def opposite(self) -> Seat:
        return _MatrixSeat(self._games[:, ::-1].mT)

    def values(self, others: Array) -> Array:
        return action_values(self.payoffs, others)

    def best_replies(self, others: Array) -> Array:
        return self._replies.against(others)

    def dominated(self) -> Array:
        return dominated_actions(self._games)

    def equilibrium(self, *, symmetric: bool) -> tuple[Array, Array]:
        return mean_equilibrium(self._games, symmetric=symmetric)

    def joint_payoffs(self) -> Array:
        return self._games.sum(axis=1)


class _GroupSeat(Seat):
    def __init__(self, game: GroupGame) -> None:
        self._game = game
        self.payoffs = game.payoffs[:1]

    @cached_property
    def _tie(self) -> float:
        return _ROUNDING * np.ptp(self.payoffs)

    def opposite(self) -> Seat:
        return self

    def values(self, others: Array) -> Array:
        return self._game.values(others)

    def best_replies(self, others: Array) -> Array:
        return is_best(self.values(others), self._tie)

    def dominated(self) -> Array:
        return dominated_actions(self._game)[None]

    def equilibrium(self, *, symmetric: bool) -> tuple[Array, Array]:
        if not symmetric:
            raise ValueError("Only the symmetric equilibria of a group game are found.")
        mixes, doubt = find_symmetric(self._game)
        if doubt:
            warnings.warn(f"A model takes the mean of the equilibria. {doubt}", stacklevel=2)
        mean = share(mixes.sum(axis=0, keepdims=True))
        return mean, mean

    def joint_payoffs(self) -> Array:
        game = self._game
        members = np.repeat(game.actions[:, None], game.n_players, axis=1)
        totals = []
        for action in game.actions:
            members[:, 0] = action
            totals.append(game.realized(members).sum(axis=1))
        return np.array([totals])


def seat_at(games: Games) -> Seat:
    """Return the row player's seat at some games."""
    return _GroupSeat(games) if isinstance(games, GroupGame) else _MatrixSeat(games)


def as_opponent(games: Games) -> Games:
    """Return the games as the other players see them."""
    return games if isinstance(games, GroupGame) else swap_players(games)


def rescaled(games: Games) -> Games:
    """Make each player's payoffs run from 0 to 1."""
    if isinstance(games, GroupGame):
        return games.with_table(unit_payoffs(games.payoffs[None])[0, 0])
    return unit_payoffs(games)
