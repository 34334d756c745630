"""What each heuristic tells the row player to do."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.arrays import read_only
from gamelearn._utils.checks import check_integer
from gamelearn._utils.stats import share
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_exact_batch, comparable, swap_players
from gamelearn.heuristics._equilibrium import mean_equilibrium
from gamelearn.solvers import (
    BestReplies,
    dominant_actions,
    dominated_actions,
    is_best,
)

#: The name of one of ours, or a function from games to the value of each row.
Heuristic: TypeAlias = str | Callable[[Array], ArrayLike]
Heuristics: TypeAlias = Sequence[Heuristic] | Mapping[str, Heuristic] | None

MAX_LEVEL = 100
_USUAL_LEVEL = 4
_TIE = 1e-12  # of the largest value that a user's heuristic gives in a game


def prescriptions(
    games: GamesLike,
    *,
    heuristics: Heuristics = None,
    max_level: int = _USUAL_LEVEL,
    equilibrium: bool = False,
) -> dict[str, Array]:
    """Return each heuristic's weight on each of the row player's actions.

    These are the regressors of Spiliopoulos (2008, section 5.7). Tied actions share a
    heuristic's weight, and a best reply answers that shared mixture.

    ============================ ===========================================================
    ``minimax``, ``maximax``     the best worst payoff (maximin), or the best best payoff
    ``br_minimax, br_maximax``   the best reply to an opponent who plays that way
    ``level1``, ``level2``, ...  the best reply to uniform play, to level 1, ...
    ``br_dominant``              the best reply to a strictly dominant action, if there is one
    ``dominated``                1 for each action that another strictly dominates
    ``equilibrium``              the mean of the extreme equilibria; only symmetric ones, in a
                                 symmetric game
    ============================ ===========================================================

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_rows, n_cols)
    heuristics : list or dict, optional
        Some of the names above, or functions of your own; a dict names them anew. A function
        takes the games and gives each row a value, of shape (n_games, n_rows). It prescribes the
        highest. By default, all of the table but ``equilibrium``.
    max_level : int, default=4
        The deepest level among the default heuristics.
    equilibrium : bool, default=False
        Whether to include ``equilibrium``. Beyond 11x11 it is the mean of the pure equilibria
        or, without any, one mixed equilibrium, which does not depend on the actions' order.

    Returns
    -------
    weights : dict of ndarray of shape (n_games, n_rows)

    Examples
    --------
    >>> weights = prescriptions(([[5, 0], [3, 1]], [[5, 3], [0, 1]]))
    >>> weights["minimax"], weights["level1"]
    (array([0., 1.]), array([1., 0.]))
    >>> kind = lambda games: games[:, 1].mean(axis=2)       # what the opponent gets
    >>> prescriptions(([[5, 0], [3, 1]], [[5, 3], [0, 1]]), heuristics={"kind": kind})
    {'kind': array([1., 0.])}
    """
    batch, given, is_single = as_exact_batch(games)
    check_integer(max_level, "max_level", 1, MAX_LEVEL)
    if heuristics is None:
        weights = _built_in(batch, given, max_level)
    elif max_level == _USUAL_LEVEL:
        weights = _chosen(batch, given, _by_name(heuristics))
    else:
        raise ValueError(
            f"max_level={max_level} is for the default heuristics. Name the levels that you want "
            "in heuristics, as in 'level2'."
        )
    if equilibrium:
        weights["equilibrium"], _ = mean_equilibrium(batch)
    return {name: weight[0] for name, weight in weights.items()} if is_single else weights


def _by_name(heuristics: Sequence[Heuristic] | Mapping[str, Heuristic]) -> Mapping[str, Heuristic]:
    if isinstance(heuristics, str) or not hasattr(heuristics, "__len__") or not len(heuristics):
        raise ValueError(
            "heuristics must be a list or a dict of names and functions, such as "
            f"['minimax', 'level1']; got {heuristics!r}."
        )
    if isinstance(heuristics, Mapping):
        return heuristics
    names = [getattr(heuristic, "__name__", str(heuristic)) for heuristic in heuristics]
    if len(set(names)) < len(names):
        raise ValueError(f"Some of the heuristics {names} share a name. Name them in a dict.")
    return dict(zip(names, heuristics))


def _chosen(batch: Array, given: Array, heuristics: Mapping[str, Heuristic]) -> dict[str, Array]:
    names = [heuristic for heuristic in heuristics.values() if isinstance(heuristic, str)]
    levels = [int(match[1]) for name in names if (match := re.fullmatch(r"level(\d+)", name))]
    ours = _built_in(batch, given, min(max([_USUAL_LEVEL, *levels]), MAX_LEVEL))
    if "equilibrium" in names:
        ours["equilibrium"], _ = mean_equilibrium(batch)
    weights = {}
    for name, heuristic in heuristics.items():
        if callable(heuristic):
            weights[name] = _highest(heuristic(read_only(batch)), name, batch)
        elif isinstance(heuristic, str) and heuristic in ours:
            weights[name] = ours[heuristic]
        else:
            known = ", ".join([*_built_in(batch[:1], given[:1], _USUAL_LEVEL), "equilibrium"])
            raise ValueError(
                f"A heuristic is a function, a level up to {MAX_LEVEL}, or one of {known}; "
                f"got {heuristic!r}."
            )
    return weights


def _highest(result: ArrayLike, name: str, batch: Array) -> Array:
    """Share the weight of a user's heuristic among the actions that it values most."""
    values = np.asarray(result, dtype=np.float64)
    expected = len(batch), batch.shape[2]
    if values.shape != expected or not np.isfinite(values).all():
        got = "NaN or infinity" if values.shape == expected else f"shape {values.shape}"
        raise ValueError(
            f"The heuristic {name!r} must give each row of each game a finite value, of shape "
            f"{expected}; got {got}."
        )
    rounding = _TIE * np.abs(values).max(axis=1, keepdims=True)
    return share(is_best(values, rounding))


def _built_in(batch: Array, given: Array, max_level: int) -> dict[str, Array]:
    batch = np.asfortranarray(batch)
    exact = comparable(given, batch)  # for the heuristics that only compare payoffs
    swapped = swap_players(exact)
    replies = BestReplies(batch[:, 0])

    weights = {}
    for name, outlook in (("minimax", np.min), ("maximax", np.max)):
        weights[name] = share(is_best(outlook(exact[:, 0], axis=2)))
        opponent = share(is_best(outlook(swapped[:, 0], axis=2)))
        weights[f"br_{name}"] = share(replies.against(opponent))
    for level, play in enumerate(level_k(batch, max_level)[1:], start=1):
        weights[f"level{level}"] = play
    dominant = dominant_actions(swapped)
    has_dominant = dominant.any(axis=1, keepdims=True)
    weights["br_dominant"] = np.where(has_dominant, share(replies.against(dominant)), 0.0)
    weights["dominated"] = dominated_actions(exact).astype(float)
    return weights


def level_k(batch: Array, max_level: int) -> list[Array]:
    """Return the row player's strategies at levels 0 to ``max_level``, from uniform play."""
    n_games, _, n_rows, n_cols = batch.shape
    replies = BestReplies(batch[:, 0]).against, BestReplies(batch[:, 1].mT).against
    uniform = share(np.ones((n_games, n_rows))), share(np.ones((n_games, n_cols)))
    return iterate_replies(replies, uniform, max_level)


def iterate_replies(
    replies: Sequence[Callable[[Array], Array]], level0: tuple[Array, Array], max_level: int
) -> list[Array]:
    """Likewise, given what marks each player's best replies, and their play at level 0."""
    row_replies, col_replies = replies
    row, col = level0
    levels = [row]
    for _ in range(max_level):
        row, col = share(row_replies(col)), share(col_replies(row))
        levels.append(row)
    return levels
