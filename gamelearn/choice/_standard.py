"""The field's models of one-shot choice."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from scipy.special import gammaln

from gamelearn._utils.checks import check_integer
from gamelearn._utils.likelihood import Parameter, Values, log_likelihood
from gamelearn._utils.stats import softmax
from gamelearn._utils.typing import Array
from gamelearn.choice._base import ParametricModel
from gamelearn.choice._views import Batch
from gamelearn.games import swap_players
from gamelearn.games._transform import unit_payoffs
from gamelearn.heuristics import prescriptions
from gamelearn.heuristics._logit import identified
from gamelearn.heuristics._rules import MAX_LEVEL, level_k, mean_equilibrium, share
from gamelearn.solvers import logit_qre
from gamelearn.solvers._replies import action_values

PRECISION = Parameter(8.0, 0.0, 500.0)


class Uniform(ParametricModel):
    """Every action is equally likely. It needs no fit.

    Examples
    --------
    >>> Uniform().predict_proba(([[4, 0], [3, 2]], [[4, 3], [0, 2]]))
    array([0.5, 0.5])
    """

    def shares(self, prepared: Array, params: Values) -> Array:
        """Return equal shares."""
        return share(np.ones_like(prepared[:, 0, :, 0]))

    def _predict(self, games: Array) -> Array:
        return self.shares(games, {})

    def _needs_fit(self) -> bool:
        return False


class NoisyEquilibrium(ParametricModel):
    """Players follow a random extreme Nash equilibrium or, with chance ``noise``, pick at random.

    See :class:`ParametricModel` for the fitted attributes.
    """

    parameters: ClassVar = {"noise": Parameter(0.5, 1e-4, 1.0)}
    _n_starts = 1

    def prepare(self, games: Array) -> Array:
        """Return the mean equilibrium strategies."""
        return mean_equilibrium(games)[0]

    def shares(self, prepared: Array, params: Values) -> Array:
        """Mix the equilibrium with uniform play."""
        return (1 - params["noise"]) * prepared + params["noise"] / prepared.shape[1]


class LogitQRE(ParametricModel):
    """The logit quantal response equilibrium, with one ``precision`` per payoff range.

    See :func:`~gamelearn.solvers.logit_qre`, and :class:`ParametricModel` for the fitted
    attributes.
    """

    _n_starts = 1

    def shares(self, prepared: Array, params: Values) -> Array:
        """Follow the principal branch."""
        return logit_qre(prepared, params["precision"])[0]

    def _parameters(self, batches: list[Batch]) -> Mapping[str, Parameter]:
        # The likelihood can have several peaks, and one pass along the branches visits them all.
        grid = np.geomspace(0.1, 200, 80)
        fits = sum(
            log_likelihood(b.counts[:, None], logit_qre(self.prepare(b.games), grid)[0]).sum(axis=0)
            for b in batches
        )
        return {"precision": PRECISION._replace(start=grid[np.argmax(fits)])}


class LevelK(ParametricModel):
    """A mixture of level-k types with logit errors (Stahl and Wilson, 1994).

    Level 0 is uniform. Level k replies, with the common ``precision``, to an error-free level
    k - 1. ``share_k`` is its share of the players, and level 0 has the rest. See
    :class:`ParametricModel` for the fitted attributes.

    Parameters
    ----------
    max_level : int, default=3
    """

    def __init__(self, max_level: int = 3) -> None:
        self.max_level = max_level

    def prepare(self, games: Array) -> Array:
        """Return each level's expected payoffs."""
        beliefs = level_k(swap_players(games), self.max_level - 1)
        return np.array([action_values(unit_payoffs(games)[:, 0], belief) for belief in beliefs])

    def shares(self, prepared: Array, params: Values) -> Array:
        """Mix the levels."""
        weights = [params[f"share_{level + 1}"] for level in range(len(prepared))]
        return mix_with_uniform(weights, softmax(params["precision"] * prepared))

    def _fit(self, batches: list[Batch]) -> None:
        check_integer(self.max_level, "max_level", 1, 10)
        super()._fit(batches)

    def _parameters(self, batches: list[Batch]) -> Mapping[str, Parameter]:
        levels = range(1, self.max_level + 1)
        weights = {f"share_{k}": Parameter(0.7 / self.max_level, 0, 1) for k in levels}
        return {"precision": PRECISION, **weights}


class CognitiveHierarchy(ParametricModel):
    """The Poisson cognitive hierarchy (Camerer, Ho and Chong, 2004), with quantal replies.

    Levels follow a Poisson distribution with mean ``tau``. Level 0 is uniform, and each higher
    level makes a logit reply, with ``precision`` per payoff range, to the mix of those below.
    See :class:`ParametricModel` for the fitted attributes.

    Parameters
    ----------
    max_level : int, default=7
        The distribution is cut off above this level.

    Examples
    --------
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> study = load_haruvy_stahl()
    >>> model = CognitiveHierarchy().fit(study.games, study.counts)
    >>> list(model.params_), model.predict_proba(study.games).shape
    (['tau', 'precision'], (5, 3))
    """

    parameters: ClassVar = {"tau": Parameter(1.5, 1e-3, 10.0), "precision": PRECISION}

    def __init__(self, max_level: int = 7) -> None:
        self.max_level = max_level

    def shares(self, prepared: Array, params: Values) -> Array:
        """Build the levels from the bottom up."""
        levels = np.arange(check_integer(self.max_level, "max_level", 1, MAX_LEVEL) + 1)
        weights = softmax(levels * np.log(params["tau"]) - gammaln(levels + 1))
        own, other = (params["precision"] * p for p in (prepared[:, 0], prepared[:, 1].mT))
        row, col = share(np.ones_like(own[:, :, 0])), share(np.ones_like(other[:, :, 0]))
        for step in (weights / weights.cumsum())[1:]:
            replies = softmax(action_values(own, col)), softmax(action_values(other, row))
            row, col = row + step * (replies[0] - row), col + step * (replies[1] - col)
        return row


class HeuristicLogit(ParametricModel):
    """A conditional logit on the heuristics of :func:`~gamelearn.heuristics.prescriptions`.

    A heuristic that the games do not identify is left out. Coefficients are held within 5 of
    zero, since in a small study a heuristic can predict some choices perfectly. See
    :class:`ParametricModel` for the fitted attributes.

    Parameters
    ----------
    max_level : int, default=4
    """

    _n_starts = 1

    def __init__(self, max_level: int = 4) -> None:
        self.max_level = max_level

    def prepare(self, games: Array) -> dict[str, Array]:
        """Return each heuristic's weights."""
        return prescriptions(games, max_level=self.max_level)

    def shares(self, prepared: dict[str, Array], params: Values) -> Array:
        """Weigh the heuristics."""
        terms = (coef * prepared[name] for name, coef in params.items())
        return softmax(sum(terms, np.zeros_like(prepared["level1"])))

    def _parameters(self, batches: list[Batch]) -> Mapping[str, Parameter]:
        prepared = [self.prepare(batch.games) for batch in batches]
        names = list(prepared[0])
        features = (np.stack(list(own.values()), axis=-1) for own in prepared)
        differences = np.concatenate([(f - f[:, :1]).reshape(-1, len(names)) for f in features])
        return {names[i]: Parameter(0.5, -5, 5) for i in identified(differences)}


def mix_with_uniform(weights: list[float], plays: Array) -> Array:
    """Mix plays of shape (n_types, n_games, n_actions); uniform play takes the weight left over."""
    rest = max(1 - sum(weights), 1e-9)
    return share(np.tensordot(weights, plays, axes=1) + rest / plays.shape[2])
