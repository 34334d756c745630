"""The subjects that it takes to find the true model, in separating games and in random ones.

Usage: python benchmarks/separating.py

Each model in turn is the truth. Its subjects play all ten games, and all models are fitted anew.
The verdict is right if the truth has the lowest AIC. The subjects are not those that the search
assumed: their precision is a quarter lower at the median, and varies among them.
"""

import time

import joblib
import numpy as np
from sklearn.base import clone

from gamelearn.choice import CognitiveHierarchy, LevelK, LogitQRE, make_types, simulate_subjects
from gamelearn.estimation import only_for_scoring
from gamelearn.planning import separating_games

CONTESTS = {
    "QRE, hierarchy, level-k": [
        LogitQRE(utility="rescaled").with_values({"precision": 5}),
        CognitiveHierarchy().with_values({"tau": 1.5, "precision": 8}),
        LevelK(2).with_values({"precision": 8, "share_1": 0.45, "share_2": 0.3}),
    ],
    "level 1, level 2, Nash": [
        kind.with_values({"precision": 3})
        for kind in make_types(["level 1", "level 2", "nash"]).values()
    ],
}
SUBJECTS = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256
ACCURACY, N_EXPERIMENTS, N_SETS = 0.9, 40, 5


def accuracy(models: list, games: np.ndarray, n_subjects: int, rng: np.random.Generator) -> float:
    verdicts = []
    for place, model in enumerate(models):
        values = model.values()
        truth = model.with_values(
            {**values, "precision": 0.75 * values["precision"], "sd(precision)": 0.5}
        )
        for _ in range(N_EXPERIMENTS):
            data = simulate_subjects([truth] * n_subjects, games, random_state=rng)
            with only_for_scoring():
                aic = [clone(rival).fit(games, data.counts).aic_ for rival in models]
            verdicts.append(np.argmin(aic) == place)
    return np.mean(verdicts)


def subjects_needed(models: list, games: np.ndarray, seed: int) -> float:
    """Bisect the list of sizes."""
    rng = np.random.default_rng(seed)
    low, high = 0, len(SUBJECTS)
    while low < high:
        middle = (low + high) // 2
        if accuracy(models, games, SUBJECTS[middle], rng) >= ACCURACY:
            high = middle
        else:
            low = middle + 1
    return SUBJECTS[low] if low < len(SUBJECTS) else np.inf


if __name__ == "__main__":
    for name, models in CONTESTS.items():
        start = time.perf_counter()
        sets = {"separating": [separating_games(models, random_state=n) for n in range(N_SETS)]}
        print(f"{name}: a search takes {(time.perf_counter() - start) / N_SETS:.1f} s")
        sets["random"] = np.random.default_rng(0).integers(10, size=(N_SETS, 10, 2, 3, 3))
        for kind, games in sets.items():
            tasks = [joblib.delayed(subjects_needed)(models, g, n) for n, g in enumerate(games)]
            needed = joblib.Parallel(-1)(tasks)
            print(f"  {kind}: {sorted(needed)}, median {np.median(needed):g}", flush=True)
