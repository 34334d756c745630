"""
What will people do in a game that nobody has run?
==================================================

Two people each claim 0 to 20 points, and get their claims if these sum to at most 20. The
pretrained model needs no data, and has never seen this game. Of its many equilibria, it expects the
even split most.
"""

import matplotlib.pyplot as plt
import numpy as np

from gamelearn.choice import predict_game
from gamelearn.games import Game, make_symmetric
from gamelearn.plotting import PredictionDisplay

own, other = np.mgrid[0:21, 0:21]
claims = [str(claim) for claim in range(21)]
game = Game(make_symmetric(own * (own + other <= 20)), row_labels=claims, col_labels=claims)
prediction = predict_game(game, n_subjects=60)
print(prediction.summary())

PredictionDisplay(prediction).plot()
plt.show()
