"""Each paper's figures, with ours beside them."""

from dataclasses import dataclass

import pandas as pd

from gamelearn._utils.checks import check_integer
from gamelearn._utils.random import resolve_seed
from gamelearn._utils.typing import FilePath, Seed
from gamelearn.datasets import Experiment
from gamelearn.population import MAX_GENERATIONS, Checkpoints, PopulationLearner
from gamelearn.replication import _haruvy_stahl, _spiliopoulos
from gamelearn.replication._published import beside_published


@dataclass(frozen=True, eq=False)
class Replication:
    """Our figures beside those of Spiliopoulos (2008).

    Attributes
    ----------
    comparison : DataFrame
        Columns ``paper``, ``table``, ``row``, ``column``, ``variant`` (the softmax gradient),
        ``published``, ``ours`` (the mean over replicates), and their range ``low`` to ``high``.
    runs : DataFrame
        Every grown population, as :func:`~gamelearn.analysis.sweep` lists them.
    """

    comparison: pd.DataFrame
    runs: pd.DataFrame

    def load(self, population: str, variant: str = "exact") -> PopulationLearner:
        """Return the first replicate of a population, such as "homogeneous_3x3"."""
        chosen = self.runs[self.runs["population"] == f"{variant}/{population}"]
        if chosen.empty:
            raise ValueError(f"No run is called {variant}/{population}; see the runs attribute.")
        return PopulationLearner.load(chosen["path"].iloc[0])


def replicate_spiliopoulos(
    folder: FilePath,
    *,
    n_generations: int = 1_000_000,
    n_replicates: int = 5,
    one_shot: Experiment | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Replication:
    """Grow the populations of Spiliopoulos (2008) under both gradients, and compute its tables.

    Parameters
    ----------
    folder : path-like
        Keeps the populations, so that a second call does not grow them again.
    n_generations : int, default=1_000_000
    n_replicates : int, default=5
    one_shot : Experiment, optional
        Data that hold Stahl and Wilson (1995) as the study "sw95" or "stahlwilson1995", for
        Table XXVIII.
    n_jobs : int, optional
        The number of workers, as in joblib. It does not change the result.
    progress : bool, optional
        Whether to show a bar. By default a screen gets one after a second.

    Returns
    -------
    Replication
    """
    check_integer(n_generations, "n_generations", 1, MAX_GENERATIONS)
    seeds = range(check_integer(n_replicates, "n_replicates", 1, 1000))
    people = None if one_shot is None else _spiliopoulos.stahl_wilson(one_shot)
    runs = _spiliopoulos.grow(folder, n_generations, seeds, n_jobs=n_jobs, progress=progress)
    ours = _spiliopoulos.measure(runs, seeds, people, n_jobs=n_jobs, progress=progress)
    return Replication(beside_published("spiliopoulos", ours), runs)


def replicate_haruvy_stahl(
    checkpoints: Checkpoints,
    *,
    one_shot: Experiment | None = None,
    n_paths: int = 50_000,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Compute Table 2's log-likelihoods and Table 4 of Haruvy and Stahl (2000).

    The dynamics were reconstructed from these tables, so agreement with them is in-sample. Added
    to the paper's initial conditions are "period0_sampled", "population" (the last checkpoint as
    it stands) and, given one-shot data, "fine_tuned".

    Parameters
    ----------
    checkpoints : Checkpoints
        Of a population that plays 3x3 games.
    one_shot : Experiment, optional
        Choices to fine-tune on. Copies of the paper's five games are left out.
    n_paths : int, default=50_000
    random_state : int or numpy generator, default=0

    Returns
    -------
    DataFrame
        The columns of :attr:`Replication.comparison`. ``variant`` is the dynamic and initial
        condition, and ``low`` to ``high`` the 95% Monte Carlo interval. The column ``ll`` leaves
        out game 13's central run, as the paper does, and ``ll_all_runs`` counts it.
    """
    seed = resolve_seed(random_state)
    initials = _haruvy_stahl.first_period_models(checkpoints, one_shot, seed)
    return beside_published("haruvy-stahl", _haruvy_stahl.our_figures(initials, n_paths, seed))
