"""A small network that corrects the cognitive hierarchy."""

from collections.abc import Sequence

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
_N_FOLDS = 4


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
        Penalties on the squared weights, against the summed loss of all games.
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

    def __init__(
        self,
        *,
        n_units: int = 24,
        penalties: Sequence[float] = (0.15, 0.4, 1.2, 4.0),
        random_state: Seed = None,
    ) -> None:
        self.n_units = n_units
        self.penalties = penalties
        self.random_state = random_state

    def estimate(self, data: Experiment) -> None:
        """Fit the hierarchy, and then the networks."""
        n_units = check_integer(self.n_units, "n_units", 1, 1000)
        penalties = [check_real(penalty, "Each of penalties", 0) for penalty in self.penalties]
        check_integer(len(penalties), "The number of penalties", 1, 100)
        rng = make_rng(self.random_state)
        batches, counts = data.batches, [data.counts_of(batch) for batch in data.batches]
        folds = make_folds(data, random_state=rng, usual=_N_FOLDS)
        held_out = [
            np.array([np.isin(batch.places, data.record_places[fold.test]) for fold in folds])
            for batch in batches
        ]

        hierarchy = CognitiveHierarchy(cluster=None).fit(data)
        described = [_describe(batch.games, hierarchy) for batch in batches]
        stack, n_features = (len(penalties), len(folds)), described[0][0].shape[-1]
        networks = [
            rng.normal(0, n_features**-0.5, (*stack, n_features + 1, n_units)).astype(np.float32),
            np.zeros((*stack, n_units + 1, 1), dtype=np.float32),
        ]
        total = data.weights.sum()
        lessons = [
            (
                features.astype("f4"),
                base.astype("f4"),
                (~out[..., None] * table / total).astype("f4"),
            )
            for (features, base), table, out in zip(described, counts, held_out)
        ]
        _train(networks, lessons, np.array(penalties), rng)

        fits = sum(
            (log_likelihood(table, _corrected(networks, *own)[1]) * out).sum(axis=(1, 2))
            for own, table, out in zip(described, counts, held_out)
        )
        best = int(np.argmax(fits))
        self.hierarchy_, self.penalty_ = hierarchy, penalties[best]
        self.networks_ = [layer[best] for layer in networks]

    def predict_batch(self, games: Array) -> Array:
        """Average the networks' corrections."""
        parts = np.array_split(games, 1 + len(games) // 10_000)
        proba = (_corrected(self.networks_, *_describe(part, self.hierarchy_))[1] for part in parts)
        return np.concatenate([part.mean(axis=0) for part in proba])


def _train(
    networks: Network,
    lessons: list[tuple[Array, Array, Array]],
    penalties: Array,
    rng: np.random.Generator,
) -> None:
    """Train all networks at once. A lesson is one shape's features, base logs and weights."""
    n_games = sum(len(features) for features, _, _ in lessons)
    decay = (penalties / n_games).astype(np.float32)[:, None, None, None]

    def gradients() -> list[Array]:
        totals = [decay * layer for layer in networks]
        for features, base, weights in lessons:
            size = min(len(base), -(-_GAMES_PER_STEP * len(base) // n_games))
            game = rng.choice(len(base), size, replace=False)
            activations, proba = _corrected(networks, features[game], base[game])
            target = weights[:, game] * (len(base) / size)
            error = proba * target.sum(axis=-1, keepdims=True) - target
            for total, part in zip(
                totals, backward(networks, activations, error.reshape(*error.shape[:2], -1, 1))
            ):
                total += part
        return totals

    descend(networks, gradients, int(np.clip(n_games // 2, 300, 1200)), _LEARNING_RATE)


def _corrected(networks: Network, features: Array, base: Array) -> tuple[list[Array], Array]:
    activations, bonus = forward(networks, features.reshape(-1, features.shape[-1]))
    return activations, softmax(base + bonus.reshape(*bonus.shape[:-2], *base.shape))


def _describe(games: Array, hierarchy: CognitiveHierarchy) -> tuple[Array, Array]:
    """Return the features of each action, and its log-probability under the hierarchy."""
    own, other = unit_payoffs(games).swapaxes(0, 1)
    proba, is_nash = hierarchy.predict_proba(games), pure_nash(games)
    beliefs = (
        softmax(3 * other.mean(axis=1)),
        softmax(12 * other.mean(axis=1)),
        *(softmax(10 * best) for best in (other.max(1), other.min(1), (own + other).max(1))),
        hierarchy.predict_proba(swap_players(games)),
        mean_equilibrium(games)[1],
    )
    # Fairness compares the players, so it needs their payoffs on one scale.
    mine, theirs = normalize(games).swapaxes(0, 1)
    summaries = np.stack(
        [
            *_outcomes(own, other),
            *_outcomes(mine, theirs),
            -np.abs(mine - theirs).mean(axis=2),
            (mine - theirs).mean(axis=2),
            *(action_values(own, belief) for belief in beliefs),
            (own - own.max(axis=1, keepdims=True)).min(axis=2),
            (is_nash * (own + other)).max(axis=2) / 2,
            is_nash.any(axis=2) / 2,
            dominated_actions(games, weak=True) / 2,
            proba,
        ],
        axis=-1,
    )
    context = np.broadcast_to(summaries.mean(axis=1, keepdims=True), summaries.shape)
    features = np.concatenate([2 * (summaries - context), 2 * context - 1], axis=-1)
    return features, np.log(np.maximum(proba, TINY))


def _outcomes(own: Array, other: Array) -> list[Array]:
    jointly = (own + other).max(axis=2) / 2, np.minimum(own, other).max(axis=2)
    return [own.mean(axis=2), own.max(axis=2), own.min(axis=2), other.mean(axis=2), *jointly]
