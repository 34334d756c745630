"""The papers' figures. Nothing that computes ours imports this file; import-linter checks."""

from importlib.resources import files

import pandas as pd

from gamelearn._utils.checks import check_option

_KEYS = ["table", "row", "column"]


def load_published(paper: str) -> pd.DataFrame:
    """Return the figures that a paper prints.

    Parameters
    ----------
    paper : {"spiliopoulos", "haruvy-stahl"}

    Returns
    -------
    DataFrame
        Columns ``paper``, ``table``, ``row``, ``column``, ``variant`` (empty if a figure stands
        for all) and ``published``, which is NaN where the text is unreadable.

    Examples
    --------
    >>> load_published("spiliopoulos").query("table == 'IV'")["published"].tolist()
    [0.6198, 0.5762, 0.5248]
    """
    check_option(paper, "paper", ("spiliopoulos", "haruvy-stahl"))
    with files(__package__).joinpath("data/published.csv").open() as file:
        table = pd.read_csv(file, dtype=dict.fromkeys([*_KEYS, "variant"], str))
    return table[table["paper"] == paper].fillna({"variant": ""}).reset_index(drop=True)


def beside_published(paper: str, ours: pd.DataFrame) -> pd.DataFrame:
    """Join our figures to the paper's, in its order. A published cell that we lack stays blank."""
    published = load_published(paper)
    if not published["variant"].any():  # so each figure stands beside all of our variants
        published = published.drop(columns="variant").merge(
            ours[["variant"]].drop_duplicates(), how="cross"
        )
    keys = [*_KEYS, "variant"]
    cells = pd.concat([published[keys], ours[keys]]).drop_duplicates()
    order = {table: place for place, table in enumerate(cells["table"].unique())}
    cells = cells.sort_values("table", key=lambda tables: tables.map(order), kind="stable")
    joined = cells.merge(published[[*keys, "published"]], how="left").merge(ours, how="left")
    return joined.assign(paper=paper)[["paper", *keys, "published", "ours", "low", "high"]]
