"""What the pretrained dynamic knows before it meets a user's data, and where that ends."""

import json
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from gamelearn._utils.typing import Array
from gamelearn.datasets import Design
from gamelearn.dynamics._agreement import find_agreement
from gamelearn.games import is_symmetric

_ROOM = 1.25  # times the largest number that it learned from is still like it


class Pretraining(NamedTuple):
    """The contents of the file that ``benchmarks/pretrain_dynamic.py`` writes."""

    credit: str
    values: dict[str, float]
    errors: dict[str, float]  # for each kind of game, as in ``likely_shares``
    held_out: list[dict[str, Any]]  # the error in each study, and that of guessing
    situations: list[str]
    largest: dict[str, float]

    def error_in(self, game: Array) -> float:
        """Return the variance of a share's miss in a new study, over ``share * (1 - share)``."""
        return self.errors[error_class(game)]

    def unfamiliar(self, game: Array, design: Design) -> list[str]:
        """Say how a game and a design are unlike those that it learned from."""
        sentences = [
            f"The pretrained dynamic learned from no {situation}."
            for situation in situations(game, design)
            if situation not in self.situations
        ]
        for name, size in sizes(game, design).items():
            if size > _ROOM * self.largest[name]:
                sentences.append(
                    f"The pretrained dynamic learned from at most {self.largest[name]:g} {name}, "
                    f"and this has {size:g}."
                )
        return sentences


@cache
def shipped_pretraining() -> Pretraining:
    """Read the package's own file."""
    path = files("gamelearn.dynamics") / "data" / "pretrained.json"
    return Pretraining(**json.loads(path.read_text("utf-8")))


def error_class(game: Array) -> str:
    """Studies differ most where play can go one way or another, and less where it stays mixed."""
    agreement = find_agreement(game)
    return "with an agreement" if agreement.gain and not agreement.takes_turns else "other"


def situations(game: Array, design: Design) -> list[str]:
    """Name what an experiment is a case of."""
    who = "in fixed pairs" if design.has_partners else "under random matching"
    symmetry = "symmetric" if is_symmetric(game) else "asymmetric"
    kind = _kind_of_game(game)
    names = [f"{symmetry} {kind} {who}"]
    if max(game.shape[1:]) > 2:
        names.append(f"{kind} and more than two actions {who}")
    if design.n_matches > 1:
        names.append(f"study of several matches of a {kind} {who}")
    elif design.continuation is not None:
        names.append("study of a single match with a chance of continuing")
    if design.noise:
        names.append(f"study of noise in a {kind} {who}")
    if design.has_partners and design.mean_periods < 2:
        names.append("study whose matches last under two periods")
    return names


def sizes(game: Array, design: Design) -> dict[str, float]:
    """Measure an experiment."""
    horizon = "periods" if design.continuation is None else "expected periods in a drawn match"
    return {
        "actions": max(game.shape[1:]),
        "matches": design.n_matches,
        horizon: round(design.mean_periods, 1),
        "percent of noise": round(100 * design.noise, 1),
    }


def _kind_of_game(game: Array) -> str:
    agreement = find_agreement(game)
    if not agreement.has_pure_equilibrium:
        return "game with only mixed equilibria"
    if agreement.takes_turns:
        return "game with rival equilibria"
    if not agreement.gain:
        return "game with nothing to agree on"
    if not agreement.temptation:
        return "game with an equilibrium that suits both"
    return "game with a dilemma"
