"""Strategies of repeated games, as finite automata with trembles."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from gamelearn._utils.labels import label_key
from gamelearn._utils.stats import TINY
from gamelearn._utils.typing import Array
from gamelearn.datasets import STRETCHES, Data, RepeatedPlay, first_members, number_groups
from gamelearn.dynamics._arena import Initial, Role, initial_name
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._feedback import Feedback
from gamelearn.dynamics._matching import BOTH
from gamelearn.estimation import Batched, Likelihood, Parameter, Values

#: A state, the own and the opponent's action (None for any), and the state that follows.
Move: TypeAlias = tuple[str, str | None, str | None, str]

NEGATION = "not "


class _Machine(NamedTuple):
    chances: Array  # of being in each state, (n_runs, n_states)
    actions: Array  # marks the action of each state, (n_states, n_actions)
    moves: Array  # marks the next state, (n_next, n_states, n_actions, n_other_actions)


class Automaton(Dynamic):
    """A strategy with a few states, each of which plays one action.

    It starts afresh in each run or match, and moves on what was really played, trembles included.
    Under mean matching, the players of a population are spread over the states.

    Parameters
    ----------
    plays : mapping of str to str
        Each state's action, by its label. The first state is the start. In a game of two actions,
        "not C" names the one that is not C.
    moves : sequence of (state, own action, opponent's action, next state), default=()
        The first that fits applies, and without one the state stays. None fits any action.
    eps : float, default=0.05
        The chance of playing another action than the state's.
    matching, fixed, by, cluster
        See :class:`Dynamic`. The first period is the strategy's own.
    random, correlated, covariates, subject
        Likewise.

    Examples
    --------
    >>> from gamelearn.games import load_game
    >>> suspicious = Automaton(
    ...     plays={"wary": "Defect", "calm": "Cooperate"},
    ...     moves=[("wary", None, "Cooperate", "calm"), ("calm", None, "Defect", "wary")],
    ...     eps=0,
    ... )
    >>> suspicious.simulate(load_game("prisoners_dilemma"), 1, n_players=2, n_periods=2)
    array([[[0, 2],
            [0, 2]]])
    """

    plays: Mapping[str, str]
    moves: Sequence[Move] = ()
    eps: float = 0.05
    initial: Initial = "uniform"

    parameters: ClassVar = {"eps": Parameter(eps, 0.0, 0.5, payoff_power=0)}
    vectorized: ClassVar = True
    plays_groups: ClassVar = False

    def begin(self, proba: Array, role: Role) -> tuple[_Machine, Array]:
        """Look the actions up in the game, and enter the first state."""
        if not isinstance(self.plays, Mapping) or not self.plays:
            raise ValueError("plays must be a dict from each state's name to its action.")
        actions = np.array([_marks(action, role.labels) for action in self.plays.values()])
        is_vague = actions.sum(axis=1) != 1
        if is_vague.any():
            state = list(self.plays)[is_vague.argmax()]
            raise ValueError(
                f"The state {state!r} must play one action, but {self.plays[state]!r} does not "
                f"name one of {', '.join(role.labels)}."
            )
        chances = np.zeros((len(proba), len(actions)), order="F")
        chances[:, 0] = 1
        machine = _Machine(chances, actions.astype(float), self._tabulate_moves(role))
        return machine, self._play(machine)

    def update(self, state: _Machine, feedback: Feedback) -> tuple[_Machine, Array]:
        """Move to the next state."""
        # The chance of each state, own action and opponent's action, in each run.
        situations = (
            state.chances.T[:, None, None] * feedback.shares.T[:, None] * feedback.other_shares.T
        )
        moved = np.tensordot(state.moves, situations, axes=3)
        state = state._replace(chances=moved.T)
        return state, self._play(state)

    def likelihood(self, data: Data) -> Likelihood:
        """Return the likelihood of the records, which is linear in ``eps``."""
        followed = super().likelihood(data)
        is_rematched = followed.design["matching"] in ("random", BOTH)
        if self.matching == "auto" and is_rematched and isinstance(data, RepeatedPlay):
            _check_matches_named(data)
        if type(self) is not Automaton or initial_name(self.initial) != "uniform":
            return followed
        # Each choice's probability lies on the line between those at the two bounds of eps.
        most = self.parameters["eps"].high
        ends = np.exp(list(followed.batched.each([{"eps": 0.0}, {"eps": most}])))
        # Single subjects' choices lie on two lines only: they follow the strategy, or they don't.
        line_of = number_groups(list(ends))
        steady, shaky = ends[:, first_members(line_of)]

        def one_pass(candidates: Sequence[Values]) -> Array:
            shakiness = np.array([[values["eps"] / most] for values in candidates])
            return np.log(np.maximum(steady + shakiness * (shaky - steady), TINY))

        batched = Batched(one_pass, followed.batched.size)
        return replace(followed, log_proba=batched, terms=line_of[followed.terms], own_sums=None)

    def _play(self, machine: _Machine) -> Array:
        intended = (machine.actions.T @ machine.chances.T).T.clip(max=1)
        return (1 - self.eps) * intended + self.eps / (intended.shape[1] - 1) * (1 - intended)

    def _tabulate_moves(self, role: Role) -> Array:
        states = list(self.plays)
        # For each state, own action and opponent's action. Without a move, the state stays.
        next_states = np.indices((len(states), *role.payoffs.shape))[0]
        for move in reversed(self.moves):  # so that the first to fit is written last
            if isinstance(move, str) or len(move) != 4 or not {move[0], move[3]} <= set(states):
                raise ValueError(
                    "A move must be (state, own action, opponent's action, next state), with "
                    f"states among {', '.join(map(str, states))}; got {move!r}."
                )
            state, action, other_action, next_state = move
            fits = np.outer(_marks(action, role.labels), _marks(other_action, role.other_labels))
            next_states[states.index(state), fits] = states.index(next_state)
        return np.array([next_states == state for state in range(len(states))], dtype=float)


def _check_matches_named(play: RepeatedPlay) -> None:
    """Refuse to carry a strategy from one supergame into the next, for want of their column."""
    if "match" in play.records:
        return
    advice = (
        "A strategy starts afresh in each match, so read the data with columns={'match': ...} to "
        "name the supergames. If it should run on across partners, pass matching='random'."
    )
    if STRETCHES in play.matchings:
        raise ValueError(f"Partners stay together for a while, and then change. {advice}")
    if not play.names_partners.all():
        warnings.warn(f"Partners may change within a run. {advice}", stacklevel=2)


def _marks(action: str | None, labels: tuple[str, ...]) -> Array:
    """Mark the actions that a name stands for."""
    if action is None:
        return np.ones(len(labels), dtype=bool)
    name = str(action)
    is_named = np.array([label_key(label) == label_key(name) for label in labels])
    if is_named.any():
        return is_named
    if name.startswith(NEGATION):
        return ~_marks(name.removeprefix(NEGATION), labels)
    raise ValueError(
        f"The strategy names the action {name!r}, but the game has {', '.join(labels)}."
    )
