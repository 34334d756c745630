"""What the history of play says about each action, as features that suit any game.

Features have the shape (n_agents, n_actions), or one that broadcasts to it. None depends on the
order of the actions or on the unit of the payoffs.
"""

from collections import deque
from math import prod
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.dynamics._arena import Role
from gamelearn.dynamics._feedback import Feedback
from gamelearn.games import unit_payoffs

_FADING_RATES = 0.5, 0.8, 0.95
_N_LAGS = 4
_TIE = 1e-9  # of the payoff range
_MOST_OUTCOMES = 16  # in larger games an outcome recurs too seldom to learn from
_HABIT_RATES = 0.85, 1.0
_HABIT_PRIOR = 1.0  # periods of uniform play that every habit starts with
_N_DECIMALS = 5  # of a feature, so that rounding errors tell nothing apart


class _Trait(NamedTuple):
    """Something that sorts the actions of each agent into a few classes."""

    classes: Array  # it broadcasts to (n_agents, n_actions)
    n_classes: int


class _Habit:
    """How often each agent chose an action of some kind, out of the times that it was on offer."""

    def __init__(self, n_agents: int, n_kinds: int, rate: float) -> None:
        self._chosen = np.zeros((n_agents, n_kinds))
        self._offered = np.zeros((n_agents, n_kinds))
        self._agents = np.arange(n_agents)[:, None]
        self._rate = rate

    def learn(self, kinds: Array, shares: Array) -> None:
        cells = self._agents, kinds
        self._chosen[cells] *= self._rate
        self._offered[cells] *= self._rate
        np.add.at(self._chosen, cells, shares)
        np.add.at(self._offered, cells, 1.0)

    def strength(self, kinds: Array) -> Array:
        """Return the log of how many times more often than by chance each action's kind won."""
        cells = self._agents, kinds
        hits = kinds.shape[1] * self._chosen[cells] + _HABIT_PRIOR
        return np.log(hits / (self._offered[cells] + _HABIT_PRIOR))


class History:
    """A summary of the past of some subjects or populations, which have one role."""

    def __init__(self, role: Role, n_agents: int) -> None:
        self._ours, *theirs = unit_payoffs(role.game[None])[0]
        self._theirs = theirs[0] if theirs else np.zeros_like(self._ours)  # unknown in a group
        self.shape = n_agents, len(self._ours)
        self._n_periods = 0
        self._lags = deque([self._nothing_seen()] * _N_LAGS, maxlen=_N_LAGS)  # the latest first
        self._fading = {rate: self._nothing_seen() for rate in _FADING_RATES}
        self._streak = np.zeros(self.shape)
        self._kinds: dict[str, Array] = {}
        self._habits: dict[tuple[str, float], _Habit] = {}
        # The last two cells that were played, numbered from 1; 0 before there was one.
        self._outcomes = deque([np.zeros((n_agents, 1), dtype=int)] * 2, maxlen=2)
        self._sort_actions()

    def learn(self, feedback: Feedback) -> None:
        """Add a period."""
        shares, other_shares = feedback.shares, feedback.other_shares
        for (name, _), habit in self._habits.items():
            habit.learn(self._kinds[name], shares)
        seen = self._describe(shares, other_shares)
        self._lags.appendleft(seen)
        self._n_periods += 1
        for rate, means in self._fading.items():
            weight = (1 - rate) / (1 - rate**self._n_periods)
            for name, value in seen.items():
                means[name] = means[name] + weight * (value - means[name])
        self._streak = (self._streak + 1) * shares
        outcome = shares.argmax(axis=1) * other_shares.shape[1] + other_shares.argmax(axis=1)
        self._outcomes.appendleft(1 + outcome[:, None])
        self._sort_actions()

    def features(self) -> Array:
        """Return the features, of shape (n_agents, n_actions, n_features)."""
        of_actions = {
            "mean payoff": self._ours.mean(axis=1),
            "best payoff": self._ours.max(axis=1),
            "worst payoff": self._ours.min(axis=1),
            "opponent's mean payoff": self._theirs.mean(axis=1),
            "best joint payoff": (self._ours + self._theirs).max(axis=1),
            "streak": np.log1p(self._streak),
        }
        of_agents = {
            "period": np.log1p([self._n_periods]),
            "chance": np.array([1 / self.shape[1]]),
        }
        pasts = {f"lag {lag}": seen for lag, seen in enumerate(self._lags, 1)}
        pasts |= {f"fading at {rate}": means for rate, means in self._fading.items()}
        for when, past in pasts.items():
            for name, value in past.items():
                features = of_actions if value.shape[1] > 1 else of_agents
                features[f"{name}, {when}"] = value
        for (name, rate), habit in self._habits.items():
            of_actions[f"habit {name}, at {rate}"] = habit.strength(self._kinds[name])

        stacked = np.empty((len(of_actions) + len(of_agents), *self.shape), dtype=np.float32)
        for place, value in enumerate([*of_actions.values(), *of_agents.values()]):
            stacked[place] = value
        action_features = stacked[: len(of_actions)]
        action_features -= action_features.mean(axis=2, keepdims=True)
        return np.moveaxis(stacked, 0, 2).round(_N_DECIMALS)

    def _describe(self, shares: Array, other_shares: Array) -> dict[str, Array]:
        """Return what one period says about each action, and in single columns about the agent."""
        values = other_shares @ self._ours.T
        other_values = shares @ self._theirs
        earnings = (shares * values).sum(axis=1, keepdims=True)
        other_earnings = (other_shares * other_values).sum(axis=1, keepdims=True)
        other_replies = _is_best(other_values)
        other_reply = other_replies / other_replies.sum(axis=1, keepdims=True)
        replies = _is_best(values)
        last = self._lags[0]
        return {
            "played": shares,
            "payoff": values,
            "earned": shares * values,
            "best reply": replies,
            "best reply to the best reply": _is_best(other_reply @ self._ours.T),
            "earnings": earnings,
            "opponent's earnings": other_earnings,
            "regret": values.max(axis=1, keepdims=True) - earnings,
            "repeated": (shares * last["played"]).sum(axis=1, keepdims=True),
            "opponent repeated": (replies * last["best reply"]).max(axis=1, keepdims=True),
        }

    def _nothing_seen(self) -> dict[str, Array]:
        of_actions = "played", "payoff", "earned", "best reply", "best reply to the best reply"
        of_agents = "earnings", "opponent's earnings", "regret", "repeated", "opponent repeated"
        blank = dict.fromkeys(of_actions, np.zeros(self.shape))
        return blank | dict.fromkeys(of_agents, np.zeros((self.shape[0], 1)))

    def _sort_actions(self) -> None:
        """Find each action's kind for each habit. Actions of one kind agree in all its traits."""
        for name, traits in self._traits_by_habit().items():
            classes = [np.broadcast_to(trait.classes, self.shape).astype(int) for trait in traits]
            n_classes = [trait.n_classes for trait in traits]
            self._kinds[name] = np.ravel_multi_index(classes, n_classes)
            for rate in _HABIT_RATES:
                if (name, rate) not in self._habits:
                    self._habits[name, rate] = _Habit(self.shape[0], prod(n_classes), rate)

    def _traits_by_habit(self) -> dict[str, list[_Trait]]:
        last, before = self._lags[0], self._lags[1]
        was_played = _yes_or_no(last["played"] > 0.5)
        was_played_before = _yes_or_no(before["played"] > 0.5)
        was_best = _yes_or_no(last["best reply"] > 0.5)
        is_deeper = _yes_or_no(last["best reply to the best reply"] > 0.5)
        had_no_regret = _yes_or_no(last["regret"] < _TIE)
        lead = last["earnings"] - last["opponent's earnings"]
        lost_tied_or_won = _Trait(np.digitize(lead, [-_TIE, _TIE]), n_classes=3)

        n_actions = self.shape[1]
        action = _Trait(np.arange(n_actions), n_actions)
        n_cells = self._ours.size
        outcomes = []
        if n_cells <= _MOST_OUTCOMES:
            outcomes = [_Trait(outcome, 1 + n_cells) for outcome in self._outcomes]
        return {
            "of staying": [was_played],
            "of replying": [was_played, was_best, is_deeper],
            "after a result": [was_played, was_best, is_deeper, had_no_regret, lost_tied_or_won],
            "of turns": [was_played, was_played_before, was_best],
            "after an outcome": [action, *outcomes[:1]],
            "after two outcomes": [action, *outcomes],
        }


def _yes_or_no(is_true: Array) -> _Trait:
    return _Trait(is_true, n_classes=2)


def _is_best(values: Array) -> Array:
    return (values >= values.max(axis=1, keepdims=True) - _TIE).astype(float)
