"""Telling what a user's files hold, before they are read."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gamelearn.datasets._columns import Columns, parse_columns
from gamelearn.datasets._grouping import count_within, group_by
from gamelearn.datasets._sources import SourceLike, find_tables, known_columns
from gamelearn.games import PAYOFF_COLUMNS


def find_grids(paths: Sequence[str], columns: Columns | None = None) -> list[str]:
    """Return the files that must be grids of payoffs, since the others hold only choices."""
    naming = parse_columns(columns)
    known = {path: known_columns(path, naming) for path in paths}
    if any(names >= set(PAYOFF_COLUMNS) for names in known.values()):
        return []
    # A table of records has at least two of our names among its headers.
    grids = [path for path in paths if len(known[path]) < 2 and not Path(path).is_dir()]
    return grids if len(grids) < len(paths) else []


def is_repeated_play(sources: Sequence[SourceLike], columns: Columns | None = None) -> bool:
    """Say whether most choices are of subjects, or groups, who play one game in several periods."""
    table = find_tables(sources, parse_columns(columns), is_repeated=False).choices.table
    if "period" not in table:
        return False
    who = ["subject"] if "subject" in table else ["run", "group", "pair"]
    plays = group_by(table, ["study", "treatment", "session", "game", *who])
    n_periods = count_within(plays, table["period"].codes)
    return bool(np.mean(n_periods[plays] > 1) > 0.5)
