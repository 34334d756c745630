"""An experiment view by view, for ``fit`` and ``compare``. A view is one role in one game."""

from collections.abc import Mapping

import pandas as pd

from gamelearn._utils.typing import Array
from gamelearn.cli._output import counted
from gamelearn.datasets import Experiment

_ACTIONS_SHOWN = 6
_VIEWS_SHOWN = 200
#: What the table of :func:`shares_by_view` holds, for its caption.
EXTENT = f"first {_ACTIONS_SHOWN} actions of up to {_VIEWS_SHOWN} views"


def counted_games(data: Experiment) -> str:
    """Say how many games there are. Each may have several views."""
    return counted(len(data.views.drop_duplicates(["study", "game"])), "game")


def shares_by_view(data: Experiment, predictions: Mapping[str, Array]) -> pd.DataFrame:
    """Return a line for each of the first views, with its observed and predicted shares as text."""
    views = data.views[:_VIEWS_SHOWN]
    names = [name for name in ("study", "treatment", "match", "game", "player") if name in views]
    filled_names = [name for name in names if (views[name] != "").any()]
    table = views[filled_names].astype(str)
    table["actions"] = [" / ".join(actions[:_ACTIONS_SHOWN]) for actions in views["actions"]]
    table["observed"] = [_as_text(counts / counts.sum()) for counts in data.counts[:_VIEWS_SHOWN]]
    for name, proba in predictions.items():
        table[name] = [_as_text(shares) for shares in proba[:_VIEWS_SHOWN]]
    return table


def _as_text(shares: Array) -> str:
    return " / ".join(f"{share:.2f}" for share in shares[:_ACTIONS_SHOWN])
