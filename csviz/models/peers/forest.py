"""Random forests: with the action of least risk, and as the learner inside MetaCost (Domingos, 1999)."""

import math
from dataclasses import dataclass, replace

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.processes import call_cancellable
from csviz.models.fitted import Fit
from csviz.models.parameters import checked_count, checked_seed
from csviz.models.parts.scaling import fit_scaler
from csviz.models.parts.trees import rounded_ranks, trees_from_sklearn
from csviz.models.peers import lazy_estimators
from csviz.models.peers.entry import ForestSettings
from csviz.models.peers.tuning import sample_rows, tuned_settings
from csviz.models.rows import Rows
from csviz.runtime.decisions import expected_costs
from csviz.runtime.rules.forest import ForestRule, VoteRule
from csviz.runtime.scaling import Scaler
from csviz.runtime.trees import Trees

__getattr__ = lazy_estimators(__name__, "ForestPlugIn", "MetaCost")

_LEAF_SIZES = (1, 3, 8, 20, 50)
_TUNING_ROWS = 5000
_TUNING_TREES = 80
_MAX_TREES = 10_000
_MAX_LEAF_SIZE = 10**6


@dataclass(frozen=True)
class Forest:
    """A grown forest."""

    scaler: Scaler  # trees work in single precision, which would lose very large or very small features
    trees: Trees
    min_samples_leaf: int
    out_of_bag: Floats  # (n_rows, n_labels): each training row's vote shares from the trees that did not see it


def fit_forest(rows: Rows, costs: Floats, settings: ForestSettings) -> Fit:
    """Fit a random forest, whose rule takes the action of least risk under its votes."""
    forest = forest_of_classes(rows, settings)
    chosen = tuned_settings(settings, {"min_samples_leaf": forest.min_samples_leaf})
    return Fit(ForestRule(forest.scaler, forest.trees), chosen=chosen)


def fit_metacost(rows: Rows, costs: Floats, settings: ForestSettings) -> Fit:
    """Relabel each row with its action of least risk, and fit a second forest to those labels.

    A row's probabilities come from the trees that did not see it; the others would only repeat its label.
    """
    first = forest_of_classes(rows, settings)
    actions = expected_costs(costs, first.out_of_bag).argmin(axis=1)
    n_actions = len(costs)
    seed = checked_seed(settings.random_state)
    second = call_cancellable(
        _grow, rows.X, actions, rows.weights, n_actions, settings.n_estimators, first.min_samples_leaf, seed
    )
    chosen = tuned_settings(settings, {"min_samples_leaf": first.min_samples_leaf})
    return Fit(VoteRule(second.scaler, second.trees), chosen=chosen)


def forest_of_classes(rows: Rows, settings: ForestSettings) -> Forest:
    """Return the forest that predicts the rows' classes. It is grown once, whatever the costs."""
    n_trees = checked_count("n_estimators", settings.n_estimators, _MAX_TREES)
    leaf_size = settings.min_samples_leaf
    if leaf_size is not None:
        leaf_size = checked_count("min_samples_leaf", leaf_size, _MAX_LEAF_SIZE)
    return rows.cached(_grow_cancellably, n_trees, leaf_size, checked_seed(settings.random_state), maxsize=2)


def _grow_cancellably(rows: Rows, n_trees: int, leaf_size: int | None, seed: int) -> Forest:
    """Grow the forest of the classes in a way that can be cancelled in the middle of a tree."""
    return call_cancellable(_grow, rows.X, rows.y, rows.weights, len(rows.classes), n_trees, leaf_size, seed)


def _grow(X: Floats, y: Ints, weights: Floats, n_labels: int, n_trees: int, leaf_size: int | None, seed: int) -> Forest:
    """Grow trees on bootstrap samples of X, (n_rows, n_columns). A `leaf_size` of None is tuned.

    Every row is as likely to be drawn, and its weight counts in the splits and the leaves. Newer versions of
    scikit-learn's forest draw by weight instead, which puts a heavy, rare class in every tree and never out of bag.
    """
    leaf_size = leaf_size or _tune_leaf_size(X, y, weights, n_labels, seed)
    progress.report("Growing trees")
    n_rows, n_columns = X.shape
    scaler = fit_scaler(X, None, "rank")
    ranks = rounded_ranks(scaler.transform(X), n_rows)
    max_features = max(math.isqrt(n_columns), min(2, n_columns))  # trying one column, a split cannot pass over noise
    to_all_labels = np.eye(n_labels)[np.unique(y)]  # a tree knows only the labels that occur
    relative_weights = weights / weights.mean()
    random = np.random.RandomState(seed)

    grown = []
    votes = np.zeros((n_rows, n_labels))
    for _ in range(n_trees):
        progress.checkpoint()
        draws = np.bincount(random.randint(n_rows, size=n_rows), minlength=n_rows)
        tree = DecisionTreeClassifier(min_samples_leaf=leaf_size, max_features=max_features, random_state=random)
        tree.fit(ranks, y, sample_weight=draws * relative_weights, check_input=False)
        is_out_of_bag = draws == 0
        votes[is_out_of_bag] += tree.predict_proba(ranks[is_out_of_bag], check_input=False) @ to_all_labels
        grown.append(tree.tree_)

    is_always_in_bag = ~votes.any(axis=1)
    votes[is_always_in_bag, y[is_always_in_bag]] = 1
    out_of_bag = votes / votes.sum(axis=1, keepdims=True)
    trees = trees_from_sklearn(grown)
    return Forest(scaler, replace(trees, values=trees.values @ to_all_labels), leaf_size, out_of_bag)


def _tune_leaf_size(X: Floats, y: Ints, weights: Floats, n_classes: int, seed: int) -> int:
    """Return the leaf size of least out-of-bag Brier score. The search stops when the score stops falling."""
    sample, weights = sample_rows(y, weights, _TUNING_ROWS, seed)
    one_hot = np.eye(n_classes)[y[sample]]
    best_score = np.inf
    best_size = 1
    for leaf_size in _LEAF_SIZES:
        forest = _grow(X[sample], y[sample], weights, n_classes, _TUNING_TREES, leaf_size, seed)
        score = weights @ ((forest.out_of_bag - one_hot) ** 2).sum(axis=1)
        if score >= best_score:
            break
        best_score = score
        best_size = leaf_size
    return best_size
