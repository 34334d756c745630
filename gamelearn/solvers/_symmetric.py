"""The equilibria in which all players use one mix."""

import warnings
from collections.abc import Iterator
from itertools import combinations, pairwise
from math import comb
from typing import NamedTuple

import numpy as np

from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import GroupGame, group_size, make_symmetric, only_game
from gamelearn.solvers._bernstein import inner_roots
from gamelearn.solvers._dominance import iterated_dominance
from gamelearn.solvers._enumeration import nash_equilibria
from gamelearn.solvers._group_qre import SymmetricBranch
from gamelearn.solvers._group_values import Gains
from gamelearn.solvers._one_population import symmetric_batch
from gamelearn.solvers._vertices import is_enumerable

_TIE = 1e-11  # of the payoff range
_SOLVED = _TIE / 10  # so that a solution passes for a tie
_SAME_MIX = 1e-6
_MOST_PAIRS_TIMES_PLAYERS = 50_000  # beyond it, only neighbouring actions are paired
_MOST_FOR_ALL_SUPPORTS = 8  # undominated actions
_N_STARTS = 6  # on each support
_MOST_NEWTON_STEPS = 30
_LONGEST_NEWTON_STEP = 2.0  # in logits
_FLAT = 1e-6  # a slope that finite differences cannot tell from 0
_SHARP = 1e4  # a precision per payoff range, at which a logit equilibrium shows its limit
_CELLS_AT_ONCE = 2_000_000


class SymmetricEquilibria(NamedTuple):
    """Some equilibria, and a sentence on why there may be others, if there may."""

    mixes: Array
    doubt: str = ""


def symmetric_equilibria(game: GamesLike) -> Array:
    """Return the Nash equilibria in which all players use the same mix, the pure ones first.

    With two players and up to 15 undominated actions, the list holds every extreme one. In a larger
    group it is complete if iterated dominance leaves at most two actions. Otherwise it
    :ref:`may be incomplete <group-equilibria>`, and a warning says so.

    Parameters
    ----------
    game : GroupGame, or a symmetric game of two
        A lone square matrix stands for one.

    Returns
    -------
    mixes : ndarray of shape (n_equilibria, n_actions)

    Examples
    --------
    >>> from gamelearn.games import make_volunteer
    >>> symmetric_equilibria(make_volunteer(3, benefit=1, cost=0.2, nobody=0.2))
    array([[0.5, 0.5]])
    >>> symmetric_equilibria([[4, 0], [3, 2]]).round(2)
    array([[1.  , 0.  ],
           [0.  , 1.  ],
           [0.67, 0.33]])
    """
    mixes, doubt = find_symmetric(game)
    if doubt:
        warnings.warn(doubt, stacklevel=2)
    return mixes


def find_symmetric(game: GamesLike) -> SymmetricEquilibria:
    """Return :func:`symmetric_equilibria` with its warning, which is not issued."""
    mixes, doubt = _of_a_group(game) if group_size(game) > 2 else _of_a_pair(game)
    return SymmetricEquilibria(_in_order(mixes), doubt)


def _of_a_pair(game: GamesLike) -> SymmetricEquilibria:
    matrices, exact, _ = symmetric_batch(game, "Use nash_equilibria.")
    matrix = only_game(matrices)
    is_kept = iterated_dominance(make_symmetric(exact[0])).rows
    n_kept = int(is_kept.sum())
    if not is_enumerable(n_kept, n_kept):
        as_group = GroupGame(
            lambda own, other: matrix[np.intp(own), np.intp(other)],
            n_players=2,
            actions=range(len(is_kept)),
            statistic="others_min",
        )
        return _of_a_group(as_group)
    # Against a player who only wants to imitate, that player's mix is a symmetric equilibrium.
    reduced = exact[0][np.ix_(is_kept, is_kept)]
    imitators = nash_equilibria(np.stack([reduced, np.eye(n_kept, dtype=reduced.dtype)])).col
    mixes = np.zeros((len(imitators), len(is_kept)))
    mixes[:, is_kept] = imitators
    return SymmetricEquilibria(mixes)


def _of_a_group(game: GroupGame) -> SymmetricEquilibria:
    gains = Gains(game)
    kept = np.flatnonzero(iterated_dominance(game).rows).tolist()
    tries_all_pairs = comb(len(kept), 2) * game.n_players <= _MOST_PAIRS_TIMES_PLAYERS
    pairs = list(combinations(kept, 2) if tries_all_pairs else pairwise(kept))
    candidates = [*np.eye(len(game.actions))[kept], *_indifferent_between(gains, pairs)]
    mixes = _equilibria_among(gains, np.array(candidates))
    if len(kept) <= 2:
        is_flat = bool(pairs) and not _lead(gains, *kept).any()
        doubt = "Every mix of these two actions is an equilibrium too." if is_flat else ""
        return SymmetricEquilibria(mixes, doubt)

    mixes = np.vstack([mixes, _on_supports(gains, _starts(kept, len(game.actions)))])
    if not len(mixes):
        nearly = SymmetricBranch(game).at(np.array([_SHARP / gains.span]))
        mixes = _on_supports(gains, np.where(nearly > _SAME_MIX, np.log(nearly + _TIE), -np.inf))
    listed = "two actions" if tries_all_pairs else "two neighbouring actions"
    return SymmetricEquilibria(
        mixes,
        "The list of symmetric equilibria may be incomplete. It has all that are pure, and all "
        f"isolated ones that mix {listed}; others were only searched for.",
    )


def _lead(gains: Gains, first: int, second: int) -> Array:
    """Return how much more one action pays than another, by how many others choose the second."""
    game = gains.game
    n_players = game.n_players
    n_parts = 1 + n_players**2 // _CELLS_AT_ONCE
    outcomes = []
    for counts in np.array_split(np.arange(n_players), n_parts):
        members = np.where(np.arange(n_players) < counts[:, None], second, first)
        outcomes.extend(game.outcomes.met_by(members)[:, -1].tolist())
    lead = (game.payoffs[0, first, outcomes] - game.payoffs[0, second, outcomes]) / gains.span
    return np.where(np.abs(lead) > _TIE, lead, 0)


def _indifferent_between(gains: Gains, pairs: list[tuple[int, int]]) -> Iterator[Array]:
    """Yield each mix of two actions against which both pay the same."""
    for first, second in pairs:
        for chance in inner_roots(_lead(gains, first, second)):
            mix = np.zeros(len(gains.game.actions))
            mix[[first, second]] = 1 - chance, chance
            yield mix


def _starts(kept: list[int], n_actions: int) -> Array:
    """Return some logits on each support of three actions or more; of many, on neighbours."""
    supports: list[tuple[int, ...]] = list(zip(kept, kept[1:], kept[2:]))
    if len(kept) <= _MOST_FOR_ALL_SUPPORTS:
        supports = [some for size in range(3, len(kept) + 1) for some in combinations(kept, size)]
    rng = np.random.default_rng(0)
    logits = np.full((len(supports), _N_STARTS, n_actions), -np.inf)
    for of_support, support in zip(logits, supports):
        of_support[0, support] = 0
        of_support[1:, support] = np.log(rng.dirichlet(np.ones(len(support)), _N_STARTS - 1))
    return logits.reshape(-1, n_actions)


def _on_supports(gains: Gains, logits: Array) -> Array:
    """Return the isolated equilibria that Newton's method reaches from some logits."""
    found = [np.empty((0, logits.shape[1]))]
    is_used = np.isfinite(logits)
    sizes = is_used.sum(axis=1)
    for size in np.unique(sizes):
        starts = logits[sizes == size]
        supports = np.nonzero(is_used[sizes == size])[1].reshape(-1, size)
        found += _equalised(gains, starts, supports)
    return _equilibria_among(gains, np.vstack(found))


def _equalised(gains: Gains, logits: Array, supports: Array) -> Iterator[Array]:
    """Yield the mixes against which the actions of a support pay alike, as they are found."""
    for _ in range(_MOST_NEWTON_STEPS):
        values, slopes = gains.with_slopes(logits, np.eye(logits.shape[1])[supports])
        values = np.take_along_axis(values, supports, axis=1)
        slopes = np.take_along_axis(slopes, supports[..., None], axis=1)
        # Each action is set against the support's first, whose logit stays.
        misses = values[:, 1:] - values[:, :1]
        slopes = slopes[:, 1:, 1:] - slopes[:, :1, 1:]
        is_regular = np.linalg.svdvals(slopes).min(axis=1, initial=1) > _FLAT
        is_solved = np.abs(misses).max(axis=1, initial=0) < _SOLVED
        yield softmax(logits[is_regular & is_solved])

        goes_on = is_regular & ~is_solved
        if not goes_on.any():
            return
        logits, supports = logits[goes_on], supports[goes_on]
        steps = np.linalg.solve(slopes[goes_on], misses[goes_on, :, None])[..., 0]
        steps /= np.maximum(np.abs(steps).max(axis=1, keepdims=True) / _LONGEST_NEWTON_STEP, 1)
        logits[np.arange(len(logits))[:, None], supports[:, 1:]] -= steps


def _equilibria_among(gains: Gains, mixes: Array) -> Array:
    if not len(mixes):
        return mixes
    values = gains.against(mixes)
    return mixes[values.max(axis=1) - (mixes * values).sum(axis=1) <= _TIE]


def _in_order(mixes: Array) -> Array:
    """List each mix once: by the number of its actions, and then the earlier actions first."""
    distinct = mixes[:0]
    for mix in mixes:
        if not (np.abs(distinct - mix).max(axis=1) < _SAME_MIX).any():
            distinct = np.vstack([distinct, mix])

    def rank(mix: Array) -> tuple[object, ...]:
        support = np.flatnonzero(mix).tolist()
        return len(support), support, (-mix).tolist()

    return np.reshape(sorted(distinct, key=rank), distinct.shape)
