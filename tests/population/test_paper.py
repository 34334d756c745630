"""A million generations, against the ranges of an independent implementation."""

import pytest

from gamelearn import GameSampler, PopulationLearner
from gamelearn.replication import summarize

JOINT = "Joint equilibrium play, games with "
ITERATED = "Best reply to a dominant action"
# Figures on games with several equilibria vary more from seed to seed.
EXPECTED = {
    ("homogeneous", 2): {
        JOINT + "1 pure equilibrium": (0.959, 0.962, 0.03),
        JOINT + "2 pure equilibria": (0.747, 0.779, 0.06),
        "Plays its dominant action": (0.987, 0.989, 0.03),
        ITERATED: (0.974, 0.976, 0.03),
        "Risk-dominant share when risk and payoff dominance differ": (0.818, 0.822, 0.06),
    },
    ("homogeneous", 3): {
        JOINT + "1 pure equilibrium": (0.738, 0.746, 0.03),
        JOINT + "2 pure equilibria": (0.599, 0.601, 0.06),
        JOINT + "3 pure equilibria": (0.473, 0.479, 0.06),
        "Plays its dominant action": (0.939, 0.943, 0.03),
        ITERATED: (0.868, 0.872, 0.03),
        "Payoff, games with 1 pure equilibrium": (0.394, 0.398, 0.03),
        "Mean Spearman correlation between agents": (0.924, 0.926, 0.03),
        "Likeliest action is level-2's": (0.775, 0.776, 0.03),
    },
    ("heterogeneous", 3): {
        ITERATED + ", first agent": (0.461, 0.464, 0.03),
        ITERATED + ", last agent": (0.787, 0.790, 0.03),
    },
}


@pytest.mark.parametrize(("population", "n_actions"), EXPECTED)
def test_the_full_run(population, n_actions):
    learner = PopulationLearner(population, random_state=0).fit(GameSampler(n_actions))
    summary = summarize(learner).set_index("figure")
    for figure, (low, high, slack) in EXPECTED[population, n_actions].items():
        assert low - slack <= summary.loc[figure, "ours"] <= high + slack, figure
        assert 0 < summary.loc[figure, "paper"] < 1


def test_other_settings_show_no_published_figure(learner):
    assert summarize(learner)["paper"].isna().all()
