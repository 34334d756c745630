"""Choice models with a few parameters."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, TypeVar, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.stats import TINY, share
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice._base import ChoiceModel
from gamelearn.choice._round_numbers import ROUNDNESS, degrees_of_roundness
from gamelearn.choice._seats import rescaled
from gamelearn.choice._utility import Utility, as_utility, in_utilities
from gamelearn.datasets import Data, Experiment
from gamelearn.estimation import (
    Batched,
    By,
    Covariates,
    Likelihood,
    LikelihoodModel,
    Parameter,
    Random,
    Values,
    blend_records,
    depends_on_records,
    each_draw,
    exchange_rate,
    in_unit,
    unit_of,
    without_unit,
)
from gamelearn.games import Games, GroupGame, payoffs_of

PRECISION = Parameter(8.0, 0.0, 500.0, payoff_power=-1, link="log")

_SHARES_PER_PASS = 16_000  # a model's arrays then stay in the cache
_FEWEST_PER_PASS, _MOST_PER_PASS = 16, 512  # sets of values; fewer are quicker one at a time
_Method = TypeVar("_Method")


def broadcasting(shares: _Method) -> _Method:
    """Mark a ``shares`` that takes many sets of values at once, which a subclass's own may not.

    Each value then has the shape (n_sets, 1, 1), and the result (n_sets, n_games, n_rows).
    """
    vars(shares)["broadcasts"] = True
    return shares


@dataclass(kw_only=True, repr=False, eq=False)
class ParametricModel(LikelihoodModel, ChoiceModel):
    """A choice model with a few parameters, fitted by maximum likelihood.

    To add one, set ``parameters`` and write :meth:`shares`; see :ref:`new-choice-model`.
    A precision's starting value and range are for rescaled payoffs. See
    :class:`~gamelearn.estimation.LikelihoodModel` for the fitted attributes.

    Parameters
    ----------
    utility : {"rescaled", "given", "crra", "inequity"} or Utility, default="rescaled"
        "rescaled" makes each player's payoffs in each game run from 0 to 1, so a precision is per
        payoff range, and neither the unit nor the stakes matter. "given" takes the payoffs as they
        are, so a precision is per unit of payoff, as in most papers. :class:`CRRA` and
        :class:`InequityAversion` start from those, and add parameters of their own.
    habits : bool, default=False
        In a group game, also estimate ``roundness``, :ref:`a liking for round numbers <habits>`.
    fixed, by, cluster, random, correlated, covariates, subject
        See :class:`~gamelearn.estimation.LikelihoodModel`.
    """

    #: How many candidate points the search tries for each parameter.
    n_probes: ClassVar[int] = 48
    #: The range of the payoffs that :meth:`shares` applies a precision to, if they are rescaled.
    rescaled_range: ClassVar[float] = 1.0

    utility: str | Utility = "rescaled"
    habits: bool = False
    fixed: Sequence[str] | Values = ()
    by: By = None
    cluster: str | None = "auto"
    random: Random = ()
    correlated: bool = False
    covariates: Covariates = None
    subject: Sequence[str] | None = None

    def prepare(self, games: Any) -> Any:
        """Compute what :meth:`shares` needs of a batch of games, which hold utilities.

        That is done once, unless the utility has parameters. The base version returns the games,
        and rescales them if ``utility`` is "rescaled".
        """
        return rescaled(games) if self.utility == "rescaled" else games

    @abstractmethod
    def shares(self, prepared: Any, params: Values) -> Array:
        """Return the row player's shares in a prepared batch, of shape (n_games, n_rows)."""

    def parameters_for(self, games: list[Array]) -> Mapping[str, Parameter]:
        """Return the parameters, given batches of games; by default ``parameters``."""
        return self.parameters

    def likelihood(self, data: Data) -> Likelihood:
        """Return the likelihood of the records, with a term for each action of each view."""
        if not isinstance(data, Experiment):
            raise TypeError(f"A choice model needs an Experiment; got {type(data).__name__}.")
        data = self._playable(data)
        utility = as_utility(self.utility)
        batches = [batch.games for batch in data.any_batches]
        payoffs = data.payoffs
        degrees = [self._roundness_of(games) for games in batches]
        tastes = utility.parameters(min(games.min() for games in payoffs))

        def utilities(*values: float) -> list[Games]:
            return [in_utilities(games, utility, dict(zip(tastes, values))) for games in batches]

        @lru_cache(maxsize=4)
        def prepared(*values: float) -> list[object]:
            return [self.prepare(games) for games in utilities(*values)]

        def one_pass(candidates: Sequence[Values]) -> Array:
            shared_tastes = [candidates[0][name] for name in tastes]
            by_batch = [
                np.reshape(self._choices(batch, roundness, candidates), (len(candidates), -1))
                for batch, roundness in zip(prepared(*shared_tastes), degrees)
            ]
            return np.log(np.fmax(np.concatenate(by_batch, axis=1), TINY, order="C"))

        # Candidates whose tastes differ face different utilities, so they go one at a time.
        pass_size = 1 if tastes else self._pass_size(payoffs)
        usual = utilities(*(taste.start for taste in tastes.values()))
        parameters = {**self.parameters_for(list(map(payoffs_of, usual))), **tastes}
        if any(roundness is not None for roundness in degrees):
            parameters["roundness"] = ROUNDNESS
        unit = None
        if self.utility != "rescaled":
            lowest = utilities(*(taste.low for taste in tastes.values()))
            highest = utilities(*(taste.high for taste in tastes.values()))
            ranges = _ranges([*usual, *lowest, *highest]) / self.rescaled_range
            typical = np.median(_ranges(usual)) / self.rescaled_range
            parameters = in_unit(parameters, typical, [ranges.min(), ranges.max()])
            unit = unit_of(payoffs, parameters)
        return Likelihood(
            parameters,
            Batched(one_pass, pass_size),
            data.records,
            data.record_cells,
            data.weights,
            n_choices=data.weights.sum().item(),
            n_probes=self.n_probes,
            situations=data.record_places,
            unit=unit,
        )

    def predict_batch(self, games: Games) -> Array:
        """Return the row player's shares in checked games of one shape."""
        weights, drawn = zip(*each_draw(self))
        degrees = self._roundness_of(games)
        if as_utility(self.utility).parameters(0).keys() & self.variation().random:
            shares = (self._choices(self._prepared(games, v), degrees, [v])[0] for v in drawn)
        else:
            prepared = self._prepared(games, drawn[0])
            size = self._pass_size([payoffs_of(games)])
            passes = (drawn[start : start + size] for start in range(0, len(drawn), size))
            shares = (each for some in passes for each in self._choices(prepared, degrees, some))
        return sum(weight * each for weight, each in zip(weights, shares))  # type: ignore[return-value]

    def predict_proba(self, X: Experiment | GamesLike) -> Array:
        """Return the row player's shares in each game or view, of shape (n_games, n_rows).

        For mixed shapes, or any list after a fit on them, return an array of arrays. If the
        parameters differ by treatment, pass an experiment, or choose one with :meth:`at`. If they
        vary by subject, the shares are the population's. Covariates are those of an experiment's
        records, or else at their means.
        """
        check_is_fitted(self)
        if isinstance(X, Experiment) and depends_on_records(self):
            return blend_records(self, X)
        return super().predict_proba(X)

    def _allowed_values(self) -> dict[str, Parameter]:
        tastes = as_utility(self.utility).parameters(lowest_payoff=0)
        habits = {"roundness": ROUNDNESS} if self.habits else {}
        return without_unit({**self.parameters_for([]), **tastes, **habits})

    def _prepared(self, games: Games, values: Values) -> Any:
        if (rate := exchange_rate(self, [payoffs_of(games)])) != 1:
            games = games.scaled(rate) if isinstance(games, GroupGame) else rate * games
        return self.prepare(in_utilities(games, as_utility(self.utility), values))

    def _roundness_of(self, games: Games) -> Array | None:
        """Return each action's degree of roundness, where that is to matter."""
        if not self.habits:
            return None
        if not isinstance(games, GroupGame):
            raise ValueError(
                "habits=True needs a model that plays groups, and a GroupGame, whose actions are "
                "numbers. That may have n_players=2."
            )
        degrees = degrees_of_roundness(games.actions)
        return degrees if degrees.any() else None

    def _choices(
        self, prepared: Any, degrees: Array | None, candidates: Sequence[Values]
    ) -> list[Array] | Array:
        """Return :meth:`shares` for each set of values, with any pull of round numbers."""
        shares = self._shares_of_each(prepared, candidates)
        if degrees is None:
            return shares
        pulls = np.array([params.get("roundness", 0) for params in candidates])
        return share(shares * np.exp(pulls[:, None, None] * degrees))

    def _shares_of_each(self, prepared: Any, candidates: Sequence[Values]) -> list[Array] | Array:
        """Return :meth:`shares` for each set of values."""
        if len(candidates) == 1 or not hasattr(self.shares, "broadcasts"):
            return [self.shares(prepared, params) for params in candidates]
        columns = {
            name: np.array([params[name] for params in candidates])[:, None, None]
            for name in candidates[0]
        }
        return self.shares(prepared, cast(Values, columns))

    def _pass_size(self, games: list[Array]) -> int:
        """Return how many sets of values are best taken at once, in batches of games."""
        if not hasattr(self.shares, "broadcasts"):
            return 1
        n_shares = 0
        for n_games, n_roles, n_rows, n_cols in (batch.shape for batch in games):
            n_shares += n_games * (max(n_rows, n_cols) if n_roles == 2 else n_rows)
        n_sets = min(_SHARES_PER_PASS // n_shares, _MOST_PER_PASS)
        return n_sets if n_sets >= _FEWEST_PER_PASS else 1


def _ranges(games: list[Games]) -> Array:
    """Return the ranges of the row player's payoffs, where they have one."""
    ranges = np.concatenate([np.ptp(payoffs_of(batch)[:, 0], axis=(1, 2)) for batch in games])
    return ranges[ranges > 0] if ranges.any() else np.ones(1)
