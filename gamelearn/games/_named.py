"""Textbook games."""

import numpy as np

from gamelearn._utils.checks import check_option
from gamelearn.games._game import Game

# The actions, the row player's payoffs, and the column player's unless the game is symmetric.
_GAMES: dict[str, tuple[str, list[list[int]], list[list[int]] | None]] = {
    "battle_of_the_sexes": ("Opera Football", [[3, 0], [0, 2]], [[2, 0], [0, 3]]),
    "chicken": ("Swerve Straight", [[0, -1], [1, -10]], None),
    "matching_pennies": ("Heads Tails", [[1, -1], [-1, 1]], [[-1, 1], [1, -1]]),
    "prisoners_dilemma": ("Cooperate Defect", [[3, 0], [5, 1]], None),
    "rock_paper_scissors": ("Rock Paper Scissors", [[0, -1, 1], [1, 0, -1], [-1, 1, 0]], None),
    "stag_hunt": ("Stag Hare", [[4, 0], [3, 2]], None),
}
GAME_NAMES = tuple(_GAMES)


def load_game(name: str) -> Game:
    """Return a textbook game.

    Parameters
    ----------
    name : str
        "battle_of_the_sexes", "chicken", "matching_pennies", "prisoners_dilemma",
        "rock_paper_scissors" or "stag_hunt".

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
    actions, row, col = _GAMES[name]
    return Game(
        (row, np.transpose(row) if col is None else col),
        row_labels=actions.split(),
        col_labels=actions.split(),
        title=name.replace("_", " ").capitalize(),
    )
