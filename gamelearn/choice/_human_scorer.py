"""The search for the generation and scale at which a population is most like people."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.base import clone

from gamelearn._utils.checks import check_integer, check_option, check_real
from gamelearn._utils.stats import log_likelihood, share, spearman_of_each
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice._metrics import log_likelihood_score, spearman_score
from gamelearn.choice._population import (
    MAX_SCALE,
    CheckpointModel,
    PopulationChoiceModel,
    ignores_scale,
    predict_grid,
)
from gamelearn.datasets import Experiment, as_experiment
from gamelearn.estimation import Splits, make_folds
from gamelearn.population import Checkpoints, PopulationLearner

_PAPER_SCALES = tuple(tenths / 10 for tenths in range(1, 11))
_CENTRED_SCALES = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0, 1.4, 2.0  # their payoffs are smaller
_METRICS = {"spearman": spearman_score, "likelihood": log_likelihood_score}


@dataclass(repr=False, eq=False)
class HumanDataScorer(CheckpointModel):
    """Search for the generation and scale that match human choices best.

    It finds what ``GridSearchCV`` does over a :class:`PopulationChoiceModel`, and predicts each
    game only once. The best of many scores flatters a model, so this also repeats the search
    without each fold of games, and scores those. **Report** ``held_out_score_``.

    Parameters
    ----------
    checkpoints : fitted PopulationLearner, or its Checkpoints
    generations : sequence of int, optional
        By default all checkpoints.
    scales : sequence of float, optional
        By default ten from 0.1 to 2; without centring, the paper's 0.1, 0.2 ... 1.
    centre : bool, default=True
        See :class:`PopulationChoiceModel`.
    scoring : {"spearman", "likelihood"}, default="spearman"
    cv : int or splitter, optional
        By default :class:`GameKFold`, with 10 folds or one for each distinct game.
    pooled : bool, default=False
        Choose by one score over all games, as the paper does, and not by the mean over the folds.

    Attributes
    ----------
    held_out_score_ : float
        One score over all games, each predicted by a search that did not see it.
    in_sample_score_ : float
        The same for ``best_estimator_``, which was chosen on them. The paper reports this.
    best_params_, best_index_, best_score_, best_estimator_
        As in ``GridSearchCV``: ``best_score_`` is the winner's ``mean_test_score``.
    cv_results_ : dict of arrays
        ``params``, ``param_generation``, ``param_scale``, ``split0_test_score`` and so on, and
        ``mean_``, ``std_`` and ``rank_test_score``, as in ``GridSearchCV``. ``in_sample_score``
        is each candidate's one score over all games.

    See Also
    --------
    make_human_scorer : To tune the learner itself.
    gamelearn.plotting.SearchDisplay : The heat map.

    Examples
    --------
    >>> from gamelearn import GameSampler, PopulationLearner
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> learner = PopulationLearner(n_generations=5_000, random_state=0).fit(GameSampler(3))
    >>> print(HumanDataScorer(learner).fit(load_haruvy_stahl()))
    generation ..., scale ...: spearman ... in-sample, ... held out
    """

    checkpoints: PopulationLearner | Checkpoints
    _: KW_ONLY
    generations: Sequence[int] | None = None
    scales: Sequence[float] | None = None
    centre: bool = True
    scoring: str = "spearman"
    cv: Splits = None
    pooled: bool = False

    def score(self, X: Experiment | GamesLike, y: ArrayLike | None = None) -> float:
        """Score the best generation and scale by ``scoring``."""
        counts = as_experiment(X).counts if y is None else y
        return _METRICS[self.scoring](counts, self.predict_proba(X))

    def __str__(self) -> str:
        if not hasattr(self, "best_params_"):
            return repr(self)
        return (
            "generation {generation:,}, scale {scale:g}: ".format_map(self.best_params_)
            + f"{self.scoring} {self.in_sample_score_:.3f} in-sample, "
            + f"{self.held_out_score_:.3f} held out"
        )

    def estimate(self, data: Experiment) -> None:
        """Search over the grid."""
        self.check_settings()
        self._check_sizes(data)
        folds = make_folds(data, cv=self.cv)
        params: list[dict[str, Any]] = [
            {"generation": g, "scale": scale} for g, scale in product(*self._grid())
        ]
        # Views may differ in shape, so all their actions lie in one vector.
        if hasattr(self, "_known_play"):
            proba = np.hstack([self._known_play[_key(game)] for game in data.games])
        else:
            proba = self._play(data)
        counts = np.concatenate(data.counts)
        shares = np.concatenate([share(of_view) for of_view in data.counts])
        sizes = [len(of_view) for of_view in data.counts]
        view_of = np.repeat(np.arange(len(sizes)), sizes)

        def actions_of(records: Array) -> Array:
            return np.isin(view_of, data.record_places[records])

        def scores_on(actions: Array | slice) -> Array:
            return self._scores(counts[actions], shares[actions], proba[:, actions])

        tests = [actions_of(fold.test) for fold in folds]
        by_fold = np.array([scores_on(test) for test in tests])
        held_out = np.empty_like(proba[0])
        for place, (fold, test) in enumerate(zip(folds, tests)):
            train = actions_of(fold.train)
            if self.pooled or (train == test).any():  # a splitter may leave a gap between the two
                without_fold = scores_on(train)
            else:
                without_fold = np.delete(by_fold, place, axis=0).mean(axis=0)
            held_out[test] = proba[without_fold.argmax(), test]

        means = by_fold.mean(axis=0)
        in_sample = scores_on(slice(None))
        best = int((in_sample if self.pooled else means).argmax())
        self.cv_results_ = {
            "params": params,
            **{f"param_{name}": np.array([p[name] for p in params]) for name in params[0]},
            **{f"split{place}_test_score": scores for place, scores in enumerate(by_fold)},
            "mean_test_score": means,
            "std_test_score": by_fold.std(axis=0),
            "rank_test_score": rankdata(-means, method="min"),
            "in_sample_score": in_sample,
        }
        self.best_index_ = best
        self.best_params_ = params[best]
        self.best_estimator_ = PopulationChoiceModel(
            self._checkpoints(), centre=self.centre, **params[best]
        )
        self.best_score_ = float(means[best])
        self.in_sample_score_ = float(in_sample[best])
        by_view = np.split(held_out, np.cumsum(sizes)[:-1])
        self.held_out_score_ = _METRICS[self.scoring](data.counts, by_view)

    def check_settings(self) -> None:
        """Refuse those that would suit no learner."""
        check_option(self.scoring, "scoring", _METRICS)
        for name, values in ("generations", self.generations), ("scales", self.scales):
            if values is not None and not (isinstance(values, Collection) and len(values) > 0):
                raise ValueError(f"{name} must be a list of at least one value; got {values!r}.")
        if self.generations is not None:
            for generation in self.generations:
                check_integer(generation, "Each of generations", 0)
        if self.scales is not None:
            for scale in self.scales:
                check_real(scale, "Each scale", 0, MAX_SCALE)

    def predict_batch(self, games: Array) -> Array:
        """Return the play at the best generation and scale."""
        return self.best_estimator_.predict_proba(games)

    def for_folds_of(self, data: Experiment) -> Self:
        """Return a copy whose clones share the play in these games, which needs no choices."""
        self.check_settings()
        self._check_sizes(data)
        ends = np.cumsum([len(counts) for counts in data.counts])
        by_view = np.hsplit(self._play(data), ends[:-1])
        model = clone(self)
        model._known_play = dict(zip(map(_key, data.games), by_view))
        return model

    def __sklearn_clone__(self) -> Self:
        model = super().__sklearn_clone__()
        if hasattr(self, "_known_play"):
            model._known_play = self._known_play
        return model

    def _play(self, data: Experiment) -> Array:
        generations, scales = self._grid()
        return predict_grid(list(map(self._population, generations)), scales, self.centre, data)

    def _grid(self) -> tuple[list[int], list[float]]:
        generations = self._checkpoints() if self.generations is None else self.generations
        scales = self.scales
        if scales is None and ignores_scale(self._population(None)):
            scales = [1.0]
        elif scales is None:
            scales = _CENTRED_SCALES if self.centre else _PAPER_SCALES
        return list(generations), list(scales)

    def _scores(self, counts: Array, shares: Array, proba: Array) -> Array:
        """Score each row of ``proba``."""
        if self.scoring == "likelihood":
            return log_likelihood(counts, proba) / counts.sum()
        return np.nan_to_num(spearman_of_each(proba, shares))


def _key(game: Array) -> tuple[object, ...]:
    return game.shape, game.tobytes()


def make_human_scorer(
    games: Experiment | GamesLike, counts: ArrayLike | None = None, **options: Any
) -> Callable[..., float]:
    """Return a ``scoring`` with which scikit-learn's searches tune a learner against people.

    A learner's score is the ``held_out_score_`` of a :class:`HumanDataScorer`: each of the study's
    games is predicted at the generation and scale that suit the other games. So a learner gains
    nothing from having more checkpoints to choose from. To judge the last generation alone, as
    when tuning ``n_generations``, give the learner ``checkpoints=[]``.

    The search's own folds, and a pipeline's earlier steps, only decide which games the learner
    grows on. Its ``best_score_`` is still the best of several, so score the winner on another
    study.

    Parameters
    ----------
    games, counts : Experiment, or games and their counts
    **options
        Those of :class:`HumanDataScorer`, such as ``scoring="likelihood"``.

    Returns
    -------
    scorer : callable

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> from gamelearn import GameSampler, PopulationLearner
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> scorer = make_human_scorer(load_haruvy_stahl(), scoring="likelihood")
    >>> grid = {"learning_rate": [1e-6, 0.01]}
    >>> search = GridSearchCV(PopulationLearner(random_state=0), grid, scoring=scorer, cv=2)
    >>> search.fit(GameSampler(3, random_state=0).sample(20_000)).best_params_
    {'learning_rate': 0.01}
    """
    # A search turns a scorer's errors into NaN, so find what can be found now.
    data = as_experiment(games, counts)
    template = HumanDataScorer(Checkpoints([]), **options)
    template.check_settings()
    make_folds(data, cv=template.cv)
    return partial(_score_on_people, data=data, options=options)


def _score_on_people(
    estimator: Any, X: object = None, y: object = None, *, data: Experiment, options: dict[str, Any]
) -> float:
    return HumanDataScorer(estimator, **options).fit(data).held_out_score_
