"""Options that several commands share, so that they have one name and one meaning."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import click

_Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]

# As in dynamics, which --help must not import.
MATCHINGS = "mean", "random", "fixed"
INITIALS = "uniform", "level1", "hs99", "pretrained", "period0", "period0_sampled"

game = click.argument("source", metavar="GAME")
subjects = click.option(
    "--subjects",
    type=click.Choice(["lab", "online"], case_sensitive=False),
    help="Tell the pretrained model who plays: students in a lab, or people recruited online.",
)
seed = click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Random seed.")
jobs = click.option(
    "--jobs",
    type=click.IntRange(-1, 256),
    default=-1,
    callback=lambda context, option, value: value or -1,
    metavar="N",
    help="Workers; -1 or 0 uses all cores.",
)
generations = click.option(
    "--generations",
    type=click.IntRange(1, 10**10),
    default=1_000_000,
    metavar="N",
    help="Generations to grow.",
)
matrix = click.option(
    "--matrix",
    type=click.Choice(["symmetric", "zero_sum"]),
    help="What a table with only the row player's payoffs stands for.",
)


def population(
    purpose: str = "A population that train saved; otherwise one is grown.",
) -> _Decorator:
    """Return the option that names a saved population."""
    path = click.Path(exists=True, path_type=Path)
    return click.option("--population", type=path, metavar="FILE", help=purpose)


def data(purpose: str) -> _Decorator:
    """Return the option that names one-shot choices."""
    text = f"{purpose}: as DATA for compare. Repeat the option for a second file."
    return click.option("--data", multiple=True, metavar="DATA", help=text)


def paths(default: int | None, usual: str = "") -> _Decorator:
    """Return the option that sets the number of simulated paths."""
    return click.option(
        "--paths",
        type=click.IntRange(1),
        default=default,
        metavar="N",
        help=f"Paths for each model. {usual}".strip(),
    )


def _pairs(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, list[str]]:
    """Gather the values of each name in a repeated NAME=VALUE option."""
    pairs: dict[str, list[str]] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not (name and equals and value):
            raise click.BadParameter(f"expected {option.metavar}; got {text!r}.")
        pairs.setdefault(name.strip(), []).append(value.strip())
    return pairs


def _spellings(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, dict[object, object]]:
    """Gather the spellings of each column in a repeated COLUMN:YOURS=OURS option."""
    spellings: dict[str, dict[object, object]] = {}
    for text in texts:
        name, colon, rest = text.partition(":")
        theirs, equals, ours = rest.rpartition("=")
        if not (name and colon and equals):
            raise click.BadParameter(f"expected {option.metavar}; got {text!r}.")
        spellings.setdefault(name.strip(), {})[theirs] = ours
    return spellings


class Reading(NamedTuple):
    """What the options say about the data, as the readers' keywords do."""

    columns: dict[str, list[str]]
    values: dict[str, dict[object, object]]
    ignore_rest: bool


def reading(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that describe the data. The command gets them as one ``reading``."""

    @click.option(
        "--column",
        "--columns",
        multiple=True,
        callback=_pairs,
        metavar="OURS=YOURS",
        help="Name a column of the data, as in action=pick, match=app or payoffs=UL,UR,DL,DR; or "
        "ignore=NAME. May be repeated.",
    )
    @click.option(
        "--value",
        "--values",
        multiple=True,
        callback=_spellings,
        metavar="COLUMN:YOURS=OURS",
        help="Say what a value stands for, as in player:Buyer=row. May be repeated.",
    )
    @click.option("--ignore-rest", is_flag=True, help="Keep all undeclared columns as covariates.")
    @wraps(command)
    def with_reading(
        column: dict[str, list[str]],
        value: dict[str, dict[object, object]],
        ignore_rest: bool,
        **options: object,
    ) -> Any:
        columns = {ours: list(dict.fromkeys(theirs)) for ours, theirs in column.items()}
        if "payoffs" in columns:
            columns["payoffs"] = ",".join(columns["payoffs"]).split(",")
        return command(reading=Reading(columns, value, ignore_rest), **options)

    return with_reading


def together(*options: _Decorator) -> _Decorator:
    """Join some options, which --help lists in this order."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


#: The keywords of ``treatment_table`` that say what is measured, and how it is tested.
first_table = together(
    click.option(
        "--outcome",
        metavar="NAME",
        help="An action, for its share; action, for the mean of numbered ones; payoff; or a "
        "column. By default the first action or, in a group game, the mean.",
    ),
    click.option("--player", type=click.Choice(["row", "col"]), help="Measure only this role."),
    click.option(
        "--last",
        type=click.IntRange(1),
        metavar="N",
        help="How many periods, or of several matches, are the last ones; by default a quarter.",
    ),
    click.option(
        "--unit",
        default="auto",
        metavar="COLUMN",
        help="The independent units. auto takes sessions or matching groups under rematching, "
        "fixed pairs or groups, and one-shot subjects.",
    ),
    click.option(
        "--test",
        type=click.Choice(["permutation", "rank"], case_sensitive=False),
        default="permutation",
        help="Of the units' means, or of their ranks (Mann-Whitney; Wilcoxon if paired).",
    ),
    click.option(
        "--correction",
        type=click.Choice(["holm", "bonferroni", "fdr"], case_sensitive=False),
        help="Correct for the number of pairs of treatments.",
    ),
    click.option("--alpha", type=float, default=0.05, metavar="LEVEL", help="The tests' level."),
)
repeated = click.option(
    "--repeated/--one-shot",
    default=None,
    help="How to take the data. By default they are repeated play if most subjects play one game "
    "in several periods.",
)
select = click.option(
    "--select",
    multiple=True,
    callback=_pairs,
    metavar="COLUMN=VALUE",
    help="Use only the records with this value. May be repeated.",
)
at = click.option(
    "--at",
    multiple=True,
    callback=_pairs,
    metavar="COLUMN=VALUE",
    help="The treatment to take, of a saved model that was fitted with --by.",
)
exchange_rate = click.option(
    "--exchange-rate",
    type=click.FloatRange(0, min_open=True),
    metavar="RATE",
    help="What one unit of this game's payoffs is worth in the unit of a saved model's fit.",
)
