import pandas as pd
from helpers import write

from gamelearn.replication import _spiliopoulos, _spiliopoulos_tables, load_published

HEADER = "paper,table,row,column,variant,published,ours,low,high\n"


def test_spiliopoulos(run, tmp_path, monkeypatch):
    # It asks which cells are filled, and not how precisely.
    monkeypatch.setattr(_spiliopoulos, "_ROBUSTNESS_GAMES", 200)
    monkeypatch.setattr(_spiliopoulos_tables, "_UNIQUE_TEST_GAMES", 1000)
    monkeypatch.setattr(_spiliopoulos_tables, "_SEVERAL_TEST_GAMES", 500)
    options = "--generations", 2000, "--replicates", 1, "--jobs", 1
    run("replicate", "spiliopoulos", "--out", tmp_path, *options)
    text = (tmp_path / "comparison.csv").read_text()
    assert text.startswith(HEADER)
    assert "\nspiliopoulos,IX,psi1,dominance,exact,0.8804,0." in text
    table = pd.read_csv(tmp_path / "comparison.csv", dtype={"table": str, "row": str})
    assert set(table["table"]) == set(load_published("spiliopoulos")["table"])
    # Only human data, later generations and the baseline's other gradient are beyond this run.
    blank = table[table["ours"].isna() & ~table["row"].str.fullmatch(r"5000|\d{5,}")]
    assert set(zip(blank["table"], blank["variant"])) == {
        ("XXVIII", "exact"),
        ("XXVIII", "diagonal"),
        ("2.2", "diagonal"),
    }
    by_variant = table.query("table == 'IV'").pivot(
        index="column", columns="variant", values="ours"
    )
    assert (by_variant["exact"] != by_variant["diagonal"]).all()
    assert (tmp_path / "report.html").read_text().count("<details>") == table["table"].nunique()


def test_haruvy_stahl_with_runs_of_ones_own(run, tmp_path, saved):
    game = write(
        tmp_path, "g.csv", "row,col,row_payoff,col_payoff\na,a,90,90\na,b,0,60\nb,a,60,0\nb,b,60,60"
    )
    play = write(tmp_path, "p.csv", "period,action,count\n1,a,3\n1,b,5\n2,b,8")
    options = "--paths", 200, "--population", saved, "--runs", game, "--runs", play
    run("replicate", "haruvy-stahl", "--out", tmp_path / "out", *options)
    text = (tmp_path / "out/comparison.csv").read_text()
    assert text.startswith(HEADER)
    for start in "ewa/hs99,0.910,0.", "ewa/period0_sampled,,0.", "ewa/population,,0.":
        assert f"\nharuvy-stahl,4,game 16,A,{start}" in text
    assert "ewa/actual" in (tmp_path / "out/report.html").read_text()
