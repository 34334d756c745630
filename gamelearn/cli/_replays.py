"""Repeated play beside its simulations, for ``gamelearn fit``."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.cli._output import format_table, wrap
from gamelearn.cli._report import Picture, Section

if TYPE_CHECKING:
    from gamelearn.dynamics import PlayFit, Replay

_PERIODS_PRINTED = 8
_ROWS_PRINTED = 16
_ACTIONS_PRINTED = 3
_PICTURES = 12  # for each model


def paragraphs(fit: PlayFit) -> list[str]:
    """Return the shares of some periods, under the best rule."""
    rules = _simulated_rules(fit)
    if not rules:
        return []
    figures = "Mean actions" if _has_means(fit) else "Shares"
    text = (
        f"{figures} in some periods, as observed and as simulated from the start under "
        f"{rules[0]}. With --out, periods.csv has every period, action and rule."
    )
    return [wrap(text), format_table(_some_periods(fit, rules[0]))]


def sections(fit: PlayFit) -> list[Section]:
    """Return the pictures of each rule."""
    observed = "Open markers are the observed shares."
    if _has_means(fit):
        observed = "Shades are the observed shares, and dots their means."
    text = (
        f"{observed} Lines are the means of simulated experiments, "
        "which see none of the real play, and bands hold 80% of them. The parameters were "
        f"fitted in-sample. Up to {_PICTURES} conditions are drawn; periods.csv has all."
    )
    return [
        Section(f"Period by period, under {rule}", text, [], _pictures(fit, rule), folded=rank > 0)
        for rank, rule in enumerate(_simulated_rules(fit))
    ]


def _has_means(fit: PlayFit) -> bool:
    """Say whether the actions are numbers, as in a group game."""
    return all(replay.numbers is not None for replay in fit.replays)


def _simulated_rules(fit: PlayFit) -> list[str]:
    """Name the rules that were simulated, the best first."""
    if not fit.replays:
        return []
    ranked = fit.models if fit.ranking is None else fit.ranking["model"]
    return [name for name in ranked if name in fit.replays[0].simulated]


def _condition(fit: PlayFit, replay: Replay) -> str:
    """Name what sets a replay apart from the others."""
    parts = [
        f"{column} {label}"
        for column, label in replay.labels.items()
        if any(other.labels[column] != label for other in fit.replays)
    ]
    return ", ".join(parts) or "all"


def _some_periods(fit: PlayFit, rule: str) -> pd.DataFrame:
    """Return a short table of shares, with more of the early periods than of the late."""
    n_periods = max(len(replay.counts) for replay in fit.replays)
    periods = np.unique(np.geomspace(1, n_periods, _PERIODS_PRINTED).round().astype(int))
    rows = []
    for replay in fit.replays[:_ROWS_PRINTED]:
        rows += _share_rows(fit, replay, rule, periods[periods <= len(replay.counts)])
    return pd.DataFrame(rows[:_ROWS_PRINTED])


def _share_rows(fit: PlayFit, replay: Replay, rule: str, periods: Array) -> list[dict[str, object]]:
    """Return an observed and a simulated row for the mean, or for the most played actions."""
    sources = {"observed": replay.observed, "simulated": replay.simulated[rule].mean(axis=0)}
    if _has_means(fit):
        weights = {"mean": replay.numbers}
    else:
        n_shown = min(len(replay.actions) - 1, _ACTIONS_PRINTED)  # the shares sum to 1
        most_played = np.sort(np.argsort(-replay.counts.sum(axis=0))[:n_shown])
        weights = {replay.actions[a]: np.arange(len(replay.actions)) == a for a in most_played}
    condition = _condition(fit, replay)
    rows = []
    for action, of_actions in weights.items():
        for source, shares in sources.items():
            # "period:" stands in the header just before the periods' numbers.
            labels = {"of": condition, "action": action, "period:": source}
            figures = {str(period): shares[period - 1] @ of_actions for period in periods}
            rows.append({**labels, **figures})
    return rows


def _pictures(fit: PlayFit, rule: str) -> list[Picture]:
    from gamelearn.plotting import DistributionDisplay, SharesDisplay

    replays = fit.replays[:_PICTURES]
    if _has_means(fit):
        return [
            (
                f"Choices of {_condition(fit, replay)}.",
                DistributionDisplay.from_replay(replay, rule),
            )
            for replay in replays
        ]
    palette = [action for replay in replays for action in replay.actions]
    pictures: list[Picture] = []
    for replay in replays:
        display = SharesDisplay(
            replay.simulated[rule],
            observed=replay.observed,
            labels=replay.actions,
            palette=palette,
        )
        pictures.append((f"Choices of {_condition(fit, replay)}.", display))
    return pictures
