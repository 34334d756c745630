"""A table's lines, as numbers."""

from dataclasses import dataclass

from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._lookup import MISSING
from gamelearn.games import Game


@dataclass(frozen=True, eq=False)
class Lines:
    """A table's lines, each with its game, role, action and count as numbers."""

    table: Tidy
    games: list[Game]
    game_of: Array
    role_of: Array
    action_of: Array  # MISSING where no choice was made
    counts: Array

    @property
    def has_chosen(self) -> Array:
        return self.action_of != MISSING
