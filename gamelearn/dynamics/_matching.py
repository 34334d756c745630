"""Whom the subjects saw, as far as the records show."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.labels import label_key
from gamelearn._utils.typing import Array
from gamelearn.datasets import (
    NOBODY,
    RepeatedPlay,
    first_members,
    is_column_player,
    number_groups,
    partners_in,
)
from gamelearn.dynamics._arena import action_labels
from gamelearn.games import is_symmetric

MATCHINGS = "mean", "random", "fixed"
#: What a fit reports if some runs have fixed pairs, and others are rematched.
BOTH = "fixed and random"
#: Stands for an opponent's action that the records do not give.
UNSEEN = -1
_MIRRORED_SHARE = 0.7  # of the subjects; it allows for fixed pairs in which some partners leave


class Subjects(NamedTuple):
    """For each record, whose history it belongs to, and the action that its subject met."""

    numbers: Array
    opponent_actions: Array


def check_matching(matching: object, allowed: tuple[str, ...] = ("auto", *MATCHINGS)) -> str:
    """Return a known matching."""
    if not isinstance(matching, str) or matching not in allowed:
        listed = ", ".join(map(repr, allowed))
        raise ValueError(f"matching must be one of {listed}; got {matching!r}.")
    return matching


def find_matching(play: RepeatedPlay, matching: str) -> tuple[str, Subjects | None]:
    """Return the matching that is asked for, or else that of the records, and the subjects.

    There are no subjects under mean matching.
    """
    check_matching(matching)
    columns = set(play.records)
    are_counts = "count" in columns and not columns & {"subject", "opponent_action"}
    if matching == "mean" or (matching == "auto" and are_counts):
        return "mean", None
    numbers = _number_subjects(play)
    subjects = Subjects(numbers, _opponent_actions(play))
    _check_seen(play, subjects)
    if matching != "auto":
        return matching, subjects
    if "opponent_action" not in play.records:
        warnings.warn(
            "The records name no pairs or opponents, so the two subjects of each run are taken for "
            "partners. Pass matching='fixed' to confirm that.",
            stacklevel=2,
        )
        return "fixed", subjects
    is_fixed = _has_fixed_pairs(play, subjects)
    if is_fixed.all():
        return "fixed", subjects
    if is_fixed.any():
        return BOTH, subjects
    return "random", subjects


def changes_partners(play: RepeatedPlay) -> bool:
    """Say whether a column of pairs shows that partners change within some run."""
    if not play.pairing.is_named or "opponent_action" not in play.records:
        return False
    return find_matching(play, "auto")[0] != "fixed"


def _number_subjects(play: RepeatedPlay) -> Array:
    """Number the histories. A subject has one in each run, and in each role if roles differ."""
    is_column = is_column_player(play.records)
    runs = play.record_places
    if "subject" not in play.records:
        populations = number_groups([runs, is_column])
        if _n_choices_at_once(play, populations).max() > 1:
            raise ValueError(
                "A subject who sees one opponent has a history of their own, so random and fixed "
                "matching need a subject column, and a line for each choice. Without those, pass "
                "matching='mean', which is right only if everyone saw the whole group."
            )
        return populations

    people = number_groups([runs, play.records["subject"]])
    # A subject who seems to choose twice at once is two people, numbered within their roles.
    is_numbered_by_role = _any_in_run(play, _n_choices_at_once(play, people) > 1)
    has_two_roles = np.array([not is_symmetric(game.payoffs) for game in play.games])
    role_matters = (is_numbered_by_role | has_two_roles)[runs]
    numbers = number_groups([people, is_column & role_matters])
    is_double = _n_choices_at_once(play, numbers) > 1
    if is_double.any():
        record = int(is_double.argmax())
        subject = play.records["subject"].iloc[record]
        raise ValueError(f"Subject {subject} has several choices {_when(play, record)}.")
    return numbers


def _n_choices_at_once(play: RepeatedPlay, owners: Array) -> Array:
    """Count, for each record, the choices of its run, population or subject in its period."""
    moments = number_groups([owners, play.record_periods])
    return np.bincount(moments, weights=play.weights)[moments]


def _any_in_run(play: RepeatedPlay, is_marked: Array) -> Array:
    """Say for each run whether any of its records is marked."""
    return np.bincount(play.record_places[is_marked], minlength=len(play)) > 0


def _opponent_actions(play: RepeatedPlay) -> Array:
    if "opponent_action" not in play.records:  # it is still known if a run has just two players
        runs = play.record_places
        is_crowded = _any_in_run(play, _n_choices_at_once(play, runs) > 2)
        partners = partners_in(number_groups([runs, play.record_periods, play.weights > 0]))
        is_known = (partners != NOBODY) & ~is_crowded[runs]
        return np.where(is_known, play.record_actions[partners], UNSEEN)

    is_column = is_column_player(play.records)
    texts = play.records["opponent_action"]
    kinds = number_groups([play.game_numbers[play.record_places], is_column, texts])
    actions = []
    for record in first_members(kinds):
        rows, cols = action_labels(play.games[play.record_places[record]])
        labels = rows if is_column[record] else cols
        actions.append(_place_of(texts.iloc[record], labels))
    return np.array(actions)[kinds]


def _place_of(action: object, labels: tuple[str, ...]) -> int:
    if pd.isna(action):
        return UNSEEN
    if action in labels:
        return labels.index(str(action))
    keys = [label_key(label) for label in labels]
    if label_key(str(action)) not in keys:
        raise ValueError(f"The opponent_action {action!r} is none of {', '.join(labels)}.")
    return keys.index(label_key(str(action)))


def _check_seen(play: RepeatedPlay, subjects: Subjects) -> None:
    """Refuse a run of several subjects and periods in which no opponent is known."""
    runs = play.record_places
    has_seen = _any_in_run(play, subjects.opponent_actions != UNSEEN)
    n_subjects = np.bincount(runs[first_members(subjects.numbers)])
    is_blind = ~has_seen & (n_subjects > 1) & (play.runs["n_periods"].to_numpy() > 1)
    if is_blind.any() or not has_seen.any():
        run = play.runs["run"].iloc[int(is_blind.argmax())]
        place = play.pairing.crowded or f"run {run!r} has no opponent_action"
        raise ValueError(
            f"The records do not say what each subject saw: {place}. If each saw the whole "
            "group, and earned the mean of the payoffs against its members, pass matching='mean'. "
            "Pay by a group's minimum or median is not covered. If each saw one opponent, read the "
            "data with a column opponent_action, or a column pair that joins the two lines."
        )


def _has_fixed_pairs(play: RepeatedPlay, subjects: Subjects) -> Array:
    """Say for each run whether partners stay together."""
    if "pair" in play.records:  # the readers keep that name only for pairs that last
        return np.ones(len(play), dtype=bool)
    run_of = play.record_places[first_members(subjects.numbers)]
    if play.pairing.is_named:
        if "period_pair" in play.records:
            return np.zeros(len(play), dtype=bool)
        n_subjects = np.bincount(run_of)
        return n_subjects <= 2
    # A short run may look fixed by chance, so all runs of a treatment are judged together.
    names = [name for name in ("study", "treatment", "game") if name in play.runs]
    treatment_of = number_groups([play.runs[name] for name in names])
    treatments = treatment_of[run_of]  # of each subject
    n_mirrored = np.bincount(treatments, weights=_has_mirror(play, subjects))
    shares = n_mirrored / np.bincount(treatments)
    return shares[treatment_of] >= _MIRRORED_SHARE


def _has_mirror(play: RepeatedPlay, subjects: Subjects) -> Array:
    """Mark the subjects whose history is another subject's, seen from the other side."""
    is_seen = (subjects.opponent_actions != UNSEEN) & (play.weights > 0)
    moments = {"run": play.record_places, "period": play.record_periods}

    def hash_histories(played: Array, met: Array) -> pd.Series:
        outcomes = pd.DataFrame({**moments, "played": played, "met": met})
        hashes = pd.util.hash_pandas_object(outcomes, index=False).to_numpy()
        sums = np.zeros(subjects.numbers.max() + 1, dtype=np.uint64)
        np.add.at(sums, subjects.numbers[is_seen], hashes[is_seen])
        return pd.Series(sums)

    histories = hash_histories(play.record_actions, subjects.opponent_actions)
    mirrored = hash_histories(subjects.opponent_actions, play.record_actions)
    n_alike = mirrored.map(histories.value_counts()).fillna(0)
    # A subject who always met their own action mirrors themselves, which does not count.
    return np.where(mirrored == histories, n_alike > 1, n_alike > 0)


def _when(play: RepeatedPlay, record: int) -> str:
    run = play.runs["run"].iloc[play.record_places[record]]
    period = play.record_periods[record] + 1
    if "period" in play.records:
        period = play.records["period"].iloc[record]
    return f"in period {period} of run {run!r}"
