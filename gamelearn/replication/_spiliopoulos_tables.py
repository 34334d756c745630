"""Our side of each table of Spiliopoulos (2008), as (table, row, column, value) cells."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.stats import norm

from gamelearn import analysis
from gamelearn.analysis import Observation
from gamelearn.choice import HumanDataScorer
from gamelearn.datasets import Experiment
from gamelearn.population import Checkpoints, SgroiZizzoLearner
from gamelearn.sampling import GameSampler

Cells: TypeAlias = Iterator[tuple[str, str, str, float]]

#: The generations of Table XIX. Table XXIII also has rows for 5,000 and 850,000.
RULE_GENERATIONS = sorted(
    [*range(2_000, 202_001, 20_000), *range(300_000, 1_000_001, 100_000), 5_000, 850_000]
)
_RULE_TABLES = {"any": "XIX", 0: "XX", 1: "XXI", 2: "XXII", 3: "XXIII"}
_STAHL_WILSON_CLASSES = {
    "unique_pure": (1, 3, 5, 9, 12),
    "unique_mixed": (4, 7, 11),
    "three_pure": (2, 6, 8, 10),
}
_DOMINANCE = {"dominant": "dominance", "iterated": "iterated_dominance"}
_VARIANCE_OF_RANKS = 1.06  # of Fisher's z for Spearman's correlation, as a multiple of Pearson's
_UNIQUE_TEST_GAMES = 10_000  # for Sgroi and Zizzo's networks, with one pure equilibrium
_SEVERAL_TEST_GAMES = 5_000  # with two, and again with three


def homogeneous_2x2(seen: Observation) -> Cells:
    """Table II and section 4.3."""
    yield from _cells("II", analysis.selection_play(seen), "{n_equilibria}", "{measure}")
    yield from _cells("4.3", _dominance(seen), "all", "{measure}")


def homogeneous_3x3(seen: Observation, several: Observation, checkpoints: Checkpoints) -> Cells:
    """Sections 5.1-5.8. ``several`` is rich in games with several equilibria."""
    alike = analysis.agreement(seen)
    for statistic in ("mean", "min", "max"):
        yield from _cells("III", alike, statistic, "{n_equilibria}", statistic)
    yield from _cells("IV", analysis.equilibrium_play(seen), "joint_play", "{n_equilibria}")
    yield from _by_dominance("VI", seen, "joint_play", by_agent=False)
    yield from _cells("VIII", _dominance(seen), "all", "{measure}")
    yield from _cells("XII", analysis.mean_payoffs(seen), "payoff", "{n_equilibria}", "payoff")
    yield from _hits("XVIII", seen)
    yield from _cells("X", analysis.selection_play(several), "{n_equilibria}", "{measure}")
    rules = _with_fit(analysis.extract_rules(seen, by_class=True), ["n_equilibria"])
    is_any = rules["n_equilibria"] == "any"
    yield from _cells("XV", rules[is_any], "{heuristic}", "any", "coef")
    yield from _cells("XVII", rules[~is_any], "{heuristic}", "{n_equilibria}", "coef")
    mixed = _with_fit(analysis.mixed_rules(seen), ["model"])
    yield from _cells("XXVI", mixed, "{heuristic}", "{model}", "coef")
    generations = [generation for generation in RULE_GENERATIONS if generation in checkpoints]
    if generations:
        history = analysis.rule_history(
            checkpoints, seen.games, generations=generations, by_class=True
        )
        history = _with_fit(history, ["generation", "n_equilibria"])
        for count, in_class in history.groupby("n_equilibria", sort=False):
            yield from _cells(_RULE_TABLES[count], in_class, "{generation}", "{heuristic}", "coef")


def heterogeneous_3x3(seen: Observation, several: Observation) -> Cells:
    """Sections 5.3-5.8. ``several`` is rich in games with several equilibria."""
    yield from _cells(
        "V", analysis.equilibrium_play(seen, by_agent=True), "{psi}", "{n_equilibria}"
    )
    yield from _by_dominance("VII", seen, "{psi}", by_agent=True)
    # This table's first column fits one minus the mean probability of a dominated action.
    names = {**_DOMINANCE, "avoids_dominated": "dominance", "dominant": "dominant_action"}
    obeyed = analysis.dominance_play(seen, by_agent=True).replace({"measure": names})
    yield from _cells("IX", obeyed, "{psi}", "{measure}")
    earned = analysis.mean_payoffs(seen, by_agent=True)
    yield from _cells("XIII", earned, "{psi}", "{n_equilibria}", "payoff")
    yield from _hits("XXV", seen)
    selected = analysis.selection_play(several, by_agent=True)
    yield from _cells("XI", selected, "{psi}", "{measure}_{n_equilibria}")
    fit = analysis.sophistication_regression(seen, resample="pairings")  # as the paper does
    fit = fit.query("n_equilibria != 'any'")
    for value, row in (("coef", "{term}"), ("low", "{term}_low"), ("high", "{term}_high")):
        yield from _cells("XIV", fit, row, "{n_equilibria}", value)
    fit = fit.drop_duplicates("n_equilibria")
    yield from _cells("XIV", fit, "r_squared", "{n_equilibria}", "r_squared")
    rules = _with_fit(analysis.extract_rules(seen, by_agent=True), ["agent"])
    yield from _cells("XXIV", rules, "{psi}", "{heuristic}", "coef")
    mixed = analysis.mixed_correlation(seen, by_agent=True)
    for value in ("spearman", "spearman_support"):
        yield from _cells("XXVII", mixed, "{psi}", value, value)


def heterogeneous_2x2(seen: Observation) -> Cells:
    """Tables XXX-XXXII."""
    earned = analysis.mean_payoffs(seen, by_agent=True)
    yield from _cells("XXX", earned, "{psi}", "{n_equilibria}", "payoff")
    yield from _cells("XXXI", _dominance(seen, by_agent=True), "{psi}", "{measure}")
    mixed = analysis.mixed_correlation(seen, by_agent=True)
    yield from _cells("XXXII", mixed, "{psi}", "spearman_support", "spearman_support")


def appendix_e(seen: Observation, name: str) -> Cells:
    """One population's column of Tables XXXIII-XXXVIII."""
    yield from _cells("XXXIII", _dominance(seen), "{measure}", name)
    yield from _cells("XXXIV", analysis.equilibrium_play(seen), "{n_equilibria}", name)
    met = analysis.equilibrium_play(seen, by="n_dominant").query("n_dominant > 0")
    yield from _cells("XXXV", met.eval("probability = 100 * probability"), "{n_dominant}", name)
    yield from _cells("XXXVI", analysis.selection_play(seen), "{measure}", name)
    yield from _cells("XXXVII", analysis.mean_payoffs(seen), "{n_equilibria}", name, "payoff")
    yield from _cells("XXXVIII", analysis.mixed_correlation(seen), "spearman", name, "spearman")


def robustness(table: str, row: str, populations: Sequence[object], games: np.ndarray) -> Cells:
    """Appendix B.1 or B.2: how alike the populations' mean play is."""
    alike = analysis.agreement(populations, games).iloc[0]
    yield table, row, "min_spearman", alike["min"]
    yield table, row, "mean_difference", alike["mean_difference"]


def human_choices(checkpoints: Checkpoints, people: Experiment) -> Cells:
    """Table XXVIII, for Stahl and Wilson (1995), in the paper's classes of games."""
    for row, games in _STAHL_WILSON_CLASSES.items():
        in_class = people[people.views["game"].astype(int).isin(games).to_numpy()]
        search = HumanDataScorer(checkpoints, centre=False, pooled=True).fit(in_class)
        found = {
            "spearman": search.in_sample_score_,
            **search.best_params_,
            "held_out": search.held_out_score_,
        }
        for column in "spearman", "held_out":
            found[f"{column}_low"], found[f"{column}_high"] = _interval(found[column], len(games))
        for column, value in found.items():
            yield "XXVIII", row, column, value


def _interval(correlation: float, n_games: int) -> tuple[float, float]:
    """Return a rough 95% interval by Fisher's transformation. A game has two free shares."""
    reach = norm.isf(0.025) * np.sqrt(_VARIANCE_OF_RANKS / (2 * n_games - 3))
    with np.errstate(divide="ignore"):  # a perfect correlation
        centre = np.arctanh(correlation)
    return np.tanh(centre - reach), np.tanh(centre + reach)


def sgroi_zizzo(n_games: int, seed: int) -> Cells:
    """Section 2.2: two networks taught on different games."""
    sampler = GameSampler(3, mix=1, random_state=seed)
    first = SgroiZizzoLearner(random_state=2 * seed).fit(sampler.sample(n_games))
    second = SgroiZizzoLearner(random_state=2 * seed + 1).fit(sampler.sample(n_games))
    unique = sampler.sample(_UNIQUE_TEST_GAMES)
    for tolerance in (0.05, 0.5):
        yield "2.2", "sgroi_zizzo", f"within_{tolerance}", first.score(unique, tolerance=tolerance)
    hits = analysis.heuristic_hits(first, unique).set_index(["n_equilibria", "heuristic"])
    yield "2.2", "sgroi_zizzo", "level2", hits.loc[("any", "level2"), "modal"]
    for count in (2, 3):
        games = sampler.set_params(mix=count).sample(_SEVERAL_TEST_GAMES)
        first_picks = first.predict_proba(games).argmax(axis=1)
        second_picks = second.predict_proba(games).argmax(axis=1)
        is_nash_action = analysis.observe(first, games).is_nash.max(axis=2)
        places = np.arange(len(games))
        both_pick_nash = is_nash_action[places, first_picks] & is_nash_action[places, second_picks]
        agree = first_picks == second_picks
        yield "2.2", "sgroi_zizzo", f"same_of_{count}", agree[both_pick_nash].mean()


def _cells(
    table: str, frame: pd.DataFrame, row: str, column: str, value: str = "probability"
) -> Cells:
    """Name the cell of each line by filling the templates ``row`` and ``column`` from it.

    Beside the frame's columns, a template may use ``{psi}``, the paper's name for the agent.
    """
    for record in frame.to_dict("records"):
        record["psi"] = f"psi{record.get('agent', 0) + 1}"
        yield table, row.format_map(record), column.format_map(record), record[value]


def _dominance(seen: Observation, *, by_agent: bool = False) -> pd.DataFrame:
    obeyed = analysis.dominance_play(seen, by_agent=by_agent)
    return obeyed.assign(measure=obeyed["measure"].map(_DOMINANCE)).dropna(subset="measure")


def _by_dominance(table: str, seen: Observation, row: str, *, by_agent: bool) -> Cells:
    """The paper says "dominant", but its figures fit "dominated", so both are given."""
    columns = {"n_dominant": "dominant_{n_dominant}", "n_dominated": "dominated_{n_dominated}"}
    for count, column in columns.items():
        met = analysis.equilibrium_play(seen, by=count, by_agent=by_agent)
        yield from _cells(table, met, row, column)


def _hits(table: str, seen: Observation) -> Cells:
    hits = analysis.heuristic_hits(seen).eval("percent = 100 * modal")
    return _cells(table, hits, "{n_equilibria}", "{heuristic}", "percent")


def _with_fit(rules: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Keep the identified coefficients, and add each regression's fit as one more."""
    fits = rules.drop_duplicates(keys).assign(heuristic="pseudo_r2", coef=lambda f: f["pseudo_r2"])
    return pd.concat([rules[rules["identified"]], fits])
