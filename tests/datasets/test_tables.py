"""What both readers make of a table's columns and cells."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st
from labs import HUNT, PENNIES, as_lists, frame

from gamelearn import datasets
from gamelearn._utils import long_text
from gamelearn._utils.cells import distinct
from gamelearn._utils.headers import Naming
from gamelearn._utils.parsing import Source, TextSource, file_sources
from gamelearn.datasets import read_experiment, read_repeated_play
from gamelearn.datasets._grouping import number_groups
from gamelearn.games import Game

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(params=["file", "DataFrame", "workbook"])
def table(request, tmp_path):
    """Makes a source of one kind from lines that are separated by bars."""

    def make(lines):
        if request.param == "file":
            return write(tmp_path, "t.csv", lines.replace("|", "\n"))
        if request.param == "DataFrame":
            return frame(lines)
        frame(lines).to_excel(tmp_path / "t.xlsx", index=False)
        return tmp_path / "t.xlsx"

    return make


def test_records_keep_every_column_with_one_spelling_for_each_label(table):
    lines = "Round,Treatment,participant,choice,Age,RT (s),note|"
    lines += "1,High,1,stag,20,1.5,|1.0,high,2,HARE,21,,hm"
    records = read_experiment(HUNT, table(lines)).records
    assert records.drop(columns=["RT (s)", "note"]).to_dict("list") == {
        "treatment": ["High", "High"],
        "subject": [1, 2],
        "period": [1, 1],
        "game": ["hunt", "hunt"],
        "action": ["Stag", "Hare"],
        "Age": [20, 21],
    }
    np.testing.assert_array_equal(records["RT (s)"], [1.5, np.nan])
    assert records["note"].isna().tolist() == [True, False]
    assert records["subject"].dtype == records["period"].dtype == records["Age"].dtype == np.int64


def test_text_becomes_numbers_only_where_nothing_is_lost(tmp_path):
    text = "subject;action;zip;pay;odd;day\n"
    text += "007;Stag;01234;2,5;1,200;2026-01-05\n7;Hare;2;NA;3;2026-01-06"
    records = read_experiment(HUNT, write(tmp_path, "t.csv", text)).records
    assert records["subject"].tolist() == ["007", "7"]
    assert records.loc[0, ["zip", "pay", "odd", "day"]].tolist() == [
        "01234",
        2.5,
        "1,200",
        "2026-01-05",
    ]


def test_a_dataframe_keeps_its_types():
    extras = pd.DataFrame(
        {
            "age": pd.array([20, None], dtype="Int64"),
            "rt": np.float32([1.1, 2]),
            "gender": pd.Categorical(["f", "m"]),
            "date": pd.to_datetime(["2026-01-05", None]),
            "student": [True, False],
            "notes": [[1], [2]],
        }
    )
    choices = extras.assign(subject=[1.0, 2.0], action=pd.Categorical(["Stag", "Hare"]))
    records = read_experiment(HUNT, choices.set_axis([7, 3])).records
    pd.testing.assert_frame_equal(records[list(extras)], extras)
    assert records["subject"].dtype == np.int64
    assert records["action"].dtype != "category"


def test_columns_are_mapped_in_both_tables(table):
    payoffs = frame("m,i,j,u,v|g,a,a,1,0|g,a,b,0,1|g,b,a,0,1|g,b,b,1,0")
    choices = table("m,player,side,pick,action|g,1,1,a,x|g,2,2,b,y|g,3,2,b,y")
    columns = {"game": "m", "row": "i", "col": "j", "row_payoff": "u", "col_payoff": "v"}
    columns |= {"subject": "player", "player": "Side", "action": "pick"}
    data = read_experiment(payoffs, choices, columns=columns)
    assert as_lists(data) == [[1, 0], [0, 2]]
    assert data.records["action_original"].tolist() == ["x", "y", "y"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"pick": "action"}, "Did you mean {'action': 'pick'}"),
        ({"action": "pik"}, "looked for under 'pik'.* has subject, pick"),
        ({"action": "pick", "session": "lab"}, "'session': 'lab', but no table has"),
        ({"action": "pick", "ignore": ["lab"]}, "'ignore': 'lab', but no table has"),
    ],
)
def test_bad_mappings_name_the_cause(columns, message):
    with pytest.raises(ValueError, match=message):
        read_experiment(HUNT, frame("subject,pick|1,Stag"), columns=columns)


@pytest.mark.parametrize("name", ["study", "treatment", "condition", "match", "supergame"])
def test_conditions_are_never_pooled(table, name):
    source = table(f"{name},period,action,count|a,1,Stag,2|b,1,Stag,1|b,1,Hare,3")
    assert as_lists(read_experiment(HUNT, source)) == [[2, 0], [1, 3]]
    assert as_lists(read_repeated_play(HUNT, source)) == [[[2, 0]], [[1, 3]]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "lines",
    [
        "subject,arm,action|1,a,Stag|2,a,Stag",
        "subject,treatment,arm,action|1,a,1,Stag|2,b,2,Stag",
        "subject,town,action|1,Bonn,Stag|2,Linz,Stag",
        "session,rate,action,count|a,1,Stag,1|b,0.5,Stag,1|b,0.4,Hare,0",
        "subject,browser_version,action|1,120,Stag|2,121,Stag",
        "subject,variant,action|1,High,Stag|2,high,Stag",
    ],
)
def test_samples_traits_and_treatments_that_are_kept_apart_give_no_warning(lines):
    assert read_experiment(HUNT, frame(lines)).counts.sum() == 2


@pytest.mark.parametrize(
    ("game", "lines", "name", "ours", "right"),
    [
        (PENNIES, "type,action,count|R,Heads,3|C,Tails,2", "type", "player", [[3, 0], [0, 2]]),
        (PENNIES, "x,action,count|1,Heads,3|2,Heads,2", "x", "player", [[3, 0], [2, 0]]),
        (
            PENNIES,
            "subject,x,action|1,0,Heads|2,1,Heads|3,1,Tails",
            "x",
            "player",
            [[1, 0], [1, 1]],
        ),
        (PENNIES, "subject,x,action|1,P1,Heads|2,P2,Tails", "x", "player", [[1, 0], [0, 1]]),
        (
            HUNT,
            "subject,action,x|1,Stag,yes|1,Hare,no|2,Stag,yes|2,Hare,no",
            "x",
            "count",
            [[2, 0]],
        ),
        (HUNT, "subject,action,x|1,Stag,3|1,Hare,2|2,Stag,2", "x", "count", [[5, 2]]),
        (HUNT, "action,x,n|Stag,30,40|Hare,10,40", "x", "count", [[30, 10]]),
        (
            HUNT,
            "session,action,x,n|a,Stag,3,4|a,Hare,1,4|b,Stag,2,5|b,Hare,3,5",
            "x",
            "count",
            [[5, 4]],
        ),
        (HUNT, "session,action,x|a,Stag,3|b,Stag,4|b,Hare,1", "x", "count", [[7, 1]]),
        (HUNT, "row_action,col_action,x|Stag,Stag,3|Stag,Hare,4", "x", "count", [[7, 0], [3, 4]]),
    ],
)
def test_a_possible_role_or_count_is_refused_until_mapped(table, game, lines, name, ours, right):
    with pytest.raises(ValueError, match=f"{name!r} .*could .*columns={{{ours!r}: {name!r}}}"):
        read_experiment(game, table(lines))
    assert as_lists(read_experiment(game, table(lines), columns={ours: name})) == right


@pytest.mark.parametrize(
    "lines",
    [
        "session,x,period,action,count|1,a,1,Stag,2|1,b,1,Stag,2",
        "x,period,action,count|a,1,Stag,2|b,1,Stag,2",
    ],
)
def test_a_possible_run_is_refused_until_mapped_or_ignored(table, lines):
    source, name = table(lines), "x"
    with pytest.raises(ValueError, match="'x' tells equal rows apart.*columns={'run': 'x'}"):
        read_repeated_play(HUNT, source)
    assert as_lists(read_repeated_play(HUNT, source, columns={"run": name})) == [[[2, 0]]] * 2
    for columns in {"ignore": name}, {name: None}:
        play = read_repeated_play(HUNT, source, columns=columns)
        assert as_lists(play) == [[[4, 0]]]
        assert name in play.records


@pytest.mark.parametrize(
    "lines",
    [
        "session,action,count|1,Stag,3|2,Stag,1|Total (2),Stag,5",
        "lab,action,count|a,Stag,3|b,Stag,1|TOTAL,Stag,5",
        "lab,action,count|a,Stag,3|b,Stag,1|,Stag,4",
        "treatment,action,count|a,Stag,3|b,Stag,1|All,Stag,4",
        "session,action,count|1,Stag,3|2,Stag,1|Insgesamt,Stag,4",
        "session,action,count|A,Stag,3|B,Stag,1|A+B,Stag,4",
    ],
)
def test_totals_are_not_counted(table, lines):
    with pytest.raises(ValueError, match="line 4 seems to be a total"):
        read_experiment(HUNT, table(lines))


def test_a_session_may_happen_to_be_the_sum_of_two():
    choices = frame("session,action,count|A,Stag,3|B,Stag,1|C,Stag,4")
    assert as_lists(read_experiment(HUNT, choices)) == [[8, 0]]


@pytest.mark.parametrize(
    "lines",
    [
        "subject,x,action|1,R,Heads|2,C,Tails|3,r,Heads|4,c,Heads",
        "subject,x,action|1,1,Heads|2,2,Tails|3,2,Tails|4,.,",
    ],
)
def test_untidy_roles_are_noticed_too(table, lines):
    with pytest.raises(ValueError, match="could be the role"):
        read_experiment(PENNIES, table(lines))


def test_a_treatment_may_be_called_all():
    choices = frame("treatment,action,count|all,Stag,3|none,Stag,1|total feedback,Hare,2")
    assert len(read_experiment(HUNT, choices)) == 3


def test_counts_need_not_be_whole(table):
    data = read_experiment(HUNT, table("action,count|Stag,13.5|Hare,36.5"))
    assert as_lists(data) == [[13.5, 36.5]]
    assert read_experiment(HUNT, table("action,count|Stag,13.0")).records["count"].dtype == np.int64
    with pytest.raises(ValueError, match="line 2: the count 1.5 is not a whole number"):
        read_repeated_play(HUNT, table("period,action,count|1,Stag,1.5"))


@pytest.mark.parametrize(
    ("lines", "columns"),
    [
        ("action,count|Stag,0.33|Hare,0.68", None),
        ("lab,action,count|a,Stag,0.5|a,Hare,0.5|b,Stag,0.1|b,Hare,0.9", None),
        ("action,count|Stag,33.3|Hare,66.7", None),
        ("action,pct|Stag,33.3|Hare,66.7", {"count": "pct"}),
    ],
)
def test_shares_are_not_counts(table, lines, columns):
    with pytest.raises(ValueError, match="line 2: .* shares"):
        read_experiment(HUNT, table(lines), columns=columns)


def test_a_count_with_a_thousands_separator_is_not_a_fraction(tmp_path):
    with pytest.raises(ValueError, match="'1.200' is ambiguous"):
        read_experiment(HUNT, write(tmp_path, "t.csv", "action,count\nStag,1.200\nHare,800"))


@pytest.mark.parametrize("mark", ["", "NA", "NaN", ".", "#N/A", "-"])
def test_missing_choices_are_left_out_and_counted(table, mark):
    source = table(f"subject,period,action|1,1,Stag|1,2,{mark}|1,3,Hare|2,1,{mark}")
    with pytest.warns(UserWarning, match=r"2 missing choices \(first in .*line 3") as caught:
        play = read_repeated_play(HUNT, source)
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert as_lists(play) == [[[1, 0], [0, 0], [0, 1]]]
    assert (play.n_missing, len(play.records)) == (2, 2)


def test_an_action_may_be_named_like_a_missing_one(tmp_path):
    game = Game(HUNT.payoffs, row_labels=["NA", "None"])
    source = write(tmp_path, "t.csv", "subject,action\n1,NA\n2,none\n3,None")
    assert as_lists(read_experiment(game, source)) == [[1, 2]]


def test_a_subject_who_left_may_lack_labels_too(table):
    lines = "subject,pair,period,action|1,1,1,Stag|1,,2,|1,1,3,Hare"
    with pytest.warns(UserWarning, match="1 missing choice"):
        assert as_lists(read_repeated_play(HUNT, table(lines))) == [[[1, 0], [0, 0], [0, 1]]]


@pytest.mark.parametrize("mark", ["NA", "nan", ".", "#DIV/0!"])
def test_a_missing_label_makes_no_run_of_its_own(tmp_path, mark):
    text = f"match,period,action,count\n1,1,Stag,2\n{mark},1,Hare,2"
    with pytest.raises(ValueError, match="line 3: the match is missing"):
        read_repeated_play(HUNT, write(tmp_path, "t.csv", text))


def test_a_number_is_one_label_however_it_is_written(tmp_path):
    text = (
        "match,action,count\n100000,Stag,2\n1e+05,Hare,2\n1,Stag,1\n\N{FULLWIDTH DIGIT ONE},Hare,3"
    )
    assert as_lists(read_experiment(HUNT, write(tmp_path, "t.csv", text))) == [[2, 2], [1, 3]]


def test_a_note_is_not_a_subject(table):
    with pytest.raises(ValueError, match="line 3 seems to be a note"):
        read_experiment(HUNT, table("subject,hunt|1,Stag|Source: our lab,"))
    assert read_experiment(HUNT, table("subject,hunt|1,Stag|# Source: our lab,")).counts.sum() == 1


def test_timeouts_are_missing_choices(table):
    lines = "subject,action,timed_out|1,Stag,0|2,Stag,1"
    with pytest.warns(UserWarning, match="1 missing choice"):
        assert as_lists(read_experiment(HUNT, table(lines))) == [[1, 0]]
    seconds = table("subject,action,timeout|1,Stag,30|2,Stag,1")
    assert read_experiment(HUNT, seconds).records["timeout"].tolist() == [30, 1]
    with pytest.raises(ValueError, match="must be 1 or 0.*values={'timeout': {'30': 1}}"):
        read_experiment(HUNT, seconds, columns={"timeout": "timeout"})


def test_a_subject_may_meet_a_game_again(table):
    with pytest.warns(UserWarning, match="Several periods"):
        data = read_experiment(HUNT, table("subject,period,action|1,1,Stag|1,9,Stag"))
    assert as_lists(data) == [[2, 0]]


def test_a_column_for_each_game(table):
    with pytest.warns(UserWarning, match="1 missing choice"):
        data = read_experiment(
            HUNT, PENNIES, table("subject,age,Hunt,game_pennies|a,20,Stag,Tails|b,30,Hare,")
        )
    assert data.records.to_numpy().tolist() == [
        ["a", "hunt", "Stag", 20],
        ["a", "pennies", "Tails", 20],
        ["b", "hunt", "Hare", 30],
    ]


def test_numbered_games_without_a_subject_column(tmp_path):
    games = [Game(HUNT.payoffs, title=title) for title in "12"]
    data = read_experiment(*games, write(tmp_path, "t.csv", "Study 1\n\nG1;G2\n1;2\n1;1"))
    assert as_lists(data) == [[2, 0], [1, 1]]
    assert data.records["subject"].nunique() == 2
    with pytest.raises(ValueError, match="no table of choices"):
        read_experiment(*games, frame("who,matrix,pick|1,1,2|2,2,1"))


def test_files_are_joined_if_sessions_tell_them_apart(tmp_path):
    first = write(tmp_path, "a.csv", "session,subject,action,age\n1,1,Stag,20")
    data = read_experiment(HUNT, first, frame("session,subject,action|2,1,Hare"))
    assert as_lists(data) == [[1, 1]]
    np.testing.assert_array_equal(data.records["age"], [20, np.nan])
    with pytest.raises(ValueError, match="b.csv, line 2: unknown action"):
        read_experiment(HUNT, first, write(tmp_path, "b.csv", "session,subject,action\n2,1,Elk"))
    with pytest.raises(ValueError, match="DataFrame, line 2 is a duplicate of .*a.csv, line 2"):
        read_experiment(HUNT, first, frame("session,subject,action,age|1,1,Hare,20"))
    with pytest.raises(ValueError, match="tables of choices in both"):
        read_experiment(HUNT, first, frame("session,action,count|2,Hare,3"))


def test_files_without_sessions_are_one_each_unless_they_are_copies(tmp_path):
    choices = frame("subject,action|1,Stag|2,Hare")
    choices.to_csv(tmp_path / "chat.csv", index=False)
    choices.assign(action="Hare").to_csv(tmp_path / "quiet.csv", index=False)
    assert read_experiment(HUNT, tmp_path).records["session"].tolist() == [1, 1, 2, 2]
    data = read_experiment(HUNT, tmp_path, columns={"treatment": "file"})
    assert data.views["treatment"].tolist() == ["chat.csv", "quiet.csv"]
    choices[::-1].to_stata(tmp_path / "chat.dta", write_index=False)
    with pytest.raises(ValueError, match="in both .*chat.csv and .*chat.dta"):
        read_experiment(HUNT, tmp_path)


def test_a_session_whose_actions_have_another_name_is_not_passed_over():
    sessions = [frame(f"period,subject,{name}|1,1,Stag|2,1,Hare") for name in ("action", "pick")]
    with pytest.raises(ValueError, match="no column of actions"):
        read_repeated_play(HUNT, *sessions)


def test_a_header_that_stands_twice_is_refused(tmp_path):
    with pytest.raises(ValueError, match="are both read as 'action'"):
        read_experiment(HUNT, write(tmp_path, "t.csv", "subject,choice,choice\n1,Stag,Hare"))


def test_treatments_that_share_a_value_label_stay_apart(tmp_path):
    choices = pd.DataFrame({"subject": [1, 2], "treatment": [1, 2], "hunt": [2, 1]})
    labels = {"treatment": {1: "chat", 2: "chat"}, "hunt": {1: "up", 2: "down"}}
    choices.to_stata(tmp_path / "c.dta", write_index=False, value_labels=labels)
    assert as_lists(read_experiment(Game(HUNT.payoffs, title="hunt"), tmp_path)) == [[0, 1], [1, 0]]


def test_a_long_file_names_its_lines_below_a_cell_that_spans_some(tmp_path):
    lines = ["subject,action,note", '0,Stag,"a\nb"', *(f"{n},Hare," for n in range(1, 3000))]
    with pytest.raises(ValueError, match="line 3003: unknown action"):
        read_experiment(HUNT, write(tmp_path, "t.csv", "\n".join([*lines, "3000,Elk,"])))
    lines[2500], lines[2600] = '2499,Hare,"safe', '2599,Hare,"bold'
    with pytest.raises(ValueError, match="line 2502 has a quote that is never closed"):
        read_experiment(HUNT, write(tmp_path, "t.csv", "\n".join(lines)))


def test_stata_files_are_read_by_labels_or_by_the_numbers_behind_them(tmp_path):
    choices = pd.DataFrame({"subject": [1, 2, 3], "pick": [1, 2, np.nan], "female": [0, 1, 1]})
    labels = {"pick": {1: "Hare", 2: "Stag"}, "female": {0: "man", 1: "woman"}}
    choices.to_stata(tmp_path / "c.dta", write_index=False, value_labels=labels)
    for game, actions in (HUNT, ["Hare", "Stag"]), (Game(HUNT.payoffs), ["1", "2"]):
        with pytest.warns(UserWarning, match="1 missing choice .*line 3"):
            records = read_experiment(game, tmp_path, columns={"action": "pick"}).records
        assert records["action"].tolist() == actions
        assert records["female"].tolist() == ["man", "woman"]


def test_a_repeated_value_label_costs_no_other(tmp_path):
    choices = pd.DataFrame({"subject": [1, 2, 3], "role": [1, 2, 3], "action": "Heads"})
    labels = {"role": {1: "column", 2: "row", 3: "row"}}
    choices.to_stata(tmp_path / "c.dta", write_index=False, value_labels=labels)
    assert read_experiment(PENNIES, tmp_path).records["player"].tolist() == ["col", "row", "row"]


@pytest.mark.parametrize("saved", [{}, {"sep": ";", "decimal": ","}, {"sep": ";"}])
@pytest.mark.parametrize("late_cell", [None, "", "NA", "refused", "a\nb"])
def test_a_long_file_is_read_as_a_short_one_is(tmp_path, monkeypatch, saved, late_cell):
    rng = np.random.default_rng(0)
    choices = pd.DataFrame({"subject": range(3000), "action": rng.choice(["Stag", " Hare"], 3000)})
    choices["seconds"] = rng.exponential(5, 3000).round(2)
    choices["zip"] = [f"{number:05}" for number in range(3000)]
    choices["points"] = pd.Series(rng.integers(1000, size=3000), dtype=object)
    if late_cell is not None:
        choices.loc[2900, "points"] = late_cell
    path = write(tmp_path, "t.csv", choices.to_csv(index=False, **saved))
    quick = read_experiment(HUNT, path).records
    monkeypatch.setattr(long_text, "_SAMPLE_LINES", 10_000)
    pd.testing.assert_frame_equal(quick, read_experiment(HUNT, path).records)
    assert quick["seconds"].tolist() == choices["seconds"].tolist()


def test_a_damaged_stata_file_and_a_binary_xls_name_the_cause(tmp_path):
    with pytest.raises(ValueError, match="cannot be read as a Stata file"):
        read_experiment(HUNT, write(tmp_path, "c.dta", "subject,action\n1,Stag"))
    (tmp_path / "c.xls").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(100))
    with pytest.raises(ValueError, match="save it as .xlsx or .csv"):
        read_experiment(HUNT, tmp_path / "c.xls")


def test_lines_are_named_after_blank_and_quoted_ones(tmp_path):
    text = 'Choice\n\nsubject,action,note\n1,Stag,"a\n\nb"\n\n# more\nsubject,action,note\n2,Elk,'
    with pytest.raises(ValueError, match="line 10: unknown action"):
        read_experiment(HUNT, write(tmp_path, "t.csv", text))


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*'ab1,,,\n\n "#', "a,b,1\n", '"x,\ny"']), max_size=25))
def test_pandas_splits_text_as_the_csv_module_does(tmp_path_factory, monkeypatch, pieces):
    monkeypatch.setattr(long_text, "_SAMPLE_LINES", 20)
    path = write(
        tmp_path_factory.getbasetemp(), "any.csv", "x,y,z\n" + "1,2,3\n" * 60 + "".join(pieces)
    )

    def cells(table_below):
        try:
            (source,) = file_sources(path, len)
            table = table_below(source, source.head[0], Naming(()))
        except ValueError:
            return None
        columns = {header: distinct(column) for header, column in table.others.items()}
        return {name: [texts[code] for code in codes] for name, (codes, texts) in columns.items()}

    assert cells(TextSource.table_below) == cells(Source.table_below)


@given(st.lists(st.tuples(*[st.sampled_from([-1, 0, 1, 2, 10**15])] * 3), min_size=1))
def test_combinations_are_numbered_as_they_first_appear(lines):
    distinct = list(dict.fromkeys(lines))
    assert number_groups(list(np.array(lines).T)).tolist() == [
        distinct.index(line) for line in lines
    ]


def test_the_tables_that_were_misread(reference):
    folder = reference / "files"
    cases = pd.read_json(io.StringIO((folder / "expected.json").read_text())).T.dropna(
        subset="games"
    )
    assert len(cases) == 11
    for name, case in cases.iterrows():
        try:
            data = getattr(datasets, case["reader"])(folder / case["games"], folder / name)
        except ValueError:
            assert case["may_refuse"], name
        else:
            assert sorted(as_lists(data)) == sorted(case["right"]), name


@pytest.mark.parametrize(
    ("read", "files", "n_choices"),
    [
        (read_experiment, ["subjects/stewart"], 3456),
        (read_experiment, ["subjects/callaway/games.csv", "subjects/callaway/choices.csv"], 18_300),
        (read_experiment, ["subjects/callaway/games.csv", "subjects/callaway/counts.csv"], 30_500),
        (read_repeated_play, ["repeated"], 7000),
        (read_repeated_play, ["repeated/coordination"], 37_776),
        (read_repeated_play, ["repeated/dilemma"], 7358),
        (read_repeated_play, ["repeated/rps"], 21_600),
    ],
)
def test_real_studies_are_read_without_doubts(reference, read, files, n_choices):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Left out, with no choices")
        assert read(*(reference / name for name in files)).weights.sum() == n_choices
