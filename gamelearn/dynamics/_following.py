"""The runs of an experiment, stacked so that a dynamic can follow many at once."""

import warnings

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.datasets import RepeatedPlay, Run, is_column_player
from gamelearn.dynamics._arena import Initial, PayoffRange
from gamelearn.dynamics._filter import Block, Filter
from gamelearn.dynamics._play import Rule

_BLOCK = 500  # runs followed together; it bounds the memory of a sampled period 0


class Following:
    """Holds what does not depend on a dynamic's parameters, so that a fit computes it once.

    A run is followed up to the first period in which some player has nobody to meet.

    Attributes
    ----------
    n_periods : ndarray of shape (n_runs,)
        How many periods of each run are followed.
    periods : ndarray of shape (n_records,)
        Each record's period, from 0 at the true start of its run.
    is_followed, terms : ndarray of shape (n_records,)
        Whether each record is in those periods and, if so, its place in :meth:`log_proba`.
    situations : ndarray of shape (n_records,)
        Equal for the records of one population in one period of one run.
    """

    def __init__(self, play: RepeatedPlay, initial: Initial, payoff_range: PayoffRange) -> None:
        self._play = play
        complete = [_n_complete_periods(run) for run in play.surroundings]
        self.n_periods = np.minimum(complete, play.n_earlier + play.runs["n_periods"].to_numpy())
        self.periods = play.record_periods + play.n_earlier[play.record_places]
        self.is_followed = self.periods < self.n_periods[play.record_places]
        self._report_losses()
        self._blocks = _as_blocks(play.surroundings, self.n_periods)
        self._filters = [Filter(block, initial, payoff_range) for block in self._blocks]

        starts, widths = np.zeros((2, len(play), 2), dtype=np.int64)  # by run and population
        start = 0
        for block in self._blocks:
            for side, counts in enumerate(block.counts):
                starts[block.places, side] = start + counts[0].size * np.arange(len(counts))
                widths[block.places, side] = counts.shape[2]
                start += counts.size
        side_of = play.record_places, is_column_player(play.records).astype(int)
        self.situations = starts[side_of] + self.periods * widths[side_of]
        self.terms = np.where(self.is_followed, self.situations + play.record_actions, 0)

    def log_proba(self, rule: Rule) -> Array:
        """Return the log-probability of each action in each period, given the earlier periods."""
        return np.concatenate([s.ravel() for f in self._filters for s in f.log_proba(rule)])

    def proba(self, rule: Rule) -> list[tuple[Array, ...]]:
        """Return predictions in the form of each run's counts; NaN where it is not followed."""
        play = self._play
        runs = [tuple(np.full(side.shape, np.nan) for side in run.counts) for run in play.observed]
        for block, follow in zip(self._blocks, self._filters):
            sides = follow(rule).proba
            for line, place in enumerate(block.places):
                for whole, side in zip(runs[place], sides):
                    followed = side[line, play.n_earlier[place] : self.n_periods[place]]
                    whole[: len(followed)] = followed
        return runs

    def _report_losses(self) -> None:
        play = self._play
        if not self.is_followed.any():
            raise ValueError(
                "No run can be followed: each starts with a player who has nobody to meet. A run "
                "needs two players of one population, or one of each."
            )
        if n_lost := play.weights[~self.is_followed].sum():
            first = play.record_places[~self.is_followed][0]
            warnings.warn(
                f"Left out: {n_lost:,.0f} choices from the period on in which a player has nobody "
                f"to meet, as in run {play.runs['run'].iloc[first]!r}.",
                stacklevel=4,
            )


def _n_complete_periods(run: Run) -> int:
    fewest = 2 if len(run.counts) == 1 else 1
    is_complete = np.all([side.sum(axis=1) >= fewest for side in run.counts], axis=0)
    return int(np.argmin([*is_complete, False]))


def _as_blocks(runs: list[Run], n_periods: Array) -> list[Block]:
    """Stack the runs that share a game and their first period's sizes."""
    alike: dict[tuple[object, ...], list[int]] = {}
    for place in np.flatnonzero(n_periods).tolist():
        game, counts = runs[place]
        key = game.shape, game.tobytes(), *(side[0].sum() for side in counts)
        alike.setdefault(key, []).append(place)
    blocks = []
    for places in (p[i : i + _BLOCK] for p in alike.values() for i in range(0, len(p), _BLOCK)):
        game, first_counts = runs[places[0]]
        padded = [
            np.zeros((len(places), n_periods[places].max(), c.shape[1])) for c in first_counts
        ]
        for line, place in enumerate(places):
            for stack, side in zip(padded, runs[place].counts):
                stack[line, : n_periods[place]] = side[: n_periods[place]]
        blocks.append(Block(places, game, padded))
    return blocks
