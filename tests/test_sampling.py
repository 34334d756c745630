from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone

from gamelearn import GameSampler
from gamelearn.sampling import GameStream
from gamelearn.solvers import pure_nash


def classes(games):
    return pure_nash(games, strict=True).sum(axis=(1, 2))


@cache
def natural_games(family):
    """Return many 3x3 games with skewed payoffs, and their classes."""
    sampler = GameSampler(3, family=family, distribution=stats.expon(), random_state=1)
    games = sampler.sample(60_000)
    return games, classes(games)


def test_the_natural_mix_has_the_known_chances():
    games = GameSampler(2, random_state=0).sample(40_000)
    np.testing.assert_allclose(np.bincount(classes(games)) / 4e4, [1 / 8, 3 / 4, 1 / 8], atol=0.008)
    assert stats.kstest(games.ravel(), stats.uniform(-1, 2).cdf).pvalue > 1e-3


def test_the_balanced_mix_is_even():
    counts = np.bincount(classes(GameSampler(3, mix="balanced", random_state=0).sample(20_000)))
    np.testing.assert_allclose(counts / 2e4, [0.25] * 4, atol=0.012)


@pytest.mark.parametrize(
    ("family", "wanted"),
    [
        ("general", 0),
        ("general", 2),
        ("symmetric", 0),
        ("symmetric", 2),
        ("symmetric", 3),
        ("zero_sum", 1),
    ],
)
def test_a_planted_class_is_distributed_like_one_waited_for(family, wanted):
    settings = {"family": family, "distribution": stats.expon()}
    planted = GameSampler(3, mix=wanted, random_state=0, **settings).sample(10_000)
    natural, natural_classes = natural_games(family)
    waited = natural[natural_classes == wanted]
    assert (classes(planted) == wanted).all()
    statistics = (
        lambda g: g[:, 0, 0, 0],
        lambda g: g[:, 0, 0, 1] * g[:, 1, 0, 1] - g[:, 0, 2, 1],
        lambda g: np.trace(pure_nash(g), axis1=1, axis2=2),
        lambda g: (g[:, 0] * pure_nash(g)).sum(axis=(1, 2)),
    )
    for statistic in statistics:
        assert stats.ks_2samp(statistic(planted), statistic(waited)).pvalue > 1e-3


def test_families():
    symmetric, zero_sum = (GameSampler(4, family=f).sample(5) for f in ("symmetric", "zero_sum"))
    np.testing.assert_array_equal(symmetric[:, 0], symmetric[:, 1].mT)
    np.testing.assert_array_equal(zero_sum[:, 0], -zero_sum[:, 1])


def test_rare_classes_are_drawn_or_refused():
    assert (classes(GameSampler(12, mix=12, random_state=0).sample(50)) == 12).all()
    assert (classes(GameSampler(3, mix=2, distribution=stats.randint(0, 10)).sample(50)) == 2).all()
    with pytest.raises(ValueError, match="too rare"):
        GameSampler(9, mix=9, distribution=stats.randint(0, 3)).sample(1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mix": 4}, "cannot occur"),
        ({"mix": 2, "family": "zero_sum"}, "cannot occur"),
        ({"n_actions": 2, "mix": 0, "family": "symmetric"}, "cannot occur"),
        ({"mix": "even"}, "mix must be"),
        ({"n_actions": 10**6}, "n_actions"),
        ({"n_actions": (2, 1)}, "n_actions"),
        ({"n_actions": []}, "at least one shape"),
        ({"n_actions": [2, 3]}, "one shape or two sizes"),
        ({"n_actions": {2: 1, 3: 0}}, "Each weight"),
        ({"n_actions": (2, 3), "family": "symmetric"}, "is square; got 2x3"),
        ({"n_actions": [(3, 3), (2, 5)], "mix": 3}, "a general 2x5 game"),
        ({"distribution": "normal"}, "scipy.stats"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        GameSampler(**settings).sample(1)


def test_absurd_samples_are_refused():
    with pytest.raises(ValueError, match="n_games"):
        GameSampler().sample(10**12)


def test_each_call_gives_new_games_and_a_seed_repeats_them():
    sampler = GameSampler(random_state=0)
    first, second = sampler.sample(3), sampler.sample(3)
    assert not np.isin(second, first).any()
    np.testing.assert_array_equal(clone(sampler).sample(3), first)
    np.testing.assert_array_equal(
        sampler.set_params(random_state=1).sample(3), GameSampler(random_state=1).sample(3)
    )
    assert not np.isin(first, GameSampler(random_state=0).training_games(range(5000), 0)).any()


def test_fit_learns_a_smoothed_mix_of_strict_equilibria():
    games = np.concatenate([GameSampler(2, mix=2).sample(6), np.zeros((1, 2, 2, 2))])
    sampler = GameSampler(2, random_state=0).fit(games)
    np.testing.assert_allclose(sampler.class_proba_, [0.2, 0.1, 0.7])
    assert sampler.score(games) == pytest.approx((6 * np.log(0.7) + np.log(0.2)) / 7)
    np.testing.assert_allclose(
        np.bincount(classes(sampler.sample(10_000))) / 1e4, [0.2, 0.1, 0.7], atol=0.02
    )


def test_transform_keeps_the_shape():
    flat = np.array([[0, 10, 20, 30, -40, 0, 0, 0]])
    np.testing.assert_array_equal(GameSampler(2).transform(flat), flat / 40)
    assert GameSampler(2).transform(flat.reshape(2, 2, 2)).shape == (2, 2, 2)
    like_nashpys = SimpleNamespace(payoff_matrices=tuple(flat.reshape(2, 2, 2)))
    assert GameSampler(2).transform(like_nashpys).shape == (2, 2, 2)


@pytest.mark.parametrize(("family", "wanted"), [("general", 1), ("general", 2), ("zero_sum", 1)])
@pytest.mark.parametrize("shape", [(2, 4), (4, 3)])
def test_planting_is_exact_in_games_that_are_not_square(shape, family, wanted):
    planted = GameSampler(shape, mix=wanted, family=family, random_state=0).sample(5000)
    natural = GameSampler(shape, family=family, random_state=1).sample(30_000)
    waited = natural[classes(natural) == wanted]
    assert planted.shape == (5000, 2, *shape)
    assert (classes(planted) == wanted).all()
    for statistic in lambda g: g[:, 0, -1, -1], lambda g: (g[:, 0] * pure_nash(g)).sum(axis=(1, 2)):
        assert stats.ks_2samp(statistic(planted), statistic(waited)).pvalue > 1e-3


def test_shapes_are_mixed_by_their_weights():
    sampler = GameSampler({2: 3, (2, 4): 1}, mix=2, random_state=0)
    games = sampler.sample(4000)
    assert np.mean([game.shape == (2, 2, 4) for game in games]) == pytest.approx(0.25, abs=0.02)
    assert {pure_nash(game).sum() for game in games[:200]} == {2}
    with pytest.raises(ValueError, match="learned for one shape"):
        sampler.fit(games[0])


class Growing(GameStream):
    def draw(self, positions, rng):
        n_actions = 2 if positions[0] < 500 else 3
        return rng.uniform(-1, 1, (len(positions), 2, n_actions, n_actions))


@pytest.mark.parametrize("stream", [Growing(), GameSampler([2, 3, (2, 4)])])
def test_a_game_depends_on_its_position_alone(stream):
    whole = stream.training_games(range(3000), 0)
    parts = [stream.training_games(range(*ends), 0) for ends in [(0, 1), (1, 700), (700, 3000)]]
    cut = [game for part in parts for game in part]
    assert len(cut) == len(whole) == 3000
    assert all(map(np.array_equal, whole, cut))
