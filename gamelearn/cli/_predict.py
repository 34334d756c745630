"""``gamelearn predict``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gamelearn.cli import _inputs, _options
from gamelearn.cli._output import format_table, show, show_json

if TYPE_CHECKING:
    from gamelearn.datasets import Experiment
    from gamelearn.population import Checkpoints


@click.command(short_help="Predict people's choices in a new game.")
@click.argument("game")
@_options.data("Choices to fit the models on")
@_options.population
@_options.matrix
@_options.seed
@_options.as_json
def predict(
    game: str,
    data: tuple[str, ...],
    population: Path | None,
    matrix: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Give the expected shares of each action when people play a game once.

    GAME is as for solve. Without --data, the models are Haruvy and Stahl's mixture of types with
    its published values, and a population that has only played itself. With data they are fitted
    to it, which predicts better; the first column is the one to use.

    \b
    Example:
      gamelearn predict stag_hunt --data my_experiment.xlsx
    """
    import pandas as pd

    from gamelearn.games import swap_players

    table = _inputs.read_game(game, matrix)
    experiment = _inputs.read_data(data) if data else None
    checkpoints = _inputs.required_population(table.payoffs.shape[1:], population, seed)
    models = (
        _unfitted(checkpoints) if experiment is None else _fitted(experiment, checkpoints, seed)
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
        show(f"Expected shares in {table.title or 'the game'}", format_table(shares), basis)


def _unfitted(checkpoints: "Checkpoints | None") -> dict[str, Any]:
    from gamelearn.choice import HaruvyStahl, PopulationChoiceModel

    models: dict[str, Any] = {"HS99, published": HaruvyStahl()}
    if checkpoints is not None:
        models["population"] = PopulationChoiceModel(checkpoints)
    return models


def _fitted(
    experiment: "Experiment", checkpoints: "Checkpoints | None", seed: int
) -> dict[str, Any]:
    from gamelearn.choice import CognitiveHierarchy, CorrectedHierarchy, FineTunedPopulation
    from gamelearn.choice._fine_tuned import MAX_ACTIONS

    models = {
        "corrected hierarchy": CorrectedHierarchy(random_state=seed),
        "cognitive hierarchy": CognitiveHierarchy(),
    }
    fitted = {
        name: model.fit(experiment.games, experiment.counts) for name, model in models.items()
    }
    if checkpoints is not None:
        n = checkpoints.last.n_actions
        if n <= MAX_ACTIONS and f"{n}x{n}" in set(experiment.views["shape"]):
            alike = experiment.select(shape=f"{n}x{n}")
            tuned = FineTunedPopulation(checkpoints, random_state=seed)
            fitted["fine-tuned population"] = tuned.fit(alike.games, alike.counts)
    return fitted
