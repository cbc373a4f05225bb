"""Scoring any classifier by what its decisions cost."""

from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import config_context
from sklearn.metrics import make_scorer
from sklearn.utils.validation import check_consistent_length, column_or_1d

from csviz.common.errors import InputError
from csviz.costs.alignment import align, positions
from csviz.costs.matrix import CostMatrix, checked_costs, require_cost_matrix


def cost_scorer(costs: CostMatrix | None = None) -> "CostScorer":
    """A scikit-learn scorer that gives minus the mean cost of a classifier's decisions.

    Parameters
    ----------
    costs : CostMatrix, optional
        None is zero-one.

    Returns
    -------
    callable
        `scorer(estimator, X, y)`. Under metadata routing it takes `row_costs`, of shape (rows, actions, classes),
        in place of the matrix's values, and hands them to `predict` where that takes them.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[0], [0], [0], [0]], [0, 0, 0, 1]
    >>> cost_scorer(CostMatrix([[0, 1], [5, 0]], rows="actual"))(DummyClassifier().fit(X, y), X, y)
    -1.25
    """
    return CostScorer(None if costs is None else require_cost_matrix(costs))


class CostScorer:
    """Unlike `make_scorer`'s scorers, it tells the classifier the rows' costs, and knows its classes and actions."""

    def __init__(self, costs: CostMatrix | None) -> None:
        self._costs = costs
        self._requests: dict[str, bool | str | None] = {}
        self._plain = make_scorer(mean_cost, greater_is_better=False, costs=costs)
        self.__name__ = "neg_mean_cost"  # the displays make an axis title of it
        self.set_score_request(row_costs=True, sample_weight=None)

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y_true: ArrayLike,
        sample_weight: ArrayLike | None = None,
        row_costs: ArrayLike | None = None,
    ) -> float:
        model, steps = _unwrapped(estimator)
        if row_costs is not None and "row_costs" in signature(model.predict).parameters:
            for step in steps:
                X = step.transform(X)
            decisions = model.predict(X, row_costs=row_costs)
        else:
            decisions = estimator.predict(X)
        classes, actions = getattr(estimator, "classes_", None), getattr(model, "actions_", None)
        return -_mean_cost(y_true, decisions, self._costs, sample_weight, row_costs, classes, actions)

    def __getattr__(self, name: str) -> Any:
        """Some tools, such as `TunedThresholdClassifierCV`, take a scorer apart, so must find a plain one's parts."""
        if name.startswith("__") or "_plain" not in vars(self):
            raise AttributeError(name)
        return getattr(self._plain, name)

    def set_score_request(self, **requests: bool | str | None) -> "CostScorer":
        """Say whether metadata routing should pass `sample_weight` or `row_costs`, as for scikit-learn's scorers."""
        self._requests |= requests
        with config_context(enable_metadata_routing=True):  # it may be turned on only later
            self._plain.set_score_request(**self._requests)
        return self

    def get_metadata_routing(self) -> Any:
        return self._plain.get_metadata_routing()

    def __repr__(self) -> str:
        return f"cost_scorer({self._costs!r})"


def mean_cost(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    costs: CostMatrix | None,
    sample_weight: ArrayLike | None = None,
    row_costs: ArrayLike | None = None,
) -> float:
    return _mean_cost(y_true, y_pred, costs, sample_weight, row_costs, None, None)


def _mean_cost(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    costs: CostMatrix | None,
    sample_weight: ArrayLike | None,
    row_costs: ArrayLike | None,
    own_classes: ArrayLike | None,
    own_actions: NDArray[Any] | None,
) -> float:
    """The last two are the classifier's, where they are known."""
    decisions, labels = np.asarray(y_pred), column_or_1d(y_true)
    check_consistent_length(decisions, labels, sample_weight)
    weights = None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
    if costs is None and row_costs is None:
        return float(np.average(decisions != labels, weights=weights))

    if costs is None or costs.classes is None:  # an unnamed matrix covers the classes that training missed, too
        known = np.union1d(decisions if own_classes is None else own_classes, labels)
    else:
        known = np.unique(labels) if own_classes is None else np.asarray(own_classes)
    aligned = align(costs, known)
    actions = aligned.actions
    if costs is None and own_actions is not None and len(own_actions) > len(actions):
        actions = own_actions
    chosen, actual = positions(decisions, actions), positions(labels, aligned.classes)
    if row_costs is None:
        return float(np.average(aligned.values[chosen, actual], weights=weights))
    table = checked_costs(row_costs, "row_costs", dimensions=3)
    if table.shape != (expected := (len(labels), len(actions), len(aligned.classes))):
        raise InputError(f"row_costs must have shape (rows, actions, classes) = {expected}; got {table.shape}.")
    return float(np.average(table[np.arange(len(labels)), chosen, actual], weights=weights))


def _unwrapped(estimator: Any) -> tuple[Any, list[Any]]:
    """The classifier inside any pipelines and searches, and the steps before it. A search passes on no row costs."""
    if hasattr(estimator, "best_estimator_"):
        return _unwrapped(estimator.best_estimator_)
    if not hasattr(estimator, "steps"):
        return estimator, []
    *before, last = (step for _, step in estimator.steps)
    model, steps = _unwrapped(last)
    # "passthrough" and samplers have no transform, and a pipeline skips them when it predicts.
    return model, [*(step for step in before if hasattr(step, "transform")), *steps]
