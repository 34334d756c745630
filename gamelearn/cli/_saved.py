"""The files of models that commands write and take."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import gamelearn  # which loads its storage only on first use
from gamelearn.cli._output import warn_of_leftovers

if TYPE_CHECKING:
    from gamelearn.choice import ChoiceModel
    from gamelearn.estimation import LikelihoodModel

MODEL_FILES = "model-*.npz"


def is_file(source: str) -> bool:
    """Tell a model's file, even a missing one, from a model's name."""
    return Path(source).suffix.lower() == ".npz" or Path(source).is_file()


def write_models(folder: Path, models: Mapping[str, "ChoiceModel | LikelihoodModel"]) -> list[Path]:
    """Save each model under its name, and return the paths. Other models' files are pointed out."""
    paths = []
    for name, model in models.items():
        hyphenated_name = re.sub(r"\W+", "-", name.lower())
        path = folder / MODEL_FILES.replace("*", hyphenated_name)
        gamelearn.save_model(model, path)
        paths.append(path)
    warn_of_leftovers(folder, [MODEL_FILES], paths)
    return paths


def load_models(files: Sequence[str], at: Mapping[str, list[str]]) -> dict[str, Any]:
    """Read models, each under the name of its file. ``at`` chooses among their treatments."""
    models = {}
    unused_columns = set(at)
    for file in files:
        model = gamelearn.load_model(file)
        _check_no_mixture_of_dynamics(model, file)
        treatment = _chosen_treatment(model, file, at)
        models[file] = model.at(**treatment) if treatment else model
        unused_columns -= set(treatment)
    if unused_columns:
        raise click.UsageError(
            f"--at names {min(unused_columns)}, by which no saved model differs."
        )
    return models


def load_choice_models(
    files: Sequence[str], at: Mapping[str, list[str]]
) -> dict[str, "ChoiceModel"]:
    """Read models that must all be of one-shot choice."""
    models = load_models(files, at)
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


def _chosen_treatment(model: object, file: str, at: Mapping[str, list[str]]) -> dict[str, str]:
    """Return the value of --at for each column by which a model's estimates differ."""
    from gamelearn.estimation import LikelihoodModel

    if not isinstance(model, LikelihoodModel):
        return {}
    treatment = {}
    for column in model.varying_columns():
        values = at.get(column, [])
        if len(values) != 1:
            raise click.UsageError(
                f"The estimates in {file} differ by {column}. Choose one with --at {column}=VALUE; "
                f"its parameters are {', '.join(model.params_)}."
            )
        treatment[column] = values[0]
    return treatment
