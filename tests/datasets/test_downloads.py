"""Downloads, from a server on loopback only."""

import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from gamelearn.datasets import (
    _one_shot_games,
    _zhu,
    fetch_one_shot_games,
    fetch_zhu_games,
    read_experiment,
)
from gamelearn.datasets._download import download


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.n_requests += 1
            self.send_response(self.server.status)
            self.send_header("Content-Length", str(len(self.server.body) + self.server.n_lost))
            self.end_headers()
            self.wfile.write(self.server.body)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        vars(httpd).update(body=b"data", status=200, n_lost=0, n_requests=0)
        httpd.url = f"http://127.0.0.1:{httpd.server_port}/file"
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


@pytest.fixture
def fetch_made_up(server, tmp_path, monkeypatch):
    """Fetches a data set whose file, and so its checksum, is replaced by a made-up one."""

    def fetch_from(fetch, module, body):
        server.body = body
        monkeypatch.setattr(module, "_SHA256", hashlib.sha256(body).hexdigest())
        return fetch(data_home=tmp_path, url=server.url, progress=False)

    return fetch_from


def test_a_file_is_fetched_once(server, tmp_path):
    for _ in range(2):
        path = download(server.url, hashlib.sha256(b"data").hexdigest(), "f", tmp_path, True)
    assert (path.read_bytes(), server.n_requests) == (b"data", 1)


@pytest.mark.parametrize("fetch", [fetch_one_shot_games, fetch_zhu_games])
@pytest.mark.parametrize(
    ("fault", "message"), [({}, "SHA256"), ({"n_lost": 100}, "broken"), ({"status": 404}, "404")]
)
def test_a_bad_download_leaves_nothing(server, tmp_path, fetch, fault, message):
    vars(server).update(fault)
    with pytest.raises(OSError, match=f"Could not fetch.*{message}"):
        fetch(data_home=tmp_path, url=server.url, progress=False)
    assert not list(tmp_path.iterdir())


# The layout and the studies' names are those of the real file. All numbers are invented.
LAB_GAMES = [
    "paper,game,matrixrow,matrixcol,choicerow,choicecol,shape,symmetric,subjects,unique",
    "stahlwilson1994,1,1 2; 3 4,,5 12; 7 12,,2 2,1,,1",
    "costa-gomesetal1998,2a,1 2; 3 4,5 6; 7 8,1 3; 2 3,2 3; 1 3,2 2,0,,1",
    "goereeholt2001,wide,1 2 3; 4 5 -6,7 8 9; 10 11 12,72; 28,14; 43; 43,2 3,0,14,1",
    "haruvystahl1998,1,1 2; 3 4,,5 12; 7 12,,2 2,1,,1",
    "haruvyetal2001,10,9 8; 7 6,,4 99; 0 99,,2 2,1,,1",
    "haruvystahl2007,7,1 2 3; 4 5 25; 7 8 25,,1 6; 2 6; 3 6,,3 3,1,,1",
    "haruvystahl2007,8,1 2 3; 4 5 25; 7 8 25,,3 6; 2 6; 1 6,,3 3,1,,1",
    "rydvalortmann2005,1,1 2; 3 4,,0.5; 0.5,,2 2,1,,1",
    "stahlharuvy2008,7,0 1; 2 0,,8 9; 1 9,,2 2,1,,1",
    "stahlharuvy2008,10,1 2; 3 4,,5 12; 7 12,,2 2,1,,1",
    "rogersetal2009,thirds,1 0 0; 0 2 0; 0 0 3,,0.33; 0.33; 0.33,,3 3,1,10,1",
]


def symmetric(matrix):
    return [matrix, np.transpose(matrix).tolist()]


def test_the_lab_games_are_parsed_corrected_and_left_out_as_described(fetch_made_up):
    body = "\r".join(LAB_GAMES).encode()  # the real file ends its lines so
    study = fetch_made_up(fetch_one_shot_games, _one_shot_games, body)
    wide_for_row = [[[1, 2, 3], [4, 5, -6]], [[7, 8, 9], [10, 11, 12]]]
    wide_for_col = [[[7, 10], [8, 11], [9, 12]], [[1, 4], [2, 5], [3, -6]]]
    expected = [
        ("stahlwilson1994", "1", "row", symmetric([[1, 2], [3, 4]]), [5, 7]),
        # These are percentages, of 7 subjects in each role.
        ("goereeholt2001", "wide", "row", wide_for_row, [5, 2]),
        ("goereeholt2001", "wide", "col", wide_for_col, [1, 3, 3]),
        # The total of 99 is not used.
        ("haruvyetal2001", "10", "row", symmetric([[9, 8], [7, 6]]), [4, 0]),
        # One payoff of one game is corrected.
        ("haruvystahl2007", "7", "row", symmetric([[1, 2, 3], [4, 5, 55], [7, 8, 25]]), [1, 2, 3]),
        ("haruvystahl2007", "8", "row", symmetric([[1, 2, 3], [4, 5, 25], [7, 8, 25]]), [3, 2, 1]),
        ("stahlharuvy2008", "7", "row", symmetric([[0, 1], [2, 0]]), [8, 1]),
        # Rounding each share would lose one of the 10 subjects.
        ("rogersetal2009", "thirds", "row", symmetric(np.diag([1, 2, 3]).tolist()), [4, 3, 3]),
    ]
    assert_has_views(study, expected)


def transcript(*trials):
    """One subject's line. A trial is the payoff pairs in AC, AD, BC and BD, and the key pressed."""
    text = ""
    for pairs, key in trials:
        text += "A new game, with Row A and Row B.\n"
        for (row, col), (mine, theirs) in zip(["AC", "AD", "BC", "BD"], pairs):
            text += (
                f"If you choose Row {row} and your opponent chooses Column {col}, "
                f"you receive {mine} and your opponent receives {theirs}.\n"
            )
        text += f"You press <<{key}>>.\n"
    return json.dumps({"text": text, "participant": "made up"})


def test_zhus_shuffles_are_undone_and_the_roles_joined(fetch_made_up):
    plain = [(1, 5), (2, 6), (3, 7), (4, 18)]
    rows_swapped = [(3, 7), (4, 18), (1, 5), (2, 6)]
    cols_swapped = [(2, 6), (1, 5), (4, 18), (3, 7)]
    both_swapped = [(4, 18), (3, 7), (2, 6), (1, 5)]
    other_role = [(5, 1), (7, 3), (6, 2), (18, 4)]
    other_role_rows_swapped = [(6, 2), (18, 4), (5, 1), (7, 3)]
    hunt = [(40, 40), (0, 30), (30, 0), (20, 20)]
    subjects = [
        transcript((plain, "A"), (rows_swapped, "B"), (other_role, "B"), (hunt, "A")),
        transcript((plain, "A"), (cols_swapped, "A"), (other_role_rows_swapped, "A")),
        transcript((both_swapped, "A")),
    ]
    body = io.BytesIO()
    with zipfile.ZipFile(body, "w") as archive:
        archive.writestr("prompts.jsonl", "\n".join(subjects))
    study = fetch_made_up(fetch_zhu_games, _zhu, body.getvalue())
    # Of the ways to print a game, the one whose payoffs sort first is kept. In a symmetric game
    # both roles are one, which is called col.
    expected = [
        ("zhuetal2025", "1", "col", [[[30, 20], [40, 0]], [[0, 20], [40, 30]]], [0, 1]),
        ("zhuetal2025", "2", "col", [[[5, 7], [6, 18]], [[1, 3], [2, 4]]], [0, 2]),
        ("zhuetal2025", "2", "row", [[[1, 2], [3, 4]], [[5, 6], [7, 18]]], [4, 1]),
    ]
    assert_has_views(study, expected)


def assert_has_views(study, expected):
    """Compare all of an experiment with a study, game, player, payoffs and counts for each view."""
    views = study.views
    payoffs = [game.tolist() for game in study.games]
    counts = [view_counts.tolist() for view_counts in study.counts]
    assert list(zip(views["study"], views["game"], views["player"], payoffs, counts)) == expected
    assert views["n_choices"].tolist() == [sum(view_counts) for view_counts in counts]
    assert list(study.records) == ["study", "game", "player", "action", "count"]
    assert study.records.to_numpy().tolist() == [
        [name, game, player, str(action), count]
        for name, game, player, _, view_counts in expected
        for action, count in enumerate(view_counts, start=1)
    ]


@pytest.fixture(scope="module")
def transcribed(reference):
    return read_experiment(reference / "human")


def test_the_lab_games_match_an_independent_transcription(server, tmp_path, reference, transcribed):
    server.body = (reference / "upstream/one-shot-games/games.csv").read_bytes()
    fetched = fetch_one_shot_games(data_home=tmp_path, url=server.url)
    assert fetched.views["study"].nunique() == 7
    assert "costa-gomesetal1998" not in set(fetched.views["study"])
    for study, game, counts in zip(fetched.views["study"], fetched.games, fetched.counts):
        assert study in fetched.description
        same = [
            c
            for g, c in zip(transcribed.games, transcribed.counts)
            if g.shape == game.shape and (g == game).all()
        ]
        # Counts that were rebuilt from rounded shares can be one off.
        assert min(np.abs(c - counts).max() for c in same) <= (study == "rogersetal2009")


def test_zhus_games_match_an_independent_tally(server, tmp_path, reference, transcribed):
    def tallies(study):
        def first(game, counts):
            return min(
                (game[:, ::r, ::c].tolist(), counts[::r].tolist()) for r in (1, -1) for c in (1, -1)
            )

        return sorted(map(first, study.games, study.counts))

    server.body = (reference / "upstream/psych-201/prompts.jsonl.zip").read_bytes()
    fetched = fetch_zhu_games(data_home=tmp_path, url=server.url)
    assert tallies(fetched) == tallies(transcribed.select(study="zpeg25"))
    assert fetched.views["game"].nunique() == 1208
