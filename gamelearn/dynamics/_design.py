"""What a simulation is asked to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from gamelearn._utils.checks import check_integer
from gamelearn._utils.typing import Array
from gamelearn.datasets import Runs
from gamelearn.dynamics._arena import Arena, Initial, first_proba, initial_name
from gamelearn.games import check_counts

#: The size of one population, or of a row and a column population.
Players: TypeAlias = int | tuple[int, int] | None

MAX_PERIODS = 10**6
MAX_COUNTS = 500_000_000  # 4 GB
_MAX_GROUP = 10**9  # under mean matching, where only counts are drawn
_MAX_SUBJECTS = 100_000  # in one run
_MAX_CHOICES = 2_000_000_000  # of single subjects, which take some minutes
_USUAL_GROUP = 25  # as in Haruvy and Stahl's experiments
_USUAL_PAIRED_GROUP = 24  # even, since everyone needs an opponent


@dataclass(frozen=True, eq=False)
class Design:
    """Checked settings of a simulation."""

    arena: Arena
    matching: str
    sizes: list[int]  # of each population
    n_runs: int
    n_periods: int
    initial: str | None  # its name
    first: list[Array]  # each population's starting probabilities
    first_counts: list[Array]  # of period 1, if they are given


def usual_size(matching: str) -> int:
    """Return the size of a group for which none is given."""
    return _USUAL_GROUP if matching == "mean" else _USUAL_PAIRED_GROUP


def check_sizes(n_players: Players, matching: str) -> list[int]:
    """Return the size of each population."""
    largest = _MAX_GROUP if matching == "mean" else _MAX_SUBJECTS
    if n_players is None:
        return [usual_size(matching)]
    if not isinstance(n_players, tuple | list):
        sizes = [check_integer(n_players, "n_players of one population", 2, largest)]
    elif len(n_players) == 2:
        sizes = [check_integer(size, "Each of n_players", 1, largest) for size in n_players]
    else:
        raise ValueError(f"n_players must be a number or a pair (n_row, n_col); got {n_players}.")
    can_pair_off = sizes[0] % 2 == 0 if len(sizes) == 1 else sizes[0] == sizes[1]
    if matching != "mean" and not can_pair_off:
        raise ValueError(
            f"Under {matching} matching everyone needs an opponent: an even number of players, or "
            f"as many row as column players; got {n_players}."
        )
    return sizes


def as_n_players(sizes: Sequence[int]) -> int | tuple[int, int]:
    """Undo :func:`check_sizes`."""
    return sizes[0] if len(sizes) == 1 else (sizes[0], sizes[1])


def check_work(
    n_actions: Sequence[int], matching: str, sizes: Sequence[int], n_runs: int, n_periods: int
) -> tuple[int, int]:
    """Return the numbers of runs and periods, unless they are too many."""
    n_runs = check_integer(n_runs, "n_runs", 1)
    n_periods = check_integer(n_periods, "n_periods", 1, MAX_PERIODS)
    n_counts = n_runs * n_periods * sum(n_actions)
    if n_counts > MAX_COUNTS:
        raise ValueError(f"These runs would hold {n_counts:,} counts; the limit is {MAX_COUNTS:,}.")
    n_choices = n_runs * n_periods * sum(sizes)
    if matching != "mean" and n_choices > _MAX_CHOICES:
        raise ValueError(f"These runs have {n_choices:,} choices; the limit is {_MAX_CHOICES:,}.")
    return n_runs, n_periods


def make_design(
    arena: Arena,
    matching: str,
    sizes: list[int],
    n_runs: int,
    n_periods: int,
    initial: Initial,
    first_period: Runs | None,
) -> Design:
    """Check a simulation's settings, and find its first period."""
    n_runs, n_periods = check_work(arena.n_actions, matching, sizes, n_runs, n_periods)
    name = initial_name(initial)
    if (name == "actual") != (first_period is not None):
        raise ValueError("initial='actual' and first_period=counts go together.")
    first = first_proba(initial, arena)
    first_counts = []
    if first_period is not None:
        first_counts = _checked_first_period(first_period, sizes, arena.n_actions)
        first = [counts / size for counts, size in zip(first_counts, sizes)]
    return Design(arena, matching, sizes, n_runs, n_periods, name, first, first_counts)


def _checked_first_period(
    first_period: Runs, sizes: list[int], n_actions: list[int]
) -> list[Array]:
    sides = [first_period] if len(sizes) == 1 else list(first_period)
    if len(sides) != len(sizes):
        raise ValueError("With two populations, first_period must be (row_counts, col_counts).")
    given = [check_counts(counts, (n,)) for counts, n in zip(sides, n_actions)]
    totals = [int(counts.sum()) for counts in given]
    if totals != sizes:
        raise ValueError(f"first_period counts {totals} players, but n_players is {sizes}.")
    return given


def as_runs(populations: list[Array]) -> Array | tuple[Array, ...]:
    """Return what a simulation does: the runs of a lone population, or a tuple for two."""
    return populations[0] if len(populations) == 1 else tuple(populations)


def each_population(runs: Array | tuple[Array, ...]) -> list[Array]:
    """List the runs of each population, given what a simulation returns."""
    return list(runs) if isinstance(runs, tuple) else [runs]
