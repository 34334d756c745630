"""A model of repeated play that comes fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from gamelearn._utils.progress import progress_bar
from gamelearn._utils.random import make_rng
from gamelearn._utils.typing import Array, GamesLike, Seed
from gamelearn.datasets import Design, RepeatedPlay, Runs, as_play
from gamelearn.dynamics._arena import Initial, Role
from gamelearn.dynamics._base import Dynamic
from gamelearn.dynamics._calibration import (
    Misses,
    Target,
    as_point,
    as_values,
    calibrate,
    find_misses,
)
from gamelearn.dynamics._feedback import Feedback
from gamelearn.dynamics._matching import matching_to_follow
from gamelearn.dynamics._moments import number_blocks, recorded_moves
from gamelearn.dynamics._play import Rule
from gamelearn.dynamics._pretraining import Pretraining, shipped_pretraining
from gamelearn.dynamics._subject import PARAMETERS, SPREADS, Subjects
from gamelearn.dynamics._units import PayoffRange
from gamelearn.estimation import Variation

_PENALTY = 0.05  # on the way from the pretrained values
_ENOUGH_SUBJECTS = 300  # in a treatment, for it to count half as much as one without end
_N_STEPS = 6


class PretrainedDynamic(Dynamic):
    """What people do when they play a game again and again, as learned from twenty studies.

    It needs no fit, and is told the experiment by a :class:`~gamelearn.datasets.Design` with random
    or fixed matching. Its subjects start from the one-shot prediction, learn to reply to what they
    meet, and differ in their precision, habit and goodwill. With a partner they :ref:`reciprocate,
    take turns and feel the end coming <pretrained-dynamic>`, and they learn from match to match.
    The order of the actions does not matter, nor does each player's unit. ``fit`` adapts it to a
    pilot.

    Parameters
    ----------
    matching : {"auto", "random", "fixed"}, default="auto"
        For a simulation without a design. "auto" is that of the fit, and "random" before one.
    initial : str, array-like or choice model, default="pretrained"
        The one-shot prediction. With a partner, the first period is more cooperative than that.
    payoff_range : (float, float) or "own", default="own"
        See :class:`Dynamic`. It was fitted and scored with "own".
    random_state : int or numpy generator, default=0
        Only a fit draws from it.

    Attributes
    ----------
    params_ : dict of str to float
        The adapted values. They have no standard errors: to test a theory, fit :class:`EWA`.
    matching_ : str

    Notes
    -----
    :ref:`The benchmarks <forecast-errors>` have its error on each study when that was held out, and
    the studies to cite. :func:`make_outlook` gives its forecast with an interval, and says when a
    game or design is unlike those studies.

    Examples
    --------
    >>> from gamelearn.datasets import Design
    >>> design = Design(n_players=16, n_sessions=200, n_matches=5, n_periods=8)
    >>> runs = PretrainedDynamic().simulate([[48, 12], [50, 25]], design=design, random_state=0)
    >>> (runs.mean(axis=0)[[0, -1], 0] / 16).round(1)        # cooperation falls off at the end
    array([0.8, 0.3])
    """

    parameters: ClassVar = PARAMETERS
    vectorized: ClassVar = True
    plays_groups: ClassVar = False
    usual_matching: ClassVar = "random"

    def __init__(
        self,
        *,
        matching: str = "auto",
        initial: Initial = "pretrained",
        payoff_range: PayoffRange = "own",
        random_state: Seed = 0,
    ) -> None:
        self.matching = matching
        self.initial = initial
        self.payoff_range = payoff_range
        self.random_state = random_state

    def pretraining(self) -> Pretraining:
        """Return the pretrained values, their errors, and what they were learned from."""
        return shipped_pretraining()

    def begin(self, proba: Array, role: Role) -> tuple[Subjects, Array]:
        """Open a match."""
        subjects = Subjects(self, proba, role)
        return subjects, subjects.open()

    def update(self, state: Subjects, feedback: Feedback) -> tuple[Subjects, Array]:
        """Learn from a period."""
        return state, state.learn(feedback)

    def values(self) -> dict[str, float]:
        """Return the value of every parameter and spread: as adapted, or else as pretrained."""
        return self.pretraining().values | getattr(self, "params_", {})

    def variation(self) -> Variation:
        """Return how subjects differ. A score takes 256 kinds; more move it by 0.002 at most."""
        return replace(super().variation(), last_level=0)

    def with_values(self, values: Mapping[str, float]) -> Self:
        """Return a model with some other values in place of its own."""
        if unknown := sorted(set(values) - set(self.values())):
            raise ValueError(f"values must be among {list(self.values())}; got {unknown}.")
        return super().with_values(self.values() | dict(values))

    def fit(self, X: RepeatedPlay | GamesLike, y: Runs | None = None) -> Self:
        """Move the pretrained values toward a pilot, the further the more subjects it has.

        Simulated sessions are brought to look like the pilot's, as in pretraining. Fits and scores
        take the play's own ``designs``. State what subjects were told with
        :meth:`~gamelearn.datasets.RepeatedPlay.with_design`.
        """
        play = as_play(X, y)
        self._check_size(play.group_sizes.max())
        matching = matching_to_follow(play.surroundings.play, self.matching)
        if matching == "mean":
            raise ValueError(
                "PretrainedDynamic is for single subjects, who each meet one opponent. Under mean "
                "matching, fit one of make_dynamics()."
            )
        of_records = play.conditions.of_runs[play.record_places]
        targets = [
            self._target(play.take(of_records == number), own)
            for number, own in enumerate(play.conditions.designs)
        ]
        rng = make_rng(self.random_state)
        self.params_ = self.calibrated(targets, self.pretraining().values, _PENALTY, _N_STEPS, rng)
        self.design_ = {"matching": matching}
        return self

    def calibrated(
        self,
        targets: Sequence[Target],
        centre: Mapping[str, float],
        penalty: float,
        n_steps: int,
        rng: np.random.Generator,
    ) -> dict[str, float]:
        """Return values near ``centre`` under which simulated play looks like the targets."""
        parameters = PARAMETERS | SPREADS
        variation = self.variation()

        def make_subjects(values: Mapping[str, Any], rng: np.random.Generator) -> Rule:
            n_subjects = len(values["precision"])
            draws = rng.standard_normal((len(variation.random), 1, n_subjects))
            return self._rule_for([variation.at(values, draws)], n_subjects)

        with progress_bar("Fitting", n_steps, unit="step") as bar:

            def measure(point: Array) -> list[Misses]:
                misses = [find_misses(t, make_subjects, parameters, point, rng) for t in targets]
                bar.update()
                return misses

            point = calibrate(measure, as_point(parameters, centre), penalty, n_steps)
        return {name: float(value) for name, value in as_values(parameters, point).items()}

    def _constructor_values(self) -> dict[str, float]:
        return {name: self.pretraining().values[name] for name in self.parameters}

    def _target(self, play: RepeatedPlay, design: Design) -> Target:
        sides = [recorded_moves(play, side) for side in range(len(design.sizes))]
        n_matches, n_periods, _ = sides[0].actions.shape
        n_subjects = sum(moves.actions.shape[2] for moves in sides)
        weight = n_subjects / (n_subjects + _ENOUGH_SUBJECTS)
        blocks = number_blocks(design, n_matches, n_periods)
        return Target.of(self.prepare(play.games[0], design), blocks, sides, weight)
