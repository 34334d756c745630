"""A game's text in the form that Gambit 16.7 accepts, and the way back to the original."""

import json
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

_MARK = "\nOriginal text, for gamelearn: "


class GameText(NamedTuple):
    """All of a game but its payoffs."""

    title: str
    description: str
    players: tuple[str, ...]
    row_labels: tuple[str, ...]
    col_labels: tuple[str, ...]


def for_gambit(text: GameText) -> GameText:
    """Respell what Gambit would refuse. If there is any, the description keeps the original."""
    plain = GameText(
        _ascii(text.title),
        _ascii(text.description),
        _labels(text.players),
        _labels(text.row_labels),
        _labels(text.col_labels),
    )
    if plain == text:
        return text
    original = quote(json.dumps(text), safe=" ,[]")
    return plain._replace(description=plain.description + _MARK + original)


def from_gambit(text: GameText) -> GameText:
    """Undo :func:`for_gambit`, unless the file's text has been edited since."""
    try:
        _, _, encoded = text.description.rpartition(_MARK)
        title, description, *labels = json.loads(unquote(encoded))
        original = GameText(title, description, *map(tuple, labels))
        return original if for_gambit(original) == text else text
    except (TypeError, ValueError, RecursionError):  # the description holds no original
        return text


def _ascii(text: str) -> str:
    """Drop accents, and write other letters by their code. Gambit mangles backslashes."""
    letters = [c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)]
    spelled = [c if " " <= c <= "~" or c in "\n\t" else f"U+{ord(c):04X}" for c in letters]
    return "".join(spelled).replace("\\", "/")


def _labels(labels: Sequence[str]) -> tuple[str, ...]:
    """Return distinct ASCII labels with no stray spaces."""
    plain = [" ".join(_ascii(label).split()) for label in labels]
    # Gambit numbers the items and then renames them in turn, so "2" cannot name the first.
    numbered = {str(place + 1): place for place in range(len(plain))}
    if any(numbered.get(label, place) > place for place, label in enumerate(plain)):
        plain = [f"{label}.0" if label.isdigit() else label for label in plain]
    if len(set(plain)) < len(plain):
        plain = [f"{label}_{place + 1}" for place, label in enumerate(plain)]
    return tuple(plain)
