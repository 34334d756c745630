"""All extreme equilibria of small games, from the signs of their minors (see ``_minor_tables``).

Up to 64 games go through together. Minors are computed across games in vector registers, and
a fact about the games is a word with one bit for each.

With small integer payoffs the arithmetic is exact, so ties are found as such. Otherwise a sign
counts only if it clears a bound on the rounding error, and the game is marked unsure if not.
"""

import numpy as np

from gamelearn._utils.compile import IS_COMPILING, kernel
from gamelearn._utils.typing import Array
from gamelearn.solvers._minor_tables import Tables

GENERIC, DEGENERATE, UNSURE = 0, 1, 2

_EPSILON = 2.0**-52
_SAFETY = 1024.0
_SMALLEST_TOTAL = 1e-5  # weights that sum to less may have lost too many digits
_MINORS_PER_BLOCK = 2_000_000
_GAMES_PER_WORD = 64 if IS_COMPILING else 63  # Python's integers do not wrap into the sign bit


@kernel
def solve(games: Array, row_tables: Tables, col_tables: Tables, status: Array) -> Array:
    """Return a line (game, row strategy, column strategy) for each equilibrium of a sure game."""
    n_games, _, n_rows, n_cols = games.shape
    tables = row_tables, col_tables
    n_minors, n_bases = max(len(row_tables.order), len(col_tables.order)), len(row_tables.size)
    width = max(1, min(_GAMES_PER_WORD, n_games, _MINORS_PER_BLOCK // n_minors))
    payoffs, noise = np.empty((n_rows * n_cols, width)), np.empty((2, width))
    minors = np.ones((2, n_minors, width))
    signs = np.empty((2, 2 * n_minors), dtype=np.int64)
    is_vertex = np.empty((2, n_bases), dtype=np.int64)
    vertices = np.empty((2, n_bases, 3), dtype=np.int64)
    found, n_found = np.empty((2 * n_games, 1 + n_rows + n_cols)), 0
    pairs = np.empty((n_bases, 2), dtype=np.int64)

    for start in range(0, n_games, width):
        block = games[start : start + width]
        unsure = degenerate = 0
        for side in range(2):
            _load(block, side, tables[side].order[-1], payoffs, noise[side])
            unsure |= _expand(payoffs, noise[side], tables[side], minors[side], signs[side])
            degenerate |= _mark_vertices(tables[side], signs[side], is_vertex[side])

        for lane in range(len(block)):
            if unsure >> lane & 1:
                status[start + lane] = UNSURE
                continue
            status[start + lane] = degenerate >> lane & 1
            if degenerate >> lane & 1:
                pairs, n_pairs = _match_labels(tables, signs, is_vertex, lane, vertices, pairs)
            else:
                n_pairs = 0
                for basis in range(n_bases):
                    pairs[n_pairs, 0] = pairs[n_pairs, 1] = basis
                    n_pairs += (is_vertex[0, basis] & is_vertex[1, basis]) >> lane & 1
            if n_found + n_pairs > len(found):
                found = _grown(found, n_found + n_pairs)

            for pair in range(n_pairs):
                line = n_found + pair
                found[line] = 0.0
                found[line, 0] = start + lane
                for side in range(2):
                    table, basis, total = tables[side], pairs[pair, side], 0.0
                    for i in range(table.size[basis]):
                        total += abs(minors[side, table.condition[basis, i] >> 1, lane])
                    for i in range(table.size[basis]):
                        weight = abs(minors[side, table.condition[basis, i] >> 1, lane])
                        found[line, 1 + side * n_rows + table.action[basis, i]] = weight / total
                    if table.size[basis] > 1 and total < _SMALLEST_TOTAL * noise[side, lane]:
                        status[start + lane] = UNSURE
            if status[start + lane] != UNSURE:
                n_found += n_pairs
    return found[:n_found]


@kernel
def _load(games: Array, side: int, top_order: int, payoffs: Array, noise: Array) -> None:
    """Centre the opponent's payoffs. ``noise`` is their error in epsilons, and 0 if exact."""
    n_games, _, n_rows, n_cols = games.shape
    for i in range(n_rows):
        for j in range(n_cols):
            cell = j * n_rows + i if side else i * n_cols + j
            for lane in range(n_games):
                payoffs[cell, lane] = games[lane, 1 - side, i, j]
    low, high, fraction = payoffs[0].copy(), payoffs[0].copy(), np.zeros(len(noise))
    for cell in range(len(payoffs)):
        for lane in range(n_games):
            value = payoffs[cell, lane]
            low[lane], high[lane] = min(low[lane], value), max(high[lane], value)
            fraction[lane] += abs(value - np.floor(value))

    n_terms = 1.0
    for k in range(top_order):
        n_terms *= k + 2
    exact_radius = (2.0**52 / n_terms) ** (1 / max(top_order, 1)) - 1
    centre, scale = low, high
    for lane in range(n_games):
        radius, largest = high[lane] / 2 - low[lane] / 2, max(high[lane], -low[lane])
        middle = high[lane] / 2 + low[lane] / 2
        is_exact = fraction[lane] == 0 and radius < exact_radius and largest < 2.0**52
        centre[lane] = np.floor(middle) if is_exact else middle
        scale[lane] = 1.0 if is_exact else 1 / radius
        noise[lane] = 0.0 if is_exact else (largest + 1e-290) / radius
    for cell in range(len(payoffs)):
        for lane in range(n_games):
            payoffs[cell, lane] = (payoffs[cell, lane] - centre[lane]) * scale[lane]


@kernel
def _expand(payoffs: Array, noise: Array, tables: Tables, minors: Array, signs: Array) -> int:
    """Expand each minor along its last row, and note its sign. Return the unsure games."""
    width = len(noise)
    tolerance, order, n_terms = np.zeros(width), 0, 1.0
    inexact = unsure = 0
    for lane in range(width):
        inexact |= int(noise[lane] != 0) << lane
    for minor in range(len(tables.order)):
        k = tables.order[minor]
        if k > order:
            order, n_terms = k, n_terms * (k + 1)
            for lane in range(width):
                # Each of the (k + 1)! products has k factors of at most 1, each a little off.
                error = n_terms * k * (noise[lane] + k + 5) * _EPSILON
                tolerance[lane] = _SAFETY * error if noise[lane] != 0 else 0.0
        if k > 0:
            for lane in range(width):
                minors[minor, lane] = 0.0
            for term in range(k + 1):
                cell, submatrix = tables.cell[minor, term], tables.submatrix[minor, term]
                sign = -1.0 if (k + term) & 1 else 1.0
                for lane in range(width):
                    minors[minor, lane] += sign * payoffs[cell, lane] * minors[submatrix, lane]
        positive = negative = 0
        for lane in range(width):
            positive |= int(minors[minor, lane] > tolerance[lane]) << lane
            negative |= int(minors[minor, lane] < -tolerance[lane]) << lane
        signs[2 * minor], signs[2 * minor + 1] = positive, negative
        unsure |= inexact & ~(positive | negative)
    return unsure


@kernel
def _mark_vertices(tables: Tables, signs: Array, is_vertex: Array) -> int:
    """Mark the bases with positive weights and no negative loss. Return the degenerate games."""
    degenerate = 0
    for basis in range(len(tables.size)):
        upright = flipped = -1  # the common factor can have either sign
        tied = 0
        for i in range(tables.condition.shape[1]):
            code = int(tables.condition[basis, i])
            positive, negative = signs[code], signs[code ^ 1]
            if i < tables.size[basis]:
                upright, flipped = upright & positive, flipped & negative
            else:
                upright, flipped = upright & ~negative, flipped & ~positive
                tied |= ~(positive | negative)
        is_vertex[basis] = upright | flipped
        degenerate |= is_vertex[basis] & tied
    return degenerate


@kernel
def _match_labels(
    tables: tuple[Tables, Tables],
    signs: Array,
    is_vertex: Array,
    lane: int,
    vertices: Array,
    pairs: Array,
) -> tuple[Array, int]:
    """Pair the distinct vertices of a degenerate game in which each plays only best replies."""
    n_row = _distinct_vertices(tables[0], signs[0], is_vertex[0], lane, vertices[0])
    n_col = _distinct_vertices(tables[1], signs[1], is_vertex[1], lane, vertices[1])
    n_pairs = 0
    for r in range(n_row):
        for c in range(n_col):
            if vertices[0, r, 1] & vertices[1, c, 2] or vertices[1, c, 1] & vertices[0, r, 2]:
                continue
            if n_pairs == len(pairs):
                pairs = _grown(pairs, n_pairs)
            pairs[n_pairs, 0], pairs[n_pairs, 1] = vertices[0, r, 0], vertices[1, c, 0]
            n_pairs += 1
    return pairs, n_pairs


@kernel
def _distinct_vertices(
    tables: Tables, signs: Array, is_vertex: Array, lane: int, vertices: Array
) -> int:
    """List each vertex once, as (basis, bits of its support, bits of the replies that lose)."""
    count = 0
    for basis in range(len(tables.size)):
        if not is_vertex[basis] >> lane & 1:
            continue
        support = losing = 0
        for i in range(tables.condition.shape[1]):
            code, bit = int(tables.condition[basis, i]), 1 << int(tables.action[basis, i])
            if i < tables.size[basis]:
                support |= bit
            elif (signs[code] | signs[code ^ 1]) >> lane & 1:
                losing |= bit
        for seen in range(count - 1, -1, -1):
            if vertices[seen, 1] == support and vertices[seen, 2] == losing:
                break
        else:
            vertices[count, 0], vertices[count, 1], vertices[count, 2] = basis, support, losing
            count += 1
    return count


@kernel
def _grown(array: Array, needed: int) -> Array:
    larger = np.empty((2 * needed, array.shape[1]), dtype=array.dtype)
    for i in range(len(array)):
        for j in range(array.shape[1]):
            larger[i, j] = array[i, j]
    return larger
