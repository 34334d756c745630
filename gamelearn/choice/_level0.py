"""The player who does not reason, and whom the higher levels start from."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gamelearn._utils.labels import label_key
from gamelearn._utils.stats import share
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice._base import ChoiceModel
from gamelearn.choice._parametric import ParametricModel
from gamelearn.choice._pretrained import PretrainedModel
from gamelearn.choice._seats import as_opponent
from gamelearn.datasets import Data, Experiment
from gamelearn.estimation import Likelihood
from gamelearn.games import Game, Games, holds_groups, payoffs_of

Level0: TypeAlias = str | int | Mapping[str, float] | ArrayLike | ChoiceModel | Callable[..., Array]

_NAMED = "uniform", "pretrained"
_SUM_TOLERANCE = 5e-3  # so that probabilities may be given to three decimals


@dataclass(kw_only=True, repr=False, eq=False)
class LevelModel(ParametricModel):
    """The base of models that start from a ``level0``; see :class:`LevelK`."""

    plays_groups: ClassVar = True
    level0: Level0 = "uniform"

    def likelihood(self, data: Data) -> Likelihood:
        """Return the likelihood of the records, with a term for each action of each view."""
        return ParametricModel.likelihood(self._placed(data), data)

    def predict_proba(self, X: Experiment | GamesLike) -> Array:
        """Return the row player's shares in each game or view, as for :class:`ParametricModel`."""
        return ParametricModel.predict_proba(self._placed(X), X)

    def has_seen(self, X: Experiment | GamesLike) -> Array:
        """Mark the games that a pretrained level 0 learned from."""
        level0 = self._level0()
        return level0.has_seen(X) if isinstance(level0, ChoiceModel) else super().has_seen(X)

    def __sklearn_clone__(self) -> Self:
        # A model of level 0 is given, not fitted here, so cloning must not empty it.
        return type(self)(**self.get_params(deep=False))

    def _level0(self) -> Any:
        is_pretrained = isinstance(self.level0, str) and self.level0 == "pretrained"
        return PretrainedModel() if is_pretrained else self.level0

    def _plays_everything(self) -> bool:
        return isinstance(self.level0, str) and self.level0 in _NAMED

    def _level0_plays(self, games: Games) -> tuple[Array, Array]:
        """Return level 0's play as the row player, and as the column player."""
        return _play(self._level0(), games), _play(self._level0(), as_opponent(games))

    def _placed(self, X: object) -> Self:
        """Return a copy whose level 0 has its actions by place, given games that label them."""
        mix = _by_label(self.level0)
        if mix is None:
            return self
        games: list[Any] = X if isinstance(X, list) else [X]
        if isinstance(X, Experiment):
            labels = list(X.views["actions"])
        elif holds_groups(games):
            labels = [game.row_labels for game in games]
        elif all(isinstance(game, Game) for game in games):
            labels = [side for game in games for side in (game.row_labels, game.col_labels)]
        else:
            return self
        placed = copy.copy(self)
        placed.level0 = _by_place(mix, labels)
        return placed


def _by_label(level0: Level0) -> Mapping[str, float] | None:
    if isinstance(level0, str):
        return None if level0 in _NAMED else {level0: 1.0}
    return level0 if isinstance(level0, Mapping) else None


def _by_place(
    mix: Mapping[str, float], labels: Sequence[Sequence[str]]
) -> Callable[[Games], Array]:
    """Return the play of some labelled actions, which must have the same places for everyone."""
    places = set()
    for actions in dict.fromkeys(map(tuple, labels)):
        keys = [label_key(str(action)) for action in actions]
        if missing := [label for label in mix if label_key(str(label)) not in keys]:
            raise ValueError(
                f"level0 must be 'uniform', 'pretrained' or an action; got {missing[0]!r}, where a "
                f"player has {', '.join(actions)}. Games need their labels, as in a Game or an "
                "Experiment. If those differ, give the action's place from 0, or a function."
            )
        places.add(tuple(keys.index(label_key(str(label))) for label in mix))
    if len(places) > 1:
        raise ValueError(
            f"level0 names {', '.join(map(str, mix))}, whose place differs between games or roles. "
            "List the actions in one order, or give a function of the games."
        )
    (common,) = places

    def play(games: Games) -> Array:
        shares = np.zeros(max(payoffs_of(games).shape[2], max(common) + 1))
        shares[list(common)] = list(mix.values())
        return shares

    return play


def _play(level0: Any, games: Games) -> Array:
    """Return level 0's shares as the row player, of shape (n_games, n_rows)."""
    n_games, _, n_rows, _ = payoffs_of(games).shape
    if mix := _by_label(level0):  # the actions of an array are numbered from 1
        level0 = _by_place(mix, [[str(number + 1) for number in range(n_rows)]])
    if isinstance(level0, str):
        shares = np.full(n_rows, 1 / n_rows)
    elif isinstance(level0, Integral):
        if not -n_rows <= int(level0) < n_rows:
            raise ValueError(
                f"level0={level0} is an action's place from 0, and a player has {n_rows}. For the "
                f"action of that name, pass level0='{level0}'."
            )
        shares = np.eye(n_rows)[int(level0)]
    elif isinstance(level0, ChoiceModel):
        shares = level0.predict_proba(games)
    else:
        shares = np.asarray(level0(games) if callable(level0) else level0, dtype=float)
    has_shape = shares.shape in ((n_rows,), (n_games, n_rows))
    if not (has_shape and shares.min() >= 0 and abs(shares.sum(-1) - 1).max() < _SUM_TOLERANCE):
        raise ValueError(
            f"level0 must give a probability for each of a player's {n_rows} actions, summing to "
            f"1; got {np.array2string(shares, precision=3, threshold=12)}."
        )
    return share(np.broadcast_to(shares, (n_games, n_rows)))
