"""The 2x2 games of Zhu et al. (2025), from their transcripts in Psych-201."""

import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterable

import numpy as np

from gamelearn._utils.typing import Array, FilePath
from gamelearn.datasets._download import download
from gamelearn.datasets._experiment import Experiment, View, join_views
from gamelearn.games import swap_players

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
_TRIAL = re.compile(
    r"you receive (\d+) and your opponent receives (\d+)\.\n.*?" * 4 + r"You press <<([AB])>>"
)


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
    tallies: dict[tuple[tuple[float, ...], str], Array] = {}
    for (*numbers, pressed), count in trials.items():
        shown = np.array(numbers, dtype=float).reshape(2, 2, 2).transpose(2, 0, 1)
        game, player, is_flipped = min(_spellings(shown))
        tally = tallies.setdefault((game, player), np.zeros(2, dtype=int))
        tally[int((pressed == "B") ^ is_flipped)] += count
    number = {game: str(i + 1) for i, game in enumerate(sorted({game for game, _ in tallies}))}
    views = [
        View("zhuetal2025", number[game], player, ("1", "2"), np.reshape(game, (2, 2, 2)), counts)
        for (game, player), counts in sorted(tallies.items(), key=lambda item: item[0])
    ]
    return join_views(views, _DESCRIPTION)


def _spellings(shown: Array) -> Iterable[tuple[tuple[float, ...], str, bool]]:
    """Yield each way to print a game: payoffs, the chooser's role, and if its actions flip."""
    for rows in (1, -1):
        for cols in (1, -1):
            view = shown[:, ::rows, ::cols]
            yield tuple(view.ravel().tolist()), "row", rows < 0
            yield tuple(swap_players(view).ravel().tolist()), "col", rows < 0
