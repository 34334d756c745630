"""Many simulated sessions of each treatment, from which experiments are then put together."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from joblib import delayed

from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array
from gamelearn._utils.workers import run_tasks
from gamelearn.planning._arms import Arm, count_truths, draw_experiment
from gamelearn.planning._payments import Earnings, earnings_of
from gamelearn.treatments import Outcome, take_sample

_BATCHES = 20  # which share no session, so that their spread gives the simulation's error
_RECORDS_PER_EXPERIMENT = 6000  # to spend; a thousand experiments then take a few seconds
_RECORDS_PER_TASK = 500_000
_MAX_RECORDS = 1_000_000_000  # which take a quarter of an hour
_ACTIONS_PER_RECORD = 8  # a choice among more costs more
# A batch has at least so many sessions, and so many times those of the design.
_FEWEST_SESSIONS, _FEWEST_DESIGNS = 30, 5
_AT_THE_END = 2  # a batch has so many times the sessions at which a curve ends, if it can
_MOST_SUBJECTS = 1200  # in a treatment, at the end of a curve


class Pool(NamedTuple):
    """Each treatment's ``means``, by truth, batch, session and unit. All else is for words."""

    means: list[Array]
    outcome: Outcome
    window: str
    unit: str
    earnings: list[Earnings]
    most_sessions: int  # that a curve goes to


class _Part(NamedTuple):
    means: list[Array]
    outcome: Outcome
    window: str
    unit: str
    earnings: Earnings


def simulate_pool(
    arms: Sequence[Arm],
    options: Mapping[str, Any],
    periods: str,
    n_simulations: int,
    seed: int,
    n_jobs: int | None,
) -> Pool:
    """Simulate the sessions. ``options`` are those of the table that is to be made of them."""
    n_truths = count_truths(arms)
    n_batches = max(2, ceil(_BATCHES / n_truths))  # for each truth
    batch_size, most_sessions = _sizes(arms, n_simulations, n_truths * n_batches)
    n_sessions = n_batches * batch_size
    n_tasks = min(n_sessions, ceil(n_sessions * _cost(arms) / _RECORDS_PER_TASK))
    sizes = [len(part) for part in np.array_split(np.arange(n_sessions), n_tasks)]
    tasks = [
        delayed(_simulate)(
            [arm.with_sessions(size) for arm in arms],
            truth,
            options,
            periods,
            make_rng(seed, block=1 + truth * n_tasks + number),
        )
        for truth in range(n_truths)
        for number, size in enumerate(sizes)
    ]
    parts: list[_Part] = run_tasks(tasks, n_jobs, "Simulating")
    means = [
        np.vstack(of_arm).reshape(n_truths, n_batches, batch_size, -1)
        for of_arm in zip(*(part.means for part in parts))
    ]
    first = parts[0]
    earnings = [part.earnings for part in parts]
    return Pool(means, first.outcome, first.window, first.unit, earnings, most_sessions)


def _cost(arms: Sequence[Arm]) -> float:
    """Return the work of one session of each treatment, in records."""
    return sum(
        arm.n_records * max(1, len(arm.game.row_labels) / _ACTIONS_PER_RECORD) for arm in arms
    )


def _sizes(arms: Sequence[Arm], n_simulations: int, n_batches: int) -> tuple[int, int]:
    """Return the sessions of a batch, and those at which the curve ends."""
    planned = max(arm.design.n_sessions for arm in arms)
    n_players = min(sum(arm.design.sizes) for arm in arms)
    end = max(2 * planned, _FEWEST_SESSIONS, _MOST_SUBJECTS // n_players)
    without_reuse = max(ceil(n_simulations / n_batches) * planned, _AT_THE_END * end)
    affordable = int(_RECORDS_PER_EXPERIMENT * n_simulations / _cost(arms) / n_batches)
    batch_size = max(min(affordable, without_reuse), _FEWEST_SESSIONS, _FEWEST_DESIGNS * planned)
    n_records = n_batches * batch_size * _cost(arms)
    if n_records > _MAX_RECORDS:
        raise ValueError(
            f"This power would take {n_records:,.0f} simulated choices; the limit is "
            f"{_MAX_RECORDS:,}. Plan fewer sessions or periods, or lower n_simulations."
        )
    return batch_size, min(end, max(batch_size // _AT_THE_END, _FEWEST_SESSIONS))


def _simulate(
    arms: Sequence[Arm],
    truth: int,
    options: Mapping[str, Any],
    periods: str,
    rng: np.random.Generator,
) -> _Part:
    play = draw_experiment(arms, truth, rng)
    sample = take_sample(play, by="treatment", **options)
    window = periods if periods in sample.windows else "all"  # a lone period is all three
    means = []
    for number, arm in enumerate(arms):
        of_units = sample.means[window][sample.means["treatment"] == number].to_numpy()
        if not of_units.size:
            raise ValueError(
                f"The treatment {arm.name!r} has no value for the outcome, "
                f"{sample.outcome.title!r}. Give the games' actions the same names."
            )
        means.append(of_units.reshape(arm.design.n_sessions, -1))
    outcome = sample.outcome._replace(values=np.empty(0))
    title = sample.windows[window].title if len(sample.windows) > 1 else ""
    return _Part(means, outcome, title, sample.units.name, earnings_of(play, arms))
