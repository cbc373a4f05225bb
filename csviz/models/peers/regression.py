"""Fitting a logistic regression, and the rules that decide by one."""

from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats
from csviz.models.parameters import checked_positive
from csviz.models.parts.linear import LinearMap, polynomial_map
from csviz.models.response import Response
from csviz.models.rows import Rows
from csviz.runtime.decisions import LeastRiskRule, expected_costs, preference_for
from csviz.solvers.softmax_regression import SoftmaxRegression


@dataclass(frozen=True)
class LogisticRule(LinearMap, LeastRiskRule):
    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        return preference_for(self.scores(X))


class LikeliestClassRule(LogisticRule):
    def decide(self, posteriors: Floats, costs: Floats, cost_scale: float) -> Response:
        preference = np.pad(posteriors, [(0, 0), (0, costs.shape[-2] - posteriors.shape[1])])
        risk = expected_costs(costs, posteriors)
        return Response(posteriors.argmax(axis=1), preference, posteriors, risk, None, posteriors, risk)


def regress(rows: Rows, features: str, C: float, class_weights: Floats) -> tuple[LinearMap, bool]:
    """The map, and whether it converged. A class without rows has a constant so low that it is never likely."""
    checked_positive("C", C)
    feature_map, weights = polynomial_map(rows, features), rows.weights * class_weights[rows.y]
    terms, used = feature_map.transform(rows.X).T, weights > 0
    seen, y = np.unique(rows.y[used], return_inverse=True)
    coefficients = np.zeros((terms.shape[1], len(rows.classes)))
    coefficients[0] = -1e30
    coefficients[:, seen], converged = SoftmaxRegression(terms[used], y, weights[used]).solve(C)
    return LinearMap(feature_map, np.ascontiguousarray(coefficients.T)), converged
