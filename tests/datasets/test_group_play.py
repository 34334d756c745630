"""Reading experiments on group games."""

import numpy as np
import pandas as pd
import pytest
from labs import otree_app, otree_wide, ztree_text
from numpy.testing import assert_array_equal

from gamelearn import games
from gamelearn.datasets import Design, read_experiment, read_repeated_play
from gamelearn.dynamics import EWA

pytestmark = pytest.mark.filterwarnings("error")

GOODS = games.make_public_goods(3, endowment=10, mpcr=0.5)
EFFORT = games.make_minimum_effort(3)


def lab(game=GOODS, *, strangers=False, renumbered=False, n_sessions=2):
    """Sessions of nine, for six periods, with what each subject's two others did."""
    rng = np.random.default_rng(0)
    tables = []
    for session in range(1, n_sessions + 1):
        for period in range(1, 7):
            groups = np.arange(9) // 3
            groups = rng.permutation(3)[groups] if renumbered else groups
            groups = rng.permutation(groups) if strangers else groups
            columns = {"subject": np.arange(9) + 1, "group": groups + 1}
            actions = rng.choice(game.actions, 9).astype(int)
            tables.append(
                pd.DataFrame({"session": session, "period": period, **columns, "action": actions})
            )
    return pd.concat(tables, ignore_index=True)


def of_others(table, measure):
    by_group = table.groupby(["session", "period", "group"])["action"]
    return by_group.transform(lambda own: [measure(own.drop(row)) for row in own.index])


def met(play):
    return play.records["opponent_action"].astype(float).tolist()


@pytest.mark.parametrize(
    ("options", "matching", "n_runs"),
    [({}, "fixed", 6), ({"renumbered": True}, "fixed", 6), ({"strangers": True}, "random", 2)],
)
@pytest.mark.parametrize(("game", "measure"), [(GOODS, np.sum), (EFFORT, np.min)])
def test_the_members_are_joined(game, measure, options, matching, n_runs):
    table = lab(game, **options).sample(frac=1, random_state=0)
    play = read_repeated_play(game, table)
    assert met(play) == of_others(table, measure).tolist()
    assert len(play) == n_runs
    assert play.design == Design(matching, n_players=9, n_sessions=2, n_periods=6)
    assert play.describe().loc[0, ["group_size", "not_recorded"]].tolist() == ["3", ""]


def test_renumbered_pairs_stay_apart_if_one_began_late():
    rows = [(1, 1, 1), (1, 1, 2)]
    for period in range(2, 6):
        rows += [(period, 1 + (period + (subject < 3)) % 2, subject) for subject in range(1, 5)]
    table = pd.DataFrame(rows, columns=["period", "pair", "subject"]).assign(action="Swerve")
    with pytest.warns(UserWarning, match="missing period"):
        play = read_repeated_play(games.load_game("chicken"), table)
    assert play.records.groupby("pair")["subject"].agg(set).tolist() == [{1, 2}, {3, 4}]


@pytest.mark.parametrize("strangers", [False, True])
@pytest.mark.parametrize("platform", ["otree", "otree wide", "ztree"])
def test_the_platforms_groups_are_found(tmp_path, platform, strangers):
    table = lab(strangers=strangers, n_sessions=1)
    if platform == "ztree":
        path = tmp_path / "240101_1200.xls"
        subjects = table.drop(columns="session").rename(columns=str.title)
        path.write_text(ztree_text("240101_1200", subjects.rename(columns={"Action": "pick"})))
    else:
        picks, groups = (
            table[name].to_numpy().reshape(6, 9).tolist() for name in ("action", "group")
        )
        app = otree_app(picks, groups)
        path = tmp_path / "goods.csv"
        (otree_wide(goods=app) if "wide" in platform else app).to_csv(path, index=False)
    play = read_repeated_play(
        GOODS, path, columns={"action": "pick" if platform == "ztree" else "player.pick"}
    )
    assert met(play) == of_others(table, np.sum).tolist()
    assert set(play.matchings) == {"random" if strangers else "fixed"}


@pytest.mark.parametrize("name", ["others_sum", "others_mean", "group_sum", "group_mean"])
@pytest.mark.parametrize("is_declared", [False, True])
def test_a_column_may_stand_for_the_groups(name, is_declared):
    table = lab(strangers=True)
    sums = of_others(table, np.sum)
    total = sums + table["action"]
    stated = {"others_sum": sums, "others_mean": sums / 2, "group_sum": total}
    stated["group_mean"] = (total / 3).round(2)
    header = "Andere" if is_declared else name
    table = table.drop(columns="group").assign(**{header: stated[name]})
    play = read_repeated_play(GOODS, table, columns={name: header} if is_declared else None)
    assert met(play) == sums.tolist()
    assert set(play.matchings) == {"unknown"}
    assert play.with_design(Design("fixed")).design.matching == "fixed"


def test_a_statistic_that_is_not_what_its_name_says_is_refused():
    table = lab()
    table["total"] = of_others(table, np.sum) + table["action"]
    with pytest.raises(ValueError, match="cannot be 2.*others_mean"):
        read_repeated_play(GOODS, table.drop(columns="group"), columns={"others_sum": "total"})
    table["late"] = of_others(table, np.sum).shift(9)
    with pytest.raises(ValueError, match="their own rows give"):
        read_repeated_play(GOODS, table, columns={"others_sum": "late"})


def test_no_rounding_explains_a_sum_past_the_highest():
    game = games.make_volunteer(3)
    table = lab(game).drop(columns="group").assign(others_sum=3)
    with pytest.raises(ValueError, match="cannot be 3"):
        read_repeated_play(game, table)


def test_a_statistic_whose_average_does_not_fit_is_doubted():
    table = lab(strangers=True).assign(action=lambda table: table["action"] // 2)
    sums = of_others(table, np.sum)
    for stated, real in (sums // 2, "_mean"), (sums + table["action"], "group_sum"):
        with pytest.warns(UserWarning, match=f"seems to be the .*{real}"):
            read_repeated_play(GOODS, table.drop(columns="group").assign(others_sum=stated))


def test_what_a_program_chose_for_a_late_subject_counts_for_the_others():
    table = lab()
    table["timeout"] = ((table["subject"] == 2) & (table["session"] == 1)).astype(int)
    with pytest.warns(UserWarning, match="6 missing choices"):
        play = read_repeated_play(GOODS, table)
    assert met(play) == of_others(table, np.sum)[table["timeout"] == 0].tolist()
    assert set(play.matchings) == {"fixed"}
    assert "executed" not in play.records


def test_the_groups_minimum_does_not_show_the_others():
    table = lab(EFFORT).assign(lowest=1)
    with pytest.raises(ValueError, match="group_min does not show.*others_min"):
        read_repeated_play(EFFORT, table, columns={"group_min": "lowest"})


def test_a_missing_choice_hides_the_outcome_from_its_group_alone():
    table = lab().astype({"action": object})
    table.loc[10, "action"] = None
    with pytest.warns(UserWarning, match="1 missing choice"):
        play = read_repeated_play(GOODS, table)
    unknown = play.records[play.record_opponent_actions < 0]
    assert unknown[["period", "subject"]].to_numpy().tolist() == [[2, 1], [2, 3]]


@pytest.mark.parametrize("n_players", [4, 9])
def test_groups_that_are_too_small_are_refused(n_players):
    game = games.make_public_goods(n_players, endowment=10)
    with pytest.raises(ValueError, match=f"group of 3 in period 1.*n_players={n_players}"):
        read_repeated_play(game, lab())
    with pytest.warns(UserWarning, match="group of 3"):
        read_experiment(game, lab().query("period == 1"))


def test_a_group_that_is_too_large_is_refused():
    table = lab()
    table.loc[12, "group"] = 1
    with pytest.raises(ValueError, match="line 11.*group of 4 in period 2"):
        read_repeated_play(GOODS, table)


def test_a_session_may_be_the_group():
    table = lab()
    play = read_repeated_play(games.make_public_goods(9, endowment=10), table.drop(columns="group"))
    assert met(play) == of_others(table.assign(group=1), np.sum).tolist()


def test_a_fit_needs_to_know_who_played_together():
    play = read_repeated_play(GOODS, lab().drop(columns="group"))
    assert play.first_period().counts.sum() == 18
    with pytest.raises(ValueError, match="who played together"):
        EWA().fit(play)


def test_recorded_payoffs_are_checked():
    table = lab()
    table["payoff"] = 10 - table["action"] + 0.5 * (of_others(table, np.sum) + table["action"])
    read_repeated_play(GOODS, table)
    with pytest.warns(UserWarning, match="does not match the payoffs"):
        read_repeated_play(games.make_public_goods(3, endowment=10, mpcr=0.75), table)


def test_guesses_that_are_not_whole(tmp_path):
    (tmp_path / "guesses.csv").write_text("subject;action\n1;33,3\n2;12,5\n3;0\n4;99,9\n5;22\n")
    with pytest.warns(UserWarning, match="nearest action: 3 choices.*line 2"):
        data = read_experiment(games.make_beauty_contest(5), tmp_path / "guesses.csv")
    assert data.record_actions.tolist() == [33, 13, 0, 100, 22]
    assert data.records["action_original"].tolist() == [33.3, 12.5, 0, 99.9, 22]


@pytest.mark.parametrize(("game", "action"), [(GOODS, 2.5), (games.make_beauty_contest(3), 100.5)])
def test_other_numbers_are_refused(game, action):
    with pytest.raises(ValueError, match=f"unknown action '{action}'"):
        read_experiment(game, pd.DataFrame({"subject": [1, 2], "action": [1, action]}))


def test_games_are_named_by_a_dict():
    table = pd.DataFrame({"game": [3, 3, 9, 9], "action": [0, 1, 0, 1], "count": [5, 4, 8, 1]})
    data = read_experiment({n: games.make_volunteer(n) for n in (9, 3)}, table)
    assert data.views["shape"].tolist() == ["9 players", "3 players"]
    assert_array_equal(data.counts, [[8, 1], [5, 4]])
    with pytest.raises(ValueError, match="Name them in a dict"):
        read_experiment(games.make_volunteer(3), games.make_volunteer(9), table)
    with pytest.raises(ValueError, match="together with matrix games"):
        read_experiment({3: games.make_volunteer(3), 9: games.load_game("chicken")}, table)


def test_copies_have_one_size_and_one_table_in_some_unit():
    table = pd.DataFrame({"game": list("abc"), "action": 1, "count": 5})
    by_name = {"a": EFFORT, "b": games.make_minimum_effort(7), "c": EFFORT.scaled(0.01)}
    assert read_experiment(by_name, table).copies.tolist() == [0, 1, 0]


@pytest.mark.parametrize("game", [GOODS, games.make_median_effort(3)])
@pytest.mark.parametrize("matching", ["fixed", "random"])
def test_simulated_records_can_be_read_again(tmp_path, game, matching):
    play = EWA(payoff_range="own").simulate_play(
        game, design=Design(matching, n_sessions=3), random_state=0
    )
    play.records.to_csv(tmp_path / "play.csv", index=False)
    again = read_repeated_play(game, tmp_path / "play.csv")
    assert_array_equal(again.record_opponent_actions, play.record_opponent_actions)
    assert again.design == play.design


def test_a_session_holds_whole_groups():
    five = games.make_volunteer(5)
    assert Design("fixed").for_game(five).n_players == 25
    assert Design("random").for_game(games.make_volunteer(20)).n_players == 40
    assert Design("random", n_players=15).for_game(five).n_players == 15
    for design in Design("fixed", n_players=24), Design("fixed", n_players=(5, 5)):
        with pytest.raises(ValueError, match="multiple of the group's 5"):
            design.for_game(five)
    with pytest.raises(ValueError, match="Mean matching is for games of two"):
        Design("mean").for_game(five)
