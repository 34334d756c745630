"""Noticing a column of another name that could be the role, the count, the run or the treatment.

A column is suspected by its name, or by how it divides the lines. One with an ordinary name, such
as ``gender`` or ``response_time``, is suspected only if its values are roles, or mark actions.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gamelearn._utils.column import Column, is_missing
from gamelearn._utils.headers import Naming, spelled
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import RUN_LABELS, SAMPLE
from gamelearn.datasets._counts import FLAGS, is_sample_size, is_share_name
from gamelearn.datasets._grouping import (
    combine,
    count_groups,
    count_within,
    first_members,
    group_by,
    group_sizes,
)
from gamelearn.datasets._roles import SHORT_ROLES


def _any_word(words: str) -> re.Pattern[str]:
    """Match a header that has one of some words, perhaps in the plural or with a number."""
    return re.compile(rf"(^|_)({'|'.join(words.split())})s?\d*($|_)")


def _last_word(words: str) -> re.Pattern[str]:
    """Match a header that ends in one of some words, or in it and a suffix such as ``_id``."""
    return re.compile(rf"({'|'.join(words.split())})_?(id|no|nr|num|number|code|name|label)?$")


_ORDINARY = _any_word(
    "gender sex female male woman age time rt second sec ms msec duration latency timestamp date "
    "payoff profit earning earned payment paid pay point score bonus comment note remark reason "
    "framed frame framing belief guess confidence major student education degree nationality "
    "country language income risk crt iq correct experience experienced timeout timed"
)
_COUNT_NAME = _any_word("n num number count freq weight chosen selected picked subjects people")
_ROLE_NAME = _last_word("role type side position pos seat player mover population id_in_group")
_RUN_NAME = _last_word(
    "group grp pair dyad couple team cohort silo cluster market table room lab sess session run "
    "match supergame sequence series block part phase cycle repetition replication"
)
_TREATMENT_NAME = _any_word(
    "treatment treat treated trt tx condition cond arm variant version manipulation intervention"
)
_NOT_OF_THE_DESIGN = _any_word(
    "partner opponent other browser app otree ztree software os medical health"
)
_SAMPLE_NAME = _last_word("lab sess session cohort room site wave batch")  # pooled, as sessions are
_MATCH_NAME = _last_word("match supergame")
_OF_SOMEBODY_ELSE = _any_word("partner opponent other")
_ID_IN_A_GROUP = re.compile(r"_in_(group|pair|team|session|subsession|match|block|part)$")
_OTREE_MODEL = re.compile(r"^(player|group|subsession|participant|session)\.(?=\w{3})")
_ROLE_WORDS = {
    *SHORT_ROLES,
    *("row", "col", "column", "buyer", "seller", "sender", "receiver", "proposer", "responder"),
    *("employer", "worker", "leader", "follower", "attacker", "defender", "matcher", "mismatcher"),
}
_ORDINARY_WORDS = {"yes", "no", "true", "false", "m", "f", "male", "female"}
_VIEW = "study", "treatment", "match", "game"
_SPELLINGS_OF_ROLES = 8  # for each game, with those of a missing one
_WEIGHT_NAME = re.compile(r"(is_|was_)?(chosen|picked)|freq|frequency|f?weight")
_VALUES_SEEN = 1000  # enough to tell numbers from words


def check_no_role(
    table: Tidy, unknown: Sequence[Column], is_asymmetric: Array, *, by_name_only: bool
) -> None:
    """Refuse a table without roles if a column could hold them."""
    if "player" in table:
        return
    if "group" in table and set(table["group"].keys) == {"r", "c"}:
        raise _doubt(table, table["group"], "the role", "player")
    for column in unknown:
        if _could_be_role(table, column, is_asymmetric, by_name_only=by_name_only):
            raise _doubt(table, column, "the role", "player")


def _could_be_role(
    table: Tidy, column: Column, is_asymmetric: Array, *, by_name_only: bool
) -> bool:
    has_few_values = len(column.values) <= _SPELLINGS_OF_ROLES * len(table["game"].values)
    if not has_few_values or _OF_SOMEBODY_ELSE.search(_name(column)):
        return False
    labels = column.blanked(column.mark(is_missing)).as_labels()
    is_filled = ~labels.is_empty()
    if not is_filled.any():
        return False

    words = set(map(spelled, labels.texts)) - {""}
    has_role_words = words <= _ROLE_WORDS
    is_named = _ROLE_NAME.search(_name(column)) is not None and not _is_ordinary(column)
    n_in_a_game = _most_values(labels, table["game"].codes, is_filled)
    if n_in_a_game == 1:
        return has_role_words and is_named
    if n_in_a_game > 2:
        return False
    if has_role_words or is_named:
        return True
    if by_name_only or _is_ordinary(column) or words <= _ORDINARY_WORDS:
        return False
    return _could_split_roles(table, labels, is_asymmetric)


def check_no_count(table: Tidy, unknown: Sequence[Column], naming: Naming) -> None:
    """Refuse a table if a column could hold its counts, in place of ``n`` or of none."""
    if "count" in table:
        is_guessed = "count" not in naming.mapped and spelled(table["count"].header) == "n"
        if not is_guessed:
            return
        rivals = [column for column in unknown if _could_count(column)]
        if rivals and is_sample_size(table):
            raise _doubt(table, rivals[0], "the count, with n the size of the sample", "count")
    elif "subject" in table:
        _check_not_a_list_of_actions(table, unknown)
    else:
        _check_single_choices(table, unknown)


def check_no_run(table: Tidy, unknown: Sequence[Column], *, by_name_only: bool) -> None:
    """Refuse a table of repeated play if a column could tell runs apart that would be pooled."""
    unknown = [column for column in unknown if not _is_ordinary(column)]
    if not unknown:
        return
    runs = group_by(table, [*_VIEW, *RUN_LABELS])
    for column in unknown:
        is_filled = ~column.is_empty()
        if not is_filled.any() or _most_values(column, runs, is_filled) < 2:
            continue
        name = _name(column)
        is_named = _RUN_NAME.search(name) and not _ID_IN_A_GROUP.search(name)
        if is_named or (not by_name_only and _could_split_runs(table, column, runs)):
            is_match = _MATCH_NAME.search(name) or _could_be_matches(table, column, runs)
            ours = "match" if is_match and "match" not in table else _free_run_label(table)
            raise _doubt(table, column, "what tells runs apart", ours)


def doubt_about_treatments(
    table: Tidy, unknown: Sequence[Column], has_chosen: Array, *, by_name_only: bool
) -> str:
    """Name a column that could be a treatment, if choices that differ in it are pooled."""
    column = _named_treatment(table, unknown, has_chosen)
    if column is None and not by_name_only:
        column = _unexplained_split(table, unknown)
    if column is None:
        return ""
    header = column.header
    if "treatment" in table:
        remedy = f"join it with {table['treatment'].header!r} in one column"
    else:
        remedy = f"pass columns={{'treatment': {header!r}}}"
    return (
        f"{table.name}: choices that differ in {header!r} were pooled. If it is part of "
        f"the design, {remedy}; if not, pass columns={{'ignore': {header!r}}}."
    )


def _named_treatment(table: Tidy, unknown: Sequence[Column], has_chosen: Array) -> Column | None:
    """Return a column that is named like a treatment, and varies among the choices of a view."""
    for column in unknown:
        name = _name(column)
        if _TREATMENT_NAME.search(name) and not _NOT_OF_THE_DESIGN.search(name):
            views = group_by(table, [*_VIEW, "player"])
            if _varies_within(column.as_labels().take(has_chosen), combine([views[has_chosen]])):
                return column
    return None


def _unexplained_split(table: Tidy, unknown: Sequence[Column]) -> Column | None:
    """Return a column that alone tells apart two counts of an action, or a subject's choices."""
    samples = [column for column in table.others.values() if _SAMPLE_NAME.search(_name(column))]
    suspects = [column for column in unknown if not _is_ordinary(column) and column not in samples]
    if not suspects or not ("count" in table or "subject" in table):
        return None
    names = [*SAMPLE, "action", "opponent_action"] if "count" in table else SAMPLE
    lines = group_by(table, names, *(column.codes for column in samples))
    if count_groups(lines) == len(table):
        return None
    # A share, a total or a time may vary along with the treatment, but mostly has more values.
    for suspect in sorted(suspects, key=lambda column: len(column.values)):
        explanations = [
            column.codes
            for column in table.others.values()
            if column not in suspects and len(column.values) <= len(suspect.values)
        ]
        if _varies_within(suspect, combine([lines, *explanations])):
            return suspect
    return None


def _could_split_roles(table: Tidy, column: Column, is_asymmetric: Array) -> bool:
    """Say whether a column divides the choices in a game with two roles into two samples."""
    has_no_role = column.is_empty() & ~table["action"].mark(is_missing)
    is_asymmetric = is_asymmetric & ~column.is_empty()
    if has_no_role.any() or not is_asymmetric.any():
        return False
    samples = group_by(table, [*_VIEW, "period"])
    if "count" in table:
        samples = group_by(table, ["action"], samples)
    elif len(column.values) == len(table):
        return False
    return _most_values(column, samples, is_asymmetric) == 2


def _could_split_runs(table: Tidy, column: Column, runs: Array) -> bool:
    if "subject" in table:
        return _could_split_subjects(table, column, runs)
    if "count" not in table and "player" not in table:  # single choices, which may repeat
        return not _could_count(column)
    lines = group_by(table, ["period", "player"], runs)
    if "count" in table:
        lines = group_by(table, ["action", "opponent_action"], lines)
    if _varies_within(column, lines):
        return True
    if is_share_name(column.header) or len(column.values) == len(table):
        return False
    is_run_named = any(name in table for name in RUN_LABELS)
    return not is_run_named or _could_be_matches(table, column, runs)


def _could_split_subjects(table: Tidy, column: Column, runs: Array) -> bool:
    """Say whether a column divides the subjects of a run, or their periods, into several runs."""
    people = group_by(table, ["subject"], runs)
    if _varies_within(column, group_by(table, ["period"], people)):
        return not _is_tick_box(column)  # subjects or periods are numbered within it
    if _varies_within(column, people):
        return _could_be_matches(table, column, runs)
    if "pair" in table or set(column.keys) <= _ORDINARY_WORDS:
        return False
    firsts = first_members(people)
    n_members = np.bincount(combine([runs[firsts], column.codes[firsts]]))
    return bool(n_members.min() > 1)


def _could_be_matches(table: Tidy, column: Column, runs: Array) -> bool:
    """Say whether a column is the same for all in a period, and each value lasts for a stretch."""
    periods = group_by(table, ["period"], runs)
    firsts = first_members(periods)
    if np.any(column.codes != column.codes[firsts][periods]):
        return False
    numbers = pd.Series(table["period"].to_series().to_numpy()[firsts])
    stretches = numbers.groupby([runs[firsts], column.codes[firsts]]).agg(["min", "max", "size"])
    are_unbroken = (stretches["max"] - stretches["min"] + 1 == stretches["size"]).all()
    return bool(are_unbroken and stretches["size"].median() > 1)


def _check_not_a_list_of_actions(table: Tidy, unknown: Sequence[Column]) -> None:
    """Refuse a table that lists several actions for each decision, and marks or weighs them."""
    what = "a count, or mark the chosen action"
    for column in unknown:
        is_named = _WEIGHT_NAME.fullmatch(_name(column))
        if is_named and len(column.values) > 1 and _could_count(column):
            raise _doubt(table, column, what, "count")
    if not unknown:
        return
    decisions = group_by(table, SAMPLE)
    is_repeated = group_sizes(decisions) > 1
    if not is_repeated.any():
        return
    varying = [column for column in unknown if _varies_within(column, decisions)]
    flags = [column for column in varying if _is_tick_box(column)]
    named_flags = [column for column in flags if _COUNT_NAME.search(_name(column))]
    if named_flags or (varying and _lists_actions_evenly(table, decisions)[is_repeated].all()):
        likeliest = [*named_flags, *flags, *varying][0]
        raise _doubt(table, likeliest, what, "count")


def _lists_actions_evenly(table: Tidy, decisions: Array) -> Array:
    """Mark the lines of decisions that list several actions, each equally often."""
    options = combine([decisions, table["action"].codes])
    n_actions = np.bincount(decisions[first_members(options)])[decisions]
    return (n_actions > 1) & (group_sizes(options) * n_actions == group_sizes(decisions))


def _check_single_choices(table: Tidy, unknown: Sequence[Column]) -> None:
    """Refuse to count each line as one choice, unless nothing else can be meant."""
    for column in unknown:
        if is_share_name(column.header):
            raise ValueError(
                f"{table.name} has a {column.header} column, but counts are needed, not shares. "
                "Put the number of subjects who chose each action in a column called count, or "
                "name theirs with columns={'count': ...}."
            )
    needs = (
        f"{table.name} needs a count column or, if each line is one choice, a subject column; it "
        f"has {', '.join(table.headers)}."
    )
    if rivals := [column for column in unknown if _could_count(column)]:
        advice = _advice(rivals[0], "the count", "count")
        raise ValueError(f"{needs} {advice} If it names the subject, map 'subject' to it.")
    cells = group_by(table, [*SAMPLE, "action"])
    if np.bincount(cells).max() < 2:  # one line for each action is a table of counts
        raise ValueError(f"{needs} Name either with columns=.")


def _could_count(column: Column) -> bool:
    """Say whether a column holds numbers or flags, under a name that does not explain them."""
    if _is_ordinary(column) and not _COUNT_NAME.search(_name(column)):
        return False
    texts = [text for text in column.texts[:_VALUES_SEEN] if not is_missing(text)]
    is_numeric = any(text.lstrip(".")[:1].isdigit() for text in texts)
    return bool(texts) and (is_numeric or _is_tick_box(column))


def _is_tick_box(column: Column) -> bool:
    """Say whether a column holds only marks such as 1 and 0, yes and no, or x and nothing."""
    return len(column.values) <= len(FLAGS) and set(column.keys) <= {*FLAGS, "x", "y", "n", ""}


def _is_ordinary(column: Column) -> bool:
    return _ORDINARY.search(_name(column)) is not None


def _name(column: Column) -> str:
    """Return a header's words, without oTree's ``player.`` in front."""
    return spelled(_OTREE_MODEL.sub("", column.header))


def _varies_within(column: Column, groups: Array) -> bool:
    """Say whether a column has several values in some group."""
    return count_groups(combine([groups, column.codes])) > count_groups(groups)


def _most_values(column: Column, groups: Array, is_counted: Array) -> int:
    """Return the most distinct values that a column has in one group, among some records."""
    return int(count_within(groups[is_counted], column.codes[is_counted]).max())


def _free_run_label(table: Tidy) -> str:
    """Return a name of ours that tells runs apart, if possible one that the table lacks."""
    return next((name for name in ("run", "group", "pair", "match") if name not in table), "run")


def _advice(column: Column, what: str, ours: str) -> str:
    header = column.header
    return (
        f"The column {header!r} could be {what}. If it is, pass columns={{{ours!r}: {header!r}}}; "
        f"if not, columns={{'ignore': {header!r}}}."
    )


def _doubt(table: Tidy, column: Column, what: str, ours: str) -> ValueError:
    advice = _advice(column, what, ours)
    return ValueError(f"{table.name}: {advice[0].lower()}{advice[1:]}")
