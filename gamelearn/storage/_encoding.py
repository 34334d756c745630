"""Turning a model into JSON and arrays, and back.

What JSON lacks is an object whose ``type`` says how to read its other entries.
"""

import inspect
import math
import os
import warnings
from collections.abc import Mapping
from datetime import date
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import BaseEstimator

from gamelearn._utils.archives import Unusable
from gamelearn._utils.typing import Array
from gamelearn.choice import CheckpointModel
from gamelearn.dynamics import FirstPeriod
from gamelearn.population import Checkpoints, as_checkpoints
from gamelearn.storage import _format_1
from gamelearn.storage._fits import read_first_period, read_fit, write_first_period, write_fit
from gamelearn.storage._kinds import OUR_KINDS, OWN_BASES
from gamelearn.storage._trees import BoostedTrees, trees_in_skops, trees_of

# Beside what skops trusts by itself: boosted trees, as in a pipeline.
_TRUSTED = ["sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"]


class Encoder:
    """Encodes values, and gathers their arrays."""

    def __init__(self, *, subjects: bool) -> None:
        self.subjects = subjects
        self.arrays: dict[str, Array] = {}
        self._names: dict[int, str] = {}  # by identity, as an ensemble's parts share their weights

    def encode(self, value: Any) -> Any:
        """Return what JSON can hold."""
        if OUR_KINDS.get(type(value).__name__) is type(value):
            return {"type": "ours", **self._attributes(value)}
        if isinstance(value, OWN_BASES):
            return {"type": "own", **self._attributes(value)}
        match value:
            case None | str() | bool():
                return value
            case np.bool_():
                return bool(value)
            case Integral():
                return int(value)
            case Real():
                return (
                    float(value) if math.isfinite(value) else {"type": "float", "text": str(value)}
                )
            case os.PathLike():
                return os.fspath(value)
            case np.random.Generator() | np.random.RandomState():
                return None  # what a fit drew from it is among the fitted attributes
            case date():
                return self._entry("time", text=value.isoformat())
            case Checkpoints():
                return self._entry("checkpoints", items=list(value.values()))
            case FirstPeriod():
                return self._entry("first period", fields=write_first_period(value))
            case BoostedTrees():
                return self._entry("trees", fields=vars(value))
            case Mapping() if all(isinstance(key, str) and key != "type" for key in value):
                return {key: self.encode(item) for key, item in value.items()}
            case Mapping():
                return self._entry("dict", items=[[*pair] for pair in value.items()])
            case set() | frozenset():
                return self._entry("set", items=list(value))
            case list() | range():
                return [self.encode(item) for item in value]
            case tuple():
                return self._entry("tuple", items=list(value))
            case np.ndarray() if value.dtype == object:
                return self._entry("objects", items=list(value.flat), shape=value.shape)
            case np.ndarray():
                return self._entry("array", name=self._stored(value))
            case pd.Index():
                levels = [_labels(value.get_level_values(n)) for n in range(value.nlevels)]
                return self._entry("index", levels=levels, names=list(value.names))
            case pd.Series():
                return self._entry(
                    "series", items=value.tolist(), index=value.index, name=value.name
                )
            case pd.DataFrame():
                columns = [_as_array(column) for _, column in value.items()]
                return self._entry("frame", items=columns, index=value.index, columns=value.columns)
        if type(value).__module__.startswith("sklearn."):
            if trees := trees_of(value):
                return self.encode(trees)
            return self._entry("sklearn", packed=_pack(value), version=sklearn.__version__)
        raise TypeError(f"The model holds a {type(value).__name__}, which cannot be saved.")

    def _entry(self, kind: str, **parts: Any) -> dict[str, Any]:
        return {"type": kind, **{name: self.encode(part) for name, part in parts.items()}}

    def _attributes(self, value: Any) -> dict[str, Any]:
        """Describe an object by its constructor's keywords and, for a model, by its fit."""
        name = type(value).__name__
        keywords = list(inspect.signature(type(value)).parameters)
        lost = [keyword for keyword in keywords if not hasattr(value, keyword)]
        if lost:
            raise TypeError(
                f"{name} cannot be saved: it must keep each argument of its constructor as an "
                f"attribute of that name, and has none for {lost[0]}."
            )
        settings = {keyword: getattr(value, keyword) for keyword in keywords}
        if isinstance(value, CheckpointModel):
            settings["checkpoints"] = as_checkpoints(value.checkpoints)
        fit = {}
        if isinstance(value, BaseEstimator):
            fit = write_fit(value, settings, subjects=self.subjects)
        if _is_spoilt(type(value), settings, fit):
            raise ValueError(f"{name} cannot be saved: it holds a number that is not finite.")
        return {"class": name, "settings": self.encode(settings), "fit": self.encode(fit)}

    def _stored(self, array: Array) -> str:
        """Keep an array for the file, and return its name there."""
        name = self._names.setdefault(id(array), f"array_{len(self.arrays)}")
        self.arrays[name] = array
        return name


class Decoder:
    """Undoes :class:`Encoder`, in either version of the format."""

    def __init__(self, arrays: Mapping[str, Array], users_classes: Mapping[str, type]) -> None:
        self.arrays = arrays
        self.users_classes = users_classes

    def decode(self, value: Any) -> Any:
        """Return what some JSON stands for."""
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        entry = {key: self.decode(item) for key, item in value.items()}
        return self._typed(entry) if "type" in entry else entry

    def _typed(self, entry: dict[str, Any]) -> Any:
        match entry["type"]:
            case "ours" if entry["class"] in _format_1.RECORDS:
                return entry["settings"]
            case "ours":
                if entry["class"] not in OUR_KINDS:
                    raise Unusable(f"holds a {entry['class']}, which needs a newer gamelearn.")
                return _built(OUR_KINDS[entry["class"]], entry)
            case "own":
                name = entry["class"]
                if name not in self.users_classes:
                    raise Unusable(
                        f"holds a class of your own, {name}, and files hold no code. Pass it "
                        f"again, in Python: load_model(path, classes=[{name}])."
                    )
                return _built(self.users_classes[name], entry)
            case "float":
                return float(entry["text"])
            case "first period":
                return read_first_period(entry["fields"])
            case "trees":
                return BoostedTrees(**entry["fields"])
            case "time":
                return pd.Timestamp(entry["text"])
            case "checkpoints":
                return Checkpoints(entry["items"])
            case "dict":
                return dict(entry["items"])
            case "tuple":
                return tuple(entry["items"])
            case "set":
                return set(entry["items"])
            case "objects":
                return np.fromiter(entry["items"], dtype=object).reshape(entry["shape"])
            case "array":
                return self.arrays[entry["name"]]
            case "index":
                index = pd.MultiIndex.from_arrays(entry["levels"], names=entry["names"])
                return index if index.nlevels > 1 else index.get_level_values(0)
            case "series":
                return pd.Series(entry["items"], entry["index"], name=entry["name"])
            case "frame":
                frame = pd.DataFrame(dict(enumerate(entry["items"])), entry["index"])
                return frame.set_axis(entry["columns"], axis="columns")
            case "sklearn":
                return trees_in_skops(entry["packed"]) or _unpack(
                    entry["packed"], entry.get("version")
                )
        raise ValueError(f"it holds a value of the unknown type {entry['type']!r}")


def _labels(level: pd.Index) -> list[Any]:
    """Keep numbers and dates. Any other label, such as a session's time of day, becomes text."""
    return [label if isinstance(label, Real | date) else str(label) for label in level.tolist()]


def _as_array(column: pd.Series) -> Array:
    """Give a column of text numpy's own type for it, so that it is stored as one array."""
    is_text = pd.api.types.is_string_dtype(column) and column.notna().all()
    return column.to_numpy(dtype=str if is_text else None)


def _built(kind: type, entry: dict[str, Any]) -> Any:
    """Make an object from its settings, and give a model its fit."""
    if "fitted" in entry:
        settings, fit = _format_1.upgraded(kind, entry["settings"], entry["fitted"])
    else:
        settings, fit = entry["settings"], entry["fit"]
    if _is_spoilt(kind, settings, fit):
        raise ValueError(f"its {kind.__name__} holds a number that is not finite")
    value = kind(**settings)
    if isinstance(value, BaseEstimator):
        read_fit(value, fit)
    return value


def _is_spoilt(kind: type, settings: dict[str, Any], fit: dict[str, Any]) -> bool:
    """Look for NaN in all that is ours. What a user's own class holds may have a use for it."""
    is_ours = OUR_KINDS.get(kind.__name__) is kind
    return _has_nan([settings if is_ours else {}, {**fit, "own": {}}])


def _has_nan(value: Any) -> bool:
    """Say whether there is a NaN, or an array with an infinity. A bound may be infinite."""
    match value:
        case BoostedTrees():
            return _has_nan(vars(value))
        case dict():
            return any(map(_has_nan, value.values()))
        case list() | tuple():
            return any(map(_has_nan, value))
        case np.ndarray():
            return value.dtype.kind == "f" and not np.isfinite(value).all()
    return isinstance(value, float) and math.isnan(value)


def _pack(estimator: Any) -> Array:
    import skops.io  # slow to import, and seldom needed

    packed = skops.io.dumps(estimator)
    unknown = sorted(set(skops.io.get_untrusted_types(data=packed)) - set(_TRUSTED))
    if unknown:
        raise TypeError(
            f"The model's {type(estimator).__name__} cannot be saved: it holds {unknown[0]}, which "
            "is not safe to load."
        )
    if hasattr(estimator, "classes_"):
        warnings.warn(
            f"The fitted {type(estimator).__name__} is sure to open only under scikit-learn "
            f"{sklearn.__version__}. HistoryModel's default classifier opens under any.",
            stacklevel=2,
        )
    return np.frombuffer(packed, dtype=np.uint8)


def _unpack(packed: Array, version: str | None) -> Any:
    import skops.io

    try:
        return skops.io.loads(packed.tobytes(), trusted=_TRUSTED)
    except (AttributeError, ImportError, KeyError, TypeError, ValueError) as error:
        raise Unusable(
            f"holds a classifier that does not open under scikit-learn {sklearn.__version__} and "
            f"skops {skops.__version__} ({str(error).splitlines()[0]}). Install the versions that "
            f"saved it{f', with scikit-learn {version}' if version else ''}."
        ) from None
