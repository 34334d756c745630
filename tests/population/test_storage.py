import os
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gamelearn import GameSampler, PopulationLearner

DATA = Path(__file__).parents[1] / "data"
GAME = np.array([[[1, 0], [0.75, 0.5]], [[1, 0.75], [0, 0.5]]])


def test_a_file_of_format_1_opens_whole_and_trains_on():
    saved = PopulationLearner.load(DATA / "population_v1.npz")
    assert (
        saved.get_params()
        == PopulationLearner(
            [(), (3,), (4, 2)],
            n_generations=250,
            learning_rate=0.01,
            momentum=0.5,
            checkpoints=[0, 100],
            random_state=7,
        ).get_params()
    )
    assert (list(saved.checkpoints_), len(saved.history_)) == ([0, 100, 250], 3)
    np.testing.assert_allclose(saved.predict_proba(GAME), [0.3539196, 0.6460804], atol=1e-6)
    saved.partial_fit(GameSampler(2), n_generations=50)
    np.testing.assert_allclose(saved.predict_proba(GAME), [0.3581384, 0.6418616], atol=1e-4)


def test_generators_and_column_names_survive(tmp_path):
    games = pd.DataFrame(GameSampler(2).sample(20).reshape(20, 8), columns=list("abcdefgh"))
    learner = PopulationLearner(
        np.full((2, 1), 3), checkpoints={5}, random_state=np.random.default_rng(0)
    ).fit(games)
    learner.save(tmp_path / "p")
    loaded = PopulationLearner.load(tmp_path / "p")
    assert loaded.feature_names_in_.tolist() == list("abcdefgh")
    np.testing.assert_array_equal(
        *(each.partial_fit(games).transform(games) for each in (learner, loaded))
    )


def rewritten(path, **changes):
    with np.load(DATA / "population_v1.npz") as arrays:
        np.savez(path, **dict(arrays) | changes)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda p: p.write_bytes(b""), "truncated"),
        (lambda p: p.write_bytes((DATA / "population_v1.npz").read_bytes()[:3000]), "truncated"),
        (lambda p: np.savez(p, x=[1]), "something else"),
        (lambda p: rewritten(p, version=3), "version 3, which is newer"),
        (lambda p: rewritten(p, weights=np.zeros((3, 5), "f4")), "weights array is damaged"),
        (lambda p: rewritten(p, header="{}"), "not a whole"),
        (lambda p: rewritten(p, velocity=np.array([{}], dtype=object)), "not a whole"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, damage, message):
    damage(tmp_path / "p.npz")
    with pytest.raises(ValueError, match=message):
        PopulationLearner.load(tmp_path / "p.npz")


def test_a_failed_save_leaves_the_old_file(tmp_path, learner, monkeypatch):
    (tmp_path / "p.npz").write_bytes(b"old")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space.*p.npz"):
        learner.save(tmp_path / "p.npz")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_flipped_bit_is_refused_or_changes_nothing(tmp_path):
    """The bits are those of the arrays' and the archive's headers, which say how much to read."""
    learner = PopulationLearner([(40,)] * 4, n_generations=300, checkpoints=[100], random_state=0)
    learner.fit(GameSampler(3)).save(path := tmp_path / "p.npz")
    whole = path.read_bytes()
    places = [*range(len(whole) - 150, len(whole))]
    for name in b"weights.npy", b"history.npy":
        places += range(whole.index(name), whole.index(name) + 120)
    n_refused = 0
    for place, bit in product(places, range(8)):
        damaged = bytearray(whole)
        damaged[place] ^= 1 << bit
        path.write_bytes(damaged)
        try:
            loaded = PopulationLearner.load(path)
        except ValueError:
            n_refused += 1
            continue
        for generation, population in learner.checkpoints_.items():
            np.testing.assert_array_equal(
                loaded.checkpoints_[generation].weights, population.weights
            )
        np.testing.assert_array_equal(loaded._state.history.rows, learner._state.history.rows)
    assert n_refused > 1000


def test_a_file_that_expands_hugely_is_refused_unread(tmp_path):
    with np.load(DATA / "population_v1.npz") as arrays:
        np.savez_compressed(tmp_path / "packed.npz", **arrays)
        np.savez_compressed(
            tmp_path / "huge.npz", **dict(arrays) | {"weights": np.zeros(4_000_000)}
        )
    assert PopulationLearner.load(tmp_path / "packed.npz").n_generations_ == 250
    with pytest.raises(ValueError, match="unpacks to 32 MB, and the limit .* 20 MB"):
        PopulationLearner.load(tmp_path / "huge.npz")
