"""Simulating subjects who each draw their own parameters."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.dynamics._arena import Role
from gamelearn.dynamics._feedback import Feedback
from gamelearn.dynamics._filter import MakeRule
from gamelearn.dynamics._play import Rule
from gamelearn.estimation import LikelihoodModel, median_values

#: Returns the rule of so many new subjects.
DrawRule: TypeAlias = Callable[[int, np.random.Generator], Rule]

#: The draws that subjects share, in a chunk of runs, if their rule takes only one at a time.
_MOST_KINDS = 64


def draw_rule(
    model: LikelihoodModel,
    make_rule: MakeRule,
    n_subjects: int,
    rng: np.random.Generator,
    *,
    vectorized: bool,
) -> Rule:
    """Return the rule of some new subjects, each of whom keeps one draw of what varies."""
    variation = model.variation()
    if not variation.random:
        return make_rule([median_values(model)], 1)
    n_draws = n_subjects if vectorized else min(n_subjects, _MOST_KINDS)
    draws = rng.standard_normal((len(variation.random), n_draws))
    if vectorized:
        return make_rule([variation.at(model.values(), draws[:, None])], n_subjects)
    rules = [make_rule([own], 1) for own in variation.each(model.values(), draws)]
    return Crowd(rules, [slice(place, None, n_draws) for place in range(n_draws)])


class Crowd:
    """The rule of subjects who are dealt out to several rules."""

    def __init__(self, rules: Sequence[Rule], members: Sequence[Array | slice]) -> None:
        self._rules = rules
        self._members = members

    def begin(self, proba: Array, role: Role) -> tuple[list[Any], Array]:
        """Let each rule begin."""
        pairs = zip(self._rules, self._members)
        return self._joined([rule.begin(proba[rows], _of(role, rows)) for rule, rows in pairs])

    def update(self, state: list[Any], feedback: Feedback) -> tuple[list[Any], Array]:
        """Show each rule what its subjects saw."""
        results = []
        for rule, rows, own in zip(self._rules, self._members, state):
            results.append(rule.update(own, feedback.take(rows)))
        return self._joined(results)

    def _joined(self, results: list[tuple[Any, Array]]) -> tuple[list[Any], Array]:
        states, parts = zip(*results)
        proba = np.empty((sum(map(len, parts)), parts[0].shape[1]), order="F")
        for rows, part in zip(self._members, parts):
            proba[rows] = part
        return list(states), proba


def _of(role: Role, rows: Array | slice) -> Role:
    return role.within(lambda: role.setting.take(rows))
