"""scikit-learn's record of the columns that an estimator was fitted on."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from gamelearn._utils.typing import GamesLike


@contextmanager
def recording_columns(estimator: object, X: GamesLike, n_payoffs: int | None) -> Iterator[None]:
    """Check the columns of ``X`` before a fit, and record them only once it has succeeded.

    They become ``n_features_in_`` and, for a DataFrame of flat games, ``feature_names_in_``.
    ``n_payoffs`` is None for an estimator that takes games of any shape.
    """
    record = BaseEstimator()
    if _is_flat(X):
        validate_data(record, X, skip_check_array=True)
    elif n_payoffs is not None:
        record.n_features_in_ = n_payoffs
    yield
    for name in ("feature_names_in_", "n_features_in_"):
        vars(estimator).pop(name, None)
    vars(estimator).update(vars(record))


def check_columns(estimator: object, X: GamesLike) -> None:
    """Refuse a DataFrame whose columns are not the recorded ones, in their order."""
    if hasattr(X, "columns") and hasattr(estimator, "feature_names_in_"):
        validate_data(estimator, X, skip_check_array=True, reset=False)


def _is_flat(X: GamesLike) -> bool:
    return hasattr(X, "columns") or (isinstance(X, np.ndarray) and X.ndim == 2)
