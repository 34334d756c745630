"""One-shot choices in a set of games."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.choice._views import as_objects
from gamelearn.games import swap_players


class View(NamedTuple):
    """One role in one game. ``payoffs`` are as printed, whichever player chooses."""

    study: str
    game: str
    player: str
    actions: tuple[str, ...]
    payoffs: Array
    counts: Sequence[float] | Array


@dataclass(frozen=True, eq=False, repr=False)
class Experiment:
    """Choices in games, with one *view* per game and role, always seen as the row player.

    Attributes
    ----------
    games : ndarray of shape (n_views, 2, n_rows, n_cols)
        With mixed shapes, an array that holds an array for each view. Choice models take both.
    counts : ndarray of shape (n_views, n_rows)
        Likewise.
    views : DataFrame
        Each view's ``study``, ``game``, ``player``, ``shape``, ``n_choices`` and ``actions``.
    description : str
        The source, citation and corrections of a public data set.
    """

    games: Array
    counts: Array
    views: pd.DataFrame
    description: str = ""

    def select(self, *, study: str | None = None, shape: str | None = None) -> Self:
        """Keep the views of one study, of one shape such as "3x3", or both."""
        keep = np.ones(len(self), dtype=bool)
        for name, value in (("study", study), ("shape", shape)):
            if value is not None:
                known = self.views.loc[keep, name].unique().tolist()
                if value not in known:
                    there = ", ".join(filter(None, known)) or "none"
                    raise ValueError(f"These data have no {name} {value!r}; they have {there}.")
                keep &= (self.views[name] == value).to_numpy()
        return self[keep]

    def __getitem__(self, keep: Array) -> Self:
        """Keep the views that a mask or an array of indices picks."""
        games, counts = _batched(self.games[keep], self.counts[keep])
        views = self.views.iloc[np.asarray(keep)].reset_index(drop=True)
        return replace(self, games=games, counts=counts, views=views)

    def __len__(self) -> int:
        return len(self.views)

    def __repr__(self) -> str:
        shapes = ", ".join(self.views["shape"].unique())
        n_choices = self.views["n_choices"].sum()
        return f"<Experiment: {len(self):,} views ({shapes}), {n_choices:,} choices>"


def make_experiment(views: Sequence[View], description: str = "") -> Experiment:
    """Turn each view to the row player's side, and collect them."""
    games = [swap_players(v.payoffs) if v.player == "col" else v.payoffs for v in views]
    counts = [np.asarray(view.counts, dtype=np.int64) for view in views]
    table = pd.DataFrame(views)[["study", "game", "player"]].assign(
        shape=[f"{game.shape[1]}x{game.shape[2]}" for game in games],
        n_choices=[line.sum() for line in counts],
        actions=[view.actions for view in views],
    )
    return Experiment(*_batched(games, counts), table, description)


def _batched(games: Iterable[Array], counts: Iterable[Array]) -> tuple[Array, Array]:
    games, counts = [np.asarray(game, dtype=np.float64) for game in games], list(counts)
    if len({game.shape for game in games}) == 1:
        return np.array(games), np.array(counts)
    return as_objects(games), as_objects(counts)
