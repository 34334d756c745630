import numpy as np
import openpyxl
import pytest
from helpers import write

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
