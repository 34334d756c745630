"""What a file says of a fit. ``docs/formats.rst`` lists the fields.

The names here are the format's. If the code's own names change, only this module follows them.
"""

from typing import Any, TypeAlias

import numpy as np

from gamelearn import choice, dynamics
from gamelearn.estimation import (
    ClusteredCovariance,
    Covariance,
    Covariate,
    Estimates,
    Integration,
    LikelihoodModel,
    Mixture,
    Parameter,
    PayoffUnit,
    Profile,
    Shares,
)

Fields: TypeAlias = dict[str, Any]

#: The fields that are a documented attribute, whose name has a trailing underscore.
ATTRIBUTES: dict[type, tuple[str, ...]] = {
    choice.ChoiceModel: ("shapes", "n_features_in", "feature_names_in"),
    choice.CorrectedHierarchy: ("hierarchy", "penalty", "networks"),
    choice.FineTunedPopulation: ("generation", "networks"),
    choice.HumanDataScorer: (
        "best_params",
        "best_estimator",
        "best_index",
        "best_score",
        "in_sample_score",
        "held_out_score",
        "cv_results",
    ),
    choice.PretrainedModel: ("networks", "concentration", "digests"),
    choice.StackedModel: ("models", "weights"),
    dynamics.HistoryModel: ("estimator",),
    LikelihoodModel: ("params", "design", "subject_params"),
    Mixture: ("posterior",),
}
_PARAMETER = (
    "start",
    "low",
    "high",
    "payoff_power",
    "share_of",
    "link",
    "held",
    "symbol",
    "of_type",
    "treatment",
    "size",
)
_FIGURES = (
    "converged",
    "log_likelihood",
    "n_parameters",
    "n_choices",
    "n_subjects",
    "cluster",
    "n_clusters",
    "fingerprint",
)
_COVARIATE = "column", "level", "levels", "mean", "deviation", "is_dummy"
_SANDWICH = "basis", "loadings", "scores", "leverages", "enlargements"


def attribute_fields(kind: type) -> list[str]:
    """Name the fields of a class that are attributes."""
    return [name for base, names in ATTRIBUTES.items() if issubclass(kind, base) for name in names]


def write_fit(model: Any, settings: Fields, *, subjects: bool) -> Fields:
    """Describe all of a model that is no setting."""
    left = {name: value for name, value in vars(model).items() if name not in settings}
    fit = {
        name: left.pop(f"{name}_") for name in attribute_fields(type(model)) if f"{name}_" in left
    }
    if not subjects:
        fit.pop("posterior", None)
        fit.pop("subject_params", None)
    if isinstance(model, LikelihoodModel) and "parameters_" in left:
        fit["parameters"] = [_pick(p, _PARAMETER) for p in left.pop("parameters_").values()]
    if isinstance(model, LikelihoodModel) and "covariates_" in left:
        fit["covariates"] = [_pick(c, _COVARIATE) for c in left.pop("covariates_")]
    if isinstance(model, LikelihoodModel) and "unit_" in left:
        unit, initial = left.pop("unit_"), left.pop("initial_")
        fit["unit"] = unit and _pick(unit, ("spans", "sizes", "exchange_rate"))
        fit["first_period"] = initial and write_first_period(initial)
    if isinstance(estimates := left.get("estimates_"), Estimates):
        fit["estimates"] = _write_estimates(estimates)
        left = {name: value for name, value in left.items() if name not in estimates.attributes()}
    return fit | ({"own": left} if left else {})


def read_fit(model: Any, fit: Fields) -> None:
    """Give a model what :func:`write_fit` described."""
    attributes: Fields = {}
    if "parameters" in fit:
        parameters = [Parameter(**fields) for fields in fit["parameters"]]
        attributes["parameters_"] = {parameter.name: parameter for parameter in parameters}
    if "covariates" in fit:
        attributes["covariates_"] = tuple(Covariate(**fields) for fields in fit["covariates"])
    if "unit" in fit:
        attributes["unit_"] = fit["unit"] and PayoffUnit(**fit["unit"])
        attributes["initial_"] = fit["first_period"] and read_first_period(fit["first_period"])
    if "estimates" in fit:
        attributes = _read_estimates(fit["estimates"], attributes, fit["design"]).attributes()
    attributes |= {f"{name}_": fit[name] for name in attribute_fields(type(model)) if name in fit}
    if not np.isfinite(list(fit.get("params", {}).values())).all():
        raise ValueError("an estimate is not a finite number")
    vars(model).update({**attributes, **fit.get("own", {})})


def write_first_period(first: dynamics.FirstPeriod) -> Fields:
    """Describe an estimated first period."""
    observed = [_pick(cell, ("condition", "game", "actions", "counts")) for cell in first.observed]
    return {
        "observed": observed,
        **_pick(first, ("elsewhere", "toward_uniform", "toward_game", "condition")),
    }


def read_first_period(fields: Fields) -> dynamics.FirstPeriod:
    """Undo :func:`write_first_period`."""
    observed = tuple(dynamics.FirstChoices(**cell) for cell in fields["observed"])
    return dynamics.FirstPeriod(**{**fields, "observed": observed})


def _write_estimates(estimates: Estimates) -> Fields:
    covariance = estimates.covariance
    profiles = estimates.profiles.items()
    return {
        "values": estimates.values,
        "status": estimates.status,
        "shares": [_pick(shares, ("names", "total", "exhaustive")) for shares in estimates.shares],
        "covariance": _pick(covariance, [name for name in _SANDWICH if hasattr(covariance, name)]),
        "profiles": {n: _pick(p, ("values", "statistics", "df", "bounds")) for n, p in profiles},
        "integration": estimates.integration
        and _pick(estimates.integration, ("n_points", "error")),
        **_pick(estimates, _FIGURES),
    }


def _read_estimates(fields: Fields, attributes: Fields, design: dict[str, str]) -> Estimates:
    is_clustered = "scores" in fields["covariance"]
    return Estimates(
        parameters=attributes["parameters_"],
        shares=[Shares(**shares) for shares in fields["shares"]],
        values=fields["values"],
        status=fields["status"],
        covariance=(ClusteredCovariance if is_clustered else Covariance)(**fields["covariance"]),
        profiles={name: Profile(**profile) for name, profile in fields["profiles"].items()},
        design=design,
        unit=attributes["unit_"],
        initial=attributes["initial_"],
        covariates=attributes["covariates_"],
        integration=fields["integration"] and Integration(**fields["integration"]),
        **{name: fields[name] for name in _FIGURES},
    )


def _pick(source: object, names: Any) -> Fields:
    return {name: getattr(source, name) for name in names}
