"""The replicator equation in continuous time.

It is integrated in the logs of the shares. So shares stay positive and sum to 1, and a share of
1e-300 can still come back when its action pays. Where a path is unstable, rounding would carry
play off it. So actions that must keep equal shares share one logarithm, and a rest point rests.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_batch, with_both_players
from gamelearn.solvers._checks import check_levels, check_strategy
from gamelearn.solvers._one_population import symmetric_batch
from gamelearn.solvers._symmetry import equal_earners, joint_matrix

MAX_TIME = 1e6  # times the payoff range
MAX_SHARES = 200_000_000
_TOLERANCE = 1e-11  # for the root mean square of the errors in a call of the integrator
_ROUNDING = 1e-13  # of a share, or of a payoff relative to its range
_SHARES_PER_CALL = 4096


def replicator_paths(
    games: GamesLike, row: ArrayLike, col: ArrayLike | None = None, *, times: ArrayLike
) -> Any:
    """Follow the replicator equation (Taylor and Jonker 1978), for one population or two.

    Each action's share grows at the rate by which its payoff exceeds its population's mean.
    Populations that start alike in a symmetric game stay alike, and a start that is a rest point,
    but for rounding, stays there.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)
        A lone square matrix stands for a symmetric game.
    row : array-like of shape (n_rows,) or (n_starts, n_rows)
        The shares at time 0. Every game is followed from every start.
    col : array-like of shape (n_cols,) or (n_starts, n_cols), optional
        Those of a second population, which plays the columns. Without it, one population plays a
        symmetric game among itself.
    times : float or array-like of shape (n_times,)
        In the inverse of the payoffs' unit; at most a million over the payoff range. Play that
        cycles takes about a second for each thousand of that, and play that settles far less.

    Returns
    -------
    shares : ndarray of shape (n_games, n_starts, n_times, n_actions)
        Without the axes that the arguments lack; for two populations, a tuple of two. The limit
        is 200 million shares.

    See Also
    --------
    rest_points : Where the shares stand still.

    Examples
    --------
    >>> from gamelearn.games import load_game
    >>> replicator_paths(load_game("hawk_dove"), [0.1, 0.9], times=[0, 1, 100]).round(3)
    array([[0.1  , 0.9  ],
           [0.311, 0.689],
           [0.667, 0.333]])
    """
    if col is None:
        payoffs, _, is_single = symmetric_batch(games, "Pass col, for two populations.")
        matrices = payoffs - payoffs.min(axis=(1, 2), keepdims=True)
        sides = [_check_starts(row, "row", matrices.shape[1])]
    else:
        batch, is_single = as_batch(with_both_players(games))
        matrices = joint_matrix(batch - batch.min(axis=(2, 3), keepdims=True))
        sides = _pair_up(
            _check_starts(row, "row", batch.shape[2]), _check_starts(col, "col", batch.shape[3])
        )
    starts = np.concatenate(sides, axis=-1)
    wanted = check_levels(times, "times")
    _check_size(wanted, matrices.max(), len(matrices) * starts.size)

    bounds = np.cumsum([0, *(side.shape[-1] for side in sides)])
    populations = [slice(*ends) for ends in pairwise(bounds)]
    shares = _follow_all(matrices, np.atleast_2d(starts), populations, wanted.ravel())
    shares = shares.reshape(len(matrices), *starts.shape[:-1], *wanted.shape, -1)
    if is_single:
        shares = shares[0]
    paths = [shares[..., actions] for actions in populations]
    return paths[0] if col is None else tuple(paths)


def _check_starts(starts: ArrayLike, name: str, n_actions: int) -> Array:
    shape = np.shape(starts)
    if len(shape) not in (1, 2) or shape[-1] != n_actions or 0 in shape:
        raise ValueError(
            f"{name} must have shape ({n_actions},) or (n_starts, {n_actions}); got {shape}."
        )
    return check_strategy(starts, name, shape).clip(min=0)


def _pair_up(row: Array, col: Array) -> list[Array]:
    """Let one population's only start go with each of the other's."""
    if row.ndim == col.ndim == 2 and len(row) != len(col):
        raise ValueError(f"row and col must hold as many starts; got {len(row)} and {len(col)}.")
    starts_shape = np.broadcast_shapes(row.shape[:-1], col.shape[:-1])
    return [np.broadcast_to(side, (*starts_shape, side.shape[-1])) for side in (row, col)]


def _check_size(times: Array, payoff_range: float, n_shares: int) -> None:
    reach = payoff_range * times.max()
    if reach > MAX_TIME:
        raise ValueError(
            f"The last time, times the payoff range, is {reach:g}; the limit is {MAX_TIME:g}."
        )
    size = n_shares * times.size
    if size > MAX_SHARES:
        raise ValueError(
            f"The paths would hold {size:,} shares; the limit is {MAX_SHARES:,}. Ask for fewer "
            "games, starts or times."
        )


def _follow_all(matrices: Array, starts: Array, populations: list[slice], times: Array) -> Array:
    """Return shares of shape (n_games, n_starts, n_times, n_actions), a block at a time."""
    n_starts, n_actions = starts.shape
    starts_per_call = min(n_starts, max(1, _SHARES_PER_CALL // n_actions))
    games_per_call = max(1, _SHARES_PER_CALL // (starts_per_call * n_actions))
    levels, level_of = np.unique(times, return_inverse=True)
    shares = np.empty((len(matrices), n_starts, len(times), n_actions))
    for first_game in range(0, len(matrices), games_per_call):
        games = slice(first_game, first_game + games_per_call)
        for first_start in range(0, n_starts, starts_per_call):
            block = slice(first_start, first_start + starts_per_call)
            paths = _follow(matrices[games], starts[block], populations, levels)
            shares[games, block] = paths.transpose(1, 3, 0, 2)[:, :, level_of]
    return shares


def _follow(matrices: Array, starts: Array, populations: list[slice], times: Array) -> Array:
    """Return shares of shape (n_times, n_games, n_actions, n_starts)."""
    from scipy.integrate import solve_ivp
    from scipy.special import softmax

    shape = len(matrices), *starts.T.shape
    is_present = starts.T > 0
    first_logs = np.log(starts.T, out=np.full(shape[1:], -np.inf), where=is_present)
    # Time runs from 0 to 1, so the integrator meets the same numbers in any unit.
    end = times[-1] or 1.0
    rates = matrices * times[-1]
    twins = _twins(matrices, starts, populations)

    def shares_after(growth: Array) -> Array:
        logs = first_logs + growth.reshape(*growth.shape[:-3], -1)[..., twins]
        shares = [softmax(logs[..., actions, :], axis=-2) for actions in populations]
        return np.concatenate(shares, axis=-2)

    def growth_rates(time: float, growth: Array) -> Array:
        shares = shares_after(growth.reshape(shape))
        payoffs = rates @ shares
        for actions in populations:
            mean_payoff = (payoffs[:, actions] * shares[:, actions]).sum(axis=1, keepdims=True)
            payoffs[:, actions] -= mean_payoff
        return np.where(is_present, payoffs, 0.0).ravel()

    first_rates = np.abs(growth_rates(0, np.zeros(shape)).reshape(shape))
    rests = first_rates.max(axis=1) <= _ROUNDING * rates.max(axis=(1, 2))[:, None]
    is_present = is_present & ~rests[:, None]  # so that nothing grows there

    solution = solve_ivp(
        growth_rates,
        (0, 1),
        np.zeros(np.prod(shape)),
        method="DOP853",
        t_eval=times / end,
        rtol=_TOLERANCE,
        atol=_TOLERANCE,
    )
    if not solution.success:
        raise ArithmeticError(f"The replicator equation could not be followed: {solution.message}")
    return shares_after(solution.y.T.reshape(len(times), *shape))


def _twins(matrices: Array, starts: Array, populations: list[slice]) -> Array:
    """For each game, action and start, find the first action that must always have its share.

    The result indexes a flattened array of that shape.
    """
    n_games, n_actions, _ = matrices.shape
    places = np.arange(n_games * n_actions * len(starts)).reshape(n_games, n_actions, len(starts))
    first, second = populations[0], populations[-1]  # a lone population meets itself
    games = np.stack([matrices[:, first, second], matrices[:, second, first].mT], axis=1)
    games /= np.maximum(games.max(axis=(1, 2, 3), keepdims=True), np.finfo(float).tiny)
    for place, start in enumerate(starts):
        are_alike = np.isclose(start[:, None], start, rtol=_ROUNDING, atol=0)
        if are_alike.sum() == n_actions:
            continue
        by_share = are_alike.argmax(axis=1)
        coarsest = np.tile(np.r_[by_share[first], by_share[second]], (n_games, 1))
        classes = equal_earners(games, _ROUNDING, coarsest)[:, :n_actions]
        firsts = (classes[:, :, None] == classes[:, None]).argmax(axis=2)
        places[:, :, place] = np.take_along_axis(places[:, :, place], firsts, axis=1)
    return places
