"""The best prediction of the next choice that we can learn from the history of play."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.progress import progress_bar
from gamelearn._utils.random import make_rng
from gamelearn._utils.stats import share
from gamelearn._utils.typing import Array, GamesLike, Seed
from gamelearn.datasets import RepeatedPlay, Runs, as_play
from gamelearn.dynamics._arena import Initial, Role, initial_name
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._feedback import Feedback
from gamelearn.dynamics._filter import Filter, Forecast
from gamelearn.dynamics._following import Following
from gamelearn.dynamics._history import History
from gamelearn.dynamics._measures import measure_periods
from gamelearn.estimation import Varied

_MOST_UNCHOSEN = 8  # the classifier sees about this many of a decision's unchosen actions
_MOST_ACTIONS_AT_ONCE = 100_000  # that are scored; their features take 36 MB
_FEW_DISTINCT = 0.5  # as a share of the examples
_LEAST_SCORE = 1e-4  # over the number of actions, so that no choice is called impossible


class _Examples(NamedTuple):
    """A row for each action of each decision."""

    features: Array
    n_chosen: Array
    n_unchosen: Array


class HistoryModel(Dynamic):
    """A flexible learner that predicts each choice from the history: the benchmark for the rules.

    A classifier scores each action by :ref:`what the past says about it <history-model>`, the
    first period included, and the scores are scaled to sum to 1. So one fit serves games of any
    size and unit. It has no parameters to read, and must be fitted before it scores or simulates.
    Judge it on held-out play only, as :func:`horse_race` does.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        By default, gradient-boosted trees. It needs ``predict_proba`` and, for counts or for
        games of more than nine actions, ``sample_weight``.
    random_state : int or numpy generator, optional
    matching
        See :class:`Dynamic`.

    Attributes
    ----------
    estimator_ : fitted classifier
    matching_ : str

    Examples
    --------
    >>> from gamelearn.dynamics import LBRIAE
    >>> truth, game = LBRIAE(matching="random"), [[0, 90], [60, 0]]
    >>> train, test = (truth.simulate_play(game, 20, random_state=seed) for seed in (0, 1))
    >>> HistoryModel(random_state=0).fit(train).score(test) > truth.score(test) - 0.05
    True
    """

    estimator: BaseEstimator | None = None
    random_state: Seed = None
    initial: Initial = "uniform"

    payoff_powers: ClassVar = {}
    #: A ranking measures the others' completeness against it.
    is_benchmark: ClassVar = True

    @progress_bar("Fitting")
    def fit(self, X: RepeatedPlay | GamesLike, y: Runs | None = None) -> Self:
        """Train the classifier. The arguments are those of :meth:`Dynamic.fit`."""
        if self.by is not None or self.fixed:
            raise ValueError("HistoryModel has no parameters for by or fixed to name.")
        play = as_play(X, y)
        following = Following(play, self.matching, initial="uniform", payoff_range=None)
        rng = make_rng(self.random_state)
        estimator = _boosted_trees(rng) if self.estimator is None else clone(self.estimator)
        by_step = list(_examples(following, play.weights, rng))
        features = np.concatenate([examples.features for examples in by_step])
        n_chosen = np.concatenate([examples.n_chosen for examples in by_step])
        n_unchosen = np.concatenate([examples.n_unchosen for examples in by_step])

        # An action that some chose and others did not is an example of both classes.
        rows = np.concatenate([np.flatnonzero(n_chosen), np.flatnonzero(n_unchosen)])
        is_chosen = np.arange(len(rows)) < np.count_nonzero(n_chosen)
        weights = np.where(is_chosen, n_chosen[rows], n_unchosen[rows])
        features = features[rows]
        if self.estimator is None:
            features, is_chosen, weights = _condensed(estimator, features, is_chosen, weights)
        weighing = {} if (weights == 1).all() else {"sample_weight": weights}
        self.estimator_ = estimator.fit(features, is_chosen, **weighing)
        self.design_ = {"matching": following.matching}
        return self

    def begin(self, proba: Array, role: Role) -> tuple[History, Array]:
        """Start with an empty history."""
        check_is_fitted(self, "estimator_")
        history = History(role, len(proba))
        return history, self._proba(history.features())

    def update(self, state: History, feedback: Feedback) -> tuple[History, Array]:
        """Add the period to the history, and ask the classifier."""
        state.learn(feedback)
        return state, self._proba(state.features())

    def score_and_evaluate(self, play: RepeatedPlay) -> tuple[Array, pd.DataFrame]:
        """Return :meth:`log_likelihoods` and :meth:`evaluate`, and ask the classifier only once."""
        if initial_name(self.initial) == "actual":  # whose first period goes unscored
            return self.log_likelihoods(play), self.evaluate(play)
        proba, fits = self._predict(play)
        return fits, measure_periods(play, proba, fits)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = True
        return tags

    def _forecasts(self, follow: Filter, candidates: Sequence[Varied]) -> Iterator[Forecast]:
        """Ask the classifier about many steps at once, and only about the subjects who chose."""
        if not follow.is_plain:
            yield from super()._forecasts(follow, candidates)
            return
        check_is_fitted(self, "estimator_")
        (cells,), (first,) = follow.cells, follow.first
        histories = _histories(follow, side=0)
        n_steps_at_once = max(1, _MOST_ACTIONS_AT_ONCE // first.size)
        for start in range(0, follow.n_steps, n_steps_at_once):
            steps = cells.at_step[start : start + n_steps_at_once]
            agents = [np.unique(cells.agents[here]) for here in steps]
            features = [next(histories).features()[choosers] for choosers in agents]
            ends = np.cumsum(list(map(len, agents)))
            for choosers, proba in zip(agents, np.split(self._proba(np.vstack(features)), ends)):
                of_all = np.full((len(first), len(candidates), follow.n_agents), np.nan)
                of_all[:, :, choosers] = proba.T[:, None]
                yield Forecast([of_all])

    def _proba(self, features: Array) -> Array:
        n_agents, n_actions, n_features = features.shape
        scores = self.estimator_.predict_proba(features.reshape(-1, n_features))[:, 1]
        return share(scores.astype(np.float64).reshape(n_agents, -1) + _LEAST_SCORE / n_actions)


def _boosted_trees(rng: np.random.Generator) -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(
        max_iter=150,
        learning_rate=0.05,
        max_leaf_nodes=15,
        min_samples_leaf=40,
        l2_regularization=10,
        max_features=0.3,
        max_bins=63,
        early_stopping=False,
        random_state=int(rng.integers(2**31)),
    )


def _condensed(
    trees: HistGradientBoostingClassifier, features: Array, is_chosen: Array, weights: Array
) -> tuple[Array, Array, Array]:
    """Merge equal examples if most are repeats, as in short matches, and set the trees for that."""
    examples = np.column_stack([features, is_chosen]).astype(features.dtype, order="C")
    as_bytes = examples.view(f"V{examples[0].nbytes}").ravel()
    _, firsts, kinds, counts = np.unique(
        as_bytes, return_index=True, return_inverse=True, return_counts=True
    )
    kept_share = len(firsts) / len(examples)
    if kept_share > _FEW_DISTINCT:
        return features, is_chosen, weights

    # A leaf's least size shrinks with the table. An example that could fill a leaf still can.
    trees.set_params(min_samples_leaf=ceil(kept_share * trees.min_samples_leaf))
    n_copies = np.ceil(kept_share * counts).clip(max=trees.min_samples_leaf).astype(int)
    rows = firsts.repeat(n_copies)
    merged_weights = (np.bincount(kinds, weights) / n_copies).repeat(n_copies)
    binned = np.column_stack([_binned(values, trees.max_bins) for values in features[rows].T])
    return binned, is_chosen[rows], merged_weights


def _binned(values: Array, n_bins: int) -> Array:
    """Move each value to the nearest of some quantiles. With weights, the trees do that slowly."""
    centres = np.unique(values)
    if len(centres) > n_bins:
        centres = np.unique(np.quantile(values, np.linspace(0, 1, n_bins), method="nearest"))
    return centres[np.searchsorted((centres[:-1] + centres[1:]) / 2, values)]


def _examples(
    following: Following, weights: Array, rng: np.random.Generator
) -> Iterator[_Examples]:
    """Yield the examples of each step of each side. Only the records' own choices are counted."""
    counts = np.bincount(following.terms, weights=weights, minlength=following.n_terms)
    start = 0
    for follow in following.filters:
        for side, cells in enumerate(follow.cells):
            side_counts = counts[start : start + len(cells.agents)]
            yield from _examples_of_side(follow, side, side_counts, rng)
            start += len(cells.agents)


def _examples_of_side(
    follow: Filter, side: int, counts: Array, rng: np.random.Generator
) -> Iterator[_Examples]:
    cells = follow.cells[side]
    kept_share = min(1, _MOST_UNCHOSEN / (len(follow.first[side]) - 1))
    for here, history in zip(cells.at_step, _histories(follow, side)):
        n_chosen = np.zeros(history.shape)
        n_chosen[cells.agents[here], cells.actions[here]] = counts[here]
        n_unchosen = n_chosen.sum(axis=1, keepdims=True) - n_chosen
        is_kept = rng.random(history.shape) < kept_share
        n_unchosen *= np.where(is_kept, 1 / kept_share, 0)  # those kept stand for the others
        is_used = n_chosen + n_unchosen > 0
        yield _Examples(history.features()[is_used], n_chosen[is_used], n_unchosen[is_used])


def _histories(follow: Filter, side: int) -> Iterator[History]:
    """Yield one side's history at each step. It holds until the next is asked for."""
    history = History(follow.roles[side], follow.n_agents)
    yield history
    for step in range(follow.n_steps - 1):
        history.learn(follow.feedback(step)[side])
        yield history
