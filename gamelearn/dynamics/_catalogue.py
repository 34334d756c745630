"""The rules by name, with the default parameters of each matching."""

import copy
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Literal, TypeAlias

import pandas as pd

from gamelearn.dynamics._arena import Initial
from gamelearn.dynamics._base import Dynamic, matching_to_simulate
from gamelearn.dynamics._ewa import EWA, FictitiousPlay, Reinforcement, SelfTuningEWA
from gamelearn.dynamics._impulses import ImpulseMatching
from gamelearn.dynamics._matching import MATCHINGS, check_matching
from gamelearn.dynamics._pretrained import PretrainedDynamic
from gamelearn.dynamics._rules import LBRIAE, ErevRoth, MentalReplicator
from gamelearn.dynamics._units import PayoffRange
from gamelearn.estimation import held_values
from gamelearn.games import AnyGame

#: What is to forecast: the default, the package's by name, or a user's own.
Rules: TypeAlias = Mapping[str, Dynamic] | Dynamic | Literal["pretrained", "classic"] | None

#: Each rule's short name, its name in a table, and its class.
_NAMED: list[tuple[str, str, type[Dynamic]]] = [
    ("mr", "mental replicator", MentalReplicator),
    ("erev_roth", "Erev-Roth", ErevRoth),
    ("ewa", "EWA", EWA),
    ("lbriae", "LBRIAE", LBRIAE),
    ("reinforcement", "reinforcement", Reinforcement),
    ("fictitious_play", "fictitious play", FictitiousPlay),
    ("self_tuning_ewa", "self-tuning EWA", SelfTuningEWA),
    ("impulse_matching", "impulse matching", ImpulseMatching),
]
RULES = {short: kind for short, _, kind in _NAMED}
RULES_BY_TITLE = {title: kind for _, title, kind in _NAMED}
FORECASTING_INITIALS = "uniform", "level1", "hs99", "period0", "period0_sampled"
_RULES_OF_THE_PAPER = "mr", "erev_roth", "ewa", "lbriae"
_MOST_OUTCOMES = 5000  # of a group, for a forecast by a rule that counts how often each occurs
_DEFAULTS = files("gamelearn.dynamics") / "data" / "defaults.json"  # by benchmarks/fit_defaults.py
_IN_GROUPS = files("gamelearn.dynamics") / "data" / "groups.json"  # by benchmarks/group_scores.py


def make_dynamics(
    initials: Sequence[str] | Mapping[str, Initial] | None = None,
    *,
    matching: str | None = None,
    payoff_range: PayoffRange = None,
) -> dict[str, Dynamic]:
    """Return the rules under each initial condition, with names such as "ewa/hs99".

    A fit of one estimates all its parameters.

    Parameters
    ----------
    initials : sequence of str, or mapping of names to initial conditions, optional
        By default all of the paper's but "actual", which cannot forecast a new group. Under random
        and fixed matching the default is "uniform" alone, with which the parameters were fitted.
    matching : {"mean", "random", "fixed"}, optional
        "mean" gives the four dynamics of Haruvy and Stahl (2000). The others give eight rules,
        with parameters that were :ref:`fitted to real play <fitted-defaults>`. By default, the
        four of "mean", which take the matching from the records when they are fitted.
    payoff_range : (float, float) or "own", optional
        See :class:`Dynamic`. Under random and fixed matching the default is "own".

    Returns
    -------
    models : dict of Dynamic

    Examples
    --------
    >>> list(make_dynamics({"even": [0.5, 0.5]}))
    ['mr/even', 'erev_roth/even', 'ewa/even', 'lbriae/even']
    >>> len(make_dynamics(matching="random"))
    8
    """
    matching = "auto" if matching is None else check_matching(matching, MATCHINGS)
    if matching in ("random", "fixed"):
        values_by_rule = json.loads(_DEFAULTS.read_text("utf-8"))["parameters"][matching]
        payoff_range = "own" if payoff_range is None else payoff_range
    else:
        values_by_rule = {rule: {} for rule in _RULES_OF_THE_PAPER}  # the classes' own defaults
    initials = usual_initials(matching) if initials is None else initials
    models = {}
    for rule, values in values_by_rule.items():
        for name, initial in _by_name(initials).items():
            model = RULES[rule](matching=matching, initial=initial, payoff_range=payoff_range)
            held = list(held_values(model.parameters))
            models[f"{rule}/{name}"] = model.set_params(free=held, **values)
    return models


def outlook_models(
    rules: Rules,
    initials: Sequence[str] | Mapping[str, Initial] | None,
    matching: str,
    payoff_range: PayoffRange,
    game: AnyGame,
) -> dict[str, Dynamic]:
    """Return the models that forecast a game under a matching."""
    if rules is None and matching != "mean" and game.n_players == 2:
        rules = "pretrained"
    own = _own_rules(rules)
    if own is None:
        models = forecasters(make_dynamics(initials, matching=matching, payoff_range=payoff_range))
        if game.payoffs.shape[-1] > _MOST_OUTCOMES:
            return {n: model for n, model in models.items() if not isinstance(model, SelfTuningEWA)}
        return models
    return with_settings(own, initials, matching=matching, payoff_range=payoff_range)


def _own_rules(rules: Rules) -> Mapping[str, Dynamic] | None:
    if rules is None or rules == "classic":
        return None
    if rules == "pretrained":
        return {"pretrained": PretrainedDynamic()}
    if isinstance(rules, Dynamic):
        return {type(rules).__name__: rules}
    if not isinstance(rules, Mapping):
        raise ValueError(
            f"rules must be 'pretrained', 'classic', a Dynamic or a mapping of them; got {rules!r}."
        )
    for name, rule in rules.items():
        if not isinstance(rule, Dynamic):
            raise ValueError(f"{name} is a {type(rule).__name__}; only a Dynamic can be simulated.")
    return rules


def shared_matching(rules: Rules, matching: str | None, n_players: int = 2) -> str:
    """Return the matching to simulate: the given one, or else the rules' own, or the usual one."""
    own = _own_rules(rules) or {}
    if matching is not None:
        return check_matching(matching, MATCHINGS)
    matchings = sorted({matching_to_simulate(rule, n_players) for rule in own.values()})
    if len(matchings) > 1:
        raise ValueError(
            f"The rules are for {' and '.join(matchings)} matching. Choose one for all of them, "
            f"as in matching='{matchings[0]}'."
        )
    usual = "mean" if n_players == 2 else "fixed"
    return matchings[0] if matchings else usual


def with_settings(
    rules: Mapping[str, Dynamic],
    initials: Sequence[str] | Mapping[str, Initial] | None,
    *,
    matching: str,
    payoff_range: PayoffRange,
) -> dict[str, Dynamic]:
    """Return copies of some rules, with their estimates, under whichever settings are given."""
    if not rules:
        raise ValueError("rules must hold at least one dynamic.")
    models = {}
    for name, rule in rules.items():
        model = copy.copy(rule).set_params(matching=matching)
        if payoff_range is not None:
            if rule.payoff_range is None and hasattr(rule, "params_"):
                raise ValueError(
                    f"{name} was fitted on payoffs as they were, so a payoff range would change "
                    "what its estimates mean. Give the game in the units of that fit."
                )
            model.payoff_range = payoff_range
            if getattr(model, "unit_", None):  # the range says how the game relates to the fit's
                model = model.with_exchange_rate(1)
        if initials is None:
            models[name] = model
            continue
        for start, initial in _by_name(initials).items():
            models[f"{name}/{start}"] = copy.copy(model).set_params(initial=initial)
    return models


def _by_name(initials: Sequence[str] | Mapping[str, Initial]) -> Mapping[str, Initial]:
    return initials if isinstance(initials, Mapping) else {name: name for name in initials}


def usual_initials(matching: str) -> Sequence[str]:
    """Return the first periods that go with a matching's default parameters."""
    return ["uniform"] if matching in ("random", "fixed") else FORECASTING_INITIALS


def forecasters(models: Mapping[str, Dynamic]) -> dict[str, Dynamic]:
    """Leave out impulse matching, which stays uniform wherever an action is always the worst."""
    return {name: model for name, model in models.items() if not isinstance(model, ImpulseMatching)}


def errors_in_groups() -> dict[str, float]:
    """Return how far the classic rules miss a ``share``, and the ``mean`` action, in real groups.

    Each is the variance of the miss over ``x * (1 - x)``, for a forecast x from 0 to 1.
    """
    return json.loads(_IN_GROUPS.read_text("utf-8"))


def held_out_errors() -> pd.DataFrame:
    """Return how far the forecasts of :func:`make_dynamics` missed studies that were left out.

    Returns
    -------
    DataFrame
        A row for each ``study``, with its ``matching``. ``share_error`` is the mean absolute error
        of an action's share in a period, for the mean forecast of the rules. ``outcome_error`` is
        the share of meetings that it puts in the wrong cell. ``loss`` is the rules' median
        negative log-likelihood per choice. Each has a counterpart for guessing.

    Examples
    --------
    >>> held_out_errors().query("matching == 'random'")["study"].tolist()
    ['rock-paper-scissors game']
    """
    return pd.DataFrame(json.loads(_DEFAULTS.read_text("utf-8"))["held_out"])
