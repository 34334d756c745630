"""One equilibrium of each game, by complementary pivoting."""

from fractions import Fraction

import numpy as np

from gamelearn._utils.checks import check_integer
from gamelearn._utils.compile import kernel
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games._exact import to_integers
from gamelearn.games._validation import as_batch, payoff_array
from gamelearn.solvers._tableau import Tableau, to_strategy

# A comparison closer than this, on payoffs scaled to [1, 2], is left to exact arithmetic.
_CLOSE = 1e-9
_CELLS_PER_CALL = 20_000_000
_RUNNING, _SOLVED, _UNSURE = 0, 1, 2


def lemke_howson(
    games: GamesLike, *, label: int = 0, fractions: bool = False
) -> tuple[Array, Array]:
    """Find one Nash equilibrium of each game (Lemke and Howson, 1964).

    The path is followed in floating point. A game whose path meets a tie or a close call is
    solved again in exact arithmetic with the lexicographic rule, which cannot cycle.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)
    label : int, default=0
        The action that starts the path: a row, or ``n_rows`` plus a column.
    fractions : bool, default=False
        Solve every game in exact arithmetic, and return fractions.

    Returns
    -------
    row : ndarray of shape (n_games, n_rows)
    col : ndarray of shape (n_games, n_cols)

    Examples
    --------
    >>> lemke_howson(([[3, 0], [0, 1]], [[0, 1], [1, 0]]))
    (array([0.5, 0.5]), array([0.25, 0.75]))
    """
    batch, is_single = as_batch(games)
    label = check_integer(label, "label", 0, sum(batch.shape[2:]) - 1)
    row, col, is_solved = follow_paths(batch, label)
    if fractions:
        row, col, is_solved = row.astype(object), col.astype(object), np.zeros_like(is_solved)
    exact = payoff_array(games).reshape(batch.shape)
    for game in np.flatnonzero(~is_solved):
        row[game], col[game] = _follow_exactly(exact[game], label)
    return (row[0], col[0]) if is_single else (row, col)


def _follow_exactly(game: Array, label: int) -> tuple[list[Fraction], list[Fraction]]:
    _, n_rows, n_cols = game.shape
    n_labels = n_rows + n_cols
    tableaus = [Tableau.of_best_replies(to_integers(matrix)) for matrix in (game[1].T, game[0])]
    first_label = 0, n_rows  # each side numbers its own actions first
    side, entering = int(label >= n_rows), label
    while True:
        tableau = tableaus[side]
        column = tableau.free.index((entering - first_label[side]) % n_labels)
        row = tableau.leaving_row(column)
        assert row is not None  # the polytope is bounded
        tableaus[side] = tableau.pivot(row, column)
        entering = (tableau.basic[row] + first_label[side]) % n_labels
        if entering == label:
            return to_strategy(tableaus[0].weights()), to_strategy(tableaus[1].weights())
        side = 1 - side


def follow_paths(batch: Array, label: int) -> tuple[Array, Array, Array]:
    """Follow the paths in floats. Return both strategies, and where they can be trusted."""
    n_games, _, n_rows, n_cols = batch.shape
    row, col = np.zeros((n_games, n_rows)), np.zeros((n_games, n_cols))
    is_solved = np.zeros(n_games, dtype=bool)
    n_cells = (n_rows + 1) * (n_cols + 1)
    step = max(1, 200_000 // n_cells)
    for start in range(0, n_games, step):
        part = slice(start, start + step)
        row[part], col[part], is_solved[part] = _follow_some(batch[part], label)
    return row, col, is_solved


def _follow_some(batch: Array, label: int) -> tuple[Array, Array, Array]:
    n_games, _, n_rows, n_cols = batch.shape
    halves = np.asfortranarray(batch) / 2  # their range cannot overflow
    low, high = halves.min(axis=(2, 3), keepdims=True), halves.max(axis=(2, 3), keepdims=True)
    is_resolved = high - low > 1e-4 * np.maximum(high, -low)
    scaled = 1 + (halves - low) / np.where(is_resolved, high - low, np.inf)

    def side(payoffs: Array, basic: Array, free: Array) -> tuple[Array, Array, Array]:
        cells = np.ones((n_games, len(basic), len(free) + 1))
        cells[:, :, :-1] = payoffs
        return cells, np.tile(basic, (n_games, 1)), np.tile(free, (n_games, 1))

    rows, cols = np.arange(n_rows), n_rows + np.arange(n_cols)
    sides = side(scaled[:, 1].mT, cols, rows), side(scaled[:, 0], rows, cols)
    entering, turn = np.full(n_games, label), np.full(n_games, int(label >= n_rows))
    status = np.where(is_resolved.all(axis=(1, 2, 3)), _RUNNING, _UNSURE)
    while (status == _RUNNING).any():
        _advance(sides, entering, turn, status, label)

    strategies = []
    for (cells, basic, _), own in zip(sides, (rows, cols)):
        values = np.zeros((n_games, n_rows + n_cols))
        np.put_along_axis(values, basic, cells[:, :, -1], axis=1)
        total = values[:, own].sum(axis=1, keepdims=True)
        strategies.append(values[:, own] / np.where(total > 0, total, 1))
    row, col = strategies
    # Rounding builds up along a long path, so the end is checked against the payoffs.
    is_solved = status == _SOLVED
    for payoffs, own, other in (scaled[:, 0], row, col), (scaled[:, 1].mT, col, row):
        values = np.einsum("gij,gj->gi", payoffs, other)
        is_solved &= values.max(axis=1) - (values * own).sum(axis=1) < _CLOSE / 100
    return row, col, is_solved


@kernel
def _advance(
    sides: tuple[tuple[Array, Array, Array], ...],
    entering: Array,
    turn: Array,
    status: Array,
    label: int,
) -> None:
    """Pivot in the running games until they end or this call's share of work is spent."""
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
                status[game] = _UNSURE
                break
            _pivot(cells, row, column)
            free[game, column], basic[game, row] = basic[game, row], free[game, column]
            entering[game], turn[game] = free[game, column], 1 - turn[game]
            if entering[game] == label:
                status[game] = _SOLVED
            work += cells.size
            if work > _CELLS_PER_CALL:
                return


@kernel
def _clear_leaving_row(cells: Array, column: int) -> int:
    """Return the row with the smallest ratio, or -1 if another comes close."""
    best, ratio = -1, np.inf
    for row in range(len(cells)):
        if cells[row, column] > 1e3 * _CLOSE and cells[row, -1] < ratio * cells[row, column]:
            best, ratio = row, cells[row, -1] / cells[row, column]
    for row in range(len(cells)):
        if row != best and not cells[row, -1] - ratio * cells[row, column] > _CLOSE:
            return -1
    return best


@kernel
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
