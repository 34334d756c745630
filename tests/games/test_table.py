import json
import os
from fractions import Fraction
from functools import partial

import numpy as np
import openpyxl
import pytest
from grids import computed, cournot, exact
from helpers import integer_games, write
from hypothesis import given
from hypothesis import strategies as st

from gamelearn._utils import tables
from gamelearn.games import read_table

GAME = [[[3, 0.5, 1], [5, 1, -2]], [[3, 5, 0], [0, 1, 7]]]
LABELLED = {
    "quoted pairs": ',L,M,R\nU,"3,3","0.5,5","1,0"\nD,"5,0","1,1","-2,7"\n',
    "brackets and a corner": 'Row\\Col,L,M,R\nU,"(3, 3)","(0.5, 5)","(1, 0)"\n'
    'D,"(5, 0)","(1, 1)","(-2, 7)"',
    "unquoted brackets": ",L,M,R\nU,(3, 3),(0.5, 5),(1, 0)\nD,(5, 0),(1, 1),(-2, 7)",
    "semicolons": ";L;M;R\r\nU;3, 3;0,5, 5;1, 0\r\nD;5, 0;1, 1;\N{MINUS SIGN}2, 7\r\n",
    "semicolons inside": ",L,M,R\nU,3;3,0.5;5,1;0\nD,5;0,1;1,-2;7\n",
    "money": ",L,M,R\nU,$3;$3,$0.50;$5,$1;$0\nD,$5;$0,$1;$1,-$2;$7",
    "tabs and spaces": "\tL\tM\tR\nU\t3 3\t1/2 5\t1 0\nD\t5 0\t1 1\t-2 7\n",
    "title, gaps and margins": "Game 1,,,,\n,,,,\n,,L,M,R,\n\n"
    ",U,3 3,0.5 5,1 0,\n,D,5 0,1 1,-2 7,\n\nSource: me\n",
    "two matrices": "Row\n,L,M,R\nU,3,0.5,1\nD,5,1,-2\n\nColumn\n,L,M,R\nU,3,5,0\nD,0,1,7\n",
    "tidy": "Study\nRow;Column;Row Payoff;COL_PAYOFF\n"
    "U;L;3;3\nU;M;0,5;5\nu;R;1;0\nD;L;5;0\nD;M;1;1\nD;R;-2;7",
}
BARE = {
    "no labels": '"3,3","0.5,5","1,0"\n"5,0","1,1","-2,7"\n',
    "numbers as labels": ",1,2,3\n1,3 3,0.5 5,1 0\n2,5 0,1 1,-2 7\n",
    "two bare matrices": "3,0.5,1\n5,1,-2\n\n3,5,0\n0,1,7\n",
    "two numbered matrices": ",1,2,3\n1,3,0.5,1\n2,5,1,-2\n,1,2,3\n1,3,5,0\n2,0,1,7\n",
}


@pytest.mark.parametrize("text", LABELLED.values(), ids=LABELLED)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_tables_as_people_keep_them(tmp_path, text, encoding):
    game = read_table(write(tmp_path, "g.csv", text, encoding))
    np.testing.assert_array_equal(game.payoffs, GAME)
    assert (game.row_labels, game.col_labels) == (("U", "D"), ("L", "M", "R"))


@pytest.mark.parametrize("text", BARE.values(), ids=BARE)
def test_tables_without_names(tmp_path, text):
    np.testing.assert_array_equal(read_table(write(tmp_path, "g.csv", text)).payoffs, GAME)


def test_a_symmetric_matrix_may_list_its_columns_in_another_order(tmp_path):
    game = read_table(write(tmp_path, "g.csv", ",H,S\nS,0,4\nH,2,3"), matrix="symmetric")
    assert game.payoffs.tolist() == [[[4, 0], [3, 2]], [[4, 3], [0, 2]]]


def test_a_negative_action_is_the_same_with_a_decimal_point(tmp_path):
    text = "row,col,row_payoff,col_payoff\n-1,-1,4,4\n-1.0,1,0,3\n1,-1.0,3,0\n1.0,1.0,2,2"
    game = read_table(write(tmp_path, "g.csv", text))
    assert game.payoffs.tolist() == [[[4, 0], [3, 2]], [[4, 3], [0, 2]]]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for line in [["Hunt"], [], [None, "S", "H"], ["S", 4, 0], ["H", 3, 2.5]]:
        book.active.append(line)
    book.save(tmp_path / "g.xlsx")
    game = read_table(tmp_path / "g.xlsx", matrix="symmetric")
    np.testing.assert_array_equal(game.payoffs, [[[4, 0], [3, 2.5]], [[4, 3], [0, 2.5]]])


@pytest.mark.parametrize(
    "text",
    [
        "4,0\n3,2\n",
        "4;0\n\n3;2\n",
        ",1,2\n1,4,0\n2,3,2",
        "effort,1,2\n1,4,0\n2,3,2",
        "S,H\n4,0\n3,2",
    ],
)
def test_one_matrix_must_be_explained(tmp_path, text):
    path = write(tmp_path, "g.csv", text)
    with pytest.raises(ValueError, match="matrix='symmetric'"):
        read_table(path)
    np.testing.assert_array_equal(
        read_table(path, matrix="zero_sum").payoffs[1], [[-4, 0], [-3, -2]]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "empty"),
        ("just,words\n", "no payoffs"),
        (",L,R\nU,1 1,2 2\nD,3 3\nE,4 4,5 5", "line 3 ends in column 2"),
        (",L,R\nU,1 1,2 2\nD,3 3,x", "line 3: 'x' is not a pair"),
        (",L,R\nU,1 1,2 2\nD,x y,x y", "line 3"),
        (",L,R\nU,1 1,2 2\nM,,\nD,3 3,4 4", "line 3"),
        (",L,R\nU,1 1,2 2\nD,,4 4", "line 3"),
        (",L,R\nU,x,x\nD,1 1,2 2", "line 2 has no payoffs"),
        (",L,R\nU,1 1,2 2\nD,,", "line 3 has no payoffs"),
        (",L,R\nU,x,2 2\nD,y,4 4", "line 2"),
        (",L,R\nU,1,1,2,2\nD,3,3,4,4", "names 2 columns"),
        ("row,col,row_payoff,col_payoff\na,a,1,1\nb,b,1,1", "missing the payoff cell in row 'a'"),
        ("row,col,row_payoff,col_payoff\na,a,1,1\na,a,1,1", "line 3 is a duplicate"),
        ('row,col,row_payoff,col_payoff\na,a,"1,200",1', "line 2: .*'1,200' is ambiguous"),
        ("row,col,row_payoff\na,a,1", "needs the columns"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(write(tmp_path, "g.csv", text))


HUNT = [[[4, 0], [3, 2]], [[4, 3], [0, 2]]]
ONE_MATRIX = {
    "pandas to_csv": ",0,1\n0,4,0\n1,3,2\n",
    "pandas with an index's name": "action,S,H\n1,4,0\n2,3,2\n",
    "pandas printed": "   0  1\n0  4  0\n1  3  2\n",
    "pandas printed with long labels": "          Go out  Stay in\nAction 1       4        0\n"
    "Action 2       3        2\n",
    "R write.csv": '"","V1","V2"\n"1",4,0\n"2",3,2\n',
    "R write.table": '"V1" "V2"\n"1" 4 0\n"2" 3 2\n',
    "R write.table with commas": '"V1","V2"\n"1",4,0\n"2",3,2\n',
    "R write.table with numbered actions": '"10" "20"\n"10" 4 0\n"20" 3 2\n',
    "savetxt with commas": "# A,B\n4.0e+00,0.0e+00\n3.0e+00,2.0e+00\n",
    "R printed": "     [,1] [,2]\n[1,]    4    0\n[2,]    3    2\n",
    "savetxt with a header": "# 2 x 2\n4.000e+00 0.000e+00\n3.000e+00 2.000e+00\n",
    "markdown": "| | S | H |\n|---|--:|--:|\n| S | 4 | 0 |\n| H | 3 | 2 |\n",
    "a corner that says so": "Row\\Col,1,2\nU,4,0\nD,3,2\n",
    "labels of both kinds": ",Out,1\nOut,4,0\n1,3,2\n",
    "labels with units": ";10 %;20 %\n10 %;4;0\n20 %;3;2\n",
    "units under a corner": "tax,0%,10%\n5%,4,0\n15%,3,2\n",
    "labels with spaces": "Go out 4 0\nStay in 3 2\n",
    "names around": ",,Firm 2,\n,,10,20\nFirm 1,10,4,0\n,20,3,2\n",
    "a dated title": "My study, 2026\n2026-01-02\n,1,2\n1,4,0\n2,3,2\n\nSource: page 3\n",
    "pandas printed with named axes": "q2  1  2\nq1      \n1   4  0\n2   3  2\n",
    "pandas printed with a named index": "   S  H\nq      \n1  4  0\n2  3  2\n",
    "comments with commas": ",L,R\nU,4,0\n# M,2,2\nD,3,2\n# Prize 10, cost 2\n",
    "a corner that is no comment": "# of firms,1,2\n1,4,0\n2,3,2\n",
    "a title above spaces": "Game 1\n4 0\n3 2\n",
    "a size line": "2 2\n\n4 0\n3 2\n",
    "tabs that align": "4\t\t0\n3\t2\n",
}
BOTH_PLAYERS = {
    "lrsnash": "2 2\n\n4 0\n3 2\n\n4 3\n0 2\n\nA stag hunt, with 3 equilibria\n",
    "lrsnash without gaps": "2 2\n4 0\n3 2\n4 3\n0 2\n",
    "lrsnash with tabs and ratios": "2 2\n8/2\t0\n3\t2\n\n4\t3\n0\t2\n",
    "named matrices": "Player 1\n4 0\n3 2\nPlayer 2\n4 3\n0 2\n",
    "double spacing": "4,0\n\n3,2\n\n\n\n4,3\n\n0,2\n",
    "repeated labels": "S,4,0\nH,3,2\nS,4,3\nH,0,2\n",
    "headers alone": "S,H\n4,0\n3,2\nS,H\n4,3\n0,2\n",
    "spaced pairs with labels": "   S     H\nS  4, 4  0, 3\nH  3, 0  2, 2\n",
    "spaced brackets": "(4, 4) (0, 3)\n(3, 0) (2, 2)\n",
    "numbered pairs": "1 2\n1 4,4 0,3\n2 3,0 2,2\n",
    "pairs that could be decimals, but are symmetric": "4,4;0,3\n3,0;2,2\n",
    "tidy as pandas prints it": "  row col  row_payoff  col_payoff\n0 S S 4 4\n1 S H 0 3\n"
    "2 H S 3 0\n3 H H 2 2\n",
    "tidy with spaces": "row col row_payoff col_payoff\nS S 4 4\nS H 0 3\nH S 3 0\nH H 2 2\n",
}


@pytest.mark.parametrize("text", ONE_MATRIX.values(), ids=ONE_MATRIX)
@pytest.mark.parametrize("matrix", ["symmetric", "zero_sum"])
def test_one_matrix_as_programs_and_people_write_it(tmp_path, text, matrix):
    path = write(tmp_path, "g.txt", text)
    assert read_table(path, matrix=matrix).payoffs[0].tolist() == HUNT[0]
    with pytest.raises(ValueError, match="one 2x2 matrix"):
        read_table(path)


@pytest.mark.parametrize("text", BOTH_PLAYERS.values(), ids=BOTH_PLAYERS)
def test_both_players_as_programs_and_people_write_them(tmp_path, text):
    assert read_table(write(tmp_path, "g.txt", text)).payoffs.tolist() == HUNT


@pytest.mark.parametrize(
    ("text", "matrix", "message"),
    [
        ("price,1,2\nU,4,0\nD,3,2", "zero_sum", "can be read as one 3x2 .* corner cell empty"),
        ("price,Low,High\n1,4,0\n2,3,2", "zero_sum", "can be read as"),
        ("0,1\n4,0\n3,2", "zero_sum", "can be read as"),
        ("Low High\n10 4 0\n20 3 2", "zero_sum", "line 1 names 2 columns"),
        ("4,4 0,3\n3,0 2,2", "symmetric", "can be read as 2x2 pairs"),
        ("4 0\n3 2\n\n4 3\n0 2", "zero_sum", "two 2x2 matrices"),
        ("1,5;2,5\n3,5;1,1", None, "line 1: '1,5' is ambiguous.*decimal comma"),
        ("1 200;1 500\n2 100;3 100", "symmetric", "'1 200' is ambiguous.*thousands"),
        (",L,R\nU,4,0\nD,3,2\n\n7,8,9", "zero_sum", "line 5: '7'"),
        (",L,R\nU,4,0\nD,3,2\n\nPrize,10", "zero_sum", "line 5"),
        (",L,R\nU,4,0,best\nD,3,2", "zero_sum", "line 2: 'best'"),
        (",L,R,All\nU,4,0,4\nD,3,2,5", "zero_sum", "column 'All' seems to hold totals"),
        (",0,1\n3,2,7\n1,1,2", "zero_sum", "line 1"),
        (",10,20\n10,,0\n20,3,2", "zero_sum", "line 2, column 2 is empty"),
        (",10,20\n10,4,\n20,3,", "zero_sum", "line"),
        ("U,4,0,safe\nD,3,2,bold", "zero_sum", "line 1: 'safe' stands after the payoffs"),
        ("U,4,0,best\nM,1,1\nD,3,2", "zero_sum", "line 1: 'best'"),
        (',L,R\nT,"2,1","0,0"\nB,"0,0","1,2"', "symmetric", "can be read as 2x2 pairs"),
        ("[3, 0]\n[5, 1]", "symmetric", "line 1"),
        (",L,R,Min\nT,3,0,0\nB,5,1,1", "zero_sum", "totals"),
        ("Player 2,L,R\nT,2,6\nB,1,4\n\nPlayer 1,L,R\nT,3,0\nB,5,1", None, "Put it first"),
        ("# Column\n2 6\n1 4\n\n# Row\n3 0\n5 1", None, "Put it first"),
        (",a1,a2,u1,u2\n0,1,1,3,2\n1,2,2,0,6\n2,2,1,5,1\n3,1,2,1,4", "symmetric", "row_payoff"),
        ("state Low Mid\neffort\n1 3 0\n2 5 1", "zero_sum", "line 1"),
        ("Player 1\n3 0\n5 1\nPlayer 2\n2 6\n1 4", "zero_sum", "two 2x2 matrices"),
        ("Stag hunt\neffort 1 2\nM 4 0\nD 3 2", "zero_sum", "can be read as"),
        ("4 0\n3 2\nnan nan", "zero_sum", "line 3 has no payoffs"),
        ("nan 0 1\nnan 2 3", "zero_sum", "line 2"),
        ("4* 0 1\n3* 2 3", "zero_sum", "'4\\*'|'3\\*'"),
        ("2-Jan,3-Feb\n4,0\n3,2", "zero_sum", "line 1: '2-Jan' is a date"),
        ("\tA\tB\tC\nA\t\t1\t2\nB\t3\t\t4\nC\t5\t6\t", "zero_sum", "line"),
        ("3 3\n\n4 0 1\n3 2 1\n\n4 3 1\n0 2 1", None, "size line says 3x3"),
        ("Column player\n4,3\n0,2\nRow player\n4,0\n3,2", None, "Put it first"),
        (",L,R\nU,4,0\nD,3,2\n\n,U,D\nL,4,0\nR,3,2", None, "the first one's labels"),
        (
            "own,other,u1,u2\n1,1,4,4\n1,2,0,3\n2,1,3,0\n2,2,2,2",
            "symmetric",
            "row, col, row_payoff",
        ),
        ("i,j,u,v\n1,1,4,4\n1,2,0,3\n2,1,3,0\n2,2,2,2", "symmetric", "row, col, row_payoff"),
        ("me,you,mine,yours\nS,S,4,4\nS,H,0,3\nH,S,3,0\nH,H,2,2", None, "row, col, row_payoff"),
        (',L,R\nU,"4, 4","0, 3"\nD,"3, 0","2, 2', None, "line 3 has a quote that is never closed"),
        ('4 0\n3 "2', "zero_sum", "line 2 has a quote"),
    ],
)
def test_what_has_no_reading_or_several_is_refused(tmp_path, text, matrix, message):
    with pytest.raises(ValueError, match=message):
        read_table(write(tmp_path, "g.txt", text), matrix=matrix)


@given(
    integer_games(smallest=2),
    st.sampled_from(",;\t "),
    st.sampled_from([str, "a{}".format, "{}0".format]),
    st.booleans(),
    st.sampled_from(["", "A game\n", "Study 2\n\n"]),
)
def test_a_labelled_game_reads_back(tmp_path, game, separator, label, in_pairs, title):
    def table(cells):
        lines = [["", *map(label, range(1, len(cells[0]) + 1))]]
        lines += [[label(i + 1), *map(str, row)] for i, row in enumerate(cells)]
        return "".join(separator.join(line) + "\n" for line in lines)

    pairs = [[f'"{a}, {b}"' for a, b in zip(*rows)] for rows in zip(*game)]
    text = table(pairs) if in_pairs else f"{table(game[0])}\n{table(game[1])}"
    np.testing.assert_array_equal(read_table(write(tmp_path, "g.txt", title + text)).payoffs, game)


@given(integer_games(smallest=2), st.sampled_from(",; "), st.booleans(), st.data())
def test_a_spoiled_payoff_never_gives_a_game(tmp_path, game, separator, is_labelled, data):
    cells = game[0].astype(object)
    place = tuple(data.draw(st.integers(0, n - 1)) for n in cells.shape)
    cells[place] = data.draw(st.sampled_from(["?", "NaN", "4*", "1.2.3", "#REF!", "3-Feb"]))
    lines = [[*map(str, row)] for row in cells]
    if is_labelled:
        lines = [["", *"ABCD"[: cells.shape[1]]], *([a, *row] for a, row in zip("WXYZ", lines))]
    path = write(tmp_path, "g.txt", "\n".join(map(separator.join, lines)))
    with pytest.raises(ValueError, match="line"):
        read_table(path, matrix="zero_sum")


@pytest.mark.parametrize("form", ["%.18e", "%.15g", "%s"])
def test_printed_floats_keep_their_ties(tmp_path, form):
    np.savetxt(tmp_path / "g.txt", computed(cournot, 7)[0], form)
    game = read_table(tmp_path / "g.txt", matrix="symmetric")
    np.testing.assert_array_equal(game.fractions, exact(cournot, 7))


@pytest.mark.parametrize("labels", ["U M D", "u m d", "a1 b1 c1", "Top Middle Bottom", "s1 s2 s3"])
def test_a_first_row_that_rises_is_no_header_under_an_actions_label(tmp_path, labels):
    text = "{},1,2\n{},4,0\n{},3,2".format(*labels.split())
    assert read_table(write(tmp_path, "g.csv", text), matrix="zero_sum").payoffs.shape == (2, 3, 2)


def test_a_file_of_other_things_is_refused_at_once(tmp_path):
    with pytest.raises(ValueError, match="more than 200 lines"):
        read_table(write(tmp_path, "g.txt", "1 2\nword\n" * 300))


@pytest.mark.parametrize(
    "text", ["Left,Middle,Right\n7,0,2\n5,1,9\n4,4,6", ",1,2,3\n30,7,0,2\n20,5,1,9\n0,4,4,6"]
)
def test_falling_numbers_as_payoffs_and_as_labels(tmp_path, text):
    game = read_table(write(tmp_path, "g.csv", text), matrix="zero_sum")
    assert game.payoffs[0].tolist() == [[7, 0, 2], [5, 1, 9], [4, 4, 6]]


@pytest.mark.skipif(os.name != "posix", reason="the pipe is opened by its name under /dev/fd")
def test_a_pipe_past_the_limit_is_refused_and_not_cut_short(monkeypatch):
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", len("4,0\n3,2\n"))
    source, sink = os.pipe()
    os.write(sink, b"4,0\n3,2\n1,1\n")
    os.close(sink)
    with pytest.raises(ValueError, match="limit"):
        read_table(f"/dev/fd/{source}", matrix="zero_sum")
    os.close(source)


def test_typed_numbers_stay_exact(tmp_path):
    path = write(tmp_path, "g.csv", f"{2**60},{2**60 + 1}\n1/3,0.333333333333")
    assert len(set(read_table(path, matrix="zero_sum").fractions[0].flat)) == 4


def test_the_reference_tables(reference):
    cases = json.loads((reference / "files/expected.json").read_text())
    cases = {name: case for name, case in cases.items() if case["reader"] == "read_table"}
    assert len(cases) == 19
    for name, case in cases.items():
        read = partial(read_table, reference / "files" / name, matrix=case.get("matrix"))
        if case["may_refuse"] and name != "numbered_columns.csv":
            with pytest.raises(ValueError, match=name):
                read()
        else:
            right = [[[*map(Fraction, row)] for row in side] for side in case["right"]]
            assert read().fractions.tolist() == right, name


@pytest.mark.parametrize("matrix", [None, "symmetric"])
def test_pairs_with_a_slash_are_not_taken_for_ratios(tmp_path, matrix):
    path = tmp_path / "game.csv"
    path.write_text(",A,B\nA,45/45,5/35\nB,35/5,30/30\n")
    with pytest.raises(ValueError, match='write "45, 45"'):
        read_table(path, matrix=matrix)


@pytest.mark.parametrize(
    ("cells", "pair"),
    [
        ("4/4,0/3\nB,3/0,2/2", "4, 4"),
        ("€4/€4,€1/€3\nB,€3/€1,€2/€2", "4, 4"),
        ("4.5/4.5,1/3\nB,3/1,2/2", "4.5, 4.5"),
        ("4/4,-1/3\nB,3/-1,2/2", "3, -1"),
        ("4 / 4,1 / 3\nB,3 / 1,2 / 2", "4, 4"),
        ("4.5/4.5,0.5/3.5\nB,3.5/0.5,2.5/2.5", "4.5, 4.5"),
    ],
)
def test_any_pairs_with_a_slash_are_told_how_to_write_them(tmp_path, cells, pair):
    path = tmp_path / "game.csv"
    path.write_text(f",A,B\nA,{cells}\n", encoding="utf-8")
    with pytest.raises(ValueError, match=f'"{pair}"'):
        read_table(path, matrix="symmetric")


def test_a_ratio_beside_a_number_is_not_blamed_for_another_cell(tmp_path):
    path = tmp_path / "game.csv"
    path.write_text("1/3,5\n2,4x\n")
    with pytest.raises(ValueError, match="'4x'"):
        read_table(path, matrix="symmetric")


@pytest.mark.parametrize("cells", ["1/2,1/4\n3/4,1/8", "4/8,2/8\n6/8,1/8"])
def test_a_matrix_of_ratios_is_read(tmp_path, cells):
    path = tmp_path / "game.csv"
    path.write_text(cells)
    assert read_table(path, matrix="symmetric").payoffs[0].tolist() == [[0.5, 0.25], [0.75, 0.125]]
