"""A million generations, against the ranges of an independent implementation."""

import pytest

from gamelearn import GameSampler, PopulationLearner
from gamelearn.replication import summarize
from gamelearn.sampling import _stream

JOINT = "Joint equilibrium play, games with "
ITERATED = "Best reply to a dominant action"
RISK = "Risk-dominant share when risk and payoff dominance differ"
SLACK = 0.03
WIDE_SLACK = 0.06  # games with several equilibria vary more from seed to seed
# For each figure: the paper's value, the other implementation's range over seeds, and our slack.
EXPECTED = {
    ("homogeneous", 2): {
        JOINT + "1 pure equilibrium": (0.9585, 0.959, 0.962, SLACK),
        JOINT + "2 pure equilibria": (0.752, 0.747, 0.779, WIDE_SLACK),
        "Plays its dominant action": (0.988, 0.987, 0.989, SLACK),
        ITERATED: (0.974, 0.974, 0.976, SLACK),
        RISK: (0.841, 0.818, 0.822, WIDE_SLACK),
    },
    ("homogeneous", 3): {
        JOINT + "1 pure equilibrium": (0.620, 0.738, 0.746, SLACK),
        JOINT + "2 pure equilibria": (0.576, 0.599, 0.601, WIDE_SLACK),
        JOINT + "3 pure equilibria": (0.525, 0.473, 0.479, WIDE_SLACK),
        "Plays its dominant action": (0.926, 0.939, 0.943, SLACK),
        ITERATED: (0.821, 0.868, 0.872, SLACK),
        "Payoff, games with 1 pure equilibrium": (0.329, 0.394, 0.398, SLACK),
        "Mean Spearman correlation between agents": (0.935, 0.924, 0.926, SLACK),
        "Likeliest action is level-2's": (0.728, 0.775, 0.776, SLACK),
    },
    ("heterogeneous", 3): {
        ITERATED + ", first agent": (0.464, 0.461, 0.464, SLACK),
        ITERATED + ", last agent": (0.772, 0.787, 0.790, SLACK),
    },
}


@pytest.mark.parametrize(("population", "n_actions"), EXPECTED)
def test_the_full_run(population, n_actions, monkeypatch):
    monkeypatch.setattr(_stream, "_N_TEST_GAMES", 20_000)  # their noise is far below the slack
    learner = PopulationLearner(population, random_state=0).fit(GameSampler(n_actions))
    summary = summarize(learner).set_index("figure")
    for figure, (published, low, high, usual_slack) in EXPECTED[population, n_actions].items():
        slack = min(usual_slack, (1 - high) / 2)  # so that perfect play fails too
        assert low - slack <= summary.loc[figure, "ours"] <= high + slack, figure
        assert summary.loc[figure, "paper"] == pytest.approx(published, abs=6e-4), figure


def test_other_settings_show_no_published_figure(learner):
    assert summarize(learner)["paper"].isna().all()
