"""A population that goes on to learn from people."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import groupby

import numpy as np

from gamelearn._utils.arrays import over_largest
from gamelearn._utils.checks import check_integer, check_real
from gamelearn._utils.random import make_rng
from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array, Seed
from gamelearn.choice._adam import descend
from gamelearn.choice._population import CheckpointModel
from gamelearn.datasets import Experiment
from gamelearn.games import action_orders, relabellings, unit_payoffs
from gamelearn.population import (
    Checkpoints,
    Network,
    Population,
    PopulationLearner,
    backward,
    check_size,
    forward,
)

MAX_TUNED_ACTIONS = 5  # predictions average over (n!)^2 relabellings
_USUAL_GENERATION = 50_000
_STEPS_PER_ROOT_OF_GAMES = 80
_MOST_STEPS = 1500
_GAMES_PER_STEP = 256
_STEPS_PER_DRAW = 20
_INPUTS_PER_PASS = 20_000
_DECIMALS = 9  # so that a game in other units is the very same input, and gives the same fit


@dataclass(repr=False, eq=False)
class FineTunedPopulation(CheckpointModel):
    """Agents that learned by self-play, trained further on human choices.

    Each player's payoffs are centred and scaled to [-1, 1]. The agents, each with a temperature
    of its own, take Adam steps on the log-likelihood of randomly relabelled games. Predictions
    average over agents and over all relabellings, so they do not depend on the labels or on the
    payoffs' unit. Games are square, up to 5x5.

    Parameters
    ----------
    checkpoints : fitted PopulationLearner, or its Checkpoints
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
    >>> model = FineTunedPopulation(learner, random_state=0)
    >>> model.fit(study.games[:4], study.counts[:4]).predict_proba(study.games[4]).shape
    (3,)
    """

    checkpoints: PopulationLearner | Checkpoints
    generation: int | None = None
    _: KW_ONLY
    n_agents: int = 4
    n_steps: int | None = None
    learning_rate: float = 0.003
    random_state: Seed = None

    def estimate(self, data: Experiment) -> None:
        """Train the agents on the choices."""
        population = self._population(self.generation)
        if self.generation is None:
            known = self._checkpoints()
            population = known[min(known, key=lambda g: abs(np.log((g + 1) / _USUAL_GENERATION)))]
        if obstacle := tuning_obstacle(population):
            raise ValueError(obstacle)
        self._check_sizes(data)
        n_steps = self.n_steps
        if n_steps is None:
            n_steps = min(int(_STEPS_PER_ROOT_OF_GAMES * np.sqrt(len(data))), _MOST_STEPS)
        check_integer(n_steps, "n_steps", 0)
        learning_rate = check_real(self.learning_rate, "learning_rate", 0, ends="()")
        n_agents = check_integer(self.n_agents, "n_agents", 1)

        networks = _paper_networks(population)
        sizes = np.array([sum(layer.size for layer in network) for network in networks])
        largest = np.argsort(-sizes, kind="stable")[:n_agents]
        games = _centred(data.games).astype(np.float32)
        targets = (data.counts / data.counts.sum()).astype(np.float32)
        rng = make_rng(self.random_state)
        self.networks_ = []
        for _, group in groupby((networks[agent] for agent in largest), key=_layer_shapes):
            alike = list(group)
            samples = _samples(games, targets, len(alike), rng)
            self.networks_ += _tuned(alike, samples, n_steps, learning_rate)
        self.generation_ = population.generation

    def predict_batch(self, games: Array) -> Array:
        """Average over the agents and the relabellings."""
        n_actions = self.networks_[0][-1].shape[1]
        check_size(games.shape[2:], n_actions)
        orders = action_orders(n_actions)
        places = relabellings(n_actions, n_actions).reshape(-1, 2 * n_actions**2)
        original_order = np.repeat(orders.argsort(axis=1), len(orders), axis=0)[None]
        games_per_pass = max(1, _INPUTS_PER_PASS // len(places))
        shares = []
        for start in range(0, len(games), games_per_pass):
            centred = _centred(games[start : start + games_per_pass])
            relabelled = centred.reshape(len(centred), -1)[:, places]
            inputs = relabelled.reshape(-1, 2 * n_actions**2)
            by_agent = [softmax(forward(network, inputs)[1]) for network in self.networks_]
            proba = np.mean(by_agent, axis=0).reshape(len(centred), -1, n_actions)
            shares.append(np.take_along_axis(proba, original_order, axis=2).mean(axis=1))
        return np.concatenate(shares)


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
    centred = unit_payoffs(games).round(_DECIMALS)
    centred -= centred.mean(axis=(2, 3), keepdims=True)
    return over_largest(centred, axis=(2, 3))


def _layer_shapes(network: Network) -> list[tuple[int, ...]]:
    return [layer.shape for layer in network]


def _samples(
    games: Array, targets: Array, n_agents: int, rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """Yield endless draws of relabelled games for each agent, with the same loss on average."""
    n_games, n_actions = targets.shape
    size = min(n_games, _GAMES_PER_STEP)
    shape = _STEPS_PER_DRAW, n_agents, size
    orders = action_orders(n_actions)
    places = relabellings(n_actions, n_actions)
    while True:
        drawn = np.broadcast_to(np.arange(size), shape)
        if size < n_games:
            picks = [rng.choice(n_games, size, replace=False) for _ in np.ndindex(shape[:2])]
            drawn = np.reshape(picks, shape)
        rows, cols = rng.integers(len(orders), size=(2, *shape))
        inputs = games.take(drawn[..., None] * games[0].size + places[rows, cols])
        yield from zip(inputs, targets[drawn[..., None], orders[rows]] * (n_games / size))


def _tuned(
    starts: list[Network],
    samples: Iterator[tuple[Array, Array]],
    n_steps: int,
    learning_rate: float,
) -> list[Network]:
    """Train copies of alike networks, each with a factor on its logits, which it then takes in."""
    stack = [np.array(layers) for layers in zip(*starts)]
    log_sharpness = np.zeros((len(starts), 1, 1), dtype=np.float32)

    def gradients() -> list[Array]:
        return _gradients(stack, log_sharpness, *next(samples))

    descend([*stack, log_sharpness], gradients, n_steps, learning_rate)
    stack[-1] *= np.exp(log_sharpness)
    return [list(network) for network in zip(*stack)]


def _gradients(
    network: Network, log_sharpness: Array, inputs: Array, targets: Array
) -> list[Array]:
    """Differentiate the targets' negative log-likelihood, by each layer and ``log_sharpness``."""
    activations, logits = forward(network, inputs)
    sharpness = np.exp(log_sharpness)
    proba = softmax(sharpness * logits)
    error = sharpness * (proba * targets.sum(axis=-1, keepdims=True) - targets)
    error = np.ascontiguousarray(error)  # or the products of the stack would not use BLAS
    return [
        *backward(network, activations, error),
        (error * logits).sum(axis=(-2, -1), keepdims=True),
    ]
