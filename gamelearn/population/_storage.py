"""The ``.npz`` file of a population. ``docs/formats.rst`` describes it."""

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gamelearn._utils.archives import Unusable, reading_archive, write_archive
from gamelearn._utils.checks import check_integer
from gamelearn._utils.typing import Array, FilePath
from gamelearn.games import Shape
from gamelearn.population._history import History, window_ends
from gamelearn.population._own_games import OwnGames
from gamelearn.population._parts import NotSaved, decode_part, encode_part, is_part
from gamelearn.population._snapshot import Population
from gamelearn.population._society import LIFE, NOBODY, Ledger
from gamelearn.population._solvers import Momentum, PlainSteps, SolverState
from gamelearn.population._topologies import Blueprint, Topology, check_topologies
from gamelearn.population._training import State

FORMAT = "gamelearn.population"
VERSION = 3


class Saved(NamedTuple):
    """What a file holds: a learner's state, parameters and input columns."""

    state: State
    params: dict[str, Any]
    columns: list[str]


def write_state(path: FilePath, saved: Saved) -> None:
    """Write a file of the current version."""
    state = saved.state
    blueprint = state.population.blueprint
    populations = *state.checkpoints, state.population
    header = {
        "params": saved.params,
        "columns": saved.columns,
        "topologies": blueprint.topologies,
        "shapes": state.shapes,
        "own_shapes": state.own_games.shapes,
        "sampler": state.own_games.sampler,
        "memory": blueprint.memory,
        "solver": state.solver_name,
        "learning_rate": state.learning_rate,
        "is_mortal": state.ledger.is_mortal,
        "most_equilibria": state.history.most_equilibria,
        "seed": state.seed,
        "n_sampled": state.n_sampled,
    }
    arrays = {
        "header": json.dumps(header, default=_plain),
        "generations": [population.generation for population in populations],
        "payoff_bounds": [population.payoff_bound for population in populations],
        "weights": [population.weights for population in populations],
        "ids": [population.ids for population in populations],
        "ages": [population.ages for population in populations],
        "solver_vectors": state.solver_state.vectors,
        "solver_scalars": state.solver_state.scalars,
        "history": np.array(state.history.rows),
        "lives": state.ledger.lives(),
        "meetings": state.ledger.meetings,
        **{f"games_{place}": games for place, games in enumerate(state.own_games.latest)},
    }
    write_archive(path, FORMAT, VERSION, arrays)


def read_state(path: FilePath, topologies: Any = None) -> Saved:
    """Read a file of any version so far. ``topologies`` brings back a user's own agents."""
    given = None if topologies is None else check_topologies(topologies)
    with reading_archive(path, FORMAT, VERSION) as (version, arrays):
        header = json.loads(str(arrays["header"]), object_hook=decode_part)
        if version == 1:
            _upgrade_version_1(header, arrays)
        if version <= 2:
            _upgrade_version_2(header)
        return _parse(header, arrays, given)


def _plain(value: Any) -> Any:
    """Turn a part, an array, a set or a ratio among the parameters into what JSON holds."""
    if is_part(value):
        return encode_part(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, Iterable) else float(value)


def _upgrade_version_1(header: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Version 1 had the paper's networks on one square size. It kept no accounts of wealth."""
    n_actions = header["n_actions"]
    n_agents = len(header["topologies"])
    velocity = arrays["velocity"]
    header["shapes"] = [(n_actions, n_actions)]
    header["memory"] = 0
    header["learning_rate"] = header["params"]["learning_rate"]
    header["is_mortal"] = False
    header["most_equilibria"] = n_actions
    header["solver"] = (Momentum if velocity.size else PlainSteps).__name__
    ledger = Ledger.of_founders(n_agents)
    arrays["ids"] = np.tile(ledger.living["id"], (len(arrays["generations"]), 1))
    arrays["ages"] = np.column_stack([arrays["generations"]] * n_agents).astype(np.int64)
    arrays["solver_vectors"] = velocity.reshape(-1, arrays["weights"].shape[1])
    arrays["solver_scalars"] = np.zeros((n_agents, 0))
    arrays["lives"] = ledger.living
    arrays["meetings"] = ledger.meetings


def _upgrade_version_2(header: dict[str, Any]) -> None:
    """Version 2 said nothing of the games but their shapes, and was analysed on uniform ones."""
    header["own_shapes"] = header["shapes"]
    header["sampler"] = OwnGames.uniform(header["shapes"]).sampler


def _parse(
    header: dict[str, Any], arrays: dict[str, Array], given: tuple[Topology, ...] | None
) -> Saved:
    checked = partial(_checked, arrays)
    shapes = _shapes(header["shapes"])
    topologies = _topologies(header["topologies"], given)
    blueprint = Blueprint(topologies, shapes[0], check_integer(header["memory"], "memory", 0))
    if given is not None and blueprint.n_weights != arrays["weights"].shape[1]:
        raise Unusable(
            f"holds {arrays['weights'].shape[1]:,} weights, and the topologies given have "
            f"{blueprint.n_weights:,}."
        )
    generations = [check_integer(g, "generation", 0) for g in arrays["generations"].tolist()]
    n_kept = len(generations)
    n_agents = len(topologies)
    entries = zip(
        generations,
        checked("payoff_bounds", np.float64, n_kept).tolist(),
        checked("weights", np.float32, n_kept, blueprint.n_weights),
        checked("ids", np.int64, n_kept, n_agents),
        checked("ages", np.int64, n_kept, n_agents),
    )
    *checkpoints, population = (Population(blueprint, *entry) for entry in entries)
    history = History(check_integer(header["most_equilibria"], "most_equilibria", 2), n_agents)
    n_windows = len(window_ends(population.generation))
    rows = checked("history", np.float64, n_windows, history.row_size)
    n_acquainted = n_agents if arrays["meetings"].size else 0
    meetings = checked("meetings", np.float64, 2, n_acquainted, n_acquainted)
    state = State(
        population=population,
        solver_name=str(header["solver"]),
        solver_state=SolverState(
            checked("solver_vectors", np.float32, None, blueprint.n_weights),
            checked("solver_scalars", np.float64, n_agents, None),
        ),
        learning_rate=float(header["learning_rate"]),
        seed=check_integer(header["seed"], "seed", 0),
        n_sampled=check_integer(header["n_sampled"], "n_sampled", 0),
        shapes=shapes,
        own_games=_own_games(header, arrays),
        checkpoints=tuple(checkpoints),
        history=replace(history, n_generations=population.generation, rows=tuple(rows)),
        ledger=_ledger(arrays["lives"], meetings, n_agents, bool(header["is_mortal"])),
    )
    params = dict(header["params"])
    if given is not None:
        params["topologies"] = list(given)
    elif not isinstance(params["topologies"], str):
        params["topologies"] = [t if is_part(t) else tuple(t) for t in params["topologies"]]
    return Saved(state, params, list(header["columns"]))


def _shapes(saved: list[list[int]]) -> tuple[Shape, ...]:
    return tuple(
        (check_integer(n_rows, "n_rows", 2), check_integer(n_cols, "n_cols", 2))
        for n_rows, n_cols in saved
    )


def _own_games(header: dict[str, Any], arrays: dict[str, Array]) -> OwnGames:
    shapes = _shapes(header["own_shapes"])
    latest: list[Array] = []
    while (name := f"games_{len(latest)}") in arrays:
        latest.append(_checked(arrays, name, np.float64, None, 2, None, None))
    if header["sampler"] is not None:
        return OwnGames(shapes, dict(header["sampler"]), latest)
    if [games.shape[2:] for games in latest] != list(shapes):
        raise ValueError("its latest games do not have its shapes")
    return OwnGames(shapes, latest=latest)


def _checked(arrays: dict[str, Array], name: str, dtype: type, *shape: int | None) -> Array:
    """Return an array of finite numbers; None in its shape is any length."""
    array = arrays[name]
    expected = tuple(found if n is None else n for n, found in zip(shape, array.shape))
    fits = array.dtype == dtype and array.ndim == len(shape) and array.shape == expected
    if not (fits and np.isfinite(array).all()):
        raise ValueError(f"its {name} array is damaged")
    return array


def _topologies(saved: list[Any], given: tuple[Topology, ...] | None) -> tuple[Topology, ...]:
    if given is None:
        missing = [entry.name for entry in saved if isinstance(entry, NotSaved)]
        if missing:
            raise Unusable(
                f"holds agents of your own, {missing[0]}, and files hold no code. Pass them again: "
                "PopulationLearner.load(path, topologies=[...])."
            )
        return check_topologies(saved)
    if json.dumps(given, default=_plain) != json.dumps(saved, default=_plain):
        raise Unusable(f"holds the agents {saved}; got topologies={list(given)}.")
    return given


def _ledger(lives: Array, meetings: Array, n_agents: int, is_mortal: bool) -> Ledger:
    if lives.dtype != LIFE or lives.ndim != 1:
        raise ValueError("its lives array is damaged")
    is_alive = lives["died"] == NOBODY
    living = np.sort(lives[is_alive], order="place")
    if not np.array_equal(living["place"], np.arange(n_agents)):
        raise ValueError("its lives array is damaged")
    dead = () if is_alive.all() else (lives[~is_alive],)
    return Ledger(living, dead, meetings, is_mortal)
