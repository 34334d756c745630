"""Haruvy and Stahl's mixture of types."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar, NamedTuple, Self

import numpy as np
from sklearn.utils import Tags

from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array
from gamelearn.choice._levels import mix_with_uniform
from gamelearn.choice._parametric import PRECISION, ParametricModel, broadcasting
from gamelearn.datasets import Data
from gamelearn.estimation import Likelihood, Parameter, Values, declared, held_values
from gamelearn.games import swap_players, unit_payoffs
from gamelearn.heuristics import level_k, mean_equilibrium, pure_equilibria, share
from gamelearn.solvers import (
    action_values,
)


class _Type(NamedTuple):
    share: float
    precision: float


# Table 1 of Haruvy and Stahl (2000). Level 0 has the rest.
_TYPES = {
    "level1": _Type(0.310, 0.560),
    "level2": _Type(0.039, 0.480),
    "maximax": _Type(0.127, 0.331),
    "nash": _Type(0.023, 0.902),
    "worldly": _Type(0.422, 0.248),
}
_PRECISION = PRECISION._replace(high=5)  # per point


class _Plays(NamedTuple):
    """What the types play in a batch of games.

    A search moves one parameter at a time, so these functions keep their last few results.
    """

    #: From the name and the precision of a type whose belief has no parameters.
    simple: Callable[[str, float], Array]
    #: From the precision, ``belief_in_level1`` and ``believed_precision``.
    worldly: Callable[[float, float, float], Array]


@dataclass(kw_only=True, repr=False, eq=False)
class HaruvyStahl(ParametricModel):
    """The mixture of types known as HS99 (Haruvy and Stahl 2000, section 2.3).

    Uniform, level-1, level-2, maximax, Nash and worldly types make logit choices on payoffs
    rescaled to 0-100; see :ref:`hs99`. See :class:`ParametricModel` for the other options and the
    fitted attributes.

    Parameters
    ----------
    refit : bool, default=False
        Estimate the twelve parameters. Otherwise the published values are used, and no fit is
        needed.

    Examples
    --------
    >>> from gamelearn.games import make_symmetric
    >>> game = make_symmetric([[80, 60, 50], [60, 70, 90], [0, 0, 100]])
    >>> HaruvyStahl().predict_proba(game).round(3)
    array([0.156, 0.695, 0.149])
    """

    parameters: ClassVar = {
        **{f"share_{n}": Parameter(t.share, 0, 1, share_of="share") for n, t in _TYPES.items()},
        **{f"precision_{n}": _PRECISION._replace(start=t.precision) for n, t in _TYPES.items()},
        "belief_in_level1": Parameter(0.845, 0, 1),
        "believed_precision": _PRECISION._replace(start=0.045),
    }
    rescaled_range: ClassVar = 100.0
    nesting_settings: ClassVar = ("refit",)

    refit: bool = False

    def prepare(self, games: Array) -> _Plays:
        """Work out the payoffs that each type expects."""
        scaled = self.rescaled_range * unit_payoffs(games) if self.utility == "rescaled" else games
        payoffs = scaled[:, 0]
        other_means = scaled[:, 1].mean(axis=1)
        equilibrium = _opponents_equilibrium(games)
        values = {
            "level1": payoffs.mean(axis=2),
            "level2": action_values(payoffs, level_k(swap_players(games), 1)[1]),
            "maximax": payoffs.max(axis=2),
            "nash": action_values(payoffs, equilibrium),
        }

        @_keeping(2 * len(values))
        def simple(name: str, precision: float) -> Array:
            return softmax(precision * values[name])

        @_keeping(4)
        def worldly(precision: float, belief_in_level1: float, believed_precision: float) -> Array:
            level1 = softmax(believed_precision * other_means)
            belief = equilibrium + belief_in_level1 * (level1 - equilibrium)
            return softmax(precision * action_values(payoffs, belief))

        return _Plays(simple, worldly)

    @broadcasting
    def shares(self, prepared: _Plays, params: Values) -> Array:
        """Mix the types."""
        plays = []
        for name in _TYPES:
            precision = params[f"precision_{name}"]
            if name == "worldly":
                beliefs = params["belief_in_level1"], params["believed_precision"]
                plays.append(prepared.worldly(precision, *beliefs))
            else:
                plays.append(prepared.simple(name, precision))
        return mix_with_uniform([params[f"share_{name}"] for name in _TYPES], plays)

    def likelihood(self, data: Data) -> Likelihood:
        """Return the likelihood, which without ``refit`` holds the published values."""
        likelihood = super().likelihood(data)
        if self.refit:
            return likelihood
        held = {name: p._replace(held=p.start) for name, p in self.parameters.items()}
        return replace(likelihood, parameters={**likelihood.parameters, **held})

    def estimate(self, data: Data) -> Self:
        """Fit to the records. Without ``refit``, ``params_`` holds the published values."""
        super().estimate(data)
        if not self.refit:
            self.params_ = self.fixed_ | self.params_
        return self

    def values(self) -> dict[str, float]:
        """Return the value of every parameter; before a fit, the fixed or the published one."""
        if hasattr(self, "params_"):
            return _PUBLISHED | super().values()
        return _PUBLISHED | held_values(declared(self.parameters, self.fixed))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.refit or self.utility not in ("rescaled", "given")
        return tags


_PUBLISHED = {name: parameter.start for name, parameter in HaruvyStahl.parameters.items()}


def _keeping(n_kept: int) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Keep a function's last results, unless they are for many sets of values at once."""

    def decorate(function: Callable[..., Array]) -> Callable[..., Array]:
        kept = lru_cache(n_kept)(function)
        return lambda *values: function(*values) if np.ndim(values[-1]) else kept(*values)

    return decorate


def _opponents_equilibrium(games: Array) -> Array:
    """Return the mean of the pure equilibrium actions, or else of the mixed equilibria."""
    weights = pure_equilibria(games).any(axis=1).astype(float)
    has_none = ~weights.any(axis=1)
    if has_none.any():
        weights[has_none] = mean_equilibrium(games[has_none])[1]
    return share(weights)
