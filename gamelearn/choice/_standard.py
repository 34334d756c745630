"""Guessing, equilibrium with errors, and a logit on heuristics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice._parametric import PRECISION, ParametricModel, broadcasting
from gamelearn.choice._seats import seat_at
from gamelearn.choice._utility import Utility
from gamelearn.estimation import Parameter, Values
from gamelearn.games import Games, GroupGame, check_game, payoffs_of
from gamelearn.heuristics import (
    ConditionalLogit,
    identified_features,
    prescriptions,
    share,
)
from gamelearn.solvers import Branch, SymmetricBranch, logit_branches, logit_qre

_SHARPEST_QRE = 1e4  # precision times payoff range; play is as good as equilibrium by then
_PRECISIONS_PER_PASS = 64  # enough for all the candidate points of a search
_PAYOFFS_PER_PASS = 10_000_000  # counted once for each precision; this bounds the memory


class Uniform(ParametricModel):
    """Every action is equally likely. It needs no fit.

    Examples
    --------
    >>> Uniform().predict_proba(([[4, 0], [3, 2]], [[4, 3], [0, 2]]))
    array([0.5, 0.5])
    """

    requires_fit: ClassVar = False
    plays_groups: ClassVar = True

    def shares(self, prepared: Games, params: Values) -> Array:
        """Return equal shares."""
        return share(np.ones_like(payoffs_of(prepared)[:, 0, :, 0]))


@dataclass(kw_only=True, repr=False, eq=False)
class NoisyEquilibrium(ParametricModel):
    """Players follow a random extreme Nash equilibrium or, with chance ``noise``, pick at random.

    See :class:`ParametricModel` for the other options and the fitted attributes.

    Parameters
    ----------
    symmetric : bool, default=True
        In a symmetric game, count only the symmetric equilibria, as players without roles must.
    """

    parameters: ClassVar = {"noise": Parameter(0.5, 1e-4, 1.0, payoff_power=0)}

    plays_groups: ClassVar = True
    symmetric: bool = True

    def prepare(self, games: Games) -> Array:
        """Return the mean equilibrium strategies."""
        return seat_at(games).equilibrium(symmetric=self.symmetric)[0]

    @broadcasting
    def shares(self, prepared: Array, params: Values) -> Array:
        """Mix the equilibrium with uniform play."""
        return (1 - params["noise"]) * prepared + params["noise"] / prepared.shape[1]


@dataclass(kw_only=True, repr=False, eq=False)
class LogitQRE(ParametricModel):
    """The logit quantal response equilibrium (McKelvey and Palfrey 1995), with one ``precision``.

    See :func:`~gamelearn.solvers.logit_qre`, and :class:`ParametricModel` for the other options
    and the fitted attributes.

    Parameters
    ----------
    utility : str or Utility, default="given"
        By default the precision is per unit of payoff, as papers report it.

    Examples
    --------
    >>> pennies = [[[9, 0], [0, 1]], [[0, 1], [1, 0]]]
    >>> model = LogitQRE().with_values({"precision": 2})
    >>> model.predict_proba(pennies).round(3)
    array([0.861, 0.139])
    """

    parameters: ClassVar = {"precision": PRECISION}

    plays_groups: ClassVar = True
    utility: str | Utility = "given"

    def prepare(self, games: Games) -> Array | SymmetricBranch:
        """Return the games, or a group's branch, which remembers how far it has been traced."""
        prepared = super().prepare(games)
        return SymmetricBranch(prepared) if isinstance(prepared, GroupGame) else prepared

    def shares(self, prepared: Array | SymmetricBranch, params: Values) -> Array:
        """Follow the principal branch."""
        if isinstance(prepared, SymmetricBranch):
            return _on_branch(prepared, np.array([params["precision"]]))
        sharpness = params["precision"] * np.ptp(prepared, axis=(2, 3)).max(axis=1)
        softening = np.maximum(sharpness / _SHARPEST_QRE, 1)[:, None, None, None]
        return logit_qre(prepared / softening, params["precision"])[0]

    def branches(self, game: GamesLike) -> list[Branch]:
        """Trace all branches of one game under this model's utility, in its unit of precision."""
        return logit_branches(self._prepared(check_game(game)[None], self.values())[0])

    def _shares_of_each(self, prepared: Any, candidates: Sequence[Values]) -> list[Array] | Array:
        """Follow each game's branch once, past all the precisions."""
        if not self._has_usual_shares():
            return super()._shares_of_each(prepared, candidates)
        precisions = np.array([params["precision"] for params in candidates])
        if isinstance(prepared, SymmetricBranch):
            return _on_branch(prepared, precisions[:, None])
        needs_softening = precisions * np.ptp(prepared, axis=(2, 3)).max() > _SHARPEST_QRE
        on_branch = {}
        if not needs_softening.all():
            places = np.flatnonzero(~needs_softening)
            row, _ = logit_qre(prepared, precisions[places])
            on_branch = dict(zip(places, row.swapaxes(0, 1)))
        return [
            on_branch[place] if place in on_branch else self.shares(prepared, params)
            for place, params in enumerate(candidates)
        ]

    def _pass_size(self, games: list[Array]) -> int:
        if not self._has_usual_shares():
            return 1
        n_payoffs = sum(batch.size for batch in games)
        return int(np.clip(_PAYOFFS_PER_PASS // n_payoffs, 1, _PRECISIONS_PER_PASS))

    def _has_usual_shares(self) -> bool:
        """Say whether :meth:`shares` is this class's, and not a subclass's own."""
        return type(self).shares is LogitQRE.shares


def _on_branch(branch: SymmetricBranch, precisions: Array) -> Array:
    return branch.at(np.minimum(precisions, _SHARPEST_QRE / branch.span))


@dataclass(repr=False, eq=False)
class HeuristicLogit(ParametricModel):
    """A conditional logit on the heuristics of :func:`~gamelearn.heuristics.prescriptions`.

    A heuristic that the games do not identify is left out. Coefficients are held within 5 of
    zero, since in a small study a heuristic can predict some choices perfectly. See
    :class:`ParametricModel` for the other options and the fitted attributes.

    Parameters
    ----------
    max_level : int, default=4
    """

    n_probes: ClassVar = 0  # a conditional logit has one maximum
    nesting_settings: ClassVar = ("max_level",)

    max_level: int = 4

    def prepare(self, games: Array) -> ConditionalLogit:
        """Return the logit on each heuristic's weights."""
        weights = prescriptions(games, max_level=self.max_level)
        return ConditionalLogit(np.stack(list(weights.values()), axis=-1), list(weights))

    @broadcasting
    def shares(self, prepared: ConditionalLogit, params: Values) -> Array:
        """Weigh the heuristics."""
        coefficients = np.array(np.broadcast_arrays(*(params.get(n, 0.0) for n in prepared.names)))
        if coefficients.ndim > 1:
            coefficients = coefficients[:, :, 0, 0].T
        return np.exp(prepared.log_proba(coefficients))

    def parameters_for(self, games: list[Array]) -> Mapping[str, Parameter]:
        """Return a coefficient for each heuristic that the games identify."""
        logits = [self.prepare(batch) for batch in games]
        names = (
            identified_features(logits) if logits else self.prepare(np.zeros((1, 2, 2, 2))).names
        )
        return dict.fromkeys(names, Parameter(0.5, -5, 5, payoff_power=0))
