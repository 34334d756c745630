"""The warning about choices that do not line up with their payoffs."""

import numpy as np
import pandas as pd
import pytest

from gamelearn.datasets import read_experiment
from gamelearn.games import Game

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

GIVEN = np.arange(5)
CLAIMS = np.arange(2, 5)
POINTLESS = [[5, 3], [4, 1]]


def read(own, counts):
    game = Game([own, np.transpose(own)], title="g")
    return read_experiment(game, pd.DataFrame({"action": game.row_labels, "count": counts}))


def test_a_pointless_favourite_gives_a_warning():
    with pytest.warns(UserWarning, match="game 'g', 90% .* are '2', although '1' always pays more"):
        read(POINTLESS, [4, 36])


@pytest.mark.parametrize(
    ("own", "counts"),
    [
        ([[3, 0], [5, 1]], [95, 5]),
        (4 - GIVEN[:, None] + 0.8 * (GIVEN[:, None] + GIVEN), [1, 1, 90, 1, 1]),
        (4 - GIVEN[:, None] + 0.8 * (GIVEN[:, None] + GIVEN), [1, 1, 1, 1, 90]),
        (np.minimum.outer(CLAIMS, CLAIMS) + 2 * np.sign(CLAIMS - CLAIMS[:, None]), [2, 3, 95]),
        (POINTLESS, [0, 6]),
        (POINTLESS, [18, 22]),
    ],
    ids=["dilemma", "half given", "all given", "travellers", "a handful", "nearly a tie"],
)
def test_cooperation_and_chance_give_none(own, counts):
    assert read(own, counts).counts.tolist() == [counts]


@pytest.mark.parametrize(
    ("folder", "name", "swap"),
    [
        ("subjects/stewart", "action", {0: 1, 1: 0}),
        ("subjects/callaway", "action", {0: 2, 2: 0}),
        ("subjects/callaway", "player", {"row": "col", "col": "row"}),
    ],
)
def test_real_studies_with_a_swap(reference, folder, name, swap):
    choices = pd.read_csv(reference / folder / "choices.csv")
    choices[name] = choices[name].map(lambda label: swap.get(label, label))
    games = pd.read_csv(reference / folder / "games.csv")
    with pytest.warns(UserWarning, match="strictly dominated"):
        read_experiment(games[games["game"].isin(choices["game"])], choices)
