"""Looking inside scikit-learn's searches and pipelines."""

from typing import Any

from sklearn.pipeline import Pipeline


def winner(estimator: Any) -> Any:
    """Return what a fitted search chose. Anything else stands for itself."""
    return getattr(estimator, "best_estimator_", estimator)


def last_step(estimator: Any) -> Any:
    """Return the estimator that predicts, however deep it lies in searches and pipelines."""
    estimator = winner(estimator)
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator
