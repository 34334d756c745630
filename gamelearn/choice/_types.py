"""The types of player that one-shot studies look for."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gamelearn._utils.checks import check_option
from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array
from gamelearn.choice._level0 import Level0, LevelModel
from gamelearn.choice._levels import best_actions
from gamelearn.choice._parametric import PRECISION, ParametricModel
from gamelearn.choice._seats import rescaled, seat_at
from gamelearn.choice._standard import Uniform
from gamelearn.choice._utility import Utility
from gamelearn.estimation import Parameter, Values
from gamelearn.games import Games
from gamelearn.heuristics import share

USUAL_TYPES = "uniform", "level 1", "level 2", "level 3", "nash", "maximax", "maximin", "altruistic"
_NAMED_RULES = "nash", "dominance 1", "maximax", "maximin", "minimax regret", "altruistic"
_LEVEL = re.compile(r"level ([0-9])")


@dataclass(repr=False, eq=False)
class PlayerType(LevelModel):
    """A player who follows one rule, with errors (Costa-Gomes, Crawford and Broseta 2001).

    The rule gives each action a value:

    ==================== ===================================================================
    ``"level 0"``        its chance under ``level0``
    ``"level 1"``, ...   its payoff against level 0, against an error-free level 1, ...
    ``"nash"``           its payoff against the mean of the extreme equilibria
    ``"dominance 1"``    its payoff against uniform play of the undominated actions
    ``"maximax"``        its best payoff
    ``"maximin"``        its worst payoff
    ``"minimax regret"`` minus its largest regret
    ``"altruistic"``     its best sum of both players' payoffs
    ==================== ===================================================================

    In a group, an altruist adds up all payoffs, for the best case in which the others act alike.
    See :class:`ParametricModel` for the other options and the fitted attributes.

    Parameters
    ----------
    rule : str, default="level 1"
    errors : {"logit", "tremble"}, default="logit"
        A logit choice on the values, with a ``precision``; or the best action, and with chance
        ``eps`` a random one. A trembling "nash" or "level 0" type plays its mixture itself.
    symmetric : bool, default=True
        See :class:`NoisyEquilibrium`.
    level0 : default="uniform"
        See :class:`LevelK`.
    """

    rule: str = "level 1"
    errors: str = "logit"
    symmetric: bool = True

    def parameters_for(self, games: list[Array]) -> Mapping[str, Parameter]:
        """Return the one parameter of the errors."""
        check_option(self.errors, "errors", ("logit", "tremble"))
        if self.errors == "logit":
            return {"precision": PRECISION}
        return {"eps": Parameter(0.3, 1e-4, 1.0, payoff_power=0)}

    def prepare(self, games: Games) -> Array:
        """Return the actions' values or, with trembles, the intended play."""
        if self.errors == "logit":
            return self._values(games, super().prepare)
        if self.rule == "level 0":
            return self._level0_plays(games)[0]
        if self.rule == "nash":
            return seat_at(games).equilibrium(symmetric=self.symmetric)[0]
        return best_actions(self._values(games, rescaled))

    def shares(self, prepared: Array, params: Values) -> Array:
        """Add the errors."""
        if self.errors == "logit":
            return softmax(params["precision"] * prepared)
        return (1 - params["eps"]) * prepared + params["eps"] / prepared.shape[1]

    def _values(self, games: Games, on_scale: Callable[[Games], Games]) -> Array:
        """Value each action, given what brings payoffs to the scale that errors are on."""
        seat, scaled = seat_at(games), seat_at(on_scale(games))
        if level := _LEVEL.fullmatch(str(self.rule)):
            row, col = self._level0_plays(games)
            if level[1] == "0":
                return row
            level_below = seat.opposite().levels(int(level[1]) - 1, col, row)[-1]
            return scaled.values(level_below)
        match self.rule:
            case "nash":
                return scaled.values(seat.equilibrium(symmetric=self.symmetric)[1])
            case "dominance 1":
                return scaled.values(share(~seat.opposite().dominated()))
            case "maximax":
                return scaled.payoffs.max(axis=2)
            case "maximin":
                return scaled.payoffs.min(axis=2)
            case "minimax regret":
                return np.min(scaled.payoffs - scaled.payoffs.max(axis=1, keepdims=True), axis=2)
            case "altruistic":  # the sum is taken before any rescaling
                as_one_player = seat.joint_payoffs()[:, None]
                return seat_at(on_scale(as_one_player)).payoffs.max(axis=2)
        raise ValueError(
            f"rule must be 'level 0' to 'level 9', {', '.join(map(repr, _NAMED_RULES))}; "
            f"got {self.rule!r}."
        )


def make_types(
    rules: Sequence[str] = USUAL_TYPES,
    *,
    errors: str = "logit",
    utility: str | Utility = "rescaled",
    level0: Level0 = "uniform",
) -> dict[str, ParametricModel]:
    """Return types of player by name, for a :class:`~gamelearn.estimation.Mixture`.

    Parameters
    ----------
    rules : sequence of str, optional
        "uniform", and the rules of :class:`PlayerType`.
    errors, utility, level0
        See :class:`PlayerType`.

    Returns
    -------
    types : dict of choice models

    Examples
    --------
    >>> list(make_types())
    ['uniform', 'level 1', 'level 2', 'level 3', 'nash', 'maximax', 'maximin', 'altruistic']
    """
    return {
        rule: Uniform()
        if rule == "uniform"
        else PlayerType(rule, errors, utility=utility, level0=level0)
        for rule in rules
    }
