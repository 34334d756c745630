import io

import numpy as np
import pandas as pd
import pytest
from grids import computed, cournot
from helpers import write

from gamelearn.datasets import load_haruvy_stahl, read_experiment
from gamelearn.solvers import nash_equilibria

GAMES = """game,row,col,row_payoff,col_payoff
hunt,Stag,Stag,4,4
hunt,Stag,Hare,0,3
hunt,Hare,Stag,3,0
hunt,Hare,Hare,2.5,2.5
NA,up,1,1,2
NA,up,2,3,4
NA,up,10,5,6
"""
CHOICES = "game,player,action,count\nhunt,row,Hare,2\nhunt,row,Stag,1\nNA,col,10,2\n"
SUBJECTS = (
    "subject,game,player,choice\n1,hunt,row,Hare\n2,hunt,row,hare\n3,HUNT,Row,Stag\n"
    "1,NA,col,10\n2,NA,column,10.0"
)


def assert_is_the_study(study):
    assert [game.tolist() for game in study.games] == [
        [[[4, 0], [3, 2.5]], [[4, 3], [0, 2.5]]],
        [[[2], [4], [6]], [[1], [3], [5]]],
    ]
    assert [counts.tolist() for counts in study.counts] == [[1, 2], [0, 0, 2]]
    assert study.views["shape"].tolist() == ["2x2", "3x1"]


def read(folder, games=GAMES, choices=CHOICES, encoding="utf-8"):
    return read_experiment(
        write(folder, "c.csv", choices, encoding), write(folder, "g.csv", games, encoding)
    )


SAVINGS = {
    "clean": str,
    "semicolons and decimal commas": lambda t: t.replace(",", ";").replace("2.5", "2,5"),
    "roles under another name": lambda t: t.replace("player", "Type"),
    "money": lambda t: t.replace(",2.5", ",$2.50").replace("row,col,", "Row action,Column action,"),
    "tabs": lambda t: t.replace(",", "\t"),
    "a title and gaps": lambda t: "My study, 2026\n\n" + t.replace("\n", "\n,,,\n"),
    "capitals": str.upper,
    "spaces and old line ends": lambda t: (
        t.replace(",", " , ").replace("_", " ").replace("\n", "\r")
    ),
    "empty margins": lambda t: "\n".join(f",{line},," for line in t.splitlines()),
}


@pytest.mark.parametrize("saved", SAVINGS.values(), ids=SAVINGS)
@pytest.mark.parametrize("choices", [CHOICES, SUBJECTS])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_people_save_them(tmp_path, saved, choices, encoding):
    assert_is_the_study(read(tmp_path, saved(GAMES), saved(choices), encoding))


def test_folders_workbooks_and_dataframes(tmp_path):
    games, choices = (pd.read_csv(io.StringIO(t), keep_default_na=False) for t in (GAMES, CHOICES))
    assert_is_the_study(read_experiment(games, choices.set_index("game")))
    with pd.ExcelWriter(tmp_path / "study.xlsx") as book:
        choices.to_excel(book, sheet_name="Choices", startrow=2, index=False)
        games.to_excel(book, sheet_name="Payoffs")
    assert_is_the_study(read_experiment(tmp_path / "study.xlsx"))
    assert_is_the_study(read_experiment(tmp_path))


def test_n_is_a_count_only_where_nothing_else_could_be(tmp_path):
    assert_is_the_study(read(tmp_path, choices=CHOICES.replace("count", "N")))
    for table in CHOICES, SUBJECTS:
        header, *lines = table.splitlines()
        sized = "\n".join([f"{header},N", *(f"{line},40" for line in lines)])
        assert_is_the_study(read(tmp_path, choices=sized))


def test_pooled_periods_give_a_warning(tmp_path):
    choices = "round,game,player,action,count\n1,hunt,row,Stag,2\n2,hunt,row,Stag,3\n1,NA,row,up,1"
    with pytest.warns(UserWarning, match="read_repeated_play"):
        assert read(tmp_path, choices=choices).counts[0].tolist() == [5, 0]


def test_sessions_are_pooled(tmp_path):
    choices = "session,game,action,count\n1,hunt,Stag,2\n2,hunt,Stag,3\n"
    with pytest.warns(UserWarning, match="no choices: game NA"):
        assert read(tmp_path, choices=choices).counts.tolist() == [[5, 0]]


@pytest.mark.parametrize(
    ("games", "choices", "message"),
    [
        (GAMES, CHOICES.replace(",1\n", ",-1\n"), "line 3: the count -1 is negative"),
        (
            GAMES,
            CHOICES.replace(",1\n", ",0.4\n").replace("Hare,2", "Hare,0.6"),
            "line 2: .*shares",
        ),
        (GAMES, "game,action,x\nhunt,Stag,0.3\nhunt,Hare,0.7", "counts are needed"),
        (GAMES, "game,action,share,N\nhunt,Stag,0.3,40\nhunt,Hare,0.7,40", "counts are needed"),
        (
            GAMES,
            "id,game,action,count\n1,hunt,Stag,3\n2,hunt,Stag,3\n3,NA,up,1",
            "line 3 is a duplicate",
        ),
        (GAMES, CHOICES.replace(",1\n", ",1.000\n"), "'1.000' is ambiguous"),
        (GAMES, CHOICES.replace("count", "people"), "columns={'count': 'people'}"),
        (GAMES, CHOICES.replace("Stag", "Elk"), "line 3: unknown action 'Elk'"),
        (GAMES, CHOICES.replace("NA", "other"), "line 4: the game 'other' is not"),
        (GAMES, CHOICES.replace("col,", "third,"), "row or col"),
        (GAMES, CHOICES + "hunt,row,hare,5", "line 5 is a duplicate of line 2"),
        (GAMES, SUBJECTS + "\n1,hunt,row,Stag", "line 7 is a duplicate of line 2"),
        (GAMES, CHOICES.replace(",2\n", ",\n"), "line 2: the count is missing"),
        (GAMES, CHOICES.replace("game", "treatment"), "needs a game column; it has treatment"),
        (GAMES, CHOICES.replace("game", "arm"), "columns={'game': 'arm'}"),
        (GAMES, "Title\n" + CHOICES.replace("action", "pick"), "c.csv has game, player, pick"),
        (GAMES, "", "no table of choices"),
        (GAMES, GAMES, "tables of payoffs in both"),
        (GAMES.replace("hunt,Stag,Hare,0,3\n", ""), CHOICES, "missing the payoff cell"),
        (GAMES + "hunt,Stag,Hare,0,3\n", CHOICES, "line 9 is a duplicate"),
        (GAMES.replace("4,4", "four,4"), CHOICES, "line 2: the row_payoff 'four' is not a number"),
        (GAMES.replace("2.5", "2,5"), CHOICES, "line 5 has more cells"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, games, choices, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, games, choices)


def test_the_embedded_counts_say_where_they_come_from():
    study = load_haruvy_stahl()
    assert "recovered" in study.description
    assert study.counts.sum() == 794
    np.testing.assert_array_equal(study.games[3, 0], [[20, 0, 60], [0, 60, 0], [10, 25, 25]])


@pytest.mark.filterwarnings("ignore:Left out, with no choices")
@pytest.mark.filterwarnings("error::UserWarning")
def test_the_reference_tables_are_read_without_doubts(reference):
    data = read_experiment(reference / "human")
    assert data.weights.sum() == 104_138
    listed = pd.read_csv(reference / "human/studies.csv")
    found = data.views.groupby("study").agg(
        n_games=("game", "nunique"), n_choices=("n_choices", "sum")
    )
    assert found.to_dict() == listed.set_index("study")[list(found)].to_dict()


@pytest.mark.parametrize("n_more", [0, 2, 20_000])
def test_a_quote_that_is_never_closed_swallows_no_lines(tmp_path, n_more):
    choices = 'game,subject,action,note\nhunt,a,Stag,\nhunt,b,Hare,"safe\n'
    choices += "".join(f"hunt,{subject},Stag,\n" for subject in range(n_more))
    for text in choices, choices.rstrip(), choices + 'hunt,c,Stag,"bold\n':
        with pytest.raises(ValueError, match="line 3 has a quote that is never closed"):
            read(tmp_path, choices=text)


def test_a_closed_quote_may_span_lines(tmp_path):
    choices = CHOICES.replace("count", "count,note").replace("Hare,2", 'Hare,2,"a\n""b"" c" ')
    assert_is_the_study(read(tmp_path, choices=choices))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("is_stata", [False, True])
def test_computed_payoffs_keep_their_ties(tmp_path, dtype, is_stata):
    game = computed(cournot, 7, dtype=dtype)
    row, col = np.indices(game.shape[1:]).reshape(2, -1)
    payoffs = pd.DataFrame(
        {"row": row, "col": col, "row_payoff": game[0].ravel(), "col_payoff": game[1].ravel()}
    )
    if is_stata:
        payoffs.to_stata(tmp_path / "payoffs.dta", write_index=False)
        payoffs = tmp_path / "payoffs.dta"
    study = read_experiment(payoffs, pd.DataFrame({"action": [2], "count": [5]}))
    assert len(nash_equilibria(study.games)) == 3


@pytest.mark.parametrize("header", ["subj", "PID", "ResponseId"])
def test_other_names_of_the_subject(tmp_path, header):
    study = read(tmp_path, choices=SUBJECTS.replace("subject", header))
    assert study.records["subject"].tolist() == [1, 2, 3, 1, 2]


@pytest.mark.parametrize("spelling", ["Hi.", "\uff48\uff49"])
def test_a_full_stop_or_wide_letters_make_no_new_treatment(tmp_path, spelling):
    choices = f"treatment,game,action,count\nhi,hunt,Stag,2\n{spelling},hunt,Hare,3\nhi,NA,up,1"
    assert read(tmp_path, choices=choices).counts[0].tolist() == [2, 3]
