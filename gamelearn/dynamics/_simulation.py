"""Drawing paths of play."""

import numpy as np

from gamelearn._utils.checks import check_integer
from gamelearn._utils.typing import Array
from gamelearn.datasets import Runs
from gamelearn.dynamics._arena import Arena, Initial, first_proba
from gamelearn.dynamics._play import Populations, Rule, observed
from gamelearn.games import check_counts

MAX_COUNTS = 500_000_000  # 4 GB
_VALUES_PER_PART = 24_000  # a part's arrays stay in the cache


def check_sizes(n_players: int | tuple[int, int]) -> list[int]:
    """Return the size of each population."""
    if not isinstance(n_players, tuple | list):
        return [check_integer(n_players, "n_players of one population", 2, 10**9)]
    if len(n_players) != 2:
        raise ValueError(f"n_players must be a number or a pair (n_row, n_col); got {n_players}.")
    return [check_integer(size, "Each of n_players", 1, 10**9) for size in n_players]


def draw_paths(
    rule: Rule,
    arena: Arena,
    initial: Initial,
    first_period: Runs | None,
    sizes: list[int],
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> list[Array]:
    """Return each population's counts, of ``shape`` (n_runs, n_periods) by its actions."""
    (n_runs, n_periods), n_actions = shape, [len(own) for own in arena.payoffs]
    if (n_counts := n_runs * n_periods * sum(n_actions)) > MAX_COUNTS:
        raise ValueError(f"These runs would hold {n_counts:,} counts; the limit is {MAX_COUNTS:,}.")
    name = initial if isinstance(initial, str) else None
    if (name == "actual") != (first_period is not None):
        raise ValueError("initial='actual' and first_period=counts go together.")
    first = first_proba(initial, arena)
    given = []
    if first_period is not None:
        given = _checked_first_period(first_period, sizes, n_actions)
        first = [counts / size for counts, size in zip(given, sizes)]

    paths = [np.empty((*shape, n), dtype=np.int64) for n in n_actions]
    step = max(1, _VALUES_PER_PART // sum(n_actions))
    for start in range(0, n_runs, step):
        populations = Populations(rule, arena, first, min(step, n_runs - start))
        if name == "period0":
            populations.learn(observed(arena, populations.proba, sizes[0]))
        for period in range(-1 if name == "period0_sampled" else 0, n_periods):
            for proba in populations.proba:
                populations.check(proba)
            if given and period == 0:
                counts = [np.broadcast_to(c, p.shape) for c, p in zip(given, populations.proba)]
            else:
                counts = [rng.multinomial(n, p) for n, p in zip(sizes, populations.proba)]
            for path, own in zip(paths, counts if period >= 0 else ()):
                path[start : start + step, period] = own
            if period < n_periods - 1:
                shares = [np.divide(own, n, order="F") for own, n in zip(counts, sizes)]
                populations.learn(observed(arena, shares, sizes[0]))
    return paths


def _checked_first_period(
    first_period: Runs, sizes: list[int], n_actions: list[int]
) -> list[Array]:
    sides = [first_period] if len(sizes) == 1 else list(first_period)
    if len(sides) != len(sizes):
        raise ValueError("With two populations, first_period must be (row_counts, col_counts).")
    given = [check_counts(counts, (n,)) for counts, n in zip(sides, n_actions)]
    if (totals := [int(counts.sum()) for counts in given]) != sizes:
        raise ValueError(f"first_period counts {totals} players, but n_players is {sizes}.")
    return given
