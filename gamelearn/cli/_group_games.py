"""Group games on the command line: ``NAME:KEY=VALUE,...``, or a table's file in place of NAME."""

import inspect
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import click

from gamelearn._utils.numbers import parse_number
from gamelearn.games import GROUP_MAKERS, STATISTICS, GroupGame, read_group_table, titled

_LISTS = "efforts", "contributions", "quantities", "guesses"
_MOST_LISTED = 10_000  # far more actions than a game may have


class Named(NamedTuple):
    """A game, and the name that ``game=`` gives it in the data."""

    game: GroupGame
    name: str | None


def read_group_game(source: str) -> Named | None:
    """Return the game that an argument describes, or None if it is not of this form."""
    if Path(source).exists():
        return None
    kind, listed = source, ""
    if "=" in source:
        kind, _, listed = source.rpartition(":")
    is_table = bool(listed) and Path(kind).is_file()
    if not is_table and kind not in GROUP_MAKERS:
        if not (kind and listed):
            return None
        raise click.UsageError(
            f"{kind}: no such file, and not a group game ({', '.join(GROUP_MAKERS)})."
        )
    make: Any = read_group_table if is_table else GROUP_MAKERS[kind]
    keys = [key for key in inspect.signature(make).parameters if key != "path"]
    texts = _settings(listed, kind, [*keys, "game"])
    name = texts.pop("game", None)
    if is_table and texts.keys() != set(keys):
        raise click.UsageError(
            f"A table needs both, as in {kind}:n_players=4,statistic=group_min. The statistic is "
            f"one of {', '.join(STATISTICS)}."
        )
    values = {key: _value(key, text) for key, text in texts.items()}
    game = make(kind, **values) if is_table else make(**values)
    return Named(titled(game, name) if name else game, name)


def _settings(listed: str, kind: str, keys: list[str]) -> dict[str, str]:
    texts = {}
    for setting in filter(None, listed.split(",")):
        key, _, text = (part.strip() for part in setting.partition("="))
        if key not in keys or not text or key in texts:
            raise click.UsageError(
                f"{kind} takes KEY=VALUE, once each, for {', '.join(keys)}; got {setting!r}."
            )
        texts[key] = text
    return texts


def _value(key: str, text: str) -> object:
    if key == "statistic":
        return text
    return _actions(key, text) if key in _LISTS else _number(key, text)


def _number(key: str, text: str) -> float:
    number = parse_number(text)
    if number is None:
        raise click.UsageError(f"{key} must be a number, such as 4, 0.4 or 2/3; got {text!r}.")
    return int(number) if number.denominator == 1 else float(number)


def _actions(key: str, text: str) -> list[float]:
    """Read actions such as 1..7 or 0..100..5."""
    parts = text.split("..")
    if len(parts) == 2:
        parts.append("1")
    match [parse_number(part) for part in parts]:
        case [Fraction() as first, Fraction() as last, Fraction() as step] if step > 0:
            n_steps, rest = divmod(last - first, step)
            if rest == 0 and n_steps < _MOST_LISTED:
                return [float(first + n * step) for n in range(n_steps + 1)]
    raise click.UsageError(f"{key} must be FIRST..LAST or FIRST..LAST..STEP; got {text!r}.")
