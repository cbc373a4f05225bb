"""The estimators that make the cheapest decisions from another classifier, or from its scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.validation import check_is_fitted, validate_data

from csviz.common.arrays import Floats
from csviz.costs.matrix import CostMatrix
from csviz.estimators.base import ProbabilisticClassifier
from csviz.models.external.entry import SCORES, WRAPPED
from csviz.models.external.wrapped import TableRows
from csviz.models.fitted import FittedModel
from csviz.models.rows import Rows


class LeastCostClassifier(ProbabilisticClassifier):
    """Takes the action of least expected cost under another classifier's probabilities.

    Parameters
    ----------
    estimator : classifier or pipeline
        It needs `predict_proba` or `decision_function`, and is trained on X as it is. A `FrozenEstimator` is not
        trained again: `fit` then only calibrates, so give it rows that the estimator has not seen. It gets the columns
        of a DataFrame in the order, and with the categories, that it was trained on.
    cost : CostMatrix, optional
        None is zero-one.
    calibration : "auto" or None
        "auto" corrects the probabilities as far as held-out rows show a need. None trusts them as they are.
    random_state : int
        Seeds the folds.

    Attributes
    ----------
    estimator_ : the fitted copy of `estimator`

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> costs = CostMatrix([[0, 1], [5, 0]], rows="actual", classes=["good", "bad"])
    >>> model = LeastCostClassifier(GaussianNB(), costs).fit([[0], [1], [4], [5]], ["good", "good", "bad", "bad"])
    >>> model.predict([[0.5], [4.5]]).tolist()
    ['good', 'bad']
    """

    kind = WRAPPED
    _own_attributes = ("estimator_",)

    def __init__(
        self, estimator: Any, cost: CostMatrix | None = None, *, calibration: str | None = "auto", random_state: int = 0
    ) -> None:
        self.estimator = estimator
        self.cost = cost
        self.calibration = calibration
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        return replace(super().__sklearn_tags__(), input_tags=get_tags(self.estimator).input_tags)

    @property
    def feature_importances_(self) -> Floats:
        """The wrapped estimator's own importances, or else the sizes of its coefficients."""
        if hasattr(self.estimator_, "feature_importances_"):
            return np.asarray(self.estimator_.feature_importances_)
        return np.asarray(np.abs(np.atleast_2d(self.estimator_.coef_)).sum(axis=0))

    def checked_rows(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Rows:
        """Check the labels and weights. X is left as it is, for the wrapped estimator to check."""
        (table,) = indexable(X)
        n_rows = table.shape[0] if hasattr(table, "shape") else len(table)
        rows = super().checked_rows(np.arange(n_rows)[:, None], y, sample_weight)
        del self.n_features_in_  # that was the width of the indices
        validate_data(self, table, skip_check_array=True)
        return TableRows(rows.X, rows.y, rows.weights, rows.classes, table=table, labels=rows.classes)

    def _set_n_features(self, model: FittedModel) -> None:
        """Keep what `checked_rows` found. The plain model sees only row indices."""

    def _checked_features(self, X: ArrayLike) -> Any:
        """Return X as it is, for the wrapped estimator to check."""
        check_is_fitted(self, "model_")
        return X


class ScoreClassifier(ProbabilisticClassifier):
    """Calibrates columns of another system's scores, and takes the action of least expected cost.

    Parameters
    ----------
    cost : CostMatrix, optional
        None is zero-one.
    score_classes : sequence of str
        The class that each column of X is a score for.
    random_state : int
        It has no effect, since the fit is not random.
    """

    kind = SCORES

    def __init__(
        self, cost: CostMatrix | None = None, *, score_classes: Sequence[str] = (), random_state: int | None = 0
    ) -> None:
        self.cost = cost
        self.score_classes = score_classes
        self.random_state = random_state

    def rule_in_words(self, columns: Sequence[str]) -> str:
        """With one score, say which ranges of it get each action. `columns` are the scores' names."""
        check_is_fitted(self, "model_")
        return self.model_.rule_in_words(columns)
