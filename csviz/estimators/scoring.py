"""Scoring any classifier by what its decisions cost."""

from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import config_context
from sklearn.metrics import make_scorer
from sklearn.utils.validation import check_consistent_length, column_or_1d

from csviz.costs.alignment import align, positions
from csviz.costs.matrix import CostMatrix, require_cost_matrix
from csviz.models.fitted import checked_row_costs


def cost_scorer(costs: CostMatrix | None = None) -> "CostScorer":
    """Return a scikit-learn scorer that gives minus the mean cost of a classifier's decisions.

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
    """A scorer that, unlike those of `make_scorer`, gives the classifier the rows' costs and knows its actions."""

    def __init__(self, costs: CostMatrix | None) -> None:
        self._costs = costs
        self._requests: dict[str, bool | str | None] = {}
        self._standard_scorer = make_scorer(mean_cost, greater_is_better=False, costs=costs)
        self.__name__ = "neg_mean_cost"  # scikit-learn's displays make an axis title of it
        self.set_score_request(row_costs=True, sample_weight=None)

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y_true: ArrayLike,
        sample_weight: ArrayLike | None = None,
        row_costs: ArrayLike | None = None,
    ) -> float:
        """Return minus the mean cost of the estimator's decisions on X."""
        classifier, transformers = _unwrap(estimator)
        if row_costs is not None and "row_costs" in signature(classifier.predict).parameters:
            for transformer in transformers:
                X = transformer.transform(X)
            decisions = classifier.predict(X, row_costs=row_costs)
        else:
            decisions = estimator.predict(X)
        return -mean_cost(
            y_true,
            decisions,
            costs=self._costs,
            sample_weight=sample_weight,
            row_costs=row_costs,
            model_classes=getattr(estimator, "classes_", None),
            model_actions=getattr(classifier, "actions_", None),
        )

    def __getattr__(self, name: str) -> Any:
        """Give the parts of a standard scorer to tools that take one apart, such as `TunedThresholdClassifierCV`."""
        if name.startswith("__") or "_standard_scorer" not in vars(self):
            raise AttributeError(name)
        return getattr(self._standard_scorer, name)

    def set_score_request(self, **requests: bool | str | None) -> "CostScorer":
        """Say whether metadata routing should pass `sample_weight` or `row_costs`, as for scikit-learn's scorers."""
        self._requests |= requests
        with config_context(enable_metadata_routing=True):  # the caller may turn it on only later
            self._standard_scorer.set_score_request(**self._requests)
        return self

    def get_metadata_routing(self) -> Any:
        """Return the metadata that it requests."""
        return self._standard_scorer.get_metadata_routing()

    def __repr__(self) -> str:
        return f"cost_scorer({self._costs!r})"


def mean_cost(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    costs: CostMatrix | None,
    sample_weight: ArrayLike | None = None,
    row_costs: ArrayLike | None = None,
    model_classes: ArrayLike | None = None,
    model_actions: NDArray[Any] | None = None,
) -> float:
    """Return the mean cost of the decisions `y_pred`. The last two arguments are the classifier's, where known."""
    decisions = np.asarray(y_pred)
    labels = column_or_1d(y_true)
    check_consistent_length(decisions, labels, sample_weight)
    weights = None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
    if costs is None and row_costs is None:
        return float(np.average(decisions != labels, weights=weights))

    if costs is None or costs.classes is None:  # an unnamed matrix covers the classes that training missed, too
        known_classes = np.union1d(decisions if model_classes is None else model_classes, labels)
    else:
        known_classes = np.unique(labels) if model_classes is None else np.asarray(model_classes)
    aligned = align(costs, known_classes)
    actions = aligned.actions
    if costs is None and model_actions is not None and not set(model_actions) <= set(actions):
        actions = model_actions

    action_indices = positions(decisions, actions)
    class_indices = positions(labels, aligned.classes)
    if row_costs is None:
        return float(np.average(aligned.values[action_indices, class_indices], weights=weights))
    checked = checked_row_costs(row_costs, len(labels), (len(actions), len(aligned.classes)))
    return float(np.average(checked[np.arange(len(labels)), action_indices, class_indices], weights=weights))


def _unwrap(estimator: Any) -> tuple[Any, list[Any]]:
    """Return the classifier inside any pipelines and searches, and the transformers before it.

    The scorer calls these itself, because a search does not pass row costs on to `predict`.
    """
    if hasattr(estimator, "best_estimator_"):
        return _unwrap(estimator.best_estimator_)
    if not hasattr(estimator, "steps"):
        return estimator, []
    *earlier_steps, last_step = (step for _, step in estimator.steps)
    classifier, inner_transformers = _unwrap(last_step)
    # "passthrough" and samplers have no transform, and a pipeline skips them when it predicts.
    transformers = [step for step in earlier_steps if hasattr(step, "transform")]
    return classifier, transformers + inner_transformers
