"""Games that one population can play among itself."""

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_batch, exact_payoffs, is_symmetric, shape_name, with_both_players


def symmetric_batch(games: GamesLike, advice: str = "") -> tuple[Array, Array, bool]:
    """Return the row player's matrices as floats and exactly, and whether there was one game."""
    games = with_both_players(games)
    batch, is_single = as_batch(games)
    are_symmetric = is_symmetric(batch, any_unit=True)
    if not are_symmetric.all():
        which = "The game" if is_single else f"Game {are_symmetric.argmin()}"
        raise ValueError(
            f"{which} ({shape_name(batch.shape[2:])}) is not symmetric, so one population cannot "
            "play it: the column player's payoffs must be the transpose of the row player's. "
            f"{advice}".rstrip()
        )
    return batch[:, 0], exact_payoffs(games, batch)[:, 0], is_single
