"""scikit-learn's record of the columns that an estimator was fitted on."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from gamelearn._utils.typing import GamesLike


def record_columns(estimator: Any, X: GamesLike, n_payoffs: int | None) -> None:
    """Set ``n_features_in_`` and, for a DataFrame of flat games, ``feature_names_in_``.

    ``n_payoffs`` is None for an estimator that takes games of any shape.
    """
    for name in ("feature_names_in_", "n_features_in_"):
        vars(estimator).pop(name, None)
    if _is_flat(X):
        validate_data(estimator, X, skip_check_array=True)
    elif n_payoffs is not None:
        estimator.n_features_in_ = n_payoffs


def check_columns(estimator: Any, X: GamesLike) -> None:
    """Refuse a DataFrame whose columns are not the recorded ones, in their order."""
    if hasattr(X, "columns") and hasattr(estimator, "feature_names_in_"):
        validate_data(estimator, X, skip_check_array=True, reset=False)


def _is_flat(X: GamesLike) -> bool:
    return hasattr(X, "columns") or (isinstance(X, np.ndarray) and X.ndim == 2)
