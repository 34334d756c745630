"""The games that a population grows on."""

from abc import ABC, abstractmethod
from copy import copy
from math import prod
from typing import NoReturn

import numpy as np

from gamelearn._utils.checks import check_integer
from gamelearn._utils.random import Stream, stream_blocks
from gamelearn._utils.typing import GamesLike
from gamelearn.games import check_games

#: Not a seed that a user would also draw training games from.
TEST_SEED = 815_204_337
_N_TEST_GAMES = 60_000
_MAX_TEST_CELLS = 3_000_000  # so that there are fewer games beyond 7x7
_GAMES_PER_BLOCK = 256


class GameStream(ABC):
    """An endless series of games. Subclass it, and write :meth:`draw`, to grow on your own.

    Examples
    --------
    >>> class CommonInterest(GameStream):
    ...     def draw(self, positions, rng):
    ...         return rng.uniform(-1, 1, (len(positions), 1, 2, 2)).repeat(2, axis=1)
    >>> CommonInterest().training_games(range(300), learner_seed=0).shape
    (300, 2, 2, 2)
    """

    @abstractmethod
    def draw(self, positions: range, rng: np.random.Generator) -> GamesLike:
        """Return a game for each of ``positions``, which count from 0.

        That is an array of shape (len(positions), 2, n_rows, n_cols), or a list of games of
        several shapes. The same positions may be asked for again, with ``rng`` in the same state,
        and must give the same games: a run can then be split or saved anywhere. Positions come in
        blocks of 256, so the last block reaches past the end of a run.
        """

    def training_games(self, span: range, learner_seed: int) -> GamesLike:
        """Return the games at the positions ``span``, as a learner with this seed meets them."""
        return self._read(span, learner_seed, _GAMES_PER_BLOCK)

    def sample(self, n_games: int = 1) -> GamesLike:
        """Return the first games of one fixed run, as an array or a list, to search on."""
        return self.training_games(range(check_integer(n_games, "n_games", 1)), learner_seed=0)

    def test_games(self) -> GamesLike:
        """Return games that no learner has played, and the same ones each time.

        These are 60,000, or fewer beyond 7x7. Scores and analyses on a stream use them.
        """
        first = check_games(self.training_games(range(1), TEST_SEED))
        return self.training_games(range(n_test_games(first.shape[2:])), TEST_SEED)

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        # scikit-learn's searches come here when they try to cut their input into folds.
        raise TypeError(
            f"A {type(self).__name__} is an endless stream, and an array of games is needed here. "
            "Draw one with sample, as in GridSearchCV(learner, grid).fit(stream.sample(100_000))."
        )

    def _read(self, span: range, seed: int, block_size: int) -> GamesLike:
        blocks = []
        for positions, rng, wanted in stream_blocks(seed, Stream.TRAINING_GAMES, span, block_size):
            games = self.draw(positions, rng)
            if not isinstance(games, np.ndarray | list | tuple) or len(games) != block_size:
                got = f"{len(games):,}" if hasattr(games, "__len__") else repr(games)
                raise ValueError(
                    f"{type(self).__name__}.draw must return an array or a list with a game for "
                    f"each of its {block_size:,} positions; got {got}."
                )
            blocks.append(copy(games[wanted]))  # the next call may fill the same array
        if len(blocks) == 1:
            return blocks[0]
        are_arrays = all(isinstance(games, np.ndarray) for games in blocks)
        if are_arrays and len({np.shape(games)[1:] for games in blocks}) == 1:
            return np.concatenate(blocks)
        return [game for games in blocks for game in games]


def n_test_games(shape: tuple[int, ...]) -> int:
    """Return how many games of a shape are drawn to judge a player."""
    return min(_N_TEST_GAMES, _MAX_TEST_CELLS // prod(shape))
