import numpy as np
import pytest
from sklearn.base import clone

from gamelearn import GameSampler, PopulationLearner
from gamelearn.population import Agent, RandomDeath, Solver

GAMES = GameSampler(2, random_state=0).sample(100)


class Linear(Agent):
    def __init__(self, start=(1.0, 2.0)):
        self.start = np.array(start)

    def layer_shapes(self, shape, memory):
        return [(2,)]

    def initialize(self, network, rng):
        network[0] = self.start

    def forward(self, network, games, last_actions):
        return games[:, 0] @ network[0], games[:, 0]

    def backward(self, network, trace, error):
        return [np.einsum("gij,gi->j", trace, error)]


def like_linear(**methods):
    return type("Mine", (Linear,), methods)()


def test_equal_agents_are_of_one_topology_even_as_copies():
    agents = [Linear(), Linear(), Linear((0, 0))]
    turnover = RandomDeath(20, inherit=True)
    learner = clone(PopulationLearner(agents, turnover=turnover, checkpoints=[0], random_state=0))
    born = learner.fit(GAMES).agents_.query("born > 0")
    assert born.groupby("place")["parent"].count().astype(bool).tolist() == [True, True, False]
    assert learner.checkpoints_[0].weights.tolist() == [1, 2, 1, 2, 0, 0]
    assert learner.set_params(topologies=agents).partial_fit(GAMES).n_generations_ == 200


def test_a_fixed_rule_needs_no_weights(tmp_path):
    first = like_linear(
        layer_shapes=lambda *_: [],
        initialize=lambda *_: None,
        forward=lambda self, network, games, _: (np.tile([0, -np.inf], (len(games), 1)), None),
    )
    learner = PopulationLearner([first] * 2, turnover=RandomDeath(20)).fit(GAMES)
    assert learner.agents_["wealth"].sum() == pytest.approx(GAMES[:, :, 0, 0].sum())
    learner.save(tmp_path / "p")
    loaded = PopulationLearner.load(tmp_path / "p", topologies=[first] * 2)
    assert loaded.predict_proba(GAMES[0]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"initialize": lambda *_: [np.ones(2)]}, "Mine.initialize must fill"),
        ({"forward": lambda *_: np.zeros((1, 2))}, "Mine.forward must return a pair"),
        ({"forward": lambda *_: (np.zeros(2), None)}, r"logits of shape \(1, 2\)"),
        ({"forward": lambda *_: ([[np.inf, 0]], None)}, "NaN or infinite"),
        ({"forward": lambda *_: ([[np.nan, 0]], None)}, "NaN or infinite"),
        ({"forward": lambda self, network, games, _: games.fill(0)}, "read-only"),
        ({"backward": lambda *_: None}, "Mine.backward must return arrays"),
        ({"backward": lambda *_: [np.zeros(3)]}, "Mine.backward must return arrays"),
    ],
)
def test_mistakes_in_an_agent_are_named(methods, message):
    with pytest.raises(ValueError, match=message):
        PopulationLearner([like_linear(**methods), ()]).fit(GAMES)


@pytest.mark.parametrize("step", [None, 0.1, np.zeros(3)])
def test_mistakes_in_a_solver_are_named(step):
    solver = type("Mine", (Solver,), {"step": lambda *_: step})()
    with pytest.raises(ValueError, match="Mine.step must return a change for each weight"):
        PopulationLearner([(), ()], solver=solver).fit(GAMES)
