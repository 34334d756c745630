"""A population as it stands, as a model of people (Spiliopoulos 2008, section 6)."""

import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone

from gamelearn._utils.checks import check_real
from gamelearn._utils.typing import Array
from gamelearn.choice._base import ChoiceModel
from gamelearn.datasets import Experiment
from gamelearn.games import Shape, normalize, shape_name, unit_payoffs
from gamelearn.population import (
    Checkpoints,
    Equivariant,
    Population,
    PopulationLearner,
    as_checkpoints,
)

MAX_SCALE = 2
_CENTRED_SCALE = 0.5  # at 1, a grown population is far surer than people are


class CheckpointModel(ChoiceModel):
    """A choice model that is built on a fitted learner, or on its checkpoints."""

    checkpoints: PopulationLearner | Checkpoints

    @property
    def n_actions(self) -> int:
        """The row player's number of actions in the games that the population grew on."""
        return self._population(None).n_actions

    @property
    def shape(self) -> Shape:
        """The shape of the games that the population grew on."""
        return self._population(None).shape

    def test_games(self) -> Array:
        """Return games like those that the population grew on, which analyses use by default."""
        return self._population(None).test_games()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the settings. Those of the learner are not among them, since it has grown."""
        return super().get_params(deep=False)

    def set_params(self, **params: Any) -> Self:
        """Change some settings."""
        if of_learner := [name for name in params if name.startswith("checkpoints__")]:
            raise ValueError(
                f"{of_learner[0]} would change nothing, since {type(self).__name__} does not train "
                "its learner. Search over the learner itself, with scoring=make_human_scorer(...)."
            )
        return super().set_params(**params)

    def __sklearn_clone__(self) -> Self:
        # A clone of the learner would be unfitted.
        settings = self.get_params(deep=False) | {"checkpoints": self._checkpoints()}
        return type(self)(**clone(settings, safe=False))

    def _checkpoints(self) -> Checkpoints:
        return as_checkpoints(self.checkpoints)

    def _population(self, generation: int | None) -> Population:
        """Return one checkpoint; None is the last."""
        checkpoints = self._checkpoints()
        if generation is not None and generation not in checkpoints:
            raise ValueError(f"generation must be one of {list(checkpoints)}; got {generation!r}.")
        return checkpoints.last if generation is None else checkpoints[generation]

    def _check_sizes(self, data: Experiment) -> None:
        for batch in data.batches:
            try:
                self._population(None).check_shape(batch.games.shape[2:])
            except ValueError as error:
                if len(data.batches) == 1:
                    raise
                advice = f"Or keep one size, as with select(shape={shape_name(self.shape)!r})."
                raise ValueError(f"{error} {advice}") from None


@dataclass(repr=False, eq=False)
class PopulationChoiceModel(CheckpointModel):
    """The mean play of a population at one generation. It has nothing to fit.

    Parameters
    ----------
    checkpoints : fitted PopulationLearner, or its Checkpoints
    generation : int, optional
        One of the checkpoints; by default the last.
    scale : float, optional
        From 0 to 2: what the payoffs are multiplied by, once they are brought to size. By default
        0.5, or 1 without centring. :class:`~gamelearn.population.Equivariant` agents undo it.
    centre : bool, default=True
        Give each player's payoffs a mean of 0 and a range of 1, so that neither their unit nor
        their origin matters. If False, a game is divided by its largest absolute payoff, as in the
        paper.

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> from gamelearn import GameSampler, PopulationLearner
    >>> from gamelearn.choice import GameKFold, spearman_scorer
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> learner = PopulationLearner(n_generations=5_000, random_state=0).fit(GameSampler(3))
    >>> study = load_haruvy_stahl()
    >>> search = GridSearchCV(
    ...     PopulationChoiceModel(learner),
    ...     {"generation": [1_000, 5_000], "scale": [0.2, 1.0]},
    ...     scoring=spearman_scorer,
    ...     cv=GameKFold(2),
    ... ).fit(study.games, study.counts)
    >>> sorted(search.best_params_)
    ['generation', 'scale']
    """

    requires_fit: ClassVar = False

    checkpoints: PopulationLearner | Checkpoints
    generation: int | None = None
    scale: float | None = None
    _: KW_ONLY
    centre: bool = True

    def estimate(self, data: Experiment) -> None:
        """Check the settings and the games' size."""
        self._check_sizes(data)
        self.predict_batch(data.batches[0].games[:1])

    def predict_batch(self, games: Array) -> Array:
        """Return the agents' mean play."""
        population = self._population(self.generation)
        scale = _checked_scale(self.scale, population, self.centre)
        return population.predict_proba(scale * _sized(games, self.centre))


def predict_grid(
    populations: Sequence[Population], scales: Sequence[float], centre: bool, data: Experiment
) -> Array:
    """Return a row for each population at each scale, with all views' shares end to end."""
    scales = [_checked_scale(scale, populations[0], centre) for scale in scales]
    starts = np.cumsum([0, *map(len, data.counts)])
    proba = np.empty((len(populations), len(scales), starts[-1]))
    for places, games in data.batches:
        scaled = np.concatenate(np.multiply.outer(scales, _sized(games, centre)))
        actions = (starts[places, None] + np.arange(games.shape[2])).ravel()
        for population, by_scale in zip(populations, proba):
            by_scale[:, actions] = population.predict_proba(scaled).reshape(len(scales), -1)
    return proba.reshape(-1, starts[-1])


def _checked_scale(scale: float | None, population: Population, centre: bool) -> float:
    if scale is None:
        return _CENTRED_SCALE if centre else 1.0
    if scale != 1 and ignores_scale(population):
        message = "Equivariant agents rescale the payoffs themselves, so scale changes nothing."
        warnings.warn(message, stacklevel=4)
    return check_real(scale, "scale", 0, MAX_SCALE)


def _sized(games: Array, centre: bool) -> Array:
    """Give each player's payoffs a mean of 0 and a range of 1, or else do as the paper does."""
    if not centre:
        return normalize(games)
    unit = unit_payoffs(games)
    return unit - unit.mean(axis=(2, 3), keepdims=True)


def ignores_scale(population: Population) -> bool:
    """Say whether all agents play alike in any unit."""
    return all(isinstance(topology, Equivariant) for topology in population.topologies)
