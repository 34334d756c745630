"""One equilibrium of each game, by complementary pivoting."""

import numpy as np

from gamelearn._utils.checks import check_integer
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_batch, comparable, exact_payoffs, to_integers
from gamelearn.solvers._float_pivoting import LARGE, SOLVED, UNSURE, follow_in_floats
from gamelearn.solvers._qre_limit import limit_equilibrium
from gamelearn.solvers._replies import pure_nash
from gamelearn.solvers._tableau import Tableau, to_strategy
from gamelearn.solvers._vertices import Profile

_LAST_QUICK_TRY = 2  # if this attempt at a large game fails too, other means are tried
_PATIENCE_GROWTH = 8  # paths may be this many times as long in each new round of the labels
# The pivots that an exact path may take in the first round.
_EXACT_PIVOTS = 200
_EXACT_PIVOTS_PER_LABEL = 3


def lemke_howson(
    games: GamesLike, *, label: int = 0, fractions: bool = False
) -> tuple[Array, Array]:
    """Find one Nash equilibrium of each game (Lemke and Howson, 1964).

    The path is followed in floating point. A game whose path meets a tie or a close call is
    solved again in exact arithmetic with the lexicographic rule, which cannot cycle. Beyond 20x20,
    ties are first broken by a slight perturbation, and the answer is checked against the payoffs.

    Paths can be exponentially long, as they are from most labels of a traveller's dilemma. One
    that outlasts several hundred pivots, and more in a large game, is dropped for the paths from
    labels 0, 1, 2 and so on. Beyond 20x20, a pure equilibrium and then the limit of
    :func:`logit_qre` are tried as well.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)
    label : int, default=0
        The action that starts the path: a row, or ``n_rows`` plus a column.
    fractions : bool, default=False
        Solve every game in exact arithmetic, and return fractions.

    Returns
    -------
    row : ndarray of shape (n_games, n_rows)
    col : ndarray of shape (n_games, n_cols)

    Examples
    --------
    >>> lemke_howson(([[3, 0], [0, 1]], [[0, 1], [1, 0]]))
    (array([0.5, 0.5]), array([0.25, 0.75]))
    """
    batch, is_single = as_batch(games)
    label = check_integer(label, "label", 0, sum(batch.shape[2:]) - 1)
    n_games, _, n_rows, n_cols = batch.shape
    n_labels = n_rows + n_cols
    exact = exact_payoffs(games, batch)
    dtype = object if fractions else float
    row, col = np.empty((n_games, n_rows), dtype), np.empty((n_games, n_cols), dtype)
    avoids_exact = n_rows * n_cols > LARGE and not fractions
    left = np.arange(n_games)
    attempt = 0
    while left.size:
        start = label if attempt == 0 else (attempt - 1) % n_labels
        patience = _PATIENCE_GROWTH ** (attempt // (n_labels + 1))
        max_exact_pivots = patience * (_EXACT_PIVOTS + _EXACT_PIVOTS_PER_LABEL * n_labels)
        if fractions:
            status = np.full(len(left), UNSURE)
        else:
            row[left], col[left], status = follow_in_floats(batch[left], start, patience)
        has_tried_all_labels = attempt > n_labels
        may_pivot_exactly = has_tried_all_labels or not avoids_exact
        for place in np.flatnonzero(status != SOLVED):
            game = left[place]
            found: Profile | tuple[Array, Array] | None = None
            if avoids_exact and attempt == _LAST_QUICK_TRY:
                found = _by_other_means(batch[game], exact[game])
            elif status[place] == UNSURE and may_pivot_exactly:
                found = _follow_exactly(exact[game], start, max_exact_pivots)
            if found is not None:
                row[game], col[game] = found
                status[place] = SOLVED
        left = left[status != SOLVED]
        attempt += 1
    return (row[0], col[0]) if is_single else (row, col)


def _by_other_means(game: Array, exact: Array) -> tuple[Array, Array] | None:
    """Return a pure equilibrium, or else the limit of the quantal response equilibria."""
    is_nash = pure_nash(exact)
    if is_nash.any():
        row, col = np.argwhere(is_nash)[0]
        return np.eye(is_nash.shape[0])[row], np.eye(is_nash.shape[1])[col]
    are_floats_faithful = comparable(exact, game[None]).dtype != object
    return limit_equilibrium(game) if are_floats_faithful else None


def _follow_exactly(game: Array, label: int, max_pivots: int) -> Profile | None:
    _, n_rows, n_cols = game.shape
    n_labels = n_rows + n_cols
    tableaus = [Tableau.of_best_replies(to_integers(matrix)) for matrix in (game[1].T, game[0])]
    first_label = 0, n_rows  # each side numbers its own actions first
    side = 0 if label < n_rows else 1
    entering = label
    for _ in range(max_pivots):
        tableau = tableaus[side]
        column = tableau.free.index((entering - first_label[side]) % n_labels)
        row = tableau.leaving_row(column)
        assert row is not None  # the polytope is bounded
        tableaus[side] = tableau.pivot(row, column)
        entering = (tableau.basic[row] + first_label[side]) % n_labels
        if entering == label:
            return to_strategy(tableaus[0].weights()), to_strategy(tableaus[1].weights())
        side = 1 - side
    return None
