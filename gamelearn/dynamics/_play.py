"""Populations that learn, in many runs at once. Arrays keep the runs innermost in memory."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.dynamics._arena import Arena
from gamelearn.dynamics._feedback import Feedback


class Rule(Protocol):
    """The two methods of a dynamic that say how a population learns."""

    def start(self, proba: Array, payoffs: Array) -> Any: ...

    def update(self, state: Any, feedback: Feedback) -> tuple[Any, Array]: ...


class Populations:
    """The state of each population, and its probabilities ``proba`` for the coming period."""

    def __init__(self, rule: Rule, arena: Arena, proba: Sequence[Array], n_runs: int) -> None:
        self._rule = rule
        self.proba = [np.broadcast_to(p, (n_runs, p.shape[-1])).copy(order="F") for p in proba]
        self._states = [rule.start(p.copy("F"), own) for p, own in zip(self.proba, arena.payoffs)]

    def learn(self, feedback: Sequence[Feedback]) -> None:
        """Update each population on what it saw."""
        for side, seen in enumerate(feedback):
            self._states[side], proba = self._rule.update(self._states[side], seen)
            if np.shape(proba) != seen.shares.shape:
                raise self._misfit()
            self.proba[side] = proba.copy("F")  # a rule may go on to change its state in place

    def check(self, proba: Array) -> None:
        """Refuse what is not probabilities along the last axis."""
        if not (proba.min() >= 0 and np.abs(proba.sum(axis=-1) - 1).max() < 1e-9):
            raise self._misfit()

    def _misfit(self) -> ValueError:
        return ValueError(
            f"{type(self._rule).__name__}.update must return its state, and probabilities of "
            "shape (n_runs, n_actions) that sum to 1 in each run."
        )


def observed(arena: Arena, shares: Sequence[Array], n_players: Array | int) -> list[Feedback]:
    """Return what each population sees. ``n_players`` counts a population that plays itself."""
    size = n_players if len(shares) == 1 else None
    return [Feedback(own, shares[i], shares[-1 - i], size) for i, own in enumerate(arena.payoffs)]
