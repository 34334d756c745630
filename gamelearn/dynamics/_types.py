"""Simulating models that are no single rule: mixtures of rules, and models of one-shot choice."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gamelearn._utils.stats import share
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice import ChoiceModel, predict_game
from gamelearn.datasets import Design, Runs
from gamelearn.dynamics._arena import Initial, Role
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._crowd import Crowd
from gamelearn.dynamics._design import Simulation
from gamelearn.dynamics._feedback import Feedback
from gamelearn.dynamics._play import Rule, for_each_agent
from gamelearn.dynamics._units import PayoffRange
from gamelearn.estimation import LikelihoodModel, Mixture, as_subjects, each_draw


def as_dynamic(model: object) -> Dynamic:
    """Return what simulates any model's subjects. Those of a one-shot model never learn."""
    if isinstance(model, Dynamic):
        return model
    if isinstance(model, Mixture) and any(isinstance(t, Dynamic) for t in model.types.values()):
        return _MixtureOfRules(model=model)
    if isinstance(model, Mixture | ChoiceModel):
        return _OneShot(model=model)
    raise TypeError(
        f"The model must be a dynamic, a choice model or a mixture; got {type(model).__name__}."
    )


class _Simulated(Dynamic):
    """Players who choose at random, until ``prepare`` seats a model's subjects in their place."""

    model: Any = None
    initial: Initial = "uniform"
    payoff_range: PayoffRange = "own"

    def update(self, state: Array, feedback: Feedback) -> tuple[Array, Array]:
        return state, state


class _MixtureOfRules(_Simulated):
    def prepare(
        self, game: GamesLike, design: Design, first_period: Runs | None = None
    ) -> Simulation:
        types: list[Any] = list(self.model.fitted_types().values())
        simulations = [rule.prepare(game, design, first_period) for rule in types]
        first = simulations[0]
        if not all(_see_alike(first, other) for other in simulations):
            raise ValueError("To be simulated together, the types need one payoff_range.")
        rule = partial(_draw_types, simulations, self.model.shares_.to_numpy())
        return replace(first, rule=rule, are_alike=False)


class _OneShot(_Simulated):
    def prepare(
        self, game: GamesLike, design: Design, first_period: Runs | None = None
    ) -> Simulation:
        simulation = super().prepare(game, design, first_period)
        weights, kinds = zip(*_kinds_of_subject(self.model))
        named = {f"kind {number}": kind for number, kind in enumerate(kinds)}
        prediction = predict_game(game, named)
        players = ["row", "col"][: len(simulation.arena.roles)]
        proba = [prediction.side(player)[list(named)].to_numpy().T for player in players]
        rule = partial(_draw_kinds, simulation.arena.roles, proba, np.array(weights))
        return replace(simulation, rule=rule, are_alike=len(kinds) == 1)


def _kinds_of_subject(model: Any) -> Iterator[tuple[float, ChoiceModel]]:
    """Yield weights that sum to 1, and models that each stand for subjects who are alike."""
    if isinstance(model, Mixture):
        for of_type, kind in zip(model.shares_, model.fitted_types().values()):
            yield from ((of_type * weight, each) for weight, each in _kinds_of_subject(kind))
    elif isinstance(model, LikelihoodModel) and model.variation().random:
        weights, drawn = zip(*each_draw(model))
        subjects: list[Any] = as_subjects(model, drawn)
        yield from zip(weights, subjects)
    else:
        yield 1.0, model


class _Unlearning(NamedTuple):
    """The rule of subjects who keep their own probabilities, which come for each role."""

    roles: Sequence[Role]
    proba: list[Array]

    def begin(self, proba: Array, role: Role) -> tuple[Array, Array]:
        own = np.asfortranarray(self.proba[_side(self.roles, role)])
        own = np.broadcast_to(own, proba.shape)
        return own, own

    def update(self, state: Array, feedback: Feedback) -> tuple[Array, Array]:
        return state, state


class _Starting(NamedTuple):
    """A type's rule, with its own first period."""

    rule: Rule
    roles: Sequence[Role]
    first: list[Array]

    def begin(self, proba: Array, role: Role) -> tuple[Any, Array]:
        own = for_each_agent(self.first[_side(self.roles, role)], len(proba))
        return self.rule.begin(own.copy(order="F"), role)

    def update(self, state: Any, feedback: Feedback) -> tuple[Any, Array]:
        return self.rule.update(state, feedback)


def _draw_kinds(
    roles: Sequence[Role], proba: list[Array], weights: Array, n: int, rng: np.random.Generator
) -> Rule:
    kinds = rng.choice(len(weights), n, p=share(weights))
    return _Unlearning(roles, [share(side[kinds]) for side in proba])


def _draw_types(
    simulations: list[Simulation], shares: Array, n: int, rng: np.random.Generator
) -> Rule:
    type_of = rng.choice(len(shares), n, p=share(shares.clip(min=0)))
    roles = simulations[0].arena.roles
    members = {place: np.flatnonzero(type_of == place) for place in np.unique(type_of)}
    rules = [
        _Starting(simulations[place].rule(len(rows), rng), roles, simulations[place].first)
        for place, rows in members.items()
    ]
    return Crowd(rules, list(members.values()))


def _side(roles: Sequence[Role], role: Role) -> int:
    return 0 if role.game is roles[0].game else 1


def _see_alike(first: Simulation, second: Simulation) -> bool:
    pairs = zip(first.arena.roles, second.arena.roles)
    return all(np.array_equal(ours.payoffs, theirs.payoffs) for ours, theirs in pairs)
