import os
import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import chisquare
from sklearn.base import clone

from gamelearn import GameSampler, PopulationLearner
from gamelearn.population import (
    Equivariant,
    NetworkMatching,
    RandomDeath,
    VariableStep,
    _layout,
    _strip_kernel,
    _training,
)
from gamelearn.population._network import logit_error
from gamelearn.population._seats import draw_seats
from gamelearn.population._simd import LANES, MAX_REGISTERS
from gamelearn.population._topologies import Blueprint

MIXED = [(), (1,), (5, 3), (50, 50, 50), (130, 17, 57), (16, 24, 32), (40, 48), (9, 10, 19)]
CELLWISE = [Equivariant(), Equivariant((5, 35, 35, 7)), Equivariant((50,)), Equivariant((1, 1))]
# By floats to a register. A later feature overrides an earlier one, so the compiler uses neither.
CPU_FEATURES = {4: "", 8: "+avx,-avx", 16: "+avx512f,-avx512f"}


@pytest.mark.parametrize(
    "topology", [(), (4,), (5, 3, 4), Equivariant((3,)), Equivariant((4, 4, 3, 3))], ids=repr
)
@pytest.mark.parametrize(("shape", "memory"), [((3, 3), 0), ((2, 4), 2)])
@pytest.mark.parametrize("as_column", [False, True])
def test_the_gradient_matches_finite_differences(topology, shape, memory, as_column):
    rng, blueprint = np.random.default_rng(0), Blueprint((topology,), shape, memory)
    (agent,), weights = blueprint.agents, rng.normal(0, 0.5, blueprint.n_weights)
    games = rng.uniform(-1, 1, (4, 2, *(shape[::-1] if as_column else shape)))
    last_actions = rng.integers(-1, 2, (4, memory, 2))
    target = np.eye(games.shape[2])[[0, 1, 1, 0]]

    def loss(flat):
        logits, _ = agent.forward(blueprint.network(0, flat), games, last_actions)
        return ((softmax(logits, axis=1) - target) ** 2).sum() / 2

    network = blueprint.network(0, weights)
    logits, trace = agent.forward(network, games, last_actions)
    gradient = agent.backward(network, trace, logit_error(softmax(logits, axis=1), target, True))
    numeric = [(loss(weights + h) - loss(weights - h)) / 2e-6 for h in 1e-6 * np.eye(len(weights))]
    assert np.abs(numeric).max() > 0.01
    np.testing.assert_allclose(np.concatenate([g.ravel() for g in gradient]), numeric, atol=1e-8)


def test_the_diagonal_gradient_is_the_papers_equation_9():
    error = logit_error(np.array([0.2, 0.8]), np.array([1.0, 0.0]), exact=False)
    np.testing.assert_allclose(error, [-0.8 * 0.16, 0.8 * 0.16])


def test_nguyen_widrow_start():
    blueprint = Blueprint(((50, 20),), (3, 3))
    *hidden, output = blueprint.network(0, blueprint.newborn(0, np.random.default_rng(0)))
    for layer, length in zip(hidden, (1.4 * 50 ** (1 / 18), 1.4 * 20 ** (1 / 50))):
        np.testing.assert_allclose(np.linalg.norm(layer[:-1], axis=0), length, rtol=1e-6)
        np.testing.assert_allclose(
            layer[-1], np.linspace(-length, length, layer.shape[1]), atol=1e-6
        )
    assert 0.9 < np.abs(output).max() <= 1


@pytest.mark.parametrize("n_actions", [2, 3, 9])
@pytest.mark.parametrize(
    "rule", [{}, {"softmax_gradient": "diagonal"}, {"momentum": 0.7, "learning_rate": 0.003}]
)
def test_the_engines_agree_on_the_same_draws(n_actions, rule):
    games = GameSampler(n_actions, random_state=0).sample(120)
    games[::3] = games[::3].round()  # tied best replies
    assert_engines_agree(MIXED, games, **rule)


@pytest.mark.parametrize(
    ("topologies", "shapes"),
    [
        (CELLWISE, 3),
        (CELLWISE, [2, (2, 5), (7, 4)]),
        ([*CELLWISE, (), (50, 9)], (2, 4)),
        ([*CELLWISE, (60, 17)], [(3, 2), (2, 3)]),
    ],
)
@pytest.mark.parametrize(
    "settings",
    [
        {"softmax_gradient": "diagonal"},
        {"momentum": 0.7, "n_rounds": 2},
        {"solver": "adam"},
        {"solver": VariableStep(0.1, max_factor=1.5), "n_rounds": 3, "memory": 2},
        {"solver": "conjugate_gradient", "matching": NetworkMatching([(0, 1), (1, 2), (2, 3)])},
        {"solver": "adam", "matching": "partner", "turnover": RandomDeath(30)},
    ],
)
def test_the_engines_agree_on_any_agents_and_parts(topologies, shapes, settings):
    games = list(GameSampler(shapes, random_state=0).sample(40))
    games[::3] = [game.round() for game in games[::3]]  # tied cells and best replies
    games[1] = 0 * games[1]
    assert_engines_agree(topologies, games, **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"momentum": 0.7, "matching": NetworkMatching([(0, 1), (1, 2), (2, 3), (3, 4)])},
        {"solver": "adam", "turnover": RandomDeath(20, inherit=True)},
        {"solver": VariableStep(0.1), "softmax_gradient": "diagonal", "turnover": RandomDeath(20)},
    ],
)
def test_a_batch_learns_as_its_pairs_would_one_by_one(settings, monkeypatch):
    games = GameSampler(3, random_state=0).sample(60)
    games[::3] = games[::3].round()
    topologies = [(6, 4), (), (6, 4), (), (6, 4)]  # one sits out, and equals are no neighbours
    learner = PopulationLearner(topologies, engine="numpy", random_state=0, **settings)
    with monkeypatch.context() as patch:
        patch.setattr(_training, "PairEngine", None)
        batched = clone(learner).fit(games)
    monkeypatch.setattr(_training, "can_batch", lambda *_: False)
    paired = learner.fit(games)
    weights = batched.checkpoints_.last.weights
    np.testing.assert_allclose(weights, paired.checkpoints_.last.weights, atol=1e-5)
    assert batched.agents_.equals(paired.agents_)


def assert_engines_agree(topologies, games, **settings):
    fast, plain = (
        PopulationLearner(topologies, engine=engine, checkpoints=[0], random_state=0, **settings)
        for engine in ("numba", "numpy")
    )
    start, end = (population.weights for population in plain.fit(games).checkpoints_.values())
    assert np.abs(end - start).max() > 0.01
    np.testing.assert_allclose(fast.fit(games).checkpoints_.last.weights, end, atol=2e-5)
    columns = fast.history_.filter(regex="nash|payoff").columns
    np.testing.assert_allclose(fast.history_[columns], plain.history_[columns])


def test_one_generation_by_hand():
    # The row player's first action is dominant, and so is the column player's second.
    game = np.array([[[[1, 1], [0, 0]], [[0, 1], [0, 1]]]]) / 2
    learner = PopulationLearner([(), ()], learning_rate=0.1, checkpoints=[0], random_state=0).fit(
        game
    )
    before, after = (population.networks for population in learner.checkpoints_.values())
    roles = [(game[0].ravel(), [1, 0]), (game[0, ::-1].mT.ravel(), [0, 1])]

    def stepped(layer, view, target):
        inputs = np.r_[view, 1]
        p = softmax(inputs @ layer)
        return layer - 0.1 * np.outer(inputs, (np.diag(p) - np.outer(p, p)) @ (p - target))

    matches = [
        [np.allclose(stepped(b[0], *role), a[0], atol=1e-6) for role in roles]
        for b, a in zip(before, after)
    ]
    assert sorted(matches) == [[False, True], [True, False]]


def test_with_an_odd_number_one_agent_sits_out():
    learner = PopulationLearner([(4,)] * 5, n_generations=1, checkpoints=[0]).fit(GameSampler(2))
    before, after = (
        population.weights.reshape(5, -1) for population in learner.checkpoints_.values()
    )
    assert (before != after).any(axis=1).sum() == 4


def run(script, **environment):
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, text=True, env=os.environ | environment)


def test_a_second_process_does_not_compile():
    PopulationLearner([(7,), ()], n_generations=10).fit(GameSampler(3))
    script = """
from numba.core.event import install_recorder
from gamelearn import GameSampler, PopulationLearner
with install_recorder("numba:run_pass") as passes:
    PopulationLearner([(7,), ()], n_generations=10).fit(GameSampler(4))
print(len(passes.buffer))
"""
    assert run(script).strip() == "0"


def test_only_the_widths_in_use_are_compiled(monkeypatch):
    asked = set()

    def passes_for(n_registers):
        asked.add(n_registers)
        return _strip_kernel.passes_for(n_registers)

    monkeypatch.setattr(_layout, "passes_for", passes_for)
    topologies = [(2 * LANES, 2 * LANES + 1), (LANES * (MAX_REGISTERS + 1),), ()]
    PopulationLearner(topologies, n_generations=10).fit(GameSampler(3))
    assert asked == {1, 2, MAX_REGISTERS}


@pytest.mark.parametrize("lanes", [lanes for lanes in CPU_FEATURES if lanes != LANES])
def test_other_vector_widths_agree(lanes, tmp_path):
    """LLVM lowers any width on any CPU, so the other CPUs' layouts can run here."""
    script = f"""
import numpy as np
from gamelearn.population import _simd
assert _simd.LANES == {lanes}
from gamelearn import GameSampler, PopulationLearner
from gamelearn.population import Equivariant
games = GameSampler(3, random_state=0).sample(60)
for topologies in {MIXED}, {CELLWISE}:
    fast, plain = (
        PopulationLearner(topologies, engine=e, random_state=0).fit(games)
        for e in ("numba", "numpy")
    )
    print(np.abs(fast.checkpoints_.last.weights - plain.checkpoints_.last.weights).max())
"""
    features = CPU_FEATURES[lanes]
    options = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features, "NUMBA_OPT": "0"}
    mixed, cellwise = map(float, run(script, NUMBA_CACHE_DIR=str(tmp_path), **options).split())
    assert mixed < 2e-5
    assert cellwise < 2e-5


def test_every_seating_is_equally_likely():
    seating = draw_seats(0, range(24_000), 4, 1)[0]
    orders, counts = np.unique(seating, axis=0, return_counts=True)
    assert orders.tolist() == [list(order) for order in permutations(range(4))]
    assert chisquare(counts).pvalue > 1e-3
