"""``gamelearn predict``."""

import warnings
from pathlib import Path

import click

from gamelearn.cli import _inputs, _options, _saved
from gamelearn.cli._results import Answer, Results, with_results

_POPULATION_UNUSED = (
    "The population takes no part: --model names no model that has one, or --data has no game of "
    "its size."
)


@click.command(short_help="Predict people's choices in a new game.")
@_options.game
@with_results("prediction.csv", "report.html", fitted=[_saved.MODEL_FILES])
@click.option(
    "--players",
    type=click.IntRange(1, 100_000),
    default=25,
    metavar="N",
    help="The size of the group, in each role, that the intervals are for.",
)
@_options.subjects
@_options.data("Choices to fit the models on")
@click.option(
    "--model",
    multiple=True,
    metavar="NAME|FILE",
    help="A model as compare names it, or a saved one, which is used as it is. May be repeated.",
)
@_options.at
@_options.exchange_rate
@_options.reading
@_options.population("Also ask a saved population.")
@_options.matrix
@_options.seed
def predict(
    source: str,
    results: Results,
    players: int,
    subjects: str | None,
    data: tuple[str, ...],
    model: tuple[str, ...],
    at: dict[str, list[str]],
    exchange_rate: float | None,
    reading: _options.Reading,
    population: Path | None,
    matrix: str | None,
    seed: int,
) -> Answer:
    """Give the expected shares of each action when people play a game once.

    GAME is as for solve. The pretrained model leads, with 90% intervals, beside Haruvy and Stahl's
    published mixture of types. With --data it adapts to your study, and two hierarchies are fitted
    beside it; of repeated play, the first period is used. A group game gets hierarchies in place
    of the pretrained model. With --out, writes prediction.csv, report.html, and model-NAME.npz for
    each model that was fitted.

    \b
    Example:
      gamelearn predict stag_hunt --subjects lab --players 40
      gamelearn predict new_game.csv --data my_experiment.xlsx --out prediction
    """
    model_files = [given for given in model if _saved.is_file(given)]
    model_names = [given for given in model if given not in model_files]
    has_only_files = bool(model_files) and not model_names
    if has_only_files and data:
        raise click.UsageError("A saved model is used as it is; --data needs a model by name.")
    from gamelearn._utils.tables import write_csv
    from gamelearn.choice import (
        has_population,
        make_group_predictors,
        make_predictors,
        predict_game,
    )
    from gamelearn.cli import _predict_report as report
    from gamelearn.cli._group_games import read_group_game

    game = _inputs.read_game(source, matrix)
    shape = game.payoffs.shape[1:]
    saved = _saved.load_choice_models(model_files, at, exchange_rate)
    if data and game.n_players > 2 and not any(map(read_group_game, data)):
        raise click.UsageError(f"Name the game that the data are of too, as in --data {source}.")
    experiment = _inputs.read_first_choices(data, reading, matrix) if data else None
    results.announce(experiment)
    is_of_two = game.n_players == 2
    checkpoints = None
    if population and is_of_two:
        checkpoints = _inputs.population_of_size(population, shape)
    if has_only_files:
        named = {}
    elif not is_of_two:
        named = make_group_predictors(experiment, model_names)
    else:
        named = make_predictors(
            shape,
            experiment,
            model_names,
            checkpoints,
            subjects=subjects,
            random_state=seed,
        )
    if subjects is not None and is_of_two and "pretrained" not in named:
        raise click.UsageError("--subjects is for the pretrained model, when it is not saved.")
    if population is not None and not any(map(has_population, named.values())):
        warnings.warn(_POPULATION_UNUSED, stacklevel=1)
    is_file_first = bool(model_files) and model[0] in model_files
    models = {**saved, **named} if is_file_first else {**named, **saved}
    prediction = predict_game(game, models, n_subjects=players)
    basis = report.basis(prediction, experiment, list(named))
    if results.folder:
        write_csv(prediction.shares, results.path("prediction.csv"))
        report.write_prediction_report(results.path("report.html"), prediction, basis, experiment)
        if experiment is not None:
            _saved.write_models(results, named)
    return report.results(prediction) if results.as_json else report.paragraphs(prediction, basis)
