"""The usual estimates and tests of a one-shot experiment."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from gamelearn.choice._catalogue import parametric_models, pick
from gamelearn.choice._for_groups import has_round_numbers
from gamelearn.choice._level0 import Level0, LevelModel
from gamelearn.choice._observed import LogitReply
from gamelearn.choice._types import USUAL_TYPES, make_types
from gamelearn.choice._utility import Utility, as_utility
from gamelearn.datasets import Experiment
from gamelearn.estimation import Fits, Mixture, fit_models
from gamelearn.games import holds_groups

USUAL_MODELS = "logit QRE", "cognitive hierarchy", "level-k"


class StudyFit(Fits):
    """The :class:`~gamelearn.estimation.Fits` of one-shot choices."""

    data: Experiment

    def by_action(self) -> pd.DataFrame:
        """Return each action of each view, with its share under each model."""
        return self.data.by_action({n: m.predict_proba(self.data) for n, m in self.models.items()})


def fit_study(
    data: Experiment,
    names: Sequence[str] = USUAL_MODELS,
    *,
    utility: str | Utility | None = None,
    level0: Level0 = "uniform",
    habits: bool = False,
    **options: Any,
) -> StudyFit:
    """Estimate some of the literature's models, with the usual tests, as ``gamelearn fit`` does.

    With a utility that has parameters, it also tests that those are 0.

    Parameters
    ----------
    data : Experiment
    names : sequence of str, optional
        Among "logit QRE", "cognitive hierarchy", "Poisson hierarchy", "level-k", "noisy
        equilibrium", "heuristic logit", "HS99, refitted", "logit reply", and "types", which is a
        mixture of :func:`make_types` with one precision.
    utility : str or Utility, optional
        By default each model's own. If several studies share their parameters, payoffs are
        rescaled, since their units may differ.
    level0 : default="uniform"
        See :class:`LevelK`. It serves the models with levels, and adds a type to "types".
    habits : bool, default=False
        See :class:`ParametricModel`.
    **options
        Those of :func:`~gamelearn.estimation.fit_models`, such as ``by`` and ``cluster``.

    Returns
    -------
    StudyFit

    Examples
    --------
    >>> from gamelearn.datasets import load_haruvy_stahl
    >>> fit = fit_study(load_haruvy_stahl(), ["noisy equilibrium"], by="game")
    >>> fit.tests[["hypothesis", "test", "df"]]
                            hypothesis              test  df
    0  all parameters equal in each game  likelihood ratio   4
    1           noise equal in each game  likelihood ratio   4
    """
    if utility is None and options.get("by") != "study" and data.column("study").nunique() > 1:
        utility = "rescaled"
    tastes = list(as_utility(utility or "given").parameters(lowest_payoff=0))
    models = {**parametric_models(), "logit reply": LogitReply()}
    if utility is not None:
        models = {name: model.set_params(utility=utility) for name, model in models.items()}
    for model in models.values():
        if isinstance(model, LevelModel):
            model.level0 = level0
    is_uniform = isinstance(level0, str) and level0 == "uniform"
    rules = USUAL_TYPES if is_uniform else ("level 0", *USUAL_TYPES)
    kinds = make_types(rules, utility=utility or "rescaled", level0=level0)
    shared = ["precision", *tastes]
    if habits:
        if not (holds_groups(data.games) and has_round_numbers(data)):
            raise ValueError("habits=True is for group games that have eight actions or more.")
        shared.append("roundness")
        for model in *models.values(), *kinds.values():
            model.habits = True
    types = Mixture(kinds, shared=shared)
    if tastes:
        options["restrictions"] = [dict.fromkeys(tastes, 0), *options.get("restrictions", ())]
    chosen = pick({**models, "types": types}, names)
    if not is_uniform and not any(isinstance(m, LevelModel | Mixture) for m in chosen.values()):
        raise ValueError(f"level0 is for models with levels; got {', '.join(chosen)}.")
    return StudyFit(**vars(fit_models(chosen, data, **options)))
