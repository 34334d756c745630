from itertools import chain, repeat

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning

from gamelearn.choice import (
    CognitiveHierarchy,
    LevelK,
    PoissonHierarchy,
    Uniform,
)
from gamelearn.datasets import as_experiment, load_haruvy_stahl, read_experiment
from gamelearn.dynamics import ErevRoth
from gamelearn.estimation import Likelihood, LikelihoodModel, Parameter, _local_search, _search
from gamelearn.estimation._local_search import Point

STUDY = load_haruvy_stahl()


class Surface(LikelihoodModel):
    """A log-likelihood that is given as a formula of x and y."""

    def __init__(self, formula):
        self.formula = formula

    def likelihood(self, data):
        return Likelihood(
            {"x": Parameter(1, 0, 10), "y": Parameter(1, 0, 10)},
            lambda values: np.array([self.formula(**values)]),
            pd.DataFrame(index=[0]),
            terms=np.array([0]),
            weights=np.array([1]),
            n_choices=100,
        )


def test_a_narrow_peak_far_from_the_start_is_found():
    def two_peaks(x, y):
        near, far = (x - 1) ** 2 + (y - 1) ** 2, (x - 7) ** 2 + (y - 3) ** 2
        return np.logaddexp(-5 - near, -8 * far) - 100

    model = Surface(two_peaks).estimate(STUDY)
    assert model.params_ == pytest.approx({"x": 7, "y": 3}, abs=1e-3)
    np.testing.assert_allclose(model.summary_["std_err"], 0.25, rtol=1e-3)


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(_local_search, "_MOST_STEPS", 0)
    monkeypatch.setattr(_local_search, "_MOST_ITERATIONS", 1)
    monkeypatch.setattr(_local_search, "_MOST_POLISHES", 1)
    with pytest.warns(ConvergenceWarning, match="still rising"):
        model = CognitiveHierarchy().fit(STUDY)
    assert not model.converged_
    assert (model.summary_["status"] == "not converged").all()
    assert model.summary_["std_err"].isna().all()


def test_a_bed_of_nails_is_not_called_ok():
    def nails(x, y):
        return 1000 * (np.sin(97 * x) * np.sin(89 * y) * np.sin(x * y) * np.sin(31 * x + y) - 1)

    with pytest.warns(ConvergenceWarning, match="only one of"):
        assert not Surface(nails).estimate(STUDY).converged_


def stalled_searches(monkeypatch, polished):
    """Let all local searches end apart, and let the polish lift them to given heights in turn."""
    heights = chain(polished, repeat(-99))
    ends = [Point(-100 - 0.6 * place, np.array([0.1 * place, 0.0])) for place in range(32)]
    ends[1] = ends[1]._replace(height=-100.1)
    monkeypatch.setattr(_search, "_search_from_starts", lambda surface: ends)
    monkeypatch.setattr(
        _local_search.Surface, "polish", lambda _, end: (end._replace(height=next(heights)), True)
    )
    return _search.maximize(Surface(lambda x, y: 0).likelihood(STUDY))


def test_a_maximum_that_only_one_polish_reached_is_in_doubt(monkeypatch):
    lone = stalled_searches(monkeypatch, [-95, -98])
    assert lone.height == -95
    assert "only one of 32" in lone.doubt
    confirmed = stalled_searches(monkeypatch, [-95, -98, -95.2])
    assert (confirmed.height, confirmed.doubt) == (-95, "")


@pytest.mark.parametrize("seed", range(12))
def test_the_hierarchy_beats_a_grid_in_small_studies(seed):
    rng = np.random.default_rng(seed)
    games = rng.integers(0, 101, (4, 2, 3, 3))
    truth = CognitiveHierarchy().with_values({"tau": 3, "precision": 12})
    data = as_experiment(games, rng.multinomial(30, truth.predict_proba(games)))
    model = CognitiveHierarchy().fit(data)
    total = model.likelihood(data).total
    taus, precisions = np.geomspace(0.3, 10, 20), np.geomspace(1, 500, 20)
    best = max(total({"tau": tau, "precision": p}) for tau in taus for p in precisions)
    assert model.log_likelihood_ > best - 1e-6


@pytest.mark.parametrize("seed", [0, 1])
def test_erev_roth_ends_above_the_truth(seed):
    truth = ErevRoth(beta=0.95, strength=1, floor=2, eps=0.05, aspiration=1.2, gamma=0.3)
    games = list(STUDY.games)
    runs = [truth.simulate(game, 20, random_state=10 * seed + i) for i, game in enumerate(games)]
    model = ErevRoth(initial="hs99").fit(games, runs)
    assert model.log_likelihood_ > truth.evaluate(games, runs)["log_likelihood"].sum()
    # The floor puts kinks in the likelihood, which must not spoil the standard errors.
    summary = model.summary_
    assert (np.abs(summary["estimate"] - pd.Series(truth.values())) < 4 * summary["std_err"]).all()


def test_an_estimate_that_follows_the_top_level_is_not_ok(reference):
    data = read_experiment(reference / "human")
    decided = CognitiveHierarchy().fit(data.select(study="sw95")).summary_.loc["tau"]
    assert (decided["status"], np.isnan(decided["std_err"])) == ("cut off", True)
    assert CognitiveHierarchy().fit(data.select(study="sw94")).summary_["status"]["tau"] == "ok"


def test_deep_thinkers_under_a_low_top_level():
    games = np.random.default_rng(0).integers(0, 101, (60, 2, 3, 3))
    truth = CognitiveHierarchy(30).with_values({"tau": 2.5, "precision": 10})
    counts = 500 * truth.predict_proba(games)
    assert CognitiveHierarchy(2).fit(games, counts).summary_["status"]["tau"] == "cut off"
    assert CognitiveHierarchy(9).fit(games, counts).summary_["status"]["tau"] == "ok"


def test_a_maximum_at_a_jump_has_no_standard_error():
    # These counts want the first row. Level 3 leaves it once 1 + tau + tau**2 / 2 passes 2.
    game = [[[4, 0], [1, 1]], [[0, 1], [0, 1]]]
    model = PoissonHierarchy().fit(game, [95, 5])
    assert model.params_["tau"] == pytest.approx(np.sqrt(3) - 1, abs=1e-3)
    assert model.summary_["status"]["tau"] == "at a jump"


def test_measures_of_fit():
    model = LevelK(2, fixed={"share_2": 0.1}).fit(STUDY)
    fit = (STUDY.counts * np.log(model.predict_proba(STUDY))).sum()
    assert (list(model.params_), model.fixed_) == (["precision", "share_1"], {"share_2": 0.1})
    assert model.params_["share_1"] <= 0.9
    assert model.log_likelihood_ == pytest.approx(fit) == pytest.approx(794 * model.score(STUDY))
    assert (model.aic_, model.bic_) == pytest.approx((4 - 2 * fit, 2 * np.log(794) - 2 * fit))
    assert Uniform().fit(STUDY).aic_ == pytest.approx(2 * 794 * np.log(3))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed": ["rho"]}, "fixed must be among"),
        ({"fixed": {"share_1": 2}}, "share_1 must be a finite number in"),
        ({"fixed": {"share_1": 0.7, "share_2": 0.7}}, "shares sum to 1.4"),
        ({"by": "colour"}, "no column 'colour'"),
        ({"by": {"share_1": "game"}}, "all or none"),
        ({"by": {"tau": "game"}}, "by must name parameters among"),
        ({"cluster": "subject"}, "no column 'subject'"),
        ({"cluster": "study"}, "at least 2 clusters"),
        ({"utility": "log"}, "utility must be one of"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        LevelK(2, **options).fit(STUDY)


def test_a_second_peak_of_about_the_same_height_spoils_the_error():
    def twins(x, y):
        return np.logaddexp(-50 * (x - 1) ** 2, -50 * (x - 4) ** 2 - 1) - 50 * (y - 2) ** 2 - 100

    assert Surface(twins).estimate(STUDY).summary_["status"].tolist() == ["not identified", "ok"]


def test_given_values_are_checked():
    with pytest.raises(ValueError, match="tau must be a finite number"):
        CognitiveHierarchy().with_values({"tua": 1, "precision": 4})
    model = CognitiveHierarchy(fixed={"tau": 1.5}).with_values({"precision": 4})
    assert model.values() == {"tau": 1.5, "precision": 4}


def test_a_spike_on_a_plateau_has_no_standard_error():
    def spiked(x, y):
        return np.exp(-200 * (x - 1) ** 2) - (x - 1) ** 2 / 10 - 50 * (y - 2) ** 2 - 100

    assert Surface(spiked).estimate(STUDY).summary_["status"].tolist() == ["not identified", "ok"]
