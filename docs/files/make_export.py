"""Simulate the tutorial's experiment, and write it as oTree would. Run this in its own folder."""

import numpy as np
import pandas as pd
from scipy.special import softmax

ACTIONS = np.array(["Stag", "Hare"])
PAYOFFS = {"safe": np.array([[9, 0], [7, 6]]), "bold": np.array([[9, 0], [5, 4]])}
N_SESSIONS, N_SUBJECTS, N_ROUNDS = 12, 8, 20
LAM, PHI, RHO, DELTA = 0.6, 0.8, 0.7, 0.5  # of EWA, in both treatments


def play_session(session: int, treatment: str, rng: np.random.Generator) -> list[pd.DataFrame]:
    """Return a table for each round, with a line for each subject."""
    subjects = np.arange(N_SUBJECTS)
    attractions = np.zeros((N_SUBJECTS, 2))
    experience = 1.0
    rounds = []
    for number in range(1, N_ROUNDS + 1):
        chance_of_hare = softmax(LAM * attractions, axis=1)[:, 1]
        actions = rng.binomial(1, chance_of_hare)
        seats = rng.permutation(N_SUBJECTS)
        partners = seats.argsort()[seats ^ 1]
        values = PAYOFFS[treatment][:, actions[partners]].T
        weights = np.where(actions[:, None] == np.arange(2), 1, DELTA)
        totals = PHI * experience * attractions + weights * values
        experience = RHO * experience + 1
        attractions = totals / experience
        columns = {
            "participant.id_in_session": subjects + 1,
            "player.id_in_group": seats % 2 + 1,
            "player.payoff": values[subjects, actions],
            "player.pick": ACTIONS[actions],
            "group.id_in_subsession": seats // 2 + 1,
            "subsession.round_number": number,
            "subsession.treatment": treatment,
            "session.code": f"s{session + 1:02}",
        }
        rounds.append(pd.DataFrame(columns))
    return rounds


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    tables = []
    for session in range(N_SESSIONS):
        tables += play_session(session, list(PAYOFFS)[session % 2], rng)
    pd.concat(tables).to_csv("export.csv", index=False)
