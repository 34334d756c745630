"""A prediction in words, small tables and a page."""

from pathlib import Path

import numpy as np
import pandas as pd

from gamelearn._utils.words import counted
from gamelearn.choice import ONLY_FOR_PAIRS, Prediction, PretrainedModel, has_population
from gamelearn.cli._output import format_table, wrap
from gamelearn.cli._report import Section, game_section, write_report
from gamelearn.datasets import Experiment

_MOST_LISTED = 12  # actions of one player
_N_LIKELIEST = 5  # actions that are listed beside a mean and a histogram
_N_BINS = 12
_ALIKE_DECIMALS = 6  # to which the figures of two players must agree
_BAR_LENGTH = 50  # of a share of 1
_ON_GROUPS = (
    "The cognitive hierarchy was fitted to the first choices in seven studies of groups, and on a "
    "new study it gains little over guessing, except at round numbers. The Poisson hierarchy has "
    "the published 1.5 steps, and expects far less cooperation than people show. --data fits "
    "models to your own study."
)


def paragraphs(prediction: Prediction, basis_text: str) -> list[str]:
    """Return what the command prints, given the :func:`basis` of the figures."""
    texts = [_heading(prediction), *_figures(prediction)]
    if basis_text:
        texts.append(wrap(basis_text))
    return texts


def results(prediction: Prediction) -> dict[str, object]:
    """Return the fields of the JSON."""
    return {
        "title": prediction.game.title,
        "models": list(prediction.models),
        "shares": prediction.shares,
        "summary": prediction.summary(),
        "players": prediction.n_subjects,
        "level": prediction.level,
    }


def basis(prediction: Prediction, data: Experiment | None, names: list[str]) -> str:
    """Say where the figures come from, given the names of the models that ``data`` served."""
    sentences = []
    if "low" in prediction.shares:
        sentences.append(
            f"From low to high is the {prediction.level:.0%} interval of {prediction.leader} for a "
            f"group of {prediction.n_subjects:,} in each role (--players). It includes the model's "
            "own error."
        )
    if any(name.startswith("HS99") for name in prediction.models):
        sentences.append("HS99 is the mixture of types that Haruvy and Stahl (2000) start from.")
    # A model such as the published HS99 has nothing to fit.
    fitted = [
        name for name in names if getattr(prediction.models[name], "n_parameters_", None) != 0
    ]
    if data is not None and fitted:
        sentences.append(f"Fitted to {counted(data.weights.sum(), 'choice')}: {'; '.join(fitted)}.")
        has_several_shapes = len(data.any_batches) > 1
        if has_several_shapes and any(has_population(prediction.models[name]) for name in fitted):
            sentences.append("A model with a population used only the games of a size it plays.")
    if prediction.game.n_players > 2 and names:
        sentences += [ONLY_FOR_PAIRS] if data is not None else [ONLY_FOR_PAIRS, _ON_GROUPS]
    model = prediction.models[prediction.leader]
    if isinstance(model, PretrainedModel):
        is_adapted = data is not None or hasattr(model, "networks_")
        if not is_adapted:
            sentences.append(
                "The pretrained model learned from twelve published studies; --data adapts it to "
                "yours. It sees the payoffs' proportions, and not the stakes or the labels."
            )
        if model.has_seen(prediction.game).any():
            sentences.append("This game is one of those that it was pretrained on.")
    return " ".join(sentences)


def write_prediction_report(
    path: Path, prediction: Prediction, lead: str, data: Experiment | None
) -> None:
    """Write the page."""
    from gamelearn.plotting import PredictionDisplay

    sections = []
    for player, who in _distinct_players(prediction).items():
        texts, tables = zip(*_tables(prediction, player, who))
        picture = f"The shares of {who}.", PredictionDisplay(prediction, player=player)
        sections.append(Section(who.capitalize(), " ".join(texts), tables, [picture]))
    write_report(path, _heading(prediction), lead, [*sections, game_section(prediction.game)], data)


def _heading(prediction: Prediction) -> str:
    return f"Expected shares in {prediction.game.title or 'the game'}"


def _figures(prediction: Prediction) -> list[str]:
    """Return the figures for the terminal. Many actions are summed up, and not listed."""
    if prediction.shares["player"].value_counts().max() <= _MOST_LISTED:
        return [format_table(prediction.shares)]
    texts = []
    for player, who in _distinct_players(prediction).items():
        texts += [
            f"{wrap(text)}\n{format_table(table)}"
            for text, table in _tables(prediction, player, who)
        ]
        if _is_summed_up(prediction, player):
            texts.append(_histogram(prediction, player))
    return texts


def _distinct_players(prediction: Prediction) -> dict[str, str]:
    """Name the players. If all their figures agree, the row player stands for both."""
    if prediction.game.n_players > 2:
        return {"row": "each player"}
    row, col = (prediction.side(player).drop(columns="player") for player in ("row", "col"))
    if row.round(_ALIKE_DECIMALS).equals(col.round(_ALIKE_DECIMALS)):
        return {"row": "both players"}
    return {"row": "the row player", "col": "the column player"}


def _is_summed_up(prediction: Prediction, player: str) -> bool:
    return len(prediction.side(player)) > _MOST_LISTED and prediction.numbers(player) is not None


def _tables(prediction: Prediction, player: str, who: str) -> list[tuple[str, pd.DataFrame]]:
    """Return one player's tables, each with a sentence on it."""
    shares = prediction.side(player).drop(columns="player")
    if len(shares) <= _MOST_LISTED:
        return [(f"The shares of {who}.", shares)]
    tables = []
    n_listed = _MOST_LISTED
    if _is_summed_up(prediction, player):
        summary = prediction.summary().query("player == @player").drop(columns="player")
        summary["mean"] = summary["mean"].map("{:.6g}".format)
        summary["mode"] = summary["mode"].map("{:.10g}".format).replace("nan", "a tie")
        tables.append((f"The mean and the mode of {who}.", summary))
        n_listed = _N_LIKELIEST
    text = (
        f"The {n_listed} likeliest of {len(shares)} actions, for {who}. The CSV and the JSON "
        "have them all."
    )
    return [*tables, (text, shares.nlargest(n_listed, prediction.leader))]


def _histogram(prediction: Prediction, player: str) -> str:
    """Draw the leading model's shares as text, with neighbouring actions taken together."""
    shares = prediction.side(player).assign(number=prediction.numbers(player)).sort_values("number")
    n_in_bin = int(np.ceil(len(shares) / _N_BINS))
    lines = []
    for _, in_bin in shares.groupby(np.arange(len(shares)) // n_in_bin):
        first, last = in_bin["action"].iloc[[0, -1]]
        actions = first if first == last else f"{first} to {last}"
        share = in_bin[prediction.leader].sum()
        lines.append((actions, share, "#" * round(share * _BAR_LENGTH)))
    return format_table(pd.DataFrame(lines, columns=["actions", "share", prediction.leader]))
