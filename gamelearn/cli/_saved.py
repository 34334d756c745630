"""The files of models that commands write and take."""

import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

import gamelearn  # which loads its storage only on first use

MODEL_FILES = "model-*.npz"


def is_file(source: str) -> bool:
    """Tell a model's file, even a missing one, from a model's name."""
    return Path(source).suffix.lower() == ".npz" or Path(source).is_file()


def write_models(folder: Path, models: Mapping[str, Any]) -> list[Path]:
    """Save each model under its name, and return the paths. Other models' files are pointed out."""
    paths = []
    for name, model in models.items():
        paths.append(folder / MODEL_FILES.replace("*", re.sub(r"\W+", "-", name.lower())))
        gamelearn.save_model(model, paths[-1])
    for earlier in sorted(set(folder.glob(MODEL_FILES)) - set(paths)):
        warnings.warn(f"{earlier} is left from an earlier run, not fitted anew.", stacklevel=1)
    return paths


def load_models(files: Sequence[str], at: Mapping[str, list[str]]) -> dict[str, Any]:
    """Read models, each under the name of its file. ``at`` chooses among their treatments."""
    models = {}
    unused = set(at)
    for file in files:
        model = gamelearn.load_model(file)
        if any(map(is_dynamic, getattr(model, "types", {}).values())):
            raise click.UsageError(
                f"{file} holds a mixture of dynamics, which cannot be simulated as one. In Python, "
                "load_model(path).fitted_types() gives each of its types."
            )
        columns = model.varying_columns() if hasattr(model, "varying_columns") else []
        for column in columns:
            if len(at.get(column, ())) != 1:
                raise click.UsageError(
                    f"The estimates in {file} differ by {column}. Choose one with "
                    f"--at {column}=VALUE."
                )
        if columns:
            model = model.at(**{column: at[column][0] for column in columns})
        unused -= set(columns)
        models[file] = model
    if unused:
        raise click.UsageError(f"--at names {min(unused)}, by which no saved model differs.")
    return models


def load_choice_models(files: Sequence[str], at: Mapping[str, list[str]]) -> dict[str, Any]:
    """Read models that must all be of one-shot choice."""
    models = load_models(files, at)
    for file, model in models.items():
        if is_dynamic(model):
            raise click.UsageError(f"{file} holds a model of repeated play; pass it to forecast.")
    return models


def is_dynamic(model: Any) -> bool:
    """Say whether a model is a rule of repeated play."""
    from gamelearn.dynamics import Dynamic

    return isinstance(model, Dynamic)
