"""The options that describe an experiment's design."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from gamelearn.cli._options import MATCHINGS, together

if TYPE_CHECKING:
    from gamelearn.datasets import Design
    from gamelearn.games import AnyGame

_COUNT = {"type": click.IntRange(1), "metavar": "N"}
_CHANCE = {"type": float, "metavar": "CHANCE"}
_HELP = {
    "players": "A session's size, or in an asymmetric game each role's; by default 25, or 24 if "
    "they play in pairs.",
    "opponents": "The size of a separate group of column players; an asymmetric game always has "
    "one.",
    "sessions": "The sessions, or matching groups, that you plan in a treatment; by default 1.",
    "matches": "Supergames, each with a new partner under fixed matching; by default 1.",
    "periods": "Periods of a match; by default 12.",
    "continuation": "The chance of another period, in place of --periods.",
    "noise": "The chance that another action is carried out than the chosen one.",
}
#: The options that take a value.
NAMES = "matching", *_HELP


def design(usual_matching: str, *, multiple: bool = False) -> Callable[..., Any]:
    """Add the options, given the words for the default matching."""
    matching = click.option(
        "--matching",
        type=click.Choice(MATCHINGS, case_sensitive=False),
        multiple=multiple,
        help="Whom a player meets and sees: the whole group, a new opponent each period, or a "
        f"partner. By default fixed with --matches or --continuation; else {usual_matching}.",
    )
    options = []
    for name, text in _HELP.items():
        kind: Any = _CHANCE if name in ("continuation", "noise") else _COUNT
        options.append(click.option(f"--{name}", multiple=multiple, help=text, **kind))
    unknown_end = click.option(
        "--unknown-end", is_flag=True, help="Subjects are not told the number of periods."
    )
    return together(matching, *options, unknown_end)


def make_design(game: "AnyGame", usual: Callable[[], str], options: dict[str, Any]) -> "Design":
    """Return the design. ``usual`` gives the matching if nothing else implies one."""
    from gamelearn.datasets import Design, has_supergames
    from gamelearn.dynamics import players_by_role

    n_matches = options["matches"] or 1
    matching = options["matching"]
    if matching is None:
        matching = "fixed" if has_supergames(n_matches, options["continuation"]) else usual()
    sizes = _group_sizes(options["players"], options["opponents"], matching)
    return Design(
        matching,
        n_players=players_by_role(game, sizes, matching),
        n_sessions=options["sessions"] or 1,
        n_matches=n_matches,
        n_periods=options["periods"],
        continuation=options["continuation"],
        is_end_known=not options["unknown_end"],
        noise=options["noise"] or 0.0,
    )


def _group_sizes(
    players: int | None, opponents: int | None, matching: str
) -> int | tuple[int, int] | None:
    """Turn --players and --opponents into ``n_players``."""
    from gamelearn.datasets import usual_size

    if opponents is None:
        return players
    if players is not None:
        return players, opponents
    if matching == "mean":
        return usual_size(matching), opponents
    return opponents, opponents  # since they play in pairs
