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
from gamelearn.games._game import Game, format_number, numbered_labels
from gamelearn.games._nfg_text import GameText, for_gambit, from_gambit

# Quoted text (a backslash escapes only a quote), a brace or comma, a word, or a stray quote.
_TOKEN = re.compile(r'"(?:\\"|[^"])*+"|[{},]|[^\s{},"]+|"')
_SHOWN_CHARACTERS = 40  # of a token, in an error message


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

    read_body = _outcome_body if tokens.next == "{" else _payoff_body
    listed = np.array(read_body(tokens, n_rows, n_cols), dtype=object)
    payoffs = listed.reshape(n_cols, n_rows, 2).T  # Gambit lists the cells column by column
    row_labels = row_labels or numbered_labels(n_rows)
    col_labels = col_labels or numbered_labels(n_cols)
    text = from_gambit(GameText(title, description, players, row_labels, col_labels))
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
    if all(labels == numbered_labels(len(labels)) for labels in sides):
        strategies = " ".join(str(len(labels)) for labels in sides)  # the most portable form
    else:
        strategies = " ".join(map(_in_braces, sides))
    lines = [f"NFG 1 R {_quoted(text.title)} {_in_braces(text.players)} {{ {strategies} }}"]
    if text.description:
        lines.append(_quoted(text.description))
    lines.append("")
    lines += [" ".join(map(format_number, column.ravel())) for column in game.fractions.T]
    write_text(path, "\n".join(lines) + "\n")


def _in_braces(names: tuple[str, ...]) -> str:
    return "{ " + " ".join(map(_quoted, names)) + " }"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'


class _Tokens:
    """A stream of tokens; ``next`` is empty at the end."""

    def __init__(self, text: str, source: str) -> None:
        self._text = text
        self._source = source
        self._matches = _TOKEN.finditer(text)
        self._position = 0
        self.next = ""
        self.take()

    def take(self) -> str:
        taken = self.next
        match = next(self._matches, None)
        if match is None:
            self.next = ""
        else:
            self.next = match[0]
            self._position = match.start()
        return taken

    def error(self, problem: str) -> ValueError:
        line = self._text.count("\n", 0, self._position) + 1
        return ValueError(f"{self._source}, line {line}: {problem}.")

    def unexpected(self, wanted: str) -> ValueError:
        names = {"": "the end of the file", '"': "a quote that is never closed"}
        found = names.get(self.next, repr(self.next[:_SHOWN_CHARACTERS]))
        return self.error(f"expected {wanted}; found {found}")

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
        number = parse_number(self.next)
        if number is None:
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
            extra = self.next[:_SHOWN_CHARACTERS]
            raise self.error(f"too many {what}: the game needs {count:,}; found {extra!r}")


def _strategies(tokens: _Tokens) -> tuple[int, tuple[str, ...] | None]:
    if tokens.next != "{":
        return tokens.integer("a number of strategies from 1 up", low=1), None
    labels = tuple(tokens.text("a strategy's label") for _ in tokens.braced())
    if not labels:
        raise tokens.error("a player has no strategies")
    return len(labels), labels


def _payoff_body(tokens: _Tokens, n_rows: int, n_cols: int) -> list[Fraction]:
    return [tokens.payoff() for _ in tokens.until_end(2 * n_rows * n_cols, "payoffs")]


def _outcome_body(tokens: _Tokens, n_rows: int, n_cols: int) -> list[list[Fraction]]:
    outcomes = [[Fraction(0), Fraction(0)]]  # number 0 is Gambit's null outcome
    outcomes += [_outcome(tokens) for _ in tokens.braced()]
    last = len(outcomes) - 1
    numbers = [
        tokens.integer(f"an outcome number from 0 to {last}", low=0, high=last)
        for _ in tokens.until_end(n_rows * n_cols, "outcome numbers")
    ]
    return [outcomes[number] for number in numbers]


def _outcome(tokens: _Tokens) -> list[Fraction]:
    tokens.expect("{")
    tokens.text("an outcome's name")
    payoffs = []
    while tokens.next != "}":
        payoffs.append(tokens.payoff())
        if tokens.next == ",":
            tokens.take()
    if len(payoffs) != 2:
        raise tokens.error(f"an outcome has {len(payoffs)} payoffs, not 2")
    tokens.take()
    return payoffs
