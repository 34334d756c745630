"""What the subjects of simulated sessions earn."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets import RepeatedPlay, first_members, number_groups
from gamelearn.planning._arms import Arm
from gamelearn.treatments import earned_payoffs

#: Each subject's total, by the number of the treatment and of the role. Under mean matching,
#: where nobody is followed, each session's mean.
Earnings: TypeAlias = dict[tuple[int, int], Array]

_PERCENTILES = 5, 95


def earnings_of(play: RepeatedPlay, arms: Sequence[Arm]) -> Earnings:
    """Add up the payoffs of all periods of a simulated experiment."""
    records = play.records
    people = number_groups([records["session"], records.get("subject", play.record_sides)])
    totals = np.bincount(people, play.weights * earned_payoffs(play))
    firsts = first_members(people)
    arm_of, side_of = play.game_numbers[play.record_places[firsts]], play.record_sides[firsts]
    earnings = {}
    for number, arm in enumerate(arms):
        for side, size in enumerate(arm.design.sizes):
            of_role = totals[(arm_of == number) & (side_of == side)]
            earnings[number, side] = of_role if "subject" in records else of_role / size
    return earnings


def tabulate_earnings(parts: Sequence[Earnings], arms: Sequence[Arm]) -> pd.DataFrame:
    """Return a row for each role of each treatment."""
    rows = []
    for number, side in parts[0]:
        design = arms[number].design
        totals = np.concatenate([part[number, side] for part in parts])
        is_followed = design.matching != "mean"
        low, high = np.percentile(totals, _PERCENTILES) if is_followed else (np.nan, np.nan)
        rows.append(
            {
                "treatment": arms[number].name,
                "player": ("row", "col")[side],
                "n_subjects": design.n_sessions * design.sizes[side],
                "mean": totals.mean(),
                "low": low,
                "high": high,
            }
        )
    return pd.DataFrame(rows)
