"""All extreme Nash equilibria."""

import numpy as np
from joblib import Parallel, delayed

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_batch, exact_payoffs, settle, whole_steps
from gamelearn.solvers import _minor_kernel
from gamelearn.solvers._equilibria import Equilibria
from gamelearn.solvers._minor_kernel import DEGENERATE, GENERIC, UNSURE
from gamelearn.solvers._minor_tables import has_tables, make_tables
from gamelearn.solvers._vertices import Profile, integer_game, is_enumerable, solve_exactly

_CONDITIONS_PER_CALL = 4_000_000  # about 0.1 s


def nash_equilibria(games: GamesLike, *, n_jobs: int | None = None) -> Equilibria:
    """Find every extreme Nash equilibrium of each game, once each.

    Floating point is used where its answer is certain, and exact arithmetic elsewhere. Floats
    stand for the decimals, ratios or grid that they were rounded from; see :ref:`rounding`.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)
        Floats, integers or fractions, up to 15x15, 8x27 or 3x165.
    n_jobs : int, optional
        The number of threads, as in joblib.

    Returns
    -------
    Equilibria
        In the same form for one game as for a batch.

    See Also
    --------
    lemke_howson : One equilibrium of a game of any size.

    Examples
    --------
    >>> found = nash_equilibria(([[4, 0], [3, 2]], [[4, 3], [0, 2]]))
    >>> found.to_frame(fractions=True)
       game row_0 row_1 col_0 col_1  degenerate
    0     0     1     0     1     0       False
    1     0     0     1     0     1       False
    2     0   2/3   1/3   2/3   1/3       False
    """
    batch, _ = as_batch(games, settle_doubles=False)
    n_games, _, n_rows, n_cols = batch.shape
    if not is_enumerable(n_rows, n_cols):
        raise ValueError(
            f"A {n_rows}x{n_cols} game is too large to list all equilibria (the limit is 15x15, "
            "8x27 or 3x165). Use lemke_howson, which finds one."
        )
    payoffs = exact_payoffs(games, batch).copy()
    step = 1
    if has_tables(n_rows, n_cols):
        n_conditions = make_tables(n_rows, n_cols)[0].condition.size
        step = int(np.clip(_CONDITIONS_PER_CALL // n_conditions, 8, 8192))
    parts = Parallel(n_jobs, prefer="threads")(
        delayed(_solve_part)(payoffs[start : start + step], start)
        for start in range(0, n_games, step)
    )
    game, row, col, degenerate = (np.concatenate(part) for part in list(zip(*parts))[:4])
    profiles = {game: found for part in parts for game, found in part[4].items()}
    return Equilibria(game, row, col, degenerate, payoffs, profiles)


def _solve_part(
    payoffs: Array, start: int
) -> tuple[Array, Array, Array, Array, dict[int, list[Profile]]]:
    """Try floats as they are, then rescaled to integers, in bulk or singly, then exact pivoting."""
    n_games, _, n_rows, n_cols = payoffs.shape
    status = np.full(n_games, UNSURE)
    lines = [np.empty((0, 1 + n_rows + n_cols))]

    def solve_in_floats(chosen: Array, floats: Array) -> None:
        if chosen.size and has_tables(n_rows, n_cols):
            outcome = np.empty(len(chosen), dtype=np.int64)
            found = _minor_kernel.solve(floats, *make_tables(n_rows, n_cols), outcome)
            found[:, 0] = chosen[found[:, 0].astype(int)]
            status[chosen] = outcome
            lines.append(found)

    if payoffs.dtype != object:
        solve_in_floats(np.arange(n_games), np.ascontiguousarray(payoffs, dtype=np.float64))
    if payoffs.dtype.kind == "f" and (unsure := np.flatnonzero(status == UNSURE)).size:
        steps, is_whole = whole_steps(settle(payoffs[unsure]).reshape(-1, n_rows * n_cols))
        are_both_whole = is_whole.reshape(-1, 2).all(axis=1)
        rescaled = steps.reshape(-1, 2, n_rows, n_cols)[are_both_whole]
        solve_in_floats(unsure[are_both_whole], rescaled.astype(np.float64))
    integers = {
        game: integer_game(payoffs[game]) for game in np.flatnonzero(status == UNSURE).tolist()
    }
    floats = [[_as_floats(matrix) for matrix in game] for game in integers.values()]
    solve_in_floats(np.array(list(integers)), np.array(floats))

    profiles = {}
    for game in np.flatnonzero(status == UNSURE).tolist():
        found, is_degenerate = solve_exactly(integers[game])
        profiles[start + game], status[game] = found, DEGENERATE if is_degenerate else GENERIC
        lines.append(np.array([[game, *row, *col] for row, col in found], dtype=np.float64))

    table = lines[-1] if len(lines) == 2 else np.concatenate(lines)
    if len(lines) > 2:
        table = table[np.argsort(table[:, 0], kind="stable")]
    index, row, col = np.hsplit(table, [1, 1 + n_rows])
    return start + index[:, 0].astype(int), row, col, status == DEGENERATE, profiles


def _as_floats(integers: Array) -> Array:
    """Keep small integers. Put large ones in [1/4, 1/2], where they cannot pass for exact."""
    largest = integers.max()
    return (integers if largest < 2**52 else (integers + largest) / (4 * largest)).astype(float)
