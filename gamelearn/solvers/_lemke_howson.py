"""One equilibrium of each game, by complementary pivoting."""

import numpy as np

from gamelearn._utils.checks import check_integer
from gamelearn._utils.compile import kernel
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_batch, comparable, exact_payoffs, to_integers
from gamelearn.solvers._qre_limit import limit_equilibrium
from gamelearn.solvers._replies import pure_nash
from gamelearn.solvers._tableau import Tableau, to_strategy
from gamelearn.solvers._vertices import Profile

# A comparison closer than this, on payoffs scaled to [1, 2], is left to exact arithmetic.
_CLOSE = 1e-9
_LARGE = 20 * 20  # beyond so many cells, exact pivoting takes seconds
_LAST_QUICK_TRY = 2  # if this attempt at a large game fails too, other means are tried
_CELLS_PER_CALL = 20_000_000
_RUNNING, _SOLVED, _UNSURE, _TOO_LONG = range(4)


def lemke_howson(
    games: GamesLike, *, label: int = 0, fractions: bool = False
) -> tuple[Array, Array]:
    """Find one Nash equilibrium of each game (Lemke and Howson, 1964).

    The path is followed in floating point. A game whose path meets a tie or a close call is
    solved again in exact arithmetic with the lexicographic rule, which cannot cycle. Beyond 20x20,
    ties are first broken by a slight perturbation, and the answer is checked against the payoffs.

    Paths can be exponentially long, as they are from most labels of a traveller's dilemma. One
    that outlasts several hundred pivots, and more in a large game, is dropped for the paths from
    labels 0, 1, 2 and so on. Beyond 20x20, a pure equilibrium and then the limit of
    :func:`logit_qre` are tried as well.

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
    n_games, _, n_rows, n_cols = batch.shape
    n_labels = n_rows + n_cols
    exact = exact_payoffs(games, batch)
    row, col = (np.empty((n_games, n), object if fractions else float) for n in (n_rows, n_cols))
    avoids_exact = n_rows * n_cols > _LARGE and not fractions
    left, attempt = np.arange(n_games), 0
    while left.size:
        start = (attempt - 1) % n_labels if attempt else label
        patience = 8 ** (attempt // (n_labels + 1))
        status = np.full(len(left), _UNSURE)
        if not fractions:
            row[left], col[left], status = _follow(batch[left], start, patience)
        has_tried_all_labels = attempt > n_labels
        may_pivot_exactly = has_tried_all_labels or not avoids_exact
        for place in np.flatnonzero(status != _SOLVED):
            game = left[place]
            found: Profile | tuple[Array, Array] | None = None
            if avoids_exact and attempt == _LAST_QUICK_TRY:
                found = _by_other_means(batch[game], exact[game])
            elif status[place] == _UNSURE and may_pivot_exactly:
                found = _follow_exactly(exact[game], start, patience * (3 * n_labels + 200))
            if found:
                row[game], col[game] = found
                status[place] = _SOLVED
        left = left[status != _SOLVED]
        attempt += 1
    return (row[0], col[0]) if is_single else (row, col)


def _by_other_means(game: Array, exact: Array) -> tuple[Array, Array] | None:
    """Return a pure equilibrium, or else the limit of the quantal response equilibria."""
    is_nash = pure_nash(exact)
    if is_nash.any():
        row, col = np.argwhere(is_nash)[0]
        return np.eye(is_nash.shape[0])[row], np.eye(is_nash.shape[1])[col]
    are_floats_faithful = comparable(exact, game[None]).dtype != object
    return limit_equilibrium(game) if are_floats_faithful else None


def _follow_exactly(game: Array, label: int, max_pivots: int) -> Profile | None:
    _, n_rows, n_cols = game.shape
    n_labels = n_rows + n_cols
    tableaus = [Tableau.of_best_replies(to_integers(matrix)) for matrix in (game[1].T, game[0])]
    first_label = 0, n_rows  # each side numbers its own actions first
    side, entering = int(label >= n_rows), label
    for _ in range(max_pivots):
        tableau = tableaus[side]
        column = tableau.free.index((entering - first_label[side]) % n_labels)
        row = tableau.leaving_row(column)
        assert row is not None  # the polytope is bounded
        tableaus[side] = tableau.pivot(row, column)
        entering = (tableau.basic[row] + first_label[side]) % n_labels
        if entering == label:
            return to_strategy(tableaus[0].weights()), to_strategy(tableaus[1].weights())
        side = 1 - side
    return None


def solve_in_floats(batch: Array) -> tuple[Array, Array, Array]:
    """Return an equilibrium of each game, and where it can be trusted."""
    row, col, status = _follow(batch, 0, 1)
    return row, col, status == _SOLVED


def _follow(batch: Array, label: int, patience: int) -> tuple[Array, Array, Array]:
    n_games, _, n_rows, n_cols = batch.shape
    row, col = np.zeros((n_games, n_rows)), np.zeros((n_games, n_cols))
    status = np.empty(n_games, dtype=int)
    n_cells = (n_rows + 1) * (n_cols + 1)
    step = max(1, 200_000 // n_cells)
    for start in range(0, n_games, step):
        part = slice(start, start + step)
        row[part], col[part], status[part] = _follow_some(batch[part], label, patience)
    return row, col, status


def _follow_some(batch: Array, label: int, patience: int) -> tuple[Array, Array, Array]:
    n_games, _, n_rows, n_cols = batch.shape
    halves = np.asfortranarray(batch) / 2  # their range cannot overflow
    low, high = halves.min(axis=(2, 3), keepdims=True), halves.max(axis=(2, 3), keepdims=True)
    is_resolved = high - low > 1e-4 * np.maximum(high, -low)
    scaled = 1 + (halves - low) / np.where(is_resolved, high - low, np.inf)

    # Exact pivoting is slow in a large game. If its payoffs are coarse, a second right-hand side
    # with a slight nudge breaks their ties instead, and the true one rides along.
    nudge = np.zeros((n_games, 1))
    if n_rows * n_cols > _LARGE:
        gaps = np.diff(np.sort(scaled.reshape(n_games, 2, -1)))
        nudge[((gaps == 0) | (gaps > 1e-6)).all(axis=(1, 2))] = 1e-5

    def side(payoffs: Array, basic: Array, free: Array) -> tuple[Array, Array, Array]:
        cells = np.ones((n_games, len(basic), len(free) + 2))
        cells[:, :, :-2] = payoffs
        cells[:, :, -1] += nudge * np.random.default_rng(0).random(len(basic))
        return cells, np.tile(basic, (n_games, 1)), np.tile(free, (n_games, 1))

    rows, cols = np.arange(n_rows), n_rows + np.arange(n_cols)
    sides = side(scaled[:, 1].mT, cols, rows), side(scaled[:, 0], rows, cols)
    entering, turn = np.full(n_games, label), np.full(n_games, int(label >= n_rows))
    status = np.where(is_resolved.all(axis=(1, 2, 3)), _RUNNING, _UNSURE)
    pivots_left = np.full(n_games, patience * 200 * (n_rows + n_cols))
    while (status == _RUNNING).any():
        _advance(sides, entering, turn, pivots_left, status, label)

    strategies = []
    for (cells, basic, _), own in zip(sides, (rows, cols)):
        values = np.zeros((n_games, n_rows + n_cols))
        np.put_along_axis(values, basic, cells[:, :, -2], axis=1)
        values[values < _CLOSE / 1e4] = 0  # a negative one fails the check below
        total = values[:, own].sum(axis=1, keepdims=True)
        strategies.append(values[:, own] / np.where(total > 0, total, 1))
    row, col = strategies
    # Rounding builds up along a long path, so the end is checked against the payoffs.
    for payoffs, own, other in (scaled[:, 0], row, col), (scaled[:, 1].mT, col, row):
        values = np.einsum("gij,gj->gi", payoffs, other)
        regret = values.max(axis=1) - (values * own).sum(axis=1)
        status[(status == _SOLVED) & ~(regret < _CLOSE / 100)] = _UNSURE
    return row, col, status


@kernel
def _advance(
    sides: tuple[tuple[Array, Array, Array], ...],
    entering: Array,
    turn: Array,
    pivots_left: Array,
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
            elif pivots_left[game] == 0:
                status[game] = _TOO_LONG
            pivots_left[game] -= 1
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
