"""Following one block of observed play, one period ahead."""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import combinations, pairwise
from math import comb, prod
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import logsumexp
from scipy.stats import multinomial

from gamelearn._utils.random import make_rng
from gamelearn._utils.stats import TINY
from gamelearn._utils.typing import Array
from gamelearn.datasets import RepeatedPlay, first_members
from gamelearn.dynamics._arena import Initial, first_proba, initial_name, make_arena
from gamelearn.dynamics._blocks import Block, Side
from gamelearn.dynamics._feedback import Feedback, SubjectFeedback
from gamelearn.dynamics._first_period import FirstPeriod
from gamelearn.dynamics._play import Populations, Rule, misfit
from gamelearn.dynamics._setting import Setting, recorded_setting
from gamelearn.dynamics._units import PayoffRange
from gamelearn.estimation import Varied

#: Makes a rule from some sets of values, each of which is to serve so many agents in a row.
MakeRule: TypeAlias = Callable[[Sequence[Varied], int], Rule]

_MAX_OUTCOMES = 1000  # of a sampled period 0; of more, a sample of this size is followed
_VALUES_PER_PASS = 16_000  # a rule's arrays then stay in the cache


class Cells(NamedTuple):
    """The distinct choices of one side, in the order of their steps.

    A *cell* is one action of one agent at one step, and ``counts`` says how many chose it.
    """

    of_records: Array  # the cell of each of the side's records
    actions: Array
    agents: Array
    counts: Array
    at_step: list[slice]


class Forecast(NamedTuple):
    """What is predicted at one step."""

    proba: list[Array]  # for each side, (n_actions, n_candidates, n_agents)
    #: A sampled period 0 ties a period's choices together. This is each one's equal part of what
    #: that adds to the log-likelihood, of shape (n_candidates, n_agents).
    bonus: Array | None = None


#: Follows a block under some sets of values, as :meth:`Filter.forecasts` does.
Forecasts: TypeAlias = Callable[["Filter", Sequence[Varied]], Iterator[Forecast]]


class Filter:
    """Follows one block, under one or several *candidates*, which are sets of parameter values.

    ``_blocks`` defines agents and steps. A rule sees each of the block's agents once for each
    candidate. A sampled period 0 is not observed. Each agent is then followed under every outcome
    of that period, or under a fixed sample of them, and the outcomes are weighed by Bayes' rule.
    """

    def __init__(
        self, block: Block, play: RepeatedPlay, initial: Initial, payoff_range: PayoffRange
    ) -> None:
        arena = make_arena(block.game, block.n_populations, payoff_range)
        self.sides = block.sides
        self.roles = [arena.roles[side.role] for side in block.sides]
        n_lessons, _, self.n_agents = block.sides[0].shares.shape
        self.n_steps = n_lessons + 1
        self.cells = [_find_cells(side, play, self.n_steps) for side in block.sides]

        self._find_setting: Callable[[], Setting] | None = None
        self._is_of_subjects = block.sizes is None
        if self._is_of_subjects:
            (side,) = block.sides
            records = side.records[first_members(side.agents)]
            self._find_setting = cache(partial(recorded_setting, play, records))

        name = initial_name(initial)
        #: Each side's starting probabilities, of shape (n_actions, n_agents).
        self.first: list[Array]
        if name == "actual":
            self.first = [_first_shares(play, block.runs, side.role) for side in block.sides]
        elif isinstance(initial, FirstPeriod):
            self.first = [initial.in_runs(role.game, play, block.runs).T for role in self.roles]
        else:
            first = first_proba(initial, arena)
            self.first = [np.tile(first[side.role][:, None], self.n_agents) for side in block.sides]
        has_period0 = name in ("period0", "period0_sampled")
        #: Whether the agents are single subjects, who start from ``first``.
        self.is_plain = self._is_of_subjects and not has_period0
        self._period0: list[Feedback] = []
        self._log_prior = np.zeros(1)  # of each outcome of period 0
        if has_period0:
            self._imagine_period0(block, is_sampled=name == "period0_sampled")

    def log_proba(self, make_rule: MakeRule, candidates: Sequence[Varied]) -> Array:
        """Return the log-probability of each cell of each side, with a row for each candidate."""
        n_values = sum(first.size for first in self.first) * len(self._log_prior)
        size = max(1, _VALUES_PER_PASS // n_values)
        passes = [candidates[start : start + size] for start in range(0, len(candidates), size)]
        return np.concatenate([self._one_pass(make_rule, some) for some in passes])

    @property
    def n_terms(self) -> int:
        """The number of cells of all sides."""
        return sum(len(cells.agents) for cells in self.cells)

    def of_cells(self, kept: Array) -> "Filter":
        """Return a copy with only some ascending cells of single subjects, and their agents."""
        (side,), (cells,), (first,) = self.sides, self.cells, self.first
        agents, renumbered = np.unique(cells.agents[kept], return_inverse=True)
        edges = np.searchsorted(kept, [0, *(here.stop for here in cells.at_step)]).tolist()
        part = copy.copy(self)
        part.n_agents = len(agents)
        part.first = [first[:, agents]]
        part._find_setting = partial(self._setting_of, agents)
        shares, seen = side.shares.take(agents, axis=2), side.seen.take(agents, axis=2)
        part.sides = [side._replace(shares=shares, seen=seen)]
        at_step = [slice(start, stop) for start, stop in pairwise(edges)]
        part.cells = [
            cells._replace(actions=cells.actions[kept], agents=renumbered, at_step=at_step)
        ]
        return part

    def leaning_toward(self, action: int, weight: float) -> "Filter":
        """Return a copy whose first period puts some more weight on one action."""
        leaning = copy.copy(self)
        goals = [np.eye(len(first))[:, [min(action, len(first) - 1)]] for first in self.first]
        leaning.first = [first + weight * (goal - first) for first, goal in zip(self.first, goals)]
        return leaning

    def forecasts(self, make_rule: MakeRule, candidates: Sequence[Varied]) -> Iterator[Forecast]:
        """Yield each step's forecast, which holds until the next is asked for."""
        n_candidates = len(candidates)
        n_outcomes = len(self._log_prior)
        rule = make_rule(candidates, self.n_agents * n_outcomes)
        steps = self._follow(rule, n_candidates)
        if n_outcomes > 1:
            yield from self._weigh_outcomes(steps, n_candidates)
            return
        for proba in steps:
            yield Forecast([side.T.reshape(-1, n_candidates, self.n_agents) for side in proba])

    def feedback(self, step: int, n_candidates: int = 1) -> list[Feedback]:
        """Return what each side sees after a step."""
        feedback: list[Feedback] = []
        for role, side in zip(self.roles, self.sides):
            shares = self._spread(side.shares[step], n_candidates)
            seen = self._spread(side.seen[step], n_candidates)
            if self._is_of_subjects:
                feedback.append(SubjectFeedback(role.payoffs, shares, seen))
                continue
            n_players = None
            if side.n_players is not None:
                n_players = self._spread(side.n_players[step], n_candidates)
            feedback.append(Feedback(role.payoffs, shares, seen, n_players))
        return feedback

    def _spread(self, by_agent: Array, n_candidates: int) -> Array:
        """Turn a column for each agent into a row for each candidate, agent and outcome."""
        if len(self._log_prior) > 1:
            by_agent = by_agent.repeat(len(self._log_prior), axis=1)
        if n_candidates > 1:
            by_agent = by_agent[:, None].repeat(n_candidates, axis=1).reshape(len(by_agent), -1)
        return by_agent.T

    def _setting_of(self, agents: Array) -> Setting:
        assert self._find_setting is not None
        return self._find_setting().take(agents)

    def _one_pass(self, make_rule: MakeRule, candidates: Sequence[Varied]) -> Array:
        chosen = [np.empty((len(cells.agents), len(candidates))) for cells in self.cells]
        for step, (proba, bonus) in enumerate(self.forecasts(make_rule, candidates)):
            for side, cells in enumerate(self.cells):
                here = cells.at_step[step]
                chosen[side][here] = proba[side][cells.actions[here], :, cells.agents[here]]
                if bonus is not None:
                    chosen[side][here] *= np.exp(bonus[:, cells.agents[here]].T)
        terms = chosen[0] if len(chosen) == 1 else np.concatenate(chosen)
        if not terms.min() >= 0:
            raise misfit(make_rule(candidates, 1))
        return np.log(np.maximum(terms, TINY, out=terms), out=terms).T

    def _follow(self, rule: Rule, n_candidates: int) -> Iterator[list[Array]]:
        """Yield each side's probabilities at each step, by candidate, agent and outcome."""
        first = [self._spread(side, n_candidates) for side in self.first]
        agents = self._spread(np.arange(self.n_agents)[None], n_candidates)[:, 0]
        roles = self.roles
        if self._find_setting is not None:
            roles = [role.within(partial(self._setting_of, agents)) for role in roles]
        populations = Populations([rule] * len(first), roles, first)
        if self._period0:
            n_copies = n_candidates * self.n_agents
            populations.learn([_tiled(feedback, n_copies) for feedback in self._period0])
        for step in range(self.n_steps):
            if step > 0:
                populations.learn(self.feedback(step - 1, n_candidates))
            if n_candidates == 1:  # a search in batches ends with its best values alone
                populations.check()
            yield populations.proba

    def _weigh_outcomes(
        self, steps: Iterator[list[Array]], n_candidates: int
    ) -> Iterator[Forecast]:
        """Average each step's probabilities over the outcomes of period 0, given earlier play."""
        shape = -1, n_candidates, self.n_agents, len(self._log_prior)
        log_weights = np.tile(self._log_prior, (n_candidates, self.n_agents, 1))
        for step, proba in enumerate(steps):
            counts = [self._counts(side, step) for side in range(len(self.sides))]
            by_outcome = [side.T.reshape(shape) for side in proba]
            means = [(side * np.exp(log_weights)).sum(axis=-1) for side in by_outcome]

            # Bayes' rule. Its denominator is the likelihood of the step's choices together.
            log_weights += _log_likelihood(counts, by_outcome)
            together = logsumexp(log_weights, axis=-1)
            log_weights -= together[..., None]

            apart = _log_likelihood(counts, [side[..., None] for side in means])[..., 0]
            n_choices = sum(side.sum(axis=0) for side in counts)
            yield Forecast(means, bonus=(together - apart) / np.maximum(n_choices, 1))

    def _imagine_period0(self, block: Block, *, is_sampled: bool) -> None:
        """Find what may have been seen in a period of uniform play, and each outcome's chance."""
        sizes = block.sizes or [1, 1]  # a single subject imagines a single opponent
        n_actions = len(self.roles[0].labels)
        uniform = [np.full(n_actions, 1 / n_actions), self.roles[0].at_random][: len(sizes)]
        if is_sampled:
            shares, self._log_prior = _outcomes(uniform, sizes)
        else:
            shares = [proba[None] for proba in uniform]
        n_players = sizes[0] if len(sizes) == 1 else None
        opposing_shares = shares[::-1]  # a lone population meets itself
        for role, played, met in zip(self.roles, shares, opposing_shares):
            self._period0.append(Feedback(role.payoffs, played, met, n_players))

    def _counts(self, side: int, step: int) -> Array:
        """Return a side's choices at a step, by action and agent."""
        cells = self.cells[side]
        here = cells.at_step[step]
        counts = np.zeros(self.first[side].shape)
        counts[cells.actions[here], cells.agents[here]] = cells.counts[here]
        return counts


def _first_shares(play: RepeatedPlay, runs: Array, role: int) -> Array:
    """Return how one population of some runs began, by action and run; uniform if nobody chose."""
    distinct, places = np.unique(runs, return_inverse=True)
    shares = []
    for run in distinct:
        counts = play.observed[run].counts[role]
        first = counts[counts.any(axis=1).argmax()] if counts.any() else np.ones(counts.shape[1])
        shares.append(first / first.sum())
    return np.transpose(shares)[:, places]


def _log_likelihood(counts: list[Array], proba: list[Array]) -> Array:
    """Return the log-likelihood of a step's choices, by candidate, agent and outcome."""
    by_side = []
    for side_counts, side_proba in zip(counts, proba):
        log_proba = np.log(np.maximum(side_proba, TINY))
        # The axes are action, candidate, agent and outcome.
        by_side.append(np.einsum("al,aclo->clo", side_counts, log_proba))
    return np.sum(by_side, axis=0)


def _find_cells(side: Side, play: RepeatedPlay, n_steps: int) -> Cells:
    shape = n_steps, *side.shares.shape[1:]
    keys = np.ravel_multi_index((side.steps, play.record_actions[side.records], side.agents), shape)
    keys, of_records = np.unique(keys, return_inverse=True)
    steps, actions, agents = map(np.ascontiguousarray, np.unravel_index(keys, shape))
    edges = np.searchsorted(steps, np.arange(n_steps + 1)).tolist()
    counts = np.bincount(of_records, weights=play.weights[side.records], minlength=len(keys))
    at_step = [slice(start, stop) for start, stop in pairwise(edges)]
    return Cells(of_records, actions, agents, counts, at_step)


def _tiled(feedback: Feedback, n_copies: int) -> Feedback:
    shares = np.tile(feedback.shares.T, n_copies).T
    other_shares = np.tile(feedback.other_shares.T, n_copies).T
    return Feedback(feedback.payoffs, shares, other_shares, feedback.n_players)


def _outcomes(proba: list[Array], sizes: list[int]) -> tuple[list[Array], Array]:
    """Return each population's shares in the outcomes of a period, and their log-chances."""
    populations = list(zip(sizes, proba))
    n_outcomes = prod(comb(size + len(chances) - 1, size) for size, chances in populations)
    if n_outcomes > _MAX_OUTCOMES:
        rng = make_rng(0)
        counts = [rng.multinomial(size, chances, _MAX_OUTCOMES) for size, chances in populations]
        log_chances = np.full(_MAX_OUTCOMES, -np.log(_MAX_OUTCOMES))
    else:
        splits = [_compositions(size, len(chances)) for size, chances in populations]
        # An outcome takes one split of each population.
        picks = np.indices([len(side) for side in splits]).reshape(len(splits), -1)
        counts = [side[pick] for side, pick in zip(splits, picks)]
        log_chances = np.zeros(n_outcomes)
        for side, (size, chances) in zip(counts, populations):
            log_chances += multinomial.logpmf(side, size, chances)
    return [side / size for side, size in zip(counts, sizes)], log_chances


def _compositions(total: int, n_parts: int) -> Array:
    """List every way to split ``total`` into ``n_parts`` counts, by stars and bars."""
    bars = np.array(list(combinations(range(total + n_parts - 1), n_parts - 1)))
    return np.diff(bars, prepend=-1, append=total + n_parts - 1) - 1
