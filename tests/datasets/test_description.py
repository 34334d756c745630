"""Saying what was read."""

import numpy as np
import pandas as pd
import pytest
from labs import HUNT, PENNIES, frame, lab_play

from gamelearn.datasets import as_play, load_haruvy_stahl, read_experiment, read_repeated_play
from gamelearn.dynamics import EWA

pytestmark = pytest.mark.filterwarnings("ignore:Left out")
FACTS = ["sessions", "subjects", "matching", "matches", "periods"]


@pytest.fixture(scope="module")
def play():
    strangers = lab_play(n_sessions=3).assign(treatment="strangers", match=1)
    strangers.loc[5, "action"] = None
    partners = lab_play(stretch=4, n_sessions=2).eval("match = (period - 1) // 4")
    partners = partners.assign(treatment="partners", session=partners["session"] + 3)
    trial = lab_play(n_sessions=1).assign(treatment="trial", session=9, match=0)
    return read_repeated_play(
        HUNT, pd.concat([strangers, partners, trial]).eval("practice = match == 0")
    )


def test_a_row_for_each_treatment(play):
    table = play.describe().set_index("treatment")
    assert table[FACTS].to_numpy().tolist() == [[3, 24, "random", 1, 12], [2, 16, "fixed", 2, 4]]
    assert table["left_out"].tolist() == [
        "1 missing choice; 96 rows of practice periods, outside these treatments",
        "64 rows of practice periods",
    ]
    assert table["not_recorded"].tolist() == ["", ""]
    assert play.select(treatment="partners").describe()["left_out"].tolist() == [
        table["left_out"].iloc[1]
    ]


def test_the_first_period_is_that_of_the_first_match(play):
    first = play.first_period()
    assert first.records.groupby("treatment")["period"].unique().map(list).to_dict() == {
        "strangers": [1],
        "partners": [5],
    }
    assert first.counts.sum(axis=1).tolist() == [23, 16]
    assert "112 rows after the first period" in first.describe()["left_out"][1]


def test_the_first_match_is_the_one_that_was_played_first():
    table = lab_play(stretch=6).eval("match = 1 + (session + (period > 6)) % 2")[::-1]
    assert set(read_repeated_play(HUNT, table).first_period().records["period"]) == {1}


@pytest.mark.parametrize(("stretch", "matching"), [(1, "random"), (12, "fixed")])
def test_what_a_table_cannot_show_is_said(stretch, matching):
    records = read_repeated_play(HUNT, lab_play(stretch=stretch)).records
    table = records[["session", "subject", "period", "action", "opponent_action"]]
    (row,) = read_repeated_play(HUNT, table).describe().itertuples()
    assert (row.matching, row.not_recorded) == (matching, "matches, who met whom")
    for part in table.query("subject < 4"), table.drop(columns="opponent_action"):
        assert read_repeated_play(HUNT, part).describe()["matching"].item() == "unknown"


def test_roles_that_are_not_recorded_are_said():
    (row,) = read_experiment(PENNIES, frame("subject,action|1,Heads")).describe().itertuples()
    assert (row.roles, row.not_recorded) == ("row", "sessions, roles")


@pytest.mark.parametrize("matching", ["random", "fixed"])
def test_simulated_play_is_described_as_its_records_are(matching):
    play = EWA(matching=matching, payoff_range="own").simulate_play(HUNT, 3, random_state=0)
    again = read_repeated_play(HUNT, play.records)
    assert play.describe()[FACTS].to_numpy().tolist() == [[3, 72, matching, 1, 12]]
    assert again.describe()["matching"].item() == matching
    np.testing.assert_array_equal(again.record_histories, play.record_histories)


def test_counts_are_described_too():
    (row,) = as_play(HUNT, np.ones((3, 5, 2))).describe().itertuples()
    assert (row.matching, row.periods, row.choices, row.not_recorded) == (
        "mean",
        5,
        30,
        "sessions, subjects",
    )
    assert load_haruvy_stahl().describe()[["games", "choices"]].to_numpy().tolist() == [[5, 794]]


def test_real_studies_are_described_as_they_were_designed(reference):
    folders = [path.parent for path in reference.glob("repeated/*/design.csv")]
    folders = [folder for folder in folders if (folder / "play.csv").exists()]
    assert len(folders) == 12
    for folder in folders:
        designs = pd.read_csv(folder / "design.csv", index_col="treatment")
        play = read_repeated_play(folder)
        for row in play.describe().itertuples():
            design = designs.loc[row.treatment]
            assert row.matching == design["matching"], folder
            assert pd.isna(design["horizon"]) or row.periods == design["horizon"], folder
            assert ("who met whom" in row.not_recorded) == (
                "pair" not in pd.read_csv(folder / "play.csv", nrows=1)
            )
            if "match" not in row.not_recorded and pd.notna(design["n_matches"]):
                assert row.matches == design["n_matches"], folder
