"""Following observed runs, one period ahead."""

from collections.abc import Iterator
from itertools import combinations
from math import comb, prod
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, logsumexp
from scipy.stats import multinomial

from gamelearn._utils.random import make_rng
from gamelearn._utils.stats import TINY, log_likelihood
from gamelearn._utils.typing import Array
from gamelearn.dynamics._arena import Initial, PayoffRange, first_proba, make_arena
from gamelearn.dynamics._feedback import Feedback
from gamelearn.dynamics._play import Populations, Rule, observed

_MAX_OUTCOMES = 1000
_MAX_KEPT_OUTCOMES = 16  # beyond this, keeping the feedback costs more memory than it saves time


class Block(NamedTuple):
    """Runs that share a game and their first period's sizes. Short runs end in zeros."""

    places: list[int]
    game: Array
    counts: list[Array]  # for each population, (n_runs, n_periods, n_actions)


class Forecasts(NamedTuple):
    """Each period's predictions, given the earlier periods."""

    proba: list[Array]  # for each population, (n_runs, n_periods, n_actions)
    log_likelihood: Array  # (n_runs, n_periods)


class Filter:
    """Follows one block of runs.

    A sampled period 0 is not observed. Each run is then followed under every outcome of that
    period, or under a fixed sample of them, and the outcomes are weighed by Bayes' rule.
    """

    def __init__(self, block: Block, initial: Initial, payoff_range: PayoffRange) -> None:
        self._arena = make_arena(block.game, len(block.counts), payoff_range)
        self._sizes = [int(own[0, 0].sum()) for own in block.counts]
        self._n_runs, name = len(block.places), initial if isinstance(initial, str) else None
        first = first_proba(initial, self._arena)
        self._period0: list[Array] | None = None
        self._log_prior = np.zeros(1)
        if name == "actual":
            first = [own[:, 0] / size for own, size in zip(block.counts, self._sizes)]
        elif name == "period0":
            self._period0 = [own[None] for own in first]
        elif name == "period0_sampled":
            self._period0, self._log_prior = _outcomes(first, self._sizes)
        self._first, self._counts = first, block.counts
        self._kept = list(self._feedback()) if len(self._log_prior) <= _MAX_KEPT_OUTCOMES else None

    def log_proba(self, rule: Rule) -> list[Array]:
        """Return each population's log-probabilities, of shape (n_runs, n_periods, n_actions).

        A sampled period 0 ties a period's choices together. Each then takes an equal part of
        what that adds to the likelihood.
        """
        if len(self._log_prior) == 1:
            proba = [side[:, :, 0].swapaxes(0, 1) for side in self._predict(rule)]
            return [np.log(np.maximum(side, TINY)) for side in proba]
        proba, together = self(rule)
        apart = sum(map(log_likelihood, self._counts, proba))
        n_choices = sum(counts.sum(axis=2) for counts in self._counts)
        bonus = (together - apart) / np.maximum(n_choices, 1)
        return [np.log(np.maximum(side, TINY)) + bonus[:, :, None] for side in proba]

    def __call__(self, rule: Rule) -> Forecasts:
        proba = self._predict(rule)
        fit = np.zeros(proba[0].shape[:-1])
        for side, counts in zip(proba, self._counts):
            fit += log_likelihood(counts.swapaxes(0, 1)[:, :, None], side)
        log_weights = self._log_prior + np.concatenate([fit[:1] * 0, fit[:-1].cumsum(axis=0)])
        log_weights = log_softmax(log_weights, axis=2)
        means = [np.einsum("tro,troa->rta", np.exp(log_weights), side) for side in proba]
        return Forecasts(means, logsumexp(log_weights + fit, axis=2).T)

    def _predict(self, rule: Rule) -> list[Array]:
        """Return each population's probabilities by period, run, outcome of period 0 and action."""
        n_runs, n_outcomes = self._n_runs, len(self._log_prior)
        populations = Populations(rule, self._arena, self._first, n_runs * n_outcomes)
        steps = [tuple(populations.proba)] if self._period0 is None else []
        for feedback in self._kept or self._feedback():
            populations.learn(feedback)
            steps.append(tuple(populations.proba))
        proba = [
            np.array([own.T for own in side]).mT.reshape(len(steps), n_runs, n_outcomes, -1)
            for side in zip(*steps)
        ]
        for side in proba:
            populations.check(side)
        return proba

    def _feedback(self) -> Iterator[list[Feedback]]:
        """Yield what is seen after period 0, if any, and after each period but the last."""
        if self._period0 is not None:
            tiled = [np.tile(own.T, self._n_runs).T for own in self._period0]
            yield observed(self._arena, tiled, self._sizes[0])
        for period in range(self._counts[0].shape[1] - 1):
            counts = [
                own[:, period].T.repeat(len(self._log_prior), axis=1).T for own in self._counts
            ]
            # A run that has ended learns from made-up play, which nothing reads.
            counts = [own + ~own.any(axis=1, keepdims=True) for own in counts]
            totals = [own.sum(axis=1, keepdims=True) for own in counts]
            yield observed(self._arena, [own / n for own, n in zip(counts, totals)], totals[0])


def _outcomes(proba: list[Array], sizes: list[int]) -> tuple[list[Array], Array]:
    """Return each population's shares in the outcomes of a period, and their log-chances."""
    if prod(comb(n + len(p) - 1, n) for p, n in zip(proba, sizes)) > _MAX_OUTCOMES:
        rng = make_rng(0)
        shares = [rng.multinomial(n, p, _MAX_OUTCOMES) / n for p, n in zip(proba, sizes)]
        return shares, np.full(_MAX_OUTCOMES, -np.log(_MAX_OUTCOMES))
    ways = [_compositions(n, len(p)) for p, n in zip(proba, sizes)]
    picks = np.indices([len(own) for own in ways]).reshape(len(ways), -1)
    counts = [own[pick] for own, pick in zip(ways, picks)]
    log_chance = np.sum([multinomial.logpmf(*each) for each in zip(counts, sizes, proba)], axis=0)
    return [own / n for own, n in zip(counts, sizes)], log_chance


def _compositions(total: int, n_parts: int) -> Array:
    bars = np.array(list(combinations(range(total + n_parts - 1), n_parts - 1)))
    return np.diff(bars, prepend=-1, append=total + n_parts - 1) - 1
