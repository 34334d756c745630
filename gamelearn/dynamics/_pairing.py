"""Who meets whom in a session.

An *order* lists subjects. In one population, neighbours in it meet, in pairs or in groups. Of
two, the row players meet the column players in that order.
"""

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.datasets import Design
from gamelearn.games import GroupGame


def draw_order(shape: tuple[int, int], rng: np.random.Generator) -> Array:
    """Return an order for each session, at random."""
    n_sessions, size = shape
    order = np.tile(np.arange(size), (n_sessions, 1))
    return rng.permuted(order, axis=1, out=order)


def round_robin(design: Design, match: int) -> Array:
    """Return a match's order. Nobody has a partner again before they have met all the others."""
    seats = np.arange(design.sizes[0])
    if len(design.sizes) == 2:
        return np.roll(seats, match)
    # The pairs face each other across a table, round which all move but the first.
    around = np.r_[seats[::2], seats[::-2]]
    order = np.empty_like(seats)
    order[around] = np.r_[around[0], np.roll(around[1:], match)]
    return order


def number_pairs(design: Design, match: int) -> Array:
    """Return each subject's pair in a match, from 0, with the row players first."""
    places = np.argsort(round_robin(design, match))
    return places // 2 if len(design.sizes) == 1 else np.r_[np.arange(len(places)), places]


def meet(actions: list[Array], order: Array) -> list[Array]:
    """Return the action that each subject meets, given one order for each session or for all."""
    n_sessions, size = actions[0].shape
    order = order + size * np.arange(n_sessions)[:, None]
    met = [np.empty(side.shape, dtype=side.dtype) for side in actions]
    if len(actions) == 1:
        left, right = order[:, 0::2], order[:, 1::2]
        met[0].put(left, actions[0].take(right))
        met[0].put(right, actions[0].take(left))
    else:
        met[0] = actions[1].take(order)
        met[1].put(order, actions[0])
    return met


def meet_in_groups(game: GroupGame, actions: Array, order: Array) -> Array:
    """Return the outcome that each subject meets, by session and subject."""
    members = np.take_along_axis(actions, order, axis=1).reshape(-1, game.n_players)
    met = np.empty_like(actions)
    np.put_along_axis(met, order, game.outcomes.met_by(members).reshape(actions.shape), axis=1)
    return met
