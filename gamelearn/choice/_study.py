"""The usual estimates and tests of a one-shot experiment."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from gamelearn.choice._catalogue import parametric_models, pick
from gamelearn.choice._types import make_types
from gamelearn.choice._utility import Utility, as_utility
from gamelearn.datasets import Experiment
from gamelearn.estimation import Fits, Mixture, fit_models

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
    **options: Any,
) -> StudyFit:
    """Estimate some of the literature's models, with the usual tests, as ``gamelearn fit`` does.

    With a utility that has parameters, it also tests that those are 0.

    Parameters
    ----------
    data : Experiment
    names : sequence of str, optional
        Among "logit QRE", "cognitive hierarchy", "Poisson hierarchy", "level-k", "noisy
        equilibrium", "heuristic logit", "HS99, refitted", and "types", which is a mixture of
        :func:`make_types` with one precision.
    utility : str or Utility, optional
        By default each model's own. If several studies share their parameters, payoffs are
        rescaled, since their units may differ.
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
    models = parametric_models()
    if utility is not None:
        models = {name: model.set_params(utility=utility) for name, model in models.items()}
    types = Mixture(make_types(utility=utility or "rescaled"), shared=["precision", *tastes])
    if tastes:
        options["restrictions"] = [dict.fromkeys(tastes, 0), *options.get("restrictions", ())]
    chosen = pick({**models, "types": types}, names)
    return StudyFit(**vars(fit_models(chosen, data, **options)))
