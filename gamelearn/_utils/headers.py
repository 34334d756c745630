"""Telling from a table's header which column is which."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

_SYNONYMS = {
    "column": "col",
    "column_payoff": "col_payoff",
    "column_action": "col_action",
    "payoff_row": "row_payoff",
    "payoff_col": "col_payoff",
    "choice": "action",
    "counts": "count",
    "n_choices": "count",
    "game_id": "game",
    "subject_id": "subject",
    "participant_id": "subject",
    "role": "player",
    "round": "period",
    "participant": "subject",
    "supergame": "match",
}
# These count only where no column has the name itself, or a synonym above.
_WEAK_SYNONYMS = {
    "super_game": "match",
    "condition": "treatment",
    "treat": "treatment",
    **dict.fromkeys(
        ["subj", "subj_id", "pid", "prolific_pid", "worker_id", "response_id", "respondent_id"],
        "subject",
    ),
    "opponent_choice": "opponent_action",
    "row_choice": "row_action",
    "col_choice": "col_action",
    "column_choice": "col_action",
}
_LABEL_WITH_SUFFIX = re.compile(
    r"(study|treatment|session|subject|participant|match|supergame|period|round|game|run|group|pair)"
    r"_?(id|number|num|no|nr|code|name)"
)


@dataclass(frozen=True)
class Naming:
    """The columns that one kind of table can have, and what the user calls them."""

    names: Collection[str]
    mapped: Mapping[str, Sequence[str]] = field(default_factory=dict)
    ignored: Sequence[str] = ()

    def claims(self, headers: Sequence[str]) -> dict[str, list[int]]:
        """Return, for each of our names, the places of the headers that are read as it."""
        claims = {}
        for name, users_names in self.mapped.items():
            places = places_called(headers, users_names)
            if name in self.names and places:
                claims[name] = places
        spoken_for = set(places_called(headers, self.ignored)).union(*claims.values())
        weak_names = [_weak_name(header) for header in headers]
        for guesses in (standard_names(headers), weak_names):
            open_names = set(self.names) - set(claims)
            for place, name in enumerate(guesses):
                if name in open_names and place not in spoken_for:
                    claims.setdefault(name, []).append(place)
                    spoken_for.add(place)
        return claims


@lru_cache(maxsize=10_000)
def spelled(header: str) -> str:
    """Write a header in lower case, with underscores between its words."""
    without_camel_case = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", header).lower()
    return re.sub(r"[\W_]+", "_", without_camel_case).strip("_")


def column_name(header: str) -> str:
    """Return the standard name of a header."""
    name = spelled(header)
    return _SYNONYMS.get(name, name)


def standard_names(headers: Sequence[str]) -> list[str]:
    """Return the standard names of a table's headers. Beside payoffs, ``row_action`` is ``row``."""
    names = [column_name(header) for header in headers]
    if "row_payoff" in names and not {"row", "col", "period"} & set(names):
        return [name.removesuffix("_action") for name in names]
    return names


def places_called(headers: Sequence[str], names: Sequence[str]) -> list[int]:
    """Return the places of the headers that a user means by some names."""
    places: list[int] = []
    for name in names:
        exact = [place for place, header in enumerate(headers) if header == name]
        places += exact or [place for place, header in enumerate(headers) if _fits(header, name)]
    return sorted(set(places))


def _fits(header: str, name: str) -> bool:
    """Say whether a user's name means a header, however the two are spelled.

    oTree's header ``player.pick`` also goes by ``pick`` and by ``app.player.pick``.
    """
    if spelled(header) == spelled(name):
        return spelled(name) != ""
    return "." in header and (header.endswith(f".{name}") or name.endswith(f".{header}"))


def _weak_name(header: str) -> str:
    """Return the name that a header may stand for where no other column has it, or ""."""
    name = spelled(header)
    if label := _LABEL_WITH_SUFFIX.fullmatch(name):
        return column_name(label[1])
    return _WEAK_SYNONYMS.get(name, "")
