"""The search for costs that keep limits or suit ranges, as a scikit-learn meta-estimator."""

from collections.abc import Callable, Sequence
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
from csviz.constraints.finding import CostSearchResult, Regret
from csviz.constraints.held_out_decisions import HeldOutDecisions, surcharged
from csviz.constraints.limit import DEFAULT_CONFIDENCE, Limit, check_limits
from csviz.constraints.limit_search import LimitSearch
from csviz.constraints.ranges import CostRange
from csviz.costs.alignment import align
from csviz.costs.matrix import CostMatrix
from csviz.estimators.base import CostSensitiveClassifier, mean_decision_cost
from csviz.models.fitted import FittedModel
from csviz.models.parameters import checked_seed
from csviz.models.rows import Rows


def _estimator_has(method: str) -> Callable[["CostSearch"], bool]:
    """Return a check, for `available_if`, that a search's estimator has `method`."""
    return lambda search: hasattr(search.estimator, method)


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
        estimator = clone(self.estimator)
        ranges = None if self.cost_range is None else CostRange(self.cost_range)
        seed = checked_seed(self.random_state)
        if ranges:
            if row_costs is not None:
                raise InputError("row_costs would take the place of cost_range, so give only one of them.")
            estimator.cost = ranges.midpoints
        rows, kept_row_costs = estimator.checked_training(X, y, sample_weight, row_costs)
        if ranges:
            estimator.cost, regret = _settle_ranges(ranges, estimator, rows, seed)
            self.regret_ = regret.bound if regret else 0.0
            self.regret_margin_ = regret.margin if regret else 0.0

        unconstrained = estimator.fit_rows(rows, kept_row_costs).model_
        model, surcharges, finding = self._keep_limits(unconstrained, rows, kept_row_costs, seed)
        self.estimator_ = _estimator_of(model, estimator, unconstrained)
        self.cost_ = surcharged(unconstrained, surcharges)
        self.surcharges_ = surcharges
        self.prices_ = np.array([priced.price for priced in finding.limits])
        self.notes_ = [*model.notes_, *finding.notes]

        self._at_own_costs = unconstrained
        if ranges:  # the person's own costs are then the midpoints
            midpoints = align(ranges.midpoints, rows.classes).values
            self._at_own_costs = unconstrained.with_cost_values(midpoints)
            self.surcharges_ = model.cost_values_ - midpoints
        for name in ("classes_", "actions_", "n_features_in_", "feature_names_in_"):
            if hasattr(estimator, name):
                setattr(self, name, getattr(estimator, name))
        return self

    def predict(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> NDArray[Any]:
        """Return the action chosen for each row. The surcharges are added to `row_costs`."""
        implied_costs = self._implied_row_costs(row_costs)
        return self.estimator_.predict(X, implied_costs)

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each class's probability, (n_rows, n_classes)."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    @available_if(_estimator_has("risk"))
    def risk(self, X: ArrayLike, row_costs: ArrayLike | None = None) -> Floats:
        """Return each action's expected cost at the implied costs, (n_rows, n_actions). The least is the decision."""
        implied_costs = self._implied_row_costs(row_costs)
        return self.estimator_.risk(X, implied_costs)

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, row_costs: ArrayLike | None = None
    ) -> float:
        """Return minus the mean cost in the person's own costs, without the surcharges."""
        implied_costs = self._implied_row_costs(row_costs)
        decisions = self.estimator_.respond(X, implied_costs).decisions
        return -mean_decision_cost(self._at_own_costs, decisions, y, sample_weight, row_costs)

    @property
    def feature_importances_(self) -> Floats:
        """The importances of `estimator_`."""
        return np.asarray(self.estimator_.feature_importances_)

    def __sklearn_tags__(self) -> Tags:
        return replace(super().__sklearn_tags__(), input_tags=get_tags(self.estimator).input_tags)

    def plain_model(self) -> Any:
        """Return `estimator_`, provided that it decides as the search does. This is what `save_model` saves."""
        check_is_fitted(self)
        if self._at_own_costs.uses_row_costs_ and self.surcharges_.any():
            raise InputError(
                "This search adds its surcharges to each row's costs, which a bare model cannot do. "
                "Save its estimator_, and add its surcharges_ to the row_costs that you give that."
            )
        return self.estimator_

    def _keep_limits(
        self, model: FittedModel, rows: Rows, row_costs: Floats | None, seed: int
    ) -> tuple[FittedModel, Floats, CostSearchResult]:
        """Return the model that keeps the limits, its surcharges, (n_actions, n_classes), and what the search found."""
        check_limits(self.limits, self.confidence, model.costs.outline(rows.y, row_costs))
        if not self.limits:
            return model, np.zeros_like(model.cost_values_), CostSearchResult()
        held_out = HeldOutDecisions(model, rows, row_costs, seed)
        surcharges, finding = LimitSearch(held_out, self.limits, self.confidence).find()
        return held_out.final_model(surcharges), surcharges, finding

    def _implied_row_costs(self, row_costs: Any) -> Floats | None:
        """Return the person's `row_costs` with the surcharges added, or None if there are none."""
        check_is_fitted(self)
        if row_costs is None:
            return None
        return self._at_own_costs.costs.for_rows(len(row_costs), row_costs) + self.surcharges_


def _settle_ranges(
    ranges: CostRange, estimator: CostSensitiveClassifier, rows: Rows, seed: int
) -> tuple[CostMatrix, Regret | None]:
    """Return the costs within the ranges to act on, and their worst regret unless the two ends are the same."""
    if ranges.has_width and not estimator.kind.is_cost_sensitive:
        raise InputError(f"{type(estimator).__name__} takes no notice of costs, so it cannot take a cost_range.")
    return ranges.settled(estimator.checked_spec(rows), rows, seed)


def _estimator_of(model: FittedModel, template: CostSensitiveClassifier, unconstrained: FittedModel) -> Any:
    """Return a copy of `template` that holds `model`, with the costs and any tuned settings that it was refitted at."""
    estimator = copy(template)
    estimator.cost = model.spec.cost
    for name in unconstrained.chosen_:
        setattr(estimator, name, getattr(model.spec.settings, name))
    return estimator.set_model(model)
