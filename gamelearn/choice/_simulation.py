"""Made-up subjects, to try out a design or an estimator."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import GamesLike, Seed
from gamelearn.choice._base import ChoiceModel
from gamelearn.datasets import Experiment, make_experiment
from gamelearn.estimation import LikelihoodModel, draw_subjects
from gamelearn.games import GroupGame, split_any, titled


def simulate_subjects(
    subjects: Sequence[ChoiceModel], games: GamesLike, *, random_state: Seed = None
) -> Experiment:
    """Let each of some models choose once in each game, as the row player.

    Parameters
    ----------
    subjects : sequence of choice models
        One for each subject: fitted, or given parameters by ``with_values``. If those vary by
        subject, each draws their own once.
    games : array-like of shape (n_games, 2, n_rows, n_cols), a list of mixed shapes, or group games
    random_state : int or numpy generator, optional

    Returns
    -------
    Experiment
        Its records have a ``subject``, a ``game`` and an ``action``, all numbered from 1, except
        for a group game's actions. Add a column to them to put subjects in sessions or treatments.

    Examples
    --------
    >>> from gamelearn import GameSampler
    >>> from gamelearn.choice import LogitQRE
    >>> people = [LogitQRE().with_values({"precision": 3})] * 40
    >>> simulate_subjects(people, GameSampler(3).sample(10))
    <Experiment: 10 views (3x3), 400 choices>
    """
    if not len(subjects):
        raise ValueError("subjects must hold at least one choice model.")
    rng = make_rng(random_state)
    subjects = [_drawn(model, rng) for model in subjects]
    batches = split_any(games)
    numbered = {
        place: titled(game, str(place + 1))
        for places, batch in batches
        for place, game in zip(places, [batch] if isinstance(batch, GroupGame) else batch)
    }
    actions = np.empty((len(subjects), len(numbered)), dtype=np.int64)
    distinct = {id(model): model for model in subjects}
    for places, payoffs in batches:
        proba = {key: model.predict_proba(payoffs) for key, model in distinct.items()}
        for subject, model in enumerate(subjects):
            actions[subject, places] = rng.multinomial(1, proba[id(model)].clip(0, 1)).argmax(
                axis=-1
            )
    subject_of, game_of = np.indices(actions.shape).reshape(2, -1)
    in_order = [numbered[place] for place in range(len(numbered))]
    chosen = [in_order[game].row_labels[action] for game, action in zip(game_of, actions.flat)]
    records = pd.DataFrame({"game": game_of + 1, "action": chosen}).astype(str)
    records.insert(0, "subject", subject_of + 1)
    return make_experiment(records, in_order, game_of, actions.ravel())


def _drawn(model: ChoiceModel, rng: np.random.Generator) -> ChoiceModel:
    if isinstance(model, LikelihoodModel) and model.variation().random:
        return draw_subjects(model, 1, random_state=rng)[0]
    return model
