import numpy as np
import pytest
from helpers import assert_same_run
from scipy import stats

from gamelearn import GameSampler, PopulationLearner
from gamelearn.population import Equivariant, PovertyDeath, RandomDeath, Turnover

GAMES = GameSampler(2, random_state=0).sample(300)


class Scheduled(Turnover):
    def __init__(self, schedule, inherit=False):
        self.schedule = schedule
        self.inherit = inherit

    def deaths(self, society, rng):
        return self.schedule.get(society.generation, [])


def test_a_home_made_turnover_leaves_identities_and_ages_in_the_history():
    turnover = Scheduled({50: [1], 200: [True, True, False, False]})
    learner = PopulationLearner([()] * 4, turnover=turnover, checkpoints=[199, 200]).fit(GAMES)
    lives = learner.agents_[["place", "born", "died", "age", "n_plays"]].fillna(-1)
    assert lives.to_numpy().tolist() == [
        [0, 0, 200, 200, 200],
        [1, 0, 50, 50, 50],
        [2, 0, -1, 300, 300],
        [3, 0, -1, 300, 300],
        [1, 50, 200, 150, 150],
        [0, 200, -1, 100, 100],
        [1, 200, -1, 100, 100],
    ]
    history = learner.history_[["deaths", "id_1", "age_1", "age_2"]]
    assert history.to_numpy().tolist() == [[1, 4, 50, 100], [2, 6, 0, 200], [0, 6, 100, 300]]
    assert learner.checkpoints_[199].ids.tolist() == [0, 4, 2, 3]
    assert learner.checkpoints_[200].ages.tolist() == [0, 0, 200, 200]
    assert learner.agents_["wealth"].sum() == pytest.approx(400 * learner.history_["payoff"].sum())


@pytest.mark.parametrize("engine", ["numba", "numpy"])
def test_a_newborn_is_untrained_and_so_is_its_solver(engine):
    learner = PopulationLearner(
        [Equivariant((4,))] * 2, solver="adam", turnover=Scheduled({99: [0]}), engine=engine
    )
    learner.set_params(checkpoints=[0, 99], random_state=0).fit(GAMES[:100])
    founder, newborn, after = (each.networks[0] for each in learner.checkpoints_.values())
    assert not np.allclose(newborn[0], founder[0], atol=0.1)
    assert not newborn[-1].any()
    np.testing.assert_allclose(np.abs(after[-1]), 0.001, rtol=0.01)  # Adam's first step


def test_an_heir_copies_a_survivor_of_its_own_topology():
    turnover = Scheduled({300: [0, 1, 3]}, inherit=True)
    learner = PopulationLearner([(), (), (), (4,), (5,)], turnover=turnover).fit(GAMES)
    assert learner.agents_["parent"].fillna(-1).tolist()[5:] == [2, 2, -1]
    play = learner.agent_proba(GAMES)
    np.testing.assert_array_equal(play[:2], [play[2]] * 2)


def test_random_deaths_give_geometric_lives():
    learner = PopulationLearner([()] * 10, n_generations=5000, turnover=RandomDeath(25))
    ages = (
        learner.set_params(random_state=0).fit(GameSampler(2)).agents_.query("born < 4000")["age"]
    )
    assert ages.mean() == pytest.approx(25, abs=2)
    assert (ages <= 5).mean() == pytest.approx(stats.geom(1 / 25).cdf(5), abs=0.03)


def test_poverty_kills_as_soon_as_the_upkeep_is_not_covered():
    turnover = PovertyDeath(endowment=3, upkeep=0.75)
    learner = PopulationLearner([()] * 2, turnover=turnover).fit(np.full((30, 2, 2, 2), 0.25))
    assert learner.agents_["died"].dropna().unique().tolist() == [7, 14, 21, 28]


class Nepotism(Scheduled):
    def parent(self, candidates, society, rng):
        return 0


@pytest.mark.parametrize(
    ("turnover", "message"),
    [
        (Scheduled({70: [4]}), "In generation 70, Scheduled.deaths must return"),
        (Scheduled({70: [-1]}), "places from 0 to 3"),
        (Scheduled({70: [0, 1, 0, 0]}), "distinct places"),
        (Scheduled({70: [True]}), "4 truth values"),
        (Scheduled({70: [0.5] * 4}), "4 truth values"),
        (Scheduled({70: None}), "got None"),
        (Nepotism({70: [0]}), "one of the candidates"),
    ],
)
def test_a_bad_turnover_is_named_and_the_fit_is_kept(turnover, message):
    learner, twin = (PopulationLearner([()] * 4, random_state=0).fit(GAMES[:50]) for _ in range(2))
    with pytest.raises(ValueError, match=message):
        learner.set_params(turnover=turnover).partial_fit(GAMES)
    assert_same_run(learner.set_params(turnover=None), twin)


@pytest.mark.parametrize(
    ("turnover", "settings"),
    [
        (RandomDeath, {"lifespan": 0.01}),
        (RandomDeath, {"inherit": "no"}),
        (PovertyDeath, {"upkeep": -1}),
    ],
)
def test_bad_settings(turnover, settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        turnover(**settings)
