"""Growing many populations, in parallel, with finished runs kept on disk."""

import copy
import re
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import joblib
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning

from gamelearn._utils.checks import check_integer
from gamelearn._utils.progress import progress_bar
from gamelearn._utils.typing import FilePath
from gamelearn.analysis._fingerprint import fingerprint
from gamelearn.population import PopulationLearner
from gamelearn.sampling import GameStream

_LONGEST_STEM = 60  # of a population's name in that of a file


class _Run(NamedTuple):
    population: str
    seed: int
    path: Path
    learner: PopulationLearner
    stream: GameStream


def sweep(
    populations: Mapping[str, tuple[PopulationLearner, GameStream]],
    seeds: Iterable[int],
    folder: FilePath,
    *,
    n_jobs: int | None = None,
    progress: bool | None = None,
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
    progress : bool, optional
        Whether to show a bar. By default a screen gets one after a second.

    Returns
    -------
    DataFrame
        Columns ``population``, ``seed``, ``path`` for :meth:`PopulationLearner.load`, and
        ``error``. A run that failed has an error and no path, gives a warning, and is tried
        again by the next call.

    Examples
    --------
    >>> from gamelearn import GameSampler
    >>> grid = {"pair": (PopulationLearner([(5,), ()], n_generations=100), GameSampler(2))}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     runs = sweep(grid, [0, 1], folder)
    ...     [PopulationLearner.load(path).n_generations_ for path in runs["path"]]
    [100, 100]
    """
    seeds = list(dict.fromkeys(check_integer(seed, "Each of seeds", 0) for seed in seeds))
    runs = _plan(populations, seeds, folder)
    Path(folder).mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()  # an unwritable folder fails before any training

    missing = [run for run in runs if not run.path.exists()]
    parallel = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    jobs = (joblib.delayed(_grow)(run.path, run.learner, run.stream) for run in missing)
    errors = {}
    with progress_bar("Growing", len(missing), show=progress, unit="run") as bar:
        for path, outcome in parallel(jobs):
            if isinstance(outcome, str):
                errors[path] = outcome
            else:
                outcome.save(path)
            bar.update()
    if errors:
        message = f"{len(errors)} of {len(runs)} runs failed, one with {min(errors.values())}"
        warnings.warn(message, FitFailedWarning, stacklevel=2)
    records = [
        (run.population, run.seed, None if run.path in errors else run.path, errors.get(run.path))
        for run in runs
    ]
    return pd.DataFrame(records, columns=["population", "seed", "path", "error"])


def _plan(
    populations: Mapping[str, tuple[PopulationLearner, GameStream]],
    seeds: list[int],
    folder: FilePath,
) -> list[_Run]:
    """List the runs, each with its file and its own copies of the learner and the stream."""
    runs = []
    for name, pair in populations.items():
        if not _is_learner_and_stream(pair):
            raise TypeError(
                f"populations[{name!r}] must be a (PopulationLearner, GameStream) pair."
            )
        template, stream = pair
        stem = re.sub(r"[^A-Za-z0-9]+", "_", str(name))[:_LONGEST_STEM]
        for seed in seeds:
            learner = clone(template).set_params(random_state=seed)
            path = Path(folder, f"{stem}-{seed}-{fingerprint(learner, stream)}.npz")
            runs.append(_Run(name, seed, path, learner, copy.deepcopy(stream)))
    return runs


def _is_learner_and_stream(pair: object) -> bool:
    if not (isinstance(pair, tuple) and len(pair) == 2):
        return False
    return type(pair[0]) is PopulationLearner and isinstance(pair[1], GameStream)


def _grow(
    path: Path, learner: PopulationLearner, stream: GameStream
) -> tuple[Path, PopulationLearner | str]:
    """Return the path with the fitted learner, or with the text of its error."""
    try:
        return path, learner.fit(stream)
    except Exception as error:  # one failed run must not stop the others
        return path, f"{type(error).__name__}: {error}"
