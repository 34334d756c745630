import json
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from helpers import integer_games, write
from hypothesis import given
from hypothesis import strategies as st

from gamelearn.games import Game, read_nfg, write_nfg

HEADER = 'NFG 1 R "t" { "a" "b" } '
OUTCOMES = (
    'NFG 1 D "a \\"b\\"" { "x" "y" }\n{ { "U" "D" } { "L" } } "note"\n{ { "w" 1/3, -.5, } }\n1 0\n'
)


def test_the_first_players_action_varies_fastest(tmp_path):
    game = read_nfg(write(tmp_path, "g.nfg", HEADER + "{ 3 2 } 1 -1 2 -2 3 -3 4 -4 5 -5 6 -6"))
    np.testing.assert_array_equal(game.payoffs[0], [[1, 4], [2, 5], [3, 6]])
    np.testing.assert_array_equal(game.payoffs[1], -game.payoffs[0])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_outcomes_labels_and_windows_files(tmp_path, encoding):
    text = OUTCOMES.replace("\n", "\r\n").replace('"U"', '"Über"')
    game = read_nfg(write(tmp_path, "g.nfg", text, encoding))
    assert (game.title, game.row_labels, game.description) == ('a "b"', ("Über", "D"), "note")
    assert game.fractions.ravel().tolist() == [Fraction(1, 3), 0, Fraction(-1, 2), 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected 'NFG'"),
        ('NFG 1 R "t" { "a" "b" "c" } { 1 1 1 } 0 0 0', "3 players"),
        (HEADER + "{ 1 2 }\n1 2 3", "line 2: too few payoffs"),
        (HEADER + "{ 1 1 }\n1 2\n3", "line 3: too many payoffs"),
        (HEADER + "{ 1 1 }\n\n1 nan", "line 3: expected a payoff; found 'nan'"),
        (HEADER + "{ 1 1 } 1/0 1", "found '1/0'"),
        (HEADER + "{ 1 1 } 1e999 1", "found '1e999'"),
        (HEADER + "{ 0 1 }", "from 1 up"),
        (HEADER + '{ 1 1 } { { "" 1 2 } } 2', "outcome number from 0 to 1"),
        (HEADER + '{ 1 1 } { { "" 1 } } 1', "1 payoffs, not 2"),
        ('NFG 1 R "open', "never closed"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_nfg(write(tmp_path, "g.nfg", text))


def test_a_huge_header_takes_no_memory(tmp_path):
    path = write(tmp_path, "g.nfg", HEADER + "{ 1000000000 1000000000 } 1 2")
    tracemalloc.start()
    with pytest.raises(ValueError, match="too few"):
        read_nfg(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


@given(integer_games(), st.sampled_from([1, Fraction(1, 7), 0.1, 1e20, 1e-9, np.pi]), st.text())
def test_a_written_game_reads_back(tmp_path, payoffs, unit, title):
    title = title.replace("\r", "").replace("\0", "") + "."
    labels = [f'{i} "x" \\ y' for i in range(payoffs.shape[1])]
    game = Game(payoffs * unit, title=title, row_labels=labels if len(title) % 2 else None)
    write_nfg(game, tmp_path / "g.nfg")
    assert read_nfg(tmp_path / "g.nfg") == game
    assert "e+" not in (tmp_path / "g.nfg").read_text().rpartition("}")[2]


@given(st.data())
def test_a_damaged_file_gives_a_game_or_our_error(tmp_path, data):
    text = bytearray(data.draw(st.sampled_from([OUTCOMES, HEADER + "{ 2 1 } 1 2 3 4"])).encode())
    for _ in range(data.draw(st.integers(1, 4))):
        at = data.draw(st.integers(0, len(text)))
        patch = st.binary(max_size=3) | st.sampled_from([b'"', b"{", b"}", b"9", b"/", b"e"])
        text[at : at + data.draw(st.integers(0, 4))] = data.draw(patch)
    (tmp_path / "g.nfg").write_bytes(text)
    try:
        outcome = f"{read_nfg(tmp_path / 'g.nfg').payoffs.ndim} axes"
    except ValueError as error:
        outcome = str(error)
    assert outcome == "3 axes" or outcome.startswith(str(tmp_path))


def test_gambits_files(reference):
    expected = json.loads((reference / "nfg/expected.json").read_text())
    assert len(expected) == 44
    for name, entry in expected.items():
        matrices = [[[Fraction(cell) for cell in row] for row in entry[side]] for side in "AB"]
        game = read_nfg(reference / "nfg" / name)
        assert (game.fractions.tolist(), game.title) == (matrices, entry["title"]), name


@pytest.mark.parametrize(
    ("labels", "written"),
    [
        (["2", "3", "4"], '"2.0" "3.0" "4.0"'),
        (["0", "1", "2"], '"0" "1" "2"'),
        (["Coopérer", " a  b", "合"], '"Cooperer" "a b" "U+5408"'),
        (["é", "e", "e\\"], '"e_1" "e_2" "e/_3"'),
    ],
)
def test_labels_are_written_as_gambit_takes_them_and_read_back_whole(tmp_path, labels, written):
    game = Game(np.ones((2, 3, 1)), row_labels=labels, players=("2", "1"), title="Jeu répété")
    write_nfg(game, path := tmp_path / "g.nfg")
    assert f'"Jeu repete" {{ "2.0" "1.0" }} {{ {{ {written} }}' in path.read_text("ascii")
    assert read_nfg(path) == game


def test_a_label_that_was_edited_in_gambit_stays_edited(tmp_path):
    write_nfg(Game(np.ones((2, 2, 1)), row_labels=["é", "b"]), path := tmp_path / "g.nfg")
    path.write_text(path.read_text().replace('"b"', '"c"'))
    assert read_nfg(path).row_labels == ("e", "c")
