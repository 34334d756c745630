"""The compiled loop of the paper's population. ``_play_kernel`` has the loop of all others.

An agent learns from a game just before it plays its next one. That gives the same result as
learning at once, and its weights then come into the first-level cache once a generation.
"""

import numpy as np

from gamelearn._utils.compile import inline, kernel
from gamelearn._utils.typing import Array
from gamelearn.population._layer_kernel import STRIP, backward_layers, forward_layers
from gamelearn.population._simd import (
    LANES,
    Pointer,
    add_scaled,
    address_of,
    exp,
    keep_rolled,
    load,
    shifted,
    store,
    zeros,
)

LOWEST_LOGIT = np.float32(-30)  # keeps products of probabilities clear of slow subnormals
_ZERO, _ONE = np.float32(0), np.float32(1)


@kernel
def train(
    vectors: tuple[int, int],
    weights: Array,
    velocity: Array,
    activations: Array,
    scratch: tuple[Array, Array, Array, Array],
    layers: Array,
    first_layer: Array,
    rule: tuple[float, float, bool],
    draws: tuple[Array, Array, Array],
    play: tuple[Array, Array],
) -> None:
    """Play one generation per game, recording the play and updating the weights in place.

    ``vectors`` are the floats in a register and in a strip that the memory was laid out for.
    """
    if vectors != (LANES, STRIP):
        raise RuntimeError(
            "The compiled kernel is for another memory layout. Delete gamelearn's __pycache__ "
            "folders, or the folder that NUMBA_CACHE_DIR names."
        )
    learning_rate, momentum, exact = np.float32(rule[0]), np.float32(rule[1]), rule[2]
    games, seating, uniforms = draws
    proba, actions = play
    n_playing, n = proba.shape[1:]
    w, v, a, p = (
        address_of(weights),
        address_of(velocity),
        address_of(activations),
        address_of(proba),
    )
    work, views, targets = address_of(scratch[0]), address_of(scratch[1]), address_of(scratch[2])
    odds = address_of(scratch[3])
    input_width = layers[0].input_width
    has_played = np.zeros(len(first_layer) - 1, dtype=np.bool_)

    for t in range(len(games)):
        _read_game(games, t, views, input_width, targets)

        for seat in range(n_playing):
            agent = seating[t, seat]
            first, last = first_layer[agent], first_layer[agent + 1] - 1
            if has_played[agent]:
                _learn(w, v, a, work, layers, first, last, momentum)
            has_played[agent] = True
            view = shifted(views, (seat & 1) * input_width)
            forward_layers(w, a, layers, first, last, view, shifted(odds, seat * n))

        _exponentiate(odds, n_playing, n)
        for seat in range(n_playing):
            at = (t * n_playing + seat) * n
            actions[t, seat] = _choose(odds, seat * n, p, at, n, uniforms[t, seat])
        for seat in range(n_playing):
            error = layers[first_layer[seating[t, seat] + 1] - 1].outputs
            own, target = (t * n_playing + seat) * n, ((seat & 1) * n + actions[t, seat ^ 1]) * n
            mean = _ZERO
            for i in range(n):
                keep_rolled()
                mean += (p[own + i] - targets[target + i]) * p[own + i]
            for i in range(n):
                keep_rolled()
                miss = p[own + i] - targets[target + i]
                slope = miss - mean if exact else miss * (_ONE - p[own + i])
                a[error + i] = -learning_rate * p[own + i] * slope

    for agent in np.flatnonzero(has_played):
        _learn(w, v, a, work, layers, first_layer[agent], first_layer[agent + 1] - 1, momentum)


@inline
def _read_game(games: Array, t: int, views: Pointer, width: int, targets: Pointer) -> None:
    """Write each role's inputs, and its target after each action of the other player."""
    n = games.shape[2]
    for i in range(n):
        for j in range(n):
            views[i * n + j] = views[width + (n + j) * n + i] = games[t, 0, i, j]
            views[(n + i) * n + j] = views[width + j * n + i] = games[t, 1, i, j]
    for role in range(2):
        for other in range(n):
            best, count, at = -np.inf, _ZERO, (role * n + other) * n
            for i in range(n):
                best = max(best, games[t, 1, other, i] if role else games[t, 0, i, other])
            for i in range(n):
                targets[at + i] = best == (games[t, 1, other, i] if role else games[t, 0, i, other])
                count += targets[at + i]
            if count > 1:
                for i in range(n):
                    targets[at + i] /= count


@inline
def _exponentiate(odds: Pointer, n_seats: int, n: int) -> None:
    """Turn each seat's logits into odds against its likeliest action."""
    for at in range(0, n_seats * n, n):
        top = odds[at]
        for i in range(at, at + n):
            keep_rolled()
            top = max(top, odds[i])
        for i in range(at, at + n):
            keep_rolled()
            odds[i] = max(odds[i] - top, LOWEST_LOGIT)
    for at in range(0, n_seats * n, LANES):
        keep_rolled()
        store(exp(load(zeros(1), odds, at)), odds, at)


@inline
def _choose(odds: Pointer, start: int, p: Pointer, at: int, n: int, uniform: float) -> int:
    """Record a seat's probabilities, and draw its action."""
    total = _ZERO
    for i in range(n):
        keep_rolled()
        total += odds[start + i]
    action, below, scale = 0, _ZERO, _ONE / total
    for i in range(n):
        keep_rolled()
        p[at + i] = odds[start + i] * scale
        below += p[at + i]
        action += below <= uniform
    return min(action, n - 1)


@inline
def _learn(
    w: Pointer,
    v: Pointer,
    a: Pointer,
    work: Pointer,
    layers: Array,
    first: int,
    last: int,
    momentum: float,
) -> None:
    """The steps go straight into the weights, or with momentum into the velocities first."""
    backward_layers(w, v if momentum else w, a, work, layers, first, last, not momentum)
    if momentum:
        _coast(w, v, layers[first].weights, layers[last].end, momentum)


@kernel
def _coast(w: Pointer, v: Pointer, start: int, end: int, momentum: float) -> None:
    """Add the velocities to the weights, and decay them for the next step."""
    one = zeros(1)
    for i in range(start, end, LANES):
        speed = load(one, v, i)
        store(add_scaled(load(one, w, i), _ONE, speed), w, i)
        store(add_scaled(one, momentum, speed), v, i)
