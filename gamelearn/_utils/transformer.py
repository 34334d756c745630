"""scikit-learn's ``set_output``, for transformers of games."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, Self

from sklearn import get_config
from sklearn.base import TransformerMixin

from gamelearn._utils.checks import check_option
from gamelearn._utils.typing import Array, GamesLike


class GameTransformerMixin(TransformerMixin, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer whose DataFrames have a row for each game.

    scikit-learn's own wrapper needs a fit and a result with two axes. Ours may be unfitted, and
    are given single games and batches with four axes.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options | {"auto_wrap_output_keys": None})

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what ``transform`` returns: "default", "pandas" or "polars"."""
        if transform is not None:
            check_option(transform, "transform", ("default", "pandas", "polars"))
            self._sklearn_output_config = {"transform": transform}  # clone keeps this name
        return self

    def _container(self) -> str:
        chosen = getattr(self, "_sklearn_output_config", {})
        return chosen.get("transform", get_config()["transform_output"])

    def _as_output(self, result: Array, X: GamesLike, columns: Sequence[str] | Array) -> Any:
        """Return the result of transforming ``X`` as it is, or as the DataFrame that was chosen."""
        container = self._container()
        if container == "default":
            return result
        library = import_module(container)
        rows = result.reshape(-1, len(columns))
        if container == "polars":
            return library.DataFrame(rows, schema=list(columns), orient="row")
        index = X.index if isinstance(X, library.DataFrame) else None
        return library.DataFrame(rows, index=index, columns=columns)
