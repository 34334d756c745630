"""The games that a population grows on."""

from abc import ABC, abstractmethod
from copy import copy

import numpy as np

from gamelearn._utils.random import Stream, stream_blocks
from gamelearn._utils.typing import GamesLike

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
