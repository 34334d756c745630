"""``gamelearn predict``."""

from pathlib import Path

import click

from gamelearn.cli import _inputs, _options
from gamelearn.cli._output import format_table, show, show_json


@click.command(short_help="Predict people's choices in a new game.")
@click.argument("game")
@_options.data("Choices to fit the models on")
@click.option(
    "--model", multiple=True, metavar="NAME", help="A model as compare names it; needs --data."
)
@_options.column
@_options.population
@_options.matrix
@_options.seed
@_options.as_json
def predict(
    game: str,
    data: tuple[str, ...],
    model: tuple[str, ...],
    column: dict[str, list[str]],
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

    from gamelearn import choice
    from gamelearn.games import swap_players

    table = _inputs.read_game(game, matrix)
    experiment = _inputs.read_data(data, column) if data else None
    shape = table.payoffs.shape[1:]
    if population is None:
        checkpoints = choice.grow_for(shape, random_state=seed)
    else:
        checkpoints = _inputs.population_of_size(population, shape)
    if experiment is None:
        models: dict[str, choice.ChoiceModel] = {"HS99, published": choice.HaruvyStahl()}
        if checkpoints is not None:
            models["population"] = choice.PopulationChoiceModel(checkpoints)
    else:
        models = choice.fit_predictors(experiment, model, checkpoints, random_state=seed)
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
            basis = f"Fitted to {experiment.weights.sum():,.0f} choices."
            basis += "" if model else " For the model that compare ranks first, pass --model."
        show(f"Expected shares in {table.title or 'the game'}", format_table(shares), basis)
