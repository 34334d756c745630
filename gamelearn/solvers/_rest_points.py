"""The rest points of the replicator equation."""

from dataclasses import dataclass
from itertools import islice
from math import comb
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gamelearn._utils.checks import check_integer
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_batch, exact_payoffs, is_symmetric, shape_name, with_both_players
from gamelearn.solvers._exact_algebra import equalising_weights, subsets
from gamelearn.solvers._frames import action_columns
from gamelearn.solvers._one_population import symmetric_batch
from gamelearn.solvers._stability import Side, eigenvalues, stability
from gamelearn.solvers._vertices import disjoint_pairs, integer_game

if TYPE_CHECKING:
    import pandas as pd

MAX_ACTIONS = 101
MAX_SYSTEMS = comb(20, 10)  # pairs of as many rows and columns, as a 10x10 game has them
MAX_POINTS = 100_000  # in one game; ties can multiply them


@dataclass(frozen=True, eq=False)
class RestPoints:
    """The rest points of a batch of games: one entry per point, game by game.

    Attributes
    ----------
    game : ndarray of int of shape (n_points,)
    row : ndarray of shape (n_points, n_rows)
    col : ndarray of shape (n_points, n_cols)
        The populations' shares. For one population they are the same.
    nash : ndarray of bool of shape (n_points,)
        Whether the point is an equilibrium. At any other, a better action is extinct.
    stability : ndarray of str of shape (n_points,)
        "stable" if all paths from near the point lead to it. "neutral" if they are known to stay
        near, and no more. "unstable" if some leave. "undecided" if :ref:`our tests <stability>`
        cannot tell.
    eigenvalues : ndarray of complex of shape (n_points, n_dimensions)
        Of the equation at the point, in the payoffs' unit, from the largest real part down.
    n_populations : int
    """

    game: Array
    row: Array
    col: Array
    nash: Array
    stability: Array
    eigenvalues: Array
    n_populations: int

    def __len__(self) -> int:
        return len(self.game)

    def to_frame(self) -> "pd.DataFrame":
        """Return a DataFrame with a row per point, without the eigenvalues."""
        import pandas as pd

        columns = {"game": self.game, **action_columns(row=self.row)}
        if self.n_populations == 2:
            columns |= action_columns(col=self.col)
        return pd.DataFrame({**columns, "nash": self.nash, "stability": self.stability})


class _Corner(NamedTuple):
    """A mixture that is pinned down by making some of the opponent's actions earn the same."""

    played: tuple[int, ...]
    tied: tuple[int, ...]
    weights: Array


def rest_points(games: GamesLike, *, n_populations: int | None = None) -> RestPoints:
    """Find the points at which the replicator equation stands still, and their stability.

    At such a point, all actions that a population plays earn the same. The points are found in
    exact arithmetic. Where they form a continuum, the list has its corners, and the points at
    which another action comes to earn as much; so it holds every extreme equilibrium.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)
        Up to 10x10, 5x26 or 3x101, and 100,000 points in a game. A lone square matrix stands for
        a symmetric game.
    n_populations : {1, 2}, optional
        By default one if all games are symmetric, and otherwise two.

    Returns
    -------
    RestPoints
        In the same form for one game as for a batch.

    See Also
    --------
    replicator_paths

    Examples
    --------
    >>> from gamelearn.games import load_game
    >>> rest_points(load_game("hawk_dove")).to_frame().round(2)
       game  row_0  row_1   nash stability
    0     0   1.00   0.00  False  unstable
    1     0   0.00   1.00  False  unstable
    2     0   0.67   0.33   True    stable
    """
    games = with_both_players(games)
    batch, _ = as_batch(games)
    n_rows, n_cols = batch.shape[2:]
    if max(n_rows, n_cols) > MAX_ACTIONS or comb(n_rows + n_cols, n_rows) > MAX_SYSTEMS:
        raise ValueError(
            f"A game of {shape_name((n_rows, n_cols))} is too large to list its rest points (the "
            "limit is 10x10, 5x26 or 3x101). Use replicator_paths to see where play goes."
        )
    if n_populations is None:
        n_populations = 1 if is_symmetric(batch, any_unit=True).all() else 2
    elif check_integer(n_populations, "n_populations", 1, 2) == 1:
        symmetric_batch(games, "Pass n_populations=2.")  # refuses any that is not symmetric

    indices = []
    points = []
    for index, (floats, exact) in enumerate(zip(batch, exact_payoffs(games, batch))):
        row_payoffs, col_payoffs = integer_game(exact)
        ranges = np.ptp(floats, axis=(1, 2))
        if n_populations == 1:
            found = _of_one_population(row_payoffs, ranges[0])
        else:
            found = _of_two_populations(row_payoffs, col_payoffs.T, ranges)
        indices += [index] * len(found)
        points += found
    return RestPoints(
        game=np.array(indices),
        row=np.array([sides[0].shares for sides in points]),
        col=np.array([sides[-1].shares for sides in points]),
        nash=np.array([all(side.is_best_reply for side in sides) for sides in points]),
        stability=np.array([stability(sides) for sides in points]),
        eigenvalues=np.array([eigenvalues(sides) for sides in points]),
        n_populations=n_populations,
    )


def _of_one_population(payoffs: Array, payoff_range: float) -> list[tuple[Side, ...]]:
    return [
        (Side(payoffs, payoff_range, corner.weights, corner.weights),)
        for corner in _corners(payoffs)
        if set(corner.played) <= set(corner.tied)
    ]


def _of_two_populations(
    row_payoffs: Array, col_payoffs: Array, ranges: Array
) -> list[tuple[Side, ...]]:
    """Pair the corners of which each plays only actions that the other makes tie."""
    rows, cols = _corners(col_payoffs), _corners(row_payoffs)
    n_rows, n_cols = row_payoffs.shape
    row_actions, col_actions = range(n_rows), range(n_rows, n_rows + n_cols)
    row_marks = [_marks(corner, row_actions, col_actions) for corner in rows]
    col_marks = [_marks(corner, col_actions, row_actions) for corner in cols]
    pairs = list(islice(disjoint_pairs(row_marks, col_marks, n_rows + n_cols), MAX_POINTS + 1))
    if len(pairs) > MAX_POINTS:
        raise ValueError(f"A game has over {MAX_POINTS:,} rest points, which is the limit.")
    mixtures = [(rows[i].weights, cols[j].weights) for i, j in pairs]
    return [
        (Side(row_payoffs, ranges[0], row, col), Side(col_payoffs, ranges[1], col, row))
        for row, col in mixtures
    ]


def _marks(corner: _Corner, own_actions: range, other_actions: range) -> set[int]:
    """Mark the actions that a corner plays, and the opponent's that it leaves out of its tie."""
    played = {own_actions[action] for action in corner.played}
    tied = {other_actions[action] for action in corner.tied}
    return played | (set(other_actions) - tied)


def _corners(payoffs: Array) -> list[_Corner]:
    """Return the mixtures of columns that some tie among the rows pins down, by support."""
    n_rows, n_cols = payoffs.shape
    found = {}
    for size in range(1, min(n_rows, n_cols) + 1):
        row_sets = subsets(n_rows, size)
        col_sets = subsets(n_cols, size)
        rows = row_sets.repeat(len(col_sets), axis=0)
        cols = np.tile(col_sets, (len(row_sets), 1))
        solved = equalising_weights(payoffs[rows[:, :, None], cols[:, None, :]])
        for system in np.flatnonzero(solved[:, 0]):
            weights = np.zeros(n_cols, dtype=object)
            weights[cols[system]] = solved[system]
            values = payoffs[:, cols[system]] @ solved[system]
            played = tuple(cols[system].tolist())
            tied = tuple(np.flatnonzero(values == values[rows[system, 0]]).tolist())
            found[size, played, tied] = _Corner(played, tied, weights)
    return [found[key] for key in sorted(found)]
