"""All extreme equilibria of one game, by exact pivoting through its best-reply polytopes."""

from collections.abc import Iterator, Sequence, Set
from fractions import Fraction
from math import comb
from typing import NamedTuple, TypeAlias

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.games import to_integers
from gamelearn.solvers._tableau import Tableau, to_strategy

Profile: TypeAlias = tuple[list[Fraction], list[Fraction]]

_MAX_WORK = 100_000_000  # cells updated in the worst case
_SURELY_TOO_MANY = 20  # actions of each player, beyond which the bound is not worth computing


class _Vertex(NamedTuple):
    lacks: frozenset[int]  # the labels that it does not have
    weights: list[int]


def is_enumerable(n_rows: int, n_cols: int) -> bool:
    """Say whether the polytopes have few enough vertices, by McMullen's upper bound."""
    if min(n_rows, n_cols) > _SURELY_TOO_MANY:
        return False
    n_facets = n_rows + n_cols
    n_vertices = max(
        comb(n_facets - (d + 1) // 2, d // 2) + comb(n_facets - d // 2 - 1, (d - 1) // 2)
        for d in (n_rows, n_cols)
    )
    return n_vertices * n_rows * n_cols <= _MAX_WORK


def integer_game(game: Array) -> Array:
    """Rescale each player's payoffs to the smallest Python integers from 0 up."""
    return np.stack([to_integers(matrix) for matrix in game])


def solve_exactly(integers: Array) -> tuple[list[Profile], bool]:
    """Return the extreme equilibria of a game of integers from 0 up, and if it is degenerate."""
    _, n_rows, n_cols = integers.shape
    n_labels = n_rows + n_cols
    rows = _vertices(integers[1].T)
    is_symmetric = np.array_equal(integers[0], integers[1].T)
    cols = rows if is_symmetric else _vertices(integers[0])
    # A vertex has the label of each action that it does not play or that is a best reply to it.
    # The column player's labels are renumbered, so that the rows come first for both.
    row_lacks = [vertex.lacks for vertex in rows]
    col_lacks = [{(label + n_rows) % n_labels for label in vertex.lacks} for vertex in cols]
    is_degenerate = min(map(len, row_lacks)) < n_cols or min(map(len, col_lacks)) < n_rows
    profiles = [
        (to_strategy(rows[i].weights), to_strategy(cols[j].weights))
        for i, j in disjoint_pairs(row_lacks, col_lacks, n_labels)
    ]
    return profiles, is_degenerate


def disjoint_pairs(
    first: Sequence[Set[int]], second: Sequence[Set[int]], n_labels: int
) -> Iterator[tuple[int, int]]:
    """Yield the places of each two sets of labels, one from each list, that share no label."""
    holders = [0] * n_labels  # for each label, a bit for each second set that holds it
    for index, labels in enumerate(second):
        for label in labels:
            holders[label] |= 1 << index
    for index, labels in enumerate(first):
        partners = (1 << len(second)) - 1
        for label in labels:
            partners &= ~holders[label]
        for partner in _set_bits(partners):
            yield index, partner


def _vertices(payoffs: Array) -> list[_Vertex]:
    """Return each vertex but the origin, in the order of their supports."""
    tableau = Tableau.of_best_replies(payoffs)
    found: dict[frozenset[int], _Vertex] = {}
    seen = {_as_bits(tableau.basic)}
    pivots_to_make = []
    while True:
        basis = _as_bits(tableau.basic)
        for column, entering in enumerate(tableau.free):
            row = tableau.leaving_row(column)
            assert row is not None  # the polytope is bounded
            neighbour = basis + (1 << entering) - (1 << tableau.basic[row])
            if neighbour not in seen:
                seen.add(neighbour)
                pivots_to_make.append((tableau, row, column))
        if not pivots_to_make:
            return sorted(found.values(), key=_support)
        earlier, row, column = pivots_to_make.pop()
        tableau = earlier.pivot(row, column)
        values = zip(tableau.basic, tableau.cells[:, -1])
        lacks = frozenset(variable for variable, value in values if value > 0)
        found[lacks] = _Vertex(lacks, tableau.weights())


def _support(vertex: _Vertex) -> tuple[int, list[int]]:
    support = [action for action, weight in enumerate(vertex.weights) if weight > 0]
    return len(support), support


def _as_bits(variables: Sequence[int]) -> int:
    return sum(1 << variable for variable in variables)


def _set_bits(bits: int) -> Iterator[int]:
    """Yield the places of the bits that are set, from the lowest."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits -= lowest
