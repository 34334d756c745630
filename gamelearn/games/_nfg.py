"""Gambit's strategic-form files."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from gamelearn._utils.files import write_text
from gamelearn._utils.numbers import parse_number
from gamelearn._utils.tables import read_text
from gamelearn._utils.typing import FilePath, GamesLike
from gamelearn.games._game import Game, format_number
from gamelearn.games._nfg_text import GameText, for_gambit, from_gambit

# Quoted text (a backslash escapes only a quote), a brace or comma, a word, or a stray quote.
_TOKEN = re.compile(r'"(?:\\"|[^"])*+"|[{},]|[^\s{},"]+|"')


def read_nfg(path: FilePath) -> Game:
    """Read a two-player game from a Gambit ``.nfg`` file, in payoff or outcome form.

    Parameters
    ----------
    path : path-like

    Returns
    -------
    Game
        With the file's title, labels and exact payoffs.
    """
    tokens = _Tokens(read_text(path).replace("\r\n", "\n").replace("\r", "\n"), str(path))
    tokens.expect("NFG")
    tokens.expect("1")
    tokens.expect("R", "D")
    title = tokens.text("the title")
    players = tuple(tokens.text("a player's name") for _ in tokens.braced())
    if len(players) != 2:
        raise tokens.error(f"the game has {len(players)} players; only 2 are supported")
    strategies = [_strategies(tokens) for _ in tokens.braced()]
    if len(strategies) != 2:
        raise tokens.error(f"strategies are given for {len(strategies)} players, not 2")
    (n_rows, row_labels), (n_cols, col_labels) = strategies
    description = tokens.text("a description") if tokens.next.startswith('"') else ""

    body = _outcome_body if tokens.next == "{" else _payoff_body
    payoffs = np.array(body(tokens, n_rows, n_cols), dtype=object).reshape(n_cols, n_rows, 2).T
    labels = row_labels or _numbered(n_rows), col_labels or _numbered(n_cols)
    text = from_gambit(GameText(title, description, players, *labels))
    return Game(payoffs, **text._asdict())


def write_nfg(game: GamesLike, path: FilePath) -> None:
    """Write one game as a Gambit ``.nfg`` file in payoff form, exactly and atomically.

    Gambit 16.7 takes only ASCII text, and refuses some numbered labels. Such text is respelled,
    as in ``Cooperer`` and ``2.0``, and :func:`read_nfg` gets the original back from the file's
    description.

    Parameters
    ----------
    game : Game or array-like of shape (2, n_rows, n_cols)
    path : path-like

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from gamelearn.games import load_game
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_nfg(load_game("stag_hunt"), path := pathlib.Path(folder, "hunt.nfg"))
    ...     read_nfg(path) == load_game("stag_hunt")
    True
    """
    game = game if isinstance(game, Game) else Game(game)
    text = for_gambit(
        GameText(game.title, game.description, game.players, game.row_labels, game.col_labels)
    )
    sides = text.row_labels, text.col_labels
    if all(labels == _numbered(len(labels)) for labels in sides):
        strategies = " ".join(str(len(labels)) for labels in sides)  # the most portable form
    else:
        strategies = " ".join(f"{{ {' '.join(map(_quoted, labels))} }}" for labels in sides)
    players = " ".join(map(_quoted, text.players))
    lines = [f"NFG 1 R {_quoted(text.title)} {{ {players} }} {{ {strategies} }}"]
    lines += [_quoted(text.description), ""] if text.description else [""]
    lines += [" ".join(map(format_number, column.ravel())) for column in game.fractions.T]
    write_text(path, "\n".join(lines) + "\n")


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(str(place + 1) for place in range(count))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'


class _Tokens:
    """A stream of tokens; ``next`` is empty at the end."""

    def __init__(self, text: str, source: str) -> None:
        self._text, self._source, self._matches = text, source, _TOKEN.finditer(text)
        self.next, self._position = "", 0
        self.take()

    def take(self) -> str:
        taken, match = self.next, next(self._matches, None)
        self.next, self._position = (match[0], match.start()) if match else ("", self._position)
        return taken

    def error(self, problem: str) -> ValueError:
        line = self._text.count("\n", 0, self._position) + 1
        return ValueError(f"{self._source}, line {line}: {problem}.")

    def unexpected(self, wanted: str) -> ValueError:
        names = {"": "the end of the file", '"': "a quote that is never closed"}
        return self.error(f"expected {wanted}; found {names.get(self.next, repr(self.next[:40]))}")

    def expect(self, *options: str) -> None:
        if self.next.upper() not in options:
            raise self.unexpected(" or ".join(map(repr, options)))
        self.take()

    def braced(self) -> Iterator[None]:
        """Yield once for each item between braces; the caller takes the item."""
        self.expect("{")
        while self.next != "}":
            yield
        self.take()

    def text(self, what: str) -> str:
        if len(self.next) < 2 or self.next[0] != '"':
            raise self.unexpected(f"{what} in quotes")
        return self.take()[1:-1].replace('\\"', '"')

    def payoff(self) -> Fraction:
        if (number := parse_number(self.next)) is None:
            raise self.unexpected("a payoff")
        self.take()
        return number

    def integer(self, what: str, low: int, high: float = math.inf) -> int:
        if not (re.fullmatch("[0-9]{1,30}", self.next) and low <= int(self.next) <= high):
            raise self.unexpected(what)
        return int(self.take())

    def until_end(self, count: int, what: str) -> Iterator[None]:
        """Yield once for each of the ``count`` items that must make up the rest of the file."""
        for found in range(count):
            if not self.next:
                raise self.error(f"too few {what}: the game needs {count:,}; found {found:,}")
            yield
        if self.next:
            raise self.error(f"too many {what}: the game needs {count:,}; found {self.next[:40]!r}")


def _strategies(tokens: _Tokens) -> tuple[int, tuple[str, ...] | None]:
    if tokens.next != "{":
        return tokens.integer("a number of strategies from 1 up", 1), None
    labels = tuple(tokens.text("a strategy's label") for _ in tokens.braced())
    if not labels:
        raise tokens.error("a player has no strategies")
    return len(labels), labels


def _payoff_body(tokens: _Tokens, n_rows: int, n_cols: int) -> list[Fraction]:
    return [tokens.payoff() for _ in tokens.until_end(2 * n_rows * n_cols, "payoffs")]


def _outcome_body(tokens: _Tokens, n_rows: int, n_cols: int) -> list[list[Fraction]]:
    outcomes = [[Fraction(0)] * 2]
    for _ in tokens.braced():
        tokens.expect("{")
        tokens.text("an outcome's name")
        outcomes.append([])
        while tokens.next != "}":
            outcomes[-1].append(tokens.payoff())
            if tokens.next == ",":
                tokens.take()
        if len(outcomes[-1]) != 2:
            raise tokens.error(f"an outcome has {len(outcomes[-1])} payoffs, not 2")
        tokens.take()
    last = len(outcomes) - 1
    cells = tokens.until_end(n_rows * n_cols, "outcome numbers")
    return [outcomes[tokens.integer(f"an outcome number from 0 to {last}", 0, last)] for _ in cells]
