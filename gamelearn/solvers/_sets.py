"""How extreme equilibria hang together (Avis, Rosenberg, Savani and von Stengel 2010).

Take each strategy of a player as a node, and each extreme equilibrium as an edge between two. The
connected parts of that graph are the connected sets of equilibria. Where some row strategies all
meet some column strategies, any mixture of the first is an equilibrium with any of the second.
"""

from collections import defaultdict

import numpy as np

from gamelearn._utils.typing import Array

MAX_PRODUCTS = 100_000  # in one connected set


def label_components(same_row: Array, same_col: Array) -> Array:
    """Number the connected sets, given the first equilibrium with each one's row and column."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_equilibria = len(same_row)
    links = np.tile(np.arange(n_equilibria), 2), np.concatenate([same_row, same_col])
    graph = coo_array((np.ones(2 * n_equilibria), links), shape=(n_equilibria, n_equilibria))
    _, labels = connected_components(graph, directed=False)
    return labels.astype(int)


def maximal_products(members: Array, same_row: Array, same_col: Array) -> list[Array]:
    """Return the equilibria at the corners of each product of one set, as a table of indices.

    A table has a row for each row strategy, and a column for each column strategy.
    """
    rows, cols = same_row[members].tolist(), same_col[members].tolist()
    equilibrium_at = dict(zip(zip(rows, cols), members.tolist()))
    partners_of_row: dict[int, set[int]] = defaultdict(set)
    partners_of_col: dict[int, set[int]] = defaultdict(set)
    for row, col in equilibrium_at:
        partners_of_row[row].add(col)
        partners_of_col[col].add(row)

    # A product's columns are the partners that its rows have in common.
    col_sets: set[frozenset[int]] = set()
    for partners in set(map(frozenset, partners_of_row.values())):
        col_sets |= {partners & earlier for earlier in col_sets if not partners.isdisjoint(earlier)}
        col_sets.add(partners)
        if len(col_sets) > MAX_PRODUCTS:
            raise ValueError(
                f"A set of equilibria has over {MAX_PRODUCTS:,} products, which is the limit."
            )

    tables = []
    for col_set in col_sets:
        row_set = set.intersection(*(partners_of_col[col] for col in col_set))
        tables.append(
            [[equilibrium_at[row, col] for col in sorted(col_set)] for row in sorted(row_set)]
        )
    return [np.array(table) for table in sorted(tables)]
