import numpy as np
import pytest
from helpers import assert_same_run

from gamelearn import PopulationLearner, analysis
from gamelearn.population import Equivariant
from gamelearn.sampling import GameStream


class CommonInterest(GameStream):
    """From position 5,000 on, each game is passed through ``change``."""

    def __init__(self, change=None):
        self.change = change

    def draw(self, positions, rng):
        games = rng.uniform(-1, 1, (len(positions), 1, 2, 2)).repeat(2, axis=1)
        if self.change is None:
            return games
        return [self.change(g) if at >= 5000 else g for at, g in zip(positions, games)]


def test_a_home_made_stream_is_played_as_its_games_would_be():
    learner = PopulationLearner([(8,)] * 2, n_generations=20_000, random_state=0)
    games = CommonInterest().training_games(range(20_000), learner_seed=0)
    assert_same_run(
        learner.fit(CommonInterest()), PopulationLearner([(8,)] * 2, random_state=0).fit(games)
    )
    seen = analysis.observe(learner, CommonInterest())
    assert not np.isin(seen.games, games).any()
    assert analysis.equilibrium_play(seen).loc[0, "probability"] > 0.7


def test_a_stream_may_move_on_to_larger_games():
    stream = CommonInterest(lambda game: np.tile(game, (2, 3)))
    learner = PopulationLearner([Equivariant((4,))] * 2, n_generations=5100).fit(stream)
    assert learner.shapes_ == ((2, 2), (4, 6))
    assert learner.history_["nash_4_equilibria"].notna().tolist() == [False] * 50 + [True]


class Short(GameStream):
    def draw(self, positions, rng):
        return rng.random((10, 2, 2, 2))


@pytest.mark.parametrize(
    ("stream", "message"),
    [
        (
            CommonInterest(lambda game: game * np.nan),
            "stream CommonInterest .* position 5,000.* NaN",
        ),
        (CommonInterest(lambda game: game * np.inf), "infinite"),
        (CommonInterest(lambda game: game[0]), r"position 5,000.*got shape \(2, 2\)"),
        (CommonInterest(lambda game: np.tile(game, (1, 2))), "play 2x2 games; got 2x4. Agent 1"),
        (CommonInterest(lambda game: 100 * game), "normalize"),
        (Short(), "Short.draw must return .* 256 positions; got 10"),
    ],
)
def test_a_bad_stream_is_named_and_the_fit_is_kept(stream, message):
    learner, twin = (
        PopulationLearner([Equivariant((4,)), (3,)], n_generations=300, random_state=0)
        for _ in range(2)
    )
    learner.fit(CommonInterest()).set_params(n_generations=9000)
    for method in learner.fit, learner.partial_fit:
        with pytest.raises(ValueError, match=message):
            method(stream)
    learner.partial_fit(CommonInterest(), n_generations=300)
    assert_same_run(learner, twin.fit(CommonInterest()).partial_fit(CommonInterest()))


def test_one_game_on_another_scale_is_refused_however_the_run_is_cut():
    stream = CommonInterest(lambda game: 100 * game)
    learner = PopulationLearner([()] * 2, n_generations=5000, random_state=0).fit(stream)
    with pytest.raises(ValueError, match="normalize"):
        learner.partial_fit(stream, n_generations=1)
    with pytest.raises(ValueError, match="normalize"):
        learner.set_params(n_generations=5001).fit(stream)


class Refilled(GameStream):
    def __init__(self):
        self.games = np.empty((256, 2, 2, 2))

    def draw(self, positions, rng):
        return rng.random(out=self.games)


def test_a_stream_may_fill_the_same_array_again():
    assert len(np.unique(Refilled().training_games(range(1000), 0), axis=0)) == 1000
