"""What every estimator here shares: labels, costs by row, deciding and scoring."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.limits import MAX_CLASSES
from csviz.costs.alignment import align, positions
from csviz.costs.matrix import CostMatrix, checked_costs
from csviz.costs.normal_form import cost_scale, normal_form, regrets
from csviz.models.response import Response


@dataclass(frozen=True)
class TrainingSet:
    """Checked training rows. Rows of zero weight are gone."""

    X: Floats
    y: Ints  # positions among `classes_`; a class may have no rows
    weights: Floats  # as given: a weight of 2 stands for the row twice
    costs: Floats  # in normal form: (actions, classes), or (rows, actions, classes)


class CostSensitiveClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A subclass provides `_fit` and `_respond`.

    Attributes
    ----------
    classes_, actions_ : ndarray
        The sorted classes; and those followed by any extra actions.
    cost_values_ : ndarray of shape (actions, classes)
        The costs in the user's units; their mean where they differ by row.
    cost_scale_ : float
        One normal-form unit in the user's units.
    uses_row_costs_ : bool
    """

    cost: CostMatrix | None

    @abstractmethod
    def _fit(self, training: TrainingSet) -> None: ...

    @abstractmethod
    def _respond(self, X: Floats, costs: Floats) -> Response:
        """`costs` are in the user's units: (actions, classes), or (rows, actions, classes)."""

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, row_costs: ArrayLike | None = None
    ) -> Self:
        """Train. `row_costs`, of shape (rows, actions, classes), take the place of `cost`'s values."""
        features, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        distinct, codes = np.unique(labels, return_inverse=True)
        if len(distinct) > MAX_CLASSES:
            raise InputError(f"There can be at most {MAX_CLASSES} classes; y has {len(distinct)}.")
        aligned = align(self.cost, distinct)
        self.classes_, self.actions_, self.cost_values_ = aligned.classes, aligned.actions, aligned.values
        self.uses_row_costs_ = row_costs is not None
        codes = positions(distinct, self.classes_)[codes]
        weights = _checked_weights(sample_weight, len(codes))
        costs = self._costs_for(len(codes), row_costs)
        if not (kept := weights > 0).all():
            features, codes, weights = features[kept], codes[kept], weights[kept]
            costs = costs[kept] if self.uses_row_costs_ else costs
        if self.uses_row_costs_:
            self.cost_values_ = np.average(costs, axis=0, weights=weights)
        if len(self.actions_) > 1 and not regrets(costs).any():
            warnings.warn("Every decision costs the same, so there is nothing to learn.", stacklevel=2)
        self.cost_scale_ = cost_scale(costs, weights)
        self._fit(TrainingSet(features, codes, weights, normal_form(costs, self.cost_scale_)))
        return self

    def respond(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> Response:
        """The decisions with the numbers behind them."""
        features = self._checked_features(X)
        return self._respond(features, self._costs_for(len(features), row_costs))

    def predict(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> NDArray[Any]:
        """The action chosen for each row."""
        decisions = self.respond(X, row_costs).decisions
        return self.actions_[decisions]

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, row_costs: ArrayLike | None = None
    ) -> float:
        """Minus the mean cost, so that higher is better."""
        decisions = self.respond(X, row_costs).decisions
        labels = column_or_1d(y, warn=True)
        check_consistent_length(decisions, labels)
        weights = _checked_weights(sample_weight, len(labels))
        if self.cost is None and row_costs is None:  # zero-one costs price even a label that training never saw
            return -float(np.average(self.classes_[decisions] != labels, weights=weights))
        costs = np.broadcast_to(self._costs_for(len(labels), row_costs), (len(labels), *self.cost_values_.shape))
        paid = costs[np.arange(len(labels)), decisions, positions(labels, self.classes_)]
        return -float(np.average(paid, weights=weights))

    def _checked_features(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _costs_for(self, n_rows: int, row_costs: ArrayLike | None) -> Floats:
        if row_costs is None:
            if self.uses_row_costs_:
                raise InputError("This model was fitted with row_costs, so it needs row_costs to decide.")
            return self.cost_values_
        costs = checked_costs(row_costs, "row_costs", dimensions=3)
        if costs.shape != (expected := (n_rows, *self.cost_values_.shape)):
            raise InputError(f"row_costs must have shape (rows, actions, classes) = {expected}; got {costs.shape}.")
        return costs


def _checked_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight must have shape ({n_rows},); got {weights.shape}.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise InputError("sample_weight must have at least one weight above zero.")
    return weights
