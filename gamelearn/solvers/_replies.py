"""Best replies, pure equilibria, expected payoffs and regret."""

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.checks import check_real
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_batch, comparable, ordinary_size
from gamelearn.solvers._checks import check_strategy

#: Expected payoffs this close, as a share of the payoff range, differ by rounding only.
ROUNDING = 1e-12
_LAST_DIGITS = 4e-16  # of the largest payoff: about two steps between floats
_CLEAR = 1e3  # times the rounding


def is_best(values: Array, slack: Array | float = 0, axis: int = 1) -> Array:
    """Mark the values within ``slack`` of the largest along an axis."""
    return values >= values.max(axis=axis, keepdims=True) - slack


def rounding_slack(payoffs: Array) -> Array:
    """Return how far rounding can move each game's expected payoffs, with shape (n_games, 1)."""
    high, low = payoffs.max(axis=(1, 2)), payoffs.min(axis=(1, 2))
    return (ROUNDING * high - ROUNDING * low + _LAST_DIGITS * np.maximum(high, -low))[:, None]


def clear_margin(payoffs: Array) -> Array:
    """Return a lead in expected payoff that no rounding explains, with shape (n_games, 1).

    A smaller lead is left to exact arithmetic.
    """
    return _CLEAR * rounding_slack(payoffs)


def action_values(payoffs: Array, belief: Array) -> Array:
    """Return each row's expected payoff against a mixture of columns, game by game."""
    return np.einsum("gij,...gj->...gi", payoffs, belief)


class BestReplies:
    """One player's best rows against mixtures of columns, up to rounding.

    A huge penalty blurs the value of the rows that incur it, and of no others.
    """

    def __init__(self, payoffs: Array) -> None:
        limit = ordinary_size(payoffs.reshape(len(payoffs), -1))[:, :, None]
        ordinary = payoffs.clip(-limit, limit)
        self._payoffs = payoffs
        self._penalties = np.abs(payoffs - ordinary)
        self._slack = rounding_slack(ordinary)

    def against(self, belief: Array) -> Array:
        """Mark the best rows of each game."""
        values = action_values(self._payoffs, belief)
        blur = ROUNDING * action_values(self._penalties, belief)
        surely_reached = (values - blur).max(axis=1, keepdims=True)
        return values + blur >= surely_reached - self._slack


def pure_nash(games: GamesLike, *, tol: float = 0.0, strict: bool = False) -> Array:
    """Mark the pure Nash equilibria of each game.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)
        Payoffs; player 0 chooses the row.
    tol : float, default=0.0
        Gains up to this share of the player's payoff range count as ties.
    strict : bool, default=False
        Mark only equilibria in which every deviation loses.

    Returns
    -------
    is_nash : ndarray of bool of shape (n_games, n_rows, n_cols)

    Examples
    --------
    >>> pure_nash(([[4, 0], [3, 2]], [[4, 3], [0, 2]]))
    array([[ True, False],
           [False,  True]])
    """
    batch, is_single = as_batch(games)
    check_real(tol, "tol", 0, 1)
    # numpy is quick when the long axis is innermost.
    batch = np.asfortranarray(comparable(games, batch))
    stays = []
    for player in (0, 1):
        payoffs = batch[:, player]
        slack = tol * np.ptp(payoffs, axis=(1, 2), keepdims=True) if tol else 0
        best = is_best(payoffs, slack, axis=1 + player)
        if strict:
            best &= best.sum(axis=1 + player, keepdims=True) == 1
        stays.append(best)
    is_nash = stays[0] & stays[1]
    return is_nash[0] if is_single else is_nash


def best_replies(games: GamesLike, col: ArrayLike) -> Array:
    """Mark the row player's best replies to a strategy of the column player.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)
    col : array-like of shape (n_games, n_cols) or (n_cols,)
        The column player's probabilities.

    Returns
    -------
    is_best : ndarray of bool of shape (n_games, n_rows)
        Expected payoffs that differ only by rounding count as ties.

    Examples
    --------
    >>> best_replies(([[4, 0], [3, 2]], [[4, 3], [0, 2]]), [2 / 3, 1 / 3])
    array([ True,  True])
    """
    batch, is_single = as_batch(games)
    col = check_strategy(col, "col", batch[:, 0, 0].shape)
    best = BestReplies(batch[:, 0]).against(col)
    return best[0] if is_single else best


def expected_payoffs(games: GamesLike, row: ArrayLike, col: ArrayLike) -> Array:
    """Return both players' expected payoffs under a strategy profile.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)
    row : array-like of shape (n_games, n_rows) or (n_rows,)
    col : array-like of shape (n_games, n_cols) or (n_cols,)

    Returns
    -------
    payoffs : ndarray of shape (n_games, 2)

    Examples
    --------
    >>> expected_payoffs(([[4, 0], [3, 2]], [[4, 3], [0, 2]]), [1, 0], [0.5, 0.5])
    array([2. , 3.5])
    """
    batch, is_single = as_batch(games)
    row, col = _check_profile(batch, row, col)
    payoffs = np.einsum("gpij,gi,gj->gp", batch, row, col)
    return payoffs[0] if is_single else payoffs


def regret(games: GamesLike, row: ArrayLike, col: ArrayLike) -> Array:
    """Return what each player would gain by the best deviation from a profile.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)
    row : array-like of shape (n_games, n_rows) or (n_rows,)
    col : array-like of shape (n_games, n_cols) or (n_cols,)

    Returns
    -------
    regret : ndarray of shape (n_games, 2)
        Zero for both players, up to rounding, exactly in an equilibrium.

    Examples
    --------
    >>> regret(([[4, 0], [3, 2]], [[4, 3], [0, 2]]), [1, 0], [0, 1])
    array([2., 1.])
    """
    batch, is_single = as_batch(games)
    row, col = _check_profile(batch, row, col)
    gains = np.empty((len(batch), 2))
    sides = (batch[:, 0], row, col), (batch[:, 1].swapaxes(1, 2), col, row)
    for player, (payoffs, strategy, belief) in enumerate(sides):
        values = action_values(payoffs, belief)
        losses = values.max(axis=1, keepdims=True) - values
        gains[:, player] = (losses * strategy).sum(axis=1)
    return gains[0] if is_single else gains


def _check_profile(batch: Array, row: ArrayLike, col: ArrayLike) -> tuple[Array, Array]:
    n_games, _, n_rows, n_cols = batch.shape
    return (
        check_strategy(row, "row", (n_games, n_rows)),
        check_strategy(col, "col", (n_games, n_cols)),
    )
