"""Folds that keep a game's copies together."""

import heapq
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import BaseCrossValidator

from gamelearn._utils.checks import check_integer
from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array, Seed
from gamelearn.datasets import game_groups

_USUAL_FOLDS = 10


class GameKFold(BaseCrossValidator):
    """Shuffled K-fold splits in which no game meets its copies; see :func:`game_groups`.

    The folds are about as equal in size as the groups allow. Games that share a label in the
    ``groups`` of ``split`` are kept together as well.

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

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(self, n_splits: int = 10, *, random_state: Seed = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return check_integer(self.n_splits, "n_splits", 2)

    def _iter_test_indices(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Array]:
        copies = game_groups(X)
        yield from self._tests(copies if groups is None else _joined(copies, groups))

    def _tests(self, groups: Array) -> list[Array]:
        """Deal the groups out in random order, the larger first, each to the smallest fold."""
        _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        if len(sizes) < self.get_n_splits():
            raise ValueError(
                f"Too few games to cross-validate: {self.n_splits} folds need as many distinct "
                f"games, and there are {len(sizes)} once copies and roles are joined."
            )
        shuffled = make_rng(self.random_state).permutation(len(sizes))
        fold_of = np.empty(len(sizes), dtype=int)
        folds = [(0, fold) for fold in range(self.n_splits)]
        for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
            size, fold = folds[0]
            fold_of[group] = fold
            heapq.heapreplace(folds, (size + sizes[group], fold))
        return [np.flatnonzero(fold_of[group_of] == fold) for fold in range(self.n_splits)]


def make_folds(
    cv: Any,
    games: Array,
    counts: Array,
    copies: Array | None,
    seed: Seed = 0,
    usual: int = _USUAL_FOLDS,
) -> list[tuple[Array, Array]]:
    """Return the folds of a splitter or a number. None is ``usual``, or fewer with fewer games.

    ``copies`` are the games' groups, if they are known already.
    """
    if not (cv is None or isinstance(cv, int | np.integer) or type(cv) is GameKFold):
        folds = list(cv.split(games, counts) if hasattr(cv, "split") else cv)
        held_out = np.sort(np.concatenate([test for _, test in folds]))
        if not np.array_equal(held_out, range(len(games))):
            raise ValueError("cv must hold out every game that has choices exactly once.")
        return folds
    if copies is None:
        copies = game_groups(games)
    if cv is None:
        cv = np.clip(len(np.unique(copies)), 2, usual)
    splitter = cv if isinstance(cv, GameKFold) else GameKFold(int(cv), random_state=seed)
    return [(np.delete(np.arange(len(games)), test), test) for test in splitter._tests(copies)]


def _joined(copies: Array, groups: Any) -> Array:
    """Join the groups of copies that share one of the user's groups."""
    if np.shape(groups) != copies.shape:
        raise ValueError(f"groups must have shape {copies.shape}; got {np.shape(groups)}.")
    n_games = len(copies)
    labels = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    links = coo_array((np.ones(n_games), (copies, n_games + labels)), shape=(2 * n_games,) * 2)
    return connected_components(links, directed=False)[1][copies]
