from math import factorial

import numpy as np
import pandas as pd
import pytest
from helpers import STAG_HUNT
from scipy.special import softmax
from sklearn.exceptions import NotFittedError, UndefinedMetricWarning
from sklearn.model_selection import cross_val_predict

from gamelearn import GameSampler, choice
from gamelearn.choice import (
    CognitiveHierarchy,
    HaruvyStahl,
    HeuristicLogit,
    LevelK,
    LogitQRE,
    NoisyEquilibrium,
    Uniform,
)
from gamelearn.games import make_symmetric

GAMES = GameSampler(3, random_state=0).sample(300)
HS99 = {name: parameter.start for name, parameter in HaruvyStahl.parameters.items()}
PLANTED = [
    (NoisyEquilibrium(), {"noise": 0.3}),
    (LogitQRE(), {"precision": 4.0}),
    (LevelK(2), {"precision": 12.0, "share_1": 0.5, "share_2": 0.3}),
    (CognitiveHierarchy(), {"tau": 2.2, "precision": 5.0}),
    (HeuristicLogit(2), {"level1": 1.0, "level2": 0.6, "maximax": -0.2, "dominated": -1.0}),
    (
        HaruvyStahl(refit=True),
        HS99 | {"share_level1": 0.2, "share_nash": 0.1, "precision_level1": 0.1},
    ),
]
MODELS = [model for model, _ in PLANTED] + [
    Uniform(),
    HaruvyStahl(),
    choice.CorrectedHierarchy(random_state=0),
]


def simulate(model, params, games=GAMES, n_subjects=200, seed=0):
    return np.random.default_rng(seed).multinomial(
        n_subjects, model.shares(model.prepare(games), params)
    )


@pytest.mark.parametrize(("model", "params"), PLANTED, ids=lambda x: type(x).__name__)
def test_planted_parameters_are_recovered(model, params):
    summary = model.fit(GAMES, simulate(model, params)).summary_
    assert (summary.loc[list(params), "status"] == "ok").all()
    truth = [params.get(name, 0) for name in summary.index]
    assert (np.abs(summary["estimate"] - truth) < 4 * summary["std_err"]).all()


def test_standard_errors_match_the_spread_of_estimates():
    class FromTheUsualStart(CognitiveHierarchy):
        """The probes and the check of the cut-off have their own tests."""

        n_probes = 0

        def loosened(self):
            return None

    model, params = FromTheUsualStart(), PLANTED[3][1]
    fits = [
        model.fit(GAMES[:40], simulate(model, params, GAMES[:40], 50, s)).summary_
        for s in range(60)
    ]
    estimates, errors = (np.array([fit[name] for fit in fits]) for name in ("estimate", "std_err"))
    np.testing.assert_allclose(estimates.std(axis=0), errors.mean(axis=0), rtol=0.3)


def test_the_hierarchy_by_hand():
    weights = [1.5**k / factorial(k) for k in range(3)]
    own = STAG_HUNT[0] / 4
    levels = [np.full(2, 0.5)]
    for k in 1, 2:
        levels.append(softmax(6 * own @ np.average(levels, axis=0, weights=weights[:k])))
    model = CognitiveHierarchy(2)
    shares = model.shares(model.prepare(STAG_HUNT[None]), {"tau": 1.5, "precision": 6})
    np.testing.assert_allclose(shares[0], np.average(levels, axis=0, weights=weights))


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("level1", [0.004, 0.996, 0]),
        ("level2", [0.008, 0.992, 0]),
        ("nash", [0, 1, 0]),
        ("maximax", [0.001, 0.035, 0.964]),
        ("worldly", [0.303, 0.697, 0]),
    ],
)
def test_hs99_types_match_the_published_check_for_game_19(kind, expected):
    model, game = HaruvyStahl(), make_symmetric([[[80, 60, 50], [60, 70, 90], [0, 0, 100]]])
    alone = {name: float(name == f"share_{kind}") for name in HS99 if name.startswith("share")}
    np.testing.assert_allclose(
        model.shares(model.prepare(game), HS99 | alone)[0], expected, atol=0.004
    )


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(0)
    games = [rng.integers(0, 10, (2, *shape)) for shape in [(2, 2), (3, 3), (2, 4), (4, 2)] * 5]
    games += [np.full((2, 2, 3), 7), STAG_HUNT]
    counts = [rng.multinomial(40, softmax(game[0].mean(axis=1) / 2)) for game in games]
    return games, [*counts[:-1], [0, 0]]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_mixed_shapes_in_any_unit_with_any_labels(model, study):
    games, counts = study
    points = model.fit(games, counts).predict_proba(games)
    assert np.isfinite(model.score(games, counts))
    np.testing.assert_allclose(points[-2], [0.5, 0.5])  # constant payoffs
    for ours, theirs in zip(points, model.predict([game[:, ::-1, ::-1] for game in games])):
        np.testing.assert_allclose(ours, theirs[::-1], atol=1e-7)
    cents = [2.5 * game for game in games]
    for ours, theirs in zip(points, model.fit(cents, counts).predict_proba(cents)):
        assert ours.sum() == pytest.approx(1)
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_cross_val_predict_gives_shares():
    counts = simulate(*PLANTED[3])
    shares = cross_val_predict(
        CognitiveHierarchy(), GAMES.reshape(-1, 18), counts, cv=choice.GameKFold(3)
    )
    assert np.abs(shares - counts / 200).mean() < 0.03


@pytest.mark.parametrize("hold_out", ["game", "subject"])
def test_a_comparison_fits_an_ensembles_members_only_once(study, hold_out):
    fits = []

    class Counted(NoisyEquilibrium):
        def estimate(self, data):
            fits.append(len(data))
            return super().estimate(data)

    data = choice.simulate_subjects([HaruvyStahl()] * 6, study[0], random_state=0)
    members = {"noisy": Counted(), "published": HaruvyStahl()}
    ensemble = {"ensemble": choice.StackedModel(list(members.values()), weights="equal")}
    together = choice.compare_models(ensemble | members, data, hold_out=hold_out, cv=3)
    assert len(fits) == 3
    alone = choice.compare_models(ensemble, data, hold_out=hold_out, cv=3)
    nll = together.table.set_index("model")["nll"]
    assert nll["ensemble"] == pytest.approx(alone.table["nll"].item(), rel=1e-12)
    shares = [np.concatenate(found.predictions["ensemble"]) for found in (together, alone)]
    np.testing.assert_allclose(*shares, rtol=1e-12)

    fits.clear()
    twice = choice.StackedModel([members["noisy"]] * 2, weights="equal")
    choice.compare_models(members | {"twice": twice}, data, hold_out=hold_out, cv=3)
    assert len(fits) == 3 * 3


def test_hs99_takes_its_fixed_values_before_a_fit_too(study):
    model = HaruvyStahl(fixed={"precision_level1": 0, "precision_worldly": 0})
    game = study[0][1]
    before = model.predict_proba(game)
    np.testing.assert_allclose(before, model.fit(*study).predict_proba(game))
    assert np.abs(before - HaruvyStahl().predict_proba(game)).max() > 0.1


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([[3, -1, 0]] * 2, "negative"),
        ([[1, 2]] * 2, r"shape \(2, 3\)"),
        ([[0, 0, 0]] * 2, "no choices"),
        ([[1, np.nan, 0]] * 2, "NaN"),
    ],
)
def test_bad_counts(counts, message):
    with pytest.raises(ValueError, match=message):
        CognitiveHierarchy().fit(GAMES[:2], counts)


def test_a_model_with_parameters_needs_a_fit():
    with pytest.raises(NotFittedError):
        HaruvyStahl(refit=True).predict_proba(GAMES)


def test_scores_skip_unplayed_games_and_say_when_shares_are_constant():
    counts, proba = [[8, 2], [0, 0], [1, 1, 2]], [[0.9, 0.1], [1, 0], [0.25, 0.25, 0.5]]
    expected = (8 * np.log(0.9) + 2 * np.log(0.1) + 2 * np.log(0.25) + 2 * np.log(0.5)) / 14
    assert choice.log_likelihood_score(counts, proba) == pytest.approx(expected)
    assert choice.spearman_score(counts, proba) == pytest.approx(1)
    with pytest.warns(UndefinedMetricWarning, match="constant"):
        assert choice.spearman_score([[8, 2]], [[0.5, 0.5]]) == 0


def test_a_vague_precision_keeps_its_standard_error():
    counts = simulate(LogitQRE(), {"precision": 1.5}, GAMES[:6], 25)
    estimate, error, status = LogitQRE().fit(GAMES[:6], counts).summary_.loc["precision"]
    assert status == "ok"
    assert 0.15 * estimate < error < estimate


def test_mixed_lists_go_by_position_and_through_cross_val_predict(study):
    games, counts = (part[:8] for part in study)
    model = choice.PlayerType("level 1")
    expected = model.fit(games, counts).params_
    assert model.fit(games, pd.Series(counts, range(7, -1, -1))).params_ == expected
    shares = cross_val_predict(model, games, counts, cv=choice.GameKFold(8))
    assert [len(line) for line in shares] == [len(line) for line in counts]


@pytest.mark.parametrize("shape", [(2, 2), (3, 2), (3, 3)])
def test_one_players_matrix_is_not_taken_for_flat_games(shape):
    with pytest.raises(ValueError, match="make_symmetric"):
        choice.HaruvyStahl().predict_proba(np.ones(shape))
