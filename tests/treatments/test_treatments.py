"""The table of treatments: its units, its outcomes, its periods and its words."""

import numpy as np
import pandas as pd
import pytest
from labs import HUNT, PENNIES, frame, lab_play
from scipy import stats

from gamelearn.analysis import treatment_table
from gamelearn.datasets import Design, load_haruvy_stahl, read_experiment, read_repeated_play
from gamelearn.dynamics import EWA, PretrainedDynamic, RepeatLast
from gamelearn.games import make_public_goods, make_volunteer
from gamelearn.plotting import TreatmentDisplay


def simulated(design, game=HUNT, seed=0, model=None):
    """Return records in which odd and even sessions have different treatments."""
    model = model or PretrainedDynamic()
    records = model.simulate_play(game, design=design, random_state=seed).records
    return records.assign(treatment=np.where(records["session"] % 2, "low", "high"))


def shares(records, *units):
    is_stag = records["action"] == "Stag"
    return is_stag.groupby([records[name] for name in ("treatment", *units)]).mean()


def scipys(first, second, **options):
    def difference(first, second):
        return np.mean(first) - np.mean(second)

    return stats.permutation_test((first, second), difference, **options).pvalue


STRANGERS = simulated(Design(n_players=8, n_sessions=11, n_periods=12))


def test_sessions_of_strangers_are_the_observations():
    table = treatment_table(read_repeated_play(HUNT, STRANGERS), outcome="stag")
    assert (table.unit, table.title) == ("session", "Share of Stag")
    assert table.means["n_units"].to_dict() == {"low": 6, "high": 5}
    (test,) = table.tests.to_dict("records")
    for prefix, periods in {"": range(1, 13), "first_": [1], "last_": [10, 11, 12]}.items():
        means = shares(STRANGERS[STRANGERS["period"].isin(periods)], "session")
        for name in "low", "high":
            assert table.means.loc[name, f"{prefix}mean"] == pytest.approx(means[name].mean())
            assert table.means.loc[name, f"{prefix}std_err"] == pytest.approx(means[name].sem())
        assert test[f"{prefix}difference"] == pytest.approx(
            means["high"].mean() - means["low"].mean()
        )
        assert test[f"{prefix}pvalue"] == pytest.approx(scipys(means["low"], means["high"]))
    assert table.cautions == ()


def test_the_means_by_period_are_those_of_the_sessions():
    table = treatment_table(read_repeated_play(HUNT, STRANGERS), "Stag")
    expected = shares(STRANGERS, "period", "session").groupby(level=[0, 1]).agg(["mean", "sem"])
    found = table.by_period.set_index(["treatment", "period"]).sort_index()
    np.testing.assert_allclose(found[["mean", "std_err"]], expected)
    assert table.by_match is None
    low, high = TreatmentDisplay(table).plot().ax_.lines
    np.testing.assert_allclose(low.get_ydata(), expected.loc["low", "mean"])
    assert high.get_label() == "high"


@pytest.mark.parametrize(
    ("design", "unit", "n_units"),
    [
        (Design("fixed", n_players=8, n_sessions=4, n_periods=5), "pair", 8),
        (Design("fixed", n_players=8, n_sessions=4, n_periods=5, n_matches=3), "session", 2),
        (Design("fixed", n_players=2, n_sessions=10, n_periods=5, n_matches=3), "session", 5),
        (Design("random", n_players=8, n_sessions=4, n_periods=1), "subject", 16),
    ],
)
def test_the_unit_holds_all_who_learned_from_each_other(design, unit, n_units):
    table = treatment_table(read_repeated_play(HUNT, simulated(design)))
    assert (table.unit, table.means["n_units"].tolist()) == (unit, [n_units] * 2)


def test_matching_groups_are_units_unless_the_session_is_asked_for():
    groups = simulated(Design(n_players=4, n_sessions=12, n_periods=6))
    groups = groups.assign(group=groups["session"], session=(groups["session"] - 1) % 4)
    play = read_repeated_play(HUNT, groups)
    table = treatment_table(play)
    assert (table.unit, table.means["n_units"].tolist()) == ("group", [6, 6])
    assert "unit='session'" in str(table)
    assert treatment_table(play, unit="session").means["n_units"].tolist() == [2, 2]


def test_a_selection_does_not_free_those_who_met():
    design = Design("fixed", n_players=8, n_sessions=4, n_periods=3, n_matches=4)
    play = read_repeated_play(HUNT, simulated(design))
    for part in play.select(match=4), play.select(subject=[1, 2, 5]):
        for paired in True, False:
            assert treatment_table(part, paired=paired).means["n_units"].tolist() == [2, 2]


def test_a_payoff_ties_those_who_met_once():
    records = simulated(Design("fixed", n_players=8, n_sessions=4, n_periods=1))
    for data in read_repeated_play(HUNT, records), read_experiment(HUNT, records):
        assert treatment_table(data, "Stag").unit == "subject"
        assert treatment_table(data, "payoff").unit == "pair"


def test_session_effects_do_not_make_false_findings():
    """Sessions go their own ways in a stag hunt, which a test of subjects takes for an effect."""
    design = Design(n_players=8, n_sessions=10, n_periods=20)
    plays = [read_repeated_play(HUNT, simulated(design, seed=seed)) for seed in range(60)]
    by_session = [treatment_table(play).tests["pvalue"][0] for play in plays]
    assert np.mean(np.array(by_session) <= 0.05) <= 0.1
    naive = [treatment_table(play, unit="choice").tests["pvalue"][0] for play in plays[:20]]
    assert np.mean(np.array(naive) <= 0.05) > 0.4


def within_subjects(n_sessions=7):
    design = Design(n_players=4, n_sessions=n_sessions, n_periods=4)
    parts = [simulated(design, seed=n).assign(treatment=name) for n, name in enumerate("ab")]
    return pd.concat(parts, ignore_index=True)


def test_units_that_saw_both_treatments_are_paired():
    records = within_subjects()
    play = read_repeated_play(HUNT, records)
    means = shares(records, "session")
    (test,) = treatment_table(play).tests.itertuples()
    assert test.paired
    assert test.pvalue == pytest.approx(scipys(means["a"], means["b"], permutation_type="samples"))
    assert test.std_err == pytest.approx((means["b"] - means["a"]).sem())
    assert test.smallest_pvalue == 2 / 2**7
    (test,) = treatment_table(play, paired=False).tests.itertuples()
    assert (test.paired, test.pvalue) == (False, pytest.approx(scipys(means["a"], means["b"])))


def test_other_subjects_under_one_sessions_number_are_not_paired():
    records = within_subjects()
    records["subject"] += 100 * (records["treatment"] == "b")
    assert not treatment_table(read_repeated_play(HUNT, records)).tests["paired"][0]


def test_a_session_that_saw_one_treatment_of_two_is_left_out_of_the_test_aloud():
    records = within_subjects().query("session < 7 or treatment == 'a'")
    table = treatment_table(read_repeated_play(HUNT, records))
    assert table.means["n_units"].tolist() == [7, 6]
    assert table.tests.loc[0, ["paired", "n_baseline", "n_treatment"]].tolist() == [True, 6, 6]
    assert "some saw one" in str(table)


@pytest.mark.parametrize(("n_sessions", "reason"), [(6, "possible p is 0.1"), (2, "needs two")])
def test_it_says_when_no_result_can_be_significant(n_sessions, reason):
    play = read_repeated_play(HUNT, STRANGERS.query(f"session <= {n_sessions}"))
    (caution,) = treatment_table(play).cautions
    assert "too few units" in caution
    assert reason in caution


def test_a_correction_counts_toward_too_few():
    records = simulated(Design(n_players=4, n_sessions=12, n_periods=3))
    play = read_repeated_play(HUNT, records.assign(treatment=records["session"] % 3))
    plain, holm = treatment_table(play), treatment_table(play, correction="holm")
    assert len(plain.tests) == 3
    assert holm.tests["pvalue"].min() == pytest.approx(min(1, 3 * plain.tests["pvalue"].min()))
    assert "too few" not in str(plain)
    assert "too few" in str(holm)
    assert "Holm" in holm.to_latex()


def test_with_matches_the_last_ones_count_and_the_very_first_period():
    design = Design(n_players=4, n_sessions=4, n_matches=8, continuation=0.6)
    records = simulated(design)
    play = read_repeated_play(HUNT, records)
    table = treatment_table(play, "Stag")
    assert table.windows["last"] == "Last 2 matches"
    parts = {"first_mean": "match == 1 and period == 1", "last_mean": "match > 6"}
    for column, condition in parts.items():
        expected = shares(records.query(condition), "session").groupby(level=0).mean()
        assert table.means[column].to_dict() == pytest.approx(expected.to_dict())
    assert table.by_match["match"].max() == 8
    assert treatment_table(play, last=1).windows["last"] == "Last match"
    assert TreatmentDisplay(table).plot().ax_.get_xlabel() == "Match"


def test_payoffs_follow_the_role_and_the_move_that_was_carried_out():
    lines = "period,pair,subject,player,action,executed|1,1,1,row,Heads,Heads|1,1,2,col,Heads,Heads"
    lines += "|2,1,1,row,Heads,Tails|2,1,2,col,Heads,Heads"
    play = read_repeated_play(PENNIES, frame(lines))
    assert treatment_table(play, "payoff", player="row").means["mean"].tolist() == [4.5]
    assert treatment_table(play, "payoff", player="col").means["mean"].tolist() == [0.5]
    assert treatment_table(play, "payoff").title == "Mean payoff of both roles"
    assert treatment_table(play).title == "Share of Heads of the row players"


def test_under_mean_matching_nobody_meets_themselves():
    play = read_repeated_play(HUNT, frame("run,period,action,count|1,1,Stag,3|1,1,Hare,1"))
    stag, hare = (4 + 4 + 0) / 3, 3
    assert treatment_table(play, "payoff").means["mean"].iloc[0] == (3 * stag + hare) / 4
    lines = "run,period,player,action,count|1,1,row,Heads,2|1,1,col,Heads,1|1,1,col,Tails,2"
    play = read_repeated_play(PENNIES, frame(lines))
    assert treatment_table(play, "payoff", player="row").means["mean"].iloc[0] == 3


def test_a_group_game_has_its_mean_action_and_its_payoffs():
    game = make_public_goods(n_players=4, endowment=20, mpcr=0.4)
    design = Design("fixed", n_players=8, n_sessions=4, n_periods=4)
    records = simulated(design, game, model=RepeatLast())
    play = read_repeated_play(game, records)
    table = treatment_table(play)
    given = records["action"].astype(float).groupby(records["treatment"], sort=False).mean()
    assert (table.title, table.unit) == ("Mean action", "group")
    np.testing.assert_allclose(table.means["mean"], given)
    np.testing.assert_allclose(treatment_table(play, "payoff").means["mean"], 20 + 0.6 * given)
    volunteers = EWA(payoff_range="own").simulate_play(make_volunteer(n_players=3), random_state=0)
    assert treatment_table(volunteers, 1).title == "Share of 1"


def test_a_column_of_the_user_may_have_gaps():
    records = lab_play().assign(treatment=lambda table: table["session"] % 2)
    records["seconds"] = np.random.default_rng(0).gamma(3, size=len(records))
    records.loc[::5, "seconds"] = np.nan
    table = treatment_table(read_repeated_play(HUNT, records), "seconds")
    expected = records.groupby(["treatment", "session"])["seconds"].mean().groupby(level=0).mean()
    np.testing.assert_allclose(table.means["mean"].sort_index(), expected)


def test_one_shot_counts_take_each_choice_as_a_unit():
    study = load_haruvy_stahl().select(game=[1, 13])
    table = treatment_table(study, "A")
    counts = [[view[0], view[1:].sum()] for view in study.counts]
    assert table.means["n_units"].tolist() == study.views["n_choices"].tolist()
    yates = stats.chi2_contingency(counts).pvalue
    assert table.tests["pvalue"][0] == pytest.approx(yates, rel=0.01)
    assert table.by_period is None
    assert len(TreatmentDisplay(table).plot().ax_.get_xticks()) == 2


def test_the_order_of_the_rows_changes_no_pvalue():
    records = simulated(Design("fixed", n_players=8, n_sessions=8, n_periods=3))
    shuffled = records.sample(frac=1, random_state=0).sort_values("treatment", ascending=False)
    first, second = (treatment_table(read_repeated_play(HUNT, r)) for r in (records, shuffled))
    pd.testing.assert_frame_equal(first.tests, second.tests)


def test_names_stay_text_in_latex():
    names = {"low": "[a] 50% & more", "high": "$x_1"}
    play = read_repeated_play(HUNT, STRANGERS.replace({"treatment": names}))
    latex = treatment_table(play).to_latex(digits=2)
    assert r"{}[a] 50\% \& more & 0." in latex
    assert r"\$x\_1 & 0." in latex


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome": "Deer"}, r"an action \(Stag, Hare\).*got 'Deer'"),
        ({"outcome": "action"}, "actions that are numbers; got Stag, Hare"),
        ({"outcome": "treatment"}, "must hold numbers or truth values; got 'low'"),
        ({"unit": "pair"}, "no column 'pair'"),
        ({"by": "arm"}, "no column 'arm'"),
        ({"by": ["session", "subject"]}, "the limit is 50"),
        ({"player": "col"}, "player must be one of 'row'"),
        ({"last": 0}, "last must be"),
        ({"test": "t"}, "test must be one of"),
        ({"correction": "sidak"}, "correction must be one of"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        treatment_table(read_repeated_play(HUNT, STRANGERS), **options)


def test_dal_bo_and_frechettes_three_sessions_cannot_be_significant(reference):
    folder = reference / "repeated" / "dalbo2011"
    table = treatment_table(read_repeated_play(folder / "games.csv", folder / "play.csv"), "C")
    assert (table.unit, len(table.tests)) == ("session", 15)
    assert table.tests["pvalue"].min() == pytest.approx(0.1)
    assert "too few" in str(table)


def test_matching_groups_of_strangers_stand_beside_the_pairs_of_partners():
    parts = {}
    for matching in "random", "fixed":
        records = simulated(Design(matching, n_players=4, n_sessions=6, n_periods=6))
        numbers = records.pop("session") - 1
        first = 10 * (matching == "fixed")
        records = records.assign(
            session=first + numbers // 3, group=numbers % 3, treatment=matching
        )
        records["subject"] += 4 * records["group"]
        parts[matching] = records.rename(columns={"pair": "run"})
    table = treatment_table(read_repeated_play(HUNT, pd.concat(parts).fillna({"run": 0})))
    assert table.means["n_units"].to_dict() == {"random": 6, "fixed": 12}
    assert table.unit == "fixed pair or matching group"


def scripted(is_stag, n_matches, n_periods, treatment="a", n_sessions=4):
    """Return sessions of eight in which everyone plays Stag just where a condition holds."""
    design = Design(
        "fixed", n_players=8, n_sessions=n_sessions, n_matches=n_matches, n_periods=n_periods
    )
    records = simulated(design).drop(columns="opponent_action").assign(treatment=treatment)
    records["match"] = records.get("match", 1)
    return records.assign(action=np.where(records.eval(is_stag), "Stag", "Hare"))


def test_one_long_match_and_several_short_ones_each_have_their_own_end():
    long, short = scripted("period <= 15", 1, 20), scripted("match <= 3", 4, 5, "b")
    short["session"] += 4
    table = treatment_table(read_repeated_play(HUNT, pd.concat([long, short])))
    assert table.means["last_mean"].tolist() == [0, 0]
    assert table.means["mean"].tolist() == [0.75, 0.75]


def test_a_missed_match_shifts_no_other():
    records = scripted("match == 1", 4, 2)
    records.loc[records.eval("match == 1 and pair == 1"), "action"] = None
    with pytest.warns(UserWarning, match="missing choices"):
        table = treatment_table(read_repeated_play(HUNT, records))
    assert table.means["first_mean"].tolist() == [1]
    assert table.by_match["mean"].tolist() == [1, 0, 0, 0]


def test_matches_that_are_numbered_for_each_pair_are_counted_by_subject():
    records = scripted("match == 4", 4, 2)
    records["match"] = 4 * records["match"] + records["pair"]
    table = treatment_table(read_repeated_play(HUNT, records))
    assert table.by_match["mean"].tolist() == [0, 0, 0, 1]


def test_units_without_a_session_end_in_their_own_time_and_dropouts_are_named():
    records = scripted("period > 6", 1, 8, n_sessions=1).query("pair > 1 or period <= 4")
    table = treatment_table(read_repeated_play(HUNT, records))
    assert table.means["last_mean"].tolist() == [1]
    assert "Last 2 periods: 1 unit had no choice" in str(table)
    table = treatment_table(read_repeated_play(HUNT, records.drop(columns="session")))
    assert table.means["last_mean"].tolist() == [0.75]


def test_sessions_that_are_numbered_afresh_stay_whole_when_a_trait_is_compared():
    records = within_subjects(4).assign(female=lambda table: table["subject"] % 2)
    table = treatment_table(read_repeated_play(HUNT, records), by="female", paired=False)
    assert table.tests.loc[0, ["paired", "n_baseline"]].tolist() == [True, 8]


def test_an_answer_of_the_last_round_describes_the_subject():
    whole = STRANGERS.assign(female=STRANGERS["subject"] % 2.0)
    once = whole.assign(female=whole["female"].where(whole["period"] == 12))
    plays = (read_repeated_play(HUNT, records, ignore_rest=True) for records in (whole, once))
    pd.testing.assert_frame_equal(*(treatment_table(play, by="female").tests for play in plays))


def test_the_games_of_a_treatment_are_not_pooled():
    records = within_subjects(4).rename(columns={"treatment": "game"})
    records["treatment"] = np.where(records["session"] > 2, "late", "early")
    table = treatment_table(read_repeated_play({"a": HUNT, "b": HUNT}, records))
    assert table.means.index.tolist() == ["early, a", "late, a", "early, b", "late, b"]


def test_payoffs_of_partners_whom_nothing_names_are_refused():
    study = read_experiment(HUNT, frame("action,opponent_action,count|Stag,Stag,4|Hare,Hare,6"))
    with pytest.raises(ValueError, match="name no pairs or sessions"):
        treatment_table(study, "payoff")
    assert treatment_table(study, "payoff", unit="choice").means["mean"].tolist() == [2.8]
