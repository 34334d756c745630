"""Lab experiments on one-shot games, as collected in polomsca/one-shot-games."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array, FilePath
from gamelearn.datasets._download import download
from gamelearn.datasets._experiment import Experiment, View, join_views
from gamelearn.games import make_symmetric

URL = (
    "https://raw.githubusercontent.com/polomsca/one-shot-games/"
    "9aacc26f0e3c672acb9a56624e6d9f43484d89b9/games.csv"
)
_SHA256 = "4966ccc6e372cb894c7ef0cf08d8c362c22c2fff290d3ee9321d2aefc9de0fe5"
_LEFT_OUT = "costa-gomesetal1998", "haruvystahl1998", "rydvalortmann2005"
_GIVEN_AS_SHARES = "goereeholt2001", "rogersetal2009"
_DESCRIPTION = """\
One-shot choices from seven lab studies, transcribed in github.com/polomsca/one-shot-games, which
states no licence. Cite the studies:

stahlwilson1994: Stahl and Wilson (1994), J. Economic Behavior & Organization 25, 309-327.
stahlwilson1995: Stahl and Wilson (1995), Games and Economic Behavior 10, 218-254.
goereeholt2001: Goeree and Holt (2001), American Economic Review 91, 1402-1422.
haruvyetal2001: Haruvy, Stahl and Wilson (2001), Review of Economics and Statistics 83, 146-157.
haruvystahl2007: Haruvy and Stahl (2007), J. Economic Behavior & Organization 62, 98-119.
stahlharuvy2008: Stahl and Haruvy (2008), J. Economic Behavior & Organization 66, 226-232.
rogersetal2009: Rogers, Palfrey and Camerer (2009), J. Economic Theory 144, 1440-1467.

Left out: costa-gomesetal1998 (its counts do not line up with its matrices), haruvystahl1998 (part
of haruvystahl2007), rydvalortmann2005 (no totals) and game 10 of stahlharuvy2008 (a misprint that
cannot be checked).

Corrections: a payoff of 25 in game 7 of haruvystahl2007 becomes 55. Totals come from the counts,
since one in haruvyetal2001 is wrong. The percentages of goereeholt2001 and the rounded shares of
rogersetal2009 become the nearest whole counts, so the latter are approximate."""


def fetch_one_shot_games(
    *, data_home: FilePath | None = None, url: str = URL, progress: bool = True
) -> Experiment:
    """Download seven lab studies of one-shot games, from 2x2 to 5x4, once.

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
        Its ``description`` holds the citations and the corrections that were applied.
    """
    path = download(url, _SHA256, "one-shot-games.csv", data_home, progress)
    table = pd.read_csv(path, dtype={"game": str})
    is_left_out = table["paper"].isin(_LEFT_OUT)
    is_left_out |= (table["paper"] == "stahlharuvy2008") & (table["game"] == "10")
    views = [view for _, line in table[~is_left_out].iterrows() for view in _views(line)]
    return join_views(views, _DESCRIPTION)


def _views(line: pd.Series) -> Iterator[View]:
    """Yield the row player's view of one game and, unless it is symmetric, the column player's."""
    study, game = line["paper"], line["game"]
    row_payoffs = _matrix(line["matrixrow"])
    if (study, game) == ("haruvystahl2007", "7"):
        row_payoffs[1, 2] = 55  # see the description
    if line["symmetric"]:
        payoffs = make_symmetric(row_payoffs)
        choices = {"row": line["choicerow"]}
    else:
        payoffs = np.stack([row_payoffs, _matrix(line["matrixcol"])])
        choices = {"row": line["choicerow"], "col": line["choicecol"]}

    for (player, text), n_actions in zip(choices.items(), row_payoffs.shape):
        counts = _matrix(text)[:, 0]  # a second number is the total
        if study in _GIVEN_AS_SHARES:
            counts = _apportioned(counts, round(line["subjects"] / len(choices)))
        actions = tuple(str(action + 1) for action in range(n_actions))
        yield View(study, game, player, actions, payoffs, counts)


def _matrix(text: str) -> Array:
    return np.array([row.split() for row in text.split(";")], dtype=float)


def _apportioned(shares: Array, total: int) -> Array:
    """Round to whole counts that sum to ``total``, by largest remainders."""
    remainders, counts = np.modf(shares / shares.sum() * total)
    n_left = total - int(counts.sum())
    largest_first = np.argsort(-remainders, kind="stable")
    counts[largest_first[:n_left]] += 1
    return counts
