import numpy as np
import pytest
from helpers import relabelled_games
from hypothesis import given
from scipy.special import softmax
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.discrete.discrete_model import Logit
from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

from gamelearn import GameSampler, HeuristicFeaturizer
from gamelearn.heuristics import fit_conditional_logit, prescriptions

PLANTED = np.array([1.0, -0.5, 0.25])


def simulated(n_sets, n_actions=3, n_choices=1):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(n_sets, n_actions, 3))
    return features, rng.multinomial(n_choices, softmax(features @ PLANTED, axis=1))


def test_prescriptions_by_hand():
    own = [[9, 0, 0], [4, 4, 3], [1, 8, 1], [0, 3, 2]]
    other = [[0, 5, 1], [0, 5, 1], [0, 5, 1], [0, 5, 1]]
    picks = {
        name: weight.tolist()
        for name, weight in prescriptions((own, other), equilibrium=True).items()
    }
    first, second, third, fourth = np.eye(4).tolist()
    assert picks == {
        **{"minimax": second, "maximax": first, "level1": second, "dominated": fourth},
        **dict.fromkeys(["br_minimax", "br_maximax", "br_dominant", "equilibrium"], third),
        **dict.fromkeys(["level2", "level3", "level4"], third),
    }


@given(relabelled_games())
def test_relabelling_relabels_the_features(case):
    game, moved, rows, _ = case
    featurizer = HeuristicFeaturizer(3, equilibrium=True)
    ours, theirs = (featurizer.transform(g).reshape(len(rows), -1) for g in (game, moved / 10))
    np.testing.assert_allclose(theirs, ours[rows], atol=1e-9)
    np.testing.assert_allclose(ours[:, :7].sum(axis=0), 1)


def test_the_featurizer_names_columns_and_recovers_planted_rules():
    games = GameSampler(3, random_state=0).sample(3000)
    table = HeuristicFeaturizer().set_output(transform="pandas").fit_transform(games)
    logits = np.column_stack(
        [2 * table[f"action{a}_level2"] - table[f"action{a}_dominated"] for a in range(3)]
    )
    fitted = HeuristicFeaturizer().fit(games, proba := softmax(logits, axis=1))
    np.testing.assert_allclose(fitted.coef_, [0, 0, 0, 0, 0, 2, 0, 0, 0, -1], atol=1e-5)
    assert fitted.score(games, proba) == pytest.approx((proba * np.log(proba)).sum() / 3000)


def test_planted_coefficients_are_recovered():
    results = fit_conditional_logit(*simulated(20_000))
    assert (np.abs(results.params - PLANTED) < 4 * results.bse).all()
    assert results.bse.max() < 0.02


def test_agrees_with_statsmodels_conditional_logit():
    features, counts = simulated(150)
    groups = np.arange(150).repeat(3)
    theirs = ConditionalLogit(counts.ravel(), features.reshape(-1, 3), groups=groups).fit(
        method="newton"
    )
    ours = fit_conditional_logit(features, counts.argmax(axis=1))
    np.testing.assert_allclose(ours.params, theirs.params, atol=1e-7)
    assert ours.llf == pytest.approx(theirs.llf)
    assert ours.prsquared == pytest.approx(1 - theirs.llf / (150 * np.log(1 / 3)))
    assert ours.llr == pytest.approx(2 * (theirs.llf + 150 * np.log(3)))
    assert ours.llr_pvalue < 1e-6


def test_clustered_errors_agree_with_statsmodels_binary_logit():
    features, counts = simulated(3000, n_actions=2)
    groups = np.arange(3000) // 5
    theirs = Logit(counts[:, 1], features[:, 1] - features[:, 0]).fit(
        disp=False, cov_type="cluster", cov_kwds={"groups": groups}
    )
    ours = fit_conditional_logit(features, counts, groups=groups.astype(str))
    # Ours also correct for each cluster's leverage, which statsmodels takes to be equal.
    np.testing.assert_allclose(ours.bse, theirs.bse, rtol=0.01)
    assert ours.df_resid_inference == 599


def test_counts_are_single_choices_pooled():
    features, counts = simulated(200, n_choices=4)
    game, action = np.divmod(np.arange(600).repeat(counts.ravel()), 3)
    single, pooled = (
        fit_conditional_logit(features[game], action, groups=game),
        fit_conditional_logit(features, counts),
    )
    np.testing.assert_allclose(single.params, pooled.params, atol=1e-7)
    np.testing.assert_allclose(single.bse, pooled.bse, rtol=0.01)


@pytest.mark.parametrize("units", [[1e-8, 1, 1], [1e10, 1, 1], [1e6, 1e-3, 1]])
def test_the_units_of_the_features_change_nothing_else(units):
    features, counts = simulated(300, n_choices=5)
    plain = fit_conditional_logit(features, counts)
    rescaled = fit_conditional_logit(features * units, counts)
    np.testing.assert_allclose(rescaled.params * units, plain.params, rtol=1e-6)
    np.testing.assert_allclose(rescaled.bse * units, plain.bse, rtol=1e-6)
    assert rescaled.llf == pytest.approx(plain.llf)


def test_one_game_gives_no_standard_errors_and_says_why():
    results = fit_conditional_logit(*simulated(50), groups=np.zeros(50))
    assert results.bse.isna().all()
    assert "two games or more" in str(results.summary())


def test_a_regressor_that_varies_in_one_game_gets_no_standard_error():
    features, counts = simulated(30, n_choices=40)
    features[1:, :, 2] = 0
    results = fit_conditional_logit(features, counts)
    assert results.bse.isna().tolist() == [False, False, True]
    assert "two games or more" in str(results.summary())
    covariance = results.cov_params().to_numpy()
    spread = np.sqrt(covariance[0, 0] + covariance[1, 1] - 2 * covariance[0, 1])
    assert results.t_test([1, -1, 0]).sd.item() == pytest.approx(spread)
    assert np.isnan(results.t_test([1, 0, -1]).pvalue)


def test_a_regressor_that_varies_only_by_rounding_is_dropped():
    features, counts = simulated(30, n_choices=40)
    noise = features[:, :, 2].copy()
    features[:, :, 2] = (123_456.789 + 1e5 * noise) - 1e5 * noise
    features[:, :, 1] *= 1e-14
    results = fit_conditional_logit(features, counts, names=["usual", "tiny", "constant"])
    assert results.dropped == ("constant",)


def test_unidentified_heuristics_are_dropped_and_named():
    games = GameSampler(3, mix=3, random_state=0).sample(500)
    results = (
        HeuristicFeaturizer().fit(games, np.random.default_rng(0).integers(3, size=500)).results_
    )
    assert results.dropped == ("level3", "level4", "br_dominant", "dominated")
    assert "dropped: level3" in str(results.summary())


def test_perfect_prediction_warns():
    features = np.random.default_rng(0).normal(size=(50, 3, 2))
    with pytest.warns(PerfectSeparationWarning):
        fit_conditional_logit(features, features[:, :, 0].argmax(axis=1))


@pytest.mark.parametrize(
    ("choices", "message"),
    [([0, 3], "0 to 2; got 3"), ([[1, -1, 0]] * 2, "negative"), ([[0, 0, 0]] * 2, "no choices")],
)
def test_bad_choices(choices, message):
    with pytest.raises(ValueError, match=message):
        fit_conditional_logit(simulated(2)[0], choices)
