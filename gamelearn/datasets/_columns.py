"""The columns that a table of choices can have, and what the user declares about them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from gamelearn._utils.headers import Naming, places_called
from gamelearn._utils.labels import label_key
from gamelearn._utils.tables import cell_text
from gamelearn._utils.tidy import Tidy
from gamelearn.games import PAYOFF_TABLE, STATISTICS

#: Our names, each with the user's name or names for it.
Columns: TypeAlias = Mapping[str, str | Sequence[str] | None]
#: Our names of columns, each with the user's spellings and what they stand for.
Spellings: TypeAlias = Mapping[str, Mapping[Any, object]]

#: Choices that differ in one of these are never pooled.
CONDITIONS = "study", "treatment", "match"
#: The rows that agree in these follow each other in one session, with one game and treatment.
STAGE = "study", "session", "treatment", "game", "match"
#: These divide the subjects of a stage.
TEAMS = "run", "group", "pair"
LABELS = "study", "treatment", "session", *TEAMS, "subject", "match"
#: The rows that agree in all of these are one sample, or one decision of a subject.
SAMPLE = *LABELS, "period", "game", "player"
ACTIONS = "action", "executed", "opponent_action"
PAIR_ACTIONS = "row_action", "col_action"
#: These mark the rows that hold no real choice.
FLAGS = "practice", "timeout"
#: The known columns of the records, in their order.
RECORD_COLUMNS = *SAMPLE, *ACTIONS, "count"
CHOICE_TABLE = *RECORD_COLUMNS, *PAIR_ACTIONS, *FLAGS
#: Among the experimenter's own variables in an export, these names keep their meaning.
GUESSED_IN_EXPORTS = *CONDITIONS, "game", "player", "action", "executed", *FLAGS

# What an export says of a row: the group of that period, the place in it, and why it is no data.
PERIOD_GROUP = "period_group"
SEAT = "seat"
LEFT_OUT = "left_out"
# Two such reasons.
PRACTICE = "of practice periods"
MISSING_CHOICE = "missing choice"

TRUTHS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}

_KEYS = tuple(dict.fromkeys([*CHOICE_TABLE, *PAYOFF_TABLE, *STATISTICS, "payoffs", "ignore"]))
_HEADERS_SHOWN = 40


@dataclass(frozen=True)
class Declared:
    """What the user has said about the tables."""

    naming: Naming
    values: Mapping[str, Mapping[str, str]]  # by our name, and then by the key of a spelling
    ignore_rest: bool

    def pasted(self, **changed: Sequence[str]) -> str:
        """Write ``columns=`` as the user should pass it, with what they have passed already."""
        columns = {**self.naming.mapped, "ignore": self.naming.ignored, **changed}
        words = {
            ours: theirs[0] if len(theirs) == 1 and ours != "ignore" else list(theirs)
            for ours, theirs in columns.items()
            if theirs
        }
        return f"columns={words!r}"

    def check_found(self, headers: Sequence[str]) -> None:
        """Refuse a name in ``columns=`` that is not among the tables' headers."""
        ignored = [name for name in self.naming.ignored if name not in _KEYS]  # {"action": None}
        for ours, names in {**self.naming.mapped, "ignore": ignored}.items():
            for name in names:
                if not places_called(headers, [name]):
                    raise ValueError(
                        f"columns= has {ours!r}: {name!r}, but no table has such a column; "
                        f"the columns are {', '.join(headers[:_HEADERS_SHOWN])}."
                    )

    def name_export(self, table: Tidy, defaults: Mapping[str, str], guessed: Iterable[str]) -> Tidy:
        """Identify columns by the user's mapping, a platform's defaults, and ``guessed`` names."""
        naming = self.naming
        mapped = {ours: [own] for ours, own in defaults.items() if not naming.ignores(own)}
        for ours, theirs in naming.mapped.items():
            if ours in CHOICE_TABLE and places_called(table.headers, theirs):
                mapped[ours] = list(theirs)
        return table.named(replace(naming, names={*mapped, *guessed}, mapped=mapped))


def declare(columns: Columns | None, values: Spellings | None, ignore_rest: bool) -> Declared:
    """Check a reader's options."""
    mapped: dict[str, list[str]] = {}
    for ours, theirs in _as_dict(columns, "columns", "{'action': 'pick'}").items():
        if theirs is None:
            ours, theirs = "ignore", ours
        if ours not in _KEYS:
            turned = f" Did you mean {{{theirs!r}: {ours!r}}}?" if theirs in _KEYS else ""
            raise ValueError(
                f"columns= has the key {ours!r}, but its keys are our names: "
                f"{', '.join(_KEYS)}.{turned}"
            )
        is_many = isinstance(theirs, Iterable) and not isinstance(theirs, str)
        mapped.setdefault(ours, []).extend(map(str, theirs) if is_many else [str(theirs)])
    ignored = mapped.pop("ignore", [])

    example = "{'player': {'Buyer': 'row', 'Seller': 'col'}}"
    spellings = {
        ours: {
            label_key(cell_text(theirs)): cell_text(meaning)
            for theirs, meaning in _as_dict(meanings, "values", example).items()
        }
        for ours, meanings in _as_dict(values, "values", example).items()
    }
    naming = Naming(CHOICE_TABLE, mapped, ignored, joinable=(*LABELS, "game", "action", *FLAGS))
    return Declared(naming, spellings, ignore_rest)


def _as_dict(option: object, name: str, example: str) -> Mapping:
    if option is not None and not isinstance(option, Mapping):
        raise TypeError(f"{name} must be a dict, as in {example}; got {option!r}.")
    return option or {}
