"""z-Tree's ``.xls`` file: all tables of a session, period after period, as text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from gamelearn._utils.cells import respelled
from gamelearn._utils.parsing import Source, table_of_lines
from gamelearn._utils.tables import Line
from gamelearn._utils.tidy import Tidy, stack_tables
from gamelearn.datasets._columns import GUESSED_IN_EXPORTS, PERIOD_GROUP, PRACTICE, Declared
from gamelearn.datasets._grouping import group_by, lie_within

ZTREE_FIELDS = re.compile(
    r"NumPeriods|RepeatTreatment|Repetition|Treatment(Number|ID)|(Last)?ClientNumber|Group"
    r"|(Total|Final)?Profit|Participate|LeaveStage|ShowUpFee(Invested)?|Money(Added|ToPay|Earned)"
    r"|Time\w+OK|ztree_\w+",
    re.IGNORECASE,
)
_DEFAULTS = {
    "session": "ztree_session",
    "subject": "Subject",
    "period": "Period",
    PERIOD_GROUP: "Group",
}
_RUNNING_NUMBER = "ztree_treatment"
# The tables that belong to the records, each with the variable that its rows start with.
_TABLES = {"subjects": "period", "globals": "period", "session": "subject"}


def is_ztree_header(cells: list[str]) -> bool:
    """Say whether a line heads one of those tables, after a session and a treatment."""
    return (
        len(cells) > 3
        and cells[1].isdecimal()
        and _TABLES.get(cells[2].lower()) == cells[3].lower()
    )


def read_ztree(sources: Sequence[Source], declared: Declared) -> Tidy | None:
    """Join the treatments that have choices. Others, such as a quiz, are not read."""
    tables = [table for source in sources for table in treatment_tables(source)]
    tables = [table for table in tables if "action" in declared.naming.claims(table.headers)]
    if not tables:
        return None
    table = stack_tables([declared.name_export(table, _DEFAULTS, ["action"]) for table in tables])
    own = [header for header in table.others if ZTREE_FIELDS.fullmatch(header)]
    guessed = set(GUESSED_IN_EXPORTS) - set(table.known)
    table = table.named(
        replace(declared.naming, names=guessed, ignored=[*declared.naming.ignored, *own])
    )
    # Periods start again in each of z-Tree's treatments, so those stay apart beside the user's.
    free = [name for name in ("treatment", "match") if name not in table]
    numbers = table.others.get(_RUNNING_NUMBER)
    is_free = free and numbers is not None and not declared.naming.ignores(_RUNNING_NUMBER)
    are_several = is_free and not lie_within(group_by(table, ["session"]), numbers)
    if are_several and not _is_order_of_games(table, numbers):
        table = table.identify(**{free[0]: _RUNNING_NUMBER})
    if "period" in declared.naming.mapped:  # the user's own count may start at 0
        return table
    reasons = respelled(table["period"], lambda text: PRACTICE if text[:1] in ("0", "-") else "")
    return table.assign(left_out=reasons)


def _is_order_of_games(table: Tidy, numbers: pd.Series) -> bool:
    """Say whether each session played each game once, and not all in the same order."""
    are_once = lie_within(group_by(table, ["session", "game"]), numbers)
    return are_once and not lie_within(group_by(table, ["game"]), numbers)


def treatment_tables(source: Source) -> Iterator[Tidy]:
    """Yield each treatment's ``subjects``, with the variables of ``globals`` and ``session``."""
    # By session and treatment, by table, and by its variables, which may grow over the periods.
    treatments: dict[tuple[str, int], dict[str, dict[tuple[str, ...], list[Line]]]] = {}
    current: dict[str, list[Line]] = {}
    for number, cells in source.all_lines():
        name = cells[2].lower() if len(cells) > 3 else ""
        if is_ztree_header(cells):
            blocks = treatments.setdefault((cells[0], int(cells[1])), {}).setdefault(name, {})
            current[name] = blocks.setdefault(tuple(cells[3:]), [])
        elif name in current:
            current[name].append(Line(number, cells[3:]))
        elif name in _TABLES:
            raise ValueError(f"{source.sheet.name}, line {number} has no header above it.")

    for (session, treatment), by_name in treatments.items():
        tables = {}
        for name, blocks in by_name.items():
            parts = [
                table_of_lines(source.sheet, list(headers), lines)
                for headers, lines in blocks.items()
                if lines
            ]
            if parts:
                tables[name] = stack_tables(parts)
        if (subjects := tables.pop("subjects", None)) is None:
            continue
        cells = subjects.others.assign(ztree_session=session, ztree_treatment=str(treatment))
        for name, table in tables.items():
            key = table.others.columns[0]
            further = table.others.drop_duplicates(key, keep="last")
            cells = cells.merge(further, how="left", on=key, suffixes=("", f".{name}"))
        yield replace(subjects, others=cells)
