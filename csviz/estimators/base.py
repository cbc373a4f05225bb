"""The base classes of the estimators, which check X and y in scikit-learn's way and hand them to a plain model."""

import math
import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_CELLS, MAX_CLASSES
from csviz.costs.actions import are_predictions, find_right_actions, mean_costs_by_class
from csviz.costs.alignment import align, positions
from csviz.costs.matrix import CostMatrix
from csviz.costs.signs import look_like_gains, sign_note
from csviz.estimators.importances import ImportanceSample
from csviz.models.fitted import FittedModel, ModelSpec, checked_row_costs, is_finite_matrix
from csviz.models.kind import ModelKind
from csviz.models.rows import Rows
from csviz.runtime.decisions import Response

_SHARED_ATTRIBUTES = (
    "classes_",
    "actions_",
    "cost_values_",
    "cost_scale_",
    "uses_row_costs_",
    "rule_",
    "converged_",
    "chosen_",
    "notes_",
)


class CostSensitiveClassifier(ClassifierMixin, BaseEstimator):
    """The base class of csviz's estimators.

    A subclass names its `kind`, and its `__init__` takes `cost` and each of that kind's settings.

    Attributes
    ----------
    model_ : FittedModel
        The plain fitted model, which does the work. The other attributes are copied from it.
    classes_, actions_ : ndarray
        The sorted classes, and what can be decided. Where the actions include the classes, those come first.
    cost_values_ : ndarray of shape (n_actions, n_classes)
        The costs in the user's units, or their mean where they differ by row.
    cost_scale_ : float
        One normal-form unit in the user's units.
    uses_row_costs_ : bool
    converged_ : bool
    chosen_ : dict
        The parameters that were tuned on the training rows. Setting them repeats the fit without the search.
    notes_ : list of str
        What a person should know about this fit.
    """

    kind: ClassVar[ModelKind]
    _own_attributes: ClassVar[tuple[str, ...]] = ()  # to copy from `model_`, beyond the shared ones

    cost: CostMatrix | None
    model_: Any

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, row_costs: ArrayLike | None = None
    ) -> Self:
        """Train. `row_costs`, of shape (n_rows, n_actions, n_classes), take the place of the values of `cost`."""
        rows, kept_row_costs = self.checked_training(X, y, sample_weight, row_costs)
        self.fit_rows(rows, kept_row_costs)
        if are_predictions(self.actions_.tolist(), self.classes_.tolist()) and look_like_gains(self.cost_values_):
            warnings.warn(sign_note(self.cost_values_, self.classes_.tolist(), "give their negatives"), stacklevel=2)
        return self

    def predict(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> NDArray[Any]:
        """Return the action chosen for each row, (n_rows,)."""
        decisions = self.respond(X, row_costs).decisions
        return self.actions_[decisions]

    def respond(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> Response:
        """Return the decisions with the numbers behind them."""
        features = self._checked_features(X)
        self._check_takes_row_costs(row_costs)
        return self.model_.respond(features, row_costs)

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, row_costs: ArrayLike | None = None
    ) -> float:
        """Return minus the mean cost, so that higher is better."""
        decisions = self.respond(X, row_costs).decisions
        return -mean_decision_cost(self.model_, decisions, y, sample_weight, row_costs)

    @property
    def is_calibrated(self) -> bool:
        """Whether its numbers are probabilities, and not only scores. For some models that depends on the fit."""
        return self.model_.is_calibrated if hasattr(self, "model_") else self.kind.is_calibrated

    @property
    def feature_importances_(self) -> Floats:
        """How much each column sways the decisions, at means of training rows. They sum to 1, or are all zero."""
        if "_importance_sample" not in vars(self):
            raise AttributeError("feature_importances_ needs training rows, so only `fit` gives it.")
        return self._importance_sample.importances(self.model_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    # The steps of `fit`, for callers that fit the same rows under several costs

    def checked_rows(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Rows:
        """Check the training data, and return it without the rows of zero weight."""
        features, labels = validate_data(self, _dense(X), y, dtype=np.float64)
        check_classification_targets(labels)
        distinct, codes = np.unique(labels, return_inverse=True)
        if len(distinct) > MAX_CLASSES:
            raise InputError(f"There can be at most {MAX_CLASSES} classes; y has {len(distinct)}.")
        classes = align(self.cost, distinct).classes
        weights = _checked_weights(sample_weight, len(codes))
        kept = slice(None) if weights.all() else weights > 0
        return Rows(features[kept], positions(distinct, classes)[codes[kept]], weights[kept], classes)

    def checked_training(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, row_costs: ArrayLike | None
    ) -> tuple[Rows, Floats | None]:
        """Return `checked_rows` and the costs of those rows, and keep a sample for `feature_importances_`."""
        rows = self.checked_rows(X, y, sample_weight)
        kept_row_costs = None
        if row_costs is not None:
            is_kept = np.ones(len(rows.y), dtype=bool) if sample_weight is None else np.asarray(sample_weight) > 0
            matrix_shape = align(self.cost, rows.classes).values.shape
            kept_row_costs = checked_row_costs(row_costs, len(is_kept), matrix_shape)[is_kept]
        self._importance_sample = ImportanceSample.of(rows, kept_row_costs)
        return rows, kept_row_costs

    def checked_spec(self, rows: Rows, row_costs: ArrayLike | None = None) -> ModelSpec:
        """Return the plain model that its parameters describe, or raise `InputError` if that cannot take the costs."""
        self._check_takes_row_costs(row_costs)
        if not self.kind.takes_extra_actions and _has_extra_actions(self.cost, rows, row_costs):
            raise InputError(
                f"{type(self).__name__} can only choose among the classes, so it cannot take extra actions. "
                "Remove them, or use another model."
            )
        settings = {name: getattr(self, name) for name in self.kind.parameter_names}
        return ModelSpec.of(self.kind, self.cost, **settings)

    def fit_rows(self, rows: Rows, row_costs: ArrayLike | None = None) -> Self:
        """Train on checked rows. Fits on the same `rows` share whatever does not depend on the costs."""
        return self.set_model(self.checked_spec(rows, row_costs).fit(rows, row_costs))

    def set_model(self, model: FittedModel) -> Self:
        """Become the fitted estimator of `model`, such as one that was read from a file."""
        self.model_ = model
        for name in (*_SHARED_ATTRIBUTES, *self._own_attributes):
            setattr(self, name, getattr(model, name))
        self._set_n_features(model)
        return self

    def _set_n_features(self, model: FittedModel) -> None:
        """Record the number of columns that later X must have."""
        self.n_features_in_ = model.n_features_in_

    def _check_takes_row_costs(self, row_costs: ArrayLike | None) -> None:
        """Raise `InputError` if `row_costs` are given to a model that cannot take them."""
        if row_costs is not None and not self.kind.takes_row_costs:
            raise InputError(
                f"{type(self).__name__} cannot take costs that differ by row. Use one cost matrix, or another model."
            )

    def _checked_features(self, X: ArrayLike) -> Any:
        """Return X as a finite array with the training data's columns."""
        check_is_fitted(self, "model_")
        if is_finite_matrix(X, self.n_features_in_) and "feature_names_in_" not in vars(self):
            return X  # the full check takes longer than deciding a thousand rows
        return validate_data(self, _dense(X), dtype=np.float64, reset=False)


class ProbabilisticClassifier(CostSensitiveClassifier):
    """The base class of the estimators that have class probabilities."""

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each class's probability, (n_rows, n_classes)."""
        features = self._checked_features(X)
        return self.model_.predict_proba(features)

    def risk(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> Floats:
        """Return each action's expected cost under those probabilities, (n_rows, n_actions), in the user's units."""
        return np.asarray(self.respond(X, row_costs).risk)


def mean_decision_cost(
    model: FittedModel, decisions: Ints, y: ArrayLike, sample_weight: ArrayLike | None, row_costs: ArrayLike | None
) -> float:
    """Return the mean cost of `decisions`, which are indices into the model's actions, for the true labels `y`."""
    labels = column_or_1d(y, warn=True)
    check_consistent_length(decisions, labels)
    n_rows = len(labels)
    weights = _checked_weights(sample_weight, n_rows)
    if model.spec.cost is None and row_costs is None:  # zero-one costs price even a label that training never saw
        return float(np.average(model.classes_[decisions] != labels, weights=weights))
    costs = np.broadcast_to(model.costs.for_rows(n_rows, row_costs), (n_rows, *model.cost_values_.shape))
    decision_costs = costs[np.arange(n_rows), decisions, positions(labels, model.classes_)]
    return float(np.average(decision_costs, weights=weights))


def _has_extra_actions(cost: CostMatrix | None, rows: Rows, row_costs: ArrayLike | None) -> bool:
    """Return whether some action is right for no class."""
    aligned = align(cost, rows.classes)
    costs = aligned.values if row_costs is None else checked_row_costs(row_costs, len(rows.y), aligned.values.shape)
    mean_costs = mean_costs_by_class(costs, rows.y)
    right_actions = find_right_actions(aligned.actions.tolist(), aligned.classes.tolist(), mean_costs)
    return len(set(right_actions)) < len(aligned.actions)


def _dense(X: Any) -> Any:
    """Return a sparse X as a dense array, unless that would be too large. Anything else is returned as it is."""
    if not issparse(X):
        return X
    if math.prod(X.shape) > MAX_CELLS:
        raise InputError(
            f"Sparse rows are made dense, so they can have at most {MAX_CELLS:,} cells; X has shape {X.shape}. "
            "Put TruncatedSVD before the model in a pipeline, or pass fewer rows at a time."
        )
    return X.toarray()


def _checked_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    """Return the weights as an array of shape (n_rows,), or ones if there are none."""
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
