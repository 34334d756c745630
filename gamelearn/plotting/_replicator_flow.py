"""The paths of the replicator equation that a phase diagram needs."""

import numpy as np

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games import as_game, is_symmetric, shape_name
from gamelearn.plotting._simplex import square_grid, triangle_grid
from gamelearn.solvers import RestPoints, replicator_paths, rest_points

# Times per largest gain from a change of action.
_DRAWN_TIMES = np.linspace(0, 40, 200)
_HORIZON = 2000  # at which a path is taken to have reached its end
_LONGEST_HORIZON = 500_000
_N_LATE_TIMES = 60
_FINE_STEPS, _COARSE_STEPS = 90, 21  # of the grid of starts, with and without basins to outline


def has_phase_diagram(payoffs: Array) -> bool:
    """Say whether the replicator's shares in a game move in a plane."""
    shape = payoffs.shape[1:]
    return shape == (2, 2) or (shape == (3, 3) and bool(is_symmetric(payoffs, any_unit=True)))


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
    has_basins = (points.stability == "stable").any()
    steps = _FINE_STEPS if has_basins else _COARSE_STEPS
    # What each action earns above the worst against the same opponent.
    row_gains = payoffs[0] - payoffs[0].min(axis=0)
    col_gains = payoffs[1].T - payoffs[1].T.min(axis=0)
    if shape == (3, 3):
        times = _times(_HORIZON, has_basins) / (row_gains.max() or 1)
        return replicator_paths(row_gains, triangle_grid(steps, margin=1e-3), times=times), points

    # A 2x2 game with a stable point has no cycles, so waiting for the smallest gain costs little.
    gains = np.r_[row_gains[row_gains > 0], col_gains[col_gains > 0]]
    largest = gains.max() if gains.size else 1.0
    horizon = min(_HORIZON * largest / gains.min(initial=largest), _LONGEST_HORIZON)
    row, col = np.hsplit(square_grid(steps, margin=1e-3), 2)
    times = _times(horizon, has_basins) / largest
    paths = replicator_paths((row_gains, col_gains.T), row, col, times=times)
    return np.concatenate(paths, axis=-1), points


def flow_labels(game: GamesLike) -> list[str]:
    """Name the shares of :func:`replicator_flow`."""
    if as_game(game).shape[1:] == (3, 3):
        return list(getattr(game, "row_labels", "ABC"))
    return [*getattr(game, "row_labels", "AB"), *getattr(game, "col_labels", "AB")]


def _times(horizon: float, has_basins: bool) -> Array:
    """Return close times at which to draw lines and, where ends matter, ever wider ones."""
    if not has_basins:
        return _DRAWN_TIMES
    late_times = np.geomspace(_DRAWN_TIMES[-1], horizon, 1 + _N_LATE_TIMES)[1:]
    return np.r_[_DRAWN_TIMES, late_times]
