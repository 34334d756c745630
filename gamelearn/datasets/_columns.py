"""The columns that a table of choices can have, and the ``columns=`` option that maps them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from gamelearn._utils.headers import Naming, places_called
from gamelearn._utils.tidy import Tidy
from gamelearn.games import PAYOFF_TABLE

#: Our names, each with the user's name or names for it.
Columns: TypeAlias = Mapping[str, str | Sequence[str] | None]

RUN_LABELS = "session", "run", "group", "pair"
LABELS = "study", "treatment", "session", "run", "group", "pair", "subject", "match"
#: The lines that agree in all of these are one sample, or one decision of a subject.
SAMPLE = *LABELS, "period", "game", "player"
PAIR_ACTIONS = "row_action", "col_action"
#: The known columns of the records, in their order.
RECORD_COLUMNS = *SAMPLE, "action", "opponent_action", "count"
CHOICE_TABLE = *RECORD_COLUMNS, *PAIR_ACTIONS

# What an export says about a subject in one period: the number of the group, and the place in it.
PERIOD_GROUP = "period_group"
SEAT = "seat"

_ALWAYS_KNOWN = "session", "subject", "period"  # in an export, even if the user ignores them

_KEYS = tuple(dict.fromkeys([*CHOICE_TABLE, *PAYOFF_TABLE, "timeout", "ignore"]))
_HEADERS_SHOWN = 40


class ChoiceTable(NamedTuple):
    """A table of choices whose columns are identified."""

    table: Tidy
    program: str = ""  # that exported it
    left_out: Mapping[str, int] = {}  # the number of lines of each kind that are not data


def parse_columns(columns: Columns | None) -> Naming:
    """Check the ``columns=`` option, and return how it names a table of choices."""
    if columns is None:
        columns = {}
    if not isinstance(columns, Mapping):
        raise TypeError(
            f"columns must map our names to yours, as in {{'action': 'pick'}}; got {columns!r}."
        )
    mapped = {}
    ignored = [ours for ours, theirs in columns.items() if theirs is None]
    for ours, theirs in columns.items():
        if theirs is None:
            continue
        if ours not in _KEYS:
            turned = f" Did you mean {{{theirs!r}: {ours!r}}}?" if theirs in _KEYS else ""
            raise ValueError(
                f"columns= has the key {ours!r}, but its keys are our names: "
                f"{', '.join(_KEYS)}.{turned}"
            )
        is_many = isinstance(theirs, Iterable) and not isinstance(theirs, str)
        mapped[ours] = [*map(str, theirs)] if is_many else [str(theirs)]
    ignored += mapped.pop("ignore", [])
    return Naming(CHOICE_TABLE, mapped, ignored)


def check_mapped(naming: Naming, choices: Sequence[str], payoffs: Sequence[str]) -> None:
    """Refuse a name in ``columns=`` that is among the headers of neither table."""
    for ours, names in {**naming.mapped, "ignore": naming.ignored}.items():
        headers: list[str] = []
        if ours in CHOICE_TABLE or ours not in PAYOFF_TABLE:
            headers += choices
        if ours in PAYOFF_TABLE or ours == "ignore":
            headers += payoffs
        for name in names:
            if not places_called(headers, [name]):
                there = ", ".join(list(dict.fromkeys(headers))[:_HEADERS_SHOWN]) or "none"
                raise ValueError(
                    f"columns= has {ours!r}: {name!r}, but no table has such a column; "
                    f"the columns are {there}."
                )


def name_export(
    table: Tidy, naming: Naming, defaults: Mapping[str, str], guessed: Collection[str]
) -> Tidy:
    """Identify an export's columns.

    The user's mapping comes first, and then the program's ``defaults``. Of our other names, only
    the ``guessed`` ones are looked for among the headers.
    """
    headers = table.headers
    mapped = {
        ours: theirs
        for ours, theirs in naming.mapped.items()
        if ours in CHOICE_TABLE and places_called(headers, theirs)
    }
    for ours, header in defaults.items():
        if header in headers and (ours in _ALWAYS_KNOWN or not is_ignored(header, naming)):
            mapped.setdefault(ours, [header])
    return table.named(replace(naming, names={*mapped, *guessed}, mapped=mapped))


def is_ignored(header: str, naming: Naming) -> bool:
    """Say whether the user has marked a column as one that only rides along."""
    return bool(places_called([header], naming.ignored))
