"""Random forests and extra trees, and the relevance of each column that other learners take from them."""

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

_TREE_ROWS = 8000
_MOST_LEAVES = 400
_MOST_TRIED = 32  # columns at a fork


@dataclass(frozen=True)
class _ForestSize:
    fold_trees: int
    final_trees: int
    leaves_a_class: int
    min_leaf_rows: int


# With plenty of rows for each class, a smaller forest adds as much to the blend, and fits and scores in half the time.
_PLENTY_A_CLASS = 1000
_FULL_FOREST = _ForestSize(fold_trees=24, final_trees=80, leaves_a_class=200, min_leaf_rows=1)
_SMALL_FOREST = _ForestSize(fold_trees=16, final_trees=40, leaves_a_class=64, min_leaf_rows=MIN_GROUP_SIZE)


def random_forest(sample: Sample) -> Iterator[Forest]:
    """Yield one forest on bootstrap samples. Its thresholds are midpoints, so it is grown on rounded ranks."""
    n_tried = max(int(sample.width**0.5), min(2, sample.width))
    tree = DecisionTreeClassifier(criterion="entropy", max_features=n_tried)
    yield _forest(sample, tree, rounded_ranks(_ranks(sample), sample.size), resamples=True)


def extra_trees(sample: Sample) -> Iterator[Forest]:
    """Yield one forest whose thresholds are drawn at random."""
    tree = ExtraTreeClassifier(criterion="entropy", max_features=_half(sample.width))
    yield _forest(sample, tree, _ranks(sample), resamples=False)


def relevance(sample: Sample) -> Floats:
    """How much each column tells of the class, from 0 to 1."""
    return sample.cached(_relevance)


def most_relevant(sample: Sample, most: int) -> Ints:
    if sample.width <= most:
        return np.arange(sample.width)
    return np.sort(np.argsort(-relevance(sample), kind="stable")[:most])


def _relevance(sample: Sample) -> Floats:
    tree = ExtraTreeClassifier(max_features=min(500, (sample.width + 1) // 2), min_samples_leaf=3, max_leaf_nodes=48)
    grown = _grown(sample, tree, _ranks(sample), 16, 3000, resamples=False)
    gains = np.maximum(sum(one.compute_feature_importances(normalize=False) for one in grown), 0) + 1e-9
    return gains / gains.max()


def _half(width: int) -> int:
    return min((width + 1) // 2, max(_MOST_TRIED, int(width**0.5)))


def _ranks(sample: Sample) -> Singles:
    """Return the rank-scaled half of the sample's inputs, (rows, columns)."""
    return sample.inputs(sample.width + np.arange(sample.width))


def _forest(sample: Sample, tree: Any, ranks: Singles, resamples: bool) -> Forest:
    """Grow copies of scikit-learn's `tree` on the sample's `ranks`, (rows, columns), and store them as arrays."""
    size = _SMALL_FOREST if sample.size >= _PLENTY_A_CLASS * sample.n_classes else _FULL_FOREST
    count = size.final_trees if len(sample.rows) == sample.size else size.fold_trees
    max_leaves = min(_MOST_LEAVES, size.leaves_a_class * sample.n_classes)
    tree.set_params(max_leaf_nodes=max_leaves, min_samples_leaf=size.min_leaf_rows)
    trees = trees_from_sklearn(list(_grown(sample, tree, ranks, count, _TREE_ROWS, resamples)))
    values = np.zeros((len(trees.values), sample.n_classes))
    values[:, np.unique(sample.y)] = trees.values
    return Forest(replace(trees, columns=trees.columns + sample.width, values=values))


def _grown(sample: Sample, tree: Any, X: Singles, count: int, most_rows: int, resamples: bool) -> Iterator[Any]:
    """Yield the `tree_` of `count` fits of `tree`, each to about `most_rows` of the sample's rows X."""
    random, chances = np.random.RandomState(sample.seed), chances_of_keeping(sample.y, most_rows)
    one_of_each = np.unique(sample.y, return_index=True)[1]  # so that every tree has the same classes
    for _ in range(count):
        checkpoint()
        draws = random.poisson(chances) if resamples else random.random(len(X)) < chances
        weights = (draws if draws.any() else 1) * sample.weights / chances
        rows = np.union1d(np.flatnonzero(weights), one_of_each)
        tree.random_state = random
        with config_context(skip_parameter_validation=True):
            tree.fit(X[rows], sample.y[rows], sample_weight=weights[rows], check_input=False)
        yield tree.tree_
