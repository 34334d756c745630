import os
import signal
import threading
import time

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from scipy import stats
from sklearn.exceptions import FitFailedWarning

from gamelearn import GameSampler, PopulationLearner
from gamelearn.analysis import sweep
from gamelearn.population import Equivariant, Matching, NetworkMatching
from gamelearn.sampling import GameStream


def grid(n_generations=500, **settings):
    learner = PopulationLearner(
        [(20,), (5, 5)], n_generations=n_generations, checkpoints=[], **settings
    )
    return {
        "plain": (learner, GameSampler(2)),
        "../normal": (learner, GameSampler(3, distribution=stats.norm(0, 0.5))),
    }


def weights(runs):
    return np.concatenate(
        [PopulationLearner.load(p).checkpoints_.last.weights for p in runs["path"]]
    )


def test_results_are_those_of_plain_fits_for_any_number_of_workers(tmp_path):
    alone, together = (sweep(grid(), [0, 1], tmp_path / str(n), n_jobs=n) for n in (1, 2))
    np.testing.assert_array_equal(weights(alone), weights(together))
    learner, sampler = grid(random_state=1)["plain"]
    np.testing.assert_array_equal(
        weights(alone[1:2]), learner.fit(sampler).checkpoints_.last.weights
    )
    assert {path.parent for path in alone["path"]} == {tmp_path / "1"}


def test_finished_runs_are_kept_and_changed_settings_are_not_mistaken_for_them(tmp_path):
    first = sweep(grid(), [0, 1], tmp_path)
    expected, stamps = weights(first), [path.stat().st_mtime_ns for path in first["path"]]
    first["path"][0].unlink()
    stats.norm.rvs()  # moves the global state that a distribution holds
    again = sweep(grid(), [0, 1], tmp_path)
    assert [path.stat().st_mtime_ns for path in again["path"]][1:] == stamps[1:]
    np.testing.assert_array_equal(weights(again), expected)
    assert not set(sweep(grid(momentum=0.1), [0], tmp_path)["path"]) & set(first["path"])


def test_the_files_of_a_released_sweep_keep_their_names(tmp_path):
    (path,) = sweep({"plain": grid()["plain"]}, [0], tmp_path)["path"]
    assert path.name == "plain-0-86f0ffb0c305.npz"


class OnePair(Matching):
    def __init__(self, pair):
        self.places = pair

    def pair(self, society, rng):
        return [self.places]


class Ring(NetworkMatching):
    def __init__(self, label):
        super().__init__([(0, 1), (1, 2), (2, 0)])
        self.label = label


class Scaled(GameStream):
    def __init__(self, scale):
        self.scale = scale

    def draw(self, positions, rng):
        return self.scale * rng.random((len(positions), 2, 2, 2))


def test_parts_are_told_apart_by_their_settings_not_their_addresses(tmp_path):
    def paths():
        matchings = [OnePair((0, 1)), OnePair((1, 2))]
        matchings += [NetworkMatching([(0, 1)]), NetworkMatching([(1, 2)]), Ring("a"), Ring("b")]
        populations = [
            (PopulationLearner([Equivariant((2,))] * 3, n_generations=5, matching=m), Scaled(scale))
            for m in matchings
            for scale in (1, 2)
        ]
        return [sweep({"run": pair}, [0], tmp_path)["path"][0] for pair in populations]

    assert paths() == paths()
    assert len(list(tmp_path.iterdir())) == 12
    with pytest.raises(TypeError, match="Replace a lambda"):
        sweep({"run": (PopulationLearner(), Scaled(lambda: 1))}, [0], tmp_path)


def test_a_failed_run_loses_no_other(tmp_path):
    populations = {"wild": grid(learning_rate=1e9)["plain"], **grid()}
    with pytest.warns(FitFailedWarning, match="1 of 3 runs failed.*diverged"):
        runs = sweep(populations, [0], tmp_path)
    assert runs["error"].notna().tolist() == runs["path"].isna().tolist() == [True, False, False]
    assert len(list(tmp_path.iterdir())) == 2


def test_a_dask_cluster_survives_a_killed_worker(tmp_path):
    populations = grid(150_000)  # long enough for a worker to be caught in a run
    seeds = range(3)
    folder = tmp_path / "dask"
    killed = []
    expected = weights(sweep(populations, seeds, tmp_path / "plain"))
    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        pids = client.run(os.getpid)

        def kill_a_busy_worker():
            deadline = time.monotonic() + 120
            while not killed and time.monotonic() < deadline:
                busy = [worker for worker, tasks in client.processing().items() if tasks]
                if busy and (n_done := len(list(folder.glob("*.npz")))):
                    os.kill(pids[busy[0]], signal.SIGKILL)
                    killed.append(n_done)
                time.sleep(0.02)

        killer = threading.Thread(target=kill_a_busy_worker, daemon=True)
        killer.start()
        with joblib.parallel_config(backend="dask"):
            runs = sweep(populations, seeds, folder, n_jobs=-1)
        killer.join()
    assert 0 < killed[0] < len(runs)
    np.testing.assert_array_equal(weights(runs), expected)
