"""Index tables that reduce vertex enumeration to the signs of determinants.

Let ``M`` hold the opponent's payoffs, with a row for each of a player's own actions. For sets
of rows ``S`` and columns ``T`` with one more column than rows, the *minor* ``N(S, T)`` is the
determinant of ``M[S, T]`` under a row of ones.

A *basis* is a pair ``(S, T)`` of equal size: the mixture on ``S`` that makes the opponent
indifferent on ``T``. By Cramer's rule its weights are ``N(S - i, T)`` and the opponent's loss
from a column ``j`` outside ``T`` is ``N(S, T + j)``, up to alternating signs and a common
factor. So the signs of the minors decide which bases are vertices, with no division at all.
"""

from functools import cache, lru_cache
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array

_MAX_ACTIONS = 62  # the kernel keeps a set of actions as the bits of one integer
_MAX_MINORS = 700_000
_MAX_CONDITIONS = 8_000_000


class Tables(NamedTuple):
    """One player's minors, and the conditions on each basis. Both players order bases alike."""

    order: Array  # (n_minors,) the size of S; smaller minors come first
    cell: Array  # (n_minors, terms) the cells of M along the minor's last row
    submatrix: Array  # (n_minors, terms) the minor that goes with each of those cells
    size: Array  # (n_bases,)
    condition: Array  # (n_bases, n_other) weights, then losses, as 2 * minor + is_negated
    action: Array  # (n_bases, n_other) the own or opposing action of each condition


def has_tables(n_rows: int, n_cols: int) -> bool:
    """Say whether the tables of this shape are small: up to 11x11, 4x25 or 2x62."""
    n_minors = comb(n_rows + n_cols, min(n_rows, n_cols) + 1)
    n_conditions = comb(n_rows + n_cols, n_rows) * max(n_rows, n_cols)
    are_small = n_minors < _MAX_MINORS and n_conditions < _MAX_CONDITIONS
    return are_small and max(n_rows, n_cols) <= _MAX_ACTIONS


@lru_cache(maxsize=8)
def make_tables(n_rows: int, n_cols: int) -> tuple[Tables, Tables]:
    """Return the tables of the row player's and the column player's mixtures."""
    return _tables(n_rows, n_cols, is_row=True), _tables(n_cols, n_rows, is_row=False)


def _tables(n_own: int, n_other: int, *, is_row: bool) -> Tables:
    top = min(n_own, n_other - 1)
    counts = [comb(n_own, k) * comb(n_other, k + 1) for k in range(top + 1)]
    offsets = np.cumsum([0, *counts])

    def minor(k: int, rows: Array, cols: Array) -> Array:
        """Number the minors of order ``k``, given the indices of their two subsets."""
        return offsets[min(k, top)] + rows * comb(n_other, k + 1) + cols

    cell, submatrix = np.zeros((2, offsets[-1], top + 1), dtype=np.uint32)
    for k in range(1, top + 1):
        rows, rows_less = _subsets(n_own, k)
        cols, cols_less = _subsets(n_other, k + 1)
        place = np.s_[offsets[k] : offsets[k + 1], : k + 1]
        cell[place] = (rows[:, -1, None, None] * n_other + cols).reshape(-1, k + 1)
        submatrix[place] = minor(k - 1, rows_less[:, -1, None, None], cols_less).reshape(-1, k + 1)

    sizes, conditions, actions = [], [], []
    for k in range(1, min(n_own, n_other) + 1):
        rows, rows_less = _subsets(n_own, k)
        outside, cols_more, position = _supersets(n_other, k)
        row_sets = np.arange(len(rows))[:, None, None]
        col_sets = np.arange(len(outside))[:, None]
        condition = np.empty((len(rows), len(outside), n_other), dtype=np.uint32)
        condition[..., :k] = 2 * minor(k - 1, rows_less[:, None], col_sets) + np.arange(k) % 2
        condition[..., k:] = 2 * minor(k, row_sets, cols_more) + position % 2
        action = np.empty(condition.shape, dtype=np.uint8)
        action[..., :k] = rows[:, None]
        action[..., k:] = outside
        axes = (0, 1, 2) if is_row else (1, 0, 2)  # the row player's sets vary slowest
        conditions.append(condition.transpose(axes).reshape(-1, n_other))
        actions.append(action.transpose(axes).reshape(-1, n_other))
        sizes.append(np.full(len(rows) * len(outside), k))
    return Tables(
        order=np.repeat(np.arange(top + 1), counts),
        cell=cell,
        submatrix=submatrix,
        size=np.concatenate(sizes),
        condition=np.ascontiguousarray(np.concatenate(conditions)),
        action=np.ascontiguousarray(np.concatenate(actions)),
    )


@cache
def _index(n: int, k: int) -> dict[tuple[int, ...], int]:
    return {subset: index for index, subset in enumerate(combinations(range(n), k))}


def _subsets(n: int, k: int) -> tuple[Array, Array]:
    """Return the members of each subset of size k, and its index with each member left out."""
    members = list(_index(n, k))
    smaller = _index(n, k - 1)
    less = [[smaller[subset[:i] + subset[i + 1 :]] for i in range(k)] for subset in members]
    return np.array(members), np.array(less)


def _supersets(n: int, k: int) -> Array:
    """Return each subset's non-members, its index with each one added, and where that one goes."""
    table = np.empty((3, comb(n, k), n - k), dtype=int)
    for subset, index in _index(n, k).items():
        for place, member in enumerate(j for j in range(n) if j not in subset):
            more = tuple(sorted((*subset, member)))
            table[:, index, place] = member, _index(n, k + 1)[more], more.index(member)
    return table
