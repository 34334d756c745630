"""The design of repeated play, as far as its records show it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.datasets._design import MATCHINGS, MAX_CONTINUATION, Design, check_design
from gamelearn.datasets._grouping import first_members, largest_within, number_groups
from gamelearn.datasets._matching import STRETCHES
from gamelearn.games import AnyGame, is_symmetric

if TYPE_CHECKING:
    from gamelearn.datasets._play import RepeatedPlay

#: Lone matches were ended by chance if their lengths spread at least this much, as a share of
#: what a constant chance of ending gives. Sessions that ran out of time spread far less.
_SPREAD_BY_CHANCE = 0.5
_FEWEST_LENGTHS = 5
_MOST_NOISE = 0.999

#: The designs that a user gave, by the study, treatment and game, as far as the runs have those.
Stated: TypeAlias = Mapping[tuple[Any, ...], Design]


class Conditions(NamedTuple):
    """Each game of each treatment."""

    of_runs: Array
    names: list[Any]
    designs: list[Design]


def find_conditions(play: "RepeatedPlay") -> Conditions:
    """Find the design of each game of each treatment."""
    of_runs, labels_by_name = _label_conditions(play)
    of_records = of_runs[play.record_places]
    designs = [
        _design_of(play.take(of_records == number), play.stated.get(labels))
        for number, labels in enumerate(labels_by_name.values())
    ]
    return Conditions(of_runs, list(labels_by_name), designs)


def check_stated(play: "RepeatedPlay", design: Design | Mapping[Any, Design]) -> Stated:
    """Return a user's designs by their conditions' labels, unless the records contradict them."""
    of_runs, labels_by_name = _label_conditions(play)
    given = design if isinstance(design, Mapping) else dict.fromkeys(labels_by_name, design)
    names = list(labels_by_name)
    if unknown := [name for name in given if name not in names]:
        raise ValueError(f"design must name some of {names}; got {unknown}.")
    ends = play.n_earlier + play.runs["n_periods"].to_numpy()
    for name, own in given.items():
        check_design(own)
        whose = f"The design of {name!r}" if len(names) > 1 else "The design"
        is_member = of_runs == names.index(name)
        recorded = {*play.matchings[is_member]} & {*MATCHINGS}
        is_one_group = sum(own.sizes) == play.group_sizes[is_member][0]  # under any matching
        if recorded and own.matching not in recorded and not is_one_group:
            raise ValueError(
                f"{whose} has {own.matching} matching, but its records show "
                f"{' and '.join(sorted(recorded))} matching."
            )
        if own.n_periods is not None and ends[is_member].max() > own.n_periods:
            raise ValueError(
                f"{whose} has n_periods={own.n_periods}, but its records have "
                f"{ends[is_member].max()} periods."
            )
    return {labels_by_name[name]: own for name, own in given.items()}


def _label_conditions(play: "RepeatedPlay") -> tuple[Array, dict[Any, tuple[Any, ...]]]:
    """Number the runs' conditions, and name each by its treatment, its game, or all its labels."""
    table = play.runs[[name for name in ("study", "treatment", "game") if name in play.runs]]
    of_runs = number_groups([cells for _, cells in table.items()])
    table = table.take(first_members(of_runs))
    labels = list(table.itertuples(index=False, name=None))
    telling = [name for name in ("treatment", "game") if name in table and table[name].is_unique]
    names = table[telling[0]].tolist() if telling else labels
    return of_runs, dict(zip(names, labels))


def number_matches(play: "RepeatedPlay") -> Array:
    """Return how many matches each record's subject, or session, had played before in its game.

    Matches that were not selected count too.
    """
    if play.origin is not None:
        return number_matches(play.origin.play)[play.origin.positions]
    records = play.records
    if "match" not in records:
        return np.zeros(len(records), dtype=int)
    is_numbered = records["match"].dtype.kind == "i"
    matches = pd.Series(pd.factorize(records["match"], sort=is_numbered)[0])
    ranks = matches.groupby(number_players(play)).rank(method="dense")
    return ranks.to_numpy(dtype=int) - 1


def number_conditions(play: "RepeatedPlay") -> Array:
    """Number each record's game in one treatment of one study."""
    labels = [play.records[name] for name in ("study", "treatment") if name in play.records]
    return number_groups([play.game_numbers[play.record_places], *labels])


def number_players(play: "RepeatedPlay") -> Array:
    """Number each record's subject in one game of one treatment; without subjects, its session."""
    records = play.records
    who = ["study", "session", "treatment", *play.units.within, "subject"]
    labels = [records[name] for name in who if name in records]
    return number_groups([play.game_numbers[play.record_places], *labels])


def number_sessions(play: "RepeatedPlay") -> Array:
    """Number each record's session or matching group. Without any, a lone match's pair is one."""
    names = ["study", "session"]
    if (play.matchings != "fixed").all():
        names += ["run", "group"]
    elif "session" not in play.records and "match" not in play.records:
        names += ["run", "group", "pair"]
    labels = [play.records[name] for name in names if name in play.records]
    return number_groups([np.zeros(len(play.records), dtype=int), *labels])


def _design_of(play: "RepeatedPlay", stated: Design | None) -> Design:
    """The records show the sizes. What subjects were told is as stated, or else inferred."""
    matching = _matching_of(play) if stated is None else stated.matching
    sessions = number_sessions(play)
    matches = number_matches(play)
    n_matches = round(np.mean(largest_within(sessions, matches) + 1))
    if stated is None:
        stated = Design(**_horizon_of(play.surroundings.play, n_matches))
    return replace(
        stated,
        matching=matching,
        n_players=_players_of(play, matching, sessions, matches),
        n_sessions=sessions.max() + 1,
        n_matches=n_matches,
        noise=stated.noise or _noise_of(play, matching),
    )


def _matching_of(play: "RepeatedPlay") -> str:
    commonest = pd.Series(play.matchings[play.record_places]).mode()[0]
    if commonest in ("fixed", STRETCHES):
        return "fixed"
    return "mean" if commonest == "mean" else "random"


def _noise_of(play: "RepeatedPlay", matching: str) -> float:
    if matching == "mean":
        return 0
    noise = np.average(play.record_executed != play.record_actions, weights=play.weights)
    return min(round(noise, 3), _MOST_NOISE)


def _players_of(
    play: "RepeatedPlay", matching: str, sessions: Array, matches: Array
) -> int | tuple[int, int]:
    """Return the median size of the sessions at their fullest."""
    moments = number_groups([sessions, matches, play.record_periods])
    sizes = []
    for side in range(play.n_populations.max()):
        n_present = np.bincount(moments, play.weights * (play.record_sides == side))
        sizes.append(np.median(largest_within(sessions, n_present[moments].astype(int))))
    return as_players(sizes, matching, play.games[0])


def as_players(sizes: Sequence[float], matching: str, game: AnyGame) -> int | tuple[int, int]:
    """Round the recorded size of each population, so that everyone has somebody to meet."""
    if game.n_players > 2:
        return game.n_players * max(1, round(sizes[0] / game.n_players))
    is_one_population = len(sizes) == 1 and is_symmetric(game.payoffs)
    if matching == "mean":
        if is_one_population:
            return max(2, round(sizes[0]))
        return max(1, round(sizes[0])), max(1, round(sizes[-1]))
    if is_one_population:
        return 2 * max(1, round(sizes[0] / 2))
    n_pairs = max(1, round(max(sizes)))
    return n_pairs, n_pairs


def _horizon_of(play: "RepeatedPlay", n_matches: int) -> dict[str, Any]:
    """Take a length that most matches share as known, and others as drawn or as not announced."""
    stints = play.record_places if play.record_histories is None else play.record_histories
    lengths = largest_within(stints, play.record_periods) + 1
    if np.mean(lengths == lengths.max()) > 0.5:
        return {"n_periods": lengths.max()}
    continuation = 1 - 1 / lengths.mean()
    spread_by_chance = np.sqrt(continuation) * lengths.mean()
    is_spread = lengths.std() >= _SPREAD_BY_CHANCE * spread_by_chance
    if n_matches > 1 or (is_spread and len(np.unique(lengths)) >= _FEWEST_LENGTHS):
        return {"continuation": min(round(float(continuation), 3), MAX_CONTINUATION)}
    return {"n_periods": round(lengths.mean()), "is_end_known": False}
