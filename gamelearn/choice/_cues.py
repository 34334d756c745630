"""What the pretrained model sees of a game: rules of thumb, their votes, and other cues.

The shipped weights belong to these very definitions, in this order. After any change, run
``benchmarks/pretrain.py``.

The games lie along the last axis, since numpy reduces a short last axis slowly. So payoffs have
shape (n_rows, n_cols, n_games), and whatever belongs to an action has shape (n_rows, n_games).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from gamelearn._utils.typing import Array
from gamelearn.games import unit_payoffs

# All precisions are per payoff range.
_VOTE_PRECISIONS = 6, 25, 500  # each rule votes loosely, firmly, and for its best action alone
_LOOSE, _FAIRLY_FIRM, _FIRM = 4, 12, 20  # how a player may expect the opponent to follow a rule
# A cue such as "is safe" fades from 1 to 1/e over this much of the range.
_NEARLY_SAFE = 1 / 20
_NEARLY_BEST = 1 / 25
_NEARLY_EQUILIBRIUM = 1 / 30
_NEARLY_SYMMETRIC = 1 / 50
_CLEAR_LEAD = 1 / 5  # beyond it, an action is simply undominated
# What each unit takes from the worth of a cell.
_INEQUALITY_COST = 2
_TEMPTATION_COST = 3
_LEAST_WORTH = -0.5  # all actions that are far from any equilibrium count alike
_SHALLOW_STEPS, _DEEP_STEPS = 2, 12
_CONTRAST = 3  # brings the differences between actions to a size near 1
_DECIMALS = 10  # so that a game in other units is the very same input


class Description(NamedTuple):
    """The actions of some games, a row for each, game after game."""

    cues: Array  # (n_actions, n_cues)
    votes: Array  # (n_actions, n_voters); a voter's votes in a game sum to 1
    sizes: Array  # each game's number of actions

    @property
    def starts(self) -> Array:
        """The row of each game's first action."""
        return np.cumsum(self.sizes) - self.sizes

    def totals(self, values: Array) -> Array:
        """Give each action the sum, along the last axis, of the values in its game."""
        return np.repeat(np.add.reduceat(values, self.starts, axis=-1), self.sizes, axis=-1)


class _Side(NamedTuple):
    """A game as one player sees it, who chooses the row. Payoffs run from 0 to 1."""

    own: Array  # by the player's own range
    other: Array
    own_shared: Array  # by the range that both players share, so that they can be compared
    other_shared: Array

    def opponent(self) -> "_Side":
        payoffs = self.other, self.own, self.other_shared, self.own_shared
        return _Side(*(table.swapaxes(0, 1) for table in payoffs))


def describe(games: Array) -> Description:
    """Describe the row player's actions in checked games of one shape."""
    n_games, _, n_rows, n_cols = games.shape
    both = unit_payoffs(games.reshape(n_games, 1, 2 * n_rows, n_cols)).reshape(games.shape)
    payoffs = np.concatenate([unit_payoffs(games), both], axis=1).round(_DECIMALS)
    side = _Side(*np.ascontiguousarray(np.moveaxis(payoffs, 0, -1)))

    plays, other_plays = _reason(side)
    reasoned = {"shallow": other_plays[_SHALLOW_STEPS], "deep": other_plays[_DEEP_STEPS]}
    beliefs = _beliefs(side) | reasoned
    replies = {f"reply to {name}": _expected(side.own, belief) for name, belief in beliefs.items()}
    rules = _simple_rules(side) | replies | {"best equilibrium": _best_equilibrium(side)}
    traits = _traits(side, beliefs["level 1"]) | {"deep play": plays[_DEEP_STEPS]}

    values = np.array(list(rules.values()))  # (n_rules, n_rows, n_games)
    shortfalls = values - values.max(axis=1, keepdims=True)
    nearness = np.exp(shortfalls / _NEARLY_BEST)
    measures = np.concatenate([values, list(traits.values())])
    means = measures.mean(axis=1, keepdims=True)
    of_game = np.concatenate([2 * means[:, 0] - 1, list(_kind(side, beliefs["level 1"]).values())])
    cues = [
        _CONTRAST * (measures - means),
        nearness - nearness.mean(axis=1, keepdims=True),
        np.broadcast_to(of_game[:, None], (len(of_game), n_rows, n_games)),
    ]
    guess = np.full((1, n_rows, n_games), 1 / n_rows)
    votes = [guess, *(softmax(precision * shortfalls, axis=1) for precision in _VOTE_PRECISIONS)]
    return Description(_by_action(cues), _by_action(votes), np.full(n_games, n_rows))


def _simple_rules(side: _Side) -> dict[str, Array]:
    """Return each action's value under the rules that need no belief."""
    own, _, own_shared, other_shared = side
    mean_of_both = (own_shared + other_shared) / 2
    return {
        "level 1": own.mean(axis=1),
        "maximax": own.max(axis=1),
        "maximin": own.min(axis=1),
        "minimax regret": (own - own.max(axis=0)).min(axis=1),
        "efficient": mean_of_both.max(axis=1),
        "fair": np.minimum(own_shared, other_shared).max(axis=1),
        "equal": (mean_of_both - _INEQUALITY_COST * np.abs(own_shared - other_shared)).max(axis=1),
    }


def _beliefs(side: _Side) -> dict[str, Array]:
    """Return the opponent's play under the simple rules that they may be expected to follow."""
    rules = _simple_rules(side.opponent())
    return {
        "loose level 1": _logit(rules["level 1"], _LOOSE),
        "level 1": _logit(rules["level 1"], _FIRM),
        "maximax": _logit(rules["maximax"], _FAIRLY_FIRM),
        "maximin": _logit(rules["maximin"], _FAIRLY_FIRM),
        "fair": _logit(rules["fair"], _FAIRLY_FIRM),
    }


def _reason(side: _Side) -> tuple[list[Array], list[Array]]:
    """Return each player's play after 0, 1, 2 ... steps from uniform toward their logit replies."""
    n_rows, n_cols, n_games = side.own.shape
    plays = [np.full((n_rows, n_games), 1 / n_rows)]
    other_plays = [np.full((n_cols, n_games), 1 / n_cols)]
    for step in range(_DEEP_STEPS):
        play, other_play = plays[-1], other_plays[-1]
        reply = _logit(_expected(side.own, other_play), _FIRM)
        other_reply = _logit(_expected(side.opponent().own, play), _FIRM)
        stride = 3 / (2 * step + 5)  # from 0.6, it shrinks so that play settles and does not cycle
        plays.append(play + stride * (reply - play))
        other_plays.append(other_play + stride * (other_reply - other_play))
    return plays, other_plays


def _temptations(side: _Side) -> Array:
    """Return the most that either player gains by leaving each cell; 0 in an equilibrium."""
    own, other = side.own, side.other
    return np.maximum(own.max(axis=0) - own, other.max(axis=1, keepdims=True) - other)


def _best_equilibrium(side: _Side) -> Array:
    """Value each action by its best cell for both players that is nearly an equilibrium."""
    worth = (side.own + side.other) / 2 - _TEMPTATION_COST * _temptations(side)
    return np.maximum(worth.max(axis=1), _LEAST_WORTH)


def _traits(side: _Side, belief: Array) -> dict[str, Array]:
    """Return what else may draw people to an action."""
    own, other, own_shared, other_shared = side
    return {
        "undominated": np.tanh(_lead_over_closest_rival(own) / _CLEAR_LEAD),
        "other's mean": other.mean(axis=1),
        "advantage": (own_shared - other_shared).mean(axis=1),
        "inequality": np.abs(own_shared - other_shared).mean(axis=1),
        "risk": 2 * own.std(axis=1),
        "is safe": np.exp(-np.ptp(own, axis=1) / _NEARLY_SAFE),
        "mean on the common scale": own_shared.mean(axis=1),
        "best on the common scale": own_shared.max(axis=1),
        "other's worst": other.min(axis=1),
        "payoff as leader": (own * softmax(_FIRM * other, axis=1)).sum(axis=1),
        "is in an equilibrium": np.exp(-_temptations(side).min(axis=1) / _NEARLY_EQUILIBRIUM),
        "other's expected": _expected(other, belief),
    }


def _lead_over_closest_rival(own: Array) -> Array:
    """Return the least, over the other actions, of an action's largest gain over that one."""
    lead = np.ones_like(own[:, 0])
    for place, rival in enumerate(own):
        gains = (own - rival).max(axis=1)
        gains[place] = 1
        lead = np.minimum(lead, gains)
    return lead


def _kind(side: _Side, belief: Array) -> dict[str, Array]:
    """Return what kind of game each is."""
    n_rows, n_cols, n_games = side.own.shape
    own, other, own_shared, other_shared = (payoffs.reshape(-1, n_games) for payoffs in side)
    covariance = (own * other).mean(axis=0) - own.mean(axis=0) * other.mean(axis=0)
    spread = own.std(axis=0) * other.std(axis=0)
    unlikeness = np.abs(np.sort(own_shared, axis=0) - np.sort(other_shared, axis=0)).mean(axis=0)
    return {
        "common interest": covariance / np.where(spread > 0, spread, 1),
        "is symmetric": np.exp(-unlikeness / _NEARLY_SYMMETRIC),
        "opponent is predictable": belief.max(axis=0),
        "larger stakes": np.ptp(own_shared, axis=0) - np.ptp(other_shared, axis=0),
        "few rows": np.full(n_games, 2 / n_rows),
        "few columns": np.full(n_games, 2 / n_cols),
    }


def _expected(payoffs: Array, belief: Array) -> Array:
    return np.einsum("rcg,cg->rg", payoffs, belief)


def _logit(values: Array, precision: float) -> Array:
    return softmax(precision * values, axis=0)


def _by_action(blocks: list[Array]) -> Array:
    """Turn blocks of shape (n_columns, n_rows, n_games) into a table with a row per action."""
    table = np.concatenate(blocks).T
    return table.reshape(-1, table.shape[-1])
