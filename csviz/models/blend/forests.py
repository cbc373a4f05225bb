"""The blend's random forest and extra trees, and the feature importances that its other learners use."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.models.blend.sample import Sample, Singles
from csviz.models.parts.trees import rounded_ranks, trees_from_sklearn
from csviz.models.sampling import chances_of_keeping
from csviz.runtime.rules.blend_scorers import Forest
from csviz.solvers.microaggregation import MIN_GROUP_SIZE

_MAX_ROWS_PER_TREE = 8000
_MAX_LEAVES = 400
_MAX_EXTRA_TREE_FEATURES = 32  # columns tried at a split, unless the square root of their number is more


@dataclass(frozen=True)
class _ForestSize:
    """How many trees a forest has, and how large they may grow."""

    n_fold_trees: int
    n_final_trees: int
    max_leaves_per_class: int
    min_samples_leaf: int


# With plenty of rows for each class, a smaller forest adds as much to the blend, and fits and scores in half the time.
_MIN_ROWS_PER_CLASS_FOR_SMALL_FOREST = 1000
_FULL_FOREST = _ForestSize(n_fold_trees=24, n_final_trees=80, max_leaves_per_class=200, min_samples_leaf=1)
_SMALL_FOREST = _ForestSize(n_fold_trees=16, n_final_trees=40, max_leaves_per_class=64, min_samples_leaf=MIN_GROUP_SIZE)


def random_forest(sample: Sample) -> Iterator[Forest]:
    """Yield one forest on bootstrap samples. Its thresholds are midpoints, so it is grown on rounded ranks."""
    max_features = max(int(sample.n_columns**0.5), min(2, sample.n_columns))
    tree = DecisionTreeClassifier(criterion="entropy", max_features=max_features)
    yield _fit_forest(sample, tree, rounded_ranks(_ranks(sample), sample.n_total_rows), bootstrap=True)


def extra_trees(sample: Sample) -> Iterator[Forest]:
    """Yield one forest whose thresholds are drawn at random."""
    half = (sample.n_columns + 1) // 2
    max_features = min(half, max(_MAX_EXTRA_TREE_FEATURES, int(sample.n_columns**0.5)))
    tree = ExtraTreeClassifier(criterion="entropy", max_features=max_features)
    yield _fit_forest(sample, tree, _ranks(sample), bootstrap=False)


def feature_importances(sample: Sample) -> Floats:
    """Return each column's impurity importance, of shape (columns,). The largest is 1, and none is 0."""
    return sample.cached(_compute_importances)


def top_columns(sample: Sample, max_columns: int) -> Ints:
    """Return the indices, in increasing order, of at most `max_columns` columns with the largest importances."""
    if sample.n_columns <= max_columns:
        return np.arange(sample.n_columns)
    return np.sort(np.argsort(-feature_importances(sample), kind="stable")[:max_columns])


def _compute_importances(sample: Sample) -> Floats:
    """Compute `feature_importances` from a few small extra trees."""
    max_features = min(500, (sample.n_columns + 1) // 2)
    tree = ExtraTreeClassifier(max_features=max_features, min_samples_leaf=3, max_leaf_nodes=48)
    trees = _grow_trees(sample, tree, _ranks(sample), n_trees=16, max_rows=3000, bootstrap=False)
    total_gains = sum(grown.compute_feature_importances(normalize=False) for grown in trees)
    importances = np.maximum(total_gains, 0) + 1e-9
    return importances / importances.max()


def _ranks(sample: Sample) -> Singles:
    """Return the rank-scaled half of the sample's inputs, (rows, columns)."""
    return sample.inputs(sample.n_columns + np.arange(sample.n_columns))


def _fit_forest(sample: Sample, tree: Any, ranks: Singles, bootstrap: bool) -> Forest:
    """Grow copies of scikit-learn's `tree` on the sample's `ranks`, (rows, columns), and store them as arrays."""
    has_many_rows = sample.n_total_rows >= _MIN_ROWS_PER_CLASS_FOR_SMALL_FOREST * sample.n_classes
    size = _SMALL_FOREST if has_many_rows else _FULL_FOREST
    is_final_fit = len(sample.rows) == sample.n_total_rows
    n_trees = size.n_final_trees if is_final_fit else size.n_fold_trees
    max_leaves = min(_MAX_LEAVES, size.max_leaves_per_class * sample.n_classes)
    tree.set_params(max_leaf_nodes=max_leaves, min_samples_leaf=size.min_samples_leaf)
    grown = _grow_trees(sample, tree, ranks, n_trees=n_trees, max_rows=_MAX_ROWS_PER_TREE, bootstrap=bootstrap)
    trees = trees_from_sklearn(grown)

    # The trees know only the ranks and the classes that have rows. The scorer takes all inputs, and scores all classes.
    values = np.zeros((len(trees.values), sample.n_classes))
    values[:, np.unique(sample.y)] = trees.values
    return Forest(replace(trees, columns=trees.columns + sample.n_columns, values=values))


def _grow_trees(sample: Sample, tree: Any, X: Singles, *, n_trees: int, max_rows: int, bootstrap: bool) -> list[Any]:
    """Fit `tree` several times, each to about `max_rows` of the sample's rows X at most, and return each `tree_`."""
    rng = np.random.RandomState(sample.seed)
    keep_probabilities = chances_of_keeping(sample.y, max_rows)
    _, first_of_each_class = np.unique(sample.y, return_index=True)  # so that every tree has the same classes
    grown = []
    for _ in range(n_trees):
        checkpoint()
        draws = rng.poisson(keep_probabilities) if bootstrap else rng.random(len(X)) < keep_probabilities
        if not draws.any():
            draws = np.ones(len(X), dtype=bool)
        weights = draws * sample.weights / keep_probabilities
        rows = np.union1d(np.flatnonzero(weights), first_of_each_class)
        tree.random_state = rng
        with config_context(skip_parameter_validation=True):
            tree.fit(X[rows], sample.y[rows], sample_weight=weights[rows], check_input=False)
        grown.append(tree.tree_)
    return grown
