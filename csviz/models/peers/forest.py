"""Random forests: with the plug-in rule, and as the learner inside MetaCost."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from csviz.common import progress
from csviz.common.arrays import Floats, Ints, fingerprint
from csviz.common.memo import remembered
from csviz.costs.matrix import CostMatrix
from csviz.models.base import TrainingSet
from csviz.models.least_risk import expected_costs
from csviz.models.parameters import checked_count, checked_seed
from csviz.models.parts.scaling import Scaler
from csviz.models.peers.base import Peer, ProbabilisticPeer, in_pieces
from csviz.models.peers.tuning import sample_rows
from csviz.models.response import Response

_LEAF_SIZES = (1, 3, 8, 20, 50)
_TUNING_ROWS = 5000
_TUNING_TREES = 80
_MOST_TREES = 10_000


@dataclass(frozen=True)
class Forest:
    scaler: Scaler  # trees work in single precision, which would lose very large or very small features
    trees: RandomForestClassifier
    n_labels: int
    out_of_bag: Floats  # for each training row, the shares given by the trees that did not see it

    @classmethod
    def grow(cls, X: Floats, y: Ints, weights: Floats, n_labels: int, count: int, leaf: int, seed: int) -> "Forest":
        progress.report("Growing trees")
        scaler = Scaler.fit(X, weights, "standard")
        scaled = scaler.transform(X)
        tried = max(math.isqrt(X.shape[1]), min(2, X.shape[1]))  # trying one column, a split cannot pass over noise
        trees = RandomForestClassifier(
            count, min_samples_leaf=leaf, max_features=tried, oob_score=True, random_state=seed
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # of rows that every tree saw, which are handled below
            trees.fit(scaled, y, sample_weight=None if np.ptp(weights) == 0 else weights / weights.mean())
        out_of_bag = np.zeros((len(y), n_labels))
        out_of_bag[:, trees.classes_] = np.nan_to_num(trees.oob_decision_function_)
        always_seen = ~out_of_bag.any(axis=1)
        out_of_bag[always_seen, y[always_seen]] = 1
        return cls(scaler, trees, n_labels, out_of_bag)

    def shares(self, X: Floats) -> Floats:
        shares = np.zeros((len(X), self.n_labels))
        shares[:, self.trees.classes_] = in_pieces(self.trees.predict_proba, self.scaler.transform(X))
        return shares


class _ForestPeer(Peer):
    def __init__(
        self,
        cost: CostMatrix | None = None,
        *,
        n_estimators: int = 200,
        min_samples_leaf: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.cost = cost
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def _forest_of_classes(self, training: TrainingSet) -> Forest:
        count, seed = checked_count("n_estimators", self.n_estimators, _MOST_TREES), checked_seed(self.random_state)
        given = self.min_samples_leaf
        data = (training.X, training.y, training.weights, len(self.classes_))

        def grow() -> Forest:
            leaf = _best_leaf(*data, seed) if given is None else checked_count("min_samples_leaf", given, 10**6)
            return Forest.grow(*data, count, leaf, seed)

        forest = remembered("forest", lambda: fingerprint(*data, count, given, seed), grow)
        self.chosen_ = {"min_samples_leaf": forest.trees.min_samples_leaf} if given is None else {}
        return forest


class ForestPlugIn(_ForestPeer, ProbabilisticPeer):
    """A random forest, then the action of least risk. `min_samples_leaf` is tuned out of bag if None."""

    def _train(self, training: TrainingSet) -> None:
        self.forest_ = self._forest_of_classes(training)

    def _posteriors(self, X: Floats) -> Floats:
        return self.forest_.shares(X)


class MetaCost(_ForestPeer):
    """Bag trees, relabel each row with its action of least risk, and fit again (Domingos, 1999).

    A row's probabilities come from the trees that did not see it; the others would only repeat its label.
    """

    takes_extra_actions = True

    def _train(self, training: TrainingSet) -> None:
        bagged = self._forest_of_classes(training)
        self.relabelled_ = expected_costs(training.costs, bagged.out_of_bag).argmin(axis=1)
        growth = (self.n_estimators, bagged.trees.min_samples_leaf, bagged.trees.random_state)
        self.forest_ = Forest.grow(training.X, self.relabelled_, training.weights, len(self.actions_), *growth)

    def _respond(self, X: Floats, costs: Floats) -> Response:
        votes = self.forest_.shares(X)
        return Response(votes.argmax(axis=1), votes)


def _best_leaf(X: Floats, y: Ints, weights: Floats, n_classes: int, seed: int) -> int:
    """The leaf size with the least out-of-bag Brier score. The walk stops when the score turns upward."""
    rows, weights = sample_rows(y, weights, _TUNING_ROWS, seed)
    best = (np.inf, 1)
    for leaf in _LEAF_SIZES:
        forest = Forest.grow(X[rows], y[rows], weights, n_classes, _TUNING_TREES, leaf, seed)
        score = weights @ ((forest.out_of_bag - np.eye(n_classes)[y[rows]]) ** 2).sum(axis=1)
        if score >= best[0]:
            break
        best = (score, leaf)
    return best[1]
