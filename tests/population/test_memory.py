import numpy as np
import pytest

from gamelearn import GameSampler, PopulationLearner
from gamelearn.population import Agent, Equivariant

#: Nothing but the past tells two players where to meet.
MEETING = np.array([np.eye(3), np.eye(3)])


class Stubborn(Agent):
    """Picks at random, and then repeats itself."""

    plays_any_game = True

    def layer_shapes(self, shape, memory):
        return [(1,)]

    def initialize(self, network, rng):
        pass

    def forward(self, network, games, last_actions):
        return 30.0 * (last_actions[:, 0, :1] == np.arange(games.shape[2])), None

    def backward(self, network, trace, error):
        return [np.zeros(1)]


@pytest.mark.parametrize("agent", [(), Equivariant((8, 8))], ids=repr)
def test_an_agent_who_remembers_learns_to_follow_a_stubborn_partner(agent):
    learner = PopulationLearner([agent, Stubborn()], n_rounds=5, memory=1, learning_rate=0.2)
    learner.set_params(random_state=0).fit([MEETING] * 300)
    for own, other in (0, 1), (2, 2), (1, 0):
        assert learner.agent_proba(MEETING, last_actions=(own, other))[0, other] > 0.75
    assert learner.history_["nash"].iloc[-1] == pytest.approx((1 / 3 + 4) / 5, abs=0.07)
    assert (learner.agents_["n_plays"] == 1500).all()


@pytest.fixture(scope="module")
def remembering():
    learner = PopulationLearner([Equivariant((8, 8))] * 4, n_rounds=5, memory=2, random_state=0)
    return learner.fit(GameSampler(3, random_state=1).sample(3000))


def test_relabelling_relabels_the_memory_too(remembering):
    games = GameSampler((3, 4), random_state=0).sample(2000)  # enough to run compiled
    last = np.random.default_rng(0).integers(0, 3, (2000, 2, 2))
    play = remembering.predict_proba(games, last_actions=last)
    mirrored = remembering.predict_proba(games[:9, :, ::-1, ::-1], last_actions=[2, 3] - last[:9])
    np.testing.assert_allclose(mirrored[:, ::-1], play[:9], atol=1e-5)
    assert np.abs(play - remembering.predict_proba(games, last_actions=last[:, :1])).max() > 0.01


def test_the_papers_networks_get_the_last_actions_after_the_payoffs():
    game = GameSampler((2, 3), random_state=0).sample()[0]
    learner = PopulationLearner([(), ()], n_rounds=2, memory=1, random_state=0).fit(game)
    as_row, _ = learner.checkpoints_.last.networks[0]
    odds = np.exp(np.r_[game.ravel(), 0, 1, 0, 0, 1, 1] @ as_row)
    np.testing.assert_allclose(learner.agent_proba(game, last_actions=(1, 2))[0], odds / odds.sum())


@pytest.mark.parametrize(
    ("last_actions", "message"),
    [
        ((0, 3), "rows and columns of 3x3"),
        ((0.5, 1), "integers of shape"),
        ((0, 1, 2), "integers of shape"),
        ([(0, 0)] * 3, "memory=2, and last_actions holds 3"),
    ],
)
def test_bad_last_actions(remembering, last_actions, message):
    with pytest.raises(ValueError, match=message):
        remembering.predict_proba(MEETING, last_actions=last_actions)
