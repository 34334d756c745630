"""A population that goes on to learn from people."""

from itertools import permutations

import numpy as np

from gamelearn._utils.arrays import over_largest
from gamelearn._utils.checks import check_integer, check_real
from gamelearn._utils.random import make_rng
from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array, Seed
from gamelearn.choice._adam import descend
from gamelearn.choice._population import CheckpointModel
from gamelearn.datasets import Experiment
from gamelearn.games import unit_payoffs
from gamelearn.population import Checkpoints, Network, Population, backward, check_size, forward

MAX_TUNED_ACTIONS = 5  # predictions average over (n!)^2 relabellings
_USUAL_GENERATION = 50_000
_GAMES_PER_STEP = 256
_INPUTS_PER_PASS = 20_000


class FineTunedPopulation(CheckpointModel):
    """Agents that learned by self-play, trained further on human choices.

    Each player's payoffs are centred and scaled to [-1, 1]. The agents, each with a temperature
    of its own, take Adam steps on the log-likelihood of randomly relabelled games. Predictions
    average over agents and over all relabellings, so they do not depend on the labels or on the
    payoffs' unit. Games are square, up to 5x5.

    Parameters
    ----------
    checkpoints : Checkpoints
        A learner's ``checkpoints_``.
    generation : int, optional
        The checkpoint to start from; by default the one nearest 50,000.
    n_agents : int, default=4
        How many agents to train; the largest are taken.
    n_steps : int, optional
        By default 80 times the square root of the number of games, up to 1,500.
    learning_rate : float, default=0.003
        It decays along a cosine.
    random_state : int or numpy generator, optional

    Attributes
    ----------
    generation_ : int
    networks_ : list of list of ndarray

    Examples
    --------
    >>> from gamelearn import GameSampler, PopulationLearner
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> learner = PopulationLearner(n_generations=5_000, random_state=0).fit(GameSampler(3))
    >>> study = load_haruvy_stahl()
    >>> model = FineTunedPopulation(learner.checkpoints_, random_state=0)
    >>> model.fit(study.games[:4], study.counts[:4]).predict_proba(study.games[4]).shape
    (3,)
    """

    def __init__(
        self,
        checkpoints: Checkpoints,
        generation: int | None = None,
        *,
        n_agents: int = 4,
        n_steps: int | None = None,
        learning_rate: float = 0.003,
        random_state: Seed = None,
    ) -> None:
        self.checkpoints = checkpoints
        self.generation = generation
        self.n_agents = n_agents
        self.n_steps = n_steps
        self.learning_rate = learning_rate
        self.random_state = random_state

    def estimate(self, data: Experiment) -> None:
        """Train the agents on the choices."""
        population = self._population(self.generation)
        if self.generation is None:
            nearest = min(self.checkpoints, key=lambda g: abs(np.log((g + 1) / _USUAL_GENERATION)))
            population = self.checkpoints[nearest]
        if obstacle := tuning_obstacle(population):
            raise ValueError(obstacle)
        self._check_sizes(data)
        games, counts = data.games, data.counts
        n_steps = self.n_steps
        if n_steps is None:
            n_steps = min(int(80 * np.sqrt(len(games))), 1500)
        check_integer(n_steps, "n_steps", 0)
        learning_rate = check_real(self.learning_rate, "learning_rate", 0, ends="()")

        networks = _paper_networks(population)
        sizes = np.array([sum(layer.size for layer in network) for network in networks])
        agents = np.argsort(-sizes, kind="stable")[: check_integer(self.n_agents, "n_agents", 1)]
        rng = make_rng(self.random_state)
        inputs, weights = _centred(games).astype("f4"), (counts / counts.sum()).astype("f4")
        self.networks_ = [
            _tuned(networks[agent], inputs, weights, n_steps, learning_rate, rng)
            for agent in agents
        ]
        self.generation_ = population.generation

    def predict_batch(self, games: Array) -> Array:
        """Average over the agents and the relabellings."""
        n = self.networks_[0][-1].shape[1]
        check_size(games.shape[2:], n)
        orders = np.array(list(permutations(range(n))))
        rows, cols = orders[np.indices((len(orders),) * 2).reshape(2, -1)]
        back = rows.argsort(axis=1)[None]
        step, parts = max(1, _INPUTS_PER_PASS // len(rows)), []
        for start in range(0, len(games), step):
            relabelled = _centred(games[start : start + step])[:, :, rows[..., None], cols[:, None]]
            inputs = relabelled.swapaxes(1, 2).reshape(-1, 2 * n * n)
            proba = np.mean([softmax(forward(net, inputs)[1]) for net in self.networks_], axis=0)
            parts.append(np.take_along_axis(proba.reshape(-1, len(rows), n), back, 2).mean(axis=1))
        return np.concatenate(parts)


def tuning_obstacle(population: Population) -> str:
    """Say why a population cannot be fine-tuned; nothing, if it can."""
    n_rows, n_cols = population.shape
    if n_rows != n_cols or population.memory or not _paper_networks(population):
        return (
            "Fine-tuning needs the paper's networks, grown on square games with no memory. "
            "PopulationChoiceModel takes any population."
        )
    if n_rows > MAX_TUNED_ACTIONS:
        return (
            f"The population's number of actions must be from 2 to {MAX_TUNED_ACTIONS}; "
            f"got {n_rows}."
        )
    return ""


def _paper_networks(population: Population) -> list[Network]:
    agents = zip(population.topologies, population.networks)
    return [network for topology, network in agents if isinstance(topology, tuple)]


def _centred(games: Array) -> Array:
    # Rounding makes a game in other units the very same input, and so the same fit.
    centred = unit_payoffs(games).round(9)
    centred -= centred.mean(axis=(2, 3), keepdims=True)
    return over_largest(centred, axis=(2, 3))


def _tuned(
    start: Network,
    games: Array,
    weights: Array,
    n_steps: int,
    learning_rate: float,
    rng: np.random.Generator,
) -> Network:
    network, log_sharpness = [layer.copy() for layer in start], np.zeros(1, dtype=np.float32)
    n_games, _, n, _ = games.shape
    size, orders = min(n_games, _GAMES_PER_STEP), np.array(list(permutations(range(n))))

    def gradients() -> list[Array]:
        game = rng.choice(n_games, size, replace=False)[:, None]
        rows, cols = orders[rng.integers(len(orders), size=(2, size))]
        inputs = games[game[..., None], :, rows[..., None], cols[:, None]].transpose(0, 3, 1, 2)
        activations, logits = forward(network, inputs.reshape(size, -1))
        target, sharpness = weights[game, rows] * (n_games / size), np.exp(log_sharpness)
        error = sharpness * (
            softmax(sharpness * logits) * target.sum(axis=1, keepdims=True) - target
        )
        return [*backward(network, activations, error), (error * logits).sum()]

    descend([*network, log_sharpness], gradients, n_steps, learning_rate)
    network[-1] *= np.exp(log_sharpness)
    return network
