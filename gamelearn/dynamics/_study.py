"""The usual estimates, tests and ranking of an experiment with repeated play."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd
from sklearn.base import clone

from gamelearn._utils.random import resolve_seed
from gamelearn._utils.tables import format_pvalue
from gamelearn._utils.typing import Array, Seed
from gamelearn._utils.warning import each_warning_once
from gamelearn.choice import pick
from gamelearn.datasets import RepeatedPlay, number_groups
from gamelearn.dynamics._arena import Initial, initial_name
from gamelearn.dynamics._automata import make_strategies
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._comparison import horse_race
from gamelearn.dynamics._ewa import EWA, FictitiousPlay, Reinforcement, SelfTuningEWA
from gamelearn.dynamics._history_model import HistoryModel
from gamelearn.dynamics._impulses import ImpulseMatching
from gamelearn.dynamics._replay import Replay, replay
from gamelearn.dynamics._rules import LBRIAE, ErevRoth, MentalReplicator
from gamelearn.estimation import (
    Fits,
    LikelihoodModel,
    Mixture,
    Question,
    ResultsTable,
    answer_questions,
    held_out_units,
    likelihood_ratio_test,
    treatment_questions,
)

USUAL_RULES = "EWA", "reinforcement", "fictitious play", "self-tuning EWA", "impulse matching"
_AS_PUBLISHED = {"eps": 0.0, "n0": 1.0}
_SPECIAL_CASES = {
    "reinforcement": "reinforcement (delta = rho = 0)",
    "fictitious play": "fictitious play (delta = 1, rho = phi)",
}
_N_FOLDS = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class PlayFit(Fits):
    """Several rules, fitted to one experiment. All figures but the ranking are in-sample.

    Attributes
    ----------
    data : RepeatedPlay
    models : dict of fitted models
    tests : DataFrame
        As in :class:`~gamelearn.choice.StudyFit`.
    ranking : DataFrame or None
        The :func:`horse_race` of the rules and of :class:`HistoryModel`, each with one set of
        parameters for all treatments. None if there is only one unit to hold out.
    hold_out : str
        The unit that the ranking holds out.
    replays : list
        Each population's observed and simulated shares, in each game and treatment.
    """

    data: RepeatedPlay
    ranking: pd.DataFrame | None
    hold_out: str
    replays: list[Replay]

    def table(self, digits: int = 3) -> ResultsTable:
        """Return the rules side by side, with the subjects and the tests of EWA's special cases."""
        table = super().table(digits)
        lines = {}
        if "subject" in self.data.records:
            n_subjects = _count(held_out_units(self.data, "subject"))
            lines["Subjects"] = dict.fromkeys(self.models, f"{n_subjects:,}")
        notes = list(table.notes)
        if any(isinstance(model, Dynamic) for model in self.models.values()):
            notes.append("Precisions are per unit of payoff.")
        pvalues = self._pvalues_against_ewa()
        if pvalues:
            lines["p against EWA"] = pvalues
            notes.append("p is from a likelihood-ratio test that allows for any clusters.")
        more = pd.DataFrame(list(lines.values()), index=list(lines), columns=table.frame.columns)
        return ResultsTable(pd.concat([table.frame, more.fillna("")]), tuple(notes))

    def _pvalues_against_ewa(self) -> dict[str, str]:
        tested = self.tests.dropna(subset="pvalue")
        pvalue_of = dict(zip(tested["hypothesis"], tested["pvalue"]))
        return {
            name: format_pvalue(pvalue_of[hypothesis])
            for name, hypothesis in _SPECIAL_CASES.items()
            if hypothesis in pvalue_of
        }

    def by_period(self) -> pd.DataFrame:
        """Return each action's ``observed`` and ``simulated`` share in each period, for each rule.

        The simulations repeat the experiment from its start, and see none of the real play. 80% of
        them lie between ``low`` and ``high``.
        """
        tables = [population.to_frame() for population in self.replays]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["model"])


@each_warning_once()
def fit_play(
    play: RepeatedPlay,
    names: Sequence[str] = USUAL_RULES,
    *,
    matching: str = "auto",
    initial: Initial = "uniform",
    free: Sequence[str] = (),
    cooperate: str = "C",
    by: str | None = None,
    cluster: str | None = "auto",
    hold_out: str | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> PlayFit:
    """Estimate, test, rank and simulate the literature's rules, as ``gamelearn fit`` does.

    Parameters
    ----------
    play : RepeatedPlay
    names : sequence of str, optional
        Among "EWA", "reinforcement", "fictitious play", "self-tuning EWA" and "impulse matching",
        which are the default, "mental replicator", "Erev-Roth", "LBRIAE", and "strategies", which
        is the mixture of :func:`make_strategies` with one tremble.
    matching, initial
        See :class:`Dynamic`. "actual" cannot be simulated, and is refused.
    free : sequence of {"eps", "n0"}, default=()
        In the five default rules these are 0 and 1, unless they are named here.
    cooperate : str, default="C"
        The cooperative action of "strategies".
    by, cluster
        See :class:`~gamelearn.estimation.LikelihoodModel`.
    hold_out : str, optional
        By default runs, or subjects if there are under five runs or a subject is in several.
    random_state, n_jobs, progress
        See :func:`horse_race`.

    Returns
    -------
    PlayFit

    Examples
    --------
    >>> truth = Reinforcement(matching="random", initial="uniform", eps=0)
    >>> play = truth.simulate_play([[0, 90], [60, 0]], n_players=8, random_state=0)
    >>> fit = fit_play(play, ["EWA", "fictitious play"])
    >>> fit.tests[["hypothesis", "df"]]
                                   hypothesis  df
    0  fictitious play (delta = 1, rho = phi)   2
    """
    if initial_name(initial) == "actual":
        raise ValueError("initial='actual' cannot be simulated; fit such a rule on its own.")
    if unknown := sorted(set(free) - set(_AS_PUBLISHED)):
        raise ValueError(f"free must be among {list(_AS_PUBLISHED)}; got {unknown}.")
    if matching == "fixed" and (play.names_partners & (play.matchings != "fixed")).any():
        warnings.warn(
            "The records show partners who change, but matching='fixed' simulates pairs that last. "
            "If partners change between supergames, name those with columns={'match': ...}.",
            stacklevel=3,  # past the decorator
        )
    seed = resolve_seed(random_state)
    pooled = pick(_estimable_rules(matching, initial, free, cooperate), names)
    models = {
        name: clone(model).set_params(by=by, cluster=cluster).fit(play)
        for name, model in pooled.items()
    }
    tests = answer_questions(_questions(models, play))

    hold_out = hold_out or _usual_hold_out(play)
    ranking = None
    n_folds = min(_count(held_out_units(play, hold_out)), _N_FOLDS)
    if n_folds > 1:
        rivals = {**pooled, "history model": HistoryModel(matching=matching, random_state=0)}
        ranking = horse_race(
            rivals,
            play,
            hold_out=hold_out,
            n_splits=n_folds,
            random_state=seed,
            n_jobs=n_jobs,
            progress=progress,
        )
    rules = {name: model for name, model in models.items() if isinstance(model, Dynamic)}
    replays = list(replay(rules, play, seed)) if rules else []
    return PlayFit(
        data=play, models=models, tests=tests, ranking=ranking, hold_out=hold_out, replays=replays
    )


def _estimable_rules(
    matching: str, initial: Initial, free: Sequence[str], cooperate: str
) -> dict[str, LikelihoodModel]:
    published = EWA, Reinforcement, FictitiousPlay, SelfTuningEWA, ImpulseMatching
    rules: dict[str, Dynamic] = {}
    for name, kind in zip(USUAL_RULES, published):
        held = {
            parameter: value
            for parameter, value in _AS_PUBLISHED.items()
            if parameter in kind.parameters and parameter not in free
        }
        rules[name] = kind(fixed=held)
    rules |= {"mental replicator": MentalReplicator(), "Erev-Roth": ErevRoth(), "LBRIAE": LBRIAE()}
    for rule in rules.values():
        rule.set_params(matching=matching, initial=initial)
    strategies = make_strategies(cooperate)
    for strategy in strategies.values():
        strategy.set_params(matching=matching)
    return {**rules, "strategies": Mixture(strategies, shared=["eps"])}


def _questions(models: dict[str, LikelihoodModel], play: RepeatedPlay) -> Iterator[Question]:
    for name, hypothesis in _SPECIAL_CASES.items():
        if "EWA" in models and name in models:
            test = partial(likelihood_ratio_test, models[name], models["EWA"])
            yield Question("EWA", hypothesis, "likelihood ratio", test)
    for name, model in models.items():
        yield from treatment_questions(name, model, play)


def _count(*labels: Array) -> int:
    """Count the distinct combinations of some labels of the records."""
    return int(number_groups(labels).max()) + 1


def _usual_hold_out(play: RepeatedPlay) -> str:
    if "subject" not in play.records:
        return "run"
    subjects = held_out_units(play, "subject")
    n_subjects = _count(subjects)
    is_in_several_runs = _count(subjects, play.record_places) > n_subjects
    if len(play) >= _N_FOLDS and not is_in_several_runs:
        return "run"
    return "subject" if n_subjects > 1 else "run"
