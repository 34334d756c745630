"""``gamelearn predict``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gamelearn.cli import _inputs, _options
from gamelearn.cli._output import format_table, show, show_json

if TYPE_CHECKING:
    from gamelearn.datasets import Experiment
    from gamelearn.population import Checkpoints

_USUAL = "corrected hierarchy", "cognitive hierarchy", "fine-tuned population"


@click.command(short_help="Predict people's choices in a new game.")
@click.argument("game")
@_options.data("Choices to fit the models on")
@click.option(
    "--model", multiple=True, metavar="NAME", help="A model as compare names it; needs --data."
)
@_options.population
@_options.matrix
@_options.seed
@_options.as_json
def predict(
    game: str,
    data: tuple[str, ...],
    model: tuple[str, ...],
    population: Path | None,
    matrix: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Give the expected shares of each action when people play a game once.

    GAME is as for solve. Without --data, the models are Haruvy and Stahl's mixture of types with
    its published values, and a population that has only played itself. With data they are fitted
    to it, which predicts better. Use the model that compare ranks first.

    \b
    Example:
      gamelearn predict stag_hunt --data my_experiment.xlsx
    """
    if model and not data:
        raise click.UsageError("--model needs --data to fit it on.")

    import pandas as pd

    from gamelearn.games import swap_players

    table = _inputs.read_game(game, matrix)
    experiment = _inputs.read_data(data) if data else None
    checkpoints = _inputs.required_population(table.payoffs.shape[1:], population, seed)
    models = (
        _unfitted(checkpoints)
        if experiment is None
        else _fitted(experiment, checkpoints, model, seed)
    )
    sides = {
        "row": (table.payoffs, table.row_labels),
        "col": (swap_players(table), table.col_labels),
    }
    shares = pd.concat(
        pd.DataFrame(
            {"player": player, "action": labels}
            | {name: model.predict_proba(view) for name, model in models.items()}
        )
        for player, (view, labels) in sides.items()
    )
    if as_json:
        show_json({"title": table.title, "models": list(models), "shares": shares})
    else:
        basis = "No model was fitted; pass --data for that."
        if experiment is not None:
            basis = f"Fitted to {experiment.views['n_choices'].sum():,} choices."
            basis += "" if model else " For the model that compare ranks first, pass --model."
        show(f"Expected shares in {table.title or 'the game'}", format_table(shares), basis)


def _unfitted(checkpoints: "Checkpoints | None") -> dict[str, Any]:
    from gamelearn.choice import HaruvyStahl, PopulationChoiceModel

    models: dict[str, Any] = {"HS99, published": HaruvyStahl()}
    if checkpoints is not None:
        models["population"] = PopulationChoiceModel(checkpoints)
    return models


def _fitted(
    experiment: "Experiment", checkpoints: "Checkpoints | None", names: Sequence[str], seed: int
) -> dict[str, Any]:
    from gamelearn.choice import game_groups, make_models

    n = 0 if checkpoints is None else checkpoints.last.n_actions
    shape = f"{n}x{n}"
    has_shape = shape in set(experiment.views["shape"])
    models = make_models(checkpoints if has_shape else None, random_state=seed)
    known = {name.casefold(): name for name in models}
    if unknown := [name for name in names if name.casefold() not in known]:
        raise click.UsageError(f"--model must be one of {', '.join(models)}; got {unknown[0]!r}.")
    if not names:
        names = [name for name in _USUAL if name in models]
        if len(set(game_groups(experiment.games))) < 2:
            names.remove("corrected hierarchy")  # it tunes itself on held-out games
    fitted = {}
    for name in (known[name.casefold()] for name in names):
        needs_one_size = has_shape and (name == "ensemble" or "population" in name)
        own = experiment.select(shape=shape) if needs_one_size else experiment
        fitted[name] = models[name].fit(own.games, own.counts)
    return fitted
