"""Downloads, from a server on loopback only."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from gamelearn.datasets import fetch_one_shot_games, fetch_zhu_games, read_experiment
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
    with HTTPServer(("127.0.0.1", 0), Handler) as own:
        vars(own).update(body=b"data", status=200, n_lost=0, n_requests=0)
        own.url = f"http://127.0.0.1:{own.server_port}/file"
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        yield own
        own.shutdown()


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


def test_the_lab_games_match_an_independent_transcription(server, tmp_path, reference):
    server.body = (reference / "upstream/one-shot-games/games.csv").read_bytes()
    fetched, other = (
        fetch_one_shot_games(data_home=tmp_path, url=server.url),
        read_experiment(reference / "human"),
    )
    assert fetched.views["study"].nunique() == 7
    assert "costa-gomesetal1998" not in set(fetched.views["study"])
    for study, game, counts in zip(fetched.views["study"], fetched.games, fetched.counts):
        assert study in fetched.description
        same = [
            c
            for g, c in zip(other.games, other.counts)
            if g.shape == game.shape and (g == game).all()
        ]
        # Counts that were rebuilt from rounded shares can be one off.
        assert min(np.abs(c - counts).max() for c in same) <= (study == "rogersetal2009")


def test_zhus_games_match_an_independent_tally(server, tmp_path, reference):
    def tallies(study):
        def first(game, counts):
            return min(
                (game[:, ::r, ::c].tolist(), counts[::r].tolist()) for r in (1, -1) for c in (1, -1)
            )

        return sorted(map(first, study.games, study.counts))

    server.body = (reference / "upstream/psych-201/prompts.jsonl.zip").read_bytes()
    fetched = fetch_zhu_games(data_home=tmp_path, url=server.url)
    assert tallies(fetched) == tallies(read_experiment(reference / "human").select(study="zpeg25"))
    assert fetched.views["game"].nunique() == 1208
