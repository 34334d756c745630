"""Habits that any rule can be given: staying, moving only a little, and liking round numbers."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from gamelearn._utils.stats import share
from gamelearn._utils.typing import Array
from gamelearn.choice import ROUNDNESS, degrees_of_roundness
from gamelearn.dynamics._arena import Role, action_numbers
from gamelearn.dynamics._feedback import Feedback
from gamelearn.dynamics._play import Rule
from gamelearn.estimation import Parameter
from gamelearn.games import AnyGame

#: Each adds to an action's log-odds.
HABITS = {
    "inertia": Parameter(1.0, -5.0, 10.0, payoff_power=0),
    "nearness": Parameter(2.0, -10.0, 100.0, payoff_power=0),
    "roundness": ROUNDNESS,
}


_LOWEST_TILT = -300.0  # so that some action keeps a weight


def habits_for(games: Iterable[AnyGame]) -> dict[str, Parameter]:
    """Return the parameters of the habits that some games' actions can tell apart."""
    sides = {game.row_labels for game in games}
    can_show = {
        "inertia": True,
        "nearness": max(map(len, sides)) > 2,
        "roundness": any(degrees_of_roundness(action_numbers(side)).any() for side in sides),
    }
    return {name: parameter for name, parameter in HABITS.items() if can_show[name]}


class _State(NamedTuple):
    of_rule: Any
    role: Role


class Habitual:
    """A rule whose choices, from the second period on, are tilted by the habits that it holds."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        # A habit that the games cannot show has no parameter.
        self._inertia = getattr(rule, "inertia", 0.0)
        self._nearness = getattr(rule, "nearness", 0.0)
        self._roundness = getattr(rule, "roundness", 0.0)

    def begin(self, proba: Array, role: Role) -> tuple[_State, Array]:
        """Let the rule begin."""
        of_rule, proba = self._rule.begin(proba, role)
        return _State(of_rule, role), proba

    def update(self, state: _State, feedback: Feedback) -> tuple[_State, Array]:
        """Let the rule learn, and tilt its probabilities."""
        of_rule, proba = self._rule.update(state.of_rule, feedback)
        places = state.role.places
        distances = np.abs(places[:, None] - feedback.shares @ places).T
        tilts = self._inertia * feedback.shares - self._nearness * distances
        tilts += self._roundness * state.role.degrees_of_roundness
        tilts -= tilts.max(axis=1, keepdims=True)  # a subject's own draw may be far out
        tilted = proba * np.exp(np.maximum(tilts, _LOWEST_TILT))
        return state._replace(of_rule=of_rule), share(tilted)
