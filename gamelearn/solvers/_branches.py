"""Whole branches of logit quantal response equilibria."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_batch, exact_payoffs, shape_name
from gamelearn.solvers._enumeration import nash_equilibria
from gamelearn.solvers._equilibria import Equilibria
from gamelearn.solvers._frames import action_columns
from gamelearn.solvers._logit_game import LogitGame, principal_places
from gamelearn.solvers._tracing import turned_round
from gamelearn.solvers._tracing_kernel import Places
from gamelearn.solvers._vertices import is_enumerable

if TYPE_CHECKING:
    import pandas as pd

MAX_ACTIONS = 300  # of both players together
MAX_EQUILIBRIA = 2000  # in a game whose other branches are traced
_SAME_LIMIT = 1e-3  # relative to each probability


@dataclass(frozen=True, eq=False)
class Branch:
    """A curve of logit equilibria, as points in their order along it.

    Attributes
    ----------
    precision : ndarray of shape (n_points,)
        In the inverse of the payoffs' unit. It need not rise from point to point.
    row : ndarray of shape (n_points, n_rows)
    col : ndarray of shape (n_points, n_cols)
        No probability moves by much more than 0.02 between two points.
    turning : ndarray of bool of shape (n_points,)
        Marks the turning points, at which the precision changes direction.
    limit : pair of ndarrays, or None
        The equilibrium ``(row, col)`` that the last points tend to. It is None if the branch was
        cut off or, in rare games, runs past the accuracy of floats before it settles.
    origin : pair of ndarrays, or None
        The equilibrium that the first points tend to; None for the principal branch.
    """

    precision: Array
    row: Array
    col: Array
    turning: Array
    limit: tuple[Array, Array] | None
    origin: tuple[Array, Array] | None = None

    def __len__(self) -> int:
        return len(self.precision)

    def __repr__(self) -> str:
        return f"<Branch of {len(self)} points, {self.turning.sum()} of them turning>"

    def to_frame(self) -> "pd.DataFrame":
        """Return a DataFrame with a row per point."""
        import pandas as pd

        shares = action_columns(row=self.row, col=self.col)
        return pd.DataFrame({"precision": self.precision, **shares, "turning": self.turning})


def principal_branch(games: GamesLike) -> Any:
    """Trace the logit equilibria from uniform play to the equilibrium that they select.

    This is the whole of the branch of :func:`logit_qre`. Its ``limit`` is solved for from the
    actions that survive, so it is an equilibrium up to rounding, and needs no choice of precision.

    A small game takes milliseconds. But some branches wind back and forth exponentially often, as
    in a traveller's dilemma of 30 claims or more. Those are cut off, with a warning, after 1,500 to
    50,000 steps, or about a minute.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)
        With up to 300 actions in all. Each player's usual difference in payoffs must be at least a
        billionth of the game's largest.

    Returns
    -------
    Branch
        For a batch, a list with one for each game.

    Examples
    --------
    >>> from gamelearn.games import load_game
    >>> principal_branch(load_game("stag_hunt")).limit
    (array([0., 1.]), array([0., 1.]))
    """
    batch, is_single = as_batch(games)
    n_actions = sum(batch.shape[2:])
    if n_actions > MAX_ACTIONS:
        raise ValueError(
            f"A game of {n_actions} actions is too large to trace; the limit is {MAX_ACTIONS} "
            "in all. Use logit_qre, at the precisions that you need."
        )
    logit_games = list(map(LogitGame, batch))  # any refusal comes before the work
    branches = list(_principal(logit_games))
    return branches[0] if is_single else branches


def logit_branches(games: GamesLike) -> Any:
    """Trace the principal branch, and then the others, back from the other equilibria.

    Each other branch comes in from one equilibrium, turns, and goes out to another. In a game
    that is not degenerate, every equilibrium is the end of one branch. In a degenerate game most
    are not, and a branch may be missed. A closed loop, which reaches no equilibrium, is not found.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)
        Within the limits of :func:`principal_branch` and :func:`nash_equilibria`, and with up to
        2,000 extreme equilibria each.

    Returns
    -------
    list of Branch
        The principal one comes first. For a batch, a list of such lists.

    Examples
    --------
    >>> from gamelearn.games import load_game
    >>> principal, second = logit_branches(load_game("stag_hunt"))
    >>> second.origin[0], second.limit[0].round(2)
    (array([1., 0.]), array([0.67, 0.33]))
    >>> second.precision[second.turning].round(2)
    array([3.11])
    """
    batch, is_single = as_batch(games)
    if not is_enumerable(*batch.shape[2:]):
        raise ValueError(
            f"A game of {shape_name(batch.shape[2:])} is too large to trace all branches (the "
            "limit is 15x15, 8x27 or 3x165). Use principal_branch."
        )
    logit_games = list(map(LogitGame, batch))
    equilibria = [nash_equilibria(game) for game in exact_payoffs(games, batch)]
    most = max(map(len, equilibria))
    if most > MAX_EQUILIBRIA:
        raise ValueError(
            f"A game has {most:,} extreme equilibria; the limit for tracing all branches is "
            f"{MAX_EQUILIBRIA:,}. Use principal_branch."
        )
    branches = list(map(_all_branches, logit_games, _principal(logit_games), equilibria))
    return branches[0] if is_single else branches


def _principal(games: list[LogitGame]) -> Iterator[Branch]:
    for game, places in zip(games, principal_places(games)):
        yield _as_branch(game, places, origin=None)


def _all_branches(game: LogitGame, principal: Branch, found: Equilibria) -> list[Branch]:
    branches = [principal]
    ends = [branches[0].limit]
    for equilibrium in _starting_points(found):
        if _is_among(equilibrium, ends):
            continue
        for seed in game.places_near(*equilibrium):
            outward = game.follow(seed)
            origin = game.limit(outward)
            if origin is None or _is_among(origin, ends):
                continue
            branches.append(_as_branch(game, game.follow(turned_round(outward)), origin))
            ends += [origin, branches[-1].limit]
            if _is_among(equilibrium, ends):
                break
    is_complete = all(_is_among(equilibrium, ends) for equilibrium in zip(found.row, found.col))
    if not found.degenerate[0] and not is_complete:
        warnings.warn(
            "The branch of an equilibrium is missing: the game is too close to a tie for floats. "
            "nash_equilibria lists every equilibrium.",
            stacklevel=3,
        )
    return branches


def _starting_points(found: Equilibria) -> Iterator[tuple[Array, Array]]:
    """Yield the extreme equilibria and then the products' centres: a branch may end in either."""
    yield from zip(found.row, found.col)
    if found.degenerate[0]:
        for product in found.products()[:MAX_EQUILIBRIA]:
            if product.corners.size > 1:
                yield product.row.mean(axis=0), product.col.mean(axis=0)


def _is_among(equilibrium: tuple[Array, Array], ends: list[tuple[Array, Array] | None]) -> bool:
    known = np.array([np.concatenate(end) for end in ends if end is not None])
    shares = np.concatenate(equilibrium)
    known = known.reshape(-1, len(shares))
    return bool(np.isclose(known, shares, rtol=_SAME_LIMIT, atol=0).all(axis=1).any())


def _as_branch(game: LogitGame, places: Places, origin: tuple[Array, Array] | None) -> Branch:
    shown = game.without_tails(places)
    return Branch(
        precision=shown.point[:, -1] / game.unit,
        row=np.exp(shown.point[:, : game.n_rows]),
        col=np.exp(shown.point[:, game.n_rows : -1]),
        turning=shown.is_turn,
        limit=game.limit(places),
        origin=origin,
    )
