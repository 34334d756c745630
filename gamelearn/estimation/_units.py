"""Which records belong to one subject, group or session, and which of those to cluster by."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets import first_members, number_groups

UNITS = "session", "group", "pair", "run", "subject"  # the widest first
_ENOUGH_CLUSTERS = 10
_ENOUGH_IN_EACH_TREATMENT = 4
_FEWEST_CLUSTERS = 3


class Clusters(NamedTuple):
    """The column that names the clusters, and each record's, numbered from 0."""

    name: str
    numbers: Array

    @property
    def size(self) -> int:
        """The number of clusters."""
        return int(self.numbers.max()) + 1


def naming_columns(records: pd.DataFrame, unit: str) -> list[str]:
    """Return the columns that together name a unit. Numbers may start afresh in each session."""
    if unit not in UNITS:
        return [unit]
    wider = ["study"] if unit == "session" else ["study", "session"]
    if unit not in ("session", "subject") and not _subjects_change(records, "treatment"):
        wider.append("treatment")
    columns = [name for name in wider if name in records]
    if unit == "subject":
        for team in "group", "pair":
            if _numbers_subjects(records, team):
                columns.append(team)
                break
    return [*columns, unit]


def _numbers_subjects(records: pd.DataFrame, team: str) -> bool:
    """Say whether subjects are numbered within each group or pair, so that one holds them all."""
    if team not in records or records[team].nunique() < 2:
        return False
    # A group that is drawn anew for each game or period may have held everybody in turn.
    moments = [
        name for name in ("session", "treatment", "match", "game", "period") if name in records
    ]
    at_once = number_groups([records[name] for name in (*moments, team)])
    largest = records["subject"].groupby(at_once).nunique().max()
    seats = number_groups([records[name] for name in (*moments, "subject")])
    is_in_two_places = not lie_within(seats, at_once)
    return is_in_two_places and largest == records["subject"].nunique()


def number_units(records: pd.DataFrame, unit: str) -> Array:
    """Number each record's subject, session or other unit from 0."""
    if unit not in records:
        known = ", ".join(map(str, records))
        raise ValueError(f"These data have no column {unit!r}; they have {known}.")
    if (n_empty := records[unit].isna().sum()) > 0:
        raise ValueError(f"The {unit} is missing in {n_empty:,} records.")
    return number_groups([records[name] for name in naming_columns(records, unit)])


def _subjects_change(records: pd.DataFrame, column: str) -> bool:
    """Say whether some subject has several values in a column."""
    if "subject" not in records or column not in records:
        return False
    return not lie_within(number_units(records, "subject"), number_groups([records[column]]))


def recurring_in(records: pd.DataFrame) -> list[str]:
    """Return the columns in whose values the subjects' numbers may start afresh."""
    columns = ["treatment"] if _subjects_change(records, "treatment") else []
    if "player" in records and "game" in records:
        moments = [name for name in ("treatment", "match", "game", "period") if name in records]
        seats = number_groups([number_units(records, "subject"), *(records[m] for m in moments)])
        if not lie_within(seats, number_groups([records["player"]])):
            columns.append("player")
    return columns


def lie_within(inner: Array, outer: Array) -> bool:
    """Say whether all records of each inner unit are in one outer unit."""
    return np.array_equal(outer[first_members(inner)][inner], outer)


def choose_clusters(
    records: pd.DataFrame, cluster: str | None, treatments: Array
) -> Clusters | None:
    """Return the clusters that a model's ``cluster`` asks for; None for independent choices.

    "auto" takes the widest unit that there are enough of, or else the most numerous one.
    """
    if cluster is None:
        return None
    if cluster != "auto":
        clusters = Clusters(cluster, number_units(records, cluster))
        if clusters.size < 2:
            raise ValueError(f"cluster={cluster!r} needs at least 2 clusters; these data have one.")
        return clusters
    named = [Clusters(unit, number_units(records, unit)) for unit in UNITS if unit in records]
    if "subject" in records:
        subjects = named[-1]
        named = [clusters for clusters in named if _holds_subjects(records, clusters, subjects)]
    for clusters in named:
        fewest = pd.Series(clusters.numbers).groupby(treatments).nunique().min()
        if clusters.size >= _ENOUGH_CLUSTERS and fewest >= _ENOUGH_IN_EACH_TREATMENT:
            return clusters
    usable = [clusters for clusters in named if clusters.size >= _FEWEST_CLUSTERS]
    return max(usable, key=lambda clusters: clusters.size, default=None)


def _holds_subjects(records: pd.DataFrame, clusters: Clusters, subjects: Clusters) -> bool:
    """Say whether a unit is at least as wide as a subject.

    A group that is drawn anew for each round is not. The pairs of repeated play count even if a
    subject goes on to a second, as long as there are no more pairs than subjects.
    """
    if lie_within(subjects.numbers, clusters.numbers):
        return True
    if clusters.name != "pair" or "period" not in records:
        return False
    plays = [records[name] for name in ("match", "game") if name in records]
    return number_groups([clusters.numbers, *plays]).max() < subjects.size
