"""Turning a model into JSON and arrays, and back.

What JSON lacks is an object whose ``type`` says how to read its other entries.
"""

import inspect
import os
from collections.abc import Mapping
from datetime import date
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from gamelearn._utils.archives import Unusable
from gamelearn._utils.typing import Array
from gamelearn.population import Checkpoints
from gamelearn.storage._kinds import OUR_KINDS, OWN_BASES

# Beside what skops trusts by itself: the trees of HistoryModel's usual classifier.
_TRUSTED = ["sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"]


class Encoder:
    """Encodes values, and gathers their arrays."""

    def __init__(self) -> None:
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
                return float(value)
            case os.PathLike():
                return os.fspath(value)
            case np.random.Generator() | np.random.RandomState():
                return None  # what a fit drew from it is among the fitted attributes
            case date():
                return self._entry("time", text=value.isoformat())
            case Checkpoints():
                return self._entry("checkpoints", items=list(value.values()))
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
            return self._entry("sklearn", packed=_pack(value))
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
        fitted = {}
        if isinstance(value, BaseEstimator):
            fitted = {key: item for key, item in vars(value).items() if key not in settings}
        return {"class": name, "settings": self.encode(settings), "fitted": self.encode(fitted)}

    def _stored(self, array: Array) -> str:
        """Keep an array for the file, and return its name there."""
        name = self._names.setdefault(id(array), f"array_{len(self.arrays)}")
        self.arrays[name] = array
        return name


class Decoder:
    """Undoes :class:`Encoder`, from the innermost object out."""

    def __init__(self, arrays: Mapping[str, Array], users_classes: Mapping[str, type]) -> None:
        self.arrays = arrays
        self.users_classes = users_classes

    def decode(self, entry: dict[str, Any]) -> Any:
        """Return the value of one JSON object, whose entries are decoded already."""
        match entry["type"]:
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
                return _unpack(entry["packed"])
        raise ValueError(f"it holds a value of the unknown type {entry['type']!r}")


def _labels(level: pd.Index) -> list[Any]:
    """Keep numbers and dates. Any other label, such as a session's time of day, becomes text."""
    return [label if isinstance(label, Real | date) else str(label) for label in level.tolist()]


def _as_array(column: pd.Series) -> Array:
    """Give a column of text numpy's own type for it, so that it is stored as one array."""
    is_text = pd.api.types.is_string_dtype(column) and column.notna().all()
    return column.to_numpy(dtype=str if is_text else None)


def _built(kind: type, entry: dict[str, Any]) -> Any:
    """Make an object from its settings, and give a model its fitted attributes."""
    value = kind(**entry["settings"])
    if isinstance(value, BaseEstimator):
        vars(value).update(entry["fitted"])
    return value


def _pack(estimator: Any) -> Array:
    import skops.io  # slow to import, and seldom needed

    packed = skops.io.dumps(estimator)
    unknown = sorted(set(skops.io.get_untrusted_types(data=packed)) - set(_TRUSTED))
    if unknown:
        raise TypeError(
            f"The model's {type(estimator).__name__} cannot be saved: it holds {unknown[0]}, which "
            "is not safe to load."
        )
    return np.frombuffer(packed, dtype=np.uint8)


def _unpack(packed: Array) -> Any:
    import skops.io

    return skops.io.loads(packed.tobytes(), trusted=_TRUSTED)
