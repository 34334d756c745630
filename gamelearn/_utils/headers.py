"""Telling from a table's header which column is which."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

# The manual lists these, and no other name means anything.
_SYNONYMS = {
    "choice": "action",
    "role": "player",
    "participant": "subject",
    "round": "period",
    "supergame": "match",
    "column": "col",
    "counts": "count",
    "game_id": "game",
    "subject_id": "subject",
    "participant_id": "subject",
    "payoff_row": "row_payoff",
    "payoff_col": "col_payoff",
    "timed_out": "timeout",
    "timeout_happened": "timeout",
}
# These count only where no column has the name itself, or a synonym above.
_WEAK_SYNONYMS = {
    "condition": "treatment",
    "subj": "subject",
    "pid": "subject",
    "response_id": "subject",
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
    joinable: Collection[str] = ()  # the names that several columns may make up together
    #: For some names, the words that Stata's value labels must be among, or else give way.
    vocabulary: Mapping[str, Collection[str]] = field(default_factory=dict)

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

    def ignores(self, header: str) -> bool:
        """Say whether the user has marked a column as a covariate."""
        return bool(places_called([header], self.ignored))


@lru_cache(maxsize=10_000)
def spelled(header: str) -> str:
    """Write a header in lower case, with underscores between its words."""
    without_camel_case = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", header).lower()
    return re.sub(r"[\W_]+", "_", without_camel_case).strip("_")


def column_name(header: str) -> str:
    """Return the standard name of a header. A synonym may be part of it, as in ``row_choice``."""
    name = spelled(header)
    return _SYNONYMS.get(name) or "_".join(_SYNONYMS.get(word, word) for word in name.split("_"))


def standard_names(headers: Sequence[str]) -> list[str]:
    """Return the standard names of a table's headers. Beside payoffs, ``row_action`` is ``row``."""
    names = [column_name(header) for header in headers]
    if "row_payoff" in names and not {"row", "col", "period"} & set(names):
        return [name.removesuffix("_action") for name in names]
    return names


def places_called(headers: Sequence[str], names: Sequence[str]) -> list[int]:
    """Return the places of the headers that a user means by some names, in the names' order."""
    places: list[int] = []
    for name in names:
        exact = [place for place, header in enumerate(headers) if header == name]
        places += exact or [place for place, header in enumerate(headers) if _fits(header, name)]
    return list(dict.fromkeys(places))


def _fits(header: str, name: str) -> bool:
    """Say whether a user's name means a header, however the two are spelled.

    oTree's header ``player.pick`` also goes by ``pick`` and by ``app.player.pick``.
    """
    if _letters(header) == _letters(name):
        return _letters(name) != ""
    header, name = header.lower(), name.lower()
    return "." in header and (header.endswith(f".{name}") or name.endswith(f".{header}"))


@lru_cache(maxsize=10_000)
def _letters(header: str) -> str:
    """Drop the breaks between words, which upper case hides, but keep those between numbers."""
    return re.sub(r"(?<=\D)_(?=\D)", "", spelled(header))


@lru_cache(maxsize=10_000)
def _weak_name(header: str) -> str:
    """Return the name that a header may stand for where no other column has it, or ""."""
    if label := _LABEL_WITH_SUFFIX.fullmatch(spelled(header)):
        return column_name(label[1])
    return next((ours for name, ours in _WEAK_SYNONYMS.items() if _fits(name, header)), "")
