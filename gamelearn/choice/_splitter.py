"""Folds that keep a game's copies together."""

from collections.abc import Iterator
from itertools import permutations, product
from math import factorial
from typing import Any

import numpy as np
from scipy.linalg import svdvals
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.model_selection import BaseCrossValidator

from gamelearn._utils.checks import check_integer
from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array, GamesLike, Seed
from gamelearn.choice._views import split_games
from gamelearn.games import swap_players
from gamelearn.games._transform import unit_payoffs

_RADIUS = np.sqrt(2 * (1 - 0.99))  # between unit vectors whose correlation is 0.99
_MAX_RELABELLINGS = 576


def game_groups(games: GamesLike) -> Array:
    """Give the same number to a game's copies, relabellings, rescalings and two roles.

    Two games are joined if their payoffs, standardised for each player, correlate above 0.99
    under some relabelling. That also catches copies whose payoffs were rounded.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols), or a list of mixed shapes

    Returns
    -------
    groups : ndarray of int of shape (n_games,)

    Examples
    --------
    >>> hunt = np.array([[[4, 0], [3, 2]], [[4, 3], [0, 2]]])
    >>> pennies = [[[1, 0], [0, 1]], [[0, 1], [1, 0]]]
    >>> game_groups([hunt, pennies, 10 * hunt[:, ::-1] + 5]).tolist()
    [0, 1, 0]
    """
    by_shape: dict[tuple[int, ...], list[tuple[Array, Array]]] = {}
    batches = split_games(games)
    for index, batch, _ in batches:
        for view in (batch, swap_players(batch)):
            if view.shape[2] <= view.shape[3]:
                by_shape.setdefault(view.shape[2:], []).append((index, _standardized(view)))
    edges = []
    for views in by_shape.values():
        index, vectors = map(np.concatenate, zip(*views))
        distinct, first, copy_of = np.unique(vectors, True, True, axis=0)
        edges.append(np.column_stack([index, index[first[copy_of.ravel()]]]))
        edges += [index[first[pairs]] for pairs in _close_pairs(distinct)]
    return _components(np.concatenate(edges), sum(len(batch.places) for batch in batches))


def count_distinct(games: GamesLike) -> int:
    """Return the number of games once copies and roles are joined."""
    return int(game_groups(games).max()) + 1


class GameKFold(BaseCrossValidator):
    """Shuffled K-fold splits in which no game meets its copies; see :func:`game_groups`.

    Parameters
    ----------
    n_splits : int, default=10
    random_state : int or numpy generator, default=0

    Examples
    --------
    >>> from gamelearn import GameSampler
    >>> games = GameSampler(random_state=0).sample(6)
    >>> [len(test) for _, test in GameKFold(3).split(games)]
    [2, 2, 2]
    """

    def __init__(self, n_splits: int = 10, *, random_state: Seed = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return check_integer(self.n_splits, "n_splits", 2)

    def _iter_test_indices(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Array]:
        group_of = game_groups(X)
        if groups is not None:  # the user's groups are kept together as well
            firsts = (np.unique(g, True, True)[1:] for g in (group_of, np.asarray(groups)))
            edges = [np.column_stack([np.arange(len(X)), first[of]]) for first, of in firsts]
            group_of = _components(np.concatenate(edges), len(X))
        n_groups = group_of.max() + 1
        if n_groups < self.get_n_splits():
            raise ValueError(
                f"Too few games to cross-validate: {self.n_splits} folds need as many distinct "
                f"games, and there are {n_groups} once copies and roles are joined."
            )
        fold_of = (make_rng(self.random_state).permutation(n_groups) % self.n_splits)[group_of]
        for fold in range(self.n_splits):
            yield np.flatnonzero(fold_of == fold)


def make_folds(cv: Any, games: Array, counts: Array, seed: Seed = 0) -> list[tuple[Array, Array]]:
    """Return the folds of a splitter or a number. None is 10, or fewer with fewer games."""
    if cv is None:
        cv = int(np.clip(count_distinct(games), 2, 10))
    if isinstance(cv, int | np.integer):
        cv = GameKFold(int(cv), random_state=seed)
    folds = list(cv.split(games, counts) if hasattr(cv, "split") else cv)
    if not np.array_equal(np.sort(np.concatenate([test for _, test in folds])), range(len(games))):
        raise ValueError("cv must hold out every game that has choices exactly once.")
    return folds


def _standardized(games: Array) -> Array:
    centred = unit_payoffs(games)
    centred -= centred.mean(axis=(2, 3), keepdims=True)
    length = np.sqrt(2 * (centred**2).sum(axis=(2, 3), keepdims=True))
    return (centred / np.where(length > 0, length, 1)).round(12)


def _close_pairs(games: Array) -> Iterator[Array]:
    n_games, _, n_rows, n_cols = games.shape
    if factorial(n_rows) * factorial(n_cols) <= _MAX_RELABELLINGS:
        tree = KDTree(games.reshape(n_games, -1))
        for rows, cols in product(permutations(range(n_rows)), permutations(range(n_cols))):
            other = KDTree(games[:, :, rows][..., cols].reshape(n_games, -1))
            close = tree.sparse_distance_matrix(other, _RADIUS, output_type="ndarray")
            yield np.column_stack([close["i"], close["j"]])
        return
    # Sorting brings two games at least as close as any relabelling, so it finds all candidates.
    by_rows = np.sort(np.sort(games, axis=3), axis=2).reshape(n_games, -1)
    pairs = KDTree(by_rows).query_pairs(_RADIUS, output_type="ndarray")
    yield pairs[[_can_align(games[i], games[j]) for i, j in pairs]].reshape(-1, 2)


def _can_align(a: Array, b: Array) -> bool:
    """Match the rows in every way if they are few, or else by their sorted payoffs.

    That can fail when many rows look alike. Exact copies are still caught by their singular
    values, which no relabelling changes.
    """
    if np.allclose(svdvals(np.hstack([*a])), svdvals(np.hstack([*b])), atol=1e-9):
        return True

    def match(x: Array, y: Array) -> Array:
        flat = (np.moveaxis(game, 1, 0).reshape(game.shape[1], -1) for game in (x, y))
        return linear_sum_assignment(cdist(*flat, "sqeuclidean"))[1]

    n_rows = a.shape[1]
    guesses: list[Any] = [match(np.sort(a), np.sort(b)), range(n_rows)]
    for rows in [*guesses, *(permutations(range(n_rows)) if n_rows <= 6 else ())]:
        moved = b[:, list(rows)]
        moved = moved[..., match(a.mT, moved.mT)]
        if np.linalg.norm(a - moved[:, match(a, moved)]) <= _RADIUS:
            return True
    return False


def _components(edges: Array, n: int) -> Array:
    graph = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(n, n))
    return connected_components(graph, directed=False)[1]
