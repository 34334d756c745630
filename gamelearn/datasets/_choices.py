"""Reading a user's one-shot experiment."""

import warnings

import numpy as np

from gamelearn.datasets._columns import LABELS, Columns
from gamelearn.datasets._experiment import Experiment, make_experiment
from gamelearn.datasets._grouping import count_groups, group_by
from gamelearn.datasets._reading import Choices, read_choices
from gamelearn.datasets._sources import SourceLike

_GAMES_SHOWN = 10


def read_experiment(*sources: SourceLike, columns: Columns | None = None) -> Experiment:
    """Read a one-shot experiment from two tidy tables; see :ref:`experiment-tables`.

    The table of payoffs has the columns ``game, row, col, row_payoff, col_payoff``. The table of
    choices has ``game, player, action`` and either a ``count``, or a ``subject`` and one line for
    each choice. Both may have a ``study``. Without ``player``, all are row players. The choices
    may also be an export of :ref:`oTree <otree>` or :ref:`z-Tree <ztree>`, or have
    :ref:`a column for each game <wide-sheets>`.

    Parameters
    ----------
    *sources : path-like, DataFrame or Game
        CSV files, Excel workbooks, Stata files, folders of them, or DataFrames, in any order. The
        two tables are recognised by their columns. Games, named by their titles, can replace the
        payoffs.
    columns : dict, optional
        Maps our names to yours, as in ``{"action": "pick", "player": "side"}``. Under
        ``"ignore"``, it lists columns that are not the role, the count or a treatment; see
        :ref:`column-names`.

    Returns
    -------
    Experiment
        Its ``records`` keep every column. Missing choices, and games without choices, are left
        out with a warning. Another says if choices were pooled over what could be a treatment.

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
    lines = read_choices(sources, columns, is_repeated=False)
    lines.warn()
    choices = lines.made()
    if _has_several_periods(choices):
        message = "Several periods of one game were pooled; read_repeated_play keeps them apart."
        warnings.warn(message, stacklevel=2)
    n_choices = np.bincount(choices.game_of, choices.counts, len(choices.games))
    if idle := [game.title for game, n in zip(choices.games, n_choices) if not n]:
        titles = ", ".join(idle[:_GAMES_SHOWN])
        warnings.warn(f"Left out, with no choices: game {titles}.", stacklevel=2)
    return make_experiment(
        choices.records(),
        choices.games,
        choices.game_of,
        choices.action_of,
        n_missing=lines.n_missing,
    )


def _has_several_periods(choices: Choices) -> bool:
    """Say whether anybody plays one game in more than one period."""
    if "period" not in choices.table:
        return False
    plays = group_by(choices.table, LABELS, choices.game_of)
    return count_groups(group_by(choices.table, ["period"], plays)) > count_groups(plays)
