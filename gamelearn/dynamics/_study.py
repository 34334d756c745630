"""The usual estimates, tests and ranking of an experiment with repeated play."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from gamelearn._utils.progress import progress_bar
from gamelearn._utils.random import resolve_seed
from gamelearn._utils.typing import Seed
from gamelearn._utils.warning import each_warning_once
from gamelearn.choice import pick
from gamelearn.datasets import RepeatedPlay, lie_within
from gamelearn.dynamics._arena import Initial, initial_name
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._catalogue import RULES_BY_TITLE
from gamelearn.dynamics._conditional import ConditionalCooperation, RepeatLast
from gamelearn.dynamics._ewa import EWA
from gamelearn.dynamics._history_model import HistoryModel
from gamelearn.dynamics._replay import Replay, replay
from gamelearn.dynamics._strategies import make_strategies
from gamelearn.dynamics._traits import strategy_summary
from gamelearn.estimation import Fits, Mixture, fit_models, held_out_units, held_values

USUAL_RULES = "EWA", "reinforcement", "fictitious play", "self-tuning EWA", "impulse matching"
_FOR_GROUPS = "EWA with habits", "conditional cooperation", "repeat last choice"
_FEWEST_RUNS = 5  # to hold out


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class PlayFit(Fits):
    """The :class:`~gamelearn.estimation.Fits` of repeated play, with their simulations.

    Attributes
    ----------
    replays : list
        Each population's observed and simulated shares, in each game and treatment.
    traits : DataFrame or None
        The :func:`strategy_summary` of the mixture of strategies, if that was fitted.
    """

    data: RepeatedPlay
    replays: list[Replay]
    traits: pd.DataFrame | None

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
    names: Sequence[str] | None = None,
    *,
    matching: str = "auto",
    initial: Initial = "auto",
    habits: bool = False,
    free: Sequence[str] = (),
    constrain_n0: bool = False,
    cooperate: str = "C",
    strategies: str | Sequence[str] = "dalbo2011",
    horizon: int | None = None,
    hold_out: str | None = None,
    random_state: Seed = 0,
    **options: Any,
) -> PlayFit:
    """Estimate, test, rank and simulate the literature's rules, as ``gamelearn fit`` does.

    Parameters
    ----------
    play : RepeatedPlay
    names : sequence of str, optional
        Among "EWA", "reinforcement", "fictitious play", "self-tuning EWA" and "impulse matching",
        which are the default, "mental replicator", "Erev-Roth", "LBRIAE", and "strategies", which
        is the mixture of :func:`make_strategies` with one tremble. In groups of more than two, "EWA
        with habits", "conditional cooperation" and "repeat last choice" replace impulse matching
        in the default.
    matching, initial, habits
        See :class:`Dynamic`. "actual" cannot be simulated, and is refused.
    free, constrain_n0
        See :class:`EWA`. They apply to each rule that has such parameters.
    cooperate, strategies, horizon
        For "strategies": see :func:`make_strategies`, whose ``names`` is ``strategies``.
    hold_out : str, optional
        By default runs, or subjects if there are under five runs or a subject is in several.
        "none" skips the ranking, which takes most of the time.
    random_state, **options
        Those of :func:`~gamelearn.estimation.fit_models`, such as ``by`` and ``cluster``. By
        default each rule's precision varies by subject; ``random=()`` pools them.

    Returns
    -------
    PlayFit

    Examples
    --------
    >>> from gamelearn.dynamics import Reinforcement
    >>> truth = Reinforcement(matching="random", initial="uniform", eps=0)
    >>> play = truth.simulate_play([[0, 90], [60, 0]], n_players=8, random_state=0)
    >>> fit = fit_play(play, ["EWA", "fictitious play"])
    >>> fit.tests[["hypothesis", "df"]]
                                   hypothesis  df
    0  fictitious play (delta = 1, rho = phi)   2
    """
    if initial_name(initial) == "actual":
        raise ValueError("initial='actual' cannot be simulated; fit such a rule on its own.")
    if unknown := sorted(set(free) - {"eps", "n0"}):
        raise ValueError(f"free must be among ['eps', 'n0']; got {unknown}.")
    if matching == "fixed" and (play.names_partners & (play.matchings != "fixed")).any():
        warnings.warn(
            "The records show partners who change, but matching='fixed' simulates pairs that last. "
            "If partners change between supergames, name those with columns={'match': ...}.",
            stacklevel=3,  # past the decorator
        )
    settings: dict[str, Any] = {"matching": matching, "initial": initial}
    rules = {title: kind(**settings, habits=habits) for title, kind in RULES_BY_TITLE.items()}
    rules["conditional cooperation"] = ConditionalCooperation(**settings, habits=habits)
    rules["EWA with habits"] = EWA(**settings, habits=True)
    rules["repeat last choice"] = RepeatLast(**settings)
    for rule in rules.values():
        rule.set_params(free=tuple(name for name in free if name in held_values(rule.parameters)))
        if "n0" in rule.parameters:
            rule.set_params(constrain_n0=constrain_n0)
    if names is None:
        names = _usual_rules(play, habits=habits)
    automata = make_strategies(cooperate, names=strategies, horizon=horizon)
    types = {name: strategy.set_params(matching=matching) for name, strategy in automata.items()}
    models = pick({**rules, "strategies": Mixture(types, shared=["eps"])}, names)
    if "strategies" not in models and (strategies != "dalbo2011" or horizon is not None):
        raise ValueError("strategies and horizon are for the model 'strategies'; name it too.")
    models["history model"] = HistoryModel(matching=matching, random_state=0)

    seed = resolve_seed(random_state)
    hold_out = hold_out or _usual_hold_out(play)
    fits = fit_models(models, play, hold_out=hold_out, random_state=seed, **options)
    fitted = {name: model for name, model in fits.models.items() if isinstance(model, Dynamic)}
    with progress_bar("Simulating"):
        replays = list(replay(fitted, play, seed)) if fitted else []
    mixture = fits.models.get("strategies")
    traits = strategy_summary(mixture, cooperate) if isinstance(mixture, Mixture) else None
    return PlayFit(**vars(fits), replays=replays, traits=traits)


def _usual_rules(play: RepeatedPlay, *, habits: bool) -> Sequence[str]:
    if not play.is_of_groups:
        return USUAL_RULES
    # Impulse matching learns nothing where an action is always the worst, as in public goods.
    left_out = {"impulse matching", "EWA with habits"} if habits else {"impulse matching"}
    return [name for name in (*USUAL_RULES, *_FOR_GROUPS) if name not in left_out]


def _usual_hold_out(play: RepeatedPlay) -> str:
    if "subject" not in play.records:
        return "run"
    subjects = held_out_units(play, "subject")
    has_enough_runs = len(play) >= _FEWEST_RUNS and lie_within(subjects, play.record_places)
    return "run" if has_enough_runs or subjects.max() == 0 else "subject"
