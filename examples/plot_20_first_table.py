"""
Do my treatments differ?
========================

The first table of a paper, and its figure, for a simulated prisoner's dilemma with three rewards
for cooperating. Each session is one observation.
"""

import matplotlib.pyplot as plt

from gamelearn.analysis import treatment_table
from gamelearn.datasets import Design
from gamelearn.games import Game, make_symmetric
from gamelearn.planning import simulate_experiment
from gamelearn.plotting import TreatmentDisplay

actions = "Cooperate", "Defect"
games = {
    f"R = {reward}": Game(
        make_symmetric([[reward, 12], [50, 25]]), row_labels=actions, col_labels=actions
    )
    for reward in (32, 40, 48)
}
design = Design(n_players=14, n_sessions=6, n_matches=20, continuation=0.75)
play = simulate_experiment(games, "pretrained", design, random_state=0)
table = treatment_table(play, outcome="Cooperate", correction="holm")
print(table)

TreatmentDisplay(table).plot()
plt.show()
