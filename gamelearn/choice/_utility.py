"""How players value payoffs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import boxcox

from gamelearn._utils.checks import check_option
from gamelearn._utils.typing import Array
from gamelearn.estimation import Parameter, Values
from gamelearn.games import Games, GroupGame, as_matrices, payoffs_of


class Utility(ABC):
    """The base of utilities. Both players have the same one, and know it."""

    #: Whether it depends on a player's own payoff alone, so that it can serve a larger group.
    is_selfish: ClassVar[bool] = False

    def parameters(self, lowest_payoff: float) -> Mapping[str, Parameter]:
        """Return the parameters that are estimated along with the model's own."""
        return {}

    @abstractmethod
    def __call__(self, games: Array, params: Values) -> Array:
        """Return a batch of games with utilities in place of payoffs."""


class _Payoffs(Utility):
    is_selfish: ClassVar = True

    def __call__(self, games: Array, params: Values) -> Array:
        return games


@dataclass(frozen=True)
class CRRA(Utility):
    """Constant relative risk aversion: ``x ** (1 - r) / (1 - r)``, with r the ``risk_aversion``.

    At r = 1 it is the logarithm. If some payoff is 0, r stays below 1.

    Parameters
    ----------
    endowment : float, default=0.0
        Added to every payoff, such as a show-up fee from which losses are paid.
    """

    endowment: float = 0.0
    is_selfish: ClassVar = True

    def parameters(self, lowest_payoff: float) -> Mapping[str, Parameter]:
        """Return the ``risk_aversion``."""
        highest = 3.0 if lowest_payoff + self.endowment > 0 else 0.99
        return {"risk_aversion": Parameter(0.3, -1.0, highest)}

    def __call__(self, games: Array, params: Values) -> Array:
        """Return the utilities, less a constant."""
        wealth = games + self.endowment
        aversion = params["risk_aversion"]
        if wealth.min() < 0 or (wealth.min() == 0 and aversion >= 1):
            raise ValueError(
                f"CRRA utility is not defined for a payoff of {games.min():g}. Pass "
                "utility=CRRA(endowment=...), with what subjects had beside their payoffs."
            )
        return boxcox(wealth, 1 - aversion)


@dataclass(frozen=True)
class InequityAversion(Utility):
    """Fehr and Schmidt (1999): ``x - envy * max(y - x, 0) - guilt * max(x - y, 0)``.

    Here y is the other player's payoff. ``envy`` is their alpha, and ``guilt`` their beta. Both
    may be negative, so that 0 can be tested.
    """

    def parameters(self, lowest_payoff: float) -> Mapping[str, Parameter]:
        """Return ``envy`` and ``guilt``."""
        return {
            "envy": Parameter(0.2, -1.0, 5.0, payoff_power=0),
            "guilt": Parameter(0.2, -1.0, 1.0, payoff_power=0),
        }

    def __call__(self, games: Array, params: Values) -> Array:
        """Return the utilities."""
        behind = np.maximum(games[:, ::-1] - games, 0)
        ahead = behind[:, ::-1]
        return games - params["envy"] * behind - params["guilt"] * ahead


# Rescaling is left to ParametricModel.prepare, since some models need the payoffs as they were.
UTILITIES = {
    "given": _Payoffs(),
    "rescaled": _Payoffs(),
    "crra": CRRA(),
    "inequity": InequityAversion(),
}


def as_utility(utility: str | Utility) -> Utility:
    """Return a utility, given itself or its name."""
    if isinstance(utility, Utility):
        return utility
    check_option(utility, "utility", UTILITIES)
    return UTILITIES[utility]


def in_utilities(games: Games, utility: Utility, params: Values) -> Games:
    """Put utilities in place of some games' payoffs. A group of two becomes a matrix."""
    if not isinstance(games, GroupGame) or games.n_players == 2 or not utility.is_selfish:
        return utility(as_matrices(games, type(utility).__name__), params)
    payoffs = payoffs_of(games)
    utilities = utility(payoffs, params)
    return games if utilities is payoffs else games.with_table(utilities[0, 0])
