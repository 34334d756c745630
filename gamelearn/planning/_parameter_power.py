"""The power of a test of a model's parameter, which is fitted to each simulated experiment."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from joblib import delayed
from scipy.special import ndtri
from sklearn.base import clone

from gamelearn._utils.random import make_rng
from gamelearn._utils.stats import TINY
from gamelearn._utils.typing import Array
from gamelearn._utils.workers import run_tasks
from gamelearn.dynamics import EWA, are_default
from gamelearn.estimation import LikelihoodModel, Values, prepare_test
from gamelearn.planning._arms import Arm, count_truths, draw_experiment, is_one_shot
from gamelearn.planning._payments import Earnings, earnings_of
from gamelearn.planning._result import Findings

_REACH = 4  # a curve goes to so many times the design's sessions
_MOST_POINTS = 40
_N_RESAMPLES = 200  # of the simulated tests, for a curve's error


def make_estimator(arms: Sequence[Arm], parameter: str | Values, estimator: Any) -> LikelihoodModel:
    """Return the model that the user will fit: by default that of the truth, or else EWA."""
    if estimator is None:
        truth = arms[0].model
        is_estimable = not (are_default(truth) or arms[0].truths.is_pretrained)
        estimator = truth if is_estimable else EWA()
        if getattr(estimator, "covariates", None):  # simulated subjects have none
            estimator = clone(estimator).set_params(covariates=None)
    if not isinstance(estimator, LikelihoodModel):
        raise TypeError(
            "To test a parameter, the estimator must be a parametric model, a dynamic or a "
            f"mixture; got {type(estimator).__name__}."
        )
    if not isinstance(parameter, str | Mapping) or not parameter:
        raise TypeError(
            "parameter must be a name, as in 'delta', or values to test, as in {'delta': 0}; got "
            f"{parameter!r}."
        )
    if isinstance(parameter, str) and not estimator.by:
        return clone(estimator).set_params(by="treatment")
    return estimator


def parameter_findings(
    arms: Sequence[Arm],
    parameter: str | Values,
    estimator: LikelihoodModel,
    alpha: float,
    n_simulations: int,
    seed: int,
    n_jobs: int | None,
) -> tuple[Findings, list[Earnings]]:
    """Fit and test each of some experiments."""
    n_truths = count_truths(arms)
    tasks = [
        delayed(_test)(arms, number % n_truths, estimator, parameter, make_rng(seed, block=number))
        for number in range(1, n_simulations + 1)
    ]
    found, reasons, earnings = zip(*run_tasks(tasks, n_jobs, "Fitting", unit="experiment"))
    pvalues = np.array(found)
    curve = _curve(pvalues, alpha, arms[0].design.n_sessions, make_rng(seed))
    power = np.mean(pvalues <= alpha)
    std_err = np.sqrt(power * (1 - power) / n_simulations)
    cautions = [
        "Away from the design's own sessions the curve is extrapolated, so simulate the number "
        "that you settle on."
    ]
    if failures := [reason for reason in reasons if reason]:
        cautions.append(
            f"{len(failures)} of {n_simulations} experiments gave no test, and count as not "
            f"significant. The first reason: {failures[0]}"
        )
    if isinstance(parameter, str):
        hypothesis = f"{parameter} equal in each treatment"
    else:
        hypothesis = ", ".join(f"{name} = {value:g}" for name, value in parameter.items())
    findings = Findings(
        question=f"Against {hypothesis}",
        method=f"The test is that of a fit of {type(estimator).__name__}, with clustered errors.",
        pairs=pd.DataFrame({"hypothesis": [hypothesis], "power": power, "std_err": std_err}),
        curves=curve.assign(pair=0),
        means=None,
        cautions=cautions,
    )
    return findings, list(earnings)


def _test(
    arms: Sequence[Arm],
    truth: int,
    estimator: LikelihoodModel,
    parameter: str | Values,
    rng: np.random.Generator,
) -> tuple[float, str, Earnings]:
    """Return one experiment's p-value, or 1 and the reason why it has none; and its earnings."""
    play = draw_experiment(arms, truth, rng)
    earnings = earnings_of(play, arms)
    data = play.first_period() if is_one_shot(estimator) else play
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of single fits, which a failed test reports
        test = prepare_test(estimator, data, parameter)
        try:
            return test().pvalue, "", earnings
        except ValueError as error:
            return 1.0, str(error), earnings


def _curve(pvalues: Array, alpha: float, planned: int, rng: np.random.Generator) -> pd.DataFrame:
    """Move each test's normal score by what its mean gains with the root of the sessions."""
    sizes = np.geomspace(1, _REACH * planned, _MOST_POINTS).round().astype(int)
    sizes = np.union1d(sizes[2 * sizes >= planned], [planned])
    scores = -ndtri(np.maximum(pvalues, TINY) / 2)

    def powers(scores: Array) -> Array:
        mean = np.sqrt(max(np.mean(scores**2) - 1, 0))
        gains = mean * (np.sqrt(sizes / planned) - 1)
        return np.mean(scores + gains[:, None] >= -ndtri(alpha / 2), axis=1)

    resampled = [powers(rng.choice(scores, len(scores))) for _ in range(_N_RESAMPLES)]
    figures = {"power": powers(scores), "std_err": np.std(resampled, axis=0, ddof=1)}
    return pd.DataFrame({"n_sessions": sizes, **figures})
