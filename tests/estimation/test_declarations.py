"""A parameter is what it declares, whatever its name, and a fit remembers its unit."""

from typing import ClassVar

import numpy as np
import pytest
from helpers import TYPE_GAMES, relabelled, typed_subjects
from scipy.special import softmax

from gamelearn import choice, dynamics
from gamelearn.datasets import as_experiment, read_repeated_play
from gamelearn.estimation import Mixture, Parameter, cross_validate, equality_test, results_table
from gamelearn.games import Game, make_symmetric

HUNT = Game(make_symmetric([[900, 0], [700, 600]]))


def weighing(best, worst, sharpness, **declared):
    class Weighing(choice.ParametricModel):
        parameters: ClassVar = {
            best: Parameter(0.4, 0, 1, **declared),
            worst: Parameter(0.4, 0, 1, **declared),
            sharpness: Parameter(5, 0, 100, held=6),
        }

        def shares(self, games, params):
            values = params[best] * games[:, 0].max(axis=2) + params[worst] * games[:, 0].min(
                axis=2
            )
            return softmax(params[sharpness] * values, axis=1)

    return Weighing()


def test_names_change_no_estimate_and_declarations_do():
    truth = weighing("a", "b", "c").with_values({"a": 0.9, "b": 0.8, "c": 6})
    counts = 1000 * truth.predict_proba(TYPE_GAMES)
    for names in ("a", "b", "c"), ("share_best", "share_worst", "precision"), ("x[1]", "x[2]", "x"):
        estimates = weighing(*names).fit(TYPE_GAMES, counts).params_
        assert list(estimates.values()) == pytest.approx([0.9, 0.8], abs=1e-4)
    shares = weighing("a", "b", "c", share_of="weights").fit(TYPE_GAMES, counts).params_
    assert sum(shares.values()) == pytest.approx(1)


def test_a_declared_precision_follows_the_unit_under_any_name():
    class Greedy(choice.ParametricModel):
        parameters: ClassVar = {"beta": Parameter(5, 0, 50, payoff_power=-1)}

        def shares(self, games, params):
            return softmax(params["beta"] * games[:, 0].mean(axis=2), axis=1)

    counts = typed_subjects(30, 0).counts
    usual, tiny = (Greedy(utility="given").fit(unit * TYPE_GAMES, counts) for unit in (1, 1e-6))
    assert tiny.params_["beta"] == pytest.approx(1e6 * usual.params_["beta"], rel=1e-4)
    assert "beta (precision)" in str(results_table({"": usual}))


def test_types_and_treatments_may_have_any_names():
    data = typed_subjects(60, 0)
    plain = Mixture(choice.make_types(["level 1", "level 2"]), by="arm").fit(data)
    data.records["arm"] = data.records["arm"].map({"a": "x]", "b": "[x"})
    odd = Mixture(dict(zip(["x]", "x"], plain.types.values())), by="arm").fit(data)
    np.testing.assert_allclose(odd.shares_, plain.shares_)
    assert odd.score(data) * 720 == pytest.approx(plain.log_likelihood_)
    assert equality_test(odd, "precision") == pytest.approx(equality_test(plain, "precision"))


def test_a_mixture_takes_values_without_a_fit():
    types = choice.make_types(["level 1", "level 2"])
    values = {
        "share[level 1]": 1,
        "share[level 2]": 0,
        "precision[level 1]": 3,
        "precision[level 2]": 9,
    }
    np.testing.assert_allclose(
        Mixture(types).with_values(values).predict_proba(TYPE_GAMES),
        types["level 1"].with_values({"precision": 3}).predict_proba(TYPE_GAMES),
    )


def test_a_mixtures_bic_counts_subjects_and_says_so():
    model = Mixture(choice.make_types(["uniform", "level 1"])).fit(typed_subjects(40, 0))
    assert model.bic_ == pytest.approx(2 * np.log(40) - 2 * model.log_likelihood_)
    assert "BIC counts subjects" in results_table({"": model}).to_latex()


@pytest.mark.parametrize(
    "model",
    [
        choice.LogitQRE(),
        choice.LevelK(1, utility="crra", by="arm"),
        Mixture(choice.make_types(["uniform", "level 1"], utility="given")),
    ],
)
def test_a_choice_model_refuses_another_unit_until_it_is_told(model):
    cents = relabelled(typed_subjects(30, 0))
    euros = cents.with_payoffs_times(0.01)
    model.fit(cents)
    for method in model.predict_proba, model.score:
        with pytest.raises(ValueError, match="another unit.*with_exchange_rate"):
            method(euros)
    told = model.with_exchange_rate(100)
    np.testing.assert_allclose(told.predict_proba(euros), model.predict_proba(cents))
    assert told.score(euros) == pytest.approx(model.score(cents))
    assert np.ptp(model.with_exchange_rate(1).predict_proba(euros)) < np.ptp(
        told.predict_proba(euros)
    )
    assert told.fit(euros).score(euros) == pytest.approx(model.score(cents), abs=1e-4)


def test_what_has_no_unit_or_only_other_stakes_is_not_refused():
    data = typed_subjects(30, 0)
    for model in choice.LevelK(1), choice.NoisyEquilibrium(utility="given"):
        assert model.fit(data).score(data.with_payoffs_times(0.01)) == pytest.approx(
            model.score(data)
        )
    fitted = choice.LogitQRE().fit(data)
    near = [TYPE_GAMES[0] / 3, 3 * TYPE_GAMES[0], 90 + TYPE_GAMES[0] / 50, 0 * TYPE_GAMES[0]]
    assert fitted.predict_proba(np.array(near)).shape == (4, 3)
    uneven = as_experiment(
        TYPE_GAMES[:3] * np.array([1, 1, 100])[:, None, None, None], data.counts[:3]
    )
    assert np.isfinite(cross_validate({"": choice.LogitQRE()}, uneven)["nll"].item())


@pytest.mark.parametrize("payoff_range", [None, (0, 1000)])
def test_a_dynamic_refuses_another_unit_until_it_is_told(payoff_range):
    truth = dynamics.FictitiousPlay(matching="random", initial=[0.9, 0.1], lam=0.005, eps=0)
    cents = truth.simulate_play(HUNT, 4, n_players=8, random_state=0)
    model = dynamics.FictitiousPlay(payoff_range=payoff_range).fit(cents)
    in_euros = HUNT.scaled(0.01)
    euros = read_repeated_play(in_euros, cents.records)
    for use in (
        lambda rule: rule.simulate(in_euros),
        lambda rule: rule.score(euros),
        lambda rule: rule.evaluate(euros),
        lambda rule: dynamics.make_outlook(in_euros, rules={"": rule}),
    ):
        with pytest.raises(ValueError, match="another unit"):
            use(model)
    told = model.with_exchange_rate(100)
    np.testing.assert_array_equal(
        told.simulate(in_euros, 5, random_state=0), model.simulate(HUNT, 5, random_state=0)
    )
    assert told.score(euros.select(period=3)) == pytest.approx(model.score(cents.select(period=3)))
    assert told.simulate_play(in_euros, 1).games[0] == in_euros
    assert dynamics.FictitiousPlay(payoff_range="own").fit(cents).score(euros) < 0
