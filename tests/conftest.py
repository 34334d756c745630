import os
from pathlib import Path

import pytest

from gamelearn import GameSampler, PopulationLearner


@pytest.fixture(scope="session")
def reference():
    """The folder of outside data, which the repository may not hold."""
    if not (folder := os.environ.get("GAMELEARN_REFERENCE_DATA")):
        pytest.skip("GAMELEARN_REFERENCE_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def learner():
    """A small 3x3 population. Tests must not train it further."""
    topologies = [(), (8,), (20, 20), (30, 30)]
    return PopulationLearner(topologies, n_generations=20_000, random_state=0).fit(GameSampler(3))
