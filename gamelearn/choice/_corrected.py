"""A small network that corrects the cognitive hierarchy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gamelearn._utils.checks import check_integer, check_real
from gamelearn._utils.random import make_rng
from gamelearn._utils.stats import TINY, log_likelihood, softmax
from gamelearn._utils.typing import Array, Seed
from gamelearn.choice._adam import descend
from gamelearn.choice._base import ChoiceModel
from gamelearn.choice._levels import CognitiveHierarchy
from gamelearn.datasets import Experiment
from gamelearn.estimation import make_folds
from gamelearn.games import normalize, swap_players, unit_payoffs
from gamelearn.heuristics import mean_equilibrium
from gamelearn.population import Network, backward, forward
from gamelearn.solvers import action_values, dominated_actions, pure_nash

_GAMES_PER_STEP = 192
_LEARNING_RATE = 0.01
_FEWEST_STEPS, _MOST_STEPS = 300, 1200
_N_FOLDS = 4
_GAMES_PER_PASS = 10_000  # of a prediction

# How sharply, per payoff range, the opponent is believed to follow a rule. Saved networks belong
# to these values, and to the order of the features.
_LOOSE, _FAIRLY_FIRM, _FIRM = 3, 10, 12


@dataclass(kw_only=True, repr=False, eq=False)
class CorrectedHierarchy(ChoiceModel):
    """The cognitive hierarchy, with a learned bonus or penalty on each action's log-probability.

    One network scores every action from a few summaries of its payoffs: its best, worst and
    expected outcomes under several beliefs, its efficiency and its fairness. So the model serves
    games of any shape, and depends on neither the labels nor the payoffs' unit.

    For each weight penalty, a network is trained without each of four folds of the training
    games. The penalty that predicts those folds best is kept, and its networks are averaged.
    So a fit needs at least two distinct games.

    Parameters
    ----------
    n_units : int, default=24
        The width of the hidden layer.
    penalties : sequence of float, default=(0.15, 0.4, 1.2, 4.0)
        Penalties on half the sum of the squared weights, against the summed loss of all games.
    random_state : int or numpy generator, optional

    Attributes
    ----------
    hierarchy_ : CognitiveHierarchy
    penalty_ : float
    networks_ : list of ndarray
        The layers, with a leading axis over the networks.

    Examples
    --------
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> study = load_haruvy_stahl()
    >>> model = CorrectedHierarchy(random_state=0).fit(study)
    >>> model.predict_proba(([[4, 0], [3, 2]], [[4, 3], [0, 2]])).shape
    (2,)
    """

    n_units: int = 24
    penalties: Sequence[float] = (0.15, 0.4, 1.2, 4.0)
    random_state: Seed = None

    def estimate(self, data: Experiment) -> None:
        """Fit the hierarchy, and then the networks."""
        n_units = check_integer(self.n_units, "n_units", 1, 1000)
        penalties = [check_real(penalty, "Each of penalties", 0) for penalty in self.penalties]
        check_integer(len(penalties), "The number of penalties", 1, 100)
        rng = make_rng(self.random_state)
        folds = make_folds(data, random_state=rng, usual=_N_FOLDS)
        hierarchy = CognitiveHierarchy(cluster=None).fit(data)

        taught, held_out = [], []  # a lesson for each shape of game
        for batch in data.batches:
            features, base_logs = _describe(batch.games, hierarchy)
            in_fold = [np.isin(batch.places, data.record_places[fold.test]) for fold in folds]
            is_held_out = np.array(in_fold)[..., None]  # by fold, game and action
            counts = data.counts_of(batch)
            held_out.append(_Lesson(features, base_logs, np.where(is_held_out, counts, 0)))
            targets = np.where(is_held_out, 0, counts) / data.weights.sum()
            taught.append(_Lesson(features, base_logs, targets).in_single_precision())

        n_features = taught[0].features.shape[-1]
        networks = _newborn((len(penalties), len(folds)), n_features, n_units, rng)
        _train(networks, taught, np.array(penalties), rng)

        fits = sum(lesson.log_likelihoods(networks) for lesson in held_out)
        best = int(np.argmax(fits))
        self.hierarchy_ = hierarchy
        self.penalty_ = penalties[best]
        self.networks_ = [layer[best] for layer in networks]

    def predict_batch(self, games: Array) -> Array:
        """Average the networks' corrections."""
        shares = []
        for some_games in np.array_split(games, 1 + len(games) // _GAMES_PER_PASS):
            _, proba = _corrected(self.networks_, *_describe(some_games, self.hierarchy_))
            shares.append(proba.mean(axis=0))
        return np.concatenate(shares)


class _Lesson(NamedTuple):
    """Games of one shape, and the choices that each fold's networks are to predict in them."""

    features: Array  # (n_games, n_actions, n_features)
    base_logs: Array  # (n_games, n_actions): the log-probabilities under the hierarchy
    targets: Array  # (n_folds, n_games, n_actions)

    @property
    def n_games(self) -> int:
        return len(self.features)

    def in_single_precision(self) -> "_Lesson":
        return _Lesson(*(array.astype(np.float32) for array in self))

    def sample(self, size: int, rng: np.random.Generator) -> "_Lesson":
        """Draw up to ``size`` games, with the same loss on average."""
        if size >= self.n_games:
            return self
        drawn = rng.choice(self.n_games, size, replace=False)
        targets = self.targets[:, drawn] * (self.n_games / size)
        return _Lesson(self.features[drawn], self.base_logs[drawn], targets)

    def log_likelihoods(self, networks: Network) -> Array:
        """Return the log-likelihood of all folds' targets, for each penalty."""
        _, proba = _corrected(networks, self.features, self.base_logs)
        return log_likelihood(self.targets, proba).sum(axis=(1, 2))


def _newborn(
    stack: tuple[int, int], n_features: int, n_units: int, rng: np.random.Generator
) -> Network:
    """Return a network for each penalty and fold, which corrects nothing as yet."""
    hidden = rng.normal(0, n_features**-0.5, (*stack, n_features + 1, n_units))
    output = np.zeros((*stack, n_units + 1, 1))
    return [hidden.astype(np.float32), output.astype(np.float32)]


def _train(
    networks: Network, lessons: list[_Lesson], penalties: Array, rng: np.random.Generator
) -> None:
    """Train all networks at once, in place."""
    n_games = sum(lesson.n_games for lesson in lessons)
    sizes = [math.ceil(_GAMES_PER_STEP * lesson.n_games / n_games) for lesson in lessons]
    decays = (penalties / n_games).astype(np.float32)  # the targets give a mean loss, not a sum

    def gradients() -> Network:
        samples = [lesson.sample(size, rng) for lesson, size in zip(lessons, sizes)]
        return _gradients(networks, samples, decays)

    n_steps = int(np.clip(n_games // 2, _FEWEST_STEPS, _MOST_STEPS))
    descend(networks, gradients, n_steps, _LEARNING_RATE)


def _gradients(networks: Network, lessons: list[_Lesson], decays: Array) -> Network:
    """Differentiate the targets' negative log-likelihood, plus ``decays / 2`` times weights**2."""
    totals = [decays[:, None, None, None] * layer for layer in networks]
    for features, base_logs, targets in lessons:
        activations, proba = _corrected(networks, features, base_logs)
        error = proba * targets.sum(axis=-1, keepdims=True) - targets
        n_penalties, n_folds = error.shape[:2]
        bonus_error = error.reshape(n_penalties, n_folds, -1, 1)  # a row for each action
        for total, gradient in zip(totals, backward(networks, activations, bonus_error)):
            total += gradient
    return totals


def _corrected(networks: Network, features: Array, base_logs: Array) -> tuple[list[Array], Array]:
    """Return the input of each layer, and each network's shares."""
    activations, bonus = forward(networks, features.reshape(-1, features.shape[-1]))
    stack = bonus.shape[:-2]
    return activations, softmax(base_logs + bonus.reshape(*stack, *base_logs.shape))


def _describe(games: Array, hierarchy: CognitiveHierarchy) -> tuple[Array, Array]:
    """Return the features of each action, and its log-probability under the hierarchy."""
    own, other = unit_payoffs(games).swapaxes(0, 1)
    # Fairness compares the players, so it needs their payoffs on one scale.
    own_shared, other_shared = normalize(games).swapaxes(0, 1)
    on_shared_scale = _outcomes(own_shared, other_shared)
    beliefs = _beliefs(games, hierarchy)
    proba = hierarchy.predict_proba(games)
    is_nash = pure_nash(games)
    named = {
        **_outcomes(own, other),
        **{f"{name}, on the shared scale": value for name, value in on_shared_scale.items()},
        "equality": -np.abs(own_shared - other_shared).mean(axis=2),
        "advantage": (own_shared - other_shared).mean(axis=2),
        **{f"against {name}": action_values(own, belief) for name, belief in beliefs.items()},
        "minimax regret": (own - own.max(axis=1, keepdims=True)).min(axis=2),
        "best equilibrium": np.where(is_nash, own + other, 0).max(axis=2) / 2,
        "is in an equilibrium": np.where(is_nash.any(axis=2), 0.5, 0),
        "is dominated": np.where(dominated_actions(games, weak=True), 0.5, 0),
        "share under the hierarchy": proba,
    }
    summaries = np.stack(list(named.values()), axis=-1)
    # A network sees how an action differs from the others, and their mean in the game.
    means = np.broadcast_to(summaries.mean(axis=1, keepdims=True), summaries.shape)
    features = np.concatenate([2 * (summaries - means), 2 * means - 1], axis=-1)
    return features, np.log(np.maximum(proba, TINY))


def _beliefs(games: Array, hierarchy: CognitiveHierarchy) -> dict[str, Array]:
    """Return the opponent's play under each rule that they may be expected to follow."""
    own, other = unit_payoffs(games).swapaxes(0, 1)
    return {
        "loose level 1": softmax(_LOOSE * other.mean(axis=1)),
        "level 1": softmax(_FIRM * other.mean(axis=1)),
        "maximax": softmax(_FAIRLY_FIRM * other.max(axis=1)),
        "maximin": softmax(_FAIRLY_FIRM * other.min(axis=1)),
        "efficient": softmax(_FAIRLY_FIRM * (own + other).max(axis=1)),
        "the hierarchy": hierarchy.predict_proba(swap_players(games)),
        "equilibrium": mean_equilibrium(games, symmetric=False)[1],
    }


def _outcomes(own: Array, other: Array) -> dict[str, Array]:
    """Return what each action may lead to."""
    return {
        "mean": own.mean(axis=2),
        "best": own.max(axis=2),
        "worst": own.min(axis=2),
        "other's mean": other.mean(axis=2),
        "efficient": (own + other).max(axis=2) / 2,
        "fair": np.minimum(own, other).max(axis=2),
    }
