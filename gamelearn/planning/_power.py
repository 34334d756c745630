"""The power of a planned experiment."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from gamelearn._utils.checks import check_integer, check_option, check_real
from gamelearn._utils.random import resolve_seed
from gamelearn._utils.typing import GamesLike, Seed
from gamelearn.dynamics import are_default
from gamelearn.estimation import LikelihoodModel, Values
from gamelearn.planning._arms import Arm, Designs, count_truths, make_arms
from gamelearn.planning._parameter_power import make_estimator, parameter_findings
from gamelearn.planning._payments import tabulate_earnings
from gamelearn.planning._pool import simulate_pool
from gamelearn.planning._result import Findings, Power, sessions_for
from gamelearn.planning._table_power import table_findings
from gamelearn.treatments import WINDOWS, check_test

_USUAL_TABLES, _USUAL_FITS = 1000, 100
_MAX_SIMULATIONS = 100_000
_MAX_COMPARED = 12  # treatments, whose 66 pairs take minutes


def power(
    games: Mapping[Any, GamesLike],
    model: Any,
    design: Designs,
    outcome: str | int | None = None,
    *,
    periods: str = "all",
    player: str | None = None,
    last: int | None = None,
    unit: str = "auto",
    test: str = "permutation",
    correction: str | None = None,
    parameter: str | Values | None = None,
    estimator: LikelihoodModel | None = None,
    alpha: float = 0.05,
    target: float = 0.8,
    n_simulations: int | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Power:
    """Simulate an experiment many times, and count how often its test is significant.

    This is ``gamelearn power``. Each treatment has its own subjects. See :ref:`power`.

    Parameters
    ----------
    games : dict
        The game of each treatment, by its name.
    model : None, "pretrained", "classic", model, or dict of them by treatment
        The truth. None takes the default of :func:`~gamelearn.dynamics.make_outlook`, which for
        two players is the pretrained dynamic; :ref:`its own error enters <own-error>`. Any other
        dynamic, mixture or choice model is taken as exact. One that was fitted by treatment gives
        each treatment its own estimates. The subjects of a choice model never learn.
    design : Design, or dict of them by treatment
        Its ``n_sessions`` is for each treatment.
    outcome, player, last, unit, test, correction
        As in :func:`~gamelearn.analysis.treatment_table`.
    periods : {"all", "first", "last"}, default="all"
        The column of that table which you will test.
    parameter : str, or dict of str to float, optional
        Test a model's parameter instead: that it is equal in all treatments, as with ``"delta"``,
        or that it has a value, as with ``{"delta": 0}``. Each experiment is then fitted, which
        takes minutes in all.
    estimator : model, optional
        The model that you will fit for that. By default the truth's, and EWA for the default truth.
    alpha : float, default=0.05
        The level of the two-sided test.
    target : float, default=0.8
        The power for ``sessions_needed``.
    n_simulations : int, optional
        The number of experiments: by default 1,000, or 100 for a parameter.
    random_state : int or numpy generator, default=0
    n_jobs : int, optional
        The number of workers, as in joblib, so also on Dask. It changes no result.

    Returns
    -------
    Power

    Examples
    --------
    >>> from gamelearn.datasets import Design
    >>> hunts = {"safe": [[9, 0], [7, 6]], "bold": [[9, 0], [5, 4]]}
    >>> design = Design("random", n_players=8, n_sessions=6, n_periods=20)
    >>> result = power(hunts, "pretrained", design)
    >>> round(result.power, 1), result.means["mean"].round(1).to_dict()
    (1.0, {'safe': 0.2, 'bold': 0.7})
    """
    arms = make_arms(games, model, design)
    alpha = check_test(test, correction, alpha)
    target = check_real(target, "target", 0, 1, "()")
    check_option(periods, "periods", WINDOWS)
    if n_simulations is None:
        n_simulations = _USUAL_TABLES if parameter is None else _USUAL_FITS
    n_simulations = check_integer(n_simulations, "n_simulations", 2, _MAX_SIMULATIONS)
    if not isinstance(parameter, Mapping) and not 2 <= len(arms) <= _MAX_COMPARED:
        raise ValueError(
            f"A test compares 2 to {_MAX_COMPARED} treatments, which may differ in their game or "
            f"in their design; got {len(arms)}."
        )
    seed = resolve_seed(random_state)
    measured = {"outcome": outcome, "player": player, "last": last, "unit": unit}
    tested = {"test": test, "correction": correction}

    if parameter is None:
        if estimator is not None:
            raise ValueError("An estimator is for the test of a parameter; name that too.")
        pool = simulate_pool(arms, measured, periods, n_simulations, seed, n_jobs)
        options = {**tested, "alpha": alpha, "n_simulations": n_simulations, "seed": seed}
        findings, earnings = table_findings(arms, pool, options, target), pool.earnings
    else:
        _refuse_for_a_parameter({**measured, **tested, "periods": periods})
        estimator = make_estimator(arms, parameter, estimator)
        findings, earnings = parameter_findings(
            arms, parameter, estimator, alpha, n_simulations, seed, n_jobs
        )

    curves = findings.curves
    needed = [sessions_for(curve, target) for _, curve in curves.groupby("pair")]
    weakest = findings.weakest
    lowest = curves.loc[curves.groupby("n_sessions")["power"].idxmin()]
    return Power(
        question=findings.question,
        power=float(weakest["power"]),
        std_err=float(weakest["std_err"]),
        curve=lowest.drop(columns="pair").reset_index(drop=True),
        sessions_needed=sessions_for(lowest, target),
        pairs=findings.pairs.assign(sessions_needed=pd.array(needed, dtype="Int64")),
        means=findings.means,
        earnings=tabulate_earnings(earnings, arms),
        designs={arm.name: arm.design for arm in arms},
        alpha=alpha,
        target=target,
        notes=(findings.method, *_about_the_truth(arms, findings)),
        cautions=tuple(dict.fromkeys([*findings.cautions, *_doubts(arms, findings)])),
    )


def _refuse_for_a_parameter(options: Mapping[str, object]) -> None:
    usual = {"unit": "auto", "test": "permutation", "periods": "all"}
    if given := [name for name, value in options.items() if value != usual.get(name)]:
        raise ValueError(
            f"{' and '.join(given)} would set the test of the first table, and parameter names "
            "another test; give one or the other."
        )


def _about_the_truth(arms: Sequence[Arm], findings: Findings) -> Iterator[str]:
    names = dict.fromkeys(map(_name_truth, arms))
    yield f"The truth is {' or '.join(names)}."
    if _counts_errors(arms, findings):
        weakest = findings.weakest
        yield "Its error on new studies is allowed for."
        if round(weakest["if_exact"], 2) > round(weakest["power"], 2):
            yield f"If it were exact, the power would be {weakest['if_exact']:.0%}."


def _name_truth(arm: Arm) -> str:
    if not are_default(arm.model):
        return type(arm.model).__name__
    if arm.truths.is_pretrained:
        return "the pretrained dynamic"
    return f"any one of {count_truths([arm])} classic rules"


def _counts_errors(arms: Sequence[Arm], findings: Findings) -> bool:
    return "if_exact" in findings.pairs and any(arm.truths.error_of_share for arm in arms)


def _doubts(arms: Sequence[Arm], findings: Findings) -> Iterator[str]:
    if not _counts_errors(arms, findings):
        yield (
            "The model is taken as exact. People will differ from it, and a pilot's estimates from "
            "the truth, so this power is likely to be too high."
        )
    for first, second in combinations(arms, 2):
        is_same_game = np.array_equal(first.game.payoffs, second.game.payoffs)
        if is_same_game and first.design == second.design and first.model is second.model:
            yield (
                f"{first.name} and {second.name} have the same payoffs, design and model, so no "
                "effect is simulated between them. For another kind of treatment, fit a pilot."
            )
    for arm in arms:
        yield from arm.truths.unfamiliar
        if are_default(arm.model) and arm.game.n_players > 2:
            yield "With no data, a group's forecast is hardly better than a guess. Run a pilot."
