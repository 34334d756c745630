"""The 2x2 games of Zhu et al. (2025), from their transcripts in Psych-201."""

import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gamelearn._utils.typing import Array, FilePath
from gamelearn.datasets._download import download
from gamelearn.datasets._experiment import Experiment, View, join_views
from gamelearn.datasets._lookup import seen_by

URL = (
    "https://raw.githubusercontent.com/marcelbinz/Psych-201/"
    "c63dea18897393b706227b50024b27fa8d8907d8/zhu2024games/prompts.jsonl.zip"
)
_SHA256 = "462b27dc11298cc0d8067e895281ea5516a9384ce59b9418fa84971a13528bee"
_DESCRIPTION = """\
Choices in 2x2 games by the subjects of Zhu, Peterson, Enke and Griffiths (2025), Capturing the
complexity of human strategic decision-making with machine learning, Nature Human Behaviour 9,
2114-2120; from github.com/marcelbinz/Psych-201 (Apache-2.0).

Everyone played as the row player, with rows and columns shuffled. The shuffles are undone, and a
game's two roles are joined. Games are numbered by their payoffs, not as in the study."""
# A trial states the payoffs of four cells, row by row, and then the choice.
_CELL = r"you receive (\d+) and your opponent receives (\d+)\.\n.*?"
_TRIAL = re.compile(4 * _CELL + r"You press <<([AB])>>")


class _Printing(NamedTuple):
    """One way to print a game that a subject saw. The one that sorts first stands for all."""

    payoffs: tuple[float, ...]
    player: str  # the subject's role
    is_flipped: bool  # whether the subject's actions are in the other order


def fetch_zhu_games(
    *, data_home: FilePath | None = None, url: str = URL, progress: bool = True
) -> Experiment:
    """Download the 93,460 choices in 2x2 games of Zhu et al. (2025), once.

    Parameters
    ----------
    data_home : path-like, optional
        The cache; by default the user's cache folder.
    url : str, optional
        A mirror of the file. The checksum is the same.
    progress : bool, default=True

    Returns
    -------
    Experiment
        Its ``description`` holds the citation.
    """
    path = download(url, _SHA256, "zhu-games.jsonl.zip", data_home, progress)
    with zipfile.ZipFile(path) as archive, archive.open("prompts.jsonl") as lines:
        trials = Counter(
            trial for line in lines for trial in _TRIAL.findall(json.loads(line)["text"])
        )
    tallies = _tally(trials)
    games = sorted({game for game, _ in tallies})
    title_of = {game: str(number) for number, game in enumerate(games, start=1)}
    views = []
    for game, player in sorted(tallies):
        payoffs = np.reshape(game, (2, 2, 2))
        counts = tallies[game, player]
        views.append(View("zhuetal2025", title_of[game], player, ("1", "2"), payoffs, counts))
    return join_views(views, _DESCRIPTION)


def _tally(trials: Counter[tuple[str, ...]]) -> dict[tuple[tuple[float, ...], str], Array]:
    """Count the choices in each game and role, with the shuffles undone."""
    tallies: dict[tuple[tuple[float, ...], str], Array] = {}
    for (*numbers, pressed), count in trials.items():
        by_cell = np.array(numbers, dtype=float).reshape(2, 2, 2)  # row, column, player
        printing = min(_printings(by_cell.transpose(2, 0, 1)))
        action = "AB".index(pressed)
        if printing.is_flipped:
            action = 1 - action
        tally = tallies.setdefault((printing.payoffs, printing.player), np.zeros(2, dtype=int))
        tally[action] += count
    return tallies


def _printings(shown: Array) -> Iterator[_Printing]:
    """Yield the game with its rows and its columns in either order, and in either role."""
    for row_step in (1, -1):
        for col_step in (1, -1):
            view = shown[:, ::row_step, ::col_step]
            for player, role in (("row", 0), ("col", 1)):
                payoffs = tuple(seen_by(view, role).ravel().tolist())
                yield _Printing(payoffs, player, is_flipped=row_step < 0)
