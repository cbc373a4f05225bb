"""Logistic regression three ways: with the plug-in rule, blind to the costs, and on reweighted rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints, fingerprint
from csviz.common.limits import MAX_CELLS
from csviz.common.memo import remembered
from csviz.costs.matrix import CostMatrix
from csviz.models.base import TrainingSet
from csviz.models.least_risk import expected_costs, preference_for
from csviz.models.parameters import checked_positive, checked_seed
from csviz.models.parts.features import FeatureMap, polynomial_width
from csviz.models.peers.base import Peer, ProbabilisticPeer, ScoringPeer
from csviz.models.peers.polynomial import polynomial_map
from csviz.models.peers.tuning import folds, sample_rows, tuned_part
from csviz.models.response import Response
from csviz.solvers.softmax_regression import SoftmaxRegression

TUNING_ROWS = 2000
_C_PATH = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0)
_FOLDS = 5
_MOST_TUNED_TERMS = 5000
_NARROW_COLUMNS = 20


@dataclass(frozen=True)
class Regression:
    feature_map: FeatureMap
    coefficients: Floats  # (terms, classes); a class without rows has a constant so low that it is never likely
    converged: bool

    @classmethod
    def fit(cls, training: TrainingSet, weights: Floats, features: str, C: float) -> "Regression":
        X, n_classes = training.X, training.costs.shape[-1]
        checked_positive("C", C)

        def solve() -> Regression:
            feature_map = polynomial_map(training, features)
            terms, used = feature_map.transform(X).T, weights > 0
            seen, y = np.unique(training.y[used], return_inverse=True)
            coefficients = np.zeros((terms.shape[1], n_classes))
            coefficients[0] = -1e30
            coefficients[:, seen], converged = SoftmaxRegression(terms[used], y, weights[used]).solve(C)
            return cls(feature_map, coefficients, converged)

        parts = (X, training.y, training.weights, weights, n_classes, features, C)
        return remembered("logistic regression", lambda: fingerprint(*parts), solve, keep=12)

    def scores(self, X: Floats) -> Floats:
        return self.feature_map.combine(self.coefficients.T, X).T


class _TunedLogistic(Peer):
    def __init__(
        self,
        cost: CostMatrix | None = None,
        *,
        features: str | None = None,
        C: float | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.cost = cost
        self.features = features
        self.C = C
        self.random_state = random_state

    def _regress(self, training: TrainingSet, weights: Floats) -> None:
        settings = _tuned(training, self.features, self.C, checked_seed(self.random_state))
        self.regression_ = Regression.fit(training, weights, **settings)
        self.chosen_, self.converged_ = tuned_part(self.get_params(), settings), self.regression_.converged


class LogisticPlugIn(_TunedLogistic, ProbabilisticPeer):
    """Logistic regression, then the action of least risk.

    `features` ("linear" or "quadratic") and `C` (as in scikit-learn) are tuned by cross-validated log-loss if None.
    """

    def _train(self, training: TrainingSet) -> None:
        self._regress(training, training.weights)

    def _posteriors(self, X: Floats) -> Floats:
        return preference_for(self.regression_.scores(X))


class CostBlind(ProbabilisticPeer):
    """Logistic regression that predicts the likeliest class, whatever the costs.

    It is quick, and so untuned: with `features` None they are quadratic up to 20 columns, and linear beyond.
    """

    def __init__(
        self,
        cost: CostMatrix | None = None,
        *,
        features: str | None = None,
        C: float = 1.0,
        random_state: int | None = 0,
    ) -> None:
        self.cost = cost
        self.features = features
        self.C = C
        self.random_state = random_state

    def _train(self, training: TrainingSet) -> None:
        rows, columns = training.X.shape
        narrow = columns <= _NARROW_COLUMNS and rows * polynomial_width("quadratic", columns) <= MAX_CELLS // 20
        features = ("quadratic" if narrow else "linear") if self.features is None else self.features
        self.regression_ = Regression.fit(training, training.weights, features, self.C)
        self.converged_ = self.regression_.converged

    def _posteriors(self, X: Floats) -> Floats:
        return preference_for(self.regression_.scores(X))

    def _respond(self, X: Floats, costs: Floats) -> Response:
        posteriors = self._posteriors(X)
        preference = np.pad(posteriors, [(0, 0), (0, len(self.actions_) - len(self.classes_))])
        return Response(posteriors.argmax(axis=1), preference, posteriors, expected_costs(costs, posteriors))


class Reweighted(_TunedLogistic, ScoringPeer):
    """Logistic regression in which each row weighs the sum of its class's regrets. Exact only for two classes.

    `features` and `C` are as for `LogisticPlugIn`, and are tuned before the reweighting.
    """

    def _train(self, training: TrainingSet) -> None:
        stakes = training.costs.sum(axis=0)[training.y]
        mean = np.average(stakes, weights=training.weights)
        self._regress(training, training.weights * (stakes / mean if mean else 1))

    def _scores(self, X: Floats) -> Floats:
        return self.regression_.scores(X)


def _tuned(training: TrainingSet, features: str | None, C: float | None, seed: int) -> dict[str, Any]:
    if features is not None and C is not None:
        return {"features": features, "C": C}
    X, width = training.X, polynomial_width("quadratic", training.X.shape[1])
    affordable = width <= _MOST_TUNED_TERMS and len(X) * width <= MAX_CELLS // 4
    expansions = ["linear", "quadratic"][: 1 + affordable] if features is None else [features]
    path = _C_PATH if C is None else (checked_positive("C", C),)

    def search() -> dict[str, Any]:
        rows, weights = sample_rows(training.y, training.weights, TUNING_ROWS, seed)
        y = np.unique(training.y[rows], return_inverse=True)[1]
        found = []
        for name in expansions:
            progress.report(f"Tuning logistic regression with {name} features")
            terms = polynomial_map(training, name).transform(X[rows]).T
            found.append((*_best_on_path(terms, y, weights / weights.mean(), path, seed), name))
        _, best_C, best_features = min(found)
        return {"features": best_features, "C": best_C}

    parts = (X, training.y, training.weights, features, C, seed)
    return remembered("logistic tuning", lambda: fingerprint(*parts), search, keep=64)


def _best_on_path(terms: Floats, y: Ints, weights: Floats, path: tuple[float, ...], seed: int) -> tuple[float, float]:
    """The least held-out log-loss, and its C. The walk stops when the loss stops falling."""
    splits = [(SoftmaxRegression(terms[kept], y[kept], weights[kept]), held) for kept, held in folds(y, _FOLDS, seed)]
    if not splits:
        return 0.0, path[len(path) // 2]
    best = (np.inf, path[0])
    for C in path:
        loss = 0.0
        for regression, held in splits:
            posteriors = preference_for(terms[held] @ regression.solve(C, tolerance=1e-5)[0])
            # The floor keeps one far outlier from deciding the matter.
            loss -= float(weights[held] @ np.log(posteriors[np.arange(len(held)), y[held]] + 1e-4))
        if loss >= 0.998 * best[0]:
            break
        best = (loss, C)
    return best
