"""Small group games, and their payoffs by plain enumeration."""

import itertools

import numpy as np
from hypothesis import strategies as st

from gamelearn.games import STATISTICS, GroupGame

MEASURES = {"sum": np.sum, "mean": np.mean, "min": np.min, "max": np.max, "median": np.median}


class Listed:
    """A game beside the payoff of each profile, which is computed with none of its code."""

    def __init__(self, payoff, n_players, actions, statistic):
        self.game = GroupGame(payoff, n_players=n_players, actions=actions, statistic=statistic)
        whose, measure = statistic.split("_")
        self.tensor = np.empty([len(actions)] * n_players)
        for profile in itertools.product(range(len(actions)), repeat=n_players):
            chosen = [actions[place] for place in profile]
            counted = chosen if whose == "group" else chosen[1:]
            self.tensor[profile] = payoff(chosen[0], MEASURES[measure](counted))

    def values(self, mix):
        values = self.tensor
        while values.ndim > 1:
            values = values @ mix
        return values

    def __repr__(self):
        return f"{self.game.statistic} of {self.game.n_players}:\n{self.game.to_frame()}"


@st.composite
def listed_games(draw, n_players=(2, 5), most_actions=4):
    """Draw payoffs that are smooth, or small integers that force ties."""
    n = draw(st.integers(*n_players))
    statistic = draw(st.sampled_from([s for s in STATISTICS if s != "group_median" or n % 2]))
    actions = sorted(draw(st.sets(st.integers(-3, 9), min_size=2, max_size=most_actions)))
    a, b, c = (draw(st.integers(-4, 4)) for _ in range(3))
    payoff = draw(
        st.sampled_from(
            [
                lambda own, x: a * own + b * own * x + c * x**2,
                lambda own, x: np.sin(a + own * (x + b) + own**2),
                lambda own, x: round(2 * np.sin(c + own * (x + b) + 0.1)),
            ]
        )
    )
    return Listed(payoff, n, actions, statistic)


def random_mix(n_actions, seed):
    """Return a mix, which may leave actions out."""
    rng = np.random.default_rng(seed)
    weights = rng.random(n_actions) * (rng.random(n_actions) < 0.8)
    weights[rng.integers(n_actions)] += 0.1
    return weights / weights.sum()
