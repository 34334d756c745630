"""What an experiment looks like."""

import math
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

from gamelearn._utils.checks import check_integer, check_option, check_real
from gamelearn._utils.typing import GamesLike
from gamelearn._utils.words import counted
from gamelearn.games import GroupGame, as_game, is_symmetric

#: The size of one population, or of a row and a column population.
Players: TypeAlias = int | tuple[int, int] | None

MATCHINGS = "mean", "random", "fixed"
MAX_PERIODS = 10**6
_MAX_MATCHES = 10**4
MAX_CONTINUATION = 0.999
_MAX_GROUP = 10**9  # under mean matching, where only counts are drawn
_MAX_SUBJECTS = 100_000  # in one session
_USUAL_GROUP = 25  # as in Haruvy and Stahl's experiments
_USUAL_PAIRED_GROUP = 24  # even, since everyone needs an opponent
_USUAL_PERIODS = 12
_RARELY_REACHED = 0.01  # the share of matches that outlast the periods of a forecast


class _UsualSize(int):
    """A size that the user did not choose, so that it may give way to a group's."""


@dataclass(frozen=True, init=False)
class Design:
    """The design of an experiment, for a simulation or a forecast.

    Parameters
    ----------
    matching : {"mean", "random", "fixed"}, optional
        Under "mean", each player is paid against the whole session, and sees its play. Under
        "random" each meets one opponent, who is drawn anew each period. Under "fixed" each has one
        partner for a match, and a new one for the next. By default "fixed" if there are several
        matches or a ``continuation``, and otherwise "random". In a group game, "fixed" stands for
        partners and "random" for strangers.
    n_players : int or (int, int), optional
        The size of a session, or its row and its column players. In an asymmetric game, half of
        one number take each role. By default 24, or 25 under mean matching. For a group game it is
        a multiple of the group's size, by default the nearest to 24.
    n_sessions : int, default=1
        The independent sessions, or matching groups.
    n_matches : int, default=1
        The supergames that each subject plays.
    n_periods : int, optional
        The length of each match. By default 12, unless there is a ``continuation``.
    continuation : float, optional
        The chance of another period, which subjects know. A match's length is then drawn, once for
        all pairs of a session.
    is_end_known : bool, default=True
        Whether subjects are told ``n_periods``.
    noise : float, default=0
        The chance that another action is carried out than the one that was chosen. Both players
        see the one that was carried out.

    Examples
    --------
    >>> design = Design(n_players=12, n_sessions=6, n_matches=20, continuation=0.75)
    >>> design.matching, design.mean_periods
    ('fixed', 4.0)
    >>> print(design)
    6 sessions of 12 players; 20 matches that go on with a chance of 0.75; fixed matching
    """

    matching: str
    n_players: int | tuple[int, int]
    n_sessions: int
    n_matches: int
    n_periods: int | None
    continuation: float | None
    is_end_known: bool
    noise: float

    def __init__(
        self,
        matching: str | None = None,
        *,
        n_players: Players = None,
        n_sessions: int = 1,
        n_matches: int = 1,
        n_periods: int | None = None,
        continuation: float | None = None,
        is_end_known: bool = True,
        noise: float = 0.0,
    ) -> None:
        n_matches = check_integer(n_matches, "n_matches", 1, _MAX_MATCHES)
        if matching is None:
            matching = "fixed" if has_supergames(n_matches, continuation) else "random"
        check_option(matching, "matching", MATCHINGS)
        if continuation is None:
            n_periods = _USUAL_PERIODS if n_periods is None else n_periods
            n_periods = check_integer(n_periods, "n_periods", 1, MAX_PERIODS)
        elif n_periods is None:
            continuation = check_real(continuation, "continuation", 0, MAX_CONTINUATION)
        else:
            raise ValueError(
                "A match has either a number of periods or a chance of continuing; got "
                f"n_periods={n_periods!r} and continuation={continuation!r}."
            )
        if is_end_known not in (True, False):
            raise ValueError(f"is_end_known must be True or False; got {is_end_known!r}.")
        noise = check_real(noise, "noise", 0, 1, "[)")
        if noise and matching == "mean":
            raise ValueError("noise needs matching='random' or 'fixed'; this is mean matching.")
        vars(self).update(
            matching=matching,
            n_players=_checked_players(n_players, matching),
            n_sessions=check_integer(n_sessions, "n_sessions", 1),
            n_matches=n_matches,
            n_periods=n_periods,
            continuation=continuation,
            is_end_known=bool(is_end_known),
            noise=noise,
        )

    @property
    def sizes(self) -> list[int]:
        """The size of each population of a session."""
        return list(self.n_players) if isinstance(self.n_players, tuple) else [self.n_players]

    @property
    def has_partners(self) -> bool:
        """Whether the same two players meet throughout a match."""
        return self.matching == "fixed" or sum(self.sizes) == 2

    @property
    def mean_periods(self) -> float:
        """The expected length of a match."""
        return float(self.n_periods or 1 / (1 - (self.continuation or 0)))

    @property
    def most_periods(self) -> int:
        """``n_periods``, or the length that 99 in 100 matches do not exceed."""
        if not self.continuation:
            return self.n_periods or 1
        return max(1, math.ceil(math.log(_RARELY_REACHED, self.continuation)))

    def for_game(self, game: GamesLike) -> Self:
        """Return the design with half of a session in each role, if the game needs roles.

        It is refused unless everyone has a pair, or a group, to play in.
        """
        if isinstance(game, GroupGame) and game.n_players > 2:
            return self._in_groups_of(game.n_players)
        if isinstance(self.n_players, tuple):
            return self
        if self.matching != "mean" and self.n_players % 2:
            raise _unpaired(self.matching, self.n_players)
        if is_symmetric(as_game(game)):
            return self
        n_cols = self.n_players // 2
        return replace(self, n_players=(self.n_players - n_cols, n_cols))

    def _in_groups_of(self, size: int) -> Self:
        if self.matching == "mean":
            raise ValueError(
                f"Mean matching is for games of two. Groups of {size} are partners, under 'fixed' "
                "matching, or strangers, under 'random'."
            )
        if isinstance(self.n_players, _UsualSize):
            fewest_groups = 2 if self.matching == "random" else 1  # or nobody is a stranger
            return replace(self, n_players=size * max(round(self.n_players / size), fewest_groups))
        if isinstance(self.n_players, tuple) or self.n_players % size:
            raise ValueError(
                f"n_players is the size of a session, which must be a multiple of the group's "
                f"{size}; got {self.n_players}."
            )
        return self

    def __str__(self) -> str:
        return f"{self.in_words()}; {self.matching} matching"

    def in_words(self) -> str:
        """Describe all but the matching."""
        if isinstance(self.n_players, tuple):
            n_rows, n_cols = self.n_players
            players = f"{n_rows:,} row and {counted(n_cols, 'column player')}"
        else:
            players = f"{self.n_players:,} players"
        is_one = self.n_matches == 1
        matches = counted(self.n_matches, "match", "matches")
        if self.n_periods is None:
            goes = "goes" if is_one else "go"
            length = f"{matches} that {goes} on with a chance of {self.continuation:g}"
        else:
            periods = counted(self.n_periods, "period")
            length = periods if is_one else f"{matches} of {periods}"
            length += "" if self.is_end_known else ", which subjects are not told"
        noise = f"; noise of {self.noise:g}" if self.noise else ""
        return f"{counted(self.n_sessions, 'session')} of {players}; {length}{noise}"


def check_design(design: Design, **keywords: object) -> Design:
    """Check a user's design, which no keyword for one of its parts may come with."""
    if not isinstance(design, Design):
        raise TypeError(f"design must be a Design; got {type(design).__name__}.")
    if given := [name for name, value in keywords.items() if value is not None]:
        raise ValueError(f"The design has its own {' and '.join(given)}; give one or the other.")
    return design


def has_supergames(n_matches: int, continuation: float | None) -> bool:
    """Say whether there are several matches or a drawn length, which imply fixed matching."""
    return n_matches > 1 or continuation is not None


def usual_size(matching: str) -> int:
    """Return the size of a session for which none is given."""
    return _USUAL_GROUP if matching == "mean" else _USUAL_PAIRED_GROUP


def _checked_players(n_players: Players, matching: str) -> int | tuple[int, int]:
    largest = _MAX_GROUP if matching == "mean" else _MAX_SUBJECTS
    if n_players is None:
        return _UsualSize(usual_size(matching))
    if isinstance(n_players, _UsualSize):
        return n_players
    if not isinstance(n_players, tuple | list):
        return check_integer(n_players, "n_players of one population", 2, largest)
    if len(n_players) != 2:
        raise ValueError(f"n_players must be a number or a pair (n_row, n_col); got {n_players}.")
    n_rows, n_cols = (check_integer(n, "Each of n_players", 1, largest) for n in n_players)
    if matching != "mean" and n_rows != n_cols:
        raise _unpaired(matching, n_players)
    return n_rows, n_cols


def _unpaired(matching: str, n_players: Players) -> ValueError:
    return ValueError(
        f"Under {matching} matching everyone needs an opponent: an even number of players, or "
        f"as many row as column players; got {n_players}."
    )
