"""Following all the play of an experiment, one period ahead."""

import copy
import warnings
from collections.abc import Sequence
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from gamelearn._utils.stats import TINY
from gamelearn._utils.typing import Array
from gamelearn.datasets import MISSING, RepeatedPlay, largest_within
from gamelearn.dynamics._arena import Initial, initial_name
from gamelearn.dynamics._blocks import Block, blocks_of_runs, blocks_of_subjects
from gamelearn.dynamics._filter import Filter, Forecasts
from gamelearn.dynamics._matching import matching_to_follow
from gamelearn.dynamics._units import PayoffRange
from gamelearn.estimation import Values

_MOST_AGENTS = 4000  # in a block
_MOST_AGENTS_SAMPLED = 500  # since a sampled period 0 follows each up to 1,000 times
_MOST_CANDIDATES = 100
_MOST_TERMS_AT_ONCE = 2**22  # 32 MB
_NOT_SELECTED = -1

#: The rules of a study, and the types of a mixture, share these for as long as the play is in use.
_known_blocks: WeakKeyDictionary[RepeatedPlay, dict[tuple[int, bool], list[Block]]]
_known_blocks = WeakKeyDictionary()


class Following:
    """Holds what does not depend on a dynamic's parameters, so that a fit computes it once.

    Attributes
    ----------
    matching : str
    filters : list of Filter
    n_terms : int
    terms : ndarray of shape (n_records,)
        Each record's place among the cells of all filters.
    is_first : ndarray of bool of shape (n_records,)
        Whether a record comes before its run or subject has learned anything.
    situations : ndarray of shape (n_records,)
        Equal for records that faced the same: one population in one period of one run, or
        subjects with one role and as much experience.
    """

    def __init__(
        self, play: RepeatedPlay, matching: str, initial: Initial, payoff_range: PayoffRange
    ) -> None:
        # Selected records are still predicted from all that happened in their runs.
        whole, positions = play.surroundings
        self.matching = matching_to_follow(whole, matching)
        histories = None if self.matching == "mean" else whole.record_histories
        is_sampled = initial_name(initial) == "period0_sampled"
        most_agents = _MOST_AGENTS_SAMPLED if is_sampled else _MOST_AGENTS
        blocks = _blocks(play, most_agents, of_subjects=histories is not None)
        if histories is not None:
            _report_unseen(whole, histories)
        self.filters = [Filter(block, whole, initial, payoff_range) for block in blocks]

        terms = np.empty(len(whole.records), dtype=np.int64)
        steps = np.empty_like(terms)
        situations = np.empty_like(terms)
        n_terms = 0
        n_situations = 0
        for follow in self.filters:
            for side, cells in zip(follow.sides, follow.cells):
                terms[side.records] = n_terms + cells.of_records
                n_terms += len(cells.agents)
                steps[side.records] = side.steps
                if histories is None:
                    side_situations = side.steps * follow.n_agents + side.agents
                else:
                    side_situations = side.steps
                situations[side.records] = n_situations + side_situations
                n_situations += side_situations.max(initial=0) + 1
        self.terms = terms[positions]
        self.is_first = steps[positions] == 0
        self.situations = situations[positions]
        self.n_terms = n_terms
        # For each record of the whole, its position among the selected ones.
        self._record_of = np.full(len(whole.records), _NOT_SELECTED)
        self._record_of[positions] = np.arange(len(positions))

    @property
    def n_abreast(self) -> int:
        """The number of sets of values that are best tried in one pass."""
        return int(np.clip(_MOST_TERMS_AT_ONCE // self.n_terms, 1, _MOST_CANDIDATES))

    def leaning_toward(self, action: int, weight: float) -> Self:
        """Return a copy whose first period puts some more weight on one action."""
        leaning = copy.copy(self)
        leaning.filters = [follow.leaning_toward(action, weight) for follow in self.filters]
        return leaning

    def predict(self, forecasts: Forecasts, candidates: Sequence[Values], firsts: Array) -> Array:
        """Return, for each set of values, the log-probability of each record and of its actions.

        The records come first. ``firsts`` holds the column of each one's first action, and then the
        number of columns.
        """
        proba = np.empty((len(candidates), firsts[-1]))
        for follow in self.filters:
            sides = []
            for side, cells in zip(follow.sides, follow.cells):
                kept = np.flatnonzero(self._record_of[side.records] != _NOT_SELECTED)
                kept = kept[np.argsort(side.steps[kept])]
                by_step = np.split(
                    kept, np.searchsorted(side.steps[kept], range(1, follow.n_steps))
                )
                sides.append((side, cells.actions[cells.of_records], by_step))
            for step, forecast in enumerate(forecasts(follow, candidates)):
                for (side, actions, by_step), side_proba in zip(sides, forecast.proba):
                    here = by_step[step]
                    records, agents = self._record_of[side.records[here]], side.agents[here]
                    columns = firsts[records] + np.arange(len(side_proba))[:, None]
                    proba[:, columns] = side_proba[..., agents].swapaxes(0, 1)
                    proba[:, records] = side_proba[actions[here], :, agents].T
                    if forecast.bonus is not None:
                        proba[:, records] *= np.exp(forecast.bonus[:, agents])
        return np.log(np.maximum(proba, TINY, out=proba), out=proba)


def _blocks(play: RepeatedPlay, most_agents: int, *, of_subjects: bool) -> list[Block]:
    known = _known_blocks.setdefault(play, {})
    key = most_agents, of_subjects
    if key not in known:
        whole, positions = play.surroundings
        if of_subjects:
            known[key] = list(blocks_of_subjects(whole, positions, most_agents))
        else:
            known[key] = list(blocks_of_runs(whole, most_agents))
    return known[key]


def _report_unseen(play: RepeatedPlay, histories: Array) -> None:
    last_periods = largest_within(histories, play.record_periods)
    goes_on = play.record_periods < last_periods[histories]
    n_unseen = play.weights[goes_on & (play.record_opponent_actions == MISSING)].sum()
    if n_unseen > 0:
        warnings.warn(
            f"The opponent's action is not known for {n_unseen:,.0f} of the choices, last "
            "periods aside. They count, but their subjects learn nothing from those periods.",
            stacklevel=2,
        )
