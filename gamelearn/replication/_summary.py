"""The headline figures of one population."""

import pandas as pd

from gamelearn import analysis
from gamelearn.games import shape_name
from gamelearn.population import PAPER_GENERATIONS, POPULATIONS, PopulationLearner
from gamelearn.replication._published import load_published

_PAPER_RATE = 0.01
_PAPER_SETTINGS = {
    "solver": "sgd",
    "momentum": 0,
    "matching": "random",
    "turnover": None,
    "n_rounds": 1,
}

_DOMINANT = "Plays its dominant action"
_ITERATED = "Best reply to a dominant action"
_RISK = "Risk-dominant share when risk and payoff dominance differ"
_PAYOFF = "Payoff, games with 1 pure equilibrium"
_ALIKE = "Mean Spearman correlation between agents"
_LEVEL2 = "Likeliest action is level-2's"
_FIRST = f"{_ITERATED}, first agent"
_LAST = f"{_ITERATED}, last agent"


def _joint(count: int) -> str:
    noun = "equilibrium" if count == 1 else "equilibria"
    return f"Joint equilibrium play, games with {count} pure {noun}"


# The table, row and column where the paper prints each figure, by population and game size.
_PLACES = {
    ("homogeneous", 2): {
        _joint(1): ("XXXIV", "1", "deep_10"),
        _joint(2): ("XXXIV", "2", "deep_10"),
        _DOMINANT: ("4.3", "all", "dominance"),
        _ITERATED: ("4.3", "all", "iterated_dominance"),
        _RISK: ("II", "2", "rd_share"),
        _PAYOFF: ("XXXVII", "1", "deep_10"),
    },
    ("homogeneous", 3): {
        **{_joint(count): ("IV", "joint_play", str(count)) for count in (1, 2, 3)},
        _DOMINANT: ("VIII", "all", "dominance"),
        _ITERATED: ("VIII", "all", "iterated_dominance"),
        _RISK: ("X", "2", "rd_share"),
        _PAYOFF: ("XII", "payoff", "1"),
        _ALIKE: ("III", "mean", "any"),
        _LEVEL2: ("XVIII", "any", "level2"),
    },
    ("heterogeneous", 2): {
        _FIRST: ("XXXI", "psi1", "iterated_dominance"),
        _LAST: ("XXXI", "psi10", "iterated_dominance"),
    },
    ("heterogeneous", 3): {
        _FIRST: ("IX", "psi1", "iterated_dominance"),
        _LAST: ("IX", "psi10", "iterated_dominance"),
        _LEVEL2: ("XXV", "any", "level2"),
    },
}


def summarize(learner: PopulationLearner) -> pd.DataFrame:
    """Return what a population learned, in games like its own, beside the paper's figures.

    Parameters
    ----------
    learner : fitted PopulationLearner

    Returns
    -------
    DataFrame
        Columns ``figure``, ``ours`` (an expected value over fresh games) and ``paper``. The last
        is NaN unless the settings are the paper's: one of its two populations, uniform 2x2 or
        3x3 games, its rules of play and of learning, and a million generations. Of several
        shapes, all but the first get one line.
    """
    seen = analysis.observe(learner)
    met = analysis.equilibrium_play(seen).set_index("n_equilibria")["probability"]
    obeyed = analysis.dominance_play(seen, by_agent=True).set_index(["measure", "agent"])
    iterated = obeyed.loc["iterated", "probability"]
    selected = analysis.selection_play(seen).set_index(["n_equilibria", "measure"])
    hits = analysis.heuristic_hits(seen).set_index(["n_equilibria", "heuristic"])
    most_equilibria = min(3, *learner.shapes_[0])
    ours = {
        **{_joint(count): met[count] for count in met.index[:most_equilibria]},
        _DOMINANT: obeyed.loc["dominant", "probability"].mean(),
        _ITERATED: iterated.mean(),
        _RISK: selected.loc[(2, "rd_share"), "probability"],
        _PAYOFF: analysis.mean_payoffs(seen).set_index("n_equilibria").loc[1, "payoff"],
        _ALIKE: analysis.agreement(seen).loc[0, "mean"],
        _LEVEL2: hits.loc[("any", "level2"), "modal"],
    }
    if any(topology != learner.topologies_[0] for topology in learner.topologies_):
        ours |= {_FIRST: iterated.iloc[0], _LAST: iterated.iloc[-1]}
    population = learner.checkpoints_.last
    for shape in learner.shapes_[1:]:
        elsewhere = analysis.equilibrium_play(learner, population.test_games(shape))
        ours[f"{_joint(1)}, {shape_name(shape)}"] = elsewhere.loc[0, "probability"]
    table = pd.DataFrame({"figure": list(ours), "ours": list(ours.values())})
    return table.assign(paper=table["figure"].map(_paper_figures(learner)).astype(float))


def _paper_figures(learner: PopulationLearner) -> dict[str, float]:
    names = [name for name, agents in POPULATIONS.items() if agents == learner.topologies_]
    if not names or not _is_grown_as_in_paper(learner):
        return {}
    published = load_published("spiliopoulos").set_index(["table", "row", "column"])["published"]
    places = _PLACES.get((names[0], learner.n_actions_), {})
    figures = {figure: published[place] for figure, place in places.items()}
    if _LEVEL2 in figures:
        figures[_LEVEL2] /= 100  # it is printed in percent
    return figures


def _is_grown_as_in_paper(learner: PopulationLearner) -> bool:
    square = learner.n_actions_, learner.n_actions_
    own_games = learner.checkpoints_.last.own_games
    return (
        all(getattr(learner, name) == value for name, value in _PAPER_SETTINGS.items())
        and learner.shapes_ == (square,)
        and (own_games is None or own_games.are_uniform)
        and learner.n_generations_ == PAPER_GENERATIONS
        and learner.learning_rate_ == _PAPER_RATE
    )
