"""Families of random games, and drawing a game of a given class from them.

A game's class is its number of strict pure equilibria. With independent continuous payoffs,
where the best replies lie is independent of the payoffs' sizes. So a class can be planted by
moving payoffs, which gives the same distribution as waiting for it, however rare it is.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, softmax

from gamelearn._utils.typing import Array
from gamelearn.games import Shape, make_symmetric


@dataclass(frozen=True)
class Family:
    """How independent payoffs become games, which classes occur, and how to plant one."""

    #: Those that are drawn; ``build`` derives the other player's, if there is only one.
    n_matrices: int
    build: Callable[[Array], Array]
    classes: Callable[[Shape], range]
    #: Rearranges payoffs in place to give at least this many equilibria.
    plant: Callable[[Array, int, np.random.Generator], None]


def _shuffled(rng: np.random.Generator, n_games: int, n: int) -> Array:
    return rng.permuted(np.tile(np.arange(n), (n_games, 1)), axis=1)


def _make_best(payoffs: Array, rows: Array, cols: Array) -> None:
    """Swap the largest payoff of each of ``cols`` into the matching one of ``rows``."""
    game = np.arange(len(payoffs))[:, None]
    best_rows = payoffs.argmax(axis=1)[game, cols]
    largest = payoffs[game, best_rows, cols]
    displaced = payoffs[game, rows, cols]
    payoffs[game, rows, cols] = largest
    payoffs[game, best_rows, cols] = displaced


def _plant_general(payoffs: Array, count: int, rng: np.random.Generator) -> None:
    n_games, _, n_rows, n_cols = payoffs.shape
    rows = _shuffled(rng, n_games, n_rows)[:, :count]
    cols = _shuffled(rng, n_games, n_cols)[:, :count]
    _make_best(payoffs[:, 0], rows, cols)
    _make_best(payoffs[:, 1].mT, cols, rows)


def _plant_symmetric(payoffs: Array, count: int, rng: np.random.Generator) -> None:
    # Equilibria lie on the diagonal or in mirrored pairs; all such patterns are equally likely.
    n_games, _, n, _ = payoffs.shape
    pairs = np.arange(count // 2 + 1)
    # Among m actions, k pairs can be formed in m! / ((m - 2k)! k! 2^k) ways.
    log_patterns = -gammaln(count - 2 * pairs + 1) - gammaln(pairs + 1) - pairs * np.log(2)
    n_pairs = rng.choice(pairs, size=(n_games, 1), p=softmax(log_patterns))
    place = np.arange(count)
    neighbour = np.where(place % 2 == 0, place + 1, place - 1)
    partner = np.where(place < 2 * n_pairs, neighbour, place)
    actions = _shuffled(rng, n_games, n)[:, :count]
    _make_best(payoffs[:, 0], np.take_along_axis(actions, partner, axis=1), actions)


def _plant_zero_sum(payoffs: Array, count: int, rng: np.random.Generator) -> None:
    if count == 0:
        return
    # A saddle point is the largest payoff of its column and the smallest of its row. Sort the
    # first column and row to make one in the corner, and then shuffle the actions.
    n_games, _, n_rows, n_cols = payoffs.shape
    matrix = payoffs[:, 0]
    cross = np.sort(np.hstack([matrix[:, :, 0], matrix[:, 0, 1:]]), axis=1)
    matrix[:, 0, 0] = cross[:, n_rows - 1]
    matrix[:, 1:, 0] = rng.permuted(cross[:, : n_rows - 1], axis=1)
    matrix[:, 0, 1:] = rng.permuted(cross[:, n_rows:], axis=1)
    rows = _shuffled(rng, n_games, n_rows)
    cols = _shuffled(rng, n_games, n_cols)
    matrix[:] = matrix[np.arange(n_games)[:, None, None], rows[:, :, None], cols[:, None, :]]


def _symmetric_classes(shape: Shape) -> range:
    fewest = 1 if shape == (2, 2) else 0  # best replies need three actions to run in a cycle
    return range(fewest, min(shape) + 1)


FAMILIES = {
    "general": Family(
        n_matrices=2,
        build=lambda payoffs: payoffs,
        classes=lambda shape: range(min(shape) + 1),
        plant=_plant_general,
    ),
    "symmetric": Family(
        n_matrices=1,
        build=lambda payoffs: make_symmetric(payoffs[:, 0]),
        classes=_symmetric_classes,
        plant=_plant_symmetric,
    ),
    "zero_sum": Family(
        n_matrices=1,
        build=lambda payoffs: np.concatenate([payoffs, -payoffs], axis=1),
        classes=lambda shape: range(2),
        plant=_plant_zero_sum,
    ),
}
