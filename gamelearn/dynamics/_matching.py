"""The matching that a dynamic follows: the one that it is told, or else that of the records."""

import warnings

import numpy as np

from gamelearn.datasets import MATCHINGS, MISSING, RepeatedPlay, first_members

#: What a fit reports if some runs have fixed pairs, and others are rematched.
BOTH = "fixed and random"


def check_matching(matching: object, allowed: tuple[str, ...] = ("auto", *MATCHINGS)) -> str:
    """Return a known matching."""
    if not isinstance(matching, str) or matching not in allowed:
        listed = ", ".join(map(repr, allowed))
        raise ValueError(f"matching must be one of {listed}; got {matching!r}.")
    return matching


def matching_to_follow(play: RepeatedPlay, matching: str) -> str:
    """Return the matching to fit under, and refuse one that the records are too poor for."""
    check_matching(matching)
    if play.is_of_groups:
        _check_groups(play, matching)
    if matching == "mean" or (matching == "auto" and (play.matchings == "mean").all()):
        return "mean"
    _check_histories(play)
    if matching != "auto":
        return matching
    if "opponent_action" not in play.records:
        warnings.warn(
            "The records name no pairs or opponents, so the two subjects of each run are taken for "
            "partners. Pass matching='fixed' to confirm that.",
            stacklevel=2,
        )
        return "fixed"
    is_fixed = play.matchings == "fixed"
    if is_fixed.all():
        return "fixed"
    return BOTH if is_fixed.any() else "random"


def _check_groups(play: RepeatedPlay, matching: str) -> None:
    if matching == "mean" or play.record_histories is None:
        raise ValueError(
            "Each member of a group has a history of their own, so a group game needs a subject "
            "column and a row for each choice, and cannot be followed under mean matching."
        )


def _check_histories(play: RepeatedPlay) -> None:
    """Refuse records without subjects, and a run of several in which no opponent is known."""
    if play.record_histories is None:
        raise ValueError(
            "A subject who sees one opponent has a history of their own, so random and fixed "
            "matching need a subject column, and a row for each choice. Without those, pass "
            "matching='mean', which is right only if everyone saw the whole group."
        )
    runs = play.record_places
    has_seen = np.bincount(runs, play.record_opponent_actions != MISSING) > 0
    n_subjects = np.bincount(runs[first_members(play.record_histories)])
    is_one_group = (play.group_sizes > 2) & (n_subjects <= play.group_sizes)  # or part of one
    is_repeated = play.runs["n_periods"].to_numpy() > 1
    is_blind = ~has_seen & (n_subjects > 1) & is_repeated & ~is_one_group
    if is_blind.any() or not has_seen.any():
        run = int(is_blind.argmax())
        if play.group_sizes[run] > 2:
            raise ValueError(
                f"The records do not say who played together: run {play.runs['run'].iloc[run]!r} "
                f"has {n_subjects[run]} subjects, and the game is for {play.group_sizes[run]}. "
                "Read the data with columns={'group': ...}, or with a column of the others' "
                "statistic, as in columns={'others_sum': ...}."
            )
        raise ValueError(
            f"The records do not say what each subject saw: run {play.runs['run'].iloc[run]!r} has "
            f"no opponent_action, and {n_subjects[run]} subjects. If each saw the whole "
            "group, and earned the mean of the payoffs against its members, pass matching='mean'. "
            "If they were paid by its sum, minimum or median, read the data with a GroupGame. If "
            "each saw one opponent, read them with a column opponent_action, or a column pair that "
            "joins the two rows."
        )
