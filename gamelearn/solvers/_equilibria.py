"""The list of extreme equilibria, and what it says about all the others."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.solvers._frames import action_columns
from gamelearn.solvers._perfection import are_undominated
from gamelearn.solvers._sets import label_components, maximal_products
from gamelearn.solvers._vertices import Profile, integer_game, solve_exactly

if TYPE_CHECKING:
    import pandas as pd


class Product(NamedTuple):
    """Equilibria that combine freely: any mixture of ``row``, against any mixture of ``col``.

    Attributes
    ----------
    game, component : int
        The game, and the connected set that the product is part of.
    row : ndarray of shape (n_row_corners, n_rows)
    col : ndarray of shape (n_col_corners, n_cols)
    corners : ndarray of int of shape (n_row_corners, n_col_corners)
        The place of each pair of them among the extreme equilibria.
    perfect : bool
        Whether all of the product is trembling-hand perfect. Its corners may be when it is not.
    """

    game: int
    component: int
    row: Array
    col: Array
    corners: Array
    perfect: bool


@dataclass(frozen=True, eq=False)
class Equilibria:
    """The extreme equilibria of a batch of games: one entry per equilibrium, game by game.

    Attributes
    ----------
    game : ndarray of int of shape (n_equilibria,)
        The index of each equilibrium's game.
    row : ndarray of shape (n_equilibria, n_rows)
    col : ndarray of shape (n_equilibria, n_cols)
        The players' probabilities. An action outside the support has exactly 0.
    degenerate : ndarray of bool of shape (n_games,)
        Whether some strategy has more pure best replies than it has actions in its support.
        Only then can a game have a continuum of equilibria, whose corners are listed.
    """

    game: Array
    row: Array
    col: Array
    degenerate: Array
    _payoffs: Array = field(repr=False)
    _profiles: dict[int, list[Profile]] = field(repr=False)

    def __len__(self) -> int:
        return len(self.game)

    @property
    def counts(self) -> Array:
        """The number of extreme equilibria of each game."""
        return np.bincount(self.game, minlength=len(self.degenerate))

    @cached_property
    def component(self) -> Array:
        """The connected set of each equilibrium, numbered from 0 through the whole batch."""
        if not self.degenerate.any():
            return np.arange(len(self))
        return label_components(*self._first_alike)

    @cached_property
    def perfect(self) -> Array:
        """Whether each equilibrium is trembling-hand perfect (Selten 1975).

        All are in a game that is not degenerate. Any other game takes about 0.2 ms at 3x3.
        """
        return self._are_perfect(self.game, self.row, self.col)

    def products(self, *, fractions: bool = False) -> list[Product]:
        """Return all equilibria, as the largest products of mixtures, set by set.

        The products of one set overlap, and an isolated equilibrium is a product of its own. A set
        of over 100,000 products is refused.

        Examples
        --------
        >>> from gamelearn.games import load_game
        >>> from gamelearn.solvers import nash_equilibria
        >>> enter, stay_out = nash_equilibria(load_game("entry")).products()
        >>> stay_out.row, stay_out.col.round(2)
        (array([[0., 1.]]), array([[1.  , 0.  ],
               [0.67, 0.33]]))
        """
        by_component = np.argsort(self.component, kind="stable")
        tables = []
        for members in np.split(by_component, np.bincount(self.component).cumsum()[:-1]):
            if len(members) == 1:
                tables.append(members[:, None])
            else:
                tables += maximal_products(members, *self._first_alike)

        first = np.array([corners[0, 0] for corners in tables])
        row_centres = np.array([self.row[corners[:, 0]].mean(axis=0) for corners in tables])
        col_centres = np.array([self.col[corners[0]].mean(axis=0) for corners in tables])
        are_perfect = self._are_perfect(self.game[first], row_centres, col_centres)
        row, col = self.to_fractions() if fractions else (self.row, self.col)
        return [
            Product(
                game=int(self.game[corners[0, 0]]),
                component=int(self.component[corners[0, 0]]),
                row=row[corners[:, 0]],
                col=col[corners[0]],
                corners=corners,
                perfect=is_perfect,
            )
            for corners, is_perfect in zip(tables, are_perfect.tolist())
        ]

    def to_fractions(self) -> tuple[Array, Array]:
        """Return ``row`` and ``col`` as exact fractions.

        This solves the games again in exact arithmetic, at about 0.5 ms a 3x3 game.
        """
        from scipy.spatial import KDTree

        by_game = np.split(np.hstack([self.row, self.col]), self.counts.cumsum()[:-1])
        exact = []
        for game, floats in enumerate(by_game):
            if game in self._profiles:
                exact.append(_as_table(self._profiles[game]))
            else:
                profiles, _ = solve_exactly(integer_game(self._payoffs[game]))
                table = _as_table(profiles)
                _, nearest = KDTree(table.astype(float)).query(floats)  # their order may differ
                exact.append(table[nearest])
        row, col = np.hsplit(np.concatenate(exact), [self.row.shape[1]])
        return row, col

    def to_frame(self, *, fractions: bool = False, sets: bool = False) -> "pd.DataFrame":
        """Return a DataFrame with a row per equilibrium, of floats or of exact fractions.

        With ``sets``, it ends in the columns ``component`` and ``perfect``.
        """
        import pandas as pd

        row, col = self.to_fractions() if fractions else (self.row, self.col)
        columns = {"game": self.game, **action_columns(row=row, col=col)}
        columns["degenerate"] = self.degenerate[self.game]
        if sets:
            columns |= {"component": self.component, "perfect": self.perfect}
        return pd.DataFrame(columns)

    @cached_property
    def _first_alike(self) -> tuple[Array, Array]:
        """For each equilibrium, the first of its game with the same row, and the same column."""
        return self._first_with_strategy(0), self._first_with_strategy(1)

    def _first_with_strategy(self, player: int) -> Array:
        first = np.arange(len(self))
        may_share_strategies = self.degenerate & (self.counts > 1)
        chosen = np.flatnonzero(may_share_strategies[self.game])
        strategies = self.row if player == 0 else self.col
        # A vertex has the same floats wherever it is listed.
        keys = np.column_stack([self.game[chosen], strategies[chosen]])
        _, earliest, vertex = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        first[chosen] = chosen[earliest[vertex.ravel()]]

        # Where floats could not solve a game, they may also fail to tell its vertices apart.
        for game, profiles in self._profiles.items():
            seen: dict[tuple[Fraction, ...], int] = {}
            start = int(np.searchsorted(self.game, game))
            for index, profile in enumerate(profiles, start):
                first[index] = seen.setdefault(tuple(profile[player]), index)
        return first

    def _are_perfect(self, game: Array, row: Array, col: Array) -> Array:
        perfect = np.ones(len(game), dtype=bool)
        sides = (self._payoffs[:, 0], row, col), (self._payoffs[:, 1].mT, col, row)
        for payoffs, strategy, belief in sides:
            chosen = np.flatnonzero(perfect & self.degenerate[game])
            is_played = strategy[chosen] > 0
            perfect[chosen] = are_undominated(payoffs, game[chosen], is_played, belief[chosen])
        return perfect


def _as_table(profiles: list[Profile]) -> Array:
    """Return a row for each profile, with both strategies end to end."""
    return np.array([[*row, *col] for row, col in profiles], dtype=object)
