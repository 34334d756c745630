import numpy as np
import pandas as pd
import pytest
from helpers import integer_games
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from gamelearn import PopulationChoiceModel
from gamelearn.datasets import load_haruvy_stahl_games
from gamelearn.dynamics import (
    EWA,
    LBRIAE,
    Dynamic,
    ErevRoth,
    MentalReplicator,
    outcome_log_likelihood,
    region_probabilities,
)

DYNAMICS = [MentalReplicator, ErevRoth, EWA, LBRIAE]
INITIALS = ["uniform", "level1", "hs99", "period0", "period0_sampled"]
GAME = np.array([[20.0, 0, 60], [0, 60, 0], [10, 25, 25]])
FIRST, PLAYED = np.array([0.5, 0.3, 0.2]), np.array([[10, 15, 0], [5, 5, 15], [1, 1, 1]])


def by_the_formulas(kind):
    """The probabilities of periods 2 and 3, written out a period at a time."""
    w, attraction, experience, belief = (
        np.log(FIRST),
        np.log(FIRST) / 0.2097,
        1.974,
        np.full(3, 1 / 3),
    )
    propensity, reference = 0.07 * GAME.mean() * FIRST, 0.7034 * GAME.mean()
    for f in PLAYED[:2] / 25:
        x = (25 * GAME @ f - GAME.diagonal()) / 24
        if kind is MentalReplicator:
            w = 0.684 * w + 0.0869 * GAME @ f
            yield (1 - 0.1186) * softmax(w) + 0.1186 / 3
        elif kind is EWA:
            attraction = 0.44 * experience * attraction + 0.698 * GAME @ f + 0.302 * f * x
            experience = 0.611 * experience + 1
            attraction /= experience
            yield (1 - 0.0687) * softmax(0.2097 * attraction) + 0.0687 / 3
        elif kind is ErevRoth:
            gain = f * (x - reference)
            propensity = np.maximum(0.812, 0.4 * propensity + 0.8584 * gain + 0.1416 * gain.mean())
            reference = 0.817 * reference + 0.183 * 0.7034 * f @ x
            yield propensity / propensity.sum()
        else:
            belief = 0.322 * belief + 0.678 * f
            yield 0.946 * (0.605 * f + 0.395 * softmax(0.397 * GAME @ belief)) + 0.054 / 3


@pytest.mark.parametrize("kind", DYNAMICS)
def test_updates_follow_the_formulas(kind):
    np.testing.assert_allclose(
        kind(initial=FIRST).predict_proba(GAME, PLAYED), [FIRST, *by_the_formulas(kind)]
    )


def test_initial_conditions_match_the_reference(reference):
    games = load_haruvy_stahl_games()
    for line in pd.read_csv(reference / "haruvy-stahl-2000/initial_predictions.csv").itertuples():
        first = EWA(initial=line.initial).predict_proba(games[line.game], PLAYED)[0]
        np.testing.assert_allclose(first, [line.A, line.B, line.C], atol=1e-6)


@given(
    integer_games(smallest=2),
    st.sampled_from(DYNAMICS),
    st.sampled_from(INITIALS[:4]),
    st.randoms(),
)
def test_probabilities_stay_on_the_simplex_and_follow_relabelling(game, kind, initial, random):
    model = kind(initial=initial, payoff_range=(-30, 30))
    row, col = model.simulate(game, 3, n_players=(4, 1), n_periods=5, random_state=0)
    proba = model.predict_proba(game, (row, col))
    assert min(own.min() for own in proba) >= 0
    np.testing.assert_allclose([own.sum(axis=2) for own in proba], 1)
    rows, cols = (random.sample(range(n), n) for n in game.shape[1:])
    moved = model.predict_proba(game[:, rows][:, :, cols], (row[..., rows], col[..., cols]))
    np.testing.assert_allclose(moved[0], proba[0][..., rows], atol=1e-9)
    np.testing.assert_allclose(moved[1], proba[1][..., cols], atol=1e-9)


@pytest.mark.parametrize("kind", DYNAMICS)
@pytest.mark.parametrize("initial", INITIALS)
def test_paths_are_drawn_from_the_predictions(kind, initial):
    model = kind(initial=initial)
    runs = model.simulate(GAME, 1500, n_players=6, n_periods=4, random_state=0)
    assert (runs.sum(axis=2) == 6).all()
    proba = model.predict_proba(GAME, runs)
    surprise = runs / 6 - proba
    assert np.abs(surprise.mean(axis=0)).max() < 0.03
    assert np.abs((surprise * proba).mean(axis=0)).max() < 0.015


def test_a_sampled_period_0_is_a_uniform_start_one_period_earlier():
    early = EWA(initial="uniform").simulate(GAME, 100, n_periods=6, random_state=0)
    late = EWA(initial="period0_sampled").simulate(GAME, 100, n_periods=5, random_state=0)
    np.testing.assert_array_equal(late, early[:, 1:])


@pytest.mark.parametrize("kind", DYNAMICS)
def test_an_actual_first_period_with_an_unplayed_action(kind):
    runs = kind(initial="actual").simulate(GAME, 500, first_period=[0, 25, 0], random_state=0)
    assert (runs[:, 0] == [0, 25, 0]).all()
    assert region_probabilities(runs[:, -1])[1] > 0.99
    assert np.isfinite(kind(initial="actual").evaluate(GAME, runs[:5]).to_numpy()).all()


def test_a_population_as_the_first_period(learner):
    first = PopulationChoiceModel(learner.checkpoints_)
    runs = EWA(initial=first).simulate(GAME, 4000, n_periods=1, random_state=0)
    np.testing.assert_allclose(
        runs.mean(axis=(0, 1)) / 25, first.predict_proba((GAME, GAME.T)), atol=0.01
    )


def test_other_units_need_a_payoff_range():
    for game in GAME / 10, 3 * GAME, GAME - 10:
        with pytest.raises(ValueError, match="payoff_range"):
            EWA().simulate(game)
    dollars = ErevRoth(initial="level1", payoff_range=(-1, 4)).predict_proba(GAME / 20 - 1, PLAYED)
    np.testing.assert_allclose(dollars, ErevRoth(initial="level1").predict_proba(GAME, PLAYED))


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({}, {"game": (GAME, GAME)}, "asymmetric"),
        ({}, {"n_players": 1}, "n_players"),
        ({}, {"n_runs": 10**9}, "the limit"),
        ({}, {"first_period": [9, 8, 8]}, "go together"),
        ({"initial": "actual"}, {}, "go together"),
        ({"initial": "actual"}, {"first_period": [1, 1, 1]}, r"\[3\] players"),
        ({"initial": "random"}, {}, "initial must be one of"),
        ({"initial": [0.5, 0.5]}, {}, "each action"),
        ({"payoff_range": (0, 50)}, {}, "must hold all payoffs"),
        ({"eps": 2}, {}, "eps must be"),
    ],
)
def test_bad_settings(settings, arguments, message):
    with pytest.raises(ValueError, match=message):
        EWA(**settings).simulate(**{"game": GAME} | arguments)


def test_a_fifth_dynamic_needs_only_its_update():
    class Imitation(Dynamic):
        def update(self, state, feedback):
            return state, feedback.shares

    class Broken(Dynamic):
        def update(self, state, feedback):
            return state, feedback.values

    # Pure drift fixes each action with its initial probability.
    runs = Imitation(initial=FIRST).simulate(GAME, 4000, n_players=4, n_periods=60, random_state=0)
    np.testing.assert_allclose(region_probabilities(runs[:, -1]), [*FIRST, 0], atol=0.025)
    with pytest.raises(ValueError, match="Broken.update must return"):
        Broken().simulate(GAME)


@pytest.mark.parametrize("n_actions", [2, 3, 4, 5, 8, 40])
def test_uniform_points_fall_equally_in_the_regions(n_actions):
    points = np.random.default_rng(0).dirichlet(np.ones(n_actions), 100_000)
    proba, error = region_probabilities(points, return_std=True)
    assert (np.abs(proba - 1 / (n_actions + 1)) < 4 * error).all()
    np.testing.assert_allclose(error, np.sqrt(proba * (1 - proba) / 1e5))


def test_boundaries_and_ties():
    assert region_probabilities([[12, 6, 6]]).tolist() == [0, 0, 0, 1]
    assert region_probabilities([[2, 1]]).tolist() == [0, 0, 1]
    assert region_probabilities([[5, 5, 0, 0]]).tolist() == [0.5, 0.5, 0, 0, 0]
    assert outcome_log_likelihood([[9, 0]], [1, 0, 1]) == (-np.inf, np.inf)
    assert outcome_log_likelihood([[9, 0], [0, 9]], [6, 0, 1], count_central=False)[
        0
    ] == pytest.approx(6 / 7 * np.log10(0.5))


def test_the_monte_carlo_error_matches_the_spread_over_seeds():
    lasts = (
        EWA(initial="uniform").simulate(GAME, 100_000, random_state=0)[:, -1].reshape(100, -1, 3)
    )
    values, errors = np.transpose([outcome_log_likelihood(last, [3, 7, 0, 0]) for last in lasts])
    assert values.std() == pytest.approx(errors.mean(), rel=0.2)
