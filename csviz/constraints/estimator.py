"""The search for costs, as a scikit-learn estimator."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.constraints.cost_range import CostRange
from csviz.constraints.finding import Finding
from csviz.constraints.held_out import HeldOut, surcharged
from csviz.constraints.limits import LimitSearch
from csviz.costs.alignment import align
from csviz.costs.limit import DEFAULT_CONFIDENCE, Limit, check_limits
from csviz.costs.matrix import CostMatrix
from csviz.models.base import CostSensitiveClassifier
from csviz.models.parameters import checked_seed


def _estimator_has(method: str) -> Any:
    return available_if(lambda search: hasattr(search.estimator, method))


class CostSearch(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Finds the costs that keep some limits, or whose worst regret over some ranges is least, on held-out rows.

    Parameters
    ----------
    estimator : an estimator of csviz's
        Its `cost` is the person's own costs, from which the search starts.
    limits : sequence of Limit
    confidence : float or None, default=0.95
        The chance, over training samples, that each limit holds on fresh data. None aims at the limits on average, so
        that about half of the rules exceed them.
    cost_range : (CostMatrix, CostMatrix), optional
        The low and the high end of each cost, in place of the estimator's `cost`. The person's own costs are then the
        midpoints. Any limits are priced on top of the costs of least worst regret.
    random_state : int, RandomState or None
        Seeds the folds.

    Attributes
    ----------
    cost_ : CostMatrix
        The implied costs, in the order of the estimator's; their mean where they differ by row.
    estimator_ : the plain model, fitted at those costs
    prices_ : ndarray of shape (limits,)
        The surcharge on each limit's cells, in the units of the costs. It is 0 for a limit that holds anyway.
    surcharges_ : ndarray of shape (actions, classes)
        The implied costs less the person's own, in the order of `actions_` and `classes_`.
    regret_ : float
        With a `cost_range`: an upper bound on what the rule costs a row above the best rule for any costs in the
        ranges, before any limits. It allows for the error in the estimated probabilities.
    regret_margin_ : float
        The part of `regret_` that is that allowance.
    notes_ : list of str

    Raises
    ------
    ValueError
        From `fit`, where the limits cannot be kept, or there are too few rows to promise them.

    Examples
    --------
    >>> import numpy as np
    >>> y = np.arange(2000) % 2
    >>> X = np.random.default_rng(0).normal(size=(2000, 1)) + y[:, None]
    >>> search = CostSearch(CostSensitiveGMM(n_components=1), limits=[Limit(0.05, actual=1)]).fit(X, y)
    >>> bool(search.prices_[0] > 1), bool(np.mean(search.predict(X[y == 1]) == 0) < 0.06)
    (True, True)
    """

    def __init__(
        self,
        estimator: Any,
        *,
        limits: Sequence[Limit] = (),
        confidence: float | None = DEFAULT_CONFIDENCE,
        cost_range: tuple[CostMatrix, CostMatrix] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.limits = limits
        self.confidence = confidence
        self.cost_range = cost_range
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, row_costs: ArrayLike | None = None
    ) -> Self:
        """Search, then train at the costs found. `row_costs` are the person's own, as for the estimator."""
        if not isinstance(self.estimator, CostSensitiveClassifier):
            raise InputError(
                f"CostSearch needs an estimator of csviz's, which takes costs; got {type(self.estimator).__name__}. "
                "Wrap it in LeastCostClassifier, or in a Pipeline make the search the last step."
            )
        own = clone(self.estimator)
        ranges, seed = None if self.cost_range is None else CostRange(self.cost_range), checked_seed(self.random_state)
        if ranges and row_costs is not None:
            raise InputError("row_costs would take the place of cost_range, so give only one of them.")
        own.cost = ranges.midpoints if ranges else own.cost
        rows, by_row = own.checked_training(X, y, sample_weight, row_costs)
        if ranges:
            own.cost, regret = ranges.settled(own, rows, seed)
            self.regret_ = regret.bound if regret else 0.0
            self.regret_margin_ = regret.margin if regret else 0.0
        own.fit_rows(rows, by_row)
        check_limits(self.limits, self.confidence, own.actions_, own.classes_)
        surcharges, finding, model = np.zeros_like(own.cost_values_), Finding(), own
        if self.limits:
            held_out = HeldOut(own, rows, by_row, seed)
            surcharges, finding = LimitSearch(held_out, self.limits, self.confidence).find()
            model = held_out.fitted(surcharges)
        self.estimator_, self.surcharges_, self.cost_ = model, surcharges, surcharged(own, surcharges)
        if ranges:
            own = copy(own)
            own.cost_values_ = align(ranges.midpoints, rows.classes).values
            self.surcharges_ = model.cost_values_ - own.cost_values_
        self.prices_ = np.array([priced.price for priced in finding.limits])
        self.notes_, self._own = [*model.notes_, *finding.notes], own
        for name in ("classes_", "actions_", "n_features_in_", "feature_names_in_"):
            if hasattr(own, name):
                setattr(self, name, getattr(own, name))
        return self

    def predict(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> NDArray[Any]:
        """The action chosen for each row. The surcharges are added to `row_costs`."""
        implied = self._implied(row_costs)
        return self.estimator_.predict(X, implied)

    @_estimator_has("predict_proba")
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's probability, (rows, classes)."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    @_estimator_has("risk")
    def risk(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> Floats:
        """Each action's expected cost at the implied costs, (rows, actions). The least is the decision."""
        implied = self._implied(row_costs)
        return self.estimator_.risk(X, implied)

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, row_costs: ArrayLike | None = None
    ) -> float:
        """Minus the mean cost in the person's own costs, without the surcharges."""
        implied = self._implied(row_costs)
        return self._own.score_decisions(self.estimator_.respond(X, implied).decisions, y, sample_weight, row_costs)

    @property
    def feature_importances_(self) -> Floats:
        """Those of `estimator_`."""
        return np.asarray(self.estimator_.feature_importances_)

    def __sklearn_tags__(self) -> Tags:
        return replace(super().__sklearn_tags__(), input_tags=get_tags(self.estimator).input_tags)

    def plain_model(self) -> Any:
        """`estimator_`, where it decides as the search does. This is what `save_model` saves."""
        check_is_fitted(self)
        if self._own.uses_row_costs_ and self.surcharges_.any():
            raise InputError(
                "This search adds its surcharges to each row's costs, which a bare model cannot do. "
                "Save its estimator_, and add its surcharges_ to the row_costs that you give that."
            )
        return self.estimator_

    def _implied(self, row_costs: Any) -> Floats | None:
        check_is_fitted(self)
        return None if row_costs is None else self._own._costs_for(len(row_costs), row_costs) + self.surcharges_
