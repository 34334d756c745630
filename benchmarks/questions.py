"""The open questions of Spiliopoulos (2008), each over ten seeds; see docs/questions.rst.

Name some of them to run only those. Each prints its table and draws docs/_static/question_*.png.
"""

import sys
from collections.abc import Callable
from itertools import permutations
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats

from gamelearn import GameSampler, PopulationLearner, analysis
from gamelearn.games import make_symmetric, swap_players
from gamelearn.population import PovertyDeath, RandomDeath, Turnover
from gamelearn.sampling import GameStream
from gamelearn.solvers import dominant_actions

SEEDS = range(10)
TEST_SEED, OTHER_SEEDS = 2008, 1000
PICTURES = Path(__file__).parents[1] / "docs" / "_static"

#: One seed's values, by measure and condition. The first measure is the one that is drawn.
Values = dict[tuple[str, str | int], float]


def solvers(seed: int) -> Values:
    """Does the solver change what is learned? Each is compared with plain steps on another seed."""
    games = GameSampler(3, random_state=TEST_SEED).sample(20_000)

    def grow(random_state: int, **settings: object) -> analysis.Observation:
        learner = PopulationLearner(n_generations=300_000, random_state=random_state, **settings)
        return analysis.observe(learner.fit(GameSampler(3)), games)

    plain = grow(OTHER_SEEDS + seed).row.mean(axis=0)
    conditions = {
        "plain steps": {},
        "momentum 0.5": {"momentum": 0.5},
        "Adam": {"solver": "adam"},
        "variable step": {"solver": "variable_step"},
        "conjugate gradients": {"solver": "conjugate_gradient"},
    }
    values: Values = {}
    for name, settings in conditions.items():
        seen = grow(seed, **settings)
        hits = analysis.heuristic_hits(seen).set_index(["n_equilibria", "heuristic"])["modal"]
        correlation = stats.spearmanr(seen.row.mean(axis=0).ravel(), plain.ravel()).statistic
        values["Spearman correlation with plain steps", name] = correlation
        values["joint play", name] = analysis.equilibrium_play(seen).loc[0, "probability"]
        values["modal action is level 1's", name] = hits["any", "level1"]
        values["modal action is level 2's", name] = hits["any", "level2"]
    return values


class FirstDies(Turnover):
    def deaths(self, society, rng):
        return [0]


def newcomer(seed: int) -> Values:
    """Does a newcomer learn faster than a founder did at its age, and is it exploited?"""
    experience, ages = 300_000, (3_000, 10_000, 30_000)
    sampler, games = GameSampler(3), GameSampler(3, random_state=TEST_SEED).sample(20_000)
    kept = [*ages, *(experience + age for age in ages)]
    learner = PopulationLearner(n_generations=experience - 1, checkpoints=kept, random_state=seed)
    learner.fit(sampler).set_params(turnover=FirstDies()).partial_fit(sampler, n_generations=1)
    learner.set_params(turnover=None).partial_fit(sampler, n_generations=max(ages))

    dominant = dominant_actions(games)
    values: Values = {}
    for age in ages:
        young, old = learner.checkpoints_[age], learner.checkpoints_[experience + age]
        founders = young.agent_proba(games).mean(axis=0)
        lead = old.agent_proba(games)[0] - founders
        veterans_as_col = old.agent_proba(swap_players(games))[1:].mean(axis=0)
        earned = np.einsum("gi,gij,gj->g", lead, games[:, 0], veterans_as_col)
        payoffs = analysis.pairing_payoffs(old, games).query("n_equilibria == 'any'")
        among_veterans = payoffs.query("agent > 0 and opponent > 0")["payoff"].mean()
        measures = {
            "payoff against veterans: newcomer minus founder": earned.mean(),
            "dominant action: newcomer minus founder": lead[dominant].mean(),
            "a veteran's payoff: against the newcomer minus against a veteran": (
                payoffs.query("opponent == 0")["payoff"].mean() - among_veterans
            ),
            "payoff against veterans: newcomer minus veteran": (
                payoffs.query("agent == 0")["payoff"].mean() - among_veterans
            ),
        }
        values |= {(measure, f"age {age:,}"): value for measure, value in measures.items()}
    return values


def aversion_to_losses(learner: PopulationLearner) -> float:
    """How much more often a safe action beats a fair gamble if the gamble can lose."""
    rng, n_games = np.random.default_rng(TEST_SEED), 10_000
    games = rng.uniform(-1, 1, (n_games, 2, 2, 2))
    stakes, safe, each = (
        rng.uniform(-0.5, 0.5, n_games),
        rng.integers(2, size=n_games),
        range(n_games),
    )
    games[each, 0, safe] = 0
    games[each, 0, 1 - safe] = np.column_stack([stakes, -stakes])
    only_gains = games.copy()
    only_gains[:, 0] += 0.5
    difference = learner.predict_proba(games) - learner.predict_proba(only_gains)
    return difference[each, safe].mean()


def poverty(seed: int) -> Values:
    """Does death by poverty breed an aversion to losses?"""
    n_agents, n_generations = 20, 200_000

    def grow(turnover: Turnover | None) -> PopulationLearner:
        learner = PopulationLearner(
            [(20, 20)] * n_agents, n_generations=n_generations, turnover=turnover, random_state=seed
        )
        return learner.fit(GameSampler(2))

    learners = {
        "no death": grow(None),
        "poverty": grow(PovertyDeath(endowment=2)),
        "poverty, with upkeep and heirs": grow(PovertyDeath(2, upkeep=0.35, inherit=True)),
    }
    lifespan = n_agents * n_generations / len(learners["poverty, with upkeep and heirs"].agents_)
    learners["as many random deaths, with heirs"] = grow(RandomDeath(lifespan, inherit=True))
    aversion = [aversion_to_losses(learner) for learner in learners.values()]
    values: Values = {("aversion to losses", name): a for name, a in zip(learners, aversion)}
    values["effect of poverty", "against no death"] = aversion[1] - aversion[0]
    values["effect of poverty", "against random deaths"] = aversion[2] - aversion[3]
    for name, learner in learners.items():
        values["deaths", name] = len(learner.agents_) - n_agents
    return values


#: The ranks of the row player's payoffs, where the first action is to cooperate.
DILEMMA, STAG_HUNT = np.array([[2, 0], [3, 1]]), np.array([[3, 0], [2, 1]])


def social_games(ranks: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return symmetric games with these ranks and shuffled actions, and the cooperative one."""
    payoffs = np.sort(rng.uniform(-1, 1, (len(ranks), 4)), axis=1)
    matrices = np.take_along_axis(payoffs, ranks.reshape(-1, 4), axis=1).reshape(-1, 2, 2)
    cooperative = rng.integers(2, size=len(ranks))
    matrices[cooperative == 1] = matrices[cooperative == 1, ::-1, ::-1]
    return make_symmetric(matrices), cooperative


class SocialGames(GameStream):
    def draw(self, positions, rng):
        return social_games(rng.choice([DILEMMA, STAG_HUNT], len(positions)), rng)[0]


def cooperation_rate(learner: PopulationLearner, ranks: np.ndarray) -> float:
    """The chance of cooperating, over all rounds between two random agents."""
    n_games = 2_000
    games, cooperative = social_games(
        np.tile(ranks, (n_games, 1, 1)), np.random.default_rng(TEST_SEED)
    )
    first = learner.agent_proba(games)
    if not learner.memory:
        return first[:, range(n_games), cooperative].mean()
    after = np.array(
        [
            [learner.agent_proba(games, last_actions=(own, other)) for other in (0, 1)]
            for own in (0, 1)
        ]
    )
    rates = []
    for a, b in permutations(range(len(first)), 2):
        joint = np.einsum("gi,gj->gij", first[a], first[b])
        for _ in range(learner.n_rounds):
            rates.append(joint.sum(axis=2)[range(n_games), cooperative].mean())
            joint = np.einsum("gkl,klgi,lkgj->gij", joint, after[:, :, a], after[:, :, b])
    return np.mean(rates)


def cooperation(seed: int) -> Values:
    """Do agents who choose partners, or who remember, cooperate more?"""
    n_plays = 200_000
    conditions = {
        "random partners": {},
        "chosen partners": {"matching": "partner"},
        "five rounds": {"n_rounds": 5},
        "five rounds, with memory": {"n_rounds": 5, "memory": 1},
    }
    values: Values = {}
    for grown_on, stream in ("uniform games", GameSampler(2)), ("these games", SocialGames()):
        learners = [
            PopulationLearner(random_state=seed, **settings).partial_fit(
                stream, n_generations=n_plays // settings.get("n_rounds", 1)
            )
            for settings in conditions.values()
        ]
        for games, ranks in ("stag hunts", STAG_HUNT), ("dilemmas", DILEMMA):
            measure = f"cooperation in {games}, grown on {grown_on}"
            rates = [cooperation_rate(learner, ranks) for learner in learners]
            values |= {(measure, name): rate for name, rate in zip(conditions, rates)}
            random, chosen, rounds, memory = rates
            values[f"effect on {measure}", "of choosing"] = chosen - random
            values[f"effect on {measure}", "of memory"] = memory - rounds
    return values


def levels(seed: int) -> Values:
    """Do Equivariant agents pass through level 1 and level 2?"""
    generations = np.geomspace(100, 1_000_000, 33).round().astype(int).tolist()
    learner = PopulationLearner("equivariant", checkpoints=generations, random_state=seed)
    games = GameSampler(3, random_state=TEST_SEED).sample(10_000)
    rules = analysis.rule_history(learner.fit(GameSampler(3)), games)
    weights = rules.pivot(index="generation", columns="heuristic", values="coef")
    values: Values = {}
    for level in range(1, 5):
        path = weights[f"level{level}"]
        values |= {(f"level {level}", generation): coef for generation, coef in path.items()}
    values["generation of level 1's peak", ""] = weights["level1"].idxmax()
    is_ahead = weights["level2"] > weights["level1"]
    values["generation from which level 2 leads level 1", ""] = is_ahead.idxmax()
    values["level 2 leads level 1 at the end", ""] = float(is_ahead.iloc[-1])
    return values


def over_seeds(question: Callable[[int], Values]) -> pd.DataFrame:
    """Return each value's mean over the seeds, and the half-width of its 95% t interval."""
    runs = pd.DataFrame(Parallel(-1)(map(delayed(question), SEEDS)))
    margin = stats.t(len(runs) - 1).ppf(0.975) * runs.sem()
    table = pd.DataFrame({"mean": runs.mean(), "margin": margin})
    return table.set_axis(pd.MultiIndex.from_tuples(table.index))


def draw_points(table: pd.DataFrame, ax: plt.Axes) -> None:
    measure = table.index[0][0]
    points = table.loc[measure][::-1]
    ax.errorbar(points["mean"], points.index, xerr=points["margin"], fmt="o", capsize=3)
    ax.set_xlabel(measure[0].upper() + measure[1:])
    ax.margins(y=0.2)
    ax.locator_params(axis="x", nbins=6)
    ax.grid(axis="x", alpha=0.3)


def draw_levels(table: pd.DataFrame, ax: plt.Axes) -> None:
    for level, style in zip(range(1, 5), ("-", "--", "-.", ":")):
        path = table.loc[f"level {level}"]
        generation, mean, margin = path.index.astype(int), path["mean"], path["margin"]
        ax.plot(generation, mean, style, label=f"level {level}")
        ax.fill_between(generation, mean - margin, mean + margin, alpha=0.3)
    ax.set(xscale="log", xlabel="Generation", ylabel="Weight in the logit")
    ax.legend(frameon=False)


if __name__ == "__main__":
    questions = {q.__name__: q for q in (solvers, newcomer, poverty, cooperation, levels)}
    for name in sys.argv[1:] or questions:
        table = over_seeds(questions[name])
        print(questions[name].__doc__, table.to_string(float_format="{:.4f}".format), sep="\n")
        is_path = name == "levels"
        figure, ax = plt.subplots(figsize=(6.4, 3.2 if is_path else 2), layout="constrained")
        (draw_levels if is_path else draw_points)(table, ax)
        figure.savefig(PICTURES / f"question_{name}.png", dpi=110)
