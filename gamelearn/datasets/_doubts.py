"""Judging the columns that nobody has declared, by how they vary and never by their names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamelearn._utils.cells import as_labels, as_typed, distinct, factorized, keys_of
from gamelearn._utils.headers import spelled
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import SAMPLE, SEAT, STAGE, TEAMS, TRUTHS, Declared
from gamelearn.datasets._counts import ABOUT_SHARES, holds_numbers, is_sample_size, mark_shares
from gamelearn.datasets._grouping import (
    codes_of,
    count_groups,
    count_within,
    first_members,
    group_by,
    lie_within,
    number_groups,
)
from gamelearn.datasets._lookup import ROLE_WORDS
from gamelearn.datasets._meetings import NOBODY, find_partners, pairing_column
from gamelearn.datasets._runs import find_stretches
from gamelearn.datasets._units import number_decisions
from gamelearn.datasets._values import is_flag

_ROWS_SEEN = 5000  # a label that is not repeated among these is none
_FEW_TREATMENTS = 4  # more than these must be shared by two sessions each, on average
_SHORTEST_MEAN_MATCH = 1.25  # periods; a running total may stand still once
_SHORTEST_RETURNING = 3  # periods in each stretch, for a value that comes back as in A, B, A
_LEVEL = re.compile(r"\D*|[\d.]{1,4}")  # a word or a small number
_MOST_FLAGGED = 0.4  # the share of the rows that may be practice, or timeouts
_SLIPS = 0.02  # the share of rows that may be mistyped
# What is less likely than these by chance is taken to be by design. A flag has the stricter
# limit, since a table may have dozens.
_CHANCE_OF_TREATMENT = 0.1
_CHANCE_OF_TIMEOUT = 0.005


class Doubt(NamedTuple):
    """What a column could be: in words, and as the likeliest of our names."""

    reason: str
    name: str
    values: Mapping[str, object] = {}  # its spellings, if we would not understand them


def _stage(cells: pd.Series, reason: str) -> Doubt:
    """Guess at a column of stages. Two that are a flag or words are practice, or treatments."""
    codes, texts = distinct(cells)
    if len(texts) > 2 or (holds_numbers(cells) and not is_flag(cells)):
        return Doubt(reason, "match")
    is_marked = TRUTHS.get(texts[0].lower(), texts[0] != "")
    if is_marked and np.mean(codes == 0) < _MOST_FLAGGED:
        return Doubt(reason, "practice", {} if is_flag(cells) else {texts[0]: 1})
    return Doubt(reason, "treatment")


@dataclass(frozen=True, eq=False)
class Structure:
    """How a table's known columns arrange its rows, which a column is tested against."""

    table: Tidy
    has_chosen: Array
    lacks_role: Array  # the choices in games with two roles that no column gives a role
    are_distinct: bool  # whether two rows with the same labels would be duplicates
    is_repeated: bool

    def check(self, columns: Sequence[pd.Series], declared: Declared, own: re.Pattern[str]) -> None:
        """Name every doubtful column, with the words that settle it. The rest are covariates."""
        labels = [as_labels(cells) for cells in columns if self._may_matter(cells)]
        # Of the columns that tell equal rows apart, the coarsest explains them.
        separators = [cells for cells in labels if self._separates(cells)]
        coarsest = min(separators, key=pd.Series.nunique, default=None)
        doubts = {}
        for cells in labels:
            tests = [
                self._role,
                self._count,
                self._stretch,
                self._treatment,
                self._executed,
                self._timeout,
            ]
            if cells is coarsest:
                tests = [self._role, self._label]
            if doubt := next(filter(None, (test(cells) for test in tests)), None):
                doubts[cells.name] = doubt
        if doubts:
            raise ValueError(f"{self.table.name}: {self._advice(doubts, declared, own)}")

    def _advice(self, doubts: Mapping[str, Doubt], declared: Declared, own: re.Pattern[str]) -> str:
        columns: dict[str, list[str]] = {}
        values = {}
        for header, (_, name, spellings) in doubts.items():
            if name in columns and name not in declared.naming.joinable:
                continue
            # It refines a column that is known already, unless that is the platform's stand-in.
            is_refined = name in self.table and name != "player"
            known = (
                [self.table[name].name]
                if is_refined and not own.fullmatch(self.table[name].name)
                else []
            )
            columns.setdefault(name, list(declared.naming.mapped.get(name, known))).append(header)
            if spellings:
                values[name] = spellings
        remedy = declared.pasted(**columns) + (f", values={values!r}" if values else "")
        if "player" in values:
            remedy += ", with the roles the right way round"
        ignoring = declared.pasted(ignore=[*declared.naming.ignored, *doubts])
        reasons = " ".join(f"{header!r} {doubt.reason}." for header, doubt in doubts.items())
        return (
            f"{reasons} If so, declare it under the name that fits, as in {remedy}. If not, keep "
            f"it as a covariate with {ignoring}, or keep all that are left with ignore_rest=True."
        )

    def _may_matter(self, cells: pd.Series) -> bool:
        """Pass over a constant, and over a measure such as a time unless it could be a count."""
        n_first_values = len(factorized(cells[:_ROWS_SEEN])[1])
        if n_first_values == 1:
            return len(factorized(cells)[1]) > 1
        return n_first_values <= _ROWS_SEEN / 2 or not self.are_distinct

    @cached_property
    def _subjects(self) -> Array:
        return group_by(self.table, ["study", "session", "subject"])

    @cached_property
    def _decisions(self) -> Array:
        return number_decisions(self.table, across_pairs=True)

    @cached_property
    def _has_equal_rows(self) -> bool:
        """Whether some rows have the same labels, their pairs included."""
        return count_groups(number_decisions(self.table)) < len(self.table)

    @cached_property
    def _partners(self) -> Array | None:
        return find_partners(self.table, self.has_chosen)

    @cached_property
    def _sessions(self) -> list[Array]:
        """The sessions, whose numbers may start afresh in each treatment; then their groups."""
        are_pairs = self._partners is not None and pairing_column(self.table) == "group"
        groups = ["run"] if are_pairs else ["run", "group"]
        levels = ["session"], ["session", "treatment"], ["session", "treatment", *groups]
        return [group_by(self.table, ["study", *names]) for names in levels]

    def _is_result(self, cells: pd.Series) -> bool:
        """Say whether a column follows from both players' choices, as a payoff does."""
        outcomes = group_by(self.table, ["game", "player", SEAT, "action", "opponent_action"])
        if self._partners is not None:
            met = np.where(self._partners == NOBODY, NOBODY, outcomes[self._partners])
            outcomes = number_groups([outcomes, met])
        return lie_within(outcomes, cells)

    def _role(self, cells: pd.Series) -> Doubt | None:
        """A column that splits every pair in two, where roles matter."""
        table, rows, partners = self.table, self.lacks_role, self._partners
        codes = codes_of(cells)
        if not rows.any():
            return None
        if partners is not None:
            is_split = (codes != codes[partners]) | (partners == NOBODY)
            is_role = is_split[rows].mean() >= 1 - _SLIPS
        elif "count" in table:
            is_role = self._separates(cells) or keys_of(cells) <= ROLE_WORDS.keys()
        else:  # no column pairs the rows, so see if this one could
            samples = group_by(table, [*STAGE, "period"])[rows]
            halves = number_groups([samples, codes[rows]])
            excess = 2 * np.bincount(halves)[halves] - np.bincount(samples)[samples]
            is_role = np.abs(excess).max() <= 1 or keys_of(cells[rows]) <= ROLE_WORDS.keys()
        if not is_role or cells[rows].hasnans or not self._is_new_role(cells):
            return None
        reason = "splits the players in two, so it could be the role"
        texts = sorted(distinct(cells[rows])[1])
        is_plain = keys_of(cells[rows]) <= ROLE_WORDS.keys()
        return Doubt(reason, "player", {} if is_plain else dict(zip(texts, cycle(["row", "col"]))))

    def _is_new_role(self, cells: pd.Series) -> bool:
        """Say whether a column has two values in a game, and is neither the seat nor the winner."""
        table, rows = self.table, self.lacks_role
        if count_within(codes_of(table["game"])[rows], cells[rows]).max() != 2:
            return False
        if SEAT in table and lie_within(group_by(table, [SEAT]), cells):
            return cells.tolist() != as_labels(table[SEAT]).tolist()
        is_kept = "subject" not in table or lie_within(self._subjects, cells)
        return is_kept or not self._is_result(cells)

    def _count(self, cells: pd.Series) -> Doubt | None:
        """A column that holds the numbers of a table without subjects."""
        table = self.table
        if self.are_distinct or not holds_numbers(cells) or is_sample_size(table, cells):
            return None
        numbers = pd.to_numeric(as_typed(cells), errors="coerce").to_numpy(float, na_value=0)
        # Whole numbers that add up to 100 count 100 subjects, unless an n says otherwise.
        is_whole = not np.any(numbers % 1) and "n" not in map(spelled, table.others)
        if not is_whole and mark_shares(table, numbers).all():
            raise ValueError(f"{table.name} has the column {cells.name!r}, but {ABOUT_SHARES}.")
        has_few_actions = 2 * count_groups(group_by(table, [*SAMPLE, "action"])) < len(table)
        is_numbering = count_groups(number_groups([group_by(table, SAMPLE), cells])) == len(table)
        if has_few_actions and not is_numbering:
            raise ValueError(
                f"{table.name} has no subject column, so {cells.name!r} could be a count or a "
                "label. Name what it has, as in columns={'subject': ..., 'period': ..., "
                "'session': ...}, or take each row for one choice with ignore_rest=True."
            )
        reason = "holds numbers and there are no subjects, so it could be the count or the subject"
        return Doubt(reason, "subject" if has_few_actions else "count")

    def _separates(self, cells: pd.Series) -> bool:
        """Say whether a column that is no index tells apart many rows that would be equal."""
        decisions, n_rows = self._decisions, len(self.table)
        if not self.are_distinct or count_groups(decisions) > (1 - _SLIPS) * n_rows:
            return False
        # Where only their pairs tell the rows apart, a measure of each pair would do so too.
        n_pairs = count_groups(group_by(self.table, [*STAGE, *TEAMS]))
        n_units = n_rows if self._has_equal_rows else n_pairs
        is_coarse = cells.nunique() <= max(2, n_units // 2)
        return is_coarse and count_groups(number_groups([decisions, cells])) == n_rows

    def _label(self, cells: pd.Series) -> Doubt:
        """The column that tells duplicates apart."""
        table = self.table
        lists_actions = count_groups(group_by(table, [*SAMPLE, "action"])) == len(table)
        if "count" not in table and self._has_equal_rows and lists_actions and holds_numbers(cells):
            return Doubt("varies among a subject's actions, so it could count them", "count")
        reason = "tells equal rows apart, so it could be a session, run, period, match or treatment"
        if "subject" not in table:
            return Doubt(reason, "run" if self.is_repeated else "treatment")
        if "period" not in table:
            is_numbered = cells.nunique() > 2 and holds_numbers(cells)
            return Doubt(reason, "period" if is_numbered else "treatment")
        return _stage(cells, reason) if "session" in table else Doubt(reason, "session")

    def _stretch(self, cells: pd.Series) -> Doubt | None:
        """A column that cuts the periods into stretches, for a whole session at once."""
        stretches = find_stretches(self.table, cells)
        if stretches is None or self._is_result(cells):
            return None
        lengths = stretches.lengths
        if stretches.return_to_a_value:
            is_design = lengths.min() >= _SHORTEST_RETURNING
        elif cells.nunique(dropna=False) == 2:  # unless it only marks the last period, or a first
            marks_last = lengths[1::2].max() == 1 < lengths[::2].max()
            is_design = not marks_last and not (lengths[::2].max() == 1 and "match" in self.table)
        else:
            is_design = lengths.mean() >= _SHORTEST_MEAN_MATCH and not self._is_tally(cells)
        reason = "cuts the periods into stretches, so it could be a match, practice or a treatment"
        if is_design and stretches.return_to_a_value:
            return Doubt(reason, "treatment")
        return _stage(cells, reason) if is_design else None

    def _is_tally(self, cells: pd.Series) -> bool:
        """Say whether a column follows from the sum of a session's choices in each period."""
        moments = group_by(self.table, [*STAGE, "period"])
        totals = np.bincount(moments, codes_of(self.table["action"])).astype(int)[moments]
        has_few_values = count_groups(moments) > 2 * cells.nunique()
        return has_few_values and lie_within(totals - totals.min(), cells)

    def _treatment(self, cells: pd.Series) -> Doubt | None:
        """A column that groups the sessions, in a way that the game and the treatment do not."""
        table = self.table
        if lie_within(group_by(table, ["study", "treatment", "game"]), cells):
            return None
        units = next((units for units in self._sessions if lie_within(units, cells)), None)
        if units is None:
            return self._shared_by_partners(cells)
        n_units, texts = count_groups(units), distinct(cells)[1]
        is_grouping = len(texts) < n_units and len(texts) <= max(_FEW_TREATMENTS, n_units / 2)
        # Two sessions may be two treatments, unless they differ in a date, a time or a code.
        are_levels = n_units == 2 and all(map(_LEVEL.fullmatch, texts))
        if not (is_grouping or are_levels) or self._could_be_chance(cells, n_units):
            return None
        if np.array_equal(count_within(units, self._subjects)[units], cells) and "subject" in table:
            return None  # it is the session's size
        return Doubt("groups the sessions, so it could be a treatment", "treatment")

    def _shared_by_partners(self, cells: pd.Series) -> Doubt | None:
        """Subjects who never meet are like sessions, even if no column names them."""
        subjects, partners, codes = self._subjects, self._partners, codes_of(cells)
        if partners is None or "subject" not in self.table or not lie_within(subjects, codes):
            return None
        is_paired = partners != NOBODY
        if np.any(is_paired & (codes != codes[partners])):
            return None
        is_few = cells.nunique() <= _FEW_TREATMENTS
        # What fixed pairs share may also be a measure of theirs, which has many values.
        are_fixed = lie_within(subjects[is_paired], subjects[partners][is_paired])
        if (are_fixed and not is_few) or self._is_result(cells):
            return None
        if self._could_be_chance(cells, count_groups(subjects) // 2):
            return None
        reason = "is always the same for partners, so it could be a treatment, session or group"
        return Doubt(reason, "treatment" if is_few and "treatment" not in self.table else "group")

    def _could_be_chance(self, cells: pd.Series, n_units: int) -> bool:
        """Say whether a trait of the subjects might well be the same within each unit."""
        traits = cells.iloc[first_members(number_groups([self._subjects, cells]))]
        shares = traits.value_counts(normalize=True, dropna=False)
        chance = float((shares**2).sum()) ** (len(traits) - n_units)
        return "subject" in self.table and chance > _CHANCE_OF_TREATMENT

    def _executed(self, cells: pd.Series) -> Doubt | None:
        """A column of actions from which some result follows, and not from the choices."""
        table, partners, codes = self.table, self._partners, codes_of(cells)
        if partners is None or "executed" in table or not self._holds_actions(cells):
            return None
        if "" in keys_of(cells[self.has_chosen]):  # as an earlier period's move is, at first
            return None
        moves = number_groups([group_by(table, ["game", "player"]), codes, codes[partners]])
        for _, result in table.others.items():
            is_payoff = lie_within(moves, result) and not self._holds_actions(result)
            if is_payoff and result.nunique() > 2 and not self._is_result(result):
                reason = f"explains {result.name!r}, so it could be the moves that were carried out"
                return Doubt(reason, "executed")
        return None

    def _holds_actions(self, cells: pd.Series) -> bool:
        return keys_of(cells[:_ROWS_SEEN]) - {""} <= self._actions

    @cached_property
    def _actions(self) -> set[str]:
        return keys_of(self.table["action"])

    def _timeout(self, cells: pd.Series) -> Doubt | None:
        """A column that flags choices which are all one action, too often for chance."""
        if "count" in self.table or len(cells.cat.categories) > 2:
            return None
        codes, texts = distinct(cells)
        views = group_by(self.table, ["game", "player"])
        actions = group_by(self.table, ["game", "player", "action"])
        for code, text in enumerate(texts):
            is_flagged = (codes == code) & self.has_chosen
            is_minority = 0 < is_flagged.mean() < _MOST_FLAGGED
            if not is_minority or not lie_within(views[is_flagged], actions[is_flagged]):
                continue
            if self._is_result(cells) or (self._holds_actions(cells) and not is_flag(cells)):
                continue
            rows = np.flatnonzero(is_flagged)
            if "subject" in self.table and lie_within(self._subjects, codes):
                # It is a trait, and somebody who always does the same counts once.
                rows = rows[first_members(number_groups([views[rows], self._subjects[rows]]))]
            if self._chance_of_agreeing(rows, views, actions) < _CHANCE_OF_TIMEOUT:
                reason = "flags choices that are all one action, so it could mark timeouts"
                is_plain = is_flag(cells) and TRUTHS.get(text.lower(), False)
                return Doubt(reason, "timeout", {} if is_plain else {text: 1})
        return None

    def _chance_of_agreeing(self, rows: Array, views: Array, actions: Array) -> float:
        """Return the chance that as many choices, drawn at random, are one action in each view."""
        view_of = views[first_members(actions)]
        n_choices = np.bincount(views, self.has_chosen).clip(1)
        shares = np.bincount(actions, self.has_chosen) / n_choices[view_of]
        n_drawn = np.bincount(views[rows], minlength=count_groups(views))
        return np.bincount(view_of, shares ** n_drawn[view_of])[n_drawn > 0].prod()
