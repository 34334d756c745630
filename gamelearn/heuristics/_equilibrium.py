"""One strategy for each player that stands for a game's equilibria."""

import numpy as np

from gamelearn._utils.stats import share
from gamelearn._utils.typing import Array
from gamelearn.solvers import (
    Equilibria,
    action_classes,
    action_values,
    class_means,
    has_tables,
    is_mirrored,
    lemke_howson,
    nash_equilibria,
    pure_nash,
)

_SAME_SHARE = 1e-5  # payoffs that were float32 move an equilibrium by less


def mean_equilibrium(batch: Array, *, symmetric: bool = True) -> tuple[Array, Array]:
    """Return each player's mean strategy over the extreme equilibria of each game.

    Players who see a game alike cannot agree on who takes which part. So in a game that is
    symmetric under some order of its columns, only the ``symmetric`` equilibria count. Beyond
    11x11 only the pure ones do or, without any, one mixed equilibrium.
    """
    if not has_tables(*batch.shape[2:]):
        cells = pure_equilibria(batch, symmetric=symmetric).astype(float)
        for game in np.flatnonzero(~cells.any(axis=(1, 2))):
            cells[game] = np.outer(*_unlabelled_equilibrium(batch[game], symmetric))
        return share(cells.sum(axis=2)), share(cells.sum(axis=1))
    found = nash_equilibria(batch)
    starts = found.counts.cumsum() - found.counts
    is_counted = np.ones(len(found.game), dtype=bool)
    if symmetric and batch.shape[2] == batch.shape[3]:
        is_fair = _treat_players_alike(batch, found)
        has_fair = np.logical_or.reduceat(is_fair, starts)  # a nearly symmetric game may have none
        is_counted = is_fair | ~has_fair[found.game]
    row, col = (
        np.add.reduceat(side * is_counted[:, None], starts) for side in (found.row, found.col)
    )
    n_counted = np.add.reduceat(is_counted, starts)[:, None]
    return row / n_counted, col / n_counted


def pure_equilibria(batch: Array, *, symmetric: bool = True) -> Array:
    """Mark the pure equilibria that count, as in :func:`mean_equilibrium`."""
    is_nash = pure_nash(batch)
    if symmetric:
        n_rows = batch.shape[2]
        classes = action_classes(batch)
        is_symmetric = is_mirrored(classes, n_rows)
        is_diagonal = classes[:, :n_rows, None] == classes[:, None, n_rows:]
        is_nash[is_symmetric] &= is_diagonal[is_symmetric]
    return is_nash


def _treat_players_alike(batch: Array, found: Equilibria) -> Array:
    """Mark the symmetric equilibria of symmetric games, and all those of other games."""
    n_rows = batch.shape[2]
    several = np.flatnonzero(found.counts > 1)  # a lone equilibrium is symmetric
    classes = np.zeros((len(batch), 2 * n_rows), dtype=int)
    is_symmetric = np.zeros(len(batch), dtype=bool)
    if several.size:
        classes[several] = action_classes(batch[several])
        is_symmetric[several] = is_mirrored(classes[several], n_rows)
    judged = is_symmetric[found.game]
    strategies = np.hstack([found.row[judged], -found.col[judged]])
    lead_of_rows = action_values(class_means(classes[found.game[judged]]), strategies)
    is_fair = np.ones(len(found.game), dtype=bool)
    is_fair[judged] = np.isclose(lead_of_rows, 0, atol=_SAME_SHARE).all(axis=1)
    return is_fair


def _unlabelled_equilibrium(game: Array, symmetric: bool) -> tuple[Array, Array]:
    """Solve the game between classes of alike actions, whose order the payoffs alone decide."""
    classes = action_classes(game[None])
    n_rows = game.shape[1]
    row_mixtures = _even_mixtures(classes[0, :n_rows])
    col_mixtures = _even_mixtures(classes[0, n_rows:])
    reduced = row_mixtures @ game @ col_mixtures.T
    if symmetric and is_mirrored(classes, n_rows)[0]:
        # Against a player who only wants to imitate, that player's mix is a symmetric equilibrium.
        _, mix = lemke_howson(np.stack([reduced[0], np.eye(len(row_mixtures))]))
        return mix @ row_mixtures, mix @ col_mixtures
    row, col = lemke_howson(reduced)
    return row @ row_mixtures, col @ col_mixtures


def _even_mixtures(classes: Array) -> Array:
    """Return, for each class, the strategy that plays its actions equally often."""
    return share(np.unique(classes)[:, None] == classes)
