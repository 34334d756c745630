"""The paths of Lemke and Howson in floating point, for many games at once."""

from typing import NamedTuple

import numpy as np

from gamelearn._utils.compile import helper
from gamelearn._utils.lazy_kernel import LazyKernel
from gamelearn._utils.typing import Array
from gamelearn.solvers._replies import action_values

_RUNNING, SOLVED, UNSURE, _TOO_LONG = range(4)
LARGE = 20 * 20  # beyond so many cells, exact pivoting takes seconds

# These are on payoffs scaled to [1, 2].
_CLOSE = 1e-9  # a closer comparison is left to exact arithmetic
_SMALLEST_PIVOT = 1e3 * _CLOSE
_SMALLEST_WEIGHT = _CLOSE / 1e4
_LARGEST_REGRET = _CLOSE / 100
_SMALLEST_COARSE_GAP = 1e-6
_NUDGE = 1e-5

_SMALLEST_RANGE = 1e-4  # of the largest payoff's size; a smaller one is left to exact arithmetic
_PIVOTS_PER_LABEL = 200  # before a path counts as too long
_CELLS_PER_BLOCK = 200_000
_CELLS_PER_CALL = 20_000_000
_TRUE_SIDE, _NUDGED_SIDE = -2, -1  # a tableau's last two columns are right-hand sides


class _Tableaus(NamedTuple):
    """One player's tableau in each game, and the labels of its rows and columns."""

    cells: Array
    basic: Array
    free: Array


class _Paths(NamedTuple):
    """Where the path of each game stands."""

    entering: Array  # the label that comes in next
    turn: Array  # the player in whose tableau it does
    pivots_left: Array
    status: Array


def follow_in_floats(batch: Array, label: int = 0, patience: int = 1) -> tuple[Array, Array, Array]:
    """Return both strategies and a status for each game. Only a ``SOLVED`` game's can be trusted.

    ``patience`` multiplies the number of pivots that a path may take.
    """
    n_games, _, n_rows, n_cols = batch.shape
    row, col = np.zeros((n_games, n_rows)), np.zeros((n_games, n_cols))
    status = np.empty(n_games, dtype=int)
    games_per_block = max(1, _CELLS_PER_BLOCK // ((n_rows + 1) * (n_cols + 1)))
    for start in range(0, n_games, games_per_block):
        block = slice(start, start + games_per_block)
        row[block], col[block], status[block] = _follow_block(batch[block], label, patience)
    return row, col, status


def _follow_block(batch: Array, label: int, patience: int) -> tuple[Array, Array, Array]:
    n_games, _, n_rows, n_cols = batch.shape
    n_labels = n_rows + n_cols
    scaled, is_resolved = _from_one_to_two(batch)
    row_payoffs, col_payoffs = scaled[:, 0], scaled[:, 1].mT
    rows, cols = np.arange(n_rows), np.arange(n_rows, n_labels)
    nudges = _nudges(scaled)
    sides = _at_origin(col_payoffs, cols, rows, nudges), _at_origin(row_payoffs, rows, cols, nudges)
    paths = _Paths(
        entering=np.full(n_games, label),
        turn=np.full(n_games, 0 if label < n_rows else 1),
        pivots_left=np.full(n_games, patience * _PIVOTS_PER_LABEL * n_labels),
        status=np.where(is_resolved, _RUNNING, UNSURE),
    )
    usual_work = 2 * n_labels * sides[0].cells.size  # two pivots for each label
    max_work = min(usual_work, _CELLS_PER_CALL)
    while (paths.status == _RUNNING).any():
        _advance.for_work(max_work)(sides, paths, label, max_work)

    row, col = _strategies(sides[0], rows), _strategies(sides[1], cols)
    # Rounding builds up along a long path, so the end is checked against the payoffs.
    is_equilibrium = _is_best_reply(row_payoffs, row, col) & _is_best_reply(col_payoffs, col, row)
    paths.status[(paths.status == SOLVED) & ~is_equilibrium] = UNSURE
    return row, col, paths.status


def _from_one_to_two(batch: Array) -> tuple[Array, Array]:
    """Scale each player's payoffs to [1, 2], and mark the games whose ranges floats resolve."""
    halves = np.asfortranarray(batch) / 2  # their range cannot overflow
    low, high = halves.min(axis=(2, 3), keepdims=True), halves.max(axis=(2, 3), keepdims=True)
    is_resolved = high - low > _SMALLEST_RANGE * np.maximum(high, -low)
    scaled = 1 + (halves - low) / np.where(is_resolved, high - low, np.inf)
    return scaled, is_resolved.all(axis=(1, 2, 3))


def _nudges(scaled: Array) -> Array:
    """Return the size of each game's nudge.

    Exact pivoting is slow in a large game. If its payoffs are coarse, a second right-hand side
    with a slight nudge breaks their ties instead, and the true one is pivoted beside it.
    """
    n_games, _, n_rows, n_cols = scaled.shape
    if n_rows * n_cols <= LARGE:
        return np.zeros(n_games)
    gaps = np.diff(np.sort(scaled.reshape(n_games, 2, -1)))
    is_coarse = ((gaps == 0) | (gaps > _SMALLEST_COARSE_GAP)).all(axis=(1, 2))
    return np.where(is_coarse, _NUDGE, 0.0)


def _at_origin(payoffs: Array, basic: Array, free: Array, nudges: Array) -> _Tableaus:
    n_games = len(payoffs)
    cells = np.ones((n_games, len(basic), len(free) + 2))
    cells[:, :, : len(free)] = payoffs
    cells[:, :, _NUDGED_SIDE] += nudges[:, None] * np.random.default_rng(0).random(len(basic))
    return _Tableaus(cells, np.tile(basic, (n_games, 1)), np.tile(free, (n_games, 1)))


def _strategies(side: _Tableaus, actions: Array) -> Array:
    """Read the mixtures of a player's actions off its tableaus."""
    values = np.zeros((len(side.cells), side.basic.shape[1] + len(actions)))
    np.put_along_axis(values, side.basic, side.cells[:, :, _TRUE_SIDE], axis=1)
    values[values < _SMALLEST_WEIGHT] = 0  # a negative one then fails the check of the end
    weights = values[:, actions]
    total = weights.sum(axis=1, keepdims=True)
    return weights / np.where(total > 0, total, 1)


def _is_best_reply(payoffs: Array, strategy: Array, belief: Array) -> Array:
    values = action_values(payoffs, belief)
    return values.max(axis=1) - (values * strategy).sum(axis=1) < _LARGEST_REGRET


@LazyKernel
def _advance(sides: tuple[_Tableaus, _Tableaus], paths: _Paths, label: int, max_work: int) -> None:
    """Pivot in the running games until they end, or about ``max_work`` cells have been updated."""
    entering, turn, pivots_left, status = paths
    work = 0
    for game in range(len(status)):
        while status[game] == _RUNNING:
            all_cells, basic, free = sides[turn[game]]
            cells = all_cells[game]
            column = 0
            while free[game, column] != entering[game]:
                column += 1
            row = _clear_leaving_row(cells, column)
            if row < 0:
                status[game] = UNSURE
                break
            _pivot(cells, row, column)
            free[game, column], basic[game, row] = basic[game, row], free[game, column]
            entering[game] = free[game, column]
            turn[game] = 1 - turn[game]
            if entering[game] == label:
                status[game] = SOLVED
            elif pivots_left[game] == 0:
                status[game] = _TOO_LONG
            pivots_left[game] -= 1
            work += cells.size
            if work > max_work:
                return


@helper
def _clear_leaving_row(cells: Array, column: int) -> int:
    """Return the row with the smallest ratio, or -1 if another comes close."""
    best = -1
    ratio = np.inf
    for row in range(len(cells)):
        rate = cells[row, column]
        room = cells[row, _NUDGED_SIDE]
        if rate > _SMALLEST_PIVOT and room < ratio * rate:
            best = row
            ratio = room / rate
    for row in range(len(cells)):
        room_left = cells[row, _NUDGED_SIDE] - ratio * cells[row, column]
        if row != best and not room_left > _CLOSE:  # it may be NaN
            return -1
    return best


@helper
def _pivot(cells: Array, row: int, column: int) -> None:
    pivot = cells[row, column]
    cells[row, column] = 1.0
    for j in range(cells.shape[1]):
        cells[row, j] /= pivot
    for i in range(len(cells)):
        if i != row:
            factor = cells[i, column]
            cells[i, column] = 0.0
            for j in range(cells.shape[1]):
                cells[i, j] -= factor * cells[row, j]
