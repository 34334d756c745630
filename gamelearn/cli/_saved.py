"""The files of models that commands write and take."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

import gamelearn  # which loads each package on first use
from gamelearn.cli._results import Results

MODEL_FILES = "model-*.npz"


def is_file(source: str) -> bool:
    """Tell a model's file, even a missing one, from a model's name."""
    return Path(source).suffix.lower() == ".npz" or Path(source).is_file()


def write_models(results: Results, models: Mapping[str, Any]) -> None:
    """Save each model under its name."""
    for name, model in models.items():
        hyphenated_name = re.sub(r"\W+", "-", name.lower())
        gamelearn.save_model(model, results.path(MODEL_FILES.replace("*", hyphenated_name)))


def load_models(
    files: Sequence[str], at: Mapping[str, list[str]], exchange_rate: float | None
) -> dict[str, Any]:
    """Read models, each under the name of its file. ``at`` chooses among their treatments."""
    if exchange_rate is not None and not files:
        raise click.UsageError("--exchange-rate is for a saved model; name one with --model.")
    models = {}
    unused_columns = set(at)
    for file in files:
        model = gamelearn.load_model(file)
        _check_no_mixture_of_dynamics(model, file)
        treatment = _chosen_treatment(model, file, at)
        models[file] = _adjusted(model, treatment, exchange_rate)
        unused_columns -= set(treatment)
    if unused_columns:
        raise click.UsageError(
            f"--at names {min(unused_columns)}, by which no saved model differs."
        )
    return models


def load_truth(file: str | None, at: Mapping[str, list[str]], exchange_rate: float | None) -> Any:
    """Read any one model. Without ``at``, it keeps the estimates of all its treatments."""
    if file is None:
        if at or exchange_rate is not None:
            raise click.UsageError("--at and --exchange-rate are for a saved model; pass --model.")
        return None
    model = gamelearn.load_model(file)
    return _adjusted(model, _chosen_treatment(model, file, at) if at else {}, exchange_rate)


def _adjusted(model: Any, treatment: Mapping[str, str], exchange_rate: float | None) -> Any:
    if treatment:
        model = model.at(**treatment)
    if exchange_rate is not None and hasattr(model, "unit_"):
        model = model.with_exchange_rate(exchange_rate)
    return model


def load_choice_models(
    files: Sequence[str], at: Mapping[str, list[str]], exchange_rate: float | None
) -> dict[str, Any]:
    """Read models that must all be of one-shot choice."""
    models = load_models(files, at, exchange_rate)
    for file, model in models.items():
        if is_dynamic(model):
            raise click.UsageError(f"{file} holds a model of repeated play; pass it to forecast.")
    return models


def is_dynamic(model: object) -> bool:
    """Say whether a model is a rule of repeated play."""
    from gamelearn.dynamics import Dynamic

    return isinstance(model, Dynamic)


def _check_no_mixture_of_dynamics(model: object, file: str) -> None:
    from gamelearn.estimation import Mixture

    if isinstance(model, Mixture) and any(map(is_dynamic, model.types.values())):
        raise click.UsageError(
            f"{file} holds a mixture of dynamics, which cannot be simulated as one. In Python, "
            "load_model(path).fitted_types() gives each of its types."
        )


def _chosen_treatment(model: Any, file: str, at: Mapping[str, list[str]]) -> dict[str, str]:
    """Return the value of --at for each column by which a model's estimates differ."""
    treatment = {}
    for column in gamelearn.estimation.varying_columns(model):
        values = at.get(column, [])
        if len(values) != 1:
            raise click.UsageError(
                f"The estimates in {file} differ by {column}. Choose one with --at {column}=VALUE; "
                f"its parameters are {', '.join(model.params_)}."
            )
        treatment[column] = values[0]
    return treatment
