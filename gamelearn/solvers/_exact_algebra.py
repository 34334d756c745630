"""Linear systems and quadratic forms, on arrays of Python integers."""

from itertools import combinations

import numpy as np

from gamelearn._utils.typing import Array


def subsets(n_actions: int, size: int) -> Array:
    """Return every choice of ``size`` actions, a row for each."""
    return np.array(list(combinations(range(n_actions), size)))


def equalising_weights(matrices: Array) -> Array:
    """For each square matrix, find the one mixture of all its columns at which all its rows tie.

    Return positive whole weights, or zeros where there is no such mixture or more than one.
    """
    n_matrices, size, _ = matrices.shape
    system = np.zeros((n_matrices, size, size + 1), dtype=object)
    system[:, :-1, :-1] = matrices[:, 1:] - matrices[:, :1]
    system[:, -1] = 1  # the shares sum to 1

    # Bareiss's elimination, in which every division is exact. Each step drops the column that it
    # clears, so the right-hand side is all that remains.
    live = np.arange(n_matrices)
    divisor = np.ones((n_matrices, 1, 1), dtype=object)
    for step in range(size):
        can_pivot = system[:, step:, 0] != 0
        is_regular = can_pivot.any(axis=1)
        live = live[is_regular]
        system = system[is_regular]
        divisor = divisor[is_regular]
        chosen = np.arange(len(live)), step + can_pivot[is_regular].argmax(axis=1)
        pivot_row = system[chosen]
        system[chosen] = system[:, step]
        pivot = pivot_row[:, None, :1]
        system = (system[:, :, 1:] * pivot - system[:, :, :1] * pivot_row[:, None, 1:]) // divisor
        system[:, step] = pivot_row[:, 1:]
        divisor = pivot

    solved = system[:, :, 0] * np.sign(divisor[:, 0])
    is_mixture = (solved > 0).all(axis=1)
    weights = np.zeros((n_matrices, size), dtype=object)
    weights[live[is_mixture]] = solved[is_mixture]
    return weights


def lowest_sign(form: Array, n_free: int) -> int:
    """Return the lowest sign, -1, 0 or 1, of ``z @ form @ z`` over all ``z`` other than 0.

    The first ``n_free`` entries of ``z`` are free, and the others may not be negative.
    """
    form = form + form.T
    sign = 1
    divisor = 1
    for _ in range(n_free):  # complete the square
        pivot = form[0, 0]
        cross = form[0, 1:]
        form = form[1:, 1:]
        if pivot < 0 or (pivot == 0 and cross.any()):
            return -1
        if pivot == 0:
            sign = 0
        else:
            form = (form * pivot - np.outer(cross, cross)) // divisor
            divisor = pivot
    return min(sign, _lowest_sign_on_simplex(form))


def _lowest_sign_on_simplex(form: Array) -> int:
    """Try each face: the minimum is at a mixture where the slopes of all its actions tie."""
    sign = min(np.sign(form.diagonal()), default=1)
    matters = (form < 0).any(axis=1)  # weight on any other action can only add to the value
    form = form[np.ix_(matters, matters)]
    for size in range(2, len(form) + 1):
        if sign < 0:
            break
        faces = subsets(len(form), size)
        blocks = form[faces[:, :, None], faces[:, None, :]]
        weights = equalising_weights(blocks)
        slopes = (blocks[:, 0] * weights).sum(axis=1)
        sign = min([sign, *np.sign(slopes[weights[:, 0] > 0])])
    return sign
