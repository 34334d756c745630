"""A table's choices, as numbers."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_plain, as_typed
from gamelearn._utils.tidy import Tidy, unused_name
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import FLAGS, RECORD_COLUMNS
from gamelearn.datasets._lookup import MISSING, action_labels, has_large_groups
from gamelearn.games import AnyGame, GroupGame


@dataclass(frozen=True, eq=False, kw_only=True)
class Choices:
    """A table's rows, each with its game, role, actions and count. Some may hold no choice."""

    table: Tidy
    games: Sequence[AnyGame]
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

    @cached_property
    def group_sizes(self) -> Array:
        """The number of players of each row's game."""
        return np.array([game.n_players for game in self.games])[self.game_of]

    @cached_property
    def is_of_groups(self) -> bool:
        """Whether some game has more than two players."""
        return has_large_groups(self.games)

    def by_group_game(self, is_wanted: Array) -> Iterator[tuple[GroupGame, Array]]:
        """Yield each group game that has some of the marked rows, with those."""
        for place, game in enumerate(self.games):
            if not isinstance(game, GroupGame):
                continue
            rows = np.flatnonzero(is_wanted & (self.game_of == place))
            if rows.size:
                yield game, rows

    def having_met(self, met: Array) -> Self:
        """Give each row its opponent's action or, in a group game, the others' outcome."""
        other_sides = 2 * self.game_of + 1 - self.role_of
        labels = action_labels(self.games, other_sides, met, "opponent_action")
        return replace(self, table=self.table.assign(opponent_action=labels), opponent_of=met)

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
