"""Random forests: with the plug-in rule, and as the learner inside MetaCost."""

import math
from dataclasses import dataclass, replace

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.processes import call_cancellable
from csviz.models.base import ProbabilisticClassifier
from csviz.models.parameters import checked_count, checked_seed
from csviz.models.parts.scaling import fit_scaler
from csviz.models.parts.trees import rounded_ranks, trees_from_sklearn
from csviz.models.peers.base import Peer, parameters
from csviz.models.peers.tuning import sample_rows
from csviz.models.rows import Rows, TrainingSet
from csviz.runtime.decisions import expected_costs
from csviz.runtime.rules.forest import ForestRule, VoteRule
from csviz.runtime.scaling import Scaler
from csviz.runtime.trees import Trees

_LEAF_SIZES = (1, 3, 8, 20, 50)
_TUNING_ROWS = 5000
_TUNING_TREES = 80
_MOST_TREES = 10_000


@dataclass(frozen=True)
class _Forest:
    scaler: Scaler
    trees: Trees
    leaf: int
    out_of_bag: Floats  # for each training row, the shares given by the trees that did not see it


def _grow(X: Floats, y: Ints, weights: Floats, n_labels: int, count: int, leaf: int | None, seed: int) -> _Forest:
    """Grow `count` trees on bootstrap samples of X, (rows, columns). A `leaf` size of None is tuned.

    Every row is as likely to be drawn, and its weight counts in the splits and the leaves. Newer versions of
    scikit-learn's forest draw by weight instead, which puts a heavy, rare class in every tree and never out of bag.
    """
    leaf = leaf or _best_leaf(X, y, weights, n_labels, seed)
    progress.report("Growing trees")
    scaler = fit_scaler(X, None, "rank")
    ranks = rounded_ranks(scaler.transform(X), len(X))
    n_tried = max(math.isqrt(X.shape[1]), min(2, X.shape[1]))  # trying one column, a split cannot pass over noise
    to_labels = np.eye(n_labels)[np.unique(y)]
    relative_weights = weights / weights.mean()
    random = np.random.RandomState(seed)
    grown = []
    votes = np.zeros((len(X), n_labels))
    for _ in range(count):
        progress.checkpoint()
        draws = np.bincount(random.randint(len(X), size=len(X)), minlength=len(X))
        tree = DecisionTreeClassifier(min_samples_leaf=leaf, max_features=n_tried, random_state=random)
        tree.fit(ranks, y, sample_weight=draws * relative_weights, check_input=False)
        unseen = draws == 0
        votes[unseen] += tree.predict_proba(ranks[unseen], check_input=False) @ to_labels
        grown.append(tree.tree_)
    always_seen = ~votes.any(axis=1)
    votes[always_seen, y[always_seen]] = 1
    out_of_bag = votes / votes.sum(axis=1, keepdims=True)
    trees = trees_from_sklearn(grown)
    return _Forest(scaler, replace(trees, values=trees.values @ to_labels), leaf, out_of_bag)


def _forest_of_classes(rows: Rows, count: int, leaf: int | None, seed: int) -> _Forest:
    return call_cancellable(_grow, rows.X, rows.y, rows.weights, len(rows.classes), count, leaf, seed)


@parameters
class _ForestPeer(Peer):
    n_estimators: int = 200
    min_samples_leaf: int | None = None

    def effort(self) -> float:
        return 2 * super().effort()

    def _bagged(self, rows: Rows, seed: int) -> _Forest:
        count, given = checked_count("n_estimators", self.n_estimators, _MOST_TREES), self.min_samples_leaf
        leaf = None if given is None else checked_count("min_samples_leaf", given, 10**6)
        forest = rows.cached(_forest_of_classes, count, leaf, seed, maxsize=2)
        self.chosen_ = {"min_samples_leaf": forest.leaf} if given is None else {}
        return forest


class ForestPlugIn(_ForestPeer, ProbabilisticClassifier):
    """A random forest, then the action of least risk. `min_samples_leaf` is tuned out of bag if None."""

    rule_type = ForestRule
    is_calibrated = False  # its numbers are the trees' raw votes
    trains_on_costs = False

    def _train(self, training: TrainingSet) -> None:
        forest = self._bagged(training.rows, checked_seed(self.random_state))
        self.rule_, self.out_of_bag_ = ForestRule(forest.scaler, forest.trees), forest.out_of_bag


class MetaCost(_ForestPeer):
    """Bag trees, relabel each row with its action of least risk, and fit again (Domingos, 1999).

    A row's probabilities come from the trees that did not see it; the others would only repeat its label.
    """

    rule_type = VoteRule
    takes_row_costs = False

    def _train(self, training: TrainingSet) -> None:
        bagged = self._bagged(training.rows, seed := checked_seed(self.random_state))
        relabelled = expected_costs(training.costs, bagged.out_of_bag).argmin(axis=1)
        growth = (len(self.actions_), self.n_estimators, bagged.leaf, seed)
        forest = call_cancellable(_grow, training.X, relabelled, training.weights, *growth)
        self.rule_ = VoteRule(forest.scaler, forest.trees)


def _best_leaf(X: Floats, y: Ints, weights: Floats, n_classes: int, seed: int) -> int:
    """The leaf size with the least out-of-bag Brier score. The walk stops when the score turns upward."""
    rows, weights = sample_rows(y, weights, _TUNING_ROWS, seed)
    best = (np.inf, 1)
    for leaf in _LEAF_SIZES:
        forest = _grow(X[rows], y[rows], weights, n_classes, _TUNING_TREES, leaf, seed)
        score = weights @ ((forest.out_of_bag - np.eye(n_classes)[y[rows]]) ** 2).sum(axis=1)
        if score >= best[0]:
            break
        best = (score, leaf)
    return best[1]
