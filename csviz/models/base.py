"""What every estimator here shares: labels, costs by row, deciding and scoring."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.limits import MAX_CLASSES
from csviz.common.records import Scalar, plain, record, require, within
from csviz.costs.alignment import align, positions
from csviz.costs.matrix import CostMatrix, checked_costs
from csviz.costs.normal_form import cost_scale, normal_form
from csviz.models.response import Response
from csviz.models.rows import Rows, TrainingSet
from csviz.solvers.threads import one_blas_thread

_SAVED = "the saved model's state"


@dataclass(frozen=True)
class _FitRecord:
    converged: bool
    chosen: Mapping[str, Scalar] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class CostSensitiveClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A subclass takes `cost` and `random_state`, names its `rule_type`, and sets `rule_` in `_fit`.

    Attributes
    ----------
    classes_, actions_ : ndarray
        The sorted classes; and those followed by any extra actions.
    cost_values_ : ndarray of shape (actions, classes)
        The costs in the user's units; their mean where they differ by row.
    cost_scale_ : float
        One normal-form unit in the user's units.
    uses_row_costs_ : bool
    converged_ : bool
    chosen_ : dict
        The parameters that were tuned on the training rows. Setting them repeats the fit without the search.
    notes_ : list of str
        What a person should know about this fit.
    """

    cost: CostMatrix | None
    rule_: Any  # a `Rule`
    rule_type: ClassVar[type]
    takes_extra_actions: ClassVar[bool] = True
    takes_row_costs: ClassVar[bool] = True

    @abstractmethod
    def _fit(self, training: TrainingSet) -> None: ...

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, row_costs: ArrayLike | None = None
    ) -> Self:
        """Train. `row_costs`, of shape (rows, actions, classes), take the place of `cost`'s values."""
        rows = self.checked_rows(X, y, sample_weight)
        if sample_weight is not None and row_costs is not None and not np.all(sample_weight):
            kept = np.asarray(sample_weight) > 0
            row_costs = _checked_row_costs(row_costs, len(kept), align(self.cost, rows.classes).values)[kept]
        return self.fit_rows(rows, row_costs)

    def checked_rows(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Rows:
        """The first half of `fit`. Rows of zero weight are left out."""
        features, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        distinct, codes = np.unique(labels, return_inverse=True)
        if len(distinct) > MAX_CLASSES:
            raise InputError(f"There can be at most {MAX_CLASSES} classes; y has {len(distinct)}.")
        classes, weights = align(self.cost, distinct).classes, _checked_weights(sample_weight, len(codes))
        kept = slice(None) if weights.all() else weights > 0
        return Rows(features[kept], positions(distinct, classes)[codes[kept]], weights[kept], classes)

    @one_blas_thread()
    def fit_rows(self, rows: Rows, row_costs: ArrayLike | None = None) -> Self:
        """The second half of `fit`. Fits on the same `rows` share whatever does not depend on the costs."""
        training = self._training_set(rows, row_costs)
        if len(self.actions_) > 1 and not training.costs.any():
            warnings.warn("Every decision costs the same, so there is nothing to learn.", stacklevel=4)
        self.converged_ = True
        self.chosen_: dict[str, Any] = {}
        self.notes_: list[str] = []
        self._fit(training)
        return self

    def _training_set(self, rows: Rows, row_costs: ArrayLike | None) -> TrainingSet:
        aligned = align(self.cost, rows.classes)
        self.classes_, self.actions_, self.cost_values_ = aligned.classes, aligned.actions, aligned.values
        self.n_features_in_, self.uses_row_costs_ = rows.X.shape[1], row_costs is not None
        if len(self.actions_) > len(self.classes_) and not self.takes_extra_actions:
            raise InputError(
                f"{type(self).__name__} can only choose among the classes, so it cannot take extra actions. "
                "Remove them, or use another model."
            )
        costs = self._costs_for(len(rows.y), row_costs)
        if self.uses_row_costs_:
            self.cost_values_ = np.average(costs, axis=0, weights=rows.weights)
        self.cost_scale_ = cost_scale(costs, rows.weights)
        return TrainingSet(rows, normal_form(costs, self.cost_scale_))

    def respond(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> Response:
        """The decisions with the numbers behind them."""
        features = self._checked_features(X)
        return self._respond(features, self._costs_for(len(features), row_costs))

    @one_blas_thread()
    def _respond(self, X: Floats, costs: Floats) -> Response:
        return self.rule_.decide(self.rule_.evaluate(X, len(self.classes_)), costs, self.cost_scale_)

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

    def effort(self) -> float:
        """Roughly what answering at one point takes, where 1 is a small linear model."""
        return max(1.0, self.n_features_in_ / 60)

    def to_state(self) -> dict[str, Any]:
        """What was fitted, beyond the classes and the costs, as plain values and arrays."""
        return plain(self.rule_) | plain(_FitRecord(bool(self.converged_), self.chosen_, tuple(self.notes_)))

    def restore_state(self, state: Any) -> None:
        """Undo `to_state`, trusting nothing. The classes, the costs and `n_features_in_` must be set already."""
        self.rule_, fit = record(self.rule_type, state, _SAVED), record(_FitRecord, state, _SAVED)
        self.converged_, self.chosen_, self.notes_ = fit.converged, dict(fit.chosen), list(fit.notes)
        # Scaling clips every column, so parameters that overflow anywhere are likely to at these points.
        points = np.outer([-1e30, 0, 1e30], np.ones(self.n_features_in_))
        try:
            with np.errstate(all="ignore"):
                response = self._respond(points, np.broadcast_to(self.cost_values_, (3, *self.cost_values_.shape)))
        except (ValueError, IndexError, RuntimeError):
            response = None
        fits = response is not None and response.preference.shape == (3, len(self.actions_))
        require(fits, f"The shapes in {_SAVED} do not match its columns and classes.")
        finite = all(np.isfinite(part).all() for part in within((self.rule_, response)) if isinstance(part, np.ndarray))
        require(finite, f"The numbers in {_SAVED} are too large or too small to compute with.")

    def _checked_features(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _costs_for(self, n_rows: int, row_costs: ArrayLike | None) -> Floats:
        if row_costs is None:
            if self.uses_row_costs_:
                raise InputError("This model was fitted with row_costs, so it needs row_costs to decide.")
            return self.cost_values_
        if not self.takes_row_costs:
            raise InputError(
                f"{type(self).__name__} cannot take costs that differ by row. Use one cost matrix, or another model."
            )
        return _checked_row_costs(row_costs, n_rows, self.cost_values_)


class ProbabilisticClassifier(CostSensitiveClassifier):
    """Its rule's cost-free answer is the class probabilities."""

    is_calibrated = True

    @one_blas_thread()
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's probability, (rows, classes)."""
        features = self._checked_features(X)
        return self.rule_.evaluate(features, len(self.classes_))

    def risk(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> Floats:
        """Each action's expected cost under those probabilities, (rows, actions), in the user's units."""
        return np.asarray(self.respond(X, row_costs).risk)


def _checked_row_costs(row_costs: ArrayLike, n_rows: int, like: Floats) -> Floats:
    costs = checked_costs(row_costs, "row_costs", dimensions=3)
    if costs.shape != (expected := (n_rows, *like.shape)):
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
