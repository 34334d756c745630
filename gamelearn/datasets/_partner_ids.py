"""Turning a column of partners' ids into the pairs that the other steps work with."""

import numpy as np

from gamelearn._utils.column import Column, is_missing
from gamelearn._utils.headers import Naming, places_called
from gamelearn._utils.tidy import Tidy
from gamelearn._utils.typing import Array
from gamelearn.datasets._columns import PERIOD_GROUP
from gamelearn.datasets._grouping import combine, first_members, group_by

# A partner's id is looked for among the lines that agree in these. The treatment is not among
# them, since it may be a subject's own.
_MOMENT = "study", "session", "run", "group", "match", "game", "period"


def with_pairs_of_partners(table: Tidy, naming: Naming, is_blank: Array) -> Tidy:
    """Add a ``pair`` such as "3+7", if the user has mapped a column to ``partner``.

    ``is_blank`` marks the lines without a choice, which need not name a partner.
    """
    if "partner" not in naming.mapped:
        return table
    partners = _partner_column(table, naming)
    partners = partners.blanked(partners.mark(is_missing))
    is_unnamed = partners.is_empty()
    is_wrong = is_unnamed & ~is_blank
    if is_wrong.any():
        raise ValueError(
            f"{table.where(int(is_wrong.argmax()))}: the partner is missing. Fill it in, or delete "
            "the line."
        )

    table.check_filled("subject")
    ids = Column.stack([table["subject"], partners]).as_labels()
    subject_of, partner_of = np.split(ids.codes, 2)
    _check_mutual(table, subject_of, partner_of, ids.texts)

    lower, higher = np.minimum(subject_of, partner_of), np.maximum(subject_of, partner_of)
    pair_of = combine([lower, higher])
    names = [f"{ids.texts[lower[n]]}+{ids.texts[higher[n]]}" for n in first_members(pair_of)]
    pairs = Column.from_text("pair", names).take(pair_of).blanked(is_unnamed)
    if PERIOD_GROUP in table:  # the partners take the place of an export's groups
        table = table.set_aside(PERIOD_GROUP, table[PERIOD_GROUP].header)
    return table.assign(pair=pairs)


def _partner_column(table: Tidy, naming: Naming) -> Column:
    columns = list(table.others.values())
    places = places_called([column.header for column in columns], naming.mapped["partner"])
    if len(places) != 1 or "subject" not in table or "pair" in table:
        raise ValueError(
            f"{table.name}: columns={{'partner': ...}} needs one column of partners' ids, a "
            f"subject column, and no pair column; the table has {', '.join(table.headers)}."
        )
    return columns[places[0]]


def _check_mutual(table: Tidy, subject_of: Array, partner_of: Array, ids: list[str]) -> None:
    """Refuse a line whose partner names somebody else, or is no subject at all."""
    moments = np.tile(group_by(table, _MOMENT), 2)
    first_ids = np.concatenate([subject_of, partner_of])
    second_ids = np.concatenate([partner_of, subject_of])
    meetings, mirrored = np.split(combine([moments, first_ids, second_ids]), 2)
    seats, partners_seats = np.split(combine([moments, first_ids]), 2)

    is_named = np.array([bool(text) for text in ids])[partner_of]
    # A partner who has no line in the period, or names nobody, has left.
    is_contradicted = np.isin(partners_seats, seats[is_named]) & ~np.isin(mirrored, meetings)
    problems = {
        "is none of the subjects": ~np.isin(partner_of, subject_of),
        "names somebody else in this period": is_contradicted,
    }
    for problem, is_wrong in problems.items():
        records = np.flatnonzero(is_wrong & is_named)
        if records.size:
            partner = ids[partner_of[records[0]]]
            raise ValueError(f"{table.where(records[0])}: the partner, {partner}, {problem}.")
