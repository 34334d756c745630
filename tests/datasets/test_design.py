from dataclasses import replace

import pandas as pd
import pytest

from gamelearn.datasets import Design, read_repeated_play
from gamelearn.dynamics import EWA
from gamelearn.games import load_game

HUNT = load_game("stag_hunt")
RULE = EWA(initial="uniform", payoff_range="own")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"matching": "strangers"}, "matching must be one of"),
        ({"n_periods": 10, "continuation": 0.5}, "either a number of periods or a chance"),
        ({"continuation": 1}, "continuation must be"),
        ({"continuation": 75}, "continuation must be"),
        ({"n_periods": 0}, "n_periods must be"),
        ({"n_sessions": 2.5}, "n_sessions must be"),
        ({"n_matches": 0}, "n_matches must be"),
        ({"n_players": (3, 4)}, "as many row as column"),
        ({"matching": "mean", "noise": 0.1}, "noise needs"),
        ({"is_end_known": "no"}, "True or False"),
    ],
)
def test_a_design_that_cannot_be_run_is_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Design(**settings)


def test_pairs_need_an_even_session():
    with pytest.raises(ValueError, match="an even number"):
        Design(n_players=7).for_game([[4, 0], [3, 2]])


def test_what_is_left_out():
    assert Design() == Design("random", n_players=24, n_sessions=1, n_matches=1, n_periods=12)
    assert Design(n_matches=5).matching == Design(continuation=0.5).matching == "fixed"
    assert Design("mean").n_players == 25


def test_the_periods_of_a_forecast_hold_99_matches_in_100():
    for chance in 0.1, 0.5, 0.75, 0.9:
        n_periods = Design(continuation=chance).most_periods
        assert chance**n_periods <= 0.01 + 1e-12 < chance ** (n_periods - 1)
    assert Design(continuation=0).most_periods == 1


def test_an_asymmetric_game_splits_a_session():
    design = Design(n_players=12)
    assert design.for_game(HUNT) == design
    assert design.for_game(load_game("matching_pennies")).n_players == (6, 6)


@pytest.mark.parametrize(
    "design",
    [
        Design("random", n_players=8, n_sessions=3, n_periods=7),
        Design("random", n_players=(3, 3), n_sessions=2, n_matches=2, n_periods=9),
        Design("fixed", n_players=6, n_sessions=2, n_matches=4, n_periods=5),
        Design("fixed", n_players=(4, 4), n_sessions=5, n_periods=6),
    ],
    ids=str,
)
def test_simulated_records_give_their_design_back(design, tmp_path):
    play = RULE.simulate_play(HUNT, design=design, random_state=0)
    assert play.design == design
    play.records.to_csv(tmp_path / "play.csv", index=False)
    assert read_repeated_play(HUNT, tmp_path / "play.csv").design == design


@pytest.mark.parametrize("n_matches", [1, 3])
def test_counts_of_groups_give_their_design_back(n_matches):
    design = Design("mean", n_players=(5, 3), n_sessions=4, n_matches=n_matches, n_periods=3)
    assert RULE.simulate_play(HUNT, design=design, random_state=0).design == design


@pytest.mark.parametrize(("n_sessions", "n_matches"), [(20, 30), (600, 1)])
def test_a_chance_of_continuing_and_noise_are_estimated(n_sessions, n_matches):
    design = Design(
        n_players=4, n_sessions=n_sessions, n_matches=n_matches, continuation=0.75, noise=0.1
    )
    play = RULE.simulate_play(HUNT, design=design, random_state=0)
    assert play.design == design
    found = read_repeated_play(HUNT, play.records).design
    assert found.continuation == pytest.approx(0.75, abs=0.03)
    assert found.noise == pytest.approx(0.1, abs=0.01)
    assert replace(found, continuation=0.75, noise=0.1) == design


def test_sessions_that_ran_out_of_time_had_no_known_end():
    play = RULE.simulate_play(HUNT, design=Design(n_sessions=6, n_periods=45), random_state=0)
    records = play.records[play.records["period"] <= 38 + play.records["session"].astype(int)]
    cut = read_repeated_play(HUNT, records)
    assert (cut.design.n_periods, cut.design.is_end_known) == (42, False)


def test_selecting_early_periods_does_not_move_the_end():
    design = Design(n_players=4, n_matches=3, n_periods=9)
    play = read_repeated_play(HUNT, RULE.simulate_play(HUNT, design=design, random_state=0).records)
    assert play.select(period=[1, 2], match=3).design == design


def test_treatments_keep_their_own_designs():
    designs = {"short": Design(n_players=8, n_periods=10), "long": Design(n_periods=20)}
    tables = [
        RULE.simulate_play(HUNT, design=design, random_state=0).records.assign(treatment=name)
        for name, design in designs.items()
    ]
    play = read_repeated_play(HUNT, pd.concat(tables))
    assert play.designs == designs
    assert play.select(treatment="long").design == designs["long"]
    with pytest.raises(ValueError, match="differ in their design"):
        _ = play.design

    told = play.with_design({"long": Design("random", continuation=0.95)})
    assert told.designs["short"] == designs["short"]
    assert told.select(treatment="long").design == Design("random", continuation=0.95)
    for wrong, cause in [
        ({"high": Design()}, "must name some of"),
        (Design("fixed", n_periods=20), "records show random matching"),
        (Design(n_periods=10), "records have 20 periods"),
    ]:
        with pytest.raises(ValueError, match=cause):
            play.with_design(wrong)


def test_the_designs_of_dal_bo_and_frechette(reference):
    folder = reference / "repeated/dalbo2011"
    designs = read_repeated_play(folder / "games.csv", folder / "play.csv").designs
    for name, stated in pd.read_csv(folder / "design.csv", index_col="treatment").iterrows():
        assert (designs[name].matching, designs[name].n_sessions) == ("fixed", 3)
        assert designs[name].continuation == pytest.approx(stated["continuation"], abs=0.05)
        assert designs[name].n_matches == pytest.approx(stated["n_matches"], abs=1)
