"""The estimator that draws random games."""

import warnings
from collections.abc import Mapping, Sequence
from math import prod
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.checks import check_integer, check_option, check_real
from gamelearn._utils.features import check_columns, recording_columns
from gamelearn._utils.random import Stream, make_rng, resolve_seed
from gamelearn._utils.transformer import GameTransformerMixin
from gamelearn._utils.typing import Array, GamesLike, Seed
from gamelearn.games import Shape, as_batch, check_games, normalize, shape_name
from gamelearn.sampling._families import FAMILIES
from gamelearn.sampling._payoffs import draw_payoffs
from gamelearn.sampling._shapes import check_shapes
from gamelearn.sampling._stream import TEST_SEED, GameStream, n_test_games
from gamelearn.solvers import pure_nash

MAX_PAYOFFS = 500_000_000  # 4 GB
_PAYOFFS_PER_DRAW = 1 << 20
_MAX_BLOCK = 2048  # games; saved populations rely on this number
# A class is given up if, after so many payoffs and so many games, its share is below _RAREST.
_PATIENCE_PAYOFFS = 20_000_000
_PATIENCE_GAMES = 100
_RAREST = 1e-3
#: The settings that shape only the games that are drawn, with their defaults.
_OF_PAYOFFS = {"distribution": None, "correlation": 0}
_OF_CLASSES = {"mix": "natural", "family": "general", "smoothing": 1}


class GameSampler(OneToOneFeatureMixin, GameTransformerMixin, GameStream, BaseEstimator):
    """Draw random games.

    A game's *class* is its number of strict pure equilibria.

    Parameters
    ----------
    n_actions : int, pair of int, list or dict, default=3
        Each player's number of actions, from 2 to 1,000, or a shape ``(n_rows, n_cols)``. A list
        of shapes mixes them evenly, and a dict gives each shape a weight.
    distribution : scipy.stats distribution, optional
        A frozen distribution of single payoffs. By default, uniform on [-1, 1].
    correlation : float, default=0.0
        Between the two payoffs of a cell, from -1 for opposed to 1 for common interests. It is
        that of their ranks, which for uniform payoffs is also Pearson's. Each payoff keeps its
        ``distribution``. Only the general family takes one. Ties weaken it, and a ``mix`` then
        picks among such games, which moves it: -0.5 becomes about -0.3 in balanced 3x3 games.
    mix : {"natural", "balanced"} or int, default="natural"
        Classes as they come, all classes equally often (Spiliopoulos 2008, appendix E), or
        only this class. After :meth:`fit`, the learned mix replaces "natural".
    family : {"general", "symmetric", "zero_sum"}, default="general"
    smoothing : float, default=1.0
        The count that :meth:`fit` adds to each class.
    random_state : int or numpy generator, optional
        Decides the sampled games and, apart from them, a population's training games.

    Attributes
    ----------
    class_proba_ : ndarray of shape (min(n_rows, n_cols) + 1,)
        The learned probability of each class.

    Examples
    --------
    >>> from gamelearn.solvers import pure_nash
    >>> games = GameSampler(n_actions=3, mix=2, random_state=0).sample(100)
    >>> games.shape, set(pure_nash(games).sum(axis=(1, 2)).tolist())
    ((100, 2, 3, 3), {2})
    >>> games = GameSampler([(2, 2), (2, 4)], random_state=0).sample(100)
    >>> sorted({game.shape for game in games})
    [(2, 2, 2), (2, 2, 4)]
    >>> games = GameSampler(3, correlation=-0.6, random_state=0).sample(10_000)
    >>> float(np.corrcoef(games[:, 0].ravel(), games[:, 1].ravel())[0, 1].round(2))
    -0.6
    """

    def __init__(
        self,
        n_actions: int | Shape | Sequence[Any] | Mapping[Any, float] = 3,
        *,
        distribution: Any = None,
        correlation: float = 0.0,
        mix: str | int = "natural",
        family: str = "general",
        smoothing: float = 1.0,
        random_state: Seed = None,
    ) -> None:
        self.n_actions = n_actions
        self.distribution = distribution
        self.correlation = correlation
        self.mix = mix
        self.family = family
        self.smoothing = smoothing
        self.random_state = random_state

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """The shapes that are drawn, each as (n_rows, n_cols)."""
        return tuple(check_shapes(self.n_actions))

    def sample(self, n_games: int = 1) -> GamesLike:
        """Draw new games, of shape (n_games, 2, n_rows, n_cols). No fit is needed.

        A mix of shapes comes as a list of games.
        """
        self._check_params()
        check_integer(n_games, "n_games", 1, MAX_PAYOFFS // self._most_payoffs())
        _, rng = self._seeded()
        return self._sample(n_games, rng)

    def test_games(self) -> GamesLike:
        """Return games that are neither trained on nor sampled, and the same ones each time.

        These are 60,000, or fewer beyond 7x7. Scores and analyses on a sampler use them.
        """
        seed = TEST_SEED
        if self.random_state is not None:
            seed += self._seeded()[0]
        n_games = n_test_games(max(self.shapes, key=prod))
        return self._sample(n_games, make_rng(seed, Stream.SAMPLES))

    def draw(self, positions: range, rng: np.random.Generator) -> GamesLike:
        """Draw a game for each of ``positions``, with the given generator."""
        self._check_params()
        chances = check_shapes(self.n_actions)
        shapes = list(chances)
        if len(shapes) == 1:
            return self._draw_shape(rng, len(positions), shapes[0])
        drawn = rng.choice(len(shapes), len(positions), p=list(chances.values()))
        supplies = {}
        for index, count in zip(*np.unique(drawn, return_counts=True)):
            supplies[int(index)] = iter(self._draw_shape(rng, int(count), shapes[index]))
        return [next(supplies[index]) for index in drawn.tolist()]

    def fit(self, X: GamesLike, y: None = None) -> Self:
        """Learn the smoothed mix of classes among the games ``X``."""
        self._check_params()
        counts = np.bincount(self._classes(X), minlength=min(self.shapes[0]) + 1)
        possible = self._possible_classes(self.shapes[0])
        is_possible = np.isin(np.arange(len(counts)), possible)
        weights = np.where(is_possible, counts + self.smoothing, 0)
        if not weights.any():
            raise ValueError(f"None of these games' classes occurs in the {self.family} family.")
        with recording_columns(self, X, self._most_payoffs()):
            self.class_proba_ = weights / weights.sum()
        return self

    def transform(self, X: GamesLike) -> Array:
        """Divide each game by its largest absolute payoff, keeping the shape of ``X``.

        Where ``set_output`` asks for a DataFrame, it holds flat games.
        """
        check_columns(self, X)
        batch, is_single = as_batch(X, flat=True)
        games = normalize(batch)
        if self._container() != "default":
            return self._as_output(games, X, self._flat_columns(X, games))
        if np.ndim(X) == 2:
            return games.reshape(len(games), -1)
        return games[0] if is_single else games

    def fit_transform(self, X: GamesLike, y: None = None) -> Array:
        """Fit, and then transform, as a step of a pipeline does."""
        self._warn_of_unused(
            _OF_PAYOFFS | _OF_CLASSES, "In a pipeline, a sampler only scales the games it is given"
        )
        return self.fit(X).transform(X)

    def score(self, X: GamesLike, y: None = None) -> float:
        """Return the mean log-probability of the games' classes under the mix that is drawn."""
        check_is_fitted(self, "class_proba_")
        check_columns(self, X)
        self._warn_of_unused(_OF_PAYOFFS, "A sampler's score judges only its mix of classes")
        classes = self._classes(X)
        if self.mix == "natural":
            chances = self.class_proba_[classes]
        elif self.mix == "balanced":
            possible = self._possible_classes(self.shapes[0])
            chances = np.isin(classes, possible) / len(possible)
        else:
            chances = np.where(classes == self.mix, 1.0, 0.0)
        with np.errstate(divide="ignore"):
            return float(np.log(chances).mean())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _warn_of_unused(self, defaults: Mapping[str, object], reason: str) -> None:
        """Tell a user who may be searching over settings that cannot change the result."""
        unused = [name for name, default in defaults.items() if getattr(self, name) != default]
        if unused:
            warnings.warn(
                f"{reason}, whatever its {' and '.join(unused)}. To grow on a sampler's own games, "
                "pass it to the learner's fit; analysis.sweep compares several.",
                stacklevel=3,
            )

    def _sample(self, n_games: int, rng: np.random.Generator) -> GamesLike:
        if len(self.shapes) > 1:
            return self.draw(range(n_games), rng)
        games = np.empty((n_games, 2, *self.shapes[0]))
        step = max(1, _PAYOFFS_PER_DRAW // self._most_payoffs())
        for start in range(0, n_games, step):
            games[start : start + step] = self.draw(range(start, min(start + step, n_games)), rng)
        return games

    def _flat_columns(self, X: GamesLike, games: Array) -> list[str]:
        _, _, n_rows, n_cols = games.shape
        if n_rows != n_cols:
            raise ValueError(
                f"A DataFrame holds square games only; got {n_rows}x{n_cols}. Use "
                "gamelearn.games.normalize, or set_output(transform='default')."
            )
        given = getattr(self, "feature_names_in_", getattr(X, "columns", []))
        if len(given) == games[0].size and all(isinstance(name, str) for name in given):
            return list(given)
        return [f"x{place}" for place in range(games[0].size)]

    def training_games(self, span: range, learner_seed: int) -> GamesLike:
        """Return the games at the positions ``span``, by the sampler's own seed if it has one."""
        seed = learner_seed
        if self.random_state is not None:
            seed, _ = self._seeded()
        block_size = int(np.clip(_PAYOFFS_PER_DRAW // self._most_payoffs(), 1, _MAX_BLOCK))
        return self._read(span, seed, block_size)

    def _most_payoffs(self) -> int:
        return 2 * max(map(prod, self.shapes))

    def _seeded(self) -> tuple[int, np.random.Generator]:
        """Return the seed and the generator of ``sample``; new ones if ``random_state`` changed."""
        if "_rng" not in vars(self) or vars(self)["_source"] != self.random_state:
            self._seed = resolve_seed(self.random_state)
            self._source = self.random_state
            self._rng = make_rng(self._seed, Stream.SAMPLES)
        return self._seed, self._rng

    def _check_params(self) -> None:
        """Refuse settings from which no games can be drawn."""
        check_option(self.family, "family", FAMILIES)
        check_real(self.smoothing, "smoothing", 0)
        if not (self.distribution is None or hasattr(self.distribution, "rvs")):
            raise ValueError(
                "distribution must be a frozen scipy.stats distribution, such as norm(0, 0.5); "
                f"got {self.distribution!r}."
            )
        if check_real(self.correlation, "correlation", -1, 1) != 0 and self.family != "general":
            raise ValueError(
                f"The {self.family} family already fixes how the players' payoffs relate; "
                f"correlation={self.correlation} needs family='general'."
            )
        if not isinstance(self.mix, Integral) and self.mix not in ("natural", "balanced"):
            raise ValueError(
                "mix must be 'natural', 'balanced' or a number of pure equilibria; "
                f"got {self.mix!r}."
            )
        for shape in self.shapes:
            if self.family == "symmetric" and shape[0] != shape[1]:
                raise ValueError(f"A symmetric game is square; got {shape_name(shape)}.")
            possible = FAMILIES[self.family].classes(shape)
            if isinstance(self.mix, Integral) and self.mix not in possible:
                raise ValueError(
                    f"mix={self.mix} cannot occur: a {self.family} {shape_name(shape)} "
                    f"game has {possible[0]} to {possible[-1]} strict pure equilibria."
                )

    def _possible_classes(self, shape: Shape) -> range:
        if self.correlation == -1:
            return FAMILIES["zero_sum"].classes(shape)
        classes = FAMILIES[self.family].classes(shape)
        if self.correlation == 1 and not hasattr(self.distribution, "pmf"):
            return classes[1:]  # the cell that is best for both is a strict equilibrium
        return classes

    def _classes(self, X: GamesLike) -> Array:
        if len(self.shapes) > 1:
            raise ValueError(
                f"A mix of classes is learned for one shape; got n_actions={self.n_actions}."
            )
        games = check_games(X, flat=True)
        if games.shape[2:] != self.shapes[0]:
            raise ValueError(
                f"This sampler has n_actions={self.n_actions}; "
                f"got {shape_name(games.shape[2:])} games."
            )
        return _count_equilibria(games)

    def _draw_shape(self, rng: np.random.Generator, n_games: int, shape: Shape) -> Array:
        family = FAMILIES[self.family]
        if self.mix == "balanced":
            classes = rng.choice(self._possible_classes(shape), n_games)
        elif self.mix != "natural":
            classes = np.full(n_games, self.mix)
        elif hasattr(self, "class_proba_"):
            if not set(np.flatnonzero(self.class_proba_)) <= set(family.classes(shape)):
                raise ValueError(
                    "n_actions or family changed since the mix was learned; fit again."
                )
            classes = rng.choice(len(self.class_proba_), n_games, p=self.class_proba_)
        else:
            return family.build(self._draw_payoffs(rng, n_games, shape))
        games = np.empty((n_games, 2, *shape))
        for wanted, count in zip(*np.unique(classes, return_counts=True)):
            games[classes == wanted] = self._draw_class(rng, int(count), shape, int(wanted))
        return games

    def _draw_class(
        self, rng: np.random.Generator, n_games: int, shape: Shape, wanted: int
    ) -> Array:
        family = FAMILIES[self.family]
        n_payoffs = 2 * prod(shape)
        patience = max(_PATIENCE_PAYOFFS / n_payoffs, _PATIENCE_GAMES)
        most_per_draw = max(1, _PAYOFFS_PER_DRAW // n_payoffs)
        # Planting is exact only for payoffs that are independent, and never tie.
        can_plant = self.correlation == 0 and not hasattr(self.distribution, "pmf")
        found: list[Array] = []
        n_found = n_tried = 0
        while n_found < n_games:
            if n_tried > patience and n_found < _RAREST * n_tried:
                raise ValueError(
                    f"Games with {wanted} strict pure equilibria are impossible or too rare under "
                    f"these settings: {n_found} in {n_tried:,} draws. With a continuous "
                    "distribution and no correlation, every class is quick to draw. With "
                    "smoothing=0, a fit gives no chance to a class that it did not see."
                )
            size = min(max(n_games, n_tried // 2), most_per_draw)
            payoffs = self._draw_payoffs(rng, size, shape)
            if can_plant:
                family.plant(payoffs, wanted, rng)
            games = family.build(payoffs)
            found.append(games[_count_equilibria(games) == wanted])
            n_found += len(found[-1])
            n_tried += size
        return np.concatenate(found)[:n_games]

    def _draw_payoffs(self, rng: np.random.Generator, n_games: int, shape: Shape) -> Array:
        size = n_games, FAMILIES[self.family].n_matrices, *shape
        return draw_payoffs(rng, size, self.distribution, self.correlation)


def _count_equilibria(games: Array) -> Array:
    return pure_nash(games, strict=True).sum(axis=(1, 2))
