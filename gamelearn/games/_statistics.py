"""What the other members of a group did, as far as a player's payoff depends on it.

An *outcome* is one value of that statistic, and outcomes are numbered from 0. Their chances follow
from the others' mix in closed form, so no profile of the group is ever listed.
"""

import math
from abc import ABC, abstractmethod
from fractions import Fraction

import numpy as np
from scipy import fft
from scipy.special import betainc, binom

from gamelearn._utils.checks import check_option
from gamelearn._utils.typing import Array

#: The statistics of a group count a player's own action too.
STATISTICS = tuple(
    f"{whose}_{measure}"
    for whose in ("others", "group")
    for measure in ("sum", "mean", "min", "max", "median")
)

_MAX_OUTCOMES = 1_000_000
_MAX_MEDIAN_GROUP = 999  # the binomial terms of a larger one overflow
_FINEST_STEP = 10**6  # parts of 1, between actions that are added up
_DECIMALS = 9
_ROUNDING = 1e-15  # of the largest number


class Statistic(ABC):
    """The outcomes that ``n_others`` players can bring about with some ascending actions."""

    #: Where the others stand in each outcome, on the scale of one action: for a sum, their mean.
    levels: Array

    def __init__(self, name: str, actions: Array, n_others: int) -> None:
        self.whose, self.measure = name.split("_")
        self.in_words = self.measure
        self.actions = actions
        self.n_others = n_others

    @abstractmethod
    def chances(self, mixes: Array) -> Array:
        """Return each outcome's chance, if the others draw their actions from a mix."""

    @abstractmethod
    def possible(self, is_played: Array) -> Array:
        """Mark the outcomes that some marked actions can bring about."""

    @abstractmethod
    def met_by(self, members: Array) -> Array:
        """Return the outcome that each member meets. The last axis has a group's actions."""

    @abstractmethod
    def seen(self) -> Array:
        """Return the named statistic, in a shape that broadcasts to own action by outcome."""

    def nearest(self, levels: Array) -> Array:
        """Return the outcome whose level is nearest to each of some."""
        distinct, firsts = np.unique(self.levels, return_index=True)
        return firsts[nearest_of(distinct, levels)]

    def labels(self) -> tuple[str, ...]:
        """Name the outcomes."""
        return number_labels(self.levels)


class Total(Statistic):
    """The others' sum. Its distribution is a convolution."""

    def __init__(self, name: str, actions: Array, n_others: int) -> None:
        super().__init__(name, actions, n_others)
        self._steps, step = _on_a_grid(actions, n_others)
        self._n_sums = int(self._steps[-1]) * n_others + 1
        self._sums = np.flatnonzero(self._reachable(self._steps))
        self.totals = _as_on_paper(n_others * actions[0] + self._sums * float(step))
        self.levels = _as_on_paper(self.totals / n_others)

    def chances(self, mixes: Array) -> Array:
        on_grid = np.zeros((*mixes.shape[:-1], self._steps[-1] + 1))
        on_grid[..., self._steps] = mixes
        length = fft.next_fast_len(self._n_sums, real=True)
        convolved = fft.irfft(fft.rfft(on_grid, length) ** self.n_others, length)
        return convolved[..., self._sums].clip(min=0)

    def possible(self, is_played: Array) -> Array:
        return self._reachable(self._steps[is_played])[self._sums]

    def met_by(self, members: Array) -> Array:
        steps = self._steps[members]
        return np.searchsorted(self._sums, steps.sum(axis=-1, keepdims=True) - steps)

    def seen(self) -> Array:
        if self.whose == "others":
            return self.totals if self.measure == "sum" else self.levels
        n_counted = 1 if self.measure == "sum" else self.n_others + 1
        return np.array([_as_on_paper((self.totals + own) / n_counted) for own in self.actions])

    def labels(self) -> tuple[str, ...]:
        return number_labels(self.totals if self.measure == "sum" else self.levels)

    def _reachable(self, steps: Array) -> Array:
        """Mark the sums of ``n_others`` steps. Their number doubles with each binary digit."""
        one = np.bincount(steps) > 0
        reached = one
        for digit in f"{self.n_others:b}"[1:]:
            reached = _sums_of(reached, reached)
            if digit == "1":
                reached = _sums_of(reached, one)
        return np.pad(reached, (0, self._n_sums - len(reached)))


class Ranked(Statistic):
    """The others' action of one rank: their lowest, their highest or their middle one."""

    def __init__(self, name: str, actions: Array, n_others: int, rank: int) -> None:
        super().__init__(name, actions, n_others)
        self._rank = rank
        self.levels = actions

    def chances(self, mixes: Array) -> Array:
        return _rank_chances(mixes, self._rank, self.n_others)

    def possible(self, is_played: Array) -> Array:
        return is_played

    def met_by(self, members: Array) -> Array:
        return _ranked_other(members, self._rank)

    def seen(self) -> Array:
        if self.whose == "others":
            return self.levels
        extreme = np.minimum if self.measure == "min" else np.maximum
        return extreme(self.actions[:, None], self.levels)


class MiddlePair(Statistic):
    """The two middle actions of an even number of others. The group's median lies between."""

    def __init__(self, name: str, actions: Array, n_others: int) -> None:
        super().__init__(name, actions, n_others)
        self.in_words = "two middle actions"
        self._half = n_others // 2
        self._lower, self._upper = np.triu_indices(len(actions))
        self.levels = _as_on_paper((actions[self._lower] + actions[self._upper]) / 2)

    def chances(self, mixes: Array) -> Array:
        # If the two differ, half of the others are at most the lower, and half at least the upper.
        half = self._half
        at_most = 2 * mixes.cumsum(axis=-1)
        at_least = 2 * mixes[..., ::-1].cumsum(axis=-1)[..., ::-1]
        of_lower = np.diff(at_most**half, prepend=0)
        of_upper = -np.diff(at_least**half, append=0)
        even_split = binom(2 * half, half) / 4.0**half
        table = even_split * np.triu(of_lower[..., :, None] * of_upper[..., None, :], k=1)
        alike = _rank_chances(mixes, half - 1, self.n_others) - table.sum(axis=-1)
        apart = table[..., self._lower, self._upper]
        return np.where(self._lower == self._upper, alike[..., self._lower], apart).clip(min=0)

    def possible(self, is_played: Array) -> Array:
        return is_played[self._lower] & is_played[self._upper]

    def met_by(self, members: Array) -> Array:
        numbers = np.zeros((len(self.actions), len(self.actions)), dtype=np.int64)
        numbers[self._lower, self._upper] = np.arange(len(self._lower))
        return numbers[_ranked_other(members, self._half - 1), _ranked_other(members, self._half)]

    def seen(self) -> Array:
        if self.whose == "others":
            return self.levels
        return self.actions[:, None].clip(self.actions[self._lower], self.actions[self._upper])

    def labels(self) -> tuple[str, ...]:
        names = number_labels(self.actions)
        return tuple(f"{names[low]} and {names[up]}" for low, up in zip(self._lower, self._upper))


def make_statistic(name: str, actions: Array, n_players: int) -> Statistic:
    """Return what must be known of the others, for one of the ``STATISTICS``."""
    check_option(name, "statistic", STATISTICS)
    n_others = n_players - 1
    _, measure = name.split("_")
    if measure in ("sum", "mean"):
        return Total(name, actions, n_others)
    if measure == "min":
        return Ranked(name, actions, n_others, rank=0)
    if measure == "max":
        return Ranked(name, actions, n_others, rank=n_others - 1)
    if name == "group_median" and n_players % 2 == 0:
        raise ValueError(f"A group's median needs an odd number of players; got {n_players}.")
    if n_others % 2:
        return Ranked(name, actions, n_others, rank=n_others // 2)
    if n_players > _MAX_MEDIAN_GROUP:
        raise ValueError(f"A median is of up to {_MAX_MEDIAN_GROUP} players; got {n_players:,}.")
    return MiddlePair(name, actions, n_others)


def nearest_of(ascending: Array, numbers: Array) -> Array:
    """Return the place of the value that is nearest to each number; of two, the higher."""
    return np.searchsorted((ascending[:-1] + ascending[1:]) / 2, numbers, side="right")


def number_labels(numbers: Array) -> tuple[str, ...]:
    """Write numbers as people do, without the rounding of floats."""
    return tuple(f"{number:z.12g}" for number in numbers)


def _as_on_paper(numbers: Array) -> Array:
    """Restore short decimals, so that 0.1 + 0.2 reaches a threshold of 0.3 and does not pass it."""
    short = numbers.round(_DECIMALS)
    return np.where(np.abs(numbers - short) <= _ROUNDING * np.abs(numbers).max(), short, numbers)


def _on_a_grid(actions: Array, n_others: int) -> tuple[Array, Fraction]:
    """Count each action in whole steps from the lowest, and return the step too."""
    gaps = [Fraction(gap).limit_denominator(_FINEST_STEP) for gap in actions - actions[0]]
    parts = math.lcm(*(gap.denominator for gap in gaps))
    step = Fraction(math.gcd(*(int(gap * parts) for gap in gaps)), parts)
    if len(set(gaps)) < len(gaps) or gaps[-1] / step * n_others >= _MAX_OUTCOMES:
        raise ValueError(
            f"The sum of {n_others:,} players' actions may take over {_MAX_OUTCOMES:,} values, "
            "which is the limit. Take fewer actions, at even steps."
        )
    return np.array([int(gap / step) for gap in gaps]), step


def _sums_of(first: Array, second: Array) -> Array:
    """Mark the sums of a number that is marked in one array, and one marked in the other."""
    n_sums = len(first) + len(second) - 1
    length = fft.next_fast_len(n_sums, real=True)
    n_ways = fft.irfft(fft.rfft(first, length) * fft.rfft(second, length), length)
    return n_ways[:n_sums] > 0.5


def _rank_chances(mixes: Array, rank: int, n_draws: int) -> Array:
    """Return the distribution of one rank, from 0, by the binomial tails of the mixes."""
    at_most = betainc(rank + 1, n_draws - rank, mixes.cumsum(axis=-1).clip(0, 1))
    return np.diff(at_most, prepend=0)


def _ranked_other(members: Array, rank: int) -> Array:
    """Return the action of some rank among each member's others."""
    in_order = np.sort(members, axis=-1)
    own_rank, next_rank = in_order[..., [rank]], in_order[..., [rank + 1]]
    return np.where(members <= own_rank, next_rank, own_rank)
