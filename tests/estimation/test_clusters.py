import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from helpers import TYPE_GAMES, relabelled, typed_subjects
from scipy import stats
from statsmodels.discrete.discrete_model import Logit

from gamelearn.choice import CognitiveHierarchy, LevelK, LogitQRE, PlayerType, Uniform
from gamelearn.datasets import as_play, load_haruvy_stahl
from gamelearn.dynamics import MentalReplicator
from gamelearn.estimation import (
    ClusteredCovariance,
    ResultsTable,
    cluster_bootstrap,
    equality_test,
    likelihood_ratio_test,
    results_table,
    wald_test,
)


def covariance_of_means(arms, signs):
    """Each cluster has one score, of size 1, for the mean of its arm."""
    slopes = np.eye(arms.max() + 1)[arms] * signs[:, None]
    basis = np.diag(np.bincount(arms) ** -0.5)
    places = np.arange(len(arms))
    return ClusteredCovariance.from_slopes(
        basis, slopes @ basis, np.abs(signs), terms=places, clusters=places, situations=arms
    )


def test_equal_clusters_give_students_t():
    covariance = covariance_of_means(np.zeros(8, dtype=int), np.tile([1, -1], 4))
    assert covariance.of(np.eye(1)).item() == pytest.approx(stats.sem(np.tile([1, -1], 4)) ** 2)
    assert covariance.degrees_of_freedom(np.eye(1)) == pytest.approx(7)


def test_unequal_arms_give_welchs_test():
    signs = np.tile([1, -1], 12)
    covariance = covariance_of_means(np.repeat([0, 1], [4, 20]), signs)
    difference = np.array([[1.0, -1.0]])
    variance = stats.sem(signs[:4]) ** 2 + stats.sem(signs[4:]) ** 2
    assert covariance.of(difference).item() == pytest.approx(variance)
    df = (1 / 4 + 1 / 20) ** 2 / (1 / (16 * 3) + 1 / (400 * 19))
    assert covariance.degrees_of_freedom(difference) == pytest.approx(df)
    assert covariance.degrees_of_freedom(np.eye(2)) == pytest.approx(6 / (2 / 3 + 2 / 19))


def test_errors_agree_with_statsmodels():
    games = TYPE_GAMES[:, :, :2]
    data = typed_subjects(400, 0, games)
    lead = (games[:, 0, 0] - games[:, 0, 1]).mean(axis=1)[data.record_places]
    logit = Logit(data.record_actions == 0, lead)
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": data.records["subject"]}}
    for cluster, options in (None, {}), ("auto", clustered):
        theirs = logit.fit(disp=False, **options)
        ours = PlayerType("level 1", utility="given", cluster=cluster).fit(data)
        assert ours.params_["precision"] == pytest.approx(theirs.params.item(), rel=1e-5)
        assert ours.summary_["std_err"].item() == pytest.approx(theirs.bse.item(), rel=1e-4)
        assert ours.log_likelihood_ == pytest.approx(theirs.llf)


class OneMaximum(LevelK):
    """At a given precision the likelihood is concave in the shares, so other starts add nothing."""

    n_probes = 0


def test_intervals_cover_and_a_placebo_is_seldom_significant():
    # Level 1 and uniform subjects, of whom this one-parameter model is exactly true.
    outcomes = []
    for seed in range(150):
        data = typed_subjects(40, seed, shares={"uniform": 0.4, "level 1": 0.6})
        pooled = OneMaximum(1, fixed={"precision": 10}).fit(data)
        apart = OneMaximum(1, fixed={"precision": 10}, by="arm").fit(data)
        estimate, low, high = pooled.conf_int().loc["share_1", ["estimate", "low", "high"]]
        ratio = likelihood_ratio_test(pooled, apart)
        # What the same fits would say if choices were taken as independent.
        naive_error = np.sqrt(pooled.covariance_.naive(np.eye(1)).item())
        naive_covers = abs(estimate - 0.6) <= stats.norm.isf(0.025) * naive_error
        naive_pvalue = stats.chi2.sf(ratio.statistic, ratio.df)
        outcomes.append(
            (low <= 0.6 <= high, ratio.pvalue < 0.05, naive_covers, naive_pvalue < 0.05)
        )
    coverage, placebo, naive_coverage, naive_placebo = np.mean(outcomes, axis=0)
    assert naive_coverage < 0.9 <= coverage <= 0.98
    assert placebo <= 0.08 < naive_placebo


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({}, ("subject", 60)),
        ({"session": lambda r: r["subject"] % 12}, ("session", 12)),
        ({"session": lambda r: r["subject"] % 6}, ("session", 6)),
        ({"session": lambda r: r["subject"] % 4}, ("subject", 60)),
        ({"group": lambda r: r["subject"] % 15}, ("group", 15)),
        ({"group": lambda r: r.index % 17}, ("subject", 60)),  # drawn anew for each game
        (
            {"period": lambda r: 1, "pair": lambda r: (r["subject"] + r.index % 12) % 60 // 2},
            ("subject", 60),  # a new partner in each game
        ),
        (
            {"session": lambda r: r["subject"] % 3, "subject": lambda r: (r["subject"] - 1) // 3},
            ("subject", 60),  # their numbers start afresh in each session
        ),
        (
            {"group": lambda r: r["subject"] % 3, "subject": lambda r: (r["subject"] - 1) // 3},
            ("subject", 60),  # or in each group
        ),
    ],
)
def test_the_widest_unit_that_there_are_enough_of(columns, expected):
    data = typed_subjects(60, 0)
    data = relabelled(data, **columns)
    model = PlayerType().fit(data)
    assert (model.cluster_, model.n_clusters_) == expected


def test_one_session_to_a_treatment_gives_no_error_bar():
    data = typed_subjects(60, 0)
    data.records["session"] = data.records["arm"]
    model = PlayerType(by="arm", cluster="session").fit(data)
    assert (model.summary_["status"] == "too few clusters").all()
    with pytest.raises(ValueError, match="Too few clusters"):
        likelihood_ratio_test(PlayerType().fit(data), model)


@pytest.fixture(scope="module")
def treated():
    data = typed_subjects(120, 0)
    data.records["level"] = np.where(data.records["truth"] == "level 1", "one", "other")
    return data


def test_parameters_by_treatment_are_those_of_separate_fits(treated):
    model = CognitiveHierarchy(by="arm").fit(treated)
    for arm in "ab":
        alone = CognitiveHierarchy().fit(treated.select(arm=arm))
        own = model.summary_.loc[[f"tau[{arm}]", f"precision[{arm}]"], ["estimate", "std_err"]]
        np.testing.assert_allclose(own, alone.summary_[["estimate", "std_err"]], rtol=2e-3)
        np.testing.assert_allclose(
            model.at(arm=arm).predict_proba(TYPE_GAMES), alone.predict_proba(TYPE_GAMES), atol=1e-4
        )
    assert model.score(treated) * 1440 == pytest.approx(model.log_likelihood_)
    halves = [model.at(arm=arm).predict_proba(TYPE_GAMES) for arm in "ab"]
    np.testing.assert_allclose(model.predict_proba(treated), np.mean(halves, axis=0))
    with pytest.raises(ValueError, match=r"model.at\(arm="):
        model.predict_proba(TYPE_GAMES)
    with pytest.raises(ValueError, match="no choices with arm 'c'"):
        model.at(arm="c")


def test_a_real_difference_is_found(treated):
    pooled = PlayerType().fit(treated)
    apart = PlayerType(by="level").fit(treated)
    assert likelihood_ratio_test(apart, pooled).pvalue < 1e-6
    assert equality_test(apart) == equality_test(apart, "precision")
    assert equality_test(apart).pvalue < 1e-6
    partly = CognitiveHierarchy(by={"tau": "arm"}).fit(treated)
    assert list(partly.params_) == ["tau[a]", "tau[b]", "precision"]


def test_tests_without_clusters_are_the_textbook_ones():
    study = load_haruvy_stahl()
    free, held = CognitiveHierarchy().fit(study), CognitiveHierarchy(fixed={"tau": 1.2}).fit(study)
    ratio = 2 * (free.log_likelihood_ - held.log_likelihood_)
    assert likelihood_ratio_test(held, free)[:3] == pytest.approx(
        (ratio, 1, stats.chi2.sf(ratio, 1))
    )
    estimate, error, _ = free.summary_.loc["tau"]
    pvalue = 2 * stats.norm.sf(abs(estimate - 1.2) / error)
    assert wald_test(free, {"tau": 1.2}).pvalue == pytest.approx(pvalue)
    assert likelihood_ratio_test(Uniform().fit(study), free).df == 2


def test_the_two_tests_and_the_interval_agree_under_clusters(treated):
    free = PlayerType().fit(treated)
    edge = free.conf_int()["high"].item()
    assert wald_test(free, {"precision": edge}).pvalue == pytest.approx(0.05, abs=0.015)
    ratio = likelihood_ratio_test(PlayerType(fixed={"precision": edge}).fit(treated), free)
    assert ratio.pvalue == pytest.approx(0.05, abs=0.001)
    assert ratio.design_effect > 2


def test_models_that_cannot_be_compared_are_refused(treated):
    hierarchy = CognitiveHierarchy().fit(treated)
    with pytest.raises(ValueError, match="not nested"):
        likelihood_ratio_test(hierarchy, LevelK().fit(treated))
    with pytest.raises(ValueError, match="same choices"):
        likelihood_ratio_test(hierarchy, Uniform().fit(treated.select(arm="a")))
    with pytest.raises(ValueError, match="same choices"):
        likelihood_ratio_test(
            PlayerType().fit(treated.select(arm="a")), Uniform().fit(treated.select(arm="b"))
        )
    averse = PlayerType(utility="inequity").fit(treated)
    assert likelihood_ratio_test(PlayerType(utility="given").fit(treated), averse).df == 2
    with pytest.raises(ValueError, match="differ in rule and utility"):
        likelihood_ratio_test(PlayerType("maximin").fit(treated), averse)
    with pytest.warns(UserWarning, match="only if LogitQRE is a special case"):
        likelihood_ratio_test(LogitQRE(utility="rescaled").fit(treated), hierarchy)
    with pytest.raises(ValueError, match="follows from the others"):
        wald_test(hierarchy, {"tau": "precision", "precision": "tau"})


def test_runs_are_the_clusters_of_a_dynamic():
    game = [[20, 0, 60], [0, 60, 0], [10, 25, 25]]
    rules = [MentalReplicator(nu=nu) for nu in (0.02, 0.1) * 8]
    play = as_play(game, [r.simulate(game, 1, random_state=i)[0] for i, r in enumerate(rules)])
    play.records["stakes"] = np.where(play.records["run"] % 2, "high", "low")
    usual = MentalReplicator(fixed=["beta", "eps"]).fit(play)
    naive = MentalReplicator(fixed=["beta", "eps"], cluster=None).fit(play)
    assert (usual.cluster_, usual.n_clusters_) == ("run", 16)
    assert usual.summary_["std_err"].item() > 2 * naive.summary_["std_err"].item()
    apart = MentalReplicator(fixed=["beta", "eps"], by="stakes").fit(play)
    assert apart.params_ == pytest.approx({"nu[low]": 0.02, "nu[high]": 0.1}, rel=0.2)
    assert apart.evaluate(play)["log_likelihood"].sum() == pytest.approx(apart.log_likelihood_)
    assert apart.at(stakes="low").simulate(game, 2).shape == (2, 12, 3)


def test_the_bootstrap_agrees_with_the_sandwich_on_any_backend(treated):
    model = PlayerType(by="arm").fit(treated)
    found = cluster_bootstrap(model, treated, 120)
    columns = ["std_err", "low", "high"]
    np.testing.assert_allclose(found.summary[columns], model.conf_int()[columns], rtol=0.2)
    cluster = Client(n_workers=1, processes=False, dashboard_address=None)
    with cluster, joblib.parallel_config(backend="dask"):
        again = cluster_bootstrap(model, treated, 25, n_jobs=-1)
    pd.testing.assert_frame_equal(again.estimates, found.estimates[:25])
    with pytest.raises(ValueError, match="what the model was fitted on"):
        cluster_bootstrap(model, typed_subjects(120, 1))


def test_the_table_for_a_paper(treated):
    models = {
        "R&D_1": LevelK(2, fixed={"share_2": 0.3}).fit(treated),
        "QRE": LogitQRE().fit(treated),
    }
    table = results_table(models)
    estimate, error, _ = models["R&D_1"].summary_.loc["share_1"]
    cells = [f"{estimate:.3f}", f"({error:.3f})"]
    assert table.frame["R&D_1"].tolist()[2:4] == cells
    assert table.frame.loc["Clusters"].tolist() == ["120 by subject"] * 2
    assert "(fixed)" in str(table)
    latex = table.to_latex()
    assert r"R\&D\_1" in latex
    assert rf"share\_1 & {cells[0]} &  \\" in latex


def test_a_p_value_follows_from_the_reported_f(treated):
    pooled = LevelK(1).fit(treated)
    apart = LevelK(1, by="arm").fit(treated)
    for test in likelihood_ratio_test(pooled, apart), equality_test(apart, "precision"):
        second_df = min(test.df_clusters, 1e9)
        expected = stats.f.sf(test.f_statistic, test.f_df, second_df)
        assert test.pvalue == pytest.approx(expected, rel=1e-4)


def test_latex_has_symbols_and_minus_signs_and_keeps_names_as_text():
    frame = pd.DataFrame({"<λ>": ["-0.5", "= phi"]}, index=["lam[a~b]", r"\input{x}"])
    lines = ResultsTable(frame, notes=("5% & more",)).to_latex().splitlines()
    assert r" & \ensuremath{<}\ensuremath{\lambda}\ensuremath{>} \\" in lines
    assert r"$\lambda$ [a{\textasciitilde}b] & $-$0.5 \\" in lines
    assert r"{\textbackslash}input\{x\} & = $\phi$ \\" in lines
    assert lines[-2] == r"\multicolumn{2}{l}{\footnotesize 5\% \& more} \\"
