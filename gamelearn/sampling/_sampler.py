"""The estimator that draws random games."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.checks import check_integer, check_option, check_real
from gamelearn._utils.random import Stream, make_rng, read_stream, resolve_seed
from gamelearn._utils.typing import Array, GamesLike, Seed
from gamelearn.games import (
    GameTransformerMixin,
    check_columns,
    check_games,
    normalize,
    recording_columns,
)
from gamelearn.sampling._families import FAMILIES
from gamelearn.solvers import pure_nash

MAX_ACTIONS = 1_000
MAX_PAYOFFS = 500_000_000  # 4 GB
_PAYOFFS_PER_DRAW = 1 << 20
_PATIENCE = 20_000_000  # payoffs drawn in vain before a class is given up
_RAREST = 1e-3


class GameSampler(OneToOneFeatureMixin, GameTransformerMixin, BaseEstimator):
    """Draw random square games.

    A game's *class* is its number of strict pure equilibria.

    Parameters
    ----------
    n_actions : int, default=3
        Each player's number of actions, from 2 to 1,000.
    distribution : scipy.stats distribution, optional
        A frozen distribution of single payoffs. By default, uniform on [-1, 1].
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
    class_proba_ : ndarray of shape (n_actions + 1,)
        The learned probability of each class.

    Examples
    --------
    >>> from gamelearn.solvers import pure_nash
    >>> games = GameSampler(n_actions=3, mix=2, random_state=0).sample(100)
    >>> games.shape, set(pure_nash(games).sum(axis=(1, 2)).tolist())
    ((100, 2, 3, 3), {2})
    """

    def __init__(
        self,
        n_actions: int = 3,
        *,
        distribution: Any = None,
        mix: str | int = "natural",
        family: str = "general",
        smoothing: float = 1.0,
        random_state: Seed = None,
    ) -> None:
        self.n_actions = n_actions
        self.distribution = distribution
        self.mix = mix
        self.family = family
        self.smoothing = smoothing
        self.random_state = random_state

    def sample(self, n_games: int = 1) -> Array:
        """Draw new games, of shape (n_games, 2, n_actions, n_actions). No fit is needed."""
        self.check_params()
        n_payoffs = 2 * self.n_actions**2
        check_integer(n_games, "n_games", 1, MAX_PAYOFFS // n_payoffs)
        rng = self._seeded()[1]
        games = np.empty((n_games, 2, self.n_actions, self.n_actions))
        step = max(1, _PAYOFFS_PER_DRAW // n_payoffs)
        for start in range(0, n_games, step):
            games[start : start + step] = self._draw(rng, min(step, n_games - start))
        return games

    def fit(self, X: GamesLike, y: None = None) -> Self:
        """Learn the smoothed mix of classes among the games ``X``."""
        self.check_params()
        counts = np.bincount(self._classes(X), minlength=self.n_actions + 1)
        possible = FAMILIES[self.family].classes(self.n_actions)
        weights = np.where(np.isin(np.arange(len(counts)), possible), counts + self.smoothing, 0)
        if not weights.any():
            raise ValueError(f"None of these games' classes occurs in the {self.family} family.")
        with recording_columns(self, X, 2 * self.n_actions**2):
            self.class_proba_ = weights / weights.sum()
        return self

    def transform(self, X: GamesLike) -> Array:
        """Divide each game by its largest absolute payoff, keeping the shape of ``X``.

        Where ``set_output`` asks for a DataFrame, it holds flat games.
        """
        check_columns(self, X)
        games = normalize(check_games(X, flat=True))
        if self._container() != "default":
            return self._as_output(games, X, self._flat_columns(X, games))
        if np.ndim(X) == 2:
            return games.reshape(len(games), -1)
        return games[0] if np.ndim(X) == 3 else games

    def score(self, X: GamesLike, y: None = None) -> float:
        """Return the mean log-probability of the games' classes under the learned mix."""
        check_is_fitted(self, "class_proba_")
        check_columns(self, X)
        with np.errstate(divide="ignore"):
            return float(np.log(self.class_proba_[self._classes(X)]).mean())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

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

    def training_games(self, span: range, learner_seed: int) -> Array:
        """Return a stretch of the endless stream of training games."""
        seed = learner_seed if self.random_state is None else self._seeded()[0]
        block_size = int(np.clip(_PAYOFFS_PER_DRAW // (2 * self.n_actions**2), 1, 2048))
        return read_stream(self._draw, seed, Stream.TRAINING_GAMES, span, block_size)

    def _seeded(self) -> tuple[int, np.random.Generator]:
        """Return the seed and the generator of ``sample``, made anew if ``random_state`` is."""
        if "_rng" not in vars(self) or vars(self)["_source"] != self.random_state:
            self._seed = resolve_seed(self.random_state)
            self._source, self._rng = self.random_state, make_rng(self._seed, Stream.SAMPLES)
        return self._seed, self._rng

    def check_params(self) -> None:
        """Refuse settings from which no games can be drawn."""
        check_integer(self.n_actions, "n_actions", 2, MAX_ACTIONS)
        check_option(self.family, "family", FAMILIES)
        check_real(self.smoothing, "smoothing", 0)
        if not (self.distribution is None or hasattr(self.distribution, "rvs")):
            raise ValueError(
                "distribution must be a frozen scipy.stats distribution, such as norm(0, 0.5); "
                f"got {self.distribution!r}."
            )
        possible = FAMILIES[self.family].classes(self.n_actions)
        if not isinstance(self.mix, Integral):
            if self.mix not in ("natural", "balanced"):
                raise ValueError(
                    "mix must be 'natural', 'balanced' or a number of pure equilibria; "
                    f"got {self.mix!r}."
                )
        elif self.mix not in possible:
            raise ValueError(
                f"mix={self.mix} cannot occur: a {self.family} {self.n_actions}x{self.n_actions} "
                f"game has {possible[0]} to {possible[-1]} strict pure equilibria."
            )

    def _classes(self, X: GamesLike) -> Array:
        games = check_games(X, flat=True)
        if games.shape[2:] != (self.n_actions, self.n_actions):
            raise ValueError(
                f"This sampler has n_actions={self.n_actions}; "
                f"got {games.shape[2]}x{games.shape[3]} games."
            )
        return pure_nash(games, strict=True).sum(axis=(1, 2))

    def _draw(self, rng: np.random.Generator, n_games: int) -> Array:
        family = FAMILIES[self.family]
        if self.mix == "balanced":
            classes = rng.choice(family.classes(self.n_actions), n_games)
        elif self.mix != "natural":
            classes = np.full(n_games, self.mix)
        elif hasattr(self, "class_proba_"):
            if not set(np.flatnonzero(self.class_proba_)) <= set(family.classes(self.n_actions)):
                raise ValueError(
                    "n_actions or family changed since the mix was learned; fit again."
                )
            classes = rng.choice(len(self.class_proba_), n_games, p=self.class_proba_)
        else:
            return family.build(self._draw_payoffs(rng, n_games))
        games = np.empty((n_games, 2, self.n_actions, self.n_actions))
        for wanted, count in zip(*np.unique(classes, return_counts=True)):
            games[classes == wanted] = self._draw_class(rng, int(count), int(wanted))
        return games

    def _draw_class(self, rng: np.random.Generator, n_games: int, wanted: int) -> Array:
        family = FAMILIES[self.family]
        n_payoffs = 2 * self.n_actions**2
        found: list[Array] = []
        n_found = n_tried = 0
        while n_found < n_games:
            if n_tried > max(_PATIENCE / n_payoffs, 100) and n_found < _RAREST * n_tried:
                raise ValueError(
                    f"Games with {wanted} strict pure equilibria are impossible or too rare under "
                    f"this distribution: {n_found} in {n_tried:,} draws. With a continuous "
                    "distribution every class is quick to draw."
                )
            size = min(max(n_games, n_tried // 2), max(1, _PAYOFFS_PER_DRAW // n_payoffs))
            payoffs = self._draw_payoffs(rng, size)
            if not hasattr(self.distribution, "pmf"):  # planting is exact only without ties
                family.plant(payoffs, wanted, rng)
            games = family.build(payoffs)
            found.append(games[self._classes(games) == wanted])
            n_found, n_tried = n_found + len(found[-1]), n_tried + size
        return np.concatenate(found)[:n_games]

    def _draw_payoffs(self, rng: np.random.Generator, n_games: int) -> Array:
        shape = n_games, FAMILIES[self.family].n_matrices, self.n_actions, self.n_actions
        if self.distribution is None:
            return rng.uniform(-1, 1, shape)
        payoffs = np.asarray(self.distribution.rvs(size=shape, random_state=rng), dtype=np.float64)
        if payoffs.shape != shape or not np.isfinite(payoffs).all():
            raise ValueError("distribution must draw single finite numbers.")
        return payoffs
