"""Loops that do nothing but multiply and add, or nothing but move weights, in full registers."""

import numba
import numpy as np

from gamelearn.population._layout import aligned_zeros, padded
from gamelearn.population._simd import (
    LANES,
    add,
    add_scaled,
    address_of,
    keep_rolled,
    load,
    store,
    zeros,
)

N_SUMS = 12  # independent ones, enough to hide the latency of a multiply-add
STEP = N_SUMS * LANES
N_AGENTS = 10
FACTOR = np.float32(0.5)


def multiply_add(n_products: int, n_generations: int) -> None:
    """Do this many multiply-adds for each generation, all in registers."""
    _multiply_add(aligned_zeros(STEP), n_products * n_generations // STEP)


def read_and_update(n_weights: int, n_generations: int) -> None:
    """In each generation, step each agent's weights in place, and then read them once more."""
    weights = aligned_zeros(N_AGENTS, padded(n_weights // N_AGENTS, STEP))
    _read_and_update(weights, aligned_zeros(STEP), n_generations)


@numba.njit
def _multiply_add(floats: np.ndarray, n_steps: int) -> None:
    sums = load(zeros(N_SUMS), address_of(floats), 0)
    for _ in range(n_steps):
        sums = add_scaled(sums, FACTOR, sums)
    store(sums, address_of(floats), 0)


@numba.njit
def _read_and_update(weights: np.ndarray, floats: np.ndarray, n_generations: int) -> None:
    n_agents, size = weights.shape
    total = zeros(N_SUMS)
    memory = address_of(weights)
    for _ in range(n_generations):
        for agent in range(n_agents):
            for at in range(agent * size, (agent + 1) * size, STEP):
                keep_rolled()
                values = load(total, memory, at)
                store(add(values, values), memory, at)
            for at in range(agent * size, (agent + 1) * size, STEP):
                keep_rolled()
                total = add(total, load(total, memory, at))
    store(total, address_of(floats), 0)
