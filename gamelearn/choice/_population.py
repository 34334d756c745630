"""A population as it stands, as a model of people (Spiliopoulos 2008, section 6)."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import product
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from gamelearn._utils.checks import check_option, check_real
from gamelearn._utils.stats import log_likelihood, spearman
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice._base import ChoiceModel
from gamelearn.choice._metrics import log_likelihood_score, spearman_score
from gamelearn.datasets import Experiment, as_experiment
from gamelearn.estimation import Splits, make_folds
from gamelearn.games import Shape, normalize
from gamelearn.heuristics import share
from gamelearn.population import Checkpoints, Population

_SCALES = tuple(tenths / 10 for tenths in range(1, 11))
_METRICS = {"spearman": spearman_score, "likelihood": log_likelihood_score}


class CheckpointModel(ChoiceModel):
    """A choice model that is built on a population's checkpoints."""

    checkpoints: Checkpoints

    @property
    def n_actions(self) -> int:
        """The row player's number of actions in the games that the population grew on."""
        return self._population(None).n_actions

    @property
    def shape(self) -> Shape:
        """The shape of the games that the population grew on."""
        return self._population(None).shape

    def _population(self, generation: int | None) -> Population:
        """Return one checkpoint; None is the last."""
        if not isinstance(self.checkpoints, Checkpoints):
            kind = type(self.checkpoints).__name__
            raise TypeError(f"checkpoints must be a learner's checkpoints_; got {kind}.")
        if generation is not None and generation not in self.checkpoints:
            known = list(self.checkpoints)
            raise ValueError(f"generation must be one of {known}; got {generation!r}.")
        return self.checkpoints.last if generation is None else self.checkpoints[generation]

    def _check_sizes(self, data: Experiment) -> None:
        for batch in data.batches:
            self._population(None).check_shape(batch.games.shape[2:])


@dataclass(repr=False, eq=False)
class PopulationChoiceModel(CheckpointModel):
    """The mean play of a population at one generation. It has nothing to fit.

    As in the paper, each game is divided by its largest absolute payoff and multiplied by
    ``scale``.

    Parameters
    ----------
    checkpoints : Checkpoints
        A learner's ``checkpoints_``.
    generation : int, optional
        One of the checkpoints; by default the last.
    scale : float, default=1.0
        From 0 to 2.

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> from gamelearn import GameSampler, PopulationLearner
    >>> from gamelearn.choice import GameKFold, spearman_scorer
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> learner = PopulationLearner(n_generations=5_000, random_state=0).fit(GameSampler(3))
    >>> study = load_haruvy_stahl()
    >>> search = GridSearchCV(
    ...     PopulationChoiceModel(learner.checkpoints_),
    ...     {"generation": [1_000, 5_000], "scale": [0.2, 1.0]},
    ...     scoring=spearman_scorer,
    ...     cv=GameKFold(2),
    ... ).fit(study.games, study.counts)
    >>> sorted(search.best_params_)
    ['generation', 'scale']
    """

    requires_fit: ClassVar = False

    checkpoints: Checkpoints
    generation: int | None = None
    scale: float = 1.0

    def estimate(self, data: Experiment) -> None:
        """Check the settings and the games' size."""
        self._check_sizes(data)
        self.predict_batch(data.batches[0].games[:1])

    def predict_batch(self, games: Array) -> Array:
        """Return the agents' mean play."""
        population = self._population(self.generation)
        return population.predict_proba(check_real(self.scale, "scale", 0, 2) * normalize(games))


@dataclass(repr=False, eq=False)
class HumanDataScorer(CheckpointModel):
    """Search for the generation and scale that match human choices best.

    The paper reports the best score on the games that it searched over, which flatters the
    model. So this also repeats the search without each fold of games, and scores those.

    Parameters
    ----------
    checkpoints : Checkpoints
    generations : sequence of int, optional
        By default all checkpoints.
    scales : sequence of float, optional
        By default 0.1, 0.2 ... 1.
    scoring : {"spearman", "likelihood"}, default="spearman"
    cv : int or splitter, optional
        By default :class:`GameKFold`, with 10 folds or one for each distinct game.

    Attributes
    ----------
    best_params_ : dict
    best_estimator_ : PopulationChoiceModel
    best_score_ : float
        In-sample, as in the paper.
    held_out_score_ : float
        One score over all games, each predicted by a search that did not see it.
    cv_results_ : dict of arrays
        ``params``, ``param_generation``, ``param_scale``, and the in-sample ``mean_test_score``
        and ``rank_test_score``, under ``GridSearchCV``'s names.

    See Also
    --------
    gamelearn.plotting.SearchDisplay : The heat map.

    Examples
    --------
    >>> from gamelearn import GameSampler, PopulationLearner
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> learner = PopulationLearner(n_generations=5_000, random_state=0).fit(GameSampler(3))
    >>> study = load_haruvy_stahl()
    >>> print(HumanDataScorer(learner.checkpoints_).fit(study.games, study.counts))
    generation ..., scale ...: spearman ... in-sample, ... held out
    """

    checkpoints: Checkpoints
    _: KW_ONLY
    generations: Sequence[int] | None = None
    scales: Sequence[float] | None = None
    scoring: str = "spearman"
    cv: Splits = None

    def score(self, X: Experiment | GamesLike, y: ArrayLike | None = None) -> float:
        """Score the best generation and scale by ``scoring``."""
        counts = as_experiment(X).counts if y is None else y
        return _METRICS[self.scoring](counts, self.predict_proba(X))

    def __str__(self) -> str:
        if not hasattr(self, "best_params_"):
            return repr(self)
        return (
            "generation {generation:,}, scale {scale:g}: ".format_map(self.best_params_)
            + f"{self.scoring} {self.best_score_:.3f} in-sample, "
            + f"{self.held_out_score_:.3f} held out"
        )

    def estimate(self, data: Experiment) -> None:
        """Search over the grid."""
        check_option(self.scoring, "scoring", _METRICS)
        self._check_sizes(data)
        folds = make_folds(data, cv=self.cv)
        generations = self.checkpoints if self.generations is None else self.generations
        grid = list(product(generations, _SCALES if self.scales is None else self.scales))
        if not grid:
            raise ValueError("generations and scales must each hold at least one value.")
        params = [{"generation": generation, "scale": scale} for generation, scale in grid]
        models = [PopulationChoiceModel(self.checkpoints, *point) for point in grid]
        # Views may differ in shape, so all their actions lie in one vector.
        proba = np.array([np.concatenate(model.predict_proba(data)) for model in models])
        counts = np.concatenate(data.counts)
        shares = np.concatenate([share(of_view) for of_view in data.counts])
        sizes = [len(of_view) for of_view in data.counts]
        view_of = np.repeat(np.arange(len(sizes)), sizes)

        held_out = np.empty_like(proba[0])
        for fold in folds:
            train = np.isin(view_of, data.record_places[fold.train])
            test = np.isin(view_of, data.record_places[fold.test])
            winner = self._scores(counts[train], shares[train], proba[:, train]).argmax()
            held_out[test] = proba[winner, test]
        scores = self._scores(counts, shares, proba)
        best = int(scores.argmax())
        self.cv_results_ = {
            "params": params,
            "param_generation": np.array([generation for generation, _ in grid]),
            "param_scale": np.array([scale for _, scale in grid]),
            "mean_test_score": scores,
            "rank_test_score": rankdata(-scores, method="min"),
        }
        self.best_params_ = params[best]
        self.best_estimator_ = models[best]
        metric = _METRICS[self.scoring]
        starts = np.cumsum(sizes)[:-1]
        self.best_score_ = metric(data.counts, np.split(proba[best], starts))
        self.held_out_score_ = metric(data.counts, np.split(held_out, starts))

    def _scores(self, counts: Array, shares: Array, proba: Array) -> Array:
        if self.scoring == "likelihood":
            return log_likelihood(counts, proba) / counts.sum()
        return np.nan_to_num([spearman(shares, candidate) for candidate in proba])

    def predict_batch(self, games: Array) -> Array:
        """Return the play at the best generation and scale."""
        return self.best_estimator_.predict_proba(games)
