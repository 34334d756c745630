"""Fit the weights of PretrainedModel to eleven studies.

Usage: python benchmarks/pretrain.py DATA

DATA holds tidy tables: nine studies in human/, and one each in subjects/callaway and
subjects/stewart. This rewrites gamelearn/choice/data/pretrained.npz.
"""

import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gamelearn.choice._intervals import best_concentration, concentration_fit
from gamelearn.choice._pretraining import Pretraining, digests
from gamelearn.choice._voting import SUBJECTS, evidence, make_lesson, newborn, predict_shares, train
from gamelearn.datasets import Experiment, as_experiment, gather, read_experiment
from gamelearn.population import Network

TARGET = Path(__file__).parents[1] / "gamelearn" / "choice" / "data" / "pretrained.npz"
ONLINE = "zpeg25", "callaway"
# The most that a large study weighs. The eight small ones together weigh about 85.
MOST_WEIGHT = {"zpeg25": 120, "callaway": 120, "stewart": 30}
N_NETWORKS, N_UNITS = 5, 24
N_STEPS, LEARNING_RATE = 600, 0.02
PENALTY = 0.001  # on the squared weights, against the mean loss
SEED = 0


def read_studies(folder: Path) -> Experiment:
    """Return the counts of all studies as one experiment, whose views name their study."""
    nine = read_experiment(folder / "human")
    tables = folder / "subjects" / "callaway"
    callaway = read_experiment(tables / "games.csv", tables / "counts.csv")
    stewart = read_experiment(folder / "subjects" / "stewart")
    data = as_experiment(
        [*nine.games, *callaway.games, *stewart.games],
        [*nine.counts, *callaway.counts, *stewart.counts],
    )
    names = [*nine.views["study"], *["callaway"] * len(callaway), *["stewart"] * len(stewart)]
    data.views["study"] = names
    return data


def studies_of(data: Experiment) -> np.ndarray:
    return data.views["study"].to_numpy()


def without(data: Experiment, study: str) -> Experiment:
    """Leave out a study, and the copies of its games in all others."""
    return data[~np.isin(data.copies, data.copies[studies_of(data) == study])]


def fit_networks(data: Experiment) -> Network:
    studies, weights = studies_of(data), evidence(data)
    for study, most in MOST_WEIGHT.items():
        if (total := weights[studies == study].sum()) > most:
            weights[studies == study] *= most / total
    subjects = np.where(np.isin(studies, ONLINE), SUBJECTS["online"], SUBJECTS["lab"])
    lesson = make_lesson(data, subjects, np.tile(weights, (N_NETWORKS, 1)))
    rng = np.random.default_rng(SEED)
    start = newborn(lesson, N_UNITS, rng)
    with threadpool_limits(1):
        return train(
            start,
            [np.zeros_like(layer) for layer in start],
            lesson,
            penalty=PENALTY * weights.sum(),
            n_steps=N_STEPS,
            learning_rate=LEARNING_RATE,
            rng=rng,
        )


def fit_without_each(data: Experiment) -> dict[str, Network]:
    studies = pd.unique(studies_of(data))
    tasks = [joblib.delayed(fit_networks)(without(data, study)) for study in studies]
    return dict(zip(studies, joblib.Parallel(-1)(tasks)))


def fit_concentration(data: Experiment, held_out: dict[str, Network]) -> float:
    """Measure the error of the networks that went without each study. All studies weigh alike."""
    fits = []
    for study, networks in held_out.items():
        part = data[studies_of(data) == study]
        proba = [predict_shares(networks, games, SUBJECTS[None]) for _, games in part.batches]
        fits.append((concentration_fit(part.counts, gather(part.batches, proba)), len(part)))
    return best_concentration(lambda value: sum(fit(value) / n_views for fit, n_views in fits))


def games_seen(data: Experiment) -> np.ndarray:
    return np.unique(np.concatenate([digests(games) for _, games in data.batches]))


def main(folder: str) -> None:
    data = read_studies(Path(folder))
    concentration = fit_concentration(data, fit_without_each(data))
    Pretraining(fit_networks(data), concentration, games_seen(data)).save(TARGET)
    print(f"{data}: concentration {concentration:.1f}, {TARGET.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(*sys.argv[1:])
