"""Which of the records' units to cluster by."""

from typing import NamedTuple

import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets import UNITS, Units, lie_within, number_groups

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


def choose_clusters(
    records: pd.DataFrame, units: Units, cluster: str | None, treatments: Array
) -> Clusters | None:
    """Return the clusters that a model's ``cluster`` asks for; None for independent choices.

    "auto" takes the widest unit that there are enough of, or else the most numerous one.
    """
    if cluster is None:
        return None
    if cluster != "auto":
        clusters = Clusters(cluster, units.number(records, cluster))
        if clusters.size < 2:
            raise ValueError(f"cluster={cluster!r} needs at least 2 clusters; these data have one.")
        return clusters
    named = [Clusters(unit, units.number(records, unit)) for unit in UNITS if unit in records]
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
