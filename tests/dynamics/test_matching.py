"""Taking the matching from the records."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from gamelearn.datasets import read_repeated_play
from gamelearn.dynamics import EWA, Reinforcement, fit_play
from gamelearn.games import Game, make_symmetric

HUNT = Game(make_symmetric([[90, 0], [60, 60]]), row_labels="SH", col_labels="SH")


def records(matching, n_players=6, seed=0):
    model = Reinforcement(matching=matching, lam=0.005, initial="uniform")
    return model.simulate_play(HUNT, 3, n_players=n_players, random_state=seed).records


def fit(table, **settings):
    return Reinforcement(fixed=["phi", "eps"], **settings).fit(read_repeated_play(HUNT, table))


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (records("random"), "random"),
        (records("fixed"), "fixed"),
        (records("fixed").drop(columns="pair"), "fixed"),
        (records("fixed").drop(columns="opponent_action"), "fixed"),
        (records("random", 8).query("period <= 3"), "random"),
        (records("fixed", 8).drop(columns="pair").query("subject > 1 or period < 4"), "fixed"),
        (records("random").value_counts(["session", "period", "action"]).reset_index(), "mean"),
    ],
)
def test_the_records_show_the_matching(table, expected):
    assert fit(table).matching_ == expected


def test_subjects_without_opponents_are_not_fitted_under_a_guess():
    table = records("random").drop(columns="opponent_action")
    for matching in "auto", "random", "fixed":
        with pytest.raises(ValueError, match="what each subject saw.*matching='mean'"):
            fit(table, matching=matching)
    counts = table.value_counts(["session", "period", "action"]).reset_index()
    assert fit(table, matching="mean").log_likelihood_ == pytest.approx(fit(counts).log_likelihood_)


def test_two_subjects_alone_are_not_silently_partners(recwarn):
    table = records("random", 2)
    assert (
        fit(table.drop(columns="opponent_action"), matching="fixed").params_ == fit(table).params_
    )
    assert not recwarn
    with pytest.warns(UserWarning, match="taken for partners"):
        assert fit(table.drop(columns="opponent_action")).matching_ == "fixed"


def test_the_other_role_may_be_a_computer():
    game = Game([[[90, 10, 40], [20, 50, 40]], [[10, 70, 35], [60, 30, 50]]])
    both = EWA(matching="random").simulate_play(game, 2, n_players=(4, 4), random_state=0)
    for role in "row", "col":
        is_kept = (both.records["player"] == role).to_numpy()
        alone = read_repeated_play(game, both.records[is_kept])
        np.testing.assert_allclose(
            EWA().log_likelihoods(alone), EWA().log_likelihoods(both)[is_kept]
        )
        study = fit_play(alone, ["self-tuning EWA"], hold_out="session")
        assert set(study.by_period()["player"]) == {role}


def test_a_symmetric_game_may_name_its_columns_otherwise():
    model, named = EWA(matching="random"), Game(HUNT.payoffs, row_labels="SH", col_labels="LR")
    scores = [model.score(model.simulate_play(game, random_state=0)) for game in (HUNT, named)]
    assert scores[0] == scores[1]


def test_a_pair_may_miss_a_period():
    table = records("fixed")
    is_missed = (table["pair"] == 2) & (table["period"] == 5)
    with pytest.warns(UserWarning, match="run '1 2' has a missing period, 5"):
        skipping = read_repeated_play(HUNT, table[~is_missed])
    with pytest.warns(UserWarning, match="missing choices"):
        blank = read_repeated_play(HUNT, table.assign(action=table["action"].mask(is_missed)))
    np.testing.assert_allclose(EWA().log_likelihoods(skipping), EWA().log_likelihoods(blank))


def test_one_session_without_opponents_is_enough_to_refuse():
    table = records("random")
    table.loc[table["session"] == 2, "opponent_action"] = None
    with pytest.raises(ValueError, match="run '2' has no opponent_action"):
        fit(table)


def test_groups_of_three_are_named():
    table = records("random").drop(columns="opponent_action")
    with pytest.raises(ValueError, match="run '1 1' has no opponent_action, and 3 subjects"):
        fit(table.assign(group=table["subject"] % 2))


@pytest.mark.parametrize(("matching", "labels"), [("fixed", ["pair"]), ("random", [])])
def test_single_choices_without_subjects_are_not_taken_for_counts(matching, labels):
    table = records(matching)[["session", *labels, "period", "action"]]
    with pytest.raises(ValueError, match="need a subject column.*matching='mean'"):
        fit(table)
    counts = table.value_counts().reset_index()
    assert fit(table, matching="mean").log_likelihood_ == pytest.approx(fit(counts).log_likelihood_)


def test_counts_have_no_histories():
    table = records("random")
    joint = table.value_counts(["session", "period", "action", "opponent_action"]).reset_index()
    with pytest.raises(ValueError, match="need a subject column"):
        fit(joint)
    runs = EWA().simulate(HUNT, 3, random_state=0)
    with pytest.raises(ValueError, match="need a subject column"):
        fit(table).score(HUNT, runs)


def test_arrays_of_pairs_are_the_same_under_both_matchings():
    runs = EWA().simulate(HUNT, 30, n_players=(1, 1), random_state=0)
    assert EWA(matching="fixed").score(HUNT, runs) == pytest.approx(EWA().score(HUNT, runs))


def test_partners_and_strangers_in_one_study():
    strangers = records("random").assign(treatment="strangers")
    partners = records("fixed", seed=1).drop(columns="pair").assign(treatment="partners")
    model = fit(pd.concat([strangers, partners]))
    assert model.matching_ == "fixed and random"
    with pytest.raises(ValueError, match="Choose one to simulate"):
        model.simulate(HUNT)
    assert model.set_params(matching="fixed").simulate(HUNT, 2).sum() == 2 * 12 * 24


def test_a_subject_keeps_their_history_when_roles_make_no_difference():
    table = records("random", (3, 3))
    swapped = table["player"].map({"row": "col", "col": "row"})
    switching = table.assign(player=table["player"].where(table["period"] % 2 == 0, swapped))
    by_role = table.assign(subject=table["subject"] % 3)
    fits = [EWA().log_likelihoods(read_repeated_play(HUNT, t)) for t in (table, switching, by_role)]
    np.testing.assert_allclose(fits[1:], [fits[0]] * 2)


def test_a_new_fit_forgets_the_old_matching():
    model = fit(records("random"))
    assert model.fit(HUNT, EWA().simulate(HUNT, 5, random_state=0)).matching_ == "mean"
    with pytest.raises(NotFittedError):
        _ = EWA().matching_


@pytest.mark.parametrize(
    ("matching", "arguments", "message"),
    [
        ("strangers", {}, "matching must be one of"),
        ("random", {"n_players": 5}, "even number"),
        ("fixed", {"n_players": (3, 2)}, "as many row as column"),
        ("random", {"n_players": 10**6}, "n_players"),
        ("random", {"n_players": 10**5, "n_runs": 10**5}, "the limit"),
    ],
)
def test_bad_simulations(matching, arguments, message):
    with pytest.raises(ValueError, match=message):
        EWA(matching=matching).simulate(HUNT, **arguments)


def test_an_actual_first_period_is_dealt_to_the_subjects():
    model = EWA(matching="random", initial="actual")
    runs = model.simulate(HUNT, 50, n_players=6, first_period=[4, 2], random_state=0)
    assert (runs[:, 0] == [4, 2]).all()
