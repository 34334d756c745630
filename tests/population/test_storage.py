import os
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_run
from scipy.stats import norm
from sklearn.base import clone

from gamelearn import GameSampler, PopulationLearner
from gamelearn.population import (
    Adam,
    Agent,
    Equivariant,
    NetworkMatching,
    PartnerChoice,
    PovertyDeath,
    RandomDeath,
    VariableStep,
    WealthMatching,
)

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


def test_a_file_of_format_1_is_saved_again_in_the_latest_format(tmp_path):
    old = PopulationLearner.load(DATA / "population_v1.npz")
    assert old.checkpoints_[100].ages.tolist() == [100] * 3
    old.save(tmp_path / "p")
    new = PopulationLearner.load(tmp_path / "p")
    assert_same_run(*(each.partial_fit(GameSampler(2), n_generations=50) for each in (old, new)))


V2_PARAMS = {
    "topologies": [Equivariant((3, 3)), (4,), (4,), Equivariant((2,))],
    "n_generations": 250,
    "solver": Adam(beta_1=0.8),
    "matching": PartnerChoice(0.2),
    "turnover": RandomDeath(200, inherit=True),
    "n_rounds": 3,
    "memory": 1,
    "checkpoints": [0, 100],
    "random_state": 7,
}


def test_a_file_of_format_2_opens_whole_and_trains_on():
    saved = PopulationLearner.load(DATA / "population_v2.npz")
    assert saved.get_params() == PopulationLearner(**V2_PARAMS).get_params()
    assert (list(saved.checkpoints_), len(saved.history_)) == ([0, 100, 250], 3)
    sampler = GameSampler((2, 3))
    games = sampler.sample(50)
    unbroken = PopulationLearner(**V2_PARAMS).set_params(n_generations=300).fit(sampler)
    saved.partial_fit(sampler, n_generations=50)
    pd.testing.assert_frame_equal(saved.agents_, unbroken.agents_)
    np.testing.assert_allclose(saved.transform(games), unbroken.transform(games), atol=1e-4)


def test_a_file_of_format_3_opens_whole_and_knows_its_games():
    saved = PopulationLearner.load(DATA / "population_v3.npz")
    sampler = GameSampler(2, distribution=norm(0, 0.3), correlation=-0.6)
    unbroken = PopulationLearner([(2,)] * 2, n_generations=20, random_state=0).fit(sampler)
    games = saved.checkpoints_.last.test_games()
    np.testing.assert_array_equal(games, unbroken.checkpoints_.last.test_games())
    assert games.std() == pytest.approx(0.3, abs=0.01)
    np.testing.assert_allclose(saved.transform(games), unbroken.transform(games), atol=1e-4)


CELLWISE = [Equivariant((4, 4))] * 3 + [Equivariant((30,))] * 2


@pytest.mark.parametrize(
    ("params", "shapes"),
    [
        (V2_PARAMS, (2, 3)),
        ({"topologies": "equivariant", "solver": "conjugate_gradient"}, [2, (5, 3)]),
        (
            {"topologies": CELLWISE, "matching": "wealth", "turnover": PovertyDeath(2, 0.1)},
            [2, 3, 4],
        ),
        (
            {
                "topologies": [(5,)] * 4,
                "matching": NetworkMatching([(0, 1), (1, 2)]),
                "momentum": 0.5,
            },
            2,
        ),
        ({"topologies": [(5,)] * 3, "solver": VariableStep(0.1), "turnover": "poverty"}, 3),
        ({"topologies": [(5,)] * 3, "n_rounds": 70, "memory": 3}, 2),
    ],
)
def test_every_part_resumes_to_the_same_bits(tmp_path, params, shapes):
    whole = PopulationLearner(**params).set_params(n_generations=1300, random_state=0)
    parts, sampler = clone(whole), GameSampler(shapes)
    for count in 1, 98, 1, 1, 1199:
        parts.partial_fit(sampler, n_generations=count).save(tmp_path / "p")
        parts = PopulationLearner.load(tmp_path / "p")
    assert parts.get_params() == whole.get_params()
    assert_same_run(parts, whole.fit(sampler))


class Snobs(WealthMatching):
    def pair(self, society, rng):
        return super().pair(society, rng)[-1:]


def test_a_part_of_ones_own_is_not_saved_and_is_asked_for(tmp_path):
    games = GameSampler(2, random_state=0).sample(100)
    learner = PopulationLearner([()] * 4, matching=Snobs(), random_state=0).fit(games)
    learner.save(tmp_path / "p")
    PopulationLearner.load(tmp_path / "p").save(tmp_path / "p")
    without = PopulationLearner.load(tmp_path / "p")
    assert_same_run(without, learner)
    with pytest.raises(ValueError, match=r"load\(path, matching=Snobs"):
        without.partial_fit(games)
    again = PopulationLearner.load(tmp_path / "p", matching=Snobs())
    assert_same_run(again.partial_fit(games), learner.partial_fit(games))


class LevelOne(Agent):
    """Learns one number: how strongly to follow the mean payoff."""

    plays_any_game = True

    def layer_shapes(self, shape, memory):
        return [(1,)]

    def initialize(self, network, rng):
        pass

    def forward(self, network, games, last_actions):
        means = games[:, 0].mean(axis=2)
        return network[0] * means, means

    def backward(self, network, trace, error):
        return [np.array([(trace * error).sum()])]


def test_an_agent_of_ones_own_learns_and_is_passed_in_again(tmp_path):
    agents, sampler = [LevelOne(), Equivariant((3,))], GameSampler([2, (3, 4)])
    learner = PopulationLearner(agents, n_generations=200, learning_rate=0.3, random_state=0)
    learner.fit(sampler).save(tmp_path / "p")
    assert learner.checkpoints_.last.networks[0][0] > 1
    with pytest.raises(ValueError, match=r"agents of your own, LevelOne.*topologies=\["):
        PopulationLearner.load(tmp_path / "p")
    with pytest.raises(ValueError, match="holds the agents"):
        PopulationLearner.load(tmp_path / "p", topologies=agents[::-1])
    again = PopulationLearner.load(tmp_path / "p", topologies=[LevelOne(), Equivariant((3,))])
    assert_same_run(again.partial_fit(sampler), learner.partial_fit(sampler))


@pytest.mark.parametrize(
    "name", ["ids", "ages", "solver_vectors", "solver_scalars", "lives", "meetings"]
)
def test_each_array_of_format_2_is_checked(tmp_path, name):
    with np.load(DATA / "population_v2.npz") as arrays:
        damaged = arrays[name][:-1] if name != "solver_vectors" else arrays[name][:, :-1]
        np.savez(tmp_path / "p.npz", **dict(arrays) | {name: damaged})
    with pytest.raises(ValueError, match=f"its {name} array is damaged"):
        PopulationLearner.load(tmp_path / "p.npz")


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
        (lambda p: rewritten(p, version=4), "version 4, which is newer"),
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
