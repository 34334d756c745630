"""Haruvy and Stahl's mixture of types."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np
from sklearn.utils import Tags

from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array
from gamelearn.choice._levels import mix_with_uniform
from gamelearn.choice._parametric import ParametricModel
from gamelearn.datasets import Data
from gamelearn.estimation import Parameter, Values
from gamelearn.games import swap_players, unit_payoffs
from gamelearn.heuristics import level_k, mean_equilibrium, share
from gamelearn.solvers import (
    action_classes,
    action_values,
    class_means,
    has_tables,
    is_mirrored,
    nash_equilibria,
    pure_nash,
)

# Table 1 of Haruvy and Stahl (2000): each type's share and precision. Level 0 has the rest.
_TYPES = {
    "level1": (0.310, 0.560),
    "level2": (0.039, 0.480),
    "maximax": (0.127, 0.331),
    "nash": (0.023, 0.902),
    "worldly": (0.422, 0.248),
}
_SAME_SHARE = 1e-5  # payoffs that were float32 move an equilibrium by less


class _Evidence(NamedTuple):
    own: Array  # payoffs from 0 to 100
    other_means: Array
    equilibrium: Array  # of the opponent
    values: dict[str, Array]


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
        **{f"share_{name}": Parameter(values[0], 0, 1) for name, values in _TYPES.items()},
        **{f"precision_{name}": Parameter(values[1], 0, 5) for name, values in _TYPES.items()},
        "belief_in_level1": Parameter(0.845, 0, 1),
        "believed_precision": Parameter(0.045, 0, 5),
    }
    rescaled_range: ClassVar = 100.0
    nesting_settings: ClassVar = ("refit",)

    refit: bool = False

    def prepare(self, games: Array) -> _Evidence:
        """Return the payoffs that each type expects."""
        scaled = self.rescaled_range * unit_payoffs(games) if self.utility == "rescaled" else games
        own, equilibrium = scaled[:, 0], _opponents_equilibrium(games)
        values = {
            "level1": own.mean(axis=2),
            "level2": action_values(own, level_k(swap_players(games), 1)[1]),
            "maximax": own.max(axis=2),
            "nash": action_values(own, equilibrium),
        }
        return _Evidence(own, scaled[:, 1].mean(axis=1), equilibrium, values)

    def shares(self, prepared: _Evidence, params: Values) -> Array:
        """Mix the types."""
        level1 = softmax(params["believed_precision"] * prepared.other_means)
        belief = prepared.equilibrium + params["belief_in_level1"] * (level1 - prepared.equilibrium)
        values = {**prepared.values, "worldly": action_values(prepared.own, belief)}
        plays = [softmax(params[f"precision_{name}"] * values[name]) for name in _TYPES]
        return mix_with_uniform([params[f"share_{name}"] for name in _TYPES], np.array(plays))

    def held_values(self, parameters: Mapping[str, Parameter]) -> dict[str, float]:
        """Return the fixed values, which without ``refit`` include all the published ones."""
        fixed = super().held_values(parameters)
        return fixed if self.refit else _PUBLISHED | fixed

    def estimate(self, data: Data) -> Self:
        """Fit to the records. Without ``refit``, ``params_`` holds the published values."""
        super().estimate(data)
        if not self.refit:
            self.params_ = self.fixed_ | self.params_
        return self

    def values(self) -> dict[str, float]:
        """Return the value of every parameter; before a fit, the published one."""
        return _PUBLISHED | super().values()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.refit or self.utility not in ("rescaled", "given")
        return tags


_PUBLISHED = {name: parameter.start for name, parameter in HaruvyStahl.parameters.items()}


def _opponents_equilibrium(games: Array) -> Array:
    """Return the mean of the pure equilibrium actions, or else of the mixed equilibria.

    In a game that is symmetric under some order of its columns, only symmetric equilibria count.
    """
    n_rows = games.shape[2]
    classes = action_classes(games)
    is_symmetric = is_mirrored(classes, n_rows)
    is_diagonal = classes[:, :n_rows, None] == classes[:, None, n_rows:]
    is_nash = pure_nash(games)
    is_nash[is_symmetric] &= is_diagonal[is_symmetric]
    weights = is_nash.any(axis=1).astype(float)
    mixed = np.flatnonzero(~weights.any(axis=1) & is_symmetric)
    if mixed.size and has_tables(*games.shape[2:]):
        found = nash_equilibria(games[mixed])
        game = mixed[found.game]
        lead_of_rows = action_values(class_means(classes[game]), np.hstack([found.row, -found.col]))
        is_alike = np.isclose(lead_of_rows, 0, atol=_SAME_SHARE).all(axis=1)
        np.add.at(weights, game[is_alike], found.col[is_alike])
    if (rest := ~weights.any(axis=1)).any():
        weights[rest] = mean_equilibrium(games[rest])[1]
    return share(weights)
