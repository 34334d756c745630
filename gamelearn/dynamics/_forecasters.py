"""The models that forecast an experiment, and how far they are known to miss."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gamelearn.datasets import Design
from gamelearn.dynamics._arena import Initial
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._catalogue import Rules, errors_in_groups, outlook_models
from gamelearn.dynamics._pretrained import PretrainedDynamic
from gamelearn.dynamics._units import PayoffRange
from gamelearn.games import AnyGame, check_pair


class Forecasters(NamedTuple):
    """Some models, and the variance of their miss over ``x * (1 - x)``; 0 where it is unknown."""

    models: dict[str, Dynamic]
    error_of_share: float
    error_of_mean: float  # of the actions, from 0 to 1
    unfamiliar: list[str]
    is_pretrained: bool = False


def choose_forecasters(
    game: AnyGame,
    design: Design,
    rules: Rules,
    initials: Sequence[str] | Mapping[str, Initial] | None = None,
    payoff_range: PayoffRange = None,
) -> Forecasters:
    """See :func:`make_outlook`."""
    models = outlook_models(rules, initials, design.matching, payoff_range, game)
    pretrained = [model for model in models.values() if isinstance(model, PretrainedDynamic)]
    if len(pretrained) == len(models):
        check_pair(game.n_players, "PretrainedDynamic")
        pretraining = pretrained[0].pretraining()
        error = pretraining.error_in(game.payoffs)
        unfamiliar = pretraining.unfamiliar(game.payoffs, design)
        return Forecasters(models, error, error, unfamiliar, is_pretrained=True)
    if are_default(rules) and game.n_players > 2:
        measured = errors_in_groups()
        return Forecasters(models, measured["share"], measured["mean"], unfamiliar=[])
    return Forecasters(models, error_of_share=0, error_of_mean=0, unfamiliar=[])


def are_default(rules: object) -> bool:
    """Say whether the rules are the package's own, and not the user's."""
    return rules is None or isinstance(rules, str)
