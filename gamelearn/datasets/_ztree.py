"""z-Tree's ``.xls`` file: all tables of a session, period after period, as text."""

from dataclasses import replace

from gamelearn._utils.column import Column
from gamelearn._utils.headers import Naming
from gamelearn._utils.parsing import Source, table_of_lines
from gamelearn._utils.tables import Line
from gamelearn._utils.tidy import Tidy, stack_tables
from gamelearn.datasets._columns import PERIOD_GROUP, ChoiceTable, name_export

ZTREE = "z-Tree"
_FIRST_VARIABLE = 3  # a line starts with the session, the treatment's number and the table's name
_DEFAULTS = {
    "session": "ztree_session",
    "subject": "Subject",
    "period": "Period",
    PERIOD_GROUP: "Group",
}
_GUESSED = "action", "player", "game", "treatment", "match"  # among the experimenter's variables


def is_ztree_header(cells: list[str]) -> bool:
    """Say whether a line heads one of the tables that every treatment writes."""
    return cells[2:4] in (["globals", "Period"], ["subjects", "Period"])


def subjects_tables(source: Source) -> list[Tidy]:
    """Return the ``subjects`` table of each treatment, with its session and its number."""
    blocks: dict[tuple[str, ...], list[Line]] = {}
    lines = None
    for line in source.all_lines():
        if line.cells[2:3] != ["subjects"]:
            continue
        if is_ztree_header(line.cells):
            lines = blocks.setdefault(tuple(line.cells), [])
        elif lines is None:
            raise ValueError(f"{source.sheet.name}, line {line.number} has no header above it.")
        else:
            lines.append(Line(line.number, line.cells[_FIRST_VARIABLE:]))

    tables = []
    for (session, number, _, *variables), lines in blocks.items():
        if lines:
            table = table_of_lines(source.sheet, Line(0, variables), lines)
            labels = {
                "ztree_session": Column.constant("ztree_session", session, len(table)),
                "ztree_treatment": Column.constant("ztree_treatment", number, len(table)),
            }
            tables.append(replace(table, others={**labels, **table.others}))
    return tables


def read_ztree(treatments: list[Tidy], naming: Naming) -> list[ChoiceTable]:
    """Join the treatments that have choices. Others, such as a quiz, are not read."""
    tables = [
        name_export(table, naming, _DEFAULTS, _GUESSED)
        for table in treatments
        if "action" in naming.claims(table.headers)
    ]
    if not tables:
        return []
    table = _with_treatment_numbers(stack_tables(tables))
    is_practice = table["period"].mark(lambda text: text == "0" or text.startswith("-"))
    if table["period"].header != "Period":  # the user's own count may start at 0
        is_practice[:] = False
    left_out = {"of practice periods": int(is_practice.sum())}
    return [ChoiceTable(table.take(~is_practice), ZTREE, left_out)]


def _with_treatment_numbers(table: Tidy) -> Tidy:
    """Keep z-Tree's treatments apart, in which periods start again, beside any of the user's."""
    if "ztree_treatment" not in table.others:
        return table
    if "treatment" not in table:
        return table.identify(treatment="ztree_treatment")
    if "match" not in table and len(table.others["ztree_treatment"].values) > 1:
        return table.identify(match="ztree_treatment")
    return table
