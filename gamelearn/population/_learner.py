"""The estimator that grows a population."""

import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.checks import check_integer, check_option, check_real
from gamelearn._utils.random import resolve_seed
from gamelearn._utils.typing import Array, FilePath, GamesLike, Seed
from gamelearn.games import (
    GameTransformerMixin,
    check_columns,
    check_games,
    recording_columns,
    swap_players,
)
from gamelearn.population._numpy_engine import LearningRule
from gamelearn.population._snapshot import (
    Checkpoints,
    Population,
    check_range,
    check_size,
    others_play,
)
from gamelearn.population._storage import read_state, write_state
from gamelearn.population._topologies import check_topologies
from gamelearn.population._training import ENGINES, State, advance, check_payoffs, initial_state
from gamelearn.sampling import GameSampler
from gamelearn.solvers import pure_nash

MAX_GENERATIONS = 10_000_000_000
MAX_CHECKPOINT_BYTES = 4_000_000_000
_PROBE = 4096  # cells of a sampler's stream that show the scale of its payoffs
DEFAULT_CHECKPOINTS = frozenset(d * 10**power for power in range(3, 11) for d in range(1, 10))


class PopulationLearner(GameTransformerMixin, BaseEstimator):
    """A population of neural networks that learn by playing each other (Spiliopoulos 2008).

    In each generation the agents are paired at random and all pairs play one new game. Each
    agent then takes one gradient step toward the best reply to what its opponent did.

    Parameters
    ----------
    topologies : list of tuple of int, "homogeneous" or "heterogeneous", default="homogeneous"
        Each agent's hidden layer sizes; ``()`` is a linear agent. The names stand for the
        paper's populations: ten times ``(50, 50, 50)``, or ten from ``()`` to ``(50, 50, 50)``.
        With an odd number of agents, one sits out each generation.
    n_generations : int, default=1_000_000
        The number of games to draw from a sampler. An array of games is played once through.
    learning_rate : float, default=0.01
    momentum : float, default=0.0
        The share of a weight's last step that is added to its next.
    softmax_gradient : {"exact", "diagonal"}, default="exact"
        "diagonal" follows the paper's equations 9 and 13, which leave out the softmax's
        cross-derivatives. Under it a deep agent sometimes stays stuck.
    checkpoints : list of int, optional
        The generations to keep besides the latest. By default 1,000, 2,000 ... 9,000, 10,000,
        20,000 and so on. Generation 0 is the untrained population.
    engine : {"numba", "numpy"}, default="numba"
        The compiled engine, or the plain definition that it agrees with up to rounding.
    random_state : int or numpy generator, optional
        Decides weights, pairings and actions, and the games of a sampler that has no seed.

    Attributes
    ----------
    checkpoints_ : Checkpoints
    history_ : DataFrame
        Means of the play during training, a row per window of generations; see :ref:`history`.
    n_generations_ : int
        The generations played so far.
    n_actions_ : int
    topologies_ : tuple of tuple of int

    Examples
    --------
    >>> from gamelearn import GameSampler
    >>> sampler = GameSampler(n_actions=2, random_state=0)
    >>> learner = PopulationLearner([(20,)] * 4, n_generations=50_000, random_state=0).fit(sampler)
    >>> learner.score(sampler.sample(1000)) > 0.7
    True
    """

    def __init__(
        self,
        topologies: str | Sequence[Sequence[int]] = "homogeneous",
        *,
        n_generations: int = 1_000_000,
        learning_rate: float = 0.01,
        momentum: float = 0.0,
        softmax_gradient: str = "exact",
        checkpoints: Sequence[int] | None = None,
        engine: str = "numba",
        random_state: Seed = None,
    ) -> None:
        self.topologies = topologies
        self.n_generations = n_generations
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.softmax_gradient = softmax_gradient
        self.checkpoints = checkpoints
        self.engine = engine
        self.random_state = random_state

    def fit(self, X: GameSampler | GamesLike, y: None = None) -> Self:
        """Grow a new population on ``n_generations`` games of a sampler, or on an array of games.

        If this raises or is interrupted, an earlier fit stays as it was.
        """
        return self._train(X, None, None)

    def partial_fit(
        self, X: GameSampler | GamesLike, y: None = None, *, n_generations: int | None = None
    ) -> Self:
        """Go on training: one generation per game, or ``n_generations`` from a sampler.

        The learner keeps its place in the sampler's stream, so a run gives the same result
        however it is split into calls.
        """
        check_columns(self, X)
        return self._train(X, n_generations, getattr(self, "_state", None))

    def agent_proba(self, X: GamesLike) -> Array:
        """Return each agent's play as the row player, of shape (n_agents, n_games, n_actions)."""
        check_columns(self, X)
        return self._population.agent_proba(X)

    def predict_proba(self, X: GamesLike) -> Array:
        """Return the mean play of the agents, of shape (n_games, n_actions)."""
        return self.agent_proba(X).mean(axis=0)

    def transform(self, X: GamesLike) -> Array:
        """Return all agents' play side by side, of shape (n_games, n_agents * n_actions)."""
        play = np.concatenate(self.agent_proba(X), axis=-1)
        return self._as_output(play, X, self.get_feature_names_out())

    def score(self, X: GamesLike, y: None = None) -> float:
        """Return the chance that two different agents meet in a pure equilibrium.

        Games without one are left out. If that is all of them, this warns and returns NaN.
        """
        check_columns(self, X)
        games = check_games(X, flat=True)
        row, col = (self._population.agent_proba(view) for view in (games, swap_players(games)))
        is_nash = pure_nash(games)
        if not is_nash.any():
            message = "None of these games has a pure equilibrium, so the score is NaN."
            warnings.warn(message, UndefinedMetricWarning, stacklevel=2)
            return np.nan
        chance = np.einsum("agi,agj->gij", row, others_play(col)) / len(row)
        return float(chance[is_nash].sum() / is_nash.any(axis=(1, 2)).sum())

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of :meth:`transform`."""
        places = np.ndindex(len(self.topologies_), self.n_actions_)
        return np.array([f"agent{agent}_action{action}" for agent, action in places], dtype=object)

    def save(self, path: FilePath) -> None:
        """Write all that is needed to go on training to one ``.npz`` file, atomically."""
        check_is_fitted(self)
        params = self.get_params()
        if not isinstance(self.random_state, Integral):
            params["random_state"] = None  # the seed that it gave is part of the state
        write_state(path, self._state, params, list(getattr(self, "feature_names_in_", [])))

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a learner that :meth:`save` wrote. No code in the file is run."""
        state, params, columns = read_state(path)
        learner = cls().set_params(**params)
        header = pd.DataFrame(columns=columns) if columns else None
        with recording_columns(learner, header, 2 * state.population.n_actions**2):
            learner._state = state
        return learner

    @property
    def checkpoints_(self) -> Checkpoints:
        return Checkpoints([self._population, *self._state.checkpoints])

    @property
    def history_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return self._state.history.to_frame()

    @property
    def n_generations_(self) -> int:
        return self._population.generation

    @property
    def n_actions_(self) -> int:
        return self._population.n_actions

    @property
    def topologies_(self) -> tuple[tuple[int, ...], ...]:
        return self._population.topologies

    @property
    def _population(self) -> Population:
        check_is_fitted(self)
        return self._state.population

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_state")

    def _train(self, X: Any, n_generations: int | None, earlier: State | None) -> Self:
        check_option(self.engine, "engine", ENGINES)
        rule = self._rule()
        if isinstance(X, GameSampler):
            n_generations = self.n_generations if n_generations is None else n_generations
            n_generations = check_integer(n_generations, "n_generations", 1, MAX_GENERATIONS)
            state = self._start(X.shapes[0], earlier)
            seed, place = state.seed, state.n_sampled
            check_payoffs(
                X.training_games(range(_PROBE // X.n_actions**2 + 1), seed), is_stream=True
            )
            state = replace(state, n_sampled=place + n_generations)

            def games_at(span: range) -> Array:
                return X.training_games(range(place + span.start, place + span.stop), seed)

        else:
            if n_generations is not None:
                raise ValueError("n_generations needs a sampler; an array is played once through.")
            games = check_games(X, flat=True)
            n_generations, state = len(games), self._start(games.shape[2:], earlier)
            if earlier is None:
                check_payoffs(games)
            else:
                check_range(games, earlier.population.payoff_bound)

            def games_at(span: range) -> Array:
                return games[span.start : span.stop]

        checkpoints = self._checkpoints(state.population, n_generations)
        n_payoffs = 2 * state.population.n_actions**2
        with recording_columns(self, X, n_payoffs) if earlier is None else nullcontext():
            self._state = advance(state, games_at, n_generations, self.engine, rule, checkpoints)
        return self

    def _rule(self) -> LearningRule:
        check_option(self.softmax_gradient, "softmax_gradient", ("exact", "diagonal"))
        return LearningRule(
            check_real(self.learning_rate, "learning_rate", 0, ends="()"),
            check_real(self.momentum, "momentum", 0, 1, ends="[)"),
            self.softmax_gradient == "exact",
        )

    def _start(self, shape: tuple[int, ...], earlier: State | None) -> State:
        if earlier is not None:
            check_size(shape, earlier.population.n_actions)
        elif shape[0] != shape[1] or shape[0] < 2:
            raise ValueError(
                f"A population plays square games from 2x2 up; got {shape[0]}x{shape[1]}."
            )
        topologies = check_topologies(self.topologies, int(shape[0]))
        if earlier is None:
            return initial_state(topologies, int(shape[0]), resolve_seed(self.random_state))
        if topologies != earlier.population.topologies:
            raise ValueError("topologies changed since training began; call fit to start afresh.")
        return earlier

    def _checkpoints(self, population: Population, n_generations: int) -> frozenset[int]:
        if self.checkpoints is None:
            wanted = DEFAULT_CHECKPOINTS
        elif isinstance(self.checkpoints, str) or not hasattr(self.checkpoints, "__len__"):
            raise ValueError(
                f"checkpoints must be a list of generations; got {self.checkpoints!r}."
            )
        elif len(self.checkpoints) > 100_000:
            raise ValueError(f"checkpoints lists {len(self.checkpoints):,}; the limit is 100,000.")
        else:
            wanted = frozenset(check_integer(g, "Each of checkpoints", 0) for g in self.checkpoints)
        n_kept = sum(g <= population.generation + n_generations for g in wanted)
        if (size := n_kept * population.weights.nbytes) > MAX_CHECKPOINT_BYTES:
            raise ValueError(
                f"{n_kept:,} checkpoints would take {size / 1e9:.1f} GB; the limit is "
                f"{MAX_CHECKPOINT_BYTES / 1e9:g} GB. List fewer in checkpoints."
            )
        return wanted
