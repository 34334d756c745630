"""A table's choices, as numbers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gamelearn._utils.cells import as_plain, as_typed
from gamelearn._utils.tidy import Tidy, unused_name
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import FLAGS, RECORD_COLUMNS
from gamelearn.datasets._lookup import MISSING
from gamelearn.games import Game


@dataclass(frozen=True, eq=False, kw_only=True)
class Choices:
    """A table's rows, each with its game, role, actions and count. Some may hold no choice."""

    table: Tidy
    games: Sequence[Game]
    game_of: Array
    role_of: Array
    has_two_roles: Array  # whether each row's game has
    action_of: Array  # MISSING where no choice was made
    executed_of: Array  # what was carried out, which is mostly the same
    opponent_of: Array  # the action that the subject met, or MISSING
    counts: Array
    dropped_periods: Collection[str] = ()  # those of rows that were left out; they explain a gap

    @cached_property
    def has_chosen(self) -> Array:
        return self.action_of != MISSING

    def of_chosen(self, values: Array) -> Array:
        """Keep the values of the rows that hold a choice."""
        return values if self.has_chosen.all() else values[self.has_chosen]

    def records(self) -> pd.DataFrame:
        """Return the choices: the known columns under our names, and then the user's others."""
        table = self.table.take(self.has_chosen)
        columns = {name: as_plain(table[name]) for name in RECORD_COLUMNS if name in table}
        if "count" in table:
            columns["count"] = pd.Series(self.of_chosen(self.counts))
        for cells in table.columns(FLAGS):
            header = f"{cells.name}_original" if cells.name in RECORD_COLUMNS else cells.name
            name = unused_name(header, columns)
            columns[name] = as_typed(cells) if table.is_text else cells
        return pd.DataFrame(columns, copy=False)
