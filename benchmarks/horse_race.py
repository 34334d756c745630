"""Rank the dynamics on held-out runs of real play.

Usage: python benchmarks/horse_race.py DATA LOW HIGH, where LOW and HIGH are the payoff range.
"""

import sys

from gamelearn.datasets import read_repeated_play
from gamelearn.dynamics import horse_race, make_dynamics

if __name__ == "__main__":
    source, low, high = sys.argv[1:]
    play = read_repeated_play(source)
    models = make_dynamics(payoff_range=(float(low), float(high)))
    print(play, horse_race(models, play, n_jobs=-1).round(4).to_string(), sep="\n")
