"""Payoff and risk dominance among pure equilibria."""

from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_batch, comparable
from gamelearn.solvers._regions import best_reply_shares
from gamelearn.solvers._replies import action_values, is_best, pure_nash, rounding_slack


class Selection(NamedTuple):
    """The pure equilibrium that a criterion selects in each game.

    Attributes
    ----------
    cells : ndarray of bool of shape (n_games, n_rows, n_cols)
        The selected equilibrium, all that tie, or none.
    status : ndarray of str of shape (n_games,)
        "selected", "tie" or "none".
    """

    cells: Array
    status: Array


def payoff_dominant(games: GamesLike) -> Selection:
    """Select the pure equilibrium that both players like at least as well as any other.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)

    Returns
    -------
    Selection
        "none" if the players disagree or there is no pure equilibrium.

    Examples
    --------
    >>> payoff_dominant(([[4, 0], [3, 2]], [[4, 3], [0, 2]])).cells
    array([[ True, False],
           [False, False]])
    """
    batch, is_single = as_batch(games)
    batch = comparable(games, batch)
    is_nash = pure_nash(batch)
    best = np.where(is_nash[:, None], batch, -np.inf).max(axis=(2, 3), keepdims=True)
    return _selection(is_nash & (batch == best).all(axis=1), is_single)


def risk_dominant(games: GamesLike) -> Selection:
    """Select the risk-dominant pure equilibrium (Spiliopoulos 2008, appendix C.2).

    The game is cut down to the actions of its pure equilibria. Each player expects the other
    to play an action as often as it is a best reply to a uniformly drawn belief, and replies
    best to that. With two actions each, this picks the larger Nash product, as Harsanyi and
    Selten (1988) do. Beyond that their criterion, and p-dominance, may pick another equilibrium.

    The shares of beliefs are exact for up to five actions, and replies within 1e-12 of the payoff
    range tie. Beyond that the shares come from quasi-random points, and replies within 0.2% tie.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)

    Returns
    -------
    Selection
        "none" if the two replies miss each other or there is no pure equilibrium.

    Examples
    --------
    >>> risk_dominant(([[4, 0], [3, 2]], [[4, 3], [0, 2]])).cells
    array([[False, False],
           [False,  True]])
    """
    batch, is_single = as_batch(games)
    cells = pure_nash(comparable(games, batch))
    rows, cols = cells.max(axis=2), cells.max(axis=1)
    sizes = np.column_stack([rows.sum(axis=1), cols.sum(axis=1)])
    # Games that are cut down to the same shape are judged together.
    for n_rows, n_cols in np.unique(sizes[sizes.max(axis=1) > 1], axis=0):
        chosen = np.flatnonzero((sizes == (n_rows, n_cols)).all(axis=1))
        cut = (
            chosen[:, None, None],
            np.nonzero(rows[chosen])[1].reshape(-1, n_rows, 1),
            np.nonzero(cols[chosen])[1].reshape(-1, 1, n_cols),
        )
        row_payoffs = _rescaled(batch[:, 0][cut])
        col_payoffs = _rescaled(batch[:, 1][cut].mT)
        safest_rows = _safest(row_payoffs, col_payoffs)
        safest_cols = _safest(col_payoffs, row_payoffs)
        cells[cut] &= safest_rows[:, :, None] & safest_cols[:, None, :]
    return _selection(cells, is_single)


def _rescaled(payoffs: Array) -> Array:
    """Scale each game by a power of two, which is exact, so that differences cannot overflow."""
    _, exponent = np.frexp(np.abs(payoffs).max(axis=(1, 2), keepdims=True))
    return np.ldexp(payoffs, -exponent)


def _safest(payoffs: Array, opponents_payoffs: Array) -> Array:
    """Mark the best replies to an opponent who replies best to a uniformly drawn belief."""
    belief, error = best_reply_shares(opponents_payoffs)
    slack = rounding_slack(payoffs) + error * np.ptp(payoffs, axis=(1, 2))[:, None]
    return is_best(action_values(payoffs, belief), slack)


def _selection(cells: Array, is_single: bool) -> Selection:
    n_selected = cells.sum(axis=(1, 2))
    status = np.select([n_selected == 0, n_selected == 1], ["none", "selected"], default="tie")
    return Selection(cells[0], status[0]) if is_single else Selection(cells, status)
