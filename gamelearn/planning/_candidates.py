"""The games among which a search looks."""

from collections.abc import Callable, Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.checks import check_integer
from gamelearn._utils.typing import Array
from gamelearn.datasets import first_members, game_groups
from gamelearn.solvers import nash_equilibria

_MAX_ACTIONS = 8
_MAX_PAYOFFS = 10_000  # different numbers
_N_AT_FIRST = 2000  # games drawn at a time, in the search for a start
_PATIENCE = 50  # such draws
_MOST_CHANGES = 3  # payoffs of one game at a time


class Candidates:
    """Random games that meet some constraints, and small changes of them."""

    def __init__(
        self,
        shape: tuple[int, int],
        payoffs: Sequence[int],
        is_symmetric: bool,
        has_one_equilibrium: bool,
        where: Callable[[Array], ArrayLike] | None,
        rng: np.random.Generator,
    ) -> None:
        sizes = (shape, shape) if isinstance(shape, Integral) else tuple(shape)
        if len(sizes) != 2:
            raise ValueError(f"shape must be (n_rows, n_cols); got {shape!r}.")
        n_rows, n_cols = (check_integer(n, "Each of shape", 2, _MAX_ACTIONS) for n in sizes)
        if is_symmetric and n_rows != n_cols:
            raise ValueError(f"A symmetric game is square; got shape={shape!r}.")
        self._shape = 2, n_rows, n_cols
        self._payoffs = _checked_payoffs(payoffs)
        self._is_symmetric = is_symmetric
        self._has_one_equilibrium = has_one_equilibrium
        self._where = where
        self._rng = rng

    def first(self, n_games: int) -> Array:
        """Return so many games, none of which is a copy of another."""
        games = np.empty((0, *self._shape), dtype=np.int64)
        for _ in range(_PATIENCE):
            games = np.concatenate([games, self.draw(_N_AT_FIRST)[: 2 * n_games]])
            if len(games):
                games = games[first_members(game_groups(games))]
            if len(games) >= n_games:
                return games[:n_games]
        raise ValueError(
            f"Among {_PATIENCE * _N_AT_FIRST:,} random games, only {len(games)} different ones met "
            f"the constraints; n_games is {n_games}. Allow more payoffs, or loosen the constraints."
        )

    def draw(self, n_games: int) -> Array:
        """Return those among so many random games that are allowed."""
        return self._allowed(self.draw_any(n_games))

    def draw_any(self, n_games: int) -> Array:
        """Return so many random games, whether or not they meet the constraints."""
        return self._rng.choice(self._payoffs, (n_games, *self._shape))

    def changed(self, game: Array, n_games: int) -> Array:
        """Return those among so many small changes of a game that are allowed."""
        changed = np.tile(game.ravel(), (n_games, 1))
        n_free = changed.shape[1] // 2 if self._is_symmetric else changed.shape[1]
        n_changes = self._rng.integers(1, _MOST_CHANGES + 1, size=n_games)
        for change in range(_MOST_CHANGES):
            rows = np.flatnonzero(n_changes > change)
            cells = self._rng.integers(n_free, size=len(rows))
            changed[rows, cells] = self._rng.choice(self._payoffs, len(rows))
        return self._allowed(changed.reshape(n_games, *self._shape))

    def _allowed(self, games: Array) -> Array:
        if self._is_symmetric:
            games[:, 1] = games[:, 0].mT
        games = games[_has_a_choice(games[:, 0]) & _has_a_choice(games[:, 1].mT)]
        if self._has_one_equilibrium and len(games):
            games = games[nash_equilibria(games).counts == 1]
        if self._where is None or not len(games):
            return games
        marks = np.asarray(self._where(games.copy()))
        if marks.shape != (len(games),) or marks.dtype != bool:
            raise ValueError(
                f"where must return True or False for each of {len(games):,} games; got an array "
                f"of {marks.dtype} with shape {marks.shape}."
            )
        return games[marks]


def _has_a_choice(payoffs: Array) -> Array:
    """Mark the games in which no two of a player's actions pay the same throughout."""
    are_equal = (payoffs[:, :, None] == payoffs[:, None]).all(axis=3)
    return are_equal.sum(axis=(1, 2)) == payoffs.shape[1]


def _checked_payoffs(payoffs: Sequence[int]) -> Array:
    is_sized = isinstance(payoffs, Sequence | np.ndarray) and len(payoffs) <= _MAX_PAYOFFS
    numbers = np.unique(payoffs) if is_sized else np.empty(0)
    if len(numbers) < 2 or numbers.dtype.kind not in "iu":
        raise ValueError(
            f"payoffs must list 2 to {_MAX_PAYOFFS:,} whole numbers, as range(10) does; got "
            f"{payoffs!r}."
        )
    return numbers.astype(np.int64)
