"""Models of players who reason a few steps deep."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.base import clone

from gamelearn._utils.checks import check_integer
from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array
from gamelearn.choice._level0 import LevelModel
from gamelearn.choice._parametric import PRECISION, broadcasting
from gamelearn.choice._seats import Seat, rescaled, seat_at
from gamelearn.datasets import Data
from gamelearn.estimation import Likelihood, Parameter, Values
from gamelearn.games import Games
from gamelearn.heuristics import MAX_LEVEL, share
from gamelearn.solvers import is_best

_TAU = Parameter(1.5, 1e-3, 10.0, payoff_power=0, link="log")
_TREMBLE = Parameter(0.1, 1e-4, 1.0, payoff_power=0)
_FAR_LEVEL = 30  # even the largest tau leaves under a millionth of the players above it
_NOBODY = 1e-10  # a share of the players that changes no prediction
_LEAST_UNIFORM = 1e-9  # a share of uniform play that leaves no action impossible
_START_ABOVE_LEVEL_0 = 0.7  # the starting share of all the higher levels
_SAME_PAYOFF = 1e-10  # of the payoff range


class _Base(NamedTuple):
    """The row player's seat at some games, and level 0's play in each role."""

    seat: Seat
    row: Array
    col: Array


@dataclass(repr=False, eq=False)
class LevelK(LevelModel):
    """A mixture of level-k types with logit errors (Stahl and Wilson, 1994).

    Level k replies, with the common ``precision``, to an error-free level
    k - 1. ``share_k`` is its share of the choices, and level 0 has the rest. For subjects who keep
    their level, use :func:`make_types` in a :class:`~gamelearn.estimation.Mixture`. See
    :class:`ParametricModel` for the other options and the fitted attributes.

    Parameters
    ----------
    max_level : int, default=3
    level0 : str, int, mix, choice model or function, default="uniform"
        How level 0 plays, in either role. "uniform" or "pretrained"; an action, by its label or by
        its place from 0, so that -1 is the last; a mix, as in ``{"20": 0.8, "19": 0.2}`` or with a
        probability for each action; a model that can predict; or a function from a batch of games
        to the row player's shares.
    """

    nesting_settings: ClassVar = ("max_level",)

    max_level: int = 3

    def parameters_for(self, games: list[Array]) -> Mapping[str, Parameter]:
        """Return the precision, and a share for each level."""
        n_levels = check_integer(self.max_level, "max_level", 1, 10)
        even_share = Parameter(_START_ABOVE_LEVEL_0 / n_levels, 0, 1, share_of="share")
        shares = {f"share_{level}": even_share for level in range(1, n_levels + 1)}
        return {"precision": PRECISION, **shares}

    def prepare(self, games: Games) -> tuple[Array, Array]:
        """Return level 0's play, and each higher level's expected payoffs."""
        row, col = self._level0_plays(games)
        beliefs = seat_at(games).opposite().levels(self.max_level - 1, col, row)
        seat = seat_at(super().prepare(games))
        return row, np.array([seat.values(belief) for belief in beliefs])

    @broadcasting
    def shares(self, prepared: tuple[Array, Array], params: Values) -> Array:
        """Mix the levels."""
        level0, values = prepared
        weights = [params[f"share_{level + 1}"] for level in range(len(values))]
        plays = [softmax(params["precision"] * of_level) for of_level in values]
        return mix_with_uniform([np.maximum(1 - sum(weights), 0), *weights], [level0, *plays])


@dataclass(repr=False, eq=False)
class CognitiveHierarchy(LevelModel):
    """The Poisson cognitive hierarchy, with quantal replies (Rogers, Palfrey and Camerer 2009).

    Levels follow a Poisson distribution with mean ``tau``. Each level above 0
    makes a logit reply, with ``precision``, to the mix of those below. See
    :class:`ParametricModel` for the other options and the fitted attributes.

    Parameters
    ----------
    max_level : int, default=7
        The distribution is cut off above this level. An estimate that moves by more than a tenth
        without that has the status "cut off".
    level0 : default="uniform"
        See :class:`LevelK`.

    Examples
    --------
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> study = load_haruvy_stahl()
    >>> model = CognitiveHierarchy().fit(study)
    >>> list(model.params_), model.predict_proba(study).shape
    (['tau', 'precision'], (5, 3))
    """

    parameters: ClassVar = {"tau": _TAU, "precision": PRECISION}

    max_level: int = 7

    def prepare(self, games: Games) -> _Base:
        """Return the games, and level 0's play in them."""
        return _Base(seat_at(super().prepare(games)), *self._level0_plays(games))

    @broadcasting
    def shares(self, prepared: _Base, params: Values) -> Array:
        """Build the levels from the bottom up."""

        def reply(values: Array) -> Array:
            return softmax(params["precision"] * values)

        return _hierarchy(prepared, params["tau"], self.max_level, reply)

    def likelihood(self, data: Data) -> Likelihood:
        """Return the likelihood, which can be loosened to as many levels as any tau can fill."""
        likelihood = super().likelihood(data)
        if self.max_level >= _FAR_LEVEL:
            return likelihood
        deeper = clone(self).set_params(max_level=_FAR_LEVEL)
        return replace(likelihood, loosened=lambda: deeper.likelihood(data))


class PoissonHierarchy(LevelModel):
    """The cognitive hierarchy of Camerer, Ho and Chong (2004), in which nobody errs.

    Levels follow a Poisson distribution with mean ``tau``. Each level above 0
    plays its best replies, with equal chances, to the mix of those below. The likelihood
    jumps where a best reply changes, and is often highest just there. The interval then has to
    come from :func:`~gamelearn.estimation.cluster_bootstrap`, as in their paper. See
    :class:`ParametricModel` for the other options and the fitted attributes.

    Parameters
    ----------
    level0 : default="uniform"
        See :class:`LevelK`. One of your own may leave an action that no level plays, so the model
        then has a tremble to uniform play, with chance ``eps``.

    Examples
    --------
    >>> dilemma = [[[3, 0], [5, 1]], [[3, 5], [0, 1]]]
    >>> PoissonHierarchy().with_values({"tau": 1.5}).predict_proba(dilemma).round(3)
    array([0.112, 0.888])
    """

    parameters: ClassVar = {"tau": _TAU}
    n_probes: ClassVar = 256

    def parameters_for(self, games: list[Array]) -> Mapping[str, Parameter]:
        """Return ``tau``, and a tremble unless level 0 plays every action."""
        return self.parameters if self._plays_everything() else {**self.parameters, "eps": _TREMBLE}

    def prepare(self, games: Games) -> _Base:
        """Rescale the payoffs, which changes no best reply, so that ties show."""
        return _Base(seat_at(rescaled(games)), *self._level0_plays(games))

    @broadcasting
    def shares(self, prepared: _Base, params: Values) -> Array:
        """Build the levels from the bottom up."""
        play = _hierarchy(prepared, params["tau"], _FAR_LEVEL, best_actions)
        return play + params.get("eps", 0) * (1 / play.shape[-1] - play)


def _hierarchy(base: _Base, tau: float, max_level: int, reply: Callable[[Array], Array]) -> Array:
    """Return the row players' play, given how a level turns expected payoffs into choices."""
    seat, row, col = base
    opposite = seat.opposite()
    step = 1.0  # a level's share of those up to it
    for level in range(1, check_integer(max_level, "max_level", 1, MAX_LEVEL) + 1):
        odds = step * tau / level  # of this level, against all those below
        step = odds / (1 + odds)
        if level > 1 and np.max(step) < _NOBODY:  # level 1 gives each set of values its own play
            break
        row_reply = reply(seat.values(col))
        col_reply = row_reply if opposite is seat else reply(opposite.values(row))
        row = row + step * (row_reply - row)
        col = col + step * (col_reply - col)
    return row


def best_actions(values: Array) -> Array:
    """Spread play evenly over the actions of highest value, for payoffs from 0 to 1."""
    values = np.asfortranarray(values)  # numpy reduces a short last axis slowly
    return share(is_best(values, _SAME_PAYOFF, axis=-1))


def mix_with_uniform(weights: Sequence[Any], plays: Sequence[Array]) -> Array:
    """Mix the types' plays. Uniform play takes the weight that is left over."""
    rest = np.maximum(1 - sum(weights), _LEAST_UNIFORM)
    mixed = sum(weight * play for weight, play in zip(weights, plays))
    return (mixed + rest / plays[0].shape[-1]) / (sum(weights) + rest)
