"""``gamelearn train``."""

import json
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from gamelearn._utils.files import write_text
from gamelearn.cli import _options
from gamelearn.cli._output import Interrupted, format_table, wrap
from gamelearn.cli._results import Answer, Results, with_results

if TYPE_CHECKING:
    from gamelearn.population import PopulationLearner

_MODEL = "population.npz"
_HISTORY = "history.csv"
_REPORT = "report.html"
_PENDING = ".gamelearn-pending.json"  # the options of a run that has not been saved yet
_SECONDS_PER_SAVE = 3
_GENERATIONS_PER_CALL = 32_768  # an interruption loses the call that it is in
_CELLS_PER_CALL = 3 * 3 * _GENERATIONS_PER_CALL  # so larger games take fewer
_MAX_ACTIONS = 20
_SOLVERS = "sgd", "adam", "variable_step", "conjugate_gradient"  # --help must not import them

Shapes = list[tuple[int, int]]


def _parse_shapes(context: click.Context, option: click.Parameter, text: str) -> Shapes:
    shapes = []
    for entry in text.split(","):
        found = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:[xX]\s*([0-9]{1,9})\s*)?", entry)
        if not found:
            raise click.BadParameter(f"{text!r} is not like 3, 2x4 or 2x2,3x3.")
        shape = int(found[1]), int(found[2] or found[1])
        if min(shape) < 2 or max(shape) > _MAX_ACTIONS:
            raise click.BadParameter(f"{entry} is not in the range of 2 to {_MAX_ACTIONS} actions.")
        if shape in shapes:
            raise click.BadParameter(f"{text} names {entry} twice.")
        shapes.append(shape)
    return shapes


@click.command(short_help="Grow a population of neural networks.")
@with_results(_MODEL, _HISTORY, _REPORT, required=True)
@click.option(
    "--actions",
    default="3",
    callback=_parse_shapes,
    metavar="N",
    help="Play N x N games, a shape such as 2x4, or a mix such as 2x2,3x3,2x4.",
)
@click.option(
    "--population",
    type=click.Choice(["homogeneous", "heterogeneous", "equivariant"]),
    default="homogeneous",
    help="Ten deep networks, ten from linear to deep, or ten that play any shape.",
)
@click.option("--solver", type=click.Choice(_SOLVERS), default="sgd", help="How the agents learn.")
@_options.generations
@_options.seed
@click.option("--resume", is_flag=True, help="Finish, or with --generations extend, a run.")
def train(results: Results, resume: bool, **settings: Any) -> Answer:
    """Grow the population of Spiliopoulos (2008) on random games.

    Writes population.npz, history.csv and report.html. The population is saved as it grows:
    after an interruption, --resume ends in the same result as an unbroken run. Under
    --overwrite, the earlier run stays until the new one is first saved.

    \b
    Example:
      gamelearn train --out run --actions 2 --generations 100000
      gamelearn train --out any --population equivariant --generations 100000
    """
    if resume and click.get_current_context().params["overwrite"]:
        raise click.UsageError("Pass either --resume or --overwrite.")
    n_sizes = len({tuple(sorted(shape)) for shape in settings["actions"]})
    if n_sizes > 1 and settings["population"] != "equivariant" and not resume:
        raise click.UsageError("A mix of shapes needs --population equivariant.")
    out = results.kept("")
    results.files.append(out / _MODEL)  # which is saved as it grows
    if resume:
        learner, shapes = _resumed(out, settings)
    else:
        if not (out / _MODEL).exists():  # an earlier run stands until the new one is saved
            write_text(out / _PENDING, json.dumps(settings))
        learner, shapes = _fresh(settings)
    _grow(learner, shapes, out)

    from gamelearn._utils.progress import progress_bar
    from gamelearn._utils.tables import write_csv
    from gamelearn.cli._population_report import describe, paper_note, write_population_report
    from gamelearn.replication import summarize

    write_csv(learner.history_, results.path(_HISTORY))
    with progress_bar("Measuring"):
        summary = summarize(learner)
        write_population_report(results.path(_REPORT), learner, summary)
    if results.as_json:
        return {"generations": learner.n_generations_, "figures": summary}
    table = format_table(summary.dropna(axis=1, how="all"))
    return [describe(learner), table, wrap(paper_note(summary))]


def _fresh(settings: dict[str, Any]) -> tuple["PopulationLearner", Shapes]:
    from gamelearn.population import PopulationLearner
    from gamelearn.sampling import GameSampler

    learner = PopulationLearner(
        settings["population"],
        n_generations=settings["generations"],
        solver=settings.get("solver", "sgd"),
        random_state=settings["seed"],
    )
    return learner, list(GameSampler(settings["actions"]).shapes)


def _resumed(out: Path, settings: dict[str, Any]) -> tuple["PopulationLearner", Shapes]:
    from gamelearn.population import PopulationLearner

    if (out / _MODEL).exists():
        learner = PopulationLearner.load(out / _MODEL)
        shapes = list(learner.shapes_)
    elif (out / _PENDING).exists():
        learner, shapes = _fresh(json.loads((out / _PENDING).read_text()))
    else:
        raise click.ClickException(f"{out} holds no run to resume.")

    source = click.get_current_context().get_parameter_source
    given = {name for name in settings if source(name) is not ParameterSource.DEFAULT}
    asked = settings | {"actions": _name_shapes(settings["actions"])}
    saved = {
        "actions": _name_shapes(shapes),
        "population": learner.topologies,
        "solver": learner.solver,
        "seed": learner.random_state,
    }
    for name in sorted(given & saved.keys()):
        if asked[name] != saved[name]:
            raise click.UsageError(
                f"The run in {out} has --{name} {saved[name]}, not {asked[name]}."
            )
    if "generations" in given:
        done = getattr(learner, "n_generations_", 0)
        if settings["generations"] < done:
            raise click.UsageError(f"The run in {out} is already at generation {done:,}.")
        learner.set_params(n_generations=settings["generations"])
    return learner, shapes


def _name_shapes(shapes: Shapes) -> str:
    return ",".join(str(rows) if rows == cols else f"{rows}x{cols}" for rows, cols in shapes)


def _grow(learner: "PopulationLearner", shapes: Shapes, out: Path) -> None:
    from gamelearn._utils.progress import progress_bar
    from gamelearn.population import PAPER_GENERATIONS
    from gamelearn.sampling import GameSampler

    def done() -> int:
        return getattr(learner, "n_generations_", 0)

    def save() -> float:
        learner.save(out / _MODEL)
        for outdated in (_HISTORY, _REPORT, _PENDING):
            (out / outdated).unlink(missing_ok=True)
        return time.monotonic()

    sampler = GameSampler(shapes)
    target = learner.n_generations or PAPER_GENERATIONS
    most_cells = max(n_rows * n_cols for n_rows, n_cols in shapes)
    step = min(_GENERATIONS_PER_CALL, _CELLS_PER_CALL // most_cells)
    if done() == target:
        return
    try:
        learner.partial_fit(sampler, n_generations=1)  # compiles before the bar's clock starts
        saved_at = save()
        with progress_bar(
            "Growing", target, show=True, initial=done(), unit=" gen", unit_scale=True
        ) as bar:
            while done() < target:
                learner.partial_fit(sampler, n_generations=min(target - done(), step))
                bar.update(done() - bar.n)
                if done() == target or time.monotonic() - saved_at > _SECONDS_PER_SAVE:
                    saved_at = save()
    except KeyboardInterrupt:
        if done() > 0:
            save()
        elif (out / _MODEL).exists():
            raise Interrupted(
                f"Interrupted before the new run began; {out} still holds the earlier one."
            ) from None
        raise Interrupted(f"Interrupted at generation {done():,}; go on with --resume.") from None
