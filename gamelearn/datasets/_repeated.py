"""Reading period-by-period play."""

from gamelearn.datasets._columns import Columns
from gamelearn.datasets._play import RepeatedPlay, make_play
from gamelearn.datasets._reading import read_choices
from gamelearn.datasets._runs import find_runs
from gamelearn.datasets._sources import SourceLike


def read_repeated_play(*sources: SourceLike, columns: Columns | None = None) -> RepeatedPlay:
    """Read repeated play from two tidy tables; see :ref:`repeated-tables`.

    The table of payoffs is as for :func:`read_experiment`. The table of play has the columns
    ``run, period, action``, with a ``count`` or a ``subject``, and a ``player`` for two
    populations. Subjects who saw one opponent need an ``opponent_action`` or a ``pair``. For fixed
    pairs it may have ``pair, period, row_action, col_action`` instead. It may also be an export
    of :ref:`oTree <otree>` or :ref:`z-Tree <ztree>`.

    Parameters
    ----------
    *sources : path-like, DataFrame or Game
        CSV files, Excel workbooks, Stata files, folders of them, or DataFrames, in any order.
        Games, named by their titles, can replace the table of payoffs.
    columns : dict, optional
        Maps our names to yours, as in ``{"action": "pick", "player": "side"}``. Under
        ``"ignore"``, it lists columns that are not the role, the count or the run; see
        :ref:`column-names`.

    Returns
    -------
    RepeatedPlay
        Its ``records`` keep every column. Missing choices are left out, with a warning.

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
    lines = read_choices(sources, columns, is_repeated=True)
    runs = find_runs(lines)
    lines.warn()
    choices = lines.made()
    return make_play(
        choices.records(),
        choices.games,
        choices.game_of,
        choices.action_of,
        runs.run_of[lines.has_chosen],
        runs.period_of[lines.has_chosen],
        runs.names,
        n_missing=lines.n_missing,
        pairing=lines.pairing,
    )
