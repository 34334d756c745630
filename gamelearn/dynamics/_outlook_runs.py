"""The simulations that each model of an outlook goes through."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._comparison import tabulate_regions
from gamelearn.dynamics._design import Players, each_population
from gamelearn.dynamics._long_run import is_cycling, share_settled
from gamelearn.dynamics._regions import region_weights
from gamelearn.games import Game

_LONG_HORIZON = 100  # periods, of which the second half is averaged
_MOST_LONG_GROUPS = 500  # that are followed to that horizon
_MOST_LONG_PAIRS = 5000
_ONE_PAIR = 1, 1


class Forecast(NamedTuple):
    """What one model gives for the periods that were asked for."""

    regions: pd.DataFrame
    paths: list[Array]  # each population's mean shares
    chances: Array  # of the last period's joint outcomes


class LongRun(NamedTuple):
    """What one model gives for the late periods of longer runs."""

    shares: list[Array]  # of each population
    share_settled: float
    is_cycling: bool


@dataclass(frozen=True)
class Plan:
    """The game and the design, which are the same for all models."""

    game: Game
    sizes: Sequence[int]
    is_of_pairs: bool
    n_periods: int
    n_runs: int
    seed: int

    @property
    def n_players(self) -> int | tuple[int, int]:
        return self.sizes[0] if len(self.sizes) == 1 else (self.sizes[0], self.sizes[1])

    @property
    def long_periods(self) -> range:
        horizon = max(self.n_periods, _LONG_HORIZON)
        return range(horizon // 2 + 1, horizon + 1)

    def forecast(self, name: str, model: Dynamic) -> Forecast:
        sides = self._simulate(model, self.n_runs, self.n_players, self.n_periods)
        paths = [runs.mean(axis=0) / size for runs, size in zip(sides, self.sizes)]
        regions = tabulate_regions(name, self.game, sides)
        if self.is_of_pairs:  # each pair has an outcome of its own
            sides = self._simulate(model, self.n_runs, _ONE_PAIR, self.n_periods)
        return Forecast(regions, paths, _joint(sides))

    def long_run(self, model: Dynamic) -> LongRun:
        horizon = self.long_periods[-1]
        if self.is_of_pairs:
            n_pairs = min(self.n_runs, _MOST_LONG_PAIRS)
            sides = self._simulate(model, n_pairs, _ONE_PAIR, horizon)
        else:
            n_groups = min(self.n_runs, _MOST_LONG_GROUPS)
            sides = self._simulate(model, n_groups, self.n_players, horizon)
        late = [runs[:, -len(self.long_periods) :] for runs in sides]
        populations = late
        if len(late) > len(self.sizes):  # the two seats of one population's pairs
            populations = [np.concatenate(late)]
        shares = [runs.mean(axis=(0, 1)) / runs[0, 0].sum() for runs in populations]
        return LongRun(shares, share_settled(late), is_cycling(late))

    def _simulate(
        self, model: Dynamic, n_runs: int, n_players: Players, n_periods: int
    ) -> list[Array]:
        runs = model.simulate(
            self.game, n_runs, n_players=n_players, n_periods=n_periods, random_state=self.seed
        )
        return each_population(runs)


def _joint(sides: Sequence[Array]) -> Array:
    """Return the chance of each region, or pair of regions, in the last period."""
    weights = [region_weights(runs[:, -1]) for runs in sides]
    if len(weights) == 1:
        return weights[0].mean(axis=0)
    return weights[0].T @ weights[1] / len(weights[0])
