import numpy as np
import pandas as pd
import pytest

from gamelearn.datasets import read_experiment
from gamelearn.dynamics import make_dynamics
from gamelearn.replication import _haruvy_stahl, _published, load_published

# The largest error of a Table 4 cell that the reconstructions allow.
TOLERANCES = {"mr": 0.06, "ewa": 0.04, "erev_roth": 0.06, "lbriae": 0.04}


def test_haruvy_and_stahls_tables_are_within_tolerance(monkeypatch):
    def printed_dynamics(initials):
        """Leave out the three that Table 4 has no figures for."""
        printed = set(load_published("haruvy-stahl").query("table == '4'")["variant"])
        return {name: model for name, model in make_dynamics(initials).items() if name in printed}

    monkeypatch.setattr(_haruvy_stahl, "make_dynamics", printed_dynamics)
    initials = {name: name for name in ("uniform", "level1", "hs99", "period0")}
    table = _published.beside_published(
        "haruvy-stahl", _haruvy_stahl.our_figures(initials, 50_000, 0)
    )
    table = table.assign(error=(table["ours"] - table["published"]).abs()).dropna(subset="error")
    first = table.query("table == '2' and row != 'total'")
    assert len(first) == 35
    assert first["error"].max() < 0.02
    blocks = table.query("table == '4'").groupby("variant")
    assert len(blocks) == 13
    for variant, block in blocks:
        cells = block.query("column != 'll'")["error"]
        assert cells.max() < TOLERANCES[variant.split("/")[0]]
        assert cells.mean() < 0.012
        assert block.query("row == 'total'")["error"].item() < 0.2


def test_the_population_never_sees_the_five_games_or_their_nine_copies(
    reference, learner, monkeypatch
):
    sizes = []
    monkeypatch.setattr(
        _haruvy_stahl.FineTunedPopulation, "fit", lambda _, games, counts: sizes.append(len(games))
    )
    _haruvy_stahl.first_period_models(learner.checkpoints_, read_experiment(reference / "human"), 0)
    assert sizes == [89 - 9]


def test_the_published_table_4_is_the_reference_one(reference):
    printed = pd.read_csv(reference / "haruvy-stahl-2000/table4.csv").iloc[:, 3:].to_numpy().ravel()
    ours = load_published("haruvy-stahl").query("table == '4'")["published"]
    np.testing.assert_array_equal(ours, printed[~np.isnan(printed)])


@pytest.mark.parametrize("paper", ["spiliopoulos", "haruvy-stahl"])
def test_each_published_cell_stands_once(paper):
    assert not load_published(paper).duplicated(["table", "row", "column", "variant"]).any()
