"""The treatments of a planned experiment, and drawing one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import GamesLike, Seed
from gamelearn.choice import ChoiceModel, PretrainedModel
from gamelearn.datasets import Design, RepeatedPlay, check_design, join_treatments
from gamelearn.dynamics import Forecasters, are_default, as_dynamic, choose_forecasters
from gamelearn.estimation import Mixture, varying_columns
from gamelearn.games import AnyGame, group_size, labelled
from gamelearn.treatments import MAX_TREATMENTS

Designs: TypeAlias = Design | Mapping[Any, Design]


class Arm(NamedTuple):
    """One treatment. ``model`` is its truth as the user gave it, and ``truths`` simulate that."""

    name: Any
    game: AnyGame
    design: Design
    model: Any
    truths: Forecasters

    @property
    def n_records(self) -> float:
        """The expected number in a session."""
        design = self.design
        n_rows = sum(self.game.payoffs.shape[1:] if design.matching == "mean" else design.sizes)
        return n_rows * design.n_matches * design.mean_periods

    def with_sessions(self, n_sessions: int) -> "Arm":
        return self._replace(design=replace(self.design, n_sessions=n_sessions))


def simulate_experiment(
    games: Mapping[Any, GamesLike], model: Any, design: Designs, *, random_state: Seed = None
) -> RepeatedPlay:
    """Draw one experiment with all its treatments, to try an analysis before you have data.

    Parameters
    ----------
    games, model, design
        As in :func:`power`. Where the default is several rules, one of them is drawn.
    random_state : int or numpy generator, optional

    Returns
    -------
    RepeatedPlay
        Its records name each ``treatment``, and a ``game`` of the same name.

    Examples
    --------
    >>> from gamelearn.datasets import Design
    >>> hunts = {"safe": [[9, 0], [7, 6]], "bold": [[9, 0], [5, 4]]}
    >>> play = simulate_experiment(hunts, "pretrained", Design(n_players=8, n_sessions=6))
    >>> play.describe()[["treatment", "sessions", "subjects"]]
      treatment  sessions  subjects
    0      safe         6        48
    1      bold         6        48
    """
    arms = make_arms(games, model, design)
    rng = make_rng(random_state)
    return draw_experiment(arms, int(rng.integers(count_truths(arms))), rng)


def make_arms(games: Mapping[Any, GamesLike], model: Any, design: Designs) -> list[Arm]:
    """Check the arguments of :func:`power`, and give each treatment its own."""
    if not isinstance(games, Mapping):
        raise TypeError(
            "games must be a dict with a game for each treatment, as in {'low': game, 'high': "
            f"other}}; got {type(games).__name__}."
        )
    if not 1 <= len(games) <= MAX_TREATMENTS or len(set(map(str, games))) < len(games):
        raise ValueError(
            f"games must hold 1 to {MAX_TREATMENTS} treatments, with different names; got "
            f"{len(games)}."
        )
    if odd := [name for name in games if not isinstance(name, str | Real)]:
        raise TypeError(f"A treatment's name must be text or a number; got {odd[0]!r}.")
    models, designs = _for_each(model, games, "model"), _for_each(design, games, "design")
    # Two kinds of model would differ where the treatments do not, so one serves all.
    usual = "classic" if max(map(group_size, games.values())) > 2 else None
    arms = []
    for name, payoffs in games.items():
        game = labelled(payoffs)
        own_design = check_design(designs[name]).for_game(game)
        truth: Any = usual if models[name] is None else models[name]
        if columns := varying_columns(truth):
            truth = truth.at(**dict.fromkeys(columns, name))
        arms.append(Arm(name, game, own_design, truth, _truths(truth, game, own_design)))
    return arms


def count_truths(arms: Sequence[Arm]) -> int:
    """Return the number of models that may each be the truth."""
    return max(len(arm.truths.models) for arm in arms)


def draw_experiment(arms: Sequence[Arm], truth: int, random_state: Seed) -> RepeatedPlay:
    """Draw all treatments under one of the truths."""
    rng = make_rng(random_state)
    plays = {}
    for arm in arms:
        models = list(arm.truths.models.values())
        model = models[truth % len(models)]
        plays[arm.name] = model.simulate_play(arm.game, design=arm.design, random_state=rng)
    return join_treatments(plays)


def is_one_shot(model: object) -> bool:
    """Say whether a model is of one-shot choice, or a mixture of only such."""
    types = model.types.values() if isinstance(model, Mixture) else [model]
    return all(isinstance(kind, ChoiceModel) for kind in types)


def _for_each(given: Any, games: Mapping[Any, GamesLike], name: str) -> Mapping[Any, Any]:
    if not isinstance(given, Mapping):
        return dict.fromkeys(games, given)
    if given.keys() != games.keys():
        raise ValueError(
            f"{name} must be one for all treatments, or a dict with one for each of "
            f"{list(games)}; got {list(given)}."
        )
    return given


def _truths(model: Any, game: AnyGame, design: Design) -> Forecasters:
    if are_default(model):
        if model not in (None, "pretrained", "classic"):
            raise ValueError(f"model must be 'pretrained', 'classic' or a model; got {model!r}.")
        return choose_forecasters(game, design, model)
    truths = choose_forecasters(game, design, as_dynamic(model))
    if isinstance(model, PretrainedModel):
        error = model.error_of_share
        return truths._replace(error_of_share=error, error_of_mean=error, is_pretrained=True)
    return truths
