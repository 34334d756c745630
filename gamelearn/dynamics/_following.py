"""The runs of an experiment, stacked so that a dynamic can follow many at once."""

import warnings

import numpy as np
import pandas as pd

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
    is_followed, terms : ndarray of shape (n_records,)
        Whether each record is in those periods and, if so, its place in :meth:`log_proba`.
    situations : ndarray of shape (n_records,)
        Equal for the records of one population in one period of one run.
    """

    def __init__(self, play: RepeatedPlay, initial: Initial, payoff_range: PayoffRange) -> None:
        self._play = play
        self.n_periods = np.array([_n_complete_periods(run) for run in play.observed])
        self.is_followed = play.record_periods < self.n_periods[play.record_places]
        self._report_losses()
        self._blocks = _as_blocks(play.observed, self.n_periods)
        self._filters = [Filter(block, initial, payoff_range) for block in self._blocks]

        starts, widths = np.zeros((2, len(play), 2), dtype=np.int64)  # by run and population
        start = 0
        for block in self._blocks:
            for side, counts in enumerate(block.counts):
                starts[block.places, side] = start + counts[0].size * np.arange(len(counts))
                widths[block.places, side] = counts.shape[2]
                start += counts.size
        side_of = play.record_places, is_column_player(play.records).astype(int)
        self.situations = starts[side_of] + play.record_periods * widths[side_of]
        self.terms = np.where(self.is_followed, self.situations + play.record_actions, 0)

    def log_proba(self, rule: Rule) -> Array:
        """Return the log-probability of each action in each period, given the earlier periods."""
        return np.concatenate([s.ravel() for f in self._filters for s in f.log_proba(rule)])

    def forecasts(self, rule: Rule) -> dict[int, tuple[tuple[Array, ...], Array]]:
        """Return, by run, each population's predictions and each period's log-likelihood."""
        forecasts = {}
        for block, follow in zip(self._blocks, self._filters):
            proba, fits = follow(rule)
            for line, place in enumerate(block.places):
                periods = np.s_[line, : self.n_periods[place]]
                forecasts[place] = tuple(side[periods] for side in proba), fits[periods]
        return dict(sorted(forecasts.items()))

    def measures(self, rule: Rule) -> pd.DataFrame:
        """Return the fit of each period of each run, whose number is its ``place``."""
        tables = []
        for place, (proba, fit) in self.forecasts(rule).items():
            sides = [counts[: len(fit)] for counts in self._play.observed[place].counts]
            sizes = [side.sum(axis=1, keepdims=True).repeat(side.shape[1], 1) for side in sides]
            counts, size, predicted = np.hstack(sides), np.hstack(sizes), np.hstack(proba)
            squares = (counts / size - predicted) ** 2
            with np.errstate(divide="ignore", over="ignore"):
                ratios = np.divide(squares, predicted, np.zeros_like(squares), where=squares > 0)
                chi_square = (size * ratios).sum(axis=1)
            measures = {
                "period": np.arange(1, len(fit) + 1),
                "n_choices": counts.sum(axis=1).astype(int),
                "log_likelihood": fit,
                "mse": squares.mean(axis=1),
                "chi_square": chi_square,
            }
            tables.append(pd.DataFrame({"place": place, **measures}))
        return pd.concat(tables, ignore_index=True)

    def _report_losses(self) -> None:
        play = self._play
        if not self.n_periods.any():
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
