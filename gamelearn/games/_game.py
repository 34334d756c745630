"""One game with its labels."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from gamelearn._utils.typing import Array, GamesLike
from gamelearn.games._exact import to_fractions
from gamelearn.games._group import GroupGame
from gamelearn.games._transform import as_game
from gamelearn.games._validation import as_exact_batch, only_game

if TYPE_CHECKING:
    import pandas as pd

# The most characters of a number that is still easy to read.
LONGEST_RATIO = 11
_LONGEST_DECIMAL = 17


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Game:
    """A two-player game with labels. Whatever takes payoffs also takes a ``Game``.

    Parameters
    ----------
    payoffs : array-like of shape (2, n_rows, n_cols)
        Numbers or fractions; player 0 chooses the row.
    row_labels, col_labels : sequence of str, optional
        Names of the actions; "1", "2", ... by default.
    players : pair of str, default=("Row", "Column")
    title, description : str, default=""

    Attributes
    ----------
    payoffs : ndarray of shape (2, n_rows, n_cols)
        The payoffs as floats.
    fractions : ndarray of Fraction of shape (2, n_rows, n_cols)
        The exact payoffs, which the exact solvers use; see :ref:`rounding`.

    Examples
    --------
    >>> game = Game([[[4, 0], [3, 2]], [[4, 3], [0, 2]]], row_labels=["Stag", "Hare"])
    >>> game.to_frame()
             1     2
    Stag  4, 4  0, 3
    Hare  3, 0  2, 2
    """

    payoffs: Array
    fractions: Array
    row_labels: tuple[str, ...]
    col_labels: tuple[str, ...]
    players: tuple[str, ...]
    title: str
    description: str
    n_players: ClassVar[int] = 2

    def __init__(
        self,
        payoffs: GamesLike,
        *,
        row_labels: Sequence[str] | None = None,
        col_labels: Sequence[str] | None = None,
        players: Sequence[str] = ("Row", "Column"),
        title: str = "",
        description: str = "",
    ) -> None:
        _, exact, _ = as_exact_batch(payoffs)
        fractions = np.stack([to_fractions(matrix) for matrix in only_game(exact)])
        floats = fractions.astype(np.float64)
        floats.flags.writeable = False
        fractions.flags.writeable = False
        vars(self).update(  # a frozen dataclass refuses assignments
            payoffs=floats,
            fractions=fractions,
            row_labels=_labels(row_labels, floats.shape[1], "row_labels"),
            col_labels=_labels(col_labels, floats.shape[2], "col_labels"),
            players=_labels(players, 2, "players"),
            title=title,
            description=description,
        )

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.payoffs, dtype=dtype, copy=copy)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and all(
            np.array_equal(value, vars(other)[name]) for name, value in vars(self).items()
        )

    def __repr__(self) -> str:
        return f"<Game {self.title!r}, {len(self.row_labels)}x{len(self.col_labels)}>"

    def scaled(self, rate: float) -> "Game":
        """Return the game with its payoffs multiplied by ``rate``, as in another unit."""
        return Game(
            rate * self.payoffs,
            row_labels=self.row_labels,
            col_labels=self.col_labels,
            players=self.players,
            title=self.title,
            description=self.description,
        )

    def to_frame(self) -> "pd.DataFrame":
        """Return the payoff table as a DataFrame, with both payoffs in each cell."""
        import pandas as pd

        cells = [
            [f"{readable(a)}, {readable(b)}" for a, b in zip(row_payoffs, col_payoffs)]
            for row_payoffs, col_payoffs in zip(*self.fractions)
        ]
        return pd.DataFrame(cells, index=self.row_labels, columns=self.col_labels)


#: A game that has its labels.
AnyGame: TypeAlias = Game | GroupGame


def labelled(game: GamesLike, title: str = "") -> AnyGame:
    """Return a game of either kind as it is, and make one of payoffs."""
    return game if isinstance(game, Game | GroupGame) else Game(as_game(game), title=title)


def group_size(game: GamesLike) -> int:
    """Return the number of players of one game, in whichever form it comes."""
    return game.n_players if isinstance(game, GroupGame) else 2


def titled(game: GamesLike, title: str) -> Any:
    """Return a copy of a game under another title."""
    named = copy.copy(labelled(game))
    vars(named)["title"] = title
    return named


def format_number(number: Fraction) -> str:
    """Write a number exactly: as a plain decimal where that is short, otherwise as a ratio."""
    decimal = repr(float(number))
    is_short = number.denominator > 1 and "e" not in decimal and Fraction(decimal) == number
    return decimal if is_short else str(number)


def readable(number: Fraction) -> str:
    """Write a number exactly where that is easy to read, and otherwise to six digits."""
    text = format_number(number)
    longest = LONGEST_RATIO if "/" in text else _LONGEST_DECIMAL
    if len(text.lstrip("-")) <= longest:
        return text
    return f"{float(number):#.6g}".rstrip(".")


def numbered_labels(count: int) -> tuple[str, ...]:
    """Return the labels "1", "2", ... of actions that have no names."""
    return tuple(str(number) for number in range(1, count + 1))


def _labels(labels: Sequence[str] | None, count: int, name: str) -> tuple[str, ...]:
    if labels is None:
        return numbered_labels(count)
    if len(labels) != count:
        raise ValueError(f"{name} must hold {count} names; got {len(labels)}.")
    return tuple(map(str, labels))
