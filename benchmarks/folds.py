"""How the search for copies grows with the number of games."""

from functools import partial

import numpy as np
from _timing import best_seconds, describe_cpu, use_one_core

from gamelearn.choice import game_groups


def main() -> None:
    rng = np.random.default_rng(0)
    for n_actions, n_games in (2, 10_000), (3, 4_000), (5, 1_000):
        games = rng.uniform(-1, 1, (4 * n_games, 2, n_actions, n_actions))
        jobs = {"few": partial(game_groups, games[:n_games]), "many": partial(game_groups, games)}
        seconds = best_seconds(jobs, 3)
        largest = np.bincount(game_groups(games[:n_games])).max()
        print(
            f"{n_games:,} {n_actions}x{n_actions} games: {seconds['few']:.2f} s, largest group "
            f"{largest}; four times as many take {seconds['many'] / seconds['few']:.1f}x"
        )


if __name__ == "__main__":
    use_one_core()
    print(describe_cpu())
    main()
