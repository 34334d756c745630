import numpy as np
import pandas as pd
import pytest
from sklearn import clone, config_context
from sklearn.pipeline import make_pipeline

from gamelearn import GameSampler, HeuristicFeaturizer, PopulationLearner

GAMES = GameSampler(2, random_state=0).sample(6)
FRAME = pd.DataFrame(GAMES.reshape(6, 8), index=list("uvwxyz"), columns=list("abcdefgh"))
FORMS = {"batch": GAMES, "list": list(GAMES), "one": GAMES[0], "frame": FRAME}
TRANSFORMERS = GameSampler(2), HeuristicFeaturizer(), PopulationLearner([(3,)] * 2, random_state=0)


@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=lambda t: type(t).__name__)
@pytest.mark.parametrize("games", FORMS.values(), ids=FORMS)
def test_pandas_output_has_a_line_for_each_game(transformer, games):
    fitted = clone(transformer).fit(games)
    plain = fitted.transform(games)
    with config_context(transform_output="pandas"):
        frame = fitted.transform(games)
        if not isinstance(transformer, PopulationLearner):  # these need no fit
            assert transformer.transform(games).equals(frame)
    assert list(frame) == list(fitted.get_feature_names_out())
    np.testing.assert_array_equal(frame, plain.reshape(1 if games is FORMS["one"] else 6, -1))
    assert (list(frame.index) == list("uvwxyz")) == (games is FRAME)


def test_a_pipeline_passes_frames_on():
    pipeline = make_pipeline(GameSampler(2), HeuristicFeaturizer())
    plain = pipeline.fit_transform(GAMES)
    frame = clone(pipeline.set_output(transform="pandas")).fit_transform(GAMES)
    np.testing.assert_array_equal(frame.to_numpy(), plain)


def test_a_frame_cannot_hold_oblong_games():
    with pytest.raises(ValueError, match="square games only"):
        GameSampler().set_output(transform="pandas").transform(np.ones((2, 2, 8)))
