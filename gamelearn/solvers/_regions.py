"""The share of all beliefs under which each action is a best reply."""

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.solvers._replies import is_best, rounding_slack
from gamelearn.solvers._symmetry import action_classes

_MAX_EXACT_ACTIONS = 5
_LOG2_POINTS = 16
_SAMPLING_ERROR = 2e-3  # of a share, with that many points
_SMALL_GAMES_PER_CALL, _LARGE_GAMES_PER_CALL = 20_000, 500


def best_reply_shares(payoffs: Array) -> tuple[Array, float]:
    """Return each row's share of the simplex of columns, and the error of the method.

    Rows with identical payoffs split their region.
    """
    n_games, n_rows, n_cols = payoffs.shape
    if n_cols > 2 and max(n_rows, n_cols) > _MAX_EXACT_ACTIONS:
        return _sampled_shares(payoffs), _SAMPLING_ERROR
    step = _SMALL_GAMES_PER_CALL if n_cols <= 3 else _LARGE_GAMES_PER_CALL
    blocks = [_exact_shares(payoffs[start : start + step]) for start in range(0, n_games, step)]
    return np.concatenate(blocks), 0.0


def _exact_shares(payoffs: Array) -> Array:
    n_games, n_rows, _ = payoffs.shape
    shares = np.empty((n_games, n_rows))
    for row in range(n_rows):
        leads = payoffs[:, [row]] - payoffs
        n_twins = (leads == 0).all(axis=2).sum(axis=1)
        game = np.arange(n_games)
        volume = np.ones(n_games)
        for rival in range(n_rows):
            game, volume, leads = _clip(game, volume, leads, rival)
        shares[:, row] = np.bincount(game, volume, minlength=n_games) / n_twins
    return shares


def _clip(game: Array, volume: Array, leads: Array, rival: int) -> tuple[Array, Array, Array]:
    """Keep the part of each simplex in which the lead over ``rival`` is not negative.

    A simplex is known by its volume and by ``leads``, of shape (n_rivals, n_corners). One that
    the boundary crosses is cut in two along an edge, until every piece lies on one side.
    """
    kept = [(game[:0], volume[:0], leads[:0])]
    while len(game):
        high, low = leads[:, rival].max(axis=1), leads[:, rival].min(axis=1)
        inside = low >= 0
        crossed = (low < 0) & (high > 0)
        kept.append((game[inside], volume[inside], leads[inside]))
        game = game[crossed]
        volume = volume[crossed]
        leads = leads[crossed]
        share = high[crossed] / (high[crossed] - low[crossed])
        piece = np.arange(len(game))
        top, bottom = leads[:, rival].argmax(axis=1), leads[:, rival].argmin(axis=1)
        cut = leads[piece, :, top] * (1 - share[:, None]) + leads[piece, :, bottom] * share[:, None]
        cut[:, rival] = 0
        upper, lower = leads, leads.copy()
        upper[piece, :, bottom] = lower[piece, :, top] = cut
        game = np.tile(game, 2)
        volume = np.r_[volume * share, volume * (1 - share)]
        leads = np.concatenate([upper, lower])
    game, volume, leads = map(np.concatenate, zip(*kept))
    return game, volume, leads


def _sampled_shares(payoffs: Array) -> Array:
    from scipy.stats import qmc  # slow to import, and seldom needed

    # Exponential draws, divided by their sum, are uniform on the simplex.
    points = -np.log1p(-qmc.Sobol(payoffs.shape[2], rng=0).random_base2(_LOG2_POINTS))
    points /= points.sum(axis=1, keepdims=True)
    shares = []
    # The points favour no column by much, but enough to tip a close call if the order changed.
    col_classes = action_classes(np.stack([payoffs, payoffs], axis=1))[:, payoffs.shape[1] :]
    for matrix, slack, classes in zip(payoffs, rounding_slack(payoffs), col_classes):
        best = is_best(points @ matrix[:, np.argsort(classes)].T, slack)
        shares.append((best / best.sum(axis=1, keepdims=True)).mean(axis=0))
    return np.array(shares)
