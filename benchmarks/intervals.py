"""How often 95% intervals hold the truth, and how often a placebo is significant at 5%.

Usage: python benchmarks/intervals.py {estimates,gaps} [N_STUDIES]

The simulated subjects keep a type, so their choices are not independent.
"""

import sys
import warnings
from functools import partial

import joblib
import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import chi2, norm, poisson
from sklearn.base import clone

from gamelearn import choice
from gamelearn.datasets import Experiment, as_experiment, as_play
from gamelearn.dynamics import MentalReplicator
from gamelearn.estimation import Mixture, cross_validate, equality_test, likelihood_ratio_test

GAMES = np.random.default_rng(0).integers(0, 101, (12, 2, 3, 3))
PRECISION, TAU = 10.0, 1.5
SHARES = {"uniform": 0.25, "level 1": 0.45, "level 2": 0.3}
SESSION_LIKENESS = 15  # a session's shares of types vary like those of so many subjects


class HierarchyLevel(choice.ParametricModel):
    """One level of the cognitive hierarchy, written from its definition."""

    def shares(self, games, params):
        payoffs = games[:, 0], games[:, 1].mT
        plays = [[np.full(side.shape[:2], 1 / side.shape[1])] for side in payoffs]
        for level in range(1, params["level"] + 1):
            weights = poisson.pmf(range(level), TAU)
            beliefs = [np.average(side, axis=0, weights=weights) for side in plays[::-1]]
            for side, matrix, belief in zip(plays, payoffs, beliefs):
                side.append(softmax(PRECISION * np.einsum("gij,gj->gi", matrix, belief), axis=1))
        return plays[0][-1]


LEVELS = [HierarchyLevel().with_values({"level": level}) for level in range(8)]
LEVEL_SHARES = poisson.pmf(range(8), TAU) / poisson.cdf(7, TAU)
TYPES = [m.with_values({"precision": PRECISION}) for m in choice.make_types(SHARES).values()]


def people(types, shares, n_subjects, n_sessions, rng) -> Experiment:
    """Draw subjects, and give half of them, or half of the sessions, a placebo."""
    if n_sessions is None:
        drawn = rng.choice(len(types), n_subjects, p=shares)
    else:
        mixes = rng.dirichlet(SESSION_LIKENESS * np.array(shares), n_sessions)
        drawn = np.concatenate(
            [rng.choice(len(types), n_subjects // n_sessions, p=m) for m in mixes]
        )
    data = choice.simulate_subjects([types[k] for k in drawn], GAMES, random_state=rng)
    unit = data.records["subject"]
    if n_sessions is not None:
        data.records["session"] = unit = (unit - 1) // (n_subjects // n_sessions)
    data.records["arm"] = unit % 2
    return data


def groups(n_runs, rng):
    """Draw runs of repeated play in which each group has a response of its own."""
    game = [[20, 0, 60], [0, 60, 0], [10, 25, 25]]
    rules = [MentalReplicator(nu=nu) for nu in rng.uniform(0.02, 0.08, n_runs)]
    play = as_play(game, [rule.simulate(game, 1, random_state=rng)[0] for rule in rules])
    play.records["arm"] = play.records["run"] % 2
    return play


hierarchy = partial(people, LEVELS, LEVEL_SHARES)
typed = partial(people, TYPES, list(SHARES.values()))
HIERARCHY = choice.CognitiveHierarchy(), {"tau": TAU, "precision": PRECISION}
LEVEL_K = choice.LevelK(2), {"precision": PRECISION, "share_1": 0.45, "share_2": 0.3}
MIXTURE = (
    Mixture(choice.make_types(SHARES), shared=["precision"]),
    {"precision": PRECISION, **{f"share[{name}]": share for name, share in SHARES.items()}},
)
DESIGNS = {
    "hierarchy, 100 subjects": (partial(hierarchy, 100, None), *HIERARCHY),
    "hierarchy, 30 subjects": (partial(hierarchy, 30, None), *HIERARCHY),
    "hierarchy, 10 sessions of 16": (partial(hierarchy, 160, 10), *HIERARCHY),
    "level-k, 100 subjects": (partial(typed, 100, None), *LEVEL_K),
    "mixture, 100 subjects": (partial(typed, 100, None), *MIXTURE),
    "replicator, 12 groups": (partial(groups, 12), MentalReplicator(fixed=["beta", "eps"]), {}),
}


def study(design: str, seed: int) -> dict[tuple[str, str], float]:
    draw, model, truth = DESIGNS[design]
    data, outcomes = draw(np.random.default_rng(seed)), {}
    with warnings.catch_warnings(action="ignore"):
        pooled = clone(model).fit(data)
        apart = clone(model).set_params(by="arm").fit(data)
    intervals = pooled.conf_int()
    naive_errors = np.sqrt(np.diag(pooled.covariance_.naive(np.eye(len(intervals)))))
    for (name, line), naive_error in zip(intervals.iterrows(), naive_errors):
        if name in truth:
            is_held = line["low"] <= truth[name] <= line["high"]
            is_near = abs(line["estimate"] - truth[name]) <= norm.isf(0.025) * naive_error
            has_interval = line["status"] == "ok"
            outcomes[f"covers {name}", "default"] = is_held if has_interval else np.nan
            outcomes[f"covers {name}", "no clusters"] = is_near if has_interval else np.nan
    for name, test in ("ratio", partial(likelihood_ratio_test, pooled)), ("Wald", equality_test):
        try:
            result = test(apart)
        except ValueError:  # an estimate has no standard error
            continue
        outcomes[f"placebo, {name}", "default"] = result.pvalue < 0.05
        if name == "ratio":
            outcomes["placebo, ratio", "no clusters"] = chi2.sf(result.statistic, result.df) < 0.05
    if "tau" in truth:
        held = clone(model).set_params(fixed={"tau": TAU}).fit(data)
        result = likelihood_ratio_test(held, pooled)
        outcomes["true tau rejected, ratio", "default"] = result.pvalue < 0.05
    return outcomes


def estimates(n_studies: int) -> None:
    for design in DESIGNS:
        tasks = (joblib.delayed(study)(design, seed) for seed in range(n_studies))
        outcomes = pd.DataFrame(joblib.Parallel(-1)(tasks), dtype=float)
        outcomes.columns = pd.MultiIndex.from_tuples(outcomes.columns)
        table = outcomes.mean().unstack()
        table["no answer"] = outcomes.isna().mean().unstack()["default"]
        print(design, table.round(3).to_string(), "", sep="\n", flush=True)


def gap(n_games: int, seed: int) -> np.ndarray:
    """Return the held-out loss of one wrong model over another's, with its interval."""
    rng = np.random.default_rng(seed)
    games = rng.integers(0, 101, (n_games, 2, 3, 3))
    counts = rng.multinomial(40, choice.HaruvyStahl().predict_proba(games))
    models = {"level 1": choice.PlayerType("level 1"), "equilibrium": choice.NoisyEquilibrium()}
    worse = cross_validate(models, as_experiment(games, counts)).iloc[1]
    interval = worse[["low", "gap", "high"]].to_numpy(dtype=float)
    return interval if worse["model"] == "equilibrium" else -interval[::-1]


def gaps(n_studies: int) -> None:
    for n_games in 3, 5, 8, 20:
        tasks = (joblib.delayed(gap)(n_games, seed) for seed in range(n_studies))
        low, estimate, high = np.transpose(joblib.Parallel(-1)(tasks))
        truth = estimate.mean()
        print(f"{n_games} games: {np.mean((low <= truth) & (truth <= high)):.3f}", flush=True)


if __name__ == "__main__":
    job, *size = sys.argv[1:]
    {"estimates": estimates, "gaps": gaps}[job](int(size[0]) if size else 400)
