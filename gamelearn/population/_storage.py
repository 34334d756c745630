"""The ``.npz`` file of a population. ``docs/formats.rst`` describes it."""

import json
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np

from gamelearn._utils.checks import check_integer
from gamelearn._utils.files import atomic_write, check_archive
from gamelearn._utils.typing import Array, FilePath
from gamelearn.population._history import History, window_ends
from gamelearn.population._network import count_weights
from gamelearn.population._snapshot import Population
from gamelearn.population._topologies import check_topologies
from gamelearn.population._training import State

FORMAT, VERSION = "gamelearn.population", 1

_READ_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, MemoryError),
    *(KeyError, IndexError, TypeError, ValueError, SyntaxError, OSError, TokenError),
)


def write_state(path: FilePath, state: State, params: dict[str, Any], columns: list[str]) -> None:
    """Write a learner's parameters, state and input columns."""
    populations = *state.checkpoints, state.population
    header = {
        "params": params,
        "columns": columns,
        "topologies": state.population.topologies,
        "n_actions": state.population.n_actions,
        "seed": state.seed,
        "n_sampled": state.n_sampled,
    }
    with atomic_write(path) as file:
        np.savez(
            file,
            format=FORMAT,
            version=VERSION,
            header=json.dumps(header, default=_plain),
            generations=[population.generation for population in populations],
            payoff_bounds=[population.payoff_bound for population in populations],
            weights=[population.weights for population in populations],
            velocity=state.velocity,
            history=np.array(state.history.rows),
        )


def read_state(path: FilePath) -> tuple[State, dict[str, Any], list[str]]:
    """Read what :func:`write_state` wrote."""
    with Path(path).open("rb") as file:
        try:
            _check_whole(file)
            file.seek(0)
            with np.load(file, allow_pickle=False) as arrays:
                if "format" not in arrays or str(arrays["format"]) != FORMAT:
                    raise ValueError("it is an archive of something else")
                if (version := int(arrays["version"])) <= VERSION:
                    return _parse(arrays)
        except _READ_ERRORS as error:
            raise ValueError(f"{path} is not a whole gamelearn population file: {error}") from None
    raise ValueError(
        f"{path} has format version {version}, which is newer than this gamelearn reads "
        f"({VERSION}). Upgrade gamelearn."
    )


def _check_whole(file: BinaryIO) -> None:
    """Test the checksums. numpy stops reading an array where its header says, and misses them."""
    if not zipfile.is_zipfile(file):
        raise ValueError("it is not an .npz archive, or it is truncated")
    with zipfile.ZipFile(file) as archive:
        check_archive(archive)
        if (damaged := archive.testzip()) is not None:
            raise ValueError(f"its {damaged.removesuffix('.npy')} array is damaged")


def _plain(value: Any) -> Any:
    """Turn an array, a set or a ratio among the parameters into something that JSON holds."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, Iterable) else float(value)


def _parse(arrays: Any) -> tuple[State, dict[str, Any], list[str]]:
    header = json.loads(str(arrays["header"]))
    n_actions = check_integer(header["n_actions"], "n_actions", 2)
    topologies = check_topologies(header["topologies"], n_actions)
    generations = [check_integer(g, "generation", 0) for g in arrays["generations"].tolist()]
    n_weights = count_weights(topologies, n_actions)

    def checked(name: str, dtype: type, *shapes: tuple[int, ...]) -> Array:
        array = arrays[name]
        if array.dtype != dtype or array.shape not in shapes or not np.isfinite(array).all():
            raise ValueError(f"its {name} array is damaged")
        return array

    bounds = checked("payoff_bounds", np.float64, (len(generations),)).tolist()
    weights = checked("weights", np.float32, (len(generations), n_weights))
    *checkpoints, population = (
        Population(topologies, n_actions, *entry) for entry in zip(generations, bounds, weights)
    )
    row_size = History(n_actions, len(topologies)).row_size
    rows = checked("history", np.float64, (len(window_ends(population.generation)), row_size))
    state = State(
        population,
        checked("velocity", np.float32, (0,), (n_weights,)),
        check_integer(header["seed"], "seed", 0),
        check_integer(header["n_sampled"], "n_sampled", 0),
        tuple(checkpoints),
        History(n_actions, len(topologies), population.generation, tuple(rows)),
    )
    params = dict(header["params"])
    if not isinstance(params["topologies"], str):
        params["topologies"] = [tuple(topology) for topology in params["topologies"]]
    return state, params, list(header["columns"])
