"""Searching for the games in which some models disagree most.

A rival is hard to tell from the truth if *any* of its parameters' values predict much the same. So
the search takes turns: it fits each rival to what each truth predicts, and then changes the games
so as to part the truth from all the fits so far.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import permutations
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import get_tags

from gamelearn._utils.checks import check_integer
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array, GamesLike, Seed
from gamelearn._utils.workers import one_thread_inside
from gamelearn.choice import ParametricModel
from gamelearn.datasets import as_experiment, game_groups
from gamelearn.estimation import LikelihoodModel, Mixture, only_for_scoring
from gamelearn.games import check_games
from gamelearn.planning._arms import is_one_shot
from gamelearn.planning._candidates import Candidates

Models: TypeAlias = Mapping[str, Any] | Sequence[Any]

_MAX_MODELS, _MAX_GAMES = 12, 200
_N_ROUNDS = 8
_N_STEPS = 3  # in a round, at each of which every game may change
_N_CHANGES, _N_NEW = 60, 200  # in a step: the changes of each game, and the random games
_N_VERSIONS = 4  # of a rival that are kept, the closest ones
_N_TO_COPY = 30  # random games, in which a rival may prove to hold the truth as a special case
_N_TRIED = 8  # of the best candidates for a place, before copies of other games leave it as it is
_MOST_REFITS = 8  # in a round, of the pairs that are closest
_CHOICES_PER_GAME = 1000  # that a rival is fitted to
_TREMBLE = 0.01  # nobody is so sure that one choice could refute a model
_SAME = 1e-5  # a distance per game, below which a rival can copy the truth
_SHARPNESS = 4  # the power of the subjects that each pair needs, whose sum is lowered


def separating_games(
    models: Models,
    shape: tuple[int, int] = (3, 3),
    n_games: int = 10,
    *,
    payoffs: Sequence[int] = range(10),
    symmetric: bool = False,
    unique_equilibrium: bool = False,
    where: Callable[[Array], ArrayLike] | None = None,
    random_state: Seed = 0,
) -> Array:
    """Search for a set of games that tells some models of one-shot choice apart.

    Each model in turn is taken for the truth, and each other one is fitted to its predictions, as
    it will be to your data. The games part the pairs that are then closest; see :ref:`separating`.
    Only the row player's choices count.

    Parameters
    ----------
    models : dict or list of choice models
        Fitted, or given values by ``with_values``. One that has neither takes its starting values.
        Parameters in ``fixed`` stay so.
    shape : (int, int), default=(3, 3)
    n_games : int, default=10
        No two are copies, relabellings or rescalings of each other.
    payoffs : sequence of int, default=range(10)
        The numbers that may appear, such as ``range(0, 101, 10)``.
    symmetric : bool, default=False
    unique_equilibrium : bool, default=False
        Keep to games with exactly one Nash equilibrium, pure or mixed.
    where : function, optional
        Takes games of shape (n, 2, n_rows, n_cols), and marks those that are allowed.
    random_state : int or numpy generator, default=0

    Returns
    -------
    games : ndarray of int of shape (n_games, 2, n_rows, n_cols)

    Examples
    --------
    >>> from gamelearn.choice import make_types
    >>> types = make_types(["level 1", "level 2"])
    >>> games = separating_games(types, n_games=4, symmetric=True)
    >>> games.shape, bool(separation(types, games)["divergence"].min() > 3)
    ((4, 2, 3, 3), True)
    """
    n_games = check_integer(n_games, "n_games", 1, _MAX_GAMES)
    rng = make_rng(random_state)
    candidates = Candidates(shape, payoffs, symmetric, unique_equilibrium, where, rng)
    games = candidates.first(n_games)
    truths = _ready(models, games)
    with one_thread_inside(), progress_bar("Searching", _N_ROUNDS, unit="round") as bar:
        contest = _Contest(truths, candidates.draw_any(_N_TO_COPY))
        for _ in range(_N_ROUNDS):
            contest.refit(games)
            for _ in range(_N_STEPS):
                changes = [candidates.changed(game, _N_CHANGES) for game in games]
                games = _exchange(contest, games, changes, candidates.draw(_N_NEW))
            bar.update()
    return games


def separation(models: Models, games: GamesLike) -> pd.DataFrame:
    """Say how well some games tell each model from each other one, once that is fitted to it.

    Parameters
    ----------
    models : dict or list of choice models
        As in :func:`separating_games`.
    games : array-like of shape (n_games, 2, n_rows, n_cols)

    Returns
    -------
    DataFrame
        A row for each ``truth`` and ``rival``, the closest first. ``divergence`` is the
        log-likelihood by which the truth is expected to lead, for each subject who plays all the
        games. It is 0 if the truth is a special case of the rival. A mixture is not fitted anew.

    Examples
    --------
    >>> from gamelearn import GameSampler
    >>> from gamelearn.choice import make_types
    >>> table = separation(make_types(["level 1", "level 2"]), GameSampler(3).sample(10))
    >>> list(table), len(table)
    (['truth', 'rival', 'divergence'], 2)
    """
    batch = check_games(games)
    truths = _ready(models, batch)
    rows = []
    for truth, rival in permutations(truths, 2):
        expected = _shares(truths[truth], batch)
        fitted = _shares(_fitted_to(truths[rival], truths[truth], batch), batch)
        rows.append((truth, rival, max(0.0, np.sum(expected * np.log(expected / fitted)))))
    table = pd.DataFrame(rows, columns=["truth", "rival", "divergence"])
    return table.sort_values("divergence", kind="stable", ignore_index=True)


class _Contest:
    """Each truth and rival, with the versions of the rival that have come closest to that truth."""

    def __init__(self, truths: Mapping[str, Any], games: Array) -> None:
        self.truths = truths
        self.versions: dict[tuple[str, str], list[Any]] = {}
        self.held: set[tuple[str, str]] = set()
        for truth, rival in permutations(truths, 2):
            fitted = _fitted_to(truths[rival], truths[truth], games)
            expected = _shares(truths[truth], games)
            if _distances(expected, _shares(truths[rival], games)).mean() < _SAME:
                raise ValueError(f"{truth} and {rival} predict the same, so no game parts them.")
            # No game parts a special case from its larger model, except at the latter's own values.
            can_copy = _distances(expected, _shares(fitted, games)).mean() < _SAME
            if can_copy or fitted is truths[rival]:
                self.held.add((truth, rival))
            self.versions[truth, rival] = [truths[rival] if can_copy else fitted]

    def refit(self, games: Array) -> None:
        """Add a version to each of the pairs that these games part least."""
        totals = np.split(self.distances(games).sum(axis=1), self._starts()[1:])
        by_pair = dict(zip(self.versions, totals))
        pairs = [pair for pair in self.versions if pair not in self.held]
        for truth, rival in sorted(pairs, key=lambda pair: by_pair[pair].min())[:_MOST_REFITS]:
            closest = np.argsort(by_pair[truth, rival])[: _N_VERSIONS - 1]
            kept = [self.versions[truth, rival][place] for place in closest]
            fitted = _fitted_to(self.truths[rival], self.truths[truth], games)
            self.versions[truth, rival] = [*kept, fitted]

    def distances(self, games: Array) -> Array:
        """Return each version's distance from its truth in each game."""
        expected = {name: _shares(truth, games) for name, truth in self.truths.items()}
        return np.array(
            [
                _distances(expected[truth], _shares(version, games))
                for (truth, _), versions in self.versions.items()
                for version in versions
            ]
        )

    def cost(self, totals: Array) -> Array:
        """Add up a power of the subjects that each pair needs, given each version's total."""
        least = np.minimum.reduceat(totals, self._starts(), axis=0)
        return np.sum((least + _SAME) ** -_SHARPNESS, axis=0)

    def _starts(self) -> Array:
        """Return the place of each pair's first version."""
        return np.cumsum([0, *map(len, self.versions.values())])[:-1]


def _exchange(contest: _Contest, games: Array, changes: list[Array], new: Array) -> Array:
    """Give each game's place in turn to the best change of it, or new game, if that is a gain.

    A change of another game is not offered, since the set would soon be all of one kind.
    """
    games = games.copy()
    parts = [games, new, *changes]
    ends = np.cumsum([len(part) for part in parts])[:-1]
    current, of_new, *of_changes = np.split(contest.distances(np.concatenate(parts)), ends, axis=1)
    for place in range(len(games)):
        candidates = np.concatenate([changes[place], new])
        offered = np.hstack([of_changes[place], of_new])
        totals = current.sum(axis=1)
        costs = contest.cost((totals - current[:, place])[:, None] + offered)
        best = np.argsort(costs)[:_N_TRIED]
        for candidate in best[costs[best] < contest.cost(totals)]:
            trial = np.concatenate([np.delete(games, place, axis=0), candidates[[candidate]]])
            if game_groups(trial).max() == len(games) - 1:
                games[place], current[:, place] = candidates[candidate], offered[:, candidate]
                break
    return games


def _ready(models: Models, games: Array) -> dict[str, Any]:
    """Name the models, and give their starting values to those that have none."""
    if not isinstance(models, Mapping):
        models = {f"{type(model).__name__} {n}": model for n, model in enumerate(models, start=1)}
    if not 2 <= len(models) <= _MAX_MODELS:
        raise ValueError(f"models must hold 2 to {_MAX_MODELS} models; got {len(models)}.")
    ready = {}
    for name, model in models.items():
        if not is_one_shot(model):
            raise TypeError(f"{name} is a {type(model).__name__}, and no model of one-shot choice.")
        ready[name] = _with_values(model, games)
    return ready


def _with_values(model: Any, games: Array) -> Any:
    """Give a model that lacks values those at which a fit to such games would start."""
    needs_values = isinstance(model, ParametricModel) and get_tags(model).requires_fit
    if hasattr(model, "params_") or not needs_values:
        return model
    data = as_experiment(games, np.ones(games[:, 0, :, 0].shape))
    starts = {name: p.start for name, p in model.likelihood(data).parameters.items()}
    fixed = model.fixed if isinstance(model.fixed, Mapping) else {}
    return model.with_values({**starts, **fixed})


def _fitted_to(rival: Any, truth: Any, games: Array) -> Any:
    """Return the rival at the values that come closest, or as it is if it has none to estimate."""
    if not isinstance(rival, LikelihoodModel) or isinstance(rival, Mixture):
        return rival
    pooled: Any = clone(rival).set_params(random=(), by=None, covariates=None, cluster=None)
    with only_for_scoring(), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        return pooled.fit(games, _CHOICES_PER_GAME * truth.predict_proba(games))


def _shares(model: Any, games: Array) -> Array:
    return (1 - _TREMBLE) * model.predict_proba(games) + _TREMBLE / games.shape[2]


def _distances(first: Array, second: Array) -> Array:
    """Return Bhattacharyya's. After n choices, a wrong verdict has a chance below exp(-n d)."""
    overlap = np.sqrt(first * second).sum(axis=1)
    return -np.log(np.minimum(overlap, 1))
