"""What a population asks of a kind of agent."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, TypeAlias

import numpy as np

from gamelearn._utils.arrays import read_only
from gamelearn._utils.typing import Array
from gamelearn.games import Shape

#: An agent's weights, as a list of layers.
Network: TypeAlias = list[Array]

#: Stands for the actions of a round that has not been played.
NO_ACTION = -1
#: A weight beyond this has diverged.
MAX_WEIGHT = 1e3


class Agent(ABC):
    """A kind of network. It holds no weights, so one object can stand for many agents.

    Subclass it to grow networks of your own, which the numpy engine trains. Two agents are of one
    topology if they have the same class and equal attributes.

    Attributes
    ----------
    plays_any_game : bool
        Whether the network takes every shape, and payoffs in every unit. Otherwise it is given
        one shape, in both roles, and payoffs near -1 to 1.
    """

    plays_any_game: ClassVar[bool] = False

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self) or vars(other).keys() != vars(self).keys():
            return False
        pairs = ((value, vars(other)[name]) for name, value in vars(self).items())
        return all(a is b or np.array_equal(a, b) for a, b in pairs)

    def __hash__(self) -> int:
        return hash(type(self))

    @abstractmethod
    def layer_shapes(self, shape: Shape, memory: int) -> list[tuple[int, ...]]:
        """Return the shape of each array of weights, for these games and rounds remembered."""

    @abstractmethod
    def initialize(self, network: Network, rng: np.random.Generator) -> None:
        """Fill a newborn's arrays, which arrive as zeros. Return nothing."""

    @abstractmethod
    def forward(self, network: Network, games: Array, last_actions: Array) -> tuple[Array, Any]:
        """Return the row player's logits, of shape (n_games, n_rows), and what ``backward`` needs.

        ``last_actions`` has shape (n_games, memory, 2): the agent's action and its opponent's,
        from the latest round back, with -1 for a round that has not been played.
        """

    @abstractmethod
    def backward(self, network: Network, trace: Any, error: Array) -> Network:
        """Return the gradient of each array, summed over games, from the gradient of the logits."""


def one_hot(actions: Array, n_actions: int) -> Array:
    """Mark each action along a new last axis. ``NO_ACTION`` marks none."""
    return actions[..., None] == np.arange(n_actions)


def think(agent: Agent, network: Network, games: Array, last_actions: Array) -> tuple[Array, Any]:
    """Call an agent's ``forward``, which may be a user's, and check what it returns."""
    result = agent.forward(network, read_only(games), read_only(last_actions))
    name = type(agent).__name__
    expected = len(games), games.shape[2]
    if not isinstance(result, tuple) or len(result) != 2:
        raise ValueError(f"{name}.forward must return a pair: the logits, and what backward needs.")
    logits, trace = result
    logits = np.asarray(logits)
    if logits.shape != expected:
        raise ValueError(
            f"{name}.forward must return logits of shape {expected}; got {logits.shape}."
        )
    if not np.isfinite(logits.max(axis=1)).all() and is_sound(network):
        raise ValueError(
            f"{name}.forward returned logits that are NaN or infinite. For an action that is "
            "certain, use a large number such as 50."
        )
    return logits, trace


def flat_gradient(agent: Agent, network: Network, trace: Any, error: Array) -> Array:
    """Call an agent's ``backward``, which may be a user's, and join what it returns."""
    gradients = agent.backward(network, trace, error)
    expected = [layer.shape for layer in network]
    got = [np.shape(gradient) for gradient in gradients] if np.iterable(gradients) else gradients
    if got != expected:
        raise ValueError(
            f"{type(agent).__name__}.backward must return arrays of shapes {expected}; got {got}."
        )
    return np.concatenate(gradients, axis=None, dtype=np.float32)


def is_sound(network: Network) -> bool:
    """Say whether no weight has diverged."""
    return all(np.abs(layer).max(initial=0) < MAX_WEIGHT for layer in network)
