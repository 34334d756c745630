"""Boosted trees as plain arrays, which predict under any version of scikit-learn."""

import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from gamelearn._utils.compile import kernel
from gamelearn._utils.files import check_archive
from gamelearn._utils.typing import Array

_CLASS = "HistGradientBoostingClassifier"
_LEAF = -1  # in place of a feature


@dataclass(frozen=True, eq=False, repr=False)
class BoostedTrees:
    """A classifier whose log-odds are ``baseline`` plus the value of one leaf of each tree.

    The nodes of all trees lie in one list. A row goes ``left`` if its feature is at most the
    node's ``value``.
    """

    baseline: float
    roots: Array
    features: Array
    values: Array
    left: Array
    right: Array

    def __post_init__(self) -> None:
        # The compiled loop checks nothing, so each step must lead on to a node that exists.
        n_nodes = len(self.values)
        splits = np.flatnonzero(self.features != _LEAF)
        is_sound = (
            all(links.shape == (n_nodes,) for links in (self.features, self.left, self.right))
            and all(
                ((splits < to[splits]) & (to[splits] < n_nodes)).all()
                for to in (self.left, self.right)
            )
            and ((self.roots >= 0) & (self.roots < n_nodes)).all()
            and self.features.min() >= _LEAF
        )
        if not is_sound:
            raise ValueError("its trees are not trees")

    def predict_proba(self, X: Array) -> Array:
        """Return the chance of each of the two classes."""
        rows = np.ascontiguousarray(X, dtype=np.float64)
        if rows.ndim != 2 or rows.shape[1] <= self.features.max():
            raise ValueError(
                f"The trees read {self.features.max() + 1} features; got {rows.shape}."
            )
        log_odds = np.full(len(rows), self.baseline)
        _add_leaves(rows, self.roots, self.features, self.values, self.left, self.right, log_odds)
        return np.column_stack([expit(-log_odds), expit(log_odds)])


@kernel
def _add_leaves(
    rows: Array,
    roots: Array,
    features: Array,
    values: Array,
    left: Array,
    right: Array,
    sums: Array,
) -> None:
    for row in range(len(rows)):
        for root in roots:
            node = root
            while features[node] != _LEAF:
                node = left[node] if rows[row, features[node]] <= values[node] else right[node]
            sums[row] += values[node]


def trees_of(classifier: Any) -> BoostedTrees | None:
    """Copy the trees out of scikit-learn's fitted booster; None for any other object."""
    is_booster = type(classifier).__name__ == _CLASS and hasattr(classifier, "is_categorical_")
    if not is_booster or classifier.is_categorical_ is not None:
        return None
    # scikit-learn has no public way to these.
    trees = [tree.nodes for (tree,) in classifier._predictors]
    return _joined(classifier._baseline_prediction, trees)


def trees_in_skops(packed: Array) -> BoostedTrees | None:
    """Read such a booster from the archive that skops wrote, which needs no scikit-learn."""
    with zipfile.ZipFile(io.BytesIO(packed.tobytes())) as archive:
        check_archive(archive, size=packed.size)
        schema = json.loads(archive.read("schema.json"))
        fitted = schema["content"]["content"] if schema["__class__"] == _CLASS else {}
        if "_predictors" not in fitted or "file" in fitted["is_categorical_"]:
            return None

        def array(entry: dict[str, Any]) -> Array:
            return np.load(io.BytesIO(archive.read(entry["file"])), allow_pickle=False)

        trees = [step["content"][0] for step in fitted["_predictors"]["content"]]
        nodes = [array(tree["content"]["content"]["nodes"]) for tree in trees]
        return _joined(array(fitted["_baseline_prediction"]), nodes)


def _joined(baseline: Array, trees: Sequence[Array]) -> BoostedTrees:
    sizes = [len(tree) for tree in trees]
    roots = np.cumsum(sizes) - sizes
    nodes = np.concatenate(trees)
    is_leaf = nodes["is_leaf"] == 1
    return BoostedTrees(
        baseline=float(baseline.item()),
        roots=roots,
        features=np.where(is_leaf, _LEAF, nodes["feature_idx"]),
        values=np.where(is_leaf, nodes["value"], nodes["num_threshold"]),
        left=np.repeat(roots, sizes) + nodes["left"],
        right=np.repeat(roots, sizes) + nodes["right"],
    )
