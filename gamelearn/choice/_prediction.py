"""What several models expect of both players in one game."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gamelearn._utils.numbers import parse_labels
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice._base import ChoiceModel
from gamelearn.choice._for_groups import make_group_predictors
from gamelearn.choice._pretrained import PretrainedModel
from gamelearn.games import AnyGame, Game, GroupGame, labelled, swap_players

_OWN_COLUMNS = "player", "action", "low", "high"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Prediction:
    """The expected play of one game. :func:`predict_game` makes it.

    Attributes
    ----------
    game, n_subjects, level
        What was asked.
    models : dict of choice models
        The one that leads comes first.
    shares : DataFrame
        A row for each ``action`` of each ``player``, and a column for each model. If the leading
        model gives intervals, ``low`` and ``high`` follow its column. A larger group's
        one ``player`` is "row".
    """

    game: AnyGame
    n_subjects: int
    level: float
    models: dict[str, ChoiceModel]
    shares: pd.DataFrame

    @property
    def leader(self) -> str:
        """The name of the model that leads."""
        return next(iter(self.models))

    def __repr__(self) -> str:
        return repr(self.shares.round(3))

    def side(self, player: str) -> pd.DataFrame:
        """Return the rows of ``shares`` for the "row" or the "col" player."""
        return self.shares[self.shares["player"] == player].reset_index(drop=True)

    def numbers(self, player: str) -> Array | None:
        """Return the numbers that label a player's actions, or None if a label is no clear number.

        "1,500" is clear only if another label shows that the comma marks decimals.
        """
        numbers = parse_labels(self.side(player)["action"])
        return None if numbers is None else np.array(numbers, dtype=float)

    def summary(self) -> pd.DataFrame:
        """Return each model's ``mean`` and ``mode`` for each player whose actions are numbers.

        ``at_mode`` is the share of the mode. If several actions tie for it, ``mode`` is NaN.
        """
        rows = []
        for player in self.shares["player"].unique():
            numbers = self.numbers(player)
            if numbers is None:
                continue
            for name in self.models:
                shares = self.side(player)[name].to_numpy()
                modes = numbers[np.isclose(shares, shares.max(), rtol=1e-9, atol=0)]
                mode = modes[0] if len(modes) == 1 else np.nan
                rows.append((player, name, shares @ numbers, mode, shares.max()))
        return pd.DataFrame(rows, columns=["player", "model", "mean", "mode", "at_mode"])


def predict_game(
    game: GamesLike,
    models: Mapping[str, ChoiceModel] | None = None,
    *,
    n_subjects: int = 25,
    level: float = 0.9,
) -> Prediction:
    """Predict the choices of both players in one game, as ``gamelearn predict`` does.

    Parameters
    ----------
    game : Game, GroupGame or array-like
    models : mapping of str to choice model, optional
        Ready to predict; by default :class:`PretrainedModel`, or in a larger group
        :func:`make_group_predictors`. The first that gives intervals leads.
    n_subjects, level
        See :meth:`PretrainedModel.predict_interval`. Each role has ``n_subjects``.

    Returns
    -------
    Prediction

    Examples
    --------
    >>> from gamelearn.games import load_game
    >>> predict_game(load_game("battle_of_the_sexes")).shares.round(1)
      player    action  pretrained  low  high
    0    row     Opera         0.6  0.3   0.8
    1    row  Football         0.4  0.2   0.7
    2    col     Opera         0.4  0.2   0.7
    3    col  Football         0.6  0.3   0.8
    """
    game = labelled(game)
    given = _usual_models(game) if models is None else models
    if not given or set(given) & set(_OWN_COLUMNS):
        raise ValueError(f"models must hold a model, and none named {' or '.join(_OWN_COLUMNS)}.")
    with_intervals = [name for name in given if hasattr(given[name], "predict_interval")]
    leader = with_intervals[0] if with_intervals else next(iter(given))
    models = {leader: given[leader], **given}

    def side(player: str, view: GamesLike, labels: Sequence[str]) -> pd.DataFrame:
        columns: dict[str, object] = {"player": player, "action": labels}
        for name, model in models.items():
            columns[name] = model.predict_proba(view)
            if name == leader and hasattr(model, "predict_interval"):
                columns |= model.predict_interval(view, n_subjects, level=level)._asdict()
        return pd.DataFrame(columns)

    sides = [side("row", game, game.row_labels)]
    if game.n_players == 2:
        sides.append(side("col", _as_column_player(game), game.col_labels))
    shares = pd.concat(sides, ignore_index=True)
    return Prediction(game=game, n_subjects=n_subjects, level=level, models=models, shares=shares)


def _usual_models(game: AnyGame) -> Mapping[str, ChoiceModel]:
    return {"pretrained": PretrainedModel()} if game.n_players == 2 else make_group_predictors()


def _as_column_player(game: AnyGame) -> AnyGame:
    if isinstance(game, GroupGame):
        return game
    return Game(swap_players(game), row_labels=game.col_labels, col_labels=game.row_labels)
