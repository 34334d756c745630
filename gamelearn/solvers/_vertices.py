"""All extreme equilibria of one game, by exact pivoting through its best-reply polytopes."""

from collections.abc import Iterator, Sequence, Set
from fractions import Fraction
from math import comb
from typing import TypeAlias

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.games import to_integers
from gamelearn.solvers._tableau import Tableau, to_strategy

Profile: TypeAlias = tuple[list[Fraction], list[Fraction]]

_MAX_WORK = 100_000_000  # cells updated in the worst case


def is_enumerable(n_rows: int, n_cols: int) -> bool:
    """Say whether the polytopes have few enough vertices, by McMullen's upper bound."""
    if min(n_rows, n_cols) > 20:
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
    # The column player's labels are renumbered, so that the rows come first for both.
    cols = [
        (frozenset((label + n_rows) % n_labels for label in lacks), weights)
        for lacks, weights in (rows if is_symmetric else _vertices(integers[0]))
    ]
    # A vertex has the label of each action that it does not play or that is a best reply to it.
    is_degenerate = any(len(lacks) < n_cols for lacks, _ in rows) or any(
        len(lacks) < n_rows for lacks, _ in cols
    )
    pairs = disjoint_pairs([lacks for lacks, _ in rows], [lacks for lacks, _ in cols], n_labels)
    return [(to_strategy(rows[i][1]), to_strategy(cols[j][1])) for i, j in pairs], is_degenerate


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


def _vertices(payoffs: Array) -> list[tuple[frozenset[int], list[int]]]:
    """Return each vertex but the origin as (labels that it lacks, weights), by support."""
    tableau = Tableau.of_best_replies(payoffs)
    found: dict[frozenset[int], list[int]] = {}
    seen = {sum(1 << variable for variable in tableau.basic)}
    steps = []
    while True:
        basis = sum(1 << variable for variable in tableau.basic)
        for column, entering in enumerate(tableau.free):
            row = tableau.leaving_row(column)
            assert row is not None  # the polytope is bounded
            if (neighbour := basis ^ 1 << entering ^ 1 << tableau.basic[row]) not in seen:
                seen.add(neighbour)
                steps.append((tableau, row, column))
        if not steps:
            return sorted(found.items(), key=lambda vertex: _support(vertex[1]))
        tableau = Tableau.pivot(*steps.pop())
        positive = (v for v, value in zip(tableau.basic, tableau.cells[:, -1]) if value > 0)
        found[frozenset(positive)] = tableau.weights()


def _support(weights: list[int]) -> tuple[int, list[int]]:
    support = [action for action, weight in enumerate(weights) if weight]
    return len(support), support


def _set_bits(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1
