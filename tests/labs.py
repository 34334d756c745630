"""Small games, and the files that laboratory software writes about them."""

import io
from itertools import product

import numpy as np
import pandas as pd

from gamelearn.games import Game

ANIMALS = ["Stag", "Hare"]
COINS = ["Heads", "Tails"]
HUNT = Game(
    [[[4, 0], [3, 2]], [[4, 3], [0, 2]]], row_labels=ANIMALS, col_labels=ANIMALS, title="hunt"
)
PENNIES = Game(
    [[[9, 0], [0, 1]], [[0, 1], [1, 0]]], row_labels=COINS, col_labels=COINS, title="pennies"
)


def frame(lines):
    """Read CSV lines that are separated by bars."""
    return pd.read_csv(io.StringIO(lines.replace("|", "\n")))


def as_lists(data):
    return [np.array(counts).tolist() for counts in data.counts]


def otree_app(picks, groups, *, session="k3x9", field="pick", **fields):
    """One app's export, laid out as by oTree 6. ``picks`` and ``groups`` have a list per round."""
    lines = []
    for number, subject in product(range(len(picks)), range(len(picks[0]))):
        group = groups[number][subject]
        lines.append(
            {
                "participant.id_in_session": subject + 1,
                "participant.code": f"{session}p{subject}",
                "participant.label": None,
                "participant._is_bot": 0,
                "participant._current_app_name": "survey",
                "participant.visited": 1,
                "participant.payoff": 0.0,
                "player.id_in_group": groups[number][: subject + 1].count(group),
                "player.role": None,
                "player.payoff": 0.0,
                f"player.{field}": picks[number][subject],
                "group.id_in_subsession": group,
                "subsession.round_number": number + 1,
                "session.code": session,
                "session.label": None,
                "session.is_demo": 0,
            }
        )
    return pd.DataFrame(lines).assign(**fields)


def otree_wide(**apps):
    """The export of all apps, from each one's own."""
    parts = []
    for app, lines in apps.items():
        lines = lines.set_index("participant.code")
        shared = lines.filter(regex=r"^(participant|session)\.")
        for number, of_round in lines.drop(columns=list(shared)).groupby("subsession.round_number"):
            parts.append(of_round.add_prefix(f"{app}.{number}."))
        parts.insert(0, shared[~shared.index.duplicated()])
    wide = pd.concat(parts, axis=1)
    return wide.loc[:, ~wide.columns.duplicated()].reset_index()


def ztree_text(session, *treatments):
    """A session's file, from a DataFrame for each treatment's subjects table."""
    lines = []
    for number, subjects in enumerate(treatments, start=1):
        for period, of_period in subjects.groupby("Period"):
            rows = [["globals", "Period", "NumPeriods"], ["globals", period, 2]]
            cells = [of_period.columns, *of_period.to_numpy(dtype=object)]
            rows += [["subjects", *row] for row in cells]
            rows += [["contracts", "Period"]]
            lines += ["\t".join(map(str, [session, number, *row])) for row in rows]
    return "\r\n".join([*lines, f"{session}\t1\tsession\tSubject\tFinalProfit", ""])


def lab_play(game=HUNT, *, stretch=1, n_sessions=4):
    """Sessions of eight who choose at random for twelve periods, with new partners each stretch."""
    rng = np.random.default_rng(0)
    rows = []
    for session, period in product(range(1, n_sessions + 1), range(12)):
        if period % stretch == 0:
            pairs = np.r_[rng.permutation(4), rng.permutation(4)]
        for subject, pair in enumerate(pairs):
            player = "row" if subject < 4 else "col"
            rows.append(
                (session, period + 1, subject + 1, pair + 1, player, rng.choice(game.row_labels))
            )
    table = pd.DataFrame(rows, columns=["session", "period", "subject", "pair", "player", "action"])
    return table.drop(columns="player") if game is HUNT else table
