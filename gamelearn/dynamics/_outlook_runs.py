"""The simulations that each model of an outlook goes through."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np

from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array
from gamelearn.datasets import Design
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._design import MAX_COUNTS, Simulation, check_work
from gamelearn.dynamics._long_run import LongRun, has_settled, is_cycling
from gamelearn.dynamics._regions import region_weights
from gamelearn.dynamics._simulation import add_counts, draw_counts, empty_counts, play_in_pairs
from gamelearn.games import AnyGame

#: By default. So many runs keep the Monte Carlo error of any share or chance within the next.
MOST_RUNS = 10_000
LARGEST_ERROR = 0.005
_FEWEST_RUNS = 500  # from which to tell how many are needed
_LITTLE_WORK = 10_000_000  # probabilities computed, in about 0.2 s; that is not worth cutting short
_TO_SPARE = 1.1  # times the runs that seem needed, so that a third batch is rare
_MOST_WATCHED = 500  # groups or pairs, for whether they settle or cycle


class Spread(NamedTuple):
    """The mean of some shares over the sessions, and their variance between sessions."""

    mean: Array
    variance: Array

    @classmethod
    def of(cls, mean: Array, mean_square: Array) -> "Spread":
        """Return it, given the first two moments."""
        return cls(mean, (mean_square - mean**2).clip(min=0))


class Paths(NamedTuple):
    """What one model gives. Each list has an entry for each population."""

    by_period: list[Spread]  # by match, period and action
    long_run: list[Spread]
    last_counts: list[Array]  # by session and action
    chances: Array  # of the last period's joint outcomes
    share_settled: float
    is_cycling: bool
    mean_action: Spread  # of the first population, from 0 to 1, by match and period

    @property
    def n_runs(self) -> int:
        """The number of sessions behind them."""
        return len(self.last_counts[0])


class _Batch(NamedTuple):
    """Some sessions, without their counts by period, which would be slow to join."""

    sums: list[Array]  # of the shares, and of their squares
    late_shares: list[Array]  # by session and action
    last_counts: list[Array]
    outcomes: Array  # the number of sessions that end in each
    watched: list[Array]  # the last match of some groups, or of the two seats of some pairs
    mean_action: Array  # the sum of the sessions' means, and of their squares


@dataclass(frozen=True)
class Plan:
    """The game and the design, which are the same for all models."""

    game: AnyGame
    design: Design
    n_runs: int
    largest_error: float | None  # at which the runs may stop sooner
    seed: int

    def __post_init__(self) -> None:
        design = replace(self.design, n_sessions=self.n_runs)
        check_work(design, self._n_actions, design.most_periods)

    @cached_property
    def long_run(self) -> LongRun:
        return LongRun.of(self.design)

    @property
    def most_at_once(self) -> int:
        """The number of models whose runs fit within the limit on counts together."""
        return MAX_COUNTS // (self.n_runs * self._n_periods * sum(self._n_actions))

    def simulate(self, model: Dynamic) -> Paths:
        """Add sessions until the Monte Carlo errors are small enough."""
        simulation = model.prepare(self.game, self.design)
        batches = [self._draw(simulation, self._first_runs(), self.seed)]
        watched = batches[0].watched
        share_settled = has_settled(watched).mean()
        does_cycle = is_cycling(watched)
        paths = self._joined(batches, share_settled, does_cycle)
        while self.largest_error is not None and paths.n_runs < self.n_runs:
            needed = _largest_variance(paths) / self.largest_error**2
            if needed <= paths.n_runs:
                break
            n_more = min(ceil(_TO_SPARE * needed), self.n_runs) - paths.n_runs
            batches.append(self._draw(simulation, n_more, self.seed + paths.n_runs))
            paths = self._joined(batches, share_settled, does_cycle)
        return paths

    @property
    def _n_actions(self) -> list[int]:
        return list(self.game.payoffs.shape[1 : 1 + len(self.design.sizes)])

    @property
    def _n_periods(self) -> int:
        return self.design.n_matches * self.design.most_periods

    def _first_runs(self) -> int:
        sizes = self.design.sizes
        n_states = [1] * len(sizes) if self.design.matching == "mean" else sizes
        work = self.n_runs * self._n_periods * np.dot(n_states, self._n_actions)
        may_stop = self.largest_error is not None and work > _LITTLE_WORK
        return _FEWEST_RUNS if may_stop else self.n_runs

    def _draw(self, simulation: Simulation, n_runs: int, seed: int) -> _Batch:
        design, last = self.design, self.long_run.last_period
        lengths = np.broadcast_to(design.most_periods, (n_runs, design.n_matches))
        rng = make_rng(seed)
        is_of_pairs = design.has_partners and self.game.n_players == 2
        if is_of_pairs and design.matching != "mean":
            counts, outcomes, watched = _draw_pairs(simulation, lengths, last, rng)
        else:
            counts = draw_counts(simulation, lengths, rng)
            sides = [side[:, -1, :last] for side in counts]
            if is_of_pairs and len(sides) == 1:
                sides = _seated(sides[0])
            outcomes = _count_outcomes([region_weights(side[:, -1]) for side in sides])
            watched = [side[:_MOST_WATCHED].copy() for side in sides]
        weights = self.long_run.weights
        sums, late_shares = [], []
        for side, size in zip(counts, design.sizes):
            squares = np.einsum("rmta,rmta->mta", side, side, dtype=float)
            sums.append(np.array([side.sum(axis=0) / size, squares / size**2]))
            late_shares.append(np.einsum("rmta,mt->ra", side, weights) / size)
        last_counts = [side[:, -1, last - 1].copy() for side in counts]
        means = np.einsum("rmta,a->rmt", counts[0], simulation.arena.roles[0].places)
        means /= design.sizes[0]
        mean_action = np.array([means.sum(axis=0), (means**2).sum(axis=0)])
        return _Batch(sums, late_shares, last_counts, outcomes, watched, mean_action)

    def _joined(self, batches: list[_Batch], share_settled: float, does_cycle: bool) -> Paths:
        last_counts = [np.vstack(side) for side in zip(*(b.last_counts for b in batches))]
        late_shares = [np.vstack(side) for side in zip(*(b.late_shares for b in batches))]
        n_runs = len(last_counts[0])
        moments = [np.sum(side, axis=0) / n_runs for side in zip(*(b.sums for b in batches))]
        chances = np.sum([batch.outcomes for batch in batches], axis=0) / n_runs
        if chances.ndim > len(self.design.sizes):
            # Nobody is the row player, so each outcome below the diagonal joins its mirror image.
            chances = np.triu(chances + np.tril(chances, k=-1).T)
        return Paths(
            by_period=[Spread.of(*side) for side in moments],
            long_run=[Spread(shares.mean(axis=0), shares.var(axis=0)) for shares in late_shares],
            last_counts=last_counts,
            chances=chances,
            share_settled=share_settled,
            is_cycling=does_cycle,
            mean_action=Spread.of(*np.sum([b.mean_action for b in batches], axis=0) / n_runs),
        )


def _draw_pairs(
    simulation: Simulation, lengths: Array, last: int, rng: np.random.Generator
) -> tuple[list[Array], Array, list[Array]]:
    """Return a batch's counts, outcomes and watched seats, where each pair has its own outcome."""
    counts = empty_counts(simulation, lengths)
    shape = simulation.arena.roles[0].payoffs.shape
    outcomes = np.zeros(np.add(shape, 1))  # with the central regions, which no single player is in
    moves = np.zeros((2, min(len(lengths), _MOST_WATCHED), last), dtype=int)
    for played in play_in_pairs(simulation, lengths, rng):
        add_counts(counts, played)
        if played.match < lengths.shape[1] - 1 or played.period >= last:
            continue
        own, met = played.executed[0], played.opponent_actions[0]
        n_kept = len(moves[0, played.sessions])  # one pair of each session
        moves[:, played.sessions, played.period] = own[:n_kept, 0], met[:n_kept, 0]
        if played.period == last - 1:
            np.add.at(outcomes, (own, met), 1 / own.shape[1])
    return counts, outcomes, [np.eye(n, dtype=np.int8)[seat] for seat, n in zip(moves, shape)]


def _seated(counts: Array) -> list[Array]:
    """Split the counts of groups of two. The lower of their actions goes to the first seat."""
    first = np.eye(counts.shape[2], dtype=int)[(counts > 0).argmax(axis=2)]
    return [first, counts - first]


def _count_outcomes(weights: list[Array]) -> Array:
    """Count the runs in each region, or pair of regions, from each side's weights by run."""
    return weights[0].sum(axis=0) if len(weights) == 1 else weights[0].T @ weights[1]


def _largest_variance(paths: Paths) -> float:
    """Look at the regions, the joint outcomes, and each period's shares."""
    regions = [region_weights(counts).mean(axis=0) for counts in paths.last_counts]
    variances = [chance * (1 - chance) for chance in [paths.chances, *regions]]
    variances += [spread.variance for spread in paths.by_period]
    return max(variance.max() for variance in variances)
