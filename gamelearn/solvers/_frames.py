"""The columns that the solvers' tables share."""

from gamelearn._utils.typing import Array


def action_columns(**strategies: Array) -> dict[str, Array]:
    """Return a column for each action of each named player, as in ``row_0``."""
    return {
        f"{player}_{action}": shares
        for player, strategy in strategies.items()
        for action, shares in enumerate(strategy.T)
    }
