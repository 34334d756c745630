"""What ``gamelearn forecast`` says of a game of more than two players."""

from pathlib import Path

import numpy as np
import pandas as pd

from gamelearn.cli._description import GROUP_MATCHING_WORDS
from gamelearn.cli._output import format_table, wrap
from gamelearn.cli._report import Section, game_section, write_report
from gamelearn.dynamics import Outlook

_PERIODS_PRINTED = 10
_N_LIKELIEST = 7
_ON_DEFAULT_RULES = (
    "The pretrained dynamic needs the payoff matrix of two players, so this is the mean of the "
    "classic learning rules, with values that were fitted to games of two. On five studies of "
    "groups it was hardly better than guessing the middle action, so the intervals, which "
    "include that error, are wide. For a closer forecast, fit a pilot with gamelearn fit --out, "
    "and pass a model that it saves with --model."
)
_ON_OWN_RULES = (
    "The intervals allow for chance and for differences between the models, but not for a model "
    "that is wrong, or for the errors of its estimates. Unless --initial says otherwise, each "
    "match starts afresh from the fit's first choices: those in this game or else in games with "
    "the same actions, pooled over matches and treatments. Covariates are at their means."
)


def paragraphs(outlook: Outlook) -> list[str]:
    """Return what the command prints."""
    tables = [f"{wrap(text)}\n{format_table(table)}" for text, table in _tables(outlook)]
    return [_heading(outlook), wrap(_design(outlook)), *tables, wrap(_trust(outlook))]


def details(outlook: Outlook) -> list[str]:
    """Return each model's own mean action, in the first and the last period of the last match."""
    actions = np.array(outlook.game.row_labels, dtype=float)
    first, last = (outlook.paths[0][:, [0, -1]] @ actions).T
    table = pd.DataFrame({"model": list(outlook.models), "first": first, "last": last})
    return [f"Each model's mean action.\n{format_table(table)}"]


def results(outlook: Outlook) -> dict[str, object]:
    """Return the fields of the JSON."""
    return {
        "title": outlook.game.title,
        "group_size": outlook.game.n_players,
        "design": vars(outlook.design),
        "models": list(outlook.models),
        "means": outlook.means,
        "by_period": outlook.by_period,
        "trust": _trust(outlook),
    }


def write_group_report(path: Path, outlook: Outlook) -> None:
    """Write the page."""
    from gamelearn.plotting import DistributionDisplay

    (about_means, means), (about_last, last) = _tables(outlook)
    caption = "The shares of the actions in the last match, and their mean in its 90% interval."
    picture = caption, DistributionDisplay.from_outlook(outlook)
    sections = [
        Section("Period by period", about_means, [means], [picture]),
        Section("The last period", about_last, [last]),
        Section("How far to trust it", _trust(outlook)),
        game_section(outlook.game),
    ]
    write_report(path, _heading(outlook), _design(outlook), sections)


def _heading(outlook: Outlook) -> str:
    return f"Forecast of {outlook.game.title or 'the game'}"


def _design(outlook: Outlook) -> str:
    groups = f"groups of {outlook.game.n_players:,} {GROUP_MATCHING_WORDS[outlook.matching]}"
    return f"{outlook.design.in_words()}; {groups}."


def _trust(outlook: Outlook) -> str:
    return _ON_DEFAULT_RULES if outlook.has_default_rules else _ON_OWN_RULES


def _tables(outlook: Outlook) -> list[tuple[str, pd.DataFrame]]:
    """Return the mean action over time, and the likeliest actions at the end."""
    assert outlook.means is not None
    n_matches = outlook.design.n_matches
    periods = np.linspace(1, outlook.n_periods, _PERIODS_PRINTED).round()
    means = outlook.means[outlook.means["match"] == n_matches].drop(columns="match")
    table = outlook.by_period
    is_last = (table["match"] == n_matches) & (table["period"] == outlook.n_periods)
    last = table.loc[is_last, ["action", "share", "low", "high"]]
    of_match = f" of match {n_matches}" if n_matches > 1 else ""
    return [
        (
            f"The mean action by period{of_match}, with a 90% interval for this design.",
            means[means["period"].isin(periods)],
        ),
        (
            f"The likeliest actions in period {outlook.n_periods}{of_match}.",
            last.nlargest(_N_LIKELIEST, "share").sort_index(),
        ),
    ]
