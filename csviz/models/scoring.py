"""Scoring any classifier by what its decisions cost."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object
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
    def __init__(self, costs: CostMatrix | None) -> None:
        self._costs = costs
        self._requests: dict[str, bool | str | None] = {"row_costs": True, "sample_weight": None}

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y_true: ArrayLike,
        sample_weight: ArrayLike | None = None,
        row_costs: ArrayLike | None = None,
    ) -> float:
        handed = {"row_costs": row_costs} if row_costs is not None and _takes_row_costs(estimator) else {}
        decisions, labels = np.asarray(estimator.predict(X, **handed)), column_or_1d(y_true)
        check_consistent_length(decisions, labels, sample_weight)
        weights = None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
        if self._costs is None and row_costs is None:
            return -float(np.average(decisions != labels, weights=weights))

        known = np.asarray(getattr(estimator, "classes_", decisions))
        if self._costs is None or self._costs.classes is None:
            known = np.union1d(known, labels)  # an unnamed matrix covers the classes that training missed, too
        elif not hasattr(estimator, "classes_"):
            known = np.unique(labels)
        aligned = align(self._costs, known)
        actions = aligned.actions if self._costs is not None else _actions_of(estimator, aligned.actions)
        chosen, actual = positions(decisions, actions), positions(labels, aligned.classes)
        if row_costs is None:
            return -float(np.average(aligned.values[chosen, actual], weights=weights))
        table = checked_costs(row_costs, "row_costs", dimensions=3)
        if table.shape != (expected := (len(labels), len(actions), len(aligned.classes))):
            raise InputError(f"row_costs must have shape (rows, actions, classes) = {expected}; got {table.shape}.")
        return -float(np.average(table[np.arange(len(labels)), chosen, actual], weights=weights))

    def set_score_request(self, **requests: bool | str | None) -> "CostScorer":
        """Say whether metadata routing should pass `sample_weight` or `row_costs`, as for scikit-learn's scorers."""
        self._requests |= requests
        return self

    def get_metadata_routing(self) -> Any:
        routing = MetadataRequest(owner=type(self).__name__)
        for name, alias in self._requests.items():
            routing.score.add_request(param=name, alias=alias)
        return routing

    def _accept_sample_weight(self) -> bool:
        """scikit-learn's searches ask this of a scorer when routing is off."""
        return True

    def __repr__(self) -> str:
        return f"cost_scorer({self._costs!r})"


def _final_model(estimator: Any) -> Any:
    """The classifier inside any pipelines and searches."""
    if hasattr(estimator, "best_estimator_"):
        return _final_model(estimator.best_estimator_)
    return _final_model(estimator.steps[-1][1]) if hasattr(estimator, "steps") else estimator


def _takes_row_costs(estimator: Any) -> bool:
    routing = get_routing_for_object(_final_model(estimator))
    return isinstance(routing, MetadataRequest) and "row_costs" in routing.predict.requests


def _actions_of(estimator: Any, default: Any) -> Any:
    actions = getattr(_final_model(estimator), "actions_", default)
    return actions if len(actions) > len(default) else default
