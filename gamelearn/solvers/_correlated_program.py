"""The linear program of correlated equilibria."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gamelearn._utils.typing import Array
from gamelearn.games import to_integers
from gamelearn.solvers._most_even import most_even
from gamelearn.solvers._tableau import maximise, to_strategy
from gamelearn.solvers._vertices import integer_game

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_TIED_CELLS = 400  # among which the most even answer is sought; the time grows with the cube
_MAX_EXACT_CELLS = 36  # these take up to seconds, and 49 up to a minute
# How many times the smallest difference in a player's payoffs the largest may be, for each cell,
# before a small game is solved exactly. Random payoffs seldom pass this, and a huge penalty does.
_SAFE_SPREAD = 1e3
_LARGEST_ALLOWED = 2e4  # times the first decile of the differences, in a game too large for that
_TOLERANCE = 1e-9
_OPTIONS = {"primal_feasibility_tolerance": _TOLERANCE, "dual_feasibility_tolerance": _TOLERANCE}


class _Optimum(NamedTuple):
    """A best answer. The others use only free cells, and gain exactly 0 by each tight deviation."""

    proba: Array
    is_free: Array
    is_tight: Array


def solve_programs(games: Array, values: Array, is_open: Array) -> Array:
    """Return the chances of the cells, of which only the open ones have any."""
    n_games = len(games)
    n_cells = values[0].size
    row_gains, col_gains = _deviation_gains(games, is_open)
    best = np.where(is_open, values, -np.inf).max(axis=(1, 2), keepdims=True)
    costs = np.where(is_open, best - values, 0).reshape(n_games, n_cells)
    is_exact = np.zeros(n_games, dtype=bool)
    for differences in row_gains, col_gains, costs:
        is_exact |= _needs_fractions(differences, n_cells)
    row_gains, col_gains, costs = map(_in_usual_units, (row_gains, col_gains, costs))

    optima: dict[int, _Optimum] = {}
    chosen = np.flatnonzero(~is_exact)
    if chosen.size:
        matrix = _constraints(row_gains[chosen], col_gains[chosen])
        optima.update(zip(chosen, _by_linprog(matrix, costs[chosen], is_open[chosen])))
    for game in np.flatnonzero(is_exact).tolist():
        optima[game] = _by_pivoting(games[game], values[game])

    proba = np.empty((n_games, n_cells))
    for game, optimum in optima.items():
        proba[game] = optimum.proba
        # Each tight deviation takes a degree of freedom, as does the sum of the chances.
        if optimum.is_tight.sum() + 1 < optimum.is_free.sum() <= MAX_TIED_CELLS:
            cells = np.flatnonzero(optimum.is_free & is_open[game].ravel())
            matrix = _constraints(row_gains[[game]], col_gains[[game]])[:, cells]
            can_pay = (matrix > 0).sum(axis=1) > 0
            kept = np.flatnonzero(optimum.is_tight | can_pay)
            gains = matrix[kept].toarray()
            proba[game, cells] = most_even(optimum.proba[cells], gains, optimum.is_tight[kept])
    return (proba / proba.sum(axis=1, keepdims=True)).reshape(values.shape)


def _needs_fractions(differences: Array, n_cells: int) -> Array:
    """Mark the small games whose differences are too uneven for floats, and refuse large ones."""
    sizes = np.abs(differences).reshape(len(differences), -1)
    if n_cells <= _MAX_EXACT_CELLS:
        smallest = sizes.min(axis=1, where=sizes > 0, initial=np.inf)
        return sizes.max(axis=1, initial=0) / (_SAFE_SPREAD * n_cells) > smallest
    for game_sizes in sizes[sizes.any(axis=1)]:
        spread = game_sizes.max() / np.quantile(game_sizes[game_sizes > 0], 0.1)
        if spread > _LARGEST_ALLOWED:
            raise ValueError(
                f"A difference in payoffs is {spread:.3g} times the usual one. Beyond 36 cells the "
                f"limit is {_LARGEST_ALLOWED:,.0f}; use a smaller penalty."
            )
    return np.zeros(len(sizes), dtype=bool)


def _deviation_gains(games: Array, is_open: Array) -> list[Array]:
    """Return each player's gains, by game, deviation and the opponent's action.

    A deviation that never pays constrains nothing, and is left at 0.
    """
    sides = []
    for payoffs, side_is_open in (games[:, 0], is_open), (games[:, 1].mT, is_open.mT):
        told, played = _deviations(payoffs.shape[1])
        gains = (payoffs[:, played] - payoffs[:, told]) * side_is_open[:, told]
        can_pay = (gains > 0).any(axis=2, keepdims=True)
        sides.append(np.where(can_pay, gains, 0))
    return sides


def _deviations(n_actions: int) -> tuple[Array, ...]:
    """Pair each action that a player may be told with each other one."""
    return np.nonzero(~np.eye(n_actions, dtype=bool))


def _cells_of_gains(n_rows: int, n_cols: int) -> list[Array]:
    """Return the cell that each of a game's gains is for."""
    cells = np.arange(n_rows * n_cols).reshape(n_rows, n_cols)
    told_rows, _ = _deviations(n_rows)
    told_cols, _ = _deviations(n_cols)
    return [cells[told_rows], cells.T[told_cols]]


def _in_usual_units(lines: Array) -> Array:
    """Divide each line by the lower median of its sizes above 0."""
    sizes = np.sort(np.abs(lines))
    n_zeros = (sizes == 0).sum(axis=-1, keepdims=True)
    usual = np.take_along_axis(sizes, (n_zeros + sizes.shape[-1] - 1) // 2, axis=-1)
    return lines / np.where(usual > 0, usual, 1)


def _constraints(row_gains: Array, col_gains: Array) -> "csr_array":
    """Return a sparse matrix with a row per deviation and a column per cell, game by game."""
    from scipy.sparse import csr_array

    n_games, n_row_deviations, n_cols = row_gains.shape
    _, n_col_deviations, n_rows = col_gains.shape
    n_cells = n_rows * n_cols
    gains = np.hstack([side.reshape(n_games, -1) for side in (row_gains, col_gains)])
    cells = np.concatenate([side.ravel() for side in _cells_of_gains(n_rows, n_cols)])
    columns = cells + n_cells * np.arange(n_games)[:, None]
    lengths = np.repeat([n_cols, n_rows], [n_row_deviations, n_col_deviations])
    starts = np.r_[0, np.tile(lengths, n_games).cumsum()]
    shape = n_games * len(lengths), n_games * n_cells
    return csr_array((gains.ravel(), columns.ravel(), starts), shape=shape)


def _by_linprog(constraints: "csr_array", costs: Array, is_open: Array) -> list[_Optimum]:
    """Solve the programs of several games as one."""
    from scipy import sparse
    from scipy.optimize import linprog

    n_games, n_cells = costs.shape
    result = linprog(
        costs.ravel(),
        A_ub=constraints,
        b_ub=np.zeros(constraints.shape[0]),
        A_eq=sparse.kron(sparse.eye_array(n_games), np.ones((1, n_cells))),
        b_eq=np.ones(n_games),
        bounds=np.column_stack([np.zeros(is_open.size), np.where(is_open.ravel(), np.inf, 0)]),
        options=_OPTIONS,
    )
    if not result.success:
        raise ArithmeticError(f"No correlated equilibrium could be computed: {result.message}")
    is_free = (result.lower.marginals < _TOLERANCE) & is_open.ravel()
    is_tight = result.ineqlin.marginals < -_TOLERANCE
    by_game = [np.split(whole, n_games) for whole in (result.x.clip(min=0), is_free, is_tight)]
    return [_Optimum(proba, free, tight) for proba, free, tight in zip(*by_game)]


def _by_pivoting(game: Array, values: Array) -> _Optimum:
    """Solve one program exactly. Every cell is given a positive value, so the chances sum to 1."""
    n_cells = values.size
    gains = _deviation_gains(integer_game(game)[None], np.ones((1, *values.shape), dtype=object))
    blocks = []
    for side, cells in zip(gains, _cells_of_gains(*values.shape)):
        block = np.zeros((len(cells), n_cells), dtype=object)
        np.put_along_axis(block, cells, side[0], axis=1)
        blocks.append(block)
    constraints = np.vstack([*blocks, np.ones(n_cells, dtype=object)])
    limits = np.array([0] * (len(constraints) - 1) + [1], dtype=object)
    tableau = maximise(to_integers(values).ravel() + 1, constraints, limits)
    assert tableau is not None  # the chances are bounded
    has_price = np.zeros(n_cells + len(constraints), dtype=bool)
    has_price[list(tableau.free)] = tableau.cells[-1, :-1] > 0
    proba = np.array(to_strategy(tableau.weights()), dtype=np.float64)
    return _Optimum(proba, ~has_price[:n_cells], has_price[n_cells:-1])
