"""Choice models with a few parameters."""

import warnings
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gamelearn._utils.stats import TINY
from gamelearn._utils.typing import Array, GamesLike
from gamelearn.choice._base import ChoiceModel
from gamelearn.choice._utility import Utility, as_utility
from gamelearn.datasets import Data, Experiment
from gamelearn.estimation import Batched, By, Likelihood, LikelihoodModel, Parameter, Shares, Values
from gamelearn.games import unit_payoffs

PRECISION = Parameter(8.0, 0.0, 500.0)


@dataclass(kw_only=True, repr=False, eq=False)
class ParametricModel(LikelihoodModel, ChoiceModel):
    """A choice model with a few parameters, fitted by maximum likelihood.

    To add one, set ``parameters`` and write :meth:`shares`; see :ref:`new-choice-model`.
    Parameters whose names start with ``share_`` sum to at most 1. The usual value and the bounds
    of one with ``precision`` in its name are for rescaled payoffs, and follow any other utility's
    unit. See :class:`~gamelearn.estimation.LikelihoodModel` for the fitted attributes.

    Parameters
    ----------
    utility : {"rescaled", "given", "crra", "inequity"} or Utility, default="rescaled"
        "rescaled" makes each player's payoffs in each game run from 0 to 1, so a precision is per
        payoff range, and neither the unit nor the stakes matter. "given" takes the payoffs as they
        are, so a precision is per unit of payoff, as in most papers. :class:`CRRA` and
        :class:`InequityAversion` start from those, and add parameters of their own.
    fixed, by, cluster
        See :class:`~gamelearn.estimation.LikelihoodModel`.
    """

    #: How many points the search tries for each parameter. A rough likelihood needs more.
    n_probes: ClassVar[int] = 48
    #: The range of the payoffs that :meth:`shares` applies a precision to, if they are rescaled.
    rescaled_range: ClassVar[float] = 1.0

    utility: str | Utility = "rescaled"
    fixed: Sequence[str] | Values = ()
    by: By = None
    cluster: str | None = "auto"

    def prepare(self, games: Array) -> Any:
        """Compute what :meth:`shares` needs of a batch of games, which hold utilities.

        That is done once, unless the utility has parameters. The base version returns the games,
        and rescales them if ``utility`` is "rescaled".
        """
        return unit_payoffs(games) if self.utility == "rescaled" else games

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
        utility = as_utility(self.utility)
        payoffs = [batch.games for batch in data.batches]
        tastes = utility.parameters(min(games.min() for games in payoffs))

        def utilities(*values: float) -> list[Array]:
            return [utility(games, dict(zip(tastes, values))) for games in payoffs]

        @lru_cache(maxsize=4)
        def prepared(*values: float) -> list[object]:
            return [self.prepare(games) for games in utilities(*values)]

        def one_pass(candidates: Sequence[Values]) -> list[Array]:
            shared_tastes = [candidates[0][name] for name in tastes]
            batches = prepared(*shared_tastes)
            by_batch = [self._shares_of_each(batch, candidates) for batch in batches]
            log_probas = []
            for shares in zip(*by_batch):
                proba = np.concatenate([table.ravel() for table in shares])
                log_probas.append(np.log(np.fmax(proba, TINY)))
            return log_probas

        # Candidates whose tastes differ face different utilities, so they go one at a time.
        pass_size = 1 if tastes else self._pass_size(payoffs)
        usual = utilities(*(taste.start for taste in tastes.values()))
        parameters = dict(self.parameters_for(usual))
        if self.utility != "rescaled":
            lowest = utilities(*(taste.low for taste in tastes.values()))
            highest = utilities(*(taste.high for taste in tastes.values()))
            parameters |= self._precisions_per_unit(parameters, usual, [lowest, highest])
        shares = tuple(name for name in parameters if name.startswith("share_"))
        return Likelihood(
            {**parameters, **tastes},
            Batched(one_pass, pass_size),
            data.records,
            data.record_cells,
            data.weights,
            n_choices=data.weights.sum().item(),
            shares=[Shares(shares)] if shares else [],
            n_probes=self.n_probes,
            situations=data.record_places,
        )

    def estimate(self, data: Data) -> Self:
        """Fit to the records. This is what ``fit`` calls, once it has an experiment."""
        super().estimate(data)
        common = [name for name, column in self.treatments_.column_of.items() if column is None]
        has_one_precision = self.utility != "rescaled" and any("precision" in n for n in common)
        if has_one_precision and data.column("study").nunique() > 1:
            warnings.warn(
                "One precision per unit of payoff serves several studies. If their units differ, "
                "pass by='study' or utility='rescaled'.",
                stacklevel=3,
            )
        return self

    def unlike_settings(self, larger: LikelihoodModel) -> list[str]:
        """Name the settings that keep this model from being a special case of a larger one.

        Payoffs as given are a special case of the utilities with parameters; rescaled ones are not.
        """
        unlike = super().unlike_settings(larger)
        if self.utility == "given" and getattr(larger, "utility", None) != "rescaled":
            return [name for name in unlike if name != "utility"]
        return unlike

    def predict_batch(self, games: Array) -> Array:
        """Return the row player's shares in checked games of one shape."""
        params = self.values()
        return self.shares(self.prepare(as_utility(self.utility)(games, params)), params)

    def predict_proba(self, X: Experiment | GamesLike) -> Array:
        """Return the row player's shares in each game or view, of shape (n_games, n_rows).

        For mixed shapes, or any list after a fit on them, return an array of arrays. If the
        parameters differ by treatment, pass an experiment, or choose one with :meth:`at`.
        """
        check_is_fitted(self)
        if isinstance(X, Experiment) and self.varying_columns():
            return self.blend_treatments(X)
        return super().predict_proba(X)

    def _shares_of_each(self, prepared: Any, candidates: Sequence[Values]) -> list[Array]:
        """Return :meth:`shares` for each set of values. A model may know a faster way."""
        return [self.shares(prepared, params) for params in candidates]

    def _pass_size(self, games: list[Array]) -> int:
        """Return how many sets of values that faster way takes at once, in batches of games."""
        return 1

    def _precisions_per_unit(
        self, parameters: Mapping[str, Parameter], usual: list[Array], extremes: list[list[Array]]
    ) -> dict[str, Parameter]:
        """Bring the precisions' usual values and bounds to the unit of the utilities."""
        typical = np.median(_ranges(usual)) / self.rescaled_range
        narrowest = min(_ranges(games).min() for games in (usual, *extremes)) / self.rescaled_range
        return {
            name: Parameter(start / typical, low / typical, high / narrowest)
            for name, (start, low, high) in parameters.items()
            if "precision" in name
        }


def _ranges(games: list[Array]) -> Array:
    """Return the ranges of the row player's payoffs, where they have one."""
    ranges = np.concatenate([np.ptp(batch[:, 0], axis=(1, 2)) for batch in games])
    return ranges[ranges > 0] if ranges.any() else np.ones(1)
