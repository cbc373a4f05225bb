"""What every estimator here shares: scikit-learn's interface round a `Core`."""

import math
import warnings
from typing import Any, Self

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
from csviz.costs.alignment import align, positions
from csviz.costs.signs import look_like_gains, sign_note
from csviz.models.callers import refuse_tools_that_take_only_classes
from csviz.models.core import Core, ProbabilisticCore, checked_row_costs, is_plain
from csviz.models.importances import Specimens
from csviz.models.rows import Rows


class CostSensitiveClassifier(ClassifierMixin, BaseEstimator, Core):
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

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, row_costs: ArrayLike | None = None
    ) -> Self:
        """Train. `row_costs`, of shape (rows, actions, classes), take the place of `cost`'s values."""
        self.fit_rows(*self.checked_training(X, y, sample_weight, row_costs))
        if look_like_gains(self.cost_values_):
            warnings.warn(sign_note(self.cost_values_, self.classes_.tolist(), "give their negatives"), stacklevel=2)
        return self

    def checked_training(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, row_costs: ArrayLike | None
    ) -> tuple[Rows, Floats | None]:
        """`checked_rows`, and the costs of those that were kept."""
        rows, costs = self.checked_rows(X, y, sample_weight), None
        if row_costs is not None:
            kept = np.ones(len(rows.y), dtype=bool) if sample_weight is None else np.asarray(sample_weight) > 0
            costs = checked_row_costs(row_costs, len(kept), align(self.cost, rows.classes).values)[kept]
        self._specimens = Specimens.of(rows, costs)
        return rows, costs

    def predict(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> NDArray[Any]:
        """The action chosen for each row."""
        decisions = super().predict(X, row_costs)
        if len(self.actions_) > len(self.classes_):
            refuse_tools_that_take_only_classes()
        return decisions

    @property
    def feature_importances_(self) -> Floats:
        """How much each column sways the decisions, at means of training rows. They sum to 1, or are all zero."""
        if "_specimens" not in vars(self):
            raise AttributeError("feature_importances_ needs training rows, so only `fit` gives it.")
        return self._specimens.importances(lambda X, row_costs: self._respond(X, self._costs_for(len(X), row_costs)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def checked_rows(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Rows:
        """The first half of `fit`. Rows of zero weight are left out."""
        features, labels = validate_data(self, _dense(X), y, dtype=np.float64)
        check_classification_targets(labels)
        distinct, codes = np.unique(labels, return_inverse=True)
        if len(distinct) > MAX_CLASSES:
            raise InputError(f"There can be at most {MAX_CLASSES} classes; y has {len(distinct)}.")
        classes, weights = align(self.cost, distinct).classes, _checked_weights(sample_weight, len(codes))
        kept = slice(None) if weights.all() else weights > 0
        return Rows(features[kept], positions(distinct, classes)[codes[kept]], weights[kept], classes)

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, row_costs: ArrayLike | None = None
    ) -> float:
        """Minus the mean cost, so that higher is better."""
        return self.score_decisions(self.respond(X, row_costs).decisions, y, sample_weight, row_costs)

    def score_decisions(
        self, decisions: Ints, y: ArrayLike, sample_weight: ArrayLike | None, row_costs: ArrayLike | None
    ) -> float:
        """As `score`, for positions among `actions_`."""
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
        if is_plain(X, self.n_features_in_) and "feature_names_in_" not in vars(self):
            return X  # the full check takes longer than deciding a thousand rows
        return validate_data(self, _dense(X), dtype=np.float64, reset=False)


class ProbabilisticClassifier(CostSensitiveClassifier, ProbabilisticCore):
    """Its rule's cost-free answer is the class probabilities."""


def _dense(X: Any) -> Any:
    if not issparse(X):
        return X
    if math.prod(X.shape) > MAX_CELLS:
        raise InputError(
            f"Sparse rows are made dense, so they can have at most {MAX_CELLS:,} cells; X has shape {X.shape}. "
            "Put TruncatedSVD before the model in a pipeline, or pass fewer rows at a time."
        )
    return X.toarray()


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
