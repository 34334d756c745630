"""What a population remembers of the games that it grew on, so that it is judged on their like."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import prod
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy import stats

from gamelearn._utils.typing import Array
from gamelearn.games import Shape
from gamelearn.sampling import GameSampler, GameStream

# Of each shape, the latest games are kept up to both of these bounds.
_MOST_GAMES = 10_000
_MOST_CELLS = 100_000
_FEWEST_GAMES = 500  # that replace a sampler; fewer would make every analysis noisy
_FAMILIES = stats.rv_continuous, stats.rv_discrete


@dataclass(frozen=True, eq=False, repr=False)
class OwnGames:
    """The settings of the sampler that a population last grew on, or else its latest games.

    A file can hold all of it. Saved populations and models rely on the names of the fields.
    """

    shapes: Sequence[Shape]
    sampler: dict[str, Any] | None = None  # with any distribution by its name in scipy
    latest: Sequence[Array] = ()  # a batch for each shape that was played since any sampler

    @classmethod
    def uniform(cls, shapes: Sequence[Shape]) -> Self:
        """Return the paper's games."""
        return cls(shapes, _settings(GameSampler()))

    @classmethod
    def of_sampler(cls, stream: GameStream) -> Self | None:
        """Describe a stream by its settings; None unless those say all about its games."""
        if type(stream) is not GameSampler:
            return None
        if stream.distribution is not None and not _has_name(stream.distribution):
            return None
        return cls(stream.shapes, _settings(stream))

    @property
    def are_uniform(self) -> bool:
        """Whether these are the paper's games."""
        return self.sampler == _settings(GameSampler())

    def after(self, played: Iterable[Array]) -> Self:
        """Add some batches to the latest games. Once they are enough, they replace a sampler."""
        latest = {_shape(games): games for games in self.latest}
        for games in played:
            shape = _shape(games)
            earlier = latest.get(shape, games[:0])
            latest[shape] = np.concatenate([earlier, games])[-_most_kept(shape) :]
        are_few = all(
            len(latest[shape]) < min(_FEWEST_GAMES, _most_kept(shape)) for shape in latest
        )
        if self.sampler is not None and are_few:
            return replace(self, latest=list(latest.values()))
        return type(self)(list(latest), latest=list(latest.values()))

    def of_shape(self, shape: Shape) -> Array:
        """Return fresh games from the sampler, or else the latest ones."""
        if self.sampler is None:
            return self.latest[self.shapes.index(shape)]
        settings = dict(self.sampler)
        class_proba = settings.pop("class_proba")
        if named := settings["distribution"]:
            family = getattr(stats, named["name"])
            if not isinstance(family, _FAMILIES):
                raise ValueError(f"scipy has no distribution called {named['name']!r}.")
            settings["distribution"] = family(*named["args"], **named["kwds"])
        sampler = GameSampler(shape, **settings)
        if class_proba:
            sampler.class_proba_ = np.array(class_proba)
        return np.asarray(sampler.test_games())


def _shape(games: Array) -> Shape:
    return games.shape[2], games.shape[3]


def _most_kept(shape: Shape) -> int:
    return max(1, min(_MOST_GAMES, _MOST_CELLS // prod(shape)))


def _settings(sampler: GameSampler) -> dict[str, Any]:
    frozen = sampler.distribution
    named = frozen and {"name": frozen.dist.name, "args": list(frozen.args), "kwds": frozen.kwds}
    return {
        "distribution": named,
        "correlation": sampler.correlation,
        "mix": sampler.mix,
        "family": sampler.family,
        "class_proba": list(getattr(sampler, "class_proba_", [])),
    }


def _has_name(frozen: Any) -> bool:
    """Say whether a distribution is one of scipy's own, with plain numbers for its parameters."""
    family = getattr(frozen, "dist", None)
    if not isinstance(family, _FAMILIES):
        return False
    if type(getattr(stats, family.name, None)) is not type(family):
        return False
    return all(isinstance(value, Real) for value in [*frozen.args, *frozen.kwds.values()])
