"""Textbook games."""

from typing import NamedTuple

import numpy as np

from gamelearn._utils.checks import check_option
from gamelearn.games._game import Game


class _Entry(NamedTuple):
    """A game. What is left out of the column player's part mirrors the row player's."""

    actions: tuple[str, ...]
    row: list[list[int]]
    col: list[list[int]] | None = None
    col_actions: tuple[str, ...] | None = None


_GAMES = {
    "battle_of_the_sexes": _Entry(("Opera", "Football"), [[3, 0], [0, 2]], col=[[2, 0], [0, 3]]),
    "chicken": _Entry(("Swerve", "Straight"), [[0, -1], [1, -10]]),
    "entry": _Entry(
        ("Enter", "Stay out"),
        [[-10, 20], [0, 0]],
        col=[[-10, 20], [50, 50]],
        col_actions=("Fight", "Yield"),
    ),
    "hawk_dove": _Entry(("Hawk", "Dove"), [[-1, 4], [0, 2]]),  # a prize of 4; losing costs 6
    "matching_pennies": _Entry(("Heads", "Tails"), [[1, -1], [-1, 1]], col=[[-1, 1], [1, -1]]),
    "prisoners_dilemma": _Entry(("Cooperate", "Defect"), [[3, 0], [5, 1]]),
    "rock_paper_scissors": _Entry(
        ("Rock", "Paper", "Scissors"), [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]
    ),
    "stag_hunt": _Entry(("Stag", "Hare"), [[4, 0], [3, 2]]),
}
GAME_NAMES = tuple(_GAMES)


def load_game(name: str) -> Game:
    """Return a textbook game.

    Parameters
    ----------
    name : str
        "battle_of_the_sexes", "chicken", "entry", "hawk_dove", "matching_pennies",
        "prisoners_dilemma", "rock_paper_scissors" or "stag_hunt".

    Returns
    -------
    Game

    Examples
    --------
    >>> load_game("prisoners_dilemma").to_frame()
              Cooperate Defect
    Cooperate      3, 3   0, 5
    Defect         5, 0   1, 1
    """
    check_option(name, "name", _GAMES)
    actions, row, col, col_actions = _GAMES[name]
    return Game(
        (row, np.transpose(row) if col is None else col),
        row_labels=actions,
        col_labels=col_actions or actions,
        title=name.replace("_", " ").capitalize(),
    )
