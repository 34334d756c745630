"""The estimator that grows a population."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError, UndefinedMetricWarning
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.checks import check_integer, check_option, check_real
from gamelearn._utils.features import check_columns, recording_columns
from gamelearn._utils.random import resolve_seed
from gamelearn._utils.transformer import GameTransformerMixin
from gamelearn._utils.typing import Array, FilePath, GamesLike, Seed
from gamelearn._utils.wrappers import last_step
from gamelearn.datasets import Data
from gamelearn.games import Shape, is_ragged, split_games, swap_players
from gamelearn.population._agent import Agent
from gamelearn.population._engine import LearningRule
from gamelearn.population._history import MAX_PAIRED_AGENTS
from gamelearn.population._matching import Matching
from gamelearn.population._parts import MATCHINGS, SOLVERS, TURNOVERS, check_part
from gamelearn.population._snapshot import Checkpoints, Population, mean_play, others_play
from gamelearn.population._solvers import Momentum, PlainSteps, Solver
from gamelearn.population._sources import ListSource, Source, StreamSource
from gamelearn.population._storage import Saved, read_state, write_state
from gamelearn.population._topologies import Blueprint, Topology, check_topologies
from gamelearn.population._training import ENGINES, Plan, State, advance, initial_state
from gamelearn.population._turnover import Turnover
from gamelearn.sampling import GameStream
from gamelearn.solvers import pure_nash

PAPER_GENERATIONS = 1_000_000
MAX_GENERATIONS = 10_000_000_000
MAX_CHECKPOINT_BYTES = 4_000_000_000
MAX_CHECKPOINTS = 100_000
MAX_ROUNDS = 10_000
MAX_MEMORY = 100
DEFAULT_CHECKPOINTS = frozenset(
    digit * 10**power for power in range(3, 11) for digit in range(1, 10)
)

_ON_PEOPLE = "To hold a fitted learner against people, wrap it: HumanDataScorer(learner)."


class PopulationLearner(GameTransformerMixin, BaseEstimator):
    """A population of neural networks that learn by playing each other (Spiliopoulos 2008).

    In each generation the agents are paired and all pairs play one new game. Each agent then takes
    one step toward the best reply to what its opponent did. The defaults are the paper's;
    :doc:`/howto/population` shows how to change each part.

    Parameters
    ----------
    topologies : list, "homogeneous", "heterogeneous" or "equivariant", default="homogeneous"
        For each agent a tuple of hidden layer sizes, where ``()`` is a linear agent, or an
        :class:`Agent` such as :class:`Equivariant`. The names stand for ten times ``(50, 50, 50)``,
        ten from ``()`` to ``(50, 50, 50)``, and ten times ``Equivariant()``. With an odd number of
        agents, one sits out each generation.
    n_generations : int, optional
        The number of games that :meth:`fit` plays: by default a million from a sampler or stream,
        or each game of an array once. An array is played in order, and again from its start as
        often as that takes.
    solver : {"sgd", "adam", "variable_step", "conjugate_gradient"} or Solver, default="sgd"
        "sgd" takes plain steps; see :ref:`solvers`.
    learning_rate : float, optional
        By default the paper's 0.01, or 0.001 under Adam.
    momentum : float, default=0.0
        The share of a weight's last step that is added to its next, under "sgd".
    softmax_gradient : {"exact", "diagonal"}, default="exact"
        "diagonal" follows the paper's equations 9 and 13, which leave out the softmax's
        cross-derivatives. Under it a deep agent sometimes stays stuck.
    matching : {"random", "wealth", "partner"} or Matching, default="random"
        The names stand for :class:`WealthMatching` and :class:`PartnerChoice`; see also
        :class:`NetworkMatching`.
    turnover : {"random", "poverty"} or Turnover, optional
        The names stand for :class:`RandomDeath` and :class:`PovertyDeath`. By default nobody dies.
    n_rounds : int, default=1
        How often a pair plays a generation's game. Both learn after each round.
    memory : int, default=0
        How many of the pair's last rounds are inputs; fewer than ``n_rounds``.
    checkpoints : list of int, optional
        The generations to keep besides the latest. By default 1,000, 2,000 ... 9,000, 10,000,
        20,000 and so on. Generation 0 is the untrained population.
    engine : {"numba", "numpy"}, default="numba"
        The compiled engine, or the plain definition that it agrees with up to rounding, which Adam
        can magnify. Agents and solvers of your own always train in numpy.
    random_state : int or numpy generator, optional
        Decides weights, pairings, actions and deaths, and the games of a stream that has no seed.

    Attributes
    ----------
    checkpoints_ : Checkpoints
    history_ : DataFrame
        Means of the play during training, a row per window of generations; see :ref:`history`.
    agents_ : DataFrame
        A row for each agent that has lived, with its age and wealth; see :ref:`history`.
    n_generations_ : int
        The generations played so far.
    learning_rate_ : float
        The one given, or else the solver's default.
    shapes_ : tuple of (n_rows, n_cols)
        The shapes of the games that the population grew on.
    n_actions_ : int
        The row player's number of actions in the first of them.
    topologies_ : tuple

    Examples
    --------
    >>> from gamelearn import GameSampler
    >>> sampler = GameSampler(n_actions=2, random_state=0)
    >>> learner = PopulationLearner([(20,)] * 4, n_generations=50_000, random_state=0).fit(sampler)
    >>> learner.score(sampler) > 0.7
    True
    """

    #: So that no ranking of models of people takes it for one.
    ignores_choices: ClassVar[bool] = True

    def __init__(
        self,
        topologies: str | Sequence[Sequence[int] | Agent] = "homogeneous",
        *,
        n_generations: int | None = None,
        solver: str | Solver = "sgd",
        learning_rate: float | None = None,
        momentum: float = 0.0,
        softmax_gradient: str = "exact",
        matching: str | Matching = "random",
        turnover: str | Turnover | None = None,
        n_rounds: int = 1,
        memory: int = 0,
        checkpoints: Sequence[int] | None = None,
        engine: str = "numba",
        random_state: Seed = None,
    ) -> None:
        self.topologies = topologies
        self.n_generations = n_generations
        self.solver = solver
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.softmax_gradient = softmax_gradient
        self.matching = matching
        self.turnover = turnover
        self.n_rounds = n_rounds
        self.memory = memory
        self.checkpoints = checkpoints
        self.engine = engine
        self.random_state = random_state

    def fit(self, X: GameStream | GamesLike, y: None = None) -> Self:
        """Grow a new population on ``n_generations`` games of a stream or an array.

        If this raises or is interrupted, an earlier fit stays as it was.
        """
        return self._train(X, self.n_generations, earlier=None)

    def partial_fit(
        self, X: GameStream | GamesLike, y: None = None, *, n_generations: int | None = None
    ) -> Self:
        """Go on training, for ``n_generations`` or else as long as the games suggest.

        An array is played once through, as one part of a longer run. A stream gives the learner's
        own ``n_generations``. The learner keeps its place in the stream, so a run gives the same
        result however it is split into calls.
        """
        check_columns(self, X)
        earlier = getattr(self, "_state", None)
        if n_generations is None and isinstance(X, GameStream):
            n_generations = self.n_generations
        self._train(X, n_generations, earlier)
        if earlier is None and n_generations is None and self.n_generations is not None:
            warnings.warn(
                f"partial_fit plays an array once, so n_generations={self.n_generations} had no "
                "effect. Call fit, or pass n_generations to partial_fit.",
                stacklevel=2,
            )
        return self

    def agent_proba(self, X: GamesLike, *, last_actions: ArrayLike | None = None) -> Any:
        """Return each agent's play as the row player, of shape (n_agents, n_games, n_rows).

        See :meth:`Population.agent_proba` for games of several shapes, and for ``last_actions``.
        """
        check_columns(self, X)
        return self._population.agent_proba(X, last_actions=last_actions)

    def predict_proba(self, X: GamesLike, *, last_actions: ArrayLike | None = None) -> Any:
        """Return the mean play of the agents, of shape (n_games, n_rows)."""
        return mean_play(self.agent_proba(X, last_actions=last_actions))

    def transform(self, X: GamesLike) -> Array:
        """Return all agents' play side by side, of shape (n_games, n_agents * n_rows)."""
        if is_ragged(X):
            raise ValueError("transform needs games of one shape; agent_proba takes several.")
        proba = self.agent_proba(X)
        names = _feature_names(len(proba), proba.shape[-1])
        return self._as_output(np.concatenate(proba, axis=-1), X, names)

    def score(self, X: GameStream | GamesLike, y: ArrayLike | None = None) -> float:
        """Return the chance that two different agents meet in a pure equilibrium.

        Games without one are left out. If that is all of them, this warns and returns NaN. A
        sampler or stream gives its :meth:`~gamelearn.sampling.GameStream.test_games`.
        """
        if isinstance(X, GameStream):
            X = X.test_games()
        _check_listed(X)
        if y is not None and np.ndim(y) == 2:
            warnings.warn(
                f"This score is of equilibrium play, and ignores y. {_ON_PEOPLE}", stacklevel=2
            )
        check_columns(self, X)
        total = 0.0
        n_games = 0
        for _, games in split_games(X, flat=self._population.blueprint.is_square):
            as_row = self._population.agent_proba(games)
            as_column = self._population.agent_proba(swap_players(games))
            chance = np.einsum("agi,agj->gij", as_row, others_play(as_column)) / len(as_row)
            is_nash = pure_nash(games)
            total += chance[is_nash].sum()
            n_games += is_nash.any(axis=(1, 2)).sum()
        if n_games == 0:
            message = "None of these games has a pure equilibrium, so the score is NaN."
            warnings.warn(message, UndefinedMetricWarning, stacklevel=2)
            return np.nan
        return float(total / n_games)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the columns that :meth:`transform` gives for games of the first shape."""
        return _feature_names(len(self.topologies_), self.n_actions_)

    def save(self, path: FilePath) -> None:
        """Write all that is needed to go on training to one ``.npz`` file, atomically.

        Of a part that you wrote, only the name is saved; :meth:`load` takes it again.
        """
        check_is_fitted(self)
        params = self.get_params(deep=False)
        if not isinstance(self.random_state, Integral):
            params["random_state"] = None  # the seed that it gave is part of the state
        write_state(path, Saved(self._state, params, list(getattr(self, "feature_names_in_", []))))

    @classmethod
    def load(cls, path: FilePath, **params: Any) -> Self:
        """Read a learner that :meth:`save` wrote. No code in the file is run.

        Keywords replace saved parameters, and so bring back the parts that you wrote. It needs
        ``topologies`` with your own agents to play at all, and your own ``solver``, ``matching``
        or ``turnover`` only to train on.
        """
        saved = read_state(path, params.get("topologies"))
        learner = cls().set_params(**saved.params).set_params(**params)
        header = pd.DataFrame(columns=saved.columns) if saved.columns else None
        with recording_columns(learner, header, _n_payoffs(saved.state)):
            learner._state = saved.state
        return learner

    @property
    def checkpoints_(self) -> Checkpoints:
        populations = self._population, *self._state.checkpoints
        return Checkpoints(replace(each, own_games=self._state.own_games) for each in populations)

    @property
    def history_(self) -> pd.DataFrame:
        check_is_fitted(self)
        table = self._state.history.to_frame()
        ledger = self._state.ledger
        if not ledger.is_mortal:
            return table
        occupants = ledger.occupants(table["generation"].to_numpy(), MAX_PAIRED_AGENTS)
        return table.join(pd.DataFrame(occupants))

    @property
    def agents_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return self._state.ledger.to_frame(self.n_generations_)

    @property
    def n_generations_(self) -> int:
        return self._population.generation

    @property
    def learning_rate_(self) -> float:
        check_is_fitted(self)
        return self._state.learning_rate

    @property
    def shapes_(self) -> tuple[Shape, ...]:
        check_is_fitted(self)
        return self._state.shapes

    @property
    def n_actions_(self) -> int:
        return self._population.n_actions

    @property
    def topologies_(self) -> tuple[Topology, ...]:
        return self._population.topologies

    @property
    def _population(self) -> Population:
        check_is_fitted(self)
        return self._state.population

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_state")

    def _train(
        self, X: GameStream | GamesLike, n_generations: int | None, earlier: State | None
    ) -> Self:
        check_option(self.engine, "engine", ENGINES)
        rule = self._rule()
        matching = check_part(self.matching, "matching", Matching, MATCHINGS)
        turnover = check_part(self.turnover, "turnover", Turnover, TURNOVERS)
        n_rounds = check_integer(self.n_rounds, "n_rounds", 1, MAX_ROUNDS)
        seed = resolve_seed(self.random_state) if earlier is None else earlier.seed
        n_sampled = 0 if earlier is None else earlier.n_sampled

        if n_generations is not None:
            n_generations = check_integer(n_generations, "n_generations", 1, MAX_GENERATIONS)
        source: Source
        if isinstance(X, GameStream):
            n_generations = n_generations or PAPER_GENERATIONS
            source = StreamSource(X, seed, range(n_sampled, n_sampled + n_generations))
            n_sampled += n_generations
        else:
            _check_listed(X)
            source = ListSource(X, flat=earlier is None or earlier.population.blueprint.is_square)
            n_generations = n_generations or source.n_games

        blueprint = self._blueprint(source.shapes[0], n_rounds, earlier)
        source.check(blueprint, None if earlier is None else earlier.population)
        state = earlier or initial_state(blueprint, rule, seed)
        checkpoints = self._checkpoints(state.population, n_generations)
        plan = Plan(self.engine, rule, matching, turnover, n_rounds, checkpoints)
        recording = (
            recording_columns(self, X, _n_payoffs(state)) if earlier is None else nullcontext()
        )
        with recording:
            self._state = replace(advance(state, source, n_generations, plan), n_sampled=n_sampled)
        return self

    def _rule(self) -> LearningRule:
        check_option(self.softmax_gradient, "softmax_gradient", ("exact", "diagonal"))
        solver = check_part(self.solver, "solver", Solver, SOLVERS)
        momentum = check_real(self.momentum, "momentum", 0, 1, ends="[)")
        if momentum > 0:
            if not isinstance(solver, PlainSteps):
                raise ValueError(f"momentum needs solver='sgd'; got solver={self.solver!r}.")
            solver = Momentum(momentum)
        learning_rate = solver.default_learning_rate
        if self.learning_rate is not None:
            learning_rate = check_real(self.learning_rate, "learning_rate", 0, ends="()")
        return LearningRule(solver, learning_rate, exact_gradient=self.softmax_gradient == "exact")

    def _blueprint(self, shape: Shape, n_rounds: int, earlier: State | None) -> Blueprint:
        topologies = check_topologies(self.topologies)
        memory = check_integer(self.memory, "memory", 0, MAX_MEMORY)
        if memory >= n_rounds:
            raise ValueError(
                f"memory={memory} needs n_rounds of at least {memory + 1}, since a pair remembers "
                f"only the rounds of its own game; got n_rounds={n_rounds}."
            )
        if earlier is None:
            return Blueprint(topologies, shape, memory)
        blueprint = earlier.population.blueprint
        if topologies != blueprint.topologies:
            raise ValueError("topologies changed since training began; call fit to start afresh.")
        if memory != blueprint.memory:
            raise ValueError("memory changed since training began; call fit to start afresh.")
        return blueprint

    def _checkpoints(self, population: Population, n_generations: int) -> frozenset[int]:
        if self.checkpoints is None:
            wanted = DEFAULT_CHECKPOINTS
        elif isinstance(self.checkpoints, str) or not hasattr(self.checkpoints, "__len__"):
            raise ValueError(
                f"checkpoints must be a list of generations; got {self.checkpoints!r}."
            )
        elif len(self.checkpoints) > MAX_CHECKPOINTS:
            raise ValueError(
                f"checkpoints lists {len(self.checkpoints):,}; the limit is {MAX_CHECKPOINTS:,}."
            )
        else:
            wanted = frozenset(check_integer(g, "Each of checkpoints", 0) for g in self.checkpoints)
        last = population.generation + n_generations
        n_kept = len([generation for generation in wanted if generation <= last])
        size = n_kept * population.weights.nbytes
        if size > MAX_CHECKPOINT_BYTES:
            raise ValueError(
                f"{n_kept:,} checkpoints would take {size / 1e9:.1f} GB; the limit is "
                f"{MAX_CHECKPOINT_BYTES / 1e9:g} GB. List fewer in checkpoints."
            )
        return wanted


def as_checkpoints(source: Any) -> Checkpoints:
    """Return those of a fitted learner, which may be in a search or a pipeline."""
    learner = last_step(source)
    if isinstance(learner, Checkpoints):
        return learner
    if hasattr(learner, "checkpoints_"):
        return learner.checkpoints_
    if isinstance(learner, PopulationLearner):
        raise NotFittedError(
            "checkpoints must be a learner that has been fitted. A search drops the fits of the "
            "learners in its grid, so list each one's checkpoints_ there."
        )
    kind = type(learner).__name__
    raise TypeError(f"checkpoints must be a fitted learner, or its checkpoints_; got {kind}.")


def _check_listed(games: object) -> None:
    if isinstance(games, Data):
        raise TypeError(f"A learner takes games, and not people's choices. {_ON_PEOPLE}")
    if isinstance(games, type):
        raise TypeError(
            f"Got the class {games.__name__}; pass an object of it, {games.__name__}()."
        )
    if isinstance(games, Iterator) or callable(games) or hasattr(games, "draw"):
        raise TypeError(
            "Pass games as an array or a list, or as an object of a subclass of "
            f"gamelearn.sampling.GameStream; got {games!r}."
        )


def _n_payoffs(state: State) -> int | None:
    """Return the width of a flat game, if the agents play just one square size."""
    blueprint = state.population.blueprint
    if blueprint.plays_any_game or not blueprint.is_square:
        return None
    return 2 * blueprint.shape[0] ** 2


def _feature_names(n_agents: int, n_actions: int) -> Array:
    places = np.ndindex(n_agents, n_actions)
    return np.array([f"agent{agent}_action{action}" for agent, action in places], dtype=object)
