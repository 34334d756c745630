"""All extreme equilibria of small games, from the signs of their minors (see ``_minor_tables``).

Up to 64 games go through together. Minors are computed across games in vector registers, and
a fact about the games is a word with one bit for each.

With small integer payoffs the arithmetic is exact, so ties are found as such. Otherwise a sign
counts only if it clears a bound on the rounding error, and the game is marked unsure if not.
"""

from threading import get_ident
from typing import NamedTuple, TypeAlias

import numpy as np

from gamelearn._utils.compile import helper
from gamelearn._utils.lazy_kernel import LazyKernel
from gamelearn._utils.typing import Array
from gamelearn.solvers._minor_tables import Tables, make_tables

GENERIC, DEGENERATE, UNSURE = 0, 1, 2

_EPSILON = 2.0**-52
_LARGEST_EXACT = 2.0**52  # whole numbers up to this are exact as floats, and so is a sum of two
_TINY = 1e-290  # keeps the noise above 0, and allows for the lost digits of the smallest floats
_SAFETY = 1024.0  # times the bound on the rounding error
_SMALLEST_TOTAL = 1e-5  # weights that sum to less may have lost too many digits
_MINORS_PER_BLOCK = 2_000_000
_GAMES_PER_WORD = 64
# These are fitted to timings, in the unit of LazyKernel.
_WORK_PER_GAME = 200
_WORK_PER_ENTRY = 3
_ALL_GAMES = -1  # the word in which every bit is set
_BASIS, _SUPPORT, _LOSING = range(3)  # the columns of a list of vertices
_ROW_BASIS, _COL_BASIS, _LANE = range(3)  # those of a list of pairs, which are equilibria
# The words with a single bit all leave different remainders, which give the bit's place.
_MODULUS = 131
_LANE_OF_REMAINDER = np.zeros(_MODULUS, dtype=np.int64)
_LANE_OF_REMAINDER[(1 << np.arange(_GAMES_PER_WORD)) % _MODULUS] = np.arange(_GAMES_PER_WORD)


class Found(NamedTuple):
    """Some equilibria, in the order of their games."""

    game: Array
    row: Array
    col: Array


class _Workspace(NamedTuple):
    """What is known about one player's mixtures in a block of games. A game has a *lane*."""

    payoffs: Array  # (n_cells, n_lanes) the opponent's, centred
    noise: Array  # (n_lanes,) their error in epsilons, and 0 if they are exact
    minors: Array  # (n_minors, n_lanes)
    signs: Array  # (2 * n_minors,) words: where each minor is positive, and where negative
    is_vertex: Array  # (n_bases,) words
    vertices: Array  # (n_bases, 3) those of one degenerate game


#: The first workspaces that each thread made for a batch. New memory is slow at its first touch.
Kept: TypeAlias = dict[int, list[_Workspace]]


def solve(games: Array, kept: Kept) -> tuple[Found, Array]:
    """Return the equilibria of the sure games, and the status of each game."""
    n_games, _, n_rows, n_cols = games.shape
    tables = make_tables(n_rows, n_cols)
    n_minors = max(len(side.order) for side in tables)
    n_lanes = max(1, min(_GAMES_PER_WORD, n_games, _MINORS_PER_BLOCK // n_minors))
    spaces = kept.get(get_ident())
    if spaces is None or len(spaces[0].noise) != n_lanes:
        spaces = [_workspace(side, n_rows * n_cols, n_lanes) for side in tables]
        kept.setdefault(get_ident(), spaces)
    row_space, col_space = spaces
    status = np.empty(n_games, dtype=np.int64)
    n_entries = sum(side.cell.size + side.condition.size for side in tables)
    work = n_games * (_WORK_PER_GAME + _WORK_PER_ENTRY * n_entries)
    found = _solve_blocks.for_work(work)(games, *tables, row_space, col_space, status)
    if (status == UNSURE).any():  # some show this only when their weights are summed
        is_sure = status[found.game] != UNSURE
        found = Found(*(array[is_sure] for array in found))
    return found, status


def _workspace(tables: Tables, n_cells: int, n_lanes: int) -> _Workspace:
    n_minors = len(tables.order)
    n_bases = len(tables.size)
    return _Workspace(
        payoffs=np.zeros((n_cells, n_lanes)),
        noise=np.zeros(n_lanes),
        minors=np.ones((n_minors, n_lanes)),  # those of order 0 stay 1
        signs=np.empty(2 * n_minors, dtype=np.int64),
        is_vertex=np.empty(n_bases, dtype=np.int64),
        vertices=np.empty((n_bases, 3), dtype=np.int64),
    )


@LazyKernel
def _solve_blocks(
    games: Array,
    row_tables: Tables,
    col_tables: Tables,
    row_space: _Workspace,
    col_space: _Workspace,
    status: Array,
) -> Found:
    n_games, _, n_rows, n_cols = games.shape
    n_lanes = len(row_space.noise)
    pairs = np.empty((len(row_tables.size), 3), dtype=np.int64)
    # Random games of up to 4x4 have about two equilibria on average.
    game = np.empty((2 * n_games, 1), dtype=np.int64)
    row = np.zeros((2 * n_games, n_rows), dtype=np.float64)
    col = np.zeros((2 * n_games, n_cols), dtype=np.float64)
    n_found = 0

    for start in range(0, n_games, n_lanes):
        block = games[start : start + n_lanes]
        _load(block, row_space.payoffs, col_space.payoffs)
        _centre(row_space, len(block), row_tables.order[-1])
        _centre(col_space, len(block), col_tables.order[-1])
        unsure = _expand(row_tables, row_space) | _expand(col_tables, col_space)
        degenerate = _mark_vertices(row_tables, row_space) | _mark_vertices(col_tables, col_space)

        generic = 0
        n_pairs = 0
        for lane in range(len(block)):
            generic |= _as_bit(not _has_bit(unsure | degenerate, lane), lane)
            if _has_bit(degenerate & ~unsure, lane):
                rows = _list_vertices(row_tables, row_space, lane)
                cols = _list_vertices(col_tables, col_space, lane)
                pairs, n_pairs = _match_labels(rows, cols, lane, pairs, n_pairs)
        pairs, n_pairs = _match_bases(row_space, col_space, generic, pairs, n_pairs)

        if n_found + n_pairs > len(game):
            game = _grown(game, n_found + n_pairs)
            row = _grown(row, n_found + n_pairs)
            col = _grown(col, n_found + n_pairs)
        lines = _lines_by_lane(pairs[:n_pairs], n_lanes, n_found)
        n_found += n_pairs
        for pair in range(n_pairs):
            game[lines[pair], 0] = start + pairs[pair, _LANE]
        unsure |= _weigh(row_tables, row_space, pairs, _ROW_BASIS, lines, row)
        unsure |= _weigh(col_tables, col_space, pairs, _COL_BASIS, lines, col)

        for lane in range(len(block)):
            if _has_bit(unsure, lane):
                status[start + lane] = UNSURE
            else:
                status[start + lane] = DEGENERATE if _has_bit(degenerate, lane) else GENERIC
    return Found(game[:n_found, 0], row[:n_found], col[:n_found])


@helper
def _load(games: Array, against_rows: Array, against_cols: Array) -> None:
    """Copy the payoffs of each side's opponent, in the order of that side's own actions."""
    n_games, _, n_rows, n_cols = games.shape
    for i in range(n_rows):
        for j in range(n_cols):
            for lane in range(n_games):
                against_rows[i * n_cols + j, lane] = games[lane, 1, i, j]
                against_cols[j * n_rows + i, lane] = games[lane, 0, i, j]


@helper
def _centre(space: _Workspace, n_games: int, top_order: int) -> None:
    """Shift small whole payoffs to lie around 0, and scale any others to [-1, 1]."""
    payoffs = space.payoffs
    noise = space.noise
    n_terms = 1.0  # of the largest minor: (top_order + 1)!
    for factor in range(2, top_order + 2):
        n_terms *= factor
    exact_radius = (_LARGEST_EXACT / n_terms) ** (1 / max(top_order, 1)) - 1

    low = np.empty(n_games)
    high = np.empty(n_games)
    fraction = np.empty(n_games)
    for lane in range(n_games):
        low[lane] = high[lane] = payoffs[0, lane]
        fraction[lane] = 0.0
    for cell in range(len(payoffs)):
        for lane in range(n_games):
            value = payoffs[cell, lane]
            low[lane] = min(low[lane], value)
            high[lane] = max(high[lane], value)
            fraction[lane] += abs(value - np.floor(value))

    centre, scale = np.empty(n_games), np.empty(n_games)
    for lane in range(n_games):
        middle = high[lane] / 2 + low[lane] / 2
        radius = high[lane] / 2 - low[lane] / 2
        largest = max(high[lane], -low[lane])
        is_exact = fraction[lane] == 0 and radius < exact_radius and largest < _LARGEST_EXACT
        centre[lane] = np.floor(middle) if is_exact else middle
        scale[lane] = 1.0 if is_exact else 1 / radius
        noise[lane] = 0.0 if is_exact else (largest + _TINY) / radius
    for cell in range(len(payoffs)):
        for lane in range(n_games):
            payoffs[cell, lane] = (payoffs[cell, lane] - centre[lane]) * scale[lane]


@helper
def _expand(tables: Tables, space: _Workspace) -> int:
    """Expand each minor along its last row, and note its sign. Return the unsure games."""
    payoffs = space.payoffs
    noise = space.noise
    minors = space.minors
    signs = space.signs
    n_lanes = len(noise)
    tolerance = np.empty(n_lanes)
    inexact = unsure = 0
    for lane in range(n_lanes):
        tolerance[lane] = 0.0
        inexact |= _as_bit(noise[lane] != 0, lane)
    order = 0
    n_terms = 1.0
    for minor in range(len(tables.order)):
        k = tables.order[minor]
        if k > order:
            order = k
            n_terms *= k + 1
            for lane in range(n_lanes):
                # Each of the (k + 1)! products has k factors of at most 1, each a little off.
                error = n_terms * k * (noise[lane] + k + 5) * _EPSILON
                tolerance[lane] = _SAFETY * error if noise[lane] != 0 else 0.0
        if k > 0:
            for lane in range(n_lanes):
                minors[minor, lane] = 0.0
            for term in range(k + 1):
                cell, submatrix = tables.cell[minor, term], tables.submatrix[minor, term]
                sign = 1.0 if (k + term) % 2 == 0 else -1.0
                for lane in range(n_lanes):
                    minors[minor, lane] += sign * payoffs[cell, lane] * minors[submatrix, lane]
        positive = negative = 0
        for lane in range(n_lanes):
            positive |= _as_bit(minors[minor, lane] > tolerance[lane], lane)
            negative |= _as_bit(minors[minor, lane] < -tolerance[lane], lane)
        signs[2 * minor] = positive
        signs[2 * minor + 1] = negative
        unsure |= inexact & ~(positive | negative)
    return unsure


@helper
def _mark_vertices(tables: Tables, space: _Workspace) -> int:
    """Mark the bases with positive weights and no negative loss. Return the degenerate games."""
    signs = space.signs
    is_vertex = space.is_vertex
    degenerate = 0
    for basis in range(len(tables.size)):
        upright = flipped = _ALL_GAMES  # the common factor can have either sign
        tied = 0
        for i in range(tables.condition.shape[1]):
            code = int(tables.condition[basis, i])
            positive, negative = signs[code], signs[_negated(code)]
            if i < tables.size[basis]:  # a weight
                upright &= positive
                flipped &= negative
            else:  # a loss
                upright &= ~negative
                flipped &= ~positive
                tied |= ~(positive | negative)
        is_vertex[basis] = upright | flipped
        degenerate |= is_vertex[basis] & tied
    return degenerate


@helper
def _match_bases(
    row_space: _Workspace, col_space: _Workspace, generic: int, pairs: Array, n_pairs: int
) -> tuple[Array, int]:
    """Add the equilibria of generic games, which are the bases that are vertices for both players.

    They come basis by basis, so that the processor can foresee the loops that weigh them.
    """
    for basis in range(len(row_space.is_vertex)):
        word = row_space.is_vertex[basis] & col_space.is_vertex[basis] & generic
        if n_pairs + _GAMES_PER_WORD > len(pairs):
            pairs = _grown(pairs, n_pairs + _GAMES_PER_WORD)
        while word != 0:
            lowest_bit = word & -word
            word ^= lowest_bit
            pairs[n_pairs, _ROW_BASIS] = pairs[n_pairs, _COL_BASIS] = basis
            pairs[n_pairs, _LANE] = _LANE_OF_REMAINDER[lowest_bit % _MODULUS]
            n_pairs += 1
    return pairs, n_pairs


@helper
def _lines_by_lane(pairs: Array, n_lanes: int, first_line: int) -> Array:
    """Give each pair a line, from ``first_line`` on, so that the games come in their order."""
    next_line = np.zeros(n_lanes + 1, dtype=np.int64)
    next_line[0] = first_line
    for pair in range(len(pairs)):
        next_line[pairs[pair, _LANE] + 1] += 1
    for lane in range(n_lanes):
        next_line[lane + 1] += next_line[lane]
    lines = np.empty(len(pairs), dtype=np.int64)
    for pair in range(len(pairs)):
        lines[pair] = next_line[pairs[pair, _LANE]]
        next_line[pairs[pair, _LANE]] += 1
    return lines


@helper
def _match_labels(
    rows: Array, cols: Array, lane: int, pairs: Array, n_pairs: int
) -> tuple[Array, int]:
    """Add the pairs of a degenerate game's vertices in which each plays only best replies."""
    for r in range(len(rows)):
        for c in range(len(cols)):
            if rows[r, _SUPPORT] & cols[c, _LOSING] or cols[c, _SUPPORT] & rows[r, _LOSING]:
                continue
            if n_pairs == len(pairs):
                pairs = _grown(pairs, n_pairs)
            pairs[n_pairs, _ROW_BASIS] = rows[r, _BASIS]
            pairs[n_pairs, _COL_BASIS] = cols[c, _BASIS]
            pairs[n_pairs, _LANE] = lane
            n_pairs += 1
    return pairs, n_pairs


@helper
def _list_vertices(tables: Tables, space: _Workspace, lane: int) -> Array:
    """List each vertex once, as (basis, bits of its support, bits of the replies that lose)."""
    signs = space.signs
    is_vertex = space.is_vertex
    vertices = space.vertices
    count = 0
    for basis in range(len(tables.size)):
        if not _has_bit(is_vertex[basis], lane):
            continue
        support = losing = 0
        for i in range(tables.condition.shape[1]):
            code = int(tables.condition[basis, i])
            action_bit = 1 << int(tables.action[basis, i])
            if i < tables.size[basis]:
                support |= action_bit
            elif _has_bit(signs[code] | signs[code ^ 1], lane):
                losing |= action_bit
        for seen in range(count - 1, -1, -1):
            if vertices[seen, _SUPPORT] == support and vertices[seen, _LOSING] == losing:
                break
        else:
            vertices[count, _BASIS] = basis
            vertices[count, _SUPPORT] = support
            vertices[count, _LOSING] = losing
            count += 1
    return vertices[:count]


@helper
def _weigh(
    tables: Tables, space: _Workspace, pairs: Array, side: int, lines: Array, strategies: Array
) -> int:
    """Write one side's strategies over zeros. Return the games in which one is inaccurate."""
    minors = space.minors
    noise = space.noise
    inaccurate = 0
    for pair in range(len(lines)):
        line = lines[pair]
        basis = pairs[pair, side]
        lane = pairs[pair, _LANE]
        size = tables.size[basis]
        if size == 1:
            strategies[line, tables.action[basis, 0]] = 1.0
            continue
        total = 0.0
        for i in range(size):
            total += abs(minors[_minor_of(tables.condition[basis, i]), lane])
        for i in range(size):
            weight = abs(minors[_minor_of(tables.condition[basis, i]), lane])
            strategies[line, tables.action[basis, i]] = weight / total
        inaccurate |= _as_bit(total < _SMALLEST_TOTAL * noise[lane], lane)
    return inaccurate


@helper
def _as_bit(is_set: bool, lane: int) -> int:
    """Return a word with this one bit. Python's own integers would not wrap into the sign bit."""
    return np.int64(is_set) << lane  # type: ignore[return-value]


@helper
def _has_bit(word: int, lane: int) -> bool:
    return (word >> lane) & 1 == 1


@helper
def _grown(array: Array, needed: int) -> Array:
    larger = np.zeros((2 * needed, array.shape[1]), dtype=array.dtype)
    for i in range(len(array)):
        for j in range(array.shape[1]):
            larger[i, j] = array[i, j]
    return larger


@helper
def _negated(code: int) -> int:
    """A condition's code is twice the place of its minor, plus 1 if the minor is negated."""
    return code ^ 1


@helper
def _minor_of(code: int) -> int:
    return code >> 1
