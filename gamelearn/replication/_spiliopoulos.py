"""Growing and measuring all the populations of Spiliopoulos (2008)."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import pandas as pd

from gamelearn import analysis
from gamelearn._utils.typing import FilePath
from gamelearn._utils.workers import one_thread_inside, run_tasks
from gamelearn.datasets import Experiment
from gamelearn.population import DEFAULT_CHECKPOINTS, PopulationLearner
from gamelearn.replication import _spiliopoulos_tables as tables
from gamelearn.sampling import GameSampler

_VARIANTS = "exact", "diagonal"
_DEEP = 50, 50, 50
_ROBUSTNESS_GENERATIONS = 100_000
_N_STARTS = 10
_LEARNING_RATES = 0.0025, 0.005, 0.01, 0.025, 0.05
_MOST_GAMES_OBSERVED = 60_000
_FEWEST_GAMES_OBSERVED = 5_000
_ROBUSTNESS_GAMES = 5_000
_MOST_GAMES_TAUGHT = 20_000  # to each of Sgroi and Zizzo's networks
_FEWEST_GAMES_TAUGHT = 1_000
#: The agents' hidden layers, and the mix of games, of each population of Appendix E.
_APPENDIX_E = {
    "deep_10": ([_DEEP] * 10, "natural"),
    "deep_2": ([_DEEP] * 2, "natural"),
    "linear_10_balanced": ([()] * 10, "balanced"),
    "linear_2_balanced": ([()] * 2, "balanced"),
    "deep_10_balanced": ([_DEEP] * 10, "balanced"),
}


class _Setup(NamedTuple):
    """A population to grow under each gradient."""

    name: str
    settings: dict[str, Any]  # of the learner
    sampler: GameSampler


def stahl_wilson(one_shot: Experiment) -> Experiment:
    """Return the twelve games of Stahl and Wilson (1995)."""
    study = one_shot[one_shot.views["study"].isin(["sw95", "stahlwilson1995"]).to_numpy()]
    if set(study.views["game"]) != {str(game) for game in range(1, 13)}:
        raise ValueError(
            "Table XXVIII needs games 1 to 12 of a study called sw95 or stahlwilson1995."
        )
    return study


def grow(
    folder: FilePath, n_generations: int, seeds: range, *, n_jobs: int | None, progress: bool | None
) -> pd.DataFrame:
    """Grow whatever the folder lacks, and list all runs."""
    short = min(n_generations, _ROBUSTNESS_GENERATIONS)
    replicated = _populations(list(_setups(n_generations, short)), n_generations)
    # Appendix B.1: each replicate fixes the games, and the sweep varies the learner's seed.
    starts = [_Setup(f"starts_{seed}", {}, GameSampler(3, random_state=seed)) for seed in seeds]
    restarted = _populations(starts, short)
    sweeps = [
        analysis.sweep(replicated, seeds, folder, n_jobs=n_jobs, progress=progress),
        analysis.sweep(restarted, range(_N_STARTS), folder, n_jobs=n_jobs, progress=progress),
    ]
    runs = pd.concat(sweeps, ignore_index=True)
    if runs["error"].notna().any():
        raise RuntimeError(f"A population failed to grow: {runs['error'].dropna().iloc[0]}")
    return runs


def measure(
    runs: pd.DataFrame,
    seeds: range,
    people: Experiment | None,
    *,
    n_jobs: int | None,
    progress: bool | None,
) -> pd.DataFrame:
    """Return the mean and the range over replicates of every cell."""
    tasks = [
        joblib.delayed(_measure)(_paths(runs, variant, seed), variant, seed, people)
        for variant in _VARIANTS
        for seed in seeds
    ]
    cells = pd.concat(run_tasks(tasks, n_jobs, "Measuring", show=progress))
    grouped = cells.groupby(["table", "row", "column", "variant"], sort=False)["value"]
    ours = grouped.agg(ours="mean", low="min", high="max").reset_index()
    return ours.assign(ours=ours["ours"].clip(ours["low"], ours["high"]))  # a mean can round past


def _setups(n_generations: int, short: int) -> Iterator[_Setup]:
    wanted = {*tables.RULE_GENERATIONS, *DEFAULT_CHECKPOINTS}
    checkpoints = sorted(generation for generation in wanted if generation < n_generations)
    yield _Setup("homogeneous_3x3", {"checkpoints": checkpoints}, GameSampler(3))
    for name, (topologies, mix) in _APPENDIX_E.items():
        settings: dict[str, Any] = {"topologies": topologies}
        if name == "deep_10":
            settings["checkpoints"] = checkpoints
        yield _Setup(name, settings, GameSampler(2, mix=mix))
    for n in (3, 2):
        yield _Setup(f"heterogeneous_{n}x{n}", {"topologies": "heterogeneous"}, GameSampler(n))
    for rate in _LEARNING_RATES:
        settings = {"n_generations": short, "learning_rate": rate}
        yield _Setup(f"rate_{rate}", settings, GameSampler(3))


def _populations(
    setups: Sequence[_Setup], n_generations: int
) -> dict[str, tuple[PopulationLearner, GameSampler]]:
    """Return each setup's learner and games under each gradient, as a sweep takes them."""
    populations = {}
    for variant in _VARIANTS:
        usual: dict[str, Any] = {
            "n_generations": n_generations,
            "checkpoints": [],
            "softmax_gradient": variant,
        }
        for name, settings, sampler in setups:
            populations[f"{variant}/{name}"] = PopulationLearner(**(usual | settings)), sampler
    return populations


def _paths(runs: pd.DataFrame, variant: str, seed: int) -> dict[str, Path]:
    """Return the file of each population of one replicate, with all its starts."""
    paths = {}
    for run in runs.itertuples():
        run_variant, name = run.population.split("/")
        if run_variant != variant:
            continue
        if name == f"starts_{seed}":
            paths[f"start_{run.seed}"] = run.path
        elif run.seed == seed and not name.startswith("starts"):
            paths[name] = run.path
    return paths


def _measure(
    paths: dict[str, Path], variant: str, seed: int, people: Experiment | None
) -> pd.DataFrame:
    learners = {name: PopulationLearner.load(path) for name, path in paths.items()}
    with one_thread_inside():  # so that sums do not depend on the number of workers
        cells = list(_all_cells(learners, seed, people))
        if variant == "exact":  # Sgroi and Zizzo's learner has no other gradient
            n_games = learners["homogeneous_3x3"].n_generations_ // 10
            n_games = min(max(n_games, _FEWEST_GAMES_TAUGHT), _MOST_GAMES_TAUGHT)
            cells += tables.sgroi_zizzo(n_games, seed)
    return pd.DataFrame(cells, columns=["table", "row", "column", "value"]).assign(variant=variant)


def _all_cells(
    learners: dict[str, PopulationLearner], seed: int, people: Experiment | None
) -> tables.Cells:
    main = learners["homogeneous_3x3"]
    # A short run is only a trial, so fewer games will do.
    n_games = min(max(main.n_generations_ // 2, _FEWEST_GAMES_OBSERVED), _MOST_GAMES_OBSERVED)

    def observe(name: str, mix: str = "natural") -> analysis.Observation:
        sampler = GameSampler(learners[name].n_actions_, mix=mix, random_state=seed)
        return analysis.observe(learners[name], sampler.sample(n_games))

    seen = observe("homogeneous_3x3")
    several = observe("homogeneous_3x3", mix="balanced")
    yield from tables.homogeneous_3x3(seen, several, main.checkpoints_)
    yield from tables.heterogeneous_3x3(
        observe("heterogeneous_3x3"), observe("heterogeneous_3x3", mix="balanced")
    )
    yield from tables.heterogeneous_2x2(observe("heterogeneous_2x2"))
    for name, (_, mix) in _APPENDIX_E.items():
        variation = observe(name, mix)
        yield from tables.appendix_e(variation, name)
        if name == "deep_10":
            yield from tables.homogeneous_2x2(variation)
    for table, row, prefix in (
        ("B.1", "initial_weights", "start"),
        ("B.2", "learning_rates", "rate"),
    ):
        group = [learner for name, learner in learners.items() if name.startswith(prefix)]
        yield from tables.robustness(table, row, group, seen.games[:_ROBUSTNESS_GAMES])
    if people is not None:
        yield from tables.human_choices(main.checkpoints_, people)
