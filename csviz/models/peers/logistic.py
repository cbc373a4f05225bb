"""Logistic regression three ways: with the plug-in rule, blind to the costs, and on reweighted rows."""

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.max_sizes import MAX_CELLS
from csviz.costs.matrix import CostMatrix
from csviz.models.base import ProbabilisticClassifier
from csviz.models.parameters import checked_positive, checked_seed
from csviz.models.parts.features import polynomial_map
from csviz.models.peers.base import Peer, ScoringPeer, parameters
from csviz.models.peers.regression import regress
from csviz.models.peers.tuning import folds, sample_rows, tuned_part
from csviz.models.rows import Rows, TrainingSet
from csviz.runtime.arrays import softmax
from csviz.runtime.features import polynomial_width
from csviz.runtime.rules.linear import LikeliestClassRule, LogisticRule
from csviz.solvers.softmax_regression import SoftmaxRegression

TUNING_ROWS = 2000
_C_PATH = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0)
_FOLDS = 5
_NARROW_COLUMNS = 20
_MOST_TUNED_TERMS = 5000


@parameters
class _TunedLogistic(Peer):
    features: str | None = None
    C: float | None = None

    def _tune_and_regress(self, rows: Rows, class_weights: Floats | None = None) -> None:
        features, C = rows.cached(_tuned, self.features, self.C, checked_seed(self.random_state), maxsize=12)
        self.chosen_ = tuned_part(self.get_params(), {"features": features, "C": C})
        weights = np.ones(len(rows.classes)) if class_weights is None else class_weights
        fitted, self.converged_ = rows.cached(regress, features, C, weights, maxsize=12)
        self.rule_ = self.rule_type(fitted.feature_map, fitted.coef)


class LogisticPlugIn(_TunedLogistic, ProbabilisticClassifier):
    """Logistic regression, then the action of least risk.

    `features` ("linear" or "quadratic") and `C` (as in scikit-learn) are tuned by cross-validated log-loss if None.
    """

    rule_type = LogisticRule
    trains_on_costs = False

    def _train(self, training: TrainingSet) -> None:
        self._tune_and_regress(training.rows)


class CostBlind(ProbabilisticClassifier):
    """Logistic regression that predicts the likeliest class, whatever the costs.

    It is quick, and so untuned: with `features` None they are quadratic up to 20 columns, and linear beyond.
    """

    rule_type = LikeliestClassRule
    answers_to_costs = trains_on_costs = False

    def __init__(
        self,
        cost: CostMatrix | None = None,
        *,
        random_state: int | None = 0,
        features: str | None = None,
        C: float = 1.0,
    ) -> None:
        self.cost, self.random_state, self.features, self.C = cost, random_state, features, C

    def _fit(self, training: TrainingSet) -> None:
        rows, columns = training.X.shape
        narrow = columns <= _NARROW_COLUMNS and rows * polynomial_width("quadratic", columns) <= MAX_CELLS // 20
        features = ("quadratic" if narrow else "linear") if self.features is None else self.features
        fitted, self.converged_ = training.rows.cached(
            regress, features, self.C, np.ones(len(self.classes_)), maxsize=12
        )
        self.rule_ = LikeliestClassRule(fitted.feature_map, fitted.coef)
        if not self.converged_:
            self.notes_.append("Training stopped at its limit of iterations, before it had converged.")


class Reweighted(_TunedLogistic, ScoringPeer):
    """Logistic regression in which each row weighs the sum of its class's regrets. Exact only for two classes.

    `features` and `C` are as for `LogisticPlugIn`, and are tuned before the reweighting.
    """

    def _train(self, training: TrainingSet) -> None:
        regrets = training.costs.sum(axis=0)
        mean = np.average(regrets[training.y], weights=training.weights)
        self._tune_and_regress(training.rows, regrets / mean if mean else None)


def _tuned(rows: Rows, features: str | None, C: float | None, seed: int) -> tuple[str, float]:
    if features is not None and C is not None:
        return features, C
    width = polynomial_width("quadratic", rows.X.shape[1])
    affordable = width <= _MOST_TUNED_TERMS and len(rows.X) * width <= MAX_CELLS // 4
    path = _C_PATH if C is None else (checked_positive("C", C),)
    some, weights = sample_rows(rows.y, rows.weights, TUNING_ROWS, seed)
    y, found = np.unique(rows.y[some], return_inverse=True)[1], []
    for name in ["linear", "quadratic"][: 1 + affordable] if features is None else [features]:
        progress.report(f"Tuning logistic regression with {name} features")
        terms = polynomial_map(rows, name).transform(rows.X[some]).T
        found.append((*_best_on_path(terms, y, weights / weights.mean(), path, seed), name))
    _, best_C, best_features = min(found)
    return best_features, best_C


def _best_on_path(terms: Floats, y: Ints, weights: Floats, path: tuple[float, ...], seed: int) -> tuple[float, float]:
    """The least held-out log-loss, and its C. The walk stops when the loss stops falling."""
    splits = [(SoftmaxRegression(terms[kept], y[kept], weights[kept]), held) for kept, held in folds(y, _FOLDS, seed)]
    if not splits:
        return 0.0, path[len(path) // 2]
    best = (np.inf, path[0])
    for C in path:
        loss = 0.0
        for regression, held in splits:
            posteriors = softmax(terms[held] @ regression.solve(C, tolerance=1e-5)[0])
            # The floor keeps one far outlier from deciding the matter.
            loss -= float(weights[held] @ np.log(posteriors[np.arange(len(held)), y[held]] + 1e-4))
        if loss >= 0.998 * best[0]:
            break
        best = (loss, C)
    return best
