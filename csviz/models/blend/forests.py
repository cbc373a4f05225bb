"""Random forests and extra trees, and the relevance of each column that other learners take from them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.models.blend.sample import Sample
from csviz.models.blend.scorers import Forest
from csviz.models.parts.trees import Trees
from csviz.models.sampling import chances_of_keeping

_FOLD_TREES, _FINAL_TREES = 24, 80
_TREE_ROWS = 8000
_MOST_LEAVES = 400
_MOST_TRIED = 32  # columns at a fork


def random_forest(sample: Sample) -> Iterator[Forest]:
    tried = max(int(sample.width**0.5), min(2, sample.width))
    yield _forest(sample, DecisionTreeClassifier(criterion="entropy", max_features=tried), 0, resamples=True)


def extra_trees(sample: Sample) -> Iterator[Forest]:
    tree = ExtraTreeClassifier(criterion="entropy", max_features=_half(sample.width))
    yield _forest(sample, tree, sample.width, resamples=False)


def relevance(sample: Sample) -> Floats:
    """How much each column tells of the class, from 0 to 1."""
    return sample.reuse(_relevance)


def most_relevant(sample: Sample, most: int) -> Ints:
    if sample.width <= most:
        return np.arange(sample.width)
    return np.sort(np.argsort(-relevance(sample), kind="stable")[:most])


def _relevance(sample: Sample) -> Floats:
    tree = ExtraTreeClassifier(max_features=min(500, (sample.width + 1) // 2), min_samples_leaf=3, max_leaf_nodes=48)
    grown = _grown(sample, tree, sample.width, 16, 3000, resamples=False)
    gains = np.maximum(sum(one.compute_feature_importances(normalize=False) for one in grown), 0) + 1e-9
    return gains / gains.max()


def _half(width: int) -> int:
    return min((width + 1) // 2, max(_MOST_TRIED, int(width**0.5)))


def _forest(sample: Sample, tree: Any, first_column: int, resamples: bool) -> Forest:
    count = _FINAL_TREES if len(sample.rows) == sample.size else _FOLD_TREES
    tree.set_params(max_leaf_nodes=_MOST_LEAVES)
    trees = Trees.of(list(_grown(sample, tree, first_column, count, _TREE_ROWS, resamples)))
    values = np.zeros((len(trees.values), sample.n_classes))
    values[:, np.unique(sample.y)] = trees.values
    return Forest(replace(trees, columns=trees.columns + first_column, values=values))


def _grown(sample: Sample, tree: Any, first_column: int, count: int, most_rows: int, resamples: bool) -> Iterator[Any]:
    X = sample.inputs(first_column + np.arange(sample.width))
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
