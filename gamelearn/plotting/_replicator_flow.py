"""The paths of the replicator equation that a phase diagram needs."""

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_game, shape_name
from gamelearn.plotting._simplex import square_grid, triangle_grid
from gamelearn.solvers import RestPoints, are_symmetric, replicator_paths, rest_points

# Per largest gain from a change of action: finely while lines are drawn, and then to the end.
_TIMES = np.r_[np.linspace(0, 40, 200), np.geomspace(41, 2000, 40)]
_FINE_STEPS, _COARSE_STEPS = 90, 21  # of the grid of starts, with and without basins to outline


def has_phase_diagram(payoffs: Array) -> bool:
    """Say whether the replicator's shares in a game move in a plane."""
    shape = payoffs.shape[1:]
    return shape == (2, 2) or (shape == (3, 3) and bool(are_symmetric(payoffs[None])[0]))


def replicator_flow(game: GamesLike) -> tuple[Array, RestPoints]:
    """Return paths from all over a symmetric 3x3 game or any 2x2 game, and its rest points.

    In a 2x2 game there are two populations, whose shares stand side by side.
    """
    payoffs = as_game(game)
    shape = payoffs.shape[1:]
    if not has_phase_diagram(payoffs):
        got = "one that is not symmetric" if shape == (3, 3) else shape_name(shape)
        raise ValueError(f"A phase diagram needs a 2x2 game or a symmetric 3x3 one; got {got}.")
    points = rest_points(game, n_populations=2 if shape == (2, 2) else 1)
    steps = _FINE_STEPS if (points.stability == "stable").any() else _COARSE_STEPS
    gains = payoffs[0] - payoffs[0].min(axis=0), payoffs[1] - payoffs[1].min(axis=1, keepdims=True)
    if shape == (3, 3):
        starts = triangle_grid(steps, margin=1e-3)
        return replicator_paths(gains[0], starts, times=_TIMES / (gains[0].max() or 1)), points
    row, col = np.hsplit(square_grid(steps, margin=1e-3), 2)
    paths = replicator_paths(gains, row, col, times=_TIMES / (np.max(gains) or 1))
    return np.concatenate(paths, axis=-1), points
