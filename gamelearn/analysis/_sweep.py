"""Growing many populations, in parallel, with finished runs kept on disk."""

import copy
import pickle
import re
import sys
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning

from gamelearn._utils.checks import check_integer
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.typing import FilePath
from gamelearn.population import Agent, Matching, PopulationLearner, Solver, Turnover
from gamelearn.sampling import GameSampler, GameStream

_PARTS = "solver", "matching", "turnover", "n_rounds", "memory"


def sweep(
    populations: Mapping[str, tuple[PopulationLearner, GameStream]],
    seeds: Iterable[int],
    folder: FilePath,
    *,
    n_jobs: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Grow each population from each seed, and save every run in a folder.

    A run whose file exists is not repeated, so the same call finishes a sweep that was killed.
    A file's name holds a hash of the settings, so changed settings never meet an old run.
    Of a part that you wrote, it sees the name and the attributes, not the code.
    Results do not depend on the workers, which may be a Dask cluster's: they need no access to
    the folder.

    Parameters
    ----------
    populations : mapping of str to (PopulationLearner, GameStream)
        Each seed becomes the learner's ``random_state``. A sampler with a seed of its own gives
        all of them the same games.
    seeds : iterable of int
    folder : path-like
    n_jobs : int, optional
        The number of workers, as in joblib.
    progress : bool, default=False
        Show a progress bar.

    Returns
    -------
    DataFrame
        Columns ``population``, ``seed``, ``path`` for :meth:`PopulationLearner.load`, and
        ``error``. A run that failed has an error and no path, gives a warning, and is tried
        again by the next call.

    Examples
    --------
    >>> grid = {"pair": (PopulationLearner([(5,), ()], n_generations=100), GameSampler(2))}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     runs = sweep(grid, [0, 1], folder)
    ...     [PopulationLearner.load(path).n_generations_ for path in runs["path"]]
    [100, 100]
    """
    seeds = list(dict.fromkeys(check_integer(seed, "Each of seeds", 0) for seed in seeds))
    runs = {}
    for name, pair in populations.items():
        if not _is_learner_and_stream(pair):
            raise TypeError(
                f"populations[{name!r}] must be a (PopulationLearner, GameStream) pair."
            )
        for seed in seeds:
            learner = clone(pair[0]).set_params(random_state=seed)
            stem = re.sub(r"[^A-Za-z0-9]+", "_", str(name))[:60]
            path = Path(folder, f"{stem}-{seed}-{_fingerprint(learner, pair[1])}.npz")
            runs[name, seed] = path, learner, copy.deepcopy(pair[1])
    Path(folder).mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()  # an unwritable folder fails before any training

    missing = [run for run in runs.values() if not run[0].exists()]
    parallel = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    finished = parallel(joblib.delayed(_grow)(*run) for run in missing)
    errors = {}
    for path, outcome in progress_bar(
        finished, "Growing", len(missing), disable=not progress, unit="run"
    ):
        if isinstance(outcome, str):
            errors[path] = outcome
        else:
            outcome.save(path)
    if errors:
        message = f"{len(errors)} of {len(runs)} runs failed, one with {min(errors.values())}"
        warnings.warn(message, FitFailedWarning, stacklevel=2)
    records = [
        (name, seed, None if path in errors else path, errors.get(path))
        for (name, seed), (path, _, _) in runs.items()
    ]
    return pd.DataFrame(records, columns=["population", "seed", "path", "error"])


def _is_learner_and_stream(pair: Any) -> bool:
    if not (isinstance(pair, tuple) and len(pair) == 2):
        return False
    return type(pair[0]) is PopulationLearner and isinstance(pair[1], GameStream)


def _grow(path: Path, learner: PopulationLearner, sampler: GameStream) -> tuple[Path, Any]:
    try:
        return path, learner.fit(sampler)
    except Exception as error:  # one failed run must not stop the others
        return path, f"{type(error).__name__}: {error}"


def _fingerprint(learner: PopulationLearner, stream: GameStream) -> str:
    """Hash the settings.

    Users' folders of finished runs rely on the result staying the same. So parts that are left at
    their defaults do not count, and the default learning rate counts as its value.
    """
    params = {name: _described(value) for name, value in learner.get_params(deep=False).items()}
    defaults = PopulationLearner().get_params()
    for name in _PARTS:
        if params[name] == defaults[name]:
            del params[name]
    if params["learning_rate"] is None and "solver" not in params:
        params["learning_rate"] = Solver.default_learning_rate
    if isinstance(stream, GameSampler):
        settings = copy.deepcopy(stream.get_params())
        if settings.get("distribution") is not None:
            settings["distribution"].random_state = 0  # it holds numpy's global state, which moves
        if type(stream) is not GameSampler:
            settings["class"] = type(stream).__qualname__
    else:
        settings = _described(stream)
    mix = list(getattr(stream, "class_proba_", []))
    # Text, unlike a pickle, does not depend on which equal values are the same object.
    with np.printoptions(threshold=sys.maxsize):
        return joblib.hash([repr(params), settings, mix])[:12]


def _described(value: Any) -> Any:
    """Replace each part by its class and a hash of its attributes, which its repr may not show."""
    if isinstance(value, list | tuple) and any(isinstance(entry, Agent) for entry in value):
        return [_described(entry) for entry in value]
    if not isinstance(value, Agent | Solver | Matching | Turnover | GameStream):
        return value
    kind = type(value)
    attributes = {
        name: attribute
        for name, attribute in vars(value).items()
        if not isinstance(getattr(kind, name, None), cached_property)
    }
    try:
        return kind.__qualname__, joblib.hash(attributes)
    except pickle.PicklingError as error:
        raise TypeError(
            f"sweep tells runs apart by the attributes of {kind.__name__}, and cannot hash them. "
            f"Replace a lambda by a named function. {error}"
        ) from None
