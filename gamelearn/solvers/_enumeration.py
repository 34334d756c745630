"""All extreme Nash equilibria."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_batch, exact_payoffs, settle, whole_steps
from gamelearn.solvers import _minor_kernel
from gamelearn.solvers._equilibria import Equilibria
from gamelearn.solvers._minor_kernel import DEGENERATE, GENERIC, UNSURE, Found, Kept
from gamelearn.solvers._minor_tables import has_tables, make_tables
from gamelearn.solvers._vertices import Profile, integer_game, is_enumerable, solve_exactly

_CONDITIONS_PER_CALL = 4_000_000  # about 0.1 s
_FEWEST_GAMES_PER_CALL, _MOST_GAMES_PER_CALL = 8, 8192
_SPARE_ROOM = 1.1  # times the equilibria that the games so far lead one to expect of the rest
_MOST_GROWTH = 32  # at once, since the first games may have far more than the others


class _Solved(NamedTuple):
    """The equilibria of some games of a batch."""

    found: Found
    degenerate: Array
    profiles: dict[int, list[Profile]]  # of the games that were solved in exact arithmetic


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
    block_size = _games_per_call(n_rows, n_cols)
    kept: Kept = {}
    blocks = Parallel(n_jobs, prefer="threads", return_as="generator")(
        delayed(_solve_block)(payoffs[start : start + block_size], start, kept)
        for start in range(0, n_games, block_size)
    )
    return _gathered(blocks, payoffs)


def _gathered(blocks: Iterable[_Solved], payoffs: Array) -> Equilibria:
    """Copy each block out as it comes, so that the next can reuse its memory.

    For small games, the first touch of new memory costs as much as solving them.
    """
    n_games, _, n_rows, n_cols = payoffs.shape
    room = Found(np.empty(0, dtype=int), np.empty((0, n_rows)), np.empty((0, n_cols)))
    degenerate = np.empty(n_games, dtype=bool)
    profiles = {}
    n_found = 0
    n_solved = 0
    for block in blocks:
        degenerate[n_solved : n_solved + len(block.degenerate)] = block.degenerate
        n_solved += len(block.degenerate)
        profiles.update(block.profiles)
        end = n_found + len(block.found.game)
        if end > len(room.game):
            expected = end + int(_SPARE_ROOM * end / n_solved * (n_games - n_solved))
            size = min(expected, _MOST_GROWTH * end)
            room = Found(*(_with_room(array[:n_found], size) for array in room))
        for array, part in zip(room, block.found):
            array[n_found:end] = part
        n_found = end
    game, row, col = (array[:n_found] for array in room)
    return Equilibria(game, row, col, degenerate, _payoffs=payoffs, _profiles=profiles)


def _with_room(array: Array, size: int) -> Array:
    larger = np.empty((size, *array.shape[1:]), dtype=array.dtype)
    larger[: len(array)] = array
    return larger


def _games_per_call(n_rows: int, n_cols: int) -> int:
    if not has_tables(n_rows, n_cols):
        return 1
    row_tables, _ = make_tables(n_rows, n_cols)
    n_games = _CONDITIONS_PER_CALL // row_tables.condition.size
    return int(np.clip(n_games, _FEWEST_GAMES_PER_CALL, _MOST_GAMES_PER_CALL))


def _solve_block(payoffs: Array, start: int, kept: Kept) -> _Solved:
    """Try four ways in turn, each on the games that those before it left unsure."""
    n_games, _, n_rows, n_cols = payoffs.shape
    status = np.full(n_games, UNSURE)
    parts = []

    def solve_in_floats(chosen: Array, floats: Array) -> None:
        if chosen.size and has_tables(n_rows, n_cols):
            found, status[chosen] = _minor_kernel.solve(floats, kept)
            parts.append(found._replace(game=chosen[found.game]))

    # The floats as they are.
    if payoffs.dtype != object:
        solve_in_floats(np.arange(n_games), np.ascontiguousarray(payoffs, dtype=np.float64))

    # Floats on a grid, rescaled to integers all at once.
    unsure = np.flatnonzero(status == UNSURE)
    if payoffs.dtype.kind == "f" and unsure.size:
        steps, is_whole = whole_steps(settle(payoffs[unsure]).reshape(-1, n_rows * n_cols))
        are_both_whole = is_whole.reshape(-1, 2).all(axis=1)
        rescaled = steps.reshape(-1, 2, n_rows, n_cols)[are_both_whole]
        solve_in_floats(unsure[are_both_whole], rescaled.astype(np.float64))

    # Any payoffs, rescaled to integers game by game.
    unsure = np.flatnonzero(status == UNSURE)
    integers = {game: integer_game(payoffs[game]) for game in unsure.tolist()}
    floats = [[_as_floats(matrix) for matrix in game] for game in integers.values()]
    solve_in_floats(unsure, np.array(floats))

    # Exact pivoting.
    profiles = {}
    for game in np.flatnonzero(status == UNSURE).tolist():
        found, is_degenerate = solve_exactly(integers[game])
        profiles[start + game] = found
        status[game] = DEGENERATE if is_degenerate else GENERIC
        row, col = (np.array(strategies, dtype=np.float64) for strategies in zip(*found))
        parts.append(Found(np.full(len(found), game), row, col))

    whole = _in_order_of_games(parts)
    return _Solved(whole._replace(game=start + whole.game), status == DEGENERATE, profiles)


def _in_order_of_games(parts: list[Found]) -> Found:
    if len(parts) == 1:
        return parts[0]
    game, row, col = map(np.concatenate, zip(*parts))
    order = np.argsort(game, kind="stable")
    return Found(game[order], row[order], col[order])


def _as_floats(integers: Array) -> Array:
    """Keep small integers. Put large ones in [1/4, 1/2], where they cannot pass for exact."""
    largest = integers.max()
    if largest < 2**52:
        return integers.astype(float)
    return ((integers + largest) / (4 * largest)).astype(float)
