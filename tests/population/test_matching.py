from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import assert_same_run

from gamelearn import GameSampler, PopulationLearner
from gamelearn.population import (
    Matching,
    NetworkMatching,
    PartnerChoice,
    RandomDeath,
    WealthMatching,
)

GAMES = GameSampler(2, random_state=0).sample(300)


class Fixed(Matching):
    def __init__(self, pairs):
        self.pairs = pairs

    def pair(self, society, rng):
        return self.pairs if society.generation >= 100 else [(0, 1), (2, 3)]


class Watching(PartnerChoice):
    """Checks what it is shown."""

    def pair(self, society, rng):
        np.testing.assert_array_equal(society.n_meetings, society.n_meetings.T)
        is_youngest = society.ages == society.ages.min()  # and so all that it met are alive
        np.testing.assert_allclose(
            society.earned_from.sum(axis=1)[is_youngest], society.wealth[is_youngest], atol=1e-12
        )
        assert (society.n_plays == 2 * society.ages).all()
        with pytest.raises(ValueError, match="read-only"):
            society.wealth[0] = 1
        return super().pair(society, rng)


def tally(matching, n_agents, n_draws=2000, **known):
    """Count the ordered pairs that a matching makes of a society that stands still."""
    rng, society = np.random.default_rng(0), SimpleNamespace(n_agents=n_agents, **known)
    pairs = [tuple(pair) for _ in range(n_draws) for pair in matching.pair(society, rng).tolist()]
    return {pair: count / n_draws for pair, count in Counter(pairs).items()}


def test_a_home_made_matching_decides_pairs_roles_and_who_sits_out():
    game = np.array([[[1, 1], [1, 1]], [[-1, -1], [-1, -1]]])
    learner = PopulationLearner([()] * 4, matching=Fixed([(3, 1)]), checkpoints=[100])
    learner.fit([game] * 250)
    assert learner.agents_["wealth"].tolist() == [100, -250, 100, 50]
    assert learner.agents_["n_plays"].tolist() == [100, 250, 100, 250]
    before, after = (each.weights.reshape(4, -1) for each in learner.checkpoints_.values())
    assert (before != after).any(axis=1).tolist() == [False, True, False, True]
    assert learner.history_.iloc[-1].filter(like="_vs_").dropna().to_dict() == {
        "payoff_1_vs_3": -1,
        "payoff_3_vs_1": 1,
    }


def test_a_matching_may_leave_everyone_out():
    learner = PopulationLearner([()] * 4, matching=Fixed([])).fit(GAMES)
    assert learner.history_["payoff"].isna().tolist() == [False, True, True]


def test_a_matching_sees_accounts_that_add_up():
    learner = PopulationLearner([()] * 4, matching=Watching(), turnover=RandomDeath(40), n_rounds=2)
    assert len(learner.set_params(random_state=0).fit(GAMES).agents_) > 10


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([(0, 1), (2, 1)], "In generation 101, the matching Fixed seats agent 1 twice"),
        ([(2, 2)], "seats agent 2 twice"),
        ([(0, 1), (2, 3), (0, 2)], "seats agent 0 twice"),
        ([(0, 4)], "agent 4, but the places run from 0 to 3"),
        ([(0, -1)], "agent -1, but the places"),
        ([0, 1, 2, 3], "must return pairs"),
        ([(0, 1), (2,)], "must return pairs"),
        ([(0.5, 1)], "must return pairs"),
        (None, "must return pairs"),
    ],
)
def test_a_bad_matching_is_named_and_the_fit_is_kept(pairs, message):
    learner, twin = (PopulationLearner([()] * 4, random_state=0).fit(GAMES[:50]) for _ in range(2))
    for method in learner.fit, learner.partial_fit:
        learner.set_params(matching=Fixed(pairs), turnover=RandomDeath(10))
        with pytest.raises(ValueError, match=message):
            method(GAMES)
    learner.set_params(matching="random", turnover=None)
    assert_same_run(learner.partial_fit(GAMES), twin.partial_fit(GAMES))


def test_on_a_path_of_four_the_middle_edge_is_drawn_a_third_of_the_time():
    shares = tally(NetworkMatching([(0, 1), (1, 0), (1, 2), (3, 2)]), 5)
    expected = {(0, 1): 1 / 3, (2, 3): 1 / 3, (1, 2): 1 / 6}
    assert shares == pytest.approx(expected | {k[::-1]: v for k, v in expected.items()}, abs=0.03)


def test_a_graph_is_read_by_its_edges():
    graph = SimpleNamespace(edges=lambda: iter([(1, 0), (1, 2)]))
    assert NetworkMatching(graph) == NetworkMatching(np.array([[0, 1], [1, 2]]))


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (1 - np.eye(4, dtype=int), "adjacency"),
        ([("a", "b")], "pairs of places"),
        ([], "pairs of places"),
        ([(1, 1)], "to itself"),
        ([(0, 4)], "edge to place 4"),
    ],
)
def test_bad_networks(edges, message):
    with pytest.raises(ValueError, match=message):
        PopulationLearner([()] * 4, matching=NetworkMatching(edges)).fit(GAMES)


def test_the_rich_meet_the_rich():
    wealth = np.array([5.0, -1, 9, 0])
    exact = tally(WealthMatching(noise=0), 4, wealth=wealth)
    assert exact == pytest.approx(dict.fromkeys([(0, 2), (2, 0), (1, 3), (3, 1)], 0.5), abs=0.04)
    blurred = tally(WealthMatching(), 4, wealth=wealth)
    assert 0 < blurred[1, 2] < blurred[0, 2] / 4


def test_anyone_may_sit_out_of_an_odd_number_whatever_their_wealth():
    shares = tally(WealthMatching(noise=0), 3, wealth=np.arange(3.0))
    assert list(shares.values()) == pytest.approx([1 / 6] * 6, abs=0.03)


def test_agents_choose_who_paid_best_on_average_and_try_strangers_first():
    n_meetings = np.array([[0, 9, 1, 9], [9, 0, 9, 1], [1, 9, 0, 9], [9, 1, 9, 0]], dtype=float)
    known = {"n_meetings": n_meetings, "earned_from": np.where(n_meetings == 1, 0.5, 2.0)}
    assert set(tally(PartnerChoice(0), 4, **known)) == {(0, 2), (2, 0), (1, 3), (3, 1)}
    assert tally(PartnerChoice(0.3), 4, **known)[0, 1] == pytest.approx(0.3 / 3 / 2, abs=0.015)
    n_meetings[:, ::-1][np.diag_indices(4)] = 0
    assert set(tally(PartnerChoice(0), 4, **known)) == {(0, 3), (3, 0), (1, 2), (2, 1)}


def test_too_many_agents_to_remember_are_refused():
    with pytest.raises(ValueError, match="up to 1,000 agents; got 1,001"):
        PopulationLearner([()] * 1001, matching="partner").fit(GAMES[:1])
