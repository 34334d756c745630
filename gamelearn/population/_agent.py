"""What a population asks of a kind of agent."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, TypeAlias

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.games import Shape

#: An agent's weights, as a list of layers.
Network: TypeAlias = list[Array]

#: Stands for the actions of a round that has not been played.
NO_ACTION = -1


class Agent(ABC):
    """A kind of network. It holds no weights, so one object can stand for many agents.

    Subclass it to grow networks of your own, which the numpy engine trains.

    Attributes
    ----------
    plays_any_game : bool
        Whether the network takes every shape, and payoffs in every unit. Otherwise it is given
        one shape, in both roles, and payoffs near -1 to 1.
    """

    plays_any_game: ClassVar[bool] = False

    @abstractmethod
    def layer_shapes(self, shape: Shape, memory: int) -> list[tuple[int, ...]]:
        """Return the shape of each array of weights, for these games and rounds remembered."""

    @abstractmethod
    def initialize(self, network: Network, rng: np.random.Generator) -> None:
        """Fill a newborn's arrays, which arrive as zeros."""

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


def check_logits(logits: Array, agent: Agent, games: Array) -> None:
    """Refuse what an agent's ``forward`` returned unless it has a logit for each row."""
    expected = len(games), games.shape[2]
    if np.shape(logits) != expected:
        raise ValueError(
            f"{type(agent).__name__}.forward must return logits of shape {expected}; "
            f"got {np.shape(logits)}."
        )


def check_gradients(gradients: Network, agent: Agent, network: Network) -> None:
    """Refuse what an agent's ``backward`` returned unless it is shaped like the network."""
    expected = [layer.shape for layer in network]
    if (shapes := [np.shape(gradient) for gradient in gradients]) != expected:
        raise ValueError(
            f"{type(agent).__name__}.backward must return arrays of shapes {expected}; "
            f"got {shapes}."
        )
