"""Undeclared columns are judged by their structure, and the advice on them works."""

import ast
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from labs import HUNT, PENNIES, frame, lab_play

from gamelearn._utils.headers import Naming
from gamelearn.datasets import read_experiment, read_repeated_play
from gamelearn.datasets._columns import CHOICE_TABLE

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:Left out")


def pasted(error):
    """The options that an error tells the user to paste."""
    words = re.search(r"as in (columns=.*?)(, with the roles.*?)?\. If not", str(error))[1]
    call = ast.parse(f"read({words})", mode="eval").body
    return {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}


def verdict(game, table):
    try:
        read_repeated_play(game, table)
    except ValueError as error:
        return pasted(error)
    return {}


def with_timeouts(play, flag=(0, 1)):
    is_late = np.random.default_rng(1).random(len(play)) < 0.1
    action = play["action"].mask(is_late, "Hare")
    return play.assign(action=action, x=np.where(is_late, flag[1], flag[0]))


def with_slips(play):
    is_stag = (play["action"] == "Stag") ^ (np.random.default_rng(1).random(len(play)) < 0.1)
    n_stags = is_stag.groupby([play["session"], play["period"], play["pair"]]).transform("sum")
    return play.assign(x=np.where(is_stag, "Stag", "Hare"), earned=2 * n_stags - is_stag)


PLAY = lab_play()
FIXED = lab_play(stretch=12)
SUPERGAMES = lab_play(stretch=3).eval("x = (period + 2) // 3")
TOSSES = lab_play(PENNIES)
PERSON = PLAY["session"] * 8 + PLAY["subject"]
NOISE = np.random.default_rng(2).random(len(PLAY))
TRAIT = NOISE[PERSON]

# A table whose column x is part of the design, what x is, and a fact that then holds.
DESIGNS = {
    "chat": (PLAY.eval("x = session % 2"), "treatment", "sessions == 2"),
    "two sessions": (
        PLAY.query("session < 3").assign(x=lambda t: t["session"].map({1: "ja", 2: "nein"})),
        "treatment",
        "sessions == 1",
    ),
    "no sessions": (
        PLAY.eval("x = session % 2")
        .assign(subject=PERSON, pair=PLAY.eval("session * 9 + pair"))
        .drop(columns="session"),
        "treatment",
        "subjects == 16",
    ),
    "by pair": (FIXED.eval("x = pair % 2"), "treatment", "subjects == 16"),
    "supergames": (SUPERGAMES, "match", "matches == 4 and matching == 'fixed'"),
    "periods restart": (SUPERGAMES.eval("period = (period - 1) % 3"), "match", "matches == 4"),
    "sessions": (PLAY.rename(columns={"session": "x"}), "session", "sessions == 4"),
    "sessions whose pairs differ": (
        PLAY.eval("pair = 10 * session + pair").rename(columns={"session": "x"}),
        "session",
        "subjects == 32 and matching == 'random'",
    ),
    "halves in words": (
        PLAY.assign(x=np.where(PLAY["period"] < 7, "mit", "ohne")),
        "treatment",
        "periods == 6",
    ),
    "moves that go wrong": (with_slips(PLAY), "executed", "choices == 384"),
    "practice": (PLAY.eval("x = period < 3"), "practice", "periods == 10"),
    "practice in words": (
        PLAY.assign(x=np.where(PLAY["period"] < 3, "Übung", "Ernst")),
        "practice",
        "periods == 10",
    ),
    "second half": (PLAY.eval("x = period > 6"), "treatment", "periods == 6"),
    "A, B, A": (PLAY.eval("x = 4 < period < 9"), "treatment", "periods == 4"),
    "timeouts": (with_timeouts(PLAY), "timeout", "choices < 360"),
    "timeouts in words": (with_timeouts(PLAY, ("nein", "ja")), "timeout", "choices < 360"),
    "roles": (
        TOSSES.rename(columns={"player": "x"}).replace({"row": "K", "col": "V"}),
        "player",
        "roles == 'row and col'",
    ),
}
COVARIATES = {
    "gender": np.where(TRAIT < 0.5, "f", "m"),
    "rare trait": PERSON == 11,
    "team": (3 * TRAIT).astype(int),
    "weight": (50 + 40 * TRAIT).round(),
    "seconds": NOISE,
    "rare flag": NOISE < 0.02,
    "date": PLAY["session"].map("2026-03-0{}".format),
    "recoded action": PLAY["action"] == "Stag",
    "both chose Stag": PLAY.eval("stag = action == 'Stag'")
    .groupby(["session", "period", "pair"])["stag"]
    .transform("all"),
    "running total": (PLAY["action"] == "Stag").groupby(PERSON).cumsum(),
    "public signal": NOISE[PLAY["session"] * 12 + PLAY["period"]] < 0.5,
    "paid period": PLAY["period"] == 5,
    "last period": PLAY["period"] == 12,
    "previous action": PLAY["action"].groupby(PERSON).shift().fillna("Stag"),
    "seat": PLAY.groupby(["session", "period", "pair"]).cumcount(),
    "square of the period": PLAY["period"] ** 2,
}


def game_of(table):
    return PENNIES if "Heads" in set(table["action"]) else HUNT


@pytest.mark.parametrize("kind", DESIGNS)
def test_a_column_of_the_design_is_refused_with_words_that_work(kind):
    table, ours, fact = DESIGNS[kind]
    options = verdict(game_of(table), table)
    assert options["columns"] == {ours: "x"}
    assert read_repeated_play(game_of(table), table, **options).describe().eval(fact).all()


@pytest.mark.parametrize("kind", COVARIATES)
def test_a_covariate_is_no_reason_to_refuse(kind):
    records = read_repeated_play(HUNT, PLAY.assign(x=COVARIATES[kind])).records
    assert records["x"].tolist() == list(COVARIATES[kind])


ENGLISH = ["gender", "arm", "type", "block", "weight", "cohort", "age", "variant", "time", "share"]
NAMES = st.one_of(st.sampled_from(ENGLISH), st.text(st.characters(categories=["L"]), min_size=1))
TABLES = [table for table, *_ in DESIGNS.values()] + [PLAY.assign(x=x) for x in COVARIATES.values()]


@settings(max_examples=80)
@given(
    st.sampled_from(range(len(TABLES))),
    NAMES.filter(lambda name: not Naming(CHOICE_TABLE).claims([name])),
)
def test_renaming_a_column_changes_no_verdict(place, name):
    table = TABLES[place]
    expected = verdict(game_of(table), table)
    if expected:
        expected["columns"] = dict.fromkeys(expected["columns"], name)
    assert verdict(game_of(table), table.rename(columns={"x": name})) == expected


def test_one_error_names_every_doubtful_column_and_one_option_ignores_them():
    table = with_timeouts(SUPERGAMES.rename(columns={"x": "sg"}))
    table = table.eval("chat = session % 2").eval("stakes = session > 2").assign(age=TRAIT)
    with pytest.raises(ValueError, match=r"'ignore': \['sg', 'x', 'chat', 'stakes'\]") as caught:
        read_repeated_play(
            HUNT, table.rename(columns={"action": "pick"}), columns={"action": "pick"}
        )
    columns = {"action": "pick", "match": "sg", "timeout": "x", "treatment": ["chat", "stakes"]}
    assert pasted(caught.value) == {"columns": columns}
    play = read_repeated_play(HUNT, table, columns=columns | {"action": "action"})
    assert play.describe()["treatment"].tolist() == ["1, False", "0, False", "1, True", "0, True"]
    play = read_repeated_play(HUNT, table, columns={"match": "sg"}, ignore_rest=True)
    assert play.describe()[["matches", "choices"]].to_numpy().tolist() == [[4, len(table)]]


def test_a_column_that_the_treatment_explains_is_no_doubt_but_one_that_refines_it_is():
    table = PLAY.eval("treatment = session % 2")
    assert verdict(HUNT, table.eval("x = 10 * treatment")) == {}
    assert verdict(HUNT, table.eval("x = session > 2")) == {
        "columns": {"treatment": ["treatment", "x"]}
    }


def test_the_size_of_a_session_is_no_treatment():
    table = FIXED.query("session < 3 or pair > 1")
    assert verdict(HUNT, table.assign(x=np.where(table["session"] < 3, 8, 6))) == {}


def test_the_last_period_s_moves_and_payoff_are_not_moves_that_went_wrong():
    is_stag = FIXED["action"] == "Stag"
    n_stags = is_stag.groupby([FIXED["session"], FIXED["period"], FIXED["pair"]]).transform("sum")
    now = pd.DataFrame({"own": is_stag, "other": n_stags > is_stag})
    now = now.map({True: "Stag", False: "Hare"}.get)
    before = now.assign(earned=2 * n_stags - is_stag).groupby(PERSON).shift()
    assert verdict(HUNT, FIXED.assign(**before)) == {}


def test_somebody_who_always_does_the_same_is_no_timeout():
    table = PLAY.assign(x=PERSON == 11, action=PLAY["action"].mask(PERSON == 11, "Hare"))
    assert verdict(HUNT, table) == {}


def test_counts_that_a_column_divides_are_not_pooled_until_it_is_ignored():
    counts = frame("x,action,count|low,Stag,1|high,Stag,1|high,Hare,1")
    with pytest.raises(ValueError, match="columns={'treatment': 'x'}"):
        read_experiment(HUNT, counts)
    assert read_experiment(HUNT, counts, ignore_rest=True).counts.tolist() == [[2, 1]]


@pytest.mark.parametrize("name", ["practice", "executed", "timeout", "role"])
def test_a_name_of_ours_means_nothing_where_the_values_do_not_fit(name):
    values = TRAIT < 0.5 if name == "practice" else np.where(TRAIT < 0.5, "law", "arts")
    records = read_repeated_play(HUNT, PLAY.assign(**{name: values})).records
    assert len(records) == len(PLAY)
    plain = read_repeated_play(HUNT, PLAY).records
    pd.testing.assert_frame_equal(records[list(plain)], plain)
    assert records.shape[1] == plain.shape[1] + 1
