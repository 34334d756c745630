"""Drawing the choices of many agents, whose probabilities lie with the agents innermost."""

import numpy as np

from gamelearn._utils.typing import Array

# Within these bounds, drawing each player is quicker than numpy's multinomial: fourfold for 25.
_MOST_PLAYERS = 64
_FEWEST_GROUPS = 300
_N_TICKETS = 2**31  # so that a cumulative chance of 1 still fits in 32 bits


def draw_actions(proba: Array, rng: np.random.Generator) -> Array:
    """Draw an action for each agent, by counting the cumulative chances below a uniform draw."""
    left = rng.random(len(proba))
    actions = np.zeros(len(proba), dtype=np.int64)
    for chances in proba.T[:-1]:
        left -= chances
        actions += left >= 0
    return actions


def draw_choices(size: int, proba: Array, rng: np.random.Generator) -> Array:
    """Count the actions of ``size`` players in each group, who share the group's probabilities."""
    n_groups = len(proba)
    if size > _MOST_PLAYERS or n_groups < _FEWEST_GROUPS:
        return rng.multinomial(size, proba)

    # Each player draws a ticket, and each action owns a stretch of the tickets.
    n_players = size * n_groups
    halves = rng.bit_generator.random_raw((n_players + 1) // 2).view(np.uint32)
    tickets = halves[:n_players].reshape(size, n_groups)
    tickets >>= 1
    counts = np.empty(proba.shape, dtype=np.int64, order="F")
    cumulative = np.zeros(n_groups)
    n_placed = np.zeros(n_groups, dtype=np.uint8)
    for action, chances in enumerate(proba.T[:-1]):
        cumulative += chances
        ends = np.rint(cumulative * _N_TICKETS).astype(np.uint32)
        n_below = (tickets < ends).view(np.uint8).sum(axis=0, dtype=np.uint8)
        counts[:, action] = n_below - n_placed
        n_placed = n_below
    counts[:, -1] = size - n_placed
    return counts
