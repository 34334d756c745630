"""Evolutionarily stable strategies."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gamelearn._utils.arrays import over_largest
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import make_symmetric, to_integers
from gamelearn.solvers._enumeration import nash_equilibria
from gamelearn.solvers._exact_algebra import equalising_weights
from gamelearn.solvers._frames import action_columns
from gamelearn.solvers._one_population import symmetric_batch
from gamelearn.solvers._replies import action_values, clear_margin, is_best
from gamelearn.solvers._stability import Side, defence
from gamelearn.solvers._tableau import to_strategy

if TYPE_CHECKING:
    import pandas as pd

MAX_ACTIONS = 15  # as for listing all equilibria
_STRATEGIES_PER_CALL = 2**14
_SHARE_ERROR = 1e-7  # a generous bound on the rounding of an equilibrium's shares


@dataclass(frozen=True, eq=False)
class StableStrategies:
    """The evolutionarily stable strategies of a batch of games: one entry each, game by game.

    Attributes
    ----------
    game : ndarray of int of shape (n_strategies,)
    strategy : ndarray of shape (n_strategies, n_actions)
    counts : ndarray of int of shape (n_games,)
        How many each game has, which may be none.
    """

    game: Array
    strategy: Array
    counts: Array

    def __len__(self) -> int:
        return len(self.game)

    def to_frame(self) -> "pd.DataFrame":
        """Return a DataFrame with a row per strategy."""
        import pandas as pd

        return pd.DataFrame({"game": self.game, **action_columns(row=self.strategy)})


def evolutionarily_stable(games: GamesLike, *, fractions: bool = False) -> StableStrategies:
    """Find every evolutionarily stable strategy (Maynard Smith and Price 1973), pure or mixed.

    Such a strategy is a best reply to itself, and does better against any other best reply than
    that does against itself. Ties are decided exactly.

    Parameters
    ----------
    games : array-like of shape (n_games, 2, n_actions, n_actions)
        Symmetric games of up to 15 actions. A lone square matrix stands for one such game.
    fractions : bool, default=False
        Return exact fractions.

    Returns
    -------
    StableStrategies
        In the same form for one game as for a batch.

    Examples
    --------
    >>> from gamelearn.games import load_game
    >>> evolutionarily_stable(load_game("hawk_dove"), fractions=True).to_frame()
       game row_0 row_1
    0     0   2/3   1/3
    """
    floats, exact, _ = symmetric_batch(games)
    n_actions = floats.shape[1]
    if n_actions > MAX_ACTIONS:
        raise ValueError(
            f"A game of {n_actions} actions is too large to list its stable strategies; the limit "
            f"is {MAX_ACTIONS}."
        )
    found = nash_equilibria(make_symmetric(exact))
    # Where both sides mix the same actions in different ways, neither way is stable.
    is_candidate = ((found.row > 0) == (found.col > 0)).all(axis=1)
    game = found.game[is_candidate]
    strategy = found.row[is_candidate]

    is_stable = np.empty(len(game), dtype=bool)
    is_sure = np.empty(len(game), dtype=bool)
    for start in range(0, len(game), _STRATEGIES_PER_CALL):
        block = slice(start, start + _STRATEGIES_PER_CALL)
        is_stable[block], is_sure[block] = _judge_in_floats(floats[game[block]], strategy[block])
    for unsure in np.flatnonzero(~is_sure):
        integers = to_integers(exact[game[unsure]])
        weights = _exact_weights(integers, strategy[unsure] > 0)
        is_stable[unsure] = weights.any() and _is_stable(integers, weights)

    game, strategy = game[is_stable], strategy[is_stable]
    if fractions:
        strategy = strategy.astype(object)
        for shares, integers in zip(strategy, map(to_integers, exact[game])):
            shares[:] = to_strategy(_exact_weights(integers, shares > 0).tolist())
    return StableStrategies(game, strategy, np.bincount(game, minlength=len(floats)))


def _exact_weights(integers: Array, is_played: Array) -> Array:
    weights = np.zeros(len(integers), dtype=object)
    weights[is_played] = equalising_weights(integers[np.ix_(is_played, is_played)][None])[0]
    return weights


def _is_stable(integers: Array, weights: Array) -> bool:
    side = Side(integers, payoff_range=1.0, weights=weights, opponents=weights)
    return side.is_best_reply and defence(side) > 0


def _judge_in_floats(payoffs: Array, strategy: Array) -> tuple[Array, Array]:
    """Mark the equilibria that are clearly stable, and those that are clear either way."""
    payoffs = over_largest(payoffs, axis=(1, 2))
    margin = clear_margin(payoffs) + _SHARE_ERROR * np.ptp(payoffs, axis=(1, 2))[:, None]
    is_played = strategy > 0
    may_tie = is_best(action_values(payoffs, strategy), margin)
    is_surely_stable = _mutants_lead(payoffs, may_tie) < -margin[:, 0]
    is_surely_invaded = _mutants_lead(payoffs, is_played) > margin[:, 0]
    return is_surely_stable, is_surely_stable | is_surely_invaded


def _mutants_lead(payoffs: Array, actions: Array) -> Array:
    """Return the largest ``z @ payoffs @ z`` over unit shifts ``z`` of shares among some actions.

    With one action there is no shift, and the result is -1.
    """
    identity = np.eye(actions.shape[1])
    even = actions / actions.sum(axis=1, keepdims=True)
    onto_shifts = actions[:, :, None] * (identity - even[:, None, :])
    form = onto_shifts @ (payoffs + payoffs.mT) @ onto_shifts / 2
    return np.linalg.eigvalsh(form - (identity - onto_shifts))[:, -1]
