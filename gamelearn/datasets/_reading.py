"""Reading a user's experiment, of one-shot choices or of repeated play."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from gamelearn._utils.tidy import Tidy, stack_tables
from gamelearn.datasets._choices import Choices
from gamelearn.datasets._columns import (
    LEFT_OUT,
    MISSING_CHOICE,
    STAGE,
    TEAMS,
    Columns,
    Declared,
    Spellings,
    declare,
)
from gamelearn.datasets._earnings import doubt_about_earnings
from gamelearn.datasets._experiment import Experiment
from gamelearn.datasets._grouping import group_by, lie_within
from gamelearn.datasets._omissions import list_omissions, tally_omissions
from gamelearn.datasets._play import RepeatedPlay
from gamelearn.datasets._preparing import prepare
from gamelearn.datasets._resolving import resolve_experiment, resolve_play
from gamelearn.datasets._sources import SourceLike, find_tables
from gamelearn.datasets._swapped import doubt_about_labels

_GAMES_SHOWN = 10


def read_experiment(
    *sources: SourceLike,
    columns: Columns | None = None,
    values: Spellings | None = None,
    ignore_rest: bool = False,
    matrix: str | None = None,
) -> Experiment:
    """Read a one-shot experiment; see :ref:`experiment-tables`.

    The table of payoffs has the columns ``game, row, col, row_payoff, col_payoff``. The table of
    choices has ``game, player, action`` and either a ``count``, or a ``subject`` and one row for
    each choice. Without ``player``, all are row players. The choices may also be an export of
    :ref:`oTree <otree>`, :ref:`z-Tree <ztree>` or Qualtrics, or have a column for each game.

    Parameters
    ----------
    *sources : path-like, DataFrame, Game, GroupGame, or dict of games
        CSV files, Excel workbooks, Stata files, folders of them, or DataFrames, in any order. The
        two tables are recognised by their columns. Games or grids can replace the payoffs. A dict
        gives each game the name that it has in the column ``game``.
    columns : dict, optional
        Maps our names to yours, as in ``{"action": "pick", "player": "side"}``. Under
        ``"ignore"``, it lists covariates; see :ref:`column-names`.
    values : dict, optional
        Your spellings, as in ``{"player": {"Buyer": "row", "Seller": "col"}}``.
    ignore_rest : bool, default=False
        Keep all undeclared columns as covariates, even those that could be part of the design.
    matrix : {"symmetric", "zero_sum"}, optional
        What a grid that holds the row player's payoffs alone stands for.

    Returns
    -------
    Experiment
        Its ``records`` keep every column, and ``describe()`` says what was read. Missing choices,
        and games without choices, are left out with a warning.

    Examples
    --------
    >>> import pandas as pd
    >>> payoffs = pd.DataFrame(
    ...     [("stag", "stag", 4, 4), ("stag", "hare", 0, 3),
    ...      ("hare", "stag", 3, 0), ("hare", "hare", 2, 2)],
    ...     columns=["row", "col", "row_payoff", "col_payoff"],
    ... )
    >>> choices = pd.DataFrame({"action": ["stag", "hare"], "count": [13, 27]})
    >>> read_experiment(payoffs, choices).counts
    array([[13, 27]])
    """
    declared = declare(columns, values, ignore_rest)
    return cast(Experiment, read_data(sources, declared, matrix, is_repeated=False))


def read_repeated_play(
    *sources: SourceLike,
    columns: Columns | None = None,
    values: Spellings | None = None,
    ignore_rest: bool = False,
    matrix: str | None = None,
) -> RepeatedPlay:
    """Read repeated play; see :ref:`its layouts <repeated-tables>`.

    The table of play has the columns ``run, period, action``, with a ``count`` or a ``subject``,
    and a ``player`` for two populations. Subjects who saw one opponent need an ``opponent_action``
    or a ``pair``. For fixed pairs it may have ``pair, period, row_action, col_action`` instead. It
    may also be an export of :ref:`oTree <otree>` or :ref:`z-Tree <ztree>`. A :ref:`group game
    <group-data>` needs a ``group``, or a column with the others' statistic.

    Parameters
    ----------
    *sources, columns, values, ignore_rest, matrix
        As in :func:`read_experiment`.

    Returns
    -------
    RepeatedPlay
        Its ``records`` keep every column, and ``describe()`` says what was read. Missing choices
        and practice are left out, with a warning.

    Examples
    --------
    >>> import pandas as pd
    >>> payoffs = pd.DataFrame(
    ...     [("a", "a", 90, 90), ("a", "b", 0, 60), ("b", "a", 60, 0), ("b", "b", 60, 60)],
    ...     columns=["row", "col", "row_payoff", "col_payoff"],
    ... )
    >>> play = pd.DataFrame({"period": [1, 1, 2], "action": ["a", "b", "b"], "count": [3, 5, 8]})
    >>> read_repeated_play(payoffs, play).counts
    [array([[3, 5],
           [0, 8]])]
    """
    declared = declare(columns, values, ignore_rest)
    return cast(RepeatedPlay, read_data(sources, declared, matrix, is_repeated=True))


def read_data(
    sources: Sequence[SourceLike], declared: Declared, matrix: str | None, is_repeated: bool | None
) -> Experiment | RepeatedPlay:
    """Read either kind. Unless told, it is repeated if most play one game in several periods."""
    choices, dropped, is_repeated = prepare(
        find_tables(sources, declared, matrix), declared, is_repeated
    )
    data: Experiment | RepeatedPlay
    if is_repeated:
        data, choices, doubts = resolve_play(choices)
    else:
        data, choices = resolve_experiment(choices)
        doubts = list(_doubts_about_one_shot(choices))
    left_out, about_left_out = _left_out(choices, dropped, data.records)
    for message in (
        about_left_out,
        *doubts,
        doubt_about_labels(choices),
        doubt_about_earnings(choices),
    ):
        if message:
            warnings.warn(message, stacklevel=3)
    return replace(data, left_out=left_out)


def _left_out(choices: Choices, dropped: Tidy, records: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Count the rows that were dropped and the choices that are missing, and word a warning."""
    missing = choices.table.take(np.flatnonzero(~choices.has_chosen))
    table = stack_tables(
        [missing.assign(left_out=pd.Series([MISSING_CHOICE] * len(missing))), dropped]
    )
    rows = pd.DataFrame({name: table[name] for name in ("study", "treatment") if name in table})
    rows["reason"] = table[LEFT_OUT]
    rows["count"] = np.r_[choices.counts[~choices.has_chosen], np.ones(len(dropped))]
    left_out = tally_omissions(rows, records)
    is_missing = rows["reason"] == MISSING_CHOICE
    first = f" (first in {table.where(is_missing.argmax())})" if is_missing.any() else ""
    text = list_omissions(left_out, first)
    has_one_role = choices.has_two_roles.all() and np.ptp(choices.of_chosen(choices.role_of)) == 0
    lacks_half = choices.has_chosen.mean() <= 0.5
    if has_one_role and lacks_half:
        text += (
            ". One role has no choices; if each has a field of its own, declare the two as "
            "row_action and col_action"
        )
    return left_out, f"Left out: {text}." if text else ""


def _doubts_about_one_shot(choices: Choices) -> Iterator[str]:
    table, chosen = choices.table, choices.of_chosen
    plays = chosen(group_by(table, [*STAGE, *TEAMS, "subject"]))
    if not lie_within(plays, chosen(group_by(table, ["period"]))):
        yield "Several periods of one game were pooled; read_repeated_play keeps them apart."
    n_choices = np.bincount(chosen(choices.game_of), chosen(choices.counts), len(choices.games))
    if idle := [game.title for game, n in zip(choices.games, n_choices) if not n]:
        yield f"Left out, with no choices: game {', '.join(idle[:_GAMES_SHOWN])}."
